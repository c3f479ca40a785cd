package gen

import (
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

// Go's precedence levels.
const (
	orLevel = iota + 1
	andLevel
	compareLevel
	sumLevel
	unaryLevel
)

// A dataRef returns the expression for the machine's data in some method.
type dataRef func() *jen.Statement

func printDataReceiver() *jen.Statement { return jen.Id("d") }

func printStepData() *jen.Statement { return jen.Id("s").Dot("Data") }

func printSlot(data dataRef, slot int) *jen.Statement {
	return data().Dot("slots").Index(jen.Lit(slot))
}

func (g *generator) printState(s *spec.State) *jen.Statement { return jen.Id(g.states[s.Index]) }

func (g *generator) printEvent(e *spec.Event) *jen.Statement { return jen.Id(g.events[e.Index]) }

func (g *generator) printType(t spec.Type) *jen.Statement {
	switch t.Kind {
	case spec.BoolKind:
		return jen.Bool()
	case spec.EnumKind:
		return jen.Id(g.enums[t.Enum].typeName)
	case spec.OpaqueKind:
		code := jen.Null()
		for _, part := range t.Go.Parts {
			switch {
			case part.Path != "":
				code.Qual(part.Path, part.Text)
			case g.localTypePath != "" && len(t.Go.Local) > 0:
				code.Add(printLocalTypeText(part.Text, t.Go.Local, g.localTypePath))
			default:
				code.Op(part.Text)
			}
		}
		return code
	default:
		return jen.Int()
	}
}

// printParameters returns leading, and then one Go parameter for each of decls.
func (g *generator) printParameters(decls []*spec.Decl, leading ...jen.Code) []jen.Code {
	return append(leading, mapToCode(decls, func(d *spec.Decl) jen.Code { return jen.Id(g.locals[d]).Add(g.printType(d.Type)) })...)
}

// printArguments returns leading, and then the parameters that printParameters declares.
func (g *generator) printArguments(decls []*spec.Decl, leading ...jen.Code) []jen.Code {
	return append(leading, mapToCode(decls, func(d *spec.Decl) jen.Code { return jen.Id(g.locals[d]) })...)
}

// printFields returns the fields struct with the given value for each of decls.
func (g *generator) printFields(decls []*spec.Decl, values []jen.Code) *jen.Statement {
	return jen.Id(g.fields).ValuesFunc(func(members *jen.Group) {
		for i, d := range decls {
			members.Add(newKeyed(g.storage[d], values[i]))
		}
	})
}

// printStored returns the storage of a param, a var or, inside a step, a field of the current event.
func (g *generator) printStored(data dataRef, d *spec.Decl) *jen.Statement {
	if operand, ok := g.linkOperands[d]; ok {
		return jen.Add(operand)
	}
	switch d.Role {
	case spec.Param:
		return data().Dot("params").Dot(g.storage[d])
	case spec.Var:
		return data().Dot("vars").Dot(g.storage[d])
	default:
		return jen.Id("s").Dot("Event").Dot(g.storage[d])
	}
}

func (g *generator) printConstant(t spec.Type, value int) *jen.Statement {
	switch t.Kind {
	case spec.BoolKind:
		return jen.Lit(value != 0)
	case spec.EnumKind:
		return jen.Id(g.enums[t.Enum].values[value])
	default:
		return jen.Lit(value)
	}
}

// printDefault returns nil for a declaration that starts as Go's zero value.
func (g *generator) printDefault(d *spec.Decl) *jen.Statement {
	switch {
	case d.DefaultText != "":
		return jen.Lit(d.DefaultText)
	case d.Default == 0:
		return nil
	case d.Type.Kind == spec.OpaqueKind:
		return printDuration(time.Duration(d.Default))
	}
	return g.printConstant(d.Type, d.Default)
}

func printDuration(d time.Duration) *jen.Statement {
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{time.Hour, "Hour"}, {time.Minute, "Minute"}, {time.Second, "Second"}, {time.Millisecond, "Millisecond"}, {time.Microsecond, "Microsecond"}} {
		if d == unit.size {
			return jen.Qual("time", unit.name)
		} else if d != 0 && d%unit.size == 0 {
			return jen.Lit(int(d/unit.size)).Op("*").Qual("time", unit.name)
		}
	}
	return jen.Lit(int(d))
}

func (g *generator) printExpr(data dataRef, e *spec.Expr) *jen.Statement {
	return g.printOperand(data, e.Simplify(nil), 0)
}

// printOperand puts e in parentheses if it binds less tightly than level.
func (g *generator) printOperand(data dataRef, e *spec.Expr, level int) *jen.Statement {
	code, ownLevel := g.translateExpr(data, e)
	if ownLevel < level {
		return jen.Parens(code)
	}
	return code
}

func (g *generator) translateExpr(data dataRef, e *spec.Expr) (code *jen.Statement, level int) {
	op := e.Op.String()
	switch e.Op {
	case spec.Const:
		return g.printConstant(e.Type, e.Value), unaryLevel
	case spec.Read:
		return g.printStored(data, e.Decl), unaryLevel
	case spec.InState:
		// A call, since vet reports some combinations of equality tests as redundant.
		first, last := g.printState(e.State), g.printState(g.spec.States[e.State.Last])
		return qualifyCore("IsBetween").Call(printSlot(data, e.State.Slot), first, last), unaryLevel
	case spec.IsRunning: // of a task; a driver fires only a timer that is running
		return data().Dot("tasks").Index(jen.Lit(e.Event.Slot)).Op("!=").Lit(0), compareLevel
	case spec.CallGuard:
		call := callHost(g.hostMethods.guards[e.Guard.Index], mapToCode(e.Args, func(arg *spec.Expr) jen.Code { return g.printExpr(data, arg) })...)
		return jen.Id("s").Dot("answers").Index(jen.Lit(e.Value)).Dot("Get").Call(jen.Func().Params().Bool().Values(jen.Return(call))), unaryLevel
	case spec.Not:
		return jen.Op("!").Add(g.printOperand(data, e.X, unaryLevel)), unaryLevel
	case spec.Or:
		op, level = "||", orLevel
	case spec.And:
		op, level = "&&", andLevel
	case spec.Add, spec.Subtract:
		level = sumLevel
	default:
		if e.X.MayOverflow() || e.Y.MayOverflow() {
			return g.printExactSum(data, &spec.Expr{Op: spec.Subtract, X: e.X, Y: e.Y}).Dot("Sign").Call().Op(op).Lit(0), compareLevel
		}
		return g.printOperand(data, e.X, sumLevel).Op(op).Add(g.printOperand(data, e.Y, sumLevel)), compareLevel
	}
	return g.printOperand(data, e.X, level).Op(op).Add(g.printOperand(data, e.Y, level+1)), level
}

// printExactSum returns e as a core.Sum.
func (g *generator) printExactSum(data dataRef, e *spec.Expr) (sum *jen.Statement) {
	e.VisitTerms(false, func(term *spec.Expr, negative bool) {
		switch code := g.printExpr(data, term); {
		case sum == nil:
			sum = qualifyCore("Exact").Call(code)
		case negative:
			sum.Dot("Subtract").Call(code)
		default:
			sum.Dot("Add").Call(code)
		}
	})
	return sum
}

// printCheckedValue returns value for storing in target. It aborts the step if the value does not fit.
func (g *generator) printCheckedValue(target *spec.Decl, value *spec.Expr) jen.Code {
	value = value.Simplify(nil)
	name, code := jen.Lit(target.GetFullName()), g.printExpr(printStepData, value)
	if value.MayOverflow() {
		code = g.printExactSum(printStepData, value).Dot("RequireInt").Call(name)
	}
	if t := target.Type; t.Kind == spec.RangeKind && !value.IsAlwaysIn(t.Range) {
		return qualifyCore("RequireRange").Call(name, code, jen.Lit(t.Range.Lo), jen.Lit(t.Range.Hi))
	}
	return code
}
