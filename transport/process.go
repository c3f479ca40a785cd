package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/child"
)

// A Process is a running child. Read reads its stdout and Write writes to
// its stdin. Any goroutine may call its methods.
//
// Its resources are released when the child exits, whether or not Close is called.
type Process struct {
	settings
	cmd     *exec.Cmd
	machine *child.Machine
	tree    *tree

	in               input
	out              output
	stderrReader     stderrReader
	outputPipeReader *os.File // polled for writers, and never read; nil except on Linux

	ready            chan struct{}
	reaped           chan struct{} // closed once the machine has ended and the leader is reaped
	startFailure     error         // the reason that it did not become ready; set by hooks, and read once the machine has ended
	probeResult      chan error    // nil without a probe
	stopContextWatch func() bool
	publishedExit    Exit
	getExit          func() Exit // publishedExit, with its stderr
	getError         func() error

	commandCanceled atomic.Bool // the context of exec.CommandContext has ended
}

var spawnCount atomic.Uint64

// Spawn starts cmd in a new session and process group. The command's Stdin and Stdout
// must be nil; a Stderr counts as [WithStderr].
//
// When ctx is canceled, or that of [exec.CommandContext], the process is closed
// as by [Process.Close]. An error means that nothing is left running. Unless it
// reports a cancellation, it is a startup error.
func Spawn(ctx context.Context, cmd *exec.Cmd, options ...Option) (*Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if cmd == nil {
		return nil, fmt.Errorf("%w: cmd is nil", ErrAgentStartFailed)
	}
	p := newProcess(cmd, options)
	// The spawn hook runs here, inside the start step, before another goroutine can wait on the machine.
	machineErr := p.machine.Start(ctx)
	select {
	case <-p.ready:
	case <-p.machine.Done():
	}
	select {
	case <-p.ready:
		return p, nil
	default:
		return nil, p.buildStartError(ctx, machineErr)
	}
}

func newProcess(cmd *exec.Cmd, options []Option) *Process {
	p := &Process{settings: settings{stderr: cmd.Stderr}, cmd: cmd, ready: make(chan struct{}), reaped: make(chan struct{})}
	for _, option := range options {
		option(&p.settings)
	}
	if p.probe != nil {
		p.probeResult = make(chan error, 1)
	}
	machineOptions := p.machineOptions
	if p.logger != nil {
		machineOptions = append(machineOptions, child.WithLogger(p.logger))
	}
	if p.observed {
		machineOptions = append(machineOptions, child.WithID(strconv.FormatUint(spawnCount.Add(1), 10)))
	}
	p.machine = child.New((*hooks)(p), machineOptions...)
	p.getExit, p.getError = sync.OnceValue(p.buildExit), sync.OnceValue(p.buildExitError)
	return p
}

func (p *Process) buildStartError(ctx context.Context, machineErr error) error {
	(*hooks)(p).waitForMachineEnd()
	if err := ctx.Err(); err != nil {
		return err
	}
	if p.commandCanceled.Load() {
		return context.Canceled // os/exec does not expose the error of its context
	}
	cause := cmp.Or(p.startFailure, machineErr, p.machine.Err())
	if cause == nil {
		cause = p.buildEarlyExitError()
	}
	switch {
	case p.tree != nil:
		return fmt.Errorf("%w: %w: %w", ErrAgentStartFailed, cause, &ExitError{Exit: p.getExit()})
	case errors.Is(cause, context.Canceled): // that of exec.CommandContext
		return cause
	}
	return fmt.Errorf("%w: %w", ErrAgentStartFailed, cause)
}

// buildEarlyExitError includes the probe's error, which often has the reason for the exit. The
// probe's context has ended and stdout is at EOF, so only a probe that ignores both times out.
func (p *Process) buildEarlyExitError() error {
	const probeResultTimeout = time.Second
	exitErr := errors.New("the process exited before it was ready")
	if p.probeResult == nil {
		return exitErr
	}
	select {
	case err := <-p.probeResult:
		if err != nil && !errors.Is(err, context.Canceled) {
			return fmt.Errorf("%w: %w", exitErr, err)
		}
	case <-time.After(probeResultTimeout):
	}
	return exitErr
}

// Read reads the child's stdout. Everything that the child wrote can be read,
// even after Wait or Close, and then the error is a plain [io.EOF].
func (p *Process) Read(b []byte) (int, error) { return p.out.Read(b) }

// Write writes to the child's stdin. Concurrent writes do not interleave.
func (p *Process) Write(b []byte) (int, error) { return p.in.Write(b) }

// SetReadDeadline sets the deadline for pending and future reads, as for a [net.Conn].
func (p *Process) SetReadDeadline(t time.Time) error { return p.out.setDeadline(t) }

// SetWriteDeadline sets the deadline for pending and future writes, as for a [net.Conn].
func (p *Process) SetWriteDeadline(t time.Time) error { return p.in.file.SetWriteDeadline(t) }

// CloseWrite closes the child's stdin once the writes in progress have returned.
// Unlike Close, it starts no timeout.
func (p *Process) CloseWrite() error {
	p.in.closeWhenIdle()
	return nil
}

// Close shuts down gracefully and returns what Wait does. It lets writes in progress
// finish, closes stdin, waits 5 seconds, sends SIGTERM to the child and its descendants,
// waits 2 seconds, and sends SIGKILL. It stops at the stage in which they exit.
func (p *Process) Close() error {
	return p.waitAfterRequest(p.machine.FireClose(context.Background()))
}

func (p *Process) beginClose() { p.machine.PostClose(context.Background()) }

// waitAfterRequest returns what Wait does, or requestErr if a machine that is still running rejected the request.
func (p *Process) waitAfterRequest(requestErr error) error {
	if requestErr != nil && !errors.Is(requestErr, machine.Ended) && p.machine.Err() == nil {
		return requestErr
	}
	return p.Wait()
}

// Abort kills the child and its descendants immediately, even during a Close, and
// returns what Wait does.
func (p *Process) Abort() error {
	return p.waitAfterRequest(p.machine.FireAbort(context.Background()))
}

// Wait blocks until the exit is published. It returns nil if the child exited
// with 0 or after a signal from this Process, and otherwise an [*ExitError].
//
// So that the child does not block on a full pipe, up to 64 MiB of unread stdout
// is meanwhile buffered for later reads.
func (p *Process) Wait() error {
	p.waitForExit()
	return p.getError()
}

// Done returns a channel that is closed when the exit is published. As with
// Wait, unread stdout is buffered from then on.
func (p *Process) Done() <-chan struct{} {
	p.out.spoolWhenIdle()
	return p.machine.Done()
}

// Exit waits as Wait does, and returns the exit status and the last lines of stderr.
func (p *Process) Exit() Exit {
	p.waitForExit()
	return p.getExit()
}

func (p *Process) waitForExit() {
	p.out.spoolWhenIdle()
	(*hooks)(p).waitForMachineEnd()
}

// Pid returns the child's process ID, which on Unix is also that of its group.
func (p *Process) Pid() int { return p.tree.pid }

// A Descendant is a running process that the child has started, directly or not.
type Descendant struct {
	PID int
	// Command is its command line on Linux, and its program's name on macOS. It may hold secrets.
	Command string
}

// ListDescendants returns the processes that would now be killed with the child.
// It returns nil once the child is reaped, and on Windows.
func (p *Process) ListDescendants() []Descendant { return p.tree.listDescendants() }

// State returns the current state of the process's machine. Between the spawn and
// the published exit, that is the state of its lifecycle region.
func (p *Process) State() child.State { return p.machine.GetActiveStates()[0] }

// logWarning waits at most logTimeout for the logger, which often shares a blocked
// stream with the stderr writer that the warning is about.
func (p *Process) logWarning(ctx context.Context, message string, attrs ...slog.Attr) {
	const logTimeout = 250 * time.Millisecond
	logged := make(chan struct{})
	go func() {
		defer close(logged)
		p.logMessage(ctx, slog.LevelWarn, message, attrs...)
	}()
	select {
	case <-logged:
	case <-time.After(logTimeout):
	}
}

func (p *Process) logMessage(ctx context.Context, level slog.Level, message string, attrs ...slog.Attr) {
	logger := p.logger
	if logger == nil {
		logger = slog.Default()
	}
	logger.LogAttrs(ctx, level, message, append(attrs, slog.String("command", p.getCommandName()), slog.Int("pid", p.Pid()))...)
}
