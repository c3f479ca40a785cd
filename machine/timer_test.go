package machine_test

import (
	"context"
	"math"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/client"
	"github.com/ordain-go/ordain/machine/internal/probe"
)

// assertStepAfter checks that the next step comes after exactly d.
func (f *fixture) assertStepAfter(d time.Duration, step string) {
	f.t.Helper()
	f.takeSteps()
	time.Sleep(d - time.Nanosecond)
	f.assertSteps()
	time.Sleep(time.Nanosecond)
	f.assertSteps(step)
}

func TestTimers(t *testing.T) {
	runSynctest(t, "each fires once, on time, and a parent's outlasts its children", func(t *testing.T) {
		f := newBusyFixture(t)
		f.assertStepAfter(time.Second, "doze -> paused")
		f.assertStepAfter(time.Minute, "nudge -> paused") // no guard holds
		f.assertStepAfter(time.Hour-time.Minute-time.Second, "lease -> finished")
		f.assertDone(true)
	})

	runSynctest(t, "entering again restarts it, and staying does not", func(t *testing.T) {
		f := newBusyFixture(t)
		time.Sleep(600 * time.Millisecond)
		requireNoError(t, f.FireTouch(t.Context()))
		time.Sleep(600 * time.Millisecond)
		requireNoError(t, f.FireReady(t.Context()))
		f.assertStepAfter(400*time.Millisecond, "doze -> paused")
	})

	runSynctest(t, "a duration is set for one instance", func(t *testing.T) {
		slow, defaulted := newBusyFixture(t, probe.WithDoze(3*time.Second)), newBusyFixture(t)
		defaulted.assertStepAfter(time.Second, "doze -> paused")
		slow.assertStepAfter(2*time.Second, "doze -> paused")
	})

	runSynctest(t, "a duration is computed at each start of the timer", func(t *testing.T) {
		f := newBusyFixture(t, probe.WithDozeFunc(func(m *probe.Machine) time.Duration {
			return time.Second << m.Total()
		}))
		f.assertStepAfter(time.Second, "doze -> paused")
		requireNoError(t, f.FireAdd(t.Context(), 3))
		requireNoError(t, f.FireTouch(t.Context()))
		f.assertStepAfter(8*time.Second, "doze -> paused")
	})

	runSynctest(t, "extreme durations", func(t *testing.T) {
		for _, d := range []time.Duration{0, -1, math.MinInt64} {
			f := newIdleFixture(t, probe.WithDoze(d))
			requireNoError(t, f.FireOpen(t.Context()))
			f.assertSteps("open -> busy", "doze -> paused")
		}
		newBusyFixture(t, probe.WithDoze(math.MaxInt64)).assertStepAfter(time.Hour, "lease -> finished")
	})

	runSynctest(t, "a step gets the context of Start, without its cancellation", func(t *testing.T) {
		var actual []any
		f := newFixture(t, probe.WithObserver(machine.ObserverFunc(func(ctx context.Context, _ machine.Step) {
			actual = []any{ctx.Value(contextKey{}), ctx.Err()}
		})))
		ctx, cancel := context.WithCancel(context.WithValue(t.Context(), contextKey{}, "start"))
		requireNoError(t, f.Start(ctx))
		cancel()
		requireNoError(t, f.FireOpen(t.Context()))
		requireNoError(t, f.Wait(t.Context(), probe.StatePaused))
		assertEqual(t, actual, []any{"start", nil})
	})
}

func TestQueuedTimerExpiry(t *testing.T) {
	const blockedBusyStep = "add n=0 -> busy  do act(n=0)"
	// expireDuringStep has doze expire while a step runs and an event is queued.
	expireDuringStep := func(f *fixture, post func(context.Context)) {
		release := f.blockStep()
		post(f.t.Context())
		time.Sleep(5 * time.Second)
		release()
	}

	runSynctest(t, "fires if it is still armed", func(t *testing.T) {
		f := newBusyFixture(t)
		expireDuringStep(f, f.PostReady)
		f.assertSteps(blockedBusyStep, "ready -> busy", "doze -> paused")
	})

	runSynctest(t, "does not once cancelled", func(t *testing.T) {
		f := newBusyFixture(t)
		expireDuringStep(f, f.PostClose)
		f.assertSteps(blockedBusyStep, "close -> idle  do greet")
	})

	runSynctest(t, "does not fire a restarted timer", func(t *testing.T) {
		f := newBusyFixture(t)
		expireDuringStep(f, f.PostTouch)
		f.assertSteps(blockedBusyStep, "touch -> busy")
		f.assertStepAfter(time.Second, "doze -> paused")
	})

	runSynctest(t, "does not after Stop", func(t *testing.T) {
		f := newBusyFixture(t)
		release := f.blockStep()
		time.Sleep(5 * time.Second)
		f.Stop()
		release()
		f.assertSteps(blockedBusyStep)
	})
}

// The clock's goroutine races with an event that arms the timer again.
func TestTimerNeverFiresEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newBusyFixture(t)
		for range 2000 {
			time.Sleep(time.Second)
			requireNoError(t, f.FireTouch(t.Context()))
			if steps := f.takeSteps(); f.State() != probe.StateBusy {
				t.Fatalf("doze fired as it was armed: %v", steps)
			}
		}
	})
}

func TestArmedTimersHoldNoGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		before := runtime.NumGoroutine()
		for range 1000 {
			newBusyFixture(t)
		}
		// The count is of the whole process, so allow for a few unrelated goroutines.
		if extra := runtime.NumGoroutine() - before; extra > 10 {
			t.Errorf("2000 armed timers blockStep %d goroutines", extra)
		}
	})
}

func TestRepeatingTimer(t *testing.T) {
	runSynctest(t, "fires at each interval until its state is exited", func(t *testing.T) {
		f := newConnectedClient(t)
		time.Sleep(35 * time.Second)
		requireNoError(t, f.FireSuspend(t.Context()))
		time.Sleep(time.Hour)
		assertEqual(t, f.Beats(), 3)
	})

	for _, interval := range []time.Duration{0, -time.Second, math.MinInt64} {
		runSynctest(t, "waits a millisecond if its interval is "+interval.String(), func(t *testing.T) {
			f := newConnectedClient(t, client.WithHeartbeat(interval))
			time.Sleep(10*time.Millisecond + time.Microsecond)
			requireNoError(t, f.FireSuspend(t.Context()))
			assertEqual(t, f.Beats(), 10)
		})
	}

	runSynctest(t, "does not starve events if its step outlasts its interval", func(t *testing.T) {
		f := newConnectedClient(t, client.WithObserver(machine.ObserverFunc(func(_ context.Context, step machine.Step) {
			if step.Event == "heartbeat" {
				time.Sleep(time.Minute)
			}
		})))
		time.Sleep(time.Hour)
		start := time.Now()
		requireNoError(t, f.FireSuspend(t.Context()))
		if delay := time.Since(start); delay > 2*time.Minute {
			t.Errorf("the event waited %v, expected at most two steps", delay)
		}
	})
}
