package sim

import (
	"errors"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/core"
	"github.com/ordain-go/ordain/spec"
)

func (m *Machine) beginStep(step machine.Step) {
	m.step, m.transition = step, nil
	for i, d := range m.spec.Vars {
		m.varsBefore[i] = m.GetValue(d)
	}
}

func (m *Machine) endStep() machine.Step {
	m.step.State, m.step.States = m.spec.Program.Chart.FormatState(m.env.Slots)
	for i, d := range m.spec.Vars {
		if value := m.GetValue(d); value != m.varsBefore[i] {
			m.fields.appendItem(d.BuildField(value))
		}
	}
	if changed := m.fields.takeList(); len(changed) > 0 {
		m.step.Vars = changed
	}
	return m.step
}

// runToCompletion takes microsteps until the machine is stable or the step fails.
func (m *Machine) runToCompletion() {
	if m.loops.Reset(); !core.RunToCompletion((*stepper)(m), &m.raised) {
		m.err = machine.ErrLoop
	}
	if m.err != nil {
		m.step.Error = m.err.Error()
	}
	if m.answers.loop != nil && errors.Is(m.err, machine.ErrLoop) {
		m.step.Guards = m.answers.loop // so that the step replays as a loop too
	}
}

// A stepper is a Machine as a [core.Stepper].
type stepper Machine

func (s *stepper) TakeEventless() bool {
	m := (*Machine)(s)
	if repeated, _ := m.loops.Observe(m.raised.GetPending(), m.appendState); repeated && m.err == nil {
		m.err = machine.ErrLoop
	}
	if m.err != nil {
		m.raised.Reset()
		return false
	}
	return m.takeInternal(m.spec.Program.Eventless)
}

func (s *stepper) TakeRaised(raised core.Raised[[]int]) {
	m := (*Machine)(s)
	m.loops.RecordDequeued(raised)
	dispatch := m.spec.Program.Dispatches[raised.Event]
	for i, field := range dispatch.Event.Fields {
		m.env.Values[field.Slot] = raised.Fields[i]
	}
	m.takeInternal(dispatch)
}

func (m *Machine) takeInternal(dispatch *spec.Dispatch) (taken bool) {
	if taken = len(dispatch.Tables) > 0 && m.selectTransitions(dispatch) == ""; taken {
		m.takeSelected(dispatch)
	}
	return taken
}

// appendState appends all that the rest of the step depends on, other than the queue.
func (m *Machine) appendState(state []int) []int {
	for _, atom := range m.env.Slots {
		state = append(state, int(atom))
	}
	state = append(state, m.env.Values...)
	return append(append(state, m.answers.positions...), m.answers.callbackCount)
}

// takeSelected runs one microstep.
func (m *Machine) takeSelected(dispatch *spec.Dispatch) {
	if len(m.selection.Transitions) > 0 {
		m.transition = m.selection.Transitions[0].Code
	}
	dispatch.Accept.Run(&m.env, m.executeInstruction)
	for _, t := range m.selection.Transitions {
		m.notifyTransition(t.Code)
	}
	m.selection.Run(m.runPhase)
}

func (m *Machine) notifyTransition(t *spec.Transition) {
	if m.Listener != nil {
		m.Listener.OnTransition(m, t)
	}
}

func (m *Machine) runPhase(t *spec.Transition, phase core.Phase) {
	if m.err == nil {
		m.transition = t
		t.Phases[phase].Run(&m.env, m.executeInstruction)
	}
}

// executeInstruction runs one instruction, and reports false if the step fails.
func (m *Machine) executeInstruction(instruction spec.Instruction) bool {
	switch i := instruction.(type) {
	case *spec.Stmt:
		m.err = m.executeStatement(i)
	case spec.Observation:
		if m.Listener != nil {
			m.Listener.OnObservation(m, i)
		}
	case spec.StartTimer:
		if m.env.Running[i.Timer.Index] = true; m.Listener != nil {
			m.Listener.OnTimerStart(m, i.Timer)
		}
	case spec.CancelTimer:
		m.env.Running[i.Timer.Index] = false
	case spec.ConsumeTimer:
		m.env.Running[i.Timer.Index] = false
	case spec.ActivateTask:
		if m.env.Running[i.Task.Succeeded.Index] = true; m.Listener != nil {
			m.Listener.OnTaskStart(m, i.Task)
		}
	case spec.CancelTask:
		m.env.Running[i.Task.Succeeded.Index] = false
	case spec.FinishTask:
		m.env.Running[i.Task.Succeeded.Index] = false
	case spec.Complete:
		m.raised.Complete(i.Event.Index)
	}
	return m.err == nil
}

func (m *Machine) executeStatement(statement *spec.Stmt) error {
	var args machine.Fields
	var raisedFields []int
	for i, target := range statement.Targets {
		n, err := statement.Values[i].EvalFor(target, &m.env)
		switch {
		case err != nil:
			return err
		case statement.Raises != nil: // the event being handled may be the same one, and keeps its fields
			raisedFields = append(raisedFields, n)
		case target.Type.Kind != spec.OpaqueKind:
			if m.env.Values[target.Slot] = n; statement.Action != nil {
				args = m.fields.appendTo(args, len(statement.Targets), target.BuildField(n))
			}
		}
	}
	if statement.Action != nil {
		if m.step.Actions == nil {
			const typicalActionCount = 2
			m.step.Actions = m.actions.allocateList(typicalActionCount)
		}
		m.step.AddAction(statement.Action.Name, args)
	} else if statement.Raises != nil {
		m.raised.Raise(statement.Raises.Index, raisedFields)
	}
	return nil
}
