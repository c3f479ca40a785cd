package machinetest

import (
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// A System is a newly started instance of the code under test.
type System struct {
	Events Events
	// Requests has the events whose refusal the system reports. They are omitted from Events.
	Requests Requests
	// State, if set, returns the name of the system's current state, which must be active in
	// the spec after each step. It may name a parent state, or one state for each parallel
	// region, separated by commas.
	State func() string
	// Poll, if set, makes a system that checks its deadlines only when it is called check them
	// now. The suite calls it after each event and wait. It also delivers some events past a
	// deadline without polling, and then expects the timer to fire before the event.
	Poll func()
	// Close stops the instance. A goroutine that outlives it is reported as a leak.
	Close func()
}

// Events maps each event of the spec, except internal events and task outcomes, to a function
// that delivers it. Calls do not wait for each other, so each may block until the system
// receives the event.
type Events map[string]func(with Values)

// Requests is [Events] for functions that return an error if the system refuses the event.
// A call that blocks has accepted it. The suite also delivers these events where the spec
// refuses them, in final states too.
type Requests map[string]func(with Values) error

// Values holds an event's fields, a task's results or an instance's params, except those of
// other Go types, which the adapter chooses. Its methods panic on an unknown name.
type Values struct {
	decls  []*spec.Decl
	fields machine.Fields
}

func (v Values) getField(name string) (*spec.Decl, machine.Value) {
	value, ok := v.fields.Get(name)
	if !ok {
		panic(fmt.Sprintf("machinetest: no field or param is named %q among: %s", name, v.fields))
	}
	return findDecl(v.decls, name), value
}

func findDecl(decls []*spec.Decl, name string) *spec.Decl {
	return decls[slices.IndexFunc(decls, func(d *spec.Decl) bool { return d.Name == name })]
}

// Int returns an int, or the index of an enum value.
func (v Values) Int(name string) int {
	d, value := v.getField(name)
	n, _ := d.Type.EncodeValue(value)
	return n
}

// Bool returns a bool.
func (v Values) Bool(name string) bool { return v.Int(name) != 0 }

// Enum returns the name of an enum's value.
func (v Values) Enum(name string) string {
	_, value := v.getField(name)
	return value.String()
}
