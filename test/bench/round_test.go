package bench

import (
	"context"
	"slices"
	"testing"
	"time"
)

// A round fires a fixed sequence of events, which can be repeated.
type round func(context.Context) error

func benchmarkRound(b *testing.B, run round, eventCount int) {
	ctx := context.Background()
	for b.ReportAllocs(); b.Loop(); {
		requireNoError(b, run(ctx))
	}
	b.ReportMetric(getNsPerOp(b)/float64(eventCount), "ns/event")
}

// compareCost reports the median time of measured as a multiple of that of baseline. They
// alternate in short batches, since the host's speed drifts by more than they differ.
func compareCost(b *testing.B, target float64, baselineName string, baseline, measured round) {
	const batchSize = 200
	ctx := context.Background()
	timeBatch := func(run round) float64 {
		start := time.Now()
		for range batchSize {
			requireNoError(b, run(ctx))
		}
		return float64(time.Since(start))
	}
	var ratios []float64
	for b.Loop() {
		ratios = append(ratios, timeBatch(measured)/timeBatch(baseline))
	}
	slices.Sort(ratios)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ratios[len(ratios)/2], "of-"+baselineName)
	b.ReportMetric(target, "of-target")
	b.ReportMetric(testing.AllocsPerRun(batchSize, func() { requireNoError(b, measured(ctx)) }), "allocs/round")
}
