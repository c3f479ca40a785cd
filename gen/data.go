package gen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

func (g *generator) newDataMethod(name string) *jen.Statement {
	return jen.Func().Params(jen.Id("d").Op("*").Id(g.data)).Id(name)
}

func (g *generator) newStorageStruct(decls []*spec.Decl) *jen.Statement {
	return jen.Struct(mapToCode(decls, func(d *spec.Decl) jen.Code { return jen.Id(g.storage[d]).Add(g.printType(d.Type)) })...)
}

func (g *generator) printSlotsType() *jen.Statement {
	return jen.Index(jen.Lit(len(g.spec.Program.SlotOwners))).Id(g.prefixName("State"))
}

// declareData declares the plain value that a step updates, and its methods, which change nothing.
func (g *generator) declareData() {
	s := g.spec
	var fields []*spec.Decl
	for _, event := range s.Events {
		fields = append(fields, event.Fields...)
	}
	g.declare(g.fields+" has the fields of every event.", jen.Type().Id(g.fields).Add(g.newStorageStruct(fields)))

	layout := []jen.Code{newKeyed("Slots", jen.Id("d").Dot("slots").Index(jen.Op(":")))}
	members := []jen.Code{jen.Id("slots").Add(g.printSlotsType())}
	addArray := func(key, name string, length int, element jen.Code) {
		members = append(members, jen.Id(name).Index(jen.Lit(length)).Add(element))
		layout = append(layout, newKeyed(key, jen.Id("d").Dot(name).Index(jen.Op(":"))))
	}
	if count := s.Program.TimerSlotCount; count > 0 {
		addArray("Timers", "timers", count, qualifyCore("Timer"))
	}
	if len(s.Tasks) > 0 {
		addArray("Tasks", "tasks", len(s.Tasks)+1, qualifyMachine("TaskID"))
	}
	for _, group := range g.listStoredGroups() {
		members = append(members, jen.Id(group.name).Add(g.declareGroupType(group)))
	}
	members = append(members, g.declareSavedArguments())
	g.declare(g.data+" is the whole state of an instance, as a plain value.", jen.Type().Id(g.data).Struct(members...))

	layoutType := func() *jen.Statement { return qualifyCore("Layout").Types(g.printName("State")) }
	g.declare("", g.newDataMethod("getLayout").Params().Add(layoutType()).Block(jen.Return(layoutType().Values(layout...))))
	g.declareBindings()
	g.declareQueries()
}

// A storedGroup is the params or the vars.
type storedGroup struct {
	name, typeName string
	decls          []*spec.Decl
}

func (g *generator) listStoredGroups() []storedGroup {
	groups := []storedGroup{{"params", g.params, g.spec.Params}, {"vars", g.vars, g.spec.Vars}}
	return slices.DeleteFunc(groups, func(group storedGroup) bool { return len(group.decls) == 0 })
}

func (g *generator) declareGroupType(group storedGroup) *jen.Statement {
	g.declare("", jen.Type().Id(group.typeName).Add(g.newStorageStruct(group.decls)))
	return jen.Id(group.typeName)
}

// printInitialData returns the literal for the data before the start.
func (g *generator) printInitialData() *jen.Statement {
	var slots []jen.Code
	for slot, atom := range g.spec.Program.InitialSlots {
		if slot == 0 || atom != 0 {
			slots = append(slots, jen.Lit(slot).Op(":").Add(g.printState(g.spec.States[atom])))
		}
	}
	members := []jen.Code{newKeyed("slots", g.printSlotsType().Add(newList(slots...)))}
	for _, group := range g.listStoredGroups() {
		var values []jen.Code
		for _, d := range group.decls {
			if value := g.printDefault(d); value != nil {
				values = append(values, newKeyed(g.storage[d], value))
			}
		}
		if values != nil {
			members = append(members, newKeyed(group.name, jen.Id(group.typeName).Add(newList(values...))))
		}
	}
	return jen.Id(g.data).Add(newMultiline("{", "}", members...))
}

// declareBindings declares the methods through which a driver traces, checks and stores values.
func (g *generator) declareBindings() {
	result := func() *jen.Statement { return jen.Index().Add(qualifyCore("Binding")) }
	bindAll := func(decls []*spec.Decl) *jen.Statement {
		if len(decls) == 0 {
			return jen.Return(jen.Nil())
		}
		return jen.Return(result().Add(newMultiline("{", "}", mapToCode(decls, g.printBinding)...)))
	}
	g.declare("", g.newDataMethod("bindParams").Params().Add(result()).Block(bindAll(g.spec.Params)))
	g.declare("", g.newDataMethod("bindVars").Params().Add(result()).Block(bindAll(g.spec.Vars)))

	var cases []jen.Code
	for _, event := range g.spec.Events {
		if len(event.Fields) > 0 {
			cases = append(cases, jen.Case(g.printEvent(event)).Block(bindAll(event.Fields)))
		}
	}
	g.declare("", jen.Func().Params(jen.Id("fields").Op("*").Id(g.fields)).Id(g.bindFields).Params(jen.Id("event").Id(g.prefixName("Event"))).Add(result()).
		Block(newSwitch(jen.Id("event"), cases), jen.Return(jen.Nil())))
}

func (g *generator) printBinding(d *spec.Decl) jen.Code {
	if d.Role == spec.Field {
		return g.printBindingTo(d, jen.Op("&").Id("fields").Dot(g.storage[d]))
	}
	return g.printBindingTo(d, jen.Op("&").Add(g.printStored(printDataReceiver, d)))
}

func (g *generator) printBindingTo(d *spec.Decl, pointer jen.Code) jen.Code {
	name := jen.Lit(d.Name)
	var binding *jen.Statement
	switch t := d.Type; {
	case t.Kind == spec.BoolKind:
		binding = qualifyCore("BindBool").Call(name, pointer)
	case t.Kind == spec.IntKind:
		binding = qualifyCore("BindInt").Call(name, pointer)
	case t.Kind == spec.RangeKind:
		binding = qualifyCore("BindRange").Call(name, pointer, jen.Lit(t.Range.Lo), jen.Lit(t.Range.Hi))
	case t.Kind == spec.EnumKind:
		binding = qualifyCore("BindEnum").Call(name, jen.Parens(jen.Op("*").Int()).Parens(pointer), jen.Id(g.enums[t.Enum].list))
	case t.Go.Text == "error":
		binding = qualifyCore("BindError").Call(name, pointer)
	default:
		binding = qualifyCore("BindOpaque").Call(name, pointer)
	}
	if d.FormerNames != nil {
		binding.Dot("WithFormerNames").Call(mapToCode(d.FormerNames, printString)...)
	}
	if d.Persistent {
		binding.Dot("WithPersistence").Call()
	}
	return binding
}

func (g *generator) declareQueries() {
	var cases []jen.Code
	for _, event := range g.spec.Events {
		if event.Internal {
			continue
		}
		if body := g.printCellTests(g.spec.Program.Dispatches[event.Index], (*spec.Cell).BuildEnabled, jen.True()); body != nil {
			cases = append(cases, jen.Case(g.printEvent(event)).Block(body...))
		}
	}
	g.declare("", g.newDataMethod("accepts").Params(jen.Id("event").Id(g.prefixName("Event"))).Bool().
		Block(newSwitch(jen.Id("event"), cases), jen.Return(jen.False())))

	isUnstable := func(cell *spec.Cell) *spec.Expr { return cell.BuildDisabled().Negate() }
	g.declare("", g.newDataMethod("isStable").Params().Bool().
		Block(append(g.printCellTests(g.spec.Program.Eventless, isUnstable, jen.False()), jen.Return(jen.True()))...))

	g.declare("", g.newDataMethod("findViolation").Params().String().BlockFunc(func(body *jen.Group) {
		for _, property := range g.spec.Properties {
			if property.Form == spec.Always && !property.Cond.Simplify(nil).IsTrue() {
				body.If(g.printExpr(printDataReceiver, property.Cond.Negate())).Block(jen.Return(jen.Lit(property.Title)))
			}
		}
		body.Return(jen.Lit(""))
	}))
}

// printCellTests returns statements that return result if the condition of an active
// cell holds. Atoms with the same condition share a case.
func (g *generator) printCellTests(dispatch *spec.Dispatch, buildCondition func(*spec.Cell) *spec.Expr, result jen.Code) (code []jen.Code) {
	for _, table := range dispatch.Tables {
		var conditions []*spec.Expr
		atoms := map[string][]*spec.State{}
		for _, cell := range table.Cells {
			condition := buildCondition(cell)
			if condition.IsFalse() {
				continue
			}
			text := condition.String()
			if atoms[text] == nil {
				conditions = append(conditions, condition)
			}
			atoms[text] = append(atoms[text], cell.Atom)
		}
		if conditions == nil {
			continue
		}
		code = append(code, newSwitch(printSlot(printDataReceiver, table.Slot), mapToCode(conditions, func(condition *spec.Expr) jen.Code {
			body := jen.Return(result)
			if !condition.IsTrue() {
				body = jen.If(g.printExpr(printDataReceiver, condition)).Block(body)
			}
			return g.newStateCase(atoms[condition.String()], body)
		})))
	}
	return code
}
