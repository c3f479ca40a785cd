package sdktest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/client"
	"github.com/ordain-go/ordain/machine/internal/pool"
	"github.com/ordain-go/ordain/machine/internal/probe"
	"github.com/ordain-go/ordain/machine/otelmachine"
)

type fixture struct {
	t        *testing.T
	observer *otelmachine.Observer
	reader   *sdkmetric.ManualReader
}

func newFixture(t *testing.T) *fixture {
	reader := sdkmetric.NewManualReader()
	observer, err := otelmachine.NewObserver(sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader)))
	requireNoError(t, err)
	return &fixture{t, observer, reader}
}

func formatAttributes(set attribute.Set) string {
	return strings.ReplaceAll(set.Encoded(attribute.DefaultEncoder()), "ordain.machine.", "")
}

// collectPoints returns a sorted line for each point of the metric that is not zero.
func (f *fixture) collectPoints(name string) (lines []string) {
	var collected metricdata.ResourceMetrics
	requireNoError(f.t, f.reader.Collect(f.t.Context(), &collected))
	for _, m := range collected.ScopeMetrics[0].Metrics {
		if m.Name != "ordain.machine."+name {
			continue
		}
		switch data := m.Data.(type) {
		case metricdata.Sum[int64]:
			for _, point := range data.DataPoints {
				if point.Value != 0 {
					lines = append(lines, fmt.Sprintf("%s: %d", formatAttributes(point.Attributes), point.Value))
				}
			}
		case metricdata.Histogram[float64]:
			for _, point := range data.DataPoints {
				lines = append(lines, fmt.Sprintf("%s: %d in %gs", formatAttributes(point.Attributes), point.Count, point.Sum))
			}
		}
	}
	slices.Sort(lines)
	return lines
}

func (f *fixture) assertPoints(name string, expected ...string) {
	f.t.Helper()
	if diff := cmp.Diff(expected, f.collectPoints(name)); diff != "" {
		f.t.Errorf("%s (-expected +actual)\n%s", name, diff)
	}
}

func requireNoError(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// clientHooks takes two seconds to dial and a quarter of one to answer, and panics on a write of nothing.
type clientHooks struct{ client.NopHooks }

func (clientHooks) Dial(context.Context, string) (io.Closer, error) {
	time.Sleep(2 * time.Second)
	return nil, nil
}

func (clientHooks) IsAllowed(_ context.Context, size int) bool {
	time.Sleep(250 * time.Millisecond)
	return size < 100
}

func (clientHooks) Write(_ context.Context, size int) {
	if size == 0 {
		panic("empty write")
	}
}

// newClient gives every instance the same ID, on which no metric may depend.
func (f *fixture) newClient() *client.Machine {
	return client.New(clientHooks{}, client.WithID("shared"), client.WithObserver(f.observer))
}

func (f *fixture) connectClient() *client.Machine {
	m, ctx := f.newClient(), f.t.Context()
	requireNoError(f.t, m.Start(ctx), m.FireConnect(ctx), m.Wait(ctx, client.StateConnected))
	return m
}

func TestMetricsOfRegions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, ctx := newFixture(t), t.Context()
		m := f.connectClient()
		time.Sleep(11 * time.Second)
		_ = m.FireSend(ctx, 100)
		requireNoError(t, m.FireSend(ctx, 1))
		f.assertPoints("instances", "name=client,state=liveness: 1", "name=client,state=sending: 1")
		time.Sleep(time.Second)
		requireNoError(t, m.FireClose(ctx))
		_ = m.FireConnect(ctx)

		f.assertPoints("instances")
		f.assertPoints("transitions",
			"event=close,name=client,previous_state=connected,state=closed: 1",
			"event=connect,name=client,previous_state=idle,state=dialing: 1",
			"event=dial-succeeded,name=client,previous_state=dialing,state=connected: 1",
			"event=heartbeat,name=client,previous_state=connected,state=connected: 1",
			"event=send,name=client,previous_state=ready,state=sending: 1")
		f.assertPoints("refusals",
			"event=connect,name=client,refusal.reason=machine has ended,state=closed: 1",
			"event=send,name=client,refusal.reason=no guard holds,state=connected: 1")
		f.assertPoints("state.duration",
			"name=client,state=dialing: 1 in 2s", "name=client,state=idle: 1 in 0s", "name=client,state=liveness: 1 in 12.5s",
			"name=client,state=ready: 1 in 11.25s", "name=client,state=sending: 1 in 1.25s")
		f.assertPoints("hook.duration",
			"hook.kind=action,hook.name=greet,name=client: 1 in 0s", "hook.kind=action,hook.name=write,name=client: 1 in 0s",
			"hook.kind=guard,hook.name=is-allowed,name=client: 2 in 0.5s")
		f.assertPoints("ends", "name=client,state=closed,status=finished: 1")
	})
}

func TestInstancesAfterRestoreStopAndFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, ctx := newFixture(t), t.Context()
		original, restored := f.connectClient(), f.newClient()
		snapshot, err := original.Snapshot()
		requireNoError(t, err, restored.Restore(ctx, snapshot))
		f.assertPoints("instances", "name=client,state=liveness: 2", "name=client,state=ready: 2")

		original.Stop()
		original.Stop()
		f.newClient().Stop()
		_ = original.FireSuspend(ctx)
		f.assertPoints("instances", "name=client,state=liveness: 1", "name=client,state=ready: 1")

		_ = restored.FireSend(ctx, 0)
		f.assertPoints("instances")
		f.assertPoints("ends", "name=client,state=,status=stopped: 1", "name=client,state=connected,status=failed: 1", "name=client,state=connected,status=stopped: 1")
	})
}

func TestInstancesOfSystem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, ctx := newFixture(t), t.Context()
		system := pool.New(pool.Config{Observers: []machine.Observer{f.observer}})
		requireNoError(t, system.Start(ctx), system.Manager().FireGrow(ctx), system.Manager().FireGrow(ctx))
		f.assertPoints("instances", "name=manager,state="+system.Manager().State().String()+": 1", "name=worker,state="+system.Worker(0).State().String()+": 2")
		system.Stop()
		<-system.Done()
		f.assertPoints("instances")
	})
}

func TestDroppedInstanceLeavesTheCount(t *testing.T) {
	f := newFixture(t)
	m := probe.New(nil, probe.WithObserver(f.observer))
	requireNoError(t, m.Start(t.Context()))
	f.assertPoints("instances", "name=probe,state=idle: 1")
	runtime.KeepAlive(m)
	for deadline := time.Now().Add(time.Minute); f.collectPoints("ends") == nil && time.Now().Before(deadline); {
		runtime.GC()
	}
	f.assertPoints("instances")
	f.assertPoints("ends", "name=probe,state=idle,status=dropped: 1")
}
