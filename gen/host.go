package gen

import (
	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

// A hostPrinter returns the body of each method through which a step emits an effect.
// A method's parameters have the names that listHostMethods gives them.
type hostPrinter interface {
	printAction(action *spec.Action) []jen.Code
	printGuard(guard *spec.Guard) []jen.Code
	printTaskStart(task *spec.Task) []jen.Code
	printTaskCancel() []jen.Code
	printTimerStart() []jen.Code
	printTimerCancel() []jen.Code
}

type hostMethod struct {
	signature *jen.Statement
	printBody func(hostPrinter) []jen.Code
}

func (g *generator) listHostMethods() (methods []hostMethod) {
	add := func(signature *jen.Statement, printBody func(hostPrinter) []jen.Code) {
		methods = append(methods, hostMethod{signature, printBody})
	}
	taskID, event := jen.Id("taskID").Add(qualifyMachine("TaskID")), jen.Id("event").Id(g.prefixName("Event"))
	for _, action := range g.spec.Actions {
		add(jen.Id(g.hostMethods.actions[action.Index]).Params(g.printParameters(action.Args)...), func(p hostPrinter) []jen.Code { return p.printAction(action) })
	}
	for _, guard := range g.spec.Guards {
		add(jen.Id(g.hostMethods.guards[guard.Index]).Params(g.printParameters(guard.Args)...).Bool(), func(p hostPrinter) []jen.Code { return p.printGuard(guard) })
	}
	for _, task := range g.spec.Tasks {
		add(jen.Id(g.hostMethods.tasks[task.Index]).Params(g.printParameters(task.Args, taskID)...), func(p hostPrinter) []jen.Code { return p.printTaskStart(task) })
	}
	if len(g.spec.Tasks) > 0 {
		add(jen.Id("cancelTask").Params(jen.Id("task").Int(), taskID), hostPrinter.printTaskCancel)
	}
	if len(g.spec.Timers) > 0 {
		add(jen.Id("startTimer").Params(event).Add(qualifyCore("Timer")), hostPrinter.printTimerStart)
		add(jen.Id("cancelTimer").Params(event), hostPrinter.printTimerCancel)
	}
	return methods
}

func (g *generator) declareHost() {
	g.declare(g.host+" receives the effects of a step, in order.",
		jen.Type().Id(g.host).Interface(mapToCode(g.listHostMethods(), func(m hostMethod) jen.Code { return m.signature })...))
}

// implementHost declares the host's methods on a receiver.
func (g *generator) implementHost(receiver jen.Code, printer hostPrinter) {
	for _, method := range g.listHostMethods() {
		g.declare("", jen.Func().Params(receiver).Add(method.signature).Block(method.printBody(printer)...))
	}
}
