package temporal

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/machine/durable/internal/request"
)

// runStep calls the program. It changes nothing, and its result is not deterministic.
func (r *run) runStep(input durable.Input) (stepRecord, error) {
	// A worker's clock may be behind the server's, which fires timers, or behind another worker's.
	now := slices.MaxFunc([]time.Time{time.Now(), workflow.Now(r.ctx), r.UpdatedAt}, time.Time.Compare).UTC()
	change, err := r.worker.program.Step(r.worker.ctx, r.ID, r.Data, input, now)
	if err == nil {
		err = r.checkChange(&change)
	}
	return stepRecord{Time: now, Change: change}, err
}

// checkChange returns [ErrTooLarge] if the server could not store change, or the instance after it.
func (in *instance) checkChange(change *durable.Change) error {
	const jobOverhead = 48 // the keys and the number in a job's JSON form
	addedSize, backlogSize, stepSize := 0, 0, len(change.Data.Snapshot)
	for _, added := range change.Jobs {
		addedSize += jobOverhead + len(added.Name) + len(added.Arguments)
	}
	if addedSize > 0 {
		for _, j := range in.Jobs {
			backlogSize += jobOverhead + len(j.Name) + len(j.Arguments)
		}
	}
	for _, line := range change.Lines {
		stepSize += len(line)
	}
	return cmp.Or(
		checkSize("the snapshot", len(change.Data.Snapshot), maxSnapshotSize),
		checkSize("the backlog of pending actions", backlogSize+addedSize, maxBacklogSize),
		checkSize("the step's snapshot, trace lines and actions", stepSize+addedSize, maxStepSize),
	)
}

// getStepDeadline returns when a step without an input is next due, or zero.
func (in *instance) getStepDeadline() time.Time {
	if in.StepFailure != nil {
		return in.StepFailure.RetryAt
	}
	return in.Data.Deadline
}

func (r *run) canRunStep() bool { return !r.isClosing() && !r.isWorkflowTaskFull() }

// runDueSteps fires the overdue timers, and delivers the outcomes of tasks.
func (r *run) runDueSteps() {
	if r.canRunStep() && r.isDue(r.getStepDeadline()) {
		r.commitRecord(func() converter.RawValue { return encodePayload(r.runInputlessStep()) })
	}
	for r.canRunStep() {
		index := slices.IndexFunc(r.Jobs, func(j *job) bool { return j.Outcome != nil })
		if index < 0 {
			return
		}
		r.commitRecord(func() converter.RawValue { return encodePayload(r.runOutcomeStep(r.Jobs[index])) })
	}
}

// runInputlessStep upgrades the instance and fires its overdue timers.
func (r *run) runInputlessStep() stepRecord {
	record, err := r.runStep(durable.Input{})
	if err != nil {
		return stepRecord{Time: record.Time, StepFailure: r.worker.reportFailure(durable.StepFailure, r.ID, "", r.StepFailure.getAttemptCount(), err)}
	}
	return record
}

func (r *run) runOutcomeStep(task *job) stepRecord {
	record, err := r.runStep(*task.Outcome)
	if err != nil {
		failure := r.worker.reportFailure(durable.TaskFailure, r.ID, task.Name, task.Failure.getAttemptCount(), err)
		return stepRecord{Time: record.Time, JobResult: &jobResult{JobNumber: task.Number, Failure: failure}}
	}
	if refusal := record.Change.Refusal; refusal != nil {
		r.worker.info.Logger.ErrorContext(r.worker.ctx, "task outcome refused", "machine", r.worker.info.Machine, "id", r.ID, "error", refusal)
	}
	record.FinishedJob = task.Number
	return record
}

// validateRequest runs the step. If that leaves nothing to commit it rejects the update
// with the response, so that repeats, refusals and errors add nothing to the history.
func (r *run) validateRequest(raw converter.RawValue) error {
	if r.isWorkflowTaskFull() {
		return stepResponse{Retry: retryWhenReady}.toRejection()
	}
	received, err := decodePayload[stepRequest](raw)
	if err != nil {
		return err
	}
	if len(received.Versions) == 0 {
		return errors.New(`the request's field "versions" is empty`)
	}
	if response, isAnswered := r.answerWithoutStep(&received); isAnswered {
		return response.toRejection()
	}
	var record stepRecord
	if received.Input.Event == "" {
		record = r.runInputlessStep()
	} else if record, err = r.runStep(received.Input); err != nil {
		return newErrorResponse(err).toRejection()
	}
	if received.KeyDigest != "" && !r.Data.Ended { // an ended instance always gives the same refusal
		record.Key = &keyedResult{received.KeyDigest, request.NewResult(received.Input, record.Change.Refusal)}
	} else if record.Change.Refusal == nil {
		record.RequestID = received.ID
	}
	if len(record.Change.Lines) == 0 && record.Key == nil && record.StepFailure == nil {
		return stepResponse{Refusal: record.Change.Refusal}.toRejection()
	}
	r.validatedRecord = encodePayload(record)
	return nil
}

// handleRequest commits the step that validateRequest ran. No other coroutine runs between the two.
func (r *run) handleRequest(workflow.Context, converter.RawValue) (converter.RawValue, error) {
	record := r.commitRecord(func() converter.RawValue { return r.validatedRecord })
	r.validatedRecord, r.hasChanged = converter.RawValue{}, true
	return encodePayload(stepResponse{Refusal: record.Change.Refusal}), nil
}

var errRequestForgotten = errors.New("the request is older than those that the instance remembers")

// findFirstResponse returns the response to a request that has, or may have, already committed.
// The server detects a repeated update only within one run.
func (in *instance) findFirstResponse(received *stepRequest) (response stepResponse, isRepeat bool) {
	if received.KeyDigest != "" {
		result, found := in.Keys[received.KeyDigest]
		if !found {
			return response, false
		}
		return newErrorResponse(result.Replay(received.Input)), true
	}
	if slices.ContainsFunc(in.RecentRequests, func(c committedRequest) bool { return c.ID == received.ID }) {
		return response, true
	}
	if len(in.RecentRequests) == in.Limits.RecentRequestCount && received.UnixTime < in.RecentRequests[0].UnixTime {
		return newErrorResponse(newUnknownOutcomeError(errRequestForgotten)), true
	}
	return response, false
}

// answerWithoutStep returns the response to a request that is a repeat, or that cannot run here and now.
func (r *run) answerWithoutStep(received *stepRequest) (response stepResponse, isAnswered bool) {
	if response, isRepeat := r.findFirstResponse(received); isRepeat {
		return response, true
	}
	client, worker := received.getClientInfo(), r.worker.info
	switch pages := r.getKeyPages(); {
	case received.KeyDigest != "" && pages.Count > 0 && pages != received.SearchedKeyPages:
		return stepResponse{Retry: retryAfterKeySearch, KeyPages: pages}, true
	case r.Data.Ended:
		return stepResponse{}, false
	case client.CheckVersion(r.ID, r.Data.Version) != nil:
		return newErrorResponse(client.CheckVersion(r.ID, r.Data.Version)), true
	case r.isClosing():
		return stepResponse{Retry: retryWhenReady}, true
	case client.Version != worker.Version && !slices.Contains(worker.EarlierVersions, client.Version):
		// A worker of a later version may serve the client, since it upgrades the instance in any case.
		return stepResponse{Retry: retryOnOtherWorker}, true
	}
	return stepResponse{}, false
}
