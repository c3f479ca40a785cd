//go:build linux

package transport_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/child"
	"github.com/ordain-go/ordain/machine/machinetest"
	"github.com/ordain-go/ordain/transport"
)

func probeForLine(_ context.Context, p *transport.Process) error {
	_, err := readOneLine(p)
	return err
}

func getSpawnError(ctx context.Context, t *testing.T, cmd *exec.Cmd, options ...transport.Option) error {
	t.Helper()
	return callWithTimeout(t, func() error {
		p, err := transport.Spawn(ctx, cmd, options...)
		if err == nil {
			_ = p.Abort()
		}
		return err
	})
}

// withTraceVerification verifies the trace against the spec when the test ends.
func withTraceVerification(t *testing.T) transport.Option {
	t.Helper()
	return transport.WithObserver(machinetest.Record(t, machinetest.Load(t, "../machine/child/child.yaml")))
}

func TestSpawnRejectsInvalidCommands(t *testing.T) {
	t.Parallel()
	withStdout := exec.Command("cat")
	withStdout.Stdout = io.Discard
	for name, cmd := range map[string]*exec.Cmd{"nil": nil, "missing": exec.Command("./no-such-program"), "stdout set": withStdout} {
		if err := getSpawnError(t.Context(), t, cmd); !transport.IsStartupError(err) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestReadinessPasses(t *testing.T) {
	t.Parallel()
	p := spawnShell(t, "echo ready; echo next; cat", withTraceVerification(t), transport.WithReady(time.Hour, probeForLine))
	if p.State() != child.StateServing {
		t.Errorf("the state is %v", p.State())
	}
	assertNextLine(t, p, "next")
	requireNoError(t, callWithTimeout(t, p.Close))
}

func TestReadinessFails(t *testing.T) {
	t.Parallel()
	errVersionMismatch := errors.New("version mismatch")
	for name, test := range map[string]struct {
		script  string
		timeout time.Duration
		probe   func(context.Context, *transport.Process) error
		cause   error
		code    int
	}{
		"exits": {"exit 9", time.Hour, probeForLine, transport.ErrAgentStartFailed, 9},
		"exits during a blocked probe": {"exit 9", time.Hour, func(ctx context.Context, _ *transport.Process) error {
			<-ctx.Done()
			return ctx.Err()
		}, transport.ErrAgentStartFailed, 9},
		"exits before the probe fails": {"echo v0; exit 9", time.Hour, func(ctx context.Context, p *transport.Process) error {
			<-ctx.Done()
			if err := probeForLine(ctx, p); err != nil {
				return err
			}
			return errVersionMismatch
		}, errVersionMismatch, 9},
		"exits during a probe that ignores its context": {"exit 9", time.Hour, func(context.Context, *transport.Process) error {
			<-t.Context().Done()
			return nil
		}, transport.ErrAgentStartFailed, 9},
		"times out": {"exec sleep 100", time.Second, probeForLine, transport.ErrNotReady, -1},
		"probe fails": {"echo v0; exec sleep 100", time.Hour, func(ctx context.Context, p *transport.Process) error {
			return errors.Join(probeForLine(ctx, p), errVersionMismatch)
		}, errVersionMismatch, -1},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := newShellCommand("echo no key >&2; " + test.script)
			err := getSpawnError(t.Context(), t, cmd, transport.WithReady(test.timeout, test.probe))
			if !transport.IsStartupError(err) || !errors.Is(err, test.cause) || extractExit(t, err).Code != test.code || !strings.Contains(err.Error(), "no key") {
				t.Errorf("got %v", err)
			}
			if errors.Is(err, context.Canceled) {
				t.Errorf("%v wraps the cancellation of the probe's context", err)
			}
			if !isReaped(cmd.Process.Pid) {
				t.Error("the child was not reaped")
			}
		})
	}
}

func TestProbeThatDoesNotReturnIsStartupError(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(){"panic": func() { panic("probe bug") }, "Goexit": runtime.Goexit} {
		cmd := newShellCommand("exec sleep 100")
		probe := func(context.Context, *transport.Process) error { fail(); return nil }
		err := getSpawnError(t.Context(), t, cmd, transport.WithReady(time.Hour, probe), transport.WithLogger(slog.New(slog.DiscardHandler)))
		if _, isPanic := errors.AsType[*machine.PanicError](err); !isPanic || !transport.IsStartupError(err) {
			t.Errorf("%s: got %v, expected a startup error with a *machine.PanicError", name, err)
		}
		if !isReaped(cmd.Process.Pid) {
			t.Errorf("%s: the child was not reaped", name)
		}
	}
}

func TestCancellationClosesGracefully(t *testing.T) {
	t.Parallel()
	for _, contextOwner := range []string{"Spawn", "command", "both"} {
		newCancelableCommand := func() (context.Context, *exec.Cmd, func()) {
			ctx, cancel := context.WithCancel(t.Context())
			spawnCtx, cmdCtx := ctx, ctx
			switch contextOwner {
			case "Spawn":
				cmdCtx = context.Background()
			case "command":
				spawnCtx = context.Background()
			}
			cmd := exec.CommandContext(cmdCtx, "sh", "-c", "cat; echo saved")
			cmd.WaitDelay = time.Nanosecond
			return spawnCtx, cmd, cancel
		}
		assertCanceled := func(t *testing.T, err error) {
			t.Helper()
			if !errors.Is(err, context.Canceled) || transport.IsStartupError(err) {
				t.Errorf("got %v", err)
			}
		}
		t.Run(contextOwner+"/before the spawn", func(t *testing.T) {
			ctx, cmd, cancel := newCancelableCommand()
			cancel()
			if assertCanceled(t, getSpawnError(ctx, t, cmd)); cmd.Process != nil {
				t.Error("the process was started")
			}
		})
		t.Run(contextOwner+"/during the probe", func(t *testing.T) {
			ctx, cmd, cancel := newCancelableCommand()
			assertCanceled(t, getSpawnError(ctx, t, cmd, transport.WithReady(time.Hour, func(ctx context.Context, _ *transport.Process) error {
				cancel()
				<-ctx.Done()
				return ctx.Err()
			})))
			if !cmd.ProcessState.Success() {
				t.Errorf("the process exited with %v", cmd.ProcessState)
			}
		})
		t.Run(contextOwner+"/while serving", func(t *testing.T) {
			ctx, cmd, cancel := newCancelableCommand()
			p := spawnCommand(ctx, t, cmd)
			cancel()
			assertNextLine(t, p, "saved")
			assertExit(t, p, 0, child.OutcomeClean)
		})
	}
}

func TestCloseFlushesWriteInProgress(t *testing.T) {
	t.Parallel()
	steps := newStepLog()
	cmd := newShellCommand(`trap 'wc -c; exit 0' USR1; read first; sleep 100 >&- 2>&- & echo reading; wait`)
	p := spawnCommand(context.Background(), t, cmd, withTraceVerification(t), transport.WithObserver(steps), transport.WithKillGrace(time.Hour))
	written := runAsync(func() error { _, err := p.Write(append([]byte("\n"), make([]byte, 2_000_000)...)); return err })
	assertNextLine(t, p, "reading")
	closed := runAsync(p.Close)
	steps.waitForStep(t, "close-stdin")
	if _, err := p.Write([]byte("late")); !errors.Is(err, os.ErrClosed) {
		t.Errorf("a write after Close returns %v", err)
	}
	requireNoError(t, cmd.Process.Signal(syscall.SIGUSR1))
	assertNextLine(t, p, "2000000")
	requireNoError(t, receiveValue(t, written))
	requireNoError(t, receiveValue(t, closed))
}

func TestSlowReaderDoesNotConsumeGrace(t *testing.T) {
	t.Parallel()
	p := spawnShell(t, "cat; "+sequenceScript)
	closed := runAsync(p.Close)
	var actual []byte
	for b, ticks := make([]byte, 1), time.Tick(time.Millisecond); len(closed) == 0; <-ticks {
		n, _ := p.Read(b)
		actual = append(actual, b[:n]...)
	}
	assertExit(t, p, 0, child.OutcomeClean)
	assertSequence(t, string(actual)+readRemainder(t, p))
}

func TestCloseEscalatesNoFurtherThanNeeded(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		script    string
		termGrace time.Duration
		signal    os.Signal
	}{
		"ignores EOF":     {"echo up; exec sleep 100", time.Hour, syscall.SIGTERM},
		"ignores SIGTERM": {"trap '' TERM; echo up; exec sleep 100", time.Millisecond, syscall.SIGKILL},
		"is stopped":      {"(kill -STOP \"$$\"; echo up); exec sleep 100", time.Hour, syscall.SIGTERM},
	} {
		t.Run(name, func(t *testing.T) {
			p := spawnShell(t, test.script, withTraceVerification(t), transport.WithKillGrace(time.Millisecond), transport.WithTermGrace(test.termGrace))
			assertNextLine(t, p, "up")
			requireNoError(t, callWithTimeout(t, p.Close))
			if exit := assertExit(t, p, -1, child.OutcomeTerminated); exit.Signal != test.signal {
				t.Errorf("the signal is %v", exit.Signal)
			}
		})
	}
}

func TestAbortInterruptsClose(t *testing.T) {
	t.Parallel()
	steps := newStepLog()
	p := spawnShell(t, "sleep 100 & echo $!; wait", withTraceVerification(t), transport.WithObserver(steps), transport.WithKillGrace(time.Hour))
	grandchild := openNextProcess(t, p)
	closed := runAsync(p.Close)
	steps.waitForStep(t, "close-stdin")
	requireNoError(t, errors.Join(callWithTimeout(t, p.Abort), receiveValue(t, closed)))
	grandchild.assertExits(t)
	steps.assertOrder(t, "close-stdin publish", "term-group")
}

func TestNonzeroExitDuringFirstWaitIsAnError(t *testing.T) {
	t.Parallel()
	p := spawnShell(t, "cat; echo cannot save >&2; exit 3", withTraceVerification(t))
	other := runAsync(p.Close)
	err := callWithTimeout(t, p.Close)
	if exit := extractExit(t, err); exit.Code != 3 || !slices.Equal(exit.Stderr, []string{"cannot save"}) {
		t.Errorf("got %v", err)
	}
	if plain, ok := errors.AsType[*exec.ExitError](err); !ok || plain.ExitCode() != 3 {
		t.Errorf("the error of os/exec is %v", plain)
	}
	if again := receiveValue(t, other); !errors.Is(again, err) {
		t.Errorf("another Close returns %v", again)
	}
}

func TestPanickingObserverLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	for _, event := range []string{"", "spawned", "close", "close-grace", "exit"} {
		t.Run("at "+event, func(t *testing.T) {
			cmd := exec.Command("sleep", "100")
			err := callWithTimeout(t, func() error {
				p, err := transport.Spawn(t.Context(), cmd, transport.WithKillGrace(time.Millisecond), withLogOutput(io.Discard),
					transport.WithObserver(machine.ObserverFunc(func(_ context.Context, step machine.Step) {
						if step.Event == event {
							panic("observer panic")
						}
					})))
				if err != nil {
					return err
				}
				err = p.Close()
				_, _ = io.Copy(io.Discard, p) // it must return
				return err
			})
			if err == nil || !strings.Contains(err.Error(), "observer panic") {
				t.Errorf("got %v", err)
			}
			if !waitUntil(func() bool { return isReaped(cmd.Process.Pid) }) {
				t.Error("the child was not reaped")
				_ = cmd.Process.Kill()
			}
		})
	}
}
