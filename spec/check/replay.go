package check

import (
	"fmt"
	"math"
	"slices"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// anyLabel in a path's edge matches every step to the edge's target.
const anyLabel = labelID(math.MaxUint32)

// findPathTo returns a shortest path from the origin.
func (g *graph) findPathTo(n node) (path []edge) {
	for ; n != origin; n = g.parents.getParent(n) {
		path = append(path, edge{n, anyLabel})
	}
	slices.Reverse(path)
	return path
}

// An inputFinder recomputes the inputs of edges, which the graph does not keep. It stores
// those of each node that it expands, since counterexamples share most of their steps.
type inputFinder struct {
	worker *worker
	inputs map[inputKey]machine.Step
}

type inputKey struct {
	from node
	edge
}

// maxStoredInputs is where an inputFinder discards what it has stored.
const maxStoredInputs = 1 << 17

// findInputs returns the first input that takes each edge of a path.
func (g *graph) findInputs(path []edge) (inputs []machine.Step) {
	from := origin
	for _, e := range path {
		if _, isStored := g.inputFinder.inputs[inputKey{from, e}]; !isStored {
			g.storeInputs(from)
		}
		from, inputs = e.to, append(inputs, g.inputFinder.inputs[inputKey{from, e}])
	}
	return inputs
}

func (g *graph) storeInputs(from node) {
	finder := &g.inputFinder
	if finder.worker == nil || len(finder.inputs) > maxStoredInputs {
		finder.worker, finder.inputs = newWorker(g.program, g.labels), map[inputKey]machine.Step{}
	}
	w := finder.worker
	w.onStep = func(input *compiledEvent) {
		to := g.store.findNode(w.getTargetKey(0))
		for _, label := range []labelID{w.steps[0].label, anyLabel} {
			if _, isStored := finder.inputs[inputKey{from, edge{to, label}}]; !isStored {
				finder.inputs[inputKey{from, edge{to, label}}] = w.buildInput(input)
			}
		}
		w.reset()
	}
	w.expandNode(from, g.store.getKey(from))
}

// findInputsTo returns a shortest run that ends with a finding.
func (g *graph) findInputsTo(f finding) []machine.Step {
	inputs := g.findInputs(g.findPathTo(f.node))
	if f.input != nil {
		inputs = append(inputs, *f.input)
	}
	return inputs
}

// A replay is a run through the interpreter. It has the values that the search
// omitted.
type replay struct {
	trace      []machine.Step
	violations []monitor.Violation // of the last step
	taken      []*spec.Transition
	upgrades   []UpgradePoint
}

// getLastRule returns the rule of the last transition taken, or nil.
func (r replay) getLastRule() *spec.Rule { return r.taken[len(r.taken)-1].Rule }

// transitionRecorder is a monitor that also records the transitions.
type transitionRecorder struct {
	*monitor.Monitor
	taken *[]*spec.Transition
}

func (w transitionRecorder) OnTransition(_ *sim.Machine, t *spec.Transition) {
	*w.taken = append(*w.taken, t)
}

// A player is an instance of one spec in a replay.
type player struct {
	machine *sim.Machine
	monitor *monitor.Monitor
}

func (r *replay) newPlayer(s *spec.Spec, properties []*spec.Property) *player {
	monitored := *s
	monitored.Properties = properties
	p := &player{sim.New(s), monitor.New(&monitored)}
	p.machine.Listener = transitionRecorder{p.monitor, &r.taken}
	return p
}

func (r *replay) applyInput(p *player, input machine.Step) {
	step, err := p.machine.Apply(input)
	if err != nil {
		panic(fmt.Sprintf("check: the interpreter rejects a step of a counterexample: %v", err))
	}
	r.trace, r.violations = append(r.trace, step), p.monitor.EndStep(p.machine)
}

// replayInputs monitors only the given properties, so that its cost does not grow with the others.
func (g *graph) replayInputs(inputs []machine.Step, properties ...*spec.Property) (r replay) {
	if g.composition != nil {
		return g.composition.replayInputs(inputs, properties)
	}
	p := r.newPlayer(g.spec, properties)
	for _, input := range inputs {
		r.applyInput(p, input)
	}
	return r
}
