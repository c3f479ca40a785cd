package machinetest

import (
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// An armedPath is a path after which timer is armed.
type armedPath struct {
	timer *spec.Event
	path  []machine.Step
}

// listArmedPaths returns, for each timer and each leaf state that is active while it is armed, the first prefix of paths that gets there.
func listArmedPaths(s *spec.Spec, paths [][]machine.Step) (armed []armedPath) {
	seen := map[[2]string]bool{}
	for _, path := range paths {
		model := sim.New(s)
		for i, step := range path {
			_, _ = model.Apply(step) // it cannot fail: the checker built path with the same calls
			for _, timer := range s.Timers {
				if !model.IsArmed(timer) {
					continue
				}
				armedCount := len(seen)
				for _, state := range s.States {
					if state.IsLeaf() && model.IsActive(state) {
						seen[[2]string{timer.Name, state.Name}] = true
					}
				}
				if len(seen) > armedCount {
					armed = append(armed, armedPath{timer, path[:i+1]})
				}
			}
		}
	}
	return armed
}

const (
	// maxTimerProbes bounds the combinations of an armed timer and an input that probeTimers runs.
	maxTimerProbes = 1000
	// maxRearmStates bounds the search in findRearmingInputs.
	maxRearmStates = 64
)

// probeTimers delivers each input halfway to each armed timer's deadline and, if the system has
// Poll, after it. A path takes no time between events, and a random script seldom has these sequences.
func (fs *failureSearch) probeTimers(paths [][]machine.Step) *Failure {
	probeCount := 0
	for _, armed := range listArmedPaths(fs.spec, paths) {
		for _, kind := range fs.suite.inputKinds {
			if probeCount++; probeCount > maxTimerProbes {
				return nil
			}
			r := fs.runPath(armed.path, nil, func(r *run) { r.interruptTimer(armed.timer, kind) })
			if r.failure == nil && r.system.Poll != nil {
				r = fs.runPath(armed.path, nil, func(r *run) { r.deliverAfterDeadline(armed.timer, kind) })
			}
			if f := fs.filterFailure(r); f != nil {
				return f
			}
		}
	}
	return nil
}

// interruptTimer delivers an input halfway to timer's deadline, arms timer again if that cancelled it, and
// waits for it. It exposes a deadline that the system keeps where the spec restarts it, and the reverse.
func (r *run) interruptTimer(timer *spec.Event, kind inputKind) {
	r.applyOperation(operation{wait: r.computeWait(operation{timer: timer}) / 2})
	first, ok := kind.findInput(0, r.isValidInput)
	if !ok || !r.isActive() {
		return
	}
	r.applyOperation(operation{events: []input{first}})
	for _, in := range r.findRearmingInputs(timer) {
		if !r.isActive() || !r.isValidInput(in) {
			return
		}
		r.applyOperation(operation{events: []input{in}})
	}
	for _, op := range []operation{{timer: timer, wait: -deadlineMargin}, {timer: timer}} {
		if r.isActive() && r.computeWait(op) > 0 {
			r.applyOperation(op)
		}
	}
}

// deliverAfterDeadline delivers an input after timer's deadline, with no call to System.Poll before it.
func (r *run) deliverAfterDeadline(timer *spec.Event, kind inputKind) {
	op := operation{timer: timer, wait: deadlineMargin}
	if _, ok := kind.findInput(0, func(in input) bool {
		op.events = []input{in}
		return r.canDeliverUnpolled(op)
	}); ok {
		r.applyOperation(op)
	}
}

// findRearmingInputs returns a shortest sequence of inputs after which timer is armed, or nil.
func (r *run) findRearmingInputs(timer *spec.Event) []input {
	type node struct {
		model  *sim.Machine
		inputs []input
	}
	queue := []node{{model: r.candidates[0].model}}
	for i := 0; i < len(queue) && i < maxRearmStates; i++ {
		from := queue[i]
		if from.model.IsArmed(timer) {
			return from.inputs
		}
		for _, kind := range r.suite.inputKinds {
			in, ok := kind.findInput(0, func(in input) bool { return !in.isLate && isAllowedByModel(from.model, kind.event, in.fields, false) })
			if !ok {
				continue
			}
			next := from.model.Clone()
			next.Listener = sim.NopListener{}
			if _, err := in.applyTo(next, nil); err == nil && !slices.ContainsFunc(queue, func(n node) bool { return n.model.Equal(next) }) {
				queue = append(queue, node{next, append(slices.Clip(from.inputs), in)})
			}
		}
	}
	return nil
}
