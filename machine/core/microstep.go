package core

import "github.com/ordain-go/ordain/machine"

// A Microstep collects and takes the transitions of a generated step function T,
// for an event that has handlers in several regions.
type Microstep[T any] struct {
	Selection[func(*T, Phase)]
	refusal machine.Reason
}

// Begin starts a selection.
func (m *Microstep[T]) Begin() {
	m.Reset()
	m.refusal = machine.NoHandler
}

// Record takes the result of searching one region, and reports whether a transition was found.
func (m *Microstep[T]) Record(result machine.Reason) (found bool) {
	if result == machine.NoGuardHolds {
		m.refusal = result
	}
	return result == ""
}

// Take runs the selected transitions and returns "", or returns why there are none.
func (m *Microstep[T]) Take(step *T) machine.Reason {
	if len(m.Transitions) == 0 {
		return m.refusal
	}
	m.Run(func(code func(*T, Phase), phase Phase) { code(step, phase) })
	return ""
}

// A GuardMemo holds the answer to one guard call for the length of a selection.
type GuardMemo struct{ isKnown, answer bool }

// Get returns the answer, and obtains it from call the first time.
func (m *GuardMemo) Get(call func() bool) bool {
	if !m.isKnown {
		m.answer, m.isKnown = call(), true
	}
	return m.answer
}
