package temporaltest

import "syscall"

// newProcessAttributes has the kernel kill the server if the test binary exits without closing it.
func newProcessAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
