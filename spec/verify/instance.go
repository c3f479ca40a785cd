package verify

import (
	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// An instance tracks one running machine. It is its model's Listener.
type instance struct {
	*monitor.Monitor
	stepRecord
	model  *sim.Machine
	recent recentSteps
}

func (in *instance) OnTransition(_ *sim.Machine, t *spec.Transition) { in.addTransition(t) }

func (in *instance) OnObservation(m *sim.Machine, observation spec.Observation) {
	in.addObservation(m, observation)
	in.Monitor.OnObservation(m, observation)
}

// checkStep checks actual against expected, the model's latest step, and against the properties.
func (in *instance) checkStep(expected, actual *machine.Step) error {
	return in.recent.addStep(expected, actual, in.findFailure(expected, actual))
}

func (in *instance) findFailure(expected, actual *machine.Step) *Failure {
	violations := in.EndStep(in.model)
	if f := in.findStepFailure(in.model.GetSpec(), expected, actual); f != nil {
		return f
	}
	if len(violations) > 0 {
		return newViolationFailure(violations[0], violations[0].String())
	}
	if in.model.HasEnded() {
		if pending := in.ListPendingObligations(); len(pending) > 0 {
			return in.newPendingFailure("the machine ends in `"+expected.State+"`", pending[0])
		}
	}
	return nil
}
