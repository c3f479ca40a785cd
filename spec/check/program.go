package check

import (
	"slices"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/core"
	"github.com/ordain-go/ordain/spec"
)

// A program is a [spec.Program] compiled for the search. Workers share it.
type program struct {
	*searchScope
	*layout
	chart *core.Chart

	start       compiledEvent // its fields are the params
	transitions []*compiledTransition
	rows        []*row // by State.Index; nil except for atoms
	// globalEvents are those that no single row covers: one with handlers in
	// several regions, or a fact that may arrive while its region is inactive.
	globalEvents eventList
	// timedSlots has the slots in which some atom has a timer.
	timedSlots []int
	eventless  *selector
	raisable   []*compiledEvent // by Event.Index

	// upgrades has, in a composition, the steps that lead from each earlier version.
	upgrades map[*version][]compiledEvent
	// monitoredTimers has, by Event.Index, the index under which `within` knows a timer.
	monitoredTimers []int

	predicates []statePredicate
	// needsGraph: some property has monitor states. needsFairness: one is a `leads to`.
	needsGraph, needsFairness bool

	subscriptions map[spec.Observation][]monitor.Subscription
	procedures    map[*spec.Procedure][]op
	caseIndexes   map[*spec.Case]int
}

// A row holds what applies while one atom is active.
type row struct {
	atom *spec.State
	eventList
	timers []*spec.Event // of the atom and its ancestors in its region
	// mayBeUnstable is set if an `always` transition may apply in the atom or below it.
	mayBeUnstable bool
}

// A compiledEvent is an event or a timer, in one row or in all.
type compiledEvent struct {
	event  *spec.Event  // nil for the start step
	fields []inputField // those that the search enumerates
	// witnesses has ways to fix the other tracked fields, which are symbolic.
	witnesses        [][]op
	hasNarrowedField bool
	trackedFields    []*spec.Decl // of a raised event
	// arrives is, for a timer, that it is armed.
	arrives, isTried, isPromised condition
	mayBePromised                bool
	accept                       []op
	// The transitions come from selector or, if that is nil, from cell.
	cell     []*compiledTransition
	selector *selector
	// upgrade, if not nil, is the whole step.
	upgrade *compiledUpgrade
}

// An inputField is a param or a field, with the values to try.
type inputField struct {
	*spec.Decl
	domain inputDomain
}

// A compiledTransition is a [spec.Transition] as closures.
type compiledTransition struct {
	source    *spec.Transition
	guard     condition
	phases    [core.Enter + 1][]op
	ops       []op // all the phases
	hasEffect bool
	summary   *core.Transition[*compiledTransition]
}

// A statePredicate looks for a stable state that violates an `always`, or satisfies a `reachable`.
type statePredicate struct {
	property    *spec.Property
	condition   condition
	targetValue bool
}

func compileProgram(scope *searchScope) *program {
	s := scope.spec
	p := &program{
		searchScope: scope, layout: newLayout(scope), chart: s.Program.Chart, rows: make([]*row, len(s.States)),
		subscriptions: monitor.ListSubscriptions(s.Properties), procedures: map[*spec.Procedure][]op{}, caseIndexes: map[*spec.Case]int{},
	}
	for _, property := range s.Properties {
		if property.Cond != nil {
			p.predicates = append(p.predicates, statePredicate{property, p.compileCondition(property.Cond.Simplify(nil)), property.Form == spec.Reachable})
		}
		p.needsGraph = p.needsGraph || property.Cond == nil && property.Form != spec.Never
		p.needsFairness = p.needsFairness || property.Form == spec.LeadsTo
	}
	p.monitoredTimers = mapItems(s.ListTriggers(), func(e *spec.Event) int { return e.Index })
	if p.composition != nil {
		p.compileEarlierVersions()
	}
	for _, t := range s.Program.Transitions {
		p.transitions = append(p.transitions, p.compileTransition(t))
	}
	p.start = compiledEvent{fields: p.listInputFields(s.Params), cell: []*compiledTransition{p.transitions[s.Program.Start.Index]}}
	p.eventless = p.compileSelector(s.Program.Eventless)
	p.compileRows()
	p.compileRaisable()
	return p
}

func (p *program) compileTransition(t *spec.Transition) *compiledTransition {
	compiled := &compiledTransition{source: t, guard: p.compileOptional(t.Guard)}
	for phase, block := range t.Phases {
		compiled.phases[phase] = p.compileBlock(block)
	}
	compiled.ops = slices.Concat(compiled.phases[:]...)
	if summary := t.Summary; summary != nil {
		compiled.hasEffect = t.Rule.HasEffect()
		compiled.summary = &core.Transition[*compiledTransition]{Source: summary.Source, Domain: summary.Domain, Targetless: summary.Targetless, Code: compiled}
	}
	return compiled
}

func (p *program) listInputFields(decls []*spec.Decl) (fields []inputField) {
	for _, d := range p.filterConcrete(decls) {
		fields = append(fields, inputField{d, p.inputs[d]})
	}
	return fields
}

func (p *program) compileCell(cell *spec.Cell) (transitions []*compiledTransition) {
	for _, t := range cell.Transitions {
		transitions = append(transitions, p.transitions[t.Index])
	}
	return transitions
}

// compileEvent compiles all but the transitions. Unless atom is nil, it is taken to be active.
func (p *program) compileEvent(dispatch *spec.Dispatch, atom *spec.State) compiledEvent {
	event := dispatch.Event
	compiled := compiledEvent{
		event:            event,
		fields:           p.listInputFields(event.Fields),
		witnesses:        p.abstraction.listWitnesses(event),
		hasNarrowedField: p.hasNarrowedInput(event.Fields),
		isPromised:       p.compileOptional(dispatch.Promise.Simplify(atom)),
		mayBePromised:    dispatch.Promise != nil,
	}
	compiled.accept = append(p.compileDischarge(event, compiled.isPromised), p.compileBlock(dispatch.Accept)...)
	if p.honorsEventChecks {
		compiled.isTried = p.compileOptional(event.Check.Simplify(atom))
	}
	// The search tries only fields that are in range, and the other two reasons exclude each other.
	for _, precondition := range dispatch.Preconditions {
		if precondition.Reason != machine.OutOfRange {
			compiled.arrives = p.compileOptional(precondition.Condition.Simplify(atom))
		}
	}
	return compiled
}

func (p *program) compileRows() {
	var topLevelRows []*row
	for _, atom := range p.spec.States {
		if !atom.IsAtom() {
			continue
		}
		r := &row{atom: atom, eventList: eventList{index: atom.Index}}
		r.mayBeUnstable = atom.Parallel && len(p.eventless.tables) > 0 || p.eventless.findCell(0, atom.Index) != nil
		for state := atom; state != nil && state.Slot == atom.Slot; state = state.Parent {
			r.timers = append(r.timers, state.Timers...)
		}
		if len(r.timers) > 0 {
			p.timedSlots = append(p.timedSlots, atom.Slot)
		}
		if p.rows[atom.Index] = r; atom.Slot == 0 {
			topLevelRows = append(topLevelRows, r)
		}
	}
	slices.Sort(p.timedSlots)
	p.timedSlots, p.globalEvents.index = slices.Compact(p.timedSlots), len(p.rows)
	var topLevelFacts []*spec.Dispatch
	for _, dispatch := range p.spec.Program.Dispatches {
		tables, isFact := dispatch.Tables, dispatch.Event.IsFact()
		switch {
		case dispatch.Event.Internal:
			continue
		case len(tables) > 1 || isFact && len(tables) == 1 && tables[0].Slot != 0:
			compiled := p.compileEvent(dispatch, nil)
			compiled.selector = p.compileSelector(dispatch)
			p.globalEvents.events = append(p.globalEvents.events, compiled)
			continue
		case isFact:
			topLevelFacts = append(topLevelFacts, dispatch)
		}
		for _, table := range tables {
			for _, cell := range table.Cells {
				r, compiled := p.rows[cell.Atom.Index], p.compileEvent(dispatch, cell.Atom)
				compiled.cell = p.compileCell(cell)
				r.events = append(r.events, compiled)
			}
		}
	}
	for _, fact := range topLevelFacts {
		for _, r := range topLevelRows {
			hasCell := len(fact.Tables) > 0 && fact.Tables[0].FindCell(r.atom.Index) != nil
			if !hasCell && !fact.Event.Arrives.Simplify(r.atom).IsFalse() {
				r.events = append(r.events, p.compileEvent(fact, r.atom))
			}
		}
	}
}

func (p *program) compileRaisable() {
	dispatches := p.spec.Program.Dispatches
	p.raisable = make([]*compiledEvent, len(dispatches))
	add := func(event *spec.Event) {
		if dispatch := dispatches[event.Index]; p.raisable[event.Index] == nil {
			p.raisable[event.Index] = &compiledEvent{
				event: event, trackedFields: p.filterTracked(event.Fields), accept: p.compileBlock(dispatch.Accept), selector: p.compileSelector(dispatch),
			}
		}
	}
	for statement := range p.spec.WalkStatements() {
		if statement.Raises != nil {
			add(statement.Raises)
		}
	}
	for _, completion := range p.spec.Completions {
		add(completion)
	}
}
