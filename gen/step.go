package gen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// reasonNames has the constant for each reason that a generated precondition can give.
var reasonNames = map[machine.Reason]string{machine.OutOfRange: "OutOfRange", machine.CannotArrive: "CannotArrive"}

func (g *generator) newStepMethod(name string) *jen.Statement {
	return jen.Func().Params(jen.Id("s").Op("*").Id(g.step)).Id(name)
}

func printAccepted() *jen.Statement { return jen.Lit("") }

// declareStep declares the pure step function.
func (g *generator) declareStep() {
	program := g.spec.Program
	g.buildHandlers()
	g.declareHost()
	g.declare(g.step+" is the step function: a [core.Engine]. It updates its frame and emits effects to its host, and does nothing else.",
		jen.Type().Id(g.step).StructFunc(func(members *jen.Group) {
			members.Add(qualifyCore("Frame")).Types(jen.Id(g.fields), jen.Id(g.data))
			members.Id("host").Id(g.host)
			if g.options.Engine == Stateless {
				members.Id("selector").Qual(statelessChartPath, "Selector")
			}
			if slices.ContainsFunc(g.listDispatches(), hasSeveralTables) {
				members.Id("microstep").Add(qualifyCore("Microstep")).Types(jen.Id(g.step))
			}
			if program.GuardCallCount > 0 {
				members.Id("answers").Index(jen.Lit(program.GuardCallCount)).Add(qualifyCore("GuardMemo"))
			}
		}))
	g.declare("", g.newStepMethod("init").Params(jen.Id("host").Id(g.host)).BlockFunc(func(body *jen.Group) {
		body.Id("s").Dot("host").Op("=").Id("host")
		if g.options.Engine == Stateless {
			body.Id("s").Dot("selector").Dot("Init").Call(jen.Id("s"), jen.Op("&").Id(g.shards), jen.Lit(len(program.Chart.Regions)+1), jen.Id(g.configure))
		}
	}))
	if len(g.spec.Completions) > 0 {
		g.declare("The completions of states, which only the step function raises.", jen.Const().DefsFunc(func(defs *jen.Group) {
			for _, completion := range g.spec.Completions {
				defs.Add(g.printEvent(completion)).Id(g.prefixName("Event")).Op("=").Lit(completion.Index)
			}
		}))
	}
	if g.options.Engine == Stateless {
		g.declareStatelessCharts()
	}
	g.declareEngineMethods()
	g.declareHandlers()
	for _, declaration := range g.procedureDecls {
		g.declare("", declaration)
	}
	if program.TimerSlotCount > 0 {
		timer := func() *jen.Statement { return printStepData().Dot("timers").Index(jen.Id("slot")) }
		g.declare("", g.newStepMethod("cancelTimer").Params(jen.Id("event").Id(g.prefixName("Event")), jen.Id("slot").Int()).Block(
			jen.If(timer().Dot("IsRunning").Call(jen.Int().Call(jen.Id("event")))).Block(
				printStore(timer(), qualifyCore("Timer").Values()), callHost("cancelTimer", jen.Id("event")))))
	}
}

func (g *generator) listDispatches() []*spec.Dispatch {
	return append(slices.Clip(g.spec.Program.Dispatches), g.spec.Program.Eventless)
}

func hasSeveralTables(dispatch *spec.Dispatch) bool { return len(dispatch.Tables) > 1 }

func (g *generator) printTransition(t *spec.Transition) []jen.Code {
	return g.printBlock(slices.Concat(t.Phases[:]...))
}

func (g *generator) declareEngineMethods() {
	program := g.spec.Program
	beginSelection := jen.Null()
	if program.GuardCallCount > 0 {
		beginSelection = jen.Clear(jen.Id("s").Dot("answers").Index(jen.Op(":")))
	}
	var eventCases []jen.Code
	for _, dispatch := range program.Dispatches {
		if body := g.printEventCase(dispatch); body != nil {
			eventCases = append(eventCases, jen.Case(g.printEvent(dispatch.Event)).Block(body...))
		}
	}
	otherwise := qualifyMachine("NoHandler")
	if g.options.Engine == Stateless {
		otherwise = callStep("fireChart", jen.Lit(0), jen.Id("event"))
	}
	g.declare("", g.newStepMethod("Start").Params().Block(g.printTransition(program.Start)...))
	g.declare("", g.newStepMethod("Handle").Params(jen.Id("event").Id(g.prefixName("Event"))).Add(qualifyMachine("Reason")).
		Block(beginSelection, newSwitch(jen.Id("event"), eventCases), jen.Return(otherwise)))

	isTaken := func(result *jen.Statement) jen.Code { return jen.Return(result.Op("==").Add(printAccepted())) }
	g.declare("", g.newStepMethod("TakeEventless").Params().Bool().BlockFunc(func(body *jen.Group) {
		search, returns := g.printDispatch(program.Eventless, isTaken)
		body.Add(beginSelection)
		if body.Add(search); !returns {
			body.Return(jen.False())
		}
	}))
	g.declare("", g.newStepMethod("TakeRaised").Params(jen.Id("raised").Add(qualifyCore("Raised")).Types(jen.Id(g.fields))).Block(
		jen.Id("s").Dot("Event").Op("=").Id("raised").Dot("Fields"),
		callStep("Handle", g.printName("Event").Call(jen.Id("raised").Dot("Event")))))

	var regionCases []jen.Code
	for index, entry := range program.RegionEntries {
		regionCases = append(regionCases, jen.Case(jen.Lit(index+1)).Block(g.printTransition(entry)...))
	}
	g.declare("", g.newStepMethod("EnterRegion").Params(jen.Id("slot").Int()).Block(newSwitch(jen.Id("slot"), regionCases)))
	g.declare("", g.newStepMethod("ResumeTasks").Params().Block(g.printBlock(program.ResumeTasks)...))
}

// printEventCase returns the event's part of Handle, or nil if the statement after the switch covers it.
func (g *generator) printEventCase(dispatch *spec.Dispatch) (code []jen.Code) {
	for _, precondition := range dispatch.Preconditions {
		if reason := reasonNames[precondition.Reason]; reason != "" {
			code = append(code, jen.If(g.printExpr(printStepData, precondition.Condition.Negate())).Block(jen.Return(qualifyMachine(reason))))
		}
	}
	event, tables := dispatch.Event, dispatch.Tables
	if event.Timer {
		search, _ := g.printDispatch(dispatch, func(result *jen.Statement) jen.Code { return result })
		return append(g.printBlock(dispatch.Accept), search, jen.Return(printAccepted()))
	}
	if len(tables) == 0 || g.usesChart(dispatch) && len(tables) == 1 && tables[0].Slot == 0 {
		return code
	}
	search, _ := g.printDispatch(dispatch, func(result *jen.Statement) jen.Code { return jen.Return(result) })
	return append(code, search)
}

// A resultUse returns a statement that consumes an expression of type machine.Reason.
type resultUse func(result *jen.Statement) jen.Code

// printDispatch returns a statement that selects and takes the transitions, and
// reports whether it reaches use on every path.
func (g *generator) printDispatch(dispatch *spec.Dispatch, use resultUse) (code jen.Code, alwaysUses bool) {
	switch len(dispatch.Tables) {
	case 0:
		return jen.Null(), false
	case 1:
		return g.printTableSearch(dispatch, dispatch.Tables[0], use), g.usesChart(dispatch)
	}
	microstep := func(method string) *jen.Statement { return jen.Id("s").Dot("microstep").Dot(method) }
	record := func(result *jen.Statement) *jen.Statement { return microstep("Record").Call(result) }
	body := []jen.Code{microstep("Begin").Call()}
	if dispatch.Nested {
		cases := mapToCode(dispatch.Tables, func(table *spec.Table) jen.Code {
			return jen.Case(jen.Lit(table.Slot)).Block(g.printTableSearch(dispatch, table, func(result *jen.Statement) jen.Code { return jen.Return(record(result)) }))
		})
		body = append(body, jen.Id(g.chart).Dot("SearchFromLeaves").Call(printStepData().Dot("slots").Index(jen.Op(":")),
			jen.Func().Params(jen.Id("slot").Int()).Bool().Block(newSwitch(jen.Id("slot"), cases), jen.Return(jen.False()))))
	} else {
		for _, table := range dispatch.Tables {
			body = append(body, g.printTableSearch(dispatch, table, func(result *jen.Statement) jen.Code { return record(result) }))
		}
	}
	method := g.stepMembers.allocateName("dispatch" + formatTrigger(dispatch.Event))
	g.procedureDecls = append(g.procedureDecls,
		g.newStepMethod(method).Params().Add(qualifyMachine("Reason")).Block(append(body, jen.Return(microstep("Take").Call(jen.Id("s"))))...))
	return use(callStep(method)), true
}

func (g *generator) printTableSearch(dispatch *spec.Dispatch, table *spec.Table, use resultUse) jen.Code {
	if g.usesChart(dispatch) {
		return use(callStep("fireChart", jen.Lit(table.Slot), g.printEvent(dispatch.Event)))
	}
	return newSwitch(printSlot(printStepData, table.Slot), mapToCode(g.handlers.byTable[table], func(h *handler) jen.Code {
		return g.newStateCase(h.atoms, use(callStep(g.getHandlerMethod(h))))
	}))
}
