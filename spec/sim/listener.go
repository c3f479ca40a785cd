package sim

import "github.com/ordain-go/ordain/spec"

// A StepListener is called during a step. It may read the machine, which has the values of that moment.
type StepListener interface {
	// OnTransition is called for each transition of a microstep, after the event's
	// own observation and before any transition's effects.
	OnTransition(m *Machine, t *spec.Transition)
	OnObservation(m *Machine, observation spec.Observation)
	OnTimerStart(m *Machine, timer *spec.Event)
	OnTaskStart(m *Machine, task *spec.Task)
}

// NopListener ignores everything. Embed it in a [StepListener] that needs only some of the methods.
type NopListener struct{}

func (NopListener) OnTransition(*Machine, *spec.Transition)  {}
func (NopListener) OnObservation(*Machine, spec.Observation) {}
func (NopListener) OnTimerStart(*Machine, *spec.Event)       {}
func (NopListener) OnTaskStart(*Machine, *spec.Task)         {}
