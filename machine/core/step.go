package core

import (
	"cmp"
	"context"
	"log/slog"
	"runtime"

	"github.com/ordain-go/ordain/machine"
)

// executeJob runs j. The caller holds the dispatch lock, and still does if returned is
// true. Otherwise the step has failed, and a new goroutine has taken over the lock.
//
// lock is &r.word, for listCallerLocks: a stack trace omits a generic method's receiver.
func (r *Runtime[S, E, F, D]) executeJob(j *job[E, F], lock *atomicWord) (returned bool, err error) {
	defer func() {
		if !returned {
			r.recoverStep(j, recover(), &err)
		}
	}()
	r.ctx = j.ctx
	switch j.kind {
	case fireJob, postJob:
		if r.frame.Event = j.fields; r.isActive() {
			err = r.handleEvent(j.kind, j.event)
		} else {
			err = r.rejectInactiveEvent(j)
		}
	case internalJob:
		if r.isActive() {
			r.frame.Event, r.ctx = j.fields, context.WithoutCancel(r.startCtx)
			err = j.run()
		}
	case startJob:
		err = r.runStartStep()
	case stopJob:
		r.finishStop()
	case funcJob:
		err = j.run()
	}
	// An idle instance must not keep its last caller's values alive.
	var noFields F
	r.ctx, r.frame.Event = nil, noFields
	runtime.KeepAlive(lock)
	return true, err
}

func (r *Runtime[S, E, F, D]) runStartStep() error {
	if err := r.checkUnstarted(); err != nil {
		return err
	}
	if err := r.definition.checkParams(&r.frame.Data); err != nil {
		r.end(err)
		return err
	}
	r.mu.Lock()
	r.openLocked()
	r.mu.Unlock()
	if r.IsObserved() {
		r.recordStart(false)
	}
	r.engine.Start()
	r.definition.finishStep((*waitStepper[S, E, F, D])(r), r.frame)
	r.endStep()
	return nil
}

func (r *Runtime[S, E, F, D]) handleEvent(kind jobKind, event E) error {
	if r.IsObserved() {
		r.recordEvent(event)
	}
	if reason := r.engine.Handle(event); reason != "" {
		return r.refuseEvent(kind, event, reason)
	}
	if r.definition.HasMicrosteps {
		r.definition.finishStep((*waitStepper[S, E, F, D])(r), r.frame)
	}
	if r.IsObserved() || r.definition.Chart.isTerminal(int(r.layout.Slots[0])) {
		r.endStep()
	}
	return nil
}

// endStep reports a step that has reached a stable state, and ends the instance in a final one.
func (r *Runtime[S, E, F, D]) endStep() {
	if r.IsObserved() {
		r.reportStep("", "")
	}
	if r.definition.Chart.isTerminal(int(r.layout.Slots[0])) {
		r.end(nil)
	}
}

// refuseEvent reports an event that is not accepted now.
func (r *Runtime[S, E, F, D]) refuseEvent(kind jobKind, event E, reason machine.Reason) error {
	chart := r.definition.Chart
	refusal := r.definition.refuseEvent(chart.GetState(r.layout.Slots), event, &r.frame.Event, reason)
	switch {
	case (r.isActive() || reason == machine.NotStarted) && chart.Events[event].Kind != Request:
		r.logError(slog.LevelError, "fact refused: the host violated an assumption of the spec", refusal)
	case kind == postJob && !r.IsObserved():
		r.logError(slog.LevelDebug, "posted event refused", refusal)
	}
	if r.isRecording() {
		r.reportStep(reason, "")
	}
	return refusal
}

// rejectInactiveEvent answers an event that comes before the start or after the end.
func (r *Runtime[S, E, F, D]) rejectInactiveEvent(j *job[E, F]) error {
	r.mu.Lock()
	if j.kind == postJob && !r.ended && (!r.started || r.stopping) {
		// The start, or the end that a concurrent Stop is about to cause, queues it again.
		x := r.getExtensionLocked()
		x.earlyPosts = append(x.earlyPosts, *j)
		r.mu.Unlock()
		return nil
	}
	failure, reason := r.getFailureLocked(), machine.NotStarted
	switch {
	case failure != nil:
		reason = machine.Failed
	case r.ended && r.err == nil:
		reason = machine.Ended
	case r.stopping:
		reason = machine.Stopped
	}
	r.mu.Unlock()
	if reason == machine.Stopped { // a concurrent Stop may be waiting for this step, and its end must come first
		r.end(machine.Stopped)
	}
	// A trace begins with the start step, so it omits earlier events.
	if r.IsObserved() && reason != machine.NotStarted {
		r.recordEvent(j.event)
	}
	return cmp.Or(failure, r.refuseEvent(j.kind, j.event, reason))
}

// GetContext returns the context of the running step.
func (r *Runtime[S, E, F, D]) GetContext() context.Context { return r.ctx }
