package schema

import (
	"encoding"
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

const defsPrefix = "#/$defs/"

// A builder describes the JSON that encoding/json decodes into a type. jsonschema.For
// differs from that on embedded fields and the string option, and rejects recursive types.
type builder struct {
	inProgress map[reflect.Type]bool   // the types on the current path
	names      map[reflect.Type]string // the $defs keys of recursive types
	defs       map[string]*jsonschema.Schema
}

func inferSchema(t reflect.Type) (*jsonschema.Schema, error) {
	b := builder{map[reflect.Type]bool{}, map[reflect.Type]string{}, map[string]*jsonschema.Schema{}}
	t = dereferenceType(t)
	root, err := b.describeOrReference(t)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t, err)
	}
	if root.Ref != "" {
		root = b.defs[b.names[t]].CloneSchemas() // providers require an object at the root
	}
	if len(b.defs) > 0 {
		root.Defs = b.defs
	}
	return root, nil
}

func dereferenceType(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer && t.Elem() != t {
		t = t.Elem()
	}
	return t
}

// describeMember describes a field or an element, which may be null if it may be nil.
func (b builder) describeMember(t reflect.Type) (*jsonschema.Schema, error) {
	schema, err := b.describeOrReference(dereferenceType(t))
	if err != nil {
		return nil, err
	}
	switch kind := t.Kind(); {
	case kind != reflect.Pointer && kind != reflect.Slice && kind != reflect.Map:
	case schema.Ref != "":
		schema = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "null"}, schema}}
	case schema.Type != "":
		if schema.Type, schema.Types = "", []string{"null", schema.Type}; schema.Enum != nil {
			schema.Enum = append(schema.Enum, nil)
		}
	}
	return schema, nil
}

// describeOrReference returns an inline schema, or a reference if t is recursive.
func (b builder) describeOrReference(t reflect.Type) (*jsonschema.Schema, error) {
	if b.inProgress[t] && b.names[t] == "" {
		b.names[t] = "type" + strconv.Itoa(len(b.names)+1) // a Go name can hold a package path, and a rename would invalidate checkpoints
	}
	if b.names[t] == "" {
		b.inProgress[t] = t.Name() != ""
		schema, err := b.describeType(t)
		if b.inProgress[t] = false; err != nil || b.names[t] == "" {
			return schema, err
		}
		b.defs[b.names[t]] = schema
	}
	return &jsonschema.Schema{Ref: defsPrefix + b.names[t]}, nil
}

func (b builder) describeType(t reflect.Type) (*jsonschema.Schema, error) {
	switch value := reflect.New(t).Interface().(type) {
	case enumerator:
		return describeEnum(t, value.Enum())
	case *big.Int:
		return &jsonschema.Schema{Type: "integer"}, nil
	case *jsonv1.Number:
		return &jsonschema.Schema{Type: "number"}, nil
	case *time.Time:
		return &jsonschema.Schema{Type: "string", Format: "date-time"}, nil
	case encoding.TextUnmarshaler:
		return &jsonschema.Schema{Type: "string"}, nil
	case json.Unmarshaler, json.UnmarshalerFrom:
		return &jsonschema.Schema{}, nil
	}
	switch zero, kind := reflect.Zero(t), t.Kind(); {
	case kind == reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}, nil
	case kind == reflect.String:
		return &jsonschema.Schema{Type: "string"}, nil
	case zero.CanInt() || zero.CanUint():
		return describeInteger(t), nil
	case zero.CanFloat():
		return &jsonschema.Schema{Type: "number"}, nil
	case kind == reflect.Interface && t.NumMethod() == 0:
		return &jsonschema.Schema{}, nil
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && !hasUnmarshaler(t.Elem()):
		return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}, nil
	case kind == reflect.Slice || kind == reflect.Array:
		return b.describeArray(t)
	case kind == reflect.Map:
		return b.describeMap(t)
	case kind == reflect.Struct:
		return b.describeStruct(t)
	}
	return nil, fmt.Errorf("JSON cannot be decoded into %s", t)
}

type enumerator interface{ Enum() []string }

func implementsInterface[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

func hasUnmarshaler(t reflect.Type) bool {
	return implementsInterface[encoding.TextUnmarshaler](t) || implementsInterface[json.Unmarshaler](t) || implementsInterface[json.UnmarshalerFrom](t)
}

func describeEnum(t reflect.Type, values []string) (*jsonschema.Schema, error) {
	if len(values) == 0 || t.Kind() != reflect.String && !hasUnmarshaler(t) {
		return nil, fmt.Errorf("%s has an Enum method, so it needs at least one value, and to be a string or have UnmarshalText", t)
	}
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, value)
	}
	return schema, nil
}

// describeInteger omits the bounds that a float64 cannot hold.
func describeInteger(t reflect.Type) *jsonschema.Schema {
	schema, valueCount, minimum := &jsonschema.Schema{Type: "integer"}, math.Exp2(float64(t.Bits())), 0.0
	if reflect.Zero(t).CanInt() {
		minimum = -valueCount / 2
	}
	if kind := t.Kind(); t.Bits() < 64 && kind != reflect.Int && kind != reflect.Uint { // int and uint have no bounds, so that the schema is platform-independent
		schema.Minimum, schema.Maximum = &minimum, new(minimum+valueCount-1)
	} else if minimum == 0 {
		schema.Minimum = &minimum
	}
	return schema
}

func (b builder) describeArray(t reflect.Type) (*jsonschema.Schema, error) {
	items, err := b.describeMember(t.Elem())
	schema := &jsonschema.Schema{Type: "array", Items: items}
	if t.Kind() == reflect.Array {
		schema.MinItems, schema.MaxItems = new(t.Len()), new(t.Len())
	}
	return schema, err
}

func (b builder) describeMap(t reflect.Type) (_ *jsonschema.Schema, err error) {
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}} // some providers require "properties"
	switch key := t.Key(); {
	case implementsInterface[enumerator](key):
		if schema.PropertyNames, err = b.describeType(key); err != nil {
			return nil, err
		}
	case key.Kind() == reflect.String || implementsInterface[encoding.TextUnmarshaler](key):
	case reflect.Zero(key).CanInt() || reflect.Zero(key).CanUint():
		schema.PropertyNames = &jsonschema.Schema{Pattern: "^-?[0-9]+$"}
	default:
		return nil, fmt.Errorf("the key of a JSON object cannot be decoded into %s", key)
	}
	schema.AdditionalProperties, err = b.describeMember(t.Elem())
	return schema, err
}

func (b builder) describeStruct(t reflect.Type) (*jsonschema.Schema, error) {
	fields, err := listFields(t)
	if err != nil {
		return nil, err
	}
	falseSchema := &jsonschema.Schema{Not: &jsonschema.Schema{}}
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: falseSchema}
	for _, f := range fields {
		property, err := b.describeMember(f.getWireType())
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", f.Name, err)
		}
		property.Description = f.Tag.Get("jsonschema")
		schema.Properties[f.key], schema.PropertyOrder = property, append(schema.PropertyOrder, f.key)
		if !f.hasOption("omitempty") && !f.hasOption("omitzero") {
			schema.Required = append(schema.Required, f.key)
		}
	}
	return schema, nil
}
