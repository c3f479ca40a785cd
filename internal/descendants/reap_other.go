//go:build !linux

package descendants

import "os/exec"

// Reap calls cmd.Wait for a child that has exited.
func Reap(cmd *exec.Cmd) {
	_ = cmd.Wait() // ProcessState has the result
}
