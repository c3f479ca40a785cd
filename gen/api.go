package gen

import (
	"fmt"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

func (g *generator) printMachinePointer() *jen.Statement {
	return jen.Op("*").Id(g.prefixName("Machine"))
}

func (g *generator) newMachineMethod(name string) *jen.Statement {
	return jen.Func().Params(jen.Id("m").Add(g.printMachinePointer())).Id(name)
}

func printDriver() *jen.Statement { return jen.Id("m").Dot("core") }

func printRuntimeMember(name string) *jen.Statement { return printDriver().Dot("runtime").Dot(name) }

func (g *generator) declareMachine() {
	doc := fmt.Sprintf(g.prefixDoc("A Machine is one instance of %s. Any goroutine may call its methods; "+
		"events run one at a time, in the order they arrive."), g.spec.Name)
	if g.options.Prefix {
		doc = joinParagraphs(doc, g.describeSpec())
	}
	g.declare(doc, jen.Type().Id(g.prefixName("Machine")).Struct(jen.Id("core").Id(g.driver)))
	g.declare(g.prefixDoc("New returns a machine that has not started. Nil hooks do nothing."),
		jen.Func().Id(g.prefixName("New")).Params(jen.Id("hooks").Id(g.prefixName("Hooks")), g.printOptionsParam()).Add(g.printMachinePointer()).Block(
			jen.If(jen.Id("hooks").Op("==").Nil()).Block(jen.Id("hooks").Op("=").Id(g.prefixName("NopHooks")).Values()),
			jen.Id("m").Op(":=").Op("&").Id(g.prefixName("Machine")).Values(),
			printDriver().Dot("init").Call(jen.Id("hooks")),
			jen.For(jen.List(jen.Id("_"), jen.Id("option")).Op(":=").Range().Id("options")).Block(jen.Id("option").Call(jen.Id("m"))),
			jen.Return(jen.Id("m"))))
}

func (g *generator) declareOption(doc, name string, parameter jen.Code, body ...jen.Code) {
	g.declare(doc, jen.Func().Id(name).Params(parameter).Id(g.prefixName("Option")).
		Block(jen.Return(jen.Func().Params(jen.Id("m").Add(g.printMachinePointer())).Block(body...))))
}

func (g *generator) declareOptions() {
	g.declare(g.prefixDoc("An Option configures a machine in [New]."), jen.Type().Id(g.prefixName("Option")).Func().Params(g.printMachinePointer()))
	for _, d := range g.spec.Params {
		doc := fmt.Sprintf("%s sets the param %s.", g.paramOptions[d], d.Name)
		if d.Type.Kind != spec.OpaqueKind {
			doc += fmt.Sprintf(" The default is %s.", d.Type.DecodeValue(d.Default))
		}
		if d.Type.Kind == spec.RangeKind {
			doc += fmt.Sprintf(" Start fails unless it is in %s.", d.Type)
		}
		g.declareOption(joinParagraphs(doc, d.Doc), g.paramOptions[d], jen.Id(g.locals[d]).Add(g.printType(d.Type)),
			g.printStored(func() *jen.Statement { return printDriver().Dot("step").Dot("Data") }, d).Op("=").Id(g.locals[d]),
			printRuntimeMember("MarkParamSet").Call(jen.Lit(d.Name)))
	}
	for _, timer := range g.spec.Timers {
		g.declareTimerOptions(timer)
	}
	g.declareOption(g.prefixDoc("WithObserver adds an observer, which receives every step."), g.prefixName("WithObserver"),
		jen.Id("observer").Add(qualifyMachine("Observer")), printRuntimeMember("AddObserver").Call(jen.Id("observer")))
	g.declareOption(g.prefixDoc("WithID names the instance in traces and logs."), g.prefixName("WithID"),
		jen.Id("id").String(), printRuntimeMember("SetID").Call(jen.Id("id")))
	g.declareOption(g.prefixDoc("WithLogger sets the logger for warnings, and for errors that no caller receives. The default is [slog.Default]."), g.prefixName("WithLogger"),
		jen.Id("logger").Op("*").Qual("log/slog", "Logger"), printRuntimeMember("SetLogger").Call(jen.Id("logger")))
	g.declareOption(g.prefixDoc("WithSlowHookThreshold sets how long a hook may run before a warning names it. The default is 1s, and 0 disables the warning. "+
		"Without this option or an observer, a hook is timed only once something waits behind it."), g.prefixName("WithSlowHookThreshold"),
		jen.Id("d").Qual("time", "Duration"), printRuntimeMember("SetSlowHookThreshold").Call(jen.Id("d")))
}

func (g *generator) declareTimerOptions(timer *spec.Event) {
	name, index := g.timerOptions[timer], jen.Int().Call(g.printEvent(timer))
	g.declareOption(joinParagraphs(fmt.Sprintf("%s sets the timer %s. The default is %s.", name, timer.Name, timer.Duration), timer.Doc),
		name, jen.Id("d").Qual("time", "Duration"), printRuntimeMember("SetDuration").Call(index, jen.Id("d")))

	parameter, view := jen.Op("*").Id(g.data), jen.Id("m")
	if g.options.hasValueAPI() {
		parameter, view = jen.Id("d").Op("*").Id(g.data), jen.Id(g.getView).Call(jen.Id("m"), jen.Id("d"))
	}
	g.declareOption(fmt.Sprintf("%sFunc computes the timer %s each time it is armed. Like a hook, compute runs inside the step.", name, timer.Name),
		name+"Func", jen.Id("compute").Func().Params(g.printMachinePointer()).Qual("time", "Duration"),
		jen.If(jen.Id("compute").Op("!=").Nil()).Block(printRuntimeMember("SetDurationFunc").Call(index,
			jen.Func().Params(parameter).Qual("time", "Duration").Values(jen.Return(jen.Id("compute").Call(view))))))
}

// The docs of the methods that a Machine and a Core share.
const (
	stateDoc           = "returns the current leaf state or, with several, the deepest state that contains them all."
	inDoc              = "reports whether the machine is in state or in one of its descendants."
	activeStatesDoc    = "returns the active leaf states, in the order of the spec."
	acceptsDoc         = "reports whether the event could be accepted now. A test of its fields, or a guard, counts as passed."
	acceptableDoc      = "returns the events for which Accepts is true."
	getNextDeadlineDoc = "returns when the next timer fires, and false if none is running."
)

func printDeadlineResults() *jen.Statement { return jen.Params(jen.Qual("time", "Time"), jen.Bool()) }

func printSnapshotResults() *jen.Statement { return jen.Params(jen.Index().Byte(), jen.Error()) }

// declareLifecycleMethods declares the methods that delegate to the runtime.
func (g *generator) declareLifecycleMethods() {
	type parameter struct {
		name     string
		typeCode jen.Code
	}
	delegate := func(name, doc string, result jen.Code, parameters ...parameter) {
		if g.omittedMethods[name] {
			return
		}
		call := printRuntimeMember(name).Call(mapToCode(parameters, func(p parameter) jen.Code { return jen.Id(p.name) })...)
		if result != nil {
			call = jen.Return(call)
		}
		g.declare(name+" "+g.prefixDoc(doc), g.newMachineMethod(name).
			Params(mapToCode(parameters, func(p parameter) jen.Code { return jen.Id(p.name).Add(p.typeCode) })...).Add(result).Block(call))
	}
	ctx, state := parameter{"ctx", jen.Qual("context", "Context")}, parameter{"state", g.printName("State")}
	delegate("Start", "enters the initial state. Timer steps get ctx, without its cancellation.", jen.Error(), ctx)
	delegate("Restore", "replaces Start: it resumes from a snapshot, and runs no entry action of the states in it. "+
		"A snapshot that does not fit the spec gives [machine.ErrSnapshot].", jen.Error(), ctx, parameter{"snapshot", jen.Index().Byte()})
	delegate("Snapshot", "returns the state, params, vars, deadlines and pending posts, as JSON. A hook must not call it.", printSnapshotResults())
	delegate("Inspect", "returns the state, vars, timers and running hook. It never blocks, even behind a hook.", qualifyMachine("Inspection"))
	delegate("Stop", "ends the machine where it is, and cancels its timers and tasks. A running step finishes first; "+
		"Stop does not wait for it, but [Machine.Done] does.", nil)
	delegate("State", stateDoc, g.printName("State"))
	delegate("In", inDoc, jen.Bool(), state)
	delegate("GetActiveStates", activeStatesDoc, jen.Index().Id(g.prefixName("State")))
	delegate("Accepts", acceptsDoc, jen.Bool(), parameter{"event", g.printName("Event")})
	delegate("Acceptable", acceptableDoc, jen.Index().Id(g.prefixName("Event")))
	delegate("GetNextDeadline", getNextDeadlineDoc, printDeadlineResults())
	delegate("Wait", "blocks until the machine has been in state, even within a step. It fails if the machine or ctx ends first.",
		jen.Error(), ctx, state)
	delegate("Done", "returns a channel that is closed once the machine is in a final state, is stopped or has failed.",
		jen.Op("<-").Chan().Struct())
	delegate("Err", "returns why the machine stopped or failed. It is nil before that, and in a final state.", jen.Error())
}

func (g *generator) describeFire(event *spec.Event) string {
	doc := fmt.Sprintf("Fire%s runs the step for %s, and returns a [*machine.RefusedError] if the machine does not accept it.", toTitle(event.Name), event.Name)
	if event.Task != nil {
		doc += " The task ID must be that of the running task."
	} else if !event.Arrives.IsTrue() {
		doc += fmt.Sprintf(" The host may report it only while `%s` holds.", event.Arrives)
	}
	return joinParagraphs(doc, event.Doc, g.describeValues(event.Fields))
}

func (g *generator) declareEventMethods() {
	for _, event := range g.spec.Events {
		if event.Internal || event.Task != nil {
			continue
		}
		name, parameters := toTitle(event.Name), g.printParameters(event.Fields, printContextParam())
		arguments := []jen.Code{jen.Id("ctx"), g.printEvent(event), g.printFields(event.Fields, g.printArguments(event.Fields))}
		g.declare(g.describeFire(event),
			g.newMachineMethod("Fire"+name).Params(parameters...).Error().Block(jen.Return(printRuntimeMember("Fire").Call(arguments...))))
		g.declare(fmt.Sprintf("Post%s queues %s and returns at once. A hook may call it.", name, event.Name),
			g.newMachineMethod("Post"+name).Params(parameters...).Block(printRuntimeMember("Post").Call(arguments...)))
	}
}

// declareGetters declares a method for each param and var.
func (g *generator) declareGetters(newMethod func(name string) *jen.Statement, printRead func(*spec.Decl) jen.Code) {
	for _, d := range slices.Concat(g.spec.Params, g.spec.Vars) {
		g.declare(joinParagraphs(fmt.Sprintf("%s returns the %s %s.", g.getterNames[d], d.Role, d.Name), d.Doc),
			newMethod(g.getterNames[d]).Params().Add(g.printType(d.Type)).Block(jen.Return(printRead(d))))
	}
}

func (g *generator) printPublishedRead(d *spec.Decl) jen.Code {
	return printRuntimeMember("Load").Call(jen.Op("&").Add(g.printStored(func() *jen.Statement { return printRuntimeMember("Published") }, d)))
}
