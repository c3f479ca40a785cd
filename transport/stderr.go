package transport

import (
	"io"
	"log/slog"
	"os"
	"sync/atomic"
)

const maxDebugStderrLineSize = 8 << 10

// A stderrReader reads the child's stderr. Each process has its own, so a reader
// that outlives one generation cannot affect another.
type stderrReader struct {
	file          *os.File
	tail          tail
	writer        io.Writer
	debugSplitter *lineSplitter
	logWarning    func(message string, attr slog.Attr)

	closedEarly atomic.Bool
}

func (r *stderrReader) init(file *os.File, writer io.Writer, debugSplitter *lineSplitter, logWarning func(string, slog.Attr)) {
	r.file, r.writer, r.debugSplitter, r.logWarning = file, writer, debugSplitter, logWarning
	r.tail.init()
}

// readUntilEOF calls onDrained once all of stderr has been forwarded, unless
// closeReader was called first.
func (r *stderrReader) readUntilEOF(onDrained func()) {
	onDone := func() {
		if !r.closedEarly.Load() {
			onDrained()
		}
	}
	var forwarder *forwarder
	if r.writer != nil || r.debugSplitter != nil {
		forwarder = startForwarder(r.writer, r.debugSplitter, r.logWarning, onDone)
		defer forwarder.close()
	} else {
		defer onDone()
	}
	for buffer := readBuffer(nil).resizeAfterRead(0); ; {
		n, err := r.file.Read(buffer)
		if r.tail.writeBytes(buffer[:n]); n > 0 && forwarder != nil {
			forwarder.forwardChunk(buffer[:n])
		}
		if err != nil {
			_ = r.file.Close()
			return
		}
		buffer = buffer.resizeAfterRead(n)
	}
}

// closeReader ends readUntilEOF even if another process has the pipe open.
func (r *stderrReader) closeReader() {
	r.closedEarly.Store(true)
	_ = r.file.Close()
}
