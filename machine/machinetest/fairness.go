package machinetest

import (
	"math/rand/v2"
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// dischargeObligations delivers fair events, task outcomes and timer expirations, at most
// maxOperations, while a `leads to` obligation is pending. It fails the run if one is pending and no fair
// event or timer is enabled.
func (r *run) dischargeObligations() {
	const maxOperations = 100
	random := rand.New(rand.NewPCG(uint64(len(r.operations)), 0))
	for i := 0; i < maxOperations && r.isActive() && r.findPendingObligation() != nil; i++ {
		operations, hasFairEvent := r.listFairOperations(uint64(i), random)
		if len(operations) > 0 {
			op := operations[i%len(operations)]
			op.answers = generateAnswers(r.spec.Guards, random.Uint64())
			r.applyOperation(op)
			continue
		}
		if hasFairEvent {
			return
		}
		r.applyOperation(operation{wait: r.computeIdleTimeout()})
		if p := r.findPendingObligation(); p != nil && r.isActive() {
			r.operations = r.operations[:len(r.operations)-1] // replay appends this wait itself
			r.traceIdleWait()
			r.failure = newPendingFailure(r.spec, p, buildTrace(r.trace))
		}
	}
}

// findPendingObligation returns a checked property that is pending in every candidate, or nil.
func (r *run) findPendingObligation() *spec.Property {
	for _, p := range r.properties {
		if !slices.ContainsFunc(r.candidates, func(c *candidateState) bool { return !slices.Contains(c.monitor.ListPendingObligations(), p) }) {
			return p
		}
	}
	return nil
}

// listFairOperations returns a valid operation for each fairness group that a candidate is
// promised. hasFairEvent reports whether one may be promised, even if no operation was found for it.
func (r *run) listFairOperations(fieldSeed uint64, random *rand.Rand) (operations []operation, hasFairEvent bool) {
	for _, c := range r.candidates {
		indexByGroup := map[*spec.Event]int{}
		for _, event := range c.model.ListAcceptableEvents() {
			op, isValid, mayBePromised := r.findPromisedOperation(c, event, fieldSeed)
			hasFairEvent = hasFairEvent || mayBePromised
			switch index, hasGroup := indexByGroup[event.GetFairnessGroup()]; {
			case isValid && !hasGroup:
				indexByGroup[event.GetFairnessGroup()], operations = len(operations), append(operations, op)
			case isValid && random.IntN(2) == 0:
				operations[index] = op
			}
		}
	}
	return operations, hasFairEvent
}

// findPromisedOperation returns an operation that delivers event, if c is promised it.
// That needs fields for which the promise holds and all guard answers accept it.
func (r *run) findPromisedOperation(c *candidateState, event *spec.Event, fieldSeed uint64) (op operation, isValid, mayBePromised bool) {
	promise := r.spec.Program.Dispatches[event.Index].Promise
	switch {
	case promise == nil, event.Task != nil && r.findTaskRun(event.Task, false) < 0: // a task that the system does not run cannot end
		return operation{}, false, false
	case event.Timer:
		isPromised := c.model.Holds(promise)
		return operation{timer: event}, isPromised, isPromised
	}
	mayBePromised = countFieldCombinations(event) > maxFieldAttempts
	in, isValid := inputKind{event: event}.findInput(fieldSeed, func(in input) bool {
		_, isAccepted := testAcceptance(c.model, event, in.fields)
		isPromised := isAccepted && c.model.Holds(promise)
		mayBePromised = mayBePromised || isPromised
		return isPromised && r.isValidInput(in)
	})
	return operation{events: []input{in}}, isValid, mayBePromised
}
