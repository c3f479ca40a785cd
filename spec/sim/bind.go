package sim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// bindValues stores the given values, and defaults for the other decls. It returns them all as a trace shows them.
func (m *Machine) bindValues(kind string, decls []*spec.Decl, given machine.Fields) (traced machine.Fields, err error) {
	usedCount := 0
	for _, d := range decls {
		value, ok := given.Get(d.Name)
		if ok {
			usedCount++
		} else {
			value = d.Type.DecodeValue(d.Default)
		}
		if d.Type.Kind == spec.OpaqueKind {
			continue
		}
		n, hasKind := d.Type.EncodeValue(value)
		if !hasKind {
			return nil, newMismatchError(kind, d, value)
		}
		m.env.Values[d.Slot] = n
		traced = m.fields.appendTo(traced, len(decls), machine.Field{Name: d.Name, Value: value})
	}
	if usedCount < len(given) {
		return nil, findUnknownField(kind, decls, given)
	}
	return traced, nil
}

// bindInRange is bindValues for values that must all be within their types.
func (m *Machine) bindInRange(kind string, decls []*spec.Decl, given machine.Fields) (machine.Fields, error) {
	traced, err := m.bindValues(kind, decls, given)
	for _, d := range decls {
		if value, _ := traced.Get(d.Name); err == nil && !d.Type.AllowsValue(m.GetValue(d)) {
			return nil, fmt.Errorf("%s `%s` is %s, outside %s", kind, d.Name, value, d.Type)
		}
	}
	return traced, err
}

func newMismatchError(kind string, d *spec.Decl, value machine.Value) error {
	if value.Kind == machine.EnumKind && !spec.IsName(value.Name) || value.Name == "true" || value.Name == "false" {
		return fmt.Errorf("%s `%s` must be %s, not the string %.80q", kind, d.Name, d.Type, value.Name)
	}
	return fmt.Errorf("%s `%s` must be %s, not %#.80q", kind, d.Name, d.Type, value.String())
}

// findUnknownField returns the error for the given value that is unknown or repeated.
func findUnknownField(kind string, decls []*spec.Decl, given machine.Fields) error {
	var names []string
	for _, d := range decls {
		names = append(names, d.Name)
	}
	seen := map[string]bool{}
	for _, field := range given {
		if !slices.Contains(names, field.Name) {
			return newUnknownNameError(kind, field.Name, names)
		}
		if seen[field.Name] {
			return fmt.Errorf("%s `%s` is given twice", kind, field.Name)
		}
		seen[field.Name] = true
	}
	return nil
}

func newUnknownNameError(kind, name string, known []string) error {
	text := fmt.Sprintf("unknown %s %#.80q", kind, name)
	if hint := spec.SuggestName(name, known); hint != "" {
		text += "; " + hint
	}
	return errors.New(text)
}
