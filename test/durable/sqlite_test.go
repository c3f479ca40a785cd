package durable_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/machine/durable/sqlite"
	"github.com/ordain-go/ordain/test/durable/counter"
	"github.com/ordain-go/ordain/test/durable/order"
)

func requireErrorText(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("the error is %v, expected one with %q", err, part)
		}
	}
}

func execSQLite(t *testing.T, path, script string) {
	t.Helper()
	db := openSQL(t, "sqlite", path)
	_, err := db.Exec(script)
	requireNoError(t, errors.Join(err, db.Close()))
}

func TestForeignFileIsRefusedAndUnchanged(t *testing.T) {
	for name, c := range map[string]struct {
		create  func(path string)
		message string
	}{
		"text": {func(path string) {
			requireNoError(t, os.WriteFile(path, bytes.Repeat([]byte("id,amount\n"), 100), 0o600))
		}, "not an ordain database"},
		"one byte":       {func(path string) { requireNoError(t, os.WriteFile(path, []byte("7"), 0o600)) }, "not an ordain database"},
		"other database": {func(path string) { execSQLite(t, path, `CREATE TABLE users (name TEXT)`) }, "WithExistingTables"},
		"later schema":   {func(path string) { execSQLite(t, path, `CREATE TABLE ordain_schema AS SELECT 99 AS version`) }, "schema version 99"},
	} {
		t.Run(name, func(t *testing.T) {
			path := createSQLiteStore(t)
			c.create(path)
			before, err := os.ReadFile(path)
			requireNoError(t, err)
			_, err = sqlite.OpenDatabase(path)
			requireErrorText(t, err, path, c.message)
			after, err := os.ReadFile(path)
			requireNoError(t, err)
			if files, _ := os.ReadDir(filepath.Dir(path)); !bytes.Equal(before, after) || len(files) != 1 {
				t.Errorf("the file has changed, or has others beside it: %v", files)
			}
		})
	}
}

func TestSQLitePaths(t *testing.T) {
	directory := t.TempDir()
	for path, message := range map[string]string{directory: "not a regular file", filepath.Join(directory, "missing", "a.db"): "missing", ":memory:": "in memory"} {
		_, err := sqlite.OpenDatabase(path)
		requireErrorText(t, err, message)
	}
	path := filepath.Join(directory, "a b#c%20&mode=memory.db")
	_, err := sqlite.OpenDatabase(path, sqlite.WithReadOnly())
	requireError(t, err, os.ErrNotExist)
	orders := startOrders(t, store{sqliteKind, path}, &orderHooks{})
	requireNoError(t, orders.CreateInstance(t.Context(), "o"))
	orders.stopWorker()
	requireNoError(t, orders.backend.Close())
	if files, _ := os.ReadDir(directory); len(files) != 1 || files[0].Name() != filepath.Base(path) {
		t.Fatalf("the directory has %v", files)
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}

	readOnly, err := sqlite.OpenDatabase(path, sqlite.WithReadOnly())
	requireNoError(t, err)
	defer func() { requireNoError(t, readOnly.Close()) }()
	inspected, err := order.NewDurable(t.Context(), readOnly, &orderHooks{})
	requireNoError(t, err)
	requireErrorText(t, inspected.FireCancel(t.Context(), "o"), "readonly")
}

func TestTablesCanBeAddedToOwnDatabase(t *testing.T) {
	path := createSQLiteStore(t)
	execSQLite(t, path, `CREATE TABLE users AS SELECT 'kept' AS name`)
	backend, err := sqlite.OpenDatabase(path, sqlite.WithExistingTables())
	requireNoError(t, err)
	requireNoError(t, backend.Close())
	backend = store{sqliteKind, path}.openBackend(t).(*sqlite.Backend)
	requireNoError(t, backend.RunTransaction(t.Context(), func(_ context.Context, tx *sql.Tx) error {
		var name, journalMode string
		var synchronous int
		err := tx.QueryRow(`SELECT * FROM users, pragma_journal_mode, pragma_synchronous`).Scan(&name, &journalMode, &synchronous)
		if name != "kept" || journalMode != "wal" || synchronous != 2 {
			t.Errorf("name is %q, journal_mode %q and synchronous %d", name, journalMode, synchronous)
		}
		return err
	}))
}

// testConcurrentCreation opens an empty store from several backends at once.
func testConcurrentCreation(t *testing.T, s store) {
	var openers sync.WaitGroup
	for range 6 {
		openers.Go(func() {
			backend, err := s.open(t.Context(), s.address)
			if err == nil {
				err = backend.Close()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	openers.Wait()
}

func TestSQLiteFileIsCreatedOnce(t *testing.T) {
	for range 10 {
		testConcurrentCreation(t, store{sqliteKind, createSQLiteStore(t)})
	}
}

func TestLockedFileLosesNothing(t *testing.T) {
	ctx, path := t.Context(), createSQLiteStore(t)
	backend, err := sqlite.OpenDatabase(path, sqlite.WithLockTimeout(100*time.Millisecond))
	requireNoError(t, err)
	defer func() { requireNoError(t, backend.Close()) }()
	orders, err := order.NewDurable(ctx, backend, &orderHooks{})
	requireNoError(t, err)
	requireNoError(t, orders.CreateInstance(ctx, "o"))

	tx, err := openSQL(t, "sqlite", path+"?_txlock=immediate").Begin()
	requireNoError(t, err)
	err = orders.FireAnnotate(ctx, "o", "locked out")
	requireError(t, err, sqlite.ErrLocked)
	requireErrorText(t, err, path)
	_, err = orders.GetInstance(ctx, "o")
	requireNoError(t, errors.Join(err, tx.Rollback()))

	err = backend.RunTransaction(ctx, func(context.Context, *sql.Tx) error { return orders.FireAnnotate(ctx, "o", "wrong context") })
	requireErrorText(t, err, "must use the context that it is given")
	requireNoError(t, orders.FireCancel(ctx, "o"))
	(&orderProcess{Durable: orders, backend: backend}).assertEvents(t, "o", "cancel")
}

// SQLite reports a limit on its pages as it does a full disk.
func TestFullDiskLosesNothing(t *testing.T) {
	ctx, hooks := t.Context(), &orderHooks{}
	orders := startOrders(t, store{sqliteKind, createSQLiteStore(t)}, hooks)
	orders.stopWorker()
	limitPages := func(count int) {
		requireNoError(t, orders.backend.(*sqlite.Backend).RunTransaction(ctx, func(_ context.Context, tx *sql.Tx) error {
			return newExec(tx)(fmt.Sprint("PRAGMA max_page_count = ", count))
		}))
	}
	requireNoError(t, orders.CreateInstance(ctx, "o"))
	limitPages(40)
	var expectedCalls []string
	var err error
	for index := 0; err == nil; index++ {
		text := fmt.Sprint(index, strings.Repeat(".", 3000))
		err = orders.FireAnnotate(ctx, "o", text)
		if err == nil {
			expectedCalls = append(expectedCalls, "record "+text)
		}
	}
	if requireErrorText(t, err, "disk is full"); errors.Is(err, durable.ErrOutcomeUnknown) || len(expectedCalls) == 0 {
		t.Fatalf("after %d events the error is %v", len(expectedCalls), err)
	}
	limitPages(1 << 20)
	startWorker(t, orders)
	hooks.assertCalls(t, "o", expectedCalls...)
	orders.assertEvents(t, "o", slices.Repeat([]string{"annotate"}, len(expectedCalls))...)
}

func TestSQLiteFixtureOpens(t *testing.T) {
	s := store{sqliteKind, createSQLiteStore(t)}
	testFixture(t, s, openSQL(t, "sqlite", s.address), strings.NewReplacer("{key}", "TEXT", "{options}", " WITHOUT ROWID"))
}

// A task's action ID includes its task ID, so a later version that has tasks again must not reissue one.
func TestVersionWithoutTasksKeepsLastTaskID(t *testing.T) {
	ctx, s := t.Context(), store{sqliteKind, createSQLiteStore(t)}
	backend := s.openBackend(t)
	counters, err := counter.NewDurable(ctx, backend, nil)
	requireNoError(t, err)
	requireNoError(t, counters.CreateInstance(ctx, "c"))
	_, err = openSQL(t, "sqlite", s.address).Exec(`UPDATE ordain_instances SET snapshot = json_set(snapshot, '$."last-task-id"', 7)`)
	requireNoError(t, err)
	requireNoError(t, counters.FireAdd(ctx, "c"))
	record, err := backend.GetRecord(ctx, "counter", "c")
	requireNoError(t, err)
	if !bytes.Contains(record.Snapshot, []byte(`"last-task-id":7`)) {
		t.Errorf("the snapshot is %s, expected last-task-id 7", record.Snapshot)
	}
}

func TestTraceOfSeveralPagesIsWhole(t *testing.T) {
	const callerCount, eventCount = 50, 25
	// With this ID, each line fills a row of the history.
	ctx, id := t.Context(), strings.Repeat("x", durable.MaxIDLength)
	orders := startOrders(t, store{sqliteKind, createSQLiteStore(t)}, &orderHooks{})
	orders.stopWorker()
	requireNoError(t, orders.CreateInstance(ctx, id))
	runCallers(t, callerCount, eventCount, func(int) error { return orders.FireAnnotate(ctx, id, "") })
	orders.assertEvents(t, id, slices.Repeat([]string{"annotate"}, callerCount*eventCount)...)
}
