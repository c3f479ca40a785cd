package check_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec/check"
)

// formatOutline returns each failure as "name: its inputs", with any cycle after a bar.
func formatOutline(report *check.Report) string {
	inputs := func(steps []machine.Step) string {
		var list []string
		for _, step := range steps {
			list = append(list, step.Input())
		}
		return strings.Join(list, ", ")
	}
	var lines []string
	for _, f := range report.Failures {
		line := getFailureName(f) + ": " + inputs(f.Trace)
		if len(f.Cycle) > 0 {
			line += " | " + inputs(f.Cycle)
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.Join(lines, "\n")
}

func assertOutline(t *testing.T, report *check.Report, expected string) {
	t.Helper()
	if actual := formatOutline(report); actual != expected || report.HasPassed() != (expected == "") {
		t.Errorf("got %q, expected %q, in:\n%s", actual, expected, report)
	}
}

const jobSpec = `machine: job
timers: {limit: 2s, grace: 500ms}
events:
  go:
  poke:
  quit:
  done: {arrives: busy, with: {code: 0..1}}
actions: {begin: , report: {with: {code: 0..1}}}
initial: idle
states:
  idle:
    on: {go: busy, quit: over}
  busy:
    entry: begin
    on:
      poke: ignore
      done: {do: report(event.code), to: idle}
    after: {limit: closing}
  closing:
    on: {poke: closing}
    after: {grace: {do: report(1), to: idle}}
  over: {final: true}
properties:
  p: `

func TestSentences(t *testing.T) {
	const holds = ""
	for _, test := range []struct{ sentence, expected string }{
		{"always not (busy and idle)", holds},
		{"always busy", "p: (start)"},
		{"always not closing", "p: (start), go, limit"},
		{"reachable closing", holds},
		{"reachable busy and idle", "p:"},
		{"never begin while idle", holds},
		{"never enter idle", "p: (start)"},
		{"never grace or leave closing while busy", holds},
		{"never report while report.code == 1", "p: (start), go, done code=1"},
		{"never report while busy", "p: (start), go, done code=0"},
		{"begin before report", holds},
		{"go before enter busy", holds},
		{"enter busy before begin", holds},
		{"begin before enter busy", "p: (start), go"},
		{"report before leave busy", "p: (start), go, done code=0"},
		{"go before go", "p: (start), go"},
		{"begin before report per report", holds},
		{"begin before report per limit", "p: (start), go, limit, grace"},
		{"never begin after quit", holds},
		{"never begin after done while done.code == 1", "p: (start), go, done code=1, go"},
		{"never report after report per go", holds},
		{"never go after report per go", "p: (start), go, done code=0, go"},
		{"quit at most once", holds},
		{"begin at most once", "p: (start), go, done code=0, go"},
		{"poke at most 3 times", "p: (start), go, poke, poke, poke, poke"},
		{"report at most once per begin", holds},
		{"poke at most once per poke", holds},
		{"go leads to leave busy", holds},
		{"go leads to report", "p: (start), go, limit | poke"},
		{"report leads to begin", "p: (start), go, done code=0"},
		{"go leads to go", "p: (start), go, done code=0"},
		{"quit leads to report", "p: (start), quit"},
		{"go leads to leave busy within limit", holds},
		{"go leads to report within limit", "p: (start), go, limit"},
		{"go leads to report within limit + grace", "p: (start), go, limit, poke"},
		{"go leads to report or poke within limit + grace", holds},
	} {
		t.Run(test.sentence, func(t *testing.T) { assertOutline(t, checkAgainstNaive(t, jobSpec+test.sentence), test.expected) })
	}
}

func TestFairness(t *testing.T) {
	const text = `machine: m
vars: {ready: bool}
events: {flip: {fair: %s}, finish: {%s}}
initial: waiting
states:
  waiting:
    on:
      flip: {do: ready = not ready}
      finish: {%s}
  over: {final: true}
properties: {p: enter waiting leads to enter over}`
	for _, test := range []struct{ name, flip, finish, handler, expected string }{
		{"no fairness", "false", "", "to: over", "p: (start)"},
		{"fairness", "false", "fair: true", "to: over", ""},
		{"fairness despite other events", "true", "fair: true", "to: over", ""},
		{"a fairness condition that is repeatedly false", "true", "fair: ready", "to: over", "p: (start) | flip, flip"},
		{"a guard that keeps failing", "true", "fair: true", "if: ready, to: over", "p: (start) | flip, flip"},
		{"only some fields are acceptable", "false", "fair: true, with: {n: 0..2}", "if: event.n == 1, to: over", "p: (start)"},
		{"the promised fields are acceptable", "false", "fair: event.n == 1, with: {n: 0..2}", "if: event.n == 1, to: over", ""},
		{"no fields are both acceptable and fair", "false", "fair: event.n == 2, with: {n: 0..2}", "if: event.n == 1, to: over", "p: (start)"},
	} {
		t.Run(test.name, func(t *testing.T) {
			assertOutline(t, checkAgainstNaive(t, fmt.Sprintf(text, test.flip, test.finish, test.handler)), test.expected)
		})
	}
}

func TestFailureKinds(t *testing.T) {
	for _, test := range []struct{ name, text, expected, message string }{
		{
			"a fact with no handler",
			"events: {go: , eof: {arrives: true}}\nstates: {a: {on: {go: b, eof: ignore}}, b: {on: {go: a}}}",
			"unhandled: (start), go, eof", "`eof` can arrive in `b`, and no transition takes it",
		}, {
			"a fact that no guard takes",
			"events: {eof: {arrives: true, with: {n: 0..3}}}\nstates: {a: {on: {eof: {if: event.n != 2, to: a}}}}",
			"unhandled: (start), eof n=2", "`eof` can arrive in `a`",
		}, {
			"an ignored event is not progress",
			"events: {go: }\nstates: {a: {on: {go: b}}, b: {on: {go: ignore}}}",
			"dead-end: (start), go", "the machine can be stuck in `b`",
		}, {
			"a timer has fired",
			"params: {on-time: bool}\ntimers: {t: 1s}\nstates: {a: {after: {t: {if: not on-time, to: a}}}}",
			"dead-end: (start) on-time=true, t", "the machine can be stuck in `a`",
		}, {
			"a var leaves its range, and no property is checked there",
			"vars: {n: 0..1}\nevents: {go: }\nstates: {a: {on: {go: {do: n = n + 1}}}}\nproperties: {p: go at most once}",
			"range: (start), go, go", "`n = n + 1` makes var `n` 2, outside its range 0..1",
		}, {
			"an argument leaves its range at the start",
			"params: {n: 0..3}\nactions: {say: {with: {k: 0..2}}}\nstates: {a: {entry: say(n), final: true}}",
			"range: (start) n=3", "`say(n)` makes argument `say.k` 3, outside its range 0..2",
		}, {
			"a loop",
			"events: {go: }\nstates: {a: {on: {go: b}}, b: {always: [c]}, c: {always: [b]}}",
			"loop: (start), go", "`always` transitions can repeat forever",
		}, {
			"a long chain is no loop",
			"vars: {n: 0..5000}\nstates: {a: {always: [{if: n < 5000, do: n = n + 1}, b]}, b: {final: true}}",
			"", "",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			report := checkAgainstNaive(t, "machine: m\ninitial: a\n"+test.text)
			assertOutline(t, report, test.expected)
			if !strings.Contains(report.String(), test.message) {
				t.Errorf("no %q in:\n%s", test.message, report)
			}
		})
	}
}

func TestWarnings(t *testing.T) {
	const (
		idle   = "events: {go: , halt: , kill: }\nstates: {a: {on: {go: a}}}\nproperties:\n  p: "
		ending = "events: {go: , eof: {arrives: %s}}\nvars: {open: {type: bool, default: true}}\nstates:\n  a: {on: {go: b, eof: ignore}}\n  b: {final: true}"
	)
	vacuous := func(subject string) []string {
		return []string{"m.yaml:6: property \"p\" holds only because `" + subject + "` never happens"}
	}
	for _, test := range []struct {
		name, text string
		expected   []string
	}{
		{
			"a warning for a state covers its descendants",
			"events: {go: }\nstates:\n  a: {on: {go: a}}\n  b: {initial: c, states: {c: {on: {go: a}}}}",
			[]string{"m.yaml:6: state `b` is never entered"},
		}, {
			"a transition",
			"vars: {x: bool}\nevents: {go: }\nstates:\n  a: {on: {go: [{if: x, to: a}, a]}}",
			[]string{"m.yaml:6: transition `go in a if x -> a` is never taken"},
		},
		{"before", idle + "go before halt", vacuous("halt")},
		{"never after, without A", idle + "never go after halt", vacuous("halt")},
		{"never after, without B", idle + "never halt or kill after go", vacuous("halt or kill")},
		{"never while", idle + "never halt while a", vacuous("halt")},
		{"a bare never", idle + "never halt", nil},
		{"at most", idle + "halt at most once", vacuous("halt")},
		{"leads to", idle + "go while not a leads to halt", vacuous("go while not a")},
		{
			"an undecided property is not said to hold",
			"vars: {n: 0..1}\nevents: {go: , halt: }\nstates: {a: {on: {go: {do: n = n + 1}}}}\nproperties: {p: halt at most once}",
			nil,
		},
		{"a late fact", fmt.Sprintf(ending, "open"), []string{"m.yaml:7: the machine can end in `b` while `eof` can still arrive"}},
		{"a fact that can always arrive", fmt.Sprintf(ending, "true"), nil},
		{"a fact that can no longer arrive", fmt.Sprintf(ending, "a"), nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			report := checkAgainstNaive(t, "machine: m\ninitial: a\n"+test.text)
			var actual []string
			for _, warning := range report.Warnings {
				actual = append(actual, warning.String())
			}
			if diff := cmp.Diff(test.expected, actual, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("(-expected +actual):\n%s", diff)
			}
			lenient := report.HasPassed()
			if report.Strict = true; lenient != (len(report.Failures) == 0) || report.HasPassed() != (lenient && test.expected == nil) {
				t.Errorf("HasPassed is %t, and %t when strict:\n%s", lenient, report.HasPassed(), report)
			}
		})
	}
}

func TestSharedSpecs(t *testing.T) {
	for path, expected := range map[string]string{
		"../../machine/agent/agent.yaml":                "",
		"../../testdata/specs/child.yaml":               "",
		"../../testdata/specs/drain-first-bug.yaml":     "no drain warning while running: (start), drain-timeout",
		"../../testdata/specs/unbounded-drain-bug.yaml": "exit handling ends: (start), exit",
	} {
		t.Run(filepath.Base(path), func(t *testing.T) { assertOutline(t, checkAgainstNaive(t, readFile(t, path)), expected) })
	}
}

type fatalRecorder struct {
	ctx    context.Context
	fatals []string
}

func (*fatalRecorder) Helper()                    {}
func (r *fatalRecorder) Context() context.Context { return r.ctx }
func (r *fatalRecorder) Fatal(args ...any)        { r.fatals = append(r.fatals, fmt.Sprint(args...)) }

func TestTest(t *testing.T) {
	const good = "../../machine/agent/agent.yaml"
	if report := check.Test(t, good); report.Spec.Name != "agent" {
		t.Errorf("got the report of %s", report.Spec.Name)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, test := range []struct {
		ctx            context.Context
		path, expected string
	}{
		{t.Context(), "../../testdata/specs/drain-first-bug.yaml", `property "no drain warning while running" fails`},
		{t.Context(), "missing.yaml", "missing.yaml"},
		{cancelled, good, "context canceled"},
	} {
		r := &fatalRecorder{ctx: test.ctx}
		if check.Test(r, test.path); len(r.fatals) != 1 || !strings.Contains(r.fatals[0], test.expected) {
			t.Errorf("%s: got %q, expected one failure with %q", test.path, r.fatals, test.expected)
		}
	}
}
