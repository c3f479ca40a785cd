package transport

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// DefaultMaxLine is the default size limit of a line that [Lines] reads.
const DefaultMaxLine = 64 << 20

// ErrLineTooLong is wrapped by the error for a line past the limit. The line is
// skipped, and the next read continues after it.
var ErrLineTooLong = errors.New("line too long")

var newline, carriageReturn, byteOrderMark = []byte("\n"), []byte("\r"), []byte("\ufeff")

// Lines frames a process's stdio as lines, for JSON-RPC peers.
type Lines struct {
	p           *Process
	source      io.Reader
	maxLineSize int
	logBanners  bool

	buffer       []byte
	start, end   int  // the unread range of buffer
	searchedSize int  // bytes after start that have no line break
	skipping     bool // the rest of a line over maxLineSize is being discarded

	writeMutex      sync.Mutex
	writeBuffer     []byte
	partialWriteErr error // set once a line has been partially written
}

// A LineOption configures [Process.Lines].
type LineOption func(*Lines)

// WithMaxLine sets the longest line to read, in bytes.
func WithMaxLine(limit int) LineOption { return func(l *Lines) { l.maxLineSize = max(limit, 0) } }

// WithBannersLogged sends lines that are not a JSON object or array, such as a
// wrapper's banner, to the log and not to the reader. Terminal escape sequences
// on a message's line, such as one that sets the window title, are removed.
func WithBannersLogged() LineOption { return func(l *Lines) { l.logBanners = true } }

// Lines returns a line layer. It reads ahead, so create one, and from then on do
// not call the process's own Read.
func (p *Process) Lines(options ...LineOption) *Lines {
	l := &Lines{p: p, source: p, maxLineSize: DefaultMaxLine}
	for _, option := range options {
		option(l)
	}
	return l
}

// ReadLine returns the next line without its LF or CRLF. The bytes are valid until
// the next call, and only one goroutine may read at a time. A timeout loses nothing.
//
// After the last line the error is [io.EOF]. A peer that has closed its stdout
// cannot respond, so that also begins the graceful shutdown.
func (l *Lines) ReadLine() ([]byte, error) {
	for {
		line, err := l.readRawLine()
		if err != nil || !l.logBanners {
			return line, err
		}
		// Some runtimes begin stdout with this mark, which would make the first message invalid JSON.
		line = bytes.TrimPrefix(line, byteOrderMark)
		message := line
		// JSON cannot contain a raw ESC, so this removes only what a terminal-aware wrapper has added.
		if bytes.IndexByte(line, ansi.ESC) >= 0 {
			message = bytes.TrimPrefix(bytes.TrimSpace(stripEscapeSequences(line)), byteOrderMark)
		}
		if isMessage(message) {
			return message, nil
		}
		if text := bytes.TrimSpace(line); len(text) > 0 {
			l.p.logMessage(context.Background(), slog.LevelInfo, "stdout has a line that is not JSON",
				slog.String("line", l.p.redactLine(sanitizeLine(string(text[:min(len(text), maxTailLineSize)])))))
		}
	}
}

func isMessage(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) > 0 && (line[0] == '{' || line[0] == '[') &&
		jsontext.Value(line).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func (l *Lines) readRawLine() ([]byte, error) {
	for {
		unread := l.buffer[l.start:l.end]
		if i := bytes.IndexByte(unread[l.searchedSize:], '\n'); i >= 0 {
			line, skipped := bytes.TrimSuffix(unread[:l.searchedSize+i], carriageReturn), l.skipping
			l.start, l.searchedSize, l.skipping = l.start+l.searchedSize+i+1, 0, false
			if !skipped {
				return l.checkLineSize(line)
			}
			continue
		}
		l.searchedSize = len(unread)
		if l.skipping || len(unread)-len("\r") > l.maxLineSize {
			l.start, l.searchedSize = l.end, 0
			if !l.skipping {
				l.skipping = true
				return l.checkLineSize(unread)
			}
		}
		if err := l.fillBuffer(); errors.Is(err, io.EOF) {
			return l.readLastLine()
		} else if err != nil {
			return nil, err
		}
	}
}

// readLastLine returns a final line that has no line break, and after that io.EOF.
func (l *Lines) readLastLine() ([]byte, error) {
	line := l.buffer[l.start:l.end]
	if l.start, l.searchedSize = l.end, 0; len(line) > 0 {
		return l.checkLineSize(bytes.TrimSuffix(line, carriageReturn))
	}
	l.p.beginClose()
	return nil, io.EOF
}

func (l *Lines) checkLineSize(line []byte) ([]byte, error) {
	if len(line) > l.maxLineSize {
		return nil, fmt.Errorf("%w: %s wrote a line of more than %d bytes", ErrLineTooLong, l.p.getCommandName(), l.maxLineSize)
	}
	return line[:len(line):len(line)], nil
}

// fillBuffer reads once, after growing or compacting the buffer.
func (l *Lines) fillBuffer() error {
	const initialSize = 4 << 10
	unread := l.buffer[l.start:l.end]
	switch full := l.end == len(l.buffer); {
	case full && (len(l.buffer) < maxReadSize || len(unread) > len(l.buffer)/2) && len(l.buffer)-maxReadSize < l.maxLineSize:
		size := max(2*len(l.buffer), initialSize)
		if size >= max(l.maxLineSize, maxReadSize) { // the longest line and one more read are the required capacity
			size = l.maxLineSize + maxReadSize
		}
		l.buffer = make([]byte, size)
		fallthrough
	case full || len(unread) == 0:
		l.start, l.end = 0, copy(l.buffer, unread)
	}
	n, err := l.source.Read(l.buffer[l.end:])
	l.end += n
	return err
}

// WriteLine writes line and a line break atomically: any number of goroutines may
// call it. After a partial write the peer could not parse the next line, so every
// later call fails too.
func (l *Lines) WriteLine(line []byte) error {
	if bytes.IndexByte(line, '\n') >= 0 {
		return errors.New("line contains a line feed")
	}
	// Counted from here, so that Close also flushes the lines that wait for writeMutex.
	if !l.p.in.beginWrite() {
		return errStdinClosed
	}
	defer l.p.in.endWrite()
	l.writeMutex.Lock()
	defer l.writeMutex.Unlock()
	if l.partialWriteErr != nil {
		return l.partialWriteErr
	}
	lineBreak := newline
	if len(line) < maxReadSize { // a copy costs less than a second system call
		l.writeBuffer = append(append(l.writeBuffer[:0], line...), '\n')
		line, lineBreak = l.writeBuffer, nil
	}
	n, err := l.p.in.writeParts(line, lineBreak)
	if err != nil && n > 0 {
		l.partialWriteErr = fmt.Errorf("an earlier line was partially written: %w", err)
	}
	return err
}

// SetReadDeadline sets the deadline for ReadLine, as for a [net.Conn].
func (l *Lines) SetReadDeadline(t time.Time) error { return l.p.SetReadDeadline(t) }

// SetWriteDeadline sets the deadline for WriteLine, as for a [net.Conn].
func (l *Lines) SetWriteDeadline(t time.Time) error { return l.p.SetWriteDeadline(t) }
