package core

import (
	"context"
	"time"

	"github.com/ordain-go/ordain/machine"
)

// Snapshot returns the stable state, params, vars, deadlines and pending posts as
// JSON. An observer may call it. From a hook it returns [machine.ErrReentrant].
func (r *Runtime[S, E, F, D]) Snapshot() (encoded []byte, err error) {
	if encoded, tried, err := r.trySnapshot(false); tried {
		return encoded, err
	}
	// The encoding error is kept apart from the job's, which would mean a failed step.
	if failure := r.call(&job[E, F]{kind: funcJob, ctx: context.Background(), run: func() error {
		encoded, _, err = r.trySnapshot(true)
		return nil
	}}); failure != nil {
		return nil, failure
	}
	return encoded, err
}

// trySnapshot takes a snapshot if the machine is stable: if the caller holds the
// dispatch lock, or observers are running.
func (r *Runtime[S, E, F, D]) trySnapshot(holdsLock bool) (encoded []byte, tried bool, err error) {
	r.mu.Lock()
	if !holdsLock && !r.observing {
		r.mu.Unlock()
		return nil, false, nil
	}
	switch {
	case r.getFailureLocked() != nil:
		err = r.err
	case !r.started:
		err = machine.NotStarted
	case r.observing && r.observation.isFailing:
		err = machine.Failed
	}
	data, pending := r.frame.Data, r.listPendingLocked()
	r.mu.Unlock()
	if err != nil {
		return nil, true, r.definition.wrapSnapshotError(err)
	}
	encoded, err = r.definition.encodeSnapshot(&data, &r.Settings, pending)
	return encoded, true, err
}

// listPendingLocked returns the posts that have not been handled.
func (r *Runtime[S, E, F, D]) listPendingLocked() (pending []pendingEvent[E, F]) {
	if r.ended {
		return r.getExtensionLocked().stoppedPosts
	}
	for _, j := range r.queue.getItems() {
		if j.kind == postJob {
			pending = append(pending, pendingEvent[E, F]{j.event, j.fields})
		}
	}
	return pending
}

// Restore replaces Start: it resumes from a snapshot. After a refusal the instance is unchanged.
func (r *Runtime[S, E, F, D]) Restore(ctx context.Context, encoded []byte) error {
	return r.call(&job[E, F]{kind: funcJob, ctx: ctx, run: func() error {
		if err := r.checkUnstarted(); err != nil {
			return err
		}
		data, now := r.frame.Data, time.Now()
		rest, err := r.definition.decodeSnapshot(encoded, &data, &r.Settings, now)
		if err == nil {
			err = r.checkUpgrade(data, rest.newRegions)
		}
		if err != nil {
			return r.definition.wrapSnapshotError(err)
		}
		r.resume(data, rest, now)
		return nil
	}})
}

// checkUpgrade enters the new regions with no effects, and checks the resulting state.
func (r *Runtime[S, E, F, D]) checkUpgrade(data D, newRegions []int) error {
	defer func(original Frame[F, D]) { *r.frame, r.muted = original, false }(*r.frame)
	r.frame.Data, r.muted = data, true
	if err := catchStepError(func() { r.definition.enterNewRegions(r.engine, r.engine, r.frame, newRegions) }); err != nil {
		return err
	}
	return r.definition.checkInvariants(&r.frame.Data)
}

func (r *Runtime[S, E, F, D]) resume(data D, rest restoration[E, F], now time.Time) {
	r.frame.Data = data
	var jobs []job[E, F]
	for _, timer := range appendOverdue(nil, r.layout.Timers, now) {
		jobs = append(jobs, r.newTimerJob(timer))
	}
	for _, p := range rest.pending {
		jobs = append(jobs, job[E, F]{kind: postJob, ctx: context.WithoutCancel(r.ctx), event: p.event, fields: p.fields})
	}
	r.mu.Lock()
	r.openLocked()
	r.prependJobsLocked(jobs)
	r.publishLocked()
	r.mu.Unlock()

	if r.IsObserved() {
		r.recordStart(true)
	}
	for _, timer := range rest.newTimers {
		r.layout.Timers[r.definition.Chart.Events[timer].Slot] = r.StartTimer(E(timer))
		r.frame.Changed = true
	}
	r.engine.ResumeTasks()
	r.definition.enterNewRegions(r.engine, (*waitStepper[S, E, F, D])(r), r.frame, rest.newRegions)
	r.endStep()
}
