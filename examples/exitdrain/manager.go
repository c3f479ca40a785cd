// Package exitdrain is a hand-written process manager, and three faulty variants.
// It does not import ordain; its tests check it against exit-drain.yaml.
package exitdrain

import (
	"io"
	"time"
)

const (
	drainTimeout = time.Second
	tailSize     = 4 << 10
)

// A Manager reports how child processes exit.
type Manager struct {
	// Warn is called if draining stderr times out, as when a grandchild holds it open.
	Warn func()
	// Publish receives a child's exit code and the tail of its stderr.
	Publish func(code int, stderr string)
}

// Supervise waits for the child to exit, then up to a second for EOF on its
// stderr, and publishes the result.
func (m Manager) Supervise(child Child) {
	tail := readTail(child.Stderr)
	code := child.Wait()
	m.Publish(code, m.drainStderr(child, tail))
}

func (m Manager) drainStderr(child Child, tail <-chan string) string {
	select {
	case text := <-tail:
		return text
	case <-time.After(drainTimeout):
		m.Warn()
		child.Stderr.Close() // which unblocks the reader
		return <-tail
	}
}

// readTail reads in the background until EOF, and then sends the last tailSize bytes.
func readTail(stderr io.ReadCloser) <-chan string {
	tail := make(chan string, 1)
	go func() {
		defer stderr.Close()
		var buffer tailWriter
		_, _ = io.Copy(&buffer, stderr) // after an error, report the bytes already read
		tail <- string(buffer)
	}()
	return tail
}

type tailWriter []byte

func (w *tailWriter) Write(p []byte) (int, error) {
	all := append(*w, p...)
	*w = all[max(len(all)-tailSize, 0):]
	return len(p), nil
}
