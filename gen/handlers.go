package gen

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/machine/core"
	"github.com/ordain-go/ordain/spec"
)

// A handler is a method that finds the first transition of a cell whose guard holds.
// Atoms whose cells print as the same code share one.
type handler struct {
	method string
	cell   *spec.Cell // the first of them
	atoms  []*spec.State
	// onlySelects is set if other regions may contribute transitions to the same microstep.
	onlySelects bool
	// takesDestination is set if a stateless chart passes it the destination.
	takesDestination bool
}

// A handlerSet has a handler for each cell of the program.
type handlerSet struct {
	all     []*handler
	byCell  map[*spec.Cell]*handler
	byTable map[*spec.Table][]*handler
}

func (g *generator) buildHandlers() {
	set := handlerSet{byCell: map[*spec.Cell]*handler{}, byTable: map[*spec.Table][]*handler{}}
	for _, dispatch := range g.listDispatches() {
		for _, table := range dispatch.Tables {
			byCode := map[string]*handler{}
			for _, cell := range table.Cells {
				key := g.buildCodeKey(cell)
				h := byCode[key]
				if h == nil {
					h = &handler{cell: cell, onlySelects: hasSeveralTables(dispatch)}
					byCode[key], set.all, set.byTable[table] = h, append(set.all, h), append(set.byTable[table], h)
				}
				h.atoms, set.byCell[cell] = append(h.atoms, cell.Atom), h
			}
		}
	}
	g.handlers = set
}

// buildCodeKey returns a text that is equal for two cells of a table if their handlers would be.
func (g *generator) buildCodeKey(cell *spec.Cell) string {
	var key []byte
	for _, t := range cell.Transitions {
		key = strconv.AppendInt(append(key, ';'), int64(t.Rule.Index), 10)
		if t.Guard != nil {
			key = append(append(key, '?'), t.Guard.String()...)
		}
		// Only these two kinds of instruction depend on the atom.
		for _, instruction := range t.Phases[core.Exit] {
			if call, ok := instruction.(spec.Call); ok && g.getProcedureMethod(call.Procedure) != "" {
				key = append(append(key, ','), g.getProcedureMethod(call.Procedure)...)
			}
		}
		if move := t.Phases[core.Move]; len(move) > 0 {
			if cleared, ok := move[0].(spec.ClearSlots); ok {
				key = fmt.Append(key, cleared)
			}
		}
	}
	return string(key)
}

func formatTrigger(event *spec.Event) string {
	switch {
	case event == nil:
		return "Always"
	case event.Completes != nil:
		return "DoneOf" + toTitle(event.Completes.Name)
	}
	return toTitle(event.Name)
}

// getHandlerMethod returns the name of the handler's method, and ensures that it is declared.
func (g *generator) getHandlerMethod(h *handler) string {
	if h.method != "" {
		return h.method
	}
	name := "on" + formatTrigger(h.cell.Event)
	// It is named for the innermost state that contains all its atoms.
	owner := h.atoms[0]
	for !owner.Contains(h.atoms[len(h.atoms)-1]) {
		owner = owner.Parent
	}
	if owner.Parent != nil {
		name += "In" + toTitle(owner.Name)
	}
	h.method = g.stepMembers.allocateName(name)
	return h.method
}

func (g *generator) declareHandlers() {
	for _, h := range g.handlers.all {
		if h.method == "" {
			continue
		}
		var parameter jen.Code
		if h.takesDestination {
			parameter = jen.Id("to").Id(g.prefixName("State"))
		}
		g.declare("", g.newStepMethod(h.method).Params(parameter).Add(qualifyMachine("Reason")).Block(g.printHandlerBody(h)...))
	}
}

func (g *generator) printHandlerBody(h *handler) (code []jen.Code) {
	for _, t := range h.cell.Transitions {
		if t.Rule.Doc != "" {
			code = append(code, jen.Comment(formatComment(t.Rule.Doc)))
		}
		var body []jen.Code
		switch {
		case h.onlySelects:
			body = []jen.Code{jen.Id("s").Dot("microstep").Dot("Add").Call(jen.Op("&").Id(g.declareSelectable(h, t)))}
		case h.takesDestination:
			body = g.printTransitionTo(t, jen.Id("to"))
		default:
			body = g.printTransition(t)
		}
		if body = append(body, jen.Return(printAccepted())); t.Guard == nil {
			return append(code, body...)
		}
		code = append(code, jen.If(g.printExpr(printStepData, t.Guard)).Block(body...))
	}
	return append(code, jen.Return(qualifyMachine("NoGuardHolds")))
}

// printTransitionTo is printTransition with destination instead of the constant for t.Destination.
func (g *generator) printTransitionTo(t *spec.Transition, destination jen.Code) []jen.Code {
	block := slices.Concat(t.Phases[:]...)
	index := slices.IndexFunc(block, func(instruction spec.Instruction) bool {
		store, ok := instruction.(spec.SetSlot)
		return ok && store.State == t.Destination
	})
	return slices.Concat(g.printBlock(block[:index]), []jen.Code{printSlotStore(t.Destination.Slot, destination)}, g.printBlock(block[index+1:]))
}

var phaseNames = [...]string{core.Exit: "Exit", core.Do: "Do", core.Move: "Move", core.Enter: "Enter"}

// declareSelectable declares a transition in the form that a microstep takes, and returns its name.
func (g *generator) declareSelectable(h *handler, t *spec.Transition) string {
	var cases []jen.Code
	for phase, block := range t.Phases {
		if body := g.printBlock(block); body != nil {
			cases = append(cases, jen.Case(qualifyCore(phaseNames[phase])).Block(body...))
		}
	}
	printSpan := func(span core.Span) jen.Code {
		return qualifyCore("Span").Values(newKeyed("First", jen.Lit(int(span.First))), newKeyed("Last", jen.Lit(int(span.Last))))
	}
	signature := jen.Func().Params(jen.Id("s").Op("*").Id(g.step), jen.Id("phase").Add(qualifyCore("Phase")))
	members := literal{newKeyed("Source", printSpan(t.Summary.Source))}.
		addIf(!t.Summary.Targetless, "Domain", printSpan(t.Summary.Domain)).addBool("Targetless", t.Summary.Targetless).
		addIf(true, "Code", signature.Clone().Block(newSwitch(jen.Id("phase"), cases)))
	name := g.allocatePrivateName(toTitle(h.method))
	g.declare("", jen.Var().Id(name).Op("=").Add(qualifyCore("Transition")).Types(signature).Add(newMultiline("{", "}", members...)))
	return name
}
