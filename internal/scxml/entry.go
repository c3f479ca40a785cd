package scxml

import "github.com/ordain-go/ordain/spec"

// readEntryAndExit reads the <onentry> and <onexit> elements of s.
func (c *converter) readEntryAndExit(s *state) {
	timersBySendID := map[string][]*timer{}
	for _, handler := range s.element.listChildren("onentry") {
		for index, e := range handler.children {
			if !isDelayedSend(e) {
				s.entry = append(s.entry, c.readContent(handler.children[index:][:1])...)
				continue
			}
			t := c.readTimer(e, s)
			timersBySendID[t.sendID] = append(timersBySendID[t.sendID], t)
		}
	}
	for _, handler := range s.element.listChildren("onexit") {
		for index, e := range handler.children {
			cancelled := timersBySendID[e.getAttribute("sendid")]
			if e.name != "cancel" || cancelled == nil {
				s.exit = append(s.exit, c.readContent(handler.children[index:][:1])...)
				continue
			}
			for _, t := range cancelled {
				t.isCancelled = true
			}
			timersBySendID[e.getAttribute("sendid")] = cancelled[:0]
		}
	}
	s.entry, s.exit = c.convertEntryOrExit(s, s.entry), c.convertEntryOrExit(s, s.exit)
	if s.isTerminal() { // SCXML exits it as soon as it is entered
		s.entry, s.exit = append(s.entry, s.exit...), nil
	}
}

// convertEntryOrExit returns statements as a spec can run them when s is entered or exited.
func (c *converter) convertEntryOrExit(s *state, statements []*statement) (converted []*statement) {
	for _, outer := range statements {
		tested := map[*variable]bool{}
		walkStatements([]*statement{outer}, func(nested *statement) {
			for _, b := range nested.branches {
				b.condition.walkNodes(func(operand *expr) { tested[operand.variable] = true })
			}
		})
		converted = c.appendPredicated(converted, outer, trueExpr, tested)
	}
	for _, statement := range converted {
		// SCXML updates the configuration state by state, and a spec all at once. They agree on s and the states before it.
		statement.value.walkNodes(func(operand *expr) {
			if operand.op == spec.InState && operand.state.index > s.index {
				c.errorf(statement.element, "In(%s) tests a state that comes after %s in the document, which a spec cannot do during an entry or exit", quote(operand.state.id), quote(s.id))
			}
		})
	}
	return converted
}

// appendPredicated appends unconditional statements that have the effect of s if predicate
// holds, and otherwise none. Each evaluates predicate again, so none may assign what is tested.
func (c *converter) appendPredicated(statements []*statement, s *statement, predicate *expr, tested map[*variable]bool) []*statement {
	switch v := s.variable; {
	case s.branches != nil:
		for _, b := range s.branches {
			if predicate.operatorCount > spec.MaxTokens {
				c.fatalf(b.element, "the conditions before it have more than %d operators", spec.MaxTokens)
			}
			for _, nested := range b.body {
				statements = c.appendPredicated(statements, nested, newBinary(spec.And, predicate, b.condition), tested)
			}
			predicate = newBinary(spec.And, predicate, newNot(b.condition))
		}
	case predicate == trueExpr:
		return append(statements, s)
	case s.event != nil:
		return append(statements, &statement{element: s.element, event: c.declareConditionalEvent(s.event), value: predicate})
	case v == nil: // an invalid assignment, which is already reported
	case v.valueType != booleanType || tested[v]:
		c.errorf(s.element, "a spec has no conditional statement; outside a state's <transition>, an <if> can only raise events and assign booleans that it does not test")
	default:
		value := newBinary(spec.Or, newBinary(spec.And, predicate, s.value), newBinary(spec.And, newNot(predicate), newRead(v)))
		if s.value == trueExpr {
			value = newBinary(spec.Or, predicate, newRead(v))
		}
		return append(statements, &statement{element: s.element, variable: v, value: value})
	}
	return statements
}
