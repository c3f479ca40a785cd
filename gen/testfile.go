package gen

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

const machinetestPath = machinePath + "/machinetest"

func qualifyMachinetest(name string) *jen.Statement { return jen.Qual(machinetestPath, name) }

func (g *generator) declareDigest() {
	g.declare(g.digest+" identifies the spec that this file was generated from.",
		jen.Const().Id(g.digest).Op("=").Lit(g.spec.ComputeDigest()))
}

// renderTestFile returns the tests that hold the machine to the spec at specPath. It
// comes after machineFile, so that no name there depends on whether there are tests.
func (g *generator) renderTestFile(specPath string) ([]byte, error) {
	g.startFile()
	for _, importPath := range []string{"testing", machinetestPath} {
		if g.imports[importPath] == "" {
			g.imports[importPath] = g.top.allocateName(path.Base(importPath))
		}
		if name := g.imports[importPath]; name == path.Base(importPath) {
			g.file.ImportName(importPath, name)
		} else {
			g.file.ImportAlias(importPath, name)
		}
	}

	// Of the exported names, only an enum's can begin with Test or Fuzz.
	top := newScope(&g.top)
	for _, enum := range g.enums {
		for _, name := range append(slices.Clone(enum.values), enum.typeName) {
			top.allocateName(name)
		}
	}
	subject := toExported(g.spec.Name) + "Machine"
	test, fuzz := top.allocateName("Test"+subject), top.allocateName("Fuzz"+subject)
	suite, system := g.allocatePrivateName("Suite"), g.allocatePrivateName("System")

	g.declare(test+" holds the machine to its spec, with a subtest for each property.",
		jen.Func().Id(test).Params(jen.Id("t").Op("*").Qual("testing", "T")).Block(jen.Id(suite).Call(jen.Id("t")).Dot("Run").Call(jen.Id("t"))))
	g.declare(fuzz+" looks for a run in which the machine and its spec differ.",
		jen.Func().Id(fuzz).Params(jen.Id("f").Op("*").Qual("testing", "F")).Block(jen.Id(suite).Call(jen.Id("f")).Dot("Fuzz").Call(jen.Id("f"))))
	tb := g.newTestScope().allocateName("t")
	g.declare("", jen.Func().Id(suite).Params(jen.Id(tb).Qual("testing", "TB")).Op("*").Add(qualifyMachinetest("Suite")).Block(
		jen.Id(tb).Dot("Helper").Call(),
		jen.Return(jen.Op("&").Add(qualifyMachinetest("Suite")).Add(newMultiline("{", "}",
			newKeyed("Spec", qualifyMachinetest("LoadGenerated").Call(jen.Id(tb), jen.Lit(specPath), jen.Id(g.digest))),
			newKeyed("New", jen.Id(system)),
			newKeyed("Serialized", jen.True()))))))
	g.declareAdapter(system)
	return g.renderFile()
}

// newTestScope returns a scope whose names hide no package or type that a test needs.
func (g *generator) newTestScope() scope {
	taken := slices.Collect(maps.Values(g.imports))
	for _, d := range listOpaqueDecls(g.spec) {
		taken = append(taken, d.Type.Go.Local...)
	}
	return newScope(nil, taken...)
}

// declareAdapter declares the function that starts a machine for the harness.
func (g *generator) declareAdapter(name string) {
	locals := g.newTestScope()
	r, m, err := locals.allocateName("r"), locals.allocateName("m"), locals.allocateName("err")
	recorder := func(method string) *jen.Statement { return jen.Id(r).Dot(method) }

	arguments := []jen.Code{g.printName("NopHooks").Values()}
	if len(g.spec.Guards)+len(g.spec.Tasks) > 0 {
		hooks := g.allocatePrivateName("TestHooks")
		arguments[0] = jen.Id(hooks).Values(newKeyed("recorder", jen.Id(r)))
		g.declareTestHooks(hooks)
	}
	for _, d := range g.spec.Params {
		if d.Type.Kind != spec.OpaqueKind {
			arguments = append(arguments, jen.Id(g.paramOptions[d]).Call(g.printDrawnValue(recorder("Params").Call(), d)))
		}
	}
	for _, timer := range g.spec.Timers {
		arguments = append(arguments, jen.Id(g.timerOptions[timer]+"Func").Call(
			jen.Func().Params(g.printMachinePointer()).Qual("time", "Duration").Values(jen.Return(recorder("Duration").Call(jen.Lit(timer.Name))))))
	}
	arguments = append(arguments,
		g.printName("WithObserver").Call(jen.Id(r)),
		g.printName("WithLogger").Call(jen.Qual("log/slog", "New").Call(jen.Qual("log/slog", "DiscardHandler"))))

	sendable := slices.DeleteFunc(slices.Clone(g.spec.Events), func(event *spec.Event) bool { return event.Internal || event.Task != nil })
	events := mapToCode(sendable, func(event *spec.Event) jen.Code {
		return jen.Lit(event.Name).Op(":").Add(g.printDelivery(event, newScope(&locals), jen.Id(m), recorder("Context").Call()))
	})
	g.declare(fmt.Sprintf("%s starts a machine. The recorder sees every step, refused and failed ones too, "+
		"so the log and the results of Fire would add nothing.", name),
		jen.Func().Id(name).Params(jen.Id(r).Op("*").Add(qualifyMachinetest("Recorder"))).Add(qualifyMachinetest("System")).Block(
			jen.Id(m).Op(":=").Id(g.prefixName("New")).Add(newMultiline("(", ")", arguments...)),
			jen.If(jen.Id(err).Op(":=").Id(m).Dot("Start").Call(recorder("Context").Call()), jen.Id(err).Op("!=").Nil()).
				Block(recorder("Errorf").Call(jen.Lit("Start: %v"), jen.Id(err))),
			jen.Return(qualifyMachinetest("System").Add(newMultiline("{", "}",
				newKeyed("Events", qualifyMachinetest("Events").Add(newMultiline("{", "}", events...))),
				newKeyed("Close", jen.Id(m).Dot("Stop")))))))
}

// declareTestHooks declares hooks that leave the guards' answers and the tasks' outcomes to the harness.
func (g *generator) declareTestHooks(name string) {
	g.declare(name+" lets the suite answer the guards and end the tasks.",
		jen.Type().Id(name).Struct(g.printName("NopHooks"), jen.Id("recorder").Op("*").Add(qualifyMachinetest("Recorder"))))
	locals := g.newTestScope()
	receiver := locals.allocateName("h")
	method := func(method string) *jen.Statement { return jen.Func().Params(jen.Id(receiver).Id(name)).Id(method) }
	recorder := func(method string) *jen.Statement { return jen.Id(receiver).Dot("recorder").Dot(method) }
	printUnnamed := func(decls []*spec.Decl) []jen.Code {
		return append([]jen.Code{jen.Qual("context", "Context")}, mapToCode(decls, func(d *spec.Decl) jen.Code { return g.printType(d.Type) })...)
	}
	for _, guard := range g.spec.Guards {
		g.declare("", method(g.hookNames.guards[guard.Index]).Params(printUnnamed(guard.Args)...).Bool().
			Block(jen.Return(recorder("AnswerGuard").Call(jen.Lit(guard.Name)))))
	}
	for _, task := range g.spec.Tasks {
		g.declare("", method(g.hookNames.tasks[task.Index]).Add(g.printTaskStub(task, newScope(&locals), recorder("RunTask"))))
		if results := task.Succeeded.Fields; len(results) > 0 {
			g.declare("", method(g.discardNames[task.Index]).Params(printUnnamed(results)...).
				Block(recorder("DiscardResult").Call(jen.Lit(task.Name))))
		}
	}
}

// printTaskStub returns the signature and body of a task's hook that calls runTask. Results of other Go types are zero.
func (g *generator) printTaskStub(task *spec.Task, locals scope, runTask *jen.Statement) jen.Code {
	ctx, values, err := locals.allocateName("ctx"), "_", locals.allocateName("err")
	if slices.ContainsFunc(task.Succeeded.Fields, func(d *spec.Decl) bool { return d.Type.Kind != spec.OpaqueKind }) {
		values = locals.allocateName("results")
	}
	names, parameters := map[*spec.Decl]string{}, []jen.Code{jen.Id(ctx).Qual("context", "Context")}
	for _, d := range task.Args {
		if names[d] = "_"; d.Type.Kind != spec.OpaqueKind {
			names[d] = locals.allocateName(g.locals[d])
		}
		parameters = append(parameters, jen.Id(names[d]).Add(g.printType(d.Type)))
	}
	var resultTypes, results []jen.Code
	for _, d := range task.Succeeded.Fields {
		if resultTypes = append(resultTypes, g.printType(d.Type)); d.Type.Kind == spec.OpaqueKind {
			results = append(results, jen.Op("*").New(g.printType(d.Type)))
		} else {
			results = append(results, g.printDrawnValue(jen.Id(values), d))
		}
	}
	arguments := append([]jen.Code{jen.Id(ctx), jen.Lit(task.Name)}, printTracedFields(task.Args, names)...)
	return jen.Params(parameters...).Params(append(resultTypes, jen.Error())...).Block(
		jen.List(jen.Id(values), jen.Id(err)).Op(":=").Add(runTask).Call(arguments...),
		jen.Return(append(results, jen.Id(err))...))
}

// printDelivery returns a function that fires the event, with zero values for fields of other Go types.
func (g *generator) printDelivery(event *spec.Event, locals scope, machine, ctx *jen.Statement) jen.Code {
	with := locals.allocateName("with")
	parameter, arguments := qualifyMachinetest("Values"), []jen.Code{ctx}
	var zeros []jen.Code
	for _, d := range event.Fields {
		if d.Type.Kind == spec.OpaqueKind {
			zero := locals.allocateName(toUnexported(d.Name))
			zeros, arguments = append(zeros, jen.Var().Id(zero).Add(g.printType(d.Type))), append(arguments, jen.Id(zero))
		} else {
			parameter, arguments = jen.Id(with).Add(qualifyMachinetest("Values")), append(arguments, g.printDrawnValue(jen.Id(with), d))
		}
	}
	fire := jen.Id("_").Op("=").Add(machine).Dot("Fire" + toTitle(event.Name)).Call(arguments...)
	if zeros == nil {
		return jen.Func().Params(parameter).Values(fire)
	}
	return jen.Func().Params(parameter).Block(append(zeros, fire)...)
}

// printDrawnValue reads a param or a field from the harness's values.
func (g *generator) printDrawnValue(values *jen.Statement, d *spec.Decl) jen.Code {
	switch d.Type.Kind {
	case spec.BoolKind:
		return values.Dot("Bool").Call(jen.Lit(d.Name))
	case spec.EnumKind:
		return g.printType(d.Type).Call(values.Dot("Int").Call(jen.Lit(d.Name)))
	default:
		return values.Dot("Int").Call(jen.Lit(d.Name))
	}
}
