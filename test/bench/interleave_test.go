//go:build linux

package bench

import (
	"slices"
	"testing"
	"time"
)

type implementation struct {
	name string
	op   func()
}

// compareInterleaved compares the last implementation, ordain, with the first. maxTimeRatio is the target.
func compareInterleaved(b *testing.B, maxTimeRatio float64, implementations ...implementation) {
	medians := measureMedians(b, implementations...)
	b.ReportMetric(medians[len(medians)-1]/medians[0], "of-"+implementations[0].name)
	b.ReportMetric(maxTimeRatio, "of-target")
}

// measureMedians interleaves implementations in short time slices, and reports each one's
// median. It suits kernel-bound operations, whose drift exceeds the difference between them.
func measureMedians(b *testing.B, implementations ...implementation) []float64 {
	// This is long enough that one implementation's spinning threads do not bias the next.
	const timeSlice = 10 * time.Millisecond
	times := make([][]time.Duration, len(implementations))
	for b.Loop() {
		for i, impl := range implementations {
			for end := time.Now().Add(timeSlice); time.Now().Before(end); {
				start := time.Now()
				impl.op()
				times[i] = append(times[i], time.Since(start))
			}
		}
	}
	medians := make([]float64, len(implementations))
	for i, impl := range implementations {
		slices.Sort(times[i])
		medians[i] = float64(times[i][len(times[i])/2])
		b.ReportMetric(medians[i], impl.name+"-ns")
	}
	b.ReportMetric(0, "ns/op")
	return medians
}
