package adoption

import (
	"testing"
	"time"

	"github.com/sony/gobreaker/v2"

	"github.com/ordain-go/ordain/machine/machinetest"
)

func newBreakerSuite(t *testing.T, newBreaker func(gobreaker.Settings) breaker) *machinetest.Suite {
	return &machinetest.Suite{
		Spec:      machinetest.Load(t, "breaker.yaml"),
		Tolerance: time.Nanosecond, // the breaker leaves `open` strictly after its deadline
		New: func(r *machinetest.Recorder) machinetest.System {
			b := newBreaker(gobreaker.Settings{
				MaxRequests:   uint32(r.Params().Int("max-probes")),
				Timeout:       r.Duration("timeout"),
				ReadyToTrip:   func(c gobreaker.Counts) bool { return int(c.ConsecutiveFailures) >= r.Params().Int("max-failures") },
				OnStateChange: func(_ string, _, to gobreaker.State) { r.Action("notify-" + to.String()) },
			})
			inFlight := make(chan func(error), 3)
			return machinetest.System{
				Requests: machinetest.Requests{"request": func(machinetest.Values) error {
					done, err := b.Allow()
					if err == nil {
						inFlight <- done
					}
					return err
				}},
				Events: machinetest.Events{"finished": func(with machinetest.Values) { (<-inFlight)(getResult(with)) }},
				State:  func() string { return b.State().String() },
				Poll:   func() { b.State() },
			}
		},
	}
}
