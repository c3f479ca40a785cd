package core

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ordain-go/ordain/machine"
)

// A Runtime is the in-memory driver of one instance. The type parameters are
// those of its [Definition].
//
// Steps are ordered by the dispatch lock in word. Its holder runs the engine and
// the hooks with no mutex held, and every other caller queues a job. Other
// goroutines read a copy of the data, which is published before each hook and
// after each step.
type Runtime[S, E Index, F, D any] struct {
	// word holds the dispatch flags, above them the published value of slot 0, and above that the running hook.
	word atomicWord
	// watchdog is made at its first use, under mu.
	watchdog atomic.Pointer[watchdog]

	// These are fixed before the start.
	Settings[D]
	definition *Definition[S, E, F, D]
	engine     Engine[E, F]
	frame      *Frame[F, D]
	layout     Layout[S] // of frame.Data

	// These belong to the holder of the dispatch lock.
	ctx           context.Context // of the running step
	startCtx      context.Context
	observation   *observation[S, E, F, D] // written under mu, at the first step or the end of an observed instance
	muted         bool                     // effects are dropped, during a dry run
	hasCopiedData bool                     // the data has been published since the observation last cleared this

	// mu guards the rest.
	mu sync.Mutex
	// Published is the data as other goroutines see it. Its slot 0 may be older than that in word.
	Published D
	queue     queue[job[E, F]]
	extension *extension[E, F]
	done      chan struct{}
	err       error
	started   bool
	stopping  bool
	ended     bool
	observing bool // the machine is stable, though the dispatch lock is held
}

// An extension has the parts of a Runtime that many instances never use. It is allocated at its first use.
type extension[E Index, F any] struct {
	earlyPosts   []job[E, F]          // posted before the start
	stoppedPosts []pendingEvent[E, F] // queued at the moment of Stop
	replies      []*reply
	clock        clock
	cancelTasks  []context.CancelFunc // by task
	waiters      []*waiter
}

func (r *Runtime[S, E, F, D]) getExtensionLocked() *extension[E, F] {
	if r.extension == nil {
		r.extension = &extension[E, F]{}
	}
	return r.extension
}

// Init connects the runtime to a generated machine. It must be called first.
func (r *Runtime[S, E, F, D]) Init(definition *Definition[S, E, F, D], engine Engine[E, F], frame *Frame[F, D]) {
	frame.Data, r.Published = definition.Initial, definition.Initial
	r.definition, r.engine, r.frame, r.layout = definition, engine, frame, definition.GetLayout(&frame.Data)
	r.word.Store(r.encodeAtom() | inactive)
}

// MarkParamSet records that an option has written a param to the frame.
func (r *Runtime[S, E, F, D]) MarkParamSet(name string) {
	r.setParams, r.Published = append(r.setParams, name), r.frame.Data
}

// Start runs the start step.
func (r *Runtime[S, E, F, D]) Start(ctx context.Context) error {
	return r.call(&job[E, F]{kind: startJob, ctx: ctx})
}

// Fire runs the event's step, after those queued earlier, and returns its result.
func (r *Runtime[S, E, F, D]) Fire(ctx context.Context, event E, fields F) error {
	return r.call(&job[E, F]{kind: fireJob, ctx: ctx, event: event, fields: fields})
}

// Post queues the event and returns without running any step. An event posted
// before the start is held until then.
func (r *Runtime[S, E, F, D]) Post(ctx context.Context, event E, fields F) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.queue.push(job[E, F]{kind: postJob, ctx: ctx, event: event, fields: fields}); r.lockOrMarkPendingWork() {
		go r.drainAll()
	} else if len(r.queue.getItems()) > 1 { // a single post is most often the running hook's own
		r.watchDispatchLocked()
	}
}

// Stop ends the instance where it is. A running step finishes first, but Stop
// does not wait for it.
func (r *Runtime[S, E, F, D]) Stop() {
	if r.beginStop() && r.runNextJob() && !r.unlockIfIdle() {
		go r.drainAll()
	}
}

// beginStop reports whether the caller has acquired the dispatch lock, to tell the observers.
func (r *Runtime[S, E, F, D]) beginStop() (acquired bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopping = true
	switch r.word.Or(inactive); {
	case r.ended:
	case r.IsObserved():
		return r.lockOrMarkPendingWork()
	case r.markPendingWork():
		r.watchDispatchLocked()
	default:
		r.endLocked(machine.Stopped)
	}
	return false
}

func (r *Runtime[S, E, F, D]) finishStop() {
	r.ctx = context.WithoutCancel(cmp.Or(r.startCtx, context.Background()))
	r.end(machine.Stopped)
}

// Done returns a channel that is closed when the instance has ended.
func (r *Runtime[S, E, F, D]) Done() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.done == nil {
		r.done = make(chan struct{})
		if r.ended {
			close(r.done)
		}
	}
	return r.done
}

// Err returns what ended the instance. It is nil before that, and in a final state.
func (r *Runtime[S, E, F, D]) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// openLocked marks the instance started and lets earlier posts run next.
func (r *Runtime[S, E, F, D]) openLocked() {
	if r.started, r.startCtx = true, r.ctx; !r.stopping {
		r.word.And(^inactive)
	}
	r.releaseEarlyPostsLocked()
}

// checkUnstarted returns the refusal of a Start or Restore that comes too late.
func (r *Runtime[S, E, F, D]) checkUnstarted() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch state := r.definition.getState(&r.frame.Data); {
	case r.started:
		return r.definition.refuseStart(state, machine.AlreadyStarted)
	case r.getFailureLocked() != nil:
		return r.err
	case r.stopping:
		return r.definition.refuseStart(state, machine.Stopped)
	}
	return nil
}

// end tells the observers, and then ends the instance. The caller holds the dispatch lock.
func (r *Runtime[S, E, F, D]) end(err error) {
	defer func() { // an observer may end this goroutine
		r.mu.Lock()
		defer r.mu.Unlock()
		r.publishLocked()
		r.endLocked(err)
	}()
	if r.IsObserved() {
		r.reportEnd(err)
	}
}

func (r *Runtime[S, E, F, D]) endLocked(err error) {
	if r.ended {
		return
	}
	r.word.Or(inactive)
	r.releaseEarlyPostsLocked()
	if pending := r.listPendingLocked(); err != nil && pending != nil {
		r.getExtensionLocked().stoppedPosts = pending
	}
	r.ended, r.err = true, err
	if x := r.extension; x != nil {
		x.clock.stop()
		for task := range x.cancelTasks {
			x.cancelTask(task)
		}
	}
	if r.done != nil {
		close(r.done)
	}
	r.wakeWaitersLocked()
}

// getFailureLocked returns the error with which a step failed, if one has.
func (r *Runtime[S, E, F, D]) getFailureLocked() error {
	if getEndStatus(r.err) != machine.StatusFailed {
		return nil
	}
	return r.err
}

// getEndStatus classifies the error with which an instance has ended.
func getEndStatus(err error) machine.Status {
	switch err {
	case nil:
		return machine.StatusFinished
	case error(machine.Stopped): //nolint:errorlint // a panic that wraps Stopped is still a panic
		return machine.StatusStopped
	}
	return machine.StatusFailed
}

// logError is for the holder of the dispatch lock.
func (r *Runtime[S, E, F, D]) logError(level slog.Level, message string, err error) {
	r.publishAtom(noHook) // a slow logger must not be taken for the last hook
	r.logAttrs(r.ctx, level, message, slog.Any("error", err))
}

func (r *Runtime[S, E, F, D]) logAttrs(ctx context.Context, level slog.Level, message string, details ...slog.Attr) {
	attrs := append([]slog.Attr{slog.String("machine", r.definition.Chart.Name)}, details...)
	if r.id != "" {
		attrs = append(attrs, slog.String("id", r.id))
	}
	cmp.Or(r.logger, slog.Default()).LogAttrs(ctx, level, message, attrs...)
}

// GetNextDeadline returns the earliest deadline of the running timers. There is none after the end.
func (r *Runtime[S, E, F, D]) GetNextDeadline() (deadline time.Time, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return time.Time{}, false
	}
	return FindEarliestDeadline(r.getPublishedLocked().Timers)
}
