package schema

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// Decode validates data against s, and decodes it with [Unmarshal].
func Decode[T any](s *Schema, data []byte) (value T, err error) {
	if s.flat != nil {
		if s.flat.decodeValue(data, reflect.ValueOf(&value).Elem()) {
			return value, nil
		}
		value = *new(T)
	}
	if err := s.validateValue(data); err != nil {
		return value, err
	}
	err = Unmarshal(data, &value)
	return value, err
}

// A bufferDecoder is a decoder that reads a byte slice without copying it.
type bufferDecoder struct {
	jsontext.Decoder
	input bytes.Buffer
}

var decoderPool = sync.Pool{New: func() any { return new(bufferDecoder) }}

// getDecoder returns a decoder of data from decoderPool.
func getDecoder(data []byte, options ...jsontext.Options) *bufferDecoder {
	d := decoderPool.Get().(*bufferDecoder)
	d.input = *bytes.NewBuffer(data)
	d.Reset(&d.input, options...)
	return d
}

// A validator rejects what [Unmarshal] accepts: missing, unknown and duplicate keys, nulls,
// and values outside an enum. The jsonschema validator would first convert numbers to float64.
type validator struct {
	*bufferDecoder
	defs map[string]*jsonschema.Schema
}

func (s *Schema) validateValue(data []byte) error {
	v := validator{getDecoder(data), s.root.Defs}
	defer decoderPool.Put(v.bufferDecoder)
	if err := v.validateValue(s.root); errors.Is(err, io.EOF) {
		return errors.New("there is no JSON value")
	} else if err != nil {
		return err
	}
	if _, err := v.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("there is text after the JSON value")
	}
	return nil
}

func (v *validator) newError(format string, args ...any) error {
	if pointer := v.StackPointer(); pointer != "" {
		return fmt.Errorf("at %s: %s", pointer, fmt.Sprintf(format, args...))
	}
	return fmt.Errorf(format, args...)
}

var typeNames = map[jsontext.Kind]string{'n': "null", 't': "boolean", 'f': "boolean", '"': "string", '0': "number", '{': "object", '[': "array"}

func (v *validator) validateValue(schema *jsonschema.Schema) error {
	if schema.AnyOf != nil { // null or a reference
		if v.PeekKind() == 'n' {
			return v.SkipValue()
		}
		schema = schema.AnyOf[1]
	}
	if schema.Ref != "" {
		schema = v.defs[strings.TrimPrefix(schema.Ref, defsPrefix)]
	}
	types := schema.Types
	if schema.Type != "" {
		types = []string{schema.Type}
	}
	if len(types) == 0 { // any value
		return v.SkipValue()
	}
	token, err := v.ReadToken()
	if err != nil {
		return err
	}
	switch actual := typeNames[token.Kind()]; {
	case !slices.Contains(types, actual) && (actual != "number" || !slices.Contains(types, "integer")):
		return v.newError("expected %s, not %s", strings.Join(types, " or "), actual)
	case actual == "object":
		return v.validateObject(schema)
	case actual == "array":
		return v.validateArray(schema)
	case actual == "string" && schema.Enum != nil:
		return v.validateEnum(schema.Enum, token.String())
	}
	return nil
}

func (v *validator) validateEnum(enum []any, actual string) error {
	if enum == nil || slices.Contains(enum, any(actual)) {
		return nil
	}
	encoded, _ := Marshal(enum) // strings and nil cannot fail
	return v.newError("expected one of %s", encoded)
}

func (v *validator) validateObject(schema *jsonschema.Schema) error {
	missing := append(make([]string, 0, 8), schema.Required...)
	for {
		token, err := v.ReadToken()
		if err != nil {
			return err
		}
		if token.Kind() == '}' {
			break
		}
		name := token.String()
		if schema.PropertyNames != nil {
			if err := v.validateEnum(schema.PropertyNames.Enum, name); err != nil {
				return err
			}
		}
		member, known := schema.Properties[name]
		if !known {
			if member = schema.AdditionalProperties; member.Not != nil {
				return v.newError("unknown key; the keys are %q", schema.PropertyOrder)
			}
		}
		missing = slices.DeleteFunc(missing, func(required string) bool { return required == name })
		if err := v.validateValue(member); err != nil {
			return err
		}
	}
	if len(missing) > 0 {
		return v.newError("missing %q", slices.Clone(missing))
	}
	return nil
}

func (v *validator) validateArray(schema *jsonschema.Schema) error {
	length := 0
	for ; v.PeekKind() != ']'; length++ {
		if err := v.validateValue(schema.Items); err != nil {
			return err
		}
	}
	if _, err := v.ReadToken(); err != nil {
		return err
	}
	if schema.MaxItems != nil && length != *schema.MaxItems {
		return v.newError("expected %d items, not %d", *schema.MaxItems, length)
	}
	return nil
}
