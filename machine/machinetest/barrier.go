package machinetest

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// The bounds on how long a goroutine waits for the scheduler to start the others on other cores.
	minArrivalTimeout = 200 * time.Microsecond
	maxArrivalTimeout = 8 * time.Millisecond
	// handshakeTimeout is how soon they must answer, to show that they are running.
	handshakeTimeout = 5 * time.Microsecond
)

// skewLimits are the scales of the random delay after the barrier.
var skewLimits = [...]time.Duration{100 * time.Nanosecond, 200 * time.Nanosecond, 400 * time.Nanosecond, 3 * time.Microsecond}

// A startBarrier releases goroutines on different cores within nanoseconds of each other.
// It spins, because waking a blocked goroutine takes longer than most races stay open.
// Its methods accept nil.
type startBarrier struct {
	size                                       int32
	arrivalSpins, handshakeSpins, maxSkewSpins int
	firstCPU                                   int

	arrivedCount atomic.Int32
	// handshake is a round's number times size, plus the goroutines that have answered it, or released.
	handshake  atomic.Int32
	isParallel bool
}

const released = -1

// waitForOthers returns after a random skew, so that repeated bursts try different interleavings.
func (b *startBarrier) waitForOthers() {
	if b == nil {
		return
	}
	index := b.arrivedCount.Add(1) - 1
	if b.size < 2 || index >= b.size {
		return
	}
	// On a busy machine, the kernel tends to queue a woken thread behind the one that woke it.
	moveToCPU(b.firstCPU + int(index))
	var unchanged atomic.Int32
	skew := rand.IntN(b.maxSkewSpins)
	if index == 0 {
		b.leadHandshake()
	} else {
		b.answerHandshake()
	}
	spinUntil(&unchanged, 1, skew)
}

// leadHandshake starts rounds until every goroutine answers one promptly, and so is on a core.
func (b *startBarrier) leadHandshake() {
	for round := range int32(b.arrivalSpins / b.handshakeSpins) {
		first := (round + 1) * b.size
		if b.handshake.Store(first); spinUntil(&b.handshake, first+b.size-1, b.handshakeSpins) {
			b.isParallel = true
			break
		}
	}
	b.handshake.Store(released)
}

func (b *startBarrier) answerHandshake() {
	var answeredRound int32
	for range b.arrivalSpins {
		switch value := b.handshake.Load(); {
		case value == released:
			return
		case value >= (answeredRound+1)*b.size && b.handshake.CompareAndSwap(value, value+1):
			answeredRound = value / b.size
		}
	}
}

// wasParallel reports whether the goroutines left the barrier together. Call it once they are idle.
func (b *startBarrier) wasParallel() bool { return b != nil && b.isParallel }

// A barrierFactory adapts the timeout of its barriers to the machine's load.
type barrierFactory struct {
	spinsPerMicrosecond int
	firstCPU            int // random, so that test binaries spread over a large machine
	arrivalTimeout      time.Duration
	last                *startBarrier
}

// newBarrierFactory must be called outside a bubble, since it reads the real clock.
func newBarrierFactory() *barrierFactory {
	return &barrierFactory{spinsPerMicrosecond: measureSpinRate(), firstCPU: rand.IntN(runtime.NumCPU())}
}

func (f *barrierFactory) newBarrier(goroutineCount int) *startBarrier {
	if f.last.wasParallel() {
		f.arrivalTimeout /= 2
	} else {
		f.arrivalTimeout *= 2
	}
	f.arrivalTimeout = min(max(f.arrivalTimeout, minArrivalTimeout), maxArrivalTimeout)
	countSpins := func(d time.Duration) int { return 1 + int(d*time.Duration(f.spinsPerMicrosecond)/time.Microsecond) }
	f.last = &startBarrier{
		firstCPU: f.firstCPU, size: int32(min(goroutineCount, runtime.GOMAXPROCS(0))), arrivalSpins: countSpins(f.arrivalTimeout),
		handshakeSpins: countSpins(handshakeTimeout), maxSkewSpins: countSpins(skewLimits[rand.IntN(len(skewLimits))]),
	}
	return f.last
}

//go:noinline
func spinUntil(counter *atomic.Int32, target int32, maxSpins int) bool {
	for range maxSpins {
		if counter.Load() >= target {
			return true
		}
	}
	return false
}

// measureSpinRate returns the iterations of spinUntil in a microsecond.
var measureSpinRate = sync.OnceValue(func() int {
	const spinCount = 10_000
	fastest := time.Hour
	for range 5 {
		start := time.Now()
		spinUntil(new(atomic.Int32), 1, spinCount)
		fastest = min(fastest, time.Since(start))
	}
	// A coarse clock can measure zero.
	return max(1, int(spinCount*time.Microsecond/max(fastest, 2*time.Microsecond)))
})
