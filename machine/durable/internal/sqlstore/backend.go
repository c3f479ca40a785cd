package sqlstore

import (
	"context"
	"hash/maphash"
	"strings"
	"sync"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/machine/durable/internal/request"
)

// A Backend is a [durable.Backend].
type Backend struct {
	database Database
	dialect  *Dialect

	queues     []chan *operation // one for each committer
	seed       maphash.Seed
	stopped    chan struct{} // closed to stop the committers
	committers sync.WaitGroup
	closeOnce  func() error

	mu             sync.RWMutex
	isClosed       bool
	workers        map[*worker]bool
	runningWorkers sync.WaitGroup
}

// NewBackend returns a backend on a database that has the schema. Close closes the database.
func NewBackend(database Database, dialect *Dialect) *Backend {
	b := &Backend{database: database, dialect: dialect, seed: maphash.MakeSeed(), stopped: make(chan struct{}), workers: map[*worker]bool{}}
	for range dialect.CommitterCount {
		queue := make(chan *operation, maxBatchSize)
		b.queues = append(b.queues, queue)
		b.committers.Go(func() { b.runCommitter(queue) })
	}
	b.closeOnce = sync.OnceValue(func() error {
		b.mu.Lock()
		b.isClosed = true
		b.mu.Unlock()
		b.forEachWorker(func(w *worker) { w.stop(durable.ErrClosed) })
		b.runningWorkers.Wait()
		close(b.stopped)
		b.committers.Wait()
		return database.Close()
	})
	return b
}

// Close stops the workers, waits for their hooks and for the running transactions, and releases the connections.
func (b *Backend) Close() error { return b.closeOnce() }

func (b *Backend) checkOpen() error {
	select {
	case <-b.stopped:
		return durable.ErrClosed
	default:
		return nil
	}
}

// read flushes the queries that queue makes, in the caller's transaction if ctx has one.
func (b *Backend) read(ctx context.Context, queue func(Session)) error {
	if err := b.checkOpen(); err != nil {
		return err
	}
	newSession := b.database.NewReader
	if joined := b.getJoined(ctx); joined != nil {
		joined.mu.Lock()
		defer joined.mu.Unlock()
		newSession = joined.newSession
	}
	session := newSession(ctx)
	queue(session)
	return session.Flush()
}

// OpenStore implements [durable.Backend].
func (b *Backend) OpenStore(ctx context.Context, program durable.Program) (durable.Store, error) {
	info := program.GetInfo()
	// Each query reads one entry of an index, so the cost does not depend on the number of instances.
	for version := ""; ; {
		var id string
		if err := b.read(ctx, func(session Session) {
			session.Query(scanInto(&version, &id), `SELECT version, id FROM ordain_instances
				WHERE machine = $1 AND finished_at = 0 AND version > $2 ORDER BY version, id LIMIT 1`, info.Machine, version)
		}); err != nil {
			return nil, err
		}
		if id == "" {
			return &store{b, program, info, strings.Join(append([]string{info.Version}, info.EarlierVersions...), " ")}, nil
		}
		if err := info.CheckVersion(id, version); err != nil {
			return nil, err
		}
	}
}

// A store is a [durable.Store].
type store struct {
	backend *Backend
	program durable.Program
	info    *durable.ProgramInfo
	// versions has those that the program accepts, for isAcceptedVersion.
	versions string
}

// isAcceptedVersion is the condition that $2, a store's versions, includes that of the instance i.
const isAcceptedVersion = `$2 LIKE '%' || i.version || '%'`

func (s *store) Apply(ctx context.Context, id string, input durable.Input, idempotencyKey string) error {
	key, requestKey := instanceKey{s.info.Machine, id}, request.FormatKey(input, idempotencyKey)
	run := func(work *batch, e *entry) error { return work.applyRequest(ctx, s.program, e, input, requestKey) }
	if joined := s.backend.getJoined(ctx); joined != nil {
		return joined.run(ctx, s.backend.dialect, &operation{key: key, requestKey: requestKey, run: run})
	}
	return s.backend.submit(ctx, key, requestKey, run)
}
