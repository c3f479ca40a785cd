package gen

import (
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/dave/jennifer/jen"
	"golang.org/x/tools/go/packages"

	"github.com/ordain-go/ordain/spec"
)

// listStoredDecls returns the values of Go types that a durable machine stores as JSON.
func listStoredDecls(s *spec.Spec) []*spec.Decl {
	decls := slices.Concat(s.Params, s.Vars)
	for _, event := range s.Events {
		if !event.Internal {
			decls = append(decls, event.Fields...)
		}
	}
	for _, action := range s.Actions {
		decls = append(decls, action.Args...)
	}
	return slices.DeleteFunc(decls, func(d *spec.Decl) bool { return d.Type.Kind != spec.OpaqueKind || d.Type.Go.Text == "error" })
}

// checkStorable refuses each stored type that JSON cannot hold. machineFile is the generated file, which need not be on disk.
func (g *generator) checkStorable(machineFile File) error {
	decls := listStoredDecls(g.spec)
	resolved, err := g.resolveTypes(decls, machineFile)
	if err != nil {
		return fmt.Errorf("loading the Go types of the spec: %w", err)
	}
	var errs spec.ErrorList
	for i, d := range decls {
		if reason := findUnstorable(resolved[i], map[types.Type]bool{}); reason != "" && len(errs) < spec.MaxErrors {
			e := g.spec.Errorf(d.Pos, "a durable machine stores %s `%s` as JSON, which cannot hold it: %s", d.Role, d.Name, reason)
			e.SetHintf("store an ID or plain data, and keep the object in the hooks")
			errs = append(errs, e)
		}
	}
	return errs.Err()
}

// resolveTypes returns the type of each declaration. One that does not compile is invalid, and is left to the compiler.
func (g *generator) resolveTypes(decls []*spec.Decl, machineFile File) ([]types.Type, error) {
	var resolved []types.Type
	for _, d := range decls {
		predeclared, err := types.Eval(token.NewFileSet(), nil, token.NoPos, d.Type.Go.Text)
		if err != nil {
			return g.loadTypes(decls, machineFile)
		}
		resolved = append(resolved, predeclared.Type)
	}
	return resolved, nil
}

// loadTypes type-checks the output package, with the generated file and one that declares a variable of each type.
func (g *generator) loadTypes(decls []*spec.Decl, machineFile File) ([]types.Type, error) {
	g.startFile()
	variables := make([]string, len(decls))
	for i, d := range decls {
		variables[i] = fmt.Sprintf("ordainStoredValue%d", i)
		g.declare("", jen.Var().Id(variables[i]).Add(g.printType(d.Type)))
	}
	probe, err := g.renderFile()
	if err != nil {
		return nil, err
	}
	machinePath, err := filepath.Abs(machineFile.Path)
	if err != nil {
		return nil, err
	}
	dir := filepath.Dir(machinePath)
	loaded, err := packages.Load(&packages.Config{
		Mode: packages.NeedTypes | packages.NeedSyntax, Dir: findExistingAncestor(dir),
		Overlay: map[string][]byte{machinePath: machineFile.Source, filepath.Join(dir, "ordain_stored_values.go"): probe},
	}, dir)
	if err != nil {
		return nil, err
	}
	resolved := make([]types.Type, len(decls))
	for i, name := range variables {
		if len(loaded) != 1 || loaded[0].Types == nil || loaded[0].Types.Scope().Lookup(name) == nil {
			return nil, fmt.Errorf("%s is not a package of a Go module", dir)
		}
		resolved[i] = loaded[0].Types.Scope().Lookup(name).Type()
	}
	return resolved, nil
}

func findExistingAncestor(dir string) string {
	if _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) && filepath.Dir(dir) != dir {
		return findExistingAncestor(filepath.Dir(dir))
	}
	return dir
}

func hasAnyMethod(t types.Type, names ...string) bool {
	methods := types.NewMethodSet(types.NewPointer(t))
	return slices.ContainsFunc(names, func(name string) bool { return methods.Lookup(nil, name) != nil })
}

func hasTextForm(t types.Type) bool {
	return hasAnyMethod(t, "MarshalText", "AppendText") && hasAnyMethod(t, "UnmarshalText")
}

func formatGoType(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

// findUnstorable says which part of t does not come back from JSON, or returns "".
func findUnstorable(t types.Type, visited map[types.Type]bool) string {
	if visited[t] || hasTextForm(t) || hasAnyMethod(t, "MarshalJSON", "MarshalJSONTo") && hasAnyMethod(t, "UnmarshalJSON", "UnmarshalJSONFrom") {
		return ""
	}
	visited[t] = true
	switch underlying := t.Underlying().(type) {
	case *types.Basic:
		if underlying.Info()&types.IsComplex == 0 && underlying.Kind() != types.UnsafePointer {
			return ""
		}
	case *types.Interface:
		if underlying.Empty() {
			return ""
		}
		return fmt.Sprintf("`%s` is an interface", formatGoType(t))
	case *types.Map:
		if key, isBasic := underlying.Key().Underlying().(*types.Basic); !hasTextForm(underlying.Key()) && (!isBasic || key.Info()&(types.IsString|types.IsInteger) == 0) {
			return fmt.Sprintf("the keys of `%s` are not strings, integers or text", formatGoType(t))
		}
		return findUnstorable(underlying.Elem(), visited)
	case *types.Struct:
		return findUnstorableField(t, underlying, visited)
	case *types.Pointer, *types.Slice, *types.Array:
		return findUnstorable(underlying.(interface{ Elem() types.Type }).Elem(), visited)
	}
	return fmt.Sprintf("`%s` has no JSON form", formatGoType(t))
}

func findUnstorableField(t types.Type, fields *types.Struct, visited map[types.Type]bool) string {
	for i := range fields.NumFields() {
		field := fields.Field(i)
		_, isStruct := field.Type().Underlying().(*types.Struct)
		switch {
		case field.Name() == "_" || reflect.StructTag(fields.Tag(i)).Get("json") == "-":
		case !field.Exported() && (!field.Embedded() || !isStruct):
			return fmt.Sprintf("the field `%s` of `%s` is not exported", field.Name(), formatGoType(t))
		default:
			if reason := findUnstorable(field.Type(), visited); reason != "" {
				return reason
			}
		}
	}
	return ""
}
