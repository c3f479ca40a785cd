// Package sqlite stores durable machines in a SQLite file, with no server and no cgo.
//
// The file is in WAL mode, and each commit is synced to the disk. Several processes
// on one host may share it; a network file system cannot hold it.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/machine/durable/internal/sqlstore"
)

var (
	// ErrForeignFile reports a file that is not a SQLite database, or that has tables but none of ordain's.
	ErrForeignFile = errors.New("the file is not an ordain database")
	// ErrLocked reports that another writer held the database for longer than the lock timeout.
	ErrLocked = errors.New("the database is locked by another writer")
)

var dialect = sqlstore.Dialect{
	KeyType: "TEXT", TableOptions: " WITHOUT ROWID",
	CountSchemaTables: `SELECT count(*) FROM sqlite_schema WHERE name = 'ordain_schema'`,
	LockDatabase:      `UPDATE ordain_schema SET version = version WHERE FALSE`,
	CommitterCount:    1,
}

// A Backend is a [durable.Backend] on one file.
type Backend struct {
	durable.Backend
	store    *sqlstore.Backend
	database *database
}

type config struct {
	lockTimeout                     time.Duration
	isReadOnly, allowsForeignTables bool
}

// An Option configures [OpenDatabase].
type Option func(*config)

// WithLockTimeout sets how long a write waits for another writer, before it fails with [ErrLocked]. The default is 10s.
func WithLockTimeout(timeout time.Duration) Option {
	return func(c *config) { c.lockTimeout = timeout }
}

// WithExistingTables lets OpenDatabase add its tables to your own database, and change that to WAL mode.
func WithExistingTables() Option { return func(c *config) { c.allowsForeignTables = true } }

// WithReadOnly opens an existing ordain database for inspection.
func WithReadOnly() Option { return func(c *config) { c.isReadOnly = true } }

// OpenDatabase opens the file at path, and creates it if need be, readable only by its owner.
// It does not change a file that it refuses.
func OpenDatabase(path string, options ...Option) (*Backend, error) {
	c := config{lockTimeout: 10 * time.Second}
	for _, option := range options {
		option(&c)
	}
	if err := prepareFile(path, c); err != nil {
		return nil, fmt.Errorf("sqlite: %w", err)
	}
	d, err := openDatabase(path, c)
	if err != nil {
		return nil, err
	}
	if err := d.prepareSchema(context.Background(), c); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	store := sqlstore.NewBackend(d, &dialect)
	return &Backend{store, store, d}, nil
}

// creationMutex keeps a connection from locking a new file before prepareFile has closed it.
var creationMutex sync.Mutex

// prepareFile creates a missing file, since SQLite would let everyone read it and would not say why it cannot.
// It must not open an existing one: closing that would release the locks of this process's other connections.
func prepareFile(path string, c config) error {
	creationMutex.Lock()
	defer creationMutex.Unlock()
	info, err := os.Stat(path)
	switch {
	case err == nil && !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", path)
	case err == nil && info.Size() == 1: // SQLite would take it for an empty file, and overwrite it
		return fmt.Errorf("%s: %w", path, ErrForeignFile)
	case path == ":memory:":
		return errors.New("a durable database cannot be in memory; in a test, use a file in t.TempDir()")
	case !errors.Is(err, os.ErrNotExist) || c.isReadOnly:
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		return file.Close()
	}
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	return err
}

// RunTransaction calls run in a transaction, and commits unless it returns an error or panics. Calls
// that are given run's context join the transaction, so a step and your own writes commit together.
// Every other writer waits meanwhile.
func (b *Backend) RunTransaction(ctx context.Context, run func(ctx context.Context, tx *sql.Tx) error) error {
	err := b.database.runCallerTransaction(ctx, func(tx *sql.Tx) error { return run(b.WithTransaction(ctx, tx), tx) })
	if err == nil {
		sqlstore.WakeWorkers(b.store)
	}
	return err
}

// WithTransaction returns a context with which calls join tx, which is on your own connection to the same file.
// Their steps commit when you commit tx.
func (b *Backend) WithTransaction(ctx context.Context, tx *sql.Tx) context.Context {
	return sqlstore.Join(ctx, b.store, func(ctx context.Context) sqlstore.Session { return b.database.newSession(ctx, tx) })
}
