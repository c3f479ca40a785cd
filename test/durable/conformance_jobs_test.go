package durable_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine/durable"
	faulty "github.com/ordain-go/ordain/test/durable/faulty"
	"github.com/ordain-go/ordain/test/durable/order"
)

// waitForFailure returns an instance's only failure, once that has had two attempts.
func waitForFailure(t *testing.T, backend durable.Backend, id string) (failure durable.Failure) {
	t.Helper()
	waitUntil(t, id+" has failed twice", func() bool {
		record, err := backend.GetRecord(t.Context(), "order", id)
		requireNoError(t, err)
		if len(record.Failures) == 1 {
			failure = record.Failures[0]
		}
		return failure.AttemptCount >= 2
	})
	return failure
}

func TestFailingActionHoldsUpOnlyItsInstance(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		var isRepaired atomic.Bool
		ctx, hooks := t.Context(), &orderHooks{intercept: func(_ context.Context, text string) error {
			switch {
			case isRepaired.Load():
			case text == "record error":
				return errors.New("service down \x00\xff")
			case text == "record panic":
				panic("hook failed")
			}
			return nil
		}}
		orders := startOrders(t, s, hooks)
		for _, id := range []string{"error", "panic", "healthy"} {
			requireNoError(t, orders.CreateInstance(ctx, id))
			requireNoError(t, orders.FireAnnotate(ctx, id, id))
			requireNoError(t, orders.FirePay(ctx, id, 5, order.Address{}))
		}
		hooks.assertCalls(t, "healthy", "record healthy", "reserve 5", "charge sandbox 5")
		for id, message := range map[string]string{"error": "service down", "panic": "hook failed"} {
			if failure := waitForFailure(t, orders.backend, id); failure.Kind != durable.ActionFailure || failure.Name != "record" || !strings.Contains(failure.Error, message) {
				t.Errorf("the failure is %+v", failure)
			}
		}
		listFailing := func(page durable.Page) (durable.Listing, error) { return orders.ListFailing(ctx, page) }
		waitForIDs(t, []string{"error", "panic"}, listFailing)
		if count := orders.getInstance(t, "error").GetRecord().PendingActionCount; count != 2 {
			t.Errorf("PendingActionCount is %d, expected 2", count)
		}

		isRepaired.Store(true)
		orders.waitForState(t, "error", order.StatePaid)
		waitForIDs(t, nil, listFailing)
		calls := slices.Compact(hooks.listCalls("error")) // the attempts have one action ID
		if len(calls) != 3 || calls[0].text != "record error" || calls[1].text != "reserve 5" || calls[2].text != "charge sandbox 5" {
			t.Fatalf("the calls are %v", calls)
		}
		actionIDs := map[string]bool{}
		for _, call := range append(calls, hooks.listCalls("healthy")...) {
			if call.actionID == "" || actionIDs[call.actionID] {
				t.Errorf("the action ID of %v is empty or repeated", call)
			}
			actionIDs[call.actionID] = true
		}
	})
}

func TestHookSeesItsStepAndMayFire(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		var orders atomic.Pointer[orderProcess]
		hooks := &orderHooks{intercept: func(ctx context.Context, text string) error {
			if text != "record first" {
				return nil
			}
			if instance, err := orders.Load().GetInstance(ctx, "o"); err != nil || instance.Note() != "first" {
				t.Errorf("the hook ran before its step had committed: %v", err)
			}
			return orders.Load().FireAnnotate(durable.WithIdempotencyKey(ctx, durable.GetActionID(ctx)), "o", "second")
		}}
		orders.Store(startOrders(t, s, hooks))
		requireNoError(t, orders.Load().CreateInstance(t.Context(), "o"))
		requireNoError(t, orders.Load().FireAnnotate(t.Context(), "o", "first"))
		hooks.assertCalls(t, "o", "record first", "record second")
	})
}

func TestTaskErrorIsAnEvent(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		hooks := &orderHooks{intercept: func(_ context.Context, text string) error {
			if strings.HasPrefix(text, "charge") {
				return fmt.Errorf("card service: %w", io.ErrUnexpectedEOF)
			}
			return nil
		}}
		orders := startOrders(t, s, hooks)
		requireNoError(t, orders.CreateInstance(t.Context(), "o"))
		requireNoError(t, orders.FirePay(t.Context(), "o", 5, order.Address{}))
		requireError(t, orders.waitForState(t, "o", order.StateDeclined).Cause(), io.ErrUnexpectedEOF)
		orders.assertEvents(t, "o", "pay", "charge-failed", "charge-failed")
		hooks.assertCalls(t, "o", "reserve 5", "charge sandbox 5", "charge sandbox 5")
		if calls := hooks.listCalls("o"); calls[1].actionID == calls[2].actionID {
			t.Errorf("two runs of the task have the action ID %q", calls[1].actionID)
		}
	})
}

// newBlockingHooks returns hooks whose calls with the prefix report their start, and block until their context ends.
func newBlockingHooks(prefix string) (hooks *orderHooks, started, ended chan struct{}) {
	started, ended = make(chan struct{}, 16), make(chan struct{}, 16)
	return &orderHooks{intercept: func(ctx context.Context, text string) error {
		if !strings.HasPrefix(text, prefix) {
			return nil
		}
		started <- struct{}{}
		<-ctx.Done()
		ended <- struct{}{}
		return ctx.Err()
	}}, started, ended
}

func TestExitCancelsTaskInAnyProcess(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		ctx := t.Context()
		hooks, started, ended := newBlockingHooks("charge")
		orders := startOrders(t, s, hooks)
		remote, err := order.NewDurable(ctx, s.openBackend(t), hooks)
		requireNoError(t, err)
		requireNoError(t, orders.CreateInstance(ctx, "o"))
		requireNoError(t, orders.FirePay(ctx, "o", 5, order.Address{}))
		receive(t, started)
		requireNoError(t, orders.FireAnnotate(ctx, "o", "during the task"))
		hooks.assertCalls(t, "o", "reserve 5", "charge sandbox 5", "record during the task")
		requireNoError(t, orders.FireHold(ctx, "o"))
		receive(t, ended)
		requireNoError(t, remote.FireRelease(ctx, "o"))
		receive(t, started)
		requireNoError(t, remote.FireCancel(ctx, "o"))
		receive(t, ended)
		orders.assertEvents(t, "o", "pay", "annotate", "hold", "release", "cancel")
	})
}

func TestInterruptedHookRunsAgain(t *testing.T) {
	for _, text := range []string{"reserve 5", "charge sandbox 5"} {
		t.Run(text, func(t *testing.T) {
			forEachBackend(t, func(t *testing.T, s store) {
				blocking, started, ended := newBlockingHooks(text)
				first := startOrders(t, s, blocking)
				requireNoError(t, first.CreateInstance(t.Context(), "o"))
				requireNoError(t, first.FirePay(t.Context(), "o", 5, order.Address{}))
				receive(t, started)
				first.stopWorker()
				if len(ended) == 0 {
					t.Error("RunWorker returned before its hook")
				}

				hooks := &orderHooks{}
				second := startOrders(t, s, hooks)
				second.waitForState(t, "o", order.StatePaid)
				second.assertEvents(t, "o", "pay", "charge-succeeded")
				if before, after := blocking.listCalls("o"), hooks.listCalls("o"); before[len(before)-1] != after[0] {
					t.Errorf("the interrupted call is the last of %v, and the next calls are %v", before, after)
				}
			})
		})
	}
}

func TestLiveWorkerKeepsItsLease(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		const leaseDuration = 2 * time.Second
		hooks, started, ended := newBlockingHooks("record")
		orders, err := order.NewDurable(t.Context(), s.openBackend(t), hooks)
		requireNoError(t, err)
		for range 2 {
			startWorker(t, orders, durable.WithLeaseDuration(leaseDuration))
		}
		requireNoError(t, orders.CreateInstance(t.Context(), "o"))
		requireNoError(t, orders.FireAnnotate(t.Context(), "o", "slow"))
		receive(t, started)
		select {
		case <-started:
			t.Error("a second worker started the action")
		case <-ended:
			t.Error("the action was cancelled")
		case <-time.After(leaseDuration * 3 / 2):
		}
	})
}

// scaleHooks returns the results that the ID of the instance names.
type scaleHooks struct{}

func (scaleHooks) Weigh(ctx context.Context) (int, string, error) {
	switch durable.GetInstanceID(ctx) {
	case "out of range":
		return 0, "", nil
	case "not storable":
		return 1, "\xff", nil
	}
	panic("scale failed")
}

func TestInvalidResultsAndFailedStepsAreVisible(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		ctx, backend := t.Context(), s.openBackend(t)
		orders, err := faulty.NewDurable(ctx, backend, scaleHooks{})
		requireNoError(t, err)
		startWorker(t, orders)
		for _, id := range []string{"out of range", "not storable", "panic"} {
			requireNoError(t, orders.CreateInstance(ctx, id))
			requireNoError(t, orders.FireMeasure(ctx, id))
		}
		waitForIDs(t, []string{"out of range", "not storable"}, func(page durable.Page) (durable.Listing, error) {
			return orders.ListInstances(ctx, faulty.StateRejected, page)
		})
		if failure := waitForFailure(t, backend, "panic"); failure.Kind != durable.TaskFailure || failure.Name != "weigh" || !strings.Contains(failure.Error, "scale failed") {
			t.Errorf("the failure is %+v", failure)
		}

		requireNoError(t, orders.CreateInstance(ctx, "overflow", faulty.WithTick(2*time.Second)))
		requireNoError(t, orders.FireAdd(ctx, "overflow"))
		const message = "count = 2 is outside 0..1"
		if err := orders.FireAdd(ctx, "overflow"); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("the error is %v", err)
		}
		if failure := waitForFailure(t, backend, "overflow"); failure.Kind != durable.StepFailure || !strings.Contains(failure.Error, message) {
			t.Errorf("the failure is %+v", failure)
		}
		if instance, err := orders.GetInstance(ctx, "overflow"); err != nil || instance.Count() != 1 {
			t.Errorf("a failed step changed the instance: %v", err)
		}
		waitForIDs(t, []string{"panic", "overflow"}, func(page durable.Page) (durable.Listing, error) { return orders.ListFailing(ctx, page) })
	})
}

func TestBacklogDoesNotHoldUpOtherInstances(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		const backlogLength = 8
		ctx, hooks, release := t.Context(), &orderHooks{}, make(chan struct{})
		hooks.intercept = func(context.Context, string) error {
			<-release
			return nil
		}
		orders, err := order.NewDurable(ctx, s.openBackend(t), hooks)
		requireNoError(t, err)
		startWorker(t, orders, durable.WithConcurrency(1))
		for _, id := range []string{"backlog", "other"} {
			requireNoError(t, orders.CreateInstance(ctx, id))
		}
		for _, id := range append(slices.Repeat([]string{"backlog"}, backlogLength), "other") {
			requireNoError(t, orders.FireAnnotate(ctx, id, id))
		}
		close(release)
		hooks.assertCalls(t, "other", "record other")
		hooks.assertCalls(t, "backlog", slices.Repeat([]string{"record backlog"}, backlogLength)...)
		if hooks.calls[backlogLength].instanceID == "other" {
			t.Error("the other instance's action ran after the whole backlog")
		}
	})
}
