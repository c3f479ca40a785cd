package spec

import (
	"strings"
)

// An Op is the operation of an [Expr].
type Op uint8

// The operations.
const (
	Const     Op = iota // Expr.Value
	Read                // the value of Expr.Decl
	InState             // whether the machine is in Expr.State
	IsRunning           // whether Expr.Event, a timer or a task's Succeeded event, is running
	CallGuard           // the host's answer to Expr.Guard; calls with the same text have the same Expr.Value
	Not
	And
	Or
	Equal
	NotEqual
	Less
	LessEqual
	Greater
	GreaterEqual
	Add
	Subtract
)

var opText = [...]string{
	Not: "not", And: "and", Or: "or", Equal: "==", NotEqual: "!=",
	Less: "<", LessEqual: "<=", Greater: ">", GreaterEqual: ">=", Add: "+", Subtract: "-",
}

// String returns the operator as a spec writes it.
func (op Op) String() string { return opText[op] }

// isComparison reports whether op is one of == != < <= > >=.
func (op Op) isComparison() bool { return Equal <= op && op <= GreaterEqual }

// Apply computes a binary operation.
func (op Op) Apply(x, y int) int {
	switch op {
	case And:
		return x & y
	case Or:
		return x | y
	case Add:
		return x + y
	case Subtract:
		return x - y
	case Equal:
		return boolToInt(x == y)
	case NotEqual:
		return boolToInt(x != y)
	case Less:
		return boolToInt(x < y)
	case LessEqual:
		return boolToInt(x <= y)
	case Greater:
		return boolToInt(x > y)
	default:
		return boolToInt(x >= y)
	}
}

func (op Op) getPrecedence() int {
	switch {
	case op == Or:
		return 1
	case op == And:
		return 2
	case op == Not:
		return 3
	case op.isComparison():
		return 4
	case op == Add || op == Subtract:
		return 5
	}
	return 6
}

func boolToInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

// An Expr is a type-checked expression.
type Expr struct {
	Op    Op
	Type  Type
	Pos   Pos
	X, Y  *Expr // the operands; Not has only X
	Value int
	Decl  *Decl
	State *State
	Event *Event
	Guard *Guard
	Args  []*Expr

	// name is an enum's value whose enum the context has yet to determine.
	name string
}

// IsTrue reports whether the condition is nil or the constant true.
func (e *Expr) IsTrue() bool { return e == nil || e.Op == Const && e.Value != 0 }

// IsFalse reports whether the condition is the constant false.
func (e *Expr) IsFalse() bool { return e != nil && e.Op == Const && e.Value == 0 }

func (e *Expr) countNodes() int {
	if e == nil {
		return 0
	}
	return 1 + e.X.countNodes() + e.Y.countNodes()
}

// ListReads returns the declarations that the expression reads, with duplicates. It omits the arguments of guards.
func (e *Expr) ListReads() []*Decl { return e.appendReads(nil) }

func (e *Expr) appendReads(decls []*Decl) []*Decl {
	switch {
	case e == nil:
		return decls
	case e.Op == Read:
		return append(decls, e.Decl)
	}
	return e.Y.appendReads(e.X.appendReads(decls))
}

// ReplaceOperands returns a copy of the expression, with each Read and InState replaced. It omits the arguments of guards.
func (e *Expr) ReplaceOperands(replace func(operand *Expr) *Expr) *Expr {
	switch {
	case e == nil:
		return nil
	case e.Op == Read || e.Op == InState:
		return replace(e)
	}
	replaced := *e
	replaced.X, replaced.Y = e.X.ReplaceOperands(replace), e.Y.ReplaceOperands(replace)
	return &replaced
}

// String returns the expression as a spec writes it.
func (e *Expr) String() string {
	switch e.Op {
	case Const:
		if e.name != "" {
			return e.name
		}
		return e.Type.DecodeValue(e.Value).String()
	case Read:
		if e.Decl.Role == Field {
			return "event." + e.Decl.Name
		}
		return e.Decl.GetFullName()
	case InState:
		return e.State.Name
	case IsRunning:
		if e.Event.Task != nil {
			return e.Event.Task.Name + " is running"
		}
		return e.Event.Name + " is running"
	case CallGuard:
		return formatCall(e.Guard.Name, e.Args)
	case Not:
		return "not " + e.X.formatOperand(Not.getPrecedence())
	}
	level := e.Op.getPrecedence()
	return e.X.formatOperand(level+boolToInt(e.Op.isComparison())) + " " + e.Op.String() + " " + e.Y.formatOperand(level+1)
}

func (e *Expr) formatOperand(level int) string {
	if e.Op.getPrecedence() < level {
		return "(" + e.String() + ")"
	}
	return e.String()
}

// A Stmt calls an action, raises an event, starts a task or, with none of those set, assigns to a var.
type Stmt struct {
	Pos    Pos
	Action *Action
	Raises *Event
	Task   *Task
	// Values[i] is the value of Targets[i]: the var, or each argument or field.
	Targets []*Decl
	Values  []*Expr
}

// String returns the statement as a spec writes it.
func (s *Stmt) String() string {
	switch {
	case s.Action != nil:
		return formatCall(s.Action.Name, s.Values)
	case s.Raises != nil:
		return "raise " + formatCall(s.Raises.Name, s.Values)
	case s.Task != nil:
		return formatCall(s.Task.Name, s.Values)
	}
	return s.Targets[0].Name + " = " + s.Values[0].String()
}

func formatCall(name string, arguments []*Expr) string {
	if len(arguments) == 0 {
		return name
	}
	return name + "(" + joinStrings(arguments, ", ") + ")"
}

func joinStrings[T interface{ String() string }](items []T, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, separator)
}
