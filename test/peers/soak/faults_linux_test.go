package soak

import (
	"bytes"
	"math/rand/v2"
	"os"
	"sync"
	"syscall"
	"time"
)

type randomSource struct{ *rand.Rand }

// forkSource returns an independent source for another goroutine.
func (r randomSource) forkSource() randomSource {
	return randomSource{rand.New(rand.NewPCG(r.Uint64(), r.Uint64()))}
}

func (r randomSource) drawOneIn(n int) bool { return r.IntN(n) == 0 }

// drawUpTo returns a number in 0..n, biased towards 0 because most races occur during startup.
func (r randomSource) drawUpTo(n int) int { return r.IntN(n>>r.IntN(6) + 1) }

func (r randomSource) drawDelay() time.Duration {
	return time.Duration(r.drawUpTo(200_000)) * time.Microsecond
}

func pickItem[T any](r randomSource, choices ...T) T { return choices[r.IntN(len(choices))] }

// A signalTarget is a handle on a process that the soak started. It is never a bare pid,
// which the kernel might have reused.
type signalTarget interface{ Signal(os.Signal) error }

// A signalFault is a signal after a delay. SIGCONT follows a SIGSTOP, after stopDuration or when the trial ends.
type signalFault struct {
	signal              syscall.Signal // zero for none
	delay, stopDuration time.Duration
}

const indefiniteStop = time.Hour

func (r randomSource) drawSignalFault(signals ...syscall.Signal) signalFault {
	return signalFault{pickItem(r, signals...), r.drawDelay(), r.drawDelay()}
}

func (f signalFault) isFatal() bool { return f.signal != 0 && f.signal != syscall.SIGSTOP }

// injectSignal ignores errors, because target may have exited.
func (t *trial) injectSignal(fault signalFault, target signalTarget) {
	if fault.signal == 0 || !t.sleepUnlessDone(fault.delay) {
		return
	}
	if target.Signal(fault.signal) == nil {
		t.incrementCount(fault.signal.String())
	}
	if fault.signal == syscall.SIGSTOP {
		t.sleepUnlessDone(fault.stopDuration)
		_ = target.Signal(syscall.SIGCONT)
	}
}

// A stall blocks the caller once, for duration, when remainingCount is exhausted.
type stall struct {
	remainingCount int
	duration       time.Duration
}

func (r randomSource) drawStall(maxCount int) stall {
	return stall{r.drawUpTo(maxCount), pickItem(r, 0, r.drawDelay())}
}

func (s *stall) consumeCount(n int) {
	if s.remainingCount -= n; s.remainingCount < 0 {
		time.Sleep(s.duration)
		s.duration = 0
	}
}

// A stallingWriter buffers output, and blocks in one Write.
type stallingWriter struct {
	mu    sync.Mutex
	stall stall
	data  bytes.Buffer
}

func (r randomSource) newStallingWriter() *stallingWriter {
	return &stallingWriter{stall: r.drawStall(100_000)}
}

func (w *stallingWriter) Write(b []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stall.consumeCount(len(b))
	return w.data.Write(b)
}

func (w *stallingWriter) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.data.String()
}
