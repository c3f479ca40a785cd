package durable_test

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite"
)

// openPeerSQLite returns a database with the backend's durability.
func openPeerSQLite(b *testing.B) *sql.DB {
	db, err := sql.Open("sqlite", createSQLiteStore(b)+"?_txlock=immediate&_busy_timeout=60000&_journal_mode=WAL&_synchronous=FULL&_foreign_keys=1")
	requireNoError(b, err)
	db.SetMaxOpenConns(1) // several would sleep while they wait for each other's locks
	b.Cleanup(func() { _ = db.Close() })
	return db
}

// newBareContender commits one prepared update of one row for each event.
func newBareContender(b *testing.B) contender {
	db := openPeerSQLite(b)
	_, err := db.Exec(`CREATE TABLE counters (id INTEGER PRIMARY KEY, count INTEGER); INSERT INTO counters VALUES (1, 0)`)
	requireNoError(b, err)
	update, err := db.Prepare(`UPDATE counters SET count = count + 1 WHERE id = 1`)
	requireNoError(b, err)
	return contender{"bare", func(eventCount int) {
		runCallers(b, 1, eventCount, func(int) error {
			_, err := update.Exec()
			return err
		})
	}}
}

func launchDBOS(b *testing.B, kind backendKind, workflow dbos.Workflow[int, int]) dbos.Context {
	config := dbos.Config{AppName: "bench", Logger: slog.Default()}
	if kind.name == "sqlite" {
		config.SQLiteSystemDB = openPeerSQLite(b)
	} else {
		config.DatabaseURL = kind.createStore(b)
	}
	app, err := dbos.NewContext(context.Background(), config)
	requireNoError(b, err)
	dbos.RegisterWorkflow(app, workflow, dbos.WithWorkflowName("counter"))
	requireNoError(b, dbos.Launch(app))
	b.Cleanup(func() { _ = dbos.Shutdown(app, 5*time.Second) })
	return app
}

// newDBOSStepContender is the least that DBOS can record: a running workflow takes one step for each
// event, and another for its action. No event comes from outside.
func newDBOSStepContender(b *testing.B, kind backendKind, w workload) contender {
	runSteps := func(ctx dbos.Context, stepCount int) (count int, err error) {
		for count < stepCount && err == nil {
			count, err = dbos.RunAsStep(ctx, func(context.Context) (int, error) { return count + 1, nil })
		}
		return count, err
	}
	app := launchDBOS(b, kind, runSteps)
	return contender{"dbos-step", func(stepCount int) {
		if w.hasAction {
			stepCount *= 2
		}
		runCallers(b, w.callerCount, 1, func(int) error {
			handle, err := dbos.RunWorkflow(app, runSteps, stepCount)
			if err == nil {
				_, err = handle.GetResult()
			}
			return err
		})
	}}
}

// newDBOSContender has a workflow for each instance, which receives each event and runs its action as a step.
func newDBOSContender(b *testing.B, kind backendKind, w workload) contender {
	var pending sync.WaitGroup
	countEvents := func(ctx dbos.Context, count int) (int, error) {
		for ; ; count++ {
			if _, err := dbos.Recv[int](ctx, "events", 24*time.Hour); err != nil {
				return count, err
			}
			if w.hasAction {
				if _, err := dbos.RunAsStep(ctx, func(context.Context) (int, error) { return count, nil }); err != nil {
					return count, err
				}
			}
			pending.Done()
		}
	}
	app := launchDBOS(b, kind, countEvents)
	runCallers(b, w.callerCount, 1, func(caller int) error {
		_, err := dbos.RunWorkflow(app, countEvents, 0, dbos.WithWorkflowID(fmt.Sprint(caller)))
		return err
	})
	return contender{"dbos", func(eventCount int) {
		pending.Add(w.callerCount * eventCount)
		runCallers(b, w.callerCount, eventCount, func(caller int) error { return dbos.Send(app, fmt.Sprint(caller), 1, "events") })
		pending.Wait()
	}}
}
