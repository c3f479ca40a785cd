package core

import (
	"cmp"
	"slices"
	"time"
)

// A Timer is a slot for a running timer. Timers that are never running together may share one.
type Timer struct {
	deadline time.Time
	// eventNumber is the timer's event index plus one, or 0 if the slot is empty.
	eventNumber int
}

// NewTimer returns a running timer.
func NewTimer(event int, deadline time.Time) Timer { return Timer{deadline, event + 1} }

// IsRunning reports whether the slot holds the given timer.
func (t Timer) IsRunning(event int) bool { return t.eventNumber == event+1 }

func (t Timer) getEvent() int { return t.eventNumber - 1 }

func isAnyRunning(timers []Timer) bool {
	for i := range timers {
		if timers[i].eventNumber != 0 {
			return true
		}
	}
	return false
}

// FindEarliestDeadline returns the earliest deadline of the running timers.
func FindEarliestDeadline(timers []Timer) (earliest time.Time, found bool) {
	for _, timer := range timers {
		if timer.eventNumber != 0 && (!found || timer.deadline.Before(earliest)) {
			earliest, found = timer.deadline, true
		}
	}
	return earliest, found
}

// appendOverdue appends the timers that are due at now, in order of deadline and then of declaration.
func appendOverdue(overdue, timers []Timer, now time.Time) []Timer {
	for _, timer := range timers {
		if timer.eventNumber != 0 && !timer.deadline.After(now) {
			overdue = append(overdue, timer)
		}
	}
	if len(overdue) > 1 {
		slices.SortFunc(overdue, func(a, b Timer) int {
			return cmp.Or(a.deadline.Compare(b.deadline), cmp.Compare(a.eventNumber, b.eventNumber))
		})
	}
	return overdue
}

// isStillRunning reports whether timer has neither fired, nor been cancelled, nor been given another deadline.
func (c *Chart) isStillRunning(timers []Timer, timer Timer) bool {
	return timers[c.Events[timer.getEvent()].Slot] == timer
}
