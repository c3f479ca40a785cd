package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/machine/durable/internal/sqlstore"
)

// A database is a [sqlstore.Database].
type database struct {
	pool       *pgxpool.Pool
	isReadOnly bool
}

// configureTransaction overrides the settings of the server that a batch cannot work with:
//   - A commit must wait for the disk.
//   - An insert must not keep a batch waiting for a caller's open transaction.
//   - A cached plan must use an index, even if it is made while the table is empty, as the outbox often is.
const configureTransaction = `SELECT
	CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', TRUE) END,
	set_config('lock_timeout', '250ms', TRUE),
	set_config('enable_seqscan', 'off', TRUE)`

// transactionTimeout keeps a server that has stopped answering from holding a committer, whose context never ends.
const transactionTimeout = time.Minute

func (d *database) NewReader(ctx context.Context) sqlstore.Session {
	return &session{ctx: ctx, sender: d.pool}
}

func (d *database) Write(ctx context.Context, run func(sqlstore.Session) error) error {
	if d.isReadOnly {
		return errors.New("postgres: the backend is read-only")
	}
	ctx, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	conn, err := d.pool.Acquire(ctx)
	if err != nil {
		return wrapError(err)
	}
	defer conn.Release() // which closes a connection that is still in a transaction
	s := &session{ctx: ctx, sender: conn}
	s.Exec(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	s.Exec(configureTransaction)
	if err = run(s); err == nil {
		s.Exec(`COMMIT`)
		if err = s.Flush(); err == nil {
			return nil
		}
		// The server reports a statement's error and stays connected. Any other error may have come after the commit.
		if serverErr, ok := errors.AsType[*pgconn.PgError](err); (!ok || serverErr.SeverityUnlocalized != "ERROR") && !pgconn.SafeToRetry(err) {
			return fmt.Errorf("%w: %w", durable.ErrOutcomeUnknown, err)
		}
	}
	_, _ = conn.Exec(ctx, `ROLLBACK`) // if it fails, Release closes the connection
	return markConflict(err)
}

// markConflict wraps an error that a concurrent transaction can cause.
func markConflict(err error) error {
	if serverErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch serverErr.Code {
		case pgerrcode.DeadlockDetected, pgerrcode.LockNotAvailable:
			return fmt.Errorf("%w: %w", sqlstore.ErrConflict, err)
		case pgerrcode.UniqueViolation:
			return fmt.Errorf("%w: %w", sqlstore.ErrDuplicate, err)
		}
	}
	return err
}

func (d *database) Close() error {
	d.pool.Close()
	return nil
}

func wrapError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("postgres: %w", err)
}

type batchSender interface {
	SendBatch(context.Context, *pgx.Batch) pgx.BatchResults
}

// A session sends its statements in one round trip, at Flush.
type session struct {
	ctx    context.Context
	sender batchSender
	batch  pgx.Batch
}

func (s *session) Exec(statement string, arguments ...any) { s.batch.Queue(statement, arguments...) }

func (s *session) Query(scan func(sqlstore.Row) error, statement string, arguments ...any) {
	s.batch.Queue(statement, arguments...).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			if err := scan(rows); err != nil {
				return err
			}
		}
		return rows.Err()
	})
}

func (s *session) Flush() error {
	if s.batch.Len() == 0 {
		return nil
	}
	defer func() { s.batch = pgx.Batch{} }()
	return wrapError(s.sender.SendBatch(s.ctx, &s.batch).Close())
}
