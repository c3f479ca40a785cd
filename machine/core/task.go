package core

import (
	"context"
	"fmt"
	"io"
	"log/slog"

	"github.com/ordain-go/ordain/machine"
)

// An Outcome is the event that reports how a task ended.
type Outcome[E Index, F any] struct {
	Event  E
	Fields F
	// Discard, if not nil, releases a result that the machine does not take.
	Discard func(ctx context.Context)
	// hasInvalidResult is set if Event is the task's failure, although its hook succeeded.
	hasInvalidResult bool
}

// CheckResults replaces a success that has a result outside its type with the event failed, and
// returns the error for that event. The success would be refused, and the task would never end.
func (d *Definition[S, E, F, D]) CheckResults(outcome *Outcome[E, F], failed E) error {
	detail := describeFirstInvalid(d.BindFields(&outcome.Fields, outcome.Event))
	if detail == "" {
		return nil
	}
	outcome.Event, outcome.hasInvalidResult = failed, true
	return fmt.Errorf("%w: result %s", machine.OutOfRange, detail)
}

// IssueTaskID marks a task as running under a new ID. taskIDs is as in [Layout].
func IssueTaskID(taskIDs []machine.TaskID, task int) {
	lastID := &taskIDs[len(taskIDs)-1]
	*lastID++
	taskIDs[task] = *lastID
}

// StartTask calls run on a new goroutine, and delivers its outcome if id is still the task's ID.
func (r *Runtime[S, E, F, D]) StartTask(task int, id machine.TaskID, run func(ctx context.Context) Outcome[E, F]) {
	if r.muted {
		return
	}
	r.publish(noHook)
	parent := context.WithoutCancel(r.ctx)
	ctx, cancel := context.WithCancel(parent)
	r.mu.Lock()
	x := r.getExtensionLocked()
	if x.cancelTasks == nil {
		x.cancelTasks = make([]context.CancelFunc, len(r.definition.Chart.Tasks))
	}
	x.cancelTasks[task] = cancel
	r.mu.Unlock()

	go func() {
		var outcome Outcome[E, F]
		if r.runTaskHook(parent, func() { outcome = run(ctx) }) {
			r.deliverOutcome(parent, task, id, outcome)
		}
	}()
}

// deliverOutcome runs the outcome's step. It discards the result if that is late, invalid or refused, or if the step fails.
func (r *Runtime[S, E, F, D]) deliverOutcome(ctx context.Context, task int, id machine.TaskID, outcome Outcome[E, F]) {
	isAccepted := false
	defer func() { // a hook may end this goroutine
		if (!isAccepted || outcome.hasInvalidResult) && outcome.Discard != nil {
			r.runTaskHook(ctx, func() { outcome.Discard(ctx) })
		}
	}()
	_ = r.call(&job[E, F]{kind: internalJob, ctx: ctx, fields: outcome.Fields, run: func() error { // Err reports a failure
		isAccepted = r.layout.Tasks[task] == id && r.handleEvent(internalJob, outcome.Event) == nil
		return nil
	}})
}

// runTaskHook calls hook outside any step. A panic in it fails the instance.
func (r *Runtime[S, E, F, D]) runTaskHook(ctx context.Context, hook func()) (returned bool) {
	defer func() {
		if returned {
			return
		}
		failure := r.newPanicError(recover())
		_ = r.call(&job[E, F]{kind: funcJob, ctx: ctx, run: func() error { // Err reports the result
			defer r.end(failure)
			r.logError(slog.LevelError, "machine failed", failure)
			return nil
		}})
	}()
	hook()
	return true
}

// CancelTask ends the context of a task, as its state is exited.
func (r *Runtime[S, E, F, D]) CancelTask(task int) {
	if r.muted {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.getExtensionLocked().cancelTask(task)
}

func (x *extension[E, F]) cancelTask(task int) {
	if task < len(x.cancelTasks) && x.cancelTasks[task] != nil {
		x.cancelTasks[task]()
		x.cancelTasks[task] = nil
	}
}

// CloseResult closes value if it is an [io.Closer]. It is the default cleanup of a task's result.
func CloseResult[T any](value T) {
	if closer, ok := any(value).(io.Closer); ok && !isZero(&value) {
		_ = closer.Close() // no caller can receive the error
	}
}
