package temporal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
)

func TestContinueAsNewKeepsEventsActionsAndKeys(t *testing.T) {
	t.Parallel()
	program := newCounterProgram("v1")
	f := startFixture(t, newTestBackend(t, client.Options{}), program)
	requireErrorIs(t, f.sendEvent("refuse", "a", "first"), machine.Ended)
	const callerCount, eventsPerCaller = 12, 2 // more callers than the server's 10 updates in flight
	publishAll := func() {
		var group errgroup.Group
		for caller := range callerCount {
			group.Go(func() (err error) {
				for i := range eventsPerCaller {
					err = errors.Join(err, f.sendEvent("publish", "a", fmt.Sprint(caller, "-", i)))
				}
				return err
			})
		}
		requireNoError(t, group.Wait())
	}
	publishAll()
	f.waitForJobs()
	f.forceContinuation()
	if counts := f.readCounter().PageCounts; counts[keyPage] == 0 || counts[tracePage] == 0 {
		t.Fatalf("the page counts are %v, expected a page of each kind", counts)
	}
	if calls := program.listCalls(); len(calls) != callerCount*eventsPerCaller {
		t.Errorf("%d actions ran, expected %d", len(calls), callerCount*eventsPerCaller)
	}
	for i, call := range program.listCalls() {
		if call.job.Name != strconv.Itoa(i+2) {
			t.Fatalf("action %d is of step %s, expected step %d", i, call.job.Name, i+2)
		}
	}

	f.replayRuns()

	// This is what the namespace's retention does.
	for _, runID := range f.listRunIDs()[1:] {
		requireNoError(t, f.deleteRun(t.Context(), f.names.formatWorkflowID("c"), runID))
	}
	publishAll()
	f.fireEvents("end")
	requireNoError(t, f.sendEvent("publish", "a", "0-0"))
	requireErrorIs(t, f.sendEvent("publish", "b", "0-0"), durable.ErrKeyReused)
	requireErrorIs(t, f.sendEvent("refuse", "b", "first"), durable.ErrKeyReused)
	requireErrorIs(t, f.sendEvent("publish", "a", "unused"), machine.Ended)
	f.requireEventCount("publish", callerCount*eventsPerCaller)
}

// The SDK repeats an update whose response was lost, and the server detects that only within a run.
func TestRepeatedUpdateInLaterRun(t *testing.T) {
	t.Parallel()
	backend := newTestBackend(t, client.Options{})
	backend.runLimits.RecentRequestCount = 16
	f := startFixture(t, backend, newCounterProgram("v1"))
	sent := stepRequest{ID: "lost", UnixTime: time.Now().Unix() - 1, Input: durable.Input{Event: "once"}, Versions: []string{"v1"}}
	sendAgain := func() (response stepResponse) {
		waitUntil(t, "the update has a result", func() bool {
			var err error
			response, err = f.sendUpdate(t.Context(), f.names.formatWorkflowID("c"), &sent)
			return err == nil && response.Retry == ""
		})
		return response
	}
	requireNoError(t, sendAgain().getError())
	f.forceContinuation()
	requireNoError(t, sendAgain().getError())
	f.fireEvents(slices.Repeat([]string{"count"}, 16)...)
	requireErrorIs(t, sendAgain().getError(), durable.ErrOutcomeUnknown)
	f.requireEventCount("once", 1)
}

// newBlockingProgram returns a program whose hooks report their start and their end. They return after release is closed or ctx ends.
func newBlockingProgram(version string, earlierVersions ...string) (program *counterProgram, started chan struct{}, ended chan error, release chan struct{}) {
	program, started, ended, release = newCounterProgram(version, earlierVersions...), make(chan struct{}, 10), make(chan error, 10), make(chan struct{})
	program.hook = func(ctx context.Context, _ durable.Job) error {
		started <- struct{}{}
		select {
		case <-release:
		case <-ctx.Done():
		}
		ended <- ctx.Err()
		return ctx.Err()
	}
	return program, started, ended, release
}

func TestRunningHooksOutliveTheirRun(t *testing.T) {
	t.Parallel()
	program, started, ended, release := newBlockingProgram("v1")
	f := openFixture(t, newTestBackend(t, client.Options{}), program)
	f.startWorker(durable.WithConcurrency(1))
	f.createCounter()
	f.fireEvents("invoke", "publish")
	receiveValue(t, started)
	receiveValue(t, started)
	for start := time.Now(); time.Since(start) < 7*time.Second; { // longer than the lease
		f.forceContinuation()
	}
	close(release)
	requireNoError(t, errors.Join(receiveValue(t, ended), receiveValue(t, ended)))
	f.waitForJobs()
	f.requireEventCount("outcome", 1)
	if calls := program.listCalls(); len(calls) != 2 {
		t.Errorf("the calls are %v, expected one of each hook", calls)
	}
}

func TestTaskIsCancelledInLaterRun(t *testing.T) {
	t.Parallel()
	program, started, ended, _ := newBlockingProgram("v1")
	f := startFixture(t, newTestBackend(t, client.Options{}), program)
	f.fireEvents("invoke")
	receiveValue(t, started)
	f.forceContinuation()
	f.fireEvents("exit")
	requireErrorIs(t, receiveValue(t, ended), context.Canceled)
	f.requireEventCount("outcome", 0)
}

func TestHandedOverTaskRestartsAfterLeaseExpires(t *testing.T) {
	t.Parallel()
	program, started, _, release := newBlockingProgram("v1")
	var isDisconnected atomic.Bool
	backend := newTestBackend(t, newInterceptingOptions("RecordActivityTaskHeartbeatById", func() error {
		if isDisconnected.Load() {
			return errors.New("disconnected")
		}
		return nil
	}))
	f := startFixture(t, backend, program)
	f.fireEvents("invoke")
	receiveValue(t, started)
	f.forceContinuation()
	isDisconnected.Store(true)
	receiveValue(t, started)
	isDisconnected.Store(false)
	close(release)
	f.waitForJobs()
	f.requireEventCount("outcome", 1)
	f.replayRuns()
	if calls := program.listCalls(); calls[0].actionID != calls[1].actionID {
		t.Errorf("the calls are %v, expected one action ID", calls)
	}
}

func TestFailingActionContinuesAsNew(t *testing.T) {
	t.Parallel()
	program := newCounterProgram("v1")
	program.hook = func(context.Context, durable.Job) error { return errors.New("invalid UTF-8: \xff") }
	f := startFixture(t, newTestBackend(t, client.Options{}), program)
	f.fireEvents("publish")
	waitUntil(t, "the action is listed with 10 attempts", func() bool {
		listing, err := f.ListRecords(t.Context(), durable.Query{Machine: "counter", IsFailing: true})
		requireNoError(t, err)
		return len(listing.Records) == 1 && listing.Records[0].Failures[0].AttemptCount >= 10
	})
	if runIDs := f.listRunIDs(); len(runIDs) < 2 {
		t.Errorf("the instance has %d runs, expected several", len(runIDs))
	}
	if calls := program.listCalls(); calls[0].actionID != calls[9].actionID {
		t.Errorf("the calls are %v, expected one action ID", calls)
	}
}

func TestPurgeDeletesRunsAndPages(t *testing.T) {
	t.Parallel()
	program := newCounterProgram("v1")
	f := startFixture(t, newTestBackend(t, client.Options{}), program)
	f.fireEvents("publish")
	waitUntil(t, "the trace has a page", func() bool {
		f.forceContinuation()
		return f.readCounter().PageCounts[tracePage] > 0
	})
	f.fireEvents("end")
	f.waitForJobs()
	stored, runIDs := f.readCounter(), f.listRunIDs()
	if count, err := f.PurgeEnded(t.Context(), "counter", time.Time{}); count != 0 || err != nil {
		t.Errorf("PurgeEnded before the zero time returns %d, %v", count, err)
	}
	waitUntil(t, "the instance is purged", func() bool {
		count, err := f.PurgeEnded(t.Context(), "counter", time.Now())
		requireNoError(t, err)
		return count == 1
	})
	requireErrorIs(t, f.sendEvent("count", "", ""), durable.ErrNotFound)
	f.createCounter()
	isDeleted := func(workflowID, runID string) bool {
		_, err := f.readStartEvent(t.Context(), workflowID, runID)
		return errors.Is(err, durable.ErrNotFound)
	}
	waitUntil(t, "the page is deleted", func() bool { return isDeleted(f.names.formatPageID(stored.Incarnation, tracePage, 0), "") })
	for _, runID := range runIDs {
		waitUntil(t, "each run is deleted", func() bool { return isDeleted(f.names.formatWorkflowID("c"), runID) })
	}
	f.fireEvents("publish")
	f.waitForJobs()
	f.requireEventCount("publish", 1)
	if calls := program.listCalls(); calls[0].actionID == calls[len(calls)-1].actionID {
		t.Errorf("the calls are %v, expected a new action ID for the new instance", calls)
	}
}

func TestListingKeepsInstanceThatContinuesAsNew(t *testing.T) {
	t.Parallel()
	f := startFixture(t, newTestBackend(t, client.Options{}), newCounterProgram("v1"))
	for _, id := range []string{"d", "e"} {
		requireNoError(t, f.Apply(t.Context(), id, durable.Input{IsCreate: true}, ""))
	}
	waitForOrder := func(cursor string, expected ...string) {
		waitUntil(t, fmt.Sprint("the listing is ", expected), func() bool {
			return slices.Equal(listIDs(t, f.Backend, durable.Query{Machine: "counter", Page: durable.Page{Cursor: cursor}}), expected)
		})
	}
	waitForOrder("", "e", "d", "c")
	firstPage, err := f.ListRecords(t.Context(), durable.Query{Machine: "counter", Page: durable.Page{Size: 1}})
	requireNoError(t, err)
	f.forceContinuation()
	f.forceContinuation()
	waitForOrder("", "c", "e", "d")
	waitForOrder(firstPage.NextCursor, "d", "c")
}
