package temporal

import (
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// A jobActivity is the activity of one attempt. The workflow retries a job itself, so that failures are in its state.
type jobActivity struct {
	jobNumber int64
	future    workflow.Future
	cancel    workflow.CancelFunc
}

// startJobs schedules an attempt of each job that is ready.
func (r *run) startJobs() {
	for _, j := range r.listEligibleJobs() {
		if r.continuation.isPending() || r.isWorkflowTaskFull() {
			return
		}
		if j.Attempt != nil || j.Outcome != nil || j.Failure != nil && !r.isDue(j.Failure.RetryAt) {
			continue
		}
		r.attemptCount++
		j.Attempt = &attempt{
			ActivityID:        fmt.Sprintf("%s-%d", workflow.GetInfo(r.ctx).OriginalRunID, r.attemptCount),
			LeaseMilliseconds: max(1, r.worker.config.LeaseDuration.Milliseconds()), // replay does not compare timeouts
		}
		input := jobInput{InstanceID: r.ID, ActionID: r.formatActionID(j), Job: j.Job, JobNumber: j.Number, FailureCount: j.Failure.getAttemptCount()}
		queue := r.names.formatWorkflowQueue(r.queueVersion)
		if j.isTask() {
			input.Data, queue = r.Data, r.names.formatTaskQueue(r.queueVersion)
		}
		r.scheduleActivity(j, queue, input)
	}
}

// adoptAttempts schedules a placeholder activity for each attempt that the previous run left
// running. The worker that runs the hook sends its heartbeats and its result to the placeholder.
func (r *run) adoptAttempts() {
	for _, j := range r.Jobs {
		if j.Attempt != nil {
			r.scheduleActivity(j, r.names.formatHandoverQueue(), jobInput{IsPlaceholder: true})
		}
	}
}

func (r *run) scheduleActivity(j *job, queue string, input jobInput) {
	ctx, cancel := workflow.WithCancel(workflow.WithActivityOptions(r.ctx, workflow.ActivityOptions{
		ActivityID: j.Attempt.ActivityID, TaskQueue: queue, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1},
		StartToCloseTimeout: maxTimeout, HeartbeatTimeout: time.Duration(j.Attempt.LeaseMilliseconds) * time.Millisecond,
	}))
	payload := encodePayload(input)
	r.addWrittenSize(getPayloadSize(payload))
	r.activities = append(r.activities, &jobActivity{j.Number, workflow.ExecuteActivity(ctx, jobActivityType, payload), cancel})
}

// collectResults applies the result of each activity that has closed.
func (r *run) collectResults() {
	r.activities = slices.DeleteFunc(r.activities, func(a *jobActivity) bool {
		if !a.future.IsReady() {
			return false
		}
		var raw converter.RawValue
		if err := a.future.Get(r.ctx, &raw); err == nil {
			r.applyJobResult(new(mustSucceed(decodePayload[jobResult](raw))))
		} else { // the lease expired
			r.commitRecord(func() converter.RawValue {
				return encodePayload(stepRecord{JobResult: &jobResult{JobNumber: a.jobNumber}})
			})
		}
		a.cancel()
		return true
	})
}

// cancelObsoleteActivities cancels the tasks whose states have been exited.
func (r *run) cancelObsoleteActivities() {
	r.activities = slices.DeleteFunc(r.activities, func(a *jobActivity) bool {
		isObsolete := r.findJob(a.jobNumber) < 0
		if isObsolete {
			a.cancel()
		}
		return isObsolete
	})
}
