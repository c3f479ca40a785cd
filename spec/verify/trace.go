package verify

import (
	"errors"
	"fmt"
	"io"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// ErrEmpty reports a trace with no step to verify.
var ErrEmpty = errors.New("the trace has no steps to verify")

// A LineError is the first line of a trace that fails verification or is invalid.
type LineError struct {
	Line int
	Err  error // a [*Failure] if the line fails verification
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

// Unwrap returns Err.
func (e *LineError) Unwrap() error { return e.Err }

// A Summary describes a trace that conforms to its spec.
type Summary struct {
	Steps, Instances int
	// Notes has the result of [Verifier.ListNotes], and a note if the last line is truncated.
	Notes []string
}

// Trace reads JSON Lines until EOF and verifies each as [Verifier.VerifyStep] does.
// The error is a [*LineError], or else it is or wraps [ErrEmpty].
func Trace(s *spec.Spec, r io.Reader) (Summary, error) {
	v := New(s)
	return readTrace(r, func(step *machine.Step, _ int) error { return v.verifyStep(step) }, v.buildSummary)
}

// SystemTrace is [Trace] for a system.
func SystemTrace(system *spec.System, r io.Reader) (Summary, error) {
	v := NewSystem(system)
	return readTrace(r, func(step *machine.Step, _ int) error { return v.VerifyStep(*step) }, v.buildSummary)
}

func visitSteps(steps []machine.Step, verifyStep func(step *machine.Step, line int) error) error {
	for i, step := range steps {
		if err := verifyStep(&step, i+1); err != nil {
			return &LineError{Line: i + 1, Err: err}
		}
	}
	return nil
}

func readTrace(r io.Reader, verifyStep func(step *machine.Step, line int) error, buildSummary func() Summary) (Summary, error) {
	trace, truncatedLine := sim.NewTrace(r), 0
	var step machine.Step // outside the loop, because it escapes
	for {
		var err error
		switch step, err = trace.Next(); {
		case err == nil:
			err = verifyStep(&step, trace.GetLineNumber())
		case errors.Is(err, sim.ErrCutOff):
			// Continue, because the next call returns any read error that caused the truncation.
			truncatedLine, err = trace.GetLineNumber(), nil
		case errors.Is(err, io.EOF):
			return completeSummary(buildSummary(), truncatedLine)
		}
		if err != nil {
			return Summary{}, &LineError{Line: trace.GetLineNumber(), Err: err}
		}
	}
}

func completeSummary(summary Summary, truncatedLine int) (Summary, error) {
	switch {
	case summary.Steps == 0 && truncatedLine > 0:
		return Summary{}, fmt.Errorf("%w: %w", ErrEmpty, sim.ErrCutOff)
	case summary.Steps == 0:
		return Summary{}, ErrEmpty
	}
	if truncatedLine > 0 {
		summary.Notes = append(summary.Notes, fmt.Sprintf("line %d: %v", truncatedLine, sim.ErrCutOff))
	}
	return summary, nil
}
