package machinetest

import (
	"slices"
	"strings"
	"testing/synctest"

	"github.com/ordain-go/ordain/spec"
)

// querySystem calls System.Poll and then System.State, each once the system is idle.
func (r *run) querySystem() {
	if r.system.Poll != nil {
		r.callNonBlocking("System.Poll", r.system.Poll)
	}
	if r.system.State == nil {
		return
	}
	var names string
	if r.callNonBlocking("System.State", func() { names = r.system.State() }) && (names != r.reportedNames || r.reportedStates == nil) {
		r.hasOutput = r.hasOutput || r.reportedStates != nil
		r.reportedNames, r.reportedStates = names, r.parseStates(names)
	}
}

// callNonBlocking calls f in another goroutine, waits until the system is idle, and fails the run unless f has returned.
func (r *run) callNonBlocking(name string, f func()) (hasReturned bool) {
	returned := make(chan struct{})
	r.workers.submitCall(func() {
		r.callWithRecover(name, func() {
			f()
			close(returned)
		})
	})
	synctest.Wait()
	select {
	case <-returned:
		return true
	default:
		r.recorder.Errorf("%s must not block; run blocking calls in a goroutine", name)
		return false
	}
}

func (r *run) parseStates(names string) (states []*spec.State) {
	for name := range strings.SplitSeq(names, ",") {
		state := r.spec.FindState(strings.TrimSpace(name))
		if state == nil || !slices.Contains(r.spec.States, state) { // a history state is never active
			r.recorder.Errorf("System.State returned %q, but the spec has no state %q", names, strings.TrimSpace(name))
			return nil
		}
		states = append(states, state)
	}
	return states
}

// compareStates checks that each state that the system reported is active in the model. A
// property's run does so only if the property depends on reported states.
func (c *candidateState) compareStates() *mismatch {
	isInactive := func(state *spec.State) bool { return !c.model.IsActive(state) }
	if !slices.ContainsFunc(c.now.states, isInactive) || c.monitor != nil && c.subject.states == nil {
		return nil
	}
	return newMismatch("%sthe states differ\n%s", c.formatTransitions(), formatComparison(formatStates(c.model.GetActiveStates()), formatStates(c.now.states)))
}

func formatStates(states []*spec.State) string {
	names := make([]string, len(states))
	for i, state := range states {
		names[i] = state.Name
	}
	return strings.Join(names, ", ")
}
