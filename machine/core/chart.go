package core

import (
	"slices"
	"time"
)

// Index is the underlying type of generated State and Event types.
type Index interface{ ~uint8 | ~uint16 }

// A Chart describes the structure of a spec.
//
// A machine's configuration is a list of slots. Each region has one, which holds
// its active atom: a leaf or a parallel state. Slot 0 is the top level. Any
// other slot holds 0 while its region is inactive, since state 0 is at the top
// level. The slots of history states follow those of the regions.
type Chart struct {
	Name string
	// States is in document order: each state is just before its descendants.
	States []State
	// Regions is indexed by slot minus one.
	Regions   []Region
	Histories []History
	// Events has the events, then the timers.
	Events []Event
	Tasks  []Task
}

// A State describes a state. The zero offsets are those of a top-level leaf.
type State struct {
	Name string
	// ParentOffset is the state's index minus its parent's, or 0 at the top level.
	ParentOffset    int
	DescendantCount int
	// Slot is that of the innermost region that is or contains the state.
	Slot        int
	Parallel    bool
	Final       bool
	FormerNames []string
}

// A Region describes a child of a parallel state.
type Region struct {
	Root int
	// DefaultLeaves are the leaves that a first entry activates.
	DefaultLeaves []int
}

// A History describes a history state.
type History struct {
	Name   string
	Parent int
	Deep   bool
	// Slot is the first of its slots. A shallow history has one, for a child of
	// Parent. A deep history has a copy of each slot in Sources.
	Slot        int
	Sources     []int
	FormerNames []string
}

// An EventKind says where an event comes from.
type EventKind uint8

// The kinds of event.
const (
	Request EventKind = iota
	Fact
	Internal
	TaskOutcome
	Timeout
)

// An Event describes an event or a timer.
type Event struct {
	Name string
	Kind EventKind
	// Slot is the index of a Timeout's [Timer], or of a TaskOutcome's task.
	Slot int

	// These apply to a Timeout.
	Duration    time.Duration
	Repeats     bool  // some state starts it with `every`
	States      []int // the states that start it
	FormerNames []string
}

// A Task describes a task.
type Task struct {
	Name   string
	States []int // the states that invoke it
}

// getParent returns the index of a state's parent, or -1 at the top level.
func (c *Chart) getParent(state int) int {
	if offset := c.States[state].ParentOffset; offset != 0 {
		return state - offset
	}
	return -1
}

// contains reports whether other is state or one of its descendants.
func (c *Chart) contains(state, other int) bool {
	return state <= other && other <= state+c.States[state].DescendantCount
}

// IsBetween reports whether first <= atom <= last: whether a slot holds a state or one of its descendants.
func IsBetween[S Index](atom, first, last S) bool { return first <= atom && atom <= last }

// IsActive reports whether state is in the configuration.
func (c *Chart) IsActive[S Index](slots []S, state int) bool {
	return state < len(c.States) && c.contains(state, int(slots[c.States[state].Slot]))
}

func (c *Chart) isAnyActive[S Index](slots []S, states []int) bool {
	return slices.ContainsFunc(states, func(state int) bool { return c.IsActive(slots, state) })
}

// hasActiveLeaf reports whether the region with the given slot is active and its atom is a leaf.
func (c *Chart) hasActiveLeaf[S Index](slots []S, slot int) bool {
	return (slot == 0 || slots[slot] != 0) && !c.States[slots[slot]].Parallel
}

// ListLeaves returns the active leaves in document order.
func (c *Chart) ListLeaves[S Index](slots []S) (leaves []S) {
	for slot := range len(c.Regions) + 1 {
		if c.hasActiveLeaf(slots, slot) {
			leaves = append(leaves, slots[slot])
		}
	}
	return leaves
}

// GetState returns the deepest state that contains every active leaf.
func (c *Chart) GetState[S Index](slots []S) S {
	state := slots[0]
	// A parallel state with a single region adds no leaf to those of that region.
	for c.States[state].Parallel && c.States[state].DescendantCount == c.States[state+1].DescendantCount+1 {
		atom := slots[c.States[state+1].Slot]
		if atom == 0 { // the start step has yet to enter the region
			break
		}
		state = atom
	}
	return state
}

// FormatState returns the `state` and `states` of a trace line. The second is nil with a single leaf.
func (c *Chart) FormatState[S Index](slots []S) (state string, leaves []string) {
	deepest := &c.States[c.GetState(slots)]
	if deepest.Parallel {
		leaves = c.listNames(c.ListLeaves(slots))
	}
	return deepest.Name, leaves
}

func (c *Chart) listNames[S Index](states []S) []string {
	names := make([]string, len(states))
	for i, state := range states {
		names[i] = c.States[state].Name
	}
	return names
}

// isTerminal reports whether atom is a top-level final state, which ends the machine.
func (c *Chart) isTerminal(atom int) bool {
	state := &c.States[atom]
	return state.Final && state.ParentOffset == 0
}
