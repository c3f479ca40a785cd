package spec

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/core"
)

// A lowerer builds the [Program] of a checked spec.
type lowerer struct {
	*Spec
	*Program
	procedures map[procedureKey]*Procedure
	entries    map[*Rule]*Transition // the parts that are the same in every atom
	size       int                   // in the units of MaxProgramSize
}

type procedureKey struct {
	verb  string
	state *State
}

// Lower completes a model that was assembled from copies of the parts of parsed specs, with Decls
// holding only the fields and arguments. It numbers all but the states and rules, and sets s.Program.
// Names may repeat, so FindEvent prefers an event that is not internal, and the other lookups find nothing.
func (s *Spec) Lower() error {
	s.Decls, s.events = slices.Concat(s.Params, s.Vars, s.Decls), map[string]*Event{}
	for i, d := range s.Decls {
		d.Slot = i
	}
	for i, history := range s.Histories {
		history.Index = i
	}
	for i, action := range s.Actions {
		action.Index = i
	}
	for i, task := range s.Tasks {
		task.Index, task.Succeeded.Slot, task.Failed.Slot = i, i, i
	}
	for i, event := range slices.Concat(s.ListTriggers(), s.Completions) {
		if event.Index = i; s.events[event.Name] == nil || !event.Internal {
			s.events[event.Name] = event
		}
	}
	if len(s.States)+len(s.Histories) > MaxNames {
		return fmt.Errorf("the spec has more than %d states", MaxNames)
	}
	if !s.lowerProgram() {
		return errProgramTooLarge
	}
	return nil
}

var errProgramTooLarge = fmt.Errorf("the lowered program would have more than %d entries", MaxProgramSize)

// lowerProgram sets s.Program, or reports false if that would exceed MaxProgramSize.
func (s *Spec) lowerProgram() (ok bool) {
	defer recoverPanicOfType[programTooLarge]()
	l := &lowerer{Spec: s, Program: &Program{GuardCallCount: len(s.guardCalls)}, procedures: map[procedureKey]*Procedure{}, entries: map[*Rule]*Transition{}}
	l.addRuleSizes(s.Root)
	l.assignSlots()
	l.Start = l.addTransition(l.lowerEntry(s.Root, s.Root.Initial))
	l.InitialSlots = l.runMove(l.Start)
	for _, region := range l.SlotOwners[1 : 1+s.Root.nestedSlotCount] {
		l.RegionEntries = append(l.RegionEntries, l.lowerRegionEntry(region))
	}
	l.lowerDispatches()
	l.lowerTaskResumption()
	l.buildChart()
	s.Program = l.Program
	return true
}

func (l *lowerer) addTransition(t *Transition) *Transition {
	t.Index, l.Transitions = len(l.Transitions), append(l.Transitions, t)
	return t
}

// callProcedure returns a call to the procedure for a verb and a state, which is built once.
func (l *lowerer) callProcedure(verb string, state *State, build func(*State) Block) Call {
	key := procedureKey{verb, state}
	if l.procedures[key] == nil {
		l.procedures[key] = &Procedure{Name: verb + "-" + state.Name, Body: build(state)}
	}
	return Call{l.procedures[key]}
}

// runMove returns the slots that t sets in a machine with no history.
func (l *lowerer) runMove(t *Transition) []uint16 {
	env := &Env{Slots: make([]uint16, len(l.SlotOwners))}
	l.addSize(len(env.Slots) / 64)
	t.Phases[core.Move].Run(env, nil)
	return env.Slots
}

func (l *lowerer) lowerDispatches() {
	l.Eventless = &Dispatch{}
	for _, event := range slices.Concat(l.ListTriggers(), l.Completions) {
		l.Dispatches = append(l.Dispatches, l.newDispatch(event))
	}
	// Atoms are visited by slot and then in document order, which is the order of tables and cells.
	atoms := slices.DeleteFunc(slices.Clone(l.States), func(s *State) bool { return !s.IsAtom() || s.IsTerminal() })
	slices.SortStableFunc(atoms, func(a, b *State) int { return cmp.Compare(a.Slot, b.Slot) })
	for _, atom := range atoms {
		for owner := atom; owner != nil && owner.Slot == atom.Slot; owner = owner.Parent {
			for _, rule := range owner.Rules {
				l.addRule(l.getCell(rule.Event, atom), rule)
			}
		}
	}
	for _, d := range append(slices.Clip(l.Dispatches), l.Eventless) {
		d.Nested = d.hasNestedTables()
	}
}

func (l *lowerer) newDispatch(event *Event) *Dispatch {
	d := &Dispatch{Event: event, Promise: event.Fair}
	require := func(condition *Expr, reason machine.Reason) {
		if condition = condition.Simplify(nil); !condition.IsTrue() {
			d.Preconditions = append(d.Preconditions, Precondition{condition, reason})
		}
	}
	for _, field := range event.Fields {
		if t := field.Type; t.Kind == RangeKind || t.Kind == EnumKind {
			compare := func(op Op, bound int) *Expr {
				return &Expr{Op: op, Type: boolType, X: newRead(field, field.Pos), Y: newConstant(t, bound, field.Pos)}
			}
			require(combineConditions(And, compare(GreaterEqual, t.Range.Lo), compare(LessEqual, t.Range.Hi)), machine.OutOfRange)
		}
	}
	require(event.Arrives, machine.CannotArrive)
	if event.Completes == nil {
		d.Accept = Block{Observation{Received, event.Index}}
	}
	if event.Timer {
		d.Promise = newRunningTest(event)
		require(d.Promise, machine.NotArmed)
		d.Accept = append(append(d.Accept, ConsumeTimer{event}), lowerRepetition(event)...)
	}
	return d
}

// lowerRepetition starts a timer again in the states that have it under `every`.
func lowerRepetition(timer *Event) Block {
	switch len(timer.RepeatingStates) {
	case 0:
		return nil
	case len(timer.States):
		return Block{StartTimer{timer}}
	}
	return Block{If{newAnyActiveTest(timer.RepeatingStates), Block{StartTimer{timer}}}}
}

func (l *lowerer) getCell(event *Event, atom *State) *Cell {
	d := l.Eventless
	if event != nil {
		d = l.Dispatches[event.Index]
	}
	if len(d.Tables) == 0 || d.Tables[len(d.Tables)-1].Slot != atom.Slot {
		d.Tables = append(d.Tables, &Table{Slot: atom.Slot})
	}
	table := d.Tables[len(d.Tables)-1]
	if len(table.Cells) == 0 || table.Cells[len(table.Cells)-1].Atom != atom {
		table.Cells = append(table.Cells, &Cell{Atom: atom, Event: event})
	}
	return table.Cells[len(table.Cells)-1]
}

func (d *Dispatch) hasNestedTables() bool {
	for _, table := range d.Tables {
		for _, cell := range table.Cells {
			first, count := cell.Atom.getNestedSlots()
			if i, _ := d.searchTables(first); i < len(d.Tables) && d.Tables[i].Slot < first+count {
				return true
			}
		}
	}
	return false
}

// addRule appends the rule's transition to the cell, unless it can never be selected.
func (l *lowerer) addRule(cell *Cell, rule *Rule) {
	if count := len(cell.Transitions); count > 0 && cell.Transitions[count-1].Guard == nil {
		return
	}
	guard := rule.If.Simplify(cell.Atom)
	if guard.IsFalse() {
		return
	}
	t := l.lowerRule(rule, cell.Atom)
	if !guard.IsTrue() {
		t.Guard = guard
	}
	t.Summary = &core.Transition[*Transition]{Source: rule.State.getSpan(), Targetless: t.Domain == nil, Code: t}
	if t.Domain != nil {
		t.Summary.Domain = t.Domain.getSpan()
	}
	cell.Transitions = append(cell.Transitions, l.addTransition(t))
}

func (s *State) getSpan() core.Span { return core.Span{First: int32(s.Index), Last: int32(s.Last)} }

func (l *lowerer) lowerTaskResumption() {
	for _, state := range l.States {
		for _, invocation := range state.Invocations {
			isRunning := combineConditions(And, newAnyActiveTest([]*State{state}), newRunningTest(invocation.Task.Succeeded))
			l.ResumeTasks = append(l.ResumeTasks, If{isRunning, Block{invocation}})
		}
	}
}
