//go:build linux || darwin

package transport

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

var brokenPipeErrors []error

// hasWriter reports whether a process has the write end of pipe open. It is false if pipe is closed.
func hasWriter(pipe *os.File) (found bool) {
	conn, err := pipe.SyscallConn()
	if err != nil {
		return false
	}
	err = conn.Control(func(fd uintptr) {
		polled := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		_, err := unix.Poll(polled, 0)
		for errors.Is(err, unix.EINTR) {
			_, err = unix.Poll(polled, 0)
		}
		found = err == nil && polled[0].Revents&unix.POLLHUP == 0
	})
	return found && err == nil
}

// readAvailable appends the bytes that are in pipe to buffer, without blocking.
func readAvailable(pipe *os.File, buffer *bytes.Buffer) (readErr error) {
	// It exceeds any pipe's capacity, so it truncates only a writer that outlives the child.
	const limit = 16 << 20
	conn, err := pipe.SyscallConn()
	if err != nil {
		return err
	}
	err = conn.Control(func(fd uintptr) {
		for totalSize := 0; totalSize < limit; {
			buffer.Grow(minReadSize)
			available := buffer.AvailableBuffer()
			n, err := syscall.Read(int(fd), available[:cap(available)])
			switch {
			case n > 0:
				buffer.Write(available[:n])
				totalSize += n
			case err == nil || errors.Is(err, syscall.EAGAIN):
				return
			case !errors.Is(err, syscall.EINTR):
				readErr = os.NewSyscallError("read", err)
				return
			}
		}
	})
	return cmp.Or(err, readErr)
}
