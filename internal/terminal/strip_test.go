package terminal_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/internal/terminal"
)

func TestStrippingDoesNotDependOnChunkSize(t *testing.T) {
	longLine := strings.Repeat("x", 9000)
	for text, expected := range map[string]string{
		"\x1b[1;31mred\x1b(B\x1b[m\n":                     "red\n",
		"\x1b]0;✳ title\aé\x1b]2;title\x1b\\b":            "éb",
		"\x1b]8;;file:///a\x1b\\link\x1b]8;;\x1b\\":       "link",
		"\x1bkwindow\x1b\\text":                           "text",
		"\x1b[2K\r\x1b[?25l50%":                           "\r50%",
		"\x1b\x1b\xff":                                    "\xff",
		"\x1b]unterminated\nerror: disk full\a\n":         "\x1b]unterminated\nerror: disk full\a\n",
		"\x1b]" + longLine:                                "\x1b]" + longLine,
		"only the last sequence is incomplete\x1b]0;titl": "only the last sequence is incomplete",
	} {
		for _, chunkSize := range []int{1, 2, 7, len(text)} {
			var stripped, incomplete []byte
			for chunk := range slices.Chunk([]byte(text), chunkSize) {
				stripped, incomplete = terminal.AppendStripped(stripped, slices.Concat(incomplete, chunk))
			}
			if string(stripped) != expected {
				t.Errorf("%.50q in chunks of %d: got %.50q, expected %.50q", text, chunkSize, stripped, expected)
			}
		}
	}
}
