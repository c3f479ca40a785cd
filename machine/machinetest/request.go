package machinetest

import (
	"slices"

	"github.com/ordain-go/ordain/machine"
)

// A refusal is the result of one call to a function of [System.Requests].
type refusal struct {
	event string
	err   error
	// isObserved is set by the run once it has the record. Only then may it read err.
	isObserved bool
}

func (in input) isRefused() bool { return in.refusal != nil && in.refusal.isObserved }

// prepareRequest returns a function that calls request, and records its error as the refusal of in.
func (r *run) prepareRequest(in *input, request func() error) (deliver func()) {
	result := &refusal{event: in.event}
	in.refusal = result
	return func() {
		r.callWithRecover(result.event, func() {
			if result.err = request(); result.err != nil {
				r.recorder.addRecord(record{refusal: result})
			}
		})
	}
}

func (r *run) applyRefusal(now *instant, result *refusal) {
	result.isObserved = slices.ContainsFunc(now.inputs, func(in input) bool { return in.refusal == result })
	if !result.isObserved {
		r.failAtCurrentTime(newMismatch("System.Requests[%q] blocked, which counts as accepting the event, and later returned an error: %v", result.event, result.err))
	}
}

// wasRefused reports whether the system refused an event in the latest instant.
func (r *run) wasRefused() bool { return slices.ContainsFunc(r.instant.inputs, input.isRefused) }

// findRefusedRequest returns an input of the given kind that the system should report as refused.
func (r *run) findRefusedRequest(kind inputKind, seed uint64) (input, bool) {
	if r.system.Requests[kind.event.Name] == nil {
		return input{}, false
	}
	in := kind.getNthInput(seed)
	return in, !r.isValidInput(in) && r.isDeliverableInput(in)
}

// deliverRefusedRequests delivers each event of System.Requests that the model refuses now.
func (r *run) deliverRefusedRequests() {
	for _, kind := range r.suite.inputKinds {
		if in, ok := r.findRefusedRequest(kind, 0); ok && r.isActive() {
			r.applyOperation(operation{events: []input{in}})
		}
	}
}

// compareRefusal checks that the system refused in exactly if the model's step did. A
// property's run checks only the events that the property names.
func (c *candidateState) compareRefusal(in input, step *machine.Step) *mismatch {
	switch {
	case in.refusal == nil || in.isRefused() == step.Refused || c.monitor != nil && !slices.Contains(c.subject.events, in.event):
		return nil
	case step.Refused:
		return newMismatch("the system accepted `%s`, but the spec refuses it in `%s`: %s", in, step.FormatState(), string(step.Reason))
	}
	return newMismatch("%sthe system refused `%s`, but the spec accepts it: %v", c.formatTransitions(), in, in.refusal.err)
}
