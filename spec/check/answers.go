package check

import (
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// maxAnswerSequences bounds the sequences of guard answers for one input in one state.
const maxAnswerSequences = 1 << 16

// An answerSearch enumerates, depth first, every sequence of answers to the guard calls
// of a step, and to the tests that an abstraction does not decide.
type answerSearch struct {
	sequence []machine.Answer
	position int
	// markPosition is position as it was at the loop detector's mark.
	markPosition int
	// memo has, by the call's Expr.Value, its position in sequence plus one, if the running selection has made it.
	memo []int
	// constantAnswer, if not nil, is the answer of every guard.
	constantAnswer *bool
	sequenceCount  int
	overrunCount   int // of the sequences whose step passed a limit
	exceededLimit  bool
	isSkipping     bool
}

func (a *answerSearch) beginSelection() {
	if a.memo != nil {
		clear(a.memo)
	}
}

func (a *answerSearch) getAnswer(call *spec.Expr) bool {
	if a.constantAnswer != nil {
		return *a.constantAnswer
	}
	if a.memo[call.Value] == 0 {
		a.chooseBranch()
		a.sequence[a.position-1].Guard = call.Guard.Name
		a.memo[call.Value] = a.position
	}
	return a.sequence[a.memo[call.Value]-1].Value
}

// recordLoop marks the answers of the loop just found as repeating. If there are any, it drops the
// remaining sequences, which would repeat the loop in every possible way: the check has already failed.
func (a *answerSearch) recordLoop() {
	a.isSkipping = a.position > a.markPosition
	for i := a.markPosition; i < a.position; i++ {
		a.sequence[i].Repeats = true
	}
}

// recordOverrun drops the remaining sequences once several have run to a limit on the step.
// Each takes thousands of microsteps, and the check has already failed.
func (a *answerSearch) recordOverrun() {
	const maxOverrunCount = 8
	if len(a.sequence) > 0 {
		a.overrunCount++
		a.isSkipping = a.isSkipping || a.overrunCount >= maxOverrunCount
	}
}

// chooseBranch returns the next answer of the sequence, which it extends with false if need be.
func (a *answerSearch) chooseBranch() bool {
	if a.position == len(a.sequence) {
		a.sequence = append(a.sequence, machine.Answer{})
	}
	a.position++
	return a.sequence[a.position-1].Value
}

// reset abandons the remaining sequences.
func (a *answerSearch) reset() {
	a.sequence, a.position, a.sequenceCount, a.overrunCount = a.sequence[:0], 0, 0, 0
}

// advance moves to the next sequence, and reports whether there is one.
func (a *answerSearch) advance() bool { return len(a.sequence) > 0 && a.flipLastFalse() }

func (a *answerSearch) flipLastFalse() bool {
	a.position = 0
	if a.sequenceCount++; a.isSkipping {
		a.isSkipping, a.sequence = false, nil
	} else if a.sequenceCount == maxAnswerSequences {
		a.exceededLimit, a.sequence = true, nil
	}
	for last := len(a.sequence) - 1; last >= 0; last-- {
		if !a.sequence[last].Value {
			a.sequence = a.sequence[:last+1]
			a.sequence[last].Value = true
			return true
		}
	}
	a.reset()
	return false
}
