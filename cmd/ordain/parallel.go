package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"sync"

	"github.com/spf13/cobra"
)

// maxPendingResults bounds the results that are held while an earlier item is still running.
const maxPendingResults = 256

// mapInOrder calls compute for several items at a time, and consume for each result in the order of items.
// It stops when consume returns an error, or with errInterrupted when ctx ends.
func mapInOrder[T, R any](ctx context.Context, items []T, compute func(T) R, consume func(T, R) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pending, running := make(chan chan R, maxPendingResults), make(chan struct{}, runtime.GOMAXPROCS(0))
	go func() {
		for _, item := range items {
			result := make(chan R, 1)
			select {
			case pending <- result:
			case <-ctx.Done():
				return
			}
			if running <- struct{}{}; ctx.Err() != nil {
				return
			}
			go func() {
				result <- compute(item)
				<-running
			}()
		}
	}()
	for _, item := range items {
		next, err := receiveUnlessDone(ctx, pending)
		if err != nil {
			return err
		}
		result, err := receiveUnlessDone(ctx, next)
		if err == nil {
			err = consume(item, result)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func receiveUnlessDone[T any](ctx context.Context, channel <-chan T) (value T, err error) {
	select {
	case value = <-channel:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		err = errInterrupted
	}
	return value, err
}

// searchInParallel is processFiles for items that each need a search. It gives search the gate to use.
func searchInParallel[T, R any](cmd *cobra.Command, items []T, search func(T, *searchGate) R, consume func(T, R) error) error {
	if len(items) == 1 {
		return processFiles(cmd, items, func(item T) error { return consume(item, search(item, nil)) })
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
	defer stop()
	gate := &searchGate{ctx: ctx, token: make(chan struct{}, 1)}
	defer gate.clearProgress()
	var status statusTracker
	err := mapInOrder(ctx, items, func(item T) R { return search(item, gate) }, func(item T, result R) error {
		gate.terminal.Lock()
		defer gate.terminal.Unlock()
		gate.line.clearLine()
		return status.recordResult(cmd, consume(item, result))
	})
	return status.getError(err)
}

// largeSearchStates is the size above which only one search runs at a time.
const largeSearchStates = 100_000

// A searchGate bounds the memory of parallel searches. Each keeps its whole limit, so that its report does
// not depend on the others, but one that grows large waits until no other large one is running.
type searchGate struct {
	ctx   context.Context // of all the searches
	token chan struct{}   // full while a large search runs

	terminal sync.Mutex // guards line, and printing over it
	line     progressLine
}

// admitSearch returns the progress callback of a search, and a function to call when it has ended.
// Only a large search shows line, which may be the zero value.
func (g *searchGate) admitSearch(line progressLine) (progress func(states int), release func()) {
	isLarge := false
	progress = func(states int) {
		if !isLarge && states > largeSearchStates {
			select {
			case g.token <- struct{}{}:
				isLarge = true
			case <-g.ctx.Done():
				return
			}
			g.terminal.Lock()
			g.line = line
			g.terminal.Unlock()
		}
		// Printing may be blocked on a full pipe, which need not stop the search.
		if isLarge && g.terminal.TryLock() {
			g.line.updateCount(states)
			g.terminal.Unlock()
		}
	}
	return progress, func() {
		if isLarge {
			g.clearProgress()
			runtime.GC() // so that the next large search can reuse this one's tables
			<-g.token
		}
	}
}

func (g *searchGate) clearProgress() {
	g.terminal.Lock()
	defer g.terminal.Unlock()
	g.line.clearLine()
	g.line = progressLine{}
}
