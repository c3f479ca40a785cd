package gen

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

// knownPackages has the name of each package that generated code itself uses.
var knownPackages = map[string]string{
	"context":          "context",
	"io":               "io",
	"log/slog":         "slog",
	"time":             "time",
	machinePath:        "machine",
	corePath:           "core",
	durablePath:        "durable",
	statelessChartPath: "statelesschart",
	statelessPath:      "stateless",
}

// nameImports gives each package a name that nothing else in scope has.
func nameImports(s *spec.Spec, file scope) map[string]string {
	imports := map[string]string{}
	for _, importPath := range slices.Sorted(maps.Keys(knownPackages)) {
		imports[importPath] = file.allocateName(knownPackages[importPath])
	}
	for _, d := range listOpaqueDecls(s) {
		for _, part := range d.Type.Go.Parts {
			if part.Path != "" && imports[part.Path] == "" {
				imports[part.Path] = file.allocateName(guessPackageName(part.Path))
			}
		}
	}
	return imports
}

func listOpaqueDecls(s *spec.Spec) []*spec.Decl {
	return slices.DeleteFunc(slices.Clone(s.Decls), func(d *spec.Decl) bool { return d.Type.Kind != spec.OpaqueKind })
}

// hintImports sets the import names of file, with an explicit alias for any that may
// differ from the package's own name.
func hintImports(file *jen.File, imports map[string]string) {
	for importPath, name := range imports {
		switch name {
		case knownPackages[importPath]:
			file.ImportName(importPath, name)
		case path.Base(importPath):
			// Jennifer picks this name too, and knows whether the package is a standard one.
		default:
			file.ImportAlias(importPath, name)
		}
	}
}

// guessPackageName guesses from an import path. The import has an explicit
// alias, so a wrong guess still compiles.
func guessPackageName(importPath string) string {
	name := path.Base(regexp.MustCompile(`[./]v\d+$`).ReplaceAllString(importPath, ""))
	name = regexp.MustCompile(`^[^a-z]+|[^a-z0-9]`).ReplaceAllString(strings.ToLower(name), "")
	// Jennifer would add a numeric suffix to `err`.
	if name == "" || name == "err" {
		return "pkg"
	}
	return name
}

// groupImports puts the standard library first, in its own group, as goimports does.
func groupImports(source []byte) []byte {
	const opening, closing = "\nimport (\n", "\n)\n"
	before, afterOpening, found := bytes.Cut(source, []byte(opening))
	if !found {
		return source
	}
	block, after, _ := bytes.Cut(afterOpening, []byte(closing))
	var standard, others []string
	for line := range strings.SplitSeq(string(block), "\n") {
		_, importPath, _ := strings.Cut(line, `"`)
		if host, _, _ := strings.Cut(importPath, "/"); strings.Contains(host, ".") {
			others = append(others, line)
		} else {
			standard = append(standard, line)
		}
	}
	groups := strings.Join(standard, "\n") + "\n\n" + strings.Join(others, "\n")
	return slices.Concat(before, []byte(opening+groups+closing), after)
}
