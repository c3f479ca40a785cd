package transport

import "golang.org/x/sys/unix"

func isReaderClosed(fd uintptr) bool {
	// This poll reports nothing for a descriptor with no requested events.
	fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}
	_, err := unix.Poll(fds, 0)
	return err == nil && fds[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
