package check_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/ordain-go/ordain/spec/check"
)

// buildCountersSpec returns a spec of three counters that each wrap after top.
func buildCountersSpec(top int) string {
	return strings.ReplaceAll(`machine: m
vars: {x: 0..TOP, y: 0..TOP, z: 0..TOP}
events: {ex: {fair: true}, ey: {fair: true}, ez: , late: {arrives: x == TOP and z > 3}}
actions: {wrap: }
initial: a
states:
  a:
    on:
      ex: [{if: x < TOP, do: x = x + 1}, {do: x = 0; wrap}]
      ey: [{if: y < TOP, do: y = y + 1}, {do: y = 0}]
      ez: [{if: z < TOP, do: z = z + 1}, {do: z = 0}]
properties:
  corner: always x + y + z < TOP + TOP + TOP
  quiet: never wrap while y > 5
  twice: wrap at most once per ez
  wraps: ey leads to wrap
  idle: wrap while y == 7 leads to ez
`, "TOP", fmt.Sprint(top))
}

func TestManyWorkers(t *testing.T) {
	report := checkDeterministically(t, buildCountersSpec(39))
	var actual []string
	for _, f := range report.Failures {
		actual = append(actual, fmt.Sprint(getFailureName(f), " ", len(f.Trace)))
		assertReplays(t, report.Spec, slices.Concat(f.Trace, f.Cycle))
	}
	expected := []string{"corner 118", "quiet 47", "twice 81", "idle 48", "unhandled 45"}
	if report.States != 40*40*40 || !slices.Equal(actual, expected) {
		t.Errorf("got %d states and %q, expected 64000 and %q", report.States, actual, expected)
	}
}

func TestKeysWiderThanAWord(t *testing.T) {
	const text = `machine: m
vars: {x: 0..1000000000000, y: -1000000000000..0, z: 0..1000000000000, last: bool}
timers: {t: 1s}
events: {go: }
initial: a
states:
  a:
    on:
      go:
        - {if: x == 0, do: x = 1000000000000}
        - {if: y < 0, do: y = y + 500000000000}
        - {do: z = x - 1}
    after: {t: {do: last = z == 999999999999}}
properties: {p: always not last}`
	report := checkAgainstNaive(t, text)
	assertOutline(t, report, "p: (start), go, go, go, go, t")
	if report.States != 11 {
		t.Errorf("got %d states, expected 11", report.States)
	}
}

// These keys take two words, and with no monitor state the search drops the steps to recent targets.
func TestRecentTargetsHideNoState(t *testing.T) {
	report := checkDeterministically(t, `machine: m
vars: {x: {type: 0..1000000000000, check: 0..1000000000000}, y: {type: 0..1000000000000, check: 0..1000000000000}, z: 0..39}
events: {ex: , ey: , ez: }
initial: a
states:
  a:
    on:
      ex: [{if: x < 39, do: x = x + 1}, {do: x = 0}]
      ey: {if: y < 39, do: y = y + 1}
      ez: {if: z < 39, do: z = z + 1}
properties: {corner: always x + y + z < 117, late: never ez while x + y + z == 110}`)
	if report.States != 40*40*40 || len(report.Failures) != 2 || len(report.Failures[0].Trace) != 118 || len(report.Failures[1].Trace) != 112 {
		t.Errorf("expected 64000 states, and traces of 118 and 112 steps:\n%s", report)
	}
}

func TestUntestedValuesAreNotTracked(t *testing.T) {
	report := checkDeterministically(t, `machine: m
params: {size: 0..1000000000000, name: string}
vars: {lines: int, kept: 0..1000000000000, seen: bool}
events: {line: {with: {n: 0..1000000000000, err: error}}}
actions: {say: {with: {n: int}}}
initial: a
states:
  a: {on: {line: {do: lines = lines + 1; kept = event.n; seen = true; say(lines + size)}}}
properties: {p: say at most once}`)
	assertOutline(t, report, "p: (start) size=0, line n=0, line n=0")
	if reportText := report.String(); report.States != 1 || !strings.Contains(reportText, "lines=2") {
		t.Errorf("expected one state, and a trace that still counts lines:\n%s", reportText)
	}
}

func TestMonitorStatesAreNotMultiplied(t *testing.T) {
	var events, handlers, properties string
	for i := range 40 {
		events += fmt.Sprintf("  e%d:\n", i)
		handlers += fmt.Sprintf("      e%d: a\n", i)
		properties += fmt.Sprintf("  p%d: never halt after e%[1]d\n", i)
	}
	s := parseSpec(t, "machine: m\ninitial: a\nevents:\n  halt:\n"+events+"states:\n  a:\n    on:\n"+handlers+"properties:\n"+properties)
	report, err := check.Spec(t.Context(), s, check.Options{MaxStates: 1, MaxMemory: 1 << 20})
	if err != nil || !report.HasPassed() {
		t.Fatal(report, err)
	}
}

func TestAtMostTenThousandTimes(t *testing.T) {
	const text = `machine: m
vars: {n: 0..%[1]d}
events: {go: }
initial: a
states:
  a: {on: {go: {do: n = n + 1}}, always: [{if: n == %[1]d, to: b}]}
  b: {final: true}
properties: {p: go at most 10000 times}`
	assertOutline(t, checkDeterministically(t, fmt.Sprintf(text, 10000)), "")
	assertOutline(t, checkDeterministically(t, fmt.Sprintf(text, 10001)), "p: (start)"+strings.Repeat(", go", 10001))
	assertOutline(t, checkDeterministically(t, jobSpec+"poke at most 10000 times"), "p: (start), go"+strings.Repeat(", poke", 10001))
}

func TestLimits(t *testing.T) {
	const head = "machine: m\ninitial: a\n"
	for _, test := range []struct {
		name, text string
		options    check.Options
		expected   []string
	}{
		{"states", buildCountersSpec(9), check.Options{MaxStates: 999}, []string{
			"m.yaml: the search of m would exceed its limit of 999 states, so nothing is proved",
			"m.yaml:2: var `x` takes 10 values or more of 0..9",
		}},
		{"memory", buildCountersSpec(999), check.Options{MaxMemory: 1 << 20}, []string{"limit of 1 MiB", "var `z` takes"}},
		{"little memory", buildCountersSpec(9), check.Options{MaxMemory: 1000}, []string{"limit of 1000 bytes"}},
		{"monitor states", buildCountersSpec(19) + "  many: ex at most 10000 times", check.Options{MaxMemory: 8 << 20}, []string{
			"limit of 8 MiB",
			"m.yaml:18: property \"many\" keeps a count of up to 10000 in each state",
		}},
		{
			"a param", head + "params: {n: {type: int, check: 0..9000000000000000}}\nstates: {a: {final: true}}\nproperties: {p: always n + n >= n}", check.Options{},
			[]string{"limit of 20000000 states", "m.yaml:3: param `n` takes 9000000000000001 values"},
		},
		{
			"fields together",
			head + "events: {go: {with: {i: {type: int, check: 0..4294967295}, j: {type: int, check: 1..4294967296}}}}\nstates: {a: {on: {go: {if: event.i < event.j, to: a}}}}",
			check.Options{},
			[]string{"field `go.i` takes 4294967296 values", "field `go.j` takes 4294967296 values or more of 1..4294967296"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			report, err := check.Spec(t.Context(), parseSpec(t, test.text), test.options)
			if _, ok := errors.AsType[*check.LimitError](err); !ok || report != nil {
				t.Fatalf("got %v, %v; expected only a LimitError", report, err)
			}
			for _, expected := range test.expected {
				if !strings.Contains(err.Error(), expected) {
					t.Errorf("no %q in:\n%v", expected, err)
				}
			}
		})
	}
	if _, err := check.Spec(t.Context(), parseSpec(t, buildCountersSpec(9)), check.Options{MaxStates: 1000}); err != nil {
		t.Errorf("a search that just fits: %v", err)
	}
}

// Whenever it is cancelled, in the search or in checking properties, a check stops there.
func TestCancellation(t *testing.T) {
	s := parseSpec(t, buildCountersSpec(9))
	run := func(cancelAt int) (calls int, report *check.Report, err error) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		report, err = check.Spec(ctx, s, check.Options{Workers: 1, Progress: func(int) {
			if calls++; calls == cancelAt {
				cancel()
			}
		}})
		return calls, report, err
	}
	total, _, err := run(0)
	if total < 2 || err != nil {
		t.Fatalf("Progress was called %d times; error %v", total, err)
	}
	for at := 1; at <= total; at++ {
		if calls, report, err := run(at); calls != at || report != nil || !errors.Is(err, context.Canceled) {
			t.Fatalf("cancelled at call %d of %d: %d calls, report %v, error %v", at, total, calls, report, err)
		}
	}
}

// The expected counts are those published with TwoPhase in the TLA+ examples.
func TestTwoPhaseCommit(t *testing.T) {
	for managerCount, expected := range map[int]int{3: 288, 5: 8832} {
		var text strings.Builder
		if err := template.Must(template.ParseFiles("testdata/twophase.yaml.tmpl")).Execute(&text, managerCount); err != nil {
			t.Fatal(err)
		}
		if report := checkDeterministically(t, text.String()); !report.HasPassed() || report.States != expected {
			t.Errorf("expected a pass with %d states for %d managers:\n%s", expected, managerCount, report)
		}
	}
}
