package sqlstore

import (
	"context"
	"errors"
	"sync"
)

// joinedKey is the context key of the caller's transaction on one backend.
type joinedKey struct{ backend *Backend }

// A joinedTransaction belongs to the caller, who commits it.
type joinedTransaction struct {
	mu         sync.Mutex // the statements of concurrent calls must not interleave
	newSession func(context.Context) Session
}

// Join returns a context with which the backend's calls use the sessions of a caller's transaction.
func Join(ctx context.Context, b *Backend, newSession func(context.Context) Session) context.Context {
	return context.WithValue(ctx, joinedKey{b}, &joinedTransaction{newSession: newSession})
}

// WakeWorkers has the workers of this process look for work that a caller's transaction has committed.
func WakeWorkers(b *Backend) {
	b.forEachWorker(func(w *worker) {
		w.timerSignal.send()
		for _, pool := range w.pools {
			pool.signal.send()
		}
	})
}

func (b *Backend) getJoined(ctx context.Context) *joinedTransaction {
	joined, _ := ctx.Value(joinedKey{b}).(*joinedTransaction)
	return joined
}

// A sqlStateError is how PostgreSQL's drivers report the server's error code.
type sqlStateError interface {
	error
	SQLState() string
}

const uniqueViolation = "23505"

// run runs op, and repeats it once if another transaction has created its instance meanwhile.
func (t *joinedTransaction) run(ctx context.Context, dialect *Dialect, op *operation) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	err := t.runInSavepoint(ctx, dialect, op)
	if serverErr, ok := errors.AsType[sqlStateError](err); ok && serverErr.SQLState() == uniqueViolation {
		return t.runInSavepoint(ctx, dialect, op)
	}
	return err
}

// runInSavepoint leaves the transaction as it was if op fails.
func (t *joinedTransaction) runInSavepoint(ctx context.Context, dialect *Dialect, op *operation) error {
	session := t.newSession(ctx)
	if dialect.LockDatabase != "" {
		session.Exec(dialect.LockDatabase)
	}
	session.Exec(`SAVEPOINT ordain_step`)
	if err := session.Flush(); err != nil {
		return err
	}
	err := (&batch{session: session}).runOperations([]*operation{op}, dialect.LockRows, false)
	if err == nil {
		session.Exec(`RELEASE SAVEPOINT ordain_step`)
		if err = session.Flush(); err == nil {
			return op.err
		}
	}
	session = t.newSession(context.WithoutCancel(ctx))
	session.Exec(`ROLLBACK TO SAVEPOINT ordain_step`)
	return errors.Join(err, session.Flush())
}
