package machine_test

import (
	"bytes"
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/probe"
)

func TestRefusalNamesStateEventAndReason(t *testing.T) {
	for text, test := range map[string]struct {
		fire     func(*fixture, context.Context) error
		expected machine.RefusedError
	}{
		"probe: close refused in state idle: no handler": {
			(*fixture).FireClose,
			machine.RefusedError{Event: "close", Reason: machine.NoHandler},
		},
		"probe: add refused in state idle: no guard holds": {
			func(f *fixture, ctx context.Context) error { return f.FireAdd(ctx, -1) },
			machine.RefusedError{Event: "add", Reason: machine.NoGuardHolds},
		},
		"probe: ready refused in state idle: cannot arrive now": {
			(*fixture).FireReady,
			machine.RefusedError{Event: "ready", Reason: machine.CannotArrive},
		},
		"probe: feel refused in state idle: value out of range: as = 2 is outside [calm, cross]": {
			func(f *fixture, ctx context.Context) error { return f.FireFeel(ctx, 2, true) },
			machine.RefusedError{Event: "feel", Reason: machine.OutOfRange, Detail: "as = 2 is outside [calm, cross]"},
		},
	} {
		runSynctest(t, string(test.expected.Reason), func(t *testing.T) {
			f := newIdleFixture(t)
			before := takeSnapshot(t, f)
			actual, ok := errors.AsType[*machine.RefusedError](test.fire(f, t.Context()))
			if !ok {
				t.Fatal("the event was not refused")
			}
			test.expected.Machine, test.expected.State = "probe", "idle"
			assertEqual(t, *actual, test.expected)
			assertEqual(t, actual.Error(), text)
			assertEqual(t, takeSnapshot(t, f), before)
		})
	}
}

func TestRefusalLogging(t *testing.T) {
	const factRefusedPrefix = `level=ERROR msg="fact refused: the host violated an assumption of the spec" machine=probe `
	for name, test := range map[string]struct {
		run      func(context.Context, *probe.Machine)
		expected string
	}{
		"a fact": {
			func(ctx context.Context, m *probe.Machine) { _ = m.Start(ctx); m.PostReady(ctx) },
			factRefusedPrefix + `error="probe: ready refused in state idle: cannot arrive now" id=p1` + "\n",
		},
		"a fact fired before the start": {
			func(ctx context.Context, m *probe.Machine) { _ = m.FireReady(ctx) },
			factRefusedPrefix + `error="probe: ready refused in state idle: machine not started" id=p1` + "\n",
		},
		"a posted request that no observer sees": {
			func(ctx context.Context, m *probe.Machine) { _ = m.Start(ctx); m.PostClose(ctx) },
			`level=DEBUG msg="posted event refused" machine=probe error="probe: close refused in state idle: no handler" id=p1` + "\n",
		},
		"not a fired request": {
			func(ctx context.Context, m *probe.Machine) { _ = m.Start(ctx); _ = m.FireClose(ctx) }, "",
		},
		"not a fact after the end": {
			func(ctx context.Context, m *probe.Machine) { _ = m.Start(ctx); m.Stop(); _ = m.FireReady(ctx) }, "",
		},
	} {
		runSynctest(t, name, func(t *testing.T) {
			var log bytes.Buffer
			test.run(t.Context(), probe.New(nil, probe.WithID("p1"), probe.WithLogger(newTextLogger(&log))))
			synctest.Wait()
			assertEqual(t, log.String(), test.expected)
		})
	}
}
