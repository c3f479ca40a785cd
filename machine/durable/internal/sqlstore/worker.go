package sqlstore

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/ordain-go/ordain/machine/durable"
)

// A signal wakes one goroutine. Signals that it has not yet received count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// wait returns after a signal or the timeout, or when ctx ends.
func (s signal) wait(ctx context.Context, timeout time.Duration) {
	select {
	case <-s:
	case <-time.After(timeout):
	case <-ctx.Done():
	}
}

// waitForDelay returns after delay, or when ctx ends.
func waitForDelay(ctx context.Context, delay time.Duration) { signal(nil).wait(ctx, delay) }

// A worker is one call to RunWorker.
type worker struct {
	*store
	config      durable.WorkerConfig
	stop        context.CancelCauseFunc
	goroutines  sync.WaitGroup
	timerSignal signal
	pools       [len(jobKinds)]*jobPool
}

func (s *store) RunWorker(parent context.Context, config durable.WorkerConfig) error {
	// A worker never uses its caller's transaction, and neither do its hooks.
	ctx, stop := context.WithCancelCause(context.WithValue(parent, joinedKey{s.backend}, nil))
	defer stop(nil)
	w := &worker{store: s, config: config, stop: stop, timerSignal: newSignal()}
	for i, kind := range jobKinds {
		w.pools[i] = &jobPool{worker: w, kind: kind, signal: newSignal(), running: map[taskKey]*runningTask{}}
	}
	if !s.backend.addWorker(w) {
		return durable.ErrClosed
	}
	defer s.backend.removeWorker(w)
	w.goroutines.Go(func() { w.runTimers(ctx) })
	w.goroutines.Go(func() { w.runUpgrades(ctx) })
	for _, pool := range w.pools {
		w.goroutines.Go(func() { pool.run(ctx) })
	}
	w.goroutines.Wait()
	if parent.Err() == nil {
		return durable.ErrClosed
	}
	return nil
}

func (b *Backend) addWorker(w *worker) (isAdded bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.isClosed {
		b.workers[w] = true
		b.runningWorkers.Add(1)
	}
	return !b.isClosed
}

func (b *Backend) removeWorker(w *worker) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.workers, w)
	b.runningWorkers.Done()
}

func (b *Backend) forEachWorker(visit func(*worker)) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	for w := range b.workers {
		visit(w)
	}
}

// notifyWorkers cancels the tasks that a committed batch has cancelled, and announces the work that is due before the next poll.
func (b *Backend) notifyWorkers(work *batch) {
	b.forEachWorker(func(w *worker) {
		nextPoll := toTimestamp(work.now.Add(w.config.PollInterval))
		sendIfDue := func(s signal, dueAt timestamp) {
			if dueAt > 0 && dueAt < nextPoll {
				s.send()
			}
		}
		for _, e := range work.entries {
			if e.machine != w.info.Machine {
				continue
			}
			sendIfDue(w.timerSignal, e.dueAt)
			for i, pool := range w.pools {
				pool.cancelTasks(e)
				sendIfDue(pool.signal, e.earliestJob[i])
			}
		}
	})
}

// poll calls run whenever the time that query returns has passed, until ctx ends. run returns how much work it found.
func (w *worker) poll(ctx context.Context, wake signal, run func() (int, error), query string, arguments ...any) {
	for errorCount := int64(0); ctx.Err() == nil; {
		var dueAt timestamp
		err := w.backend.read(ctx, func(session Session) { session.Query(scanInto(&dueAt), query, arguments...) })
		delay, count := w.config.PollInterval, 0
		if remaining := time.Until(fromTimestamp(dueAt)); dueAt > 0 && remaining > 0 {
			delay = min(delay, remaining)
		} else if dueAt > 0 {
			count, err = run()
		}
		switch {
		case err != nil && !errors.Is(err, ErrConflict):
			errorCount++
			w.logDatabaseError(ctx, err)
			waitForDelay(ctx, computeBackoff(w.config.PollInterval, maxOutageDelay, errorCount))
		case count == 0:
			errorCount = 0
			wake.wait(ctx, delay)
		}
	}
}

// maxOutageDelay is the longest time between a worker's attempts to use a database that fails.
const maxOutageDelay = 5 * time.Second

// computeBackoff doubles minimum for each attempt after the first, and takes off up to a fifth so that retries spread out.
func computeBackoff(minimum, maximum time.Duration, attemptCount int64) time.Duration {
	delay := maximum
	if doublings := min(attemptCount-1, 62); minimum <= maximum>>doublings {
		delay = minimum << doublings
	}
	return delay - rand.N(delay/5+1)
}

func (w *worker) computeRetryDelay(attemptCount int64) time.Duration {
	return computeBackoff(w.config.MinRetryDelay, w.config.MaxRetryDelay, attemptCount)
}

func (w *worker) logDatabaseError(ctx context.Context, err error) {
	if !errors.Is(err, context.Canceled) {
		w.info.Logger.ErrorContext(ctx, "database call failed; the worker will retry", "machine", w.info.Machine, "error", err)
	}
}

func (w *worker) logFailure(ctx context.Context, id string, kind durable.FailureKind, attemptCount int64, err error, attrs ...slog.Attr) {
	w.info.Logger.LogAttrs(ctx, slog.LevelWarn, string(kind)+" failed; it will be retried",
		append(attrs, slog.String("machine", w.info.Machine), slog.String("id", id), slog.Int64("attempts", attemptCount), slog.Any("error", err))...)
}
