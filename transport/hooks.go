package transport

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/ordain-go/ordain/machine/child"
)

// hooks implements [child.Hooks] for a Process, without exporting the methods.
type hooks Process

func (h *hooks) Spawn(ctx context.Context) {
	if err := h.startProcess(); err != nil {
		h.startFailure = err
		h.machine.PostSpawnFailed(ctx)
		return
	}
	// Posted first: a fast child's exit would otherwise be rejected.
	h.machine.PostSpawned(ctx)
	h.stopContextWatch = context.AfterFunc(ctx, (*Process)(h).beginClose)
	go (*Process)(h).watchExit(ctx)
	if h.observed || h.logger != nil {
		go h.waitForMachineEnd()
	}
	go h.stderrReader.readUntilEOF(func() { h.machine.PostStderrEOF(ctx) })
}

func (h *hooks) startProcess() error {
	cmd, p := h.cmd, (*Process)(h)
	if cmd.Stdin != nil || cmd.Stdout != nil {
		return errors.New("cmd.Stdin or cmd.Stdout is set, expected nil")
	}
	restoreCommand, err := prepareCommand(cmd)
	if err != nil {
		return err
	}
	defer restoreCommand()
	pipes, err := openPipes()
	if err != nil {
		return err
	}
	defer pipes.child.close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = pipes.child.stdin, pipes.child.stdout, pipes.child.stderr
	// By default, exec.CommandContext kills the leader as soon as its context is canceled.
	if cmd.WaitDelay = 0; cmd.Cancel != nil {
		cmd.Cancel = func() error {
			h.commandCanceled.Store(true)
			h.machine.PostClose(context.Background())
			return os.ErrProcessDone
		}
	}
	if h.tree, err = startTree(cmd, h.buildTreeConfig()); err != nil {
		pipes.parent.close()
		return err
	}
	if h.outputPipe != nil {
		h.outputPipeReader = reopenForReading(h.outputPipe)
	}
	h.in.init(pipes.parent.stdin, h.newDebugSplitter(Stdin, DefaultMaxLine))
	h.out.init(pipes.parent.stdout, h.newDebugSplitter(Stdout, DefaultMaxLine))
	h.stderrReader.init(pipes.parent.stderr, h.stderr, h.newDebugSplitter(Stderr, maxDebugStderrLineSize), func(message string, attr slog.Attr) {
		p.logWarning(context.Background(), message, attr)
	})
	return nil
}

// newDebugSplitter returns nil unless there is a debug callback.
func (h *hooks) newDebugSplitter(direction Direction, maxLineSize int) *lineSplitter {
	if h.debug == nil {
		return nil
	}
	return &lineSplitter{maxLineSize: maxLineSize, emit: func(line []byte) { h.debug(string(line), direction) }}
}

// waitForMachineEnd waits for the machine to end, and kills the tree if a
// panic in the caller's observer, logger or probe ended it.
func (h *hooks) waitForMachineEnd() {
	const reapTimeout = 5 * time.Second
	if <-h.machine.Done(); h.machine.Err() != nil && h.tree != nil {
		h.KillGroup(context.Background())
		h.stderrReader.closeReader()
		h.closePipes()
		select {
		case <-h.reaped:
		case <-time.After(reapTimeout):
		}
	}
}

// Probe also sends its result to Spawn, since the machine discards one that arrives after the exit.
func (h *hooks) Probe(ctx context.Context) (err error) {
	defer func() { h.probeResult <- err }()
	return h.probe(ctx, (*Process)(h))
}

// ReportSpawnFailure has nothing to do: Spawn returns startFailure once the machine is done.
func (*hooks) ReportSpawnFailure(context.Context) {}

func (h *hooks) ReportReady(context.Context) { close(h.ready) }

func (h *hooks) ReportStall(context.Context) { h.startFailure = ErrNotReady }

func (h *hooks) ReportProbeFailure(_ context.Context, cause error) { h.startFailure = cause }

func (h *hooks) CloseStdin(context.Context) { h.in.closeWhenIdle() }

func (h *hooks) SpoolStdout(context.Context) { h.out.spoolEagerly() }

func (h *hooks) TermGroup(context.Context) { h.tree.terminate() }

func (h *hooks) KillGroup(context.Context) { h.tree.kill() }

func (h *hooks) Reap(context.Context) { (*Process)(h).reapLeader() }

func (h *hooks) WarnFlush(ctx context.Context) {
	(*Process)(h).logWarning(ctx, "another process had the output open at the drain timeout; killing the remaining descendants")
}

func (h *hooks) WarnSurvivors(ctx context.Context) {
	(*Process)(h).logWarning(ctx, "a descendant is still running after SIGKILL")
}

func (h *hooks) WarnDrain(ctx context.Context) {
	(*Process)(h).logWarning(ctx, "stderr was not drained within the drain timeout after the process exited; closing it")
}

func (h *hooks) CloseStderr(context.Context) { h.stderrReader.closeReader() }

func (h *hooks) Publish(_ context.Context, code int, verdict child.Outcome, drained bool) {
	h.publishedExit = Exit{Code: code, Outcome: verdict, Drained: drained, Generation: h.generation, Command: (*Process)(h).getCommandName()}
	if state := h.cmd.ProcessState; state != nil {
		h.publishedExit.state, h.publishedExit.Signal = state, getFatalSignal(state)
	}
	h.closePipes()
}

func (h *hooks) closePipes() {
	h.stopContextWatch()
	h.in.closeWhenIdle()
	h.in.close()
	h.out.finishReading()
	_ = h.outputPipeReader.Close() // it may be nil
}

func (p *Process) getCommandName() string { return filepath.Base(p.cmd.Path) }
