package check

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check/internal/linear"
)

// mayHold reports whether test is true in w.source for some fields, guard answers and abstract branch.
func (w *worker) mayHold(e *compiledEvent, test func() bool) bool {
	for more := w.resetFields(e); more; more = w.advanceInput(e) {
		if test() {
			w.answers.reset()
			return true
		}
	}
	return false
}

// surelyHolds reports whether some fields make test true for every guard answer, in
// every state that w.source stands for. With symbolic fields it may miss such fields.
func (w *worker) surelyHolds(e *compiledEvent, test func() bool) bool {
	holdsWith := func(witness []op) bool {
		defer w.answers.reset()
		for more := true; more; more = w.answers.advance() {
			if w.loadPaths(); !runOps(witness, &w.frame) || !test() {
				return false
			}
		}
		return true
	}
	for more := w.resetFields(e); more; more = w.advanceFields(e.fields) {
		if slices.ContainsFunc(e.witnesses, holdsWith) {
			return true
		}
	}
	return false
}

// An inputTest is a condition on an event with its present fields.
type inputTest func(w *worker, e *compiledEvent) bool

func (w *worker) hasEffect(e *compiledEvent) bool {
	if !e.arrives.holds(&w.frame) {
		return false
	}
	t := w.selectTransitions(e)
	return e.event.Timer || t != nil && t.hasEffect
}

func (w *worker) isAccepted(e *compiledEvent) bool {
	return e.arrives.holds(&w.frame) && (e.event.Timer || w.selectTransitions(e) != nil)
}

func (w *worker) isAllowedByPromise(e *compiledEvent) bool {
	return e.arrives.holds(&w.frame) && e.isPromised.holds(&w.frame)
}

// surelyProgresses reports whether every state that w.source stands for has an event with an effect.
func (w *worker) surelyProgresses() (progresses bool) {
	defer func() { w.answers.constantAnswer = nil }()
	for _, answer := range []bool{true, false} {
		w.answers.constantAnswer = &answer
		w.visitEvents(func(e *compiledEvent) {
			progresses = progresses || w.surelyHolds(e, func() bool { return w.hasEffect(e) })
		})
		if progresses || len(w.spec.Guards) == 0 {
			break
		}
	}
	return progresses
}

// listPromised returns the fairness groups of the events and timers that must come if the
// machine stays in a state. The host may send any fields that the promise allows, and a
// guard may give any answer, so the machine must accept all of them.
// The list is valid until the next call.
func (w *worker) listPromised(source key) []int {
	w.source, w.key, w.promised = source, source, w.promised[:0]
	w.visitEvents(func(e *compiledEvent) {
		if e.mayBePromised && w.mustArrive(e) {
			w.promised = append(w.promised, e.event.GetFairnessGroup().Index)
		}
	})
	return w.promised
}

func (w *worker) mustArrive(e *compiledEvent) bool {
	if len(e.fields) == 0 && w.abstraction == nil && w.answers.memo == nil { // there is nothing to quantify over
		return w.isAccepted(e) && e.isPromised.holds(&w.frame)
	}
	isAllowed := w.surelyHolds(e, func() bool { return w.isAllowedByPromise(e) }) || w.mayHoldBeyondScope(e, (*worker).isAllowedByPromise)
	return isAllowed && !w.mayRefusePromise(e)
}

// mayRefusePromise reports whether w.source can refuse an occurrence of e that its promise allows.
func (w *worker) mayRefusePromise(e *compiledEvent) bool {
	return e.mayBePromised && w.mayHold(e, func() bool { return w.isAllowedByPromise(e) && !w.isAccepted(e) })
}

// visitAcceptable visits the events that a state can accept with some fields.
func (w *worker) visitAcceptable(source key, visit func(event *spec.Event, mayRefusePromise bool)) {
	w.source, w.key = source, source
	w.visitEvents(func(e *compiledEvent) {
		if w.mayHold(e, func() bool { return w.isAccepted(e) }) {
			visit(e.event, w.mayRefusePromise(e))
		}
	})
}

// mayHoldBeyondScope reports whether test may be true in w.source for fields that this
// search does not try. Ignoring those would give a spurious dead end or wait.
func (w *worker) mayHoldBeyondScope(e *compiledEvent, test inputTest) (mayHold bool) {
	if !e.hasNarrowedField {
		return false
	}
	isComplete := runWithinProofLimits(func() {
		if w.symbolic == nil {
			w.symbolic = newWorker(compileProgram(w.newProofScope(lowPrecision)), nil)
		}
		symbolic := w.symbolic
		symbolic.loadConcreteState(w)
		symbolic.visitEvents(func(other *compiledEvent) {
			mayHold = mayHold || other.event == e.event && symbolic.mayHold(other, func() bool { return test(symbolic, other) })
		})
	})
	if !isComplete {
		w.symbolic = nil
	}
	return mayHold || !isComplete
}

// loadConcreteState gives a worker with an abstraction the state in the source of a worker without one.
func (w *worker) loadConcreteState(concrete *worker) {
	w.source = make(key, w.width)
	w.key, w.fixedPaths, w.abstraction.pathCount = w.source, nil, 0
	concreteFields := slices.Concat(concrete.slotFields, concrete.timerFields, concrete.taskFields)
	for i, field := range slices.Concat(w.slotFields, w.timerFields, w.taskFields) {
		field.set(w.source, concreteFields[i].get(concrete.source))
	}
	for _, d := range w.stored {
		if field, isTracked := concrete.declFields[d]; isTracked {
			new(w.declFields[d]).set(w.source, field.get(concrete.source))
		}
	}
	for _, d := range w.abstraction.domains {
		values := slices.Clone(d.identity)
		for i, member := range d.members {
			if field, isTracked := concrete.declFields[member]; isTracked {
				values[i] = linear.NewConstant(len(d.members), int64(field.get(concrete.source)))
			}
		}
		w.fixedPaths = append(w.fixedPaths, d.newPath(d.fieldBounds, values, false))
	}
}
