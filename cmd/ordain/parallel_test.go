package main

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestMapInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		items := make([]int, 2*maxPendingResults)
		for i := range items {
			items[i] = i
		}
		var runningCount, startedCount atomic.Int32
		var consumed []int
		err := mapInOrder(t.Context(), items, func(item int) int {
			startedCount.Add(1)
			if n := int(runningCount.Add(1)); n > runtime.GOMAXPROCS(0) {
				t.Errorf("%d calls are running, expected at most GOMAXPROCS", n)
			}
			defer runningCount.Add(-1)
			time.Sleep(time.Hour / time.Duration(1+item*item*item))
			return item
		}, func(item, result int) error {
			if n := int(startedCount.Load()) - item; n > maxPendingResults+1 {
				t.Errorf("%d results are pending", n)
			}
			consumed = append(consumed, result)
			return nil
		})
		if err != nil || !slices.Equal(consumed, items) {
			t.Errorf("got %v and the order %v", err, consumed)
		}
	})
}

func TestMapInOrderDoesNotWaitAfterCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		blocked := make(chan int)
		defer close(blocked)
		err := mapInOrder(ctx, make([]int, 1000), func(int) int { return <-blocked }, func(int, int) error { return nil })
		if !errors.Is(err, errInterrupted) {
			t.Errorf("got %v, expected errInterrupted", err)
		}
	})
}

func TestSearchGateAdmitsOneLargeSearch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := &searchGate{ctx: t.Context(), token: make(chan struct{}, 1)}
		firstProgress, releaseFirst := gate.admitSearch(progressLine{})
		secondProgress, releaseSecond := gate.admitSearch(progressLine{})
		firstProgress(largeSearchStates + 1)
		secondProgress(largeSearchStates)
		var isAdmitted atomic.Bool
		go func() {
			secondProgress(largeSearchStates + 1)
			isAdmitted.Store(true)
			releaseSecond()
		}()
		if synctest.Wait(); isAdmitted.Load() {
			t.Error("two large searches are running")
		}
		releaseFirst()
		if synctest.Wait(); !isAdmitted.Load() {
			t.Error("the second search is still waiting")
		}
	})
}
