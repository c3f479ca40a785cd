package sim

import (
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// Restore replaces Start: it resumes from a restored start line. It runs nothing
// and does not call the Listener. It fails, without starting, unless the line has
// every var and describes a stable state.
func (m *Machine) Restore(line machine.Step) (machine.Step, error) {
	if m.started {
		return machine.Step{}, machine.AlreadyStarted
	}
	loaded := New(m.spec)
	if err := loaded.loadRestoreLine(line); err != nil {
		return machine.Step{}, fmt.Errorf("cannot restore: %w", err)
	}
	m.CopyFrom(loaded)
	return m.FormatRestoreLine(), nil
}

// FormatRestoreLine returns the start line from which Restore would reach the machine's present state.
func (m *Machine) FormatRestoreLine() machine.Step {
	chart := m.spec.Program.Chart
	line := machine.Step{Restored: true, Params: m.listFields(m.spec.Params), Vars: m.listFields(m.spec.Vars), History: chart.FormatHistory(m.env.Slots)}
	line.State, line.States = chart.FormatState(m.env.Slots)
	for _, timer := range m.spec.Timers {
		if m.IsArmed(timer) {
			line.Armed = append(line.Armed, timer.Name)
		}
	}
	for _, task := range m.spec.Tasks {
		if m.IsRunning(task) {
			line.Tasks = append(line.Tasks, task.Name)
		}
	}
	return line
}

func (m *Machine) listFields(decls []*spec.Decl) (fields machine.Fields) {
	for _, d := range decls {
		if d.Type.Kind != spec.OpaqueKind {
			fields = append(fields, d.BuildField(m.GetValue(d)))
		}
	}
	return fields
}

func (m *Machine) loadRestoreLine(line machine.Step) error {
	if err := m.loadConfiguration(line); err != nil {
		return err
	}
	if _, err := m.bindInRange("param", m.spec.Params, line.Params); err != nil {
		return err
	}
	vars, err := m.bindInRange("var", m.spec.Vars, line.Vars)
	if err != nil {
		return err
	}
	for _, v := range vars {
		if _, isGiven := line.Vars.Get(v.Name); !isGiven {
			return fmt.Errorf("the line lacks the var `%s`", v.Name)
		}
	}
	for _, name := range line.Armed {
		timer := m.spec.FindEvent(name)
		if timer == nil || !slices.ContainsFunc(timer.States, m.IsActive) {
			return fmt.Errorf("state `%s` has no timer %#.80q", line.FormatState(), name)
		}
		m.env.Running[timer.Index] = true
	}
	for _, name := range line.Tasks {
		index := slices.IndexFunc(m.spec.Tasks, func(task *spec.Task) bool { return task.Name == name })
		if index < 0 || !slices.ContainsFunc(m.spec.Tasks[index].States, m.IsActive) {
			return fmt.Errorf("state `%s` has no task %#.80q", line.FormatState(), name)
		}
		m.env.Running[m.spec.Tasks[index].Succeeded.Index] = true
	}
	return m.checkStable()
}

// checkStable fails if an `always` transition is enabled whatever the guards answer.
func (m *Machine) checkStable() error {
	for _, table := range m.spec.Program.Eventless.Tables {
		if cell := m.findActiveCell(table); cell != nil && !m.Holds(cell.BuildDisabled()) {
			return fmt.Errorf("state `%s` is not stable with these values: an `always` transition is enabled", cell.Atom.Name)
		}
	}
	return nil
}

func (m *Machine) loadConfiguration(line machine.Step) error {
	chart := m.spec.Program.Chart
	for _, name := range append([]string{line.State}, line.States...) {
		if m.spec.FindState(name) == nil {
			return newUnknownNameError("state", name, chart.ListStateNames[uint16]())
		}
	}
	emptyRegions, err := chart.LoadConfiguration(m.env.Slots, line.State, line.States, line.History)
	if m.started = true; err == nil && emptyRegions != nil {
		err = fmt.Errorf("`states` has no leaf of region `%s`", m.spec.Program.SlotOwners[emptyRegions[0]].Name)
	}
	return err
}
