package gen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

func (g *generator) listAllSavedArguments() (saved []*spec.Decl) {
	for _, task := range g.spec.Tasks {
		saved = append(saved, task.ListSavedArguments()...)
	}
	return saved
}

func (g *generator) printSavedArgument(data dataRef, argument *spec.Decl) *jen.Statement {
	return data().Dot("taskArguments").Dot(g.storage[argument])
}

// declareSavedArguments declares the method that binds them, and returns their member of the data. There may be none.
func (g *generator) declareSavedArguments() jen.Code {
	var members, bindings []jen.Code
	for _, task := range g.spec.Tasks {
		for _, argument := range task.ListSavedArguments() {
			printPointer := func(member string) *jen.Statement {
				return jen.Op("&").Add(g.printSavedArgument(printDataReceiver, argument)).Dot(member)
			}
			members = append(members, jen.Id(g.storage[argument]).Add(qualifyCore("SavedArgument")).Types(g.printType(argument.Type)))
			bindings = append(bindings, jen.Values(
				newKeyed("Task", jen.Lit(task.Index)), newKeyed("IsSet", printPointer("IsSet")), newKeyed("Binding", g.printBindingTo(argument, printPointer("Value")))))
		}
	}
	if members == nil {
		return jen.Null()
	}
	result := func() *jen.Statement { return jen.Index().Add(qualifyCore("ArgumentBinding")) }
	g.declare("", g.newDataMethod("bindTaskArguments").Params().Add(result()).Block(jen.Return(result().Add(newMultiline("{", "}", bindings...)))))
	return jen.Id("taskArguments").Struct(members...)
}

// printInvocation starts a task. It evaluates an argument only if no earlier start of this run has saved it.
func (g *generator) printInvocation(invocation *spec.Stmt) (code []jen.Code) {
	task := invocation.Task
	values, savedArguments := []jen.Code{printTaskID(task)}, task.ListSavedArguments()
	for i, argument := range task.Args {
		value := g.printCheckedValue(argument, invocation.Values[i])
		// A fixed value is not saved, since it may be a param that snapshots must not hold.
		if slices.Contains(savedArguments, argument) && !invocation.Values[i].IsFixed() {
			printSaved := func() *jen.Statement { return g.printSavedArgument(printStepData, argument) }
			code = append(code, jen.If(jen.Op("!").Add(printSaved()).Dot("IsSet")).Block(printSaved().Dot("Set").Call(value), printChangedFlag().Op("=").True()))
			value = printSaved().Dot("Value")
		}
		values = append(values, value)
	}
	return append(code, callHost(g.hostMethods.tasks[task.Index], values...))
}

// printTaskEnd marks a task as not running, and clears its saved arguments.
func (g *generator) printTaskEnd(task *spec.Task) []jen.Code {
	return append(mapToCode(task.ListSavedArguments(), func(argument *spec.Decl) jen.Code {
		return g.printSavedArgument(printStepData, argument).Dot("Clear").Call()
	}), printStore(printTaskID(task), jen.Lit(0)))
}
