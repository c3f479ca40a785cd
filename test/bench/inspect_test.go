package bench

import (
	"context"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine/inspect"
	"github.com/ordain-go/ordain/test/bench/cycle/switched"
)

// The machines alternate in short batches, since the host's speed drifts.
func BenchmarkInspectRecording(b *testing.B) {
	const batchSize = 200
	ctx := context.Background()
	timeEvent := func(run round) float64 {
		start := time.Now()
		for range batchSize {
			requireNoError(b, run(ctx))
		}
		return float64(time.Since(start)) / (batchSize * eventsPerRound)
	}
	unobserved := newSwitchRound(new(countingHooks))
	registered := startGenerated(switched.New(new(countingHooks), switched.WithObserver(inspect.NewRegistry(inspect.Config{}))))
	var differences []float64
	for b.Loop() {
		differences = append(differences, timeEvent(registered)-timeEvent(unobserved))
	}
	slices.Sort(differences)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(differences[len(differences)/2], "added-ns/event")
	b.ReportMetric(50, "target-ns/event")
}

func BenchmarkInspectLifecycle(b *testing.B) {
	option, ctx := switched.WithObserver(inspect.NewRegistry(inspect.Config{})), context.Background()
	for b.ReportAllocs(); b.Loop(); {
		m := switched.New(nil, option)
		requireNoError(b, m.Start(ctx))
		m.Stop()
	}
}

// Each instance has as many recent steps as it can hold.
func BenchmarkInspectList(b *testing.B) {
	const instanceCount = 100_000
	measureHeap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	registry, machines, ctx := inspect.NewRegistry(inspect.Config{}), make([]*switched.Machine, instanceCount), context.Background()
	heapBefore := measureHeap()
	for i := range machines {
		machines[i] = switched.New(nil, switched.WithID(strconv.Itoa(i)), switched.WithObserver(registry))
		run := startGenerated(machines[i])
		for range 30 {
			requireNoError(b, run(ctx))
		}
	}
	heapGrowth := measureHeap() - heapBefore
	for b.Loop() {
		registry.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
	}
	b.ReportMetric(heapGrowth/instanceCount, "B/instance")
	runtime.KeepAlive(machines)
}
