//go:build unix

package proxy

import (
	"fmt"
	"os"
	"syscall"
)

// GetStatus returns a process's status as a shell would give it: 128 plus its number for a fatal signal.
func GetStatus(state *os.ProcessState) int {
	if s, ok := getFatalSignal(state); ok {
		return 128 + int(s)
	}
	return state.ExitCode()
}

func getFatalSignal(state *os.ProcessState) (syscall.Signal, bool) {
	if state == nil {
		return 0, false
	}
	wait, ok := state.Sys().(syscall.WaitStatus)
	return wait.Signal(), ok && wait.Signaled()
}

// Exit ends this program with the child's status, or by the signal that killed the child.
func Exit(state *os.ProcessState) {
	if s, ok := getFatalSignal(state); ok {
		// Go's runtime handles many signals itself, so exec a shell that raises it.
		_ = syscall.Exec("/bin/sh", []string{"sh", "-c", fmt.Sprintf(`ulimit -c 0; kill -%d "$$"; exit %d`, s, GetStatus(state))}, nil)
	}
	os.Exit(GetStatus(state))
}
