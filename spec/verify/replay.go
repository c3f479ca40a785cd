package verify

import (
	"errors"
	"io"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// A Frame is one step of a trace, with the model's transitions and resulting state.
type Frame struct {
	// Line is the step's line in the trace, or its 1-based index among the given steps.
	Line int
	// Instance is the 0-based index in start order. Instances may share an ID.
	Instance int
	// Actual is the step as recorded, with its ID and time.
	Actual machine.Step
	// Expected is the spec's step for the same input. The fields below describe it.
	Expected machine.Step
	// Taken has the transitions in order. That of a start has no Rule.
	Taken []*spec.Transition
	// Exited and Entered have the states in the order that the step exited and entered them.
	Exited, Entered []*spec.State
	// State is the deepest state that contains every active leaf after the step.
	State *spec.State
	// Leaves has the active leaves after the step, in document order.
	Leaves []*spec.State
	// Vars has every var that traces can hold, in the spec's order.
	Vars machine.Fields
	// Armed has the timers that are armed after the step.
	Armed []*spec.Event
	// Tasks has the tasks that are running after the step.
	Tasks []*spec.Task
	// Failure is nil if the step conforms to the spec.
	Failure *Failure
	// IsSkipped is set, only by [ReplayAll], for a step that is not verified. Its frame has just
	// Line, Actual and Instance, which is -1 if no instance with its ID has started.
	IsSkipped bool
}

// Diverges reports whether the instance diverges from the model in this step, which
// makes this its last verified one.
func (f *Frame) Diverges() bool {
	return f.Failure != nil && (f.Failure.Kind == StepMismatch || f.Failure.Kind == StepFailed)
}

// Replay verifies a trace as [Trace] does, and calls visit with a frame for each verified
// step, which visit may retain. A failing step is not an error: its frame has the Failure,
// and the replay continues, skipping the later steps of an instance that [Frame.Diverges].
// The summary does not count those steps, and has no note on that instance.
func Replay(s *spec.Spec, r io.Reader, visit func(Frame)) (Summary, error) {
	return ReplayAll(s, r, omitSkippedFrames(visit))
}

// ReplayAll is [Replay], and also visits each step that is not verified: those after
// a divergence, and those that [Verifier.VerifyStep] skips.
func ReplayAll(s *spec.Spec, r io.Reader, visit func(Frame)) (Summary, error) {
	p := newReplayer(s, visit)
	return readTrace(r, p.replayStep, p.verifier.buildSummary)
}

// ReplaySteps is [Replay] for steps in memory, such as a counterexample's.
func ReplaySteps(s *spec.Spec, steps []machine.Step, visit func(Frame)) error {
	return visitSteps(steps, newReplayer(s, omitSkippedFrames(visit)).replayStep)
}

func omitSkippedFrames(visit func(Frame)) func(Frame) {
	return func(f Frame) {
		if !f.IsSkipped {
			visit(f)
		}
	}
}

// A replayer builds a frame for each step that its verifier checks.
type replayer struct {
	verifier *Verifier
	visit    func(Frame)
	frame    Frame // of the current step

	current map[string]instanceState // by id
	// terminated is retained when an ID is reused, because the old instance may still refuse events.
	terminated map[string]instanceState
}

// An instanceState is the replayer's record of one instance.
type instanceState struct {
	instance int
	vars     machine.Fields
	diverged bool
}

func newReplayer(s *spec.Spec, visit func(Frame)) *replayer {
	r := &replayer{verifier: New(s), visit: visit, current: map[string]instanceState{}, terminated: map[string]instanceState{}}
	r.verifier.onModelStep = r.fillFrame
	return r
}

func (r *replayer) replayStep(actual *machine.Step, line int) error {
	if !actual.IsStart() && r.current[actual.ID].diverged {
		r.visitSkippedStep(actual, line)
		return nil
	}
	r.frame = Frame{Line: line, Actual: *actual, Instance: r.current[actual.ID].instance}
	if actual.IsStart() {
		r.frame.Instance = r.verifier.instanceCount
	}
	f := &r.frame
	if err := r.verifier.verifyStep(actual); err != nil && !errors.As(err, &f.Failure) {
		return err
	}
	if f.State == nil {
		r.visitSkippedStep(actual, line)
		return nil
	}
	state := instanceState{instance: f.Instance, vars: f.Vars, diverged: f.Diverges()}
	if f.Instance >= r.current[actual.ID].instance {
		r.current[actual.ID] = state
		if state.diverged {
			delete(r.verifier.live, actual.ID) // a skipped step may discharge its obligations
		}
	}
	if f.State.IsTerminal() {
		r.terminated[actual.ID] = state
	}
	r.visit(*f)
	return nil
}

func (r *replayer) visitSkippedStep(actual *machine.Step, line int) {
	f := Frame{Line: line, Instance: -1, Actual: *actual, IsSkipped: true}
	if state, found := r.current[actual.ID]; found {
		f.Instance = state.instance
	}
	r.visit(f)
}

func (r *replayer) fillFrame(in *instance, expected machine.Step) {
	s, f := r.verifier.spec, &r.frame
	f.Expected, f.State = expected, s.FindState(expected.State)
	if in == nil {
		if terminated, found := r.terminated[f.Actual.ID]; found {
			f.Instance, f.Vars, f.Leaves = terminated.instance, terminated.vars, []*spec.State{f.State}
		} else {
			f.State = nil // the verifier accepted the refusal without identifying an instance
		}
		return
	}
	f.describeStep(&in.stepRecord, in.model)
}

// describeStep fills in what a step did, and the state in which it left model.
func (f *Frame) describeStep(record *stepRecord, model *sim.Machine) {
	s := model.GetSpec()
	f.Taken, f.Leaves = slices.Clone(record.taken), model.GetActiveStates()
	f.Exited, f.Entered = record.listStates(s, spec.Left), record.listStates(s, spec.Entered)
	for _, task := range s.Tasks {
		if model.IsRunning(task) {
			f.Tasks = append(f.Tasks, task)
		}
	}
	for _, d := range s.Vars {
		if d.Type.Kind != spec.OpaqueKind {
			f.Vars = append(f.Vars, d.BuildField(model.GetValue(d)))
		}
	}
	for _, timer := range s.Timers {
		if model.IsArmed(timer) {
			f.Armed = append(f.Armed, timer)
		}
	}
}
