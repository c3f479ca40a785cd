package machine_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/probe"
)

func TestFinalState(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newIdleFixture(t)
		f.assertDone(false)
		requireNoError(t, f.FireFinish(t.Context()))
		f.assertDone(true)
		f.Stop()
		requireNoError(t, f.Err())
		assertErrorIs(t, f.FireOpen(t.Context()), machine.Ended)
		assertEqual(t, f.Acceptable(), nil)
		f.assertSteps("finish -> finished", "open refused in finished: machine has ended")
	})
}

func TestStop(t *testing.T) {
	runSynctest(t, "ends the instance where it is and releases its timers", func(t *testing.T) {
		f := newIdleFixture(t)
		requireNoError(t, f.FireOpen(t.Context()))
		f.Stop()
		f.Stop()
		f.assertDone(true)
		assertErrorIs(t, f.Err(), machine.Stopped)
		assertErrorIs(t, f.FireClose(t.Context()), machine.Stopped)
		time.Sleep(2 * time.Hour)
		f.assertSteps("open -> busy", "close refused in busy: machine stopped")
	})

	runSynctest(t, "lets a running step finish and refuses the queue", func(t *testing.T) {
		f, ctx := newIdleFixture(t), t.Context()
		release := f.blockStep()
		f.PostOpen(ctx)
		queued := callAsync(func() error { return f.FireBounce(ctx) })
		f.Stop()
		f.assertDone(false)
		release()
		f.assertDone(true)
		assertErrorIs(t, <-queued, machine.Stopped)
		f.assertSteps(blockedStep, "open refused in idle: machine stopped", "bounce refused in idle: machine stopped")
	})

	runSynctest(t, "from a hook", func(t *testing.T) {
		f := newIdleFixture(t)
		f.onAct = func(context.Context, int) { f.Stop() }
		requireNoError(t, f.FireBounce(t.Context()))
		f.assertDone(true)
		f.assertSteps("bounce -> idle  do act(n=0), greet")
	})

	runSynctest(t, "from an observer", func(t *testing.T) {
		f := newIdleFixture(t)
		f.onStep = func(machine.Step) { f.Stop() }
		requireNoError(t, f.FireOpen(t.Context()))
		f.assertDone(true)
	})

	runSynctest(t, "releases a timer that the rest of the step arms", func(t *testing.T) {
		f := newIdleFixture(t, probe.WithLeaseFunc(func(m *probe.Machine) time.Duration {
			m.Stop()
			return time.Second
		}))
		requireNoError(t, f.FireOpen(t.Context()))
		time.Sleep(time.Hour)
		f.assertSteps("open -> busy")
	})

	runSynctest(t, "before Start refuses the posts that waited, in order", func(t *testing.T) {
		f, ctx := newFixture(t), t.Context()
		f.PostOpen(ctx)
		synctest.Wait()
		f.PostPause(ctx) // may still be queued when Stop comes
		f.Stop()
		f.assertSteps("open refused in idle: machine stopped", "pause refused in idle: machine stopped")
		f.assertDone(true)
		assertErrorIs(t, f.Start(ctx), machine.Stopped)
	})
}

// Whatever order these calls fall in, each returns, each post is observed once,
// and no hook runs after Done.
func TestStopRacesWithOtherCalls(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		synctest.Test(t, func(t *testing.T) {
			f, ctx := newFixture(t, probe.WithDoze(0)), t.Context()
			f.onGreet = func(context.Context) {
				select {
				case <-f.Done():
					t.Error("a hook ran after Done")
				default:
				}
			}
			checkError := func(err error) {
				if err != nil && !errors.Is(err, machine.Stopped) && !errors.Is(err, machine.NotStarted) {
					t.Error(err)
				}
			}
			calls := []func(){
				func() { f.PostAdd(ctx, 1); f.PostAdd(ctx, 2) },
				func() { checkError(f.Start(ctx)) },
				func() { checkError(f.FireOpen(ctx)) },
				func() { checkError(f.Wait(ctx, probe.StatePaused)) },
				func() { _, err := f.Snapshot(); checkError(err) },
				f.Stop,
			}
			var group sync.WaitGroup
			for _, i := range random.Perm(len(calls)) {
				group.Go(calls[i])
			}
			group.Wait()
			f.assertDone(true)
			var posts []string
			for _, step := range f.takeSteps() {
				if step.Event == "add" {
					posts = append(posts, step.Input())
				}
			}
			assertEqual(t, posts, []string{"add n=1", "add n=2"})
		})
	}
}
