//go:build unix

package segment

import "cmp"

// An eventLoop drives a machine from one goroutine. Hooks must not block or fire events,
// so each queues an effect, and the loop runs the effects in order after the step.
type eventLoop struct {
	effects []func()
	// machineErr is the first error from firing an event. The machine's proof rules one out.
	machineErr error
}

func (l *eventLoop) queueEffect(effect func()) { l.effects = append(l.effects, effect) }

// checkStep takes the result of firing an event. An error stops the loop.
func (l *eventLoop) checkStep(err error) { l.machineErr = cmp.Or(l.machineErr, err) }

// runUntil runs effects until isDone returns true. With none queued, it calls waitForEvent.
func (l *eventLoop) runUntil(isDone func() bool, waitForEvent func()) error {
	for l.machineErr == nil && !isDone() {
		if len(l.effects) == 0 {
			waitForEvent()
			continue
		}
		effect := l.effects[0]
		l.effects[0], l.effects = nil, l.effects[1:]
		effect()
	}
	return l.machineErr
}
