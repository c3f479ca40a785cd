package gen

import (
	"fmt"
	"slices"
	"testing"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

// renderSubjectFile returns a Go file that presents the machine beside it as a replay.Subject.
func renderSubjectFile(t *testing.T, s *spec.Spec, options Options) string {
	g, err := newGenerator(s, options, &packageScope{})
	requireNoError(t, err)
	file := jen.NewFile(g.options.Package)
	declareRecordingHooks(g, file)

	setters, timerFuncs, fire, post, coreFire, getters, states := jen.Dict{}, jen.Dict{}, jen.Dict{}, jen.Dict{}, jen.Dict{}, jen.Dict{}, jen.Dict{}
	for _, d := range s.Params {
		setters[jen.Lit(d.Name)] = jen.Id(g.paramOptions[d])
	}
	for _, timer := range s.Timers {
		setters[jen.Lit(timer.Name)], timerFuncs[jen.Lit(timer.Name)] = jen.Id(g.timerOptions[timer]), jen.Id(g.timerOptions[timer]+"Func")
	}
	for _, event := range s.Events {
		if !event.Internal {
			coreFire[jen.Lit(event.Name)] = jen.Id("(*Core).Fire" + toTitle(event.Name))
		}
		if !event.Internal && event.Task == nil {
			fire[jen.Lit(event.Name)], post[jen.Lit(event.Name)] = jen.Id("(*Machine).Fire"+toTitle(event.Name)), jen.Id("(*Machine).Post"+toTitle(event.Name))
		}
	}
	for _, d := range filterTraceable(slices.Concat(s.Params, s.Vars)) {
		getters[jen.Lit(d.Name)] = jen.Lit(g.getterNames[d])
	}
	for _, state := range s.States {
		states[jen.Lit(state.Name)] = g.printState(state)
	}
	printMap := func(key string, items jen.Dict) jen.Code {
		return newKeyed(key, jen.Map(jen.String()).Any().Values(items))
	}
	printConstructor := func(key, value string) jen.Code {
		return newKeyed(key, jen.Func().Params(jen.Id("host").Op("*").Qual(replayPath, "Host")).Any().Block(jen.Return(jen.Id(value))))
	}
	members := []jen.Code{
		jen.Op("New: New, WithObserver: WithObserver, WithLogger: WithLogger"), printConstructor("NewHooks", "recordingHooks{host}"),
		printMap("Options", setters), printMap("TimerFuncs", timerFuncs), printMap("Fire", fire), printMap("Post", post),
		printMap("Getters", getters), printMap("States", states),
	}
	if options.Core {
		buffer := "&Buffer{}"
		if len(s.Guards) > 0 {
			buffer = "&Buffer{Guards: recordingGuards{host}}"
		}
		members = append(members, jen.Op("NewCore: NewCore"), printConstructor("NewBuffer", buffer), printMap("CoreFire", coreFire),
			newKeyed("GetTaskArguments", printTaskArgumentsGetter(g)))
	}
	file.Var().Id("Subject").Op("=").Qual(replayPath, "Subject").Add(newMultiline("{", "}", members...))
	return file.GoString()
}

// declareRecordingHooks declares implementations of Hooks and Guards that delegate to a replay.Host.
func declareRecordingHooks(g *generator, file *jen.File) {
	for _, name := range []string{"recordingHooks", "recordingGuards"} {
		file.Type().Id(name).Struct(jen.Op("*").Qual(replayPath, "Host"))
	}
	printArguments := func(decls []*spec.Decl) jen.Code {
		return jen.List(mapToCode(filterTraceable(decls), func(d *spec.Decl) jen.Code { return jen.Id(g.locals[d]) })...)
	}
	printHostCall := func(method string, args ...jen.Code) *jen.Statement {
		return jen.Id("recorder").Dot("Host").Dot(method).Call(args...)
	}
	declareHook := func(name string, args []*spec.Decl) *jen.Statement {
		return file.Func().Params(jen.Id("recorder recordingHooks")).Id(name).Params(g.printParameters(args, printContextParam())...)
	}
	for _, action := range g.spec.Actions {
		declareHook(g.hookNames.actions[action.Index], action.Args).Block(printHostCall("RecordCall", jen.Lit(action.Name), printArguments(action.Args)))
	}
	for _, guard := range g.spec.Guards {
		name, body := g.hookNames.guards[guard.Index], jen.Return(printHostCall("AnswerGuard", jen.Lit(guard.Name), printArguments(guard.Args)))
		declareHook(name, guard.Args).Bool().Block(body)
		file.Func().Params(jen.Id("recorder recordingGuards")).Id(name).Params(g.printParameters(guard.Args)...).Bool().Block(body)
	}
	for _, task := range g.spec.Tasks {
		var results, pointers []jen.Code
		for i, d := range task.Succeeded.Fields {
			results, pointers = append(results, jen.Id(fmt.Sprint("result", i)).Add(g.printType(d.Type))), append(pointers, jen.Id(fmt.Sprint("&result", i)))
		}
		declareHook(g.hookNames.tasks[task.Index], task.Args).Params(append(results, jen.Err().Error())...).Block(
			jen.Err().Op("=").Add(printHostCall("RunTask", jen.Id("ctx"), jen.Lit(task.Name),
				jen.Index().Any().Values(printArguments(task.Args)), jen.Index().Any().Values(pointers...))),
			jen.Return())
		if fields := task.Succeeded.Fields; len(fields) > 0 {
			declareHook(g.discardNames[task.Index], fields).Block(printHostCall("RecordTaskCall", jen.Lit("discard "+task.Name), printArguments(fields)))
		}
	}
}

func printTaskArgumentsGetter(g *generator) jen.Code {
	return jen.Func().Params(jen.Id("effect").Any()).Params(jen.Id("args").Index().Any()).BlockFunc(func(body *jen.Group) {
		for _, task := range g.spec.Tasks {
			names := g.taskEffects[task.Index]
			for i, d := range task.Args {
				if d.Type.Kind != spec.OpaqueKind {
					body.Id(fmt.Sprintf("if e := effect.(Effect); e.Kind == %s { args = append(args, e.%s.%s) }", names.kind, names.member, names.args[i]))
				}
			}
		}
		body.Return(jen.Id("args"))
	})
}
