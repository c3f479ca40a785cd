package gen

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/spec"
)

const commitSystem = "../examples/commit/commit.yaml"

func buildSharedSpec(machine string) string {
	return strings.NewReplacer(
		"initial:", "guards: {zzg: }\ntasks: {zzk: {returns: {zzr: int}}}\ninitial:",
		"if: zzf,", "if: zzg,", "    after:", "    invoke: zzk\n    after:",
	).Replace(buildFullSpec(machine))
}

func TestPrefixName(t *testing.T) {
	p := newMachinePrefix("order", true)
	for name, expected := range map[string]string{
		"New": "NewOrderMachine", "NewCore": "NewOrderCore", "NopHooks": "NopOrderHooks", "WithID": "WithOrderID", "StateNew": "OrderStateNew",
	} {
		if actual := p.prefixName(name); actual != expected {
			t.Errorf("prefixName(%q) = %q, expected %q", name, actual, expected)
		}
	}
	const text = "An Event of a [Machine.State] or a Core."
	for machine, expected := range map[string]string{
		"order": "An OrderEvent of an [OrderMachine.State] or an OrderCore.",
		"user":  "A UserEvent of a [UserMachine.State] or a UserCore.",
	} {
		if actual := newMachinePrefix(machine, true).prefixDoc(text); actual != expected {
			t.Errorf("prefixDoc gives %q, expected %q", actual, expected)
		}
	}
}

var docLinkPattern = regexp.MustCompile(`\[([A-Z]\w*)[\].]`)

// assertPrefixed checks the package-level names of file, and the comments that refer to them.
func assertPrefixed(t *testing.T, file File) {
	t.Helper()
	syntax, err := parser.ParseFile(token.NewFileSet(), file.Path, file.Source, parser.ParseComments|parser.SkipObjectResolution)
	requireNoError(t, err)
	if syntax.Doc != nil {
		t.Errorf("%s has a package comment", file.Path)
	}
	prefix, _, _ := strings.Cut(filepath.Base(file.Path), "_")
	for _, d := range listDeclarations(syntax) {
		if d.name != "_" && !strings.Contains(strings.ToLower(d.name), prefix) {
			t.Errorf("%s declares %s, expected a name with %s", file.Path, d.name, prefix)
		}
	}
	for _, match := range docLinkPattern.FindAllStringSubmatch(string(regexp.MustCompile(`(?m)^\s*[^/\s].*`).ReplaceAll(file.Source, nil)), -1) {
		if slices.Contains(slices.Concat(newMachinePrefix("m", true).fixed, systemDeclarations), match[1]) {
			t.Errorf("%s links to %s, which has no prefix", file.Path, match[1])
		}
	}
	for _, decl := range syntax.Decls {
		var doc *ast.CommentGroup
		var name *ast.Ident
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			doc, name = decl.Doc, decl.Name
		case *ast.GenDecl:
			if typeSpec, ok := decl.Specs[0].(*ast.TypeSpec); ok {
				doc, name = decl.Doc, typeSpec.Name
			}
		}
		if doc != nil && !regexp.MustCompile(`^(An? )?`+name.Name+`\s`).MatchString(doc.Text()) {
			t.Errorf("the comment of %s starts with another name: %.40s", name, doc.Text())
		}
	}
}

func TestPrefixedMachinesShareAPackage(t *testing.T) {
	m := newModule(t)
	dir := filepath.Join(m.dir, "shop")
	// The user's own Event and State are the types that the specs name.
	writeFiles(t, dir, map[string]string{"types.go": "package shop\ntype (Event struct{}; State int; Order int)\nvar _ OrderHooks = NopOrderHooks{}\n"})
	_, system, err := spec.LoadSpecOrSystem(commitSystem)
	requireNoError(t, err)
	plans := []func() ([]File, error){
		func() ([]File, error) {
			return PlanSystemFiles(system, dir, SystemOptions{Prefix: true, Engine: Switch})
		},
	}
	for machine, engine := range map[string]Engine{"order": Stateless, "payment": Switch} {
		options := Options{Engine: engine, Prefix: true, Core: true, Tests: true}
		text := buildSharedSpec(machine)
		// A durable machine cannot store a function.
		if options.Durable = engine == Switch; !options.Durable {
			text = strings.Replace(text, "zzs: string", "zzs: 'func(Event, State) *OrderMachine'", 1)
		}
		s := parseSpec(t, text)
		plan := func() ([]File, error) { return PlanFiles(s, dir, options) }
		if machine == "order" {
			plans = slices.Insert(plans, 0, plan)
		} else {
			plans = append(plans, plan)
		}
	}
	for _, plan := range plans {
		files, err := plan()
		requireNoError(t, err)
		for _, file := range files {
			assertPrefixed(t, file)
			assertFormatted(t, file.Path, string(file.Source))
		}
		requireNoError(t, WriteFiles(files))
	}
	for _, plan := range plans {
		files, err := plan()
		requireNoError(t, err)
		for _, file := range files {
			if readFile(t, file.Path) != string(file.Source) {
				t.Errorf("%s depends on the order of generation", file.Path)
			}
		}
	}
	m.runGoCommand("vet", "./shop")
}

func TestPrefixedNamesConflict(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my-shop")
	files, err := PlanFiles(parseSpec(t, minimalSpec+"enums: {item-state: [a]}"), dir, Options{Prefix: true})
	requireNoError(t, err)
	if files[0].Package != "myshop" {
		t.Errorf("the package is %s, expected the directory's name", files[0].Package)
	}
	requireNoError(t, WriteFiles(files))
	_, err = PlanFiles(parseSpec(t, strings.Replace(minimalSpec, "tiny", "tiny-item", 1)), dir, Options{Prefix: true})
	if expected := "tiny_gen.go holds another machine, which declares `TinyItemState` too; rename"; err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("got %v, expected %s", err, expected)
	}
	_, err = Source(parseSpec(t, minimalSpec+"vars: {parent: TinyMachine}"), Options{Prefix: true})
	if err == nil || !strings.Contains(err.Error(), "cannot hold a `TinyMachine` by value") {
		t.Errorf("got %v for a machine that holds itself", err)
	}
}
