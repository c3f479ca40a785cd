package machine_test

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/order"
)

func TestArithmeticDoesNotWrap(t *testing.T) {
	runSynctest(t, "a guard is evaluated exactly", func(t *testing.T) {
		m, _ := newOrder(t)
		requireNoError(t, errors.Join(m.Start(t.Context()), m.FireAdd(t.Context(), 1)))
		assertErrorIs(t, m.FireAdd(t.Context(), math.MaxInt), machine.NoGuardHolds)
		assertEqual(t, m.Amount(), 1)
	})

	for name, limit := range map[string]int{"above MaxInt": math.MaxInt, "below MinInt": math.MinInt} {
		runSynctest(t, "an assignment "+name+" fails a Machine", func(t *testing.T) {
			m, _ := newOrder(t)
			requireNoError(t, errors.Join(m.Start(t.Context()), m.FireRefund(t.Context(), limit)))
			overflow, _ := errors.AsType[*machine.OverflowError](m.FireRefund(t.Context(), limit))
			assertEqual(t, overflow, &machine.OverflowError{Name: "credit"})
			assertErrorIs(t, m.Err(), overflow)
			assertEqual(t, m.Credit(), limit)
		})

		t.Run("an assignment "+name+" leaves a Core usable", func(t *testing.T) {
			var c order.Core
			var buffer order.Buffer
			var now time.Time
			requireNoError(t, errors.Join(getError(c.Start(&buffer, now)), getError(c.FireRefund(&buffer, now, limit))))
			overflow, _ := errors.AsType[*machine.OverflowError](getError(c.FireRefund(&buffer, now, limit)))
			assertEqual(t, overflow, &machine.OverflowError{Name: "credit"})
			requireNoError(t, getError(c.FireRefund(&buffer, now, 0)))
			assertEqual(t, c.Credit(), limit)
		})
	}
}
