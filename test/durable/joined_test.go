package durable_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/machine/durable/sqlite"
	"github.com/ordain-go/ordain/test/durable/order"
)

// A transactor calls run in a caller's transaction, with a function that runs the caller's own statements. It commits unless run fails.
type transactor func(run func(ctx context.Context, exec func(statement string) error) error) error

// testJoinedTransactions checks that a step and the caller's own row commit together. db reads the caller's table.
func testJoinedTransactions(t *testing.T, orders *orderProcess, hooks *orderHooks, db *sql.DB, transact transactor) {
	_, err := db.Exec(`CREATE TABLE payments (id TEXT)`)
	requireNoError(t, err)
	errRollback := errors.New("rolled back by the caller")
	pay := func(result error) error {
		return transact(func(ctx context.Context, exec func(string) error) error {
			ctx = durable.WithIdempotencyKey(ctx, "key")
			requireNoError(t, orders.CreateInstance(ctx, "o"))
			requireNoError(t, exec(`INSERT INTO payments VALUES ('o')`))
			requireError(t, orders.FirePack(ctx, "o"), machine.NoHandler) // which leaves the transaction usable
			requireNoError(t, orders.FirePay(ctx, "o", 5, order.Address{}))
			if instance, err := orders.GetInstance(ctx, "o"); err != nil || !instance.In(order.StateCharging) {
				t.Errorf("the transaction does not see its own step: %v", err)
			}
			_, err := orders.GetInstance(t.Context(), "o")
			requireError(t, err, durable.ErrNotFound)
			return result
		})
	}
	assertPaymentCount := func(expected int) {
		t.Helper()
		var count int
		if err := db.QueryRow(`SELECT count(*) FROM payments`).Scan(&count); err != nil || count != expected {
			t.Fatalf("there are %d payments, expected %d: %v", count, expected, err)
		}
	}
	requireError(t, pay(errRollback), errRollback)
	assertPaymentCount(0)
	requireError(t, orders.FirePack(t.Context(), "o"), durable.ErrNotFound)

	requireNoError(t, pay(nil))
	assertPaymentCount(1)
	orders.waitForState(t, "o", order.StatePaid)
	hooks.assertCalls(t, "o", "reserve 5", "charge sandbox 5")
	orders.assertEvents(t, "o", "pay", "charge-succeeded")
}

func newExec(tx *sql.Tx) func(string) error {
	return func(statement string) error {
		_, err := tx.Exec(statement)
		return err
	}
}

func newSQLTransactor(t *testing.T, db *sql.DB, join func(context.Context, *sql.Tx) context.Context) transactor {
	return func(run func(context.Context, func(string) error) error) error {
		tx, err := db.Begin()
		requireNoError(t, err)
		defer func() { _ = tx.Rollback() }()
		if err := run(join(t.Context(), tx), newExec(tx)); err != nil {
			return err
		}
		return tx.Commit()
	}
}

func openSQL(t testing.TB, driver, address string) *sql.DB {
	db, err := sql.Open(driver, address)
	requireNoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestSQLiteJoinsTransaction(t *testing.T) {
	for _, name := range []string{"RunTransaction", "WithTransaction"} {
		t.Run(name, func(t *testing.T) {
			s, hooks := store{sqliteKind, createSQLiteStore(t)}, &orderHooks{}
			orders, db := startOrders(t, s, hooks), openSQL(t, "sqlite", s.address+"?_busy_timeout=10000")
			backend := orders.backend.(*sqlite.Backend)
			transact := newSQLTransactor(t, db, backend.WithTransaction)
			if name == "RunTransaction" {
				transact = func(run func(context.Context, func(string) error) error) error {
					return backend.RunTransaction(t.Context(), func(ctx context.Context, tx *sql.Tx) error { return run(ctx, newExec(tx)) })
				}
			}
			testJoinedTransactions(t, orders, hooks, db, transact)
		})
	}
}
