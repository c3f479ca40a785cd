package proxy

import (
	"os/exec"
	"syscall"
)

// setParentDeathSignal has the kernel kill cmd when the thread that starts it exits. A Go
// thread lives as long as the process, unless a goroutine locks it and then returns.
func setParentDeathSignal(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
}
