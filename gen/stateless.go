package gen

import (
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/machine/core"
	"github.com/ordain-go/ordain/spec"
)

// usesChart reports whether a stateless chart selects the dispatch's transitions.
// A chart has no trigger for `always` or `on-done`.
func (g *generator) usesChart(dispatch *spec.Dispatch) bool {
	return g.options.Engine == Stateless && dispatch.Event != nil && dispatch.Event.Completes == nil
}

func printChartType() *jen.Statement { return jen.Op("*").Qual(statelessPath, "StateMachine") }

// declareStatelessCharts declares one flat chart for each region. Its states are the
// region's atoms, since stateless nests differently from the spec language.
func (g *generator) declareStatelessCharts() {
	boxedStates, boxedEvents := g.allocatePrivateName("BoxedStates"), g.allocatePrivateName("BoxedEvents")
	box := func(typeName string, count int) jen.Code {
		return jen.Qual(statelessChartPath, "BoxValues").Types(jen.Id(typeName)).Call(jen.Lit(count))
	}
	g.declare("", jen.Var().Defs(
		jen.Id(g.shards).Qual(statelessChartPath, "Shards"),
		jen.Id(boxedStates).Op("=").Add(box(g.prefixName("State"), len(g.spec.States))),
		jen.Id(boxedEvents).Op("=").Add(box(g.prefixName("Event"), len(g.events))),
	))

	parts := g.splitCharts()
	configure := jen.Func().Id(g.configure).Params(jen.Id("charts").Index().Add(printChartType()))
	if len(parts) == 1 {
		g.declare("", configure.Block(append([]jen.Code{jen.Id("chart").Op(":=").Id("charts").Index(jen.Lit(0))}, parts[0].blocks...)...))
	} else {
		g.declare("", configure.Block(mapToCode(parts, func(part *chartPart) jen.Code {
			part.name = g.top.allocateName("configureFrom" + toTitle(part.firstAtom.Name))
			return jen.Id(part.name).Call(jen.Id("charts").Index(jen.Lit(part.firstAtom.Slot)))
		})...))
		for _, part := range parts {
			g.declare("", jen.Func().Id(part.name).Params(jen.Id("chart").Add(printChartType())).Block(part.blocks...))
		}
	}

	source := func() *jen.Statement { return printStepData().Dot("slots").Index(jen.Id("slot")) }
	g.declare("fireChart fires the event on a region's chart, and takes a transition that the chart permits outright.",
		g.newStepMethod("fireChart").Params(jen.Id("slot").Int(), jen.Id("event").Id(g.prefixName("Event"))).Add(qualifyMachine("Reason")).Block(
			jen.List(jen.Id("destination"), jen.Id("result")).Op(":=").Id("s").Dot("selector").Dot("Fire").
				Call(jen.Id("slot"), jen.Id(boxedStates).Index(source()), jen.Id(boxedEvents).Index(jen.Id("event"))),
			jen.List(jen.Id("to"), jen.Id("isPermitted")).Op(":=").Id("destination").Assert(g.printName("State")),
			jen.If(jen.Op("!").Id("isPermitted")).Block(jen.Return(jen.Id("result"))),
			newSwitch(jen.Id("event"), g.printPermittedCases(source)),
			jen.List(source(), printChangedFlag()).Op("=").List(jen.Id("to"), printChangedFlag().Op("||").Id("slot").Op("!=").Lit(0)),
			jen.Return(printAccepted())))
}

// printPermittedCases calls the handler of each fixed transition that does more than set its own region's slot.
func (g *generator) printPermittedCases(source func() *jen.Statement) (eventCases []jen.Code) {
	for _, dispatch := range g.spec.Program.Dispatches {
		var cases []jen.Code
		for _, table := range dispatch.Tables {
			for _, h := range g.handlers.byTable[table] {
				t := findFixedTransition(h.cell)
				if t == nil || !g.usesChart(dispatch) || !h.onlySelects && g.isSlotStoreOnly(t) {
					continue
				}
				var argument jen.Code
				if h.takesDestination = !h.onlySelects && t.Destination != nil; h.takesDestination {
					argument = jen.Id("to")
				}
				cases = append(cases, g.newStateCase(h.atoms, jen.Return(callStep(g.getHandlerMethod(h), argument))))
			}
		}
		if cases != nil {
			eventCases = append(eventCases, jen.Case(g.printEvent(dispatch.Event)).Block(newSwitch(source(), cases)))
		}
	}
	return eventCases
}

// findFixedTransition returns the cell's transition, unless guards or history choose.
func findFixedTransition(cell *spec.Cell) *spec.Transition {
	if len(cell.Transitions) != 1 {
		return nil
	}
	if t := cell.Transitions[0]; t.Guard == nil && (t.Domain == nil || t.Destination != nil) {
		return t
	}
	return nil
}

// isSlotStoreOnly reports whether t at most sets the slot of its own region, and has no doc to show.
func (g *generator) isSlotStoreOnly(t *spec.Transition) bool {
	if t.Destination == nil {
		return t.Rule.Doc == "" && g.printTransition(t) == nil
	}
	return t.Rule.Doc == "" && t.Destination.Slot == t.Atom.Slot && len(t.Phases[core.Move]) == 1 && len(g.printTransition(t)) == 1
}

// maxPartCalls is the maximum number of calls in one function of a chart, unless one atom
// needs more. The compiler's time grows with the square of a function's length.
const maxPartCalls = 200

// A chartPart configures consecutive atoms of one region.
type chartPart struct {
	name      string
	firstAtom *spec.State
	blocks    []jen.Code
	callCount int
}

func (g *generator) splitCharts() (parts []*chartPart) {
	cells := map[*spec.State][]*spec.Cell{}
	for _, dispatch := range g.listDispatches() {
		for _, table := range dispatch.Tables {
			for _, cell := range table.Cells {
				cells[cell.Atom] = append(cells[cell.Atom], cell)
			}
		}
	}
	atoms := slices.DeleteFunc(slices.Clone(g.spec.States), func(s *spec.State) bool { return !s.IsAtom() })
	slices.SortStableFunc(atoms, func(a, b *spec.State) int { return a.Slot - b.Slot })
	var part *chartPart
	for _, atom := range atoms {
		if part == nil || part.callCount >= maxPartCalls || part.firstAtom.Slot != atom.Slot {
			part = &chartPart{firstAtom: atom}
			parts = append(parts, part)
		}
		block := g.printConfigure(atom, cells[atom])
		if part.blocks != nil {
			block = jen.Line().Add(block)
		}
		part.blocks, part.callCount = append(part.blocks, block), part.callCount+1+len(cells[atom])
	}
	return parts
}

// printConfigure returns the chart's block for one atom.
func (g *generator) printConfigure(atom *spec.State, cells []*spec.Cell) *jen.Statement {
	comments, block := jen.Null(), jen.Id("chart").Dot("Configure").Call(g.printState(atom))
	lineComment := ""
	endLine := func() {
		if lineComment != "" {
			block.Comment("// " + lineComment)
		}
	}
	for _, cell := range cells {
		if cell.Event == nil || cell.Event.Completes != nil {
			for _, t := range cell.Transitions {
				comments.Comment("// " + t.Rule.String()).Line()
			}
			continue
		}
		block.Op(".")
		endLine()
		block.Line()
		event, t := g.printEvent(cell.Event), findFixedTransition(cell)
		switch lineComment = describeCell(cell, t); {
		case t == nil:
			handler := printMethodExpr(g.step, g.getHandlerMethod(g.handlers.byCell[cell]))
			block.Id("PermitDynamic").Call(event, jen.Qual(statelessChartPath, "Via").Call(handler))
		case t.Destination == nil:
			block.Id("Ignore").Call(event)
		case t.Destination == atom:
			block.Id("PermitReentry").Call(event)
		default:
			block.Id("Permit").Call(event, g.printState(t.Destination))
		}
	}
	endLine()
	return comments.Add(block)
}

// describeCell returns the statements of a fixed transition, or else the targets of the cell.
func describeCell(cell *spec.Cell, fixed *spec.Transition) string {
	var parts []string
	if fixed != nil {
		for _, statement := range fixed.Rule.Do {
			parts = append(parts, statement.String())
		}
		return joinWithPrefix("do ", parts, "; ")
	}
	for _, t := range cell.Transitions {
		if targets := spec.FormatStates(t.Rule.To); targets != "" && !slices.Contains(parts, targets) {
			parts = append(parts, targets)
		}
	}
	return joinWithPrefix("to ", parts, " or ")
}

func joinWithPrefix(prefix string, parts []string, separator string) string {
	if parts == nil {
		return ""
	}
	return prefix + strings.Join(parts, separator)
}
