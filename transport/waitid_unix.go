//go:build linux || darwin

package transport

import (
	"syscall"
	"unsafe"
)

// waitid is the only call that can wait for a child without reaping it. No
// library exposes the status that it returns.
func waitid(pid, options int) (info siginfo, errno syscall.Errno) {
	const byPID = 1
	_, _, errno = syscall.Syscall6(syscall.SYS_WAITID, byPID, uintptr(pid), uintptr(unsafe.Pointer(&info)), uintptr(options), 0, 0)
	return info, errno
}
