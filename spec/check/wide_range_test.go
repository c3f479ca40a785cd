package check_test

import (
	"strings"
	"testing"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

func TestWideRangesNeedNoCheckKey(t *testing.T) {
	const maxFirstSearchStates = 1000
	for _, test := range []struct{ name, text, verdicts, reportText string }{
		{
			"a token bucket",
			`params: {burst: 1..1000000, rate: 1..1000}
vars: {tokens: 0..1000000}
timers: {refill: 1s}
events: {take: {with: {n: 1..1000}}}
states:
  a:
    on: {take: {if: event.n <= tokens, do: tokens = tokens - event.n}}
    every: {refill: [{if: tokens + rate > burst, do: tokens = burst}, {do: tokens = tokens + rate}]}
properties: {p: always tokens <= burst}`,
			"all-values proved proved", "",
		},
		{
			"a retry limit",
			`params: {max: 0..1000}
vars: {n: int}
events: {failed: {fair: true}}
states: {a: {on: {failed: [{if: n < max, do: n = n + 1}, done]}}, done: {final: true}}
properties: {p: enter a leads to enter done}`,
			"all-values proved proved", "",
		},
		{
			"a counter with more values than the state limit",
			`vars: {n: 0..1000000000}
events: {tick: }
states: {a: {on: {tick: [{if: n < 1000000000, do: n = n + 1}, {do: n = 0}]}}}`,
			"all-values proved", "",
		},
		{
			"two counters whose product passes the state limit",
			`vars: {x: 0..100000, y: 0..100000}
events: {lead: , follow: , reset: }
states: {a: {on: {lead: {if: x < 100000, do: x = x + 1}, follow: {if: y < x, do: y = y + 1}, reset: {do: x = 0; y = 0}}}}
properties: {p: always y <= x}`,
			"all-values proved proved", "",
		},
		{
			"a fault at the end of a range",
			`params: {limit: 100..1000000}
vars: {next: 0..1000000}
events: {go: }
states: {a: {on: {go: {do: next = limit + 1}}}}`,
			"all-values failed", "limit=1000000",
		},
		{
			"a fault at a value that no sample has",
			`params: {size: 20..1000}
vars: {triple: int}
events: {go: }
states: {a: {on: {go: {do: triple = size + size + size}}}}
properties: {p: always triple != 2100}`,
			"all-values proved failed", "size=700",
		},
		{
			"a property that only enumeration proves",
			`params: {size: 20..1000}
vars: {n: int}
events: {go: }
states: {a: {on: {go: [{if: n < size, do: n = n + 2}, {do: n = 0}]}}}
properties: {p: always n != 101}`,
			"all-values proved proved", "",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			s, err := spec.Parse("m.yaml", []byte("machine: m\ninitial: a\n"+test.text))
			if err != nil {
				t.Fatal(err)
			}
			report, err := check.Spec(t.Context(), s, check.Options{})
			if err != nil {
				t.Fatal(err)
			}
			if actual := formatVerdicts(report); actual != test.verdicts || !strings.Contains(report.String(), test.reportText) {
				t.Errorf("the verdicts are %q, expected %q and the text %q, in:\n%s", actual, test.verdicts, test.reportText, report)
			}
			if report.States > maxFirstSearchStates {
				t.Errorf("the first search has %d states, expected at most %d", report.States, maxFirstSearchStates)
			}
		})
	}
}
