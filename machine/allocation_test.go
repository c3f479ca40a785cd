package machine_test

import (
	"errors"
	"testing"
	"testing/synctest"

	"github.com/ordain-go/ordain/machine/internal/probe"
)

func TestFireDoesNotAllocate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, ctx := probe.New(nil), t.Context()
		requireNoError(t, m.Start(ctx))
		// Guards, vars, hooks, `always` transitions, nesting, and timers armed again.
		allocations := testing.AllocsPerRun(200, func() {
			requireNoError(t, errors.Join(m.FireAdd(ctx, 1000), m.FireBounce(ctx), m.FireKeep(ctx, "text", leapDay, errInjected),
				m.FireOpen(ctx), m.FireTouch(ctx), m.FirePause(ctx), m.FireClose(ctx)))
		})
		assertEqual(t, allocations, 0)
	})
}
