package gen

import (
	"fmt"
	"strings"
	"testing"
)

// buildLargeSpec returns a ring of leaves in groups of ten, with the mix of plain,
// guarded, inherited and timed transitions that real specs have.
func buildLargeSpec(leaves int) string {
	var text strings.Builder
	text.WriteString(`machine: large
vars: {count: 0..9, flag: bool}
timers: {timeout: 1s}
events: {next: , back: , reset: , ping: , data: {with: {size: 0..9}}}
actions: {note: {with: {size: int}}, leave-group: }
on: {ping: ignore, reset: {do: count = 0, to: s0}}
initial: g0
states:
`)
	for i := range leaves {
		if i%10 == 0 {
			fmt.Fprintf(&text, "  g%d:\n    exit: leave-group\n    initial: s%[1]d\n    states:\n", i)
		}
		fmt.Fprintf(&text, `      s%d:
        doc: One of many.
        entry: note(count)
        after: {timeout: s%d}
        on:
          next: s%[2]d
          back: {if: flag, to: s%d}
          data: [{if: event.size > count, do: count = event.size, to: s%[2]d}, {do: flag = not flag}]
`, i, (i+1)%leaves, (i+leaves-1)%leaves)
	}
	return text.String()
}

// BenchmarkSource goes from the text of a 1,000-state spec to Go source.
func BenchmarkSource(b *testing.B) {
	text := buildLargeSpec(1000)
	for _, engine := range engines {
		b.Run(string(engine), func(b *testing.B) {
			for b.Loop() {
				generateSource(b, parseSpec(b, text), engine)
			}
		})
	}
}
