package adoption

import (
	"context"
	"math"
	"testing"

	"github.com/thejerf/suture/v4"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/machinetest"
)

type serviceFunc func(context.Context) error

func (f serviceFunc) Serve(ctx context.Context) error { return f(ctx) }

func newSupervisorSuite(t *testing.T, supervise func(context.Context, suture.Spec, suture.Service)) *machinetest.Suite {
	errorByResult := map[string]error{"failure": errFailed, "do-not-restart": suture.ErrDoNotRestart, "terminate-tree": suture.ErrTerminateSupervisorTree}
	actionByType := map[suture.EventType]string{suture.EventTypeBackoff: "log-backoff", suture.EventTypeResume: "log-resume", suture.EventTypeStopTimeout: "log-stop-timeout"}
	return &machinetest.Suite{
		Spec:      machinetest.Load(t, "supervisor.yaml"),
		Unordered: []string{"serve"},
		New: func(r *machinetest.Recorder) machinetest.System {
			config := suture.Spec{
				FailureThreshold: float64(r.Params().Int("max-failures")), FailureDecay: math.Inf(1),
				FailureBackoff: r.Duration("backoff"), BackoffJitter: suture.NoJitter{}, Timeout: r.Duration("stop-timeout"),
				EventHook: func(event suture.Event) {
					if failure, ok := event.(suture.EventServiceTerminate); ok {
						r.Action("log-failure", machine.Bool("restarting", failure.Restarting))
					} else {
						r.Action(actionByType[event.Type()])
					}
				},
			}
			ctx, stop := context.WithCancel(r.Context())
			results := make(chan error)
			go func() {
				supervise(ctx, config, serviceFunc(func(context.Context) error { r.Action("serve"); return <-results }))
				r.Action("exit")
			}()
			return machinetest.System{Close: func() { stop(); close(results) }, Events: machinetest.Events{
				"stop":     func(machinetest.Values) { stop() },
				"returned": func(with machinetest.Values) { results <- errorByResult[with.Enum("result")] },
			}}
		},
	}
}
