package spec

import (
	"github.com/ordain-go/ordain/machine"
)

// DefaultCapacity is the capacity of each queue of a system that sets none.
const DefaultCapacity = 4

// A System is a checked description of several machines and the links between
// them. It does not change once parsed, and goroutines may share it.
type System struct {
	Name string
	Doc  string
	Pos  Pos // of the name
	// Capacity is the maximum number of messages in one queue.
	Capacity int

	Groups []*Group
	// Instances has the members of each group in turn.
	Instances []*Instance
	Links     []*Link
	// Properties has the system's own, and then those of each group's spec.
	Properties []*SystemProperty

	// These give the meaning of the names in Properties.
	Terms        []*Term            // by Decl.Slot
	Observations []GroupObservation // by Observation.Index
	Timers       []GroupTimer       // by Event.Index

	source    *source
	instances map[string]*Instance
}

// FindGroup returns the group with the given name, or nil.
func (s *System) FindGroup(name string) *Group {
	return findFirst(s.Groups, func(g *Group) bool { return g.Name == name })
}

// FindInstance returns the instance with the given ID, or nil.
func (s *System) FindInstance(id string) *Instance { return s.instances[id] }

// ListProperties returns the Property of each of Properties.
func (s *System) ListProperties() []*Property {
	properties := make([]*Property, len(s.Properties))
	for i, p := range s.Properties {
		properties[i] = p.Property
	}
	return properties
}

// Errorf returns an error at a position in the system's file.
func (s *System) Errorf(pos Pos, format string, args ...any) *Error {
	return s.GetIdentity().Errorf(pos, format, args...)
}

// GetIdentity returns an empty spec with the system's name, position and source text, for reporting errors.
func (s *System) GetIdentity() *Spec { return &Spec{Name: s.Name, Pos: s.Pos, source: s.source} }

// A Group is an entry of `instances`: one instance or, with `count`, several identical members.
type Group struct {
	Name  string
	Doc   string
	Pos   Pos
	Index int
	// Spec is not shared with another group, even if both name the same file.
	Spec *Spec
	// HasCount is set if the entry has `count`, so that the IDs of its members have an index.
	HasCount bool
	Members  []*Instance
	// FixedParams has a copy of each param that the system sets, with that value as its default.
	FixedParams []*Decl
	// IsStartedByLink is set if the members do not start with the system.
	IsStartedByLink bool
	// Sender is what `sender` reads in the group's links. Its slot follows those of Spec.Decls.
	Sender *Decl

	linksByAction [][]*Link
	isLinkedEvent []bool
}

// ListLinks returns the links from an action of the group's spec, in file order.
func (g *Group) ListLinks(action *Action) []*Link { return g.linksByAction[action.Index] }

// IsLinked reports whether an event of the group's spec comes through links, and not from the environment.
func (g *Group) IsLinked(event *Event) bool {
	return event.Index < len(g.isLinkedEvent) && g.isLinkedEvent[event.Index]
}

// BuildFixedFields returns the FixedParams that are not opaque, as a start line shows them.
func (g *Group) BuildFixedFields() (fields machine.Fields) {
	for _, d := range g.FixedParams {
		if d.Type.Kind != OpaqueKind {
			fields = append(fields, d.BuildField(d.Default))
		}
	}
	return fields
}

// FindFixedParam returns the entry of FixedParams for param, or nil.
func (g *Group) FindFixedParam(param *Decl) *Decl {
	return findFirst(g.FixedParams, func(d *Decl) bool { return d.Slot == param.Slot })
}

// An Instance is one machine of a system.
type Instance struct {
	// ID is the name in traces: "coordinator", or "participant[0]" in a group with `count`.
	ID     string
	Index  int // in System.Instances
	Group  *Group
	Member int // the index in Group.Members
}

// A Route selects the receivers of a link within their group.
type Route uint8

// The routes.
const (
	RouteAll   Route = iota
	RouteAny         // any one member; for `starts`, one that is not live
	RouteReply       // the sender of the message being handled
	RouteIndex       // the member that Link.MemberIndex gives
)

var routeNames = []string{"all", "any", "reply", "index"}

func (r Route) String() string { return routeNames[r] }

// A Link turns each call of an action into a message, or into the start of an instance.
type Link struct {
	Doc   string
	Pos   Pos
	Index int

	From   *Group
	Action *Action
	To     *Group
	Event  *Event // nil if the link starts an instance

	// Values[i] is the value of Targets[i]: a field of Event, or a param of the started instance.
	// Like MemberIndex, it reads the action's arguments and From.Sender. An enum is passed by name.
	// A field that is not listed has its default, and a param is fixed or free.
	Targets []*Decl
	Values  []*Expr

	Route       Route
	MemberIndex *Expr

	IsLossy, MayDuplicate, IsUnordered bool
}

// IsStart reports whether the link starts an instance.
func (l *Link) IsStart() bool { return l.Event == nil }

// String returns the link as "coordinator.prepare -> participant.prepare" or "supervisor.spawn starts child".
func (l *Link) String() string {
	if l.IsStart() {
		return l.From.Name + "." + l.Action.Name + " starts " + l.To.Name
	}
	return l.From.Name + "." + l.Action.Name + " -> " + l.To.Name + "." + l.Event.Name
}

// BuildEnv returns what the link's expressions read in a call with args, by the given member of From.
func (l *Link) BuildEnv(args machine.Fields, sender int) *Env {
	env := &Env{Values: make([]int, l.From.Sender.Slot+1)}
	for _, d := range l.Action.Args {
		value, _ := args.Get(d.Name)
		env.Values[d.Slot], _ = d.Type.EncodeValue(value)
	}
	env.Values[l.From.Sender.Slot] = sender
	return env
}

// BuildFields returns the values of the Targets that are not opaque. The error is a
// [*machine.RangeError] or a [*machine.OverflowError].
func (l *Link) BuildFields(env *Env) (fields machine.Fields, err error) {
	for i, target := range l.Targets {
		if target.Type.Kind == OpaqueKind {
			continue
		}
		value := l.Values[i]
		n := value.Eval(env)
		if target.Type.IsNumber() {
			if n, err = value.EvalFor(target, env); err != nil {
				return nil, err
			}
		}
		fields = append(fields, machine.Field{Name: target.Name, Value: value.Type.DecodeValue(n)})
	}
	return fields, nil
}

// A SystemProperty is a property whose names refer to [System.Terms], [System.Observations] and [System.Timers].
type SystemProperty struct {
	*Property
	// Each is the group of `for each`, or nil.
	Each *Group
	// Own is the property of Each.Spec that this restates, or nil. It is checked afresh for each started instance.
	Own *Property
}

// A Term is a value that a system's property reads: a part of one instance, or a count of members.
type Term struct {
	// Decl stands for the term in expressions. Its name is the qualified one.
	Decl  *Decl
	Group *Group
	// Value reads one state or declaration of Group.Spec, in the member that `count`,
	// `for each` or the observation selects. It is nil for a count.
	Value *Expr
	// Counted is the condition of a count, over other terms.
	Counted *Expr
}

// A GroupObservation is an observation in any member of a group.
type GroupObservation struct {
	Group *Group
	Observation
}

// A GroupTimer is a timer of a single instance, or of the member that `for each` selects.
type GroupTimer struct {
	Group *Group
	Timer *Event
}

// DescribeObservation returns an observation of a [SystemProperty] as its sentence writes it.
func (s *System) DescribeObservation(observation Observation) string {
	o := s.Observations[observation.Index]
	switch o.Kind {
	case Entered:
		return "enter " + o.Group.Name + "." + o.Group.Spec.States[o.Index].Name
	case Left:
		return "leave " + o.Group.Name + "." + o.Group.Spec.States[o.Index].Name
	}
	return o.Group.Name + "." + o.Group.Spec.DescribeObservation(o.Observation)
}
