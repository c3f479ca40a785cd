package durable_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/test/durable/counter"
)

// A workload has each caller send events to an instance of its own.
type workload struct {
	callerCount int
	hasAction   bool
}

// A contender sends eventCount events from each caller, and returns once all are applied and their actions have run.
type contender struct {
	name string
	run  func(eventCount int)
}

func runCallers(b testing.TB, callerCount, eventCount int, send func(caller int) error) {
	var callers sync.WaitGroup
	for caller := range callerCount {
		callers.Go(func() {
			for range eventCount {
				if err := send(caller); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	callers.Wait()
}

// compareContenders interleaves rounds of at least 150 ms and 1,024 events, and reports each contender's rate and the first one's ratio to it.
func compareContenders(b *testing.B, callerCount int, contenders ...contender) {
	eventCounts, totals, times := make([]int, len(contenders)), make([]int, len(contenders)), make([]time.Duration, len(contenders))
	runRound := func(index int) time.Duration {
		start := time.Now()
		contenders[index].run(eventCounts[index])
		return time.Since(start)
	}
	for index := range contenders {
		for eventCounts[index] = max(1024/callerCount, 4); runRound(index) < 150*time.Millisecond; {
			eventCounts[index] *= 2
		}
	}
	for b.Loop() {
		for index := range contenders {
			times[index] += runRound(index)
			totals[index] += eventCounts[index] * callerCount
		}
	}
	getRate := func(index int) float64 { return float64(totals[index]) / times[index].Seconds() }
	b.ReportMetric(0, "ns/op")
	for index, c := range contenders {
		if b.ReportMetric(getRate(index), c.name+"-events/s"); index > 0 {
			b.ReportMetric(getRate(0)/getRate(index), "x-"+c.name)
		}
	}
}

// counterHooks marks each action as done.
type counterHooks struct{ pending *sync.WaitGroup }

func (h counterHooks) Publish(context.Context, int) error {
	h.pending.Done()
	return nil
}

func openCounters(b *testing.B, backend durable.Backend, pending *sync.WaitGroup) *counter.Durable {
	counters, err := counter.NewDurable(b.Context(), backend, counterHooks{pending})
	requireNoError(b, err)
	return counters
}

func newOrdainContender(b *testing.B, kind backendKind, w workload) contender {
	var pending sync.WaitGroup
	counters := openCounters(b, store{kind, kind.createStore(b)}.openBackend(b), &pending)
	go func() { _ = counters.RunWorker(b.Context()) }() // it logs its error
	runCallers(b, w.callerCount, 1, func(caller int) error { return counters.CreateInstance(b.Context(), fmt.Sprint(caller)) })
	return contender{"ordain", func(eventCount int) {
		fire := counters.FireAdd
		if w.hasAction {
			fire = counters.FireAnnounce
			pending.Add(w.callerCount * eventCount)
		}
		runCallers(b, w.callerCount, eventCount, func(caller int) error { return fire(b.Context(), fmt.Sprint(caller)) })
		pending.Wait()
	}}
}

func forEachSQLKind(b *testing.B, run func(*testing.B, backendKind)) {
	for _, kind := range backendKinds {
		if kind.name == "sqlite" || kind.name == "postgres" {
			b.Run(kind.name, func(b *testing.B) { run(b, kind) })
		}
	}
}

func BenchmarkDurableEvents(b *testing.B) {
	forEachSQLKind(b, func(b *testing.B, kind backendKind) {
		for _, w := range []workload{{1, false}, {64, false}, {1, true}, {64, true}} {
			b.Run(fmt.Sprintf("callers=%d/action=%t", w.callerCount, w.hasAction), func(b *testing.B) {
				contenders := []contender{newOrdainContender(b, kind, w), newDBOSContender(b, kind, w), newDBOSStepContender(b, kind, w)}
				if kind.name == "sqlite" && w == (workload{1, false}) {
					contenders = append(contenders, newBareContender(b))
				}
				compareContenders(b, w.callerCount, contenders...)
			})
		}
	})
}

// BenchmarkDurableScale fills one store, and at each size times a start-up and events for random instances.
func BenchmarkDurableScale(b *testing.B) {
	forEachSQLKind(b, func(b *testing.B, kind backendKind) {
		const fillerCount = 250
		s, storedCount := store{kind, kind.createStore(b)}, 0
		for _, instanceCount := range []int{1_000, 30_000, 1_000_000} {
			b.Run(fmt.Sprint("instances=", instanceCount), func(b *testing.B) {
				backend := s.openBackend(b)
				counters := openCounters(b, backend, nil)
				for ; storedCount < instanceCount; storedCount += fillerCount {
					runCallers(b, fillerCount, 1, func(caller int) error { return counters.CreateInstance(b.Context(), fmt.Sprint(storedCount+caller)) })
				}
				requireNoError(b, backend.Close())
				fireAtRandom := func(int) error { return counters.FireAdd(b.Context(), fmt.Sprint(rand.N(instanceCount))) }

				start := time.Now()
				counters = openCounters(b, s.openBackend(b), nil)
				startWorker(b, counters, durable.WithPollInterval(200*time.Millisecond))
				requireNoError(b, fireAtRandom(0))
				startUpTime := time.Since(start)
				for b.Loop() {
					requireNoError(b, fireAtRandom(0))
				}
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				b.ReportMetric(startUpTime.Seconds()*1000, "start-ms")
				b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "heap-MiB")
			})
		}
	})
}
