package machinetest

import (
	"context"
	"testing"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// A SystemSuite tests an implementation of a whole system file, such as its generated
// wiring. Rapid's flags apply to it.
type SystemSuite struct {
	System *spec.System
	// New creates and starts the implementation, as [Suite.New] does. It must pass each line of
	// the system's trace to observer, in order. Its own code answers guards and runs tasks, and
	// no timer may be longer than its default. ctx is cancelled after Close returns.
	New func(ctx context.Context, observer machine.Observer) (Instances, error)
}

// Instances is a newly started implementation of a system.
type Instances struct {
	// Events maps each environment event, as "INSTANCE.EVENT", to a function that delivers it.
	// member is the receiver's index in its group.
	Events map[string]func(member int, with Values)
	// Close stops every instance. A goroutine that outlives it is reported as a leak.
	Close func()
}

// LoadSystem reads a system file and its specs, or fails the test.
func LoadSystem(t testing.TB, path string) *spec.System {
	t.Helper()
	system, err := spec.LoadSystem(path)
	if err != nil {
		t.Fatal(err)
	}
	return system
}

// Run delivers random valid environment events, some concurrently, between waits in virtual
// time. It fails with a shrunk trace unless each line passes as in `ordain verify`, each
// event, message and timer is eventually handled, and each `leads to` is discharged.
func (s *SystemSuite) Run(t *testing.T) {
	t.Helper()
	if s.System == nil || s.New == nil {
		t.Fatal("machinetest: SystemSuite.System and SystemSuite.New must be set")
	}
	choices := rapid.SliceOfN(rapid.Custom(func(rt *rapid.T) systemChoice {
		return systemChoice{
			inputIndex: rapid.IntRange(0, 1<<12).Draw(rt, "input"), fieldSeed: rapid.Uint64().Draw(rt, "fields"),
			isConcurrent: rapid.Bool().Draw(rt, "concurrent"),
		}
	}), 0, maxSystemChoices)
	rapid.Check(t, func(rt *rapid.T) {
		// Several lists make long runs likely, and still shrink to none.
		var drawn []systemChoice
		for range 4 {
			drawn = append(drawn, choices.Draw(rt, "choices")...)
		}
		if err := s.runChoices(t, drawn); err != nil {
			rt.Fatal(err)
		}
	})
}
