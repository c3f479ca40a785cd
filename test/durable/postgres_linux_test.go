package durable_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/machine/durable/postgres"
	"github.com/ordain-go/ordain/test/durable/order"
)

func connectPostgres(t *testing.T, address string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), address)
	requireNoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func TestPostgresJoinsTransaction(t *testing.T) {
	for _, name := range []string{"WithTransaction", "WithSQLTransaction"} {
		t.Run(name, func(t *testing.T) {
			s, hooks := store{postgresKind, postgresKind.createStore(t)}, &orderHooks{}
			orders, db := startOrders(t, s, hooks), openSQL(t, "pgx", s.address)
			backend := orders.backend.(*postgres.Backend)
			transact := newSQLTransactor(t, db, backend.WithSQLTransaction)
			if name == "WithTransaction" {
				transact = func(run func(context.Context, func(string) error) error) error {
					return pgx.BeginFunc(t.Context(), connectPostgres(t, s.address), func(tx pgx.Tx) error {
						return run(backend.WithTransaction(t.Context(), tx), func(statement string) error {
							_, err := tx.Exec(t.Context(), statement)
							return err
						})
					})
				}
			}
			testJoinedTransactions(t, orders, hooks, db, transact)
		})
	}
}

func TestOpenTransactionHoldsUpOnlyItsInstances(t *testing.T) {
	ctx, s, hooks := t.Context(), store{postgresKind, postgresKind.createStore(t)}, &orderHooks{}
	orders := startOrders(t, s, hooks)
	requireNoError(t, orders.CreateInstance(ctx, "locked"))
	tx, err := connectPostgres(t, s.address).Begin(ctx)
	requireNoError(t, err)
	joinedCtx := orders.backend.(*postgres.Backend).WithTransaction(ctx, tx)
	requireNoError(t, orders.FireAnnotate(joinedCtx, "locked", "first"))
	requireNoError(t, orders.CreateInstance(joinedCtx, "new"))

	fireResult, createResult := make(chan error, 1), make(chan error, 1)
	go func() { fireResult <- orders.FireAnnotate(ctx, "locked", "second") }()
	go func() { createResult <- orders.CreateInstance(ctx, "new") }()
	shortCtx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	requireError(t, orders.FireAnnotate(shortCtx, "locked", "timed out"), context.DeadlineExceeded)
	for index := range 8 { // enough to share each committer
		id := fmt.Sprint(index)
		requireNoError(t, orders.CreateInstance(ctx, id))
		requireNoError(t, orders.FireAnnotate(ctx, id, "free"))
		hooks.assertCalls(t, id, "record free")
	}
	if len(fireResult)+len(createResult) > 0 {
		t.Fatal("a call did not wait for the open transaction")
	}
	requireNoError(t, tx.Commit(ctx))
	requireNoError(t, receive(t, fireResult))
	requireError(t, receive(t, createResult), durable.ErrExists)
	hooks.assertCalls(t, "locked", "record first", "record second")
}

// A transaction that took its snapshot before an action finished would otherwise queue its own action behind that one, for good.
func TestStaleSnapshotCannotStrandAction(t *testing.T) {
	ctx, s, hooks := t.Context(), store{postgresKind, postgresKind.createStore(t)}, &orderHooks{}
	orders := startOrders(t, s, hooks)
	orders.stopWorker()
	requireNoError(t, errors.Join(orders.CreateInstance(ctx, "o"), orders.FireAnnotate(ctx, "o", "first")))
	tx, err := connectPostgres(t, s.address).BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead})
	requireNoError(t, err)
	_, err = tx.Exec(ctx, `SELECT 1`)
	requireNoError(t, err)
	startWorker(t, orders)
	orders.waitForActions(t, "o")
	if err := orders.FireAnnotate(orders.backend.(*postgres.Backend).WithTransaction(ctx, tx), "o", "second"); err == nil || !strings.Contains(err.Error(), "could not serialize") {
		t.Errorf("the error is %v, expected a serialization failure", err)
	}
}

func TestRefusedWriteFailsOnlyItsOwnCall(t *testing.T) {
	s := store{postgresKind, postgresKind.createStore(t)}
	orders := startOrders(t, s, &orderHooks{})
	requireNoError(t, execPostgres(s.address, `ALTER TABLE ordain_instances ADD CHECK (id <> '7')`))
	var callers sync.WaitGroup
	for index := range 64 {
		callers.Go(func() {
			if err := orders.CreateInstance(t.Context(), fmt.Sprint(index)); (err != nil) != (index == 7) || errors.Is(err, durable.ErrOutcomeUnknown) {
				t.Errorf("the error of call %d is %v", index, err)
			}
		})
	}
	callers.Wait()
}

func TestPostgresCommitsSynchronously(t *testing.T) {
	s := store{postgresKind, postgresKind.createStore(t) + "&synchronous_commit=off"}
	orders := startOrders(t, s, &orderHooks{})
	requireNoError(t, execPostgres(s.address, `ALTER TABLE ordain_instances ADD CHECK (current_setting('synchronous_commit') = 'on')`))
	requireNoError(t, orders.CreateInstance(t.Context(), "o", order.WithAccount("live")))
}

func TestPostgresChecksItsSchema(t *testing.T) {
	ctx, s := t.Context(), store{postgresKind, postgresKind.createStore(t)}
	if _, err := postgres.OpenDatabase(ctx, s.address, postgres.WithReadOnly()); err == nil || !strings.Contains(err.Error(), "no ordain tables") {
		t.Errorf("the error for an empty database is %v", err)
	}
	testConcurrentCreation(t, s)
	requireNoError(t, execPostgres(s.address, `UPDATE ordain_schema SET version = 99`))
	if _, err := postgres.OpenDatabase(ctx, s.address); err == nil || !strings.Contains(err.Error(), "schema version 99") {
		t.Errorf("the error for a later schema is %v", err)
	}
}

func TestPostgresFixtureOpens(t *testing.T) {
	s := store{postgresKind, postgresKind.createStore(t)}
	testFixture(t, s, openSQL(t, "pgx", s.address), strings.NewReplacer("{key}", `TEXT COLLATE "C"`, "{options}", ""))
}

func TestJoinedCreationThatLosesRaceFindsInstance(t *testing.T) {
	ctx, s := t.Context(), store{postgresKind, postgresKind.createStore(t)}
	orders, db := startOrders(t, s, &orderHooks{}), openSQL(t, "pgx", s.address)
	backend := orders.backend.(*postgres.Backend)
	for secondKey, expected := range map[string]error{"first": nil, "other": durable.ErrExists} {
		id := "o-" + secondKey
		first, err := db.Begin()
		requireNoError(t, err)
		requireNoError(t, orders.CreateInstance(durable.WithIdempotencyKey(backend.WithSQLTransaction(ctx, first), "first"), id))

		second, err := connectPostgres(t, s.address).Begin(ctx)
		requireNoError(t, err)
		secondCtx, result := backend.WithTransaction(ctx, second), make(chan error, 1)
		go func() { result <- orders.CreateInstance(durable.WithIdempotencyKey(secondCtx, secondKey), id) }()
		waitUntil(t, "the second insert waits for the first", func() (isWaiting bool) {
			requireNoError(t, db.QueryRow(`SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`).Scan(&isWaiting))
			return isWaiting
		})
		requireNoError(t, first.Commit())
		requireError(t, receive(t, result), expected)
		requireNoError(t, orders.FireAnnotate(secondCtx, id, "usable"))
		requireNoError(t, second.Commit(ctx))
		orders.assertEvents(t, id, "annotate")
	}
}
