package machine

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strconv"
	"strings"
)

// A Kind is the type of a [Value].
type Kind uint8

// The kinds of value that a trace can hold.
const (
	IntKind Kind = iota
	BoolKind
	EnumKind
)

// A Value is a bool, an int or an enum's value. Values of other Go types stay
// out of traces, since they may hold secrets.
type Value struct {
	Kind Kind
	Int  int    // an int, or 1 for true
	Name string // an enum's value
}

// IntValue returns the Value of an int.
func IntValue(n int) Value { return Value{Kind: IntKind, Int: n} }

// BoolValue returns the Value of a bool.
func BoolValue(b bool) Value {
	if b {
		return Value{Kind: BoolKind, Int: 1}
	}
	return Value{Kind: BoolKind}
}

// EnumValue returns the Value of an enum's value.
func EnumValue(name string) Value { return Value{Kind: EnumKind, Name: name} }

// String returns the value as a spec writes it.
func (v Value) String() string {
	switch v.Kind {
	case BoolKind:
		return strconv.FormatBool(v.Int != 0)
	case EnumKind:
		return v.Name
	default:
		return strconv.Itoa(v.Int)
	}
}

func (v Value) getToken() jsontext.Token {
	switch v.Kind {
	case BoolKind:
		return jsontext.Bool(v.Int != 0)
	case EnumKind:
		return jsontext.String(v.Name)
	default:
		return jsontext.Int(int64(v.Int))
	}
}

// MarshalJSONTo writes a JSON boolean, number or string.
func (v Value) MarshalJSONTo(encoder *jsontext.Encoder) error {
	return encoder.WriteToken(v.getToken())
}

// UnmarshalJSON reads a JSON boolean, whole number or string.
func (v *Value) UnmarshalJSON(data []byte) error {
	switch text := string(data); {
	case text == "true" || text == "false":
		*v = BoolValue(text == "true")
	case strings.HasPrefix(text, `"`):
		*v = Value{Kind: EnumKind}
		return json.Unmarshal(data, &v.Name)
	default:
		n, err := strconv.Atoi(text)
		if err != nil {
			return fmt.Errorf("%.40s is not a bool, a whole number or a name", text)
		}
		*v = IntValue(n)
	}
	return nil
}

// A Field is a named [Value].
type Field struct {
	Name  string
	Value Value
}

// Int returns a Field that holds an int.
func Int(name string, n int) Field { return Field{name, IntValue(n)} }

// Bool returns a Field that holds a bool.
func Bool(name string, b bool) Field { return Field{name, BoolValue(b)} }

// Enum returns a Field that holds an enum's value.
func Enum(name, value string) Field { return Field{name, EnumValue(value)} }

// Fields is a list of named values. In JSON it is an object, in the same order.
type Fields []Field

// Get returns the value with the given name.
func (f Fields) Get(name string) (Value, bool) {
	for _, field := range f {
		if field.Name == name {
			return field.Value, true
		}
	}
	return Value{}, false
}

// String returns the fields as "a=1 b=true".
func (f Fields) String() string {
	parts := make([]string, len(f))
	for i, field := range f {
		parts[i] = field.Name + "=" + field.Value.String()
	}
	return strings.Join(parts, " ")
}

// MarshalJSONTo writes a JSON object.
func (f Fields) MarshalJSONTo(encoder *jsontext.Encoder) error {
	err := encoder.WriteToken(jsontext.BeginObject)
	for _, field := range f {
		err = cmp.Or(err, encoder.WriteToken(jsontext.String(field.Name)), field.Value.MarshalJSONTo(encoder))
	}
	return cmp.Or(err, encoder.WriteToken(jsontext.EndObject))
}

// UnmarshalJSONFrom reads a JSON object.
func (f *Fields) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	first, err := decoder.ReadToken()
	if err != nil || first.Kind() == 'n' {
		return err
	}
	if first.Kind() != '{' {
		return fmt.Errorf("found %.40s, expected an object", first.String())
	}
	for *f = nil; decoder.PeekKind() != '}'; {
		var field Field
		if err := json.UnmarshalDecode(decoder, &field.Name); err != nil {
			return err
		}
		value, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		if err := field.Value.UnmarshalJSON(value); err != nil {
			return fmt.Errorf("%s: %w", field.Name, err)
		}
		*f = append(*f, field)
	}
	_, err = decoder.ReadToken()
	return err
}
