package view

import (
	"fmt"
	"io"

	"github.com/ordain-go/ordain/spec/verify"
)

// MaxSteps is the maximum step count of a page's trace.
const MaxSteps = 1_000_000

type traceData struct {
	Name    string   `json:"name"`
	Summary string   `json:"summary"`
	Notes   []string `json:"notes,omitempty"`
	Run     *run     `json:"run"`
}

// SetTrace replays JSON Lines for the page to step through. Failing steps are
// shown on the page. It returns an error if trace is invalid, as [verify.Replay]
// does, or is longer than [MaxSteps].
func (p *Page) SetTrace(name string, trace io.Reader) error {
	return p.setTraceWithLimit(name, trace, MaxSteps)
}

func (p *Page) setTraceWithLimit(name string, trace io.Reader, maxSteps int) error {
	r := newRun()
	summary, err := p.replayTrace(stepLimitReader{trace, r, maxSteps}, r)
	if r.countRows() > maxSteps {
		return fmt.Errorf("the trace exceeds the page's limit of %d steps; filter it by id, or truncate it", maxSteps)
	}
	if err != nil {
		return err
	}
	text := formatCount(r.countRows(), "step") + " of " + formatCount(len(r.IDs), "instance")
	if len(r.Failures) > 0 {
		text += "; " + formatCount(len(r.Failures), "failing step")
	}
	if len(r.SkippedRows) > 0 {
		text += fmt.Sprintf("; %d not verified", len(r.SkippedRows))
	}
	p.data.Trace = &traceData{Name: name, Summary: text, Notes: summary.Notes, Run: r}
	return nil
}

// replayTrace adds each step of trace to r, with its failure.
func (p *Page) replayTrace(trace io.Reader, r *run) (verify.Summary, error) {
	if p.system == nil {
		return verify.ReplayAll(p.spec, trace, func(f verify.Frame) {
			r.addFailure(f)
			r.addFrame(p.spec, f)
		})
	}
	builder := newSystemRunBuilder(p.system, r)
	defer builder.finishRun()
	return verify.ReplayAllSystem(p.system, trace, func(f verify.SystemFrame) {
		r.addFailure(f.Frame)
		builder.addFrame(f)
	})
}

// addFailure records any failure of f, which is the next frame.
func (r *run) addFailure(f verify.Frame) {
	if f.Failure == nil {
		return
	}
	result := newStepFailure(f.Failure.Message, f.Failure.Property, f.Failure.Rule, f.Failure.ActionIndex)
	if f.Diverges() {
		result.Expected = &outcome{Actions: f.Expected.Calls(), Refusal: formatRefusal(f.Expected)}
	}
	r.Failures[r.countRows()] = result
}

// A stepLimitReader returns io.EOF once run has more than maxSteps rows.
type stepLimitReader struct {
	trace    io.Reader
	run      *run
	maxSteps int
}

func (r stepLimitReader) Read(p []byte) (int, error) {
	if r.run.countRows() > r.maxSteps {
		return 0, io.EOF
	}
	return r.trace.Read(p)
}
