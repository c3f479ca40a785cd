package spec_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

func FuzzParse(f *testing.F) {
	for _, path := range slices.Concat(listBadSpecs(f), globFiles(f, "testdata/same/*"), globFiles(f, "../testdata/specs/*.yaml")) {
		f.Add([]byte(readFile(f, path)))
	}
	for seed := range 8 {
		f.Add([]byte(spectest.GenerateText().Example(seed)))
	}
	f.Fuzz(func(t *testing.T, data []byte) { assertRunsOrIsRejected(t, data) })
}

// FuzzText covers the conditions, statements and properties inside scalars, which most
// mutations of a whole file do not reach.
func FuzzText(f *testing.F) {
	for _, seed := range []string{
		"not (n + -1 >= event.code) and ok or colour == red",
		"n = n - 1; act(event.code, green)\nok = idle",
		"go while go.code == 0 leads to act or enter idle within tick",
		"never act after go per leave idle",
		"act at most 3 times",
		"map[string]func(a, b *os/exec.Cmd, rest ...int) <-chan List[[4]byte]",
		"-3..3",
		"raise go(n - 1); raise inner",
		"is-ok(n, event.code == 1) and not is-ok(0, idle)",
		"load(n + 1)",
		"[left, last]",
	} {
		f.Add(seed)
	}
	const template = `machine: m
timers: {tick: 1s}
events: {go: {with: {code: 0..1}}, inner: {internal: true}}
guards: {is-ok: {with: {n: int, b: bool}}}
tasks: {load: {with: {n: 0..3}, returns: {ok: bool}}}
actions: {act: {with: {n: int, c: [red, green]}}}
initial: idle
states:
  idle: {after: {tick: idle}}
  both: {parallel: true, states: {left: , right: {initial: over, states: {over: {final: true}, last: {history: deep}}}}}
vars:
  n: {type: int, check: 0..3}
  ok: bool
  colour: [red, green]
`
	f.Fuzz(func(t *testing.T, text string) {
		quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
		for _, position := range []string{"  v: ?", "on: {go: {if: ?}}", "on: {go: {do: ?}}", "on: {go: {to: ?}}", "properties: {p: ?}"} {
			assertRunsOrIsRejected(t, []byte(template+strings.Replace(position, "?", quoted, 1)))
		}
	})
}

// assertRunsOrIsRejected checks that data gives either printable, positioned errors or a
// machine that takes each of its events.
func assertRunsOrIsRejected(t *testing.T, data []byte) {
	s, err := spec.Parse("m.yaml", data)
	if err != nil {
		list, _ := errors.AsType[spec.ErrorList](err)
		if len(list) == 0 || slices.ContainsFunc(list, func(e *spec.Error) bool { return e.Pos.Line < 1 || e.Pos.Column < 1 }) {
			t.Fatalf("no position: %v", err)
		}
		if strings.ContainsFunc(err.Error(), func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Fatalf("not printable: %q", err)
		}
		return
	}
	if again := parseSpec(t, string(data)); again.ComputeDigest() != s.ComputeDigest() {
		t.Fatal("the digest is not repeatable")
	}
	m := sim.New(s)
	if _, err := m.Start(nil); err != nil {
		t.Fatal(err)
	}
	for _, event := range slices.Concat(m.ListAcceptableEvents(), s.ListTriggers()) {
		if _, err := m.Send(event.Name, nil); err != nil {
			t.Fatal(err)
		}
	}
}
