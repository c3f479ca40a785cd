package core

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/machine"
)

// A Binding lets a driver read and write a param, a var or an event's field.
type Binding struct {
	name        string
	formerNames []string
	persistent  bool

	// One of these three is set.
	flag   *bool
	number *int
	opaque opaqueCodec

	lo, hi    int
	enumNames []string
}

// BindBool binds a bool.
func BindBool(name string, value *bool) Binding { return Binding{name: name, flag: value} }

// BindInt binds an int.
func BindInt(name string, value *int) Binding {
	return BindRange(name, value, math.MinInt, math.MaxInt)
}

// BindRange binds an int that must lie in lo..hi.
func BindRange(name string, value *int, lo, hi int) Binding {
	return Binding{name: name, number: value, lo: lo, hi: hi}
}

// BindEnum binds an index into enumNames.
func BindEnum(name string, value *int, enumNames []string) Binding {
	return Binding{name: name, number: value, hi: len(enumNames) - 1, enumNames: enumNames}
}

// BindOpaque binds a value of any other Go type. Traces omit it.
func BindOpaque[T any](name string, value *T) Binding {
	return Binding{name: name, opaque: jsonCodec[T]{value}}
}

// BindError binds an error. Traces omit it.
func BindError(name string, value *error) Binding {
	return Binding{name: name, opaque: errorCodec{value}}
}

// WithFormerNames adds the names under which a snapshot may hold the value.
func (b Binding) WithFormerNames(names ...string) Binding {
	b.formerNames = names
	return b
}

// WithPersistence has snapshots store an opaque param.
func (b Binding) WithPersistence() Binding {
	b.persistent = true
	return b
}

func (b *Binding) isValid() bool { return b.number == nil || b.lo <= *b.number && *b.number <= b.hi }

// getValue returns the value of a binding that is not opaque.
func (b *Binding) getValue() machine.Value {
	if b.flag != nil {
		return machine.BoolValue(*b.flag)
	}
	return formatNumber(*b.number, b.enumNames)
}

// formatNumber returns the value of an enum with the given names or, if that has no such index, of an int.
func formatNumber(number int, enumNames []string) machine.Value {
	if 0 <= number && number < len(enumNames) {
		return machine.EnumValue(enumNames[number])
	}
	return machine.IntValue(number)
}

func (b *Binding) formatType() string {
	switch {
	case b.flag != nil:
		return "bool"
	case b.enumNames != nil:
		return "[" + strings.Join(b.enumNames, ", ") + "]"
	case b.lo == math.MinInt && b.hi == math.MaxInt:
		return "int"
	}
	return fmt.Sprintf("%d..%d", b.lo, b.hi)
}

func (b *Binding) encode() (jsontext.Value, error) {
	if b.opaque != nil {
		return b.opaque.encode()
	}
	return json.Marshal(b.getValue())
}

func (b *Binding) decode(data jsontext.Value) error {
	if b.opaque != nil {
		return b.opaque.decode(data)
	}
	var value machine.Value
	err := value.UnmarshalJSON(data)
	switch index := slices.Index(b.enumNames, value.Name); {
	case err == nil && value.Kind == machine.BoolKind && b.flag != nil:
		*b.flag = value.Int != 0
	case err == nil && value.Kind == machine.EnumKind && index >= 0:
		*b.number = index
	case err == nil && value.Kind == machine.IntKind && b.number != nil && b.enumNames == nil && b.lo <= value.Int && value.Int <= b.hi:
		*b.number = value.Int
	default:
		return fmt.Errorf("%.80s does not fit the type %s", []byte(data), b.formatType())
	}
	return nil
}

// describeFirstInvalid describes the first value outside its range or enum, or returns "".
func describeFirstInvalid(bindings []Binding) string {
	for i := range bindings {
		if b := &bindings[i]; !b.isValid() {
			return fmt.Sprintf("%s = %d is outside %s", b.name, *b.number, b.formatType())
		}
	}
	return ""
}

func removeOpaque(bindings []Binding) []Binding {
	return slices.DeleteFunc(bindings, func(b Binding) bool { return b.opaque != nil })
}

// listFields returns the values that a trace shows.
func listFields(bindings []Binding) (fields machine.Fields) {
	for i := range bindings {
		if b := &bindings[i]; b.opaque == nil {
			fields = append(fields, machine.Field{Name: b.name, Value: b.getValue()})
		}
	}
	return fields
}
