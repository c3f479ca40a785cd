package transport

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// waitForReaderClose returns true once file is a pipe, socket or terminal whose
// other end has closed, or false once stop is closed.
func waitForReaderClose(file *os.File, stop <-chan struct{}) bool {
	// A duplicate, so that the poll does not delay a Close of file.
	duplicate := -1
	withDescriptor(file, func(fd uintptr) { duplicate, _ = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if duplicate < 0 {
		return false
	}
	defer func() { _ = unix.Close(duplicate) }()
	var stopPipe [2]int
	if unix.Pipe2(stopPipe[:], unix.O_CLOEXEC) != nil {
		return false
	}
	defer func() { _ = unix.Close(stopPipe[0]) }()
	go func() {
		<-stop
		_ = unix.Close(stopPipe[1])
	}()
	// With no events requested, poll reports only POLLERR and POLLHUP.
	fds := []unix.PollFd{{Fd: int32(duplicate)}, {Fd: int32(stopPipe[0])}}
	for {
		if _, err := unix.Poll(fds, -1); !errors.Is(err, unix.EINTR) {
			return fds[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
		}
	}
}

// reopenForReading returns a new read end of a pipe, or nil on failure.
func reopenForReading(pipe *os.File) (reader *os.File) {
	withDescriptor(pipe, func(fd uintptr) { reader, _ = os.Open(fmt.Sprint("/proc/self/fd/", fd)) })
	return reader
}

// countUnreadBytes returns the size of the data in a pipe, given either end.
func countUnreadBytes(fd uintptr) int {
	count, _ := unix.IoctlGetUint32(int(fd), unix.TIOCINQ) // zero on failure
	return int(count)
}
