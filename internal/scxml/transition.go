package scxml

import (
	"slices"
	"strings"

	"github.com/ordain-go/ordain/spec"
)

// A transition is a <transition> element, or the default entry of a state.
type transition struct {
	element   *element
	source    *state
	condition *expr
	targets   []*state
	// domain is the state whose active descendants are exited. It is nil without targets.
	domain  *state
	content []*statement
	// triggers has the events that match, or converter.eventless.
	triggers []*event
	// rules has the spec's transitions for it: one for each path through content.
	rules []rule
}

// isReentering reports whether the transition exits a source that a spec would by default keep active.
func (t *transition) isReentering() bool {
	return t.domain != nil && t.domain != t.source && t.source.isCompound() && t.source.isAncestorOfAll(t.targets)
}

func (c *converter) readTransition(e *element, source *state) *transition {
	t := &transition{element: e, source: source, condition: trueExpr, targets: c.resolveTargets(e, "target"), content: c.readContent(e.children)}
	if e.getAttribute("cond") != "" {
		t.condition = c.readCondition(e)
	} else if e.getAttribute("event") == "" && e.getAttribute("target") == "" {
		c.errorf(e, "expected an `event`, a `cond` or a `target`")
	}
	if len(t.targets) == 0 {
		return t
	}
	if t.domain = source; e.getAttribute("type") != "internal" {
		t.domain = source.parent
	}
	for !t.domain.isCompound() || !t.domain.isAncestorOfAll(t.targets) {
		t.domain = t.domain.parent
	}
	return t
}

// readDefaultTransition reads the child of an <initial> or <history> element of parent.
func (c *converter) readDefaultTransition(owner *element, parent *state) *transition {
	if len(owner.children) != 1 {
		c.errorf(owner, "it has %d transitions, expected 1", len(owner.children))
		return nil
	}
	e := owner.children[0]
	if e.getAttribute("event") != "" || e.getAttribute("cond") != "" || e.getAttribute("target") == "" {
		c.errorf(e, "in <%s>, expected a `target` and no `event` or `cond`", owner.name)
	}
	t := &transition{element: e, source: parent, domain: parent, targets: c.resolveDescendants(e, "target", parent), content: c.readContent(e.children)}
	if owner.name == "history" && len(t.content) > 0 {
		c.errorf(t.content[0].element, "a spec runs no statements for the default of a history state")
	}
	return t
}

func (c *converter) resolveTargets(e *element, attribute string) (targets []*state) {
	for id := range strings.FieldsSeq(e.attributes[attribute]) {
		if target := c.statesByID[id]; target == nil {
			c.errorf(e, "%s names the unknown state %s", attribute, quote(id))
		} else if targets = append(targets, target); len(targets) > spec.MaxTokens {
			c.fatalf(e, "%s names more than %d states", attribute, spec.MaxTokens)
		}
	}
	return targets
}

func (c *converter) resolveDescendants(e *element, attribute string, ancestor *state) []*state {
	targets := c.resolveTargets(e, attribute)
	if !ancestor.isAncestorOfAll(targets) {
		c.errorf(e, "%s %s is not inside state %s", attribute, quote(e.attributes[attribute]), quote(ancestor.id))
	}
	return targets
}

// checkEntries reports the entries in which SCXML would differ from a spec, and
// moves the content of each <initial> to its state's entry.
func (c *converter) checkEntries() {
	// bypassedBy has an element that can enter the state other than by its initial transition.
	bypassedBy := map[*state]*element{}
	markBypassed := func(t *transition) {
		for _, target := range t.targets {
			for _, s := range target.parent.listPathFrom(t.domain) {
				bypassedBy[s] = t.element
			}
		}
	}
	for _, t := range c.transitions {
		markBypassed(t)
		for _, target := range t.targets {
			c.checkHistoryDomain(t, target)
		}
	}
	markBypassed(c.root.initial)
	for _, s := range c.states {
		if s.initial != nil {
			markBypassed(s.initial)
		}
	}
	// deepHistories has a deep history state that can restore the descendants of the state.
	deepHistories := map[*state]*element{}
	for _, s := range c.states {
		if deepHistories[s] = deepHistories[s.parent]; deepHistories[s] != nil {
			bypassedBy[s] = deepHistories[s]
		}
		if index := slices.IndexFunc(s.histories, (*state).isDeep); index >= 0 {
			deepHistories[s] = s.histories[index].element
		}
		if s.initial == nil || len(s.initial.content) == 0 {
			continue
		}
		if e := bypassedBy[s]; e != nil {
			c.errorf(s.initial.content[0].element, "a spec cannot run this on default entry alone, and the <%s> on line %d enters state %s without its <initial>",
				e.name, c.getPosition(e.offset).Line, quote(s.id))
		}
		s.entry = append(s.entry, s.initial.content...)
	}
}

// checkHistoryDomain reports a transition to a history state from inside its parent, if
// the domain matters. SCXML computes it from the recorded states, and a spec from the parent.
func (c *converter) checkHistoryDomain(t *transition, history *state) {
	parent := history.parent
	if !history.isHistory() || parent == t.source || !parent.containsState(t.source) {
		return
	}
	if !history.isDeep() && (history.initial == nil || !slices.ContainsFunc(history.initial.targets, func(s *state) bool { return s.parent != parent })) {
		return // it stands for children of parent
	}
	// In SCXML these states may remain active.
	path := t.source.listPathFrom(parent)
	if !t.source.isCompound() || t.element.getAttribute("type") != "internal" {
		path = path[:len(path)-1]
	}
	hasEffects := func(s *state) bool {
		return s.isParallel() || len(s.entry)+len(s.exit)+len(s.timers)+len(s.histories) > 0 || s.initial != nil && len(s.initial.content) > 0
	}
	if len(path) > 0 && (parent.isParallel() || slices.ContainsFunc(path, hasEffects)) {
		c.errorf(t.element, "whether it exits state %s depends on what history state %s has recorded, and a spec always exits it; move the transition to state %s",
			quote(path[0].id), quote(history.id), quote(parent.id))
	}
}
