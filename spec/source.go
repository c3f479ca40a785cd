package spec

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A Pos is a position in a spec file. Lines and columns count from 1, and columns
// count characters.
type Pos struct {
	File         string
	Line, Column int
}

func (p Pos) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// FormatFileLine returns the position without its column.
func (p Pos) FormatFileLine() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// A source is the text of a spec file.
type source struct {
	file       string
	text       []rune
	lineStarts []int // where each line starts in text
}

func newSource(file, text string) *source {
	s := &source{file: file, text: []rune(text), lineStarts: make([]int, 1, 1+strings.Count(text, "\n"))}
	for i, r := range s.text {
		if isLineBreak(r) && (r != '\r' || i+1 == len(s.text) || s.text[i+1] != '\n') {
			s.lineStarts = append(s.lineStarts, i+1)
		}
	}
	return s
}

// isLineBreak follows the YAML parser, whose line numbers must match ours.
func isLineBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}

func (s *source) newPos(line, column int) Pos { return Pos{s.file, max(line, 1), max(column, 1)} }

func (s *source) findOffset(p Pos) int {
	if p.Line > len(s.lineStarts) {
		return len(s.text)
	}
	return min(s.lineStarts[p.Line-1]+p.Column-1, len(s.text))
}

func (s *source) findPos(offset int) Pos {
	line, _ := slices.BinarySearch(s.lineStarts, offset+1)
	return s.newPos(line, offset-s.lineStarts[line-1]+1)
}

// formatExcerpt returns the line at p, truncated if it is long, and a line with a caret under p.
func (s *source) formatExcerpt(p Pos) string {
	const maxContext = 100
	offset := s.findOffset(p)
	from, to := offset, offset
	for from > 0 && offset-from < maxContext && !isLineBreak(s.text[from-1]) {
		from--
	}
	for to < len(s.text) && to-offset < maxContext && !isLineBreak(s.text[to]) {
		to++
	}
	if from == to {
		return ""
	}
	indent := strings.Map(func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}, string(s.text[from:offset]))
	return replaceUnprintable(string(s.text[from:to])) + "\n" + indent + "^"
}

// replaceUnprintable replaces control characters, which a terminal would interpret.
func replaceUnprintable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\t' || unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
