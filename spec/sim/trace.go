package sim

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/ordain-go/ordain/machine"
)

// ErrCutOff reports a last line that its writer did not finish: it has no line
// break, and is incomplete JSON or the NUL bytes that a crash can leave.
var ErrCutOff = errors.New("the last line is cut off, as by a crash")

// A Trace reads JSON Lines, a step a line. It skips blank lines and `#` comments.
//
// It decodes the lines of each read ahead of the caller, on a second goroutine. Only Next
// reads input, and the goroutine ends by itself.
type Trace struct {
	lines  *lineReader
	batch  lineBatch
	number int
}

// NewTrace returns a trace that reads r.
func NewTrace(r io.Reader) *Trace { return &Trace{lines: newLineReader(r)} }

// GetLineNumber returns the number of the line that Next read last.
func (t *Trace) GetLineNumber() int { return t.number }

// Next returns the next step. At the end it returns [io.EOF], perhaps after [ErrCutOff].
func (t *Trace) Next() (machine.Step, error) {
	if t.batch.isEmpty() {
		text, err := t.lines.readLine()
		if t.number = t.lines.number; err != nil {
			return machine.Step{}, err
		}
		if t.lines.unterminated {
			return decodeUnterminatedLine(text)
		}
		for t.batch.resetLines(); text != nil; text = t.lines.readBufferedLine() {
			if t.batch.addLine(text, t.lines.number); t.batch.isFull() {
				break
			}
		}
		t.batch.startDecoding()
	}
	line := t.batch.takeLine()
	t.number = line.number
	return line.step, line.err
}

func decodeUnterminatedLine(line []byte) (step machine.Step, err error) {
	if line = bytes.TrimRight(line, "\x00 \t\r"); len(line) == 0 {
		return step, ErrCutOff
	}
	if err = new(stepDecoder).decodeLine(line, &step); errors.Is(err, errIncomplete) {
		err = ErrCutOff
	}
	return step, err
}

// decodeLine reads one line into step, and names the usual causes of a bad one.
func (d *stepDecoder) decodeLine(line []byte, step *machine.Step) (err error) {
	*step = machine.Step{}
	switch line[0] {
	case '[':
		return errors.New("this is a JSON array, and a trace is JSON Lines: one object a line")
	case '{':
		if err = d.decodeObject(line, step); err == nil {
			return nil
		}
		*step = machine.Step{}
	default:
		err = fmt.Errorf("a trace line is a JSON object, not %#.40q", line)
	}
	if string(line) == "{" {
		err = fmt.Errorf("%w; write each object on one line", err)
	}
	return cmp.Or(findEncodingError(line), err)
}
