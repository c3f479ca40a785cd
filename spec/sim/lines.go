package sim

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLineSize is the longest line of a script or a trace, in bytes.
const MaxLineSize = 64 << 20

// findEncodingError returns the error for a line whose file was saved in an unsupported form, or nil.
func findEncodingError(line []byte) error {
	switch {
	case bytes.ContainsRune(line, 0):
		return errors.New("the line holds NUL bytes, as UTF-16 does; save the whole file as UTF-8")
	case bytes.ContainsRune(line, '\r'):
		return errors.New("lines end in a bare carriage return; save the file with LF or CRLF")
	case bytes.HasPrefix(line, []byte("\ufeff")):
		return errors.New("the line starts with a byte order mark, as where files were joined; remove it")
	}
	return nil
}

// readBufferSize is the most input that one read takes.
const readBufferSize = 256 << 10

// A decodingReader converts text with a byte order mark to UTF-8 without one.
type decodingReader struct {
	raw     *bufio.Reader
	decoded *transform.Reader
}

func newDecodingReader(r io.Reader) decodingReader {
	raw := bufio.NewReaderSize(r, readBufferSize)
	return decodingReader{raw, transform.NewReader(raw, unicode.BOMOverride(transform.Nop))}
}

// Read continues while that cannot block, because the transformer returns only a few lines at a time.
func (r decodingReader) Read(p []byte) (total int, err error) {
	for isReady := true; isReady && err == nil && total < len(p); isReady = r.raw.Buffered() >= utf8.UTFMax {
		var n int
		n, err = r.decoded.Read(p[total:])
		total += n
	}
	return total, err
}

// A lineReader splits text into lines, after any byte order mark.
type lineReader struct {
	scanner      *bufio.Scanner
	chunk        []byte // the unread lines of the scanner's token
	number       int
	unterminated bool // the input ends in this chunk's only line, with no line break
	ended        bool
	searched     int
}

func newLineReader(r io.Reader) *lineReader {
	l := &lineReader{scanner: bufio.NewScanner(newDecodingReader(r))}
	l.scanner.Buffer(make([]byte, readBufferSize), MaxLineSize+len("\n"))
	l.scanner.Split(l.splitChunk)
	return l
}

// splitChunk returns all the complete lines in data as one token.
func (l *lineReader) splitChunk(data []byte, atEOF bool) (int, []byte, error) {
	// Without the offset, a long line would be searched from its start after every read.
	l.unterminated = bytes.IndexByte(data[l.searched:], '\n') < 0
	end := len(data)
	if !l.unterminated {
		end = bytes.LastIndexByte(data, '\n') + 1
	} else if !atEOF || end == 0 {
		l.searched = end
		return 0, nil, nil
	}
	l.searched = 0
	return end, data[:end], nil
}

// readBufferedLine is readLine without reading input. It returns nil if no line is buffered.
func (l *lineReader) readBufferedLine() []byte {
	for len(l.chunk) > 0 {
		var line []byte
		line, l.chunk, _ = bytes.Cut(l.chunk, []byte("\n"))
		l.number++
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			return line
		}
	}
	return nil
}

// readLine returns the next line that is neither blank nor a comment, trimmed and
// valid until the next call. After any error it returns [io.EOF].
func (l *lineReader) readLine() ([]byte, error) {
	for !l.ended {
		if line := l.readBufferedLine(); line != nil {
			return line, nil
		}
		if l.scanner.Scan() {
			l.chunk = l.scanner.Bytes()
			continue
		}
		l.number++
		l.ended = true
		if err := l.scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			return nil, fmt.Errorf("the line is longer than %d MiB", MaxLineSize>>20)
		} else if err != nil {
			return nil, err
		}
	}
	return nil, io.EOF
}
