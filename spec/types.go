package spec

import (
	"fmt"
	"strings"

	"github.com/ordain-go/ordain/machine"
)

// A Kind is a family of types.
type Kind uint8

// The kinds of type.
const (
	invalid    Kind = iota // after an error, so that it is reported only once
	BoolKind               // bool
	IntKind                // int
	RangeKind              // an int within bounds
	EnumKind               // one of a list of names
	OpaqueKind             // any other Go type: stored and passed on, never tested
)

// A Type is the type of a declaration or an expression.
type Type struct {
	Kind  Kind
	Range Range   // the values of a bool, range or enum
	Enum  *Enum   // for EnumKind
	Go    *GoType // for OpaqueKind
}

var (
	boolType = Type{Kind: BoolKind, Range: Range{0, 1}}
	intType  = Type{Kind: IntKind}
)

// IsBounded reports whether Range holds every value of the type.
func (t Type) IsBounded() bool {
	return t.Kind == BoolKind || t.Kind == RangeKind || t.Kind == EnumKind
}

// IsNumber reports whether the type is int or a range.
func (t Type) IsNumber() bool { return t.Kind == IntKind || t.Kind == RangeKind }

// AllowsValue reports whether n is a value of the type.
func (t Type) AllowsValue(n int) bool { return !t.IsBounded() || t.Range.Contains(n) }

// DecodeValue returns n as traces show it.
func (t Type) DecodeValue(n int) machine.Value {
	switch {
	case t.Kind == BoolKind:
		return machine.BoolValue(n != 0)
	case t.Kind == EnumKind && t.Range.Contains(n):
		return machine.EnumValue(t.Enum.Values[n])
	}
	return machine.IntValue(n)
}

// EncodeValue is the inverse of DecodeValue. It reports false for a value of another
// kind. A name that the enum lacks gives a number that the type does not allow.
func (t Type) EncodeValue(v machine.Value) (int, bool) {
	switch v.Kind {
	case machine.BoolKind:
		return v.Int, t.Kind == BoolKind
	case machine.EnumKind:
		if t.Kind != EnumKind {
			return 0, false
		}
		return t.Enum.findIndex(v.Name), true
	default:
		// A running machine traces an enum's value as a number when it has no name.
		return v.Int, t.IsNumber() || t.Kind == EnumKind && !t.Range.Contains(v.Int)
	}
}

// String returns the type as a spec writes it.
func (t Type) String() string {
	switch t.Kind {
	case BoolKind:
		return "bool"
	case IntKind:
		return "int"
	case RangeKind:
		return t.Range.String()
	case EnumKind:
		return "[" + strings.Join(t.Enum.Values, ", ") + "]"
	case OpaqueKind:
		return t.Go.Text
	default:
		return "invalid"
	}
}

// isAssignableFrom reports whether a value of type other can be stored as a t. Ranges
// are left to the checker.
func (t Type) isAssignableFrom(other Type) bool {
	switch {
	case t.Kind == invalid || other.Kind == invalid:
		return true
	case t.IsNumber():
		return other.IsNumber()
	case t.Kind != other.Kind:
		return false
	case t.Kind == OpaqueKind:
		return t.Go.Text == other.Go.Text
	}
	return t.Enum == other.Enum
}

// A Range is the ints from Lo to Hi, both included.
type Range struct{ Lo, Hi int }

// Contains reports whether n is in the range.
func (r Range) Contains(n int) bool { return r.Lo <= n && n <= r.Hi }

// Covers reports whether all of other is in the range.
func (r Range) Covers(other Range) bool { return r.Lo <= other.Lo && other.Hi <= r.Hi }

// Len returns the number of values.
func (r Range) Len() int { return r.Hi - r.Lo + 1 }

func (r Range) String() string { return fmt.Sprintf("%d..%d", r.Lo, r.Hi) }

// An Enum is a list of names used as a type.
type Enum struct {
	// Name is the key under `enums`. An inline list takes the name of
	// its first declaration, as "outcome" or "exit-cause".
	Name      string
	Doc       string
	Pos       Pos
	Values    []string
	ValuesPos []Pos
	// SameAs is an earlier enum with an equal list. Types refer to that one.
	SameAs *Enum

	indexes map[string]int
}

// findIndex returns the index of value in Values, or -1.
func (e *Enum) findIndex(value string) int {
	if n, ok := e.indexes[value]; ok {
		return n
	}
	return -1
}

func (e *Enum) toType() Type {
	if e.SameAs != nil {
		e = e.SameAs
	}
	return Type{Kind: EnumKind, Enum: e, Range: Range{0, len(e.Values) - 1}}
}
