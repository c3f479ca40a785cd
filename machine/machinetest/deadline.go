package machinetest

import (
	"math"
	"slices"
	"time"

	"github.com/ordain-go/ordain/machine"
)

// A timeWindow is the closed interval in which a timer may fire. It is a single time unless
// [Suite.Tolerance] is set.
type timeWindow struct{ earliest, latest time.Duration }

// findNextDeadline returns the window in which the first of the armed timers fires. With none, it is infinitely late.
func (c *candidateState) findNextDeadline() timeWindow {
	next := timeWindow{math.MaxInt64, math.MaxInt64}
	for i, timer := range c.spec.Timers {
		if c.model.IsArmed(timer) {
			next = timeWindow{min(next.earliest, c.deadlines[i].earliest), min(next.latest, c.deadlines[i].latest)}
		}
	}
	return next
}

// setDeadlines sets the deadlines of the timers that the model's step has started.
func (c *candidateState) setDeadlines(step *machine.Step) {
	if len(c.restartedTimers) == 0 {
		return
	}
	start := c.findStepTime(step)
	for _, i := range c.restartedTimers {
		// Capping the early tolerance keeps a periodic timer from firing endlessly in one instant.
		duration := c.now.durations[i]
		c.deadlines[i] = timeWindow{start.earliest + duration - min(c.tolerance, duration/2), start.latest + duration + c.tolerance}
	}
	c.restartedTimers = c.restartedTimers[:0]
}

// findStepTime returns when the system can have taken step. That is now, unless a timer
// fired with no output to date it, or was overdue.
func (c *candidateState) findStepTime(step *machine.Step) timeWindow {
	now := timeWindow{c.now.at, c.now.at}
	timer := c.spec.FindEvent(step.Event)
	if timer == nil || !timer.Timer {
		return now
	}
	deadline := c.deadlines[getTimerIndex(c.spec, timer)]
	if deadline.latest < c.now.at || c.tolerance > 0 && c.now.steps == nil && c.appendVisibleCalls(nil, step) == nil {
		now.earliest = max(deadline.earliest, c.now.previous)
	}
	return now
}

// isUnpolled reports whether op delivers its event after a deadline, with no call to System.Poll before it.
func (op operation) isUnpolled() bool { return op.timer != nil && op.events != nil }

// appendUnpolledEvent returns wait with the event of the first of choices, if wait ends after a
// deadline and the system would notice that only when it is called.
func (r *run) appendUnpolledEvent(wait operation, choices []choice) (operation, bool) {
	if r.system.Poll == nil || wait.timer == nil || wait.wait <= 0 || len(choices) == 0 || choices[0].index >= len(r.suite.inputKinds) {
		return operation{}, false
	}
	wait.events = []input{r.suite.inputKinds[choices[0].index].getNthInput(choices[0].seed)}
	return wait, r.canDeliverUnpolled(wait)
}

// canDeliverUnpolled reports whether, in every candidate, op's timer alone fires during its
// wait, and its event is then allowed.
func (r *run) canDeliverUnpolled(op operation) bool {
	in := op.events[0]
	event := r.spec.FindEvent(in.event)
	if event.Task != nil {
		return false
	}
	end := r.now + r.computeWait(op)
	return !slices.ContainsFunc(r.candidates, func(c *candidateState) bool {
		if !c.model.IsArmed(op.timer) || c.deadlines[getTimerIndex(r.spec, op.timer)].latest >= end {
			return true
		}
		next := c.cloneState()
		next.monitor, next.now = nil, &instant{at: end, previous: r.now, durations: r.durations}
		step, err := newInput(op.timer.Name, nil).applyTo(next.model, r.suite.restrictAnswers(op.answers))
		next.setDeadlines(&step)
		return err != nil || next.findNextDeadline().earliest <= end ||
			!isAllowedByModel(next.model, event, in.fields, r.system.Requests[in.event] != nil)
	})
}
