package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/spec/check"
)

func formatVerdicts(report *check.Report) string {
	verdicts := []string{string(report.GetScope()), string(report.GetBuiltInVerdict())}
	for _, p := range report.Spec.Properties {
		verdicts = append(verdicts, string(report.GetVerdict(p)))
	}
	return strings.Join(verdicts, " ")
}

// Each of these passes inside its `check` ranges.
func TestMisleadingProofs(t *testing.T) {
	for name, expected := range map[string]string{
		"check-range": "unhandled: (start), exit code=-1",
		"event-check": "every item is flushed: (start), add | add",
		"fair-field":  "it finishes: (start)",
		"overflow":    "within quota: (start) limit=-1\ndead-end: (start) limit=-1",
		"param-range": "range: (start) max-retries=4, failed, failed, failed, failed",
		"wide-field":  "",
	} {
		t.Run(name, func(t *testing.T) {
			report := checkDeterministically(t, readFile(t, "testdata/misleading/"+name+".yaml"))
			assertOutline(t, report, expected)
			for _, f := range report.Failures {
				assertReplays(t, report.Spec, append(f.Trace, f.Cycle...))
			}
		})
	}
}

func TestWaitNamesWhyEachEventMayNotCome(t *testing.T) {
	const text = `machine: m
events: {poll: {%s}, quit: }
guards: {ready: }
initial: a
states: {a: {on: {poll: {if: %s, to: b}, quit: b}}, b: {final: true}}
properties: {p: enter a leads to enter b}`
	for _, test := range []struct{ event, guard, expected string }{
		{"with: {n: 0..1}", "event.n == 1", "no fairness assumption covers `poll` or `quit`"},
		{"fair: true, with: {n: 0..1}", "event.n == 1", "it can refuse `poll` with fields that the event's `fair` condition allows, and no fairness assumption covers `quit`"},
		{"fair: true", "ready", "a guard can refuse the fair event `poll` every time, and no fairness assumption covers `quit`"},
	} {
		report := checkDeterministically(t, fmt.Sprintf(text, test.event, test.guard))
		if len(report.Failures) != 1 || !strings.HasSuffix(report.Failures[0].Message, "no timer is armed, and "+test.expected) {
			t.Errorf("expected one failure that ends with %q:\n%s", test.expected, report)
		}
	}
}

func TestVerdictsForAllValues(t *testing.T) {
	const (
		quota = `params: {limit: {type: 0..1000000000, check: 0..2}}
vars: {used: int}
events: {take: {with: {n: int}}}
states: {a: {on: {take: {if: "%s", do: used = used + event.n}}}}
properties: {p: always used >= 0 and used <= limit}`
		retry = `params: {max: int}
vars: {n: int}
events: {failed: {fair: true}, reset: }
states:
  a: {on: {failed: [{if: n < max, do: n = n + 1}, done], reset: {%s}}}
  done: {final: true}
properties: {p: enter a leads to enter done}`
		counter = `vars: {n: int}
events: {tick: }
states: {a: {on: {tick: {do: "%s"}}}}
properties: {p: "%s"}`
	)
	for _, test := range []struct{ name, text, verdicts, outline, reportText string }{
		{
			"a comparison with a large constant needs no check range",
			"events: {pay: {with: {amount: int}}}\nactions: {audit: }\nstates: {a: {on: {pay: {if: event.amount > 50000, do: audit}}}}\nproperties: {p: never audit}",
			"all-values proved failed", "p: (start), pay amount=50001", "",
		},
		{"a sum of three values", fmt.Sprintf(quota, "event.n >= 0 and used + event.n <= limit"), "all-values proved proved", "", ""},
		{"a negative field", fmt.Sprintf(quota, "used + event.n <= limit"), "bounded bounded failed", "p: (start) limit=0, take n=-1", "may overflow int"},
		{"a ranking function", fmt.Sprintf(retry, ""), "all-values proved proved", "", ""},
		{"a counter that is reset", fmt.Sprintf(retry, "do: n = 0"), "all-values proved failed", "p: (start) max=1 | failed, reset", ""},
		{
			"nested counters rank lexicographically",
			`params: {rows: int, columns: int}
vars: {row: int, column: int}
timers: {t: 1s}
states:
  a: {every: {t: [{if: column < columns, do: column = column + 1}, {if: row < rows, do: row = row + 1; column = 0}, done]}}
  done: {final: true}
properties: {p: enter a leads to enter done}`,
			"all-values proved proved", "", "",
		},
		{
			"one counter is split between two others",
			`params: {size: {type: 0..1000000, check: 0..2}}
vars: {free: int, busy: int}
events: {get: , put: , noop: }
states:
  a: {entry: free = size, on: {get: {if: free > 0, do: free = free - 1; busy = busy + 1}, put: {if: busy > 0, do: free = free + 1; busy = busy - 1}, noop: {do: free = free}}}
properties: {p: always busy <= size}`,
			"all-values proved proved", "", "",
		},
		{
			"a quantity moves among three counters",
			`params: {stock: 0..1000000}
vars: {free: int, held: int, sold: int}
events: {hold: {with: {n: 1..100}}, sell: {with: {n: 1..100}}, release: }
states:
  a:
    entry: free = stock
    on:
      hold: {if: event.n <= free, do: free = free - event.n; held = held + event.n}
      sell: {if: event.n <= held, do: held = held - event.n; sold = sold + event.n}
      release: {do: free = free + held; held = 0}
properties: {p: always sold <= stock}`,
			"all-values proved proved", "", "",
		},
		{"a fault far beyond the first search", fmt.Sprintf(counter, "n = n + 1", "always n < 5000"), "all-values proved failed", "", "[n=5000]"},
		{"a fault beyond every budget", fmt.Sprintf(counter, "n = n + 1", "always n < 1000000000"), "bounded proved bounded", "", "var `n` is checked only near"},
		{"a true property that needs parity", fmt.Sprintf(counter, "n = n + 2", "always n != 101"), "bounded proved bounded", "", ""},
		{"a state far beyond the first search", fmt.Sprintf(counter, "n = n + 1", "reachable n == 5000"), "all-values proved proved", "", ""},
		{"a state that no value reaches", fmt.Sprintf(counter, "n = n + 1", "reachable n < 0"), "all-values proved failed", "p:", "true in no stable state\n"},
		{"a state that no search reaches", fmt.Sprintf(counter, "n = n + 2", "reachable n == 101"), "bounded proved failed", "p:", "within the values that were searched"},
		{"a doubling counter", fmt.Sprintf(counter, "n = n + n + 1", "always n >= 0"), "bounded bounded proved", "", "`n = n + n + 1` may overflow int"},
		{
			"a field beyond its check range prevents a dead end",
			"vars: {last: {type: int, check: 0..2}}\nevents: {next: {with: {n: {type: int, check: 0..2}}}}\nstates: {a: {on: {next: {if: event.n > last, do: last = event.n}}}}",
			"bounded bounded", "", "",
		},
		{
			"a raised event carries a symbolic value",
			`params: {max: int}
vars: {n: int}
events: {go: , store: {internal: true, with: {value: int}}}
states: {a: {on: {go: [{if: n < max, do: raise store(n + 1)}, {do: n = 0}], store: {do: n = event.value}}}}
properties: {p: always n == 0 or n <= max}`,
			"all-values proved proved", "", "",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			report := checkDeterministically(t, "machine: m\ninitial: a\n"+test.text)
			if actual := formatVerdicts(report); actual != test.verdicts || !strings.Contains(report.String()+"\n", test.reportText) {
				t.Errorf("the verdicts are %q, expected %q and the text %q, in:\n%s", actual, test.verdicts, test.reportText, report)
			}
			if test.outline != "" {
				assertOutline(t, report, test.outline)
			}
			if report.Strict = true; report.GetScope() == check.BoundedValues && report.HasPassed() {
				t.Error("a bounded report passes under Strict")
			}
		})
	}
}
