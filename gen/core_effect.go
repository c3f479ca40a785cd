package gen

import (
	"fmt"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

// effectNames has the names that an action's or a task's effect has in the Core API.
type effectNames struct {
	kind   string
	member string // of Effect; it holds the arguments
	args   []string
}

func (g *generator) declareEffects() {
	kinds := g.prefixNames([]string{"EffectStartTimer", "EffectCancelTimer", "EffectCancelTask"})
	texts := []string{"start timer", "cancel timer", "cancel task"}
	docs := []string{g.prefixDoc("Timer is due at Deadline. Call [Core.ExpireTimers] then."), "Timer is no longer running.", "The outcome of TaskID is no longer needed."}
	members := []jen.Code{
		jen.Id("Kind").Id(g.prefixName("EffectKind")), jen.Id("Timer").Id(g.prefixName("Event")), jen.Id("Deadline").Qual("time", "Time"), jen.Id("TaskID").Add(qualifyMachine("TaskID")),
	}
	add := func(names effectNames, text, doc string, args []*spec.Decl) {
		kinds, texts, docs = append(kinds, names.kind), append(texts, text), append(docs, doc)
		if len(args) > 0 {
			members = append(members, addDoc(fmt.Sprintf("%s has the arguments of %s.", names.member, names.kind), jen.Id(names.member).StructFunc(func(fields *jen.Group) {
				for i, d := range args {
					fields.Id(names.args[i]).Add(g.printType(d.Type))
				}
			})))
		}
	}
	var hookCases []jen.Code
	for _, action := range g.spec.Actions {
		names := g.actionEffects[action.Index]
		add(names, action.Name, action.Doc, action.Args)
		arguments := mapToCode(names.args, func(arg string) jen.Code { return jen.Id("e").Dot(names.member).Dot(arg) })
		hookCases = append(hookCases, jen.Case(jen.Id(names.kind)).Block(
			jen.Id("hooks").Dot(g.hookNames.actions[action.Index]).Call(append([]jen.Code{jen.Id("ctx")}, arguments...)...), jen.Return(jen.True())))
	}
	for _, task := range g.spec.Tasks {
		add(g.taskEffects[task.Index], task.Name, fmt.Sprintf("Start the task %s, and report its outcome with TaskID.", task.Name), task.Args)
	}

	g.declare(g.prefixDoc("An EffectKind says what an [Effect] asks for."), jen.Type().Id(g.prefixName("EffectKind")).Int())
	g.declareConstants("The kinds of effect.", g.prefixName("EffectKind"), kinds, func(i int) string { return docs[i] })
	g.declare("", jen.Var().Id(g.effectKindNames).Op("=").Add(printNameList(g.prefixName("EffectKind"), texts)))
	g.declareTextMethods("k", g.prefixName("EffectKind"), g.effectKindNames)
	g.declare(g.prefixDoc("An Effect is something that a step of a [Core] asks its caller to do. Only the fields of its kind are set."),
		jen.Type().Id(g.prefixName("Effect")).Struct(members...))
	g.declare("CallHook passes an action to its hook, and reports whether the effect is an action.",
		jen.Func().Params(jen.Id("e").Op("*").Id(g.prefixName("Effect"))).Id("CallHook").Params(printContextParam(), jen.Id("hooks").Id(g.prefixName("Hooks"))).Bool().
			Block(newSwitch(jen.Id("e").Dot("Kind"), hookCases), jen.Return(jen.False())))
}

// A bufferPrinter prints the host of a Core, which collects the effects.
type bufferPrinter struct{ *generator }

func printTransaction() *jen.Statement { return jen.Id("b").Dot("transaction") }

func (g *generator) declareBuffer() {
	transactionType := func() *jen.Statement {
		return qualifyCore("Transaction").Types(g.printTypeArguments(g.printName("Effect"))...)
	}
	var guardsField jen.Code
	if len(g.spec.Guards) > 0 {
		g.declare(g.prefixDoc("Guards answers the guards of a [Core]."), jen.Type().Id(g.prefixName("Guards")).Interface(mapToCode(g.spec.Guards, func(guard *spec.Guard) jen.Code {
			return addDoc(guard.Doc, jen.Id(g.hookNames.guards[guard.Index]).Params(g.printParameters(guard.Args)...).Bool())
		})...))
		guardsField = addDoc("Guards must be set for a step that calls a guard.", jen.Id("Guards").Id(g.prefixName("Guards")).Line())
	}
	g.declare(g.prefixDoc("A Buffer is the working memory of a [Core]'s steps. The effects that a step returns are valid until its buffer is used again. "+
		"The zero value is ready to use, with any number of Cores, by one goroutine at a time. With a nil Buffer, each step allocates."),
		jen.Type().Id(g.prefixName("Buffer")).Struct(guardsField,
			jen.Id("transaction").Add(transactionType()), jen.Id("step").Id(g.step), jen.Id("self").Op("*").Id(g.prefixName("Buffer")).Comment("// differs in a copy")))

	receiver, step := jen.Id("b").Op("*").Id(g.prefixName("Buffer")), func() *jen.Statement { return jen.Id("b").Dot("step") }
	g.declare("", jen.Func().Params(receiver).Id("getTransaction").Params().Op("*").Add(transactionType()).Block(
		jen.If(jen.Id("b").Op("==").Nil().Op("||").Id("b").Dot("self").Op("!=").Id("b")).Block(jen.Id("b").Op("=").Id("b").Dot("init").Call()),
		jen.Return(jen.Op("&").Add(printTransaction()))))
	startTimer := jen.Nil()
	if len(g.spec.Timers) > 0 {
		startTimer = jen.Id("b").Dot("startTimer")
	}
	g.declare("", jen.Func().Params(receiver).Id("init").Params().Op("*").Id(g.prefixName("Buffer")).Block(
		jen.If(jen.Id("b").Op("==").Nil()).Block(jen.Id("b").Op("=").Op("&").Id(g.prefixName("Buffer")).Values()),
		jen.List(jen.Id("b").Dot("self"), step()).Op("=").List(jen.Id("b"), jen.Id(g.step).Values()),
		step().Dot("init").Call(jen.Id("b")),
		printTransaction().Dot("Init").Call(jen.Op("&").Id(g.definition), jen.Op("&").Add(step()), jen.Op("&").Add(step()).Dot("Frame"), startTimer),
		jen.Return(jen.Id("b"))))
	g.implementHost(receiver, bufferPrinter{g})
}

// An effectField is a member of an Effect, and its value.
type effectField struct{ member, value jen.Code }

func newEffectField(name, value string) effectField { return effectField{jen.Dot(name), jen.Id(value)} }

// printEmit appends an effect and then sets its members in place, which is faster than appending a literal.
func printEmit(kind string, fields ...effectField) []jen.Code {
	code := []jen.Code{jen.Id("e").Op(":=").Add(printTransaction()).Dot("AddEffect").Call()}
	for _, field := range append([]effectField{newEffectField("Kind", kind)}, fields...) {
		code = append(code, jen.Id("e").Add(field.member).Op("=").Add(field.value))
	}
	return code
}

func (p bufferPrinter) printEmitWithArgs(names effectNames, args []*spec.Decl, fields ...effectField) []jen.Code {
	for i, argument := range p.printArguments(args) {
		fields = append(fields, effectField{jen.Dot(names.member).Dot(names.args[i]), argument})
	}
	return printEmit(names.kind, fields...)
}

func (p bufferPrinter) printAction(action *spec.Action) []jen.Code {
	return p.printEmitWithArgs(p.actionEffects[action.Index], action.Args)
}

func (p bufferPrinter) printGuard(guard *spec.Guard) []jen.Code {
	return []jen.Code{
		qualifyCore("RequireGuards").Call(jen.Id("b").Dot("Guards").Op("!=").Nil()),
		jen.Return(jen.Id("b").Dot("Guards").Dot(p.hookNames.guards[guard.Index]).Call(p.printArguments(guard.Args)...)),
	}
}

func (p bufferPrinter) printTaskStart(task *spec.Task) []jen.Code {
	return p.printEmitWithArgs(p.taskEffects[task.Index], task.Args, newEffectField("TaskID", "taskID"))
}

func (p bufferPrinter) printTaskCancel() []jen.Code {
	return []jen.Code{jen.If(jen.Id("taskID").Op("!=").Lit(0)).Block(printEmit(p.prefixName("EffectCancelTask"), newEffectField("TaskID", "taskID"))...)}
}

func (p bufferPrinter) printTimerStart() []jen.Code {
	start := jen.List(jen.Id("timer"), jen.Id("deadline")).Op(":=").Add(printTransaction()).Dot("StartTimer").Call(jen.Id("event"))
	emit := printEmit(p.prefixName("EffectStartTimer"), newEffectField("Timer", "event"), newEffectField("Deadline", "deadline"))
	return slices.Concat([]jen.Code{start}, emit, []jen.Code{jen.Return(jen.Id("timer"))})
}

func (p bufferPrinter) printTimerCancel() []jen.Code {
	return printEmit(p.prefixName("EffectCancelTimer"), newEffectField("Timer", "event"))
}
