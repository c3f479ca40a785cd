package check_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/spec/check"
)

// summarizeUpgrade returns the scope of a pass, or each failure with the inputs of its counterexample.
func summarizeUpgrade(report *check.Report) string {
	if len(report.Failures) == 0 {
		return string(report.GetScope())
	}
	var lines []string
	for _, f := range report.Failures {
		var inputs []string
		for _, step := range f.Trace {
			inputs = append(inputs, step.Input())
		}
		lines = append(lines, strings.Join(inputs, ", ")+": "+f.Message)
	}
	return strings.Join(lines, "\n")
}

func TestUpgrade(t *testing.T) {
	const (
		toggle     = "events: {go: }\ninitial: a\nstates: {a: {on: {go: b}}, b: {on: {go: a}}}\n"
		counter    = "params: {limit: int}\nvars: {n: int}\nevents: {go: }\ninitial: a\n"
		store      = "initial: a\nstates: {a: {on: {set: {do: v = event.v}}}}\n"
		task       = "vars: {n: 0..3}\nevents: {go: }\ninitial: a\n"
		renameHint = "; keep it, or list it under `renamed-from` in the state that replaces it"
		refused    = ", (restore): the instance is refused: "
	)
	declareStore := func(typeName string) string {
		return fmt.Sprintf("vars: {v: %s}\nevents: {set: {with: {v: %[1]s}}}\n", typeName) + store
	}
	for _, test := range []struct {
		name     string
		versions []string
		expected string
	}{
		{"a removed state", []string{toggle, "events: {go: }\ninitial: a\nstates: {a: {on: {go: a}}}"}, "(start), go" + refused + `the spec has no state "b"` + renameHint},
		{"merged states", []string{toggle, "events: {go: }\ninitial: c\nstates: {c: {renamed-from: [a, b], on: {go: c}}}"}, "all-values"},
		{"a removed state that no instance rests in", []string{"events: {go: }\ninitial: a\nstates: {a: {on: {go: b}}, b: {always: a}}", "events: {go: }\ninitial: a\nstates: {a: {on: {go: a}}}"}, "all-values"},
		{"a removed final state", []string{"events: {go: }\ninitial: a\nstates: {a: {on: {go: b}}, b: {final: true}}", "events: {go: }\ninitial: a\nstates: {a: {on: {go: a}}}"}, "all-values"},
		{
			"a revived final state", []string{"events: {go: }\ninitial: a\nstates: {a: {on: {go: b}}, b: {final: true}}", "events: {go: }\ninitial: a\nstates: {a: {on: {go: a}}, b: }"},
			"(start), go, (restore): the machine can be stuck in `b`: it is not final, no timer is armed, and no event does anything",
		},
		{
			"a newly enabled always", []string{toggle, "events: {go: }\ninitial: a\nstates: {a: {on: {go: b}}, b: {always: a}}"},
			"(start), go" + refused + "state `b` is not stable with these values: an `always` transition is enabled",
		},
		{"an int that becomes a range", []string{declareStore("int"), declareStore("0..1000000")}, "(start), set v=-1" + refused + "var `v` is -1, which does not fit the type 0..1000000"},
		{"a wider range", []string{declareStore("0..3"), declareStore("int")}, "all-values"},
		{"a reordered enum", []string{declareStore("[x, y]"), declareStore("[z, y, x]") + "properties: {p: reachable v == z}"}, "all-values"},
		{"a removed enum value", []string{declareStore("[x, y]"), declareStore("[x, z]")}, "(start), set v=y" + refused + "var `v` is y, which does not fit the type [x, z]"},
		{"another kind", []string{declareStore("bool"), declareStore("string")}, "(start)" + refused + "var `v` is stored as bool, which does not fit the type string"},
		{"another Go type", []string{declareStore("Request"), declareStore("Order")}, "bounded"},
		{
			"the argument of a running task", []string{
				task + "tasks: {t: {with: {size: 0..3}}}\nstates: {a: {on: {go: {do: n = 3, to: b}}}, b: {invoke: t(n), on: {go: {do: n = 0}, t-succeeded: a, t-failed: a}}}",
				task + "tasks: {t: {with: {size: 0..2}}}\nstates: {a: {on: {go: {do: n = 2, to: b}}}, b: {invoke: t(n), on: {t-succeeded: a, t-failed: a}}}",
			},
			"(start), go" + refused + "argument `t.size` is 3, which does not fit the type 0..2",
		},
		{
			"a counter with a relation that both versions keep", []string{
				counter + "states: {a: {on: {go: [{if: n < limit, do: n = n + 1}, a]}}}",
				counter + "states: {a: {on: {go: [{if: n + 2 <= limit, do: n = n + 2}, a]}}}\nproperties: {p: always n <= limit or n == 0}",
			}, "all-values",
		},
		{
			"a fault that needs a large value", []string{
				"vars: {n: {type: int, check: 0..2}}\nevents: {go: }\ninitial: a\nstates: {a: {on: {go: [{if: n < 9, do: n = n + 3}, a]}}}",
				"vars: {n: 0..8}\nevents: {go: }\ninitial: a\nstates: {a: {on: {go: a}}}",
			},
			"(start), go, go, go" + refused + "var `n` is 9, which does not fit the type 0..8",
		},
		{
			"a failing step of the earlier version", []string{
				"vars: {n: 0..1}\nevents: {go: , fact: {arrives: true}}\ninitial: a\nstates: {a: {on: {go: {do: n = n + 1}}}}",
				"vars: {n: 0..1}\nevents: {go: }\ninitial: a\nstates: {a: {on: {go: a}}}",
			}, "all-values",
		},
		{
			"a violation before the upgrade", []string{
				"actions: {act: }\nevents: {go: }\ninitial: a\nstates: {a: {on: {go: {do: act}}}}",
				"actions: {act: }\nevents: {go: }\ninitial: a\nstates: {a: {on: {go: a}}}\nproperties: {p: act at most once, q: never act}",
			}, "all-values",
		},
		{
			"the past, through a rename", []string{toggle, "events: {go: }\ninitial: a\nstates: {a: {on: {go: c}}, c: {renamed-from: b, on: {go: {to: d}}}, d: {final: true}}\nproperties: {p: enter c at most once}"},
			"(start), go, go, (restore), go: `enter c` happens 2 times",
		},
		{
			"an obligation from before the upgrade", []string{
				"actions: {reply: }\nevents: {ask: , go: }\ninitial: a\nstates: {a: {on: {ask: ignore, go: a}}}",
				"actions: {reply: }\nevents: {ask: , go: }\ninitial: a\nstates: {a: {on: {ask: b, go: a}}, b: {entry: reply, always: a}}\nproperties: {p: ask leads to reply}",
			},
			"(start), ask, (restore): `reply` is still pending, and the machine can wait in `a` forever: no timer is armed, and no fairness assumption covers `ask` or `go`",
		},
		{
			"a state that only a chain of upgrades reaches", []string{
				toggle,
				"events: {go: }\ninitial: a\nstates: {a: {on: {go: a}}, c: {renamed-from: b, on: {go: a}}}",
				"events: {go: }\ninitial: a\nstates: {a: {on: {go: a}}}",
			},
			"(start), go, (restore)" + refused + `the spec has no state "c"` + renameHint,
		},
		{
			"the past, through a rename that the current version has dropped", []string{
				toggle,
				"events: {go: }\ninitial: a\nstates: {a: {on: {go: c}}, c: {renamed-from: b, on: {go: c}}}",
				"actions: {act: }\nevents: {go: }\ninitial: a\nstates: {a: {on: {go: c}}, c: {on: {go: {do: act}}}}\nproperties: {p: enter c before act}",
			}, "all-values",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			for i := range test.versions {
				test.versions[i] = "machine: m\n" + test.versions[i]
			}
			from, to := parseVersions(t, test.versions, false)
			if report := checkUpgrade(t, from, to, check.Options{}); summarizeUpgrade(report) != test.expected {
				t.Errorf("got %s\nexpected %s\n%s", summarizeUpgrade(report), test.expected, report)
			}
		})
	}
}

func TestShippedSpecsUpgradeFromThemselves(t *testing.T) {
	for _, name := range []string{"agent", "supervisor", "toolcall"} {
		s := parseSpec(t, readFile(t, "../../machine/"+name+"/"+name+".yaml"))
		if report := checkUpgrade(t, s, s, check.Options{}); summarizeUpgrade(report) != string(check.AllValues) || report.Changes != nil {
			t.Errorf("changes %v:\n%s", report.Changes, report)
		}
	}
}

func TestPartsThatOnlyUpgradedInstancesUseHaveNoWarning(t *testing.T) {
	_, s := parseVersions(t, []string{
		"machine: m\nevents: {go: }\ninitial: a\nstates: {a: {on: {go: old}}, old: {on: {go: a}}}",
		"machine: m\nevents: {go: }\ninitial: a\nstates:\n  a: {on: {go: a}}\n  old: {on: {go: cleanup}}\n  cleanup: {always: a}\n  unused: {on: {go: a}}",
	}, false)
	if report := runCheck(t, s); !report.HasPassed() || fmt.Sprint(report.Warnings) != "[v2.yaml:8: state `unused` is never entered]" {
		t.Errorf("expected a pass with one warning:\n%s", report)
	}
}

func TestBoundNamesRenamedParamAsParam(t *testing.T) {
	from, to := parseVersions(t, []string{
		"machine: m\nparams: {max: {type: int, check: 0..1}}\nevents: {go: }\ninitial: old\nstates: {old: {on: {go: old}}}",
		"machine: m\nparams: {limit: {type: int, check: 0..1, renamed-from: max}}\nvars: {n: 0..1}\nevents: {go: }\ninitial: a\nstates: {a: {on: {go: {if: n < limit, to: a}}}}",
	}, false)
	if bounds := checkUpgrade(t, from, to, check.Options{}).Bounds; !strings.Contains(fmt.Sprint(bounds), "v2.yaml:2: param `limit` is checked in 0..1") {
		t.Errorf("got the bounds %v, expected one for the param", bounds)
	}
}

func TestUpgradeStopsAtLimit(t *testing.T) {
	s := parseSpec(t, readFile(t, "../../machine/agent/agent.yaml"))
	_, err := check.Upgrade(t.Context(), s, s, check.Options{MaxStates: 300})
	if limit, ok := errors.AsType[*check.LimitError](err); !ok || limit.From != s || !strings.Contains(err.Error(), "the upgrade from m.yaml") {
		t.Errorf("got error %v, expected the limit of the upgrade's search", err)
	}
}

// buildCounterSpec returns a spec with 10^counterCount states.
func buildCounterSpec(counterCount int) string {
	var vars, events, handlers []string
	for i := range counterCount {
		vars, events = append(vars, fmt.Sprintf("n%d: 0..9", i)), append(events, fmt.Sprintf("e%d: ", i))
		handlers = append(handlers, fmt.Sprintf("e%d: [{if: n%[1]d < 9, do: n%[1]d = n%[1]d + 1}, {do: n%[1]d = 0}]", i))
	}
	return fmt.Sprintf("machine: m\nvars: {%s}\nevents: {%s}\ninitial: a\nstates: {a: {on: {%s}}}\nproperties: {p: always n0 <= 9}",
		strings.Join(vars, ", "), strings.Join(events, ", "), strings.Join(handlers, ", "))
}

// BenchmarkUpgrade proves the upgrade of a spec from itself, which has twice its states, beside its own check.
func BenchmarkUpgrade(b *testing.B) {
	for _, subject := range [][2]string{
		{"agent", readFile(b, "../../machine/agent/agent.yaml")}, {"loop", readFile(b, "../../machine/loop/loop.yaml")}, {"million", buildCounterSpec(6)},
	} {
		s := parseSpec(b, subject[1])
		b.Run(subject[0]+"/check", func(b *testing.B) {
			for b.Loop() {
				runCheck(b, s)
			}
		})
		b.Run(subject[0]+"/diff", func(b *testing.B) {
			for b.Loop() {
				checkUpgrade(b, s, s, check.Options{})
			}
		})
	}
}
