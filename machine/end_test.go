package machine_test

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/client"
	"github.com/ordain-go/ordain/machine/internal/probe"
)

// An endObserver passes each end to its function, and ignores steps.
type endObserver func(machine.End)

func (endObserver) Observe(context.Context, machine.Step)           {}
func (f endObserver) ObserveEnd(_ context.Context, end machine.End) { f(end) }

func TestEndIsReportedOnce(t *testing.T) {
	start := func(f *fixture) { requireNoError(f.t, f.Start(f.t.Context())) }
	for name, test := range map[string]struct {
		options  []probe.Option
		run      func(ctx context.Context, f *fixture)
		expected string
	}{
		"final state":       {expected: "finished in finished", run: func(ctx context.Context, f *fixture) { start(f); _ = f.FireFinish(ctx) }},
		"Stop":              {expected: "stopped in idle", run: func(_ context.Context, f *fixture) { start(f); f.Stop() }},
		"Stop before Start": {expected: "stopped in ", run: func(ctx context.Context, f *fixture) { f.PostOpen(ctx); f.Stop(); _ = f.Start(ctx) }},
		"Stop during a step": {expected: "stopped in idle", run: func(_ context.Context, f *fixture) {
			start(f)
			release := f.blockStep()
			f.Stop()
			release()
		}},
		"Stop from a hook": {expected: "stopped in idle", run: func(_ context.Context, f *fixture) {
			f.onGreet = func(context.Context) { f.Stop() }
			start(f)
		}},
		"invalid param": {expected: "failed in ", options: []probe.Option{probe.WithLimit(10)}, run: func(ctx context.Context, f *fixture) { _ = f.Start(ctx) }},
		"range error": {expected: "failed in idle", run: func(ctx context.Context, f *fixture) {
			start(f)
			_, _ = f.FireRaise(ctx), f.FireRaise(ctx)
		}},
		"panic in a hook": {expected: "failed in idle", run: func(ctx context.Context, f *fixture) {
			f.onGreet = func(context.Context) { panic(errInjected) }
			_ = f.Start(ctx)
		}},
		"Goexit in a hook": {expected: "failed in idle", run: func(ctx context.Context, f *fixture) {
			start(f)
			f.onAct = func(context.Context, int) { runtime.Goexit() }
			f.PostAdd(ctx, 1)
		}},
		"panic in an observer of the final step": {expected: "failed in finished", run: func(ctx context.Context, f *fixture) {
			start(f)
			f.onStep = func(machine.Step) { panic(errInjected) }
			_ = f.FireFinish(ctx)
		}},
	} {
		runSynctest(t, name, func(t *testing.T) {
			var f *fixture
			var ends []machine.End
			f = newFixture(t, append(test.options, probe.WithID("p1"), probe.WithObserver(endObserver(func(end machine.End) {
				select {
				case <-f.Done():
					t.Error("Done was closed before ObserveEnd")
				default:
					ends = append(ends, end)
				}
			})))...)
			test.run(t.Context(), f)
			<-f.Done()
			f.Stop()
			_ = f.FireOpen(t.Context())
			synctest.Wait()
			if len(ends) != 1 {
				t.Fatalf("the ends are %v, expected one", ends)
			}
			end := ends[0]
			assertEqual(t, fmt.Sprintf("%s %s %s in %s", end.Machine, end.ID, end.Status, end.State), "probe p1 "+test.expected)
			assertErrorIs(t, end.Err, f.Err())
			assertEqual(t, end.Time, time.Now())
			assertEqual(t, f.Inspect().Status, end.Status)
		})
	}
}

func TestEndAfterPanicInTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ends []string
		_, call := newDialingClient(t, client.WithObserver(endObserver(func(end machine.End) { ends = append(ends, string(end.Status)+" in "+end.State) })))
		call.finish(func() (io.Closer, error) { panic("secret") })
		assertEqual(t, ends, []string{"failed in dialing"})
	})
}

func TestFaultInObserveEndChangesNothing(t *testing.T) {
	for name, fault := range map[string]func(){"panic": func() { panic(errInjected) }, "Goexit": runtime.Goexit} {
		runSynctest(t, name, func(t *testing.T) {
			endCount := 0
			f := newIdleFixture(t, probe.WithObserver(machine.Observers{
				endObserver(func(machine.End) { fault() }), nil, machine.Observers{endObserver(func(machine.End) { endCount++ })},
			}))
			go f.Stop()
			<-f.Done()
			assertErrorIs(t, f.FireOpen(t.Context()), machine.Stopped)
			assertEqual(t, endCount, 1)
			if name == "panic" {
				assertContains(t, f.log.String(), "observer panicked")
			}
		})
	}
}

func TestObserveEndMayTakeSnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var f *fixture
		var snapshot []byte
		f = newBusyFixture(t, probe.WithObserver(endObserver(func(machine.End) {
			snapshot, _ = f.Snapshot()
			assertErrorIs(t, f.FireClose(t.Context()), machine.ErrReentrant)
		})))
		f.Stop()
		assertErrorIs(t, f.Err(), machine.Stopped)
		assertContains(t, string(snapshot), `"state":"busy"`)
	})
}

func TestConcurrentEndsAreReportedOnce(t *testing.T) {
	for range 300 {
		var endCount atomic.Int32
		m, ctx := probe.New(nil, probe.WithObserver(endObserver(func(machine.End) { endCount.Add(1) }))), t.Context()
		var group sync.WaitGroup
		group.Go(func() { _, _ = m.Start(ctx), m.FireFinish(ctx) })
		group.Go(m.Stop)
		group.Go(func() { m.Inspect(); m.Stop() })
		group.Wait()
		<-m.Done()
		assertEqual(t, endCount.Load(), 1)
	}
}
