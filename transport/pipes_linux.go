package transport

import (
	"os"

	"golang.org/x/sys/unix"
)

// newPipe registers only the parent's end with the netpoller. [os.Pipe] registers
// both, which costs five more system calls for each pipe.
func newPipe(isChildInput bool) (parent, child *os.File, err error) {
	var fds [2]int
	if err := unix.Pipe2(fds[:], unix.O_CLOEXEC); err != nil {
		return nil, nil, os.NewSyscallError("pipe2", err)
	}
	parentFD, childFD := uintptr(fds[0]), uintptr(fds[1])
	if isChildInput {
		parentFD, childFD = childFD, parentFD
	}
	_, _ = unix.FcntlInt(parentFD, unix.F_SETFL, unix.O_NONBLOCK) // it cannot fail on an open pipe
	return os.NewFile(parentFD, "pipe"), os.NewFile(childFD, "pipe"), nil
}

// growPipeBuffer increases a busy pipe's capacity, which saves context switches.
// Each user's pipes share a quota, so idle ones keep the default.
func growPipeBuffer(pipe *os.File) {
	if conn, err := pipe.SyscallConn(); err == nil {
		// Past the quota this fails, and the pipe works as before.
		_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 4*maxReadSize) })
	}
}
