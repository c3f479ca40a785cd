//go:build linux

package bench

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

const (
	poolSpec  = "models/pool.yaml"
	agentSpec = "../../machine/agent/agent.yaml"
)

func requireTools(b *testing.B, tools ...string) {
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			b.Skipf("this benchmark needs %s", tool)
		}
	}
}

// runCommand runs a command and returns its output and its final state.
func runCommand(b *testing.B, dir string, args ...string) (string, *os.ProcessState) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		b.Fatalf("%v: %v\n%s", args, err, output)
	}
	return string(output), cmd.ProcessState
}

func buildOrdain(b *testing.B) string {
	path := filepath.Join(b.TempDir(), "ordain")
	runCommand(b, "../..", "go", "build", "-o", path, "./cmd/ordain")
	return path
}

// buildPan compiles Spin's verifier for a model, and returns its path.
func buildPan(b *testing.B, model string, compilerFlags ...string) string {
	dir := b.TempDir()
	path, err := filepath.Abs(model)
	requireNoError(b, err)
	runCommand(b, dir, "spin", "-a", path)
	runCommand(b, dir, append([]string{"gcc", "-o", "pan", "pan.c"}, compilerFlags...)...)
	return filepath.Join(dir, "pan")
}

// buildRumur compiles rumur's verifier for a model, and returns its path. It uses all cores,
// and starts with a table for capacity bytes of states.
func buildRumur(b *testing.B, model string, capacity int, deadlockDetection string) string {
	dir := b.TempDir()
	runCommand(b, ".", "rumur", "--output", filepath.Join(dir, "verifier.c"), "--threads", strconv.Itoa(runtime.NumCPU()), "--colour", "off", "--scalarset-schedules", "off",
		"--set-capacity", strconv.Itoa(capacity), "--deadlock-detection", deadlockDetection, model)
	runCommand(b, dir, "gcc", "-std=c11", "-O3", "-march=native", "-DNDEBUG", "-o", "verifier", "verifier.c", "-lpthread", "-latomic")
	return filepath.Join(dir, "verifier")
}

// writeSpec returns the path of a model's spec.
func writeSpec(b *testing.B, model string) string {
	if model != "twophase" {
		return "models/" + model + ".yaml"
	}
	const managerCount = 8
	var text bytes.Buffer
	requireNoError(b, template.Must(template.ParseFiles("../../spec/check/testdata/twophase.yaml.tmpl")).Execute(&text, managerCount))
	path := filepath.Join(b.TempDir(), "twophase.yaml")
	requireNoError(b, os.WriteFile(path, text.Bytes(), 0o666))
	return path
}

// passPattern matches the output of Spin, ordain or rumur after a search with no error.
var passPattern = regexp.MustCompile(`(?s)(?:errors: 0\s+|: ok;.*?, |No error found\..*?)(\d+) states`)

const anyStateCount = -1

// requireStates checks that a verifier found no error, and as many states as its peers.
func requireStates(b *testing.B, output string, expected int) {
	found := passPattern.FindStringSubmatch(output)
	if found == nil || expected != anyStateCount && found[1] != strconv.Itoa(expected) || strings.Contains(output, "max search depth too small") {
		b.Fatalf("expected a pass with %d states, got:\n%s", expected, output)
	}
}

// A modelShape is one model, written for each tool in the models directory.
type modelShape struct {
	name, model string
	stateCount  int
	spinDepth   int
	// spinProductCount, for liveness, is the number of states in Spin's product with its never claim.
	spinProductCount int
	// rumurStateBytes is the size of rumur's packed state, with its parent pointer. It is zero if rumur cannot
	// express the property: its `liveness` states only that a condition stays reachable, not that it is reached.
	rumurStateBytes int
}

// getTableBits returns the logarithm of the smallest table that stays under 75% full.
func (s modelShape) getTableBits() int {
	return bits.Len(uint(max(s.stateCount, s.spinProductCount) * 4 / 3))
}

var modelShapes = []modelShape{
	{name: "guards", model: "jobs", stateCount: 2_823_360, spinDepth: 960_000, rumurStateBytes: 12},
	{name: "deep", model: "counter", stateCount: 4_000_001, spinDepth: 4_000_010, rumurStateBytes: 11},
	{name: "regions", model: "links", stateCount: 1_679_615, spinDepth: 1_600_000, rumurStateBytes: 11},
	{name: "fields", model: "ledger", stateCount: 131_072, spinDepth: 140_000, rumurStateBytes: 11},
	{name: "liveness", model: "pipeline", stateCount: 1_150_697, spinDepth: 1_000, spinProductCount: 2_301_323},
	{name: "twophase", model: "twophase", stateCount: 1_745_408, spinDepth: 100, rumurStateBytes: 16},
	{name: "pool", model: "pool", stateCount: 3_316_224, spinDepth: 20_000, rumurStateBytes: 12},
}

// benchmarkSearch runs a verifier as a sub-benchmark, and returns its time, or zero if -bench excludes it.
func benchmarkSearch(b *testing.B, name string, stateCount int, peerNsPerOp float64, args ...string) (nsPerOp float64) {
	b.Run(name, func(b *testing.B) {
		var cpuTime time.Duration
		for b.Loop() {
			// A child of this process would count this process's memory in its peak.
			output, process := runCommand(b, ".", append([]string{"time", "-f", "peak KiB: %M"}, args...)...)
			requireStates(b, output, stateCount)
			cpuTime += process.UserTime() + process.SystemTime()
			_, peakText, _ := strings.Cut(output, "peak KiB: ")
			peakKiB, err := strconv.ParseFloat(strings.TrimSpace(peakText), 64)
			requireNoError(b, err)
			b.ReportMetric(peakKiB/1024, "peak-MiB")
		}
		b.ReportMetric(cpuTime.Seconds()/float64(b.N), "cpu-s/op")
		if nsPerOp = getNsPerOp(b); peerNsPerOp > 0 {
			b.ReportMetric(peerNsPerOp/nsPerOp, "x-faster-peer")
		}
	})
	return nsPerOp
}

// benchmarkPeers returns the time of the faster of the peers that -bench includes.
func benchmarkPeers(b *testing.B, shape modelShape) float64 {
	flags := []string{"-O3", "-march=native", "-DNOREDUCE", "-DNOFAIR", "-DNOBOUNDCHECK"}
	sizes := []string{"-n", fmt.Sprint("-m", shape.spinDepth), fmt.Sprint("-w", shape.getTableBits())}
	safety := append([]string{buildPan(b, "models/"+shape.model+".pml", append(flags, "-DSAFETY", "-DNOCLAIM")...)}, sizes...)
	if shape.spinProductCount > 0 {
		output, _ := runCommand(b, ".", safety...)
		requireStates(b, output, shape.stateCount)
		return benchmarkSearch(b, "spin", shape.spinProductCount, 0, append([]string{buildPan(b, "models/"+shape.model+".pml", flags...), "-a"}, sizes...)...)
	}
	// rumur allocates one slot for each state that fits in --set-capacity, rounded to a power of two.
	capacity := shape.rumurStateBytes * 8 << shape.getTableBits()
	verifier := buildRumur(b, "models/"+shape.model+".m", capacity, "stuck")
	times := []float64{benchmarkSearch(b, "spin", shape.stateCount, 0, safety...), benchmarkSearch(b, "rumur", shape.stateCount, 0, verifier)}
	if slices.Contains(times, 0) {
		return slices.Max(times)
	}
	return slices.Min(times)
}

// BenchmarkCheckShapes times whole processes. Those of the peers are compiled beforehand, with
// tables sized for the model, and do only the search. ordain starts from the text of the spec.
func BenchmarkCheckShapes(b *testing.B) {
	requireTools(b, "spin", "rumur", "gcc", "time")
	ordain := buildOrdain(b)
	var logSum, ratioCount float64
	for _, shape := range modelShapes {
		b.Run(shape.name, func(b *testing.B) {
			peerNsPerOp, path := benchmarkPeers(b, shape), writeSpec(b, shape.model)
			nsPerOp := benchmarkSearch(b, "ordain", shape.stateCount, peerNsPerOp, ordain, "check", path)
			benchmarkSearch(b, "ordain-one-core", shape.stateCount, peerNsPerOp, "env", "GOMAXPROCS=1", ordain, "check", path)
			if peerNsPerOp > 0 && nsPerOp > 0 {
				logSum, ratioCount = logSum+math.Log(peerNsPerOp/nsPerOp), ratioCount+1
			}
		})
	}
	if ratioCount == 0 {
		return
	}
	b.Run("geometric-mean", func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(math.Exp(logSum/ratioCount), "x-faster-peer")
		b.ReportMetric(3, "x-target")
	})
}

// BenchmarkCheckSmall measures the time from a model's source text to its verdict.
func BenchmarkCheckSmall(b *testing.B) {
	const states = 254
	requireTools(b, "spin", "gcc")
	ordain := buildOrdain(b)
	r := comparison{b: b}
	r.runPeer("spin", func(b *testing.B) {
		for b.Loop() {
			output, _ := runCommand(b, ".", buildPan(b, "models/agent.pml", "-O2", "-DSAFETY"), "-w12")
			requireStates(b, output, states+1) // Spin has a state before the param is chosen
		}
	})
	r.runOrdain("ordain", 100, func(b *testing.B) {
		for b.Loop() {
			output, _ := runCommand(b, ".", ordain, "check", agentSpec)
			requireStates(b, output, states)
		}
	})
}

// BenchmarkCheckProperties measures the cost of properties that have monitor state.
func BenchmarkCheckProperties(b *testing.B) {
	text, err := os.ReadFile(poolSpec)
	requireNoError(b, err)
	for _, count := range []int{0, 1, 20} {
		var extra strings.Builder
		for i := range count {
			sentence := []string{
				"spawn before ready while queued >= %d",
				"assign before finish or crash while queued >= %d",
				"pause while queued >= %d at most once per resume",
				"never spawn while queued >= %d after pause per resume",
			}[i%4]
			fmt.Fprintf(&extra, "  extra %d: "+sentence+"\n", i, i/4)
		}
		s, err := spec.Parse(poolSpec, append(text, extra.String()...))
		requireNoError(b, err)
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			for b.Loop() {
				report, err := check.Spec(b.Context(), s, check.Options{})
				if requireNoError(b, err); !report.HasPassed() {
					b.Fatal(report)
				}
			}
		})
	}
}

// BenchmarkCheckShipped measures the time from the text of each shipped spec to a report that covers all values.
func BenchmarkCheckShipped(b *testing.B) {
	paths, err := filepath.Glob("../../machine/*/*.yaml")
	requireNoError(b, err)
	for _, path := range append(paths, "../../cmd/ordain/starter.yaml") {
		b.Run(strings.TrimSuffix(filepath.Base(path), ".yaml"), func(b *testing.B) {
			for b.Loop() {
				if report := check.Test(b, path); report.GetScope() != check.AllValues {
					b.Fatal(report)
				}
			}
			b.ReportMetric(getNsPerOp(b)/1e6, "ms/op")
			b.ReportMetric(100, "ms-target")
		})
	}
}

// BenchmarkCheckFailures measures how the cost of finding and printing failures grows with their number.
func BenchmarkCheckFailures(b *testing.B) {
	sentences := []string{"always not b", "never go", "stop before go", "go at most once", "never stop after go", "go leads to stop"}
	for _, count := range []int{100, 1000, 10_000} {
		text := []byte("machine: m\nevents: {go: , stop: }\ninitial: a\nstates: {a: {on: {go: b}}, b: {on: {stop: a}}}\nproperties:\n")
		for i := range count {
			text = fmt.Appendf(text, "  p%d: %s\n", i, sentences[i%len(sentences)])
		}
		s, err := spec.Parse("failures.yaml", text)
		requireNoError(b, err)
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			for b.Loop() {
				report, err := check.Spec(b.Context(), s, check.Options{})
				if requireNoError(b, err); strings.Count(report.String(), " fails\n") != count {
					b.Fatalf("got %d failures, expected %d", len(report.Failures), count)
				}
			}
			b.ReportMetric(getNsPerOp(b)/float64(count)/1e3, "µs/failure")
		})
	}
}

// BenchmarkCheckGrowingQueue measures a step whose raised events are periodic for long
// runs, but never as a whole, so that only the limit on the queue ends it.
func BenchmarkCheckGrowingQueue(b *testing.B) {
	s, err := spec.Parse("queue.yaml", []byte(`machine: m
events: {go: , a: {internal: true}, b: {internal: true}}
initial: idle
states: {idle: {on: {go: {do: raise b}, a: {do: raise a; raise a}, b: {do: raise a; raise b}}}}`))
	requireNoError(b, err)
	for b.Loop() {
		report, err := check.Spec(b.Context(), s, check.Options{})
		if requireNoError(b, err); len(report.Failures) != 1 || report.Failures[0].Kind != check.Loop {
			b.Fatalf("expected a loop, got:\n%s", report)
		}
	}
}
