package temporal

import (
	"time"

	"go.temporal.io/sdk/workflow"
)

const (
	// drainTimeout is how long a run waits for its activities before it hands them over. One that
	// no worker has started by then is delayed until its placeholder's lease expires.
	drainTimeout = time.Second
	// While it waits, a run accepts events until its history has grown by this much. The server
	// suggests continuing 200 updates before its limit, and an update adds at least 3 events.
	drainHistoryLength = 300
	drainHistorySize   = 1 << 20
)

// A continuation is a run's progress towards continue-as-new. While one is pending, no job starts.
type continuation struct {
	deadline                         time.Time
	maxHistoryLength, maxHistorySize int
	// isFinal is set once the run no longer waits for activities.
	isFinal bool
}

func (c *continuation) isPending() bool { return !c.deadline.IsZero() }

// isClosing reports whether steps must wait for the next run. That holds from the
// step that upgrades the instance, since workers of the old version poll this run's queue.
func (r *run) isClosing() bool {
	info, c := workflow.GetInfo(r.ctx), &r.continuation
	return c.isFinal || r.Data.Version != r.queueVersion ||
		c.isPending() && (info.GetCurrentHistoryLength() >= c.maxHistoryLength || info.GetCurrentHistorySize() >= c.maxHistorySize)
}

// advanceContinuation reports whether the run must continue as new now.
func (r *run) advanceContinuation() bool {
	info := workflow.GetInfo(r.ctx)
	length, size := info.GetCurrentHistoryLength(), info.GetCurrentHistorySize()
	switch {
	case r.isFinished(): // its history no longer grows
		r.continuation = continuation{}
	case r.continuation.isPending():
	case r.Data.Version != r.queueVersion || info.GetContinueAsNewSuggested() || length >= r.Limits.HistoryLength || size >= r.Limits.HistorySize:
		r.continuation = continuation{
			deadline: workflow.Now(r.ctx).Add(drainTimeout), maxHistoryLength: length + drainHistoryLength, maxHistorySize: size + drainHistorySize,
		}
	}
	return r.continuation.isPending() && (len(r.activities) == 0 || r.isDue(r.continuation.deadline))
}

// continueAsNew returns the error that starts the next run, on the task queue of the instance's version.
func (r *run) continueAsNew() error {
	r.continuation.isFinal = true
	r.writePages()
	r.awaitWorkflowTaskCapacity()
	r.collectResults()
	r.updateTags()
	ctx := workflow.WithWorkflowTaskQueue(r.ctx, r.names.formatWorkflowQueue(r.Data.Version))
	return workflow.NewContinueAsNewError(ctx, string(r.names), encodePayload(&r.instance))
}
