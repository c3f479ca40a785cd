package verify

import (
	"errors"
	"io"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// A SystemFrame is one line of a system's trace. Its Frame describes the instance that the line
// names, and Frame.Instance is that one's index in System.Instances. State is nil if it has not
// started, and Expected is empty if the links and queues do not allow the line.
type SystemFrame struct {
	Frame
	// Queues has those that hold a message after the line.
	Queues []sim.Queue
	// EndsStep is false if a start line must follow.
	EndsStep bool
}

// ReplaySystem is [Replay] for a system. After a frame that [Frame.Diverges], it skips the rest of that run.
func ReplaySystem(system *spec.System, r io.Reader, visit func(SystemFrame)) (Summary, error) {
	return ReplayAllSystem(system, r, omitSkippedLines(visit))
}

// ReplayAllSystem is [ReplayAll] for a system.
func ReplayAllSystem(system *spec.System, r io.Reader, visit func(SystemFrame)) (Summary, error) {
	p := &systemReplayer{SystemVerifier: NewSystem(system), visit: visit}
	return readTrace(r, p.replayLine, p.buildSummary)
}

// ReplaySystemSteps is [ReplaySystem] for lines in memory, such as a counterexample's.
func ReplaySystemSteps(system *spec.System, steps []machine.Step, visit func(SystemFrame)) error {
	return visitSteps(steps, (&systemReplayer{SystemVerifier: NewSystem(system), visit: omitSkippedLines(visit)}).replayLine)
}

func omitSkippedLines(visit func(SystemFrame)) func(SystemFrame) {
	return func(f SystemFrame) {
		if !f.IsSkipped {
			visit(f)
		}
	}
}

type systemReplayer struct {
	*SystemVerifier
	visit func(SystemFrame)
}

func (r *systemReplayer) replayLine(actual *machine.Step, line int) (err error) {
	f := SystemFrame{Line: line, Actual: *actual, Instance: -1}
	instance := r.system.FindInstance(actual.ID)
	if instance != nil {
		f.Instance = instance.Index
	}
	if f.IsSkipped = isOutsideSpec(actual) || r.hasDiverged && !r.run.BeginsRun(*actual); f.IsSkipped {
		r.visit(f)
		return nil
	}
	if f.Expected, err = r.verifyLine(actual); err != nil && !errors.As(err, &f.Failure) {
		return err
	}
	f.Queues, f.EndsStep = r.run.ListQueues(), r.run.GetPendingStart() == nil
	for i := range f.Queues {
		f.Queues[i].Messages = slices.Clone(f.Queues[i].Messages)
	}
	model := r.run.GetMachine(instance)
	if f.State = model.GetState(); f.State != nil {
		f.describeStep(&r.record.stepRecord, model)
	}
	r.hasDiverged = f.Diverges()
	r.visit(f)
	return nil
}
