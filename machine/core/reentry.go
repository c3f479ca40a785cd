package core

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ordain-go/ordain/machine"
)

// progressTimeout is how long checkProgress waits for the running step to end.
const progressTimeout = 5 * time.Second

// blockedCalls is the wait-for graph of the goroutines that are inside a step
// of one instance and have queued a call at another.
var blockedCalls = struct {
	sync.Mutex
	awaitedByHeld map[lockID]lockID
}{awaitedByHeld: map[lockID]lockID{}}

// A blockedCall is the dispatch locks that one goroutine holds while it waits. It is empty outside any step.
type blockedCall []lockID

// register adds the call's edges to the graph, unless they would close a cycle.
func (held blockedCall) register(awaited lockID) (ok bool) {
	blockedCalls.Lock()
	defer blockedCalls.Unlock()
	for lock, isBlocked := awaited, true; isBlocked; lock, isBlocked = blockedCalls.awaitedByHeld[lock] {
		if slices.Contains(held, lock) {
			return false
		}
	}
	for _, lock := range held {
		blockedCalls.awaitedByHeld[lock] = awaited
	}
	return true
}

// unregister must be called before the instance that was awaited runs its next step.
func (held blockedCall) unregister() {
	if len(held) == 0 {
		return
	}
	blockedCalls.Lock()
	defer blockedCalls.Unlock()
	for _, lock := range held {
		delete(blockedCalls.awaitedByHeld, lock)
	}
}

// beginBlockingCall registers that the caller will wait for the running step. It
// returns [machine.ErrReentrant] if that step is the caller's own, or waits for it.
func (r *Runtime[S, E, F, D]) beginBlockingCall() (blockedCall, error) {
	stepCount := countCallerSteps()
	if stepCount == 0 {
		return nil, nil
	}
	held := blockedCall(listCallerLocks())
	isIdentified := len(held) == stepCount || slices.Contains(held, getLockID(&r.word))
	if (isIdentified || r.checkProgress()) && held.register(getLockID(&r.word)) {
		return held, nil
	}
	return nil, fmt.Errorf("%s: %w", r.definition.Chart.Name, machine.ErrReentrant)
}

// checkProgress reports whether the running step ends within progressTimeout, which proves
// that it is not the caller's. It is for a stack that is too deep for listCallerLocks.
func (r *Runtime[S, E, F, D]) checkProgress() bool {
	reply := newReply()
	r.mu.Lock()
	r.prependJobsLocked([]job[E, F]{{kind: funcJob, ctx: context.Background(), reply: reply, run: func() error { return nil }}})
	r.mu.Unlock()
	select {
	case err := <-reply.result:
		return err == nil
	case <-time.After(progressTimeout):
		return false
	}
}
