package spec

import (
	"cmp"
	"slices"
)

var stateKeys = []string{
	"entry", "exit", "on", "after", "every", "always", "on-done", "invoke",
	"initial", "states", "parallel", "final", "history", "default", "renamed-from", "doc",
}

func (p *parser) declareRoot(n *node, top map[string]*node) {
	p.Root = &State{Name: p.Name, Pos: n.pos, Index: -1}
	p.pending = append(p.pending, func() { p.readHandlers(p.Root, top["on"]) })
	p.declareChildren(p.Root, top)
	if states := top["states"]; states == nil || states.null || states.kind == mapNode && p.Root.IsLeaf() {
		p.errorf(n.pos, "the spec has no `states`")
	}
}

func (p *parser) declareChildren(parent *State, keys map[string]*node) {
	for _, e := range p.listEntries(keys["states"], "`states`") {
		if len(p.States)+len(p.Histories) == MaxNames {
			p.fatalf(e.key.pos, "the spec has more than %d states", MaxNames)
		}
		childKeys := p.readKeys(e.value, "a state", stateKeys...)
		child := &State{Name: e.key.text, Doc: p.readDoc(childKeys["doc"]), Pos: e.key.pos, Parent: parent}
		child.FormerNames = p.readFormerNames(childKeys["renamed-from"], "state")
		if childKeys["history"] != nil {
			p.declareHistory(child, e, childKeys)
		} else {
			p.declareState(child, e, childKeys)
		}
	}
	parent.Last = len(p.States) - 1
	p.pending = append(p.pending, func() { p.readInitial(parent, keys["initial"]) })
}

func (p *parser) declareState(s *State, e entry, keys map[string]*node) {
	s.Index, s.Parent.Children = len(p.States), append(s.Parent.Children, s)
	p.declareCondition(e.key, symbol{kind: "state", state: s})
	p.States, p.states[s.Name] = append(p.States, s), s
	p.rejectKeys(e.value, "state "+quoteText(s.Name)+", which has no `history`,", func(key string) bool { return key == "default" })
	if parallel := keys["parallel"]; parallel != nil {
		s.Parallel, _ = p.readBool(parallel, "`parallel`")
	}
	if final := keys["final"]; final != nil {
		if s.Final, _ = p.readBool(final, "`final`"); s.Final {
			p.checkFinal(s, e.value)
		}
	}
	p.pending = append(p.pending, func() {
		s.Entry = p.readStatements(keys["entry"], "`entry`", nil)
		s.Exit = p.readStatements(keys["exit"], "`exit`", nil)
		p.readInvocations(s, keys["invoke"])
		p.readHandlers(s, keys["on"])
		p.readTimerHandlers(s, keys["after"], "`after`", false)
		p.readTimerHandlers(s, keys["every"], "`every`", true)
		if always := keys["always"]; p.hasTransitions(always) {
			p.readRules(s, nil, always.pos, always)
		}
		p.readOnDone(s, keys["on-done"])
	})
	if p.declareChildren(s, keys); s.Parallel && s.IsLeaf() {
		p.errorf(s.Pos, "parallel state %s has no `states`", quoteText(s.Name)).SetHintf("each child is a region")
	}
}

// rejectKeys reports each state key of n that owner cannot have.
func (p *parser) rejectKeys(n *node, owner string, isRejected func(key string) bool) {
	for _, e := range n.entries {
		if slices.Contains(stateKeys, e.key.text) && isRejected(e.key.text) {
			p.errorf(e.key.pos, "%s cannot have `%s`", owner, e.key.text)
		}
	}
}

func (p *parser) checkFinal(s *State, n *node) {
	if s.Parent.Parallel {
		p.errorf(s.Pos, "final state %s is a region of parallel state %s", quoteText(s.Name), quoteText(s.Parent.Name)).
			SetHintf("a region completes when it enters a final child of its own")
	}
	p.rejectKeys(n, "final state "+quoteText(s.Name), func(key string) bool {
		return key == "exit" && s.IsTerminal() || slices.Contains([]string{"on", "after", "every", "always", "on-done", "invoke", "states"}, key)
	})
}

func (p *parser) declareHistory(h *State, e entry, keys map[string]*node) {
	h.Index, h.History = len(p.Histories), ShallowHistory
	p.declareCondition(e.key, symbol{kind: historyState, state: h})
	p.Histories, h.Parent.Histories = append(p.Histories, h), append(h.Parent.Histories, h)
	if kind := keys["history"]; kind.text == "deep" {
		h.History = DeepHistory
	} else if p.expectKind(kind, scalarNode, "`history`") && kind.text != "shallow" {
		p.errorf(kind.pos, "`history` must be `shallow` or `deep`, not %s", quoteText(kind.text))
	}
	p.rejectKeys(e.value, "history state "+quoteText(h.Name), func(key string) bool {
		return !slices.Contains([]string{"history", "default", "renamed-from", "doc"}, key)
	})
	p.pending = append(p.pending, func() {
		switch {
		case h.Parent == p.Root:
			p.errorf(h.Pos, "history state %s is at the top level, which is never exited", quoteText(h.Name))
		case h.Parent.IsLeaf():
			p.errorf(h.Pos, "history state %s has no sibling state to record", quoteText(h.Name))
		case keys["default"] != nil:
			h.Initial = p.readDescendants(h.Parent, keys["default"], "`default`")
			if slices.ContainsFunc(h.Initial, func(target *State) bool { return slices.Contains(h.Parent.Histories, target) }) {
				p.errorf(keys["default"].pos, "the `default` of %s cannot be a history state of the same parent", quoteText(h.Name))
			}
		}
	})
}

func describeOwner(s *State) string {
	if s.Parent == nil {
		return "the spec"
	}
	return "state " + quoteText(s.Name)
}

func (p *parser) readInitial(s *State, n *node) {
	switch {
	case s.IsLeaf():
		if n != nil && s != p.Root {
			p.errorf(n.pos, "%s has `initial` but no `states`", describeOwner(s))
		}
	case s.Parallel:
		if n != nil {
			p.errorf(n.pos, "parallel state %s cannot have `initial`", quoteText(s.Name)).SetHintf("all of its regions are entered")
		}
	case n == nil:
		p.errorf(s.Pos, "%s has no `initial`", describeOwner(s)).SetHintf("name one of its states, as in `initial: %s`", s.Children[0].Name)
	default:
		s.Initial = p.readDescendants(s, n, "`initial`")
		if slices.ContainsFunc(s.Initial, func(target *State) bool { return slices.Contains(s.Histories, target) && target.Initial == nil }) {
			p.errorf(n.pos, "the `initial` of %s is its history state, which has no `default`", describeOwner(s))
		}
	}
}

// readDescendants reads targets that must be strictly inside parent.
func (p *parser) readDescendants(parent *State, n *node, what string) []*State {
	targets := p.readTargets(n, what)
	for _, target := range targets {
		if !parent.Contains(target.Parent) {
			p.errorf(n.pos, "%s names %s, which is not inside %s", what, quoteText(target.Name), describeOwner(parent))
		}
	}
	return targets
}

// readTargets reads one state, or a list of states in different regions. It omits
// invalid names, and never returns nil, which means that a key is absent.
func (p *parser) readTargets(n *node, what string) []*State {
	targets := []*State{}
	if n.kind == listNode && len(n.items) == 0 {
		p.errorf(n.pos, "%s needs a state", what)
	}
	for _, item := range n.listItems() {
		if target := p.readStateName(item, what); target != nil {
			targets = append(targets, target)
		}
	}
	// If any two targets conflict, so do two that are adjacent in document order.
	sorted := slices.SortedStableFunc(slices.Values(targets), func(a, b *State) int { return a.getAnchor().Index - b.getAnchor().Index })
	for i := 1; i < len(sorted); i++ {
		if a, b := sorted[i-1].getAnchor(), sorted[i].getAnchor(); a.Contains(b) || !a.CanBeActiveWith(b) {
			p.errorf(n.pos, "targets %s and %s are not in different regions", quoteText(sorted[i-1].Name), quoteText(sorted[i].Name)).
				SetHintf("name at most one state in each region of a parallel state")
		}
	}
	return targets
}

func (p *parser) readStateName(n *node, what string) *State {
	if !p.expectKind(n, scalarNode, what) {
		return nil
	}
	if n.text == "" {
		p.errorf(n.pos, "%s needs a state", what)
		return nil
	}
	if s := cmp.Or(p.states[n.text], p.conditions[n.text].state); s != nil {
		if p.conditions[n.text].isRedeclared {
			return nil // already reported, and s may not be the state that n refers to
		}
		return s
	}
	if _, err := p.lookUpSymbol(n.text, n.pos, "state"); err != nil && p.observables[n.text].action != nil {
		err.SetHintf("to run it, write `{do: %s}`", n.text)
	}
	return nil
}
