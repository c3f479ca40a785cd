package core

import (
	"slices"
	"time"
)

// A clock is the one system timer of a Runtime, set to the earliest deadline.
type clock struct {
	timer     *time.Timer // made at the first use and then reused
	deadline  time.Time
	isRunning bool
}

func (c *clock) stop() {
	if c.isRunning {
		c.isRunning = false
		c.timer.Stop()
	}
}

// StartTimer returns the timer with its deadline, as its state is entered.
func (r *Runtime[S, E, F, D]) StartTimer(event E) Timer {
	if r.muted {
		return NewTimer(int(event), time.Time{})
	}
	if r.durationFuncs[int(event)] != nil {
		r.BeginHook(len(r.definition.Hooks) + int(event))
	}
	duration := r.getDuration(r.definition.Chart, int(event), nil)
	return NewTimer(int(event), time.Now().Add(duration))
}

func (r *Runtime[S, E, F, D]) scheduleClockLocked(timers []Timer) {
	deadline, found := FindEarliestDeadline(timers)
	if !found && r.extension == nil {
		return
	}
	switch c := &r.getExtensionLocked().clock; {
	case !found:
		c.stop()
	case c.timer == nil:
		*c = clock{time.AfterFunc(time.Until(deadline), r.expireTimers), deadline, true}
	case !c.isRunning || !deadline.Equal(c.deadline):
		c.deadline, c.isRunning = deadline, true
		c.timer.Reset(time.Until(deadline))
	}
}

// expireTimers queues the timers that are due. It runs on the clock's goroutine,
// which may be late enough to find none.
func (r *Runtime[S, E, F, D]) expireTimers() {
	r.mu.Lock()
	acquired := false
	if !r.ended {
		timers := r.getPublishedLocked().Timers
		overdue := appendOverdue(nil, timers, time.Now())
		for _, timer := range overdue {
			r.queue.push(r.newTimerJob(timer))
		}
		acquired = len(overdue) > 0 && r.lockOrWatch()
		r.extension.clock.stop()
		r.scheduleClockLocked(slices.DeleteFunc(slices.Clone(timers), func(t Timer) bool { return slices.Contains(overdue, t) }))
	}
	r.mu.Unlock()
	if acquired {
		r.drainAll()
	}
}

func (r *Runtime[S, E, F, D]) newTimerJob(timer Timer) job[E, F] {
	return job[E, F]{kind: internalJob, run: func() error {
		if !r.definition.Chart.isStillRunning(r.layout.Timers, timer) {
			return nil
		}
		return r.handleEvent(internalJob, E(timer.getEvent()))
	}}
}
