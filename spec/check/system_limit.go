package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ordain-go/ordain/spec"
)

func (x *systemSearch) countBytes() int64 {
	return x.states.countBytes() + x.tableBytes + 4*int64(x.parents.length) + 8*int64(x.edges.length+x.edgeEnds.length)
}

// checkLimits aborts the search if it was cancelled, or could not take extra more bytes.
func (x *systemSearch) checkLimits(extra int64) {
	if x.options.Progress != nil {
		x.options.Progress(x.countStates())
	}
	if x.countBytes()+extra > x.options.MaxMemory {
		panic(searchAbort{x.newLimitError(memoryLimit)})
	} else if err := x.ctx.Err(); err != nil {
		panic(searchAbort{err})
	}
}

// newLimitError names the groups and queues, by how much each multiplies the number of states.
func (x *systemSearch) newLimitError(reached limit) *LimitError {
	e := &LimitError{System: x.system, MaxStates: x.options.MaxStates}
	if reached == memoryLimit {
		e.MaxStates, e.MaxMemory = 0, x.options.MaxMemory
	}
	type factor struct {
		Diagnostic
		logSize float64
	}
	var factors []factor
	addFactor := func(valueCount, copyCount int, d Diagnostic) {
		if valueCount > 1 {
			factors = append(factors, factor{d, float64(copyCount) * math.Log(float64(valueCount))})
		}
	}
	for _, t := range x.locals {
		group, stateCount := t.group, len(t.states)-1
		text := fmt.Sprintf("instance `%s` has %d states or more", group.Name, stateCount)
		if len(group.Members) > 1 {
			text = fmt.Sprintf("group `%s` has %d members, each with %d states or more", group.Name, len(group.Members), stateCount)
			if x.usesSymmetry && x.symmetryOf[group.Index] == nil {
				text += ", and no symmetry, since " + x.explainAsymmetry(group)
			}
		}
		for _, d := range x.filterTracked(group.Spec.Decls) {
			if domain, isInput := x.values.inputs[x.copies[d]]; isInput && domain.countValues() > maxUnreducedValues {
				addFactor(domain.countValues(), len(group.Members), newDiagnostic(d.Pos, "%s `%s` takes %d values", d.Role, d.GetFullName(), domain.countValues()))
			}
		}
		addFactor(stateCount, len(group.Members), Diagnostic{group.Pos, text})
	}
	for _, t := range x.queues {
		length := int(slices.MaxFunc(t.contents, func(a, b queueContent) int { return int(a.length - b.length) }).length)
		addFactor(len(t.contents), len(t.from.Members)*len(t.to.Members), newDiagnostic(t.pos,
			"a queue from `%s` to `%s` has at least %d different sequences of up to %s", t.from.Name, t.to.Name, len(t.contents), formatCount(length, "message", "messages")))
	}
	slices.SortStableFunc(factors, func(a, b factor) int { return cmp.Compare(b.logSize, a.logSize) })
	for _, f := range factors[:min(len(factors), 8)] {
		e.LargestParts = append(e.LargestParts, f.Diagnostic)
	}
	return e
}

func (x *systemSearch) explainAsymmetry(group *spec.Group) string {
	if x.isStartedInOrder(group) {
		return "a link starts them in order; use `route: any` and one call for each"
	}
	return "the system uses their indexes or the queues between them"
}
