package core

import (
	"fmt"
	"slices"
	"strconv"
)

// Names holds the spec's name for each value of a generated type.
type Names[T Index | ~int] []string

// ListStateNames returns the names of the chart's states.
func (c *Chart) ListStateNames[S Index]() Names[S] {
	names := make(Names[S], len(c.States))
	for i, state := range c.States {
		names[i] = state.Name
	}
	return names
}

// ListEventNames returns the names of the chart's events and timers.
func (c *Chart) ListEventNames[E Index]() Names[E] {
	names := make(Names[E], len(c.Events))
	for i, event := range c.Events {
		names[i] = event.Name
	}
	return names
}

// Has reports whether value is one of the type's constants.
func (n Names[T]) Has(value T) bool { return value >= 0 && int(value) < len(n) }

// Format returns the name of value, or its number if it has no name.
func (n Names[T]) Format(value T) string {
	if !n.Has(value) {
		return strconv.Itoa(int(value))
	}
	return n[value]
}

// Marshal returns the name of value.
func (n Names[T]) Marshal(value T) ([]byte, error) {
	if !n.Has(value) {
		return nil, fmt.Errorf("%d is not a valid %T", int(value), value)
	}
	return []byte(n[value]), nil
}

// Unmarshal sets *value to the constant with the given name.
func (n Names[T]) Unmarshal(name []byte, value *T) error {
	index := slices.Index(n, string(name))
	if index < 0 {
		return fmt.Errorf("%q is not a valid %T", name, *value)
	}
	*value = T(index)
	return nil
}
