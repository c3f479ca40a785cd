package spectest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A handler is the context of the transitions for one trigger in one state.
type handler struct {
	state    *state
	scope    []value
	raisable []signal
}

// newHandler takes the zero signal for a trigger that is not an event. Unless allowsLoops
// is set, the handler of an event can raise only those that are declared after it.
func (g *specGenerator) newHandler(s *state, event signal) handler {
	h := handler{s, g.buildScope(event.qualifyFields("event")), g.raisable}
	if !g.allowsLoops {
		h.raisable = h.raisable[1+slices.IndexFunc(h.raisable, func(other signal) bool { return other.name == event.name }):]
	}
	return h
}

// generateIf returns the `if` entry of a transition.
func (g *specGenerator) generateIf(scope []value) string {
	g.allowsGuards = true
	defer func() { g.allowsGuards = false }()
	return "if: " + strconv.Quote(g.generateCondition(scope))
}

// generateRingRules connects each leaf to the next, in a ring, so that most are
// reachable. The transition to the final state is guarded, so that runs are long.
func (g *specGenerator) generateRingRules(h handler, leaf *state) []string {
	var rules []string
	next := g.pickNextLeaf(leaf)
	if leaf.end == len(g.states) && g.final != "" {
		rules = append(rules, g.generateRule(h, "if: "+g.generatePredicate(h.scope)+" and "+g.generatePredicate(h.scope), g.final))
	}
	if g.drawOneIn(6) {
		rules = append(rules, g.generateRuleWithAnyTarget(h, g.generateIf(h.scope)))
	}
	target := next.name
	for ancestor := next.parent; !ancestor.containsState(leaf); ancestor = ancestor.parent {
		if (ancestor.isParallel || ancestor.histories != nil) && g.drawOneIn(2) {
			target = g.generateTargets([]*state{ancestor})
		}
	}
	return append(rules, g.generateRule(h, "", target))
}

// pickNextLeaf returns the leaf after s in its region. After the last comes
// the region's first, or the leaf after the region's parallel state.
func (g *specGenerator) pickNextLeaf(s *state) *state {
	region := s.findRegion()
	switch {
	case s.end < region.end:
		return filterItems(g.states[s.end:], (*state).isLeaf)[0]
	case region == g.root || g.drawOneIn(2):
		return filterItems(g.listSubtree(region), (*state).isLeaf)[0]
	}
	return g.pickNextLeaf(region.parent)
}

func (g *specGenerator) generateRules(h handler) []string {
	var rules []string
	if counters := filterItems(g.vars, value.isNumber); len(counters) > 0 && g.drawOneIn(3) {
		rules = append(rules, formatCounterRule(pickItem(g.randomSource, counters...), g.drawOneIn(3)))
	}
	for range pickItem(g.randomSource, 0, 0, 1, 1, 2) {
		rules = append(rules, g.generateRuleWithAnyTarget(h, g.generateIf(h.scope)))
	}
	if len(rules) == 0 || !g.drawOneIn(3) {
		rules = append(rules, g.generateRuleWithAnyTarget(h, ""))
	}
	return rules
}

// formatCounterRule returns a rule that increments or decrements v within its domain.
func formatCounterRule(v value, decrements bool) string {
	if decrements {
		return fmt.Sprintf("{if: %s > %d, do: %[1]s = %[1]s - 1}", v.name, v.domain.Lo)
	}
	return fmt.Sprintf("{if: %s < %d, do: %[1]s = %[1]s + 1}", v.name, v.domain.Hi)
}

func (g *specGenerator) generateRuleWithAnyTarget(h handler, guard string) string {
	switch {
	case g.drawOneIn(3):
		return g.generateRule(h, guard, "")
	case g.drawOneIn(2):
		return g.generateRule(h, guard, g.generateTargets(g.listSubtree(h.state.findRegion())))
	}
	return g.generateRule(h, guard, g.generateTargets(g.states))
}

// generateRule returns a transition. Its guard and target may be empty.
func (g *specGenerator) generateRule(h handler, guard, target string) string {
	do, doc := g.generateOptionalEntry(2, "do", func() string { return g.generateStatements(h.scope, h.raisable) }), g.generateDoc()
	var reenter string
	if target != "" && g.drawFeature(Reenter, 4) {
		reenter = "reenter: true"
	}
	switch isShort := guard+do+doc+reenter == ""; {
	case isShort && target == "":
		return "ignore"
	case isShort && !strings.HasPrefix(target, "["):
		return target
	case target == "":
		return formatFlowMapping(guard, do, doc)
	}
	return formatFlowMapping(guard, do, "to: "+target, reenter, doc)
}

// listLaterStates returns the states after s in document order that cannot be active together with it.
func (g *specGenerator) listLaterStates(s *state) []*state {
	return filterItems(g.states[s.end:], func(other *state) bool { return !s.canBeActiveWith(other) })
}

// generateOnDoneRules returns rules that seldom complete s again unless allowsLoops is set.
func (g *specGenerator) generateOnDoneRules(s *state) []string {
	h := g.newHandler(s, signal{})
	if g.allowsLoops || g.drawOneIn(3) {
		return g.generateRules(h)
	}
	var target string
	if later := g.listLaterStates(s); len(later) > 0 && !g.drawOneIn(3) {
		target = g.generateTargets(later)
	}
	return []string{g.generateRule(h, pickItem(g.randomSource, "", g.generateIf(h.scope)), target)}
}

// generateAlwaysRules returns rules that usually terminate unless allowsLoops is set: each
// targets a later state that excludes s, clears a flag or increments a var up to a bound.
func (g *specGenerator) generateAlwaysRules(s *state) []string {
	var rules []string
	if vars := filterItems(g.vars, func(v value) bool { return v.isNumber() || v.kind == boolKind }); len(vars) > 0 && g.drawOneIn(3) {
		if v := pickItem(g.randomSource, vars...); v.isNumber() {
			rules = append(rules, formatCounterRule(v, false))
		} else {
			rules = append(rules, fmt.Sprintf("{if: %s, do: %[1]s = false}", v.name))
		}
	}
	h := g.newHandler(s, signal{})
	h.raisable = filterItems(h.raisable, func(signal) bool { return g.drawOneIn(4) })
	guard := g.generateIf(h.scope)
	switch later := g.listLaterStates(s); {
	case g.allowsLoops:
		rules = append(rules, g.generateRuleWithAnyTarget(h, guard))
	case len(later) > 0:
		rules = append(rules, g.generateRule(h, pickItem(g.randomSource, guard, guard, guard, ""), g.generateTargets(later)))
	case g.final != "" && g.drawOneIn(4):
		rules = append(rules, g.generateRule(h, guard, g.final))
	}
	return rules
}
