package segment

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"time"
)

// Protocol is the version of the messages.
const Protocol = 1

// The types of message.
const (
	Hello  = "hello" // starts a report
	Begin  = "b"
	Output = "o"
	End    = "e"
	Lossy  = "lossy" // no more output is reported; statuses continue
	Done   = "d"     // the shell has exited
)

// MaxOutput is the most output that is reported for one script, in bytes. All of it is still relayed.
const MaxOutput = 4 << 20

// A Stream says where output went.
type Stream string

// The streams.
const (
	Stdout Stream = "stdout"
	Stderr Stream = "stderr"
	Both   Stream = "both" // the two share a destination
)

// A Message is one line of a report. machine/report/report.yaml specifies their order.
type Message struct {
	Timing Timing `json:"timing,omitzero"`
	Type   string `json:"t"`

	// These are set in Hello. Thread is $ORDAIN_THREAD in a hooked shell, and
	// Reason says why a script with no Segments runs untracked.
	Version  int      `json:"v,omitzero"`
	Thread   string   `json:"thread,omitempty"`
	Script   string   `json:"script,omitempty"`
	Segments []string `json:"segments,omitempty"`
	Terminal bool     `json:"tty,omitzero"`
	Reason   string   `json:"reason,omitempty"`

	Index  int    `json:"i,omitzero"`
	Data   string `json:"d,omitempty"`
	Stream Stream `json:"s,omitempty"`
	// Code is the status in End and Done: 128 plus the signal number for a fatal signal.
	Code *int `json:"c,omitempty"`
}

// A Reply is a router's reply to Hello. Unless it is OK, the script runs untracked.
type Reply struct {
	OK bool `json:"ok"`
}

// A Timing is when a segment or a script ran. ElapsedNS comes from the monotonic clock.
type Timing struct {
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`
	ElapsedNS int64     `json:"elapsed_ns,omitzero"`
}

// writeJSONLine replaces invalid UTF-8, which a script may contain, with U+FFFD.
func writeJSONLine[T any](w io.Writer, value T) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true)), value)
}

func measureTimingSince(start time.Time) Timing {
	now := time.Now()
	return Timing{start, now, now.Sub(start).Nanoseconds()}
}
