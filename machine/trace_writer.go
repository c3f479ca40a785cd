package machine

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"
)

const (
	// writeTimeout is how long a step waits for its line to be written.
	writeTimeout = time.Second
	// maxBufferedBytes bounds the lines that are held for a stalled writer.
	maxBufferedBytes = 64 << 20
)

// A TraceWriter is an [Observer] that writes a JSON Lines trace. Several
// instances can share one; give each an ID to tell their lines apart.
//
// A step normally waits until its line is written. If that takes a second, the
// writer counts as stalled: steps continue, and their lines are buffered until it
// has caught up.
type TraceWriter struct {
	writer   io.Writer
	canStall bool

	mu            sync.Mutex
	lines         []queuedLine // the first is being written
	bufferedBytes int
	stalled       bool
	err           error
}

type queuedLine struct {
	text    []byte
	written chan struct{} // made when a caller waits
}

// JSONLines returns an observer that writes each step to w in one call to Write.
func JSONLines(w io.Writer) *TraceWriter { return &TraceWriter{writer: w, canStall: canStall(w)} }

// canStall reports whether a write may wait for a reader. One that cannot needs no
// goroutine of its own, which would cost more than the write.
func canStall(w io.Writer) bool {
	switch w := w.(type) {
	case *bytes.Buffer, *strings.Builder:
		return false
	case *os.File:
		info, err := w.Stat()
		return err != nil || !info.Mode().IsRegular()
	}
	return w != io.Discard
}

// Observe writes the step. A failed write, or more than 64 MiB of buffered lines,
// is logged and ends the trace, since a trace with a gap could not be verified.
func (t *TraceWriter) Observe(ctx context.Context, step Step) {
	text, err := step.MarshalJSON()
	written, isFirst := t.enqueueLine(ctx, append(text, '\n'), err)
	if isFirst && (t.canStall || t.writeFirstLine(ctx)) {
		go t.writeLines(ctx)
	}
	if written == nil {
		return
	}
	timeout := time.NewTimer(writeTimeout)
	defer timeout.Stop()
	select {
	case <-written:
	case <-timeout.C:
		t.mu.Lock()
		defer t.mu.Unlock()
		if !t.stalled && len(t.lines) > 0 {
			t.stalled = true
			go slog.WarnContext(ctx, "trace writer is stalled; buffering lines", "timeout", writeTimeout) // the log may share the writer
		}
	}
}

// enqueueLine returns the channel that the caller should wait on, if any. If the
// line is first in the queue, the caller must start writing.
func (t *TraceWriter) enqueueLine(ctx context.Context, text []byte, err error) (written <-chan struct{}, isFirst bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.err != nil {
		return nil, false
	}
	if t.bufferedBytes > maxBufferedBytes {
		err = fmt.Errorf("the writer is more than %d MiB behind", maxBufferedBytes>>20)
	}
	if t.err = err; err != nil {
		go logTraceError(ctx, err) // the log may share the writer
		return nil, false
	}
	t.lines, t.bufferedBytes = append(t.lines, queuedLine{text: text}), t.bufferedBytes+len(text)
	if isFirst = len(t.lines) == 1; !t.stalled && (t.canStall || !isFirst) {
		written = t.watchLastLineLocked()
	}
	return written, isFirst
}

// watchLastLineLocked returns a channel that is closed when the last queued line is written.
func (t *TraceWriter) watchLastLineLocked() <-chan struct{} {
	last := &t.lines[len(t.lines)-1]
	if last.written == nil {
		last.written = make(chan struct{})
	}
	return last.written
}

func (t *TraceWriter) writeLines(ctx context.Context) {
	for more := true; more; {
		more = t.writeFirstLine(ctx)
	}
}

// writeFirstLine writes and removes the first queued line, and reports whether there are more.
func (t *TraceWriter) writeFirstLine(ctx context.Context) (more bool) {
	t.mu.Lock()
	text := t.lines[0].text
	t.mu.Unlock()
	err := t.writeLine(text)
	if err != nil {
		logTraceError(ctx, err)
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	removedCount := 1
	if err != nil {
		t.err, removedCount = err, len(t.lines)
	}
	for _, line := range t.lines[:removedCount] {
		if t.bufferedBytes -= len(line.text); line.written != nil {
			close(line.written)
		}
	}
	clear(t.lines[:removedCount])
	if t.lines = t.lines[removedCount:]; len(t.lines) == 0 {
		t.lines, t.stalled = nil, false
	}
	return t.lines != nil
}

// writeLine turns a panic in the writer into an error, since a caller may not be on this goroutine to recover it.
func (t *TraceWriter) writeLine(text []byte) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("the writer panicked: %v", value)
		}
	}()
	_, err = t.writer.Write(text)
	return err
}

func logTraceError(ctx context.Context, err error) {
	slog.ErrorContext(ctx, "trace ended: write failed", "error", err)
}

// Flush waits until the lines so far are written, and returns [TraceWriter.Err] or the error of ctx.
func (t *TraceWriter) Flush(ctx context.Context) error {
	t.mu.Lock()
	var written <-chan struct{}
	if len(t.lines) > 0 {
		written = t.watchLastLineLocked()
	}
	t.mu.Unlock()
	if written != nil {
		select {
		case <-written:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return t.Err()
}

// Err returns the error that ended the trace, if any.
func (t *TraceWriter) Err() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.err
}
