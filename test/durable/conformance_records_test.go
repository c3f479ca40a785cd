package durable_test

import (
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/test/durable/ledger"
	"github.com/ordain-go/ordain/test/durable/order"
)

// waitForIDs waits until the pages of a list have exactly the expected IDs. A backend's index may lag.
func waitForIDs(t *testing.T, expected []string, list func(durable.Page) (durable.Listing, error)) {
	t.Helper()
	waitUntil(t, fmt.Sprintf("the list has %q", expected), func() bool {
		return slices.Equal(slices.Sorted(slices.Values(listAll(t, 3, list))), slices.Sorted(slices.Values(expected)))
	})
}

func TestInstancesAreListedByState(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		ctx, orders := t.Context(), startOrders(t, s, &orderHooks{})
		var placed, paid []string
		for i := range 14 {
			id := fmt.Sprint("o-", i)
			requireNoError(t, orders.CreateInstance(ctx, id))
			if i%2 == 0 {
				placed = append(placed, id)
			} else {
				requireNoError(t, orders.FirePay(ctx, id, 5, order.Address{}))
				paid = append(paid, id)
			}
		}
		ledgers, err := ledger.NewDurable(ctx, orders.backend, ledgerHooks{})
		requireNoError(t, err)
		startWorker(t, ledgers)
		requireNoError(t, ledgers.CreateInstance(ctx, "o-0"))

		for state, expected := range map[order.State][]string{
			order.StatePlaced: placed, order.StateProcessing: paid, order.StatePaid: paid, order.StatePicking: paid, order.StateHeld: nil,
		} {
			waitForIDs(t, expected, func(page durable.Page) (durable.Listing, error) { return orders.ListInstances(ctx, state, page) })
		}
		for name, expected := range map[string][]string{"order": append(placed, paid...), "ledger": {"o-0"}} {
			waitForIDs(t, expected, func(page durable.Page) (durable.Listing, error) {
				return orders.backend.ListRecords(ctx, durable.Query{Machine: name, Page: page})
			})
		}
		if names, err := orders.backend.ListMachines(ctx); err != nil || !slices.Equal(names, []string{"ledger", "order"}) {
			t.Errorf("ListMachines returns %q, %v", names, err)
		}
	})
}

func TestPurgeDeletesOnlyFinishedInstances(t *testing.T) {
	forEachBackend(t, func(t *testing.T, s store) {
		hooks, started, _ := newBlockingHooks("record blocked")
		ctx, orders := durable.WithIdempotencyKey(t.Context(), "key"), startOrders(t, s, hooks)
		start := time.Now()
		for _, id := range []string{"live", "blocked", "finished"} {
			requireNoError(t, orders.CreateInstance(ctx, id))
			if id != "live" {
				requireNoError(t, orders.FireAnnotate(ctx, id, id))
				requireNoError(t, orders.FireCancel(ctx, id))
			}
		}
		receive(t, started)
		orders.waitForActions(t, "finished")
		purge := func(before time.Time) int {
			count, err := orders.PurgeEnded(ctx, before)
			requireNoError(t, err)
			return count
		}
		if count := purge(start); count != 0 {
			t.Errorf("%d instances had ended before the test", count)
		}
		waitUntil(t, "one instance is purged", func() bool { return purge(time.Now().Add(time.Hour)) == 1 })
		waitForIDs(t, []string{"blocked"}, func(page durable.Page) (durable.Listing, error) {
			return orders.ListInstances(ctx, order.StateCancelled, page)
		})
		requireError(t, orders.WriteTrace(ctx, io.Discard, "finished"), durable.ErrNotFound)
		orders.assertEvents(t, "blocked", "annotate", "cancel")
		orders.assertEvents(t, "live")

		// A new instance with the ID inherits no history, key or action ID.
		requireNoError(t, orders.CreateInstance(ctx, "finished"))
		requireNoError(t, orders.FireAnnotate(ctx, "finished", "again"))
		orders.assertEvents(t, "finished", "annotate")
		hooks.assertCalls(t, "finished", "record finished", "void", "record again")
		if calls := hooks.listCalls("finished"); calls[0].actionID == calls[2].actionID {
			t.Errorf("both instances have the action ID %q", calls[0].actionID)
		}
	})
}
