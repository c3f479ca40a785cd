package machine_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/probe"
)

var errInjected = errors.New("injected")

func panicWithError() { panic(errInjected) }

// assertFailed checks the behaviour of a failed instance, and returns its error.
func (f *fixture) assertFailed() error {
	t := f.t
	t.Helper()
	f.assertDone(true)
	failure := f.Err()
	if failure == nil {
		t.Fatal("the instance has not failed")
	}
	f.Stop()
	assertErrorIs(t, f.Err(), failure)
	assertErrorIs(t, f.FireTouch(t.Context()), failure)
	assertErrorIs(t, f.Wait(t.Context(), probe.StateFinished), failure)
	_, err := f.Snapshot()
	assertErrorIs(t, err, failure)
	return failure
}

func TestPanic(t *testing.T) {
	runSynctest(t, "in a hook reaches its own, waiting and later callers", func(t *testing.T) {
		f, ctx := newIdleFixture(t), t.Context()
		unblock := make(chan struct{})
		f.onAct = func(context.Context, int) { <-unblock; panicWithError() }
		own := callAsync(func() error { return f.FireAdd(ctx, 1) })
		queued := callAsync(func() error { return f.FireOpen(ctx) })
		waiter := callAsync(func() error { return f.Wait(ctx, probe.StateBusy) })
		close(unblock)
		f.assertSteps(
			"add n=1 -> idle  do act(n=1)  [total=1]  failed: panic during the step",
			"open refused in idle: machine broken")
		failure := f.assertFailed()
		for _, result := range []<-chan error{own, queued, waiter} {
			assertErrorIs(t, <-result, failure)
		}
		assertErrorIs(t, failure, errInjected)
		assertContains(t, failure.Error(), "machine_test.panicWithError")
	})

	runSynctest(t, "in a posted step is logged", func(t *testing.T) {
		f := newIdleFixture(t)
		f.onAct = func(context.Context, int) { panicWithError() }
		f.PostAdd(t.Context(), 1)
		assertErrorIs(t, f.assertFailed(), errInjected)
		assertContains(t, f.log.String(), `level=ERROR msg="machine failed" machine=probe error="probe: panic during a step: injected`)
	})

	runSynctest(t, "in a duration function releases the other timers", func(t *testing.T) {
		f := newIdleFixture(t, probe.WithDozeFunc(func(*probe.Machine) time.Duration { panic(errInjected) }))
		assertErrorIs(t, f.FireOpen(t.Context()), errInjected)
		time.Sleep(2 * time.Hour)
		f.assertSteps("open -> busy  failed: panic during the step")
	})

	runSynctest(t, "in an observer hides the step from no other", func(t *testing.T) {
		f := newIdleFixture(t)
		f.onStep = func(machine.Step) { panicWithError() }
		assertErrorIs(t, f.FireOpen(t.Context()), errInjected)
		f.assertSteps("open -> busy")
	})

	runSynctest(t, "is not mistaken for the error it wraps", func(t *testing.T) {
		f := newIdleFixture(t)
		f.onAct = func(context.Context, int) { panic(fmt.Errorf("another machine: %w", machine.Stopped)) }
		f.PostAdd(t.Context(), 1)
		assertContains(t, f.assertFailed().Error(), "another machine")
	})
}

// However the host's code leaves a step, and however it fails again while that
// is reported, the instance fails once and no caller is left waiting.
func TestAbnormalStepExits(t *testing.T) {
	exits := map[string]func(){
		"return": func() {},
		"panic":  panicWithError,
		"Goexit": runtime.Goexit, // as t.Fatal does
		"Goexit then panic": func() {
			defer panicWithError()
			runtime.Goexit()
		},
	}
	for hookExit, hook := range exits {
		for reportExit, report := range exits {
			for _, reporter := range []string{"observer", "logger"} {
				if hookExit == "return" && (reportExit == "return" || reporter == "logger") {
					continue
				}
				runSynctest(t, fmt.Sprintf("hook %s, %s %s", hookExit, reporter, reportExit), func(t *testing.T) {
					f := newIdleFixture(t, probe.WithLogger(newTextLogger(writerFunc(func(p []byte) (int, error) {
						if reporter == "logger" {
							report()
						}
						return len(p), nil
					}))))
					f.onStep = func(step machine.Step) {
						if reporter == "observer" && step.Event != "touch" {
							report()
						}
					}
					unblock := make(chan struct{})
					f.onAct = func(context.Context, int) { <-unblock; hook() }
					f.PostAdd(t.Context(), 1)
					queued := callAsync(func() error { return f.FireOpen(t.Context()) })
					close(unblock)
					failure := f.assertFailed()
					assertErrorIs(t, <-queued, failure)
					if _, ok := errors.AsType[*machine.PanicError](failure); !ok {
						t.Errorf("actual %v, expected a PanicError", failure)
					}
				})
			}
		}
	}
}

func TestGoexitOnTheCallersGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newIdleFixture(t)
		f.onAct = func(ctx context.Context, _ int) { f.PostOpen(ctx); runtime.Goexit() }
		assertBlocked(t, callAsync(func() error { return f.FireAdd(t.Context(), 0) }))
		f.assertSteps(blockedStep+"  failed: panic during the step", "open refused in idle: machine broken")
		assertContains(t, f.assertFailed().Error(), "runtime.Goexit was called")
	})
}

func TestSpecErrorsFailTheInstance(t *testing.T) {
	runSynctest(t, "a var leaves its range", func(t *testing.T) {
		f := newIdleFixture(t)
		requireNoError(t, f.FireRaise(t.Context()))
		actual, _ := errors.AsType[*machine.RangeError](f.FireRaise(t.Context()))
		assertEqual(t, actual, &machine.RangeError{Name: "level", Value: 2, Lo: 0, Hi: 1})
		assertEqual(t, f.Level(), 1)
		f.assertSteps("raise -> idle  [level=1]", "raise -> idle  failed: level = 2 is outside 0..1")
		assertErrorIs(t, f.assertFailed(), actual)
	})

	runSynctest(t, "always transitions do not terminate", func(t *testing.T) {
		f := newIdleFixture(t)
		assertErrorIs(t, f.FireSpin(t.Context()), machine.ErrLoop)
		assertErrorIs(t, f.assertFailed(), machine.ErrLoop)
	})
}
