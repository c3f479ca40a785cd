package check

import (
	"slices"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// A vector is a state of a system. Its components are the ID of each instance's local
// state, the ID of each queue's content, and the monitor state of each clause.
type vector []uint32

// A promise is what fairness requires of one instance: to take an event, or a message from a queue.
type promise struct {
	instance int
	sender   int // the Instance.Index of the queue's sender, or -1
	event    int // the Event.Index of a fairness group, if there is no sender
}

// A move is the first line of a step.
type move struct {
	instance *spec.Instance // nil for the start step
	step     *localStep     // nil for a loss

	// These are set if it takes a message.
	sender       *spec.Instance
	queue        *inboundQueue
	message      *message
	position     int
	isDuplicated bool
}

type inboundQueue struct {
	*queueTable
	sender    *spec.Instance
	component int
}

type pendingStart struct {
	instance *spec.Instance
	params   machine.Fields
}

// A systemStepper runs the steps from one state, and passes each to visit.
type systemStepper struct {
	source vector
	visit  func()

	// These describe the step that is being run or visited.
	move          move
	next          vector
	failure       Kind
	isExcluded    bool
	startedTimers []instanceStep
	pendingStarts []pendingStart
	// lines has the inputs of the step's trace lines, if isTracing is set.
	lines     []machine.Step
	isTracing bool

	// choices has the alternative that the step takes at each of its choice points, and how many there are.
	choices     []choice
	choiceIndex int

	// During an observation, activeInstance has the values of activeView.
	activeInstance *spec.Instance
	activeView     []int
}

type choice struct{ index, count int }

type instanceStep struct {
	instance *spec.Instance
	step     *localStep
}

// choose returns an index in first..count-1. The step is run again for each of the others.
func (x *systemStepper) choose(first, count int) int {
	if count-first == 1 {
		return first
	}
	if x.choiceIndex == len(x.choices) {
		x.choices = append(x.choices, choice{first, count})
	}
	x.choiceIndex++
	return x.choices[x.choiceIndex-1].index
}

func (x *systemStepper) advanceChoices() bool {
	for ; len(x.choices) > 0; x.choices = x.choices[:len(x.choices)-1] {
		last := &x.choices[len(x.choices)-1]
		if last.index++; last.index < last.count {
			return true
		}
	}
	return false
}

// visitMoves calls take with x.move set to each move of an instance, other than deliveries from redundant senders.
func (x *systemSearch) visitMoves(instance *spec.Instance, take func()) {
	table, id := x.locals[instance.Group.Index], x.source[instance.Index]
	for _, step := range table.getExpandedState(id).steps {
		x.move = move{instance: instance, step: step}
		take()
	}
	inbound := x.inbound[instance.Index]
	for i := range inbound {
		queue := &inbound[i]
		content := x.source[queue.component]
		if content == 0 || x.isRedundant[queue.sender.Index] {
			continue
		}
		x.visitDeliveries(instance, queue, queue.contents[content].oldest, 0, take)
		if !queue.hasUnordered {
			continue
		}
		for position, m := range queue.listMessages(content) {
			if position > 0 && m.link.IsUnordered {
				x.visitDeliveries(instance, queue, m, position, take)
			}
		}
	}
}

// visitDeliveries calls take for each move that takes the message at a position in a queue.
func (x *systemSearch) visitDeliveries(instance *spec.Instance, queue *inboundQueue, m *message, position int, take func()) {
	x.move = move{instance: instance, sender: queue.sender, queue: queue, message: m, position: position}
	if position == 0 && m.link.IsLossy {
		take()
	}
	for _, step := range x.locals[instance.Group.Index].listDeliveries(x.source[instance.Index], m.bindSender(queue.sender)) {
		if step.isNoOp(x.source[instance.Index]) && position == 0 && m.link.IsLossy {
			continue // the loss leads to the same state
		}
		x.move.step, x.move.isDuplicated = step, false
		if take(); m.link.MayDuplicate {
			x.move.isDuplicated = true
			take()
		}
	}
}

// visitSteps visits every step from source, which is nil before the start step.
func (x *systemSearch) visitSteps(source vector, visit func()) {
	if x.source, x.visit = source, visit; source == nil {
		x.source, x.move = make(vector, len(x.next)), move{}
		x.takeMove()
		return
	}
	x.markRedundantMembers()
	for _, instance := range x.system.Instances {
		if !x.isRedundant[instance.Index] {
			x.visitMoves(instance, x.takeMove)
		}
	}
}

// takeMove visits the steps that begin with x.move.
func (x *systemSearch) takeMove() {
	for count := 1; ; count++ {
		x.runStep()
		if x.visit(); len(x.choices) == 0 || !x.advanceChoices() {
			return
		}
		x.checkFanOut(count)
	}
}

func (x *systemSearch) runStep() {
	copy(x.next, x.source)
	x.failure, x.isExcluded, x.choiceIndex = "", false, 0
	x.startedTimers, x.pendingStarts, x.lines = x.startedTimers[:0], x.pendingStarts[:0], x.lines[:0]
	x.evaluator.Violations, x.evaluator.Responses = x.evaluator.Violations[:0], x.evaluator.Responses[:0]
	m := &x.move
	if m.instance == nil {
		x.pendingStarts = append(x.pendingStarts, x.initialStarts...)
	} else if m.queue != nil && !m.isDuplicated {
		x.next[m.queue.component] = m.queue.removeMessage(x.source[m.queue.component], m.position)
	}
	if x.isTracing && m.instance != nil {
		x.lines = append(x.lines, m.formatInput())
	}
	if m.step != nil {
		x.applyLocalStep(m.instance, m.step, m.sender)
	}
	if len(x.pendingStarts) > 0 {
		x.startPendingInstances()
	}
	if x.evaluator.HasEndTests() && x.failure == "" {
		x.evaluator.EndStep(x.next[x.firstClause:])
	}
}

func (m *move) formatInput() (line machine.Step) {
	if m.step != nil {
		line = m.step.input
	}
	if line.ID = m.instance.ID; m.sender != nil {
		line.Event, line.From = m.message.link.Event.Name, m.sender.ID
		line.Overtakes, line.Duplicated, line.Lost = m.position, m.isDuplicated, m.step == nil
	}
	return line
}

func (x *systemSearch) startPendingInstances() {
	first := 0
	for i := 0; i < len(x.pendingStarts) && x.failure == ""; i++ {
		instance := x.pendingStarts[i].instance
		steps := x.locals[instance.Group.Index].listStartSteps(x.pendingStarts[i].params)
		if instance.Member == 0 || !x.canSortStartSteps(instance.Group, steps) {
			first = 0
		}
		first = x.choose(first, len(steps))
		if x.isTracing {
			x.lines = append(x.lines, (&move{instance: instance, step: steps[first]}).formatInput())
		}
		x.pendingStarts[i].instance = nil
		x.evaluator.ResetInstance(x.next[x.firstClause:], instance)
		x.applyLocalStep(instance, steps[first], nil)
	}
}

func (x *systemSearch) applyLocalStep(instance *spec.Instance, step *localStep, sender *spec.Instance) {
	if x.failure, x.isExcluded = step.failure, x.isExcluded || step.isExcluded; x.failure != "" {
		return
	}
	for i := range step.observations {
		x.activeInstance, x.activeView = instance, step.observations[i].view
		x.evaluator.Observe(x.next[x.firstClause:], instance, step.observations[i].index)
		x.activeInstance = nil
	}
	if x.next[instance.Index] = step.target; step.startedTimers != nil {
		x.startedTimers = append(x.startedTimers, instanceStep{instance, step})
	}
	for i := 0; i < len(step.calls) && x.failure == ""; i++ {
		x.carryOutCall(instance, &step.calls[i], sender)
	}
}

func (x *systemSearch) carryOutCall(from *spec.Instance, call *linkCall, sender *spec.Instance) {
	link, resolved := call.link, call.resolve(from)
	link.wasUsed = true
	receivers := link.To.Members
	switch {
	case resolved.message == nil || link.Route == spec.RouteReply && (sender == nil || sender.Group != link.To):
		x.failure = Range
		return
	case link.Route == spec.RouteReply:
		receivers = receivers[sender.Member:][:1]
	case link.Route == spec.RouteIndex:
		receivers = receivers[resolved.index:][:1]
	case link.Route == spec.RouteAny:
		if link.IsStart() {
			if receivers = slices.DeleteFunc(slices.Clone(receivers), x.isLive); len(receivers) == 0 {
				x.failure = Unhandled
				return
			}
		}
		receivers = receivers[x.choose(0, len(receivers)):][:1]
	}
	for _, to := range receivers {
		if x.isTracing {
			line := &x.lines[len(x.lines)-1]
			line.Sent = append(line.Sent, to.ID)
		}
		if x.failure = x.enqueue(from, to, resolved.message); x.failure != "" {
			return
		}
	}
}

func (x *systemSearch) enqueue(from, to *spec.Instance, m *message) Kind {
	if queues := m.link.queues; queues != nil {
		id := &x.next[queues.findComponent(from, to)]
		if int(queues.contents[*id].length) == x.system.Capacity {
			return Overflow
		}
		*id = queues.appendMessage(*id, m)
		return ""
	}
	if x.isLive(to) {
		return Unhandled
	}
	for _, queue := range x.inbound[to.Index] {
		x.next[queue.component] = 0
	}
	x.next[to.Index], x.pendingStarts = 0, append(x.pendingStarts, pendingStart{to, m.fields})
	return ""
}

func (x *systemSearch) getLocalState(v vector, instance *spec.Instance) *localState {
	return x.locals[instance.Group.Index].states[v[instance.Index]]
}

func (x *systemSearch) isLive(instance *spec.Instance) bool {
	return x.getLocalState(x.next, instance).isLive || slices.ContainsFunc(x.pendingStarts, func(p pendingStart) bool { return p.instance == instance })
}

// appendDischarged appends the promises that the visited step keeps.
func (x *systemStepper) appendDischarged(promises []promise) []promise {
	m := &x.move
	if m.sender != nil && m.position == 0 && !m.isDuplicated {
		promises = append(promises, promise{instance: m.instance.Index, sender: m.sender.Index})
	}
	if m.step != nil {
		for _, event := range m.step.discharges {
			promises = append(promises, promise{m.instance.Index, -1, event})
		}
	}
	return promises
}

// A nextReader is a systemSearch as a [monitor.SystemReader] of its next vector.
type nextReader systemSearch

func (r *nextReader) getState(instance *spec.Instance) *localState {
	return (*systemSearch)(r).getLocalState(r.next, instance)
}

func (r *nextReader) ReadTerm(instance *spec.Instance, term *spec.Term) int {
	if instance == r.activeInstance {
		return r.activeView[r.termIndexes[term.Decl.Slot]]
	}
	return r.getState(instance).view[r.termIndexes[term.Decl.Slot]]
}

func (r *nextReader) GetTimerStatus(instance *spec.Instance, timer *spec.Event) monitor.TimerStatus {
	return monitor.NewTimerStatus(slices.Contains(r.getState(instance).armed, timer), slices.ContainsFunc(r.startedTimers, func(s instanceStep) bool {
		return s.instance == instance && slices.Contains(s.step.startedTimers, timer)
	}))
}

func (r *nextReader) HasStarted(instance *spec.Instance) bool { return r.next[instance.Index] != 0 }

func (r *nextReader) HasEnded(instance *spec.Instance) bool {
	return r.HasStarted(instance) && !r.getState(instance).isLive
}
