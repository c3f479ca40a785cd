package transport

import (
	"os"
	"sync"
	"sync/atomic"
)

// input is the child's stdin.
type input struct {
	file *os.File
	tap  *lineSplitter
	// writeMu is held for a whole write, which may be in two parts.
	writeMu sync.Mutex

	mu         sync.Mutex
	writeCount int // writes in progress or waiting for writeMu
	closing    bool

	unreadCount atomic.Int64 // bytes in the pipe when it was closed
}

func (in *input) init(file *os.File, tap *lineSplitter) { in.file, in.tap = file, tap }

var errStdinClosed = &os.PathError{Op: "write", Path: "stdin", Err: os.ErrClosed}

func (in *input) Write(b []byte) (int, error) {
	if !in.beginWrite() {
		return 0, errStdinClosed
	}
	defer in.endWrite()
	return in.writeParts(b, nil)
}

// writeParts writes first and then second, with no other write between them. It requires beginWrite.
func (in *input) writeParts(first, second []byte) (n int, err error) {
	in.writeMu.Lock()
	defer in.writeMu.Unlock()
	// The tap comes first, so that a request is logged before its response.
	in.tap.writeBytes(first)
	in.tap.writeBytes(second)
	if n, err = in.file.Write(first); err != nil || second == nil {
		return n, err
	}
	more, err := in.file.Write(second)
	return n + more, err
}

func (in *input) beginWrite() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.closing {
		in.writeCount++
	}
	return !in.closing
}

func (in *input) endWrite() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.writeCount--; in.writeCount == 0 && in.closing {
		in.close()
	}
}

// closeWhenIdle refuses new writes, and closes the pipe after the last one in progress.
func (in *input) closeWhenIdle() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.closing = true; in.writeCount == 0 {
		in.close()
	}
}

// close also fails any write that is blocked.
func (in *input) close() {
	withDescriptor(in.file, func(fd uintptr) { in.unreadCount.Store(int64(countUnreadBytes(fd))) })
	_ = in.file.Close()
}

// withDescriptor calls use with the descriptor of file, unless file is nil or closed.
func withDescriptor(file *os.File, use func(fd uintptr)) {
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Control(use)
	}
}
