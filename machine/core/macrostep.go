package core

import "slices"

// The limits on one step. Past either, it fails with [machine.ErrLoop].
const (
	// MaxMicrosteps is the most eventless transitions and raised events.
	MaxMicrosteps = 1 << 20
	// MaxRaised is the most raised events that may be queued at once.
	MaxRaised = 1 << 14
)

// A Raised is an event or a completion that a step has queued for itself.
type Raised[F any] struct {
	Event  int
	Fields F
}

// A RaisedQueue is the internal queue of a step.
type RaisedQueue[F any] struct {
	queue queue[Raised[F]]
	// microstepStart is the index of the first item that the running microstep added.
	microstepStart int
}

// Raise appends an event.
func (q *RaisedQueue[F]) Raise(event int, fields F) { q.queue.push(Raised[F]{event, fields}) }

// Complete appends a completion. Several regions can complete their parent in one
// microstep, and only the last of them counts.
func (q *RaisedQueue[F]) Complete(event int) {
	added := slices.DeleteFunc(q.queue.items[q.microstepStart:], func(item Raised[F]) bool { return item.Event == event })
	q.queue.items = append(q.queue.items[:q.microstepStart+len(added)], Raised[F]{Event: event})
}

// GetPending returns the queued items, oldest first. They are valid until the next change.
func (q *RaisedQueue[F]) GetPending() []Raised[F] { return q.queue.getItems() }

// Reset empties the queue.
func (q *RaisedQueue[F]) Reset() { *q = RaisedQueue[F]{} }

func (q *RaisedQueue[F]) beginMicrostep() { q.microstepStart = len(q.queue.items) }

// A Stepper takes the microsteps that follow an event's own.
type Stepper[F any] interface {
	// TakeEventless takes the `always` transitions that apply, and reports whether any did.
	TakeEventless() bool
	// TakeRaised takes the transitions for a raised event or a completion, if there are any.
	TakeRaised(raised Raised[F])
}

// RunToCompletion takes microsteps until the machine is stable. It reports false
// if the step passed a limit first.
func RunToCompletion[F any](stepper Stepper[F], queue *RaisedQueue[F]) (stable bool) {
	for count := 0; count <= MaxMicrosteps && len(queue.GetPending()) <= MaxRaised; count++ {
		if queue.beginMicrostep(); stepper.TakeEventless() {
			continue
		}
		raised, ok := queue.queue.pop()
		if queue.beginMicrostep(); !ok {
			return true
		}
		stepper.TakeRaised(raised)
	}
	queue.Reset()
	return false
}
