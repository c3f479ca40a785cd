package transport

import (
	"bytes"
	"sync"
)

// DefaultBufferLimit is the default number of bytes that a [LockedBuffer] retains.
const DefaultBufferLimit = 1 << 20

// A LockedBuffer is a writer, for [WithStderr], that one goroutine can read
// while another writes. It retains only the last bytes written. The zero
// value is ready to use.
type LockedBuffer struct {
	// Limit is the maximum number of bytes to retain. Zero means DefaultBufferLimit.
	Limit int

	mu     sync.Mutex
	buffer bytes.Buffer
}

// Write never fails.
func (b *LockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	limit := b.Limit
	if limit <= 0 {
		limit = DefaultBufferLimit
	}
	suffix := p[max(len(p)-limit, 0):]
	b.buffer.Next(max(b.buffer.Len()+len(suffix)-limit, 0))
	b.buffer.Write(suffix)
	return len(p), nil
}

// String returns what has been written, or its last Limit bytes.
func (b *LockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
