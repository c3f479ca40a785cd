package machinetest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// An exercise is the set of a property's parts that have occurred in a run.
type exercise uint8

const (
	// triggered means that the property has applied, so that the system could have violated it.
	triggered exercise = 1 << iota
	// modelDidForbidden and systemDidForbidden mean that an observation which the property
	// forbids at some times has occurred at any time.
	modelDidForbidden
	systemDidForbidden
)

// A propertySubject is what a property refers to. The methods that a candidate calls accept nil.
type propertySubject struct {
	property *spec.Property
	// trigger is the pattern without which the property holds vacuously. For `never B while
	// COND`, triggerCondition takes its role. With neither, every run exercises the property.
	trigger          *spec.Pattern
	triggerCondition *spec.Expr
	forbidden        []spec.Observation

	observations []spec.Observation
	events       []string
	// states are those of `enter`, `leave`, `always` and `reachable`. A `while` reads the model's.
	states []*spec.State
}

func newPropertySubject(s *spec.Spec, p *spec.Property) *propertySubject {
	subject := &propertySubject{property: p, trigger: p.A, states: appendTestedStates(nil, p.Cond)}
	switch p.Form {
	case spec.Before:
		subject.trigger = p.B
	case spec.NeverAfter:
		subject.forbidden = p.B.Any
	case spec.Never:
		subject.forbidden = p.B.Any
		// A condition on the observation's own fields is never true in a correct system.
		if p.B.While != nil && !slices.ContainsFunc(p.B.While.ListReads(), func(d *spec.Decl) bool { return d.Owner != "" }) {
			subject.triggerCondition = p.B.While
		}
	default:
	}
	for _, pattern := range p.ListPatterns() {
		subject.observations = append(subject.observations, pattern.Any...)
	}
	for _, observation := range subject.observations {
		switch observation.Kind {
		case spec.Received:
			subject.events = append(subject.events, s.DescribeObservation(observation))
		case spec.Entered, spec.Left:
			subject.states = append(subject.states, s.States[observation.Index])
		case spec.Called:
		}
	}
	return subject
}

func appendTestedStates(states []*spec.State, condition *spec.Expr) []*spec.State {
	if condition == nil {
		return states
	}
	if condition.State != nil {
		states = append(states, condition.State)
	}
	return appendTestedStates(appendTestedStates(states, condition.X), condition.Y)
}

func (s *propertySubject) isForbidden(observation spec.Observation) bool {
	return s != nil && slices.Contains(s.forbidden, observation)
}

// classifyObservation returns what an observation of the system exercises.
func (s *propertySubject) classifyObservation(model *sim.Machine, observation spec.Observation) exercise {
	result := s.classifyState(model)
	if s.isForbidden(observation) {
		result |= systemDidForbidden
	}
	if s != nil && s.trigger != nil && slices.Contains(s.trigger.Any, observation) && model.Holds(s.trigger.While) {
		result |= triggered
	}
	return result
}

// classifyState returns what the model's current state exercises.
func (s *propertySubject) classifyState(model *sim.Machine) exercise {
	if s != nil && s.trigger == nil && model.Holds(s.triggerCondition) {
		return triggered
	}
	return 0
}

// evidence is what the passing runs have shown about one property. The methods that a run calls accept nil.
type evidence struct {
	*propertySubject
	suite *Suite

	runCount, exercisedRunCount int
	exercise                    exercise // of all runs

	// These describe the adapter.
	reportsSteps, reportsState, reportsRefusal bool
	// undecidedState is one of states that a result of System.State neither implied nor excluded.
	undecidedState *spec.State
}

func newEvidence(s *Suite, p *spec.Property) *evidence {
	return &evidence{propertySubject: newPropertySubject(s.Spec, p), suite: s}
}

func (e *evidence) recordRun(r *run) {
	if e == nil {
		return
	}
	e.reportsSteps, e.reportsState = r.reportsSteps, r.system.State != nil
	e.reportsRefusal = slices.ContainsFunc(e.events, func(name string) bool { return r.system.Requests[name] != nil })
	if e.runCount++; r.inconclusive {
		return
	}
	common := r.candidates[0].exercise
	for _, c := range r.candidates[1:] {
		common &= c.exercise
	}
	if e.exercise |= common; common&triggered != 0 {
		e.exercisedRunCount++
	}
}

func (e *evidence) recordStates(reported []*spec.State) {
	if e == nil || reported == nil {
		return
	}
	for _, state := range e.states {
		if !slices.ContainsFunc(reported, func(r *spec.State) bool { return state.Contains(r) || !state.CanBeActiveWith(r) }) {
			e.undecidedState = state
		}
	}
}

// explainInsufficiency returns why the runs are no evidence for the property, or "".
func (e *evidence) explainInsufficiency() string {
	if reason := e.explainUnobservable(); reason != "" {
		return reason
	}
	switch {
	case e.exercisedRunCount == 0 && e.trigger != nil:
		return fmt.Sprintf("not exercised: `%s` happened in none of %d runs", e.trigger.Text, e.runCount)
	case e.exercisedRunCount == 0 && e.triggerCondition != nil:
		return fmt.Sprintf("not exercised: `%s` was true in none of %d runs", e.triggerCondition, e.runCount)
	case e.exercisedRunCount == 0:
		return fmt.Sprintf("not exercised: none of %d runs was conclusive", e.runCount)
	case e.exercise&(modelDidForbidden|systemDidForbidden) == modelDidForbidden:
		return fmt.Sprintf("not exercised: in %d runs the system never reported `%s`, even where the spec has it", e.runCount, e.suite.Spec.DescribeObservation(e.forbidden[0]))
	}
	return ""
}

// explainUnobservable returns why the adapter cannot observe the property, or "".
func (e *evidence) explainUnobservable() string {
	if e.reportsSteps {
		return ""
	}
	s, hasOutput := e.suite.Spec, e.reportsRefusal || e.states != nil
	for _, observation := range e.observations {
		switch name := s.DescribeObservation(observation); {
		case observation.Kind == spec.Called && e.suite.hidden[observation.Index]:
			return fmt.Sprintf("not observable: Suite.Hidden lists the action `%s`", name)
		case observation.Kind == spec.Called:
			hasOutput = true
		case observation.Kind == spec.Received && s.FindEvent(name).Internal:
			return fmt.Sprintf("not observable: `%s` is an internal event, and the system does not report steps to Recorder.Observe", name)
		}
	}
	for _, d := range e.property.Cond.ListReads() {
		if slices.Contains(s.Vars, d) {
			return fmt.Sprintf("not observable: `%s` is a var, and the system does not report steps to Recorder.Observe", d.Name)
		}
	}
	switch {
	case e.states != nil && !e.reportsState:
		return fmt.Sprintf("not observable: `%s` is a state, and System.State is nil", e.states[0].Name)
	case e.undecidedState != nil:
		return fmt.Sprintf("not observable: the results of System.State do not show whether `%s` is active", e.undecidedState.Name)
	case !hasOutput:
		return "not observable: the property names no action, no state and no event of System.Requests"
	}
	return ""
}

// requireOutput fails the test if the system has reported nothing, since one that does
// nothing would then pass. So that this is no matter of chance, it first runs the covering paths.
func (s *Suite) requireOutput(t *testing.T) {
	t.Helper()
	if t.Failed() || s.hasOutput.Load() {
		return
	}
	search := s.newFailureSearch(t, nil)
	if paths, err := s.findPaths(t); err == nil {
		for _, path := range paths.Cover {
			search.runPath(path, nil, (*run).extendPath)
		}
	}
	if !s.hasOutput.Load() {
		t.Error("machinetest: the system reported no action, task, refusal or change of state in any run, so nothing was tested; " +
			"call Recorder.Action, or set System.State or System.Requests")
	}
}
