package spec

import "strings"

// A HistoryKind says what a history state records.
type HistoryKind uint8

// The kinds of history.
const (
	NoHistory      HistoryKind = iota // not a history state
	ShallowHistory                    // the parent's active child
	DeepHistory                       // the parent's active leaves
)

// A State is a node of the state tree.
type State struct {
	Name string
	Doc  string
	Pos  Pos
	// Index is that in Spec.States, or for a history state in Spec.Histories. It is -1 for the root.
	Index       int
	Final       bool
	Parallel    bool
	History     HistoryKind
	FormerNames []string
	// IsEmbeddedRoot is set if the state is the root of one spec within a model that [Spec.Lower] completes.
	IsEmbeddedRoot bool

	Parent    *State
	Children  []*State // without Histories
	Histories []*State
	// Initial has the targets of `initial` or, for a history state, of `default`.
	Initial []*State
	// Last is the index of the last descendant, or the state's own.
	Last int

	Entry, Exit []*Stmt
	// Timers and Invocations start after Entry runs, and are cancelled before Exit does.
	Timers      []*Event
	Invocations []*Stmt
	// Rules has the transitions under `on`, `after`, `every`, `always` and `on-done`.
	Rules []*Rule
	// Completion is the event of the rules under `on-done`, or nil.
	Completion *Event

	// Slot is that of the innermost region that is or contains the state. For a history state it is its own first.
	Slot                             int
	firstNestedSlot, nestedSlotCount int
}

// IsLeaf reports whether the state has no children.
func (s *State) IsLeaf() bool { return len(s.Children) == 0 }

// IsAtom reports whether the state is a leaf or parallel: one that a region's slot can hold.
func (s *State) IsAtom() bool { return s.IsLeaf() || s.Parallel }

// IsTerminal reports whether the state is final and at the top level, so that it ends the machine.
func (s *State) IsTerminal() bool {
	return s.Final && (s.Parent.Parent == nil || s.Parent.IsEmbeddedRoot)
}

// Contains reports whether other is s or one of its descendants. Neither may be a history state.
func (s *State) Contains(other *State) bool { return s.Index <= other.Index && other.Index <= s.Last }

// CanBeActiveWith reports whether some configuration has both states.
func (s *State) CanBeActiveWith(other *State) bool {
	ancestor := s
	for !ancestor.Contains(other) {
		ancestor = ancestor.Parent
	}
	return ancestor == s || ancestor == other || ancestor.Parallel
}

// getAnchor returns the deepest state that is certainly active once s has been entered as a target.
func (s *State) getAnchor() *State {
	if s.History != NoHistory {
		return s.Parent
	}
	return s
}

// A Rule is a transition as written.
type Rule struct {
	Doc     string
	Pos     Pos
	Index   int
	State   *State // where it is written; the root for the top-level `on`
	Event   *Event // nil under `always`
	If      *Expr  // nil if there is none
	Do      []*Stmt
	To      []*State // nil without a target
	Reenter bool
}

// HasEffect reports whether the rule has a `to` or a `do`.
func (r *Rule) HasEffect() bool { return r.To != nil || len(r.Do) > 0 }

// String describes the rule, as "exit in running if event.code == 0 -> done".
func (r *Rule) String() string {
	text := "always"
	if r.Event != nil {
		text = r.Event.Name
	}
	if r.State.Parent != nil {
		text += " in " + r.State.Name
	}
	if r.If != nil {
		text += " if " + r.If.String()
	}
	if r.To != nil {
		text += " -> " + FormatStates(r.To)
	}
	return text
}

// FormatStates returns the names of states, separated by commas.
func FormatStates(states []*State) string {
	names := make([]string, len(states))
	for i, state := range states {
		names[i] = state.Name
	}
	return strings.Join(names, ", ")
}
