package transport

import (
	"bytes"
	"io"
	"log/slog"
	"sync"
	"time"
)

const (
	// maxForwardQueueSize bounds the bytes queued for a slow writer.
	maxForwardQueueSize = 4 << 20
	// forwardTimeout is how long a writer may block on a full queue before output is dropped.
	forwardTimeout = time.Second
)

// A forwarder runs the caller's writer and callback, which may block, on a
// goroutine other than the one that reads stderr.
type forwarder struct {
	mu    sync.Mutex
	queue bytes.Buffer
	// enqueued and dequeued each buffer one notification that queue has changed.
	enqueued, dequeued chan struct{}

	droppedSize int
	logWarning  func(string, slog.Attr)
}

func startForwarder(writer io.Writer, debugSplitter *lineSplitter, logWarning func(string, slog.Attr), onDone func()) *forwarder {
	f := &forwarder{enqueued: make(chan struct{}, 1), dequeued: make(chan struct{}, 1), logWarning: logWarning}
	go func() {
		defer onDone()
		var chunk []byte
		for range f.enqueued {
			for chunk = f.dequeueChunk(chunk); len(chunk) > 0; chunk = f.dequeueChunk(chunk) {
				if debugSplitter.writeBytes(chunk); writer == nil {
					continue
				}
				if _, err := writer.Write(chunk); err != nil {
					writer = nil
					logWarning("the stderr writer failed; further output is not forwarded", slog.Any("error", err))
				}
			}
		}
		debugSplitter.flushLine()
	}()
	return f
}

func (f *forwarder) dequeueChunk(buffer []byte) []byte {
	f.mu.Lock()
	defer f.mu.Unlock()
	signalChannel(f.dequeued)
	return append(buffer[:0], f.queue.Next(maxReadSize)...)
}

func (f *forwarder) tryEnqueue(chunk []byte) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.queue.Len() >= maxForwardQueueSize {
		return false
	}
	f.queue.Write(chunk)
	signalChannel(f.enqueued)
	return true
}

func signalChannel(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

func (f *forwarder) forwardChunk(chunk []byte) {
	for !f.tryEnqueue(chunk) {
		if f.droppedSize > 0 || !f.waitForCapacity() {
			f.droppedSize += len(chunk)
			return
		}
	}
	f.reportDrops()
}

func (f *forwarder) waitForCapacity() bool {
	select {
	case <-f.dequeued:
		return true
	case <-time.After(forwardTimeout):
		return false
	}
}

func (f *forwarder) reportDrops() {
	if f.droppedSize > 0 {
		f.logWarning("the stderr writer was blocked; output was dropped", slog.Int("bytes", f.droppedSize))
		f.droppedSize = 0
	}
}

func (f *forwarder) close() {
	f.reportDrops()
	close(f.enqueued)
}
