package check

import (
	"math/bits"
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// A footprint is a mask of the bits of a key that some steps may read or write.
// In two stable states that agree on those bits, the steps make the same changes.
type footprint key

func (f footprint) addField(field bitField) { f[field.word] |= field.mask << (field.shift & 63) }

func (f footprint) addAll(other footprint) {
	for i, word := range other {
		f[i] |= word
	}
}

func (f footprint) countBits() (count int) {
	for _, word := range f {
		count += bits.OnesCount64(word)
	}
	return count
}

func (f footprint) overlaps(other footprint) bool {
	for i, word := range other {
		if f[i]&word != 0 {
			return true
		}
	}
	return false
}

// listFields returns each run of adjacent bits as one field.
func (f footprint) listFields() (fields []bitField) {
	for i, word := range f {
		for word != 0 {
			shift := bits.TrailingZeros64(word)
			mask := uint64(1)<<bits.TrailingZeros64(^(word>>shift)) - 1
			fields, word = append(fields, bitField{word: i, shift: uint8(shift), mask: mask}), word&^(mask<<shift)
		}
	}
	return fields
}

// A footprintBuilder visits all the code that a step can run. It stops early
// once the footprint is too wide to cache, so its cost does not grow with the spec.
type footprintBuilder struct {
	*program
	footprint
	callsGuard bool
	procedures map[*spec.Procedure]bool
	dispatches map[*spec.Dispatch]bool
}

func (p *program) newFootprintBuilder() *footprintBuilder {
	return &footprintBuilder{program: p, footprint: make(footprint, p.width), procedures: map[*spec.Procedure]bool{}, dispatches: map[*spec.Dispatch]bool{}}
}

func (b *footprintBuilder) isTooWide() bool { return b.countBits() > maxFootprintBits }

// computeFootprint returns that of the steps of an event, or nil if it has more than maxFootprintBits.
func (p *program) computeFootprint(e *compiledEvent, triggers []eventlessTrigger) footprint {
	b, dispatch := p.newFootprintBuilder(), p.spec.Program.Dispatches[e.event.Index]
	for _, precondition := range dispatch.Preconditions {
		b.visitExpr(precondition.Condition)
	}
	b.visitExpr(dispatch.Promise)
	b.visitExpr(e.event.Check)
	if b.visitBlock(dispatch.Accept); e.selector != nil {
		b.visitDispatch(dispatch)
	}
	for _, t := range e.cell {
		b.visitTransition(t.source)
	}
	if p.needsFairness { // each label lists the running timers
		for _, field := range p.timerFields {
			b.addField(field)
		}
		for _, slot := range p.timedSlots {
			b.visitSlots(slot, 1)
		}
	}
	// No `always` transition is enabled in a stable state, so one can run only after its trigger changes.
	for pending := slices.Clone(triggers); !b.isTooWide(); {
		i := slices.IndexFunc(pending, func(t eventlessTrigger) bool { return t.callsGuard || b.overlaps(t.footprint) })
		if i < 0 {
			return b.footprint
		}
		b.visitTable(p.spec.Program.Eventless, pending[i].table)
		pending = slices.Delete(pending, i, i+1)
	}
	return nil
}

// An eventlessTrigger is what decides whether a region has an enabled `always` transition.
type eventlessTrigger struct {
	table *spec.Table
	footprint
	callsGuard bool
}

func (p *program) listEventlessTriggers() (triggers []eventlessTrigger) {
	for _, table := range p.spec.Program.Eventless.Tables {
		b := p.newFootprintBuilder()
		b.addField(p.slotFields[table.Slot])
		for _, cell := range table.Cells {
			for _, t := range cell.Transitions {
				b.visitExpr(t.Guard)
			}
		}
		triggers = append(triggers, eventlessTrigger{table, b.footprint, b.callsGuard})
	}
	return triggers
}

func (b *footprintBuilder) visitDispatch(dispatch *spec.Dispatch) {
	if b.dispatches[dispatch] {
		return
	}
	b.dispatches[dispatch] = true
	b.visitBlock(dispatch.Accept)
	for _, table := range dispatch.Tables {
		b.visitTable(dispatch, table)
	}
}

func (b *footprintBuilder) visitTable(dispatch *spec.Dispatch, table *spec.Table) {
	if b.visitSlots(table.Slot, 1); dispatch.Nested { // the search starts from every leaf
		b.visitSlots(0, len(b.chart.Regions)+1)
	}
	for _, cell := range table.Cells {
		for _, t := range cell.Transitions {
			if b.isTooWide() {
				return
			}
			b.visitTransition(t)
		}
	}
}

func (b *footprintBuilder) visitTransition(t *spec.Transition) {
	b.visitExpr(t.Guard)
	for _, block := range t.Phases {
		b.visitBlock(block)
	}
}

func (b *footprintBuilder) visitSlots(first, count int) {
	for _, field := range b.slotFields[first:][:count] {
		b.addField(field)
	}
}

func (b *footprintBuilder) visitBlock(block spec.Block) {
	for _, instruction := range block {
		b.visitInstruction(instruction)
	}
}

func (b *footprintBuilder) visitInstruction(instruction spec.Instruction) {
	switch i := instruction.(type) {
	case *spec.Stmt:
		for _, use := range listAssignments(i) {
			b.visitDecl(use.target)
			b.visitExpr(use.value)
		}
		if i.Raises != nil {
			b.visitDispatch(b.spec.Program.Dispatches[i.Raises.Index])
		}
	case spec.Observation:
		b.visitObservation(i)
	case spec.Call:
		if !b.procedures[i.Procedure] {
			b.procedures[i.Procedure] = true
			b.visitBlock(i.Body)
		}
	case spec.If:
		b.visitExpr(i.Condition)
		b.visitBlock(i.Then)
	case spec.Switch:
		b.visitSlots(i.Slot, 1)
		for _, c := range i.Cases {
			b.visitBlock(c.Body)
		}
	case spec.IfRecorded:
		b.visitSlots(i.Slot, 1)
		b.visitBlock(i.Then.Body)
		b.visitBlock(i.Else.Body)
	case spec.SetSlot:
		b.visitSlots(i.Slot, 1)
	case spec.ClearSlots:
		b.visitSlots(i.First, i.Count)
	case spec.CopySlots:
		b.visitSlots(i.From, i.Count)
		b.visitSlots(i.To, i.Count)
	case spec.StartTimer:
		b.addField(b.getRunningField(i.Timer))
	case spec.CancelTimer:
		b.addField(b.getRunningField(i.Timer))
	case spec.ConsumeTimer:
		b.addField(b.getRunningField(i.Timer))
	case spec.ActivateTask:
		b.addField(b.taskFields[i.Task.Index])
	case spec.CancelTask:
		b.addField(b.taskFields[i.Task.Index])
	case spec.FinishTask:
		b.addField(b.taskFields[i.Task.Index])
	case spec.Complete:
		b.visitDispatch(b.spec.Program.Dispatches[i.Event.Index])
	default:
		panic("check: unknown instruction")
	}
}

func (b *footprintBuilder) visitObservation(observation spec.Observation) {
	for _, subscription := range b.subscriptions[observation] {
		for _, condition := range subscription.Conditions {
			b.visitExpr(condition.While)
		}
	}
}

func (b *footprintBuilder) visitDecl(d *spec.Decl) {
	if field, isStored := b.declFields[d]; isStored {
		b.addField(field)
	}
}

func (b *footprintBuilder) visitExpr(e *spec.Expr) {
	if e == nil {
		return
	}
	switch e.Op {
	case spec.Read:
		b.visitDecl(e.Decl)
	case spec.InState:
		b.visitSlots(e.State.Slot, 1)
	case spec.IsRunning:
		b.addField(b.getRunningField(e.Event))
	case spec.CallGuard:
		b.callsGuard = true
	default:
		b.visitExpr(e.X)
		b.visitExpr(e.Y)
	}
}
