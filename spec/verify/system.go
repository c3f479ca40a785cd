package verify

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// A SystemVerifier checks the lines of a system's trace, in order. It is not safe for concurrent use.
type SystemVerifier struct {
	system   *spec.System
	run      *monitor.SystemRun
	record   recordingListener
	recent   recentSteps
	replaced pendingObligations // of earlier runs
	// hasDiverged is set while a replay skips the rest of the run, whose outcome is then unknown.
	hasDiverged bool

	lineCount, instanceCount int
}

type recordingListener struct {
	sim.NopListener
	stepRecord
}

func (l *recordingListener) OnTransition(_ *sim.Machine, t *spec.Transition) { l.addTransition(t) }

func (l *recordingListener) OnObservation(m *sim.Machine, observation spec.Observation) {
	l.addObservation(m, observation)
}

// NewSystem returns a verifier for a system that has not started.
func NewSystem(system *spec.System) *SystemVerifier {
	v := &SystemVerifier{system: system, replaced: pendingObligations{}}
	v.beginRun()
	return v
}

func (v *SystemVerifier) beginRun() {
	v.run, v.recent, v.hasDiverged = monitor.NewSystemRun(v.system), recentSteps{}, false
	v.run.Listener = &v.record
}

// GetModel returns the interpreter after the latest line. The caller must not change it.
func (v *SystemVerifier) GetModel() *sim.System { return v.run.System }

// VerifyStep checks the next line, and returns as [Verifier.VerifyStep] does. A line that the
// links and queues do not allow is a [StepMismatch]. Sent is compared unless it is nil.
// Another start of the system's first instance begins a new run.
func (v *SystemVerifier) VerifyStep(actual machine.Step) error {
	if isOutsideSpec(&actual) {
		return nil
	}
	_, err := v.verifyLine(&actual)
	return err
}

// verifyLine returns the model's line, which has no ID if the model could not take actual.
func (v *SystemVerifier) verifyLine(actual *machine.Step) (machine.Step, error) {
	switch {
	case actual.ID == "":
		return machine.Step{}, errors.New("the step has no `id`, which names its instance in a system")
	case actual.State == "" && !actual.IsUndelivered():
		return machine.Step{}, errNoState
	case v.recent.stepCount > 0 && v.run.BeginsRun(*actual):
		v.addPendingObligations(v.replaced)
		v.beginRun()
	}
	v.record.beginStep()
	expected, violations, err := v.run.Apply(*actual)
	if conflict, ok := errors.AsType[*sim.ConflictError](err); ok {
		return expected, v.addRecentStep(actual, actual, &Failure{Kind: StepMismatch, Message: conflict.Message, ActionIndex: -1})
	} else if err != nil {
		return expected, err
	}
	if v.lineCount++; actual.IsStart() {
		v.instanceCount++
	}
	return expected, v.addRecentStep(&expected, actual, v.findFailure(expected, actual, violations))
}

// addRecentStep records a line, and returns its failure f, which may be nil.
func (v *SystemVerifier) addRecentStep(expected, actual *machine.Step, f *Failure) error {
	if f != nil {
		f.isInSystem = true
	}
	return v.recent.addStep(expected, actual, f)
}

func (v *SystemVerifier) findFailure(expected machine.Step, actual *machine.Step, violations []monitor.RunViolation) *Failure {
	instance := v.system.FindInstance(actual.ID)
	if actual.Lost && actual.State == "" {
		expected.State, expected.States = "", nil
	}
	if f := v.record.findStepFailure(instance.Group.Spec, &expected, actual); f != nil {
		return f
	}
	if actual.Sent != nil && !slices.Equal(expected.Sent, actual.Sent) {
		err := newMismatchError("the receivers are", strings.Join(expected.Sent, ", "), strings.Join(actual.Sent, ", "))
		return &Failure{Kind: StepMismatch, Message: err.Error(), Rule: v.record.findSendRule(instance.Group, &expected, actual), ActionIndex: -1}
	}
	if len(violations) > 0 {
		return newViolationFailure(violations[0].Violation, violations[0].String())
	}
	if expected.Refused || expected.Lost || !v.run.GetMachine(instance).HasEnded() {
		return nil
	}
	// A link may start another instance only in a step of a live one.
	hasSystemEnded := !slices.ContainsFunc(v.system.Instances, v.run.IsLive)
	for _, subject := range v.run.ListPendingSubjects() {
		switch p := v.system.Properties[subject.Property]; {
		case p.Own != nil && subject.Member == instance:
			return v.record.newPendingFailure("the machine ends in `"+expected.State+"`", p.Property)
		case hasSystemEnded && subject.Member != nil:
			return v.record.newPendingFailure("for `"+subject.Member.ID+"`, the system ends", p.Property)
		case hasSystemEnded:
			return v.record.newPendingFailure("the system ends", p.Property)
		}
	}
	return nil
}

func (v *SystemVerifier) addPendingObligations(all pendingObligations) {
	if v.hasDiverged {
		return
	}
	for _, subject := range v.run.ListPendingSubjects() {
		all.addInstance(cmp.Or(subject.Member, &spec.Instance{}).ID, []*spec.Property{v.system.Properties[subject.Property].Property})
	}
}

// ListNotes returns a message for each pending `leads to`, for a start that is
// due, and for each queue to a live instance that has a message.
func (v *SystemVerifier) ListNotes() (notes []string) {
	all := maps.Clone(v.replaced)
	v.addPendingObligations(all)
	for _, p := range v.system.Properties {
		if instances, found := all[p.Property]; found {
			notes = append(notes, instances.formatNote(p.Property))
		}
	}
	if v.hasDiverged {
		return notes
	}
	if instance := v.run.GetPendingStart(); instance != nil {
		notes = append(notes, fmt.Sprintf("the trace ends before the start of `%s`", instance.ID))
	}
	for _, queue := range v.run.ListQueues() {
		if v.run.IsLive(queue.To) {
			notes = append(notes, fmt.Sprintf("`%s` from `%s` to `%s` is still queued", queue.Messages[0].Link.Event.Name, queue.From.ID, queue.To.ID))
			if laterCount := len(queue.Messages) - 1; laterCount > 0 {
				notes[len(notes)-1] += fmt.Sprintf(", with %d more", laterCount)
			}
		}
	}
	return notes
}

func (v *SystemVerifier) buildSummary() Summary {
	return Summary{Steps: v.lineCount, Instances: v.instanceCount, Notes: v.ListNotes()}
}
