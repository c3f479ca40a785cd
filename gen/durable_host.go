package gen

import (
	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

// A durablePrinter prints the host of a durable step, which stores actions and tasks for a worker.
type durablePrinter struct{ driverPrinter }

func (g *generator) declareDurableHost() {
	g.declare(g.durableHost+" connects the step function to a durable backend and the hooks.", jen.Type().Id(g.durableHost).Struct(
		jen.Id("runtime").Add(qualifyCore("DurableDriver")).Types(g.printTypeArguments()...),
		jen.Id("step").Id(g.step),
		jen.Id("hooks").Add(g.printName("DurableHooks")),
	))
	receiver := jen.Id("d").Op("*").Id(g.durableHost)
	g.implementHost(receiver, durablePrinter{driverPrinter{g}})

	cases := mapToCode(g.spec.Actions, func(action *spec.Action) jen.Code {
		body := mapToCode(action.Args, func(d *spec.Decl) jen.Code { return jen.Var().Id(g.locals[d]).Add(g.printType(d.Type)) })
		call := callHook(g.hookNames.actions[action.Index], g.printArguments(action.Args, jen.Id("ctx"))...)
		if len(action.Args) > 0 {
			call = jen.Id("e").Dot("Run").Call(g.printArgumentBindings(action, jen.Func().Params().Error().Values(jen.Return(call)))...)
		}
		return jen.Case(jen.Lit(action.Name)).Block(append(body, jen.Return(call))...)
	})
	g.declare("", jen.Func().Params(receiver).Id("runAction").Params(printContextParam(), jen.Id("e").Add(qualifyCore("StoredAction"))).Error().
		Block(newSwitch(jen.Id("e").Dot("Name"), cases), jen.Return(jen.Id("e").Dot("Refuse").Call())))
}

// printArgumentBindings returns first, and then a binding to the local variable of each argument.
func (g *generator) printArgumentBindings(action *spec.Action, first jen.Code) []jen.Code {
	return append([]jen.Code{first}, mapToCode(action.Args, func(d *spec.Decl) jen.Code { return g.printBindingTo(d, jen.Op("&").Id(g.locals[d])) })...)
}

func (p durablePrinter) printAction(action *spec.Action) []jen.Code {
	return []jen.Code{callRuntime("AddAction", p.printArgumentBindings(action, jen.Lit(action.Name))...)}
}

func (p durablePrinter) printGuard(guard *spec.Guard) []jen.Code {
	return []jen.Code{jen.Return(p.printRecordedAnswer(guard, jen.Lit(guard.Name)))}
}

// printTaskStart has no discard hook, since a stored result is plain data.
func (p durablePrinter) printTaskStart(task *spec.Task) []jen.Code { return p.printTaskCall(task, "") }

// printTaskCancel returns no code, since the driver compares the task IDs before and after its steps.
func (durablePrinter) printTaskCancel() []jen.Code { return nil }
