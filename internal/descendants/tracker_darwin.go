package descendants

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Tracker covers the process group of one child.
type Tracker struct{ leader int }

// Start starts cmd, which must be configured to lead a new session.
func Start(cmd *exec.Cmd, _ Config) (*Tracker, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &Tracker{leader: cmd.Process.Pid}, nil
}

// Terminate sends SIGTERM and SIGCONT to the group. The child must be unreaped.
func (t *Tracker) Terminate() {
	signalGroup(t.leader, syscall.SIGTERM)
	signalGroup(t.leader, syscall.SIGCONT)
}

// Kill sends SIGKILL to the group. The child must be unreaped.
func (t *Tracker) Kill() { signalGroup(t.leader, syscall.SIGKILL) }

// HasSurvivors reports whether a member of the group is running. The child must have exited.
func (t *Tracker) HasSurvivors() bool { return len(t.List()) > 0 }

// List returns the running members of the group, other than its leader.
func (t *Tracker) List() (running []Descendant) {
	const zombieState = 5                                               // SZOMB in sys/proc.h
	members, _ := unix.SysctlKinfoProcSlice("kern.proc.pgrp", t.leader) // a group that cannot be read counts as empty
	for _, member := range members {
		if pid := int(member.Proc.P_pid); pid != t.leader && member.Proc.P_stat != zombieState {
			running = append(running, Descendant{pid, unix.ByteSliceToString(member.Proc.P_comm[:])})
		}
	}
	return running
}

// Release has nothing to free.
func (*Tracker) Release() {}
