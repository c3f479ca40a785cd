package segment

import (
	"context"
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/machine/report"
)

// A Report accumulates the messages about one script. The zero value is ready for [Report.Add].
type Report struct {
	Script string
	// Untracked says why the script ran untracked, and is otherwise empty.
	Untracked string
	Results   []Result
	// Lossy is set if output past [MaxOutput] was omitted.
	Lossy bool
	// Code is nil until the shell has exited.
	Code   *int
	Timing Timing

	validator  *report.Machine
	outputSize int // bytes reported so far
}

// A Result is what one segment did.
type Result struct {
	Source string
	// Began is false for a segment that was skipped, or has not been reached.
	Began bool
	// Code is nil until it has ended.
	Code   *int
	Timing Timing
	// Output is what reached stdout and stderr while it ran, from any process.
	// Bytes that are not UTF-8 appear as U+FFFD.
	Output []byte
}

// Add applies the next message. One that is out of order, or would take the output
// past [MaxOutput], is refused and changes nothing.
func (r *Report) Add(m Message) error {
	if err := r.validateMessage(m); err != nil {
		return err
	}
	switch m.Type {
	case Hello:
		r.Script, r.Untracked, r.Timing = m.Script, m.Reason, m.Timing
		for _, source := range m.Segments {
			r.Results = append(r.Results, Result{Source: source})
		}
	case Begin:
		r.Results[m.Index].Began, r.Results[m.Index].Timing = true, m.Timing
	case Output:
		r.appendOutput(&r.Results[m.Index].Output, m.Data)
	case End:
		r.Results[m.Index].Code, r.Results[m.Index].Timing = m.Code, m.Timing
	case Lossy:
		r.Lossy = true
	case Done:
		r.Code, r.Timing = m.Code, m.Timing
	}
	return nil
}

func (r *Report) appendOutput(output *[]byte, data string) {
	// append grows by a quarter, and would allocate five times the final size.
	if len(data) > cap(*output)-len(*output) {
		*output = slices.Grow(*output, max(len(data), min(7*len(*output), MaxOutput-r.outputSize)))
	}
	*output = append(*output, data...)
	r.outputSize += len(data)
}

func (r *Report) validateMessage(m Message) error {
	ctx := context.Background()
	if r.validator == nil {
		r.validator = report.New(nil)
		if err := r.validator.Start(ctx); err != nil {
			return err
		}
	}
	if m.Code == nil && (m.Type == End || m.Type == Done) {
		return fmt.Errorf(`message of type %q has no status "c"`, m.Type)
	}
	switch m.Type {
	case Hello:
		if m.Version != Protocol {
			return fmt.Errorf(`hello has version "v" %d, expected %d`, m.Version, Protocol)
		}
		return r.validator.FireHello(ctx, len(m.Segments))
	case Begin:
		return r.validator.FireBegin(ctx, m.Index)
	case Output:
		if len(m.Data) > MaxOutput-r.outputSize {
			return fmt.Errorf("reported output is %d bytes, expected at most %d", r.outputSize+len(m.Data), MaxOutput)
		}
		return r.validator.FireOutput(ctx, m.Index)
	case End:
		return r.validator.FireEnd(ctx, m.Index)
	case Lossy:
		return r.validator.FireLossy(ctx)
	case Done:
		return r.validator.FireDone(ctx)
	}
	return fmt.Errorf("unknown message type %.40q", m.Type)
}
