//go:build !linux

package transport

import (
	"os"
	"time"
)

const readerCheckInterval = 500 * time.Millisecond

// waitForReaderClose returns true once file is a pipe or socket whose other end
// has closed, or false once stop is closed.
func waitForReaderClose(file *os.File, stop <-chan struct{}) (closed bool) {
	if info, err := file.Stat(); err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 {
		return false
	}
	for ticks := time.Tick(readerCheckInterval); !closed; {
		select {
		case <-ticks:
			withDescriptor(file, func(fd uintptr) { closed = isReaderClosed(fd) })
		case <-stop:
			return false
		}
	}
	return true
}

// reopenForReading returns nil, since only Linux can open a pipe again.
func reopenForReading(*os.File) *os.File { return nil }

// countUnreadBytes returns zero, since the write end of a pipe does not report its contents here.
func countUnreadBytes(uintptr) int { return 0 }
