package machinetest_test

import (
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/machinetest"
)

// newLostUpdateSuite returns a suite for a counter that yields between its load and its
// store, so that the race needs no second core.
func newLostUpdateSuite(t *testing.T) *machinetest.Suite {
	return &machinetest.Suite{
		Spec: parseSpec(t, `
machine: counter
vars: {n: 0..9}
events: {add: }
actions: {count: {with: {n: int}}}
initial: counting
states:
  counting:
    on: {add: {if: n < 9, do: n = n + 1; count(n)}}
`),
		New: func(r *machinetest.Recorder) machinetest.System {
			var n atomic.Int64
			return machinetest.System{Events: machinetest.Events{"add": func(machinetest.Values) {
				next := n.Load() + 1
				for range 20 {
					runtime.Gosched()
				}
				if next <= 9 {
					n.Store(next)
					r.Action("count", machine.Int("n", int(next)))
				}
			}}}
		},
	}
}

func TestLostUpdateIsARace(t *testing.T) {
	suite := newLostUpdateSuite(t)
	suite.Conformance(t)
	suite.Paths(t)
	f := suite.FindDifference(t)
	assertFailure(t, f, "(start); add || add", "count(n=1), count(n=1)", "the system has a race between `add` and `add`")
	if !slices.Equal(f.Race, []string{"add", "add"}) {
		t.Errorf("Failure.Race is %q, expected add twice", f.Race)
	}
}

func TestRaceIsNotReportedAsFlaky(t *testing.T) {
	for _, name := range []string{"race", "random race"} {
		output := runFailingChild(t, name, "-test.run TestChild")
		if assertContains(t, output, "has a race between `add` and `add`", "of 100 replays"); strings.Contains(output, "flaky") {
			t.Errorf("the case %q is called flaky:\n%s", name, output)
		}
	}
}

// Only a burst delivers an event of System.Events in a final state, but this fault needs no concurrency.
func TestSequentialFaultInABurstIsNoRace(t *testing.T) {
	suite := newBreakerSuite(t, func(b *lazyBreaker, s *machinetest.System) {
		delete(s.Requests, "retire")
		s.Events = machinetest.Events{"retire": func(with machinetest.Values) {
			if err := b.retire(with); err != nil {
				panic(err)
			}
		}}
	})
	f := suite.FindDifference(t)
	assertFailure(t, f, "(start); retire || retire", "does not conform", "also fails when the events are delivered one by one, as retire, retire")
	if f.Race != nil {
		t.Errorf("Failure.Race is %q, expected nil", f.Race)
	}
}
