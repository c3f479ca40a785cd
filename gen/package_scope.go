package gen

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/spec"
)

// packageScope is what the other Go files of the output directory declare.
type packageScope struct {
	dir      string
	pkg      string
	pkgFile  string
	declared map[string]token.Position // a method is under "Type.Method"
	types    map[string]bool           // those outside tests

	generatedPaths []string
}

// readPackageScope reads the Go files in dir, except those named in replaced.
func readPackageScope(dir string, replaced ...string) (*packageScope, error) {
	n := &packageScope{dir: dir, declared: map[string]token.Position{}, types: map[string]bool{}}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || filepath.Ext(name) != ".go" || slices.Contains(replaced, name) || !isBuiltOnAnyPlatform(dir, name) {
			continue
		}
		if err := n.readFile(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	return n, nil
}

// isBuiltOnAnyPlatform reports whether any GOOS and GOARCH builds the file. Testing only
// the current platform would make the output depend on where it is generated.
func isBuiltOnAnyPlatform(dir, name string) bool {
	for system := range strings.FieldsSeq("linux windows darwin freebsd netbsd openbsd dragonfly illumos aix plan9 js wasip1") {
		for _, arch := range []string{"amd64", "arm64", "wasm"} {
			for _, cgo := range []bool{true, false} {
				target := build.Context{GOOS: system, GOARCH: arch, CgoEnabled: cgo, Compiler: "gc", ReleaseTags: build.Default.ReleaseTags}
				if built, _ := target.MatchFile(dir, name); built {
					return true
				}
			}
		}
	}
	return false
}

func (n *packageScope) readFile(path string) error {
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if stem, isTest := strings.CutSuffix(path, testSuffix); isTest && IsGenerated(source) {
		if _, err := os.Stat(stem + sourceSuffix); err != nil {
			return fmt.Errorf("%s tests another machine; delete that file if the machine was renamed", path)
		}
	}
	n.addSource(path, source)
	return nil
}

// addSource adds the declarations of a file, which need not be on disk.
func (n *packageScope) addSource(path string, source []byte) {
	isTest := strings.HasSuffix(path, "_test.go")
	if IsGenerated(source) {
		n.generatedPaths = append(n.generatedPaths, path)
	}
	// A file with syntax errors still gives a partial syntax tree.
	positions := token.NewFileSet()
	file, _ := parser.ParseFile(positions, path, source, parser.SkipObjectResolution)
	pkg, external := file.Name.Name, false
	if isTest {
		pkg, external = strings.CutSuffix(pkg, "_test")
	}
	if n.pkg == "" {
		n.pkg, n.pkgFile = pkg, path
	}
	if external {
		return
	}
	for _, d := range listDeclarations(file) {
		n.declared[d.name] = positions.Position(d.pos)
		if d.isType && !isTest {
			n.types[d.name] = true
		}
	}
}

// A declaration is a top-level name, or a method as "Type.Method".
type declaration struct {
	name   string
	pos    token.Pos
	isType bool
}

func listDeclarations(file *ast.File) (all []declaration) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			name := node.Name.Name
			if node.Recv.NumFields() > 0 {
				name = strings.Trim(types.ExprString(node.Recv.List[0].Type), "(*)") + "." + name
			}
			all = append(all, declaration{name: name, pos: node.Name.Pos()})
		case *ast.TypeSpec:
			all = append(all, declaration{name: node.Name.Name, pos: node.Name.Pos(), isType: true})
		case *ast.ValueSpec:
			for _, name := range node.Names {
				all = append(all, declaration{name: name.Name, pos: name.Pos()})
			}
		}
		return false
	})
	return all
}

// checkConflicts checks that the generated source would compile here.
func (n *packageScope) checkConflicts(s *spec.Spec, source []byte, hasPrefix bool) error {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	remedy, declarationRemedy := "generate with --prefix", "rename it, generate with --prefix"
	if hasPrefix {
		remedy, declarationRemedy = "rename one of the two in its spec", "rename it"
	}
	var conflicts []error
	known := maps.Clone(n.types)
	for _, d := range listDeclarations(file) {
		known[d.name] = d.isType
		switch pos, taken := n.declared[d.name]; {
		case !taken || d.name == "_":
		case slices.Contains(n.generatedPaths, pos.Filename):
			return fmt.Errorf("%s holds another machine, which declares `%s` too; %s, choose a directory with --out, "+
				"or delete that file if the machine was renamed", pos.Filename, d.name, remedy)
		default:
			conflicts = append(conflicts, fmt.Errorf("%s: the generated code declares `%s` too; "+
				"%s, or give the machine a package of its own with --out", pos, d.name, declarationRemedy))
		}
	}
	for _, name := range types.Universe.Names() {
		// Code older than generics declares `any` with the meaning it now has.
		if pos, taken := n.declared[name]; taken && name != "any" && usesIdentifier(file, name) {
			conflicts = append(conflicts, fmt.Errorf("%s: this shadows the predeclared `%s`, which the generated code needs; "+
				"rename it, or give the machine a package of its own with --out", pos, name))
		}
	}
	if conflicts != nil {
		return errors.Join(conflicts...)
	}
	var errs spec.ErrorList
	for _, d := range listOpaqueDecls(s) {
		for _, name := range d.Type.Go.Local {
			if !known[name] {
				e := s.Errorf(d.Pos, "no Go file in %s declares the type `%s`", n.dir, name)
				e.SetHintf("declare it there, or give its import path, as in `net/url.URL`")
				errs = append(errs, e)
			}
		}
	}
	return errs.Err()
}

func usesIdentifier(file *ast.File, name string) bool {
	for node := range ast.Preorder(file) {
		if ident, ok := node.(*ast.Ident); ok && ident.Name == name {
			return true
		}
	}
	return false
}
