package machinetest_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine/machinetest"
)

const breakerSpec = `
machine: breaker
timers: {timeout: 1s}
events: {trip: , retire: }
initial: active
states:
  active:
    initial: closed
    on: {retire: retired}
    states:
      closed: {on: {trip: open}}
      open: {after: {timeout: closed}}
  retired: {final: true}
properties:
  it closes again: enter open leads to enter closed or retire within timeout
  it retires once: retire at most once
`

// A lazyBreaker implements breakerSpec with no timer: each call checks the deadline.
type lazyBreaker struct {
	timeout time.Duration
	// These are faults.
	tripIgnoresDeadline, acceptsAfterRetiring, refusesSecondTrip bool

	mu       sync.Mutex
	state    string
	openedAt time.Time
}

var errRefused = errors.New("test refusal")

// expireLocked closes the breaker strictly after its deadline.
func (b *lazyBreaker) expireLocked() {
	if b.state == "open" && time.Since(b.openedAt) > b.timeout {
		b.state = "closed"
	}
}

func (b *lazyBreaker) trip(machinetest.Values) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.tripIgnoresDeadline {
		b.expireLocked()
	}
	if b.state != "closed" || b.refusesSecondTrip && !b.openedAt.IsZero() {
		return errRefused
	}
	b.state, b.openedAt = "open", time.Now()
	return nil
}

func (b *lazyBreaker) retire(machinetest.Values) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.state == "retired" && !b.acceptsAfterRetiring {
		return errRefused
	}
	b.state = "retired"
	return nil
}

// newBreakerSuite returns a suite for a lazyBreaker, which alter modifies along with its adapter.
func newBreakerSuite(t testing.TB, alter func(*lazyBreaker, *machinetest.System)) *machinetest.Suite {
	return &machinetest.Suite{Spec: parseSpec(t, breakerSpec), Tolerance: time.Nanosecond, Serialized: true, New: func(r *machinetest.Recorder) machinetest.System {
		b := &lazyBreaker{timeout: r.Duration("timeout"), state: "closed"}
		system := machinetest.System{
			Requests: machinetest.Requests{"trip": b.trip, "retire": b.retire},
			State:    func() string { return b.state },
			Poll:     b.expireLocked,
		}
		if alter != nil {
			alter(b, &system)
		}
		return system
	}}
}

func TestLazySystemPasses(t *testing.T) {
	suite := newBreakerSuite(t, nil)
	suite.Serialized = false
	if suite.Run(t); len(suite.ListUncoveredRules()) > 0 {
		t.Error(suite.FormatCoverage())
	}
}

func TestBreakerFaultsAreDetected(t *testing.T) {
	type system = machinetest.System
	const expired = "(start); trip; wait 1.000000001s"
	for name, test := range map[string]struct {
		alter       func(*lazyBreaker, *system)
		trace, text string
	}{
		"no Poll":      {func(_ *lazyBreaker, s *system) { s.Poll = nil }, expired, "the states differ spec: closed system: open"},
		"late timeout": {func(b *lazyBreaker, _ *system) { b.timeout++ }, expired, "spec: closed system: open"},
		"early timeout": {
			func(b *lazyBreaker, _ *system) { b.timeout -= 2 * time.Millisecond }, "(start); trip; wait 998.999999ms", "spec: open system: closed",
		},
		"only Poll checks the deadline": {
			func(b *lazyBreaker, _ *system) { b.tripIgnoresDeadline = true }, "(start); trip; wait 1.001000001s; trip (refused)",
			"the system refused `trip`, but the spec accepts it: test refusal",
		},
		"accepts in a final state": {
			func(b *lazyBreaker, _ *system) { b.acceptsAfterRetiring = true }, "(start); retire; retire",
			"the system accepted `retire`, but the spec refuses it in `retired`",
		},
		"refuses a valid event": {func(b *lazyBreaker, _ *system) { b.refusesSecondTrip = true }, expired + "; trip (refused)", "the system refused `trip`"},
		"unknown state":         {func(b *lazyBreaker, _ *system) { b.state = "ajar" }, "(start)", `the spec has no state "ajar"`},
		"empty state":           {func(b *lazyBreaker, _ *system) { b.state = "" }, "(start)", `the spec has no state ""`},
		"State blocks":          {func(_ *lazyBreaker, s *system) { s.State = func() string { select {} } }, "(start)", "System.State must not block"},
		"Poll panics":           {func(_ *lazyBreaker, s *system) { s.Poll = func() { panic("test panic") } }, "(start)", "System.Poll panicked: test panic"},
		"event in both maps": {
			func(_ *lazyBreaker, s *system) { s.Events = machinetest.Events{"trip": func(machinetest.Values) {}} }, "(start)",
			`both System.Events and System.Requests have the event "trip"`,
		},
		"unknown request": {func(b *lazyBreaker, s *system) { s.Requests["timeout"] = b.trip }, "(start)", `System.Requests has "timeout", which is not an event`},
		"error after blocking": {
			func(b *lazyBreaker, s *system) {
				s.Requests["retire"] = func(with machinetest.Values) error {
					err := b.retire(with)
					if err == nil {
						time.Sleep(time.Millisecond)
					}
					return errRefused
				}
			}, "(start); retire; wait ", "blocked, which counts as accepting the event",
		},
	} {
		t.Run(name, func(t *testing.T) {
			suite := newBreakerSuite(t, test.alter)
			suite.Serialized = false
			f := suite.FindDifference(t)
			if f == nil {
				t.Fatal("the fault was not detected")
			}
			if trace := formatInputs(f); !strings.HasPrefix(trace, test.trace) || len(f.Trace) != 1+strings.Count(test.trace, ";") {
				t.Errorf("the trace is %q, expected %q", trace, test.trace)
			}
			assertContains(t, f.String(), test.text)
		})
	}
}

func TestPropertiesUseReportedStatesAndRefusals(t *testing.T) {
	stuck := newBreakerSuite(t, func(b *lazyBreaker, _ *machinetest.System) { b.timeout = time.Hour })
	assertFailure(t, stuck.FindViolation(t, "it closes again"), "(start); trip; wait 1.000000001s", "spec: closed system: open")
	if f := stuck.FindViolation(t, "it retires once"); f != nil {
		t.Errorf("a property that names no state fails:\n%s", f)
	}

	repeating := newBreakerSuite(t, func(b *lazyBreaker, _ *machinetest.System) { b.acceptsAfterRetiring = true })
	assertFailure(t, repeating.FindViolation(t, "it retires once"), "(start); retire; retire", "the system accepted `retire`")
}

func TestFactCannotBeARequest(t *testing.T) {
	suite := newAlteredSuite(t, func(_ *machinetest.Recorder, s *machinetest.System) {
		delete(s.Events, "filed")
		s.Requests = machinetest.Requests{"filed": func(machinetest.Values) error { return nil }}
	})
	assertFailure(t, suite.FindDifference(t), startInput, "which has `arrives` and so cannot be refused")
}

func TestToleranceBoundsBothSides(t *testing.T) {
	for duration, trace := range map[string]string{
		"989ms": startInput + "; open; wait 989ms", "990ms": "", "1010ms": "", "1011ms": startInput + "; open; wait 1.01s",
	} {
		t.Run(duration, func(t *testing.T) {
			suite := newMutantSuite(t, reportMode{}, "idle: 1s", "idle: "+duration)
			if suite.Tolerance = 10 * time.Millisecond; trace == "" {
				suite.Conformance(t)
				suite.Properties(t)
			} else {
				assertFailure(t, suite.FindDifference(t), trace, "the actions differ")
			}
		})
	}
}

func TestToleranceAccumulatesOverSilentTimers(t *testing.T) {
	const text = `
machine: relay
timers: {first: 1s, second: 1s}
actions: {ring: }
initial: one
states:
  one: {after: {first: two}}
  two: {after: {second: {do: ring, to: one}}}
`
	for duration, conforms := range map[string]bool{"989ms": false, "990ms": true, "1010ms": true, "1011ms": false} {
		system := parseSpec(t, strings.ReplaceAll(text, "1s", duration))
		suite := &machinetest.Suite{Spec: parseSpec(t, text), Serialized: true, New: newInterpretedFactory(system, reportMode{}), Tolerance: 10 * time.Millisecond}
		if conforms {
			suite.Conformance(t)
		} else if suite.FindDifference(t) == nil {
			t.Errorf("two timers of %s pass", duration)
		}
	}
}
