package gen

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

func (g *generator) newCoreMethod(name string) *jen.Statement {
	return jen.Func().Params(jen.Id("c").Op("*").Id(g.prefixName("Core"))).Id(name)
}

func printCoreValue() *jen.Statement { return jen.Op("&").Id("c").Dot("value") }

func inCore() *jen.Statement { return jen.Id("c").Dot("value").Dot("Data") }

// declareCore declares the API of the step function without the runtime.
func (g *generator) declareCore() {
	g.declare(fmt.Sprintf(g.prefixDoc("A Core is one instance of %s as a plain value, with no goroutine, lock, clock or hook. A copy is an independent instance.\n\n"+
		"A method that takes a [Buffer] runs steps. It updates the Core and returns their effects, in order, or returns an error and changes nothing. "+
		"Timers that are due at now fire before an event."), g.spec.Name),
		jen.Type().Id(g.prefixName("Core")).Struct(jen.Id("value").Add(qualifyCore("Value")).Types(jen.Id(g.data))))
	g.declare(g.prefixDoc("NewCore returns a Core that has not started. Without options it is the zero value, with its defaults filled in."),
		jen.Func().Id(g.prefixName("NewCore")).Params(g.printOptionsParam()).Id(g.prefixName("Core")).Block(
			jen.Return(g.printName("Core").Values(g.printDetachedOptions()))))
	g.declareCoreSteps()
	g.declareValueQueries(g.newCoreMethod)
	g.declareCoreJSONMethods()
	g.declareEffects()
	g.declareBuffer()
}

// declareView declares the function through which a duration function reads a step that has no Machine.
func (g *generator) declareView() {
	if len(g.spec.Timers) > 0 {
		g.declare(g.getView+" returns m or, for a step outside it, a machine whose getters show that step's data.",
			jen.Func().Id(g.getView).Params(jen.Id("m").Add(g.printMachinePointer()), jen.Id("d").Op("*").Id(g.data)).Add(g.printMachinePointer()).Block(
				jen.If(jen.Id("d").Op("!=").Nil()).Block(jen.Id("m").Op("=").Id(g.prefixName("New")).Call(jen.Nil()), printRuntimeMember("Attach").Call(jen.Id("d"))),
				jen.Return(jen.Id("m"))))
	}
}

// declareCoreStep declares a method that delegates to the buffer's transaction.
func (g *generator) declareCoreStep(doc, name, buffer, method string, parameters, arguments []jen.Code) {
	g.declare(doc, g.newCoreMethod(name).Params(append([]jen.Code{jen.Id(buffer).Op("*").Id(g.prefixName("Buffer"))}, parameters...)...).Params(jen.Index().Id(g.prefixName("Effect")), jen.Error()).
		Block(jen.Return(jen.Id(buffer).Dot("getTransaction").Call().Dot(method).Call(append([]jen.Code{printCoreValue()}, arguments...)...))))
}

func (g *generator) declareCoreSteps() {
	printTimeParam := func(name string) jen.Code { return jen.Id(name).Qual("time", "Time") }
	declareFixed := func(name, doc string, parameters []jen.Code, arguments ...jen.Code) {
		g.declareCoreStep(name+" "+g.prefixDoc(doc), name, "buffer", name, parameters, arguments)
	}
	now, nowParam := jen.Id("now"), printTimeParam("now")
	declareFixed("Start", "enters the initial state.", []jen.Code{nowParam}, now)
	declareFixed("Restore", "replaces Start: it resumes from a snapshot of a Core or a [Machine]. "+
		"The effects are those of the snapshot's pending events, and of the regions, timers and tasks that the spec has gained since.",
		[]jen.Code{nowParam, jen.Id("snapshot").Index().Byte()}, now, jen.Id("snapshot"))
	declareFixed("ExpireTimers", "fires the timers that are due at now, in the order of their deadlines.", []jen.Code{nowParam}, now)
	if len(g.spec.Tasks) > 0 {
		declareFixed("RestartTasks", "starts each running task again under a new ID. Call it when their earlier runs are lost.", nil)
	}
	for _, event := range g.spec.Events {
		if event.Internal {
			continue
		}
		locals := newScope(new(g.localScopes[event.Name]))
		buffer, now := locals.allocateName("buffer"), locals.allocateName("now")
		parameters, taskID := []jen.Code{printTimeParam(now)}, jen.Lit(0)
		if event.Task != nil {
			parameters, taskID = append(parameters, jen.Id("taskID").Add(qualifyMachine("TaskID"))), jen.Id("taskID")
		}
		g.declareCoreStep(g.describeFire(event), "Fire"+toTitle(event.Name), buffer, "Fire", g.printParameters(event.Fields, parameters...),
			[]jen.Code{jen.Id(now), g.printEvent(event), taskID, g.printFields(event.Fields, g.printArguments(event.Fields))})
	}
}

// declareValueQueries declares the read-only methods of a type that has a core.Value.
func (g *generator) declareValueQueries(newMethod func(name string) *jen.Statement) {
	declare := func(name, doc string, parameter, result, value jen.Code) {
		g.declare(name+" "+g.prefixDoc(doc), newMethod(name).Params(parameter).Add(result).Block(jen.Return(value)))
	}
	slots := func() *jen.Statement { return inCore().Dot("slots").Index(jen.Op(":")) }
	callChart := func(method string, extra ...jen.Code) jen.Code {
		return jen.Id(g.chart).Dot(method).Call(append([]jen.Code{slots()}, extra...)...)
	}
	callDefinition := func(method string, extra ...jen.Code) jen.Code {
		return jen.Id(g.definition).Dot(method).Call(append([]jen.Code{printCoreValue()}, extra...)...)
	}
	declare("State", stateDoc, nil, g.printName("State"), callChart("GetState"))
	declare("In", inDoc, jen.Id("state").Id(g.prefixName("State")), jen.Bool(), callChart("IsActive", jen.Int().Call(jen.Id("state"))))
	declare("GetActiveStates", activeStatesDoc, nil, jen.Index().Id(g.prefixName("State")), callChart("ListLeaves"))
	declare("Accepts", acceptsDoc, jen.Id("event").Id(g.prefixName("Event")), jen.Bool(), callDefinition("IsAcceptable", jen.Id("event")))
	declare("Acceptable", acceptableDoc, nil, jen.Index().Id(g.prefixName("Event")), callDefinition("ListAcceptable"))
	declare("GetNextDeadline", getNextDeadlineDoc, nil, printDeadlineResults(),
		qualifyCore("FindEarliestDeadline").Call(inCore().Dot("getLayout").Call().Dot("Timers")))
	declare("IsDone", "reports whether the machine is in a top-level final state.", nil, jen.Bool(), callDefinition("IsDone"))
	g.declareGetters(newMethod, func(d *spec.Decl) jen.Code { return g.printStored(inCore, d) })
}

func (g *generator) declareCoreJSONMethods() {
	g.declare(g.prefixDoc("Snapshot returns the state, params, vars and deadlines as JSON, in the format of [Machine.Snapshot]."),
		g.newCoreMethod("Snapshot").Params().Add(printSnapshotResults()).Block(jen.Return(jen.Id(g.definition).Dot("Snapshot").Call(printCoreValue()))))
	g.declare("MarshalJSON is Snapshot.", jen.Func().Params(jen.Id("c").Id(g.prefixName("Core"))).Id("MarshalJSON").Params().Add(printSnapshotResults()).
		Block(jen.Return(jen.Id("c").Dot("Snapshot").Call())))
	g.declare(g.prefixDoc("UnmarshalJSON loads a snapshot over the Core, which keeps its options. It refuses one for which Restore would have effects."),
		g.newCoreMethod("UnmarshalJSON").Params(jen.Id("snapshot").Index().Byte()).Error().
			Block(jen.Return(jen.Id(g.definition).Dot("Unmarshal").Call(printCoreValue(), jen.Id("snapshot")))))
}
