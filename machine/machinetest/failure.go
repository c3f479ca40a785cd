package machinetest

import (
	"fmt"
	"strings"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

// A Failure is a run in which a system does not conform to its spec.
type Failure struct {
	// Property is the violated property, or nil for another kind of failure.
	Property *spec.Property
	Message  string
	// Trace has each step's input or wait, the system's actions, and the model's resulting
	// state. The last step is the failing one.
	Trace []machine.Step
	// Race lists the events that fail only if they are delivered concurrently. It is nil for other failures.
	Race []string

	spec        *spec.Spec
	actionIndex int
	config      runConfig
	operations  []operation
	// isCleanupFailure is set if the only error is that Close blocked or goroutines leaked in bubble.
	isCleanupFailure bool
	bubble           bubble
}

func newFailure(s *spec.Spec, m *mismatch, trace []machine.Step) *Failure {
	f := &Failure{Message: m.message, Trace: trace, spec: s, actionIndex: m.actionIndex}
	if m.violation != nil {
		f.Property = m.violation.Property
	}
	return f
}

func newPendingFailure(s *spec.Spec, p *spec.Property, trace []machine.Step) *Failure {
	message := fmt.Sprintf("`%s` is still pending, and no timer or fair event is enabled", p.B.Text)
	return &Failure{Property: p, Message: message, Trace: trace, spec: s, actionIndex: -1}
}

// String formats the failure as `ordain check` does.
func (f *Failure) String() string {
	report := check.Failure{
		Kind: "the system does not conform to the spec", Pos: f.spec.Pos, Property: f.Property,
		Message: strings.ReplaceAll(strings.TrimSpace(f.Message), "\n", "\n    "), Trace: f.Trace, Call: f.actionIndex,
	}
	if f.Race != nil {
		report.Kind = check.Kind("the system has a race between `" + strings.Join(f.Race, "` and `") + "`")
	}
	if f.Property != nil {
		report.Pos = f.Property.Pos
	}
	return report.String()
}

// A traceEntry is an instant that has inputs or outputs, and the resulting state.
type traceEntry struct {
	instant
	modelSummary
}

// A modelSummary is what a trace shows of the model in one instant.
type modelSummary struct {
	state  string           // "" if the model failed to start
	leaves []*spec.State    // nil unless there are several
	guards []machine.Answer // the answers that the model used
}

func (s modelSummary) setState(step *machine.Step) {
	step.State = s.state
	for _, leaf := range s.leaves {
		step.States = append(step.States, leaf.Name)
	}
}

// buildTrace converts entries to steps. The interval between two entries becomes a wait step.
func buildTrace(entries []traceEntry) (trace []machine.Step) {
	var now time.Duration
	for i, entry := range entries {
		step := buildCallsStep(entry.calls)
		if entry.steps != nil {
			step = machine.Step{}
		}
		for _, reported := range entry.steps {
			for i, action := range reported.Actions {
				step.AddAction(action, getActionArgs(reported, i))
			}
		}
		step.Guards = entry.guards
		entry.setState(&step)
		switch wait := fmt.Sprint("wait ", entry.at-now); {
		case i == 0:
			step.Params = entry.inputs[0].fields
		case entry.inputs == nil:
			step.Event = wait
		case entry.at > now:
			waitStep := machine.Step{Event: wait}
			entries[i-1].setState(&waitStep)
			trace = append(trace, waitStep)
			fallthrough
		default:
			step.Event = formatConcurrentInputs(entry.inputs)
		}
		trace, now = append(trace, step), entry.at
	}
	return trace
}

func getActionArgs(step machine.Step, action int) machine.Fields {
	if action < len(step.Args) {
		return step.Args[action]
	}
	return nil
}

func formatConcurrentInputs(inputs []input) string {
	texts := make([]string, len(inputs))
	for i, in := range inputs {
		if texts[i] = in.String(); in.isLate {
			texts[i] = "(late) " + texts[i]
		} else if in.isRefused() {
			texts[i] += " (refused)"
		}
	}
	return strings.Join(texts, " || ")
}
