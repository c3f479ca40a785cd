package docs_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/ordain-go/ordain/"

// allowedLibraries has the only third-party imports allowed for some rows of the table.
var allowedLibraries = map[string][]string{
	"machine":                     nil,
	"machine/core":                nil,
	"machine/core/statelesschart": {"github.com/qmuntal/stateless"},
	"machine/*":                   {"github.com/qmuntal/stateless"},
	"machine/machinetest":         {"pgregory.net/rapid", "github.com/google/go-cmp/...", "mvdan.cc/sh/v3/syntax", "golang.org/x/sys/unix"},
	"machine/inspect":             nil,
	"machine/otelmachine":         {"go.opentelemetry.io/otel", "go.opentelemetry.io/otel/attribute", "go.opentelemetry.io/otel/metric"},
}

// importRules has, for each row of the table in architecture.md, the packages that it may import.
type importRules map[string][]string

func readImportRules(t *testing.T) importRules {
	_, table, _ := strings.Cut(readFile(t, "docs/architecture.md"), "| Directory | Job | May import |\n")
	table, _, _ = strings.Cut(table, "\n\n")
	r, code := importRules{}, regexp.MustCompile("`(.+?)`")
	for _, row := range regexp.MustCompile("(?m)^\\| `(.+?)` \\|.*\\|(.*)\\|$").FindAllStringSubmatch(table, -1) {
		r[row[1]] = nil
		for _, pattern := range code.FindAllStringSubmatch(row[2], -1) {
			r[row[1]] = append(r[row[1]], pattern[1])
		}
	}
	return r
}

// findRow returns the row that covers dir, and the directory that the row matched.
func (r importRules) findRow(dir string) (row, rowDir string) {
	for ; dir != "."; dir = path.Dir(dir) {
		for _, row := range []string{dir, path.Dir(dir) + "/*"} {
			if _, ok := r[row]; ok {
				return row, dir
			}
		}
	}
	return "", ""
}

func (r importRules) allowsImport(dir, imported string) bool {
	row, rowDir := r.findRow(dir)
	if packageDir, ok := strings.CutPrefix(imported, module); ok {
		_, owner := r.findRow(packageDir)
		return row != "" && owner == rowDir || matchesAny(r[row], packageDir)
	}
	host, _, _ := strings.Cut(imported, "/")
	allowed, limited := allowedLibraries[row]
	return !strings.Contains(host, ".") || !limited || matchesAny(allowed, imported)
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, isPrefix := strings.CutSuffix(pattern, "...")
		return name == pattern || isPrefix && strings.HasPrefix(name+"/", prefix)
	})
}

// Parsing the files, unlike go list, covers every platform and nested module.
func TestImportsFollowTheTable(t *testing.T) {
	r := readImportRules(t)
	for _, name := range listFiles(t, ".go") {
		if strings.HasSuffix(name, "_test.go") || strings.Contains(name, "/testdata/") {
			continue
		}
		if row, _ := r.findRow(path.Dir(name)); row == "" {
			t.Errorf("architecture.md has no row for %s", name)
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, readFile(t, name), parser.ImportsOnly)
		requireNoError(t, err)
		for _, spec := range file.Imports {
			if imported := strings.Trim(spec.Path.Value, "\"`"); !r.allowsImport(path.Dir(name), imported) {
				t.Errorf("%s imports %s, which architecture.md does not allow", name, imported)
			}
		}
	}
}

func TestTableRejectsForbiddenImports(t *testing.T) {
	r := readImportRules(t)
	for dir, imported := range map[string]string{
		"spec":            module + "gen",
		"spec/sim":        module + "machine/child",
		"gen/internal/x":  module + "machine/agent",
		"machine":         "golang.org/x/sys/unix",
		"machine/agent":   module + "machine/child",
		"machine/child":   "pgregory.net/rapid",
		"transport":       module + "segment",
		"segment":         module + "transport",
		"executor/prompt": module + "spec",
	} {
		if r.allowsImport(dir, imported) {
			t.Errorf("%s may import %s", dir, imported)
		}
	}
}

func TestRuntimePackagesLinkNoTooling(t *testing.T) {
	generated, err := fs.Glob(repository, "machine/*/*_gen.go")
	if generated == nil {
		t.Fatalf("found no generated machine: %v", err)
	}
	packages := []string{"./transport/...", "./segment/...", "./executor/..."}
	for _, name := range generated {
		packages = append(packages, "./"+path.Dir(name))
	}
	for _, goos := range []string{"linux", "darwin", "windows"} {
		if found := findLinkedTooling(t, goos, packages...); found != nil {
			t.Errorf("on %s, %v link %v", goos, packages, found)
		}
	}
	actual := findLinkedTooling(t, "linux", "./gen", "./machine/machinetest")
	if expected := []string{"jennifer", "rapid", "yaml"}; !slices.Equal(actual, expected) {
		t.Errorf("findLinkedTooling returned %v for gen and machinetest, expected %v", actual, expected)
	}
}

func TestGeneratedMachinesLinkNoHTTPOrTelemetry(t *testing.T) {
	libraries := []string{"net/http", "opentelemetry"}
	if found := findLinkedLibraries(t, "linux", libraries, "./machine/agent", "./examples/commit"); found != nil {
		t.Errorf("a generated machine and system link %v", found)
	}
	if found := findLinkedLibraries(t, "linux", libraries, "./machine/inspect"); !slices.Equal(found, libraries[:1]) {
		t.Errorf("machine/inspect links %v, expected %v", found, libraries[:1])
	}
}

func findLinkedTooling(t *testing.T, goos string, packages ...string) []string {
	return findLinkedLibraries(t, goos, []string{"jennifer", "rapid", "yaml"}, packages...)
}

func findLinkedLibraries(t *testing.T, goos string, libraries []string, packages ...string) (found []string) {
	list := exec.CommandContext(t.Context(), "go", append([]string{"list", "-C", "../..", "-deps"}, packages...)...)
	list.Env, list.Stderr = append(os.Environ(), "GOOS="+goos), t.Output()
	linked, err := list.Output()
	requireNoError(t, err)
	for _, library := range libraries {
		if strings.Contains(string(linked), library) {
			found = append(found, library)
		}
	}
	return found
}
