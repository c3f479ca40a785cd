// Package postgres stores durable machines in a PostgreSQL database, which any number of processes may share.
//
// The tables have names that start with ordain_, in the first schema of the connection's search_path.
package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/machine/durable/internal/sqlstore"
)

var dialect = sqlstore.Dialect{
	KeyType:           `TEXT COLLATE "C"`,
	CountSchemaTables: `SELECT count(*) FROM pg_tables WHERE tablename = 'ordain_schema' AND schemaname = current_schema()`,
	LockSchema:        `SELECT set_config('lock_timeout', '0', TRUE), pg_advisory_xact_lock(hashtext('ordain_schema'))`,
	LockRows:          ` FOR NO KEY UPDATE`,
	SkipLocked:        ` SKIP LOCKED`,
	CommitterCount:    2,
}

// A Backend is a [durable.Backend] on one database.
type Backend struct {
	durable.Backend
	store *sqlstore.Backend
}

type config struct{ isReadOnly bool }

// An Option configures [OpenDatabase] or [OpenWithConfig].
type Option func(*config)

// WithReadOnly opens existing tables for inspection.
func WithReadOnly() Option { return func(c *config) { c.isReadOnly = true } }

// OpenDatabase connects with a URL or a keyword string, as [pgxpool.New] does, and creates the tables if need be.
func OpenDatabase(ctx context.Context, connectionString string, options ...Option) (*Backend, error) {
	poolConfig, err := pgxpool.ParseConfig(connectionString)
	if err != nil {
		return nil, wrapError(err)
	}
	return OpenWithConfig(ctx, poolConfig, options...)
}

// OpenWithConfig is OpenDatabase with the configuration of a pool, such as that of your own.
// The backend has a separate pool, so that your transactions cannot take the connections that it needs.
func OpenWithConfig(ctx context.Context, poolConfig *pgxpool.Config, options ...Option) (*Backend, error) {
	var c config
	for _, option := range options {
		option(&c)
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), poolConfig.Copy())
	if err != nil {
		return nil, wrapError(err)
	}
	d := &database{pool, c.isReadOnly}
	err = sqlstore.CheckSchema(d.NewReader(ctx), &dialect)
	if errors.Is(err, sqlstore.ErrNoSchema) && !c.isReadOnly {
		err = sqlstore.CreateSchema(ctx, d, &dialect)
	}
	if err != nil {
		pool.Close()
		return nil, fmt.Errorf("opening the database %q: %w", poolConfig.ConnConfig.Database, err)
	}
	store := sqlstore.NewBackend(d, &dialect)
	return &Backend{store, store}, nil
}

// WithTransaction returns a context with which calls join tx, which is on your own connection to the same database.
// Their steps commit when you commit tx, and their instances are locked until then.
func (b *Backend) WithTransaction(ctx context.Context, tx pgx.Tx) context.Context {
	return sqlstore.Join(ctx, b.store, func(ctx context.Context) sqlstore.Session { return &session{ctx: ctx, sender: tx} })
}

// WithSQLTransaction is WithTransaction for package database/sql.
func (b *Backend) WithSQLTransaction(ctx context.Context, tx *sql.Tx) context.Context {
	return sqlstore.Join(ctx, b.store, func(ctx context.Context) sqlstore.Session { return sqlstore.NewSQLSession(ctx, tx) })
}
