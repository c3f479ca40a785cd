package check

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// maxEnumeratedVarValues is the largest range of a var that is enumerated in a search that may pass its state limit.
const maxEnumeratedVarValues = 1 << 10

// The first search enumerates the ranges of related numbers up to these estimated sizes.
const (
	maxEnumeratedValuations = 1 << 18 // of the params and vars
	maxEnumeratedSteps      = 1 << 24 // those, times the values of a field
)

// findWideRanges returns the ranges without a `check` key that are too costly to enumerate:
// those of a pack with a large input, and large vars if the search may pass its state limit.
func (a *analysis) findWideRanges() map[*spec.Decl]bool {
	valuations, steps := a.estimateSearchSize()
	if valuations <= maxEnumeratedValuations && steps <= maxEnumeratedSteps {
		return nil
	}
	isLarge := func(d *spec.Decl) bool {
		return d.Type.Kind == spec.RangeKind && d.Check == nil && d.Type.Range.Len() > maxUnreducedValues
	}
	wideRanges := map[*spec.Decl]bool{}
	for _, p := range a.packs {
		hasLargeInput := slices.ContainsFunc(p.members, func(d *spec.Decl) bool { return isLarge(d) && a.isInput(d) })
		for _, d := range p.members {
			if !p.isRelational || !isLarge(d) {
				continue
			}
			isTooLarge := valuations > DefaultMaxStates && d.Type.Range.Len() > maxEnumeratedVarValues
			if a.isInput(d) || d.Role == spec.Var && (hasLargeInput || isTooLarge) {
				wideRanges[d] = true
			}
		}
	}
	return wideRanges
}

// estimateSearchSize multiplies the sizes of the relational packs' members. An int without
// a `check` key counts as the largest member of its pack, which usually bounds it.
func (a *analysis) estimateSearchSize() (valuations, steps float64) {
	valuations, fieldSize := 1, 1
	for _, p := range a.packs {
		if !p.isRelational {
			continue
		}
		largestSize := 1
		for _, d := range p.members {
			largestSize = max(largestSize, countDeclaredValues(d, 1))
		}
		for _, d := range p.members[:p.storedCount] {
			valuations *= float64(countDeclaredValues(d, largestSize))
		}
		for _, d := range p.members[p.storedCount:] {
			if a.isInput(d) {
				fieldSize = max(fieldSize, countDeclaredValues(d, 1))
			}
		}
	}
	return valuations, valuations * float64(fieldSize)
}

// countDeclaredValues returns the size of d's `check` range, or else of its type, or intSize for an int.
func countDeclaredValues(d *spec.Decl, intSize int) int {
	switch {
	case d.Check != nil:
		return d.Check.Len()
	case d.Type.IsBounded():
		return d.Type.Range.Len()
	}
	return intSize
}
