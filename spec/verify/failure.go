package verify

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

// A Kind classifies a [Failure].
type Kind string

// The kinds of failure.
const (
	StepMismatch     Kind = "mismatch"     // the step differs from the model's
	PropertyViolated Kind = "property"     // a property is false, or pending in a final state
	StepFailed       Kind = "step-failed"  // the step has an error
	FactRefused      Kind = "fact-refused" // the host sent a fact that the machine refused
)

// A Failure is a step that does not conform to the spec. Any other error from
// this package means that the trace is invalid or unreadable.
type Failure struct {
	Kind     Kind
	ID       string // of the instance
	Message  string
	Property *spec.Property // for PropertyViolated
	Rule     *spec.Rule     // the spec's transition that produced the differing or offending part of the step; it may be nil

	// Recent has the last few steps of the instance or the system, ending with the failing one.
	Recent []machine.Step
	// ActionIndex is the index of the offending action in that step, or -1.
	ActionIndex int

	isInSystem bool
}

func (f *Failure) Error() string {
	text := f.Message
	if p := f.Property; p != nil {
		text = fmt.Sprintf("property %q fails: %s\n    %s: %s", p.Title, text, p.Pos.FormatFileLine(), p.Sentence)
	}
	if f.Rule != nil {
		text += fmt.Sprintf("\n    %s: transition `%s`", f.Rule.Pos.FormatFileLine(), f.Rule)
	}
	if f.ID != "" {
		text = fmt.Sprintf("instance %.80q: %s", f.ID, text)
	}
	return text
}

// FormatRecentSteps returns Recent as a table or, for a system, as a sequence diagram.
func (f *Failure) FormatRecentSteps() string {
	format := check.FormatTrace
	if f.isInSystem {
		format = check.FormatSequence
	}
	// The failing step is untrusted input, so replace terminal control characters.
	return strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, format(f.Recent, f.ActionIndex, nil))
}
