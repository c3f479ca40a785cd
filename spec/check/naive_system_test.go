package check_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
	"github.com/ordain-go/ordain/spec/sim"
)

// A naiveSystem explores every state of a system on the interpreter. Of
// packages check and monitor, it uses only the set of tracked values.
type naiveSystem struct {
	system    *spec.System
	isTracked func(*spec.Decl) bool
	subjects  []naiveSubject
	origin    *systemState
	states    map[string]*systemState
	// shortestLengths has the step count of a shortest run to each failure that is not a property's.
	shortestLengths map[check.Kind]int
}

// A naiveSubject is a property, for one member if it has `for each`.
type naiveSubject struct {
	*spec.SystemProperty
	member *spec.Instance
}

type systemState struct {
	model    *sim.System
	edges    []*systemEdge
	promised map[systemPromise]bool
}

// A systemPromise is an event or timer of an instance, or its queue from a sender.
type systemPromise struct{ id, event, from string }

// A systemEdge is one step: a line, and the start lines after it.
type systemEdge struct {
	lines []machine.Step
	after *sim.System
	to    *systemState
	// matches has, by subject, the patterns that each observation matches. A nil entry resets the monitor.
	matches    [][]map[*spec.Pattern]bool
	discharged map[systemPromise]bool
	started    map[systemPromise]bool
	hasEffect  bool
	failure    check.Kind
}

type edgeListener struct {
	sim.NopListener
	*naiveSystem
	edge     *systemEdge
	instance *spec.Instance
}

func (l edgeListener) OnTransition(_ *sim.Machine, t *spec.Transition) {
	l.edge.hasEffect = l.edge.hasEffect || t.Rule != nil && t.Rule.HasEffect()
}

func (l edgeListener) OnTimerStart(_ *sim.Machine, timer *spec.Event) {
	l.edge.started[systemPromise{id: l.instance.ID, event: timer.Name}] = true
}

func (l edgeListener) OnObservation(_ *sim.Machine, observation spec.Observation) {
	isObserved := func(o spec.Observation) bool {
		return l.system.Observations[o.Index] == spec.GroupObservation{Group: l.instance.Group, Observation: observation}
	}
	for i, subject := range l.subjects {
		if subject.Each == l.instance.Group && subject.member != l.instance {
			continue
		}
		matches := map[*spec.Pattern]bool{}
		for _, pattern := range subject.ListPatterns() {
			if slices.ContainsFunc(pattern.Any, isObserved) && evaluateInSystem(l.edge.after, pattern.While, subject.member, l.instance) {
				matches[pattern] = true
			}
		}
		if len(matches) > 0 {
			l.edge.matches[i] = append(l.edge.matches[i], matches)
		}
	}
}

// selectMember returns the last of selected that is in group, or else its first member.
func selectMember(group *spec.Group, selected ...*spec.Instance) *spec.Instance {
	for _, instance := range slices.Backward(selected) {
		if instance != nil && instance.Group == group {
			return instance
		}
	}
	return group.Members[0]
}

func evaluateInSystem(model *sim.System, condition *spec.Expr, selected ...*spec.Instance) bool {
	terms := model.GetSpec().Terms
	env := &spec.Env{Values: make([]int, len(terms))}
	for _, d := range condition.ListReads() {
		term := terms[d.Slot]
		if env.Values[d.Slot] = 0; term.Counted == nil {
			env.Values[d.Slot] = model.GetMachine(selectMember(term.Group, selected...)).ReadTerm(term)
			continue
		}
		for _, member := range term.Group.Members {
			if evaluateInSystem(model, term.Counted, append(slices.Clip(selected), member)...) {
				env.Values[d.Slot]++
			}
		}
	}
	return condition.Holds(env)
}

// applyStep runs a line, if it has an ID, and the starts that follow. choose returns an index below its argument.
func (n *naiveSystem) applyStep(model *sim.System, input machine.Step, choose func(count int) int) *systemEdge {
	e := &systemEdge{after: model.Clone(), matches: make([][]map[*spec.Pattern]bool, len(n.subjects)), discharged: map[systemPromise]bool{}, started: map[systemPromise]bool{}}
	attachListener := func(instance *spec.Instance, m *sim.Machine) {
		m.Listener, m.AnswerGuard = edgeListener{naiveSystem: n, edge: e, instance: instance}, func(*spec.Guard) bool { return choose(2) == 0 }
	}
	e.after.ChooseReceiver = func(candidates []*spec.Instance) *spec.Instance { return candidates[choose(len(candidates))] }
	e.after.BeforeStart = func(instance *spec.Instance, m *sim.Machine) {
		attachListener(instance, m)
		for i, subject := range n.subjects {
			if subject.Own != nil && subject.member == instance {
				e.matches[i] = append(e.matches[i], nil)
			}
		}
	}
	if instance := n.system.FindInstance(input.ID); instance != nil {
		attachListener(instance, e.after.GetMachine(instance))
		line, err := e.after.Apply(input)
		if err != nil {
			panic(err)
		}
		e.lines = append(e.lines, line)
		e.classifyLine(model.GetMachine(instance), line)
	}
	for instance := e.after.GetPendingStart(); instance != nil; instance = e.after.GetPendingStart() {
		assignments := listAssignments(instance.Group.Spec.Params)
		line, err := e.after.Apply(machine.Step{ID: instance.ID, Params: assignments[choose(len(assignments))]})
		if err != nil {
			return nil // the system fixes another value
		}
		e.lines = append(e.lines, line)
	}
	switch err := e.after.Err(); {
	case e.failure != "":
	case errors.Is(err, sim.ErrQueueFull):
		e.failure = check.Overflow
	case errors.Is(err, sim.ErrLive):
		e.failure = check.Unhandled
	case errors.Is(err, machine.ErrLoop):
		e.failure = check.Loop
	case err != nil:
		e.failure = check.Range
	}
	return e
}

// classifyLine records whether the step's first line, which m took, is unhandled or keeps a promise.
func (e *systemEdge) classifyLine(m *sim.Machine, line machine.Step) {
	event := m.GetSpec().FindEvent(line.Event)
	isLive := m.GetState() != nil && !m.HasEnded()
	if line.From != "" {
		e.discharged[systemPromise{id: line.ID, from: line.From}] = line.Overtakes == 0 && !line.Duplicated
	} else if isLive {
		e.discharged[systemPromise{id: line.ID, event: line.Event}] = m.IsArmed(event) ||
			event.Fair != nil && evaluateBeforeEvent(event.Fair, m, event, line.With) && evaluateBeforeEvent(event.Arrives, m, event, line.With)
	}
	if isLive && line.Refused && event.IsFact() && (line.From != "" || line.Reason == machine.NoHandler || line.Reason == machine.NoGuardHolds) {
		e.failure = check.Unhandled
	}
}

// applyWithAllChoices runs an input once for each choice of guard answers, receivers and params.
func (n *naiveSystem) applyWithAllChoices(model *sim.System, input machine.Step) (edges []*systemEdge) {
	for prefixes := [][]int{nil}; len(prefixes) > 0; prefixes = prefixes[1:] {
		choices, position := prefixes[0], 0
		e := n.applyStep(model, input, func(count int) int {
			if position++; position > len(choices) {
				for other := 1; other < count; other++ {
					prefixes = append(prefixes, append(slices.Clone(choices), other))
				}
				choices = append(choices, 0)
			}
			return choices[position-1]
		})
		if e != nil {
			edges = append(edges, e)
		}
	}
	return edges
}

// applyAllInputs sets s.promised, and returns the steps from s.
func (n *naiveSystem) applyAllInputs(s *systemState) (edges []*systemEdge, isDeadEnd bool) {
	if s == n.origin {
		return n.applyWithAllChoices(s.model, machine.Step{}), false
	}
	isDeadEnd = slices.ContainsFunc(n.system.Instances, s.model.IsLive) && s.model.ListQueues() == nil
	for _, instance := range n.system.Instances {
		for _, event := range instance.Group.Spec.ListTriggers() {
			if !s.model.IsLive(instance) || instance.Group.IsLinked(event) {
				continue
			}
			p, isAllowed, mayBeRefused := systemPromise{id: instance.ID, event: event.Name}, false, false
			for _, with := range listAssignments(event.Fields) {
				for _, e := range n.applyWithAllChoices(s.model, machine.Step{ID: instance.ID, Event: event.Name, With: with}) {
					isRefused := e.lines[0].Refused
					isAllowed, mayBeRefused = isAllowed || e.discharged[p], mayBeRefused || e.discharged[p] && isRefused
					if isDeadEnd = isDeadEnd && (isRefused || !event.Timer && !e.hasEffect); !isRefused || e.failure != "" {
						edges = append(edges, e)
					}
				}
			}
			if isAllowed && !mayBeRefused {
				s.promised[p] = true
			}
		}
	}
	for _, queue := range s.model.ListQueues() {
		for position, message := range queue.Messages {
			link := message.Link
			if !link.IsLossy {
				s.promised[systemPromise{id: queue.To.ID, from: queue.From.ID}] = true
			}
			for _, fault := range []struct{ isAllowed, isLost, isDuplicated bool }{{true, false, false}, {link.MayDuplicate, false, true}, {link.IsLossy && position == 0, true, false}} {
				if fault.isAllowed && (position == 0 || link.IsUnordered) {
					edges = append(edges, n.applyWithAllChoices(s.model, machine.Step{
						ID: queue.To.ID, From: queue.From.ID, Event: link.Event.Name, Overtakes: position, Lost: fault.isLost, Duplicated: fault.isDuplicated,
					})...)
				}
			}
		}
	}
	return edges, isDeadEnd
}

// formatStateKey omits the values that nothing tests.
func (n *naiveSystem) formatStateKey(model *sim.System) string {
	var key strings.Builder
	for _, instance := range model.GetSpec().Instances {
		if m := model.GetMachine(instance); m.GetState() != nil {
			line := m.FormatRestoreLine()
			fmt.Fprint(&key, line.State, line.States, line.History, line.Armed, line.Tasks)
			for _, d := range slices.Concat(m.GetSpec().Params, m.GetSpec().Vars) {
				if n.isTracked(d) {
					fmt.Fprint(&key, m.GetValue(d), ",")
				}
			}
		}
		key.WriteString(";")
	}
	for _, queue := range model.ListQueues() {
		for _, message := range queue.Messages {
			fmt.Fprint(&key, queue.From.Index, queue.To.Index, message.Link.Index, ";")
			for _, d := range message.Link.Targets {
				if value, _ := message.Fields.Get(d.Name); n.isTracked(d) {
					fmt.Fprint(&key, value, ",")
				}
			}
		}
	}
	return key.String()
}

// exploreSystemNaively returns nil if the system has more than maxStateCount states.
func exploreSystemNaively(system *spec.System, maxStateCount int) *naiveSystem {
	n := &naiveSystem{system: system, isTracked: check.FindTrackedInSystem(system), origin: &systemState{model: sim.NewSystem(system)}, states: map[string]*systemState{}, shortestLengths: map[check.Kind]int{}}
	for _, p := range system.Properties {
		if p.Each == nil {
			n.subjects = append(n.subjects, naiveSubject{p, nil})
			continue
		}
		for _, member := range p.Each.Members {
			n.subjects = append(n.subjects, naiveSubject{p, member})
		}
	}
	recordFailure := func(kind check.Kind, length int) {
		if n.shortestLengths[kind] == 0 {
			n.shortestLengths[kind] = length
		}
	}
	for level, length := []*systemState{n.origin}, 0; len(level) > 0; length++ {
		var next []*systemState
		for _, s := range level {
			if len(n.states) > maxStateCount {
				return nil
			}
			edges, isDeadEnd := n.applyAllInputs(s)
			if isDeadEnd {
				recordFailure(check.DeadEnd, length)
			}
			for _, e := range edges {
				if e.failure != "" {
					recordFailure(e.failure, length+1)
					continue
				}
				key := n.formatStateKey(e.after)
				if n.states[key] == nil {
					n.states[key] = &systemState{model: e.after, promised: map[systemPromise]bool{}}
					next = append(next, n.states[key])
				}
				e.to, e.after, s.edges = n.states[key], nil, append(s.edges, e)
			}
		}
		level = next
	}
	return n
}

// A productNode is a state with the monitor state of one subject.
type productNode struct {
	state   *systemState
	monitor monitorState
}

// advanceSubject returns the node after an edge, and whether the edge violates the subject.
func (n *naiveSystem) advanceSubject(index int, state monitorState, e *systemEdge) (_ productNode, isViolated bool) {
	p, model := n.subjects[index], e.to.model
	for _, matches := range e.matches[index] {
		if matches == nil {
			state = monitorState{}
		}
		isViolated = state.applyMatches(p.Property, matches) || isViolated
	}
	switch {
	case p.Form == spec.Always:
		isViolated = p.appliesIn(model) && !evaluateInSystem(model, p.Cond, p.member)
	case state.count > 0 && len(p.Within) > 0:
		isViolated = state.checkTimers(p.Property, func(timer *spec.Event) (isArmed, isStarted bool) {
			own := n.system.Timers[timer.Index]
			instance := selectMember(own.Group, p.member)
			return model.GetMachine(instance).IsArmed(own.Timer), e.started[systemPromise{id: instance.ID, event: own.Timer.Name}]
		})
	case state.count > 0 && p.Form == spec.LeadsTo && p.Own != nil && p.Each.IsStartedByLink:
		isViolated = model.GetMachine(p.member).HasEnded()
	}
	return productNode{e.to, state}, isViolated
}

func (s naiveSubject) appliesIn(model *sim.System) bool {
	return s.Own == nil || model.GetMachine(s.member).GetState() != nil
}

// checkProperty reports whether p fails, and the step count of a shortest counterexample.
func (n *naiveSystem) checkProperty(p *spec.SystemProperty) (length int, hasFailed bool) {
	var lengths []int
	for index, subject := range n.subjects {
		if subject.SystemProperty != p {
			continue
		}
		if length, hasFailed := n.checkSubject(index); hasFailed {
			lengths = append(lengths, length)
		} else if p.Own != nil && p.Form == spec.Reachable {
			return 0, false
		}
	}
	if lengths == nil {
		return 0, false
	}
	return slices.Min(lengths), true
}

func (n *naiveSystem) checkSubject(index int) (length int, hasFailed bool) {
	p := n.subjects[index]
	if p.Form == spec.Reachable {
		return 0, !slices.ContainsFunc(slices.Collect(maps.Values(n.states)), func(s *systemState) bool {
			return p.appliesIn(s.model) && evaluateInSystem(s.model, p.Cond, p.member)
		})
	}
	var canAvoidForever map[*systemState]bool
	if isLiveness(p.Property) {
		canAvoidForever = n.findFairStates(index)
	}
	level, visited := []productNode{{state: n.origin}}, map[productNode]bool{}
	for length = 1; len(level) > 0; length++ {
		var next []productNode
		for _, from := range level {
			for _, e := range from.state.edges {
				to, isViolated := n.advanceSubject(index, from.monitor, e)
				if isViolated || to.monitor.count > 0 && canAvoidForever[e.to] {
					return length, true
				}
				if !visited[to] {
					visited[to], next = true, append(next, to)
				}
			}
		}
		level = next
	}
	return 0, false
}

// keepsPending reports whether an edge leaves a pending obligation of a subject unanswered.
func (n *naiveSystem) keepsPending(index int, e *systemEdge) bool {
	return !slices.ContainsFunc(e.matches[index], func(matches map[*spec.Pattern]bool) bool { return matches == nil || matches[n.subjects[index].B] })
}

// findFairStates returns the states at which the system can fairly stay, or to which it can keep returning,
// with a subject pending. It finds the strongly connected components by Kosaraju's algorithm.
func (n *naiveSystem) findFairStates(index int) map[*systemState]bool {
	var postorder []*systemState
	visited, predecessors := map[*systemState]bool{}, map[*systemState][]*systemState{}
	var visitForward, visitBackward func(*systemState)
	visitForward = func(s *systemState) {
		if visited[s] {
			return
		}
		visited[s] = true
		for _, e := range s.edges {
			if n.keepsPending(index, e) {
				predecessors[e.to] = append(predecessors[e.to], s)
				visitForward(e.to)
			}
		}
		postorder = append(postorder, s)
	}
	for _, s := range n.states {
		visitForward(s)
	}
	var component map[*systemState]bool
	visitBackward = func(s *systemState) {
		if visited[s] {
			visited[s], component[s] = false, true
			for _, predecessor := range predecessors[s] {
				visitBackward(predecessor)
			}
		}
	}
	isFair := map[*systemState]bool{}
	for _, root := range slices.Backward(postorder) {
		component = map[*systemState]bool{}
		visitBackward(root)
		var edges []*systemEdge
		for s := range component {
			edges = append(edges, slices.DeleteFunc(slices.Clone(s.edges), func(e *systemEdge) bool { return !component[e.to] || !n.keepsPending(index, e) })...)
		}
		for s := range component {
			isFair[s] = s.isFairCycle(edges)
		}
	}
	return isFair
}

// isFairCycle reports whether repeating a cycle through s, which may be empty, keeps every promise.
func (s *systemState) isFairCycle(cycle []*systemEdge) bool {
	for p := range s.promised {
		if !slices.ContainsFunc(cycle, func(e *systemEdge) bool { return e.discharged[p] || e.started[p] || !e.to.promised[p] }) {
			return false
		}
	}
	return true
}
