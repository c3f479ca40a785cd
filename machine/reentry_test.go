package machine_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/client"
	"github.com/ordain-go/ordain/machine/internal/probe"
)

// blockingCalls has each method that waits for the running step.
var blockingCalls = map[string]func(context.Context, *probe.Machine) error{
	"Fire":     func(ctx context.Context, m *probe.Machine) error { return m.FireFeel(ctx, probe.MoodCross, false) },
	"Wait":     func(ctx context.Context, m *probe.Machine) error { return m.Wait(ctx, probe.StateIdle) },
	"Snapshot": func(_ context.Context, m *probe.Machine) error { _, err := m.Snapshot(); return err },
}

// callAtDepth runs call below depth more stack frames.
func callAtDepth(depth int, call func()) {
	if depth == 0 {
		call()
		return
	}
	callAtDepth(depth-1, call)
}

func TestReentrantCallIsRefused(t *testing.T) {
	for name, call := range blockingCalls {
		// A stack trace shows only the 50 innermost and the 50 outermost frames.
		for _, depths := range [][2]int{{0, 0}, {0, 500}, {500, 0}, {500, 500}} {
			runSynctest(t, fmt.Sprint(name, " from a hook at depths ", depths), func(t *testing.T) {
				f := newIdleFixture(t)
				var err error
				f.onAct = func(ctx context.Context, _ int) { callAtDepth(depths[1], func() { err = call(ctx, f.Machine) }) }
				callAtDepth(depths[0], func() { requireNoError(t, f.FireAdd(t.Context(), 0)) })
				assertErrorIs(t, err, machine.ErrReentrant)
				f.assertSteps(blockedStep)
				requireNoError(t, call(t.Context(), f.Machine))
			})
		}

		runSynctest(t, name+" from the hook of a posted event", func(t *testing.T) {
			f, result := newIdleFixture(t), make(chan error)
			f.onAct = func(ctx context.Context, _ int) { result <- call(ctx, f.Machine) }
			f.PostAdd(t.Context(), 0)
			assertErrorIs(t, <-result, machine.ErrReentrant)
		})

		runSynctest(t, name+" from a duration function", func(t *testing.T) {
			var err error
			newBusyFixture(t, probe.WithDozeFunc(func(m *probe.Machine) time.Duration {
				err = call(t.Context(), m)
				return time.Second
			}))
			assertErrorIs(t, err, machine.ErrReentrant)
		})

		runSynctest(t, name+" from an observer", func(t *testing.T) {
			f := newIdleFixture(t)
			var err error
			f.onStep = func(machine.Step) { err = call(t.Context(), f.Machine) }
			requireNoError(t, f.FireOpen(t.Context()))
			if name == "Snapshot" {
				requireNoError(t, err)
			} else {
				assertErrorIs(t, err, machine.ErrReentrant)
			}
		})

		runSynctest(t, name+" through a second instance", func(t *testing.T) {
			first, second := newIdleFixture(t), newIdleFixture(t)
			var err error
			first.onAct = func(ctx context.Context, _ int) { requireNoError(t, second.FireAdd(ctx, 0)) }
			second.onAct = func(ctx context.Context, _ int) { err = call(ctx, first.Machine) }
			requireNoError(t, first.FireAdd(t.Context(), 0))
			assertErrorIs(t, err, machine.ErrReentrant)
		})

		runSynctest(t, name+" through instances that other goroutines are dispatching", func(t *testing.T) {
			first, second, third := newIdleFixture(t), newIdleFixture(t), newIdleFixture(t)
			unblock, results := make(chan struct{}), make(chan error, 2)
			first.onAct = func(ctx context.Context, _ int) { results <- second.FireOpen(ctx) }
			second.onAct = func(ctx context.Context, _ int) { results <- third.FireOpen(ctx) }
			var err error
			third.onAct = func(ctx context.Context, _ int) { <-unblock; err = call(ctx, first.Machine) }
			for _, f := range []*fixture{third, second, first} {
				f.PostAdd(t.Context(), 0)
				synctest.Wait()
			}
			close(unblock)
			requireNoError(t, errors.Join(<-results, <-results))
			assertErrorIs(t, err, machine.ErrReentrant)
		})
	}

	runSynctest(t, "from a guard", func(t *testing.T) {
		f := newConnectedClient(t)
		var errs [3]error
		f.onGuard = func() {
			errs[0], errs[1] = f.FireClose(t.Context()), f.Wait(t.Context(), client.StateClosed)
			_, errs[2] = f.Snapshot()
		}
		requireNoError(t, f.FireSend(t.Context(), 1))
		for _, err := range errs {
			assertErrorIs(t, err, machine.ErrReentrant)
		}
	})
}

func TestNonReentrantCallWaits(t *testing.T) {
	for name, call := range blockingCalls {
		runSynctest(t, name+" from a goroutine that the hook started", func(t *testing.T) {
			f := newIdleFixture(t)
			var result <-chan error
			f.onAct = func(ctx context.Context, _ int) {
				result = callAsync(func() error { return call(ctx, f.Machine) })
				time.Sleep(time.Hour)
			}
			requireNoError(t, f.FireAdd(t.Context(), 0))
			requireNoError(t, <-result)
		})

		for depth, stepDuration := range map[int]time.Duration{0: time.Hour, 500: time.Second} {
			runSynctest(t, fmt.Sprint(name, " from the hook of another instance at depth ", depth), func(t *testing.T) {
				caller, target := newIdleFixture(t), newIdleFixture(t)
				target.onAct = func(context.Context, int) { time.Sleep(stepDuration) }
				target.PostAdd(t.Context(), 0)
				synctest.Wait()
				caller.onAct = func(ctx context.Context, _ int) {
					callAtDepth(depth, func() { requireNoError(t, call(ctx, target.Machine)) })
				}
				callAtDepth(depth, func() { requireNoError(t, caller.FireAdd(t.Context(), 0)) })
			})
		}
	}

	runSynctest(t, "Fire at an instance whose own call has just been answered", func(t *testing.T) {
		for range 200 {
			first, second := newIdleFixture(t), newIdleFixture(t)
			unblock, results := make(chan struct{}), make(chan error, 2)
			first.onAct = func(ctx context.Context, _ int) { results <- second.FireOpen(ctx) }
			second.onAct = func(ctx context.Context, n int) {
				if <-unblock; n == 1 {
					results <- first.FireOpen(ctx)
				}
			}
			for _, f := range []*fixture{second, first} {
				f.PostAdd(t.Context(), 0)
				synctest.Wait()
			}
			second.PostAdd(t.Context(), 1)
			close(unblock)
			requireNoError(t, errors.Join(<-results, <-results))
		}
	})
}
