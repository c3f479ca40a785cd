package check

import (
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/core"
	"github.com/ordain-go/ordain/spec"
)

// A worker takes every step that leads from a stable state.
type worker struct {
	*program
	frame
	labels   *labelSet
	labelIDs map[string]labelID // this worker's copy, read without a lock

	// These describe the steps taken since the last reset.
	steps []step
	keys  key // the target of each, concatenated
	// stepCount includes the steps that change nothing, which are not listed.
	stepCount int
	cache     stepCache
	// recentKeys is a direct-mapped set of keys that are stored, or will be by the next merge.
	recentKeys key
	// onStep, if not nil, is called with the input of each step.
	onStep func(*compiledEvent)
	// isCancelled, if not nil, ends long chains of microsteps.
	isCancelled func() bool

	findings       []finding
	found          map[findingKey]bool
	predicatesMet  []bool // by program.predicates
	tookTransition []bool // by Transition.Index
	accepted       []bool // by Event.Index

	// These describe the running step.
	from   node
	source key
	input  *compiledEvent
	// inputIndexes has the position of each of the input's fields in its domain, by Decl.Slot.
	inputIndexes    []int
	selection       core.Selection[*compiledTransition]
	multiTransition compiledTransition // stands for all of selection
	slots           []uint16
	loops           spec.LoopDetector
	loopRule        *spec.Rule // the earliest in the file of those taken since the detector's mark
	lastLoopRule    *spec.Rule // loopRule as it was at that mark
	isCompleting    bool
	hasFailed       bool
	// hasStateFinding is set by each finding that depends on all the slots, even a repeated one.
	hasStateFinding bool

	configurations configurationCache

	// symbolic answers questions about values outside the scope. It starts each step from its fixedPaths.
	symbolic   *worker
	fixedPaths []*path
	promised   []int

	prefetchSum uint64   // see store.prefetchSlots
	_           [64]byte // prevents false sharing between workers
}

type step struct {
	from, to node // to is the origin until the key has been looked up
	label    labelID
}

// A finding is the first occurrence in the search of something to report.
type finding struct {
	findingKey
	node      node
	stateText string        // the active leaves, for a message
	input     *machine.Step // the failing step from node, if any
	rule      *spec.Rule
	violation rangeViolation
}

// A findingKey distinguishes findings. Only the fields that apply are set.
type findingKey struct {
	kind       Kind
	property   *spec.Property
	state      *spec.State
	event      *spec.Event
	statement  *spec.Stmt
	loop       *spec.Rule
	transition *spec.Transition
}

// The kinds of finding that are not failures.
const (
	lateFact     Kind = "late fact"     // the machine can end while a fact can arrive
	droppedEvent Kind = "dropped event" // no transition takes a raised event
	firstUse     Kind = "first use"     // of a transition
)

func newWorker(p *program, labels *labelSet) *worker {
	// The padding prevents false sharing of the slices that a worker writes at every step.
	const padding = 64
	newValues := func() []int { return slices.Grow(p.spec.ListDefaults(), padding) }
	w := &worker{
		program: p,
		frame: frame{
			temps: newValues(), raisedValues: newValues(), marks: make(marks, 0, 2*padding),
			startedTimers: make([]bool, len(p.timerFields), len(p.timerFields)+padding), tookCase: make([]bool, len(p.caseIndexes)+padding),
		},
		labels:         labels,
		labelIDs:       map[string]labelID{},
		found:          map[findingKey]bool{},
		predicatesMet:  make([]bool, len(p.predicates)),
		tookTransition: make([]bool, len(p.transitions)+padding),
		accepted:       make([]bool, len(p.raisable)+padding),
		inputIndexes:   newValues(),
	}
	w.cache.lists = make([]cachedList, p.globalEvents.index+1)
	w.paths = make([]*path, len(p.packFields))
	if count := p.spec.Program.GuardCallCount; count > 0 {
		w.answers.memo = make([]int, count)
	}
	return w
}

func (w *worker) reset() {
	w.steps, w.keys, w.findings, w.stepCount = w.steps[:0], w.keys[:0], w.findings[:0], 0
}

func (w *worker) getTargetKey(step int) key { return w.keys[step*w.width : (step+1)*w.width] }

func (w *worker) getTopRow() *row { return w.rows[w.slotFields[0].get(w.key)] }

// getRow returns the row of the atom in a region's slot, or nil if the region is inactive.
func (w *worker) getRow(slot int) *row {
	if atom := w.getAtom(w.key, slot); atom != 0 || slot == 0 {
		return w.rows[atom]
	}
	return nil
}

// visitEvents visits each event that may apply in the state in w.key.
func (w *worker) visitEvents(visit func(*compiledEvent)) {
	for slot := range len(w.chart.Regions) + 1 {
		if r := w.getRow(slot); r != nil {
			for i := range r.events {
				visit(&r.events[i])
			}
		}
	}
	for i := range w.globalEvents.events {
		visit(&w.globalEvents.events[i])
	}
}

// expandNode takes the steps from a node, and records the findings there.
func (w *worker) expandNode(from node, source key) {
	w.from, w.source, w.key = from, source, source
	if from == origin {
		w.expandOrigin()
		return
	}
	isEarlier := w.isEarlier(source)
	if isEarlier {
		w.expandUpgrades()
	}
	for i, predicate := range w.predicates {
		for more := !w.predicatesMet[i] && !isEarlier; more; more = w.answers.advance() {
			if w.loadPaths(); predicate.condition(&w.frame) == predicate.targetValue {
				w.predicatesMet[i] = true
				w.recordFinding(finding{findingKey: findingKey{kind: PropertyFailure, property: predicate.property}}, nil)
			}
		}
	}
	mayStop := isEarlier || w.getTopRow().atom.IsTerminal()
	canProgress := mayStop
	for slot := range len(w.chart.Regions) + 1 {
		if r := w.getRow(slot); r != nil {
			canProgress = w.expandList(&r.eventList) || canProgress
		}
	}
	canProgress = w.expandList(&w.globalEvents) || canProgress
	if w.abstraction != nil && !mayStop {
		canProgress = canProgress && w.surelyProgresses()
	}
	if !canProgress {
		w.visitEvents(func(e *compiledEvent) { canProgress = canProgress || w.mayHoldBeyondScope(e, (*worker).hasEffect) })
	}
	if !canProgress {
		w.recordStateFinding(DeadEnd, nil, nil)
	}
}

// expandEvents runs the steps of some events from w.source, and reports whether any has an effect.
func (w *worker) expandEvents(events []compiledEvent) (canProgress bool) {
	for i := range events {
		e := &events[i]
		for more := w.resetFields(e); more; more = w.advanceInput(e) {
			if !e.arrives.holds(&w.frame) {
				continue
			}
			t, event := w.selectTransitions(e), e.event
			canProgress = canProgress || event.Timer || t != nil && t.hasEffect
			switch {
			case t == nil && !event.Timer && !event.IsFact():
			case !e.isTried.holds(&w.frame):
				w.leftScope = true
			case t != nil || event.Timer:
				w.accepted[event.Index] = true
				w.takeStep(e, t)
			case !w.getTopRow().atom.IsTerminal():
				w.recordStateFinding(Unhandled, event, e)
			case !event.Arrives.IsTrue():
				w.recordStateFinding(lateFact, event, nil)
			default:
				w.hasStateFinding = true // the same fact is unhandled in a state that is not final
			}
		}
	}
	return canProgress
}

func (w *worker) expandOrigin() {
	w.source = make(key, w.width)
	for _, d := range w.stored {
		if d.Role == spec.Var {
			new(w.declFields[d]).set(w.source, d.Default)
		}
	}
	for more := w.resetFields(&w.start); more; more = w.advanceInput(&w.start) {
		for _, d := range w.start.fields {
			new(w.declFields[d.Decl]).set(w.source, w.temps[d.Slot])
		}
		w.takeStep(&w.start, w.start.cell[0])
	}
}

// resetFields and advanceInput enumerate every choice of an event's fields and of the guards' answers.
func (w *worker) resetFields(e *compiledEvent) bool {
	for i := range e.fields {
		field := &e.fields[i]
		w.inputIndexes[field.Slot], w.temps[field.Slot] = 0, field.domain.getValue(0)
	}
	w.loadPaths()
	return true
}

func (w *worker) advanceInput(e *compiledEvent) bool {
	return (len(e.fields) > 0 || len(w.answers.sequence) > 0) && w.advanceAnswersOrFields(e)
}

func (w *worker) advanceAnswersOrFields(e *compiledEvent) bool {
	if w.loadPaths(); !w.answers.advance() {
		return w.advanceFields(e.fields)
	}
	w.loadFields(e.fields)
	return true
}

func (w *worker) advanceFields(fields []inputField) (more bool) {
	for i := len(fields) - 1; i >= 0 && !more; i-- {
		index := &w.inputIndexes[fields[i].Slot]
		if more = *index+1 < fields[i].domain.countValues(); more {
			*index++
		} else {
			*index = 0
		}
	}
	w.loadFields(fields)
	return more
}

// loadFields sets all the fields, since a raised event may have overwritten any of them.
func (w *worker) loadFields(fields []inputField) {
	for i := range fields {
		field := &fields[i]
		w.temps[field.Slot] = field.domain.getValue(w.inputIndexes[field.Slot])
	}
}

// buildInput returns the event with its present fields and answers, as the interpreter takes it.
func (w *worker) buildInput(e *compiledEvent) machine.Step {
	var fields machine.Fields
	for _, d := range e.fields {
		fields = append(fields, d.BuildField(d.domain.getValue(w.inputIndexes[d.Slot])))
	}
	answers := slices.Clone(w.answers.sequence)
	if e.event == nil {
		return machine.Step{Params: fields, Guards: answers}
	}
	return machine.Step{Event: e.event.Name, With: fields, Guards: answers}
}

func (w *worker) recordFinding(f finding, input *compiledEvent) {
	if w.isEarlier(w.source) && !w.classifyFinding(&f, input) || w.found[f.findingKey] {
		return
	}
	w.found[f.findingKey], f.node = true, w.from
	if f.stateText = w.formatState(w.key); input != nil {
		f.input = new(w.buildInput(input))
	}
	w.findings = append(w.findings, f)
}

// recordStateFinding records a finding about the deepest state that contains the active leaves.
func (w *worker) recordStateFinding(kind Kind, event *spec.Event, input *compiledEvent) {
	w.slots, w.hasStateFinding = w.appendSlots(w.slots[:0], w.key), true
	w.recordFinding(finding{findingKey: findingKey{kind: kind, state: w.spec.States[w.chart.GetState(w.slots)], event: event}}, input)
}

func (p *program) formatState(k key) string {
	var step machine.Step
	step.State, step.States = p.chart.FormatState(p.appendSlots(nil, k))
	return step.FormatState()
}
