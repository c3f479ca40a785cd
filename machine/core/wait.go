package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/machine"
)

type waiter struct {
	state   int
	reached bool
	result  chan error
}

// Wait blocks until the machine has been in state, if only between two microsteps,
// and the step that entered it is over. It fails if the instance or ctx ends first.
func (r *Runtime[S, E, F, D]) Wait(ctx context.Context, state S) error {
	if r.word.Load()&locked != 0 {
		caller, err := r.beginBlockingCall()
		if err != nil {
			return err
		}
		caller.unregister() // ctx can end this wait, so it must not get another call refused
	}
	w := &waiter{state: int(state), result: make(chan error, 1)}
	r.mu.Lock()
	x := r.getExtensionLocked()
	x.waiters = append(x.waiters, w)
	// The flag is set before the state is read, so that a concurrent step is seen by one side or the other.
	r.word.Or(hasWaiters)
	r.markReachedLocked(r.getPublishedLocked().Slots)
	if r.ended || !r.markPendingWork() {
		r.wakeWaitersLocked()
	}
	r.mu.Unlock()

	select {
	case err := <-w.result:
		return err
	case <-ctx.Done():
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if w.reached {
		return nil
	}
	r.removeWaitersLocked(func(other *waiter) bool { return other == w })
	return ctx.Err()
}

func (r *Runtime[S, E, F, D]) markReachedLocked(slots []S) {
	for _, w := range r.getExtensionLocked().waiters {
		w.reached = w.reached || r.started && r.definition.Chart.IsActive(slots, w.state)
	}
}

func (r *Runtime[S, E, F, D]) removeWaitersLocked(shouldRemove func(*waiter) bool) {
	x := r.getExtensionLocked()
	if x.waiters = slices.DeleteFunc(x.waiters, shouldRemove); len(x.waiters) == 0 {
		x.waiters = nil
		r.word.And(^hasWaiters)
	}
}

// wakeWaitersLocked answers the waiters whose result is known. It is called between steps.
func (r *Runtime[S, E, F, D]) wakeWaitersLocked() {
	if r.word.Load()&hasWaiters == 0 {
		return
	}
	chart, slots := r.definition.Chart, r.getPublishedLocked().Slots
	r.markReachedLocked(slots)
	r.removeWaitersLocked(func(w *waiter) bool {
		switch {
		case w.reached:
			w.result <- nil
		case r.ended:
			w.result <- fmt.Errorf("%s: waiting for state %s, in state %s: %w", chart.Name,
				chart.ListStateNames[S]().Format(S(w.state)), chart.States[chart.GetState(slots)].Name, cmp.Or[error](r.err, machine.Ended))
		}
		return w.reached || r.ended
	})
}

// A waitStepper is the runtime's engine, with the configuration before each microstep reported to Wait.
type waitStepper[S, E Index, F, D any] Runtime[S, E, F, D]

func (s *waitStepper[S, E, F, D]) TakeEventless() bool {
	if r := (*Runtime[S, E, F, D])(s); r.word.Load()&hasWaiters != 0 && !r.muted {
		r.mu.Lock()
		r.markReachedLocked(r.layout.Slots)
		r.mu.Unlock()
	}
	return s.engine.TakeEventless()
}

func (s *waitStepper[S, E, F, D]) TakeRaised(raised Raised[F]) { s.engine.TakeRaised(raised) }
