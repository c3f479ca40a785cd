package sim

import (
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// selectExternal selects the transitions for an event from the host, or returns why it is refused.
func (m *Machine) selectExternal(event *spec.Event) machine.Reason {
	switch {
	case m.err != nil:
		return machine.Failed
	case m.HasEnded():
		return machine.Ended
	case event.Internal:
		return machine.InternalEvent
	}
	dispatch := m.spec.Program.Dispatches[event.Index]
	for _, precondition := range dispatch.Preconditions {
		if !m.Holds(precondition.Condition) {
			return precondition.Reason
		}
	}
	if reason := m.selectTransitions(dispatch); !event.Timer {
		return reason
	}
	return ""
}

// selectTransitions fills m.selection, and returns why it is empty if it is.
func (m *Machine) selectTransitions(dispatch *spec.Dispatch) machine.Reason {
	m.selection.Reset()
	clear(m.answers.memo)
	reason := machine.NoHandler
	search := func(table *spec.Table) (found bool) {
		cell := m.findActiveCell(table)
		if cell == nil {
			return false
		}
		reason = machine.NoGuardHolds
		for _, t := range cell.Transitions {
			if m.Holds(t.Guard) {
				m.selection.Add(t.Summary)
				return true
			}
		}
		return false
	}
	if dispatch.Nested {
		m.spec.Program.Chart.SearchFromLeaves(m.env.Slots, func(slot int) bool { return search(dispatch.FindTable(slot)) })
	} else {
		for _, table := range dispatch.Tables {
			search(table)
		}
	}
	if len(m.selection.Transitions) > 0 {
		return ""
	}
	return reason
}

func (m *Machine) findActiveCell(table *spec.Table) *spec.Cell {
	if table == nil {
		return nil
	}
	return table.FindCell(int(m.env.Slots[table.Slot]))
}
