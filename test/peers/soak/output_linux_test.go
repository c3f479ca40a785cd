package soak

import (
	"strconv"
	"strings"
	"sync"
)

// The children print numbers with seq, so that a lost, repeated or misplaced byte shows.
// Each has seven digits.
const (
	firstNumber = 1_000_000
	lineSize    = len("1000000\n")
	maxLines    = 1_000_000
)

var getAllNumbers = sync.OnceValue(func() string {
	text := make([]byte, 0, maxLines*lineSize)
	for i := range maxLines {
		text = append(strconv.AppendInt(text, int64(firstNumber+i), 10), '\n')
	}
	return string(text)
})

// buildSeqCommand returns a command that prints n lines, from the one at an index, and those lines.
func buildSeqCommand(from, n int) (command, output string) {
	return "seq " + strconv.Itoa(firstNumber+from) + " " + strconv.Itoa(firstNumber+from+n-1), getAllNumbers()[from*lineSize : (from+n)*lineSize]
}

func (t *trial) assertEqual(name, actual, expected string) {
	t.assertPrefix(name, actual, expected, len(expected))
}

// assertPrefix checks that actual is a prefix of expected, of at least minLength bytes.
func (t *trial) assertPrefix(name, actual, expected string, minLength int) {
	if len(actual) < minLength || !strings.HasPrefix(expected, actual) {
		offset := measureCommonPrefix(actual, expected)
		t.reportError("%s has %d bytes, expected %d to %d; at byte %d it has %.200q, expected %.24q", name, len(actual), minLength, len(expected), offset, actual[offset:], expected[offset:])
	}
}

// assertEqualExceptGap allows actual to omit one range of expected, of at most maxGap bytes.
func (t *trial) assertEqualExceptGap(name, actual, expected string, maxGap int) {
	if gap := len(expected) - len(actual); gap < 0 || gap > maxGap || !strings.HasSuffix(expected, actual[measureCommonPrefix(actual, expected):]) {
		t.assertEqual(name, actual, expected)
	}
}

func measureCommonPrefix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
