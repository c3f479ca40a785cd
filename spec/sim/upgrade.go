package sim

import (
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/core"
	"github.com/ordain-go/ordain/spec"
)

// Upgrade replaces Start: it goes on from the stable state of an instance of an earlier spec, as a
// generated machine's Restore does from that instance's snapshot. It returns a restored start line
// with the actions of any new regions. Answers are for the guards that those call.
// If Restore would refuse the instance, it returns the reason and does not start.
func (m *Machine) Upgrade(earlier *Machine, answers []machine.Answer) (machine.Step, error) {
	if m.started {
		return machine.Step{}, machine.AlreadyStarted
	}
	if _, err := m.loadAnswers(answers, nil, nil); err != nil {
		return machine.Step{}, err
	}
	m.started = true
	m.beginStep(machine.Step{})
	if err := m.migrateInstance(earlier); err != nil {
		m.Reset()
		return machine.Step{Restored: true, Guards: m.step.Guards}, err
	}
	line := m.FormatRestoreLine()
	line.Guards, line.Actions, line.Args = m.step.Guards, m.step.Actions, m.step.Args
	return line, nil
}

func (m *Machine) migrateInstance(earlier *Machine) error {
	migration := spec.Migration{From: earlier.spec, To: m.spec}
	configuration, err := migration.LoadConfiguration(&earlier.env)
	if err != nil {
		return err
	}
	copy(m.env.Slots, configuration.Slots)
	for _, d := range slices.Concat(m.spec.Params, m.spec.Vars) {
		if err := m.migrateValue(d, earlier, migration.FindSourceDecl(d)); err != nil {
			return err
		}
	}
	for _, timer := range configuration.RunningTimers {
		m.env.Running[timer.Index] = true
	}
	for _, invocation := range configuration.RunningTasks {
		if err := m.resumeTask(invocation, earlier, migration); err != nil {
			return err
		}
	}
	if configuration.NewRegions == nil {
		if err := m.checkStable(); err != nil {
			return err
		}
	}
	if m.startNewParts(configuration); m.err != nil {
		return m.err
	}
	for _, property := range m.spec.Properties {
		if property.Form == spec.Always && !m.Holds(property.Cond) {
			return fmt.Errorf("the property %q is false in the restored state", property.Title)
		}
	}
	return nil
}

// migrateValue sets d from source in earlier, unless source is nil.
func (m *Machine) migrateValue(d *spec.Decl, earlier *Machine, source *spec.Decl) (err error) {
	if source != nil {
		m.env.Values[d.Slot], err = d.ConvertValue(source, earlier.GetValue(source))
	}
	return err
}

func (m *Machine) resumeTask(invocation *spec.Stmt, earlier *Machine, migration spec.Migration) error {
	m.env.Running[invocation.Task.Succeeded.Index] = true
	for i, argument := range invocation.Targets {
		source, mayBeEvaluated := migration.FindSourceArgument(invocation, i)
		err := m.migrateValue(argument, earlier, source)
		if err == nil && mayBeEvaluated {
			m.env.Values[argument.Slot], err = invocation.Values[i].EvalFor(argument, &m.env)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// startNewParts starts the timers and tasks, and enters the regions, that the earlier instance lacked.
func (m *Machine) startNewParts(configuration *spec.Configuration) {
	var starts spec.Block
	for _, timer := range configuration.NewTimers {
		starts = append(starts, spec.StartTimer{Timer: timer})
	}
	for _, invocation := range configuration.NewTasks {
		starts = append(starts, spec.ActivateTask{Task: invocation.Task}, invocation)
	}
	starts.Run(&m.env, m.executeInstruction)
	for _, slot := range configuration.NewRegions {
		entry := m.spec.Program.RegionEntries[slot-1]
		m.runPhase(entry, core.Move)
		m.runPhase(entry, core.Enter)
	}
	if configuration.NewRegions != nil {
		m.runToCompletion()
	}
}
