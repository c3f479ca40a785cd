package core

import (
	"encoding/json/jsontext"
	"reflect"
)

// maxComparisonDepth ends the comparison of values that refer to themselves.
const maxComparisonDepth = 1000

// isEqual reports whether two values hold the same data. Unlike [reflect.DeepEqual] it uses an Equal
// method at any depth, as time.Time requires, and takes an empty slice or map for a nil one.
func isEqual[T any](a, b *T) bool {
	return reflect.DeepEqual(a, b) || isEquivalent(reflect.ValueOf(a).Elem(), reflect.ValueOf(b).Elem(), 0)
}

func isEquivalent(a, b reflect.Value, depth int) bool {
	if depth++; depth > maxComparisonDepth {
		return false
	}
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		if a.IsNil() || b.IsNil() {
			return a.IsNil() == b.IsNil()
		}
	default:
	}
	if a.Type() == reflect.TypeFor[jsontext.Value]() {
		return normalizeRawJSON(a.Bytes()) == normalizeRawJSON(b.Bytes())
	}
	if method := a.MethodByName("Equal"); method.IsValid() && a.CanInterface() && isEqualSignature(method.Type(), a.Type()) {
		return method.Call([]reflect.Value{b})[0].Bool()
	}
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		return a.Elem().Type() == b.Elem().Type() && isEquivalent(a.Elem(), b.Elem(), depth)
	case reflect.Struct:
		return holdsForAll(a.NumField(), func(i int) bool { return isEquivalent(a.Field(i), b.Field(i), depth) })
	case reflect.Slice, reflect.Array:
		return a.Len() == b.Len() && holdsForAll(a.Len(), func(i int) bool { return isEquivalent(a.Index(i), b.Index(i), depth) })
	case reflect.Map:
		for key, value := range a.Seq2() {
			if other := b.MapIndex(key); !other.IsValid() || !isEquivalent(value, other, depth) {
				return false
			}
		}
		return a.Len() == b.Len()
	case reflect.Func:
		return a.IsNil() && b.IsNil()
	default:
		return a.Equal(b)
	}
}

// normalizeRawJSON removes what encoding changes in a json.RawMessage: white space, escapes, and nil for null.
func normalizeRawJSON(raw jsontext.Value) string {
	if len(raw) == 0 {
		return "null"
	}
	raw = raw.Clone()
	_ = raw.Format() // it leaves invalid JSON as it is
	return string(raw)
}

func isEqualSignature(method, receiver reflect.Type) bool {
	return method.NumIn() == 1 && method.In(0) == receiver && method.NumOut() == 1 && method.Out(0).Kind() == reflect.Bool
}

func holdsForAll(count int, holds func(index int) bool) bool {
	for i := range count {
		if !holds(i) {
			return false
		}
	}
	return true
}
