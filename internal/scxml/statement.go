package scxml

import "slices"

// A statement is an assignment, a raise or an <if>.
type statement struct {
	element  *element
	variable *variable // for an assignment
	event    *event    // for a raise
	// value is what is assigned, or the argument of a raise. It may be nil.
	value *expr
	// branches is set for an <if>. Only the last has trueExpr as its condition.
	branches []branch
}

type branch struct {
	element   *element
	condition *expr
	body      []*statement
}

// String returns an assignment or a raise as a spec writes it.
func (s *statement) String() string {
	switch {
	case s.variable != nil:
		return s.variable.name + " = " + s.value.String()
	case s.value != nil:
		return "raise " + s.event.name + "(" + s.value.String() + ")"
	}
	return "raise " + s.event.name
}

// walkStatements calls visit for each of statements, and for those in their branches.
func walkStatements(statements []*statement, visit func(*statement)) {
	for _, s := range statements {
		visit(s)
		for _, b := range s.branches {
			walkStatements(b.body, visit)
		}
	}
}

// readContent reads executable content. Timers are read by readEntryAndExit.
func (c *converter) readContent(elements []*element) (statements []*statement) {
	for _, e := range elements {
		switch {
		case e.name == "assign":
			statements = append(statements, c.readAssignment(e))
		case e.name == "if":
			statements = append(statements, c.readConditional(e)...)
		case e.name == "log":
			if hasAssignment(e.attributes["expr"]) {
				c.errorf(e, "expr %s changes data, so it cannot be dropped", quote(e.attributes["expr"]))
			}
		case e.name == "cancel":
			c.errorf(e, "it is supported only in the <onexit> of the state whose <onentry> has the <send>")
		case isDelayedSend(e):
			c.errorf(e, "a delayed event is supported only directly in <onentry>, where it becomes a timer")
		case e.name == "send" && e.getAttribute("target") == "":
			c.errorf(e, "a spec has no external queue; use <raise>, or add a `delay`")
		default:
			raised := c.declareSentEvent(e)
			raised.isRaised, statements = true, append(statements, &statement{element: e, event: raised})
		}
	}
	return statements
}

func (c *converter) readAssignment(e *element) *statement {
	v := c.variablesByID[e.getAttribute("location")]
	value, err := c.parseValue(e)
	switch {
	case v == nil:
		c.errorf(e, "location %s is not declared by a <data> element", quote(e.attributes["location"]))
	case err != nil:
		c.errorf(e, "%v", err)
	case value.valueType != v.valueType:
		c.errorf(e, "the value is %s, but %s is %s", value.valueType, quote(v.id), v.valueType)
	default:
		return &statement{element: e, variable: v, value: value}
	}
	return &statement{element: e}
}

// readConditional returns one statement for an <if>, or the body of a branch that is always taken.
func (c *converter) readConditional(e *element) []*statement {
	var branches []branch
	for header, rest := e, e.children; ; {
		end := slices.IndexFunc(rest, func(child *element) bool { return child.name == "elseif" || child.name == "else" })
		if end < 0 {
			end = len(rest)
		}
		b := branch{element: header, condition: trueExpr, body: c.readContent(rest[:end])}
		if header.name != "else" {
			b.condition = c.readCondition(header)
		}
		if branches = append(branches, b); end == len(rest) {
			break
		}
		if header.name == "else" {
			c.errorf(rest[end], "it follows the <else>")
		}
		header, rest = rest[end], rest[end+1:]
	}
	branches = append(branches, branch{element: e, condition: trueExpr})
	branches = slices.DeleteFunc(branches, func(b branch) bool { return b.condition == falseExpr })
	branches = branches[:1+slices.IndexFunc(branches, func(b branch) bool { return b.condition == trueExpr })]
	if len(branches) == 1 || !slices.ContainsFunc(branches, func(b branch) bool { return len(b.body) > 0 }) {
		return branches[0].body
	}
	return []*statement{{element: e, branches: branches}}
}
