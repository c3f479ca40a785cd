package gen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/machine/core"
	"github.com/ordain-go/ordain/spec"
)

// A literal builds a composite literal that omits zero values.
type literal []jen.Code

func (l literal) addIf(isSet bool, key string, value jen.Code) literal {
	if !isSet {
		return l
	}
	return append(l, newKeyed(key, value))
}

func (l literal) addInt(key string, n int) literal { return l.addIf(n != 0, key, jen.Lit(n)) }

func (l literal) addBool(key string, b bool) literal { return l.addIf(b, key, jen.True()) }

func (l literal) addInts(key string, values []int) literal {
	return l.addIf(values != nil, key, jen.Index().Int().Values(mapToCode(values, func(n int) jen.Code { return jen.Lit(n) })...))
}

func (l literal) addFormerNames(names []string) literal {
	return l.addIf(names != nil, "FormerNames", jen.Index().String().Values(mapToCode(names, printString)...))
}

func (l literal) addTable[T any](key, elementType string, rows []T, printRow func(T) literal) literal {
	return l.addIf(rows != nil, key, jen.Index().Add(qualifyCore(elementType)).
		Add(newMultiline("{", "}", mapToCode(rows, func(row T) jen.Code { return jen.Values(printRow(row)...) })...)))
}

func newNamedLiteral(name string) literal { return literal{newKeyed("Name", jen.Lit(name))} }

var eventKindNames = [...]string{core.Fact: "Fact", core.Internal: "Internal", core.TaskOutcome: "TaskOutcome", core.Timeout: "Timeout"}

func printChart(chart *core.Chart) *jen.Statement {
	return qualifyCore("Chart").Add(newMultiline("{", "}", newNamedLiteral(chart.Name).
		addTable("States", "State", chart.States, func(s core.State) literal {
			return newNamedLiteral(s.Name).addInt("ParentOffset", s.ParentOffset).addInt("DescendantCount", s.DescendantCount).
				addInt("Slot", s.Slot).addBool("Parallel", s.Parallel).addBool("Final", s.Final).addFormerNames(s.FormerNames)
		}).
		addTable("Regions", "Region", chart.Regions, func(r core.Region) literal {
			return literal{}.addInt("Root", r.Root).addInts("DefaultLeaves", r.DefaultLeaves)
		}).
		addTable("Histories", "History", chart.Histories, func(h core.History) literal {
			return newNamedLiteral(h.Name).addInt("Parent", h.Parent).addBool("Deep", h.Deep).addInt("Slot", h.Slot).
				addInts("Sources", h.Sources).addFormerNames(h.FormerNames)
		}).
		addTable("Events", "Event", chart.Events, func(e core.Event) literal {
			return newNamedLiteral(e.Name).addIf(e.Kind != core.Request, "Kind", qualifyCore(eventKindNames[e.Kind])).addInt("Slot", e.Slot).
				addIf(e.Duration != 0, "Duration", printDuration(e.Duration)).addBool("Repeats", e.Repeats).
				addInts("States", e.States).addFormerNames(e.FormerNames)
		}).
		addTable("Tasks", "Task", chart.Tasks, func(t core.Task) literal {
			return newNamedLiteral(t.Name).addInts("States", t.States)
		})...))
}

// listHookRows returns a core.Hook for each action and guard.
func (g *generator) listHookRows() (rows []literal) {
	for _, action := range g.spec.Actions {
		arguments := mapToCode(listTracedDecls(action.Args), func(d *spec.Decl) jen.Code {
			return jen.Values(newNamedLiteral(d.Name).addBool("IsBool", d.Type.Kind == spec.BoolKind).
				addIf(d.Type.Kind == spec.EnumKind, "EnumNames", jen.Id(g.enums[d.Type.Enum].list))...)
		})
		rows = append(rows, newNamedLiteral(action.Name).addIf(len(arguments) > 0, "Arguments", jen.Index().Add(qualifyCore("Argument")).Values(arguments...)))
	}
	for _, guard := range g.spec.Guards {
		rows = append(rows, newNamedLiteral(guard.Name).addBool("IsGuard", true))
	}
	return rows
}

// printTypeArguments returns those that the generic types of package core share, and then extra.
func (g *generator) printTypeArguments(extra ...jen.Code) []jen.Code {
	return slices.Concat([]jen.Code{g.printName("State"), g.printName("Event"), jen.Id(g.fields), jen.Id(g.data)}, extra)
}

// declareDefinition declares what the drivers need to know of the spec.
func (g *generator) declareDefinition() {
	program := g.spec.Program
	g.declare("This fails to compile if the file is older than the ordain module.",
		jen.Const().Id("_").Op("=").Add(qualifyCore("RegenerateWithOrdainGenVersion2")))
	g.declare("", jen.Var().Id(g.chart).Op("=").Add(printChart(program.Chart)))
	g.declare("", jen.Var().Defs(
		jen.Id(g.stateNames).Op("=").Id(g.chart).Dot("ListStateNames").Types(g.printName("State")).Call(),
		jen.Id(g.eventNames).Op("=").Id(g.chart).Dot("ListEventNames").Types(g.printName("Event")).Call(),
	))

	members := literal{newKeyed("Chart", jen.Op("&").Id(g.chart)), newKeyed("Initial", g.printInitialData())}.
		addBool("HasMicrosteps", program.RaisesEvents || len(program.Eventless.Tables) > 0).
		addTable("Hooks", "Hook", g.listHookRows(), func(row literal) literal { return row })
	for _, method := range []string{"getLayout", "bindParams", "bindVars", "accepts", "isStable", "findViolation"} {
		members = append(members, newKeyed(toExported(method), printMethodExpr(g.data, method)))
	}
	members = append(members, newKeyed("BindFields", printMethodExpr(g.fields, g.bindFields)))
	members = members.addIf(g.listAllSavedArguments() != nil, "BindTaskArguments", printMethodExpr(g.data, "bindTaskArguments"))
	g.declare("", jen.Var().Id(g.definition).Op("=").Add(qualifyCore("Definition")).Types(g.printTypeArguments()...).Add(newMultiline("{", "}", members...)))
}
