//go:build linux

package transport_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/ordain-go/ordain/transport"
)

// A test that kills or measures the host runs this binary again in a host role.
const hostRoleVariable = "ORDAIN_TEST_HOST_ROLE"

func init() {
	roles := map[string]func(){
		"wrapper": runWrapperHost, "watchdog": runWatchdogHost, "thread": runThreadHost, "long-stderr": runLongStderrHost, "terminal": runTerminalHost, "cycles": runCyclesHost,
	}
	if role := roles[os.Getenv(hostRoleVariable)]; role != nil {
		role()
		os.Exit(0)
	}
}

func newHostCommand(t *testing.T, role string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), hostRoleVariable+"="+role, "GORACE=atexit_sleep_ms=0 halt_on_error=1")
	return cmd
}

func runHost(t *testing.T, role string, args ...string) {
	t.Helper()
	if output, err := newHostCommand(t, role, args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func startHost(t *testing.T, cmd *exec.Cmd) (stdout io.Reader) {
	t.Helper()
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	requireNoError(t, err)
	requireNoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return stdout
}

func requireHostValue[T any](value T, err error) T {
	requireNoHostError(err)
	return value
}

func requireNoHostError(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func spawnInHost(script string, options ...transport.Option) *transport.Process {
	return requireHostValue(transport.Spawn(context.Background(), newShellCommand(script), options...))
}

func isPortableBuild() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-tags" && strings.Contains(s.Value, "ordain_portable")
	})
}

// waitUntil polls for a condition that no event reports, such as the exit of a thread.
func waitUntil(condition func() bool) bool {
	for start := time.Now(); !condition(); time.Sleep(time.Millisecond) {
		if time.Since(start) > testTimeout {
			return false
		}
	}
	return true
}

// runWrapperHost runs its argument as a script, and relays its stdout.
func runWrapperHost() { requireHostValue(io.Copy(os.Stdout, spawnInHost(os.Args[1]))) }

func runWatchdogHost() {
	requireHostValue(io.Copy(os.Stdout, spawnInHost(os.Args[1], transport.WithWatchdog())))
}

// runThreadHost runs during init, which holds the main thread, so the spawning one can exit.
func runThreadHost() {
	var p *transport.Process
	thread := <-runAsync(func() int {
		runtime.LockOSThread()
		p = spawnInHost("exec cat")
		return syscall.Gettid()
	})
	if !waitUntil(func() bool { return errors.Is(syscall.Tgkill(os.Getpid(), thread, 0), syscall.ESRCH) }) {
		log.Fatal("the thread did not exit")
	}
	requireHostValue(io.WriteString(p, "ping\n"))
	requireHostValue(readOneLine(p))
	requireNoHostError(p.Close())
}

func runLongStderrHost() {
	exit := spawnInHost(`head -c 134217728 /dev/zero >&2; printf '\nlast\n' >&2`).Exit()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	if memory.TotalAlloc > 16<<20 || exit.Code != 0 || !exit.Drained || !slices.Equal(exit.Stderr, []string{"...", "last"}) {
		log.Fatalf("allocated %d bytes, and the exit is %+v", memory.TotalAlloc, exit)
	}
}

func runTerminalHost() {
	requireNoHostError(requireHostValue(os.Open("/dev/tty")).Close())
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	p := spawnInHost(`(read key </dev/tty) || echo no terminal; exec cat`)
	fmt.Println(requireHostValue(readOneLine(p)))
	<-interrupts
	requireHostValue(io.WriteString(p, "still here\n"))
	fmt.Println(requireHostValue(readOneLine(p)))
	fmt.Println(p.Close())
}

func runCyclesHost() {
	const workerCount = 4
	countEntries := func(directory string) int { return len(requireHostValue(os.ReadDir(directory))) }
	cat := requireHostValue(exec.LookPath("cat"))
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	runCycle := func() {
		requireNoHostError(requireHostValue(transport.Spawn(ctx, exec.CommandContext(ctx, cat))).Close())
	}

	goroutineCount := runtime.NumGoroutine()
	runCycle() // the runtime opens its poller
	descriptorCount, threadCount := countEntries("/proc/self/fd"), countEntries("/proc/self/task")
	debug.SetGCPercent(-1) // a finalizer would hide a leaked descriptor
	var group sync.WaitGroup
	for range workerCount {
		group.Go(func() {
			for range requireHostValue(strconv.Atoi(os.Args[1])) / workerCount {
				runCycle()
			}
		})
	}
	group.Wait()

	if !waitUntil(func() bool {
		return runtime.NumGoroutine() <= goroutineCount && countEntries("/proc/self/fd") <= descriptorCount
	}) {
		log.Panicf("goroutines went from %d to %d, and descriptors from %d to %d",
			goroutineCount, runtime.NumGoroutine(), descriptorCount, countEntries("/proc/self/fd"))
	}
	// The runtime keeps idle threads: as many as were ever busy at once.
	if now := countEntries("/proc/self/task"); !isPortableBuild() && now > threadCount+runtime.GOMAXPROCS(0)+4*workerCount {
		log.Panicf("threads went from %d to %d", threadCount, now)
	}
}
