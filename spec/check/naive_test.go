package check_test

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
	"github.com/ordain-go/ordain/spec/sim"
)

// A naiveChecker follows the language's rules on top of the interpreter, with
// no concern for speed. Of packages check and monitor, it uses only the list of tracked values.
type naiveChecker struct {
	formatStateKey func(*sim.Machine) string
	spec           *spec.Spec
	origin         stableState // its edges are the start steps
	states         map[string]*stableState
	// shortestLengths has the length of a shortest run to each failure that is not a property's.
	shortestLengths map[check.Kind]int
	// cost measures the work done so far: about one for each short step.
	cost int
}

// The limits of the naive checker.
const (
	// maxAnswerCount is more guard calls than a test spec makes in any step that terminates.
	maxAnswerCount   = 64
	maxSequenceCount = 256 // of answers, for one input
)

var (
	errGuardLoop = errors.New("guard answers can prolong a step indefinitely")
	errTooLarge  = errors.New("the spec exceeds the limits of the naive checker")
)

type stableState struct {
	machine *sim.Machine
	edges   []*naiveEdge // those that the search follows
	// promised has the armed timers, fair events and fair tasks that must come if they stay so.
	promised  map[promise]bool
	isDeadEnd bool
	reachable map[*spec.Pattern]map[*stableState]bool // the cache of findReachable
}

// A promise is the name of an event, a timer or a task.
type promise string

func getPromise(event *spec.Event) promise {
	if event.Task != nil {
		return promise(event.Task.Name)
	}
	return promise(event.Name)
}

// A naiveEdge is one step, and what happened inside it.
type naiveEdge struct {
	event   *spec.Event // nil for the start
	step    machine.Step
	after   *sim.Machine
	to      *stableState
	matches []map[*spec.Pattern]bool // for each observation in turn
	started map[promise]bool         // timers and tasks
	// hasEffect is set if a transition that the event itself selected has a `to` or a `do`.
	hasEffect       bool
	transitionCount int
	// keepsPromise is set if the event came with fields that its promise allows.
	keepsPromise bool
}

func (e *naiveEdge) OnTransition(_ *sim.Machine, t *spec.Transition) {
	e.transitionCount++
	e.hasEffect = e.hasEffect || t.Rule != nil && t.Rule.Event == e.event && t.Rule.HasEffect()
}

func (e *naiveEdge) OnTimerStart(_ *sim.Machine, timer *spec.Event) {
	e.started[promise(timer.Name)] = true
}

func (e *naiveEdge) OnTaskStart(_ *sim.Machine, task *spec.Task) {
	e.started[promise(task.Name)] = true
}

func (e *naiveEdge) OnObservation(m *sim.Machine, observation spec.Observation) {
	var matches map[*spec.Pattern]bool
	for _, p := range m.GetSpec().Properties {
		for _, pattern := range p.ListPatterns() {
			if slices.Contains(pattern.Any, observation) && m.Holds(pattern.While) {
				if matches == nil {
					matches = map[*spec.Pattern]bool{}
					e.matches = append(e.matches, matches)
				}
				matches[pattern] = true
			}
		}
	}
}

func (e *naiveEdge) hasMatch(pattern *spec.Pattern) bool {
	return slices.ContainsFunc(e.matches, func(matches map[*spec.Pattern]bool) bool { return matches[pattern] })
}

// getFailureKind returns the kind of failure that the step itself is, or "".
func (e *naiveEdge) getFailureKind() check.Kind {
	switch {
	case errors.Is(e.after.Err(), machine.ErrLoop):
		return check.Loop
	case e.after.Err() != nil:
		return check.Range
	case e.step.Refused && e.event.IsFact() && (e.step.Reason == machine.NoHandler || e.step.Reason == machine.NoGuardHolds):
		return check.Unhandled
	}
	return ""
}

// applyInput runs an input on a copy of m. answerGuard may be nil.
func applyInput(m *sim.Machine, input machine.Step, answerGuard func(*spec.Guard) bool) *naiveEdge {
	e := &naiveEdge{event: m.GetSpec().FindEvent(input.Event), after: m.Clone(), started: map[promise]bool{}}
	e.after.Listener, e.after.AnswerGuard = e, answerGuard
	if event := e.event; event != nil {
		e.keepsPromise = m.IsArmed(event) ||
			event.Fair != nil && evaluateBeforeEvent(event.Fair, m, event, input.With) && evaluateBeforeEvent(event.Arrives, m, event, input.With)
	}
	var err error
	if e.step, err = e.after.Apply(input); err != nil {
		panic(err)
	}
	return e
}

// applyWithAllAnswers runs an input once for each sequence of guard answers.
// It panics with errGuardLoop or errTooLarge at a limit.
func applyWithAllAnswers(m *sim.Machine, input machine.Step) []*naiveEdge {
	return runWithAllAnswers(func(answerGuard func(*spec.Guard) bool) *naiveEdge { return applyInput(m, input, answerGuard) })
}

func runWithAllAnswers(runStep func(answerGuard func(*spec.Guard) bool) *naiveEdge) (edges []*naiveEdge) {
	for prefixes := [][]bool{nil}; len(prefixes) > 0; {
		answers, callCount := prefixes[len(prefixes)-1], 0
		prefixes = prefixes[:len(prefixes)-1]
		edges = append(edges, runStep(func(*spec.Guard) bool {
			if callCount++; callCount > maxAnswerCount {
				panic(errGuardLoop)
			}
			if callCount > len(answers) {
				prefixes, answers = append(prefixes, append(slices.Clone(answers), false)), append(answers, true)
			}
			return answers[callCount-1]
		}))
		if len(edges) > maxSequenceCount {
			panic(errTooLarge)
		}
	}
	return edges
}

// listAssignments returns every way to give the declarations values, tested or not.
func listAssignments(decls []*spec.Decl) []machine.Fields {
	assignments := []machine.Fields{nil}
	for _, d := range decls {
		domain, ok := d.GetDomain()
		if !ok {
			continue
		}
		var extended []machine.Fields
		for _, fields := range assignments {
			for n := domain.Lo; n <= domain.Hi; n++ {
				extended = append(extended, append(slices.Clone(fields), d.BuildField(n)))
			}
		}
		assignments = extended
	}
	return assignments
}

// evaluateBeforeEvent evaluates a condition in an event's declaration.
func evaluateBeforeEvent(condition *spec.Expr, m *sim.Machine, event *spec.Event, with machine.Fields) bool {
	if condition == nil {
		return true
	}
	bound := m.Clone()
	bound.WouldAccept(event, with) // binds the fields
	return bound.Holds(condition)
}

// formatTrackedKey identifies a state by the values that tracked has, by Decl.Slot.
func formatTrackedKey(m *sim.Machine, tracked []bool) string {
	var values []int
	for _, d := range slices.Concat(m.GetSpec().Params, m.GetSpec().Vars) {
		if tracked[d.Slot] {
			values = append(values, m.GetValue(d))
		}
	}
	line := m.FormatRestoreLine()
	return fmt.Sprint(line.State, line.States, line.History, line.Armed, line.Tasks, values)
}

// exploreNaively finds every stable state, or returns errGuardLoop or errTooLarge. s must have no `check` key.
func exploreNaively(s *spec.Spec, maxCost int) (n *naiveChecker, err error) {
	defer recoverNaiveLimit(&err)
	tracked := check.FindTracked(s)
	n = &naiveChecker{spec: s, states: map[string]*stableState{}, shortestLengths: map[check.Kind]int{}}
	n.formatStateKey = func(m *sim.Machine) string { return formatTrackedKey(m, tracked) }
	var starts []*naiveEdge
	for _, params := range listAssignments(s.Params) {
		starts = append(starts, applyWithAllAnswers(sim.New(s), machine.Step{Params: params})...)
	}
	for level, length := n.addEdges(&n.origin, starts, 1), 1; len(level) > 0; length++ {
		var next []*stableState
		for _, state := range level {
			if n.cost > maxCost {
				return nil, errTooLarge
			}
			if next = append(next, n.addEdges(state, state.applyAllInputs(), length+1)...); state.isDeadEnd {
				n.recordFailure(check.DeadEnd, length)
			}
		}
		level = next
	}
	return n, nil
}

// recoverNaiveLimit converts a panic with errGuardLoop or errTooLarge to *err. It must be deferred.
func recoverNaiveLimit(err *error) {
	if cause := recover(); cause == errGuardLoop || cause == errTooLarge { //nolint:errorlint // a panic's value
		*err = cause.(error)
	} else if cause != nil {
		panic(cause)
	}
}

func (n *naiveChecker) recordFailure(kind check.Kind, length int) {
	if n.shortestLengths[kind] == 0 {
		n.shortestLengths[kind] = length
	}
}

// addEdges takes the edges that end runs of the given length, and returns the states that are new.
func (n *naiveChecker) addEdges(from *stableState, edges []*naiveEdge, length int) (added []*stableState) {
	for _, e := range edges {
		n.cost += 1 + e.transitionCount/4
		if kind := e.getFailureKind(); kind != "" {
			n.recordFailure(kind, length)
		} else if !e.step.Refused {
			key := n.formatStateKey(e.after)
			if n.states[key] == nil {
				n.states[key] = &stableState{machine: e.after, promised: map[promise]bool{}, reachable: map[*spec.Pattern]map[*stableState]bool{}}
				added = append(added, n.states[key])
			}
			e.to, from.edges = n.states[key], append(from.edges, e)
		}
	}
	return added
}

// applyAllInputs sets promised and isDeadEnd, and returns the edges.
func (s *stableState) applyAllInputs() (edges []*naiveEdge) {
	s.isDeadEnd = !s.machine.HasEnded()
	for _, event := range s.machine.GetSpec().ListTriggers() {
		isAllowed, mayBeRefused := false, false
		for _, with := range listAssignments(event.Fields) {
			outcomes := applyWithAllAnswers(s.machine, machine.Step{Event: event.Name, With: with})
			if slices.ContainsFunc(outcomes, func(e *naiveEdge) bool { return !e.step.Refused && (event.Timer || e.hasEffect) }) {
				s.isDeadEnd = false
			}
			for _, e := range outcomes {
				isAllowed, mayBeRefused = isAllowed || e.keepsPromise, mayBeRefused || e.keepsPromise && e.step.Refused
			}
			edges = append(edges, outcomes...)
		}
		if isAllowed && !mayBeRefused {
			s.promised[getPromise(event)] = true
		}
	}
	return edges
}
