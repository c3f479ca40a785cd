//go:build linux || darwin

package descendants

import "syscall"

func signalGroup(leader int, signal syscall.Signal) {
	// To kill(2), 0 is the caller's own group and -1 is every process.
	if leader > 1 {
		_ = syscall.Kill(-leader, signal) // it fails only if no member can be signalled, which the caller's timeouts cover
	}
}
