package spec

import (
	"slices"

	"github.com/ordain-go/ordain/machine/core"
)

// A LoopDetector finds a step that can repeat some microsteps forever, long before
// the limits on a step would. It is Brent's method: it compares each state with
// a mark that moves at each power of two.
type LoopDetector struct {
	count         int
	mark, current []int
	markQueueSize int
	dequeued      []core.Raised[[]int] // since the mark
	// credit is how many more queued events may be compared. Without it, a long queue that is
	// nearly periodic would take quadratic time. A loop that it hides ends at the limits on a step.
	credit int
}

// Reset prepares for a new step.
func (d *LoopDetector) Reset() { d.count, d.dequeued, d.credit = 0, d.dequeued[:0], 0 }

// CountMicrosteps returns the number of calls to Observe since Reset.
func (d *LoopDetector) CountMicrosteps() int { return d.count }

// RecordDequeued is called with each event that is taken from the step's queue.
func (d *LoopDetector) RecordDequeued(raised core.Raised[[]int]) {
	d.dequeued = append(d.dequeued, raised)
}

// Observe is called before each microstep, with the queued events and a function
// that appends the rest of the state. It reports whether the microsteps since the
// mark can repeat forever, and whether this state has become the marked one.
func (d *LoopDetector) Observe(queued []core.Raised[[]int], appendState func([]int) []int) (repeated, marked bool) {
	const firstMark = 2 // most steps are shorter, and so pay nothing
	const creditPerMicrostep = 16
	count := d.count
	d.count, d.credit = count+1, d.credit+creditPerMicrostep
	if count > firstMark && d.credit > 0 && len(queued) >= d.markQueueSize {
		if d.current = appendState(d.current[:0]); slices.Equal(d.current, d.mark) && d.canQueueRepeat(queued) {
			return true, false
		}
	}
	if marked = count >= firstMark && count&(count-1) == 0; marked {
		d.mark, d.markQueueSize, d.dequeued = appendState(d.mark[:0]), len(queued), d.dequeued[:0]
	}
	return false, marked
}

// canQueueRepeat reports whether the queue, which has not shrunk since the mark, would supply
// d.dequeued again and again if the events raised since the mark were raised again and again.
func (d *LoopDetector) canQueueRepeat(queued []core.Raised[[]int]) bool {
	period := len(d.dequeued)
	if period == 0 {
		return true
	}
	// The supply is the marked queue and then the raised events, repeated. Two periodic
	// sequences are equal if they agree for the sum of their periods (Fine and Wilf).
	knownCount := period + len(queued)
	raisedCount := knownCount - d.markQueueSize
	for i := period; i < knownCount+period; i++ {
		d.credit--
		index := i
		if index >= knownCount {
			index -= raisedCount
		}
		supplied, expected := d.dequeued[index%period], d.dequeued[i%period]
		if index >= period {
			supplied = queued[index-period]
		}
		if supplied.Event != expected.Event || !slices.Equal(supplied.Fields, expected.Fields) {
			return false
		}
	}
	return true
}
