package replay

import (
	"context"
	"encoding/json/v2"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// programCapture is a backend that only keeps the program that it is given.
type programCapture struct {
	durable.Backend
	program durable.Program
}

func (c *programCapture) OpenStore(_ context.Context, program durable.Program) (durable.Store, error) {
	c.program = program
	return nil, nil
}

// A durableRun is one stored instance, and the interpreter that follows its trace.
type durableRun struct {
	t       *testing.T
	spec    *spec.Spec
	program durable.Program
	random  *rand.Rand
	model   *sim.Machine

	now       time.Time
	stored    durable.InstanceData
	taskIDs   map[string]machine.TaskID // of the running tasks, as the changes report them
	lineCount int
}

// RunDurable sends random inputs to the generated program that open connects to a backend. Each
// step starts from a stored snapshot, and its change must agree with the interpreter.
func RunDurable(t *testing.T, specText string, open func(durable.Backend, *rand.Rand) error) {
	s, err := spec.Parse("spec.yaml", []byte(specText))
	if err != nil {
		t.Fatal(err)
	}
	capture, random, lineCount := &programCapture{}, rand.New(rand.NewPCG(1, 1)), 0
	if err := open(capture, random); err != nil {
		t.Fatal(err)
	}
	for range 30 {
		r := &durableRun{t: t, spec: s, program: capture.program, random: random, model: sim.New(s), now: time.Unix(1e9, 0), taskIDs: map[string]machine.TaskID{}}
		r.runStep(durable.Input{IsCreate: true, Values: []byte(`{"params":` + string(r.drawValues(s.Params)) + `}`)})
		for count := 0; count < 40 && r.lineCount > 0; count++ {
			r.runStep(r.drawInput())
		}
		lineCount += r.lineCount
	}
	if t.Log(lineCount, "steps"); lineCount == 0 {
		t.Skip("the spec cannot start")
	}
}

func (r *durableRun) drawValues(decls []*spec.Decl) []byte {
	values := map[string]*machine.Value{}
	for _, d := range decls {
		switch d.Type.Kind {
		case spec.OpaqueKind:
			values[d.Name] = nil
		case spec.IntKind:
			values[d.Name] = new(machine.IntValue(r.random.IntN(7) - 2))
		default:
			values[d.Name] = new(d.Type.DecodeValue(d.Type.Range.Lo + r.random.IntN(min(d.Type.Range.Hi-d.Type.Range.Lo, 7)+1)))
		}
	}
	encoded, _ := json.Marshal(values)
	return encoded
}

func (r *durableRun) drawInput() durable.Input {
	if r.random.IntN(4) == 0 && r.stored.Deadline.After(r.now) {
		r.now = r.stored.Deadline
	}
	events := slices.DeleteFunc(slices.Clone(r.spec.Events), func(e *spec.Event) bool { return e.Internal || e.Task != nil && r.taskIDs[e.Task.Name] == 0 })
	if len(events) == 0 {
		return durable.Input{}
	}
	event := events[r.random.IntN(len(events))]
	input := durable.Input{Event: event.Name, Values: r.drawValues(event.Fields)}
	if event.Task != nil {
		input.TaskID = r.taskIDs[event.Task.Name]
	}
	return input
}

func (r *durableRun) runStep(input durable.Input) {
	change, err := r.program.Step(r.t.Context(), "id", r.stored, input, r.now)
	if errors.Is(err, machine.ErrLoop) {
		r.t.Skip("the spec has an infinite loop, which is slow to detect")
	}
	if err != nil && !errors.As(err, new(*machine.RangeError)) && !errors.As(err, new(*machine.OverflowError)) {
		r.t.Fatalf("%+v on %s: %v", input, r.stored.Snapshot, err)
	}
	if len(change.Lines) == 0 {
		return
	}
	r.stored, r.lineCount = change.Data, r.lineCount+len(change.Lines)
	var expectedActions, actions []string
	for _, line := range change.Lines {
		var actual machine.Step
		if err := json.Unmarshal(line, &actual); err != nil {
			r.t.Fatal(err)
		}
		expected, err := r.model.Apply(actual)
		if err != nil {
			r.t.Fatalf("%s: %v", line, err)
		}
		r.assertEqual(expected.String(), actual.String())
		expectedActions = append(expectedActions, expected.Actions...)
	}
	maps.DeleteFunc(r.taskIDs, func(_ string, id machine.TaskID) bool {
		return id == input.TaskID && change.Refusal == nil || slices.Contains(change.CancelledTasks, id)
	})
	for _, job := range change.Jobs {
		if job.TaskID == 0 {
			actions = append(actions, job.Name)
		} else {
			r.assertEqual(machine.TaskID(0), r.taskIDs[job.Name])
			r.taskIDs[job.Name] = job.TaskID
		}
	}
	state := r.model.FormatRestoreLine()
	r.assertEqual(expectedActions, actions)
	r.assertEqual(slices.Sorted(slices.Values(state.Tasks)), slices.Sorted(maps.Keys(r.taskIDs)))
	r.assertEqual([]bool{len(state.Armed) == 0, r.model.HasEnded()}, []bool{r.stored.Deadline.IsZero(), r.stored.Ended})
}

func (r *durableRun) assertEqual[T any](expected, actual T) {
	r.t.Helper()
	if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty()); diff != "" {
		r.t.Fatalf("after %d steps, in %s (-expected +actual):\n%s", r.lineCount, r.stored.Snapshot, diff)
	}
}
