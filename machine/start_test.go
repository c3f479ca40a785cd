package machine_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/probe"
)

const startStep = "(start) limit=3 -> idle  do greet"

func TestStart(t *testing.T) {
	runSynctest(t, "only once", func(t *testing.T) {
		f := newFixture(t)
		requireNoError(t, f.Start(t.Context()))
		assertErrorIs(t, f.Start(t.Context()), machine.AlreadyStarted)
		f.assertSteps(startStep)
	})

	runSynctest(t, "Fire before it is refused", func(t *testing.T) {
		f := newFixture(t)
		assertErrorIs(t, f.FireOpen(t.Context()), machine.NotStarted)
		assertEqual(t, f.Accepts(probe.EventOpen), false)
		requireNoError(t, f.Start(t.Context()))
		f.assertSteps(startStep)
	})

	runSynctest(t, "posts before it run next, ahead of the start step's own", func(t *testing.T) {
		f, ctx := newFixture(t), t.Context()
		f.onGreet = f.PostTouch
		f.PostOpen(ctx)
		f.assertSteps()
		f.PostPause(ctx) // may still be queued when Start comes
		requireNoError(t, f.Start(ctx))
		f.assertSteps(startStep, "open -> busy", "pause -> paused", "touch -> busy")
	})

	runSynctest(t, "a param out of range ends the instance", func(t *testing.T) {
		f, ctx := newFixture(t, probe.WithLimit(10)), t.Context()
		f.onGreet = func(context.Context) { t.Error("the entry action ran") }
		f.PostOpen(ctx)
		synctest.Wait()
		err := f.Start(ctx)
		assertErrorIs(t, err, machine.OutOfRange)
		assertEqual(t, err.Error(), "probe: cannot start: value out of range: limit = 10 is outside 0..9")
		f.assertDone(true)
		f.assertSteps("open refused in idle: machine broken")
		assertErrorIs(t, f.Err(), err)
		assertErrorIs(t, f.FireOpen(ctx), err)
		assertErrorIs(t, f.Start(ctx), err)
		assertErrorIs(t, f.Wait(ctx, probe.StateIdle), err)
	})
}
