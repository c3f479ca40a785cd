package machine_test

import (
	"context"
	"encoding/json/v2"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/client"
	"github.com/ordain-go/ordain/machine/internal/probe"
)

func encodeInspection(t *testing.T, inspection machine.Inspection) string {
	t.Helper()
	encoded, err := json.Marshal(inspection)
	requireNoError(t, err)
	return string(encoded)
}

func TestStepDescribesItsTransitionAndHooks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var last machine.Step
		f := newConnectedClient(t, client.WithObserver(machine.ObserverFunc(func(_ context.Context, step machine.Step) {
			last = step
			time.Sleep(time.Millisecond) // an observer is no part of the step
		})), client.WithHeartbeatFunc(func(*client.Machine) time.Duration { time.Sleep(7 * time.Millisecond); return time.Hour }))
		time.Sleep(time.Minute)
		synctest.Wait()
		assertEqual(t, last.Hooks, []machine.HookCall{{Kind: machine.ActionHook, Name: "greet"}, {Kind: machine.DurationHook, Name: "heartbeat", Duration: 7 * time.Millisecond}})
		assertEqual(t, []any{last.Machine, last.PreviousState, last.PreviousStates, last.State}, []any{"client", "dialing", []string(nil), "connected"})

		f.onGuard = func() { time.Sleep(30 * time.Millisecond) }
		requireNoError(t, f.FireSend(t.Context(), 1))
		assertEqual(t, last.Hooks, []machine.HookCall{{Kind: machine.GuardHook, Name: "is-allowed", Duration: 30 * time.Millisecond}, {Kind: machine.ActionHook, Name: "write"}})
		assertEqual(t, []any{last.PreviousStates, last.States, last.Duration}, []any{[]string{"ready", "liveness"}, []string{"sending", "liveness"}, 30 * time.Millisecond})
	})
}

func TestInspectBehindBlockedHook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, probe.WithID("p1"), probe.WithToken("secret"))
		assertEqual(t, f.Inspect().Summary, machine.Summary{Machine: "probe", ID: "p1", Status: machine.StatusNew})
		requireNoError(t, f.Start(t.Context()))
		requireNoError(t, f.FireKeep(t.Context(), "secret", leapDay, nil))
		time.Sleep(time.Second)
		requireNoError(t, f.FireOpen(t.Context()))
		time.Sleep(500 * time.Millisecond)
		release := f.blockStep()
		time.Sleep(2 * time.Second)
		f.Stop()
		assertEqual(t, encodeInspection(t, f.Inspect()), `{"machine":"probe","id":"p1","status":"stopping","state":"busy",`+
			`"leaves":[{"name":"busy","since":"2000-01-01T00:00:01Z"}],`+
			`"hook":{"kind":"action","name":"act","since":"2000-01-01T00:00:01.5Z","slow":true},"queued":1,"steps":3,"started":"2000-01-01T00:00:00Z",`+
			`"params":{"limit":3},"vars":{"total":0,"level":0,"temper":"calm","hurried":false},`+
			`"timers":[{"name":"lease","deadline":"2000-01-01T01:00:01Z"},{"name":"doze","deadline":"2000-01-01T00:00:02Z"}]}`)
		release()
		inspection := f.Inspect()
		assertEqual(t, []any{inspection.Status, inspection.Hook, len(inspection.Timers)}, []any{machine.StatusStopped, (*machine.RunningHook)(nil), 0})
	})
}

func TestInspectTimesEachRegion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, start := newConnectedClient(t, client.WithObserver(endObserver(func(machine.End) {}))), time.Now()
		time.Sleep(25 * time.Second) // two heartbeats
		requireNoError(t, f.FireSend(t.Context(), 1))
		assertEqual(t, f.Inspect().Leaves, []machine.Leaf{{Name: "sending", Since: time.Now()}, {Name: "liveness", Since: start}})
	})
}

// A slowHookFixture is an unobserved probe whose action act(n) takes n milliseconds.
type slowHookFixture struct {
	*probe.Machine
	probe.NopHooks
	mu  sync.Mutex
	log string
}

func (*slowHookFixture) Act(_ context.Context, n int) {
	time.Sleep(time.Duration(n) * time.Millisecond)
}

func newSlowHookFixture(t *testing.T, options ...probe.Option) *slowHookFixture {
	f := &slowHookFixture{}
	f.Machine = probe.New(f, append(options, probe.WithID("p1"), probe.WithLogger(newTextLogger(writerFunc(func(line []byte) (int, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.log += string(line)
		return len(line), nil
	}))))...)
	requireNoError(t, f.Start(t.Context()))
	t.Cleanup(func() { time.Sleep(time.Hour) })
	return f
}

// assertLogAfter waits, and then checks and clears the log.
func (f *slowHookFixture) assertLogAfter(t *testing.T, delay time.Duration, expected string) {
	t.Helper()
	time.Sleep(delay)
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	assertEqual(t, f.log, expected)
	f.log = ""
}

const slowHookPrefix = `level=WARN msg="slow hook: the machine is blocked until it returns" machine=probe `

func TestSlowHookWarning(t *testing.T) {
	const warning = slowHookPrefix + "kind=action hook=act elapsed=1s state=idle id=p1\n"
	observed := probe.WithObserver(machine.Slog(slog.New(slog.DiscardHandler)))

	runSynctest(t, "comes once, while the hook runs", func(t *testing.T) {
		f := newSlowHookFixture(t, observed)
		for range 2 {
			time.Sleep(300 * time.Millisecond)
			f.PostAdd(t.Context(), 10_000)
			f.assertLogAfter(t, 999*time.Millisecond, "")
			f.assertLogAfter(t, time.Millisecond, warning)
			f.assertLogAfter(t, time.Minute, "")
		}
	})
	runSynctest(t, "does not add up consecutive hooks", func(t *testing.T) {
		f := newSlowHookFixture(t, observed)
		for range 5 {
			f.PostAdd(t.Context(), 999)
		}
		f.assertLogAfter(t, time.Minute, "")
	})
	runSynctest(t, "covers observers", func(t *testing.T) {
		f := newSlowHookFixture(t, probe.WithObserver(machine.ObserverFunc(func(context.Context, machine.Step) { time.Sleep(2 * time.Second) })))
		f.assertLogAfter(t, 0, slowHookPrefix+"kind=observer elapsed=1s state=idle id=p1\n")
	})
	runSynctest(t, "has a threshold, which needs no observer", func(t *testing.T) {
		f := newSlowHookFixture(t, probe.WithSlowHookThreshold(50*time.Millisecond))
		f.PostAdd(t.Context(), 60)
		f.assertLogAfter(t, time.Minute, slowHookPrefix+"kind=action hook=act elapsed=50ms state=idle id=p1\n")
	})
	runSynctest(t, "can be disabled", func(t *testing.T) {
		f := newSlowHookFixture(t, observed, probe.WithSlowHookThreshold(0))
		f.PostAdd(t.Context(), 10_000)
		f.assertLogAfter(t, time.Minute, "")
	})

	for name, wait := range map[string]func(context.Context, *slowHookFixture){
		"Fire":      func(ctx context.Context, f *slowHookFixture) { go func() { _ = f.FireAdd(ctx, 0) }() },
		"Snapshot":  func(_ context.Context, f *slowHookFixture) { go func() { _, _ = f.Snapshot() }() },
		"two posts": func(ctx context.Context, f *slowHookFixture) { f.PostAdd(ctx, 0); f.PostAdd(ctx, 0) },
		"Stop":      func(_ context.Context, f *slowHookFixture) { f.Stop() },
		"Inspect": func(_ context.Context, f *slowHookFixture) {
			assertEqual(t, f.Inspect().Hook, &machine.RunningHook{Kind: machine.ActionHook, Name: "act", Since: time.Now()})
		},
	} {
		runSynctest(t, "of an unobserved machine follows "+name, func(t *testing.T) {
			f := newSlowHookFixture(t)
			f.PostAdd(t.Context(), 10_000)
			f.assertLogAfter(t, 3*time.Second, "")
			wait(t.Context(), f)
			f.assertLogAfter(t, time.Second, warning)
			f.assertLogAfter(t, time.Minute, "")
		})
	}
	runSynctest(t, "of an unobserved machine covers a later hook in the queue", func(t *testing.T) {
		f := newSlowHookFixture(t)
		for _, milliseconds := range []int{900, 900, 900, 5000} {
			f.PostAdd(t.Context(), milliseconds)
		}
		f.assertLogAfter(t, 3699*time.Millisecond, "")
		f.assertLogAfter(t, time.Millisecond, warning)
	})
}
