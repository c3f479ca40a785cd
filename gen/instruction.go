package gen

import (
	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

func callStep(method string, arguments ...jen.Code) *jen.Statement {
	return jen.Id("s").Dot(method).Call(arguments...)
}

func callHost(method string, arguments ...jen.Code) *jen.Statement {
	return jen.Id("s").Dot("host").Dot(method).Call(arguments...)
}

func printChangedFlag() *jen.Statement { return jen.Id("s").Dot("Changed") }

// printStore assigns to a part of the data, and marks the data as changed.
func printStore(target, value jen.Code) *jen.Statement {
	return jen.List(target, printChangedFlag()).Op("=").List(value, jen.True())
}

func printSlotStore(slot int, state jen.Code) *jen.Statement {
	if slot == 0 { // the runtime tracks this slot without the flag
		return printSlot(printStepData, 0).Op("=").Add(state)
	}
	return printStore(printSlot(printStepData, slot), state)
}

func printSlotRange(first, count int) *jen.Statement {
	return printStepData().Dot("slots").Index(jen.Lit(first), jen.Lit(first+count))
}

func printTimerSlot(timer *spec.Event) *jen.Statement {
	return printStepData().Dot("timers").Index(jen.Lit(timer.Slot))
}

func printTaskID(task *spec.Task) *jen.Statement {
	return printStepData().Dot("tasks").Index(jen.Lit(task.Index))
}

func (g *generator) printBlock(block spec.Block) (code []jen.Code) {
	for _, instruction := range block {
		code = append(code, g.printInstruction(instruction)...)
	}
	return code
}

// printInstruction returns nil for an instruction that does nothing at run time.
func (g *generator) printInstruction(instruction spec.Instruction) []jen.Code {
	markChanged := printChangedFlag().Op("=").True()
	var code *jen.Statement
	switch i := instruction.(type) {
	case *spec.Stmt:
		if i.Task != nil {
			return g.printInvocation(i)
		}
		code = g.printStatement(i)
	case spec.Call:
		if method := g.getProcedureMethod(i.Procedure); method != "" {
			code = callStep(method)
		}
	case spec.If:
		if then := g.printBlock(i.Then); then != nil {
			code = jen.If(g.printExpr(printStepData, i.Condition)).Block(then...)
		}
	case spec.Switch:
		code = g.printSwitch(i)
	case spec.IfRecorded:
		code = jen.If(printSlot(printStepData, i.Slot).Op("!=").Lit(0)).Block(g.printBlock(i.Then.Body)...).Else().Block(g.printBlock(i.Else.Body)...)
	case spec.SetSlot:
		code = printSlotStore(i.Slot, g.printState(i.State))
	case spec.ClearSlots:
		return []jen.Code{jen.Clear(printSlotRange(i.First, i.Count)), markChanged}
	case spec.CopySlots:
		if i.Count > 1 {
			return []jen.Code{jen.Copy(printSlotRange(i.To, i.Count), printSlotRange(i.From, i.Count)), markChanged}
		}
		code = printSlotStore(i.To, printSlot(printStepData, i.From))
	case spec.StartTimer:
		code = printStore(printTimerSlot(i.Timer), callHost("startTimer", g.printEvent(i.Timer)))
	case spec.CancelTimer:
		code = callStep("cancelTimer", g.printEvent(i.Timer), jen.Lit(i.Timer.Slot))
	case spec.ConsumeTimer:
		code = printStore(printTimerSlot(i.Timer), qualifyCore("Timer").Values())
	case spec.ActivateTask:
		return []jen.Code{qualifyCore("IssueTaskID").Call(printStepData().Dot("tasks").Index(jen.Op(":")), jen.Lit(i.Task.Index)), markChanged}
	case spec.CancelTask:
		return append([]jen.Code{callHost("cancelTask", jen.Lit(i.Task.Index), printTaskID(i.Task))}, g.printTaskEnd(i.Task)...)
	case spec.FinishTask:
		return g.printTaskEnd(i.Task)
	case spec.Complete:
		code = jen.Id("s").Dot("Raised").Dot("Complete").Call(jen.Int().Call(g.printEvent(i.Event)))
	}
	if code == nil {
		return nil
	}
	return []jen.Code{code}
}

func (g *generator) printSwitch(s spec.Switch) *jen.Statement {
	var cases []jen.Code
	for _, c := range s.Cases {
		if body := g.printBlock(c.Body); body != nil {
			cases = append(cases, g.newStateCase(c.States, body...))
		}
	}
	if cases == nil {
		return nil
	}
	return newSwitch(printSlot(printStepData, s.Slot), cases)
}

func (g *generator) printStatement(statement *spec.Stmt) *jen.Statement {
	values := make([]jen.Code, len(statement.Values))
	for i, value := range statement.Values {
		values[i] = g.printCheckedValue(statement.Targets[i], value)
	}
	switch {
	case statement.Action != nil:
		return callHost(g.hostMethods.actions[statement.Action.Index], values...)
	case statement.Raises != nil:
		return jen.Id("s").Dot("Raised").Dot("Raise").Call(jen.Int().Call(g.printEvent(statement.Raises)), g.printFields(statement.Targets, values))
	}
	if value := statement.Values[0].Simplify(nil); value.Op == spec.Read && value.Decl == statement.Targets[0] {
		return nil // vet reports a self-assignment
	}
	return printStore(g.printStored(printStepData, statement.Targets[0]), values[0])
}

// getProcedureMethod returns the name of the procedure's method, or "" if it would be empty.
func (g *generator) getProcedureMethod(procedure *spec.Procedure) string {
	method, isPrinted := g.procedureMethods[procedure]
	if isPrinted {
		return method
	}
	if body := g.printBlock(procedure.Body); body != nil {
		method = g.stepMembers.allocateName(toUnexported(procedure.Name))
		g.procedureDecls = append(g.procedureDecls, g.newStepMethod(method).Params().Block(body...))
	}
	g.procedureMethods[procedure] = method
	return method
}
