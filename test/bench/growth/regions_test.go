//go:build linux

package growth

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ordain-go/ordain/gen"
)

// buildRegionsSpec returns a spec with regionCount regions of ten states. Each region has an event, and all handle one more.
func buildRegionsSpec(regionCount int) string {
	var events, regions strings.Builder
	for region := range regionCount {
		fmt.Fprintf(&events, "  advance-%d:\n", region)
		fmt.Fprintf(&regions, "      region-%d:\n        initial: r%[1]d-s0\n        on: {reset: r%[1]d-s0}\n        states:\n", region)
		for state := range 10 {
			fmt.Fprintf(&regions, "          r%d-s%d: {entry: report, on: {advance-%[1]d: r%[1]d-s%[3]d}}\n", region, state, (state+1)%10)
		}
	}
	return "machine: regions\nactions:\n  report:\nevents:\n  reset:\n" + events.String() +
		"initial: running\nstates:\n  running:\n    parallel: true\n    states:\n" + regions.String()
}

var regionCounts = []int{3, 12, 48}

func BenchmarkGrowthWithRegions(b *testing.B) {
	for _, engine := range []gen.Engine{gen.Stateless, gen.Switch} {
		generateSource := func(b *testing.B, regionCount int) []byte {
			source, err := gen.Source(parseSpec(b, buildRegionsSpec(regionCount)), gen.Options{Engine: engine})
			requireNoError(b, err)
			return source
		}
		measureGrowthAt(b, "gen-"+string(engine), regionCounts, func(b *testing.B, regionCount int) {
			var source []byte
			for b.Loop() {
				source = generateSource(b, regionCount)
			}
			b.ReportMetric(float64(len(source))/float64(10*regionCount), "bytes/state")
		})
		measureGrowthAt(b, "compile-"+string(engine), regionCounts, func(b *testing.B, regionCount int) {
			// The file is outside the module, but is compiled with its requirements.
			source, path := generateSource(b, regionCount), filepath.Join(b.TempDir(), "regions_gen.go")
			b.Setenv("SOURCE", path)
			compile := func() error {
				// The comment defeats the build cache.
				err := os.WriteFile(path, fmt.Appendf(source, "// %v\n", time.Now()), 0o666)
				runShell(b, `go build "$SOURCE"`)
				return err
			}
			requireNoError(b, compile()) // builds the dependencies
			benchmarkOp(b, compile)
		})
	}
}
