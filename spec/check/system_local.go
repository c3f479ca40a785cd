package check

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// A localTable numbers the stable states of one group's machine, and caches the steps
// between them. The interpreter runs each step once, however many states of the system share it.
type localTable struct {
	sim.NopListener
	search *systemSearch
	group  *spec.Group
	stored []*spec.Decl // the params and vars that a state holds
	terms  []*spec.Term

	states     []*localState // the first has not started
	ids        map[string]uint32
	startSteps map[string][]*localStep // by the params that a link sets

	machine *sim.Machine
	answers answerSearch
	current *localStep // the one being run
	event   *spec.Event
}

// A localState is a stable state of one instance.
type localState struct {
	encoded []byte
	view    []int // the values of the table's terms
	isLive  bool
	armed   []*spec.Event

	// These are set by expandState.
	isExpanded bool
	steps      []*localStep // of the environment
	promises   []int        // the Event.Index of each fairness group that must come
	progresses bool         // a timer is armed, or an event of the environment has an effect

	deliveries [][]*localStep // by message.id
}

// A localStep is a step of one instance, with all that the rest of the system can see of it.
type localStep struct {
	input   machine.Step
	target  uint32
	failure Kind
	// isExcluded is set if the step leaves the scope, so that the search does not follow it.
	isExcluded   bool
	observations []localObservation
	calls        []linkCall
	// discharges has the Event.Index of each fairness group that it takes or restarts.
	discharges    []int
	startedTimers []*spec.Event
	hasEffect     bool
	// isInvisible is set if it starts nothing, and no property of the system itself can tell that it ran.
	isInvisible bool
}

// isNoOp reports whether a step from the given state changes nothing, and nothing observes it.
func (step *localStep) isNoOp(source uint32) bool {
	return step.target == source && step.failure == "" && len(step.observations)+len(step.calls)+len(step.discharges) == 0
}

type localObservation struct {
	index int // in System.Observations
	view  []int
}

func newLocalTable(search *systemSearch, group *spec.Group) *localTable {
	t := &localTable{search: search, group: group, ids: map[string]uint32{}, startSteps: map[string][]*localStep{}, machine: sim.New(group.Spec)}
	for _, d := range slices.Concat(group.Spec.Params, group.Spec.Vars) {
		if search.isTracked(d) || d.Role == spec.Param && d.Type.Kind != spec.OpaqueKind && group.FindFixedParam(d) != nil {
			t.stored = append(t.stored, d)
		}
	}
	for _, term := range search.system.Terms {
		if term.Group == group && term.Counted == nil {
			search.termIndexes[term.Decl.Slot], t.terms = len(t.terms), append(t.terms, term)
		}
	}
	t.states = []*localState{{view: t.readView(), isExpanded: true}}
	t.machine.Listener = t
	t.machine.AnswerGuard = func(*spec.Guard) bool { return t.answers.chooseBranch() }
	return t
}

func (t *localTable) readView() []int {
	view := make([]int, len(t.terms))
	for i, term := range t.terms {
		view[i] = t.machine.ReadTerm(term)
	}
	t.search.tableBytes += 8 * int64(len(view))
	return view
}

// internState returns the ID of the machine's present state.
func (t *localTable) internState() uint32 {
	encoded := t.machine.AppendState(nil, t.stored)
	id := t.ids[string(encoded)]
	if id == 0 {
		const bytesPerState = 256
		t.search.tableBytes += bytesPerState + 2*int64(len(encoded))
		armed := slices.DeleteFunc(slices.Clone(t.group.Spec.Timers), func(timer *spec.Event) bool { return !t.machine.IsArmed(timer) })
		id, t.states = uint32(len(t.states)), append(t.states, &localState{encoded: encoded, view: t.readView(), isLive: !t.machine.HasEnded(), armed: armed})
		t.ids[string(encoded)] = id
	}
	return id
}

func (t *localTable) loadState(state *localState) {
	if state.encoded == nil {
		t.machine.Reset()
	} else {
		t.machine.LoadState(state.encoded, t.stored)
	}
}

// getExpandedState returns a state with its environment's steps.
func (t *localTable) getExpandedState(id uint32) *localState {
	state := t.states[id]
	if !state.isExpanded {
		t.expandState(state)
	}
	return state
}

func (t *localTable) expandState(state *localState) {
	if state.isExpanded = true; !state.isLive {
		return
	}
	t.loadState(state)
	acceptable := t.machine.ListAcceptableEvents()
	for _, event := range t.group.Spec.ListTriggers() {
		if !event.Internal && !t.group.IsLinked(event) && (event.IsFact() || slices.Contains(acceptable, event)) {
			t.addEventSteps(state, event, slices.Contains(acceptable, event))
		}
	}
	state.steps = t.removeDuplicates(state.steps)
}

func (t *localTable) addEventSteps(state *localState, event *spec.Event, isAcceptable bool) {
	fields := t.search.filterTracked(event.Fields)
	// Fields beyond the scope may have an effect or keep a promise. Ignoring them would give a spurious dead end or wait.
	mayHaveOtherSteps := isAcceptable && t.search.noteNarrowing(fields)
	isAllowed, mayBeRefused := mayHaveOtherSteps && event.Fair != nil, false
	state.progresses = state.progresses || mayHaveOtherSteps
	t.search.visitInputs(fields, nil, func(with machine.Fields) {
		t.loadState(state)
		t.machine.WouldAccept(event, with) // binds the fields
		t.answers.reset()
		if !t.machine.Holds(event.Arrives) {
			return
		}
		keepsPromise := event.Timer || event.Fair != nil && t.machine.Holds(event.Fair)
		isExcluded := t.search.values.honorsEventChecks && !t.machine.Holds(event.Check)
		t.runWithAllAnswers(state, machine.Step{Event: event.Name, With: with}, func(step *localStep, line machine.Step) {
			isAllowed, mayBeRefused = isAllowed || keepsPromise, mayBeRefused || keepsPromise && line.Refused
			state.progresses = state.progresses || !line.Refused && (event.Timer || step.hasEffect)
			if keepsPromise {
				step.discharges = append(step.discharges, event.GetFairnessGroup().Index)
			}
			if line.Refused && event.IsFact() && (line.Reason == machine.NoHandler || line.Reason == machine.NoGuardHolds) {
				step.failure = Unhandled
			} else if line.Refused {
				return
			}
			step.isExcluded = step.isExcluded || isExcluded
			state.steps = append(state.steps, step)
		})
	})
	if group := event.GetFairnessGroup().Index; isAllowed && !mayBeRefused && !slices.Contains(state.promises, group) {
		state.promises = append(state.promises, group)
	}
}

// listDeliveries returns the steps with which a state can take a message.
func (t *localTable) listDeliveries(id uint32, m *message) []*localStep {
	state := t.states[id]
	if missingCount := int(m.id) + 1 - len(state.deliveries); missingCount > 0 {
		t.search.tableBytes += 24 * int64(missingCount)
		state.deliveries = append(state.deliveries, make([][]*localStep, missingCount)...)
	}
	steps := &state.deliveries[m.id]
	if event := m.link.Event; *steps == nil && !state.isLive {
		*steps = []*localStep{{input: machine.Step{Event: event.Name}, target: id, isInvisible: true}}
	} else if *steps == nil {
		t.runWithAllAnswers(state, machine.Step{Event: event.Name, With: m.fields}, func(step *localStep, line machine.Step) {
			if step.input.With = nil; line.Refused && event.IsFact() {
				step.failure = Unhandled
			}
			*steps = append(*steps, step)
		})
		*steps = t.removeDuplicates(*steps)
	}
	return *steps
}

// listStartSteps returns the start steps for each choice of the params that are neither given nor fixed.
func (t *localTable) listStartSteps(given machine.Fields) []*localStep {
	steps, isKnown := t.startSteps[given.String()]
	if isKnown {
		return steps
	}
	required := slices.Concat(given, t.group.BuildFixedFields())
	free := slices.DeleteFunc(t.search.filterTracked(t.group.Spec.Params), func(d *spec.Decl) bool {
		_, isGiven := given.Get(d.Name)
		return isGiven
	})
	t.search.noteNarrowing(free)
	t.search.visitInputs(free, nil, func(params machine.Fields) {
		t.runWithAllAnswers(t.states[0], machine.Step{Params: slices.Concat(params, required)}, func(step *localStep, _ machine.Step) {
			step.input.Params, steps = params, append(steps, step)
		})
	})
	t.startSteps[given.String()] = t.removeDuplicates(steps)
	return t.startSteps[given.String()]
}

func (t *localTable) runWithAllAnswers(source *localState, input machine.Step, visit func(*localStep, machine.Step)) {
	for more := true; more; more = t.answers.advance() {
		t.search.countLocalStep()
		t.loadState(source)
		step := &localStep{input: input, isInvisible: true}
		t.current, t.event = step, t.group.Spec.FindEvent(input.Event)
		line, err := t.machine.Apply(input)
		if err != nil {
			panic("check: the interpreter rejects an input: " + err.Error())
		}
		switch step.input.Guards = line.Guards; {
		case errors.Is(t.machine.Err(), machine.ErrLoop):
			step.failure, t.answers.isSkipping = Loop, true
		case t.machine.Err() != nil:
			step.failure = Range
		default:
			t.completeStep(step, source, line)
		}
		visit(step, line)
	}
	if t.answers.exceededLimit {
		panic(searchAbort{&LimitError{System: t.search.system, MaxAnswerSequences: maxAnswerSequences}})
	}
}

func (t *localTable) completeStep(step *localStep, source *localState, line machine.Step) {
	for _, d := range t.stored {
		if w, ok := t.search.values.windows[t.search.copies[d]]; ok && !w.contains(t.machine.GetValue(d)) {
			step.isExcluded = true
		}
	}
	step.target = t.internState()
	for i, term := range t.terms {
		if t.search.isSystemTerm[term.Decl.Slot] && source.view[i] != t.states[step.target].view[i] {
			step.isInvisible = false
		}
	}
	for call, name := range line.Actions {
		var args machine.Fields
		if line.Args != nil {
			args = line.Args[call]
		}
		for _, link := range t.group.ListLinks(t.group.Spec.FindAction(name)) {
			step.calls = append(step.calls, t.search.links[link.Index].newCall(args))
			step.isInvisible = step.isInvisible && !link.To.IsStartedByLink
		}
	}
}

// removeDuplicates keeps the first of the steps that the search cannot tell apart.
func (t *localTable) removeDuplicates(steps []*localStep) []*localStep {
	seen := map[string]bool{}
	return slices.DeleteFunc(steps, func(step *localStep) bool {
		signature := string(step.appendSignature(nil))
		isDuplicate := seen[signature]
		seen[signature] = true
		return isDuplicate
	})
}

func (step *localStep) appendSignature(data []byte) []byte {
	data = appendInts(append(data, step.failure...), int(step.target), countIf(step.isExcluded), len(step.observations), len(step.calls))
	data = appendInts(data, step.discharges...)
	for _, observation := range step.observations {
		data = appendInts(appendInts(data, observation.index), observation.view...)
	}
	for _, call := range step.calls {
		data = appendInts(data, call.link.Index)
		for _, d := range call.link.trackedArgs {
			data = appendInts(data, call.env.Values[d.Slot])
		}
	}
	return data
}

// appendInts appends a list, with its length.
func appendInts(data []byte, values ...int) []byte {
	data = binary.AppendUvarint(data, uint64(len(values)))
	for _, value := range values {
		data = binary.AppendVarint(data, int64(value))
	}
	return data
}

func countIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func (t *localTable) OnTransition(_ *sim.Machine, transition *spec.Transition) {
	if rule := transition.Rule; rule != nil && rule.Event == t.event && rule.HasEffect() {
		t.current.hasEffect = true
	}
}

func (t *localTable) OnObservation(_ *sim.Machine, observation spec.Observation) {
	if index, ok := t.search.evaluator.FindObservation(t.group, observation); ok {
		t.current.observations = append(t.current.observations, localObservation{index, t.readView()})
		t.current.isInvisible = t.current.isInvisible && !t.search.isSystemObservation[index]
	}
}

func (t *localTable) OnTimerStart(_ *sim.Machine, timer *spec.Event) {
	t.current.startedTimers, t.current.discharges = append(t.current.startedTimers, timer), append(t.current.discharges, timer.Index)
}

func (t *localTable) OnTaskStart(_ *sim.Machine, task *spec.Task) {
	t.current.discharges = append(t.current.discharges, task.Succeeded.Index)
}
