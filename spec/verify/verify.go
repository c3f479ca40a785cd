// Package verify checks the traces of a running program against a spec. It implements
// `ordain verify`.
//
// [Trace] verifies JSON Lines and stops at the first failing step. A [Verifier] takes
// steps one at a time, and [Replay] describes every step, for tools that display a run.
// [SystemTrace], [SystemVerifier] and [ReplaySystem] do the same for a system.
//
// Each step is replayed on the interpreter, compared with the interpreter's result, and
// checked against the spec's properties. Memory use is proportional to the number of
// active instances, and independent of the number of steps.
package verify

import (
	"errors"
	"fmt"
	"maps"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// A Verifier checks the steps of one trace, in order. Steps with different IDs
// belong to different instances. It is not safe for concurrent use.
type Verifier struct {
	spec           *spec.Spec
	initialMonitor *monitor.Monitor
	live           map[string]*instance
	terminated     terminatedInstances
	unused         []*instance        // terminated instances, whose memory later ones reuse
	replaced       pendingObligations // of instances whose ID a later start step reused

	stepCount, instanceCount int

	// onModelStep, if set, is called with the model's step. in is nil for a terminated instance.
	onModelStep func(in *instance, expected machine.Step)
}

const maxUnusedInstances = 1024

// New returns a verifier for s with no instances.
func New(s *spec.Spec) *Verifier {
	return &Verifier{spec: s, initialMonitor: monitor.New(s), live: map[string]*instance{}, terminated: newTerminatedInstances(), replaced: pendingObligations{}}
}

// VerifyStep checks the next step. The error is a [*Failure] if actual does not conform to
// the spec, and of another type if it has unknown inputs or no instance. After an error,
// later results for that instance are undefined.
//
// A start step begins a new instance, even if its ID is in use. A refusal by a stopped or
// failed instance is outside the spec, and is skipped, as is a system's line for an undelivered message.
func (v *Verifier) VerifyStep(actual machine.Step) error { return v.verifyStep(&actual) }

func (v *Verifier) verifyStep(actual *machine.Step) error {
	if isOutsideSpec(actual) || actual.IsUndelivered() {
		return nil
	}
	if actual.State == "" {
		return errNoState
	}
	v.stepCount++
	if actual.IsStart() {
		return v.startInstance(actual)
	}
	in := v.live[actual.ID]
	// A terminated instance may still refuse events after another has reused its ID.
	if in == nil || actual.Refused && actual.Reason == machine.Ended {
		if model := v.terminated.findModel(actual); model != nil {
			return v.checkTerminatedStep(model, actual)
		}
	}
	if in == nil {
		return v.newUnknownInstanceError(actual.ID)
	}
	in.beginStep()
	expected, err := in.model.Apply(*actual)
	if err != nil {
		return err
	}
	return v.checkStep(in, &expected, actual)
}

var errNoState = errors.New("the step has no `state`")

// isOutsideSpec reports whether a line is a refusal by a stopped or failed instance.
func isOutsideSpec(line *machine.Step) bool {
	return line.Refused && (line.Reason == machine.Stopped || line.Reason == machine.Failed)
}

func (v *Verifier) startInstance(actual *machine.Step) error {
	in := v.allocateInstance()
	if actual.Restored {
		in.Resume()
	}
	expected, err := in.model.Apply(*actual)
	if err != nil {
		return err
	}
	if previous := v.live[actual.ID]; previous != nil {
		v.replaced.addInstance(actual.ID, previous.ListPendingObligations())
	}
	v.live[actual.ID] = in
	v.instanceCount++
	return v.checkStep(in, &expected, actual)
}

// allocateInstance returns an instance that has not started.
func (v *Verifier) allocateInstance() *instance {
	last := len(v.unused) - 1
	if last < 0 {
		in := &instance{Monitor: v.initialMonitor.Clone(), model: sim.New(v.spec)}
		in.model.Listener = in
		return in
	}
	in := v.unused[last]
	v.unused[last], v.unused = nil, v.unused[:last]
	in.Reset()
	in.model.Reset()
	in.beginStep()
	in.recent = recentSteps{steps: in.recent.steps[:0]}
	return in
}

func (v *Verifier) checkStep(in *instance, expected, actual *machine.Step) error {
	err := in.checkStep(expected, actual)
	if v.onModelStep != nil {
		v.onModelStep(in, *expected)
	}
	if in.model.HasEnded() {
		delete(v.live, actual.ID)
		v.terminated.addInstance(actual.ID, in.model)
		if len(v.unused) < maxUnusedInstances {
			v.unused = append(v.unused, in)
		}
	}
	return err
}

// checkTerminatedStep checks a step of an instance that has terminated.
func (v *Verifier) checkTerminatedStep(model *sim.Machine, actual *machine.Step) error {
	expected, err := model.Apply(*actual)
	if err != nil {
		return err
	}
	if v.onModelStep != nil {
		v.onModelStep(nil, expected)
	}
	if err := compareSteps(&expected, actual); err != nil {
		return &Failure{Kind: StepMismatch, ID: actual.ID, Message: err.Error(), Recent: []machine.Step{*actual}, ActionIndex: -1}
	}
	return nil
}

func (v *Verifier) newUnknownInstanceError(id string) error {
	text := "no start line comes before this step"
	if id != "" {
		text = fmt.Sprintf("no start line with the id %.80q comes before this step", id)
	}
	if v.terminated.hasEvicted {
		text += ", or its instance has terminated and is no longer tracked"
	}
	return errors.New(text)
}

func (v *Verifier) buildSummary() Summary {
	return Summary{Steps: v.stepCount, Instances: v.instanceCount, Notes: v.ListNotes()}
}

// ListNotes returns a message for each `leads to` property that is pending in some instance.
func (v *Verifier) ListNotes() (notes []string) {
	all := maps.Clone(v.replaced)
	for id, in := range v.live {
		all.addInstance(id, in.ListPendingObligations())
	}
	for _, p := range v.spec.Properties {
		if instances, found := all[p]; found {
			notes = append(notes, instances.formatNote(p))
		}
	}
	return notes
}
