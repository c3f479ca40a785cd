package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/child"
	"github.com/ordain-go/ordain/machine/relay"
)

// minStallTimeout keeps a short Grace from truncating the input of a process that is slow to start.
const minStallTimeout = time.Second

// A Relay connects a reader and two writers to the stdio of a supervised process.
type Relay struct {
	// Supervisor starts the process, and restarts it after a crash. A restart
	// falls on a line boundary in both directions. If the input is JSON-RPC,
	// requests in flight get an error and the initialize handshake is replayed.
	Supervisor Supervisor
	// Stdin is the process's input. Nil means none.
	Stdin io.Reader
	// Stdout and Stderr get the process's output, each from its own goroutine. Nil
	// discards it. Stderr also gets the relay's own diagnostics.
	Stdout, Stderr io.Writer
	// Prefix begins each line that reports a restart, a shutdown or a warning.
	Prefix string
	// Debug has Stderr get each line of all three streams after its direction,
	// instead of the plain stderr. Lines are truncated as for [WithDebug].
	Debug bool
	// Grace, if positive, begins the shutdown at the end of input, and is its
	// [WithKillGrace]. The shutdown then also begins if the process reads nothing
	// for Grace, or one second if that is longer, once Stdin has ended or 64 MiB
	// of it is buffered. With zero the process may run for as long as it needs.
	Grace time.Duration
	// Abort, once closed, kills the process and discards undelivered output.
	Abort <-chan struct{}
	// Observer, if set, gets each step of the machine in machine/relay/relay.yaml,
	// under an ID for each call of Run.
	Observer machine.Observer
}

var relayCount atomic.Uint64

// Run relays until the last process has exited and its output is delivered, and
// returns that exit. The end of Stdin only closes the process's stdin. The
// shutdown, as by [Process.Close], begins when ctx ends, when a write to Stdout
// fails, or when Stdout is a pipe whose reader has closed. There is no restart
// after that.
//
// A crash is not an error here. The error is a startup error, that of ctx if
// nothing was started, a failure of Stdin or Stdout, or a failure to resume a
// JSON-RPC session. A read of Stdin may still be in progress when Run returns,
// and after an abort so may a write.
func (r *Relay) Run(ctx context.Context) (Exit, error) {
	if err := ctx.Err(); err != nil {
		return Exit{}, err
	}
	run := newRelayRun(ctx, r)
	defer run.release()
	if err := run.machine.Start(ctx); err != nil {
		return Exit{}, err
	}
	go run.watchRequests()

	err := run.newSupervisor().Serve(run.serveCtx, run.runSession)
	run.machine.PostSupervisorEnded(ctx)
	<-run.machine.Done()

	_, crashed := errors.AsType[*ExitError](err)
	if canceled := errors.Is(err, context.Canceled); canceled && run.current == nil {
		err = errors.Join(ctx.Err(), err)
	} else if canceled || crashed && !IsStartupError(err) {
		err = nil
	}
	return run.exit, errors.Join(err, run.machine.Err(), run.getResumeError(), run.inputError.getError(), run.outputError.getError())
}

// A relayRun is one call of Run. It reports facts to its machine, which decides.
type relayRun struct {
	*Relay
	ctx     context.Context
	machine *relay.Machine

	serveCtx   context.Context
	stopServe  context.CancelFunc
	sessionEnd chan struct{}

	link        *link
	diagnostics *byteQueue

	writing         atomic.Bool // a write to Stdout is in progress
	awaitingInput   atomic.Bool // there is nothing to write to the process
	inputProgressed atomic.Bool // a write to the process has returned since the last sample

	// stdinReader measures the unread input of a process whose stdin was closed before its exit.
	stdinReader atomic.Pointer[os.File]

	// These are set before the events whose hooks read them.
	current *Process
	exit    Exit

	inputError, outputError firstError
}

func newRelayRun(ctx context.Context, r *Relay) *relayRun {
	run := &relayRun{Relay: r, ctx: ctx, sessionEnd: make(chan struct{}, 1), diagnostics: newByteQueue(maxQueueSize)}
	run.serveCtx, run.stopServe = context.WithCancel(context.WithoutCancel(ctx))
	options := []relay.Option{relay.WithShutdownAtEOF(r.Grace > 0), relay.WithStallTimeout(run.getStallTimeout())}
	if r.Observer != nil {
		options = append(options, relay.WithObserver(r.Observer), relay.WithID(strconv.FormatUint(relayCount.Add(1), 10)))
	}
	run.machine = relay.New((*relayHooks)(run), options...)
	inputLimit := readAheadSize
	if r.Grace > 0 {
		inputLimit = maxQueueSize // to reach the EOF even if the process does not read
	}
	run.link = newLink(ctx, run.machine, newByteQueue(inputLimit), r.Supervisor.MaxRestarts > 0)
	go run.diagnostics.copyTo(r.Stderr)
	return run
}

func (r *relayRun) getStallTimeout() time.Duration { return max(r.Grace, minStallTimeout) }

// release unblocks every goroutine that is not inside the caller's reader or writers.
func (r *relayRun) release() {
	r.machine.Stop()
	r.stopServe()
	r.link.closeLink()
	_ = r.stdinReader.Swap(nil).Close() // it may be nil
	r.diagnostics.discardAll()
}

// watchRequests turns the caller's cancellation and abort into events.
func (r *relayRun) watchRequests() {
	defer r.stopServe() // an observer's panic ends the machine without its actions
	canceled, aborted := r.ctx.Done(), r.Abort
	for {
		select {
		case <-canceled:
			canceled = nil
			r.machine.PostCancel(r.ctx)
		case <-aborted:
			aborted = nil
			r.machine.PostAbort(r.ctx)
		case <-r.machine.Done():
			return
		}
	}
}

func (r *relayRun) newSupervisor() *Supervisor {
	stderr := WithStderr(r.diagnostics)
	if r.Debug {
		stderr = WithDebug(func(line string, direction Direction) { fmt.Fprintf(r.diagnostics, "%s: %s\n", direction, line) })
	}
	logger := slog.New(slog.NewTextHandler(priorityWriter{r.diagnostics, r.Prefix}, nil))
	s := r.Supervisor
	s.SpawnOptions = slices.Concat([]Option{WithLogger(logger)}, s.SpawnOptions, []Option{stderr})
	if r.Grace > 0 {
		s.SpawnOptions = append(s.SpawnOptions, WithKillGrace(r.Grace))
	}
	s.OnRestart = func(attempt int, cause error) {
		r.printNoticef("%s; restart %d", describeExit(r.exit), attempt)
		if r.Supervisor.OnRestart != nil {
			r.Supervisor.OnRestart(attempt, cause)
		}
	}
	return &s
}

// describeExit omits the stderr lines, which have been relayed already.
func describeExit(exit Exit) string {
	exit.Stderr = nil
	return (&ExitError{exit}).Error()
}

func (r *relayRun) printNoticef(format string, args ...any) {
	fmt.Fprintln(priorityWriter{r.diagnostics, r.Prefix}, fmt.Sprintf(format, args...))
}

// runSession relays one process, until the machine ends the session.
func (r *relayRun) runSession(_ context.Context, p *Process, attempt int) error {
	r.current = p
	r.link.postStarted()
	if attempt == 0 {
		// A command that cannot start consumes no input.
		go r.readInput(p)
		go r.watchOutputReader()
	}
	alive, stopInput := context.WithCancel(context.Background())
	inputStopped, exitPosted := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(inputStopped)
		r.writeInput(alive, p)
	}()
	go func() {
		r.copyOutput(p)
		<-exitPosted
		r.machine.PostOutputEOF(r.ctx)
	}()

	r.exit = p.Exit()
	stopInput()
	<-inputStopped
	r.machine.PostExited(r.ctx, r.exit.Outcome == child.OutcomeCrashed)
	close(exitPosted)

	select {
	case <-r.sessionEnd:
	case <-r.machine.Done():
	}
	return p.Wait()
}

// A firstError keeps the first error that any goroutine sets.
type firstError struct{ stored atomic.Pointer[error] }

func (f *firstError) setError(operation string, err error) {
	f.stored.CompareAndSwap(nil, new(fmt.Errorf("%s: %w", operation, err)))
}

func (f *firstError) getError() error {
	if err := f.stored.Load(); err != nil {
		return *err
	}
	return nil
}
