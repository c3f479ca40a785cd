package machine_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/probe"
)

func TestOrder(t *testing.T) {
	runSynctest(t, "fires and posts run in arrival order", func(t *testing.T) {
		f, ctx := newIdleFixture(t), t.Context()
		release := f.blockStep()
		f.PostOpen(ctx)
		refused := callAsync(func() error { return f.FireOpen(ctx) })
		f.PostPause(ctx)
		accepted := callAsync(func() error { return f.FireClose(ctx) })
		assertBlocked(t, refused)
		release()
		assertErrorIs(t, <-refused, machine.NoHandler)
		requireNoError(t, <-accepted)
		f.assertSteps(blockedStep, "open -> busy", "open refused in busy: no handler", "pause -> paused", "close -> idle  do greet")
	})

	runSynctest(t, "a hook's post runs after its step", func(t *testing.T) {
		f := newIdleFixture(t)
		f.onAct = func(ctx context.Context, _ int) { f.PostOpen(ctx) }
		requireNoError(t, f.FireBounce(t.Context()))
		f.assertSteps("bounce -> idle  do act(n=0), greet", "open -> busy")
	})

	runSynctest(t, "Post runs no hook on its caller's stack", func(t *testing.T) {
		f := newIdleFixture(t)
		acted := make(chan int)
		f.onAct = func(_ context.Context, n int) { acted <- n }
		f.PostAdd(t.Context(), 7)
		assertEqual(t, <-acted, 7)
	})

	runSynctest(t, "an unbounded chain of posts does not keep Fire from returning", func(t *testing.T) {
		f := newIdleFixture(t)
		f.onAct = func(ctx context.Context, _ int) { f.PostAdd(ctx, 0) }
		requireNoError(t, f.FireAdd(t.Context(), 0))
		requireNoError(t, f.FireFinish(t.Context()))
		f.assertDone(true)
	})

	runSynctest(t, "a long queue keeps its order", func(t *testing.T) {
		f := newIdleFixture(t)
		var actual, expected []int
		f.onAct = func(ctx context.Context, n int) {
			actual = append(actual, n)
			if n < 500 {
				f.PostAdd(ctx, 2*n)
				f.PostAdd(ctx, 2*n+1)
			}
		}
		requireNoError(t, f.FireAdd(t.Context(), 1))
		synctest.Wait()
		for n := 1; n < 1000; n++ {
			expected = append(expected, n)
		}
		assertEqual(t, actual, expected)
	})
}

func TestHooks(t *testing.T) {
	runSynctest(t, "a hook can read the machine", func(t *testing.T) {
		f := newIdleFixture(t)
		var actual []any
		f.onAct = func(context.Context, int) {
			actual = []any{f.State(), f.Total(), f.Limit(), f.Accepts(probe.EventOpen), len(f.Acceptable()), f.Err(), len(f.Done())}
		}
		requireNoError(t, f.FireAdd(t.Context(), 5))
		assertEqual(t, actual, []any{probe.StateIdle, 5, 3, true, 8, nil, 0})
	})

	runSynctest(t, "each event keeps its own context, even a cancelled one", func(t *testing.T) {
		f := newIdleFixture(t)
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		newTaggedContext := func(n int) context.Context { return context.WithValue(cancelled, contextKey{}, n) }
		var actual []any
		unblock := make(chan struct{})
		f.onAct = func(ctx context.Context, _ int) {
			<-unblock
			actual = append(actual, ctx.Value(contextKey{}))
		}
		first := callAsync(func() error { return f.FireAdd(newTaggedContext(1), 0) })
		f.PostAdd(newTaggedContext(2), 0)
		third := callAsync(func() error { return f.FireAdd(newTaggedContext(3), 0) })
		assertBlocked(t, third)
		close(unblock)
		requireNoError(t, errors.Join(<-first, <-third))
		assertEqual(t, actual, []any{1, 2, 3})
	})
}

func TestEachFireGetsItsOwnResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const senders, iterationCount = 32, 300
		ctx := t.Context()
		var ran [senders]atomic.Int64 // the last iteration of each sender that a hook saw
		inHook := false
		hooks := &fixture{onAct: func(_ context.Context, n int) {
			sender, iteration := n%senders, int64(n/senders)
			if last := ran[sender].Swap(iteration); last >= iteration || inHook {
				t.Errorf("sender %d: iteration %d ran after %d; inside another hook: %t", sender, iteration, last, inHook)
			}
			inHook = true
			runtime.Gosched()
			inHook = false
		}}
		m := probe.New(hooks)
		requireNoError(t, m.Start(ctx))

		var sent atomic.Int64
		var group sync.WaitGroup
		for sender := range senders {
			group.Go(func() {
				for iteration := 1; iteration <= iterationCount; iteration++ {
					n := iteration*senders + sender
					switch (iteration + sender) % 3 {
					case 0:
						assertErrorIs(t, m.FireAdd(ctx, -n), machine.NoGuardHolds)
						continue
					case 1:
						m.PostAdd(ctx, n)
					case 2:
						if err := m.FireAdd(ctx, n); err != nil || ran[sender].Load() != int64(iteration) {
							t.Errorf("sender %d: iteration %d returned %v after iteration %d ran", sender, iteration, err, ran[sender].Load())
						}
					}
					sent.Add(int64(n))
					assertEqual(t, m.Accepts(probe.EventAdd), true)
				}
			})
		}
		group.Wait()
		requireNoError(t, m.FireFinish(ctx))
		assertEqual(t, int64(m.Total()), sent.Load())
	})
}
