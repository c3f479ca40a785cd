package spec

import (
	"fmt"
	"slices"
)

// A Migration says what becomes of a stored instance of From when To loads it. It follows
// Restore in package core, for the interpreter and the checker, which hold no snapshots.
type Migration struct{ From, To *Spec }

// listSources returns those of names that From declares as the given kind.
func (m Migration) listSources(kind, name string, formerNames []string) (sources []symbol) {
	for _, candidate := range append([]string{name}, formerNames...) {
		for _, source := range []symbol{m.From.conditions[candidate], m.From.observables[candidate]} {
			if source.kind == kind {
				sources = append(sources, source)
			}
		}
	}
	return sources
}

// ListSourceStates returns the states of From that become state. A merge has several.
func (m Migration) ListSourceStates(state *State) (states []*State) {
	for _, source := range m.listSources(m.To.conditions[state.Name].kind, state.Name, state.FormerNames) {
		states = append(states, source.state)
	}
	return states
}

// FindSourceDecl returns the param or var of From whose value d takes, or nil if d takes its default.
func (m Migration) FindSourceDecl(d *Decl) *Decl {
	if sources := m.listSources(d.Role.String(), d.Name, d.FormerNames); sources != nil {
		return sources[0].decl
	}
	return nil
}

// ListSourceTriggers returns the events or timers of From that become trigger, by priority.
func (m Migration) ListSourceTriggers(trigger *Event) (triggers []*Event) {
	for _, name := range append([]string{trigger.Name}, trigger.FormerNames...) {
		if source := m.From.FindEvent(name); source != nil && source.Timer == trigger.Timer {
			triggers = append(triggers, source)
		}
	}
	return triggers
}

// FindSourceTask returns the task of From that becomes task, or nil.
func (m Migration) FindSourceTask(task *Task) *Task { return m.From.observables[task.Name].task }

// FindSourceArgument says where an argument of an invocation in To gets its value, if the task is
// already running: from source, which may be nil, and, if mayBeEvaluated, from the invocation.
func (m Migration) FindSourceArgument(invocation *Stmt, index int) (source *Decl, mayBeEvaluated bool) {
	argument, sourceTask := invocation.Targets[index], m.FindSourceTask(invocation.Task)
	if sourceTask == nil || !slices.Contains(invocation.Task.ListSavedArguments(), argument) {
		return nil, true
	}
	if source = FindDecl(sourceTask.ListSavedArguments(), argument.Name); source == nil {
		return nil, true
	}
	sourceIndex := slices.Index(sourceTask.Args, source)
	isFixed := func(other *Stmt) bool { return other.Values[sourceIndex].IsFixed() }
	return source, invocation.Values[index].IsFixed() || slices.ContainsFunc(sourceTask.ListInvocations(), isFixed)
}

// A Configuration is the part of a migrated instance that does not depend on its values. It is in terms of To.
type Configuration struct {
	Slots []uint16
	// RunningTimers go on from the stored instance, and NewTimers are to be started.
	RunningTimers, NewTimers []*Event
	// RunningTasks and NewTasks are the same for the invocations of the active states.
	RunningTasks, NewTasks []*Stmt
	// NewRegions has the slots of the regions that are to be entered.
	NewRegions []int
}

// LoadConfiguration migrates the slots, timers and tasks of a stable state of From, or returns why they are refused.
func (m Migration) LoadConfiguration(stored *Env) (*Configuration, error) {
	c, storedChart := &Configuration{Slots: make([]uint16, len(m.To.Program.SlotOwners))}, m.From.Program.Chart
	state, leaves := storedChart.FormatState(stored.Slots)
	var err error
	if c.NewRegions, err = m.To.Program.Chart.LoadConfiguration(c.Slots, state, leaves, storedChart.FormatHistory(stored.Slots)); err != nil {
		return nil, err
	}
	loaded := &Env{Slots: c.Slots}
	// A snapshot has the timers and tasks of its active states, even those that have fired or finished.
	isStored := func(timer *Event) bool { return slices.ContainsFunc(timer.States, stored.IsActive) }
	for _, timer := range m.To.Timers {
		if !slices.ContainsFunc(timer.States, loaded.IsActive) {
			continue
		}
		sources := m.ListSourceTriggers(timer)
		if index := slices.IndexFunc(sources, isStored); index < 0 {
			c.NewTimers = append(c.NewTimers, timer)
		} else if stored.Running[sources[index].Index] {
			c.RunningTimers = append(c.RunningTimers, timer)
		}
	}
	for _, task := range m.To.Tasks {
		index := slices.IndexFunc(task.States, loaded.IsActive)
		if index < 0 {
			continue
		}
		invocation := task.ListInvocations()[index]
		if source := m.FindSourceTask(task); source == nil || !slices.ContainsFunc(source.States, stored.IsActive) {
			c.NewTasks = append(c.NewTasks, invocation)
		} else if stored.Running[source.Succeeded.Index] {
			c.RunningTasks = append(c.RunningTasks, invocation)
		}
	}
	return c, nil
}

// A Compatibility says whether the stored values of one type load as another.
type Compatibility uint8

// The degrees of compatibility.
const (
	// Convertible: a value loads if the other type has it.
	Convertible Compatibility = iota
	// Incompatible: values of one kind are refused as another.
	Incompatible
	// Unknown: it depends on how a Go type reads and writes JSON.
	Unknown
)

// GetCompatibility says whether stored values of type t load as target.
func (t Type) GetCompatibility(target Type) Compatibility {
	isBuiltIn := func(t Type) bool { return t.Kind != OpaqueKind || t.Go.Text == "string" || t.Go.Text == "error" }
	switch {
	case t.IsNumber() && target.IsNumber(), t.Kind == EnumKind && (target.Kind == EnumKind || target.String() == "string"), t.String() == target.String():
		return Convertible
	case target.Kind != OpaqueKind || isBuiltIn(t) && isBuiltIn(target):
		return Incompatible
	}
	return Unknown
}

// ConvertValue returns the stored value n of source as a value of d, or why it is refused.
// A value whose compatibility is [Unknown] is taken to load.
func (d *Decl) ConvertValue(source *Decl, n int) (int, error) {
	if source.Type.GetCompatibility(d.Type) == Incompatible {
		return 0, fmt.Errorf("%s `%s` is stored as %s, which does not fit the type %s", d.Role, d.GetFullName(), source.Type, d.Type)
	}
	if d.Type.Kind == OpaqueKind {
		return d.Default, nil
	}
	value := source.Type.DecodeValue(n)
	if n, _ = d.Type.EncodeValue(value); !d.Type.AllowsValue(n) {
		return 0, fmt.Errorf("%s `%s` is %s, which does not fit the type %s", d.Role, d.GetFullName(), value, d.Type)
	}
	return n, nil
}
