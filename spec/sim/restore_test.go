package sim_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec/sim"
)

const resumable = `
machine: m
params: {most: 1..9}
vars: {n: 0..9, secret: string}
timers: {tick: 1s}
actions: {hello: }
initial: on-duty
states:
  on-duty:
    initial: a
    entry: hello
    after: {tick: {do: n = n + 1}}
    states:
      a: {always: [{if: n > most, to: b}]}
  b:`

func TestRestore(t *testing.T) {
	for members, expected := range map[string]string{
		`"state":"a","vars":{"n":1},"armed":["tick"]`: "tick -> b  [n=2]",
		`"state":"a","vars":{"n":1}`:                  "tick refused in a: timer not armed",
		`"state":"on-duty","vars":{"n":1}`:            "state on-duty is not a leaf",
		`"state":"c","vars":{"n":1}`:                  "unknown state `c`",
		`"state":"a"`:                                 "lacks the var `n`",
		`"state":"a","vars":{"n":10}`:                 "var `n` is 10, outside 0..9",
		`"state":"a","vars":{"n":1,"m":1}`:            "unknown var `m`",
		`"state":"a","vars":{"n":2}`:                  "`a` is not stable",
		`"state":"b","vars":{"n":1},"armed":["tick"]`: "state `b` has no timer `tick`",
		`"state":"a","vars":{"n":1},"armed":["tock"]`: "state `a` has no timer `tock`",
	} {
		line, err := readFirstStep(`{"params":{},"restored":true,` + members + `}`)
		if err != nil {
			t.Fatal(err)
		}
		m := sim.New(parseSpec(t, resumable))
		var actual string
		if restored, err := m.Restore(line); err != nil {
			actual = err.Error()
			if start, err := m.Start(nil); err != nil || start.String() != "(start) most=1 -> a  do hello" {
				t.Errorf("%s: the failed Restore changed the machine: %v, %v", members, start, err)
			}
		} else {
			next, _ := m.Send("tick", nil)
			actual = next.String()
			if restored.String() != "(restore) most=1 -> a  [n=1]" {
				t.Errorf("%s: restored as %v", members, restored)
			}
		}
		if !strings.Contains(actual, expected) {
			t.Errorf("%s: got %q, expected %q", members, actual, expected)
		}
		if _, err := m.Restore(line); !errors.Is(err, machine.AlreadyStarted) {
			t.Errorf("%s: after a start, got %v", members, err)
		}
	}
}
