package spec

import (
	"errors"
	"fmt"
	"go/ast"
	goparser "go/parser"
	"go/printer"
	gotoken "go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A GoType is a Go type that the spec names, and whose values are opaque to it.
type GoType struct {
	Text string // in gofmt's spacing, with full import paths
	// Parts concatenate to the type's source text.
	Parts []GoTypePart
	// Local has the names that the generated code's own package must declare.
	Local []string
}

// A GoTypePart is Go source text or, if Path is set, a name from that package.
type GoTypePart struct{ Path, Text string }

var predeclaredTypes = []string{
	"any", "bool", "byte", "complex128", "complex64", "error", "float32", "float64",
	"int", "int16", "int32", "int64", "int8", "rune", "string",
	"uint", "uint16", "uint32", "uint64", "uint8", "uintptr",
}

// importPlaceholder replaces a name with an import path, which Go cannot parse.
const importPlaceholder = "Ω"

var (
	qualifiedName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\w[\w~-]*(?:[./][\w~-]+)*\.[A-Za-z_]\w*`)
	})
	errNotAType = errors.New("it is not a Go type")
)

func parseGoType(text string) (*GoType, error) {
	if strings.Contains(text, importPlaceholder) {
		return nil, errNotAType
	}
	imported := qualifiedName().FindAllString(text, -1)
	source := qualifiedName().ReplaceAllString(text, importPlaceholder)
	if strings.ContainsAny(source, "/`\"';\n\r") {
		return nil, errNotAType
	}
	tree, err := goparser.ParseExpr(source)
	if err != nil {
		return nil, errNotAType
	}
	t := &GoType{}
	if err := t.checkTypes(tree); err != nil {
		return nil, err
	}
	var printed strings.Builder
	if err := printer.Fprint(&printed, gotoken.NewFileSet(), tree); err != nil {
		return nil, errNotAType
	}
	segments := strings.Split(printed.String(), importPlaceholder)
	for i, segment := range segments {
		t.Text += segment
		if segment != "" {
			t.Parts = append(t.Parts, GoTypePart{Text: segment})
		}
		if i < len(imported) {
			dot := strings.LastIndexByte(imported[i], '.')
			part := GoTypePart{Path: imported[i][:dot], Text: imported[i][dot+1:]}
			if !gotoken.IsExported(part.Text) {
				return nil, fmt.Errorf("`%s` is not an exported name", part.Text)
			}
			t.Text += imported[i]
			t.Parts = append(t.Parts, part)
		}
	}
	return t, nil
}

// checkTypes checks that each expression is a type, and collects local names.
func (t *GoType) checkTypes(exprs ...ast.Expr) error {
	for _, expr := range exprs {
		inner, err := t.listInnerTypes(expr)
		if err == nil {
			err = t.checkTypes(inner...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *GoType) listInnerTypes(expr ast.Expr) ([]ast.Expr, error) {
	switch e := expr.(type) {
	case *ast.Ident:
		if e.Name != importPlaceholder && !slices.Contains(predeclaredTypes, e.Name) {
			t.Local = append(t.Local, e.Name)
		}
		return nil, nil
	case *ast.StarExpr:
		return []ast.Expr{e.X}, nil
	case *ast.ChanType:
		return []ast.Expr{e.Value}, nil
	case *ast.ParenExpr:
		return []ast.Expr{e.X}, nil
	case *ast.ArrayType:
		if e.Len != nil && !isArrayLength(e.Len) {
			return nil, errors.New("an array's length must be a number below 65536")
		}
		return []ast.Expr{e.Elt}, nil
	case *ast.MapType:
		if !isValidMapKey(e.Key) {
			return nil, errors.New("a map's key cannot be a slice, map or function")
		}
		return []ast.Expr{e.Key, e.Value}, nil
	case *ast.IndexExpr:
		return listInstantiationTypes(e.X, e.Index)
	case *ast.IndexListExpr:
		return listInstantiationTypes(e.X, e.Indices...)
	case *ast.FuncType:
		return normalizeSignature(e), nil
	case *ast.StructType:
		return nil, requireEmptyFields(e.Fields)
	case *ast.InterfaceType:
		return nil, requireEmptyFields(e.Methods)
	}
	return nil, errNotAType
}

func isArrayLength(expr ast.Expr) bool {
	literal, ok := expr.(*ast.BasicLit)
	if !ok {
		return false
	}
	_, err := strconv.ParseUint(literal.Value, 0, 16)
	return err == nil
}

func isValidMapKey(expr ast.Expr) bool {
	switch e := ast.Unparen(expr).(type) {
	case *ast.ArrayType:
		return e.Len != nil && isValidMapKey(e.Elt)
	case *ast.MapType, *ast.FuncType:
		return false
	}
	return true
}

func listInstantiationTypes(generic ast.Expr, args ...ast.Expr) ([]ast.Expr, error) {
	if name, ok := generic.(*ast.Ident); !ok || slices.Contains(predeclaredTypes, name.Name) {
		return nil, errNotAType
	}
	return append(args, generic), nil
}

// normalizeSignature returns the types in a signature and drops its names, which
// are not part of the type.
func normalizeSignature(f *ast.FuncType) (types []ast.Expr) {
	for _, list := range []*ast.FieldList{f.Params, f.Results} {
		if list == nil {
			continue
		}
		fields := list.List
		list.List = nil
		for i, field := range fields {
			for range max(len(field.Names), 1) {
				list.List = append(list.List, &ast.Field{Type: field.Type})
			}
			if variadic, ok := field.Type.(*ast.Ellipsis); ok && list == f.Params && i == len(fields)-1 && len(field.Names) < 2 {
				types = append(types, variadic.Elt)
			} else {
				types = append(types, field.Type)
			}
		}
	}
	return types
}

func requireEmptyFields(list *ast.FieldList) error {
	if len(list.List) > 0 {
		return errors.New("declare a struct or interface type in Go, and use its name")
	}
	return nil
}
