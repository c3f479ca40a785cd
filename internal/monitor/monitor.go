package monitor

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// A Monitor checks the properties of one run. Make it the interpreter's
// Listener, and call [Monitor.EndStep] after each step.
type Monitor struct {
	sim.NopListener
	*clauseTable
	states []int // by clause

	// These describe the running step.
	startedTimers []int
	callCount     int
	violations    []Violation
}

// clauseTable is the part of a monitor that its clones share.
type clauseTable struct {
	spec          *spec.Spec
	triggers      []*spec.Event
	clauses       []Clause
	firstClauses  []int // each property's first clause, and one past the last
	subscriptions [spec.Left + 1][][]Subscription
}

// New returns a monitor for a run that has not started.
func New(s *spec.Spec) *Monitor {
	table := &clauseTable{spec: s, triggers: s.ListTriggers(), firstClauses: []int{0}}
	for _, p := range s.Properties {
		table.clauses = append(table.clauses, ListClauses(p)...)
		table.firstClauses = append(table.firstClauses, len(table.clauses))
	}
	for kind := range table.subscriptions {
		table.subscriptions[kind] = make([][]Subscription, max(len(table.triggers), len(s.Actions), len(s.States)))
	}
	for observation, subscriptions := range ListSubscriptions(s.Properties) {
		table.subscriptions[observation.Kind][observation.Index] = subscriptions
	}
	return &Monitor{clauseTable: table, states: make([]int, len(table.clauses))}
}

// Clone returns an independent copy, between steps. It is cheaper than New.
func (m *Monitor) Clone() *Monitor {
	return &Monitor{clauseTable: m.clauseTable, states: slices.Clone(m.states)}
}

// Reset prepares the monitor, between steps, for a new run.
func (m *Monitor) Reset() { clear(m.states) }

// Resume sets each `A before B` clause to SawA, because events before the snapshot
// are unknown. Other clauses keep their initial state.
func (m *Monitor) Resume() {
	for i, clause := range m.clauses {
		if clause.Property.Form == spec.Before {
			m.states[i] = SawA
		}
	}
}

// ContinueFrom takes over the states of a monitor of the same properties, as an earlier version of the spec has them.
func (m *Monitor) ContinueFrom(earlier *Monitor) { copy(m.states, earlier.states) }

// AbsentTimer stands, under `within`, for a timer that an earlier version of the spec lacks. It is never armed.
var AbsentTimer = &spec.Event{Index: -1}

// OnTimerStart records that the running step started a timer.
func (m *Monitor) OnTimerStart(_ *sim.Machine, timer *spec.Event) {
	if !slices.Contains(m.startedTimers, timer.Index) {
		m.startedTimers = append(m.startedTimers, timer.Index)
	}
}

// OnObservation checks an observation, with conditions read from the machine as it is now.
func (m *Monitor) OnObservation(instance *sim.Machine, observation spec.Observation) {
	for _, subscription := range m.subscriptions[observation.Kind][observation.Index] {
		var roles Roles
		for _, condition := range subscription.Conditions {
			if instance.Holds(condition.While) {
				roles |= condition.Role
			}
		}
		for i := m.firstClauses[subscription.Property]; i < m.firstClauses[subscription.Property+1]; i++ {
			var ok bool
			if m.states[i], ok = m.clauses[i].OnObservation(m.states[i], roles); !ok {
				m.addViolation(instance, Violation{Clause: m.clauses[i], Observation: new(observation)})
			}
		}
	}
	if observation.Kind == spec.Called {
		m.callCount++
	}
}

// EndStep checks the stable state that the machine has reached, and returns the
// first violation of each property in the step. A step that failed has none.
func (m *Monitor) EndStep(instance *sim.Machine) []Violation {
	getTimerStatus := func(timer int) TimerStatus {
		return NewTimerStatus(timer != AbsentTimer.Index && instance.IsArmed(m.triggers[timer]), slices.Contains(m.startedTimers, timer))
	}
	for i, clause := range m.clauses {
		var ok bool
		if m.states[i], ok = clause.OnStepEnd(m.states[i], getTimerStatus); !ok {
			m.addViolation(instance, Violation{Clause: clause})
		}
	}
	for _, p := range m.spec.Properties {
		if p.Form == spec.Always && !instance.Holds(p.Cond) {
			m.addViolation(instance, Violation{Clause: Clause{Property: p}})
		}
	}
	violations := m.violations
	m.startedTimers, m.callCount, m.violations = m.startedTimers[:0], 0, nil
	if instance.Err() != nil {
		return nil
	}
	return violations
}

func (m *Monitor) addViolation(instance *sim.Machine, v Violation) {
	if slices.ContainsFunc(m.violations, func(earlier Violation) bool { return earlier.Property == v.Property }) {
		return
	}
	v.Call, v.names = -1, m.spec
	if t := instance.GetTransition(); t != nil {
		v.Rule = t.Rule
	}
	if v.Observation != nil && v.Observation.Kind == spec.Called {
		v.Call = m.callCount
	}
	m.violations = append(m.violations, v)
}

// ListPendingObligations returns the `leads to` properties with an A that no B has followed yet.
func (m *Monitor) ListPendingObligations() (pending []*spec.Property) {
	for i, p := range m.spec.Properties {
		if p.Form == spec.LeadsTo && m.states[m.firstClauses[i]] != initialState {
			pending = append(pending, p)
		}
	}
	return pending
}
