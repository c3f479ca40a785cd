package scxml

import (
	"slices"
	"strings"
	"unicode"

	"github.com/ordain-go/ordain/spec"
)

// maxIDLength is the length in bytes of the longest id or event name.
const maxIDLength = 1000

// A state is a <scxml>, <state>, <parallel>, <final> or <history> element.
type state struct {
	identifier
	element *element
	// index is that in converter.states, and last that of the last descendant.
	index, last int
	parent      *state
	children    []*state // without histories
	histories   []*state
	// region is the innermost child of a parallel state that is or contains the state, or nil.
	region *state
	// hasRegions is whether the state or a descendant is parallel.
	hasRegions bool

	// initial is the transition of <initial> or <history>, or one that stands for the default child.
	initial     *transition
	entry, exit []*statement
	transitions []*transition
	timers      []*timer
	// completion is the event done.state.ID, or nil if SCXML never raises it.
	completion *event
	// handlers has the transitions of each trigger, in the order of the first of each.
	handlers []*handler
}

func (s *state) isParallel() bool { return s.element.name == "parallel" && len(s.children) > 0 }
func (s *state) isCompound() bool { return s.element.name != "parallel" && len(s.children) > 0 }
func (s *state) isFinal() bool    { return s.element.name == "final" }
func (s *state) isTerminal() bool { return s.isFinal() && s.parent.parent == nil }
func (s *state) isHistory() bool  { return s.element.name == "history" }
func (s *state) isDeep() bool     { return s.element.getAttribute("type") == "deep" }

// containsState reports whether other is s or one of its descendants.
func (s *state) containsState(other *state) bool {
	return s.index <= other.index && other.index <= s.last
}

// isAncestorOfAll reports whether each of others is a proper descendant of s.
func (s *state) isAncestorOfAll(others []*state) bool {
	return !slices.ContainsFunc(others, func(other *state) bool { return other == s || !s.containsState(other) })
}

// canBeActiveWith reports whether some configuration has both states.
func (s *state) canBeActiveWith(other *state) bool {
	ancestor := s
	for !ancestor.containsState(other) {
		ancestor = ancestor.parent
	}
	return ancestor == s || ancestor == other || ancestor.isParallel()
}

// listPathFrom returns the states from strictly below ancestor down to s.
func (s *state) listPathFrom(ancestor *state) (path []*state) {
	for ; s != ancestor; s = s.parent {
		path = append(path, s)
	}
	slices.Reverse(path)
	return path
}

// declareState builds the tree of states at e.
func (c *converter) declareState(e *element, parent *state) *state {
	s := &state{identifier: identifier{id: e.getAttribute("id")}, element: e, index: -1, parent: parent, hasRegions: e.name == "parallel"}
	if parent != nil {
		c.registerState(s)
	}
	for _, child := range e.children {
		switch child.name {
		case "history":
			s.histories = append(s.histories, c.declareState(child, s))
		case "state", "parallel", "final":
			nested := c.declareState(child, s)
			s.children, s.hasRegions = append(s.children, nested), s.hasRegions || nested.hasRegions
		}
	}
	s.last = len(c.states) - 1
	switch {
	case len(s.children) > 0:
	case parent == nil:
		c.fatalf(e, "the document has no states")
	case e.name == "parallel" && parent.element.name == "parallel":
		c.errorf(e, "a region that is parallel needs a child state")
	}
	return s
}

func (c *converter) registerState(s *state) {
	if len(c.states) == spec.MaxNames {
		c.fatalf(s.element, "the document has more than %d states", spec.MaxNames)
	}
	s.index, c.states = len(c.states), append(c.states, s)
	if s.region = s.parent.region; s.parent.element.name == "parallel" {
		s.region = s
	}
	switch earlier := c.statesByID[s.id]; {
	case s.id == "":
	case len(s.id) > maxIDLength || strings.ContainsFunc(s.id, unicode.IsSpace):
		c.errorf(s.element, "id %s has a space or more than %d bytes", quote(s.id), maxIDLength)
	case earlier != nil:
		c.errorf(s.element, "id %s is already declared on line %d", quote(s.id), c.getPosition(earlier.element.offset).Line)
	default:
		c.statesByID[s.id] = s
	}
}

// readState reads the transitions and executable content of s and its descendants.
func (c *converter) readState(s *state) {
	if s.isHistory() {
		if len(s.element.children) > 0 {
			s.initial = c.readDefaultTransition(s.element, s.parent)
		}
		return
	}
	c.readInitial(s)
	c.readEntryAndExit(s)
	for _, e := range s.element.listChildren("transition") {
		s.transitions = append(s.transitions, c.readTransition(e, s))
	}
	c.transitions = append(c.transitions, s.transitions...)
	for _, child := range slices.Concat(s.histories, s.children) {
		c.readState(child)
	}
}

func (c *converter) readInitial(s *state) {
	elements, hasAttribute := s.element.listChildren("initial"), s.element.getAttribute("initial") != ""
	switch {
	case !s.isCompound():
		if hasAttribute || len(elements) > 0 {
			c.errorf(s.element, "it has an initial state but no child states")
		}
	case len(elements) > 1 || len(elements) == 1 && hasAttribute:
		c.errorf(elements[len(elements)-1], "the parent already has an initial state")
	case len(elements) == 1:
		if s.initial = c.readDefaultTransition(elements[0], s); s.initial != nil {
			s.initial.content = c.convertEntryOrExit(s, s.initial.content)
		}
	case hasAttribute:
		s.initial = &transition{element: s.element, source: s, domain: s, targets: c.resolveDescendants(s.element, "initial", s)}
	default:
		s.initial = &transition{element: s.element, source: s, domain: s, targets: s.children[:1]}
	}
}
