package spec

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// A locator maps offsets in a scalar's value back to the file. YAML has folded
// its spaces and removed its quotes, so the two are matched character by
// character. Offsets must be requested in ascending order.
type locator struct {
	src          *source
	value        string
	escapes      bool
	valueOffset  int // bytes of value matched so far
	sourceOffset int // offset in src.text
}

func newLocator(src *source, n *node) *locator {
	l := &locator{src: src, value: n.text, escapes: n.escapes, sourceOffset: src.findOffset(n.pos)}
	if l.sourceOffset < len(src.text) && src.text[l.sourceOffset] == '&' {
		l.skipUntil(unicode.IsSpace)
	}
	if n.block {
		l.skipUntil(func(r rune) bool { return r == '|' || r == '>' })
		l.skipUntil(isLineBreak)
	}
	if n.escapes {
		l.skipUntil(func(r rune) bool { return r == '"' })
		l.sourceOffset = min(l.sourceOffset+1, len(src.text))
	}
	return l
}

func (l *locator) skipUntil(stop func(rune) bool) {
	for l.sourceOffset < len(l.src.text) && !stop(l.src.text[l.sourceOffset]) {
		l.sourceOffset++
	}
}

// findPos returns the file position of the character at offset. A line break, or the
// end of the value, maps to the position just after the preceding text.
func (l *locator) findPos(offset int) Pos {
	for i, r := range l.value[l.valueOffset:] {
		width := 0
		if !unicode.IsSpace(r) {
			width = l.seekRune(r)
		}
		if l.valueOffset+i >= offset {
			l.valueOffset += i
			return l.src.findPos(l.sourceOffset)
		}
		l.sourceOffset += width
	}
	l.valueOffset = len(l.value)
	return l.src.findPos(l.sourceOffset)
}

// seekRune advances to the source text of r, which is not a space, and returns its width.
func (l *locator) seekRune(r rune) int {
	for l.sourceOffset < len(l.src.text) {
		width, found := 1, l.src.text[l.sourceOffset] == r
		if l.escapes && l.src.text[l.sourceOffset] == '\\' {
			width, found = measureEscape(l.src.text[l.sourceOffset:])
		}
		if found {
			return width
		}
		l.sourceOffset += width
	}
	return 0
}

// measureEscape measures the escape that starts text, and reports whether it stands for
// something other than a space.
func measureEscape(text []rune) (width int, isNonSpace bool) {
	if len(text) < 2 {
		return len(text), false
	}
	digits := map[rune]int{'x': 2, 'u': 4, 'U': 8}[text[1]]
	if width = min(2+digits, len(text)); digits == 0 {
		return width, !unicode.IsSpace(text[1]) && !strings.ContainsRune("tnvfrN_LP", text[1])
	}
	code, _ := strconv.ParseInt(string(text[2:width]), 16, 32)
	if utf16.IsSurrogate(rune(code)) && len(text) >= 12 && string(text[6:8]) == `\u` {
		width = 12 // a surrogate pair in JSON
	}
	return width, !unicode.IsSpace(rune(code))
}
