package machinetest_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/machinetest"
)

func TestHidden(t *testing.T) {
	suite := newMutantSuite(t, reportMode{}, "    exit: lock\n", "")
	suite.Hidden = []string{"lock"}
	suite.Run(t)

	suite = newMutantSuite(t, reportMode{})
	suite.Hidden = []string{"lock"}
	assertFailure(t, suite.FindDifference(t), startInput+"; open; shut", "Suite.Hidden lists it")
}

func TestFixedParams(t *testing.T) {
	suite := newMutantSuite(t, reportMode{}, "total = fee", "total = 2")
	suite.Params = machine.Fields{machine.Int("fee", 2)}
	suite.Run(t)

	suite = newMutantSuite(t, reportMode{}, "do: receipt", "do: remind")
	suite.Params = machine.Fields{machine.Int("fee", 2)}
	assertFailure(t, suite.FindDifference(t), "(start) fee=2; open; shut; filed")
}

func TestDurations(t *testing.T) {
	suite := newMutantSuite(t, reportMode{}, "idle: 1s", "idle: 7s")
	suite.Durations = map[string]time.Duration{"idle": 7 * time.Second}
	suite.Run(t)
	if len(suite.ListUncoveredRules()) > 0 {
		t.Error(suite.FormatCoverage())
	}
}

func TestCoverage(t *testing.T) {
	fixed := newMutantSuite(t, reportMode{})
	assertContains(t, fixed.FormatCoverage(), "0 of 6 transitions taken")
	// With the default durations, `idle` always expires before `nag`.
	fixed.Run(t)
	if actual, expected := fixed.FormatCoverage(), "5 of 6 transitions taken\ntill.yaml:40: never taken: nag in serving"; !strings.HasPrefix(actual, expected) || len(fixed.ListUncoveredRules()) != 1 {
		t.Errorf("got %q, expected %q", actual, expected)
	}

	configurable := newMutantSuite(t, reportMode{callsDuration: true})
	if configurable.Paths(t); len(configurable.ListUncoveredRules()) > 0 {
		t.Error(configurable.FormatCoverage())
	}
}

func TestWaitsEndBeforeAtAndAfterDeadline(t *testing.T) {
	seen := map[time.Duration]bool{}
	newAlteredSuite(t, func(_ *machinetest.Recorder, s *machinetest.System) {
		var opened time.Time
		for name, deliver := range s.Events {
			s.Events[name] = func(with machinetest.Values) {
				if name == "open" {
					opened = time.Now()
				}
				seen[time.Since(opened)] = true
				deliver(with)
			}
		}
	}).Conformance(t)
	for _, expected := range []time.Duration{999 * time.Millisecond, time.Second, 1001 * time.Millisecond} {
		if !seen[expected] {
			t.Errorf("no event was delivered %v after the timer was armed", expected)
		}
	}
}

func TestOnlyValidEventsAreGenerated(t *testing.T) {
	newMutantSuite(t, reportMode{strict: true}).Conformance(t)
}

func TestTerminatingFactIsDeliveredOnce(t *testing.T) {
	s := parseSpec(t, `
machine: child
events: {exit: {arrives: running}, poke: }
actions: {publish: }
initial: running
states:
  running: {on: {exit: gone, poke: ignore}}
  gone: {final: true, entry: publish}
`)
	(&machinetest.Suite{Spec: s, New: func(r *machinetest.Recorder) machinetest.System {
		exited := make(chan struct{})
		return machinetest.System{Events: machinetest.Events{
			"exit": func(machinetest.Values) { close(exited); r.Action("publish") },
			"poke": func(machinetest.Values) {},
		}}
	}}).Concurrent(t)
}
