package scxml

import (
	"strconv"

	"github.com/ordain-go/ordain/spec"
)

// A valueType is the ECMAScript type of an expression.
type valueType string

const (
	integerType valueType = "an integer"
	booleanType valueType = "a boolean"
	// truthyType is that of && or || on an integer, which is exact only as a condition.
	truthyType valueType = "an integer or a boolean"
)

// An expr is an immutable expression, in the operations of a spec.
type expr struct {
	op        spec.Op
	valueType valueType
	x, y      *expr
	value     int       // for spec.Const
	variable  *variable // for spec.Read
	state     *state    // for spec.InState
	// operatorCount counts a shared operand once for each use.
	operatorCount int
}

var (
	falseExpr = &expr{op: spec.Const, valueType: booleanType}
	trueExpr  = &expr{op: spec.Const, valueType: booleanType, value: 1}
)

func newInteger(value int) *expr { return &expr{op: spec.Const, valueType: integerType, value: value} }

func newBoolean(value bool) *expr {
	if value {
		return trueExpr
	}
	return falseExpr
}

func newRead(v *variable) *expr { return &expr{op: spec.Read, valueType: v.valueType, variable: v} }

func newNot(x *expr) *expr {
	switch x.op {
	case spec.Const:
		return newBoolean(x.value == 0)
	case spec.Not:
		return x.x
	default:
		return &expr{op: spec.Not, valueType: booleanType, x: x, operatorCount: x.operatorCount + 1}
	}
}

// newBinary returns `x op y`, with constants folded.
func newBinary(op spec.Op, x, y *expr) *expr {
	e := &expr{op: op, valueType: booleanType, x: x, y: y, operatorCount: x.operatorCount + y.operatorCount + 1}
	isConstant := x.op == spec.Const && y.op == spec.Const
	switch op {
	case spec.And, spec.Or:
		identity := newBoolean(op == spec.And)
		if x == identity || y.op == spec.Const && y != identity {
			return y
		} else if y == identity || x.op == spec.Const {
			return x
		}
	case spec.Add, spec.Subtract:
		// A sum past spec.MaxInt is not folded, so that it cannot overflow.
		if sum := op.Apply(x.value, y.value); isConstant && max(sum, -sum) <= spec.MaxInt {
			return newInteger(sum)
		}
		e.valueType = integerType
	default:
		if isConstant {
			return newBoolean(op.Apply(x.value, y.value) != 0)
		}
	}
	return e
}

// mapOperands returns e with each constant, read and state test replaced by replace's result.
func (e *expr) mapOperands(replace func(*expr) *expr) *expr {
	switch {
	case e.x == nil:
		return replace(e)
	case e.y == nil:
		return newNot(e.x.mapOperands(replace))
	}
	return newBinary(e.op, e.x.mapOperands(replace), e.y.mapOperands(replace))
}

// walkNodes calls visit for e and each of its subexpressions. e may be nil.
func (e *expr) walkNodes(visit func(*expr)) {
	if e != nil {
		visit(e)
		e.x.walkNodes(visit)
		e.y.walkNodes(visit)
	}
}

// The precedence levels of a spec's operators.
const (
	orPrecedence = iota
	andPrecedence
	notPrecedence
	comparisonPrecedence
	sumPrecedence
	operandPrecedence
)

func (e *expr) getPrecedence() int {
	switch e.op {
	case spec.Or:
		return orPrecedence
	case spec.And:
		return andPrecedence
	case spec.Not:
		return notPrecedence
	case spec.Add, spec.Subtract:
		return sumPrecedence
	case spec.Const, spec.Read, spec.InState:
		return operandPrecedence
	default:
		return comparisonPrecedence
	}
}

// String returns the expression as a spec writes it.
func (e *expr) String() string {
	switch precedence := e.getPrecedence(); {
	case e.op == spec.Read:
		return e.variable.name
	case e.op == spec.InState:
		return e.state.name
	case e.op == spec.Const && e.valueType == integerType:
		return strconv.Itoa(e.value)
	case e.op == spec.Const:
		return strconv.FormatBool(e.value != 0)
	case e.op == spec.Not:
		return "not " + e.x.formatOperand(operandPrecedence)
	case precedence == comparisonPrecedence:
		return e.x.formatOperand(sumPrecedence) + " " + e.op.String() + " " + e.y.formatOperand(sumPrecedence)
	case precedence == sumPrecedence:
		return e.x.formatOperand(sumPrecedence) + " " + e.op.String() + " " + e.y.formatOperand(operandPrecedence)
	default:
		return e.x.formatOperand(precedence) + " " + e.op.String() + " " + e.y.formatOperand(precedence)
	}
}

func (e *expr) formatOperand(minPrecedence int) string {
	if e.getPrecedence() < minPrecedence {
		return "(" + e.String() + ")"
	}
	return e.String()
}
