package transport

import (
	"bytes"
	"strings"
	"sync"
	"unicode"

	"github.com/ordain-go/ordain/internal/terminal"
)

const (
	maxTailLineCount = 50
	maxTailLineSize  = 2 << 10
	truncationSuffix = "..."
)

// A lineSplitter splits a stream into lines of bounded length. A nil one does nothing.
type lineSplitter struct {
	maxLineSize int
	emit        func(line []byte)
	partial     []byte
}

func (s *lineSplitter) writeBytes(data []byte) {
	for s != nil && len(data) > 0 {
		line, rest, terminated := bytes.Cut(data, []byte{'\n'})
		// One byte past the limit shows that the line was truncated.
		s.partial = append(s.partial, line[:min(len(line), s.maxLineSize+1-len(s.partial))]...)
		if data = rest; terminated {
			s.endLine()
		}
	}
}

func (s *lineSplitter) flushLine() {
	if s != nil && len(s.partial) > 0 {
		s.endLine()
	}
}

func (s *lineSplitter) endLine() {
	line := bytes.TrimSuffix(s.partial, []byte{'\r'})
	if len(line) > s.maxLineSize {
		line = append(line[:s.maxLineSize], truncationSuffix...)
	}
	s.emit(line)
	s.partial = s.partial[:0]
}

// A tail keeps the last lines of a stream.
type tail struct {
	mu        sync.Mutex
	splitter  lineSplitter
	ring      [][]byte
	lineCount int
}

func (t *tail) init() {
	t.splitter = lineSplitter{maxLineSize: maxTailLineSize, emit: func(line []byte) {
		if len(t.ring) < maxTailLineCount {
			t.ring = append(t.ring, nil)
		}
		slot := &t.ring[t.lineCount%maxTailLineCount]
		*slot = append((*slot)[:0], line...)
		t.lineCount++
	}}
}

func (t *tail) writeBytes(data []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.splitter.writeBytes(data)
}

// getLines returns the sanitized lines, oldest first, including an unterminated one.
func (t *tail) getLines() (lines []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.splitter.flushLine()
	for i := t.lineCount - len(t.ring); i < t.lineCount; i++ {
		lines = append(lines, sanitizeLine(string(t.ring[i%maxTailLineCount])))
	}
	return lines
}

func stripEscapeSequences(line []byte) []byte {
	stripped, _ := terminal.AppendStripped(nil, line) // an incomplete sequence is dropped
	return stripped
}

// sanitizeLine removes the sequences and characters that a terminal would interpret.
func sanitizeLine(line string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return ' '
		case r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)):
			return -1
		}
		return r
	}, string(stripEscapeSequences([]byte(line))))
}
