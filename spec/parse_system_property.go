package spec

import (
	"slices"
	"strings"
)

// A sentenceScope resolves the qualified names in one sentence of a system.
type sentenceScope struct {
	*systemParser
	scanner *scanner
	each    *Group
	// observed has the observations of the pattern being read.
	observed []GroupObservation
	// counted, inside `count(...)`, collects the groups that its condition reads.
	counted *[]*Group
}

func (p *systemParser) readProperty(e entry) {
	defer recoverPanicOfType[syntaxError]()
	// Unquoted, `for each worker: SENTENCE` is a mapping to YAML. It may be the property itself, or its value.
	var quantifier *node
	sentence := e.value
	if sentence.kind == mapNode && len(sentence.entries) == 1 && isQuantifier(sentence.entries[0].key.text) {
		quantifier, sentence = sentence.entries[0].key, sentence.entries[0].value
	} else if words := strings.Fields(e.key.text); isQuantifier(e.key.text) && p.groups[words[2]] != nil && !strings.HasPrefix(sentence.text, "for each ") {
		quantifier = e.key
	}
	if !p.checkPropertyEntry(entry{e.key, sentence}) {
		return
	}
	scope := &sentenceScope{systemParser: p, scanner: p.newScanner(sentence)}
	property := newProperty(entry{e.key, sentence})
	if quantifier != nil {
		p.scanText(quantifier, "`for each`", scope.parseQuantifier)
		property.Sentence = "for each " + scope.each.Name + ": " + property.Sentence
	}
	s := scope.scanner
	s.resolveOperand, s.sentence = scope.resolveOperand, scope
	if s.advanceToken(); quantifier == nil && s.token.text == "for" && p.groups["for"] == nil {
		scope.parseQuantifier(s)
		s.requireToken(":")
	}
	s.parseProperty(property)
	p.system.Properties = append(p.system.Properties, &SystemProperty{Property: property, Each: scope.each})
}

func isQuantifier(text string) bool {
	words := strings.Fields(text)
	return len(words) == 3 && words[0] == "for" && words[1] == "each"
}

func (c *sentenceScope) parseQuantifier(s *scanner) {
	s.requireToken("for")
	s.requireToken("each")
	c.each = c.findGroup(s.requireWord("a group"))
}

func (c *sentenceScope) beginPattern() { c.observed = nil }

func (c *sentenceScope) parseObservation() Observation {
	s := c.scanner
	var observed GroupObservation
	name := s.requireWord("an event, action or timer")
	if kind, ok := stateObservations[name.text]; ok {
		group, sym := c.parseQualifiedName(s, s.requireWord("a state"), "state")
		observed = GroupObservation{group, Observation{kind, sym.state.Index}}
	} else if group, sym := c.parseQualifiedName(s, name, "event", "action", "timer"); sym.event != nil {
		observed = GroupObservation{group, Observation{Received, sym.event.Index}}
	} else {
		observed = GroupObservation{group, Observation{Called, sym.action.Index}}
	}
	c.observed = append(c.observed, observed)
	return c.addObservation(observed)
}

func (c *sentenceScope) parseTimer() *Event {
	name := c.scanner.requireWord("a timer")
	group, sym := c.parseQualifiedName(c.scanner, name, "timer")
	if group.HasCount && group != c.each {
		c.errorf(name.pos, "each member of %s has its own timer", quoteText(group.Name)).SetHintf("begin the sentence with `for each %s:`", group.Name)
	}
	return c.addTimer(group, sym.event)
}

func (c *sentenceScope) resolveOperand(name token) *Expr {
	s := c.scanner
	switch {
	case name.text == "count" && s.acceptToken("("):
		return c.parseCount(name)
	case s.token.text != "." && c.conditions[name.text].enums != nil:
		return s.resolveName(name)
	}
	value, group := c.parseField(name), c.groups[name.text]
	if value == nil {
		var sym symbol
		if group, sym = c.parseQualifiedName(s, name, "state", "var", "param"); sym.decl != nil {
			value = newRead(sym.decl, name.pos)
		} else {
			value = &Expr{Op: InState, Type: boolType, Pos: name.pos, State: sym.state}
		}
	}
	switch isField := value.Decl != nil && value.Decl.Owner != ""; {
	case c.counted != nil && isField && group.HasCount:
		c.errorf(name.pos, "`count` cannot read a field or an argument of a group")
		panic(syntaxError{})
	case c.counted != nil:
		*c.counted = append(*c.counted, group)
	case !c.isSelected(group):
		c.errorf(name.pos, "%s is a group, so this has one value for each member", quoteText(group.Name)).
			SetHintf("use `count(...)`, or begin the sentence with `for each %s:`", group.Name)
	}
	return c.addTerm(group, value, group.Name+".")
}

// parseField parses the rest of INSTANCE.EVENT.FIELD if the text has that form, and otherwise returns nil.
func (c *sentenceScope) parseField(instance token) *Expr {
	s := c.scanner
	_, length := scanToken(s.text[s.offset:])
	if s.token.text != "." || !strings.HasPrefix(s.text[s.offset+length:], ".") {
		return nil
	}
	group, sym := c.parseQualifiedName(s, instance, "event", "action")
	var owner string
	var observation Observation
	var fields []*Decl
	if sym.event != nil {
		owner, observation, fields = sym.event.Name, Observation{Received, sym.event.Index}, sym.event.Fields
	} else {
		owner, observation, fields = sym.action.Name, Observation{Called, sym.action.Index}, sym.action.Args
	}
	s.requireToken(".")
	name := s.requireWord("a field's name")
	field := c.findDecl(fields, &node{text: name.text, pos: name.pos}, "field", owner)
	if field == nil {
		panic(syntaxError{})
	}
	if !slices.Equal(c.observed, []GroupObservation{{group, observation}}) {
		c.errorf(instance.pos, "cannot read %s here", quoteText(group.Name+"."+field.GetFullName())).
			SetHintf("fields can be read only in the `while` after that one event or action")
		panic(syntaxError{})
	}
	return newRead(field, instance.pos)
}

// isSelected reports whether the sentence determines one member of group.
func (c *sentenceScope) isSelected(group *Group) bool {
	isOtherGroup := func(o GroupObservation) bool { return o.Group != group }
	return !group.HasCount || group == c.each || len(c.observed) > 0 && !slices.ContainsFunc(c.observed, isOtherGroup)
}

// parseCount parses the rest of count(COND). It ranges over the group in COND that has no selected member or, failing that, the first.
func (c *sentenceScope) parseCount(keyword token) *Expr {
	if c.counted != nil {
		c.scanner.failWithHint("", "`count` cannot be inside another")
	}
	var groups []*Group
	c.counted = &groups
	condition := c.scanner.parseCondition()
	c.counted = nil
	c.scanner.requireToken(")")
	if len(groups) == 0 {
		c.errorf(keyword.pos, "the condition of `count` reads no instance")
		panic(syntaxError{})
	}
	group := groups[max(slices.IndexFunc(groups, func(g *Group) bool { return g.HasCount }), 0)]
	if unselected := slices.Compact(slices.DeleteFunc(groups, c.isSelected)); len(unselected) > 1 {
		c.errorf(keyword.pos, "`count` ranges over one group, but its condition reads %s and %s", quoteText(unselected[0].Name), quoteText(unselected[1].Name))
	} else if len(unselected) == 1 {
		group = unselected[0]
	}
	count := &Decl{Name: "count(" + condition.String() + ")", Pos: keyword.pos, Type: Type{Kind: RangeKind, Range: Range{0, len(group.Members)}}}
	return c.appendTerm(&Term{Decl: count, Group: group, Counted: condition})
}

// addTerm returns a read of a new term for value, whose name has the given prefix.
func (p *systemParser) addTerm(group *Group, value *Expr, prefix string) *Expr {
	name := value.String()
	if value.Op == Read {
		name = value.Decl.GetFullName()
	}
	return p.appendTerm(&Term{Decl: &Decl{Name: prefix + name, Pos: value.Pos, Type: p.unifyType(value.Type)}, Group: group, Value: value})
}

func (p *systemParser) appendTerm(term *Term) *Expr {
	term.Decl.Role, term.Decl.Slot, p.system.Terms = Var, len(p.system.Terms), append(p.system.Terms, term)
	return newRead(term.Decl, term.Decl.Pos)
}

func (p *systemParser) addObservation(observed GroupObservation) Observation {
	index, isKnown := p.observationIndexes[observed]
	if !isKnown {
		index, p.system.Observations = len(p.system.Observations), append(p.system.Observations, observed)
		p.observationIndexes[observed] = index
	}
	return Observation{observed.Kind, index}
}

// addTimer returns the event that stands for a group's timer in `within`.
func (p *systemParser) addTimer(group *Group, timer *Event) *Event {
	qualified := *timer
	qualified.Name, qualified.Index = group.Name+"."+timer.Name, len(p.system.Timers)
	p.system.Timers = append(p.system.Timers, GroupTimer{group, timer})
	return &qualified
}

// addOwnProperties restates each property of a group's spec for each member.
func (p *systemParser) addOwnProperties(group *Group) {
	qualifyCondition := func(condition *Expr) *Expr {
		return condition.ReplaceOperands(func(operand *Expr) *Expr { return p.addTerm(group, operand, "") })
	}
	qualifyPattern := func(pattern *Pattern) *Pattern {
		if pattern == nil {
			return nil
		}
		qualified := &Pattern{Text: pattern.Text, While: qualifyCondition(pattern.While)}
		for _, observation := range pattern.Any {
			qualified.Any = append(qualified.Any, p.addObservation(GroupObservation{group, observation}))
		}
		return qualified
	}
	for _, own := range group.Spec.Properties {
		q := *own
		q.Title, q.Cond, q.Within = group.Name+": "+own.Title, qualifyCondition(own.Cond), nil
		q.A, q.B, q.Reset = qualifyPattern(own.A), qualifyPattern(own.B), qualifyPattern(own.Reset)
		for _, timer := range own.Within {
			q.Within = append(q.Within, p.addTimer(group, timer))
		}
		p.system.Properties = append(p.system.Properties, &SystemProperty{Property: &q, Each: group, Own: own})
	}
}
