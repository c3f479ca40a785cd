package durable_test

import (
	"database/sql"
	"os"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/test/durable/order"
)

// testFixture loads the tables and rows that schema version 1 wrote, and finishes each instance. The fixture must never change.
func testFixture(t *testing.T, s store, db *sql.DB, dialect *strings.Replacer) {
	script, err := os.ReadFile("testdata/schema-1.sql")
	requireNoError(t, err)
	_, err = db.Exec(dialect.Replace(string(script)))
	requireNoError(t, err)
	ctx, hooks := t.Context(), &orderHooks{}
	orders := startOrders(t, s, hooks)

	keyedCtx := durable.WithIdempotencyKey(ctx, "key")
	requireNoError(t, orders.FireAnnotate(keyedCtx, "failing", "failing"))
	requireError(t, orders.FirePack(keyedCtx, "failing"), machine.NoHandler)
	orders.waitForState(t, "failing", order.StatePaid)
	hooks.assertCalls(t, "failing", "record failing", "reserve 5", "charge live 5")
	if actionID := hooks.listCalls("failing")[0].actionID; actionID != "TOKEN-a1" {
		t.Errorf("the action ID is %q", actionID)
	}
	orders.assertEvents(t, "failing", "annotate", "pay", "charge-succeeded")

	requireNoError(t, orders.FireRelease(ctx, "held"))
	requireNoError(t, orders.FirePack(ctx, "held"))
	hooks.assertCalls(t, "held", "ship depot r-7")
	orders.assertEvents(t, "held", "pay", "charge-succeeded", "hold", "release", "pack")

	hooks.assertCalls(t, "overdue", "remind", "void")
	orders.assertEvents(t, "ended", "cancel")
	waitForIDs(t, []string{"ended", "overdue"}, func(page durable.Page) (durable.Listing, error) {
		return orders.ListInstances(ctx, order.StateCancelled, page)
	})
}
