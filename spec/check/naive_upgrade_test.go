package check_test

import (
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
	"github.com/ordain-go/ordain/spec/sim"
)

// A naiveUpgradeChecker runs each version on its own interpreter.
// It takes each name of an earlier version to be a name or a former name in the current one.
type naiveUpgradeChecker struct {
	*naiveChecker // of the current version
	// successors has the versions that each earlier one is upgraded to.
	successors map[*spec.Spec][]*spec.Spec
}

// exploreUpgradesNaively finds every stable state of each version, or returns errGuardLoop or errTooLarge.
// Unless tracksAll, states of the current version differ only in the values that it tests.
func exploreUpgradesNaively(from, to *spec.Spec, tracksAll bool) (n *naiveUpgradeChecker, err error) {
	defer recoverNaiveLimit(&err)
	n = &naiveUpgradeChecker{
		&naiveChecker{spec: to, states: map[string]*stableState{}, shortestLengths: map[check.Kind]int{}},
		map[*spec.Spec][]*spec.Spec{from: {to}},
	}
	tracked := check.FindTracked(to)
	n.formatStateKey = func(m *sim.Machine) string {
		if m.GetSpec() == to && !tracksAll {
			return formatTrackedKey(m, tracked)
		}
		return formatVersionedKey(m)
	}
	var starts []*naiveEdge
	for queue := []*spec.Spec{from}; len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		for _, params := range listAssignments(s.Params) {
			starts = append(starts, n.observeEarlier(sim.New(s), applyWithAllAnswers(sim.New(s), machine.Step{Params: params}))...)
		}
		for _, earlier := range s.UpgradesFrom {
			if n.successors[earlier] = append(n.successors[earlier], s); len(n.successors[earlier]) == 1 {
				queue = append(queue, earlier)
			}
		}
	}
	for level, length := n.addEdges(&n.origin, starts, 1), 1; len(level) > 0; length++ {
		var next []*stableState
		for _, state := range level {
			if !tracksAll && n.cost > maxNaiveCost {
				return nil, errTooLarge
			}
			edges := state.applyAllInputs()
			if state.machine.GetSpec() != to {
				edges = append(n.observeEarlier(state.machine, edges), n.listUpgradeEdges(state.machine, length+1)...)
			} else if state.isDeadEnd {
				n.recordFailure(check.DeadEnd, length)
			}
			next = append(next, n.addEdges(state, edges, length+1)...)
		}
		level = next
	}
	return n, nil
}

func (n *naiveUpgradeChecker) listUpgradeEdges(m *sim.Machine, length int) (edges []*naiveEdge) {
	for _, later := range n.successors[m.GetSpec()] {
		if m.HasEnded() && !isRevived(m, later) {
			continue
		}
		edges = append(edges, runWithAllAnswers(func(answerGuard func(*spec.Guard) bool) *naiveEdge {
			e := &naiveEdge{after: sim.New(later), started: map[promise]bool{}}
			e.after.Listener, e.after.AnswerGuard = earlierListener{e, n.spec}, answerGuard
			if _, err := e.after.Upgrade(m, nil); err != nil {
				if e.step.Refused, e.event = true, (&spec.Event{}); later == n.spec {
					n.recordFailure(check.Load, length)
				}
			}
			return e
		})...)
	}
	return edges
}

// isRevived reports whether the final state of m loads as one that does not end the machine.
func isRevived(m *sim.Machine, later *spec.Spec) bool {
	line := m.FormatRestoreLine()
	slots := make([]uint16, len(later.Program.SlotOwners))
	_, err := later.Program.Chart.LoadConfiguration(slots, line.State, nil, line.History)
	return err == nil && !later.States[slots[0]].IsTerminal()
}

// observeEarlier returns the edges from m that a run can take, with what the current version's patterns match in them.
func (n *naiveUpgradeChecker) observeEarlier(m *sim.Machine, edges []*naiveEdge) []*naiveEdge {
	n.cost += len(edges)
	edges = slices.DeleteFunc(edges, func(e *naiveEdge) bool { return e.step.Refused || e.getFailureKind() != "" })
	for _, e := range edges {
		again := m.Clone()
		again.Listener, e.matches = earlierListener{e, n.spec}, nil
		if _, err := again.Apply(e.step); err != nil {
			panic(err)
		}
	}
	return edges
}

// formatVersionedKey identifies a state by its version, every param and var, and the arguments of its running tasks.
func formatVersionedKey(m *sim.Machine) string {
	key := fmt.Appendf(m.FormatRestoreLine().AppendLine(nil), "%p", m.GetSpec())
	for _, task := range m.GetSpec().Tasks {
		for _, argument := range task.Args {
			if m.IsRunning(task) {
				key = fmt.Append(key, " ", m.GetValue(argument))
			}
		}
	}
	return string(key)
}

// An earlierListener matches the patterns of current, by name, in a step of any version.
type earlierListener struct {
	*naiveEdge
	current *spec.Spec
}

func (l earlierListener) OnObservation(m *sim.Machine, observation spec.Observation) {
	matches := map[*spec.Pattern]bool{}
	for _, p := range l.current.Properties {
		for _, pattern := range p.ListPatterns() {
			matches[pattern] = slices.ContainsFunc(pattern.Any, func(expected spec.Observation) bool {
				return expected.Kind == observation.Kind && slices.Contains(listObservedNames(l.current, expected), listObservedNames(m.GetSpec(), observation)[0])
			}) && (pattern.While == nil || evaluateByName(pattern.While, m).Int != 0)
		}
	}
	l.matches = append(l.matches, matches)
}

// listObservedNames returns the name of an observation's subject, and then its former names.
func listObservedNames(s *spec.Spec, o spec.Observation) []string {
	switch o.Kind {
	case spec.Received:
		return append([]string{s.ListTriggers()[o.Index].Name}, s.ListTriggers()[o.Index].FormerNames...)
	case spec.Called:
		return []string{s.Actions[o.Index].Name}
	}
	return append([]string{s.States[o.Index].Name}, s.States[o.Index].FormerNames...)
}

// evaluateByName computes an expression of the current version in an instance of any version.
func evaluateByName(e *spec.Expr, m *sim.Machine) machine.Value {
	switch e.Op {
	case spec.Const:
		return e.Type.DecodeValue(e.Value)
	case spec.Read:
		for _, d := range m.GetSpec().Decls {
			if d.GetFullName() == e.Decl.GetFullName() || d.Owner == "" && slices.Contains(e.Decl.FormerNames, d.Name) {
				return d.Type.DecodeValue(m.GetValue(d))
			}
		}
		return e.Type.DecodeValue(e.Decl.Default)
	case spec.InState:
		return machine.BoolValue(slices.ContainsFunc(m.GetSpec().States, func(state *spec.State) bool {
			return m.IsActive(state) && (state.Name == e.State.Name || slices.Contains(e.State.FormerNames, state.Name))
		}))
	case spec.Not:
		return machine.BoolValue(evaluateByName(e.X, m).Int == 0)
	}
	x, y := evaluateByName(e.X, m), evaluateByName(e.Y, m)
	if x.Kind == machine.EnumKind {
		return machine.BoolValue((x.Name == y.Name) == (e.Op == spec.Equal))
	}
	return machine.IntValue(e.Op.Apply(x.Int, y.Int))
}

// advanceEarlierMonitor returns the state after an edge that ends in an earlier version, where nothing is a violation.
func advanceEarlierMonitor(p *spec.Property, state monitorState, e *naiveEdge) monitorState {
	for _, matches := range e.matches {
		if state.applyMatches(p, matches); p.Form == spec.AtMost {
			state.count = min(state.count, p.Limit)
		}
	}
	if state.count > 0 {
		state.checkTimers(p, func(timer *spec.Event) (isArmed, isStarted bool) {
			for _, earlier := range e.after.GetSpec().Timers {
				if earlier.Name == timer.Name || slices.Contains(timer.FormerNames, earlier.Name) {
					return e.after.IsArmed(earlier), e.started[getPromise(earlier)]
				}
			}
			return false, false
		})
	}
	return state
}
