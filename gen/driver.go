package gen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

// A driverPrinter prints the host of a Machine, which calls the hooks.
type driverPrinter struct{ *generator }

func callRuntime(method string, arguments ...jen.Code) *jen.Statement {
	return jen.Id("d").Dot("runtime").Dot(method).Call(arguments...)
}

func callHook(name string, arguments ...jen.Code) *jen.Statement {
	return jen.Id("d").Dot("hooks").Dot(name).Call(arguments...)
}

func (g *generator) declareDriver() {
	g.declare(g.driver+" connects the step function to the runtime and the hooks.", jen.Type().Id(g.driver).Struct(
		jen.Id("runtime").Add(qualifyCore("Runtime")).Types(g.printTypeArguments()...),
		jen.Id("step").Id(g.step),
		jen.Id("hooks").Id(g.prefixName("Hooks")),
	))
	receiver, step := jen.Id("d").Op("*").Id(g.driver), func() *jen.Statement { return jen.Id("d").Dot("step") }
	g.declare("", jen.Func().Params(receiver).Id("init").Params(jen.Id("hooks").Id(g.prefixName("Hooks"))).Block(
		jen.Id("d").Dot("hooks").Op("=").Id("hooks"),
		step().Dot("init").Call(jen.Id("d")),
		callRuntime("Init", jen.Op("&").Id(g.definition), jen.Op("&").Add(step()), jen.Op("&").Add(step()).Dot("Frame"))))
	g.implementHost(receiver, driverPrinter{g})
}

// printTracedFields returns a machine.Field for each of decls that traces show. names has their Go variables.
func printTracedFields(decls []*spec.Decl, names map[*spec.Decl]string) (traced []jen.Code) {
	for _, d := range decls {
		switch name, value := jen.Lit(d.Name), jen.Id(names[d]); {
		case d.Type.IsNumber():
			traced = append(traced, qualifyMachine("Int").Call(name, value))
		case d.Type.Kind == spec.BoolKind:
			traced = append(traced, qualifyMachine("Bool").Call(name, value))
		case d.Type.Kind == spec.EnumKind:
			traced = append(traced, qualifyMachine("Enum").Call(name, value.Dot("String").Call()))
		}
	}
	return traced
}

func (p driverPrinter) printAction(action *spec.Action) []jen.Code {
	recorded := append([]jen.Code{jen.Lit(action.Index)}, mapToCode(listTracedDecls(action.Args), p.printRecordedValue)...)
	return []jen.Code{jen.If(callRuntime("BeginHook", jen.Lit(action.Index))).Block(
		jen.If(callRuntime("IsObserved")).Block(callRuntime("RecordAction", recorded...)),
		callHook(p.hookNames.actions[action.Index], p.printArguments(action.Args, callRuntime("GetContext"))...))}
}

func listTracedDecls(decls []*spec.Decl) []*spec.Decl {
	return slices.DeleteFunc(slices.Clone(decls), func(d *spec.Decl) bool { return d.Type.Kind == spec.OpaqueKind })
}

// printRecordedValue returns the argument d as an int.
func (p driverPrinter) printRecordedValue(d *spec.Decl) jen.Code {
	switch value := jen.Id(p.locals[d]); d.Type.Kind {
	case spec.BoolKind:
		return qualifyCore("EncodeBool").Call(value)
	case spec.EnumKind:
		return jen.Int().Call(value)
	default:
		return value
	}
}

func (p driverPrinter) printGuard(guard *spec.Guard) []jen.Code {
	index := jen.Lit(len(p.spec.Actions) + guard.Index)
	return []jen.Code{jen.Return(callRuntime("BeginHook", index).Op("&&").Add(p.printRecordedAnswer(guard, index)))}
}

// printRecordedAnswer calls the guard's hook. key is how the driver identifies the guard.
func (p driverPrinter) printRecordedAnswer(guard *spec.Guard, key jen.Code) jen.Code {
	answer := callHook(p.hookNames.guards[guard.Index], p.printArguments(guard.Args, callRuntime("GetContext"))...)
	return callRuntime("RecordAnswer", key, answer)
}

func (p driverPrinter) printTaskStart(task *spec.Task) []jen.Code {
	return p.printTaskCall(task, p.discardNames[task.Index])
}

// printTaskCall hands the runtime a function that calls the task's hook. discardName is "" if no hook releases the results.
func (p driverPrinter) printTaskCall(task *spec.Task, discardName string) []jen.Code {
	outcome := func(member string) *jen.Statement { return jen.Id("outcome").Dot(member) }
	field := func(d *spec.Decl) jen.Code { return outcome("Fields").Dot(p.storage[d]) }
	results, failure := mapToCode(task.Succeeded.Fields, field), field(task.Failed.Fields[0])
	onSuccess := []jen.Code{outcome("Event").Op("=").Add(p.printEvent(task.Succeeded))}
	if discardName != "" {
		discard := callHook(discardName, append([]jen.Code{jen.Id("ctx")}, results...)...)
		onSuccess = append(onSuccess, outcome("Discard").Op("=").Func().Params(printContextParam()).Values(discard))
	}
	if slices.ContainsFunc(task.Succeeded.Fields, func(d *spec.Decl) bool { return d.Type.Kind == spec.RangeKind || d.Type.Kind == spec.EnumKind }) {
		onSuccess = append(onSuccess, jen.Add(failure).Op("=").Id(p.definition).Dot("CheckResults").Call(jen.Op("&").Id("outcome"), p.printEvent(task.Failed)))
	}
	run := jen.Func().Params(printContextParam()).Params(jen.Id("outcome").Add(qualifyCore("Outcome")).Types(p.printName("Event"), jen.Id(p.fields))).Block(
		jen.List(append(results, failure)...).Op("=").Add(callHook(p.hookNames.tasks[task.Index], p.printArguments(task.Args, jen.Id("ctx"))...)),
		jen.If(outcome("Event").Op("=").Add(p.printEvent(task.Failed)), jen.Add(failure).Op("==").Nil()).Block(onSuccess...),
		jen.Return(jen.Id("outcome")))
	return []jen.Code{callRuntime("StartTask", jen.Lit(task.Index), jen.Id("taskID"), run)}
}

func (driverPrinter) printTaskCancel() []jen.Code {
	return []jen.Code{callRuntime("CancelTask", jen.Id("task"))}
}

func (driverPrinter) printTimerStart() []jen.Code {
	return []jen.Code{jen.Return(callRuntime("StartTimer", jen.Id("event")))}
}

// printTimerCancel returns no code, since the runtime's clock follows the deadlines in the data.
func (driverPrinter) printTimerCancel() []jen.Code { return nil }
