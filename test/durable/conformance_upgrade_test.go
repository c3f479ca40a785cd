package durable_test

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
	faulty "github.com/ordain-go/ordain/test/durable/faulty"
	"github.com/ordain-go/ordain/test/durable/order"
	orderv2 "github.com/ordain-go/ordain/test/durable/orderv2"
)

func TestInstancesInFlightAreUpgraded(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		ctx := t.Context()
		oldHooks, started, _ := newBlockingHooks("charge")
		old := startOrders(t, s, oldHooks)
		for _, id := range []string{"placed", "charging", "held", "ended"} {
			requireNoError(t, old.CreateInstance(ctx, id, order.WithAccount("live")))
		}
		for _, id := range []string{"charging", "held"} {
			requireNoError(t, old.FirePay(ctx, id, 7, order.Address{Name: "depot"}))
			receive(t, started)
		}
		requireNoError(t, old.FireHold(ctx, "held"))
		requireNoError(t, old.FireCancel(ctx, "ended"))
		old.waitForActions(t, "ended")
		oldRecord := old.getInstance(t, "placed").GetRecord()
		old.stopWorker()

		hooks, backend := &orderHooks{}, s.openBackend(t)
		orders, err := orderv2.NewDurable(ctx, backend, hooks, orderv2.WithEscalation(time.Millisecond))
		requireNoError(t, err)
		instance, err := orders.GetInstance(ctx, "held")
		requireNoError(t, err)
		if instance.State() != orderv2.StateSuspended || instance.Total() != 7 || !instance.IsGift() || instance.Account() != "live" {
			t.Errorf("before its upgrade, the instance is shown in %s with total %d", instance.State(), instance.Total())
		}
		waitForIDs(t, []string{"held"}, func(page durable.Page) (durable.Listing, error) {
			return orders.ListInstances(ctx, orderv2.StateSuspended, page)
		})

		startWorker(t, orders)
		hooks.assertCalls(t, "held", "escalate") // a new timer of an idle instance
		waitForIDs(t, []string{"charging"}, func(page durable.Page) (durable.Listing, error) {
			return orders.ListInstances(ctx, orderv2.StatePaid, page)
		})
		requireNoError(t, orders.FirePack(ctx, "charging"))
		waitUntil(t, "the order has shipped", func() bool { return len(hooks.listCalls("charging")) == 3 })
		calls := map[string]string{}
		for _, call := range hooks.listCalls("charging") {
			calls[call.text] = call.actionID
		}
		if calls["screen"] == "" || calls["ship depot r-7"] == "" || calls["charge live 7"] != oldHooks.listCalls("charging")[1].actionID {
			t.Errorf("the calls are %v, after %v", calls, oldHooks.listCalls("charging"))
		}
		for _, id := range []string{"charging", "held"} {
			verifyHistory(t, backend, orderSpec, id)
			var current bytes.Buffer
			requireNoError(t, orders.WriteTrace(ctx, &current, id))
			if !bytes.Equal(current.Bytes(), verifyHistory(t, backend, "orderv2/order.yaml", id)) || !parseTrace(t, current.Bytes())[0].Restored {
				t.Errorf("the current trace of %q is\n%s", id, &current)
			}
		}
		var record durable.Record
		waitUntil(t, "the idle instance is upgraded", func() bool {
			record, err = backend.GetRecord(ctx, "order", "placed")
			return err == nil && record.Version != oldRecord.Version
		})
		if !record.Deadline.Equal(oldRecord.Deadline) || !strings.Contains(string(record.Snapshot), `"timeout"`) {
			t.Errorf("the upgrade turned %s into %s", oldRecord.Snapshot, record.Snapshot)
		}
		requireError(t, orders.FireCancel(ctx, "ended"), machine.Ended)

		// The old program must not touch what it does not know.
		requireError(t, old.FireAnnotate(ctx, "placed", "lost"), durable.ErrVersion)
		waitUntil(t, "the old program refuses the store", func() bool {
			_, err = order.NewDurable(ctx, s.openBackend(t), hooks)
			return err != nil
		})
		if !errors.Is(err, durable.ErrVersion) || !strings.Contains(err.Error(), record.Version) {
			t.Errorf("the error is %v, expected one that names the version %s", err, record.Version)
		}
	})
}

func TestFinishedInstancesDoNotPinTheirVersion(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		ctx, hooks := t.Context(), &orderHooks{}
		orders, err := orderv2.NewDurable(ctx, s.openBackend(t), hooks)
		requireNoError(t, err)
		startWorker(t, orders)
		requireNoError(t, orders.CreateInstance(ctx, "o"))
		requireNoError(t, orders.FireCancel(ctx, "o"))
		backend := s.openBackend(t)
		waitUntil(t, "a program that does not list the version accepts the store", func() bool {
			_, err := order.NewDurable(ctx, backend, hooks)
			return err == nil
		})
	})
}

func TestRefusedUpgradeLeavesInstanceAsItWas(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		ctx := t.Context()
		old := startOrders(t, s, &orderHooks{intercept: func(ctx context.Context, text string) error {
			if text == "record pending" {
				<-ctx.Done()
			}
			return ctx.Err()
		}})
		for _, id := range []string{"held", "recording"} {
			requireNoError(t, old.CreateInstance(ctx, id))
		}
		requireNoError(t, old.FirePay(ctx, "held", 7, order.Address{}))
		old.waitForState(t, "held", order.StatePaid)
		requireNoError(t, old.FireHold(ctx, "held"))
		requireNoError(t, old.FireAnnotate(ctx, "recording", "pending"))
		before := old.getInstance(t, "held").GetRecord()
		old.stopWorker()

		backend := s.openBackend(t)
		orders, err := faulty.NewDurable(ctx, backend, scaleHooks{})
		requireNoError(t, err)
		stop := startWorker(t, orders)
		if failure := waitForFailure(t, backend, "held"); failure.Kind != durable.StepFailure || !strings.Contains(failure.Error, "held") {
			t.Errorf("the failure is %+v", failure)
		}
		requireError(t, orders.FireAdd(ctx, "held"), machine.ErrSnapshot)
		if failure := waitForFailure(t, backend, "recording"); !strings.Contains(failure.Error, `no action "record"`) {
			t.Errorf("the failure is %+v", failure)
		}
		stop()

		if after := old.getInstance(t, "held").GetRecord(); !bytes.Equal(after.Snapshot, before.Snapshot) || after.Version != before.Version {
			t.Errorf("the refused upgrade turned %s into %s", before.Snapshot, after.Snapshot)
		}
		startWorker(t, old)
		requireNoError(t, old.FireRelease(ctx, "held"))
		old.assertEvents(t, "held", "pay", "charge-succeeded", "hold", "release")
	})
}

// The proof of an upgrade omits ended instances, so the new version's invariants need not hold for them.
func TestEndedInstanceIsReadWithoutUpgrade(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		ctx := t.Context()
		old := startOrders(t, s, &orderHooks{})
		requireNoError(t, old.CreateInstance(ctx, "o"))
		requireNoError(t, old.FireCancel(ctx, "o"))

		orders, err := faulty.NewDurable(ctx, s.openBackend(t), scaleHooks{})
		requireNoError(t, err)
		instance, err := orders.GetInstance(ctx, "o")
		requireNoError(t, err)
		if instance.State() != faulty.StateCancelled || !instance.IsDone() {
			t.Errorf("the instance is in %s, expected it to have ended in cancelled", instance.State())
		}
	})
}
