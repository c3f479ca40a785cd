package sim_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// A reference implements the step algorithm of docs/statecharts.md in the style of W3C SCXML
// Appendix D, on sets of states in the tree as written. It reads neither Spec.Program nor any
// slot, and evaluates expressions itself, so it tests the lowering as well as the interpreter.
type reference struct {
	spec *spec.Spec
	// answerGuard is given the number of transitions that the step has taken so far.
	answerGuard func(guard *spec.Guard, transitionCount int) bool

	configuration stateSet
	history       map[*spec.State][]*spec.State
	values        map[*spec.Decl]int
	armed         map[*spec.Event]bool
	running       map[*spec.Task]bool
	queue         []queuedEvent
	err           error
	usageCounts   map[string]int

	// These describe the running step.
	log             []string
	transitionCount int
	guardCallCount  int
	guardCalls      map[string]bool // the texts of those in the running selection
}

type stateSet map[*spec.State]bool

type queuedEvent struct {
	event  *spec.Event
	fields []int
}

// maxReferenceMicrosteps is far more than a random spec needs for a step that terminates.
const maxReferenceMicrosteps = 300

func (set stateSet) listInDocumentOrder() []*spec.State {
	return slices.SortedFunc(maps.Keys(set), func(a, b *spec.State) int { return cmp.Compare(a.Index, b.Index) })
}

func isDescendant(state, ancestor *spec.State) bool {
	return state.Parent != nil && (state.Parent == ancestor || isDescendant(state.Parent, ancestor))
}

func (r *reference) listLeaves() []*spec.State {
	return slices.DeleteFunc(r.configuration.listInDocumentOrder(), func(s *spec.State) bool { return len(s.Children) > 0 })
}

func (r *reference) hasEnded() bool {
	return slices.ContainsFunc(r.spec.Root.Children, func(s *spec.State) bool { return s.Final && r.configuration[s] })
}

func (r *reference) countUsage(name string, isUsed bool) {
	if r.usageCounts[name] += 0; isUsed {
		r.usageCounts[name]++
	}
}

func (r *reference) logObservation(kind spec.ObservationKind, index int) {
	if r.err == nil {
		r.log = append(r.log, formatObservation(r.spec, spec.Observation{Kind: kind, Index: index}, r.listLeaves(), func(d *spec.Decl) int { return r.values[d] }))
	}
}

func (r *reference) logStart(name string) {
	if r.err == nil {
		r.log = append(r.log, "start "+name)
	}
}

func (r *reference) evaluateExpr(e *spec.Expr) int {
	switch e.Op {
	case spec.Const:
		return e.Value
	case spec.Read:
		return r.values[e.Decl]
	case spec.Add:
		return r.evaluateExpr(e.X) + r.evaluateExpr(e.Y)
	case spec.Subtract:
		return r.evaluateExpr(e.X) - r.evaluateExpr(e.Y)
	}
	if r.isTrue(e) {
		return 1
	}
	return 0
}

func (r *reference) isTrue(e *spec.Expr) bool {
	if e == nil {
		return true
	}
	switch e.Op {
	case spec.Const, spec.Read:
		return r.evaluateExpr(e) != 0
	case spec.InState:
		return r.configuration[e.State]
	case spec.IsRunning:
		return r.running[e.Event.Task]
	case spec.CallGuard:
		if !r.guardCalls[e.String()] {
			r.guardCalls[e.String()] = true
			r.guardCallCount++
		}
		return r.answerGuard(e.Guard, r.transitionCount)
	case spec.Not:
		return !r.isTrue(e.X)
	case spec.And:
		return r.isTrue(e.X) && r.isTrue(e.Y)
	case spec.Or:
		return r.isTrue(e.X) || r.isTrue(e.Y)
	}
	x, y := r.evaluateExpr(e.X), r.evaluateExpr(e.Y)
	return map[spec.Op]bool{
		spec.Equal: x == y, spec.NotEqual: x != y, spec.Less: x < y, spec.LessEqual: x <= y, spec.Greater: x > y, spec.GreaterEqual: x >= y,
	}[e.Op]
}

func (r *reference) executeStatements(statements []*spec.Stmt) {
	for _, statement := range statements {
		var values []int
		for i, target := range statement.Targets {
			values = append(values, r.evaluateExpr(statement.Values[i]))
			if r.err == nil && !target.Type.AllowsValue(values[i]) {
				r.err = &machine.RangeError{Name: target.GetFullName(), Value: values[i], Lo: target.Type.Range.Lo, Hi: target.Type.Range.Hi}
			}
		}
		if statement.Raises != nil {
			r.queue = append(r.queue, queuedEvent{statement.Raises, values})
			continue
		}
		r.assignValues(statement.Targets, values)
		if statement.Action != nil {
			r.logObservation(spec.Called, statement.Action.Index)
		}
	}
}

func (r *reference) assignValues(decls []*spec.Decl, values []int) {
	for i, d := range decls {
		r.values[d] = values[i]
	}
}

func (r *reference) findEnabledRule(leaf *spec.State, event *spec.Event) *spec.Rule {
	for state := leaf; state != nil; state = state.Parent {
		for _, rule := range state.Rules {
			if rule.Event == event && r.isTrue(rule.If) {
				return rule
			}
		}
	}
	return nil
}

// selectTransitions takes a nil event for the `always` transitions.
func (r *reference) selectTransitions(event *spec.Event) []*spec.Rule {
	var enabled []*spec.Rule
	r.guardCalls = map[string]bool{}
	for _, leaf := range r.listLeaves() {
		if rule := r.findEnabledRule(leaf, event); rule != nil && !slices.Contains(enabled, rule) {
			enabled = append(enabled, rule)
		}
	}
	return r.removeConflictingTransitions(enabled)
}

func (r *reference) removeConflictingTransitions(enabled []*spec.Rule) (filtered []*spec.Rule) {
	for _, later := range enabled {
		exited := r.computeExitSet(later)
		conflicts := func(earlier *spec.Rule) bool {
			return slices.ContainsFunc(r.computeExitSet(earlier).listInDocumentOrder(), func(s *spec.State) bool { return exited[s] })
		}
		isPreempted := slices.ContainsFunc(filtered, func(earlier *spec.Rule) bool {
			return conflicts(earlier) && !isDescendant(later.State, earlier.State)
		})
		r.countUsage("the earlier transition wins", isPreempted)
		r.countUsage("the deeper transition wins", !isPreempted && slices.ContainsFunc(filtered, conflicts))
		if !isPreempted {
			filtered = append(slices.DeleteFunc(filtered, conflicts), later)
		}
	}
	return filtered
}

func findTransitionDomain(rule *spec.Rule) *spec.State {
	for state := rule.State; state.Parent != nil; state = state.Parent {
		isOutside := func(target *spec.State) bool { return !isDescendant(target, state) }
		if !state.Parallel && (state != rule.State || !rule.Reenter) && !slices.ContainsFunc(rule.To, isOutside) {
			return state
		}
	}
	return nil // the top level
}

func (r *reference) computeExitSet(rules ...*spec.Rule) stateSet {
	exited := stateSet{}
	for _, rule := range rules {
		for state := range r.configuration {
			if rule.To != nil && isDescendant(state, cmp.Or(findTransitionDomain(rule), r.spec.Root)) {
				exited[state] = true
			}
		}
	}
	return exited
}

func (r *reference) exitStates(exited stateSet) {
	for state := range exited {
		for _, history := range state.Histories {
			if r.history[history] = nil; history.History == spec.DeepHistory {
				r.history[history] = slices.DeleteFunc(r.listLeaves(), func(leaf *spec.State) bool { return !isDescendant(leaf, state) })
			} else {
				r.history[history] = slices.DeleteFunc(slices.Clone(state.Children), func(child *spec.State) bool { return !r.configuration[child] })
			}
		}
	}
	for _, state := range slices.Backward(exited.listInDocumentOrder()) {
		for _, timer := range state.Timers {
			delete(r.armed, timer)
		}
		for _, invocation := range state.Invocations {
			delete(r.running, invocation.Task)
		}
		r.executeStatements(state.Exit)
		r.logObservation(spec.Left, state.Index)
	}
}

// addTargets adds targets, and their ancestors strictly below domain, in place of any history state.
func (r *reference) addTargets(entered stateSet, domain *spec.State, targets []*spec.State) {
	for _, target := range targets {
		if target.History == spec.NoHistory {
			entered[target] = true
		} else {
			recorded := r.history[target]
			r.countUsage("a deep history of several leaves", target.History == spec.DeepHistory && len(recorded) > 1)
			r.countUsage("a shallow history", target.History == spec.ShallowHistory && recorded != nil)
			r.countUsage("the default of a history", recorded == nil && target.Initial != nil)
			switch {
			case recorded != nil:
				r.addTargets(entered, target.Parent, recorded)
			case target.Initial != nil:
				r.addTargets(entered, target.Parent, target.Initial)
			default:
				r.addTargets(entered, target.Parent, target.Parent.Initial)
			}
		}
		for ancestor := target.Parent; ancestor != domain; ancestor = ancestor.Parent {
			entered[ancestor] = true
		}
	}
}

// addDefaults adds every region of a parallel state, and the `initial` of any other that has no child in entered.
func (r *reference) addDefaults(entered stateSet) {
	for _, state := range r.spec.States {
		switch {
		case !entered[state]:
		case state.Parallel:
			r.addTargets(entered, state, state.Children)
		case !slices.ContainsFunc(state.Children, func(child *spec.State) bool { return entered[child] }):
			r.addTargets(entered, state, state.Initial)
		}
	}
}

// isComplete ignores the states in pending, whose entry has yet to run.
func (r *reference) isComplete(state *spec.State, pending stateSet) bool {
	if state.Parallel {
		return !slices.ContainsFunc(state.Children, func(region *spec.State) bool { return !r.isComplete(region, pending) })
	}
	return slices.ContainsFunc(state.Children, func(child *spec.State) bool { return child.Final && r.configuration[child] && !pending[child] })
}

func (r *reference) enterStates(pending stateSet) {
	r.addDefaults(pending)
	maps.Copy(r.configuration, pending)
	for _, state := range pending.listInDocumentOrder() {
		delete(pending, state)
		r.logObservation(spec.Entered, state.Index)
		r.executeStatements(state.Entry)
		for _, timer := range state.Timers {
			r.armTimer(timer)
		}
		for _, invocation := range state.Invocations {
			r.running[invocation.Task] = true
			r.logStart(invocation.Task.Name)
			r.executeStatements([]*spec.Stmt{invocation})
		}
		for parent := state.Parent; state.Final && parent != nil && (parent == state.Parent || parent.Parallel) && r.isComplete(parent, pending); parent = parent.Parent {
			if parent.Completion != nil {
				r.countUsage("the completion of several regions", parent.Parallel && len(parent.Children) > 1)
				r.queue = append(r.queue, queuedEvent{event: parent.Completion})
			}
		}
	}
}

func (r *reference) armTimer(timer *spec.Event) {
	r.armed[timer] = true
	r.logStart(timer.Name)
}

func (r *reference) runMicrostep(rules []*spec.Rule) {
	r.countUsage("several transitions", len(rules) > 1)
	r.transitionCount += len(rules)
	exited, entered := r.computeExitSet(rules...), stateSet{}
	r.exitStates(exited)
	for _, rule := range rules {
		r.executeStatements(rule.Do)
		r.addTargets(entered, cmp.Or(findTransitionDomain(rule), r.spec.Root), rule.To)
	}
	maps.DeleteFunc(r.configuration, func(state *spec.State, _ bool) bool { return exited[state] })
	r.enterStates(entered)
}

func (r *reference) runToCompletion() {
	for count := 0; r.err == nil && !r.hasEnded(); count++ {
		if count > maxReferenceMicrosteps {
			r.err = machine.ErrLoop
			return
		}
		rules := r.selectTransitions(nil)
		if rules == nil {
			if len(r.queue) == 0 {
				return
			}
			oldest := r.queue[0]
			r.queue = r.queue[1:]
			r.assignValues(oldest.event.Fields, oldest.fields)
			rules = r.selectTransitions(oldest.event)
			r.countUsage("a dropped event", rules == nil)
			if rules != nil && oldest.event.Completes == nil {
				r.logObservation(spec.Received, oldest.event.Index)
			}
		}
		r.runMicrostep(rules)
	}
}

// bindFields reports whether every value is in the range of its declaration.
func (r *reference) bindFields(decls []*spec.Decl, fields machine.Fields) (isInRange bool) {
	for _, d := range decls {
		r.values[d] = d.Default
		if value, isGiven := fields.Get(d.Name); isGiven {
			r.values[d], _ = d.Type.EncodeValue(value)
		}
	}
	return !slices.ContainsFunc(decls, func(d *spec.Decl) bool { return !d.Type.AllowsValue(r.values[d]) })
}

func (r *reference) runStartStep(params machine.Fields) {
	r.configuration, r.history, r.values = stateSet{}, map[*spec.State][]*spec.State{}, map[*spec.Decl]int{}
	r.armed, r.running = map[*spec.Event]bool{}, map[*spec.Task]bool{}
	r.bindFields(slices.Concat(r.spec.Params, r.spec.Vars), nil)
	r.bindFields(r.spec.Params, params)
	entered := stateSet{}
	r.addTargets(entered, r.spec.Root, r.spec.Root.Initial)
	r.transitionCount = 1
	r.enterStates(entered)
	r.runToCompletion()
}

func (r *reference) sendEvent(event *spec.Event, fields machine.Fields) (isAccepted bool) {
	r.log, r.transitionCount, r.guardCallCount = nil, 0, 0
	if r.hasEnded() || event.Internal || !r.bindFields(event.Fields, fields) || !r.isTrue(event.Arrives) || event.Timer && !r.armed[event] {
		return false
	}
	rules := r.selectTransitions(event)
	if rules == nil && !event.Timer {
		return false
	}
	r.logObservation(spec.Received, event.Index)
	r.countUsage("a task's outcome", event.Task != nil)
	delete(r.running, event.Task)
	delete(r.armed, event)
	if slices.ContainsFunc(event.RepeatingStates, func(s *spec.State) bool { return r.configuration[s] }) {
		r.armTimer(event)
	}
	r.runMicrostep(rules)
	r.runToCompletion()
	return true
}

// formatObservation describes an observation with all that a condition could read at that moment.
func formatObservation(s *spec.Spec, observation spec.Observation, leaves []*spec.State, getValue func(*spec.Decl) int) string {
	decls := s.Vars
	switch observation.Kind {
	case spec.Called:
		decls = slices.Concat(decls, s.Actions[observation.Index].Args)
	case spec.Received:
		decls = slices.Concat(decls, s.ListTriggers()[observation.Index].Fields)
	}
	return fmt.Sprint(s.DescribeObservation(observation), " in ", spec.FormatStates(leaves), " with ", listValues(decls, getValue))
}

func listValues(decls []*spec.Decl, getValue func(*spec.Decl) int) (fields machine.Fields) {
	for _, d := range decls {
		if d.Type.Kind != spec.OpaqueKind {
			fields = append(fields, d.BuildField(getValue(d)))
		}
	}
	return fields
}
