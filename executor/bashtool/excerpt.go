//go:build unix

package bashtool

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// An excerpt is the first and last bytes of an output. They may overlap.
type excerpt struct {
	head, tail []byte
	totalSize  int
}

func getPrefix(data []byte, size int) []byte { return data[:min(size, len(data))] }
func getSuffix(data []byte, size int) []byte { return data[max(len(data)-size, 0):] }

// appendExcerpt appends next, and retains at least limit bytes of each end if both excerpts have them.
func (e *excerpt) appendExcerpt(next excerpt, limit int) {
	if len(e.head) == e.totalSize {
		e.head = append(e.head, getPrefix(next.head, limit-len(e.head))...)
	}
	if len(next.tail) < next.totalSize {
		e.tail = e.tail[:0]
	}
	if e.tail = append(e.tail, getSuffix(next.tail, limit)...); len(e.tail)/2 > limit {
		e.tail = append(e.tail[:0], getSuffix(e.tail, limit)...)
	}
	e.totalSize += next.totalSize
}

// shrinkTo frees all but size bytes of each end.
func (e *excerpt) shrinkTo(size int) {
	e.head, e.tail = bytes.Clone(getPrefix(e.head, size)), bytes.Clone(getSuffix(e.tail, size))
}

// formatText returns up to size bytes, with a count in place of the rest. It does not split a character.
func (e *excerpt) formatText(size int) string {
	if missingSize := e.totalSize - len(e.head); e.totalSize <= size && missingSize <= len(e.tail) {
		return replaceBinary(slices.Concat(e.head, getSuffix(e.tail, missingSize)))
	}
	headSize, tail := min(size/2, len(e.head)-1), getSuffix(e.tail, size-size/2)
	for range utf8.UTFMax - 1 {
		if headSize > 0 && !utf8.RuneStart(e.head[headSize]) {
			headSize--
		}
		if len(tail) > 0 && !utf8.RuneStart(tail[0]) {
			tail = tail[1:]
		}
	}
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", replaceBinary(e.head[:headSize]), e.totalSize-headSize-len(tail), replaceBinary(tail))
}

// replaceBinary puts a question mark for each byte that is not text. With U+FFFD
// and JSON's escapes, binary output would grow up to sixfold.
func replaceBinary(data []byte) string {
	var text strings.Builder
	text.Grow(len(data))
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 || r < ' ' && !strings.ContainsRune("\t\n\r", r) {
			r = '?'
		}
		text.WriteRune(r)
		data = data[size:]
	}
	return text.String()
}
