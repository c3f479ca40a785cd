//go:build linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"

	gocmd "github.com/go-cmd/cmd"
)

const hostVariable = "ORDAIN_BENCH_HOST"

// Each host starts one idle child, waits for its exit in the background, and returns a stop function.
var idleChildHosts = map[string]func(*testing.B) (stop func()){
	"exec": func(b *testing.B) func() {
		c, reaped := startPlain(b, newCatCommand()), make(chan error)
		go func() { reaped <- c.cmd.Wait() }()
		return func() { requireNoError(b, c.stdin.Close()); requireNoError(b, <-reaped) }
	},
	"go-cmd": func(b *testing.B) func() {
		stdin, stdinWriter, err := os.Pipe()
		requireNoError(b, err)
		c := gocmd.NewCmd("/bin/cat")
		status := c.StartWithStdin(stdin)
		for c.Status().PID == 0 { // go-cmd has no start notification
			time.Sleep(100 * time.Microsecond)
		}
		return func() { stdinWriter.Close(); stdin.Close(); requireNoError(b, (<-status).Error) }
	},
	"ordain": func(b *testing.B) func() {
		p := startOrdain(b, newCatCommand())
		return func() { requireNoError(b, p.Close()) }
	},
}

func readProcStatus(b *testing.B, key string) int {
	status, err := os.ReadFile("/proc/self/status")
	requireNoError(b, err)
	n, err := strconv.Atoi(string(regexp.MustCompile(key + `:\s+(\d+)`).FindSubmatch(status)[1]))
	requireNoError(b, err)
	return n
}

// BenchmarkIdleChildren measures the threads and memory that 1,000 children add to their
// host. Each host is a new process, because Go does not release idle threads.
func BenchmarkIdleChildren(b *testing.B) {
	if host := idleChildHosts[os.Getenv(hostVariable)]; host != nil {
		before := readProcStatus(b, "VmRSS")
		for range 1000 {
			defer host(b)()
		}
		fmt.Printf("usage: %d %d\n", readProcStatus(b, "Threads"), readProcStatus(b, "VmRSS")-before)
		b.SkipNow()
	}
	for _, name := range []string{"exec", "go-cmd", "ordain"} {
		b.Run(name, newLoopBenchmark(func(b *testing.B) {
			cmd := exec.Command(os.Args[0], "-test.run=^$", "-test.bench=^BenchmarkIdleChildren$")
			cmd.Env = append(cmd.Environ(), hostVariable+"="+name)
			output, err := cmd.Output()
			requireNoError(b, err)
			var threads, kib float64
			_, err = fmt.Sscanf(regexp.MustCompile(`usage: .*`).FindString(string(output)), "usage: %g %g", &threads, &kib)
			requireNoError(b, err)
			b.ReportMetric(threads, "threads")
			b.ReportMetric(kib/1024, "MiB")
		}))
	}
}
