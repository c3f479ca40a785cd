package check

import (
	"math/bits"
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// A key is a stable state packed into words.
type key []uint64

// A bitField is the part of a key that holds one value.
type bitField struct {
	word  int
	shift uint8
	mask  uint64
	lo    int // the value that zero bits stand for
}

func (b *bitField) get(k key) int { return int(k[b.word]>>(b.shift&63)&b.mask) + b.lo }

func (b *bitField) set(k key, value int) {
	k[b.word] = k[b.word]&^(b.mask<<(b.shift&63)) | uint64(value-b.lo)<<(b.shift&63)
}

// A layout packs the slots, the tracked params and vars, and the running timers and tasks.
type layout struct {
	width int // words in a key
	// slotFields is indexed by slot. An empty slot holds its field's lowest value.
	slotFields  []bitField
	stored      []*spec.Decl
	declFields  map[*spec.Decl]bitField
	timerFields []bitField // by Event.Slot
	taskFields  []bitField // by Task.Index
	packFields  []bitField // by packDomain.index; each holds an index into its abstractValues

	usedBits uint8 // of the last word
}

func newLayout(scope *searchScope) *layout {
	s := scope.spec
	l := &layout{width: 1, declFields: map[*spec.Decl]bitField{}}
	for _, owner := range s.Program.SlotOwners {
		values := spec.Range{Lo: owner.Index - 1, Hi: owner.Last}
		if owner == s.Root {
			values.Lo = 0
		}
		l.slotFields = append(l.slotFields, l.addField(values))
	}
	for _, d := range scope.filterConcrete(slices.Concat(s.Params, s.Vars)) {
		l.stored, l.declFields[d] = append(l.stored, d), l.addField(scope.getWindow(d).Range)
	}
	for range s.Program.TimerSlotCount {
		l.timerFields = append(l.timerFields, l.addField(spec.Range{Hi: 1}))
	}
	for range s.Tasks {
		l.taskFields = append(l.taskFields, l.addField(spec.Range{Hi: 1}))
	}
	if scope.abstraction != nil {
		for range scope.abstraction.domains {
			l.packFields = append(l.packFields, l.addField(spec.Range{Hi: maxAbstractValues - 1}))
		}
	}
	return l
}

func (l *layout) addField(values spec.Range) bitField {
	size := uint8(bits.Len64(uint64(values.Hi - values.Lo)))
	if l.usedBits+size > 64 {
		l.width, l.usedBits = l.width+1, 0
	}
	l.usedBits += size
	return bitField{word: l.width - 1, shift: l.usedBits - size, mask: 1<<size - 1, lo: values.Lo}
}

// getRunningField returns the bit of a timer, or of the task of an outcome.
// A timer's bit may be shared with timers of other states.
func (l *layout) getRunningField(event *spec.Event) bitField {
	if event.Timer {
		return l.timerFields[event.Slot]
	}
	return l.taskFields[event.Slot]
}

// getAtom returns the state in a slot, or 0 if the slot is empty.
func (l *layout) getAtom(k key, slot int) int {
	if field := &l.slotFields[slot]; field.get(k) != field.lo {
		return field.get(k)
	}
	return 0
}

// appendSlots unpacks the slots of a key.
func (l *layout) appendSlots(slots []uint16, k key) []uint16 {
	for slot := range l.slotFields {
		slots = append(slots, uint16(l.getAtom(k, slot)))
	}
	return slots
}
