package machine_test

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"io"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/probe"
)

// A fixture is a probe machine with replaceable hooks, and a record of its steps
// and its log.
type fixture struct {
	*probe.Machine
	t       *testing.T
	onGreet func(ctx context.Context)
	onAct   func(ctx context.Context, n int)
	onStep  func(step machine.Step)
	log     bytes.Buffer

	mu    sync.Mutex
	steps []machine.Step
}

// newFixture returns a fixture that has not started. It requireNoError be made inside a bubble.
func newFixture(t *testing.T, options ...probe.Option) *fixture {
	f := &fixture{t: t}
	f.Machine = probe.New(f, append([]probe.Option{
		probe.WithLogger(newTextLogger(&f.log)),
		probe.WithObserver(machine.ObserverFunc(func(_ context.Context, step machine.Step) {
			if f.onStep != nil {
				f.onStep(step)
			}
		})),
		probe.WithObserver(machine.ObserverFunc(func(_ context.Context, step machine.Step) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.steps = append(f.steps, step)
		})),
	}, options...)...)
	t.Cleanup(f.Stop)
	return f
}

// newBusyFixture returns a fixture in the state busy, with its recorded steps cleared.
func newBusyFixture(t *testing.T, options ...probe.Option) *fixture {
	t.Helper()
	f := newIdleFixture(t, options...)
	requireNoError(t, f.FireOpen(t.Context()))
	f.takeSteps()
	return f
}

// newIdleFixture returns a fixture in the state idle, with its recorded steps cleared.
func newIdleFixture(t *testing.T, options ...probe.Option) *fixture {
	t.Helper()
	f := newFixture(t, options...)
	requireNoError(t, f.Start(t.Context()))
	f.takeSteps()
	return f
}

func (f *fixture) Greet(ctx context.Context) {
	if f.onGreet != nil {
		f.onGreet(ctx)
	}
}

func (f *fixture) Act(ctx context.Context, n int) {
	if f.onAct != nil {
		f.onAct(ctx, n)
	}
}

// blockedStep is the step that blockStep leaves running.
const blockedStep = "add n=0 -> idle  do act(n=0)"

// blockStep starts a step and blocks it inside its hook until release is called.
func (f *fixture) blockStep() (release func()) {
	unblock := make(chan struct{})
	f.onAct = func(context.Context, int) { <-unblock }
	f.PostAdd(f.t.Context(), 0)
	synctest.Wait()
	return func() {
		close(unblock)
		synctest.Wait()
	}
}

// takeSteps returns the steps since it was last called, once every goroutine is blocked.
func (f *fixture) takeSteps() []machine.Step {
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	steps := f.steps
	f.steps = nil
	return steps
}

func (f *fixture) assertSteps(expected ...string) {
	f.t.Helper()
	var actual []string
	for _, step := range f.takeSteps() {
		actual = append(actual, step.String())
	}
	assertEqual(f.t, actual, expected)
}

// assertDone checks whether Done is closed, once every goroutine is blocked.
func (f *fixture) assertDone(expected bool) {
	f.t.Helper()
	synctest.Wait()
	actual := false
	select {
	case <-f.Done():
		actual = true
	default:
	}
	if actual != expected {
		f.t.Errorf("Done is closed: %t, expected %t", actual, expected)
	}
}

// callAsync runs call on a goroutine of its own until it returns or blocks.
func callAsync(call func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	synctest.Wait()
	return result
}

// runSynctest runs a subtest in virtual time. It fails if a goroutine leaks.
func runSynctest(t *testing.T, name string, test func(t *testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

// newTextLogger logs every level, without times.
func newTextLogger(w io.Writer) *slog.Logger {
	return slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{
		Level: slog.LevelDebug,
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if attr.Key == slog.TimeKey {
				return slog.Attr{}
			}
			return attr
		},
	}))
}

type writerFunc func(p []byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

type contextKey struct{}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertEqual[T any](t *testing.T, actual, expected T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-expected +actual)\n%s", diff)
	}
}

func assertErrorIs(t *testing.T, actual, expected error) {
	t.Helper()
	if !errors.Is(actual, expected) {
		t.Errorf("actual error %v, expected %v", actual, expected)
	}
}

func assertContains(t *testing.T, actual, part string) {
	t.Helper()
	if !strings.Contains(actual, part) {
		t.Errorf("actual %q, expected it to contain %q", actual, part)
	}
}

func assertBlocked(t *testing.T, result <-chan error) {
	t.Helper()
	synctest.Wait()
	if len(result) > 0 {
		t.Fatalf("returned %v, expected it still blocked", <-result)
	}
}

func getError[T any](_ T, err error) error { return err }

func decodeTrace(t *testing.T, trace []byte) (steps []machine.Step) {
	t.Helper()
	for line := range bytes.Lines(trace) {
		var step machine.Step
		requireNoError(t, json.Unmarshal(line, &step))
		steps = append(steps, step)
	}
	return steps
}
