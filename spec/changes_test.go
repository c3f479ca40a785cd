package spec_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/spec"
)

func listChanges(t *testing.T, from, to string) (lines []string) {
	for _, change := range (spec.Migration{From: parseSpec(t, from), To: parseSpec(t, to)}).ListChanges() {
		lines = append(lines, string(change.Kind)+" "+change.String())
	}
	return lines
}

func TestEquivalentSpecsHaveNoChanges(t *testing.T) {
	for _, path := range globFiles(t, "testdata/same/*") {
		if changes := listChanges(t, readFile(t, "testdata/same/clean.yaml"), readFile(t, path)); changes != nil {
			t.Errorf("%s has the changes %q", path, changes)
		}
	}
}

func TestListChanges(t *testing.T) {
	actual := listChanges(t, `
machine: m
vars: {count: 0..3, gone: bool}
timers: {wait: 1s}
events: {go: {arrives: a}, stop: }
actions: {log: {with: {n: int}}}
initial: a
states:
  a: {entry: log(count), on: {go: {if: count < 3, do: count = count + 1}, stop: b}, after: {wait: c}}
  b: {on: {stop: a}}
  c: {exit: gone = true, on: {stop: a}}
properties: {bounded: always gone or not gone, kept: go while count > 0 leads to enter a within wait}
`, `
machine: m
params: {name: {type: string, default: x}}
vars: {total: {type: 0..5, renamed-from: count}}
timers: {delay: {default: 7d, renamed-from: wait}}
events: {go: {arrives: start, fair: true}, stop: }
actions: {log: {with: {n: int}}}
tasks: {fetch: {returns: {ok: bool}}}
initial: start
states:
  start: {renamed-from: a, entry: log(total), on: {go: [{if: total < 3, do: total = total + 1}, ignore], stop: rest}, after: {delay: rest}}
  rest: {renamed-from: [b, c], on: {stop: start}}
  busy: {invoke: fetch, on: {fetch-succeeded: start}}
properties: {kept: go while total>0 leads to enter start within delay}
`)
	expected := []string{
		"renamed state `a` to `start`",
		"merged state `b`, `c` into `rest`",
		"changed state `rest`: no longer has exit `gone = true`",
		"added state `busy`: `invoke: fetch`",
		"added param `name`: `type: string, default: \"x\"`",
		"removed var `gone`: `type: bool, default: false`",
		"renamed var `count` to `total`",
		"changed var `total`: type `0..5`, was `0..3`",
		"renamed timer `wait` to `delay`",
		"changed timer `delay`: default `7d`, was `1s`",
		"changed event `go`: now has fair `true`",
		"added task `fetch`: `returns: {ok: bool}`",
		"changed transition `go in start`: `if: total < 3, do: total = total + 1 | ignore`, was `if: total < 3, do: total = total + 1`",
		"added transition `fetch-succeeded in busy`: `to: start`",
		"removed property \"bounded\": `always gone or not gone`",
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}
