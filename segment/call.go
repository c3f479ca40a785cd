package segment

import (
	"bufio"
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
)

// maxLineSize exceeds the size of any message that a helper sends, in bytes.
const maxLineSize = 16 << 20

// A Call is a hooked shell's offer to report on its script.
type Call struct {
	// Hello has the script and its segments, or the reason why it runs untracked.
	Hello Message

	conn     io.Writer
	lines    *bufio.Scanner
	report   Report
	answered bool
}

// serveCall reads a helper's hello, and declines the script unless handle accepts it.
func serveCall(conn io.ReadWriter, handle func(*Call)) {
	call := &Call{conn: conn, lines: bufio.NewScanner(conn)}
	call.lines.Buffer(nil, maxLineSize)
	var err error
	if call.Hello, err = call.readMessage(); err == nil {
		handle(call)
	}
	_ = call.sendReply(false) // the helper may have timed out
}

func (c *Call) sendReply(ok bool) error {
	if c.answered {
		return errors.New("the call has already been accepted or declined")
	}
	c.answered = true
	return writeJSONLine(c.conn, Reply{ok})
}

func (c *Call) readMessage() (m Message, err error) {
	if !c.lines.Scan() {
		return m, cmp.Or(c.lines.Err(), io.ErrUnexpectedEOF)
	}
	if err := json.Unmarshal(c.lines.Bytes(), &m); err != nil {
		return m, err
	}
	return m, c.report.Add(m)
}

// Accept has the script tracked, and returns its report once it has ended. If
// onMessage is not nil it receives each message, including Hello. The script does not wait for it.
//
// An untracked script's report ends at Hello, with no status. If the helper
// disconnects, Accept returns the report so far and an error.
func (c *Call) Accept(onMessage func(Message)) (*Report, error) {
	m, err := c.Hello, c.sendReply(true)
	if err != nil && len(c.report.Results) > 0 && c.report.Code == nil {
		c.report.Untracked, c.report.Results = "the router answered too late", nil
		m.Reason, m.Segments = c.report.Untracked, nil
	}
	for {
		if onMessage != nil {
			onMessage(m)
		}
		if c.report.Code != nil || len(c.report.Results) == 0 {
			return &c.report, nil
		}
		if m, err = c.readMessage(); err != nil {
			return &c.report, fmt.Errorf("segment: the helper's report is incomplete: %w", err)
		}
	}
}
