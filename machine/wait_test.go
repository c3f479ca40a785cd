package machine_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/probe"
)

func (f *fixture) waitAsync(state probe.State) <-chan error {
	return callAsync(func() error { return f.Wait(f.t.Context(), state) })
}

func TestWait(t *testing.T) {
	runSynctest(t, "for the current state or its parent returns at once", func(t *testing.T) {
		f := newBusyFixture(t)
		requireNoError(t, f.Wait(t.Context(), probe.StateBusy))
		requireNoError(t, f.Wait(t.Context(), probe.StateSession))
	})

	runSynctest(t, "for the initial state lasts until Start", func(t *testing.T) {
		f := newFixture(t)
		result := f.waitAsync(probe.StateIdle)
		assertBlocked(t, result)
		requireNoError(t, f.Start(t.Context()))
		requireNoError(t, <-result)
	})

	runSynctest(t, "wakes only those whose state was entered", func(t *testing.T) {
		f := newIdleFixture(t)
		parent, leaf, sibling := f.waitAsync(probe.StateSession), f.waitAsync(probe.StateBusy), f.waitAsync(probe.StatePaused)
		requireNoError(t, f.FireOpen(t.Context()))
		requireNoError(t, <-parent)
		requireNoError(t, <-leaf)
		assertBlocked(t, sibling)
		requireNoError(t, <-sibling)
	})

	runSynctest(t, "succeeds for a transient state, once the step is over", func(t *testing.T) {
		f := newIdleFixture(t)
		unblock := make(chan struct{})
		f.onGreet = func(context.Context) { <-unblock }
		result := f.waitAsync(probe.StatePassing)
		f.PostBounce(t.Context())
		assertBlocked(t, result)
		close(unblock)
		requireNoError(t, <-result)
		assertEqual(t, f.State(), probe.StateIdle)
	})

	runSynctest(t, "for a final state succeeds before and after it", func(t *testing.T) {
		f := newIdleFixture(t)
		result := f.waitAsync(probe.StateFinished)
		requireNoError(t, f.FireFinish(t.Context()))
		requireNoError(t, <-result)
		requireNoError(t, f.Wait(t.Context(), probe.StateFinished))
	})

	runSynctest(t, "fails if the machine ends first", func(t *testing.T) {
		f := newIdleFixture(t)
		result := f.waitAsync(probe.StateBusy)
		requireNoError(t, f.FireFinish(t.Context()))
		err := <-result
		assertErrorIs(t, err, machine.Ended)
		assertEqual(t, err.Error(), "probe: waiting for state busy, in state finished: machine has ended")
		assertErrorIs(t, f.Wait(t.Context(), probe.StateIdle), machine.Ended)
	})

	runSynctest(t, "fails if the machine is stopped first", func(t *testing.T) {
		f := newFixture(t)
		result := f.waitAsync(probe.StateIdle)
		f.Stop()
		assertErrorIs(t, <-result, machine.Stopped)
	})

	runSynctest(t, "succeeds if its context ends after the state was entered", func(t *testing.T) {
		f := newIdleFixture(t)
		defer f.blockStep()()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		requireNoError(t, f.Wait(ctx, probe.StateIdle))
	})

	runSynctest(t, "ends with its context, and leaves the others waiting", func(t *testing.T) {
		f := newIdleFixture(t)
		other := f.waitAsync(probe.StateBusy)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		assertErrorIs(t, f.Wait(ctx, probe.StateBusy), context.DeadlineExceeded)
		requireNoError(t, f.FireOpen(t.Context()))
		requireNoError(t, <-other)
	})
}

// A lost wake-up would leave the bubble deadlocked.
func TestWaitRacesWithTheStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for range 2000 {
			m := probe.New(nil)
			var group sync.WaitGroup
			for range 2 {
				group.Go(func() { assertErrorIs(t, m.Wait(t.Context(), probe.StateSession), nil) })
			}
			requireNoError(t, m.Start(t.Context()))
			requireNoError(t, m.FireOpen(t.Context()))
			group.Wait()
			assertEqual(t, m.State(), probe.StateBusy) // not woken by a later timer
			m.Stop()
		}
	})
}
