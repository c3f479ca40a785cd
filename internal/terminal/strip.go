// Package terminal removes terminal escape sequences from a process's output.
package terminal

import (
	"bytes"

	"github.com/charmbracelet/x/ansi"
)

// maxSequenceSize bounds the text that one unterminated sequence can delay.
const maxSequenceSize = 8 << 10

// AppendStripped appends text to destination without its escape sequences. If text
// ends inside a sequence, it returns that part as incomplete. An ESC that starts
// no sequence within its line is kept, so that binary output cannot hide what follows.
//
// [ansi.Strip] has no such bound, and it ends a window title at the byte 0x9C
// inside a UTF-8 character such as ✳.
func AppendStripped(destination, text []byte) (stripped, incomplete []byte) {
	for {
		index := bytes.IndexByte(text, ansi.ESC)
		if index < 0 {
			return append(destination, text...), nil
		}
		destination, text = append(destination, text[:index]...), text[index:]
		size, complete := measureSequence(text[:min(len(text), maxSequenceSize)])
		switch {
		case bytes.IndexByte(text[:size], '\n') >= 0 || !complete && size == maxSequenceSize:
			destination, size = append(destination, ansi.ESC), 1
		case !complete:
			return destination, text
		}
		text = text[size:]
	}
}

// measureSequence returns the size of the sequence at the start of text.
func measureSequence(text []byte) (size int, complete bool) {
	// The window title of screen and tmux is ESC k TITLE ESC \, which ECMA-48 does not define.
	if title, ok := bytes.CutPrefix(text, []byte{ansi.ESC, 'k'}); ok {
		title, _, complete = bytes.Cut(title, []byte{ansi.ESC})
		return len("\x1bk") + len(title), complete
	}
	_, _, size, state := ansi.DecodeSequence(text, ansi.NormalState, nil)
	return size, state == ansi.NormalState
}
