//go:build linux

package transport_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine/child"
	"github.com/ordain-go/ordain/transport"
)

// The four rules for draining stderr at an exit, clause by clause.

func TestDrainRule1NoWarningWhileRunning(t *testing.T) {
	t.Parallel()
	var log transport.LockedBuffer
	p := spawnShell(t, "echo starting >&2; sleep 0.4; echo running; cat", withLogOutput(&log), transport.WithDrainTimeout(300*time.Millisecond))
	assertNextLine(t, p, "running")
	requireNoError(t, callWithTimeout(t, p.Close))
	assertWarningCount(t, &log, 0)
}

func TestDrainRule2PublicationWaitsForReader(t *testing.T) {
	t.Parallel()
	t.Run("until it finishes", func(t *testing.T) {
		steps, stderr := newStepLog(), newBlockingWriter(t)
		p := spawnShell(t, "echo last >&2", transport.WithObserver(steps), transport.WithStderr(stderr), transport.WithDrainTimeout(time.Hour))
		if steps.waitForStep(t, "exit"); p.State() != child.StateExitedDraining {
			t.Errorf("the state is %v", p.State())
		}
		stderr.unblock()
		if exit := callWithTimeout(t, p.Exit); !exit.Drained || stderr.String() != "last\n" {
			t.Errorf("the exit is %+v, and the writer has %q", exit, stderr)
		}
		steps.assertOrder(t, "exit stderr-eof publish", "warn-drain")
	})
	t.Run("of its own generation only", func(t *testing.T) {
		steps := newStepLog()
		earlier := spawnShell(t, "echo earlier >&2", transport.WithObserver(steps),
			transport.WithStderr(newBlockingWriter(t)), transport.WithDrainTimeout(time.Hour))
		steps.waitForStep(t, "exit")
		exit := callWithTimeout(t, spawnShell(t, "echo later >&2").Exit)
		if !exit.Drained || !slices.Equal(exit.Stderr, []string{"later"}) || earlier.State() != child.StateExitedDraining {
			t.Errorf("the later exit is %+v, and the earlier process is %v", exit, earlier.State())
		}
	})
}

func TestDrainRule3BlockedReaderIsClosedWithWarning(t *testing.T) {
	t.Parallel()
	var log transport.LockedBuffer
	steps := newStepLog()
	p := spawnShell(t, daemonScript+"printf unfinished >&2; exit 4", withLogOutput(&log), transport.WithObserver(steps),
		transport.WithDaemonsKept(), transport.WithDrainTimeout(300*time.Millisecond))
	openNextProcess(t, p)
	writeLine(t, p, "go")
	if exit := assertExit(t, p, 4, child.OutcomeCrashed); exit.Drained || !slices.Equal(exit.Stderr, []string{"unfinished"}) {
		t.Errorf("the exit is %+v", exit)
	}
	assertWarningCount(t, &log, 1)
	steps.assertOrder(t, "exit flush-timeout warn-drain publish", "stderr-eof")
}

func TestDrainRule4ResultDoesNotDependOnDrain(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name, ending string
		stop         bool
		code         int
		outcome      child.Outcome
	}{
		{"clean exit", "exit 0", false, 0, child.OutcomeClean},
		{"exit code", "exit 42", false, 42, child.OutcomeCrashed},
		{"signal", "kill -KILL \"$$\"", false, -1, child.OutcomeCrashed},
		{"intentional stop", "wait", true, -1, child.OutcomeTerminated},
	} {
		for drain, drained := range map[string]bool{"drained": true, "timed out": false} {
			t.Run(test.name+"/"+drain, func(t *testing.T) {
				t.Parallel()
				options := []transport.Option{transport.WithDrainTimeout(time.Hour)}
				if !drained {
					options = []transport.Option{transport.WithStderr(newBlockingWriter(t)), transport.WithDrainTimeout(300 * time.Millisecond), withLogOutput(new(transport.LockedBuffer))}
				}
				p := spawnShell(t, `printf '\033[31mred\033[0m\n' >&2; sleep 100 >&- 2>&- & echo $!; read go; `+test.ending, options...)
				grandchild := openNextProcess(t, p)
				if writeLine(t, p, "go"); test.stop {
					requireNoError(t, callWithTimeout(t, p.Abort))
				}
				if exit := assertExit(t, p, test.code, test.outcome); exit.Drained != drained || !slices.Equal(exit.Stderr, []string{"red"}) {
					t.Errorf("the exit is %+v", exit)
				}
				if err, crashed := p.Wait(), test.outcome == child.OutcomeCrashed; (err != nil) != crashed || transport.IsRetryableError(err) != crashed {
					t.Errorf("Wait returns %v", err)
				}
				grandchild.assertExits(t)
			})
		}
	}
}
