package spec

import (
	"slices"
	"time"

	"github.com/ordain-go/ordain/machine"
)

// A Spec is a checked description of one machine. Lists keep the file's order.
// It does not change once parsed, and goroutines may share it.
type Spec struct {
	Name string
	Doc  string
	Pos  Pos // of the name

	// UpgradesFrom has the earlier versions that `upgrades-from` lists. A file that
	// several versions list is one Spec.
	UpgradesFrom []*Spec

	Enums   []*Enum // the named ones, then the inline ones
	Params  []*Decl
	Vars    []*Decl
	Events  []*Event // ends with the outcomes of the tasks
	Timers  []*Event
	Actions []*Action
	Guards  []*Guard
	Tasks   []*Task
	// Completions has a pseudo-event for each state with `on-done`. Their indexes follow the timers'.
	Completions []*Event
	// Decls has every param, var, field and argument, indexed by Decl.Slot.
	Decls []*Decl

	// Root stands for the whole machine: it holds the top-level states and `on`.
	Root *State
	// States has every state but Root and the history states, each just before its descendants.
	States    []*State
	Histories []*State
	// Rules has every transition as written, indexed by Rule.Index.
	Rules      []*Rule
	Properties []*Property

	Program *Program

	source      *source
	events      map[string]*Event
	states      map[string]*State
	conditions  map[string]symbol // states, params, vars, guards and enum values
	observables map[string]symbol // events, actions, timers and tasks
	// guardCalls numbers the distinct texts of guard calls.
	guardCalls map[string]int
}

// FindEvent returns the event or timer with the given name, or nil.
func (s *Spec) FindEvent(name string) *Event { return s.events[name] }

// FindState returns the state with the given name, or nil.
func (s *Spec) FindState(name string) *State { return s.states[name] }

// FindAction returns the action with the given name, or nil.
func (s *Spec) FindAction(name string) *Action { return s.observables[name].action }

// FindVar returns the var with the given name, or nil.
func (s *Spec) FindVar(name string) *Decl { return FindDecl(s.Vars, name) }

// FindDecl returns the one of decls with the given name, or nil.
func FindDecl(decls []*Decl, name string) *Decl {
	return findFirst(decls, func(d *Decl) bool { return d.Name == name })
}

// FindProperty returns the property with the given title, or nil.
func (s *Spec) FindProperty(title string) *Property {
	return findFirst(s.Properties, func(p *Property) bool { return p.Title == title })
}

func findFirst[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

// ListTriggers returns the events and then the timers, indexed by Event.Index.
func (s *Spec) ListTriggers() []*Event { return slices.Concat(s.Events, s.Timers) }

// ListLeaves returns the states that have no children.
func (s *Spec) ListLeaves() []*State {
	return slices.DeleteFunc(slices.Clone(s.States), func(s *State) bool { return !s.IsLeaf() })
}

// ListDefaults returns the starting value of each of Decls.
func (s *Spec) ListDefaults() []int {
	values := make([]int, len(s.Decls))
	for i, d := range s.Decls {
		values[i] = d.Default
	}
	return values
}

// A Role is the kind of value that a [Decl] declares.
type Role uint8

// The roles of a declaration.
const (
	Param    Role = iota
	Var           // a value that the machine changes
	Field         // of an event
	Argument      // of an action, a guard or a task
)

func (r Role) String() string { return [...]string{"param", "var", "field", "argument"}[r] }

// A Decl declares a typed value. Bools and enums are held as ints from zero.
type Decl struct {
	Name  string
	Doc   string
	Pos   Pos
	Role  Role
	Owner string // the event, action, guard or task of a field or argument
	Slot  int
	Type  Type

	// Default is the starting value; nanoseconds for a time.Duration.
	Default int
	// DefaultText is the starting value of a string.
	DefaultText string
	// Check is the range that the checker explores, or nil.
	Check *Range
	// Persistent is set if snapshots store a param although its type is opaque.
	Persistent  bool
	FormerNames []string
}

// GetFullName returns the name, as "exit.code" for a field or argument.
func (d *Decl) GetFullName() string {
	if d.Owner == "" {
		return d.Name
	}
	return d.Owner + "." + d.Name
}

// BuildField returns n under the declaration's name, as traces show it.
func (d *Decl) BuildField(n int) machine.Field {
	return machine.Field{Name: d.Name, Value: d.Type.DecodeValue(n)}
}

// GetDomain returns the values that the checker considers. There is none for an
// opaque type, or an int without a check range.
func (d *Decl) GetDomain() (Range, bool) {
	if d.Check != nil && d.Role != Argument {
		return *d.Check, true
	}
	return d.Type.Range, d.Type.IsBounded()
}

// An Event is an input: a request, a fact or a timer's firing.
type Event struct {
	Name  string
	Doc   string
	Pos   Pos
	Index int // events count from zero, and the timers' indexes follow theirs

	Fields  []*Decl
	Arrives *Expr // nil unless the event is a fact
	Fair    *Expr // nil if there is no fairness assumption
	Check   *Expr // nil if the checker always tries it

	// Internal is set if the event can only be raised.
	Internal bool
	// Task is the task whose outcome this is, or nil.
	Task *Task
	// Completes is the state whose `on-done` this stands for, or nil.
	Completes *State
	// Slot is the index of a timer's storage, or of an outcome's task.
	Slot int

	// These apply to a timer.
	Timer           bool
	Duration        time.Duration // the default
	States          []*State      // those that have it under `after` or `every`
	RepeatingStates []*State      // those that have it under `every`
	FormerNames     []string
}

// GetFairnessGroup returns the representative of the events that discharge the same
// fairness assumption: Succeeded for either outcome of a task, and otherwise e.
func (e *Event) GetFairnessGroup() *Event {
	if e.Task != nil {
		return e.Task.Succeeded
	}
	return e
}

// IsFact reports whether the event has an `arrives` condition.
func (e *Event) IsFact() bool { return e.Arrives != nil }

// An Action is something that the machine asks its host to do.
type Action struct {
	Name  string
	Doc   string
	Pos   Pos
	Index int
	Args  []*Decl
}

// A Guard is a condition that the host answers.
type Guard struct {
	Name  string
	Doc   string
	Pos   Pos
	Index int
	Args  []*Decl
}

// A Task is work that the host does on a goroutine while a state is active.
type Task struct {
	Name  string
	Doc   string
	Pos   Pos
	Index int
	Args  []*Decl
	Fair  bool
	// Succeeded has the task's results as its fields, and Failed has `error`.
	Succeeded, Failed *Event
	States            []*State // those that invoke it
}
