package gen

import (
	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

func qualifyMachine(name string) *jen.Statement { return jen.Qual(machinePath, name) }

func qualifyCore(name string) *jen.Statement { return jen.Qual(corePath, name) }

func printContextParam() *jen.Statement { return jen.Id("ctx").Qual("context", "Context") }

func printString(text string) jen.Code { return jen.Lit(text) }

func printMethodExpr(receiverType, method string) *jen.Statement {
	return jen.Parens(jen.Op("*").Id(receiverType)).Dot(method)
}

func mapToCode[T any](items []T, print func(T) jen.Code) []jen.Code {
	codes := make([]jen.Code, len(items))
	for i, item := range items {
		codes[i] = print(item)
	}
	return codes
}

// newMultiline returns a composite literal or an argument list with one item a line.
func newMultiline(opening, closing string, items ...jen.Code) *jen.Statement {
	return jen.Custom(jen.Options{Open: opening, Close: closing, Separator: ",", Multi: true}, items...)
}

// newList returns a composite literal, on one line if it is short.
func newList(items ...jen.Code) *jen.Statement {
	if len(items) > 4 {
		return newMultiline("{", "}", items...)
	}
	return jen.Values(items...)
}

func newKeyed(key string, value jen.Code) *jen.Statement { return jen.Id(key).Op(":").Add(value) }

// newSwitch returns a switch statement, or nothing if it would have no case.
func newSwitch(tag jen.Code, cases []jen.Code) *jen.Statement {
	if len(cases) == 0 {
		return jen.Null()
	}
	return jen.Switch(tag).Block(cases...)
}

// newStateCase returns a case for some states, with a few on each line.
func (g *generator) newStateCase(states []*spec.State, body ...jen.Code) *jen.Statement {
	const labelsPerLine = 5
	labels := make([]jen.Code, len(states))
	for i, state := range states {
		if labels[i] = g.printState(state); i > 0 && i%labelsPerLine == 0 {
			labels[i] = jen.Line().Add(labels[i])
		}
	}
	return jen.Case(labels...).Block(body...)
}
