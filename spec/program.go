package spec

import (
	"cmp"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/core"
)

// A Program is a spec lowered to instructions. Selection order, exit and entry
// order, timers, tasks and history are all decided here. The interpreter runs it,
// the checker compiles it and the generator prints it.
//
// The configuration is held in slots, as [core.Chart] describes.
type Program struct {
	Chart *core.Chart
	// SlotOwners has, for each slot, a state that contains every state that the slot can hold.
	SlotOwners []*State
	// InitialSlots is the configuration that Start enters.
	InitialSlots []uint16
	// TimerSlotCount is one more than the highest Event.Slot of a timer.
	TimerSlotCount int
	// GuardCallCount is one more than the highest Expr.Value of a guard call.
	GuardCallCount int

	Start *Transition
	// Dispatches is indexed by Event.Index, and so ends with the completions.
	Dispatches []*Dispatch
	// Eventless selects the `always` transitions.
	Eventless *Dispatch
	// RaisesEvents is set if any instruction raises an event or a completion.
	RaisesEvents bool

	// RegionEntries enters the default configuration of each region, by slot minus
	// one. ResumeTasks starts the running tasks again. Both are for restoring.
	RegionEntries []*Transition
	ResumeTasks   Block

	// Transitions is indexed by Transition.Index.
	Transitions []*Transition
}

// A Dispatch selects the transitions for one event.
type Dispatch struct {
	Event *Event // nil for `always`
	// Preconditions are tested in order, before any table.
	Preconditions []Precondition
	// Tables has one entry for each region with a handler, in the order of slots.
	Tables []*Table
	// Nested is set if a table has a cell for a parallel state that contains the region of
	// another. Only then does the search have to go from each leaf outwards.
	Nested bool
	// Accept runs once the event is accepted, before its transitions. A timer is accepted even with none.
	Accept Block
	// Promise is the condition under which fairness requires the event, if it
	// is acceptable. It is nil if the event has no fairness assumption.
	Promise *Expr
}

// A Precondition refuses an event for Reason unless Condition holds.
type Precondition struct {
	Condition *Expr
	Reason    machine.Reason
}

// A Table has the cells of one event in one region.
type Table struct {
	Slot int
	// Cells has one entry for each atom with a handler in it or above it in the region, in document order.
	Cells []*Cell
}

// FindCell returns the cell for the atom with the given index, or nil.
func (t *Table) FindCell(atom int) *Cell {
	if i, found := slices.BinarySearchFunc(t.Cells, atom, func(c *Cell, atom int) int { return cmp.Compare(c.Atom.Index, atom) }); found {
		return t.Cells[i]
	}
	return nil
}

// FindTable returns the table for the region with the given slot, or nil.
func (d *Dispatch) FindTable(slot int) *Table {
	if i, found := d.searchTables(slot); found {
		return d.Tables[i]
	}
	return nil
}

func (d *Dispatch) searchTables(slot int) (index int, found bool) {
	return slices.BinarySearchFunc(d.Tables, slot, func(t *Table, slot int) int { return cmp.Compare(t.Slot, slot) })
}

// A Cell lists the transitions for one event in one atom. The first whose guard
// holds is selected. Those that can never be selected are omitted.
type Cell struct {
	Atom        *State
	Event       *Event // nil for `always`
	Transitions []*Transition
}

// BuildEnabled returns the condition under which the cell has a transition to select.
// It counts any test of the event's fields, and any guard call, as one that can pass.
func (c *Cell) BuildEnabled() *Expr {
	guards := make([]*Expr, len(c.Transitions))
	for i, t := range c.Transitions {
		guards[i] = t.Guard.eliminateInputs(true)
	}
	enabled := combineConditions(Or, guards...)
	if c.Event == nil {
		return enabled
	}
	return combineConditions(And, c.Event.Arrives.Simplify(c.Atom).eliminateInputs(true), enabled)
}

// BuildDisabled returns the condition under which some guard answers leave the cell no transition to select.
func (c *Cell) BuildDisabled() *Expr {
	guards := make([]*Expr, len(c.Transitions))
	for i, t := range c.Transitions {
		guards[i] = combineConditions(And, t.Guard).eliminateInputs(false)
	}
	return combineConditions(And, guards...)
}

// A Transition is a [Rule] as it applies in one atom.
type Transition struct {
	Index int
	Rule  *Rule  // nil for the start step and for a region's entry
	Atom  *State // nil where Rule is
	Guard *Expr  // nil if it always holds
	// Domain is the state whose descendants are exited and entered. It is nil without a target.
	Domain *State
	// Destination is the new atom of Domain's region. It is nil without a target, or if history decides.
	Destination *State
	// Phases is indexed by [core.Phase].
	Phases [core.Enter + 1]Block
	// Summary is what conflict resolution needs to know. It is nil where Rule is.
	Summary *core.Transition[*Transition]
}
