package bench

import "testing"

// A comparison runs sub-benchmarks side by side, and reports ordain's speed as a
// multiple of the baseline's.
type comparison struct {
	b               *testing.B
	baseline        string
	baselineNsPerOp float64
}

// runPeer benchmarks another library. The first peer is the baseline.
func (c *comparison) runPeer(name string, run func(*testing.B)) {
	c.b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		run(b)
		if c.baseline == "" || c.baseline == name {
			c.baseline, c.baselineNsPerOp = name, getNsPerOp(b)
		}
	})
}

// runOrdain benchmarks ordain. A target of zero means that there is none.
func (c *comparison) runOrdain(name string, target float64, run func(*testing.B)) {
	c.b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		run(b)
		if c.baseline != "" {
			b.ReportMetric(c.baselineNsPerOp/getNsPerOp(b), "x-"+c.baseline)
		}
		if target > 0 {
			b.ReportMetric(target, "x-target")
		}
	})
}

func getNsPerOp(b *testing.B) float64 { return float64(b.Elapsed().Nanoseconds()) / float64(b.N) }

func requireNoError(b *testing.B, err error) {
	if err != nil {
		b.Fatal(err)
	}
}
