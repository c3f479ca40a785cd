package scxml

import (
	"github.com/ordain-go/ordain/spec"
)

var getIdentifierPattern = compileLazily(`^[\pL_$][\pL\pN_$]*$`)

// A variable is a <data> element, or the counter that a completion needs.
type variable struct {
	identifier
	element   *element
	valueType valueType
	// initial is a constant, or nil if the variable starts as undefined.
	initial *expr
	// bounds is the range of a counter, or nil.
	bounds *spec.Range
	doc    string
}

// declareVariables reads every <data> element, and infers the type of those that have no value.
func (c *converter) declareVariables() {
	var visit func(e *element)
	var assignments []*element
	visit = func(e *element) {
		for _, child := range e.children {
			switch child.name {
			case "data":
				c.declareVariable(child)
			case "assign":
				assignments = append(assignments, child)
			case "datamodel":
				if e != c.root.element && c.root.element.getAttribute("binding") == "late" {
					c.errorf(child, "late binding is not supported; move it to <scxml>")
				}
			}
			visit(child)
		}
	}
	visit(c.root.element)
	isInferred := map[*variable]bool{}
	for _, e := range assignments {
		if v := c.variablesByID[e.getAttribute("location")]; v != nil && v.initial == nil && !isInferred[v] {
			if value, err := c.parseValue(e); err == nil {
				v.valueType, isInferred[v] = value.valueType, true
			}
		}
	}
}

func (c *converter) declareVariable(e *element) {
	v := &variable{identifier: identifier{id: e.getAttribute("id")}, element: e, valueType: integerType, doc: e.comment}
	if len(v.id) > maxIDLength || !getIdentifierPattern().MatchString(v.id) {
		c.errorf(e, "id %s is not an ECMAScript identifier of at most %d bytes", quote(v.id), maxIDLength)
	} else if earlier := c.variablesByID[v.id]; earlier != nil {
		c.errorf(e, "id %s is already declared on line %d", quote(v.id), c.getPosition(earlier.element.offset).Line)
	}
	if e.getAttribute("expr") != "" || len(e.text) > 0 {
		if value, err := c.parseValue(e); err != nil {
			c.errorf(e, "%v", err)
		} else if v.initial, v.valueType = value.mapOperands(getInitialValue), value.valueType; v.initial.op != spec.Const {
			c.errorf(e, "expr %s is not a constant within ±2^53", quote(e.attributes["expr"]))
			v.initial = nil
		}
	}
	c.variables, c.variablesByID[v.id] = append(c.variables, v), v
}

func getInitialValue(operand *expr) *expr {
	if operand.op == spec.Read && operand.variable.initial != nil {
		return operand.variable.initial
	}
	return operand
}
