//go:build unix

package peers

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ordain-go/ordain/transport"
)

// newTestContext returns a context with a timeout, so that a hang fails the test.
func newTestContext(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func spawnProcess(ctx context.Context, t *testing.T, cmd *exec.Cmd) *transport.Process {
	t.Helper()
	proc, err := transport.Spawn(ctx, cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := proc.Abort(); t.Failed() {
			t.Logf("exit: %v, stderr: %q", err, proc.Exit().Stderr)
		}
	})
	return proc
}

type process struct {
	pid, parent int
	zombie      bool
}

// listProcesses runs ps, so that the check is independent of transport.
func listProcesses(t *testing.T) []process {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat=").Output()
	if err != nil {
		t.Fatalf("ps: %v", err)
	}
	var all []process
	for line := range strings.Lines(string(out)) {
		var p process
		var state string
		if _, err := fmt.Sscan(line, &p.pid, &p.parent, &state); err != nil {
			t.Fatalf("ps printed %q: %v", line, err)
		}
		p.zombie = strings.HasPrefix(state, "Z")
		all = append(all, p)
	}
	return all
}

// A tree is the pid of a child, followed by those of its descendants.
type tree []int

func listTree(t *testing.T, proc *transport.Process) tree {
	t.Helper()
	all, pids := listProcesses(t), tree{proc.Pid()}
	if !slices.ContainsFunc(all, func(p process) bool { return p.pid == proc.Pid() && !p.zombie }) {
		t.Fatalf("child %d is not running", proc.Pid())
	}
	for i := 0; i < len(pids); i++ {
		for _, p := range all {
			if p.parent == pids[i] {
				pids = append(pids, p.pid)
			}
		}
	}
	return pids
}

// assertExited requires the child to be reaped and its descendants dead. Reaping those is
// the job of init.
func (pids tree) assertExited(t *testing.T) {
	t.Helper()
	for _, p := range listProcesses(t) {
		if p.pid == pids[0] || slices.Contains(pids, p.pid) && !p.zombie {
			t.Errorf("process %+v of tree %v is still running", p, pids)
		}
	}
}

// assertCleanExit requires a clean exit without a signal.
func assertCleanExit(t *testing.T, proc *transport.Process) {
	t.Helper()
	if exit := proc.Exit(); exit.Code != 0 || exit.Signal != nil || !exit.Drained {
		t.Errorf("exit = %+v, expected code 0, no signal and stderr drained", exit)
	}
}
