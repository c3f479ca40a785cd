package gen

import (
	"fmt"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

func qualifyDurable(name string) *jen.Statement { return jen.Qual(durablePath, name) }

func callClient(method string, arguments ...jen.Code) *jen.Statement {
	return jen.Id("d").Dot("client").Dot(method).Call(arguments...)
}

// declareDurable declares the API for instances that a backend stores.
func (g *generator) declareDurable() {
	g.declareDurableHooks()
	g.declare(fmt.Sprintf(g.prefixDoc("A Durable gives access to the stored instances of %s. Any goroutine may call its methods."), g.spec.Name),
		jen.Type().Add(g.printName("Durable")).Struct(jen.Id("client").Add(qualifyCore("DurableClient")).Types(g.printTypeArguments()...)))
	g.declareNewDurable()
	g.declareDurableMethods()
	g.declareInstance()
	g.declareDurableHost()
}

func (g *generator) declareDurableHooks() {
	var methods []jen.Code
	add := func(name, doc string, parameters []*spec.Decl, results jen.Code) {
		methods = append(methods, addDoc(joinParagraphs(doc, g.describeValues(parameters)),
			jen.Id(name).Params(g.printParameters(parameters, printContextParam())...).Add(results)))
	}
	for _, action := range g.spec.Actions {
		add(g.hookNames.actions[action.Index], action.Doc, action.Args, jen.Error())
	}
	for _, guard := range g.spec.Guards {
		name := g.hookNames.guards[guard.Index]
		add(name, joinParagraphs(fmt.Sprintf("%s answers the guard %s, inside the step. It must not block or have side effects.", name, guard.Name), guard.Doc), guard.Args, jen.Bool())
	}
	for _, task := range g.spec.Tasks {
		name := g.hookNames.tasks[task.Index]
		add(name, joinParagraphs(fmt.Sprintf("%s runs the task %s. An error is the event %s, and is not retried. "+
			"ctx ends when the state that invokes it is exited, or the worker stops.", name, task.Name, task.Failed.Name), task.Doc), task.Args, g.printTaskResults(task))
	}
	g.declare(g.prefixDoc("DurableHooks carries out the actions and tasks of a [Durable]'s instances.\n\n"+
		"A worker calls each at least once, after its step has committed and the instance's earlier actions have succeeded. "+
		"It may block, and may fire events. An action is retried while it returns an error. "+
		"[durable.GetInstanceID] and [durable.GetActionID] read its context."),
		jen.Type().Add(g.printName("DurableHooks")).Interface(methods...))
}

func (g *generator) printOptionsParam() jen.Code {
	return jen.Id("options").Op("...").Add(g.printName("Option"))
}

// printDetachedOptions returns the core.Value that has the parameter options applied.
func (g *generator) printDetachedOptions() *jen.Statement {
	return g.printName("New").Call(jen.Nil(), jen.Id("options").Op("...")).Dot("core").Dot("runtime").Dot("Detach").Call()
}

func (g *generator) declareNewDurable() {
	s := g.spec
	driverType := func() *jen.Statement { return qualifyCore("DurableDriver").Types(g.printTypeArguments()...) }
	host := func(member string) *jen.Statement { return jen.Id("d").Dot(member) }
	earlierVersions := mapToCode(s.UpgradesFrom, func(earlier *spec.Spec) jen.Code { return jen.Lit(earlier.ComputeVersion()) })
	config := literal{newKeyed("Version", jen.Lit(s.ComputeVersion()))}.
		addIf(len(earlierVersions) > 0, "EarlierVersions", jen.Index().String().Add(newList(earlierVersions...))).
		addBool("HasGuards", len(s.Guards) > 0).
		addIf(len(s.Actions)+len(s.Guards)+len(s.Tasks) > 0, "LacksHooks", jen.Id("hooks").Op("==").Nil())
	config = append(config, newKeyed("Options", g.printDetachedOptions()), newKeyed("NewDriver", jen.Func().Params().Op("*").Add(driverType()).Block(
		jen.Id("d").Op(":=").Op("&").Id(g.durableHost).Values(newKeyed("hooks", jen.Id("hooks"))),
		host("step").Dot("init").Call(jen.Id("d")),
		callRuntime("Init", jen.Op("&").Id(g.definition), jen.Op("&").Add(host("step")), jen.Op("&").Add(host("step")).Dot("Frame"), host("runAction")),
		jen.Return(jen.Op("&").Add(host("runtime"))))))

	g.declare(g.prefixDoc("NewDurable connects the machine to its instances in backend. It fails with [durable.ErrVersion] if a live one is of a version "+
		"that `upgrades-from` does not list. The options may set timers, for every instance, and the logger. "+
		"hooks may be nil in a process that runs no worker, unless the spec has guards."),
		jen.Func().Add(g.printName("NewDurable")).
			Params(printContextParam(), jen.Id("backend").Add(qualifyDurable("Backend")), jen.Id("hooks").Add(g.printName("DurableHooks")), g.printOptionsParam()).
			Params(jen.Op("*").Add(g.printName("Durable")), jen.Error()).Block(
			jen.Id("config").Op(":=").Add(qualifyCore("DurableConfig")).Types(g.printTypeArguments()...).Add(newMultiline("{", "}", config...)),
			jen.Id("d").Op(":=").Op("&").Add(g.printName("Durable")).Values(),
			jen.If(jen.Err().Op(":=").Add(callClient("Open", jen.Id("ctx"), jen.Id("backend"), jen.Op("&").Id(g.definition), jen.Id("config"))), jen.Err().Op("!=").Nil()).
				Block(jen.Return(jen.Nil(), jen.Err())),
			jen.Return(jen.Id("d"), jen.Nil())))
}

func (g *generator) declareDurableMethods() {
	newMethod := func(name string, parameters ...jen.Code) *jen.Statement {
		return jen.Func().Params(jen.Id("d").Op("*").Add(g.printName("Durable"))).Id(name).Params(slices.Concat([]jen.Code{printContextParam()}, parameters)...)
	}
	delegate := func(name, doc string, parameters []jen.Code, results jen.Code, arguments ...jen.Code) {
		g.declare(name+" "+g.prefixDoc(doc), newMethod(name, parameters...).Add(results).
			Block(jen.Return(callClient(name, slices.Concat([]jen.Code{jen.Id("ctx")}, arguments)...))))
	}
	id, idParam, pageParam := jen.Id("id"), jen.Id("id").String(), jen.Id("page").Add(qualifyDurable("Page"))
	listing := jen.Params(qualifyDurable("Listing"), jen.Error())

	delegate("CreateInstance", "commits the start step of a new instance, or returns [durable.ErrExists]. The options may set its params and timers.",
		[]jen.Code{idParam, g.printOptionsParam()}, jen.Error(), id, g.printDetachedOptions())
	for _, event := range g.spec.Events {
		if event.Internal || event.Task != nil {
			continue
		}
		idName := newScope(new(g.localScopes[event.Name])).allocateName("id")
		g.declare(g.describeFire(event), newMethod("Fire"+toTitle(event.Name), g.printParameters(event.Fields, jen.Id(idName).String())...).Error().
			Block(jen.Return(callClient("Fire", jen.Id("ctx"), jen.Id(idName), g.printEvent(event), g.printFields(event.Fields, g.printArguments(event.Fields))))))
	}
	g.declare("GetInstance returns an instance as its last committed step left it, or [durable.ErrNotFound].",
		newMethod("GetInstance", idParam).Params(jen.Op("*").Add(g.printName("Instance")), jen.Error()).Block(
			jen.Id("c").Op(":=").Op("&").Add(g.printName("Instance")).Values(),
			jen.If(jen.Err().Op(":=").Add(callClient("GetInstance", jen.Id("ctx"), id, printCoreValue(), jen.Op("&").Id("c").Dot("record"))), jen.Err().Op("!=").Nil()).
				Block(jen.Return(jen.Nil(), jen.Err())),
			jen.Return(jen.Id("c"), jen.Nil())))
	delegate("ListInstances", "returns a page of the instances that are in state or in one of its descendants.",
		[]jen.Code{jen.Id("state").Add(g.printName("State")), pageParam}, listing, jen.Id("state"), jen.Id("page"))
	delegate("ListFailing", "returns a page of the instances with an action, a task, a timer or an upgrade whose last attempt failed.",
		[]jen.Code{pageParam}, listing, jen.Id("page"))
	delegate("WriteTrace", "writes the steps that an instance has taken under its current version, for `ordain verify` and `ordain view`.",
		[]jen.Code{jen.Id("w").Qual("io", "Writer"), idParam}, jen.Error(), jen.Id("w"), id)
	delegate("PurgeEnded", "deletes the instances that had ended and run their last action before the given time, and returns their number.",
		[]jen.Code{jen.Id("before").Qual("time", "Time")}, jen.Params(jen.Int(), jen.Error()), jen.Id("before"))
	delegate("RunWorker", "fires timers, upgrades instances, and runs actions and tasks. When ctx ends it cancels its hooks, waits for them, and returns nil. "+
		"Any number of workers may run, in any process.",
		[]jen.Code{jen.Id("options").Op("...").Add(qualifyDurable("WorkerOption"))}, jen.Error(), jen.Id("options"))
}

func (g *generator) declareInstance() {
	newMethod := func(name string) *jen.Statement {
		return jen.Func().Params(jen.Id("c").Op("*").Add(g.printName("Instance"))).Id(name)
	}
	g.declare(g.prefixDoc("An Instance is a read-only copy of a stored instance."), jen.Type().Add(g.printName("Instance")).Struct(
		jen.Id("value").Add(qualifyCore("Value")).Types(jen.Id(g.data)), jen.Id("record").Add(qualifyDurable("Record"))))
	g.declare("GetRecord returns what the backend holds: times, the version, pending actions and failures.",
		newMethod("GetRecord").Params().Add(qualifyDurable("Record")).Block(jen.Return(jen.Id("c").Dot("record"))))
	g.declareValueQueries(newMethod)
}
