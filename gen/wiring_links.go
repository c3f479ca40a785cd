package gen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

func (w *wiringGenerator) declareWiringDefinition() {
	groups := mapToCode(w.groups, func(g *wiredGroup) jen.Code {
		items := []jen.Code{newKeyed("Name", jen.Lit(g.Name))}
		if g.HasCount {
			items = append(items, newKeyed("Count", jen.Lit(len(g.Members))))
		}
		var finalStates []jen.Code
		for _, state := range g.Spec.States {
			if state.IsTerminal() {
				finalStates = append(finalStates, jen.Lit(state.Name))
			}
		}
		if finalStates != nil {
			items = append(items, newKeyed("FinalStates", jen.Index().String().Values(finalStates...)))
		}
		return jen.Values(items...)
	})
	links := mapToCode(w.system.Links, func(link *spec.Link) jen.Code {
		items := []jen.Code{newKeyed("Name", jen.Lit(link.String())), newKeyed("From", jen.Lit(link.From.Index)), newKeyed("To", jen.Lit(link.To.Index))}
		if !link.IsStart() {
			items = append(items, newKeyed("Event", jen.Lit(link.Event.Name)))
		}
		return jen.Values(append(items, newKeyed("Route", qualifyWiring("Route"+toTitle(link.Route.String()))))...)
	})
	w.declare("", jen.Var().Id(w.definition).Op("=").Add(w.instantiateWiring("Definition"), newMultiline("{", "}",
		newKeyed("Name", jen.Lit(w.system.Name)),
		newKeyed("Capacity", jen.Lit(w.system.Capacity)),
		newKeyed("Groups", jen.Index().Add(qualifyWiring("Group"), newMultiline("{", "}", groups...))),
		newKeyed("Links", jen.Index().Add(qualifyWiring("Link"), newMultiline("{", "}", links...))),
		newKeyed("GetAddress", jen.Func().Params(jen.Id("message").Op("*").Id(w.prefixName("Message"))).Params(jen.List(jen.Id("from"), jen.Id("to")).Op("*").String()).
			Block(jen.Return(jen.Op("&").Id("message").Dot("From"), jen.Op("&").Id("message").Dot("To")))),
		newKeyed("ListEvents", w.printListEvents()),
		newKeyed("Fire", w.printFire()))))
}

// printIfSet returns a statement that runs body with `event` bound, if the message has this payload.
func (p *payload) printIfSet(body jen.Code) jen.Code {
	return jen.If(jen.Id("event").Op(":=").Id("message").Dot(p.fieldName), jen.Id("event").Op("!=").Nil()).Block(body)
}

func (p *payload) printField(d *spec.Decl) *jen.Statement { return jen.Id("event").Dot(p.fields[d]) }

func (w *wiringGenerator) printListEvents() jen.Code {
	body := mapToCode(w.payloads, func(p *payload) jen.Code {
		var fields []jen.Code
		for _, d := range p.event.Fields {
			switch name := jen.Lit(d.Name); d.Type.Kind {
			case spec.OpaqueKind:
			case spec.BoolKind:
				fields = append(fields, qualifyMachine("Bool").Call(name, p.printField(d)))
			case spec.EnumKind:
				fields = append(fields, qualifyMachine("Enum").Call(name, p.printField(d).Dot("String").Call()))
			default:
				fields = append(fields, qualifyMachine("Int").Call(name, p.printField(d)))
			}
		}
		items := []jen.Code{newKeyed("Group", jen.Lit(p.group.Index)), newKeyed("Name", jen.Lit(p.event.Name))}
		if fields != nil {
			items = append(items, newKeyed("With", qualifyMachine("Fields").Add(newList(fields...))))
		}
		return p.printIfSet(jen.Id("events").Op("=").Append(jen.Id("events"), qualifyWiring("Event").Values(items...)))
	})
	return jen.Func().Params(jen.Id("message").Id(w.prefixName("Message"))).Params(jen.Id("events").Index().Add(qualifyWiring("Event"))).Block(append(body, jen.Return(jen.Id("events")))...)
}

func (w *wiringGenerator) printFire() jen.Code {
	body := mapToCode(w.payloads, func(p *payload) jen.Code {
		args := mapToCode(p.event.Fields, func(d *spec.Decl) jen.Code { return p.printField(d) })
		return p.printIfSet(jen.Return(jen.Id("receiver").Assert(jen.Op("*").Add(p.group.qualifyFixed("Machine"))).
			Dot("Fire" + toTitle(p.event.Name)).Call(append([]jen.Code{jen.Id("ctx")}, args...)...)))
	})
	return jen.Func().Params(printContextParam(), jen.Id("receiver").Add(qualifyWiring("Machine")), jen.Id("message").Id(w.prefixName("Message"))).Error().
		Block(append(body, jen.Return(jen.Nil()))...)
}

// declareFactory declares the method that makes a group's machines. Later options take precedence.
func (w *wiringGenerator) declareFactory(g *wiredGroup) {
	getConfig := func(field string) *jen.Statement { return jen.Id("s").Dot("config").Dot(field) }
	getForMember := func(field string) *jen.Statement {
		if g.HasCount {
			return getConfig(field).Call(jen.Id("port").Dot("GetMember").Call())
		}
		return getConfig(field)
	}
	appendOptions := func(args jen.Code) *jen.Statement { return jen.Id("options").Op("=").Id("append").Add(args) }
	body := []jen.Code{jen.Id("hooks").Op(":=").Op("&").Id(g.adapter).Values(newKeyed("system", jen.Id("s")), newKeyed("port", jen.Id("port")))}
	if len(g.hostHooks) > 0 {
		embedded := jen.Id("hooks").Dot(g.embeddedHooks)
		body = append(body,
			jen.If(getConfig(g.hooksField).Op("!=").Nil()).Block(embedded.Clone().Op("=").Add(getForMember(g.hooksField))),
			jen.If(embedded.Clone().Op("==").Nil()).Block(embedded.Clone().Op("=").Add(g.qualifyFixed("NopHooks")).Values()))
	}
	fixed := []jen.Code{jen.Id("options")}
	for _, d := range g.FixedParams {
		value := g.machine.printDefault(d)
		if value == nil && d.Type.Kind == spec.OpaqueKind {
			value = jen.Op("*").New(g.machine.printType(d.Type))
		} else if value == nil {
			value = w.printConstant(d.Type, 0)
		}
		fixed = append(fixed, g.qualify(g.machine.paramOptions[g.Spec.Decls[d.Slot]]).Call(value))
	}
	fixed = append(fixed, g.qualifyFixed("WithID").Call(jen.Id("port").Dot("GetID").Call()), g.qualifyFixed("WithObserver").Call(jen.Id("port").Dot("GetObserver").Call()))
	body = append(body,
		jen.Var().Id("options").Index().Add(g.qualifyFixed("Option")),
		jen.If(getConfig(g.optionsField).Op("!=").Nil()).Block(appendOptions(jen.Call(jen.Id("options"), getForMember(g.optionsField).Op("...")))),
		appendOptions(jen.Call(fixed...)),
		jen.Return(g.qualifyFixed("New").Call(jen.Id("hooks"), jen.Append(jen.Id("options"), jen.Id("linkOptions").Op("...")).Op("..."))))
	w.declare("", w.newSystemMethod(g.factory).Params(jen.Id("linkOptions").Op("...").Add(g.qualifyFixed("Option"))).Add(w.instantiateWiring("Factory")).Block(
		jen.Return(jen.Func().Params(jen.Id("port").Op("*").Add(w.instantiateWiring("Port"))).Add(qualifyWiring("Machine")).Block(body...))))
}

// declareAdapter declares the machine's Hooks: the host's, and one for each linked action.
func (w *wiringGenerator) declareAdapter(g *wiredGroup) {
	fields := []jen.Code{jen.Id("system").Op("*").Id(w.prefixName("System")), jen.Id("port").Op("*").Add(w.instantiateWiring("Port"))}
	if len(g.hostHooks) > 0 {
		w.declare(g.embeddedHooks+" is unexported, so that as an embedded field it hides no hook.", jen.Type().Id(g.embeddedHooks).Op("=").Id(g.hooksType))
		fields = slices.Insert(fields, 0, jen.Code(jen.Id(g.embeddedHooks)))
	}
	w.declare(g.adapter+" carries out the links from "+g.Name+".", jen.Type().Id(g.adapter).Struct(fields...))
	for _, action := range g.Spec.Actions {
		if links := g.ListLinks(action); len(links) > 0 {
			w.declare("", jen.Func().Params(jen.Id("h").Op("*").Id(g.adapter)).Id(g.machine.hookNames.actions[action.Index]).
				Params(g.machine.printParameters(action.Args, printContextParam())...).Block(mapToCode(links, w.printLinkCall)...))
		}
	}
}

func (w *wiringGenerator) printLinkCall(link *spec.Link) jen.Code {
	var memberIndex jen.Code = jen.Lit(0)
	if link.Route == spec.RouteIndex {
		memberIndex = w.printCheckedValue(&spec.Decl{Name: "index", Type: spec.Type{Kind: spec.IntKind}}, link.MemberIndex)
	}
	port, receiver := jen.Id("h").Dot("port"), w.groups[link.To.Index]
	if link.IsStart() {
		options := make([]jen.Code, len(link.Targets))
		for i, target := range link.Targets {
			options[i] = receiver.qualify(receiver.machine.paramOptions[target]).Call(w.printLinkValue(target, link.Values[i]))
		}
		return port.Dot("Start").Call(jen.Lit(link.Index), memberIndex, jen.Id("h").Dot("system").Dot(receiver.factory).Call(options...))
	}
	p := w.findPayload(link.Event)
	var fields []jen.Code
	for _, d := range link.Event.Fields {
		if index := slices.Index(link.Targets, d); index >= 0 {
			fields = append(fields, newKeyed(p.fields[d], w.printLinkValue(d, link.Values[index])))
		} else if value := w.printDefault(d); value != nil {
			fields = append(fields, newKeyed(p.fields[d], value))
		}
	}
	return port.Dot("Send").Call(jen.Lit(link.Index), memberIndex, w.printName("Message").Values(newKeyed(p.fieldName, jen.Op("&").Id(p.typeName).Add(newList(fields...)))))
}

// printLinkValue returns value for target, whose enum may be another type with the same names.
func (w *wiringGenerator) printLinkValue(target *spec.Decl, value *spec.Expr) jen.Code {
	if target.Type.Kind != spec.EnumKind || value.Type.Enum == target.Type.Enum {
		return w.printCheckedValue(target, value)
	}
	convert := func(name string) jen.Code {
		return w.printConstant(target.Type, slices.Index(target.Type.Enum.Values, name))
	}
	if value.Op == spec.Const {
		return convert(value.Type.Enum.Values[value.Value])
	}
	return jen.Index(jen.Op("...")).Add(w.printType(target.Type), newList(mapToCode(value.Type.Enum.Values, convert)...)).Index(w.printExpr(printStepData, value))
}
