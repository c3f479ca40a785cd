package transport

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/child"
	"github.com/ordain-go/ordain/machine/supervisor"
)

// A Supervisor restarts a process after a retryable failure. It
// never retries a startup error, since that would only hide a bad configuration.
type Supervisor struct {
	// Command returns a new command for each start. It is required.
	Command func(ctx context.Context) *exec.Cmd
	// MaxRestarts is the maximum number of restarts.
	MaxRestarts int
	// Backoff returns the delay before the nth consecutive restart, from 1. Nil
	// means none. See [Backoff].
	Backoff func(attempt int) time.Duration
	// ResetAfter, if positive, is how long a session must last to reset the
	// restart count that MaxRestarts and Backoff use.
	ResetAfter time.Duration
	// OnRestart, if set, is called just before each restart, with the attempt
	// that the next session will get and the error that ended the last.
	OnRestart func(attempt int, cause error)
	// SpawnOptions apply to every start.
	SpawnOptions []Option
	// Observer, if set, gets each step of the restart loop, under an ID
	// for each call of Serve.
	Observer machine.Observer
}

var serveCount atomic.Uint64

// Backoff returns delays that double from base up to limit. Each is reduced by up
// to half at random, so that hosts which failed together do not retry together.
func Backoff(base, limit time.Duration) func(attempt int) time.Duration {
	return func(attempt int) time.Duration {
		delay := max(limit, 0)
		if doublings := max(attempt-1, 0); base <= delay>>doublings {
			delay = max(base, 0) << doublings
		}
		return delay - rand.N(delay/2+1)
	}
}

// Serve runs session against one process after another, on the caller's
// goroutine, with attempt counting from zero. Each process is closed when its
// session returns, and has exited before the next starts or Serve returns.
//
// A session's context is canceled when its process crashes. After any other exit
// it is canceled once the session has read nothing for 500 ms. The result of
// [Process.Wait] then replaces a [context.Canceled] from the session, except
// that unread stdout is never a success.
//
// Serve returns nil once a session does, and the error of ctx once that ends.
// It returns a startup error, or any other for which [IsRetryableError] is
// false, unchanged; and a retryable one, joined by the process's [*ExitError] if
// it crashed, when no restart is left. Protocol libraries often report a crash
// with an error of their own, so an unclassified one is retryable if the
// process crashed during the session.
func (s *Supervisor) Serve(ctx context.Context, session func(ctx context.Context, proc *Process, attempt int) error) error {
	if s.Command == nil {
		return fmt.Errorf("%w: Supervisor.Command is nil", ErrAgentStartFailed)
	}
	// A step queues at most two jobs, and the last of them causes the next step.
	l := &restartLoop{Supervisor: s, ctx: ctx, session: session, jobs: make(chan func(), 2)}
	options := []supervisor.Option{
		supervisor.WithMaxRestarts(max(s.MaxRestarts, 0)),
		supervisor.WithBackoffFunc(l.computeBackoff),
	}
	if s.Observer != nil {
		options = append(options, supervisor.WithObserver(s.Observer), supervisor.WithID(strconv.FormatUint(serveCount.Add(1), 10)))
	}
	if s.ResetAfter > 0 {
		options = append(options, supervisor.WithForgiving(true), supervisor.WithHealthyUptime(s.ResetAfter))
	}
	l.machine = supervisor.New(l, options...)
	defer l.releaseResources()
	if err := l.machine.Start(ctx); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { l.machine.PostCancel(ctx) })()
	for {
		select {
		case job := <-l.jobs:
			job()
		case <-l.machine.Done():
			return l.getResult()
		}
	}
}

// A restartLoop is one call of Serve. Its hooks must not block, so they queue
// jobs for that call's goroutine.
type restartLoop struct {
	*Supervisor
	ctx     context.Context
	session func(context.Context, *Process, int) error
	machine *supervisor.Machine
	jobs    chan func()

	attempt       int
	err           error
	process       atomic.Pointer[Process] // the last one that started; tasks read it
	cancelSession context.CancelCauseFunc
}

func (l *restartLoop) computeBackoff(m *supervisor.Machine) time.Duration {
	if l.Backoff == nil {
		return 0
	}
	return l.Backoff(m.Restarts())
}

// postPendingCancel precedes each outcome, which a cancellation may have caused.
func (l *restartLoop) postPendingCancel() {
	if l.ctx.Err() != nil {
		l.machine.PostCancel(l.ctx)
	}
}

func (l *restartLoop) Spawn(context.Context) {
	l.jobs <- func() {
		l.err = l.spawnProcess()
		if l.postPendingCancel(); l.err != nil {
			l.machine.PostSpawnFailed(l.ctx)
		} else {
			l.machine.PostSpawned(l.ctx)
		}
	}
}

func (l *restartLoop) spawnProcess() error {
	if err := l.ctx.Err(); err != nil {
		return err
	}
	setGeneration := func(s *settings) { s.generation = l.attempt }
	p, err := Spawn(l.ctx, l.Command(l.ctx), append(slices.Clip(l.SpawnOptions), setGeneration)...)
	if err == nil {
		l.process.Store(p)
	}
	return err
}

func (l *restartLoop) RunSession(context.Context) {
	ctx, cancel := context.WithCancelCause(l.ctx)
	l.cancelSession = cancel
	l.jobs <- func() {
		defer cancel(nil)
		result := supervisor.ResultPermanent
		if l.err = l.runSession(ctx, l.process.Load()); l.err == nil {
			result = supervisor.ResultSuccess
		} else if IsRetryableError(l.err) {
			result = supervisor.ResultRetryable
		} else if isUnclassified(l.err) {
			result = supervisor.ResultUnexplained
		}
		l.machine.PostSessionEnded(l.ctx, result)
	}
}

func (l *restartLoop) runSession(ctx context.Context, p *Process) error {
	err := l.session(ctx, p, l.attempt)
	// The exit replaces the cancellation that it caused, unless the session has classified that.
	if !errors.Is(err, context.Canceled) || isClassified(err) || ctx.Err() == nil || l.ctx.Err() != nil {
		return err
	}
	if crash := p.getError(); crash != nil {
		return crash
	}
	if unreadCount := p.out.getSpoolSize(); unreadCount > 0 {
		return fmt.Errorf("%s exited, and the session ended with %d bytes of its stdout unread: %w", p.getCommandName(), unreadCount, err)
	}
	return nil
}

func (l *restartLoop) WaitForExit(ctx context.Context) error {
	p := l.process.Load()
	select {
	case <-p.machine.Done():
		return p.getError()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *restartLoop) WaitForRead(ctx context.Context) error {
	const pollInterval = 50 * time.Millisecond
	out := &l.process.Load().out
	size := out.getSpoolSize()
	return pollWhile(ctx, pollInterval, pollInterval, func() bool {
		lastSize := size
		size = out.getSpoolSize()
		return size >= lastSize
	})
}

func (o *output) getSpoolSize() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.spool.Len()
}

var errProcessExited = fmt.Errorf("the process has exited: %w", context.Canceled)

func (l *restartLoop) CancelSession(context.Context) { l.cancelSession(errProcessExited) }

func (l *restartLoop) AbortSession(_ context.Context, crash error) { l.cancelSession(crash) }

func (l *restartLoop) CloseProcess(context.Context) {
	l.jobs <- func() {
		p := l.process.Load()
		// A child may exit with an error code just because its stdin closed, but not die of a signal.
		stdoutClosed := p.out.hasEnded()
		crash := p.Close()
		crashed := crash != nil && (stdoutClosed || p.Exit().Signal != nil)
		// The exit code and stderr give the cause of an EOF.
		if (crash != nil && IsRetryableError(l.err) || crashed && isUnclassified(l.err)) && !errors.Is(l.err, crash) {
			l.err = fmt.Errorf("%w: %w", l.err, crash)
		}
		l.postPendingCancel()
		l.machine.PostClosed(l.ctx, crashed)
	}
}

func (l *restartLoop) AnnounceRestart(context.Context) {
	l.jobs <- func() {
		if l.attempt++; l.OnRestart != nil && l.ctx.Err() == nil {
			l.OnRestart(l.attempt, l.err)
		}
	}
}

func (l *restartLoop) getResult() error {
	switch {
	case l.machine.Err() != nil:
		return l.machine.Err()
	case l.machine.In(supervisor.StateStopped):
		return l.ctx.Err()
	}
	return l.err
}

// releaseResources stops the timers, and kills the process if the caller's code has panicked.
func (l *restartLoop) releaseResources() {
	l.machine.Stop()
	if p := l.process.Load(); p != nil && p.State() != child.StatePublished {
		_ = p.Abort() // the panic is the error to report
	}
}
