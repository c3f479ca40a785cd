package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/ordain-go/ordain/machine/durable"
)

// An operation is a write to one instance.
type operation struct {
	key instanceKey
	// requestKey, if set, has the batch load that request's first result.
	requestKey string
	// run may be called again, if its transaction is rolled back.
	run func(*batch, *entry) error

	err     error
	isTaken atomic.Bool // by a committer, or by a caller that withdraws it
	done    chan struct{}
}

// submit returns the result of run, once it has committed. It waits for an instance that is locked.
func (b *Backend) submit(ctx context.Context, key instanceKey, requestKey string, run func(*batch, *entry) error) error {
	hasSeenDuplicate := false
	for delay := 500 * time.Microsecond; ; delay = min(2*delay, 20*time.Millisecond) {
		err := b.submitOnce(ctx, &operation{key: key, requestKey: requestKey, run: run, done: make(chan struct{})})
		if errors.Is(err, ErrDuplicate) && !hasSeenDuplicate {
			hasSeenDuplicate = true // the next attempt finds the instance
		} else if !errors.Is(err, ErrConflict) {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w while waiting: %w", ctx.Err(), err)
		case <-time.After(rand.N(delay)):
		}
	}
}

func (b *Backend) submitOnce(ctx context.Context, op *operation) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// One instance's operations go to one committer, so that they do not wait for each other's locks.
	select {
	case b.queues[maphash.Comparable(b.seed, op.key)%uint64(len(b.queues))] <- op:
	case <-ctx.Done():
		return ctx.Err()
	case <-b.stopped:
		return durable.ErrClosed
	}
	select {
	case <-op.done:
		return op.err
	case <-ctx.Done():
		if op.isTaken.Swap(true) {
			return fmt.Errorf("%w: %w", durable.ErrOutcomeUnknown, ctx.Err())
		}
		return ctx.Err()
	case <-b.stopped:
		if op.isTaken.Swap(true) {
			<-op.done
			return op.err
		}
		return durable.ErrClosed
	}
}

// runCommitter commits the operations of queue in batches, until the backend is closed.
func (b *Backend) runCommitter(queue <-chan *operation) {
	var operations []*operation
	take := func(op *operation) {
		if !op.isTaken.Swap(true) {
			operations = append(operations, op)
		}
	}
	for {
		select {
		case op := <-queue:
			take(op)
		case <-b.stopped:
			return
		}
		for len(queue) > 0 && len(operations) < maxBatchSize {
			take(<-queue)
		}
		if len(operations) > 0 {
			b.commit(operations)
		}
		for _, op := range operations {
			close(op.done)
		}
		clear(operations)
		operations = operations[:0]
	}
}

// commit runs operations in one transaction, and sets the result of each.
func (b *Backend) commit(operations []*operation) {
	hasRun := false
	err := b.writeBatch(context.Background(), func(work *batch) error {
		err := work.runOperations(operations, b.dialect.LockRows+b.dialect.SkipLocked, b.dialect.SkipLocked != "")
		hasRun = err == nil
		return err
	})
	if err == nil {
		return
	}
	// The database may have refused the writes of just one operation.
	shouldSplit := hasRun && len(operations) > 1 && !errors.Is(err, durable.ErrOutcomeUnknown)
	for i, op := range operations {
		if op.err = err; shouldSplit {
			b.commit(operations[i : i+1])
		}
	}
}

// writeBatch calls run in a transaction, and tells the workers of this process what it has committed.
func (b *Backend) writeBatch(ctx context.Context, run func(*batch) error) error {
	var work batch
	err := b.database.Write(ctx, func(session Session) error {
		work.session = session
		return run(&work)
	})
	if err == nil {
		b.notifyWorkers(&work)
	}
	return err
}
