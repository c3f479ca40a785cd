package transport

import (
	"context"
	"io"
	"sync"
)

const (
	// maxQueueSize is how much of a stream a Relay buffers for a slow consumer.
	maxQueueSize = 64 << 20
	// readAheadSize is how much input a Relay buffers if it need not detect the EOF early.
	readAheadSize = 256 << 10
	blockSize     = 64 << 10
)

// A block's queued bytes are data[start:end]. Blocks are pooled, since fresh memory costs more than the copy.
type block struct {
	start, end int
	data       []byte
}

var blockPool = sync.Pool{New: func() any { return &block{data: make([]byte, blockSize)} }}

// A byteQueue is a queue of bytes with one consumer.
type byteQueue struct {
	limit  int           // the size at which producers block
	copied chan struct{} // closed when copyTo returns

	mu           sync.Mutex
	changed      sync.Cond
	blocks       []*block
	size         int
	unterminated bool // the last byte appended is not a line feed
	ended        bool // EOF follows the queued bytes
	closed       bool // bytes are discarded, so that producers never block
}

func newByteQueue(limit int) *byteQueue {
	q := &byteQueue{limit: limit, copied: make(chan struct{})}
	q.changed.L = &q.mu
	return q
}

// updateState applies change under the lock, and wakes all waiters.
func (q *byteQueue) updateState(change func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change()
	q.changed.Broadcast()
}

// Write waits for capacity and appends data. It never fails.
func (q *byteQueue) Write(data []byte) (int, error) {
	q.waitForCapacity()
	q.appendBytes(data)
	return len(data), nil
}

func (q *byteQueue) waitForCapacity() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.size >= q.limit {
		q.changed.Wait()
	}
}

// appendBytes adds data even if the queue is full.
func (q *byteQueue) appendBytes(data []byte) { q.updateState(func() { q.appendLocked(data) }) }

func (q *byteQueue) appendLocked(data []byte) {
	for len(data) > 0 && !q.closed {
		if len(q.blocks) == 0 || q.blocks[len(q.blocks)-1].end == blockSize {
			q.blocks = append(q.blocks, blockPool.Get().(*block))
		}
		last := q.blocks[len(q.blocks)-1]
		n := copy(last.data[last.end:], data)
		last.end, q.size, q.unterminated, data = last.end+n, q.size+n, data[n-1] != '\n', data[n:]
	}
}

// peekBytes waits for bytes and returns the first block of them. The error is
// [io.EOF] after the last, or else that of ctx, or [io.ErrClosedPipe].
func (q *byteQueue) peekBytes(ctx context.Context) ([]byte, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.size == 0 {
		defer context.AfterFunc(ctx, func() { q.updateState(func() {}) })()
	}
	for ; ; q.changed.Wait() {
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case q.closed:
			return nil, io.ErrClosedPipe
		case q.size > 0:
			first := q.blocks[0]
			return first.data[first.start:first.end:first.end], nil
		case q.ended:
			return nil, io.EOF
		}
	}
}

// discardBytes removes count of the bytes that peek returned.
func (q *byteQueue) discardBytes(count int) {
	q.updateState(func() {
		if q.closed {
			return
		}
		q.size -= count
		first := q.blocks[0]
		if first.start += count; first.start == first.end {
			first.start, first.end, q.blocks[0], q.blocks = 0, 0, nil, q.blocks[1:]
			blockPool.Put(first)
		}
	})
}

// takeAll removes and returns the queued bytes, and removes the EOF.
func (q *byteQueue) takeAll() (data []byte) {
	q.updateState(func() {
		for _, b := range q.blocks {
			data = append(data, b.data[b.start:b.end]...)
		}
		q.blocks, q.size, q.ended = nil, 0, false
	})
	return data
}

func (q *byteQueue) markEnd() { q.updateState(func() { q.ended = true }) }

// discardAll removes the queued bytes and all later ones.
func (q *byteQueue) discardAll() { q.updateState(func() { q.closed, q.blocks, q.size = true, nil, 0 }) }

func (q *byteQueue) getSize() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.size
}

func (q *byteQueue) isFull() bool { return q.getSize() >= q.limit }

// copyTo writes the queue to w, up to its EOF or the first failure.
func (q *byteQueue) copyTo(w io.Writer) {
	defer close(q.copied)
	defer q.discardAll()
	for w != nil {
		chunk, err := q.peekBytes(context.Background())
		if err != nil {
			return
		}
		if _, err := w.Write(chunk); err != nil {
			return
		}
		q.discardBytes(len(chunk))
	}
}

// A priorityWriter appends each write on a new line, even if the queue is full.
// It is for the relay's own diagnostics, which must not block or be lost.
type priorityWriter struct {
	queue  *byteQueue
	prefix string
}

func (w priorityWriter) Write(line []byte) (int, error) {
	w.queue.updateState(func() {
		if w.queue.unterminated {
			w.queue.appendLocked([]byte("\n"))
		}
		w.queue.appendLocked(append([]byte(w.prefix), line...))
	})
	return len(line), nil
}
