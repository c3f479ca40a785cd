package schema

import (
	"bytes"
	"encoding/json/jsontext"
	"reflect"
	"slices"
	"strconv"
)

// A flatStruct is a struct whose fields all have the type string, bool or a signed integer, as most tools'
// arguments do. It is validated and decoded in one pass, where any other type takes three.
type flatStruct struct {
	fields       []flatField
	requiredMask uint64 // has the bit of each required field
}

type flatField struct {
	quotedKey string
	index     int // in the struct
}

var flatFieldTypes = []reflect.Type{
	reflect.TypeFor[string](), reflect.TypeFor[bool](), reflect.TypeFor[int](), reflect.TypeFor[int32](), reflect.TypeFor[int64](),
}

// newFlatStruct returns nil if t is not a flat struct, or has methods, which may change how it is decoded.
func newFlatStruct(t reflect.Type, requiredKeys []string) *flatStruct {
	if t.Kind() != reflect.Struct || t.NumField() > 64 || reflect.PointerTo(t).NumMethod() > 0 {
		return nil
	}
	for f := range t.Fields() {
		if f.Anonymous || !slices.Contains(flatFieldTypes, f.Type) {
			return nil
		}
	}
	fields, _ := listFields(t) // inferSchema has reported any error
	s := &flatStruct{}
	for i, f := range fields {
		if f.hasOption("string") {
			return nil
		}
		if s.fields = append(s.fields, flatField{`"` + f.key + `"`, f.Index[0]}); slices.Contains(requiredKeys, f.key) {
			s.requiredMask |= 1 << i
		}
	}
	return s
}

// decodeOptions leave duplicate keys to decodeValue, which finds them faster.
var decodeOptions = []jsontext.Options{jsontext.AllowDuplicateNames(true)}

// decodeValue sets the fields of target, and reports whether data is valid. It may also report
// false for valid data, such as a key with an escape, and leaves every error message to [Decode].
func (s *flatStruct) decodeValue(data []byte, target reflect.Value) bool {
	d := getDecoder(data, decodeOptions...)
	defer decoderPool.Put(d)
	if token, err := d.ReadToken(); err != nil || token.Kind() != '{' {
		return false
	}
	var seenMask uint64
	for d.PeekKind() == '"' {
		key, err := d.ReadValue()
		i := slices.IndexFunc(s.fields, func(f flatField) bool { return f.quotedKey == string(key) })
		if err != nil || i < 0 || seenMask&(1<<i) != 0 {
			return false
		}
		seenMask |= 1 << i
		if value, err := d.ReadValue(); err != nil || !setField(target.Field(s.fields[i].index), value) {
			return false
		}
	}
	_, err := d.ReadToken()
	return err == nil && seenMask&s.requiredMask == s.requiredMask && len(bytes.TrimLeft(data[d.InputOffset():], " \t\r\n")) == 0
}

// setField reports whether value, which is valid JSON, fits the field.
func setField(field reflect.Value, value jsontext.Value) bool {
	switch kind := value.Kind(); {
	case field.Kind() == reflect.Bool:
		field.SetBool(kind == 't')
		return kind == 't' || kind == 'f'
	case field.CanInt():
		number, err := strconv.ParseInt(string(value), 10, field.Type().Bits())
		field.SetInt(number)
		return err == nil
	case kind != '"':
		return false
	case bytes.IndexByte(value, '\\') < 0:
		field.SetString(string(value[1 : len(value)-1]))
		return true
	}
	text, err := jsontext.AppendUnquote(nil, value)
	field.SetString(string(text))
	return err == nil
}
