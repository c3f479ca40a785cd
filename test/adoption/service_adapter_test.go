package adoption

import (
	"context"
	"strings"
	"testing"

	"github.com/grafana/dskit/services"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/machinetest"
)

func newServiceSuite(t *testing.T, newService serviceFactory) *machinetest.Suite {
	return &machinetest.Suite{
		Spec:      machinetest.Load(t, "service.yaml"),
		Streams:   [][]string{{"notify-starting", "notify-running", "notify-stopping", "notify-terminated", "notify-failed"}},
		Unordered: []string{"cancel"},
		New: func(r *machinetest.Recorder) machinetest.System {
			results := make(chan error)
			call := func(action string, args ...machine.Field) error { r.Action(action, args...); return <-results }
			s := newService(
				func(ctx context.Context) error {
					context.AfterFunc(ctx, func() { r.Action("cancel") })
					return call("call-start")
				},
				func(context.Context) error { return call("call-run") },
				func(err error) error { return call("call-stop", machine.Bool("has-failed", err != nil)) })
			s.AddListener(services.NewListener(
				func() { r.Action("notify-starting") },
				func() { r.Action("notify-running") },
				func(services.State) { r.Action("notify-stopping") },
				func(services.State) { r.Action("notify-terminated") },
				func(services.State, error) { r.Action("notify-failed") }))
			return machinetest.System{
				Requests: machinetest.Requests{"start": func(machinetest.Values) error { return s.StartAsync(r.Context()) }},
				Events: machinetest.Events{
					"stop":     func(machinetest.Values) { s.StopAsync() },
					"returned": func(with machinetest.Values) { results <- getResult(with) },
				},
				State: func() string { return strings.ToLower(s.State().String()) },
				Close: func() { s.StopAsync(); close(results) },
			}
		},
	}
}
