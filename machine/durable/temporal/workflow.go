package temporal

import (
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// A run is the state of one run of an instance's workflow. Its commands depend on the history
// alone: it calls the program only in a side effect or an update's validator.
type run struct {
	instance
	worker *machineWorker
	ctx    workflow.Context
	names  machineNames
	// queueVersion is the version of the run's task queue. Every worker that polls it accepts that version.
	queueVersion string

	activities   []*jobActivity
	attemptCount int
	timer        wakeTimer
	tags         []string
	continuation continuation
	// hasChanged is set by an update, for the main loop.
	hasChanged bool
	// validatedRecord passes a step from the update's validator to its handler.
	validatedRecord converter.RawValue
	// workflowTaskSize counts the bytes that the workflow task at historyLength has written.
	workflowTaskSize, historyLength int
}

// runInstance is the workflow function. It returns only to continue as new: a closed workflow would
// be deleted after the namespace's retention period, so an ended instance stays open until it is purged.
func (w *machineWorker) runInstance(ctx workflow.Context, input converter.RawValue) error {
	stored := mustSucceed(decodeInstance(input))
	ctx, _ = workflow.NewDisconnectedContext(ctx) // the spec has no step for a cancellation request
	r := &run{
		instance: *stored, worker: w, ctx: ctx, names: machineNames(workflow.GetInfo(ctx).WorkflowType.Name),
		queueVersion: stored.Data.Version, tags: stored.listTags(),
	}
	r.adoptAttempts()
	if err := workflow.SetUpdateHandlerWithOptions(ctx, stepUpdateName, r.handleRequest, workflow.UpdateHandlerOptions{Validator: r.validateRequest}); err != nil {
		return err
	}
	for {
		r.hasChanged = false
		r.collectResults()
		r.runDueSteps()
		r.cancelObsoleteActivities()
		if r.advanceContinuation() {
			return r.continueAsNew()
		}
		r.startJobs()
		r.updateTags()
		r.setTimer(r.findWakeTime())
		if err := workflow.Await(ctx, r.hasWork); err != nil {
			return err
		}
	}
}

func decodeInstance(raw converter.RawValue) (*instance, error) {
	stored, err := decodePayload[instance](raw)
	if err == nil && stored.Format != instanceFormat {
		err = fmt.Errorf("the workflow's input has format %d, expected %d; another program or a later release of ordain started it", stored.Format, instanceFormat)
	}
	return &stored, err
}

// mustSucceed panics on an error. That fails only the workflow task, which the
// server retries, whereas returning the error would close the workflow.
func mustSucceed[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *run) hasWork() bool {
	return r.hasChanged || r.timer.hasFired() || slices.ContainsFunc(r.activities, func(a *jobActivity) bool { return a.future.IsReady() })
}

func (r *run) isDue(deadline time.Time) bool {
	return !deadline.IsZero() && !deadline.After(workflow.Now(r.ctx))
}

// commitRecord writes the record that build returns to the history, and applies it. Replay does not call build.
func (r *run) commitRecord(build func() converter.RawValue) *stepRecord {
	var raw converter.RawValue
	if err := workflow.SideEffect(r.ctx, func(workflow.Context) any { return build() }).Get(&raw); err != nil {
		panic(err)
	}
	record := mustSucceed(decodePayload[stepRecord](raw))
	r.addWrittenSize(getPayloadSize(raw))
	r.applyStep(&record)
	return &record
}

func (r *run) addWrittenSize(size int) {
	if length := workflow.GetInfo(r.ctx).GetCurrentHistoryLength(); length != r.historyLength {
		r.historyLength, r.workflowTaskSize = length, 0
	}
	r.workflowTaskSize += size
}

// isWorkflowTaskFull reports whether further payloads must wait for the next workflow task.
func (r *run) isWorkflowTaskFull() bool {
	return r.workflowTaskSize >= maxWorkflowTaskSize && r.historyLength == workflow.GetInfo(r.ctx).GetCurrentHistoryLength()
}

// awaitWorkflowTaskCapacity ends the workflow task if it is full.
func (r *run) awaitWorkflowTaskCapacity() {
	if r.isWorkflowTaskFull() {
		_ = workflow.Sleep(r.ctx, time.Millisecond) // r.ctx is never cancelled
	}
}

func (r *run) updateTags() {
	if tags := r.listTags(); !slices.Equal(tags, r.tags) {
		r.tags = tags
		if err := workflow.UpsertTypedSearchAttributes(r.ctx, tagsKey.ValueSet(tags)); err != nil {
			panic(err)
		}
	}
}

var tagsKey = temporal.NewSearchAttributeKeyKeywordList(SearchAttribute)

// findWakeTime returns when the main loop next has work without an update or a result, or zero.
func (r *run) findWakeTime() (earliest time.Time) {
	consider := func(candidate time.Time) {
		if !candidate.IsZero() && (earliest.IsZero() || candidate.Before(earliest)) {
			earliest = candidate
		}
	}
	consider(r.continuation.deadline)
	if !r.isClosing() {
		consider(r.getStepDeadline())
	}
	for _, j := range r.listEligibleJobs() {
		switch {
		case j.Attempt != nil:
		case j.Outcome != nil && !r.isClosing():
			consider(workflow.Now(r.ctx))
		case r.continuation.isPending():
		case j.Failure != nil:
			consider(j.Failure.RetryAt)
		default:
			consider(workflow.Now(r.ctx))
		}
	}
	return earliest
}

// A wakeTimer is the only timer of the main loop.
type wakeTimer struct {
	deadline time.Time
	future   workflow.Future
	cancel   workflow.CancelFunc
}

func (t *wakeTimer) hasFired() bool { return t.future != nil && t.future.IsReady() }

// setTimer makes the timer fire at deadline or earlier. It keeps an earlier timer, so that
// a deadline that each event postpones adds nothing to the history.
func (r *run) setTimer(deadline time.Time) {
	if r.timer.future != nil {
		if !r.timer.hasFired() && !deadline.IsZero() && !deadline.Before(r.timer.deadline) {
			return
		}
		r.timer.cancel()
	}
	r.timer = wakeTimer{}
	if !deadline.IsZero() {
		ctx, cancel := workflow.WithCancel(r.ctx)
		r.timer = wakeTimer{deadline, workflow.NewTimer(ctx, min(max(deadline.Sub(workflow.Now(ctx)), time.Millisecond), maxTimeout)), cancel}
	}
}

// maxTimeout is for a wait that has no limit. The server accepts up to 100 years.
const maxTimeout = 50 * 365 * 24 * time.Hour
