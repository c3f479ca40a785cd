package executor

import (
	"slices"
	"sync"
	"sync/atomic"
)

// DispatchToolCalls calls run once for each of a turn's calls, at most
// concurrency at a time, and returns when all have finished. If
// concurrency is 1 or less, they run in order.
//
// Calls that match isSubmit are held out. They run in order on the caller's
// goroutine once all the others have finished, so they observe the others' effects.
//
// If run panics in the pool, the remaining pooled calls still run, and the
// panic is then re-raised on the caller's goroutine.
func DispatchToolCalls[Call any](calls []Call, concurrency int, isSubmit func(Call) bool, run func(i int, call Call)) {
	var heldOut []int
	for i, call := range calls {
		if isSubmit != nil && isSubmit(call) {
			heldOut = append(heldOut, i)
		}
	}
	if workers := min(concurrency, len(calls)-len(heldOut)); workers > 1 {
		p := &pool[Call]{calls: calls, heldOut: heldOut, run: run}
		if p.runWorkers(workers); p.panicValue.Load() != nil {
			panic(*p.panicValue.Load())
		}
	} else {
		for i, call := range calls {
			if !containsIndex(heldOut, i) {
				run(i, call)
			}
		}
	}
	for _, i := range heldOut {
		run(i, calls[i])
	}
}

type pool[Call any] struct {
	calls      []Call
	heldOut    []int
	run        func(int, Call)
	nextIndex  atomic.Int64
	workers    sync.WaitGroup
	panicValue atomic.Pointer[any]
}

func (p *pool[Call]) runWorkers(workers int) {
	defer p.workers.Wait() // even if run calls runtime.Goexit
	p.runWorker(workers - 1)
}

// runWorker runs calls until none remains. Each worker starts the next, so short calls need few goroutines.
func (p *pool[Call]) runWorker(additionalWorkers int) {
	finished := false
	defer func() {
		if value := recover(); value != nil {
			p.panicValue.CompareAndSwap(nil, new(value))
		}
		if !finished {
			p.workers.Go(func() { p.runWorker(0) })
		}
	}()
	if additionalWorkers > 0 && int(p.nextIndex.Load()) < len(p.calls) {
		p.workers.Go(func() { p.runWorker(additionalWorkers - 1) })
	}
	for i := int(p.nextIndex.Add(1)) - 1; i < len(p.calls); i = int(p.nextIndex.Add(1)) - 1 {
		if !containsIndex(p.heldOut, i) {
			p.run(i, p.calls[i])
		}
	}
	finished = true
}

func containsIndex(sorted []int, i int) bool {
	_, found := slices.BinarySearch(sorted, i)
	return found
}
