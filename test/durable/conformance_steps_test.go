package durable_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/test/durable/ledger"
	"github.com/ordain-go/ordain/test/durable/order"
)

func TestInstanceOutlivesItsProcess(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		ctx, hooks := t.Context(), &orderHooks{}
		address := order.Address{Name: "depot", Lines: []string{}, VerifiedAt: time.Now()}
		first := startOrders(t, s, hooks)
		requireNoError(t, first.CreateInstance(ctx, "o", order.WithAccount("live"), order.WithMaxRetries(3)))
		requireNoError(t, first.FirePay(ctx, "o", 1200, address))
		first.waitForState(t, "o", order.StatePaid)
		requireNoError(t, first.FireHold(ctx, "o"))
		first.stopWorker()
		requireNoError(t, first.backend.Close())
		requireError(t, first.FireRelease(ctx, "o"), durable.ErrClosed)
		requireError(t, first.RunWorker(ctx), durable.ErrClosed)

		second := startOrders(t, s, hooks)
		requireNoError(t, second.FireRelease(ctx, "o"))
		instance := second.getInstance(t, "o")
		if leaves := instance.GetActiveStates(); !slices.Equal(leaves, []order.State{order.StatePaid, order.StatePicking}) {
			t.Errorf("history restored %v", leaves)
		}
		if instance.Account() != "live" || instance.MaxRetries() != 3 || instance.Amount() != 1200 || instance.Receipt() != "r-1200" || !instance.Accepts(order.EventPack) {
			t.Errorf("the instance is %s", instance.GetRecord().Snapshot)
		}
		if diff := cmp.Diff(address, instance.Address(), cmpopts.EquateEmpty()); diff != "" {
			t.Error(diff)
		}
		requireNoError(t, second.FirePack(ctx, "o"))
		hooks.assertCalls(t, "o", "reserve 1200", "charge live 1200", "ship depot r-1200")
		second.assertEvents(t, "o", "pay", "charge-succeeded", "hold", "release", "pack")
		if record := second.getInstance(t, "o").GetRecord(); !record.Ended || record.State != "shipped" || !record.UpdatedAt.After(record.CreatedAt) {
			t.Errorf("the record is %+v", record)
		}
	})
}

func TestRefusedAndFailedStepsChangeNothing(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		ctx, hooks := t.Context(), &orderHooks{}
		orders := startOrders(t, s, hooks)
		requireError(t, orders.FirePack(ctx, "o"), durable.ErrNotFound)
		requireError(t, orders.CreateInstance(ctx, "o", order.WithMaxRetries(4)), machine.OutOfRange)
		_, err := orders.GetInstance(ctx, "o")
		requireError(t, err, durable.ErrNotFound)
		requireNoError(t, orders.CreateInstance(ctx, "o"))
		requireError(t, orders.CreateInstance(ctx, "o"), durable.ErrExists)

		err = orders.FirePack(ctx, "o")
		if refusal, _ := errors.AsType[*machine.RefusedError](err); refusal == nil ||
			*refusal != (machine.RefusedError{Machine: "order", State: "placed", Event: "pack", Reason: machine.NoHandler}) {
			t.Errorf("the error is %#v", err)
		}
		requireError(t, orders.FirePay(ctx, "o", 0, order.Address{}), machine.OutOfRange)
		requireError(t, orders.FirePay(ctx, "o", refusedAmount, order.Address{}), machine.NoGuardHolds)
		if err := orders.FirePay(ctx, "o", panicAmount, order.Address{}); err == nil || !strings.Contains(err.Error(), "guard failed") {
			t.Errorf("the error after a guard's panic is %v", err)
		}
		if err := orders.FireAnnotate(ctx, "o", "\xff"); err == nil || !strings.Contains(err.Error(), "field text") {
			t.Errorf("the error for a string that JSON would change is %v", err)
		}

		requireNoError(t, orders.FireCancel(ctx, "o"))
		requireError(t, orders.FireCancel(ctx, "o"), machine.Ended)
		orders.waitForActions(t, "o")
		requireError(t, orders.FireCancel(ctx, "o"), machine.Ended)
		requireError(t, orders.CreateInstance(ctx, "o"), durable.ErrExists)
		hooks.assertCalls(t, "o", "void")
		orders.assertEvents(t, "o", "cancel")
	})
}

func TestIdempotencyKeyReturnsFirstResult(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		hooks := &orderHooks{}
		processes := []*orderProcess{startOrders(t, s, hooks), startOrders(t, s, hooks)}
		orders, ctx := processes[0], durable.WithIdempotencyKey(t.Context(), "request-1")
		race := func(call func(*orderProcess) error) {
			var callers sync.WaitGroup
			for i := range 8 {
				callers.Go(func() {
					if err := call(processes[i%2]); err != nil {
						t.Error(err)
					}
				})
			}
			callers.Wait()
		}
		race(func(p *orderProcess) error { return p.CreateInstance(ctx, "o") })
		requireError(t, orders.FireHold(ctx, "o"), machine.NoHandler)
		race(func(p *orderProcess) error { return p.FireAnnotate(ctx, "o", "once") })
		requireError(t, orders.FireAnnotate(ctx, "o", "other"), durable.ErrKeyReused)
		race(func(p *orderProcess) error { return p.FirePay(ctx, "o", 5, order.Address{}) })
		orders.waitForState(t, "o", order.StatePaid)
		requireError(t, orders.FireHold(ctx, "o"), machine.NoHandler) // although it would be accepted now

		requireNoError(t, orders.FirePack(ctx, "o"))
		orders.waitForActions(t, "o")
		requireNoError(t, orders.FirePack(ctx, "o"))
		requireNoError(t, orders.FireAnnotate(ctx, "o", "once"))
		requireNoError(t, orders.CreateInstance(ctx, "o"))
		requireError(t, orders.FirePack(durable.WithIdempotencyKey(ctx, "request-2"), "o"), machine.Ended)
		requireError(t, orders.FirePack(durable.WithIdempotencyKey(ctx, ""), "o"), durable.ErrInvalidID)
		hooks.assertCalls(t, "o", "record once", "reserve 5", "charge sandbox 5", "ship  r-5")
		orders.assertEvents(t, "o", "annotate", "pay", "charge-succeeded", "pack")

		requireNoError(t, orders.CreateInstance(ctx, "p"))
		requireNoError(t, orders.FireAnnotate(ctx, "p", "other instance"))
		hooks.assertCalls(t, "p", "record other instance")
	})
}

func TestConcurrentCallersAreSerialized(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		const callerCount, eventCount = 8, 5
		hooks := &orderHooks{}
		processes := []*orderProcess{startOrders(t, s, hooks), startOrders(t, s, hooks)}
		var callers sync.WaitGroup
		var createdCount atomic.Int32
		for caller := range callerCount {
			callers.Go(func() {
				orders := processes[caller%2]
				if err := orders.CreateInstance(t.Context(), "o"); err == nil {
					createdCount.Add(1)
				} else if !errors.Is(err, durable.ErrExists) {
					t.Error(err)
				}
				for event := range eventCount {
					if err := orders.FireAnnotate(t.Context(), "o", fmt.Sprint(caller, event)); err != nil {
						t.Error(err)
					}
				}
			})
		}
		callers.Wait()
		processes[0].waitForActions(t, "o")
		processes[0].assertEvents(t, "o", slices.Repeat([]string{"annotate"}, callerCount*eventCount)...)
		calls, nextEvent := hooks.listCalls("o"), map[int]int{}
		for _, call := range calls {
			var caller, event int
			if _, err := fmt.Sscanf(call.text, "record %d %d", &caller, &event); err != nil || event != nextEvent[caller] {
				t.Fatalf("%q is out of order in %v", call.text, calls)
			}
			nextEvent[caller]++
		}
		if note := processes[1].getInstance(t, "o").Note(); createdCount.Load() != 1 || len(calls) != callerCount*eventCount || "record "+note != calls[len(calls)-1].text {
			t.Errorf("%d creations, the note %q, and the calls %v", createdCount.Load(), note, calls)
		}
	})
}

func TestOverdueTimersFireInOrderBeforeEvents(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		ctx, hooks := t.Context(), &orderHooks{}
		first := startOrders(t, s, hooks)
		requireNoError(t, first.CreateInstance(ctx, "late", order.WithReminder(time.Second), order.WithExpiry(1100*time.Millisecond)))
		requireNoError(t, first.CreateInstance(ctx, "idle", order.WithReminder(1100*time.Millisecond), order.WithExpiry(time.Second)))
		requireNoError(t, first.CreateInstance(ctx, "default"))
		created := time.Now()
		first.stopWorker()
		time.Sleep(time.Until(created.Add(1100 * time.Millisecond)))

		second := startOrders(t, s, hooks, order.WithExpiry(time.Minute))
		requireError(t, second.FirePay(ctx, "late", 5, order.Address{}), machine.Ended)
		second.assertEvents(t, "late", "reminder", "expiry")
		second.waitForState(t, "idle", order.StateCancelled)
		second.assertEvents(t, "idle", "expiry")
		instance := second.getInstance(t, "default")
		if deadline, _ := instance.GetNextDeadline(); deadline.Sub(instance.GetRecord().CreatedAt).Round(time.Second) != 12*time.Hour {
			t.Errorf("the deadline is %v, expected 12h after %v", deadline, instance.GetRecord().CreatedAt)
		}
	})
}

// ledgerHooks reports the instance of each audit.
type ledgerHooks struct{ audits chan string }

func (ledgerHooks) Publish(context.Context, int, int) error { return nil }

func (h ledgerHooks) Audit(ctx context.Context) error {
	select {
	case h.audits <- durable.GetInstanceID(ctx):
	case <-ctx.Done():
	}
	return nil
}

func TestTimerOptionsApplyAtEachStart(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		ctx, hooks := t.Context(), ledgerHooks{make(chan string)}
		ledgers, err := ledger.NewDurable(ctx, s.openBackend(t), hooks, ledger.WithAuditDelayFunc(func(m *ledger.Machine) time.Duration {
			return time.Duration(m.EntryCount()+2) * time.Hour
		}))
		requireNoError(t, err)
		startWorker(t, ledgers)
		requireNoError(t, ledgers.CreateInstance(ctx, "shared"))
		requireNoError(t, ledgers.CreateInstance(ctx, "own", ledger.WithAuditDelay(time.Millisecond)))
		for range 3 {
			if id := receive(t, hooks.audits); id != "own" {
				t.Fatalf("the audit is of %q", id)
			}
		}
		instance, err := ledgers.GetInstance(ctx, "shared")
		requireNoError(t, err)
		if record := instance.GetRecord(); record.Deadline.Sub(record.CreatedAt).Round(time.Second) != 2*time.Hour {
			t.Errorf("the deadline is %v, expected 2h after %v", record.Deadline, record.CreatedAt)
		}
	})
}

func TestIDsAndPayloadsStayData(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		ctx, hooks := t.Context(), &orderHooks{}
		orders := startOrders(t, s, hooks)
		ids := []string{
			`'; DROP TABLE ordain_instances; --`, `" OR "1"="1`, `$1 ?2 :name`, `%`, `_`, `\`, "a/b", "a b", "a\nb", "a", "A", "a ", "é", "e\u0301", "日本語", "1", "01", "1.0",
			strings.Repeat("x", durable.MaxIDLength),
		}
		for _, id := range ids {
			requireNoError(t, orders.CreateInstance(ctx, id))
			requireNoError(t, orders.FireAnnotate(durable.WithIdempotencyKey(ctx, id), id, id+"\x00"))
		}
		for _, id := range ids {
			hooks.assertCalls(t, id, "record "+id+"\x00")
			orders.assertEvents(t, id, "annotate")
			if note := orders.getInstance(t, id).Note(); note != id+"\x00" {
				t.Errorf("the note of %q is %q", id, note)
			}
		}
		waitForIDs(t, ids, func(page durable.Page) (durable.Listing, error) {
			return orders.ListInstances(ctx, order.StatePlaced, page)
		})
		for _, text := range ids[:3] {
			for _, query := range []durable.Query{{Machine: text}, {Machine: "order", States: []string{text}}} {
				if listing, err := orders.backend.ListRecords(ctx, query); err != nil || len(listing.Records) > 0 {
					t.Errorf("%+v gives %d records and the error %v", query, len(listing.Records), err)
				}
			}
		}
		for _, id := range []string{"", "a\x00", "\xff", strings.Repeat("x", durable.MaxIDLength+1)} {
			requireError(t, orders.CreateInstance(ctx, id), durable.ErrInvalidID)
		}
	})
}

func TestOptionsOfMachineAreRefused(t *testing.T) {
	orders := startOrders(t, store{sqliteKind, createSQLiteStore(t)}, &orderHooks{})
	for name, option := range map[string]order.Option{"WithID": order.WithID("o"), "WithSlowHookThreshold": order.WithSlowHookThreshold(time.Second)} {
		_, openErr := order.NewDurable(t.Context(), orders.backend, &orderHooks{}, option)
		for _, err := range []error{openErr, orders.CreateInstance(t.Context(), "o", option)} {
			if err == nil || !strings.Contains(err.Error(), name+" applies to a Machine") {
				t.Errorf("the error is %v, expected a refusal of %s", err, name)
			}
		}
	}
}
