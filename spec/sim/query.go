package sim

import (
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// ListAcceptableEvents returns the events that could be accepted now, then the armed timers.
// A test of an event's fields, or a guard call, counts as one that can pass.
func (m *Machine) ListAcceptableEvents() (events []*spec.Event) {
	if !m.started || m.err != nil {
		return nil
	}
	for _, dispatch := range m.spec.Program.Dispatches {
		isEnabled := func(table *spec.Table) bool {
			cell := m.findActiveCell(table)
			return cell != nil && m.Holds(cell.BuildEnabled())
		}
		if event := dispatch.Event; m.IsArmed(event) || !event.Timer && !event.Internal && slices.ContainsFunc(dispatch.Tables, isEnabled) {
			events = append(events, event)
		}
	}
	return events
}

// HasHandler reports whether an active state has a handler for the event.
func (m *Machine) HasHandler(event *spec.Event) bool {
	return slices.ContainsFunc(m.spec.Program.Dispatches[event.Index].Tables, func(table *spec.Table) bool { return m.findActiveCell(table) != nil })
}

// WouldAccept reports whether Send would accept the event now, and takes no
// step. Conditions then read the given fields, until the next step.
func (m *Machine) WouldAccept(event *spec.Event, with machine.Fields) bool {
	_, err := m.bindInput(event, with, nil)
	m.step = machine.Step{} // for the guards' answers
	return err == nil && m.started && m.selectExternal(event) == ""
}

// SetArgs stores the arguments that other code passed to action, for conditions to read.
func (m *Machine) SetArgs(action *spec.Action, args machine.Fields) error {
	if _, err := m.bindValues("argument", action.Args, args); err != nil {
		return fmt.Errorf("%s: %w", action.Name, err)
	}
	return nil
}

// Equal reports whether two machines of one spec have the same configuration,
// history, params, vars, and running timers and tasks.
func (m *Machine) Equal(other *Machine) bool {
	differs := func(d *spec.Decl) bool { return m.GetValue(d) != other.GetValue(d) }
	return m.started == other.started && slices.Equal(m.env.Slots, other.env.Slots) && slices.Equal(m.env.Running, other.env.Running) &&
		!slices.ContainsFunc(m.spec.Params, differs) && !slices.ContainsFunc(m.spec.Vars, differs)
}
