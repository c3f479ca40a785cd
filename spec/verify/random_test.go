package verify_test

import (
	"bytes"
	"errors"
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
	"github.com/ordain-go/ordain/spec/verify"
)

// The default seed. The command line overrides it.
func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

// generateRun interleaves the steps of interpreted instances. Random specs are often faulty,
// so the run may end at a failing step, whose kind it then returns.
func generateRun(t *rapid.T, s *spec.Spec) (run []machine.Step, failureKind verify.Kind) {
	models, monitors := map[string]*sim.Machine{}, map[string]*monitor.Monitor{}
	for range rapid.IntRange(1, 40).Draw(t, "steps") {
		var step machine.Step
		var err error
		id := rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "id")
		m := models[id]
		if m == nil || len(s.ListTriggers()) == 0 {
			m = sim.New(s)
			models[id], monitors[id] = m, monitor.New(s)
			m.Listener = monitors[id]
			step, err = m.Start(spectest.GenerateParams(s).Draw(t, "params"))
		} else if !m.HasEnded() && rapid.IntRange(0, 9).Draw(t, "restore") == 9 {
			line := m.FormatRestoreLine()
			m.Reset()
			monitors[id].Reset()
			monitors[id].Resume()
			step, err = m.Restore(line)
		} else {
			step, err = m.Apply(spectest.GenerateInput(s).Draw(t, "input"))
		}
		if err != nil {
			t.Fatal(err)
		}
		// A step that runs until the limit on microsteps can exceed the size of a trace line.
		if len(step.Actions)+len(step.Guards) > 1000 {
			return run, ""
		}
		step.ID = id
		run = append(run, step)
		switch violations := monitors[id].EndStep(m); {
		case step.Error != "":
			return run, verify.StepFailed
		case step.Refused && step.Reason != machine.Ended && s.FindEvent(step.Event).IsFact():
			return run, verify.FactRefused
		case len(violations) > 0 || m.HasEnded() && len(monitors[id].ListPendingObligations()) > 0:
			return run, verify.PropertyViolated
		}
	}
	return run, ""
}

// assertVerifyResult verifies run as JSON Lines, and expects a failure of kind at line, or
// none if line is 0.
func assertVerifyResult(t *rapid.T, s *spec.Spec, run []machine.Step, line int, kind verify.Kind) {
	var trace []byte
	for _, step := range run {
		trace = step.AppendLine(trace)
	}
	_, err := verify.Trace(s, bytes.NewReader(trace))
	lineErr, _ := errors.AsType[*verify.LineError](err)
	failure, _ := errors.AsType[*verify.Failure](err)
	if line == 0 && err == nil || failure != nil && lineErr.Line == line && failure.Kind == kind && failure.FormatRecentSteps() != "" {
		return
	}
	t.Fatalf("got %v, expected %q at line %d of\n%s", err, kind, line, trace)
}

var mutations = []func(*machine.Step){
	func(s *machine.Step) { s.State += "x" },
	func(s *machine.Step) { s.States = append(slices.Clone(s.States), s.State) },
	func(s *machine.Step) { s.Refused = !s.Refused },
	func(s *machine.Step) { s.Actions = append(slices.Clone(s.Actions), "extra") },
	func(s *machine.Step) { s.Vars = mutateFields(s.Vars) },
	func(s *machine.Step) {
		if s.Args = slices.Clone(s.Args); s.Args == nil {
			s.Args = make([]machine.Fields, max(1, len(s.Actions)))
		}
		s.Args[len(s.Args)-1] = mutateFields(s.Args[len(s.Args)-1])
	},
}

func mutateFields(fields machine.Fields) machine.Fields {
	if len(fields) == 0 {
		return machine.Fields{machine.Int("extra", 1)}
	}
	return append(machine.Fields{machine.Int(fields[0].Name, fields[0].Value.Int+1)}, fields[1:]...)
}

func TestInterpretedRunsVerifyUntilMutated(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, err := spec.Parse("random.yaml", []byte(spectest.GenerateText().Draw(t, "spec")))
		if err != nil {
			t.Fatal(err)
		}
		run, failureKind := generateRun(t, s)
		if failureKind != "" {
			assertVerifyResult(t, s, run, len(run), failureKind)
			run = run[:len(run)-1]
		}
		if len(run) == 0 {
			return
		}
		assertVerifyResult(t, s, run, 0, "")
		i := rapid.IntRange(0, len(run)-1).Draw(t, "line")
		if run[i].Restored { // it is an input, so another one can be valid
			return
		}
		for _, mutate := range mutations {
			changed := slices.Clone(run)
			mutate(&changed[i])
			assertVerifyResult(t, s, changed, i+1, verify.StepMismatch)
		}
		if answers := run[i].Guards; len(answers) > 0 {
			changed := slices.Clone(run)
			changed[i].Guards = append(slices.Clone(answers), answers[0])
			assertVerifyResult(t, s, changed, i+1, verify.StepMismatch)
			changed[i].Guards = nil
			assertVerifyResult(t, s, changed, i+1, verify.StepMismatch)
		}
	})
}
