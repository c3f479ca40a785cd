package temporal

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/ordain-go/ordain/machine/durable"
)

// A jobInput is the argument of the activity.
type jobInput struct {
	// IsPlaceholder is set, alone, if the attempt started in an earlier run.
	IsPlaceholder bool        `json:"placeholder,omitzero"`
	InstanceID    string      `json:"instance-id,omitzero"`
	ActionID      string      `json:"action-id,omitzero"`
	Job           durable.Job `json:"job,omitzero"`
	JobNumber     int64       `json:"job-number,omitzero"`
	FailureCount  int         `json:"failures,omitzero"`
	// Data is set for a task, whose arguments are in the snapshot.
	Data durable.InstanceData `json:"data,omitzero"`
}

// runJob is the activity function. The hook may outlive the run that scheduled it, so
// heartbeats and the result go through a [lease] and not through the SDK's task token.
func (w *machineWorker) runJob(ctx context.Context, raw converter.RawValue) error {
	input, err := decodePayload[jobInput](raw)
	if err != nil {
		return err
	}
	if input.IsPlaceholder {
		return activity.ErrResultPending
	}
	info := activity.GetInfo(ctx)
	held := &lease{store: w.store, duration: info.HeartbeatTimeout, target: client.CompleteActivityByIDOptions{
		Namespace: info.Namespace, WorkflowID: info.WorkflowExecution.ID, RunID: info.WorkflowExecution.RunID, ActivityID: info.ActivityID,
		ActivityType: jobActivityType, WorkflowType: string(w.names), TaskQueue: info.TaskQueue,
	}}
	ctx = context.WithoutCancel(ctx)
	hookCtx, cancelHook := context.WithCancel(ctx)
	defer context.AfterFunc(w.ctx, cancelHook)()
	// Renewal goes on while a hook is slow to return after the worker has stopped.
	renewalCtx, stopRenewal := context.WithCancel(ctx)
	var renewal sync.WaitGroup
	renewal.Go(func() {
		defer cancelHook()
		held.renewUntilLost(renewalCtx)
	})
	result := w.callHook(hookCtx, &input)
	stopRenewal()
	renewal.Wait()
	if err := held.complete(ctx, result); err != nil {
		w.info.Logger.WarnContext(ctx, "storing a hook's result failed, so it will run again", "machine", w.info.Machine, "id", input.InstanceID, "name", input.Job.Name, "error", err)
	}
	return activity.ErrResultPending
}

func (w *machineWorker) callHook(ctx context.Context, input *jobInput) jobResult {
	result := jobResult{JobNumber: input.JobNumber}
	kind, slots := durable.ActionFailure, w.actionSlots
	if input.Job.TaskID != 0 {
		kind, slots = durable.TaskFailure, w.taskSlots
	}
	if w.ctx.Err() != nil || slots.Acquire(ctx, 1) != nil {
		return result
	}
	defer slots.Release(1)
	var err error
	if kind == durable.ActionFailure {
		if err = w.program.RunAction(ctx, input.InstanceID, input.ActionID, input.Job); err == nil {
			result.SucceededAt = time.Now().UTC()
		}
	} else {
		var outcome durable.Input
		if outcome, err = w.program.RunTask(ctx, input.InstanceID, input.ActionID, input.Data, input.Job); err == nil {
			if err = checkSize("the task's result", len(outcome.Values), maxInputSize); err == nil {
				result.Outcome = &outcome
			}
		}
	}
	if err != nil && ctx.Err() == nil {
		result.Failure = w.reportFailure(kind, input.InstanceID, input.Job.Name, input.FailureCount, err)
	}
	return result
}

// A lease is a worker's claim on an attempt. It follows the attempt to its placeholder in each later run.
type lease struct {
	*store
	duration time.Duration
	target   client.CompleteActivityByIDOptions
}

var (
	errAttemptEnded = errors.New("the attempt has timed out, or its job no longer exists")
	errHandedOver   = errors.New("the attempt's placeholder may not have started")
)

// resolveError replaces the server's NotFound for the activity with errAttemptEnded or errHandedOver.
func (l *lease) resolveError(ctx context.Context, err error) error {
	if !isError[*serviceerror.NotFound](err) {
		return err
	}
	stored, err := l.readInstance(ctx, l.target.WorkflowID)
	if err != nil && !errors.Is(err, durable.ErrNotFound) {
		return err
	}
	if err != nil || !slices.ContainsFunc(stored.Jobs, func(j *job) bool { return j.Attempt != nil && j.Attempt.ActivityID == l.target.ActivityID }) {
		return errAttemptEnded
	}
	l.target.RunID, l.target.TaskQueue = "", l.names.formatHandoverQueue()
	return errHandedOver
}

// renewUntilLost sends heartbeats. It returns when ctx ends, the task is cancelled, or another worker may start the job.
func (l *lease) renewUntilLost(ctx context.Context) {
	expiresAt := time.Now().Add(l.duration)
	for delay := l.duration / 3; sleep(ctx, delay) == nil && time.Now().Before(expiresAt); {
		sentAt := time.Now()
		err := l.sendHeartbeat(ctx, expiresAt)
		switch delay = l.duration / 10; {
		case err == nil:
			expiresAt, delay = sentAt.Add(l.duration), l.duration/3-time.Since(sentAt)
		case errors.Is(err, errHandedOver):
			expiresAt = sentAt.Add(l.duration)
		case temporal.IsCanceledError(err) || errors.Is(err, errAttemptEnded):
			return
		}
	}
}

func (l *lease) sendHeartbeat(ctx context.Context, deadline time.Time) error {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	return l.resolveError(ctx, l.client.RecordActivityHeartbeatByID(ctx, l.target.Namespace, l.target.WorkflowID, l.target.RunID, l.target.ActivityID))
}

// complete stores the attempt's result, unless the attempt has already ended.
func (l *lease) complete(ctx context.Context, result jobResult) error {
	ctx, cancel := context.WithTimeout(ctx, max(l.duration, attemptTimeout))
	defer cancel()
	l.target.Result = encodePayload(result)
	for delay := 10 * time.Millisecond; ; delay = min(2*delay, l.duration/3) {
		err := l.resolveError(ctx, l.client.CompleteActivityByIDWithOptions(ctx, l.target))
		if err == nil || errors.Is(err, errAttemptEnded) {
			return nil
		}
		if sleep(ctx, delay) != nil {
			return err
		}
	}
}
