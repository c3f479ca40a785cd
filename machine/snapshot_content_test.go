package machine_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/client"
	"github.com/ordain-go/ordain/machine/internal/order"
	"github.com/ordain-go/ordain/machine/internal/probe"
)

// snapshotAuthorizedOrder returns the snapshot of a stopped order whose timers have just started.
func snapshotAuthorizedOrder(t *testing.T, options ...order.Option) string {
	t.Helper()
	m, _ := newOrder(t, options...)
	requireNoError(t, errors.Join(m.Start(t.Context()), m.FireAuthorize(t.Context())))
	m.Stop()
	return takeSnapshot(t, m)
}

func TestSnapshotDeadlines(t *testing.T) {
	runSynctest(t, "are absolute", func(t *testing.T) {
		start, snapshot := time.Now(), snapshotAuthorizedOrder(t)
		time.Sleep(time.Hour)
		m, _ := restoreOrder(t, snapshot)
		deadline, found := m.GetNextDeadline()
		assertEqual(t, []any{deadline.Sub(start), found}, []any{day, true})
		<-m.Done()
		assertEqual(t, time.Since(start), 7*day)
		_, found = m.GetNextDeadline()
		assertEqual(t, found, false)
	})

	for reminder, expected := range map[time.Duration][]string{day: {"notify", "void"}, 8 * day: {"void"}} {
		runSynctest(t, fmt.Sprint("fire in order before any event, with a reminder at ", reminder), func(t *testing.T) {
			snapshot := snapshotAuthorizedOrder(t, order.WithReminder(reminder))
			snapshot = strings.Replace(snapshot, `"vars"`, `"pending":[{"event":"capture"}],"vars"`, 1)
			time.Sleep(30 * day)
			m, hooks := newOrder(t)
			m.PostCapture(t.Context())
			requireNoError(t, m.Restore(t.Context(), []byte(snapshot)))
			assertErrorIs(t, m.FireCapture(t.Context()), machine.Ended)
			assertEqual(t, hooks.takeActions(), expected)
		})
	}

	runSynctest(t, "keep a fired timer of an active state from firing again", func(t *testing.T) {
		m, _ := restoreOrder(t, snapshotAuthorizedOrder(t))
		time.Sleep(2 * day)
		restored, hooks := restoreOrder(t, takeSnapshot(t, m))
		<-restored.Done()
		assertEqual(t, hooks.takeActions(), []string{"void"})
	})
}

func TestSnapshotPendingEvents(t *testing.T) {
	runSynctest(t, "run in order after Restore, with their fields", func(t *testing.T) {
		f, ctx := newIdleFixture(t), t.Context()
		release := f.blockStep()
		f.PostOpen(ctx)
		f.PostKeep(ctx, "kept", leapDay, errInjected)
		f.Stop()
		release()
		restored := newFixture(t)
		restored.PostPause(ctx)
		requireNoError(t, restored.Restore(ctx, []byte(takeSnapshot(t, f))))
		restored.assertSteps("(restore) limit=3 -> idle  [total=0 level=0 temper=calm hurried=false]", "open -> busy", "keep -> busy", "pause -> paused")
		assertEqual(t, []any{restored.Note(), restored.Since()}, []any{"kept", leapDay})
		assertErrorIs(t, restored.Cause(), errInjected)
	})

	runSynctest(t, "include a hook's post, for an observer", func(t *testing.T) {
		f := newIdleFixture(t)
		f.onAct = func(ctx context.Context, _ int) { f.PostOpen(ctx) }
		var snapshots []string
		f.onStep = func(machine.Step) { snapshots = append(snapshots, takeSnapshot(t, f)) }
		requireNoError(t, f.FireAdd(t.Context(), 1))
		for _, snapshot := range snapshots {
			assertEqual(t, restoreFixture(t, snapshot).State(), probe.StateBusy)
		}
		assertEqual(t, len(snapshots), 2)
	})

	// Whichever posts have run by Stop, the snapshot has the others.
	for _, isObserved := range []bool{false, true} {
		runSynctest(t, fmt.Sprint("are neither lost nor repeated, observed: ", isObserved), func(t *testing.T) {
			const postCount = 20
			for range 200 {
				var observer machine.Observer
				if isObserved {
					observer = machine.ObserverFunc(func(context.Context, machine.Step) {})
				}
				m, ctx := probe.New(nil, probe.WithObserver(observer)), t.Context()
				requireNoError(t, m.Start(ctx))
				var group sync.WaitGroup
				for range postCount {
					group.Go(func() { m.PostAdd(ctx, 1) })
				}
				group.Wait()
				m.Stop()
				restored := probe.New(nil)
				requireNoError(t, restored.Restore(ctx, []byte(takeSnapshot(t, m))))
				synctest.Wait()
				assertEqual(t, restored.Total(), postCount)
			}
		})
	}
}

func TestSnapshotOpaqueParams(t *testing.T) {
	runSynctest(t, "are redacted, and must be passed again", func(t *testing.T) {
		snapshot := snapshotAuthorizedOrder(t, order.WithAPIKey("secret"))
		for range 2 {
			assertEqual(t, strings.Contains(snapshot, "secret"), false)
			m, _ := newOrder(t)
			err := m.Restore(t.Context(), []byte(snapshot))
			assertErrorIs(t, err, machine.ErrSnapshot)
			assertContains(t, err.Error(), "param api-key was set")
			m, _ = restoreOrder(t, snapshot, order.WithAPIKey("rotated secret"))
			assertEqual(t, m.APIKey(), "rotated secret")
			snapshot = takeSnapshot(t, m)
		}
	})

	runSynctest(t, "are stored if they are persistent", func(t *testing.T) {
		snapshot := snapshotAuthorizedOrder(t, order.WithCurrency("EUR"))
		for range 2 {
			m, _ := restoreOrder(t, snapshot)
			assertEqual(t, m.Currency(), "EUR")
			snapshot = takeSnapshot(t, m)
		}
		restoreOrder(t, snapshot, order.WithCurrency("EUR"))
		m, _ := newOrder(t, order.WithCurrency("USD"))
		assertContains(t, fmt.Sprint(m.Restore(t.Context(), []byte(snapshot))), "param currency has one value in the snapshot, but an option sets another")
	})
}

func TestSnapshotErrorVar(t *testing.T) {
	for name, cause := range map[string]error{
		"a sentinel":    fs.ErrNotExist,
		"a struct":      &fs.PathError{Op: "open", Path: "config", Err: fs.ErrNotExist},
		"a tree":        fmt.Errorf("loading: %w", errors.Join(errInjected, fs.ErrNotExist)),
		"invalid UTF-8": fmt.Errorf("\xff: %w", fs.ErrNotExist),
	} {
		runSynctest(t, name, func(t *testing.T) {
			f := newIdleFixture(t)
			requireNoError(t, f.FireKeep(t.Context(), "", leapDay, cause))
			for range 2 {
				f = restoreFixture(t, takeSnapshot(t, f))
				assertEqual(t, f.Cause().Error(), strings.ToValidUTF8(cause.Error(), "\uFFFD"))
				assertErrorIs(t, f.Cause(), fs.ErrNotExist)
				assertEqual(t, errors.Is(f.Cause(), fs.ErrExist), false)
			}
		})
	}
}

func TestSnapshotKeepsHistory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, restored, ctx := newConnectedClient(t), newClientFixture(t), t.Context()
		requireNoError(t, errors.Join(f.FireSend(ctx, 1), f.FireSuspend(ctx)))
		requireNoError(t, errors.Join(restored.Restore(ctx, []byte(takeSnapshot(t, f))), restored.FireResume(ctx)))
		assertEqual(t, restored.GetActiveStates(), []client.State{client.StateSending, client.StateLiveness})
	})
}
