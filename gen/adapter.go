package gen

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

// PlanAdapter returns a test file for dir with a machinetest adapter for the user to fill in,
// and writes nothing. packageName is as [Options.Package].
func PlanAdapter(s *spec.Spec, dir, packageName string) (File, error) {
	dir = filepath.Clean(dir)
	existing, err := readPackageScope(dir)
	if err != nil {
		return File{}, err
	}
	if packageName, err = existing.choosePackage(packageName, false); err != nil {
		return File{}, err
	}
	if packageName, err = resolvePackageName(s, packageName); err != nil {
		return File{}, err
	}
	specPath, err := findRelativePath(dir, s.Pos.File)
	if err != nil {
		return File{}, fmt.Errorf("a test in %s could not read the spec: %w", dir, err)
	}

	file, names := jen.NewFile(packageName), newScope(nil, slices.Collect(maps.Keys(existing.declared))...)
	for _, importPath := range []string{"testing", machinetestPath} {
		if name := names.allocateName(path.Base(importPath)); name == path.Base(importPath) {
			file.ImportName(importPath, name)
		} else {
			file.ImportAlias(importPath, name)
		}
	}
	test, adapter := names.allocateName("Test"+toExported(s.Name)+"Conforms"), names.allocateName("new"+toTitle(s.Name)+"System")
	file.Add(addDoc(test+" tests the code against its spec, in virtual time.",
		jen.Func().Id(test).Params(jen.Id("t").Op("*").Qual("testing", "T")).Block(
			jen.Id("suite").Op(":=").Add(qualifyMachinetest("Suite")).Add(printFields(slices.Concat([]jen.Code{
				newKeyed("Spec", qualifyMachinetest("Load").Call(jen.Id("t"), jen.Lit(specPath))).Op(","),
				newKeyed("New", jen.Id(adapter)).Op(","),
			}, printSuiteHints(s)))),
			jen.Id("suite").Dot("Run").Call(jen.Id("t")))))
	file.Line()
	file.Add(addDoc(adapter+" creates and starts a new instance of the code under test for each run. It must not block, "+
		"and the code must block only on channels and timers, not on real I/O.",
		jen.Func().Id(adapter).Params(jen.Id("r").Op("*").Add(qualifyMachinetest("Recorder"))).Add(qualifyMachinetest("System")).Block(
			append(printRecorderHints(s), jen.Return(qualifyMachinetest("System").Add(printFields(printSystemFields(s)))))...)))

	var source bytes.Buffer
	if err := file.Render(&source); err != nil {
		return File{}, fmt.Errorf("internal error: the adapter is not valid Go: %.400w", err)
	}
	return File{filepath.Join(dir, s.Name+"_adapter_test.go"), packageName, groupImports(source.Bytes())}, nil
}

// printFields returns a composite literal's body from lines that are comments or end in a comma.
func printFields(lines []jen.Code) jen.Code {
	return jen.Custom(jen.Options{Open: "{", Close: "}", Multi: true}, lines...)
}

// printHint returns a comment of text and then lines of code, or nothing if there are no lines.
func printHint(text string, lines ...string) jen.Code {
	if len(lines) == 0 {
		return jen.Null()
	}
	return jen.Line().Comment(formatComment(text + "\n\n\t" + strings.Join(lines, "\n\t")))
}

func printSuiteHints(s *spec.Spec) (hints []jen.Code) {
	if len(s.Actions) > 0 {
		hints = append(hints, printHint("If separate goroutines report actions, list each ordered group, or the actions that have no order:",
			fmt.Sprintf("Streams:   [][]string{{%q}},", s.Actions[0].Name), fmt.Sprintf("Unordered: []string{%q},", s.Actions[0].Name)))
	}
	if len(s.Timers) > 0 {
		hints = append(hints, printHint("If timers do not fire exactly at their deadlines:", "Tolerance: time.Millisecond,"))
	}
	return hints
}

func printRecorderHints(s *spec.Spec) []jen.Code {
	settings := formatReads("r.Params()", s.Params)
	for _, timer := range s.Timers {
		settings = append(settings, appendDoc(fmt.Sprintf("r.Duration(%q)", timer.Name), timer.Doc))
	}
	var actions, guards, tasks []string
	for _, action := range s.Actions {
		actions = append(actions, appendDoc(fmt.Sprintf("r.Action(%q%s)", action.Name, formatArguments(action.Args)), action.Doc))
	}
	for _, guard := range s.Guards {
		guards = append(guards, appendDoc(fmt.Sprintf("r.AnswerGuard(%q)", guard.Name), guard.Doc))
	}
	for _, task := range s.Tasks {
		tasks = append(tasks, appendDoc(fmt.Sprintf("results, err := r.RunTask(ctx, %q%s)", task.Name, formatArguments(task.Args)), task.Doc))
		tasks = append(tasks, formatReads("results", task.Succeeded.Fields)...)
		if len(task.Succeeded.Fields) > 0 {
			tasks = append(tasks, fmt.Sprintf("r.DiscardResult(%q) // when the code releases a late result", task.Name))
		}
	}
	return []jen.Code{
		jen.Comment("TODO: create the code under test."),
		printHint("Configure it with the values of this run:", settings...),
		printHint("Report each action from a callback or a fake:", actions...),
		printHint("Replace each condition with the suite's answer:", guards...),
		printHint("Replace the work of each task with a call that the suite ends:", tasks...),
		jen.Line(),
	}
}

func printSystemFields(s *spec.Spec) []jen.Code {
	var events []jen.Code
	var request string
	for _, event := range s.Events {
		if event.Internal || event.Task != nil {
			continue
		}
		if !event.IsFact() {
			request = cmp.Or(request, event.Name)
		}
		parameter, body := qualifyMachinetest("Values"), []jen.Code{jen.Id("r").Dot("Errorf").Call(jen.Lit("TODO: deliver the event %q"), jen.Lit(event.Name))}
		if reads := formatReads("with", event.Fields); reads != nil {
			parameter, body = jen.Id("with").Add(parameter), append(body, printHint("Its fields are:", reads...))
		}
		events = append(events, addDoc(event.Doc, jen.Lit(event.Name).Op(":").Func().Params(parameter).Block(body...).Op(",")))
	}
	fields := []jen.Code{
		addDoc("Each function runs on another goroutine, and may block.", newKeyed("Events", qualifyMachinetest("Events").Add(printFields(events))).Op(",")),
		addDoc("TODO: stop the instance. A goroutine that outlives it is a leak.", newKeyed("Close", jen.Func().Params().Block()).Op(",")),
	}
	if request != "" {
		fields = append(fields, printHint("Move an event here if the code returns an error when it refuses it:",
			fmt.Sprintf("Requests: machinetest.Requests{%q: func(machinetest.Values) error { ... }},", request)))
	}
	fields = append(fields, printHint(fmt.Sprintf("If the code can tell its state, return the spec's name for it, such as %q. "+
		"Properties that name states are skipped without this.", s.ListLeaves()[0].Name), "State: func() string { ... },"))
	if len(s.Timers) > 0 {
		fields = append(fields, printHint("If the code checks its deadlines only when it is called, call it here:", "Poll: func() { ... },"))
	}
	return fields
}

// accessorByKind has the name that a method of machinetest.Values shares with the constructor of a machine.Field.
var accessorByKind = map[spec.Kind]string{spec.BoolKind: "Bool", spec.IntKind: "Int", spec.RangeKind: "Int", spec.EnumKind: "Enum"}

// formatReads returns an expression for each of decls that a machinetest.Values holds.
func formatReads(values string, decls []*spec.Decl) (reads []string) {
	for _, d := range decls {
		if d.Type.Kind != spec.OpaqueKind {
			reads = append(reads, appendDoc(fmt.Sprintf("%s.%s(%q)", values, accessorByKind[d.Type.Kind], d.Name), d.Doc))
		}
	}
	return reads
}

func formatArguments(decls []*spec.Decl) string {
	var text strings.Builder
	for _, d := range decls {
		if d.Type.Kind != spec.OpaqueKind {
			fmt.Fprintf(&text, ", machine.%s(%q, %s)", accessorByKind[d.Type.Kind], d.Name, toUnexported(d.Name))
		}
	}
	return text.String()
}

// appendDoc returns code with doc as a comment on the same line.
func appendDoc(code, doc string) string {
	if doc = strings.Join(strings.Fields(doc), " "); doc == "" {
		return code
	}
	return code + " // " + doc
}
