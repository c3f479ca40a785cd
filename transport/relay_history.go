package transport

import "bytes"

// maxPipeSize is the largest pipe buffer that an unprivileged process gets on Linux by default.
const maxPipeSize = 1 << 20

// An inputHistory keeps the end of what was written to a process: every line
// that may still be in its pipe, from that line's start.
type inputHistory struct {
	data      []byte
	keptSize  int  // of data after the last trim
	truncated bool // data begins inside a line, which exceeded DefaultMaxLine
}

func (h *inputHistory) appendInput(chunk []byte) {
	if h.data = append(h.data, chunk...); len(h.data) < 2*max(h.keptSize, maxPipeSize) && len(h.data) <= maxHistorySize {
		return
	}
	oldestUnread := len(h.data) - maxPipeSize
	start := bytes.LastIndexByte(h.data[:oldestUnread], '\n') + 1
	if oldestUnread-start > DefaultMaxLine {
		start, h.truncated = oldestUnread, true
	} else if start > 0 {
		h.truncated = false
	}
	h.data = h.data[:copy(h.data, h.data[start:])]
	h.keptSize = len(h.data)
}

const maxHistorySize = DefaultMaxLine + 2*maxPipeSize

// rewindInput empties the history, and returns its last unreadCount bytes, extended
// back to the start of a line. It returns false if that start is not stored.
func (h *inputHistory) rewindInput(unreadCount int) (unread []byte, complete bool) {
	start := bytes.LastIndexByte(h.data[:max(len(h.data)-unreadCount, 0)], '\n') + 1
	unread, complete = h.data[start:], start > 0 || !h.truncated
	*h = inputHistory{}
	return unread, complete
}
