package spec

import (
	"slices"
	"strings"
)

func (p *parser) readProperties(n *node) {
	for _, e := range p.listEntries(n, "`properties`") {
		if p.checkPropertyEntry(e) {
			p.readProperty(e)
		}
	}
}

// checkPropertyEntry reports whether e has a sentence to parse.
func (p *parser) checkPropertyEntry(e entry) bool {
	if strings.TrimSpace(e.key.text) == "" {
		p.errorf(e.key.pos, "a property needs a title")
	}
	return p.expectKind(e.value, scalarNode, "a property's sentence")
}

func collapseWhitespace(text string) string {
	return replaceUnprintable(strings.Join(strings.Fields(text), " "))
}

func newProperty(e entry) *Property {
	return &Property{Title: collapseWhitespace(e.key.text), Sentence: collapseWhitespace(e.value.text), Pos: e.key.pos}
}

func (p *parser) readProperty(e entry) {
	defer recoverPanicOfType[syntaxError]()
	property, s := newProperty(e), p.newScanner(e.value)
	s.advanceToken()
	s.parseProperty(property)
	p.Properties = append(p.Properties, property)
}

func (s *scanner) parseProperty(property *Property) {
	s.parseSentence(property)
	if s.token.text == "per" {
		if form := property.Form; form != Before && form != NeverAfter && form != AtMost {
			s.failWithHint("", "`per` goes only with `before`, `never ... after` and `at most`")
		}
		s.advanceToken()
		property.Reset = s.parsePattern()
	}
	if s.token.kind != endToken {
		s.failExpecting("the end of the sentence")
	}
}

func (s *scanner) parseSentence(p *Property) {
	switch {
	case s.acceptToken("always"):
		p.Form, p.Cond = Always, s.parseCondition()
	case s.acceptToken("reachable"):
		p.Form, p.Cond = Reachable, s.parseCondition()
	case s.acceptToken("never"):
		if p.Form, p.B = Never, s.parsePattern(); s.acceptToken("after") {
			p.Form, p.A = NeverAfter, s.parsePattern()
		}
	default:
		p.A = s.parsePattern()
		s.parseOrdering(p)
	}
}

func (s *scanner) parseOrdering(p *Property) {
	switch {
	case s.acceptToken("before"):
		p.Form, p.B = Before, s.parsePattern()
	case s.acceptToken("at"):
		s.requireToken("most")
		p.Form, p.Limit = AtMost, s.parseCount()
	case s.acceptToken("leads"):
		s.requireToken("to")
		p.Form, p.B = LeadsTo, s.parsePattern()
		for more := s.acceptToken("within"); more; more = s.acceptToken("+") {
			pos := s.token.pos
			if timer := s.parseTimer(); timer == nil {
				continue
			} else if slices.ContainsFunc(p.Within, func(e *Event) bool { return e.Name == timer.Name }) {
				s.errorf(pos, "timer %s is listed twice", quoteText(timer.Name))
			} else {
				p.Within = append(p.Within, timer)
			}
		}
	default:
		s.failExpecting("`before`, `at most` or `leads to`")
	}
}

// parseTimer returns nil after an error.
func (s *scanner) parseTimer() *Event {
	if s.sentence != nil {
		return s.sentence.parseTimer()
	}
	name := s.requireWord("a timer")
	sym, _ := s.lookUpSymbol(name.text, name.pos, "timer")
	return sym.event
}

func (s *scanner) parseCount() int {
	if s.acceptToken("once") {
		return 1
	}
	if s.token.kind != numberToken {
		s.failExpecting("`once` or a number")
	}
	n := s.parseNumber("", s.token.pos)
	if n.Value > MaxTimes {
		s.errorf(n.Pos, "`at most` can count up to %d", MaxTimes)
	}
	if !s.acceptToken("time") {
		s.requireToken("times")
	}
	return n.Value
}

func (s *scanner) parsePattern() *Pattern {
	pattern, start := &Pattern{}, s.token.offset
	if s.sentence != nil {
		s.sentence.beginPattern()
	}
	for more := true; more; more = s.acceptToken("or") {
		pattern.Any = append(pattern.Any, s.parseObservation())
	}
	if len(pattern.Any) > 1 {
		s.owner, s.fields = "", nil
	}
	if s.acceptToken("while") {
		pattern.While = s.parseCondition()
	}
	pattern.Text = collapseWhitespace(s.text[start:s.token.offset])
	return pattern
}

var stateObservations = map[string]ObservationKind{"enter": Entered, "leave": Left}

// parseObservation parses an observation, and puts its fields in scope for a `while` condition.
func (s *scanner) parseObservation() Observation {
	s.owner, s.fields, s.hasUnknownOwner = "", nil, false
	if slices.Contains(reservedWords, s.token.text) {
		s.failExpecting("an event, action or timer")
	}
	if s.sentence != nil {
		return s.sentence.parseObservation()
	}
	name := s.requireWord("an event, action or timer")
	if kind, ok := stateObservations[name.text]; ok {
		name = s.requireWord("a state")
		if sym, err := s.lookUpSymbol(name.text, name.pos, "state"); err == nil {
			return Observation{kind, sym.state.Index}
		}
		return Observation{}
	}
	switch sym, err := s.lookUpSymbol(name.text, name.pos, "event", "action", "timer"); {
	case sym.event != nil:
		s.owner, s.fields = name.text, sym.event.Fields
		return Observation{Received, sym.event.Index}
	case sym.action != nil:
		s.owner, s.fields = name.text, sym.action.Args
		return Observation{Called, sym.action.Index}
	case s.states[name.text] != nil:
		err.SetHintf("write `enter %s` or `leave %[1]s`", name.text)
	case err.Hint == "":
		if err.Hint = SuggestName(name.text, reservedForObservables); err.Hint != "" {
			panic(syntaxError{}) // the tokens after a misspelt keyword would give spurious errors
		}
	}
	s.hasUnknownOwner = true
	return Observation{}
}
