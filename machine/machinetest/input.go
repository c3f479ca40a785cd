package machinetest

import (
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// An input is the start, an event, a timer's firing or a task's outcome.
type input struct {
	event  string         // "" for the start
	fields machine.Fields // the params, for the start
	// isLate marks the outcome of a task run that the system has already cancelled.
	isLate bool
	// refusal is set once the input has been delivered through System.Requests.
	refusal *refusal
}

func newInput(event string, with machine.Fields) input { return input{event: event, fields: with} }

func newStartInput(params machine.Fields) input { return input{fields: params} }

func (in input) buildStep(answers []machine.Answer) machine.Step {
	if in.event == "" {
		return machine.Step{Params: in.fields, Guards: answers}
	}
	return machine.Step{Event: in.event, With: in.fields, Guards: answers}
}

func (in input) String() string { return in.buildStep(nil).Input() }

// applyTo steps model with the input and the given guard answers.
func (in input) applyTo(model *sim.Machine, answers []machine.Answer) (machine.Step, error) {
	return model.Apply(in.buildStep(answers))
}

// An inputKind is an input without its fields.
type inputKind struct {
	event  *spec.Event
	isLate bool
}

// listInputKinds returns every kind of input that a suite can deliver.
func listInputKinds(s *spec.Spec) (kinds []inputKind) {
	for _, event := range s.Events {
		if !event.Internal {
			kinds = append(kinds, inputKind{event: event})
		}
		if event.Task != nil {
			kinds = append(kinds, inputKind{event: event, isLate: true})
		}
	}
	return kinds
}

// getNthInput returns the input with the nth combination of fields.
func (k inputKind) getNthInput(n uint64) input {
	in := newInput(k.event.Name, getNthFields(k.event.Fields, n))
	in.isLate = k.isLate
	return in
}

// maxFieldAttempts bounds the search for an event's valid fields.
const maxFieldAttempts = 64

// countFieldCombinations returns the number of combinations of event's fields, or any
// number above maxFieldAttempts if there are more.
func countFieldCombinations(event *spec.Event) int {
	const limit = maxFieldAttempts + 1
	count := 1
	for _, d := range event.Fields {
		if d.Type.Kind != spec.OpaqueKind {
			count = min(count*min(getSampleRange(d).Len(), limit), limit)
		}
	}
	return count
}

// findInput searches, starting at seed, for fields with which isValid holds.
func (k inputKind) findInput(seed uint64, isValid func(input) bool) (input, bool) {
	for n := range uint64(min(countFieldCombinations(k.event), maxFieldAttempts)) {
		if in := k.getNthInput(seed + n); isValid(in) {
			return in, true
		}
	}
	return input{}, false
}

// findNextValidInput returns a valid input of the kind that c selects, or else of a later
// kind. Unless allowsEnd, such a substitute must not end the machine: an event that does so
// from every state would otherwise cut most runs short.
func (r *run) findNextValidInput(c choice, allowsEnd bool) (input, bool) {
	kinds := r.suite.inputKinds
	for offset := range kinds {
		if kind := kinds[(c.index+offset)%len(kinds)]; kind.isLate || r.candidates[0].model.HasHandler(kind.event) {
			if in, ok := kind.findInput(c.seed, r.isValidInput); ok && (allowsEnd || offset == 0 || !r.endsMachine(in)) {
				return in, true
			}
		}
	}
	return input{}, false
}

func (r *run) endsMachine(in input) bool {
	if !r.suite.hasFinalState {
		return false
	}
	next := r.scratchModel
	next.CopyFrom(r.candidates[0].model)
	_, err := in.applyTo(next, nil)
	return err == nil && !in.isLate && next.HasEnded()
}

// isValidInput reports whether every candidate allows in. A request needs only some guard
// answers that accept it, since its sender cannot know them. The event's `check` condition
// must hold, so that a run stays in the proved state space.
func (r *run) isValidInput(in input) bool { return r.isAllowedInput(in, false) }

// isDeliverableInput is isValidInput, and also allows a refusal that the system can report.
func (r *run) isDeliverableInput(in input) bool {
	return r.isAllowedInput(in, r.system.Requests[in.event] != nil)
}

func (r *run) isAllowedInput(in input, allowsRefusal bool) bool {
	event := r.spec.FindEvent(in.event)
	if event.Task != nil && r.findTaskRun(event.Task, in.isLate) < 0 {
		return false
	}
	return in.isLate || !slices.ContainsFunc(r.candidates, func(c *candidateState) bool {
		return !isAllowedByModel(c.model, event, in.fields, allowsRefusal)
	})
}

func isAllowedByModel(model *sim.Machine, event *spec.Event, with machine.Fields, allowsRefusal bool) bool {
	some, all := testAcceptance(model, event, with)
	if !some {
		return allowsRefusal
	}
	return (all || !event.IsFact()) && model.Holds(event.Check)
}

// canDeliver reports whether op's inputs may be delivered concurrently: each is valid now,
// no two end the same task run, and no permutation violates an assumption of the spec.
func (r *run) canDeliver(op operation) bool {
	if op.isUnpolled() {
		return r.canDeliverUnpolled(op)
	}
	for i, in := range op.events {
		task := r.spec.FindEvent(in.event).Task
		endsSameRun := func(other input) bool { return r.spec.FindEvent(other.event).Task == task && other.isLate == in.isLate }
		if !r.isDeliverableInput(in) || task != nil && slices.ContainsFunc(op.events[:i], endsSameRun) {
			return false
		}
	}
	return len(op.events) < 2 || !slices.ContainsFunc(r.candidates, func(c *candidateState) bool {
		return !isEveryOrderValid(c.model, op.events, r.suite.restrictAnswers(op.answers))
	})
}

func isEveryOrderValid(model *sim.Machine, inputs []input, answers []machine.Answer) bool {
	for i, in := range inputs {
		event, next, rest := model.GetSpec().FindEvent(in.event), model.Clone(), slices.Concat(inputs[:i], inputs[i+1:])
		// An outcome that loses the race with its state's exit is dropped, which violates nothing.
		if event.Task == nil || !in.isLate && next.IsRunning(event.Task) {
			_, accepted := testAcceptance(next, event, in.fields)
			// A final state refuses every event, but a fact's `arrives` condition must still hold.
			if !next.Holds(event.Arrives) || !next.HasEnded() && (event.IsFact() && !accepted || !next.Holds(event.Check)) {
				return false
			}
			next.Listener = staleOutcomeMarker{inputs: rest}
			if _, err := in.applyTo(next, answers); err != nil {
				return false
			}
		}
		if !isEveryOrderValid(next, rest, answers) {
			return false
		}
	}
	return true
}

// A staleOutcomeMarker marks the outcomes among inputs as late when their task starts again.
type staleOutcomeMarker struct {
	sim.NopListener
	inputs []input
}

func (m staleOutcomeMarker) OnTaskStart(model *sim.Machine, task *spec.Task) {
	for i, in := range m.inputs {
		m.inputs[i].isLate = in.isLate || model.GetSpec().FindEvent(in.event).Task == task
	}
}
