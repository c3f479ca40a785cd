package spec_test

import (
	"fmt"
	"testing"
)

// buildLargeSpec has n leaves in a chain, each with its own event, var and enum value.
func buildLargeSpec(n int) string {
	return "machine: large\nenums:\n  position:\n" + repeatNumbered(n, "  - p#\n") +
		"vars:\n  last: position\n" + repeatNumbered(n, "  v#: 0..3\n") +
		"timers: {idle: 1s}\nactions: {report: {with: {n: int}}}\n" +
		"events:\n  stop:\n" + repeatNumbered(n, "  e#: {with: {n: 0..3}}\n") +
		"on: {stop: s0}\ninitial: s0\nstates:\n" + repeatNumbered(n, `  s#:
    entry: "last = \x70#; report(v#)"
    on:
      e#:
        - {if: event.n > v# and not s0, do: v# = event.n, to: s@}
        - ignore
    after: {idle: s0}
`) + fmt.Sprintf("  s%d: {final: true}\nproperties:\n", n) + repeatNumbered(n, "  t#: e# before enter s@\n")
}

func TestParsingAllocatesLinearly(t *testing.T) {
	cost := func(n int) uint64 {
		text := buildLargeSpec(n)
		return measureAllocation(func() { parseSpec(t, text) })
	}
	if small, large := cost(250), cost(2000); large > 10*small {
		t.Errorf("8 times the states allocated %d bytes against %d", large, small)
	}
}

func BenchmarkParse(b *testing.B) {
	for _, states := range []int{100, 1000, 10_000} {
		b.Run(fmt.Sprintf("states=%d", states), func(b *testing.B) {
			text := buildLargeSpec(states)
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				parseSpec(b, text)
			}
		})
	}
}
