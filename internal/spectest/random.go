package spectest

import (
	"math/bits"

	"pgregory.net/rapid"
)

// A randomSource draws almost uniformly. Rapid's integer generators are biased towards
// the bounds of their range, which would make the rare cases common.
type randomSource struct{ t *rapid.T }

var bitGenerator = rapid.Bool()

// drawIndex returns a number from 0 to n-1. It shrinks towards 0.
func (r randomSource) drawIndex(n int) int {
	width, number := bits.Len(uint(n-1)), 0
	if n == 1 || n != 1<<width {
		width += 2
	}
	for range width {
		if number *= 2; bitGenerator.Draw(r.t, "bit") {
			number++
		}
	}
	return number * n >> width
}

func (r randomSource) drawInRange(lo, hi int) int { return lo + r.drawIndex(hi-lo+1) }

// drawOneIn returns true with probability 1/n. It shrinks towards false.
func (r randomSource) drawOneIn(n int) bool { return r.drawIndex(n) == n-1 }

func pickItem[T any](d randomSource, items ...T) T { return items[d.drawIndex(len(items))] }

// pickPrefix returns a prefix of items whose length is in lo..hi.
func pickPrefix[T any](d randomSource, lo, hi int, items ...T) []T {
	return items[:d.drawInRange(lo, hi)]
}

func filterItems[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
