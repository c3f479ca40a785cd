// Package sim interprets a spec's lowered program, one step at a time. It implements
// `ordain sim`, and it is the oracle that generated machines are tested against.
//
// Make an instance with [New], call [Machine.Start], and give it each event with
// [Machine.Send]. [Script] and [Trace] read such inputs from text.
//
// There is no clock and no goroutine: a timer fires, and a task ends, when the
// caller names the timer or the outcome.
package sim

import (
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/core"
	"github.com/ordain-go/ordain/spec"
)

// A Machine is one interpreted instance of a spec.
type Machine struct {
	// Listener, if set, is called during each step.
	Listener StepListener
	// AnswerGuard, if set, answers the guard calls for which the input has no answer.
	AnswerGuard func(*spec.Guard) bool

	spec    *spec.Spec
	env     spec.Env
	started bool
	err     error

	// These belong to the running step.
	step       machine.Step
	varsBefore []int
	selection  core.Selection[*spec.Transition]
	transition *spec.Transition
	raised     core.RaisedQueue[[]int]
	loops      spec.LoopDetector
	answers    answerSource

	// These hold the lists of the steps that the machine returns.
	fields  listArena[machine.Field]
	actions listArena[string]
}

// New returns an instance that has not started.
func New(s *spec.Spec) *Machine {
	m := &Machine{spec: s, varsBefore: make([]int, len(s.Vars))}
	m.env = spec.Env{
		Slots:   slices.Clone(s.Program.InitialSlots),
		Values:  s.ListDefaults(),
		Running: make([]bool, len(s.Events)+len(s.Timers)),
	}
	if len(s.Guards) > 0 {
		m.env.CallGuard = m.callGuard
	}
	return m
}

// Clone returns an independent copy without a Listener or an AnswerGuard.
func (m *Machine) Clone() *Machine {
	clone := New(m.spec)
	clone.CopyFrom(m)
	return clone
}

// Reset returns the machine to the state that [New] gives, and keeps its memory, Listener and AnswerGuard.
func (m *Machine) Reset() {
	m.started, m.err, m.transition = false, nil, nil
	copy(m.env.Slots, m.spec.Program.InitialSlots)
	clear(m.env.Running)
	for i, d := range m.spec.Decls {
		m.env.Values[i] = d.Default
	}
}

// CopyFrom gives the machine the state of source, which must run the same spec. Unlike Clone, it does not allocate.
func (m *Machine) CopyFrom(source *Machine) {
	m.started, m.err = source.started, source.err
	copy(m.env.Slots, source.env.Slots)
	copy(m.env.Values, source.env.Values)
	copy(m.env.Running, source.env.Running)
}

// GetSpec returns the spec that the machine runs.
func (m *Machine) GetSpec() *spec.Spec { return m.spec }

// GetState returns the deepest state that contains every active leaf, or nil before the start.
func (m *Machine) GetState() *spec.State {
	if !m.started {
		return nil
	}
	return m.spec.States[m.spec.Program.Chart.GetState(m.env.Slots)]
}

// GetActiveStates returns the active leaves in document order, or nil before the start.
func (m *Machine) GetActiveStates() (leaves []*spec.State) {
	if !m.started {
		return nil
	}
	for _, leaf := range m.spec.Program.Chart.ListLeaves(m.env.Slots) {
		leaves = append(leaves, m.spec.States[leaf])
	}
	return leaves
}

// IsActive reports whether state is in the configuration.
func (m *Machine) IsActive(state *spec.State) bool { return m.started && m.env.IsActive(state) }

// HasEnded reports whether the machine is in a top-level final state.
func (m *Machine) HasEnded() bool { return m.started && m.spec.States[m.env.Slots[0]].IsTerminal() }

// GetValue returns the value of a param or var, or the latest value of a field or argument.
func (m *Machine) GetValue(d *spec.Decl) int { return m.env.Values[d.Slot] }

// SetValue replaces the value of a param or var, between steps.
func (m *Machine) SetValue(d *spec.Decl, n int) { m.env.Values[d.Slot] = n }

// Holds reports whether a condition is true now. A nil one is.
func (m *Machine) Holds(condition *spec.Expr) bool { return condition.Holds(&m.env) }

// IsArmed reports whether the timer could fire next.
func (m *Machine) IsArmed(timer *spec.Event) bool { return timer.Timer && m.env.Running[timer.Index] }

// IsRunning reports whether an outcome of the task could arrive next.
func (m *Machine) IsRunning(task *spec.Task) bool { return m.env.Running[task.Succeeded.Index] }

// GetTransition returns the transition that the step is taking or took last, or nil if it has taken none.
func (m *Machine) GetTransition() *spec.Transition { return m.transition }

// Err returns the error with which a step failed: a [*machine.RangeError], a
// [*machine.OverflowError] or [machine.ErrLoop].
func (m *Machine) Err() error { return m.err }

// Apply runs the step that a trace line or a script line describes, with its guards' answers.
func (m *Machine) Apply(input machine.Step) (machine.Step, error) {
	switch {
	case input.Restored:
		return m.Restore(input)
	case input.IsStart():
		return m.runStartStep(input.Params, input.Guards)
	}
	return m.runEventStep(input.Event, input.With, input.Guards)
}

// Start runs the start step. Omitted params keep their defaults. It fails,
// without starting, on an unknown param or a value that does not fit.
func (m *Machine) Start(params machine.Fields) (machine.Step, error) {
	return m.runStartStep(params, nil)
}

func (m *Machine) runStartStep(params machine.Fields, answers []machine.Answer) (machine.Step, error) {
	if m.started {
		return machine.Step{}, machine.AlreadyStarted
	}
	params, err := m.loadAnswers(answers, m.spec.Params, params)
	if err != nil {
		return machine.Step{}, err
	}
	traced, err := m.bindInRange("param", m.spec.Params, params)
	if err != nil {
		return machine.Step{}, err
	}
	m.started = true
	m.beginStep(machine.Step{Params: traced})
	start := m.spec.Program.Start
	m.notifyTransition(start)
	m.runPhase(start, core.Move)
	m.runPhase(start, core.Enter)
	m.runToCompletion()
	return m.endStep(), nil
}

// Send runs the step for an event or a timer's firing. Omitted fields keep their
// defaults, and a field with the name of a guard is its answer. A refusal is a
// step, not an error, and so is a step that fails. The errors are for unknown
// names and values of the wrong kind.
func (m *Machine) Send(name string, with machine.Fields) (machine.Step, error) {
	return m.runEventStep(name, with, nil)
}

func (m *Machine) runEventStep(name string, with machine.Fields, answers []machine.Answer) (machine.Step, error) {
	event := m.spec.FindEvent(name)
	if event == nil {
		return machine.Step{}, newUnknownNameError("event or timer", name, m.spec.Program.Chart.ListEventNames[uint16]())
	}
	if !m.started {
		return machine.Step{}, machine.NotStarted
	}
	traced, err := m.bindInput(event, with, answers)
	if err != nil {
		return machine.Step{}, fmt.Errorf("%s: %w", name, err)
	}
	m.beginStep(machine.Step{Event: event.Name, With: traced})
	if reason := m.selectExternal(event); reason != "" {
		m.step.Refused, m.step.Reason = true, reason
	} else {
		m.takeSelected(m.spec.Program.Dispatches[event.Index])
		m.runToCompletion()
	}
	return m.endStep(), nil
}

func (m *Machine) bindInput(event *spec.Event, with machine.Fields, answers []machine.Answer) (traced machine.Fields, err error) {
	if with, err = m.loadAnswers(answers, event.Fields, with); err != nil {
		return nil, err
	}
	return m.bindValues("field", event.Fields, with)
}
