//go:build linux

package growth

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func writeFile(b *testing.B, name string, content io.Reader) {
	file, err := os.Create(name)
	requireNoError(b, err)
	_, err = io.Copy(file, content)
	requireNoError(b, err)
	requireNoError(b, file.Close())
}

// runShell runs a command line, and returns its peak memory in MB.
func runShell(b *testing.B, line string) float64 {
	cmd := exec.Command("sh", "-c", line)
	if output, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%.2000s", line, err, output)
	}
	return float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1000
}

func benchmarkShell(b *testing.B, line string) {
	var peak float64
	for b.Loop() {
		peak = runShell(b, line)
	}
	b.ReportMetric(peak, "peak-MB")
}

func BenchmarkGrowthOfCommands(b *testing.B) {
	root, err := filepath.Abs("../../..")
	requireNoError(b, err)
	dir := b.TempDir()
	b.Chdir(dir)
	b.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	b.Setenv("ROOT", root)
	runShell(b, `go -C "$ROOT" build -o "$PWD" ./cmd/ordain`)

	for _, job := range [][2]string{
		{"check", "ordain check spec.yaml"},
		{"gen", "rm -rf out; ordain gen spec.yaml --out out"},
		{"graph", "ordain graph spec.yaml"},
		{"graph-svg", "ordain graph spec.yaml --format svg"},
		{"view", "ordain view spec.yaml --out -"},
	} {
		measureGrowth(b, job[0], 3, func(b *testing.B, stages int) {
			writeFile(b, "spec.yaml", strings.NewReader(buildPipelineSpec(stages)))
			benchmarkShell(b, job[1]+" >/dev/null")
		})
	}

	runShell(b, `go mod init example.com/m && cp "$ROOT/go.sum" . && go mod edit -require github.com/ordain-go/ordain@v0.0.0 -replace "github.com/ordain-go/ordain=$ROOT"`)
	for _, engine := range []string{"stateless", "switch"} {
		measureGrowth(b, "compile-"+engine, 3, func(b *testing.B, stages int) {
			writeFile(b, "spec.yaml", strings.NewReader(buildPipelineSpec(stages)))
			runShell(b, "rm -rf out; ordain gen spec.yaml --out out --engine "+engine+" && go build -mod=mod ./out")
			benchmarkShell(b, `echo "// $$ misses the cache" >>out/pipeline_gen.go; go build ./out`)
		})
	}

	writeFile(b, "spec.yaml", strings.NewReader(buildPipelineSpec(tracedStages)))
	for _, job := range [][2]string{
		{"sim", "ordain sim spec.yaml <steps"},
		{"verify", "ordain verify spec.yaml trace"},
		{"graph-trace", "ordain graph spec.yaml --trace trace"},
		{"view-trace", "ordain view spec.yaml trace --out -"},
	} {
		measureGrowth(b, job[0], 5000, func(b *testing.B, steps int) {
			writeFile(b, "steps", buildSimScript(steps))
			runShell(b, "ordain sim spec.yaml --json <steps >trace")
			benchmarkShell(b, job[1]+" >/dev/null")
		})
	}

	measureGrowth(b, "run-MB", 10, func(b *testing.B, size int) {
		benchmarkShell(b, fmt.Sprintf("head -c %d000000 /dev/zero | ordain run -- cat >/dev/null", size))
	})
	measureGrowth(b, "split", 1000, func(b *testing.B, segments int) {
		writeFile(b, "script", strings.NewReader(strings.Repeat("make -C \"$dir\" 2>&1 | tail\n", segments)))
		benchmarkShell(b, "ordain split script >/dev/null")
	})
	for _, job := range [][2]string{{"sh", "ordain sh --report /dev/null -c"}, {"watch", "ordain watch --log /dev/null -- bash -c"}} {
		measureGrowth(b, job[0], 10, func(b *testing.B, segments int) {
			benchmarkShell(b, job[1]+" '"+strings.Repeat("echo a; ", segments)+"' >/dev/null")
		})
	}
}
