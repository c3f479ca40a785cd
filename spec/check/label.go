package check

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/ordain-go/ordain/internal/monitor"
)

// marks encodes the parts of a step that the properties observe.
type marks []byte

// A markKind below dischargeMark is the monitor.Roles of an observation in a property.
type markKind uint8

const (
	dischargeMark markKind = iota + 8 // the step discharged this fairness group
	runningMark                       // this timer is running after the step, and was not restarted
	restartMark                       // this timer was started in the step
	rankMark                          // the step has this rankSummary
	earlierMark                       // the step ends in a version before the current one

	markKindBits = 4
)

func (m *marks) add(kind markKind, index int) {
	*m = binary.AppendUvarint(*m, uint64(index)<<markKindBits|uint64(kind))
}

// A label is a decoded list of marks. Steps that no property can
// distinguish share one, so each is evaluated once.
type label struct {
	roleMarks                      []roleMark // by property, and then in the order of the step
	ranks                          []int      // in abstraction.ranks
	discharged                     []int      // fairness groups
	runningTimers, restartedTimers []int
	// isEarlier is set for a step before the last upgrade, which advances the monitors and violates nothing.
	isEarlier bool
}

type roleMark struct {
	property int
	roles    monitor.Roles
}

// A labelID of zero stands for a step with no marks.
type labelID uint32

func decodeLabel(m marks) *label {
	l := &label{}
	for len(m) > 0 {
		mark, size := binary.Uvarint(m)
		m = m[size:]
		switch kind, index := markKind(mark%(1<<markKindBits)), int(mark>>markKindBits); kind {
		case dischargeMark:
			l.discharged = append(l.discharged, index)
		case earlierMark:
			l.isEarlier = true
		case rankMark:
			l.ranks = append(l.ranks, index)
		case runningMark:
			l.runningTimers = append(l.runningTimers, index)
		case restartMark:
			l.restartedTimers = append(l.restartedTimers, index)
		default:
			l.roleMarks = append(l.roleMarks, roleMark{index, monitor.Roles(kind)})
		}
	}
	slices.SortStableFunc(l.roleMarks, func(a, b roleMark) int { return a.property - b.property })
	return l
}

func (l *label) getTimerStatus(timer int) monitor.TimerStatus {
	switch {
	case slices.Contains(l.restartedTimers, timer):
		return monitor.TimerRestarted
	case slices.Contains(l.runningTimers, timer):
		return monitor.TimerRunning
	}
	return monitor.TimerStopped
}

func (l *label) getRoleMarks(property int) []roleMark {
	search := func(property int) int {
		index, _ := slices.BinarySearchFunc(l.roleMarks, property, func(mark roleMark, property int) int { return mark.property - property })
		return index
	}
	return l.roleMarks[search(property):search(property+1)]
}

func (l *label) hasRole(property int, role monitor.Roles) bool {
	return slices.ContainsFunc(l.getRoleMarks(property), func(mark roleMark) bool { return mark.roles&role != 0 })
}

// discharges reports whether the step satisfies the fairness of an event or
// timer. A timer that is restarted need not fire.
func (l *label) discharges(event int) bool {
	return slices.Contains(l.discharged, event) || slices.Contains(l.restartedTimers, event)
}

// advanceClause returns a clause's state after the step, and false if the step violates it.
func (l *label) advanceClause(property int, clause monitor.Clause, state int) (next int, ok bool) {
	for _, c := range l.getRoleMarks(property) {
		if state, ok = clause.OnObservation(state, c.roles); !ok && !l.isEarlier {
			return state, false
		}
	}
	state, ok = clause.OnStepEnd(state, l.getTimerStatus)
	return state, ok || l.isEarlier
}

// A labelSet numbers labels. The numbers depend on which worker came first, so
// nothing in a report may depend on their order.
type labelSet struct {
	mu    sync.Mutex
	ids   map[string]labelID
	all   []*label
	bytes int64
}

func newLabelSet() *labelSet {
	return &labelSet{ids: map[string]labelID{"": 0}, all: []*label{decodeLabel(nil)}}
}

func (s *labelSet) intern(m marks) labelID {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, known := s.ids[string(m)]
	if !known {
		const perLabel, perMarkByte = 256, 24 // with the workers' copies; an estimate
		id = labelID(len(s.all))
		s.ids[string(m)], s.all = id, append(s.all, decodeLabel(m))
		s.bytes += int64(perLabel + perMarkByte*len(m))
	}
	return id
}
