package monitor

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// A SystemReader gives the present values of a system's instances.
type SystemReader interface {
	// ReadTerm returns the value of a term that is not a count.
	ReadTerm(instance *spec.Instance, term *spec.Term) int
	GetTimerStatus(instance *spec.Instance, timer *spec.Event) TimerStatus
	HasStarted(instance *spec.Instance) bool
	HasEnded(instance *spec.Instance) bool
}

// A Subject is a property of a system or, under `for each`, that property for one member.
type Subject struct {
	Property int // in System.Properties
	Member   *spec.Instance
}

// A SystemClause is a clause of one subject. It has one monitor state.
type SystemClause struct {
	Clause
	Subject
}

// A SystemViolation is a violation of one subject.
type SystemViolation struct {
	SystemClause
	// Observation indexes System.Observations. It is nil if the stable state is the violation.
	Observation *spec.Observation
}

// A SystemEvaluator applies a system's properties to monitor states that its caller holds, one for each of Clauses.
type SystemEvaluator struct {
	Clauses []SystemClause
	// Violations has those found since the caller last truncated it, and
	// Responses the first clause of each `leads to` whose B has happened.
	Violations []SystemViolation
	Responses  []int
	// SeenRoles has, by property, the roles that any observation has had.
	SeenRoles []Roles

	system        *spec.System
	reader        SystemReader
	firstClauses  []int // by property
	subscriptions [][]Subscription
	// endClauses has those with a test at the end of a step, and ownClauses, by instance, those that its start resets.
	endClauses []int
	ownClauses [][]int
	indexes    map[spec.GroupObservation]int

	env      spec.Env
	selected []*spec.Instance // by Group.Index
}

// NewSystemEvaluator returns an evaluator that reads the instances through reader.
func NewSystemEvaluator(system *spec.System, reader SystemReader) *SystemEvaluator {
	e := &SystemEvaluator{
		system: system, reader: reader, SeenRoles: make([]Roles, len(system.Properties)),
		subscriptions: make([][]Subscription, len(system.Observations)), ownClauses: make([][]int, len(system.Instances)),
		indexes: map[spec.GroupObservation]int{}, env: spec.Env{Values: make([]int, len(system.Terms))},
	}
	for _, group := range system.Groups {
		e.selected = append(e.selected, group.Members[0])
	}
	for index, observation := range system.Observations {
		e.indexes[observation] = index
	}
	for index, p := range system.Properties {
		e.firstClauses = append(e.firstClauses, len(e.Clauses))
		for _, member := range ListSubjectMembers(p) {
			for _, clause := range ListClauses(p.Property) {
				e.addClause(p, SystemClause{clause, Subject{index, member}})
			}
		}
	}
	for observation, subscriptions := range ListSubscriptions(system.ListProperties()) {
		e.subscriptions[observation.Index] = subscriptions
	}
	return e
}

var noMember = []*spec.Instance{nil}

// ListSubjectMembers returns the members of a property's `for each`, or else one nil.
func ListSubjectMembers(p *spec.SystemProperty) []*spec.Instance {
	if p.Each == nil {
		return noMember
	}
	return p.Each.Members
}

func (e *SystemEvaluator) addClause(p *spec.SystemProperty, clause SystemClause) {
	isRestartable := p.Own != nil && p.Each.IsStartedByLink
	if isRestartable {
		e.ownClauses[clause.Member.Index] = append(e.ownClauses[clause.Member.Index], len(e.Clauses))
	}
	if p.Within != nil || isRestartable && p.Form == spec.LeadsTo {
		e.endClauses = append(e.endClauses, len(e.Clauses))
	}
	e.Clauses = append(e.Clauses, clause)
}

// FindObservation returns the index in System.Observations, and false if no property mentions the observation.
func (e *SystemEvaluator) FindObservation(group *spec.Group, observation spec.Observation) (int, bool) {
	index, ok := e.indexes[spec.GroupObservation{Group: group, Observation: observation}]
	return index, ok
}

// FindFirstClause returns the index of a subject's first clause.
func (e *SystemEvaluator) FindFirstClause(subject Subject) int {
	if subject.Member == nil {
		return e.firstClauses[subject.Property]
	}
	return e.firstClauses[subject.Property] + subject.Member.Member*(1+len(e.system.Properties[subject.Property].Within))
}

// ResetInstance clears the states of an instance's own properties, as it starts.
func (e *SystemEvaluator) ResetInstance(states []uint32, instance *spec.Instance) {
	for _, index := range e.ownClauses[instance.Index] {
		states[index] = initialState
	}
}

// Observe applies the observation with the given index, in instance.
func (e *SystemEvaluator) Observe(states []uint32, instance *spec.Instance, observation int) {
	for _, subscription := range e.subscriptions[observation] {
		p := e.system.Properties[subscription.Property]
		members := ListSubjectMembers(p)
		if p.Each == instance.Group {
			members = members[instance.Member:][:1]
		}
		for _, member := range members {
			e.selectMember(member)
			e.selectMember(instance)
			var roles Roles
			for _, condition := range subscription.Conditions {
				if e.holds(condition.While) {
					roles |= condition.Role
				}
			}
			e.applyRoles(states, Subject{subscription.Property, member}, roles, observation)
		}
	}
}

func (e *SystemEvaluator) applyRoles(states []uint32, subject Subject, roles Roles, observation int) {
	p, first := e.system.Properties[subject.Property], e.FindFirstClause(subject)
	if e.SeenRoles[subject.Property] |= roles; roles&B != 0 && p.Form == spec.LeadsTo {
		e.Responses = append(e.Responses, first)
	}
	for i := first; i <= first+len(p.Within); i++ {
		next, ok := e.Clauses[i].OnObservation(int(states[i]), roles)
		if states[i] = uint32(next); !ok {
			e.Violations = append(e.Violations, SystemViolation{e.Clauses[i], &spec.Observation{Kind: e.system.Observations[observation].Kind, Index: observation}})
		}
	}
}

// HasEndTests reports whether EndStep can do anything.
func (e *SystemEvaluator) HasEndTests() bool { return len(e.endClauses) > 0 }

// EndStep applies the end of a step to the clauses. An instance that a link
// starts violates its own `leads to` by ending with it pending.
func (e *SystemEvaluator) EndStep(states []uint32) {
	for _, i := range e.endClauses {
		if states[i] == initialState {
			continue
		}
		clause := e.Clauses[i]
		e.selectMember(clause.Member)
		next, ok := clause.OnStepEnd(int(states[i]), e.getTimerStatus)
		if states[i] = uint32(next); !ok || clause.Clause.Property.Within == nil && e.reader.HasEnded(clause.Member) {
			e.Violations = append(e.Violations, SystemViolation{SystemClause: clause})
		}
	}
}

func (e *SystemEvaluator) getTimerStatus(index int) TimerStatus {
	timer := e.system.Timers[index]
	return e.reader.GetTimerStatus(e.selected[timer.Group.Index], timer.Timer)
}

// IsDecisive reports whether the present stable state violates an `always`, or satisfies a `reachable`.
func (e *SystemEvaluator) IsDecisive(subject Subject) bool {
	p := e.system.Properties[subject.Property]
	if p.Own != nil && !e.reader.HasStarted(subject.Member) {
		return false
	}
	e.selectMember(subject.Member)
	return e.holds(p.Cond) == (p.Form == spec.Reachable)
}

func (e *SystemEvaluator) selectMember(member *spec.Instance) {
	if member != nil {
		e.selected[member.Group.Index] = member
	}
}

func (e *SystemEvaluator) holds(condition *spec.Expr) bool {
	e.loadTerms(condition)
	return condition.Holds(&e.env)
}

// loadTerms puts the value of each term of x in e.env.
func (e *SystemEvaluator) loadTerms(x *spec.Expr) {
	for ; x != nil && x.Op != spec.Read; x = x.Y {
		e.loadTerms(x.X)
	}
	if x == nil {
		return
	}
	term := e.system.Terms[x.Decl.Slot]
	selected := &e.selected[term.Group.Index]
	if term.Counted == nil {
		e.env.Values[x.Decl.Slot] = e.reader.ReadTerm(*selected, term)
		return
	}
	outer, count := *selected, 0
	for _, *selected = range term.Group.Members {
		if e.holds(term.Counted) {
			count++
		}
	}
	*selected, e.env.Values[x.Decl.Slot] = outer, count
}

// ListPendingSubjects returns the `leads to` subjects with an A that no B has followed yet.
func (e *SystemEvaluator) ListPendingSubjects(states []uint32) (pending []Subject) {
	for i, clause := range e.Clauses {
		if clause.Clause.Property.Form == spec.LeadsTo && states[i] != initialState {
			pending = append(pending, clause.Subject)
		}
	}
	return slices.Compact(pending)
}
