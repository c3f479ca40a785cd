package check_test

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
	"github.com/ordain-go/ordain/spec/sim"
)

// transitionSet is a listener that collects the transitions taken.
type transitionSet map[*spec.Transition]bool

func (transitionSet) OnTaskStart(*sim.Machine, *spec.Task)              {}
func (s transitionSet) OnTransition(_ *sim.Machine, t *spec.Transition) { s[t] = true }
func (transitionSet) OnObservation(*sim.Machine, spec.Observation)      {}
func (transitionSet) OnTimerStart(*sim.Machine, *spec.Event)            {}

// replayPath fails unless the interpreter takes the path step for step.
func replayPath(t tester, s *spec.Spec, path []machine.Step, taken transitionSet) *sim.Machine {
	m := sim.New(s)
	m.Listener = taken
	for i, expected := range path {
		if actual, err := m.Apply(expected); err != nil || actual.Refused || actual.Error != "" || actual.String() != expected.String() {
			t.Fatalf("step %d is %s (%v), and the path has %s", i, actual, err, expected)
		}
	}
	return m
}

func TestPathsCoverRandomWalks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := parseSpec(t, removeCheckKeys(spectest.GenerateText().Draw(t, "spec")))
		report, err := check.Spec(t.Context(), s, check.Options{})
		if err != nil {
			t.Fatal(err)
		}
		isStepFailure := func(f check.Failure) bool { return f.Kind == check.Range || f.Kind == check.Loop }
		paths, err := check.FindPaths(t.Context(), s, check.Options{})
		if err != nil {
			t.Fatal(err)
		}
		covered := transitionSet{}
		for _, path := range paths.Cover {
			replayPath(t, s, path, covered)
		}
		for _, p := range s.Properties {
			fails := slices.ContainsFunc(report.Failures, func(f check.Failure) bool { return f.Property == p })
			if path := paths.Witnesses[p]; (path != nil) != (p.Form == spec.Reachable && !fails) || path != nil && !replayPath(t, s, path, transitionSet{}).Holds(p.Cond) {
				t.Fatalf("the witness of %q is %v", p.Title, path)
			}
		}
		if len(s.ListTriggers()) == 0 || slices.ContainsFunc(report.Failures, isStepFailure) {
			return
		}

		randomlyTaken := transitionSet{}
		m := replayPath(t, s, nil, randomlyTaken)
		m.AnswerGuard = func(*spec.Guard) bool { return rapid.Bool().Draw(t, "answer") }
		if _, err := m.Start(spectest.GenerateParams(s).Draw(t, "params")); err != nil {
			t.Fatal(err)
		}
		for _, input := range rapid.SliceOfN(spectest.GenerateInput(s), 40, 40).Draw(t, "inputs") {
			if _, err := m.Apply(machine.Step{Event: input.Event, With: input.With}); err != nil {
				t.Fatal(err)
			}
		}
		for transition := range randomlyTaken {
			if !covered[transition] {
				t.Fatalf("no path takes %v", transition.Rule)
			}
		}
	})
}

func TestFindPathsEnforcesItsLimit(t *testing.T) {
	_, err := check.FindPaths(t.Context(), parseSpec(t, readFile(t, "../../machine/agent/agent.yaml")), check.Options{MaxStates: 2})
	if _, ok := errors.AsType[*check.LimitError](err); !ok {
		t.Errorf("got %v, expected a limit error", err)
	}
}
