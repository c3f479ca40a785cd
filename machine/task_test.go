package machine_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/batch"
	"github.com/ordain-go/ordain/machine/internal/client"
)

// Every test here runs under synctest, which fails it if a goroutine leaks.

func TestTaskOutcome(t *testing.T) {
	runSynctest(t, "a result reaches the machine and is not closed", func(t *testing.T) {
		f, call := newDialingClient(t, client.WithAddress("primary"))
		assertEqual(t, call.address, "primary")
		conn := call.succeed()
		assertEqual(t, f.GetActiveStates(), []client.State{client.StateReady, client.StateLiveness})
		assertEqual(t, f.Conn() == io.Closer(conn), true)
		f.Stop()
		assertEqual(t, conn.closeCount.Load(), 0)
	})

	runSynctest(t, "an error reaches the machine", func(t *testing.T) {
		f, call := newDialingClient(t)
		call.finish(func() (io.Closer, error) { return nil, errInjected })
		assertEqual(t, f.State(), client.StateIdle)
		assertErrorIs(t, f.Cause(), errInjected)
	})

	runSynctest(t, "the context has the event's values and not its cancellation", func(t *testing.T) {
		f := newClientFixture(t)
		requireNoError(t, f.Start(t.Context()))
		ctx, cancel := context.WithCancel(context.WithValue(t.Context(), contextKey{}, "connect"))
		requireNoError(t, f.FireConnect(ctx))
		cancel()
		call := <-f.dialCalls
		assertEqual(t, []any{call.ctx.Value(contextKey{}), call.ctx.Err()}, []any{"connect", nil})
		call.succeed()
	})
}

func TestLateTaskResultIsDiscarded(t *testing.T) {
	for name, exitState := range map[string]func(*clientFixture, context.Context) error{
		"an event":      (*clientFixture).FireCancel,
		"a final state": (*clientFixture).FireClose,
		"a timeout":     func(f *clientFixture, ctx context.Context) error { return f.Wait(ctx, client.StateIdle) },
		"Stop":          func(f *clientFixture, _ context.Context) error { f.Stop(); return nil },
	} {
		runSynctest(t, "after "+name, func(t *testing.T) {
			f, call := newDialingClient(t)
			requireNoError(t, exitState(f, t.Context()))
			assertErrorIs(t, call.ctx.Err(), context.Canceled)
			assertEqual(t, call.succeed().closeCount.Load(), 1)
			assertEqual(t, f.Conn(), nil)
		})
	}

	runSynctest(t, "after a later entry of its state", func(t *testing.T) {
		f, first := newDialingClient(t)
		requireNoError(t, f.FireRedial(t.Context()))
		second := <-f.dialCalls
		requireNoError(t, f.FireRedial(t.Context()))
		third := <-f.dialCalls
		assertEqual(t, first.succeed().closeCount.Load(), 1)
		second.finish(func() (io.Closer, error) { return nil, errInjected })
		assertEqual(t, f.State(), client.StateDialing)
		requireNoError(t, third.ctx.Err())
		assertEqual(t, third.succeed().closeCount.Load(), 0)
	})

	runSynctest(t, "if it is queued behind the event that enters its state again", func(t *testing.T) {
		unblock := make(chan struct{})
		f, first := newDialingClient(t, client.WithObserver(machine.ObserverFunc(func(_ context.Context, step machine.Step) {
			if step.Refused {
				<-unblock
			}
		})))
		f.PostResume(t.Context())
		f.PostRedial(t.Context())
		conn := first.succeed()
		close(unblock)
		synctest.Wait()
		assertEqual(t, conn.closeCount.Load(), 1)
		assertEqual(t, f.State(), client.StateDialing)
		(<-f.dialCalls).succeed()
	})
}

func TestTaskAndFailure(t *testing.T) {
	for name, exit := range map[string]func(){"panic": panicWithError, "Goexit": runtime.Goexit} {
		assertPanicError := func(t *testing.T, f *clientFixture) {
			t.Helper()
			if _, ok := errors.AsType[*machine.PanicError](f.Err()); !ok {
				t.Errorf("Err returned %v, expected a PanicError", f.Err())
			}
		}

		runSynctest(t, name+" in a task fails the instance and cancels its other run", func(t *testing.T) {
			f, first := newDialingClient(t)
			requireNoError(t, f.FireRedial(t.Context()))
			second := <-f.dialCalls
			first.finish(func() (io.Closer, error) { exit(); return nil, nil })
			assertPanicError(t, f)
			assertErrorIs(t, second.ctx.Err(), context.Canceled)
			assertEqual(t, second.succeed().closeCount.Load(), 1)
		})

		runSynctest(t, name+" in the step of a result discards it", func(t *testing.T) {
			f, call := newDialingClient(t)
			f.onGreet = exit
			assertEqual(t, call.succeed().closeCount.Load(), 1)
			assertPanicError(t, f)
		})

		runSynctest(t, name+" in the step after that of a result keeps it", func(t *testing.T) {
			f, call := newDialingClient(t)
			f.onGreet, f.onGuard = func() { f.PostSend(t.Context(), 1) }, exit
			assertEqual(t, call.succeed().closeCount.Load(), 0)
			assertPanicError(t, f)
		})
	}
}

func TestRestoreStartsTasks(t *testing.T) {
	runSynctest(t, "with the stored params", func(t *testing.T) {
		original, originalCall := newDialingClient(t, client.WithAddress("primary"))
		original.Stop()
		restored := newClientFixture(t)
		requireNoError(t, restored.Restore(t.Context(), []byte(takeSnapshot(t, original))))
		call := <-restored.dialCalls
		assertEqual(t, call.address, "primary")
		assertEqual(t, originalCall.succeed().closeCount.Load(), 1)
		assertEqual(t, call.succeed().closeCount.Load(), 0)
		assertEqual(t, restored.State(), client.StateConnected)
	})

	runSynctest(t, "and cancels one whose timeout is overdue", func(t *testing.T) {
		original, originalCall := newDialingClient(t)
		snapshot := takeSnapshot(t, original)
		originalCall.succeed()
		time.Sleep(time.Minute)
		restored := newClientFixture(t)
		requireNoError(t, restored.Restore(t.Context(), []byte(snapshot)))
		assertEqual(t, (<-restored.dialCalls).succeed().closeCount.Load(), 1)
		assertEqual(t, restored.State(), client.StateIdle)
	})
}

// A batchUploader reports the arguments of each upload, and does not finish it.
type batchUploader struct {
	batch.NopHooks
	calls chan string
}

func (u batchUploader) Upload(ctx context.Context, token string, count int, label string) (int, error) {
	u.calls <- fmt.Sprint(token, " ", count, " ", label)
	<-ctx.Done()
	return 0, ctx.Err()
}

func TestRestoredTaskKeepsItsArguments(t *testing.T) {
	runSynctest(t, "after its vars have changed", func(t *testing.T) {
		uploader := batchUploader{calls: make(chan string, 1)}
		newMachine := func() *batch.Machine {
			m := batch.New(uploader, batch.WithToken("secret"))
			t.Cleanup(m.Stop)
			return m
		}
		original := newMachine()
		requireNoError(t, original.Start(t.Context()))
		requireNoError(t, original.FireAdd(t.Context(), "first"))
		assertEqual(t, <-uploader.calls, "secret 1 first")
		requireNoError(t, original.FireClear(t.Context())) // queued is now outside the type of count
		snapshot := takeSnapshot(t, original)
		assertEqual(t, strings.Contains(snapshot, `"task-args":{"upload":{"count":1,"label":"first"}}`), true)

		restored := newMachine()
		requireNoError(t, restored.Restore(t.Context(), []byte(snapshot)))
		assertEqual(t, <-uploader.calls, "secret 1 first")
		requireNoError(t, restored.FireCancel(t.Context()))
		assertEqual(t, strings.Contains(takeSnapshot(t, restored), "task-args"), false)
		requireNoError(t, restored.FireAdd(t.Context(), "second"))
		assertEqual(t, <-uploader.calls, "secret 1 second")

		// A snapshot of an earlier version of the spec may lack an argument.
		requireNoError(t, newMachine().Restore(t.Context(), []byte(strings.Replace(snapshot, `,"label":"first"`, "", 1))))
		assertEqual(t, <-uploader.calls, "secret 1 cleared")
		err := newMachine().Restore(t.Context(), []byte(strings.Replace(snapshot, `"count":1`, `"count":11`, 1)))
		assertEqual(t, errors.Is(err, machine.ErrSnapshot), true)
	})
}

// An invalidUploader returns a result outside its range, and reports each discarded result.
type invalidUploader struct{ discarded chan int }

func (invalidUploader) Upload(context.Context, string, int, string) (int, error) { return 11, nil }
func (u invalidUploader) DiscardUpload(_ context.Context, accepted int)          { u.discarded <- accepted }

func TestInvalidTaskResultIsAFailure(t *testing.T) {
	runSynctest(t, "and is discarded", func(t *testing.T) {
		uploader := invalidUploader{make(chan int)}
		m := batch.New(uploader)
		requireNoError(t, m.Start(t.Context()))
		requireNoError(t, m.FireAdd(t.Context(), "first"))
		assertEqual(t, <-uploader.discarded, 11)
		assertEqual(t, m.State(), batch.StateRejected)
		assertEqual(t, errors.Is(m.Cause(), machine.OutOfRange), true)
		assertEqual(t, strings.HasSuffix(m.Cause().Error(), "result accepted = 11 is outside 0..10"), true)
	})
}

// racingDialer returns a connection at once, and keeps each one.
type racingDialer struct {
	client.NopHooks
	mu    sync.Mutex
	conns []*fakeConn
}

func (d *racingDialer) Dial(context.Context, string) (io.Closer, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.conns = append(d.conns, &fakeConn{})
	return d.conns[len(d.conns)-1], nil
}

func TestEachTaskResultIsStoredOrClosedOnce(t *testing.T) {
	for range 300 {
		synctest.Test(t, func(t *testing.T) {
			dialer, ctx := &racingDialer{}, t.Context()
			m := client.New(dialer)
			requireNoError(t, m.Start(ctx))
			var group sync.WaitGroup
			for range 3 {
				group.Go(func() { _, _, _ = m.FireConnect(ctx), m.FireRedial(ctx), m.FireCancel(ctx) }) // any may be refused
			}
			group.Go(func() { runtime.Gosched(); m.Stop() })
			synctest.Wait()
			group.Wait()
			for _, conn := range dialer.conns {
				expected := int32(1)
				if m.Conn() == io.Closer(conn) {
					expected = 0
				}
				assertEqual(t, conn.closeCount.Load(), expected)
			}
		})
	}
}
