//go:build linux

package transport_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ordain-go/ordain/machine/child"
	"github.com/ordain-go/ordain/transport"
)

// These hold with the default limits. The options only observe, or shorten a timeout.

func TestSpawnCyclesLeakNoResources(t *testing.T) {
	t.Parallel()
	runHost(t, "cycles", "400")
}

func TestNoOutputIsLost(t *testing.T) {
	t.Parallel()
	for name, reader := range map[string]func(*testing.T, *transport.Process) io.Reader{
		"slow reader": func(_ *testing.T, p *transport.Process) io.Reader { return slowReader{p, time.Tick(time.Millisecond)} },
		"after Wait": func(t *testing.T, p *transport.Process) io.Reader {
			requireNoError(t, callWithTimeout(t, p.Wait))
			return p
		},
		"after Close": func(t *testing.T, p *transport.Process) io.Reader {
			requireNoError(t, callWithTimeout(t, p.Close))
			return p
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := spawnShell(t, sequenceScript)
			assertSequence(t, readRemainder(t, reader(t, p)))
			if n, err := p.Read(make([]byte, 1)); n != 0 || err != io.EOF { //nolint:errorlint // it must not be wrapped
				t.Errorf("the next Read returns %d, %v", n, err)
			}
			assertExit(t, p, 0, child.OutcomeClean)
		})
	}
}

func TestCrashedChildIsReapedWithoutWait(t *testing.T) {
	t.Parallel()
	steps := newStepLog()
	cmd := newShellCommand("exec cat")
	p := spawnCommand(t.Context(), t, cmd, transport.WithObserver(steps))
	requireNoError(t, cmd.Process.Kill())
	if steps.waitForStep(t, "publish"); !isReaped(p.Pid()) {
		t.Error("the child was not reaped")
	}
	if exit := assertExit(t, p, -1, child.OutcomeCrashed); exit.Signal != syscall.SIGKILL {
		t.Errorf("the signal is %v", exit.Signal)
	}
}

func TestCloseKillsWrappedServerThatIgnoresSIGTERM(t *testing.T) {
	t.Parallel()
	steps := newStepLog()
	p := spawnShell(t, `sh -c 'trap "" TERM; echo $$; exec sleep 100'; exit`, transport.WithObserver(steps),
		transport.WithKillGrace(time.Millisecond), transport.WithTermGrace(time.Second))
	server := openNextProcess(t, p)
	requireNoError(t, callWithTimeout(t, p.Close))
	if server.assertExits(t); !isReaped(p.Pid()) {
		t.Error("the wrapper was not reaped")
	}
	steps.assertOrder(t, "close-stdin close-grace term-group exit term-grace kill-group reap publish")
}

func TestCloseDuringBlockedWriteFromManyGoroutines(t *testing.T) {
	t.Parallel()
	p := spawnShell(t, `read first; echo reading; exec sleep 100`, transport.WithKillGrace(50*time.Millisecond))
	written := runAsync(func() error { _, err := p.Write(append([]byte("\n"), make([]byte, 4<<20)...)); return err })
	assertNextLine(t, p, "reading")
	var closes []<-chan error
	for range 16 {
		closes = append(closes, runAsync(p.Close))
	}
	for _, closed := range closes {
		requireNoError(t, receiveValue(t, closed))
	}
	requireNoError(t, callWithTimeout(t, p.Close))
	if receiveValue(t, written) == nil {
		t.Error("the blocked write returned no error")
	}
	assertExit(t, p, -1, child.OutcomeTerminated)
}

func TestChildOutlivesSpawningThread(t *testing.T) {
	t.Parallel()
	runHost(t, "thread")
}

func TestLongStderrLineTakesBoundedMemory(t *testing.T) {
	t.Parallel()
	runHost(t, "long-stderr")
}

func TestBlockedStderrConsumerCannotHangClose(t *testing.T) {
	t.Parallel()
	for name, option := range map[string]func(io.Writer) transport.Option{
		"writer": transport.WithStderr,
		"callback": func(w io.Writer) transport.Option {
			return transport.WithDebug(func(line string, _ transport.Direction) { _, _ = io.WriteString(w, line) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The logger is blocked too, as when both go to the host's own stderr.
			blocked := newBlockingWriter(t)
			p := spawnShell(t, `echo first >&2; head -c 8000000 /dev/zero >&2; printf '\nlast\n' >&2`, option(blocked), withLogOutput(blocked))
			requireNoError(t, callWithTimeout(t, p.Close))
			if exit := assertExit(t, p, 0, child.OutcomeClean); exit.Drained || !slices.Contains(exit.Stderr, "last") {
				t.Errorf("the exit is %+v", exit)
			}
		})
	}
}

func TestChildMayLogAfterStdinEnds(t *testing.T) {
	t.Parallel()
	p := spawnShell(t, "cat; "+sequenceScript+" >&2 && echo last >&2")
	requireNoError(t, callWithTimeout(t, p.Close))
	if exit := assertExit(t, p, 0, child.OutcomeClean); !slices.Contains(exit.Stderr, "last") {
		t.Errorf("stderr ends %q", exit.Stderr)
	}
}

func TestChildIsDetachedFromTerminal(t *testing.T) {
	t.Parallel()
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	requireNoError(t, err)
	defer func() { _ = master.Close() }()
	requireNoError(t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)
	requireNoError(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	requireNoError(t, err)
	defer func() { _ = terminal.Close() }()

	host := newHostCommand(t, "terminal")
	host.Stdin, host.SysProcAttr = terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	stdout := startHost(t, host)
	assertNextLine(t, stdout, "no terminal")
	_, err = master.WriteString("\x03")
	requireNoError(t, err)
	assertNextLine(t, stdout, "still here")
	assertNextLine(t, stdout, "<nil>")
}

// A pid cannot be reused until it is reaped.
func TestLeaderIsUnreapedUntilLastSignal(t *testing.T) {
	t.Parallel()
	steps := newStepLog()
	ctx, cancel := context.WithCancel(t.Context())
	p := spawnCommand(ctx, t, newShellCommand(`sh -c 'trap "" TERM; echo up; exec sleep 100'; exit`),
		transport.WithObserver(steps), transport.WithKillGrace(time.Millisecond), transport.WithTermGrace(time.Hour))
	assertNextLine(t, p, "up")
	cancel()
	if steps.waitForStep(t, "exit"); isReaped(p.Pid()) {
		t.Error("the leader was reaped before SIGKILL")
	}
	requireNoError(t, errors.Join(callWithTimeout(t, p.Abort), p.Close(), p.Abort()))
	steps.assertOrder(t, "term-group exit kill-group reap")
}
