package check

import (
	"encoding/json/v2"
	"fmt"
	"strings"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// A Kind is a category of failure.
type Kind string

// The kinds of failure.
const (
	PropertyFailure Kind = "property"  // a property is false
	Load            Kind = "load"      // an upgrade refuses a stored instance
	Unhandled       Kind = "unhandled" // a fact can arrive where no transition takes it
	Overflow        Kind = "overflow"  // a queue of a system can exceed its capacity
	DeadEnd         Kind = "dead-end"  // the machine can be stuck in a state that is not final
	Range           Kind = "range"     // a value can leave its range
	Loop            Kind = "loop"      // `always` transitions or raised events can repeat forever
)

// A Failure is a violation, with a run that shows it.
type Failure struct {
	Kind     Kind
	Property *spec.Property // for a PropertyFailure
	Pos      spec.Pos
	Message  string
	// Rule is the violating transition, or the one that led to the failing state. It may be nil.
	Rule *spec.Rule

	// Trace is a shortest run whose last step shows the failure. A failed
	// `reachable` has none.
	Trace []machine.Step
	// Call is the index of the offending action in the last step, or -1.
	Call int
	// Cycle, for `leads to`, starts and ends in the last state of Trace. It is
	// empty if the machine can stay in that state without a step.
	Cycle []machine.Step
	// Upgrades has, for the proof of an upgrade, the steps of Trace that change the version.
	Upgrades []UpgradePoint
	// Also has the other positions that fail in the same way.
	Also []Diagnostic
}

// String describes the failure, with one line for each step.
func (f Failure) String() string {
	var parts []string
	if f.Property != nil {
		parts = append(parts, fmt.Sprintf("%s: property %q fails\n    %s", f.Pos.FormatFileLine(), f.Property.Title, f.Property.Sentence))
	} else {
		parts = append(parts, fmt.Sprintf("%s: %s", f.Pos.FormatFileLine(), f.Kind))
	}
	if len(f.Trace) > 0 {
		format := FormatTrace
		if f.Trace[0].ID != "" {
			format = FormatSequence
		}
		parts = append(parts, format(f.labelUpgrades(), f.Call, f.Cycle))
	}
	footer := "    " + f.Message
	if f.Rule != nil {
		footer = fmt.Sprintf("    %s: transition `%s`\n%s", f.Rule.Pos.FormatFileLine(), f.Rule, footer)
	}
	for _, also := range f.Also {
		footer += "\n    also " + also.String()
	}
	return strings.Join(append(parts, footer), "\n\n")
}

// MarshalJSON writes the failure with its steps as trace lines.
func (f Failure) MarshalJSON() ([]byte, error) {
	type upgradePoint struct {
		Step int    `json:"step"`
		From string `json:"from"`
		To   string `json:"to"`
	}
	out := struct {
		Kind       Kind           `json:"kind"`
		Property   string         `json:"property,omitempty"`
		Message    string         `json:"message"`
		Position   string         `json:"position"`
		Transition string         `json:"transition,omitempty"`
		Trace      []machine.Step `json:"trace"`
		Cycle      []machine.Step `json:"cycle,omitempty"`
		Upgrades   []upgradePoint `json:"upgrades,omitempty"`
		Also       []Diagnostic   `json:"also,omitempty"`
	}{Kind: f.Kind, Message: f.Message, Position: f.Pos.FormatFileLine(), Trace: f.Trace, Cycle: f.Cycle, Also: f.Also}
	out.Upgrades = mapItems(f.Upgrades, func(p UpgradePoint) upgradePoint { return upgradePoint{p.Step, p.From.Pos.File, p.To.Pos.File} })
	if f.Property != nil {
		out.Property = f.Property.Title
	}
	if f.Rule != nil {
		out.Transition = f.Rule.Pos.FormatFileLine()
	}
	return json.Marshal(out)
}
