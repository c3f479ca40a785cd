package machine_test

import (
	"context"
	_ "embed"
	"encoding/json/jsontext"
	"errors"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/probe"
)

// snapshotVersion1 is a snapshot such as users have on disk. It requireNoError always restore.
//
//go:embed testdata/snapshot-v1.json
var snapshotVersion1 string

//go:embed testdata/snapshot-v2.json
var snapshotVersion2 string

var leapDay = time.Date(2024, 2, 29, 12, 0, 0, 0, time.UTC)

func takeSnapshot(t *testing.T, m interface{ Snapshot() ([]byte, error) }) string {
	t.Helper()
	data, err := m.Snapshot()
	requireNoError(t, err)
	return string(data)
}

func restoreFixture(t *testing.T, snapshot string, options ...probe.Option) *fixture {
	t.Helper()
	f := newFixture(t, options...)
	requireNoError(t, f.Restore(t.Context(), []byte(snapshot)))
	return f
}

func TestStoredSnapshot(t *testing.T) {
	for name, text := range map[string]string{
		"restores":          snapshotVersion1,
		"version 2":         snapshotVersion2,
		"with BOM and CRLF": "\ufeff" + strings.ReplaceAll(snapshotVersion1, "\n", "\r\n"),
	} {
		runSynctest(t, name, func(t *testing.T) {
			time.Sleep(250 * time.Millisecond)
			f := restoreFixture(t, text, probe.WithToken("secret"))
			assertEqual(t, f.steps[0].Armed, []string{"lease", "doze"})
			f.assertSteps("(restore) limit=5 -> busy  [total=42 level=1 temper=cross hurried=true]")
			assertEqual(t, []any{f.Limit(), f.Note(), f.Since(), f.Cause()}, []any{5, "kept", leapDay, nil})
			f.assertStepAfter(750*time.Millisecond, "doze -> paused")
			f.assertStepAfter(time.Minute, "nudge -> busy")
			f.assertStepAfter(time.Second, "doze -> paused") // a restarted timer has its full duration
		})
	}

	runSynctest(t, "is what Snapshot writes", func(t *testing.T) {
		f, ctx := newBusyFixture(t, probe.WithLimit(5), probe.WithToken("secret")), t.Context()
		requireNoError(t, errors.Join(f.FireAdd(ctx, 42), f.FireRaise(ctx),
			f.FireFeel(ctx, probe.MoodCross, true), f.FireKeep(ctx, "kept", leapDay, nil)))
		time.Sleep(250 * time.Millisecond)
		expected := jsontext.Value(snapshotVersion2)
		requireNoError(t, expected.Compact())
		assertEqual(t, takeSnapshot(t, f), expected.String())
	})
}

func TestSnapshot(t *testing.T) {
	runSynctest(t, "keeps every digit of an int", func(t *testing.T) {
		f := newIdleFixture(t)
		requireNoError(t, f.FireAdd(t.Context(), math.MaxInt))
		assertEqual(t, restoreFixture(t, takeSnapshot(t, f)).Total(), math.MaxInt)
	})

	runSynctest(t, "keeps a fired timer from firing again", func(t *testing.T) {
		f := newBusyFixture(t)
		time.Sleep(30 * time.Minute)
		restoreFixture(t, takeSnapshot(t, f)).assertStepAfter(30*time.Minute, "lease -> finished")
	})

	runSynctest(t, "of a stopped instance keeps its deadlines", func(t *testing.T) {
		f := newBusyFixture(t)
		time.Sleep(300 * time.Millisecond)
		f.Stop()
		time.Sleep(200 * time.Millisecond)
		restoreFixture(t, takeSnapshot(t, f)).assertStepAfter(500*time.Millisecond, "doze -> paused")
	})

	runSynctest(t, "of a final state restores as ended", func(t *testing.T) {
		f := newIdleFixture(t)
		requireNoError(t, f.FireFinish(t.Context()))
		restoreFixture(t, takeSnapshot(t, f)).assertDone(true)
	})

	runSynctest(t, "waits for a stable state", func(t *testing.T) {
		f := newIdleFixture(t)
		unblock := make(chan struct{})
		f.onAct = func(context.Context, int) { <-unblock }
		f.PostBounce(t.Context())
		var data []byte
		result := callAsync(func() (err error) { data, err = f.Snapshot(); return err })
		assertBlocked(t, result)
		close(unblock)
		requireNoError(t, <-result)
		assertContains(t, string(data), `"state":"idle"`)
	})

	runSynctest(t, "from an observer keeps a timer whose expiry is queued", func(t *testing.T) {
		f := newBusyFixture(t)
		var data string
		f.onStep = func(step machine.Step) {
			if step.Event == "add" {
				data = takeSnapshot(t, f)
			}
		}
		release := f.blockStep()
		time.Sleep(5 * time.Second)
		release()
		restoreFixture(t, data).assertSteps("(restore) limit=3 -> busy  [total=0 level=0 temper=calm hurried=false]", "doze -> paused")
	})
}

func TestSnapshotRefused(t *testing.T) {
	runSynctest(t, "before Start", func(t *testing.T) {
		_, err := newFixture(t).Snapshot()
		assertErrorIs(t, err, machine.ErrSnapshot)
		assertErrorIs(t, err, machine.NotStarted)
	})

	runSynctest(t, "after a failed step", func(t *testing.T) {
		f := newIdleFixture(t)
		var err error
		f.onAct = func(context.Context, int) { panicWithError() }
		f.onStep = func(machine.Step) { _, err = f.Snapshot() }
		assertErrorIs(t, f.FireBounce(t.Context()), errInjected)
		assertErrorIs(t, err, machine.ErrSnapshot)
	})

	for expected, keep := range map[string]struct {
		text string
		when time.Time
		err  error
	}{
		"var note: this string does not survive":     {text: "\xff"},
		"var since: json: error calling MarshalJSON": {when: leapDay.AddDate(9000, 0, 0)},
	} {
		runSynctest(t, expected, func(t *testing.T) {
			f := newIdleFixture(t)
			requireNoError(t, f.FireKeep(t.Context(), keep.text, keep.when, keep.err))
			_, err := f.Snapshot()
			assertErrorIs(t, err, machine.ErrSnapshot)
			assertContains(t, err.Error(), expected)
			f.assertDone(false)
		})
	}
}

func TestRestore(t *testing.T) {
	runSynctest(t, "runs no entry action, then earlier posts, and wakes waiters", func(t *testing.T) {
		f := newFixture(t)
		waiter := f.waitAsync(probe.StateIdle)
		f.PostOpen(t.Context())
		requireNoError(t, f.Restore(t.Context(), []byte(takeSnapshot(t, newIdleFixture(t)))))
		requireNoError(t, <-waiter)
		f.assertSteps("(restore) limit=3 -> idle  [total=0 level=0 temper=calm hurried=false]", "open -> busy")
	})

	runSynctest(t, "replaces Start", func(t *testing.T) {
		assertErrorIs(t, newIdleFixture(t).Restore(t.Context(), []byte(snapshotVersion1)), machine.AlreadyStarted)
		assertErrorIs(t, restoreFixture(t, snapshotVersion1).Start(t.Context()), machine.AlreadyStarted)
	})

	runSynctest(t, "does not override an option", func(t *testing.T) {
		restoreFixture(t, snapshotVersion1, probe.WithLimit(5))
		err := newFixture(t, probe.WithLimit(3)).Restore(t.Context(), []byte(snapshotVersion1))
		assertErrorIs(t, err, machine.ErrSnapshot)
		assertContains(t, err.Error(), "param limit is 5 in the snapshot, but an option sets it to 3")
	})
}

func TestRestoreRefusesInvalidSnapshots(t *testing.T) {
	for _, test := range []struct{ old, new, expected string }{
		{snapshotVersion1, "", "unexpected EOF"},
		{snapshotVersion1, "null", `"version" is missing`},
		{snapshotVersion1, `{"version": 3, "state": []}`, `"version" is 3, expected 1 to 2`},
		{`"probe"`, `"agent"`, `"machine" is "agent", expected "probe"`},
		{`"busy"`, `"gone"`, `the spec has no state "gone"`},
		{`"busy"`, `"session"`, "state session is not a leaf"},
		{`"busy"`, `"passing"`, "state passing is not stable"},
		{`"vars"`, `"values"`, `"params", "vars" or "timers" is missing`},
		{`"750ms"`, `"soon"`, `timer doze: time: invalid duration "soon"`},
		{`"limit": 5`, `"limit": 10`, "param limit: 10 does not fit the type 0..9"},
		{`42`, `4.2`, "var total: 4.2 does not fit the type int"},
		{`42`, `null`, "var total: null does not fit the type int"},
		{`true`, `1`, "var hurried: 1 does not fit the type bool"},
		{`"cross"`, `"glad"`, `var temper: "glad" does not fit the type [calm, cross]`},
		{`"cross"`, `1`, "var temper: 1 does not fit the type [calm, cross]"},
		{`"kept"`, `7`, "var note: the value does not fit the type string"},
	} {
		runSynctest(t, test.expected, func(t *testing.T) {
			f := newFixture(t)
			err := f.Restore(t.Context(), []byte(strings.Replace(snapshotVersion1, test.old, test.new, 1)))
			assertErrorIs(t, err, machine.ErrSnapshot)
			assertContains(t, err.Error(), test.expected)

			// The instance is unchanged.
			requireNoError(t, f.Start(t.Context()))
			assertEqual(t, takeSnapshot(t, f), takeSnapshot(t, newIdleFixture(t)))
		})
	}
}

func FuzzRestore(fuzz *testing.F) {
	fuzz.Add(snapshotVersion1)
	fuzz.Add(strings.Replace(snapshotVersion1, "750ms", "fired", 1))
	fuzz.Fuzz(func(t *testing.T, text string) {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			if err := f.Restore(t.Context(), []byte(text)); err != nil {
				assertErrorIs(t, err, machine.ErrSnapshot)
				return
			}
			if data, err := f.Snapshot(); err == nil {
				restoreFixture(t, string(data))
			} else {
				assertErrorIs(t, err, machine.ErrSnapshot)
			}
		})
	})
}
