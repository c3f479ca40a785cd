package spec

import "slices"

// resolveTrigger returns the event or timer that a key names. After an error it
// returns a placeholder, so that the handler is still checked.
func (p *parser) resolveTrigger(key *node, kind string) *Event {
	s, err := p.lookUpSymbol(key.text, key.pos, kind)
	if err == nil {
		return s.event
	}
	if other := p.events[key.text]; other != nil {
		err.SetHintf("events go under `on`, and timers under a state's `after` or `every`")
		return other
	}
	if p.observables[key.text].task != nil {
		err.SetHintf("its outcomes are `%s-succeeded` and `%[1]s-failed`", key.text)
	}
	return &Event{Name: key.text, Index: -1}
}

func (p *parser) readHandlers(s *State, n *node) {
	for _, e := range p.listEntries(n, "`on`") {
		p.readRules(s, p.resolveTrigger(e.key, "event"), e.key.pos, e.value)
	}
}

func (p *parser) readTimerHandlers(s *State, n *node, what string, repeats bool) {
	for _, e := range p.listEntries(n, what) {
		timer := p.resolveTrigger(e.key, "timer")
		p.checkExclusive(timer.States, s, e.key.pos, "timer "+quoteText(timer.Name), "armed")
		if s.Timers, timer.States = append(s.Timers, timer), append(timer.States, s); repeats {
			timer.RepeatingStates = append(timer.RepeatingStates, s)
		}
		if repeats && timer.Timer && timer.Duration == 0 {
			p.errorf(e.key.pos, "timer %s repeats, so its default duration cannot be zero", quoteText(timer.Name))
		}
		p.readRules(s, timer, e.key.pos, e.value)
	}
}

// hasTransitions reports whether n is present and not empty. A state may be called null.
func (p *parser) hasTransitions(n *node) bool {
	return n != nil && (!n.null || p.states[n.text] != nil)
}

func (p *parser) readOnDone(s *State, n *node) {
	if !p.hasTransitions(n) || s.Final {
		return
	}
	if !s.canComplete() {
		p.errorf(n.pos, "state %s has `on-done` but cannot complete", quoteText(s.Name)).SetHintf("it needs a final child or, if parallel, one in each region")
	}
	s.Completion = &Event{Name: "on-done", Pos: n.pos, Index: len(p.Events) + len(p.Timers) + len(p.Completions), Internal: true, Completes: s}
	if p.Completions = append(p.Completions, s.Completion); s.Completion.Index >= MaxNames {
		p.fatalf(n.pos, "the spec has more than %d events, timers and `on-done` handlers", MaxNames)
	}
	p.readRules(s, s.Completion, n.pos, n)
}

func (s *State) canComplete() bool {
	if s.Parallel {
		return !slices.ContainsFunc(s.Children, func(region *State) bool { return !region.canComplete() })
	}
	return slices.ContainsFunc(s.Children, func(child *State) bool { return child.Final })
}

func (p *parser) readRules(s *State, event *Event, pos Pos, n *node) {
	if n.kind == listNode && len(n.items) == 0 && event != nil {
		p.errorf(pos, "%s has no transition", quoteText(event.Name)).SetHintf("name a state, or write `ignore`")
	}
	for _, item := range n.listItems() {
		rule := &Rule{Pos: pos, Index: len(p.Rules), State: s, Event: event}
		if n.kind == listNode {
			rule.Pos = item.pos
		}
		p.readRule(rule, item)
		s.Rules, p.Rules = append(s.Rules, rule), append(p.Rules, rule)
	}
}

func (p *parser) readRule(rule *Rule, n *node) {
	switch {
	case n.kind == mapNode:
		keys := p.readKeys(n, "a transition", "if", "do", "to", "reenter", "doc")
		rule.Doc = p.readDoc(keys["doc"])
		rule.If = p.readCondition(keys["if"], ifKey, rule.Event)
		rule.Do = p.readStatements(keys["do"], "`do`", rule.Event)
		if to := keys["to"]; to != nil {
			rule.To = p.readTargets(to, "`to`")
		}
		if reenter := keys["reenter"]; reenter != nil {
			if rule.Reenter, _ = p.readBool(reenter, "`reenter`"); rule.Reenter && keys["to"] == nil {
				p.errorf(reenter.pos, "`reenter` needs a `to`")
			}
		}
	case n.kind == listNode:
		p.errorf(n.pos, "a transition must be a state's name, `ignore` or a mapping, not a list")
	case !p.hasTransitions(n):
		p.errorf(rule.Pos, "this transition is empty").SetHintf("name a state, or write `ignore`")
	case n.text != "ignore":
		rule.To = p.readTargets(n, "a transition")
	}
}
