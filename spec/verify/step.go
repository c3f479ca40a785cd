package verify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// A stepRecord has what a model did in its latest step.
type stepRecord struct {
	taken        []*spec.Transition
	observations []attributedObservation
}

// An attributedObservation has the rule that caused it, which is nil in a start.
type attributedObservation struct {
	spec.Observation
	rule *spec.Rule
}

func (r *stepRecord) beginStep() { r.taken, r.observations = r.taken[:0], r.observations[:0] }

func (r *stepRecord) addTransition(t *spec.Transition) { r.taken = append(r.taken, t) }

func (r *stepRecord) addObservation(m *sim.Machine, observation spec.Observation) {
	var rule *spec.Rule
	if t := m.GetTransition(); t != nil && t.Rule != nil {
		rule = t.Rule
	} else if last := len(r.observations) - 1; last >= 0 {
		rule = r.observations[last].rule // a region's entry continues the preceding rule
	}
	r.observations = append(r.observations, attributedObservation{observation, rule})
}

// listStates returns the states of s that the step exited or entered, according to kind, in order.
func (r *stepRecord) listStates(s *spec.Spec, kind spec.ObservationKind) (states []*spec.State) {
	for _, o := range r.observations {
		if o.Kind == kind {
			states = append(states, s.States[o.Index])
		}
	}
	return states
}

// getFirstAndLastRule returns the first and the last rule of the step, if it took any.
func (r *stepRecord) getFirstAndLastRule() (first, last *spec.Rule) {
	for _, t := range r.taken {
		first, last = cmp.Or(first, t.Rule), t.Rule
	}
	return first, last
}

// findStepFailure checks actual against expected, the recorded step of a model of s. It checks no property.
func (r *stepRecord) findStepFailure(s *spec.Spec, expected, actual *machine.Step) *Failure {
	if actual.Error != "" {
		_, last := r.getFirstAndLastRule()
		return &Failure{Kind: StepFailed, Message: fmt.Sprintf("the step failed: %.200q", actual.Error), Rule: last, ActionIndex: -1}
	}
	if actual.Restored {
		// Restoring under a changed spec enters new regions, from a configuration that the trace lacks.
		expected.Guards, expected.Actions, expected.Args = actual.Guards, actual.Actions, actual.Args
	}
	if err := compareSteps(expected, actual); err != nil {
		return &Failure{Kind: StepMismatch, Message: err.Error(), Rule: r.findMismatchRule(s, expected, actual), ActionIndex: -1}
	}
	if expected.Refused && expected.Reason != machine.Ended && expected.Reason != machine.NotStarted && s.FindEvent(expected.Event).IsFact() {
		message := fmt.Sprintf("the fact `%s` was refused in `%s` (%s): the host violated an assumption of the spec, or the spec lacks a handler",
			expected.Input(), expected.FormatState(), expected.Reason)
		return &Failure{Kind: FactRefused, Message: message, ActionIndex: -1}
	}
	return nil
}

func newViolationFailure(v monitor.Violation, message string) *Failure {
	return &Failure{Kind: PropertyViolated, Message: message, Property: v.Property, Rule: v.Rule, ActionIndex: v.Call}
}

// newPendingFailure reports a `leads to` that is pending after the end that ending describes.
func (r *stepRecord) newPendingFailure(ending string, p *spec.Property) *Failure {
	_, last := r.getFirstAndLastRule()
	return &Failure{Kind: PropertyViolated, Message: fmt.Sprintf("%s with `%s` still pending", ending, p.B.Text), Property: p, Rule: last, ActionIndex: -1}
}

// maxRecentSteps is the number of steps before the failing one in Failure.Recent.
const maxRecentSteps = 5

// recentSteps is a ring buffer. The next index is stepCount % maxRecentSteps.
type recentSteps struct {
	stepCount int
	steps     []machine.Step
}

// addStep records expected. It returns f, which may be nil, with the earlier steps and actual.
func (r *recentSteps) addStep(expected, actual *machine.Step, f *Failure) (err error) {
	oldest := r.stepCount % maxRecentSteps
	if f != nil {
		f.ID, f.Recent = actual.ID, slices.Concat(r.steps[oldest:], r.steps[:oldest], []machine.Step{*actual})
		err = f
	}
	if len(r.steps) < maxRecentSteps {
		r.steps = append(r.steps, *expected)
	} else {
		r.steps[oldest] = *expected
	}
	r.stepCount++
	return err
}
