package monitor

import (
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// A SystemRun is a run of the system interpreter whose properties are checked.
type SystemRun struct {
	*sim.System
	// Listener, if set, is called during the steps of every instance.
	Listener sim.StepListener

	evaluator *SystemEvaluator
	states    []uint32

	// These describe the running step.
	startedTimers map[instanceTimer]bool
	callCount     int
	violations    []RunViolation
}

type instanceTimer struct {
	instance *spec.Instance
	timer    *spec.Event
}

// A RunViolation is the first violation of a subject in one line of a run.
type RunViolation struct {
	Violation
	Subject Subject
}

// String describes the violation, and names the member of a `for each`.
func (v RunViolation) String() string {
	if member := v.Subject.Member; member != nil {
		return fmt.Sprintf("for `%s`, %s", member.ID, v.Violation)
	}
	return v.Violation.String()
}

// NewSystemRun returns a run that has not started.
func NewSystemRun(system *spec.System) *SystemRun {
	r := &SystemRun{System: sim.NewSystem(system), startedTimers: map[instanceTimer]bool{}}
	r.evaluator = NewSystemEvaluator(system, runReader{r})
	r.states = make([]uint32, len(r.evaluator.Clauses))
	r.BeforeStart = func(instance *spec.Instance, m *sim.Machine) {
		m.Listener = instanceListener{r, instance}
		r.evaluator.ResetInstance(r.states, instance)
	}
	return r
}

// Apply is [sim.System.Apply], and also returns the violations in the line. Those of a
// stable state come with the last line of a step. A line that failed has none.
func (r *SystemRun) Apply(input machine.Step) (machine.Step, []RunViolation, error) {
	r.callCount, r.violations, r.evaluator.Responses = 0, nil, r.evaluator.Responses[:0]
	step, err := r.System.Apply(input)
	if err != nil || r.Err() != nil {
		return step, nil, err
	}
	if r.GetPendingStart() == nil {
		r.evaluator.EndStep(r.states)
		clear(r.startedTimers)
		for index, p := range r.GetSpec().Properties {
			for _, member := range ListSubjectMembers(p) {
				if subject := (Subject{index, member}); p.Form == spec.Always && r.evaluator.IsDecisive(subject) {
					r.evaluator.Violations = append(r.evaluator.Violations, SystemViolation{SystemClause: SystemClause{Clause{Property: p.Property}, subject}})
				}
			}
		}
		var transition *spec.Transition
		if !step.Lost && !step.Refused {
			transition = r.GetMachine(r.GetSpec().FindInstance(step.ID)).GetTransition()
		}
		r.collectViolations(transition)
	}
	return step, r.violations, nil
}

// ListPendingSubjects returns the `leads to` subjects with an A that no B has followed yet.
func (r *SystemRun) ListPendingSubjects() []Subject { return r.evaluator.ListPendingSubjects(r.states) }

// IsDecisive is [SystemEvaluator.IsDecisive].
func (r *SystemRun) IsDecisive(subject Subject) bool { return r.evaluator.IsDecisive(subject) }

func (r *SystemRun) collectViolations(transition *spec.Transition) {
	for _, found := range r.evaluator.Violations {
		if slices.ContainsFunc(r.violations, func(earlier RunViolation) bool { return earlier.Subject == found.Subject }) {
			continue
		}
		v := RunViolation{Violation{Clause: found.Clause, Observation: found.Observation, Call: -1, names: r.GetSpec()}, found.Subject}
		if transition != nil {
			v.Rule = transition.Rule
		}
		if v.Observation != nil && v.Observation.Kind == spec.Called {
			v.Call = r.callCount
		}
		r.violations = append(r.violations, v)
	}
	r.evaluator.Violations = r.evaluator.Violations[:0]
}

// An instanceListener passes the steps of one instance to a run.
type instanceListener struct {
	*SystemRun
	instance *spec.Instance
}

func (l instanceListener) OnObservation(m *sim.Machine, observation spec.Observation) {
	if index, ok := l.evaluator.FindObservation(l.instance.Group, observation); ok {
		l.evaluator.Observe(l.states, l.instance, index)
		l.collectViolations(m.GetTransition())
	}
	if observation.Kind == spec.Called {
		l.callCount++
	}
	l.getListener().OnObservation(m, observation)
}

func (l instanceListener) OnTimerStart(m *sim.Machine, timer *spec.Event) {
	l.startedTimers[instanceTimer{l.instance, timer}] = true
	l.getListener().OnTimerStart(m, timer)
}

func (l instanceListener) OnTransition(m *sim.Machine, t *spec.Transition) {
	l.getListener().OnTransition(m, t)
}
func (l instanceListener) OnTaskStart(m *sim.Machine, task *spec.Task) {
	l.getListener().OnTaskStart(m, task)
}

func (r *SystemRun) getListener() sim.StepListener {
	if r.Listener == nil {
		return sim.NopListener{}
	}
	return r.Listener
}

// A runReader is a SystemRun as a [SystemReader].
type runReader struct{ *SystemRun }

func (r runReader) ReadTerm(instance *spec.Instance, term *spec.Term) int {
	return r.GetMachine(instance).ReadTerm(term)
}

func (r runReader) HasStarted(instance *spec.Instance) bool {
	return r.GetMachine(instance).GetState() != nil
}
func (r runReader) HasEnded(instance *spec.Instance) bool { return r.GetMachine(instance).HasEnded() }

func (r runReader) GetTimerStatus(instance *spec.Instance, timer *spec.Event) TimerStatus {
	return NewTimerStatus(r.GetMachine(instance).IsArmed(timer), r.startedTimers[instanceTimer{instance, timer}])
}
