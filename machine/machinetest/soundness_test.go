package machinetest_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/machinetest"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

var specCount = flag.Int("specs", 4, "how many random specs to try for false positives")

var reportModes = map[string]reportMode{
	"actions":                {},
	"actions, with Duration": {callsDuration: true},
	"steps":                  {steps: true},
	"steps, with Duration":   {steps: true, callsDuration: true},
}

func TestNoFalsePositives(t *testing.T) {
	for seed, found := 0, 0; found < *specCount; seed++ {
		text := spectest.GenerateText().Example(seed)
		s := parseSpec(t, text)
		report, err := check.Spec(t.Context(), s, check.Options{})
		if err != nil {
			t.Fatal(err)
		}
		// Random properties are often false, so keep only the proved ones.
		s.Properties = slices.DeleteFunc(s.Properties, func(p *spec.Property) bool {
			return slices.ContainsFunc(report.Failures, func(f check.Failure) bool { return f.Property == p })
		})
		if report, err = check.Spec(t.Context(), s, check.Options{}); err != nil || !report.HasPassed() || report.States < 4 || found%3 != 0 && len(s.Tasks)+len(s.Guards) == 0 {
			continue
		}
		if !hasReachableAction(t, s) { // a system that reports nothing fails
			continue
		}
		// In every second spec, all timers have the same duration.
		if found++; found%2 == 0 {
			for _, timer := range s.Timers {
				timer.Duration = time.Second
			}
		}
		for name, mode := range reportModes {
			if !t.Run(fmt.Sprint(seed, " ", name), (&machinetest.Suite{Spec: s, Serialized: true, New: newInterpretedFactory(s, mode)}).Run) {
				t.Fatal(text)
			}
		}
		mode := reportMode{callsDuration: true, queries: true, timerOffset: time.Duration(found%3-1) * time.Millisecond}
		if !t.Run(fmt.Sprint(seed, " queries"), (&machinetest.Suite{Spec: s, Serialized: true, New: newInterpretedFactory(s, mode), Tolerance: time.Millisecond}).Run) {
			t.Fatal(text)
		}
	}
}

func hasReachableAction(t *testing.T, s *spec.Spec) bool {
	paths, err := check.FindPaths(t.Context(), s, check.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return slices.ContainsFunc(slices.Concat(paths.Cover...), func(step machine.Step) bool { return len(step.Actions) > 0 })
}

func TestTiedTimersMayFireInEitherOrder(t *testing.T) {
	s := loadTillSpec(t, "nag: 5s", "nag: 1s")
	for name, mode := range reportModes {
		t.Run(name, (&machinetest.Suite{Spec: s, Serialized: true, New: newInterpretedFactory(s, mode)}).Run)
	}
}

// Unless equal candidates are merged, their count doubles at each tie and the run is inconclusive.
func TestRepeatedTiesRemainConclusive(t *testing.T) {
	s := parseSpec(t, `
machine: clocks
timers: {tick: 1s, tock: 1s, period: 2s}
events: {poke: }
actions: {beat: }
initial: going
states:
  going:
    on: {poke: {do: beat}}
    after: {tick: {do: beat}, tock: {do: beat}, period: going}
properties:
  a poke is answered: poke leads to beat
`)
	suite := &machinetest.Suite{Spec: s, Serialized: true, New: newInterpretedFactory(s, reportMode{})}
	suite.Properties(t)
	if actual, expected := suite.FormatCoverage(), "4 of 4 transitions taken"; actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestPropertiesAllowOtherActionsThanTheSpecs(t *testing.T) {
	replacement := []string{"leads to lock within", "leads to lock or remind within"}
	suite := &machinetest.Suite{Spec: loadTillSpec(t, replacement...), Serialized: true, New: newInterpretedFactory(loadTillSpec(t, "exit: lock", "exit: remind"), reportMode{})}
	suite.Properties(t)
	assertFailure(t, suite.FindDifference(t), "(start) fee=0; open; shut", "spec: lock", "system: remind")
}

func TestGoroutinesMayExitDuringGracePeriod(t *testing.T) {
	newAlteredSuite(t, func(r *machinetest.Recorder, _ *machinetest.System) {
		go func() {
			<-r.Context().Done()
			time.Sleep(time.Second)
		}()
	}).Conformance(t)
}
