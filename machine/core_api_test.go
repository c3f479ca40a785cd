package machine_test

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/client"
	"github.com/ordain-go/ordain/machine/internal/order"
)

type guardFunc func(size int) bool

func (f guardFunc) IsAllowed(size int) bool { return f(size) }

// An eventLoop drives a client Core in simulated time, and records its effects.
type eventLoop struct {
	t       *testing.T
	core    client.Core
	buffer  client.Buffer
	now     time.Time
	taskID  machine.TaskID // of the latest dial
	effects []string
}

// newEventLoop returns a loop in the state dialing.
func newEventLoop(t *testing.T, options ...client.Option) *eventLoop {
	l := &eventLoop{t: t, core: client.NewCore(options...), now: leapDay}
	l.buffer.Guards = guardFunc(func(size int) bool { return size < 100 })
	l.applyEffects(l.core.Start(&l.buffer, l.now))
	l.applyEffects(l.core.FireConnect(&l.buffer, l.now))
	return l
}

func (l *eventLoop) applyEffects(effects []client.Effect, err error) {
	l.t.Helper()
	requireNoError(l.t, err)
	for _, effect := range effects {
		var detail any
		switch effect.Kind {
		case client.EffectStartTimer:
			detail = fmt.Sprint(effect.Timer, " at ", effect.Deadline.Sub(leapDay))
		case client.EffectCancelTimer:
			detail = effect.Timer
		case client.EffectCancelTask:
			detail = effect.TaskID
		case client.EffectDial:
			l.taskID, detail = effect.TaskID, fmt.Sprint(effect.TaskID, " ", effect.Dial.Address)
		case client.EffectWrite:
			detail = effect.Write.Size
		case client.EffectGreet:
			detail = ""
		}
		l.effects = append(l.effects, fmt.Sprintf("%s(%v)", effect.Kind, detail))
	}
}

// advanceTime fires the timers that fall due within duration.
func (l *eventLoop) advanceTime(duration time.Duration) {
	end := l.now.Add(duration)
	for deadline, ok := l.core.GetNextDeadline(); ok && !deadline.After(end); deadline, ok = l.core.GetNextDeadline() {
		l.applyEffects(l.core.ExpireTimers(&l.buffer, deadline))
	}
	l.now = end
}

func (l *eventLoop) finishDial() {
	l.t.Helper()
	l.applyEffects(l.core.FireDialSucceeded(&l.buffer, l.now, l.taskID, nil))
}

func (l *eventLoop) assertEffects(expected ...string) {
	l.t.Helper()
	assertEqual(l.t, l.effects, expected)
	l.effects = nil
}

func TestCoreInEventLoop(t *testing.T) {
	t.Run("returns effects in order", func(t *testing.T) {
		l := newEventLoop(t, client.WithAddress("primary"))
		l.assertEffects("start timer(dial-timeout at 5s)", "dial(1 primary)")
		l.finishDial()
		l.assertEffects("cancel timer(dial-timeout)", "greet()", "start timer(heartbeat at 10s)")
		assertErrorIs(t, getError(l.core.FireSend(&l.buffer, l.now, 100)), machine.NoGuardHolds)
		l.applyEffects(l.core.FireSend(&l.buffer, l.now, 7))
		l.advanceTime(25 * time.Second)
		l.applyEffects(l.core.FireSuspend(&l.buffer, l.now))
		l.assertEffects("write(7)", "start timer(heartbeat at 20s)", "start timer(heartbeat at 30s)", "cancel timer(heartbeat)")
		l.applyEffects(l.core.FireResume(&l.buffer, l.now))
		assertEqual(t, l.core.GetActiveStates(), []client.State{client.StateSending, client.StateLiveness})
		l.applyEffects(l.core.FireClose(&l.buffer, l.now))
		assertEqual(t, []any{l.core.IsDone(), l.core.Beats(), len(l.core.Acceptable())}, []any{true, 2, 0})
		assertErrorIs(t, getError(l.core.FireClose(&l.buffer, l.now)), machine.Ended)
	})

	t.Run("refuses the outcome of an earlier run of a task", func(t *testing.T) {
		l := newEventLoop(t)
		l.effects = nil
		l.applyEffects(l.core.FireRedial(&l.buffer, l.now))
		l.applyEffects(l.core.RestartTasks(&l.buffer))
		l.assertEffects("cancel timer(dial-timeout)", "cancel task(1)", "start timer(dial-timeout at 5s)", "dial(2 )", "dial(3 )")
		for id := range l.taskID {
			assertErrorIs(t, getError(l.core.FireDialFailed(&l.buffer, l.now, id, errInjected)), machine.CannotArrive)
		}
		l.finishDial()
		for _, id := range []machine.TaskID{0, l.taskID} {
			assertErrorIs(t, getError(l.core.FireDialFailed(&l.buffer, l.now, id, errInjected)), machine.CannotArrive)
		}
	})

	t.Run("refuses an outcome that comes after its timeout", func(t *testing.T) {
		l := newEventLoop(t)
		assertErrorIs(t, getError(l.core.FireDialSucceeded(&l.buffer, l.now.Add(time.Minute), l.taskID, nil)), machine.CannotArrive)
	})

	t.Run("passes a duration function the values of its step", func(t *testing.T) {
		l := newEventLoop(t, client.WithHeartbeatFunc(func(m *client.Machine) time.Duration { return time.Second << m.Beats() }))
		l.finishDial()
		l.advanceTime(15 * time.Second) // 1 + 2 + 4 + 8
		assertEqual(t, l.core.Beats(), 4)
	})

	t.Run("does not spin on a repeating timer of zero", func(t *testing.T) {
		l := newEventLoop(t, client.WithHeartbeat(0))
		l.finishDial()
		l.advanceTime(10 * time.Millisecond)
		assertEqual(t, l.core.Beats(), 10)
	})

	t.Run("changes nothing if a guard is missing or panics", func(t *testing.T) {
		l := newEventLoop(t)
		l.finishDial()
		before, later := takeSnapshot(t, &l.core), l.now.Add(time.Hour)
		assertContains(t, fmt.Sprint(getError(l.core.FireSend(nil, later, 1))), "Buffer.Guards is nil")
		l.buffer.Guards = guardFunc(func(int) bool { panic(errInjected) })
		func() {
			defer func() { assertEqual(t, recover() == any(errInjected), true) }()
			_, _ = l.core.FireSend(&l.buffer, later, 1)
		}()
		assertEqual(t, takeSnapshot(t, &l.core), before)
		l.applyEffects(l.core.FireSuspend(&l.buffer, l.now))
	})

	t.Run("makes a copy independent", func(t *testing.T) {
		l := newEventLoop(t)
		coreCopy, bufferCopy := l.core, l.buffer
		l.finishDial()
		requireNoError(t, getError(coreCopy.FireCancel(&bufferCopy, l.now)))
		assertEqual(t, []client.State{l.core.State(), coreCopy.State()}, []client.State{client.StateConnected, client.StateIdle})
	})

	t.Run("does not allocate", func(t *testing.T) {
		l, conn := newEventLoop(t), io.Closer(&fakeConn{})
		l.applyEffects(l.core.FireDialSucceeded(&l.buffer, l.now, l.taskID, conn))
		c, buffer := &l.core, &l.buffer
		assertEqual(t, testing.AllocsPerRun(100, func() {
			l.now = l.now.Add(time.Minute)
			requireNoError(t, errors.Join(getError(c.FireSend(buffer, l.now, 1)), getError(c.FireSuspend(buffer, l.now)),
				getError(c.FireResume(buffer, l.now)), getError(c.FireAcknowledge(buffer, l.now))))
		}), 0)
	})
}

func TestCoreStart(t *testing.T) {
	var c client.Core
	assertErrorIs(t, getError(c.FireConnect(nil, leapDay)), machine.NotStarted)
	assertErrorIs(t, getError(c.ExpireTimers(nil, leapDay)), machine.NotStarted)
	assertErrorIs(t, getError(c.Snapshot()), machine.NotStarted)
	requireNoError(t, getError(c.Start(nil, leapDay)))
	assertErrorIs(t, getError(c.Start(nil, leapDay)), machine.AlreadyStarted)

	observed := client.NewCore(client.WithObserver(machine.JSONLines(io.Discard)))
	assertContains(t, fmt.Sprint(getError(observed.Start(nil, leapDay))), "WithObserver applies to a Machine")
}

// An orderRow is a database row, with a column for a scheduler to query.
type orderRow struct {
	snapshot []byte
	deadline time.Time
}

type orderStep func(*order.Core, *order.Buffer, time.Time) ([]order.Effect, error)

// update is one transaction: it loads the row, runs step, stores the row and then calls the hooks.
func (row *orderRow) update(ctx context.Context, hooks order.Hooks, now time.Time, step orderStep) error {
	var c order.Core
	effects, err := c.Restore(nil, now, row.snapshot)
	if err != nil {
		return err
	}
	stepEffects, err := step(&c, nil, now)
	if err != nil {
		return err
	}
	if row.snapshot, err = c.Snapshot(); err != nil {
		return err
	}
	row.deadline, _ = c.GetNextDeadline()
	for _, effect := range append(effects, stepEffects...) {
		effect.CallHook(ctx, hooks)
	}
	return nil
}

func TestCoreInDatabaseRow(t *testing.T) {
	start := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	newRow := func() (*orderRow, orderHooks) {
		return &orderRow{snapshot: []byte(orderBeforeUpgrade)}, orderHooks{make(chan string, 8)}
	}

	t.Run("is upgraded once, and woken at each deadline", func(t *testing.T) {
		row, hooks := newRow()
		var wakeTimes []time.Duration
		for row.deadline = start; !row.deadline.IsZero(); {
			wakeTimes = append(wakeTimes, row.deadline.Sub(start))
			requireNoError(t, row.update(t.Context(), hooks, row.deadline, (*order.Core).ExpireTimers))
		}
		assertEqual(t, wakeTimes, []time.Duration{0, day, 4 * day})
		assertEqual(t, hooks.takeActions(), []string{"screen", "notify", "void"})
	})

	t.Run("fires overdue timers before an event", func(t *testing.T) {
		row, hooks := newRow()
		requireNoError(t, row.update(t.Context(), hooks, start, (*order.Core).ExpireTimers))
		assertErrorIs(t, row.update(t.Context(), hooks, start.Add(30*day), (*order.Core).FireCapture), machine.Ended)
		requireNoError(t, row.update(t.Context(), hooks, start.Add(2*day), (*order.Core).FireCapture))
		assertEqual(t, hooks.takeActions(), []string{"screen", "notify", "charge"})
	})

	t.Run("is a member of a JSON document", func(t *testing.T) {
		type document struct{ Order order.Core }
		stored := document{order.NewCore(order.WithLimit(5), order.WithAPIKey("secret"))}
		requireNoError(t, errors.Join(getError(stored.Order.Start(nil, start)), getError(stored.Order.FireAuthorize(nil, start))))
		encoded, err := json.Marshal(stored)
		requireNoError(t, err)

		assertContains(t, fmt.Sprint(json.Unmarshal(encoded, &document{})), "param api-key was set")
		loaded := document{order.NewCore(order.WithAPIKey("secret"))}
		requireNoError(t, json.Unmarshal(encoded, &loaded))
		assertEqual(t, takeSnapshot(t, &loaded.Order), takeSnapshot(t, &stored.Order))
		assertEqual(t, loaded.Order.APIKey(), "secret")
		assertContains(t, fmt.Sprint(json.Unmarshal([]byte(orderBeforeUpgrade), &loaded.Order)), "load it with Restore")
	})

	t.Run("shares its format with a Machine", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			row, hooks := newRow()
			row.snapshot = []byte(snapshotAuthorizedOrder(t))
			time.Sleep(2 * day)
			requireNoError(t, row.update(t.Context(), hooks, time.Now(), (*order.Core).ExpireTimers))
			m, machineHooks := restoreOrder(t, string(row.snapshot))
			<-m.Done()
			assertEqual(t, [][]string{hooks.takeActions(), machineHooks.takeActions()}, [][]string{{"notify"}, {"void"}})
		})
	})
}
