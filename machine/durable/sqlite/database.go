package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/machine/durable/internal/sqlstore"
)

// A database is a [sqlstore.Database] with one connection that writes, and a pool that reads.
type database struct {
	path        string
	lockTimeout time.Duration

	readPool, writePool *sql.DB
	readers, writer     *statementCache
	writeConn           *sql.Conn
	// writeLock is held by the user of writeConn. A channel serves waiters in order, and can time out.
	writeLock chan struct{}
}

func openDatabase(path string, c config) (*database, error) {
	d := &database{path: path, lockTimeout: c.lockTimeout, writeLock: make(chan struct{}, 1)}
	absolutePath, err := filepath.Abs(path)
	if err != nil {
		return nil, d.wrapError(err)
	}
	// In a URI, a "?" or "#" of the path is escaped.
	uri := (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolutePath), "/")}).String() + "?mode=rw"
	if d.readPool, err = sql.Open("sqlite", fmt.Sprintf("%s&_query_only=1&_busy_timeout=%d", uri, c.lockTimeout.Milliseconds())); err != nil {
		return nil, d.wrapError(err)
	}
	d.readPool.SetMaxOpenConns(max(runtime.GOMAXPROCS(0), 4))
	d.readPool.SetMaxIdleConns(max(runtime.GOMAXPROCS(0), 4))
	// On macOS, only fullfsync reaches the disk.
	if d.writePool, err = sql.Open("sqlite", fmt.Sprintf("%s&_query_only=%t&_txlock=immediate&_synchronous=FULL&_pragma=fullfsync(1)&_pragma=cache_size(-16384)", uri, c.isReadOnly)); err != nil {
		return nil, errors.Join(d.wrapError(err), d.readPool.Close())
	}
	d.readers = &statementCache{prepare: d.readPool.PrepareContext}
	return d, nil
}

// prepareSchema reads the file before it writes to it.
func (d *database) prepareSchema(ctx context.Context, c config) error {
	// One statement sees either all or none of the tables that another process is creating.
	var tableCount, ownCount int
	if err := d.readPool.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM sqlite_schema), (`+dialect.CountSchemaTables+`)`).Scan(&tableCount, &ownCount); err != nil {
		return d.wrapError(err)
	}
	switch {
	case ownCount > 0:
		if err := sqlstore.CheckSchema(sqlstore.NewSQLSession(ctx, d.readPool), &dialect); err != nil {
			return d.wrapError(err)
		}
	case c.isReadOnly:
		return d.wrapError(fmt.Errorf("%w: it has no ordain tables", ErrForeignFile))
	case tableCount > 0 && !c.allowsForeignTables:
		return d.wrapError(fmt.Errorf("%w: it has other tables; pass sqlite.WithExistingTables to add ordain's to them", ErrForeignFile))
	}
	if err := d.retryWhileBusy(ctx, time.Now(), func() (err error) {
		d.writeConn, err = d.writePool.Conn(ctx)
		return err
	}); err != nil {
		return err
	}
	if d.writer = (&statementCache{prepare: d.writeConn.PrepareContext}); c.isReadOnly {
		return nil
	}
	var mode string
	if err := d.retryWhileBusy(ctx, time.Now(), func() error { return d.writeConn.QueryRowContext(ctx, `PRAGMA journal_mode = WAL`).Scan(&mode) }); err != nil {
		return err
	}
	if mode != "wal" {
		return d.wrapError(fmt.Errorf("the journal mode is %q, and cannot be changed to WAL", mode))
	}
	if ownCount > 0 {
		return nil
	}
	return sqlstore.CreateSchema(ctx, d, &dialect)
}

func getResultCode(err error) int {
	if sqliteErr, ok := errors.AsType[*sqlite.Error](err); ok {
		return sqliteErr.Code() & 0xff // without the extended code
	}
	return sqlite3.SQLITE_OK
}

// wrapError adds the path, and this package's error for the result code.
func (d *database) wrapError(err error) error {
	if err == nil {
		return nil
	}
	switch getResultCode(err) {
	case sqlite3.SQLITE_NOTADB:
		err = fmt.Errorf("%w: %w", ErrForeignFile, err)
	case sqlite3.SQLITE_BUSY:
		err = fmt.Errorf("%w: %w", ErrLocked, err)
	}
	return fmt.Errorf("sqlite: %s: %w", d.path, err)
}

// retryWhileBusy polls for a lock. SQLite's own busy handler sleeps for up to 100 ms, and so would rarely
// find the gap between the commits of a busy process.
func (d *database) retryWhileBusy(ctx context.Context, start time.Time, try func() error) error {
	for {
		if err := try(); getResultCode(err) != sqlite3.SQLITE_BUSY || time.Since(start) >= d.lockTimeout {
			return d.wrapError(err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(rand.N(time.Millisecond)):
		}
	}
}

// withWriter waits for the write connection, retries begin while another connection has the file's lock, and calls run.
func (d *database) withWriter(ctx context.Context, begin, run func() error) error {
	start := time.Now()
	select {
	case d.writeLock <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d.lockTimeout):
		return d.wrapError(fmt.Errorf("%w: a call inside RunTransaction must use the context that it is given", ErrLocked))
	}
	defer func() { <-d.writeLock }()
	if err := d.retryWhileBusy(ctx, start, begin); err != nil {
		return err
	}
	return run()
}

// wrapCommitError marks a commit that may have reached the disk.
func (d *database) wrapCommitError(err error) error {
	if getResultCode(err) == sqlite3.SQLITE_IOERR {
		err = fmt.Errorf("%w: %w", durable.ErrOutcomeUnknown, err)
	}
	return d.wrapError(err)
}

func (d *database) Write(ctx context.Context, run func(sqlstore.Session) error) error {
	// Statements are short, and a context that can end would cost each a goroutine.
	exec := func(statement string) error {
		_, err := d.writer.ExecContext(context.Background(), statement)
		return err
	}
	return d.withWriter(ctx, func() error { return exec(`BEGIN IMMEDIATE`) }, func() error {
		session := d.newSession(context.Background(), d.writer)
		err := run(session)
		if err == nil {
			err = session.Flush()
		}
		if err == nil {
			err = d.wrapCommitError(exec(`COMMIT`))
		}
		if err != nil {
			_ = exec(`ROLLBACK`) // after some errors, SQLite has already rolled back
		}
		return err
	})
}

func (d *database) runCallerTransaction(ctx context.Context, run func(*sql.Tx) error) error {
	var tx *sql.Tx
	return d.withWriter(ctx, func() (err error) {
		// If the transaction's context ended, database/sql could discard the connection.
		tx, err = d.writeConn.BeginTx(context.WithoutCancel(ctx), nil)
		return err
	}, func() error {
		defer func() { _ = tx.Rollback() }() // it fails after Commit
		if err := errors.Join(run(tx), ctx.Err()); err != nil {
			return err
		}
		return d.wrapCommitError(tx.Commit())
	})
}

func (d *database) NewReader(ctx context.Context) sqlstore.Session {
	return d.newSession(ctx, d.readers)
}

func (d *database) newSession(ctx context.Context, executor sqlstore.Executor) sqlstore.Session {
	return session{sqlstore.NewSQLSession(ctx, executor), d}
}

// A session wraps the errors of another.
type session struct {
	sqlstore.Session
	database *database
}

func (s session) Flush() error { return s.database.wrapError(s.Session.Flush()) }

func (d *database) Close() error {
	d.writeLock <- struct{}{}
	defer func() { <-d.writeLock }()
	err := d.readPool.Close()
	if d.writeConn != nil {
		err = errors.Join(err, d.writeConn.Close())
	}
	return d.wrapError(errors.Join(err, d.writePool.Close()))
}
