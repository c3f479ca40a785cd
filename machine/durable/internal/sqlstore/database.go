// Package sqlstore implements [durable.Backend] on a SQL database. Packages sqlite and
// postgres supply the connections, as a [Database].
//
// Every write to an instance is an operation that holds the lock on its row. A committer
// runs the waiting operations as one batch, in one transaction. Actions and tasks are rows
// of an outbox, which workers lease by moving their due time forward.
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
)

// These are wrapped by the error of a transaction that was rolled back.
var (
	// ErrConflict reports a deadlock or a lock timeout.
	ErrConflict = errors.New("conflict with a concurrent transaction")
	// ErrDuplicate reports a duplicate key, as when another transaction has just created the instance.
	ErrDuplicate = errors.New("the row already exists")
)

// A Row is the current row of a query's result.
type Row interface {
	Scan(destinations ...any) error
}

// A Session runs statements in order. It may queue them until Flush, to save round trips.
type Session interface {
	Exec(statement string, arguments ...any)
	// Query calls scan for each row.
	Query(scan func(Row) error, statement string, arguments ...any)
	// Flush returns the first error since the last Flush. The statements after that error did not run.
	Flush() error
}

// A Database is a set of connections.
type Database interface {
	// NewReader returns a session outside any transaction.
	NewReader(ctx context.Context) Session
	// Write calls run in a transaction. Unless run fails, it then flushes and commits.
	Write(ctx context.Context, run func(Session) error) error
	Close() error
}

// A Dialect has the SQL that differs between databases.
type Dialect struct {
	// KeyType is a text type that sorts by bytes, and TableOptions follows each table's columns.
	KeyType, TableOptions string
	// CountSchemaTables returns 1 if the table ordain_schema exists, and otherwise 0.
	CountSchemaTables string
	// LockSchema, if set, excludes other processes that are creating the tables.
	LockSchema string
	// LockRows and SkipLocked end a query. Both are empty if a transaction locks the whole database.
	LockRows, SkipLocked string
	// LockDatabase, if set, makes a caller's transaction a writing one.
	LockDatabase string
	// CommitterCount is the number of batches that may run at once.
	CommitterCount int
}

// An Executor is the part of database/sql that a session needs.
type Executor interface {
	ExecContext(ctx context.Context, statement string, arguments ...any) (sql.Result, error)
	QueryContext(ctx context.Context, statement string, arguments ...any) (*sql.Rows, error)
}

// NewSQLSession returns a session that runs each statement at once.
func NewSQLSession(ctx context.Context, executor Executor) Session {
	return &sqlSession{ctx: ctx, executor: executor}
}

type sqlSession struct {
	ctx      context.Context
	executor Executor
	err      error
}

func (s *sqlSession) Exec(statement string, arguments ...any) {
	if s.err == nil {
		_, s.err = s.executor.ExecContext(s.ctx, statement, arguments...)
	}
}

func (s *sqlSession) Query(scan func(Row) error, statement string, arguments ...any) {
	if s.err != nil {
		return
	}
	var rows *sql.Rows
	if rows, s.err = s.executor.QueryContext(s.ctx, statement, arguments...); s.err != nil {
		return
	}
	for s.err == nil && rows.Next() {
		s.err = scan(rows)
	}
	s.err = errors.Join(s.err, rows.Err(), rows.Close())
}

func (s *sqlSession) Flush() (err error) {
	err, s.err = s.err, nil
	return err
}

// scanInto returns a scan function for a query that has at most one row.
func scanInto(destinations ...any) func(Row) error {
	return func(row Row) error { return row.Scan(destinations...) }
}

// appendTo returns a scan function that collects a query's only column.
func appendTo[T any](values *[]T) func(Row) error {
	return func(row Row) error {
		*values = append(*values, *new(T))
		return row.Scan(&(*values)[len(*values)-1])
	}
}
