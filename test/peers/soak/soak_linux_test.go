package soak

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine"
)

const (
	workerCount = 6
	// hangTimeout bounds operations that have no documented bound, so that a hang fails the test.
	hangTimeout = time.Minute
)

var discardLogger = slog.New(slog.DiscardHandler)

// A soak is many trials, and the checks that follow them.
type soak struct {
	// tempDir is TMPDIR. It is new, so it also distinguishes the soak's descendants from all other processes.
	tempDir  string
	traceDir string
	traces   map[string]*machine.TraceWriter
	// leakTimeout is how long a resource may take to be released.
	leakTimeout time.Duration

	mu       sync.Mutex
	failures []string
	counts   map[string]int
}

// newSoak keeps a trace for each of the named machines.
func newSoak(t *testing.T, machines ...string) *soak {
	s := &soak{traceDir: t.TempDir(), traces: map[string]*machine.TraceWriter{}, leakTimeout: 15 * time.Second, counts: map[string]int{}}
	var err error
	if s.tempDir, err = os.MkdirTemp("/tmp", "soak"); err != nil { //nolint:usetesting // t.TempDir's name is too long for a socket
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", s.tempDir)
	t.Setenv("BASH_ENV", "")
	t.Setenv("GORACE", "atexit_sleep_ms=0") // or each helper sleeps for a second
	t.Cleanup(func() {
		s.killDescendants()
		_ = os.RemoveAll(s.tempDir)
	})
	for _, name := range machines {
		file, err := os.Create(filepath.Join(s.traceDir, name))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { file.Close() })
		s.traces[name] = machine.JSONLines(file)
	}
	return s
}

// runAndReport runs the kinds of trial in rotation, for the duration of -soak.time.
func (s *soak) runAndReport(t *testing.T, kinds ...func(*trial)) {
	for _, failure := range s.runTrials(*soakTime, 2*workerCount, kinds...) {
		t.Error(failure)
	}
	t.Logf("seed %d: %v", *soakSeed, s.counts)
}

// runTrials starts trials for duration, then extraTrialCount more, and returns the failures.
func (s *soak) runTrials(duration time.Duration, extraTrialCount int64, kinds ...func(*trial)) []string {
	listLeaks := s.startLeakCheck()
	stopLoad := startCPULoad()
	var trialCount atomic.Uint64
	runWhile := func(shouldContinue func() bool) {
		var running sync.WaitGroup
		for range workerCount {
			running.Go(func() {
				for len(s.listFailures()) == 0 && shouldContinue() {
					n := trialCount.Add(1)
					s.runTrial(n, kinds[n%uint64(len(kinds))])
				}
			})
		}
		running.Wait()
	}
	end := time.Now().Add(duration)
	runWhile(func() bool { return time.Now().Before(end) })
	// The last trials run with GC disabled, because a finalizer would close a leaked file.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	runWhile(func() bool { return atomic.AddInt64(&extraTrialCount, -1) >= 0 })
	stopLoad()
	for _, leaks := range listLeaks() {
		s.recordFailure("leaked: %s", leaks)
	}
	for name := range s.traces {
		s.verifyTrace(name)
	}
	return s.listFailures()
}

func startCPULoad() (stop func()) {
	var stopped atomic.Bool
	var spinning sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 4) {
		spinning.Go(func() {
			for !stopped.Load() {
				for range 1000 {
					rand.Uint64()
				}
				runtime.Gosched()
			}
		})
	}
	return func() {
		stopped.Store(true)
		spinning.Wait()
	}
}

// verifyTrace also treats a note as a failure, because no obligation may be pending at the end.
func (s *soak) verifyTrace(name string) {
	out, err := exec.Command(ordainPath, "verify", filepath.Join(root, "machine", name, name+".yaml"), filepath.Join(s.traceDir, name)).CombinedOutput()
	verdict := strings.TrimSpace(strings.TrimPrefix(string(out), s.traceDir+"/"))
	if err != nil || s.traces[name].Err() != nil || strings.Contains(verdict, "\n") {
		s.recordFailure("ordain verify: %v\n%s", err, out)
	} else {
		s.incrementCount(verdict)
	}
}

func (s *soak) recordFailure(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = append(s.failures, fmt.Sprintf(format, args...))
}

func (s *soak) listFailures() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failures
}

// incrementCount counts an occurrence of name, for the log.
func (s *soak) incrementCount(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[name]++
}

// A trial is one use of the product. Its randomSource is not safe for concurrent use.
type trial struct {
	*soak
	randomSource
	id string
	// ctx is cancelled when the trial ends, which then waits for its goroutines.
	ctx        context.Context
	goroutines sync.WaitGroup
	// description has the trial's random choices, for failure messages.
	description string
}

func (s *soak) runTrial(n uint64, kind func(*trial)) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	t := &trial{soak: s, randomSource: randomSource{rand.New(rand.NewPCG(*soakSeed, n))}, id: fmt.Sprint(n), ctx: ctx}
	t.runWithTimeout(2*hangTimeout, "the trial", func() {
		defer t.goroutines.Wait()
		defer cancel()
		kind(t)
	})
	s.incrementCount("trials")
}

func (t *trial) reportError(format string, args ...any) {
	t.recordFailure("trial %s: %s\n%s", t.id, fmt.Sprintf(format, args...), t.description)
}

// requireNoError ends the trial if err is not nil.
func (t *trial) requireNoError(err error) {
	if err != nil {
		t.reportError("%v", err)
		runtime.Goexit()
	}
}

// runWithTimeout reports whether callback returned within timeout. If not, it is left running.
func (t *trial) runWithTimeout(timeout time.Duration, name string, callback func()) bool {
	done := make(chan struct{})
	go func() {
		defer close(done)
		callback()
	}()
	select {
	case <-done:
		return true
	case <-time.After(timeout):
		t.reportError("%s did not return within %v\n%s", name, timeout, strings.Join(dumpStacks(), "\n\n"))
		return false
	}
}

// mustRunWithTimeout ends the trial unless callback returns within timeout.
func (t *trial) mustRunWithTimeout(timeout time.Duration, name string, callback func()) {
	if !t.runWithTimeout(timeout, name, callback) {
		runtime.Goexit()
	}
}

// sleepUnlessDone sleeps for d, and reports false if the trial ends first.
func (t *trial) sleepUnlessDone(random time.Duration) bool {
	select {
	case <-time.After(random):
		return true
	case <-t.ctx.Done():
		return false
	}
}

// runAfterDelay calls callback after d, unless the trial ends first.
func (t *trial) runAfterDelay(random time.Duration, callback func()) {
	t.goroutines.Go(func() {
		if t.sleepUnlessDone(random) {
			callback()
		}
	})
}
