package check_test

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// A monitorState is what one property records of a run.
type monitorState struct {
	count       int    // of A: at most 1, except for `at most`
	armedTimers uint64 // those of `within` that were armed while B was pending
}

// applyMatches applies one observation, and reports whether it violates p.
func (s *monitorState) applyMatches(p *spec.Property, matches map[*spec.Pattern]bool) bool {
	isViolated := matches[p.B] && (p.Form == spec.Never || p.Form == spec.Before && s.count == 0 || p.Form == spec.NeverAfter && s.count > 0)
	if matches[p.Reset] || matches[p.B] && p.Form == spec.LeadsTo {
		*s = monitorState{}
	}
	if matches[p.A] && (s.count == 0 || p.Form == spec.AtMost) {
		s.count++
	}
	return isViolated || p.Form == spec.AtMost && s.count > p.Limit
}

// checkTimers ends a step with B pending, and reports whether that violates p's `within`.
func (s *monitorState) checkTimers(p *spec.Property, getStatus func(timer *spec.Event) (isArmed, isStarted bool)) bool {
	hasArmedTimer, hasRestart := false, false
	for i, timer := range p.Within {
		if isArmed, isStarted := getStatus(timer); isArmed {
			hasArmedTimer, hasRestart = true, hasRestart || s.armedTimers&(1<<i) != 0 && isStarted
			s.armedTimers |= 1 << i
		}
	}
	return !hasArmedTimer || hasRestart
}

// advanceMonitor returns the state after an edge, and whether the edge violates p.
func advanceMonitor(p *spec.Property, state monitorState, e *naiveEdge) (_ monitorState, isViolated bool) {
	for _, matches := range e.matches {
		isViolated = state.applyMatches(p, matches) || isViolated
	}
	if p.Form == spec.Always {
		isViolated = !e.after.Holds(p.Cond)
	}
	if len(p.Within) > 0 && state.count > 0 {
		isViolated = state.checkTimers(p, func(timer *spec.Event) (bool, bool) { return e.after.IsArmed(timer), e.started[getPromise(timer)] })
	}
	return state, isViolated
}

// checkProperty reports whether p fails, and the length of a shortest counterexample.
func (n *naiveChecker) checkProperty(p *spec.Property) (length int, failed bool) {
	if p.Form == spec.Reachable {
		for _, state := range n.states {
			if state.machine.Holds(p.Cond) {
				return 0, false
			}
		}
		return 0, true
	}
	type node struct {
		state   *stableState
		monitor monitorState
	}
	level, visited := []node{{state: &n.origin}}, map[node]bool{}
	for length = 1; len(level) > 0; length++ {
		var next []node
		for _, from := range level {
			for _, e := range from.state.edges {
				var monitor monitorState
				var isViolated bool
				isCurrent := e.after.GetSpec() == n.spec
				if !isCurrent {
					monitor = advanceEarlierMonitor(p, from.monitor, e)
				} else if monitor, isViolated = advanceMonitor(p, from.monitor, e); isViolated {
					return length, true
				}
				to := node{e.to, monitor}
				if visited[to] {
					continue
				}
				if isCurrent && isLiveness(p) && monitor.count > 0 && e.to.canAvoidForever(p.B) {
					return length, true
				}
				visited[to], next = true, append(next, to)
			}
		}
		level = next
	}
	return 0, false
}

func isLiveness(p *spec.Property) bool { return p.Form == spec.LeadsTo && len(p.Within) == 0 }

// findReachable returns s and the states that it can reach without a match of response.
func (s *stableState) findReachable(response *spec.Pattern) map[*stableState]bool {
	if cached := s.reachable[response]; cached != nil {
		return cached
	}
	reached := map[*stableState]bool{s: true}
	for queue := []*stableState{s}; len(queue) > 0; queue = queue[1:] {
		for _, e := range queue[0].edges {
			if !reached[e.to] && !e.hasMatch(response) {
				reached[e.to], queue = true, append(queue, e.to)
			}
		}
	}
	s.reachable[response] = reached
	return reached
}

// canAvoidForever reports whether the machine can fairly stay at s, or keep returning to it,
// without a match of response. If any cycle is fair, so is the one with the edges of them all.
func (s *stableState) canAvoidForever(response *spec.Pattern) bool {
	var cycle []*naiveEdge
	for other := range s.findReachable(response) {
		for _, e := range other.edges {
			if !e.hasMatch(response) && e.to.findReachable(response)[s] {
				cycle = append(cycle, e)
			}
		}
	}
	return s.isFairCycle(cycle)
}

// isFairCycle reports whether repeating a cycle through s, which may be empty, keeps every promise.
func (s *stableState) isFairCycle(cycle []*naiveEdge) bool {
	for p := range s.promised {
		if !slices.ContainsFunc(cycle, func(e *naiveEdge) bool {
			return getPromise(e.event) == p && e.keepsPromise || e.started[p] || !e.to.promised[p]
		}) {
			return false
		}
	}
	return true
}
