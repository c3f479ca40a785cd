//go:build linux || darwin

package transport

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/ordain-go/ordain/internal/descendants"
)

// A tree is a child and its descendants.
type tree struct {
	pid             int
	parentDeathPipe descendants.ParentDeathPipe
	tracker         *descendants.Tracker

	mu sync.Mutex
	// released is set before the leader is reaped. Until then its pid cannot be reused.
	released bool
}

func startTree(cmd *exec.Cmd, config descendants.Config) (*tree, error) {
	var attr syscall.SysProcAttr
	if cmd.SysProcAttr != nil {
		attr = *cmd.SysProcAttr
	}
	// A session, and not just a group: with no terminal the child does not get the
	// host's Ctrl-C, and cannot be stopped for reading in the background.
	attr.Setsid, attr.Setpgid, attr.Pgid, attr.Foreground = true, false, 0, false
	cmd.SysProcAttr = &attr

	pipe, err := descendants.NewParentDeathPipe()
	if err != nil {
		return nil, err
	}
	tracker, err := descendants.Start(cmd, config)
	if err != nil {
		pipe.Close()
		return nil, err
	}
	pipe.Attach(cmd.Process.Pid)
	return &tree{pid: cmd.Process.Pid, parentDeathPipe: pipe, tracker: tracker}, nil
}

func (t *tree) terminate() { t.runUnlessReleased(t.tracker.Terminate) }

func (t *tree) kill() { t.runUnlessReleased(t.tracker.Kill) }

func (t *tree) release() {
	t.runUnlessReleased(func() {
		t.released = true
		t.tracker.Release()
		t.parentDeathPipe.Close()
	})
}

func (t *tree) runUnlessReleased(action func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.released {
		action()
	}
}

// hasSurvivors reports whether a descendant is running. The leader must have exited.
func (t *tree) hasSurvivors() bool { return t.tracker.HasSurvivors() }

func (t *tree) listDescendants() (running []Descendant) {
	t.runUnlessReleased(func() {
		for _, descendant := range t.tracker.List() {
			running = append(running, Descendant(descendant))
		}
	})
	return running
}

// waitForExit returns the leader's exit code, or -1, and leaves it unreaped.
func (t *tree) waitForExit() int {
	waitOnPidfd(t.pid)
	// The values of si_code, which POSIX systems share.
	const exited, killed, dumped = 1, 2, 3
	for {
		switch info, errno := waitid(t.pid, syscall.WEXITED|syscall.WNOWAIT); {
		case errno == syscall.EINTR:
		case errno != 0:
			// It has been reaped elsewhere, as happens when SIGCHLD is ignored.
			t.release()
			return -1
		case info.code == exited:
			return int(info.status)
		case info.code == killed || info.code == dumped:
			return -1
		default:
			// macOS reports a stopped child too, for as long as it is stopped.
			time.Sleep(50 * time.Millisecond)
		}
	}
}

func getFatalSignal(state *os.ProcessState) os.Signal {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return status.Signal()
	}
	return nil
}
