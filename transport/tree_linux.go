//go:build !ordain_portable

package transport

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// waitOnPidfd waits for a child's exit on the netpoller, blocking no thread. On
// a kernel before 5.10 it returns immediately, and the caller's waitid blocks one.
func waitOnPidfd(pid int) {
	fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return
	}
	pidfd := os.NewFile(uintptr(fd), "pidfd")
	defer func() { _ = pidfd.Close() }()
	if conn, err := pidfd.SyscallConn(); err == nil {
		_ = conn.Read(func(uintptr) bool { // on failure, the caller's waitid blocks
			info, errno := waitid(pid, syscall.WEXITED|syscall.WNOWAIT|syscall.WNOHANG)
			return errno != 0 || info.signo != 0
		})
	}
}
