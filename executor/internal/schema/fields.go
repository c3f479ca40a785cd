package schema

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// A field is a struct field that encoding/json can set.
type field struct {
	reflect.StructField
	key     string
	options []string
	// rank is lowest for the field that takes precedence for a key: the shallowest, and then one with a tagged name.
	rank int
}

func (f field) hasOption(option string) bool { return slices.Contains(f.options, option) }

// getWireType applies the string option, which quotes a number or a boolean.
func (f field) getWireType() reflect.Type {
	zero := reflect.Zero(dereferenceType(f.Type))
	switch {
	case !f.hasOption("string") || !zero.CanInt() && !zero.CanUint() && !zero.CanFloat() && zero.Kind() != reflect.Bool:
		return f.Type
	case f.Type.Kind() == reflect.Pointer:
		return reflect.TypeFor[*string]()
	}
	return reflect.TypeFor[string]()
}

// listFields returns a struct's fields, including those promoted from embedded structs.
// It fails if encoding/json would silently drop a value.
func listFields(t reflect.Type) ([]field, error) {
	all, err := flattenFields([]reflect.Type{t})
	if err != nil {
		return nil, err
	}
	var fields []field
	for _, f := range all {
		if slices.ContainsFunc(all, func(other field) bool { return other.key == f.key && other.rank < f.rank }) {
			continue
		}
		if slices.ContainsFunc(fields, func(other field) bool { return other.key == f.key }) {
			return nil, fmt.Errorf("two fields have the key %q", f.key)
		}
		fields = append(fields, f)
	}
	return fields, nil
}

// validKeyPattern matches the names that encoding/json accepts in a tag.
var validKeyPattern = regexp.MustCompile(`^[\pL\p{Nd}!#$%&()*+\-./:;<=>?@\[\]^_{|}~ ]*$`)

// flattenFields lists the fields of the last struct in a chain, each of which embeds the next.
func flattenFields(chain []reflect.Type) (fields []field, _ error) {
	for f := range chain[len(chain)-1].Fields() {
		tag, inner := f.Tag.Get("json"), dereferenceType(f.Type)
		tagParts := strings.Split(tag, ",")
		name, hasEmbedOption := tagParts[0], slices.Contains(tagParts[1:], "embed")
		embedsStruct := (f.Anonymous || hasEmbedOption && f.IsExported()) && inner.Kind() == reflect.Struct
		switch {
		case tag == "-" || !f.IsExported() && !embedsStruct:
		case hasEmbedOption && (!embedsStruct || tag != ",embed"):
			return nil, fmt.Errorf("field %s: the embed option needs a struct, and no key or other option", f.Name)
		case !validKeyPattern.MatchString(name):
			return nil, fmt.Errorf("field %s: encoding/json ignores the key %q", f.Name, name)
		case embedsStruct && name == "" && slices.Contains(chain, inner):
		case !f.IsExported() && inner != f.Type:
			return nil, fmt.Errorf("field %s: encoding/json cannot set an embedded pointer to an unexported struct", f.Name)
		case embedsStruct && name == "":
			promoted, err := flattenFields(append(chain, inner))
			if err != nil {
				return nil, err
			}
			fields = append(fields, promoted...)
		default:
			rank := 2 * len(chain)
			if name == "" {
				rank++
			}
			fields = append(fields, field{f, cmp.Or(name, f.Name), tagParts[1:], rank})
		}
	}
	return fields, nil
}
