package gen

import (
	"fmt"
	"math"

	"github.com/dave/jennifer/jen"
)

func printIndexType(count int) *jen.Statement {
	if count > math.MaxUint8+1 {
		return jen.Uint16()
	}
	return jen.Uint8()
}

func (g *generator) declareStateType() {
	g.declare(fmt.Sprintf(g.prefixDoc("A State is a state of the %s machine."), g.spec.Name), jen.Type().Id(g.prefixName("State")).Add(printIndexType(len(g.states))))
	g.declareConstants("The states. Each comes just before its descendants.", g.prefixName("State"), g.states,
		func(i int) string { return g.spec.States[i].Doc })
	g.declareTextMethods("s", g.prefixName("State"), g.stateNames)
}

func (g *generator) declareEventType() {
	triggers := g.spec.ListTriggers()
	g.declare(g.prefixDoc("An Event is an input: a request, a fact or the firing of a timer."), jen.Type().Id(g.prefixName("Event")).Add(printIndexType(len(g.events))))
	g.declareConstants("The events, then the timers.", g.prefixName("Event"), g.events[:len(triggers)], func(i int) string { return triggers[i].Doc })
	g.declareTextMethods("e", g.prefixName("Event"), g.eventNames)
}

func (g *generator) declareEnumTypes() {
	for _, enum := range g.spec.Enums {
		named := g.enums[enum]
		doc := joinParagraphs(fmt.Sprintf("%s is the enum %s.", named.typeName, enum.Name), enum.Doc)
		valuesDoc := fmt.Sprintf("The values of [%s].", named.typeName)
		if enum.SameAs != nil {
			first := g.enums[enum.SameAs]
			g.declare(doc, jen.Type().Id(named.typeName).Op("=").Id(first.typeName))
			g.declare(valuesDoc, jen.Const().DefsFunc(func(defs *jen.Group) {
				for i, value := range named.values {
					defs.Id(value).Op("=").Id(first.values[i])
				}
			}))
			continue
		}
		g.declare(doc, jen.Type().Id(named.typeName).Int())
		g.declareConstants(valuesDoc, named.typeName, named.values, func(int) string { return "" })
		g.declare("", jen.Var().Id(named.list).Op("=").Add(printNameList(named.typeName, enum.Values)))
		g.declareTextMethods("v", named.typeName, named.list)
	}
}

func printNameList(typeName string, names []string) *jen.Statement {
	return qualifyCore("Names").Types(jen.Id(typeName)).Add(newList(mapToCode(names, printString)...))
}

func (g *generator) declareConstants(doc, typeName string, names []string, getDoc func(int) string) {
	if len(names) == 0 {
		return
	}
	g.declare(doc, jen.Const().DefsFunc(func(defs *jen.Group) {
		for i, name := range names {
			constant := jen.Id(name)
			if i == 0 {
				constant.Id(typeName).Op("=").Iota()
			}
			defs.Add(addDoc(getDoc(i), constant))
		}
	}))
}

func (g *generator) declareTextMethods(receiver, typeName, nameList string) {
	g.declare("String returns the name that the spec uses.",
		jen.Func().Params(jen.Id(receiver).Id(typeName)).Id("String").Params().String().
			Block(jen.Return(jen.Id(nameList).Dot("Format").Call(jen.Id(receiver)))))
	g.declare("MarshalText returns the name that the spec uses.",
		jen.Func().Params(jen.Id(receiver).Id(typeName)).Id("MarshalText").Params().Params(jen.Index().Byte(), jen.Error()).
			Block(jen.Return(jen.Id(nameList).Dot("Marshal").Call(jen.Id(receiver)))))
	g.declare("UnmarshalText reads a name that the spec uses.",
		jen.Func().Params(jen.Id(receiver).Op("*").Id(typeName)).Id("UnmarshalText").Params(jen.Id("text").Index().Byte()).Error().
			Block(jen.Return(jen.Id(nameList).Dot("Unmarshal").Call(jen.Id("text"), jen.Id(receiver)))))
}
