package verify

import (
	"cmp"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec/sim"
)

// minTrackedTerminated is the number of most recently terminated instances whose IDs are retained.
const minTrackedTerminated = 1024

// terminatedInstances tracks terminated instances in bounded memory. A model in a final
// state refuses every event, so all instances with the same final state share one model.
type terminatedInstances struct {
	byState      map[string]*sim.Machine
	newer, older map[string]string // final states, by id
	hasEvicted   bool
}

func newTerminatedInstances() terminatedInstances {
	return terminatedInstances{byState: map[string]*sim.Machine{}, newer: map[string]string{}, older: map[string]string{}}
}

func (t *terminatedInstances) addInstance(id string, model *sim.Machine) {
	if len(t.newer) == minTrackedTerminated {
		t.hasEvicted = t.hasEvicted || len(t.older) > 0
		clear(t.older)
		t.newer, t.older = t.older, t.newer
	}
	state := model.GetState().Name
	if t.newer[id] = state; t.byState[state] == nil {
		t.byState[state] = model.Clone()
	}
}

// findModel returns the model of the terminated instance that step belongs to, or nil.
func (t *terminatedInstances) findModel(step *machine.Step) *sim.Machine {
	state := cmp.Or(t.newer[step.ID], t.older[step.ID])
	if state == "" && t.hasEvicted && step.Refused {
		state = step.State
	}
	return t.byState[state]
}
