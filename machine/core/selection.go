package core

import "slices"

// A Span is a state's index and that of its last descendant.
type Span struct{ First, Last int32 }

func (s Span) contains(other Span) bool { return s.First <= other.First && other.Last <= s.Last }

// A Phase is one part of a transition.
type Phase uint8

// The phases, in the order that a microstep runs them.
const (
	Exit Phase = iota
	Do
	Move
	Enter
)

// A Transition is what conflict resolution needs to know of a transition. T is
// the consumer's representation of its instructions.
type Transition[T any] struct {
	// Source is the state that has the handler. The top level starts at -1.
	Source Span
	// Domain is the state whose active descendants it exits. It is unset if Targetless.
	Domain     Span
	Targetless bool
	Code       T
}

func (t *Transition[T]) conflictsWith(other *Transition[T]) bool {
	return !t.Targetless && !other.Targetless && (t.Domain.contains(other.Domain) || other.Domain.contains(t.Domain))
}

// A Selection holds the transitions of one microstep, in the order selected.
type Selection[T any] struct {
	Transitions []*Transition[T]
	found       []*Transition[T] // with those that lost a conflict
}

// Reset empties the selection and keeps its memory.
func (s *Selection[T]) Reset() { s.Transitions, s.found = s.Transitions[:0], s.found[:0] }

// Add offers the transition that the next leaf in document order has found. Of
// two that conflict, the one whose source is a descendant of the other's is
// kept, and otherwise the earlier.
func (s *Selection[T]) Add(t *Transition[T]) {
	if slices.Contains(s.found, t) {
		return
	}
	s.found = append(s.found, t)
	hasConflict := false
	for _, earlier := range s.Transitions {
		if t.conflictsWith(earlier) {
			if earlier.Source == t.Source || !earlier.Source.contains(t.Source) {
				return
			}
			hasConflict = true
		}
	}
	if hasConflict {
		s.Transitions = slices.DeleteFunc(s.Transitions, t.conflictsWith)
	}
	s.Transitions = append(s.Transitions, t)
}

// Run calls run for each phase of each transition, in the order of a microstep.
func (s *Selection[T]) Run(run func(code T, phase Phase)) {
	for _, t := range slices.Backward(s.Transitions) {
		run(t.Code, Exit)
	}
	for phase := Do; phase <= Enter; phase++ {
		for _, t := range s.Transitions {
			run(t.Code, phase)
		}
	}
}

// SearchFromLeaves calls search with the slot of each active leaf's region, in
// document order, and then with those of the enclosing regions until it
// reports that it found a transition.
func (c *Chart) SearchFromLeaves[S Index](slots []S, search func(slot int) (found bool)) {
	for leafSlot := range len(c.Regions) + 1 {
		if !c.hasActiveLeaf(slots, leafSlot) {
			continue
		}
		for slot := leafSlot; !search(slot) && slot != 0; {
			slot = c.States[c.getParent(c.Regions[slot-1].Root)].Slot
		}
	}
}
