package scxml

import (
	"slices"
	"strconv"

	"github.com/ordain-go/ordain/spec"
)

// listFinalChildren returns the children of s that are final.
func (s *state) listFinalChildren() []*state {
	return slices.DeleteFunc(slices.Clone(s.children), func(child *state) bool { return !child.isFinal() })
}

// canComplete reports whether SCXML's isInFinalState can hold for s.
func (s *state) canComplete() bool {
	if s.isParallel() {
		return !slices.ContainsFunc(s.children, func(region *state) bool { return !region.canComplete() })
	}
	return slices.ContainsFunc(s.children, (*state).isFinal)
}

// declareCompletions declares the done.state events. SCXML raises that of a parallel
// state only on entering a final state that is its grandchild.
func (c *converter) declareCompletions() {
	for _, s := range c.states {
		if !s.canComplete() || s.isParallel() && !slices.ContainsFunc(s.children, (*state).isCompound) {
			continue
		}
		id := s.id
		if id == "" { // no descriptor has a space, so only a prefix can match this
			id = "unnamed " + strconv.Itoa(s.index+1)
		}
		s.completion = c.declareEvent(completionPrefix+id, s.element)
		s.completion.completes = s
	}
}

// planCompletions uses `on-done` for each completion that only its own state handles,
// and otherwise raises an event on entering each final state.
func (c *converter) planCompletions() {
	for _, s := range c.states {
		if e := s.completion; e != nil {
			isHandledElsewhere := slices.ContainsFunc(e.transitions, func(t *transition) bool { return t.source != s })
			// `on-done` is also tried when a parallel region is the last to complete.
			hasParallelRegion := s.isParallel() && slices.ContainsFunc(s.children, (*state).isParallel)
			// `on-done` is queued after the entry's statements, but a region's event must precede its parent's.
			precedesRaise := s.isCompound() && s.parent.isParallel() && s.parent.completion != nil && !s.parent.completion.isInlined
			e.isInlined = len(e.transitions) == 0 || !isHandledElsewhere && !hasParallelRegion && !precedesRaise
		}
	}
	for _, s := range slices.Backward(c.states) {
		switch {
		case s.completion == nil || s.completion.isInlined:
		case s.isParallel():
			c.raiseParallelCompletion(s)
		default:
			for _, final := range s.listFinalChildren() {
				final.entry = append(final.entry, &statement{element: final.element, event: s.completion})
			}
		}
	}
}

// raiseParallelCompletion raises the completion of parallel whenever a region completes. A spec
// cannot raise conditionally, so the event's field says whether that region was the last.
func (c *converter) raiseParallelCompletion(parallel *state) {
	regions := parallel.listCompoundRegions()
	counter := &variable{
		identifier: identifier{id: parallel.id + "-done-count"}, element: parallel.element, valueType: integerType,
		initial: newInteger(0), bounds: &spec.Range{Hi: len(regions)}, doc: "The number of regions that are in a final state.",
	}
	parallel.completion.predicateField, c.variables = "complete", append(c.variables, counter)
	count := newRead(counter)
	for _, region := range regions {
		for _, final := range region.listFinalChildren() {
			final.entry = append(final.entry, &statement{element: final.element, variable: counter, value: newBinary(spec.Add, count, newInteger(1))})
			final.exit = append(final.exit, &statement{element: final.element, variable: counter, value: newBinary(spec.Subtract, count, newInteger(1))})
			if region.parent == parallel {
				isLast := newBinary(spec.Equal, count, newInteger(len(regions)))
				final.entry = append(final.entry, &statement{element: final.element, event: parallel.completion, value: isLast})
			}
		}
	}
}

// listCompoundRegions returns the regions of s, with each that is parallel replaced by its own.
func (s *state) listCompoundRegions() (regions []*state) {
	if !s.isParallel() {
		return []*state{s}
	}
	for _, child := range s.children {
		regions = append(regions, child.listCompoundRegions()...)
	}
	return regions
}
