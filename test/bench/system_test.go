//go:build linux

package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"text/template"

	"golang.org/x/tools/txtar"
)

// A systemSize is one size of a system in models/systems.
type systemSize struct {
	model string
	size  int
	// spinTableBits is the logarithm of Spin's table. It is zero if Spin needs more than ordain's default of 2 GiB.
	spinTableBits, spinDepth int
}

var systemSizes = []systemSize{
	{"commit", 5, 18, 100},
	{"commit", 6, 21, 100},
	{"commit", 8, 0, 0},
	{"commit", 10, 0, 0},
	{"lock", 6, 16, 200_000},
	{"lock", 10, 22, 4_000_000},
	{"lock", 24, 0, 0},
	{"transfer", 6, 18, 10_000},
	{"transfer", 14, 22, 10_000},
}

// expandModel fills in a template from models/systems, and returns the path of the result. The
// files of a txtar archive are written beside it.
func expandModel(b *testing.B, file string, size int) string {
	findExample := func(name string) (string, error) { return filepath.Abs("../../examples/commit/" + name) }
	var text bytes.Buffer
	requireNoError(b, template.Must(template.New(file).Funcs(template.FuncMap{"findExample": findExample}).ParseFiles("models/systems/"+file)).Execute(&text, size))
	dir, archive := b.TempDir(), txtar.Parse(text.Bytes())
	for _, f := range append(archive.Files, txtar.File{Name: file, Data: archive.Comment}) {
		requireNoError(b, os.WriteFile(filepath.Join(dir, f.Name), f.Data, 0o666))
	}
	return filepath.Join(dir, file)
}

// BenchmarkCheckSystems times whole processes, as BenchmarkCheckShapes does. Spin has channels
// and partial-order reduction, and rumur has symmetry reduction, so the counts of states differ.
func BenchmarkCheckSystems(b *testing.B) {
	requireTools(b, "spin", "rumur", "gcc", "time")
	ordain := buildOrdain(b)
	for _, s := range systemSizes {
		b.Run(fmt.Sprint(s.model, "-", s.size), func(b *testing.B) {
			const rumurCapacity = 64 << 20
			var spinTime float64
			if s.spinTableBits > 0 {
				pan := buildPan(b, expandModel(b, s.model+".pml", s.size), "-O3", "-march=native", "-DSAFETY", "-DNOFAIR", "-DNOBOUNDCHECK")
				spinTime = benchmarkSearch(b, "spin", anyStateCount, 0, pan, "-n", fmt.Sprint("-m", s.spinDepth), fmt.Sprint("-w", s.spinTableBits))
			}
			verifier := buildRumur(b, expandModel(b, s.model+".m", s.size), rumurCapacity, "off")
			peerTimes := slices.DeleteFunc([]float64{spinTime, benchmarkSearch(b, "rumur", anyStateCount, 0, verifier)}, func(t float64) bool { return t == 0 })
			if len(peerTimes) == 0 {
				peerTimes = []float64{0}
			}
			ordainTime := benchmarkSearch(b, "ordain", anyStateCount, slices.Min(peerTimes), ordain, "check", expandModel(b, s.model+".txtar", s.size))
			if spinTime > 0 && ordainTime > 0 {
				b.Run("against-spin", func(b *testing.B) {
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(spinTime/ordainTime, "x-spin")
				})
			}
		})
	}
}

// BenchmarkSystemStateCounts requires Spin and ordain to count the same states with their reductions off.
func BenchmarkSystemStateCounts(b *testing.B) {
	requireTools(b, "spin", "gcc", "time")
	ordain := buildOrdain(b)
	for _, test := range []struct {
		model                 string
		size, startStateCount int // Spin may have a state before the start step
	}{{"commit", 4, 1}, {"lock", 5, 0}, {"transfer", 4, 1}} {
		b.Run(test.model, func(b *testing.B) {
			path := expandModel(b, test.model+".txtar", test.size)
			output, _ := runCommand(b, ".", ordain, "check", "--unreduced", path)
			stateCount, err := strconv.Atoi(passPattern.FindStringSubmatch(output)[1])
			requireNoError(b, err)
			pan := buildPan(b, expandModel(b, test.model+".pml", test.size), "-O2", "-DSAFETY", "-DNOREDUCE")
			spinTime := benchmarkSearch(b, "spin", stateCount+test.startStateCount, 0, pan, "-n", "-m100000", "-w18")
			benchmarkSearch(b, "ordain", stateCount, spinTime, ordain, "check", "--unreduced", path)
		})
	}
}
