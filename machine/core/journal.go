package core

import (
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/ordain-go/ordain/machine"
)

// A journal has the recent steps of an instance, in a few bytes each. It holds no
// opaque value and no pointer to the instance, so it may outlive that.
//
// The record of a step is a sequence of varints:
//
//	the time since the step before
//	the event's index, startInput or restoreInput, and then the event's fields
//	for each action or guard, its index in Definition.Hooks, and then its arguments or answer
//	unless the event was accepted, outcomeTag, and then an index in reasons
//	for each changed value of the state vector but slot 0, firstChangeTag minus its index, and then the value
//	endTag, and then slot 0
type journal struct {
	cachingStopwatch
	params machine.Fields
	// segmentLength is the number of steps after which newer replaces older.
	segmentLength int
	// open is newer.records with the record of the running step, which began at openTime.
	// The holder of the dispatch lock appends to it without mu, since no reader looks past newer.records.
	open     []byte
	openTime time.Duration

	// mu guards the rest. The holder of the dispatch lock is the only writer, and so reads without it.
	mu           sync.Mutex
	older, newer segment
	stepCount    int
	// vector is the state vector after the last step: see [stateCells].
	vector []int
	// slotTimes has the time of the step that last changed each region's slot.
	slotTimes           []time.Duration
	startTime, stepTime time.Duration // of the first step and the last
	stepError           string        // of the last step, since none follows a failure

	// These are set at the end.
	status   machine.Status
	endError string
	endTime  time.Duration
}

// A segment is a run of steps, with the journal's values from before the first.
type segment struct {
	vector    []int
	stepCount int
	stepTime  time.Duration
	records   []byte
}

const (
	startInput   = -1
	restoreInput = -2

	endTag         = -1
	outcomeTag     = -2
	firstChangeTag = -3

	// maxReusedBytesPerStep bounds the memory that a segment keeps after unusually long steps.
	maxReusedBytesPerStep = 256
)

// reasons has "" for a step that failed, and then why an event may be refused before the end.
var reasons = []machine.Reason{"", machine.NoHandler, machine.NoGuardHolds, machine.CannotArrive, machine.OutOfRange}

// A cell points to a bool, an int or an enum in an instance.
type cell struct {
	flag   *bool
	number *int
}

// listCells returns the values that a trace shows. The result is not nil.
func listCells(bindings []Binding) []cell {
	bindings = removeOpaque(bindings)
	cells := make([]cell, len(bindings))
	for i := range bindings {
		cells[i] = cell{bindings[i].flag, bindings[i].number}
	}
	return cells
}

func (c cell) load() int {
	if c.flag != nil {
		return EncodeBool(*c.flag)
	}
	return *c.number
}

func (c cell) store(value int) {
	if c.flag != nil {
		*c.flag = value != 0
	} else {
		*c.number = value
	}
}

// stateCells points to the parts of a machine's data that make up its state vector: the
// slots, the event of each timer, whether each task is running, and the vars.
type stateCells[S Index] struct {
	Layout[S]
	vars []cell
}

func (d *Definition[S, E, F, D]) bindState(data *D) stateCells[S] {
	return stateCells[S]{d.GetLayout(data), listCells(d.BindVars(data))}
}

func (s *stateCells[S]) appendVector(vector []int) []int {
	for _, slot := range s.Slots {
		vector = append(vector, int(slot))
	}
	for i := range s.Timers {
		vector = append(vector, s.Timers[i].eventNumber)
	}
	for _, id := range s.Tasks {
		vector = append(vector, EncodeBool(id != 0))
	}
	for _, c := range s.vars {
		vector = append(vector, c.load())
	}
	return vector
}

func (s *stateCells[S]) storeVector(vector []int) {
	takeValue := func() (value int) {
		value, vector = vector[0], vector[1:]
		return value
	}
	for i := range s.Slots {
		s.Slots[i] = S(takeValue())
	}
	for i := range s.Timers {
		s.Timers[i].eventNumber = takeValue()
	}
	for i := range s.Tasks {
		s.Tasks[i] = machine.TaskID(takeValue())
	}
	for _, c := range s.vars {
		c.store(takeValue())
	}
}

func appendInt(record []byte, value int) []byte { return binary.AppendVarint(record, int64(value)) }

func (j *journal) rotateSegments() {
	j.mu.Lock()
	defer j.mu.Unlock()
	reused := j.older
	if cap(reused.records)/maxReusedBytesPerStep > j.segmentLength {
		reused.records = nil
	}
	j.older, j.newer = j.newer, segment{append(reused.vector[:0], j.vector...), j.stepCount, j.stepTime, reused.records[:0]}
}

// beginRecord starts the record of a step at now.
func (j *journal) beginRecord(now time.Duration, input int) {
	if j.stepCount-j.newer.stepCount >= j.segmentLength {
		j.rotateSegments()
	}
	j.openTime, j.open = now, appendInt(binary.AppendVarint(j.newer.records, int64(now-j.stepTime)), input)
}

// recordOutcome marks the open step as refused for reason or, if that is empty, as failed with stepError.
func (j *journal) recordOutcome(reason machine.Reason, stepError string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.open, j.stepError = appendInt(appendInt(j.open, outcomeTag), slices.Index(reasons, reason)), stepError
}

// commitRecord completes the open step. vector is the state vector, or nil if only slot 0 may have changed.
func (j *journal) commitRecord(topSlot int, vector []int) {
	j.mu.Lock()
	if j.vector[0] != topSlot {
		j.vector[0], j.slotTimes[0] = topSlot, j.openTime
	}
	if vector != nil {
		j.recordChangesLocked(vector)
	}
	j.newer.records, j.stepTime = appendInt(appendInt(j.open, endTag), topSlot), j.openTime
	j.stepCount++
	j.mu.Unlock()
}

func (j *journal) recordChangesLocked(vector []int) {
	for index, value := range vector {
		if j.vector[index] != value {
			j.vector[index], j.open = value, appendInt(appendInt(j.open, firstChangeTag-index), value)
			if index < len(j.slotTimes) {
				j.slotTimes[index] = j.openTime
			}
		}
	}
}

// markStart dates the start, and every slot, at the open step.
func (j *journal) markStart() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.startTime = j.openTime
	for slot := range j.slotTimes {
		j.slotTimes[slot] = j.openTime
	}
}

// copySteps returns all the retained steps as one segment.
func (j *journal) copySteps() (steps segment, stepCount int, stepError string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if steps = j.older; steps.vector == nil {
		steps = j.newer
	}
	steps.vector, steps.records = slices.Clone(steps.vector), slices.Concat(j.older.records, j.newer.records)
	return steps, j.stepCount, j.stepError
}
