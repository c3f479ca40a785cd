// Package monitor defines the semantics of a spec's properties over a run.
//
// A [Monitor] checks one run of the interpreter. The checker applies the same
// [Clause]s to every run at once.
package monitor

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// Roles says which parts of a property's sentence an observation matches.
type Roles uint8

// The roles, named as in [spec.Property].
const (
	A Roles = 1 << iota
	B
	Reset
)

// A TimerStatus is the condition of a timer at the end of a step.
type TimerStatus uint8

// The conditions of a timer.
const (
	TimerStopped   TimerStatus = iota
	TimerRunning               // armed before this step
	TimerRestarted             // armed in this step
)

// NewTimerStatus returns the status of a timer at the end of a step.
func NewTimerStatus(isArmed, wasStartedInStep bool) TimerStatus {
	switch {
	case !isArmed:
		return TimerStopped
	case wasStartedInStep:
		return TimerRestarted
	}
	return TimerRunning
}

// A Clause is a property, or a part of one, whose monitor state is one small
// number that starts at zero.
//
// `leads to ... within` has one clause that requires some timer to be armed,
// and one for each timer, which forbids restarting it. Separate clauses keep
// the number of monitor states a sum, not a product.
type Clause struct {
	Property *spec.Property
	Timer    *spec.Event
}

// The states of a clause. `at most` counts instead.
const (
	initialState = iota
	// SawA: an A has happened, and no Reset or matching B has followed.
	SawA
	sawTimer // and the clause's timer has since been armed in a stable state
)

// ListClauses returns the clauses of p. `always` and `reachable` have none,
// since they are predicates on one stable state.
func ListClauses(p *spec.Property) []Clause {
	if p.Cond != nil {
		return nil
	}
	clauses := []Clause{{Property: p}}
	for _, timer := range p.Within {
		clauses = append(clauses, Clause{p, timer})
	}
	return clauses
}

// CountStates returns the number of monitor states.
func (c Clause) CountStates() int {
	switch {
	case c.Property.Form == spec.Never:
		return initialState + 1
	case c.Property.Form == spec.AtMost:
		return c.Property.Limit + 1
	case c.Timer != nil:
		return sawTimer + 1
	}
	return SawA + 1
}

// OnObservation returns the state after an observation, and false if that violates
// the clause. The roles apply in the order B, Reset, A, even after a violation, so
// that the remainder of the run is checked correctly.
func (c Clause) OnObservation(state int, roles Roles) (next int, ok bool) {
	form := c.Property.Form
	forbidsB := form == spec.Never || form == spec.Before && state == initialState || form == spec.NeverAfter && state == SawA
	ok = roles&B == 0 || !forbidsB
	if roles&Reset != 0 || roles&B != 0 && form == spec.LeadsTo {
		state = initialState
	}
	switch {
	case roles&A == 0:
		return state, ok
	case form != spec.AtMost:
		return max(state, SawA), ok
	case state == c.Property.Limit:
		return state, false
	}
	return state + 1, true
}

// OnStepEnd returns the state at the end of a step, given the status of each timer
// by Event.Index, and false if that violates the clause.
func (c Clause) OnStepEnd(state int, getTimerStatus func(timer int) TimerStatus) (next int, ok bool) {
	if state == initialState || c.Property.Within == nil {
		return state, true
	}
	if c.Timer == nil {
		return state, slices.ContainsFunc(c.Property.Within, func(t *spec.Event) bool { return getTimerStatus(t.Index) != TimerStopped })
	}
	status := getTimerStatus(c.Timer.Index)
	if status == TimerStopped {
		return state, true
	}
	return sawTimer, state != sawTimer || status != TimerRestarted
}

// A Subscription lists the roles that one observation can have in one property.
type Subscription struct {
	Property   int // an index in the list of properties
	Conditions []RoleCondition
}

// A RoleCondition gives an observation a role, if its condition holds at that moment.
type RoleCondition struct {
	Role  Roles
	While *spec.Expr
}

// ListSubscriptions returns, for each observation, the properties that mention it.
func ListSubscriptions(properties []*spec.Property) map[spec.Observation][]Subscription {
	subscriptions := map[spec.Observation][]Subscription{}
	for i, p := range properties {
		for bit, pattern := range []*spec.Pattern{p.A, p.B, p.Reset} {
			if pattern == nil {
				continue
			}
			for _, observation := range pattern.Any {
				list := subscriptions[observation]
				if len(list) == 0 || list[len(list)-1].Property != i {
					list = append(list, Subscription{Property: i})
				}
				last := &list[len(list)-1]
				last.Conditions = append(last.Conditions, RoleCondition{1 << bit, pattern.While})
				subscriptions[observation] = list
			}
		}
	}
	return subscriptions
}
