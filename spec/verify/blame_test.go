package verify_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/verify"
)

const chainSpec = `machine: chain
vars: {first: bool, second: bool}
events: {go: , split: }
guards: {is-ready: }
actions: {begin: , report: {with: {ok: bool}}}
initial: idle
states:
  idle:
    on:
      go: {do: begin; first = true, to: choosing}
      split: both
  choosing:
    always:
      - {if: is-ready, to: rejected}
      - {do: report(true), to: accepted}
  accepted: {entry: second = true}
  rejected:
  both:
    parallel: true
    states:
      left: {initial: left-1, states: {left-1: {always: left-2}, left-2: , left-3: }}
      right: {initial: right-1, states: {right-1: {always: right-2}, right-2: , right-3: }}
      middle: {initial: middle-1, states: {middle-1: , middle-2: }}
`

func assertBlamedRule(t *testing.T, err error, expected string) {
	t.Helper()
	if failure, ok := errors.AsType[*verify.Failure](err); !ok || failure.Rule == nil || failure.Rule.String() != expected {
		t.Errorf("got %v, expected a failure in the transition `%s`", err, expected)
	}
}

func TestMismatchNamesTheTransitionThatDiffers(t *testing.T) {
	s, err := spec.Parse("chain.yaml", []byte(chainSpec))
	if err != nil {
		t.Fatal(err)
	}
	const (
		goLine = `{"event":"go","guards":[{"name":"is-ready","answer":false}],"actions":["begin","report"],"args":[{},{"ok":true}],` +
			`"vars":{"first":true,"second":true},"state":"accepted"}`
		splitLine  = `{"event":"split","state":"both","states":["left-2","right-2","middle-1"]}`
		eventRule  = "go in idle -> choosing"
		alwaysRule = "always in choosing -> accepted"
	)
	for _, c := range []struct{ name, line, old, replacement, expected string }{
		{"other state", goLine, "accepted", "rejected", alwaysRule},
		{"intermediate state", goLine, "accepted", "choosing", alwaysRule},
		{"source state", goLine, "accepted", "idle", eventRule},
		{"first action", goLine, `"begin"`, `"report"`, eventRule},
		{"second action", goLine, `,"report"`, "", alwaysRule},
		{"argument", goLine, `"ok":true`, `"ok":false`, alwaysRule},
		{"var of the event's transition", goLine, `"first":true,`, "", eventRule},
		{"var of an entry", goLine, `,"second":true`, "", alwaysRule},
		{"guard", goLine, `"guards":[{"name":"is-ready","answer":false}],`, "", alwaysRule},
		{"refusal", goLine, `"state"`, `"refused":true,"state"`, eventRule},
		{"first region", splitLine, "left-2", "left-3", "always in left-1 -> left-2"},
		{"second region", splitLine, "right-2", "right-3", "always in right-1 -> right-2"},
		{"initial state of a region", splitLine, "middle-1", "middle-2", "split in idle -> both"},
	} {
		t.Run(c.name, func(t *testing.T) {
			trace := `{"params":{},"state":"idle"}` + "\n" + c.line + "\n"
			if _, err := verify.Trace(s, strings.NewReader(trace)); err != nil {
				t.Fatal(err)
			}
			_, err := verify.Trace(s, strings.NewReader(strings.Replace(trace, c.line, strings.Replace(c.line, c.old, c.replacement, 1), 1)))
			assertBlamedRule(t, err, c.expected)
		})
	}
}

func TestWrongReceiverNamesTheTransitionThatSends(t *testing.T) {
	system, err := spec.ParseSystem("s.yaml", []byte(`{system: s, instances: {a: m, b: m},
		links: [{from: a.ping, to: b.go}, {from: a.pong, to: b.go}]}`), func(name string) (*spec.Spec, error) {
		return spec.Parse(name, []byte(`{machine: m, events: {go: }, actions: {ping: , pong: }, initial: idle,
			states: {idle: {on: {go: {do: ping, to: busy}}}, busy: {always: {do: pong, to: idle}}}}`))
	})
	if err != nil {
		t.Fatal(err)
	}
	for sent, expected := range map[string]string{`"a","b"`: "go in idle -> busy", `"b","a"`: "always in busy -> idle"} {
		_, err := verify.SystemTrace(system, strings.NewReader(`{"id":"a","params":{},"state":"idle"}
			{"id":"b","params":{},"state":"idle"}
			{"id":"a","event":"go","actions":["ping","pong"],"sent":[`+sent+`],"state":"idle"}`))
		assertBlamedRule(t, err, expected)
	}
}
