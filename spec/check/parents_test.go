package check

import (
	"testing"

	"pgregory.net/rapid"
)

func TestParentListReturnsWhatWasPushed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var list parentList
		var expected []node
		parent := origin
		for _, gap := range rapid.SliceOfN(rapid.SampledFrom([]node{0, 0, 0, 1, 1, 2, 63, 64, 1000}), 200, 200).Draw(t, "gaps") {
			parent += gap
			list.push(parent)
			expected = append(expected, parent)
		}
		for n := range expected {
			if actual := list.getParent(node(n)); actual != expected[n] {
				t.Fatalf("node %d has the parent %d, expected %d", n, actual, expected[n])
			}
		}
	})
}
