package temporal

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/ordain-go/ordain/machine/durable"
)

var recordDirectory = flag.String("record", "", "write the histories of TestReplayRecordedRuns to this new directory below testdata")

// replayHistory uses a worker without a program, so that a call of one panics.
func replayHistory(t *testing.T, recorded *history.History) {
	t.Helper()
	started := recorded.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes()
	replayer := worker.NewWorkflowReplayer()
	(&machineWorker{store: &store{names: machineNames(started.GetWorkflowType().GetName())}}).registerWorkflows(replayer)
	requireNoError(t, replayer.ReplayWorkflowHistoryWithOptions(log.NewStructuredLogger(discardLogger), recorded, worker.ReplayWorkflowHistoryOptions{
		OriginalExecution: workflow.Execution{ID: started.GetWorkflowId(), RunID: started.GetOriginalExecutionRunId()},
	}))
}

// Users' open workflows have histories like these. Add to them, and never regenerate them.
func TestReplayFixtures(t *testing.T) {
	paths, err := filepath.Glob("testdata/*/*.json")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no fixture: %v", err)
	}
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			file, err := os.Open(path)
			requireNoError(t, err)
			defer file.Close()
			recorded, err := client.HistoryFromJSON(file, client.HistoryJSONOptions{})
			requireNoError(t, err)
			replayHistory(t, recorded)
		})
	}
}

// The scenario has each command: a timer, a retry, a cancellation, a handover, pages and an upgrade.
func TestReplayRecordedRuns(t *testing.T) {
	t.Parallel()
	backend := newTestBackend(t, client.Options{Identity: "test"}, WithPrefix(fmt.Sprint("replay", replayTestCount.Add(1))))
	backend.runLimits.HistoryLength, backend.runLimits.CarriedSize = 80, 64
	oldProgram, started, _, release := newBlockingProgram("v1")
	runTask, hasFailed := oldProgram.hook, new(atomic.Bool)
	oldProgram.hook = func(ctx context.Context, job durable.Job) error {
		if job.TaskID != 0 {
			return runTask(ctx, job)
		} else if !hasFailed.Swap(true) {
			return errors.New("unavailable")
		}
		return nil
	}
	f := startFixture(t, backend, oldProgram)
	requireNoError(t, f.sendEvent("publish", "a", "key"))
	f.waitForJobs()
	f.fireEvents("arm")
	waitUntil(t, "the timer fires", func() bool { return f.countEvents("timeout") == 1 })
	f.fireEvents("invoke")
	receiveValue(t, started)
	f.fireEvents("exit", "invoke")
	receiveValue(t, started)
	f.forceContinuation()
	close(release)
	f.waitForJobs()
	f = openFixture(t, backend, newCounterProgram("v2", "v1"))
	f.startWorker()
	f.fireEvents("publish", "end")
	f.waitForJobs()

	for i, recorded := range f.replayRuns() {
		if *recordDirectory != "" {
			text, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(recorded)
			requireNoError(t, errors.Join(err, os.MkdirAll(*recordDirectory, 0o755)))
			requireNoError(t, os.WriteFile(filepath.Join(*recordDirectory, fmt.Sprintf("run-%d.json", i+1)), append(text, '\n'), 0o644))
		}
	}
}

// replayRuns replays the history of each of the instance's runs, and returns them in order.
func (f fixture) replayRuns() (histories []*history.History) {
	f.t.Helper()
	for _, runID := range slices.Backward(f.listRunIDs()) {
		recorded := new(history.History)
		for event, err := range f.iterateHistory(f.t.Context(), f.names.formatWorkflowID("c"), runID) {
			requireNoError(f.t, err)
			recorded.Events = append(recorded.Events, event)
		}
		replayHistory(f.t, recorded)
		histories = append(histories, recorded)
	}
	return histories
}

// replayTestCount gives each repetition a prefix that is readable in a fixture.
var replayTestCount atomic.Int64
