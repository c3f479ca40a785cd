//go:build unix

package segment

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// markPipes is this process's end of the two named pipes that [Tracker] uses.
type markPipes struct {
	dir             *tempDir
	marksFD, acksFD int
	unread          []byte
}

func openMarkPipes() (*markPipes, error) {
	dir, err := createTempDir()
	if err != nil {
		return nil, err
	}
	m := &markPipes{dir: dir, marksFD: -1, acksFD: -1}
	if m.marksFD, err = m.createPipe(marksPipe); err == nil {
		m.acksFD, err = m.createPipe(acksPipe)
	}
	if err != nil {
		m.closePipes()
		return nil, err
	}
	return m, nil
}

func (m *markPipes) createPipe(name string) (int, error) {
	path := filepath.Join(m.dir.path, name)
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return -1, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	return fd, os.NewSyscallError("open", err)
}

// getPollFD returns the descriptor that is readable when a mark is waiting. Poll ignores -1.
func (m *markPipes) getPollFD() int {
	if m == nil {
		return -1
	}
	return m.marksFD
}

// fillBuffer reads what is waiting, without blocking.
func (m *markPipes) fillBuffer() {
	var buffer [64]byte
	n, _ := unix.Read(m.marksFD, buffer[:]) // poll says when to try again
	m.unread = append(m.unread, buffer[:max(n, 0)]...)
}

// takeMark removes the next mark from the buffer. A malformed one has index 0, which begins no segment.
func (m *markPipes) takeMark() (index, status int, ok bool) {
	if m == nil {
		return 0, 0, false
	}
	line, rest, ok := bytes.Cut(m.unread, []byte{'\n'})
	if !ok {
		return 0, 0, false
	}
	m.unread = rest
	if _, err := fmt.Sscan(string(line), &index, &status); err != nil {
		return 0, 0, true
	}
	return index, status, true
}

// acknowledgeMark unblocks the script.
func (m *markPipes) acknowledgeMark() {
	_, _ = unix.Write(m.acksFD, []byte{'\n'}) // it fails only if the pipe is full, and then the script is not blocked
}

// closePipes may be called more than once, and on nil.
func (m *markPipes) closePipes() {
	if m != nil {
		_ = unix.Close(m.marksFD)
		_ = unix.Close(m.acksFD)
		m.marksFD, m.acksFD = -1, -1
		_ = m.dir.removeAll() // the script has run, and its result must not depend on this
	}
}
