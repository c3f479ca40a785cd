package check

import (
	"cmp"
	"slices"

	"github.com/ordain-go/ordain/machine/core"
	"github.com/ordain-go/ordain/spec"
)

// takeStep runs one step from w.source. The transition is nil for a timer whose guards are all false.
func (w *worker) takeStep(e *compiledEvent, t *compiledTransition) {
	end := len(w.keys)
	for _, word := range w.source { //nolint:staticcheck // keys are too short for memmove to pay
		w.keys = append(w.keys, word)
	}
	w.key, w.marks, w.input = w.keys[end:], w.marks[:0], e
	if w.needsFairness {
		clear(w.startedTimers)
	}
	var isStable bool
	if e.upgrade == nil {
		isStable = w.takeMicrostep(e.accept, t) && (!w.getTopRow().mayBeUnstable && !w.spec.Program.RaisesEvents || w.runToCompletion())
	} else {
		isStable = w.runUpgrade(e.upgrade)
	}
	if isStable {
		if w.abstraction != nil {
			w.storePaths()
		}
		var label labelID
		if w.needsFairness || len(w.marks) > 0 {
			label = w.buildLabel()
		}
		w.stepCount++
		if label == 0 && w.from != origin && w.onStep == nil && slices.Equal(w.key, w.source) { // no search needs this step
			w.keys = w.keys[:end]
		} else if w.steps = append(w.steps, step{from: w.from, label: label}); w.onStep != nil {
			w.onStep(e)
		}
	} else {
		w.keys = w.keys[:end]
		w.raised.Reset()
	}
	w.key = w.source
}

// takeMicrostep runs accept and then t, and reports false if a value left its range.
func (w *worker) takeMicrostep(accept []op, t *compiledTransition) bool {
	runOps(accept, &w.frame)
	switch t {
	case nil:
		return true
	case &w.multiTransition:
		ok := true
		w.selection.Run(func(t *compiledTransition, phase core.Phase) { ok = ok && w.runTransition(t, t.phases[phase]) })
		return ok
	}
	return w.runTransition(t, t.ops)
}

func (w *worker) runTransition(t *compiledTransition, ops []op) bool {
	if !w.tookTransition[t.source.Index] {
		w.tookTransition[t.source.Index] = true
		w.recordFinding(finding{findingKey: findingKey{kind: firstUse, transition: t.source}}, w.input)
	}
	if rule := t.source.Rule; w.isCompleting && (w.loopRule == nil || rule.Index < w.loopRule.Index) {
		w.loopRule = rule
	}
	if runOps(ops, &w.frame) {
		return true
	}
	if w.violation.statement != nil {
		w.recordFinding(finding{findingKey: findingKey{kind: Range, statement: w.violation.statement}, rule: t.source.Rule, violation: w.violation}, w.input)
	}
	return false
}

// runToCompletion takes the remaining microsteps, and reports whether the machine reaches a stable state.
func (w *worker) runToCompletion() bool {
	w.loops.Reset()
	w.isCompleting, w.hasFailed, w.loopRule = true, false, nil
	if !core.RunToCompletion((*stepper)(w), &w.raised) && !w.hasFailed {
		w.recordLoop()
		w.answers.recordOverrun()
	}
	w.isCompleting = false
	return !w.hasFailed
}

func (w *worker) recordLoop() {
	w.hasFailed = true
	w.answers.recordLoop()
	rule := cmp.Or(w.loopRule, w.lastLoopRule, w.spec.Rules[0])
	w.recordFinding(finding{findingKey: findingKey{kind: Loop, loop: rule}, rule: rule}, w.input)
}

// maxAbstractMicrosteps is the limit at which a proof aborts a step, such as a loop whose length is a param.
const maxAbstractMicrosteps = 256

// A stepper is a worker as a [core.Stepper].
type stepper worker

func (s *stepper) TakeEventless() bool {
	w := (*worker)(s)
	if !w.hasFailed {
		switch repeated, marked := w.loops.Observe(w.raised.GetPending(), w.appendState); {
		case repeated || w.abstraction != nil && w.loops.CountMicrosteps() > maxAbstractMicrosteps:
			w.recordLoop()
		case marked:
			// exploreGraph sees a cancellation too, and drops the graph.
			w.answers.markPosition = w.answers.position
			w.lastLoopRule = cmp.Or(w.loopRule, w.lastLoopRule)
			w.loopRule, w.hasFailed = nil, w.isCancelled != nil && w.isCancelled()
		}
	}
	if w.hasFailed {
		w.raised.Reset()
		return false
	}
	t := w.runSelector(w.eventless)
	w.hasFailed = !w.takeMicrostep(nil, t)
	return t != nil
}

func (s *stepper) TakeRaised(raised core.Raised[[]int]) {
	w := (*worker)(s)
	w.loops.RecordDequeued(raised)
	e := w.raisable[raised.Event]
	for i, field := range e.trackedFields {
		if w.temps[field.Slot] = raised.Fields[i]; w.isSymbolic(field) {
			d := w.abstraction.domainOf[field]
			w.paths[d.index] = d.assign(w.paths[d.index], d.indexes[field], raised.Fields[i])
		}
	}
	switch t := w.selectTransitions(e); {
	case t != nil:
		w.accepted[raised.Event] = true
		w.hasFailed = !w.takeMicrostep(e.accept, t)
	case e.event.Completes == nil:
		w.recordFinding(finding{findingKey: findingKey{kind: droppedEvent, event: e.event}}, nil)
	}
}

// appendState appends everything that the remaining microsteps depend on, other than the queue and guards' answers.
func (w *worker) appendState(state []int) []int {
	for _, word := range w.key {
		state = append(state, int(word), int(word>>32))
	}
	for _, p := range w.paths {
		state = append(state, p.id)
	}
	return state
}

// buildLabel ends the step's marks with the running timers, and interns them.
func (w *worker) buildLabel() labelID {
	if w.needsFairness {
		for _, slot := range w.timedSlots {
			if r := w.getRow(slot); r != nil {
				w.markTimers(r.timers)
			}
		}
	}
	if w.isEarlier(w.key) {
		w.marks.add(earlierMark, 0)
	}
	if len(w.marks) == 0 {
		return 0
	}
	id, known := w.labelIDs[string(w.marks)]
	if !known {
		id = w.labels.intern(w.marks)
		w.labelIDs[string(w.marks)] = id
	}
	return id
}

func (w *worker) markTimers(timers []*spec.Event) {
	for _, timer := range timers {
		switch {
		case w.timerFields[timer.Slot].get(w.key) == 0:
		case w.startedTimers[timer.Slot]:
			w.marks.add(restartMark, w.monitoredTimers[timer.Index])
		default:
			w.marks.add(runningMark, w.monitoredTimers[timer.Index])
		}
	}
}
