package gen

import (
	"fmt"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

// describeValues lists the fields or arguments that have a doc or a range.
func (g *generator) describeValues(decls []*spec.Decl) string {
	var items []string
	for _, d := range decls {
		doc := strings.Join(strings.Fields(d.Doc), " ")
		if d.Type.Kind == spec.RangeKind {
			doc = strings.TrimSpace(fmt.Sprintf("in %s. %s", d.Type, doc))
		}
		if doc != "" {
			items = append(items, fmt.Sprintf("  - %s: %s", g.locals[d], doc))
		}
	}
	return strings.Join(items, "\n")
}

// A hook is a method of Hooks, with its implementation in NopHooks.
type hook struct {
	name, doc  string
	parameters []*spec.Decl
	results    jen.Code
	nopDoc     string
	nopBody    []jen.Code
}

func (g *generator) listHooks() (hooks []hook) {
	for _, action := range g.spec.Actions {
		hooks = append(hooks, hook{name: g.hookNames.actions[action.Index], doc: action.Doc, parameters: action.Args, nopDoc: "does nothing."})
	}
	for _, guard := range g.spec.Guards {
		name := g.hookNames.guards[guard.Index]
		hooks = append(hooks, hook{
			name: name, doc: joinParagraphs(fmt.Sprintf("%s answers the guard %s. It must have no side effects.", name, guard.Name), guard.Doc),
			parameters: guard.Args, results: jen.Bool(), nopDoc: "returns false.", nopBody: []jen.Code{jen.Return(jen.False())},
		})
	}
	for _, task := range g.spec.Tasks {
		hooks = append(hooks, g.listTaskHooks(task)...)
	}
	return hooks
}

func (g *generator) printTaskResults(task *spec.Task) jen.Code {
	return jen.Params(append(mapToCode(task.Succeeded.Fields, func(d *spec.Decl) jen.Code { return g.printType(d.Type) }), jen.Error())...)
}

func (g *generator) listTaskHooks(task *spec.Task) []hook {
	name, discardName, results := g.hookNames.tasks[task.Index], g.discardNames[task.Index], task.Succeeded.Fields
	zeros := mapToCode(results, func(d *spec.Decl) jen.Code { return jen.Op("*").New(g.printType(d.Type)) })
	hooks := []hook{{
		name: name, parameters: task.Args, results: g.printTaskResults(task),
		doc: joinParagraphs(fmt.Sprintf("%s runs the task %s on its own goroutine, and may block. "+
			"ctx ends when the state that invokes it is exited, or the machine ends.", name, task.Name), task.Doc),
		nopDoc:  "waits for ctx to end.",
		nopBody: []jen.Code{jen.Op("<-").Id("ctx").Dot("Done").Call(), jen.Return(append(zeros, jen.Id("ctx").Dot("Err").Call())...)},
	}}
	if len(results) == 0 {
		return hooks
	}
	return append(hooks, hook{
		name: discardName, parameters: results,
		doc: fmt.Sprintf("%s releases a successful result of %s that the machine did not take, "+
			"because it came after the exit or was refused. It runs on the task's goroutine.", discardName, name),
		nopDoc:  "closes each result that is an io.Closer.",
		nopBody: mapToCode(results, func(d *spec.Decl) jen.Code { return qualifyCore("CloseResult").Call(jen.Id(g.locals[d])) }),
	})
}

func (g *generator) declareHooks() {
	hooks := g.listHooks()
	printSignature := func(h hook) *jen.Statement {
		return jen.Id(h.name).Params(g.printParameters(h.parameters, printContextParam())...).Add(h.results)
	}
	g.declare(g.prefixDoc("Hooks carries out the machine's actions.\n\n"+
		"An action runs inside a step. It may read the machine and call its Post methods, but it must not block or "+
		"call Fire: slow work is a task, or a goroutine that posts its outcome. After a panic the machine fails."),
		jen.Type().Id(g.prefixName("Hooks")).Interface(mapToCode(hooks, func(h hook) jen.Code {
			return addDoc(joinParagraphs(h.doc, g.describeValues(h.parameters)), printSignature(h))
		})...))
	g.declare(g.prefixDoc("NopHooks does nothing. Embed it to write only the hooks you need."), jen.Type().Id(g.prefixName("NopHooks")).Struct())
	for _, h := range hooks {
		g.declare(h.name+" "+h.nopDoc, jen.Func().Params(g.printName("NopHooks")).Add(printSignature(h)).Block(h.nopBody...))
	}
}
