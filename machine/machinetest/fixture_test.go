package machinetest_test

import (
	"context"
	"flag"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/machinetest"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// The default seed. The command line overrides it.
func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

// loadTillSpec parses testdata/till.yaml, after replacing each old string with its new one.
func loadTillSpec(t testing.TB, oldAndNew ...string) *spec.Spec {
	t.Helper()
	return loadEditedSpec(t, "till.yaml", oldAndNew...)
}

func loadEditedSpec(t testing.TB, name string, oldAndNew ...string) *spec.Spec {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	text := strings.NewReplacer(oldAndNew...).Replace(string(data))
	if oldAndNew != nil && text == string(data) {
		t.Fatalf("the spec has no %q", oldAndNew[0])
	}
	s, err := spec.Parse(name, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func parseSpec(t testing.TB, text string) *spec.Spec {
	t.Helper()
	s, err := spec.Parse("till.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// A reportMode selects how an interpretedSystem uses its recorder.
type reportMode struct {
	steps         bool          // it reports complete steps
	callsDuration bool          // it calls Recorder.Duration
	strict        bool          // it reports a refused event as an error
	queries       bool          // it sets System.State, System.Requests and System.Poll
	timerOffset   time.Duration // added to each timer
	fault         fault
}

// An interpretedSystem runs a spec on the interpreter, with its own timers. With a spec
// that differs from the suite's, it is a faulty implementation.
type interpretedSystem struct {
	sim.NopListener
	reportMode
	recorder *machinetest.Recorder

	mu     sync.Mutex
	model  *sim.Machine
	timers map[*spec.Event]*time.Timer

	startedTasks []*spec.Task // in the running step
	cancelFuncs  map[*spec.Task]context.CancelFunc
	generations  map[*spec.Task]int
}

func newInterpretedFactory(s *spec.Spec, mode reportMode) func(*machinetest.Recorder) machinetest.System {
	return func(r *machinetest.Recorder) machinetest.System {
		in := &interpretedSystem{reportMode: mode, recorder: r, model: sim.New(s), timers: map[*spec.Event]*time.Timer{}}
		in.cancelFuncs, in.generations = map[*spec.Task]context.CancelFunc{}, map[*spec.Task]int{}
		in.model.Listener, in.model.AnswerGuard = in, in.newGuardFunc()
		system := machinetest.System{Events: machinetest.Events{}, Requests: machinetest.Requests{}, Close: in.closeSystem}
		for _, event := range s.Events {
			if event.Internal || event.Task != nil {
				continue
			}
			if mode.queries && !event.IsFact() {
				system.Requests[event.Name] = func(with machinetest.Values) error { return in.sendEvent(event, with) }
			} else {
				system.Events[event.Name] = func(with machinetest.Values) { _ = in.sendEvent(event, with) }
			}
		}
		if mode.queries {
			system.State, system.Poll = in.formatState, func() {}
		}
		in.mu.Lock()
		defer in.mu.Unlock()
		in.reportStep(in.model.Start(convertValues(s.Params, r.Params())))
		return system
	}
}

func (in *interpretedSystem) sendEvent(event *spec.Event, with machinetest.Values) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	step, err := in.model.Send(event.Name, convertValues(event.Fields, with))
	if in.reportStep(step, err); step.Refused {
		return step.Reason
	}
	return nil
}

func (in *interpretedSystem) formatState() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	var names []string
	for _, leaf := range in.model.GetActiveStates() {
		names = append(names, leaf.Name)
	}
	return strings.Join(names, ", ")
}

func convertValues(decls []*spec.Decl, values machinetest.Values) (fields machine.Fields) {
	for _, d := range decls {
		switch d.Type.Kind {
		case spec.OpaqueKind:
		case spec.BoolKind:
			fields = append(fields, machine.Bool(d.Name, values.Bool(d.Name)))
		case spec.EnumKind:
			fields = append(fields, machine.Enum(d.Name, values.Enum(d.Name)))
		default:
			fields = append(fields, machine.Int(d.Name, values.Int(d.Name)))
		}
	}
	return fields
}

func (in *interpretedSystem) reportStep(step machine.Step, err error) {
	in.syncTasks()
	switch {
	case err != nil:
		in.recorder.Errorf("%v", err)
	case in.strict && step.Refused:
		in.recorder.Errorf("%s", step)
	case in.steps:
		in.recorder.Observe(in.recorder.Context(), step)
	default:
		for i, action := range step.Actions {
			var args machine.Fields
			if step.Args != nil {
				args = step.Args[i]
			}
			in.recorder.Action(action, args...)
		}
	}
}

func (in *interpretedSystem) OnTimerStart(_ *sim.Machine, timer *spec.Event) {
	duration := timer.Duration
	if in.callsDuration {
		duration = in.recorder.Duration(timer.Name)
	}
	var running *time.Timer
	running = time.AfterFunc(duration+max(in.timerOffset, -duration/2), func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		if in.timers[timer] == running && in.model.IsArmed(timer) {
			in.reportStep(in.model.Send(timer.Name, nil))
		}
	})
	in.timers[timer] = running
}

func (in *interpretedSystem) closeSystem() {
	in.mu.Lock()
	defer in.mu.Unlock()
	clear(in.timers)
	clear(in.generations)
	for _, cancel := range in.cancelFuncs {
		if in.fault != keepsTaskAfterClose {
			cancel()
		}
	}
}

// newAlteredSuite returns a suite for a correct till system, modified by alter.
func newAlteredSuite(t testing.TB, alter func(*machinetest.Recorder, *machinetest.System)) *machinetest.Suite {
	s := loadTillSpec(t)
	return &machinetest.Suite{Spec: s, Serialized: true, New: func(r *machinetest.Recorder) machinetest.System {
		system := newInterpretedFactory(s, reportMode{})(r)
		alter(r, &system)
		return system
	}}
}

// newMutantSuite returns a suite for a system that runs a mutated till spec.
func newMutantSuite(t testing.TB, mode reportMode, oldAndNew ...string) *machinetest.Suite {
	return &machinetest.Suite{Spec: loadTillSpec(t), Serialized: true, New: newInterpretedFactory(loadTillSpec(t, oldAndNew...), mode)}
}

// collapseSpaces normalizes whitespace, so that assertions do not depend on column widths.
func collapseSpaces(text string) string { return strings.Join(strings.Fields(text), " ") }

func assertContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(collapseSpaces(text), collapseSpaces(part)) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func formatInputs(f *machinetest.Failure) string {
	var inputs []string
	for _, step := range f.Trace {
		inputs = append(inputs, step.Input())
	}
	return strings.Join(inputs, "; ")
}

// assertFailure checks that f's inputs equal trace, and that its text contains each of parts.
func assertFailure(t *testing.T, f *machinetest.Failure, trace string, parts ...string) {
	t.Helper()
	if f == nil {
		t.Fatal("the fault was not detected")
	}
	if actual := formatInputs(f); actual != trace {
		t.Errorf("the trace is %q, expected %q:\n%s", actual, trace, f)
	}
	assertContains(t, f.String(), parts...)
}
