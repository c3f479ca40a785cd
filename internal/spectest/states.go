package spectest

import (
	"slices"
	"strings"
)

// writeFallbacks writes the top-level `on`, which keeps most events acceptable.
func (g *specGenerator) writeFallbacks() {
	if g.drawOneIn(8) {
		return
	}
	events := filterItems(g.events[1:], func(signal) bool { return !g.drawOneIn(6) })
	g.writeSectionKey("on", len(events))
	for _, event := range events {
		g.writeRules(1, event.name, g.generateRules(g.newHandler(g.root, event)))
	}
}

// generateEntryOrExit returns the statements for `entry` or `exit`.
func (g *specGenerator) generateEntryOrExit() string {
	return g.generateStatements(g.buildScope(nil), filterItems(g.raisable, func(signal) bool { return g.allowsLoops || g.drawOneIn(6) }))
}

func (g *specGenerator) writeState(s *state, depth int) {
	g.writeLine(depth, "%s:", s.name)
	depth++
	for _, entry := range []string{g.generateDoc(), g.generateOptionalEntry(2, "entry", g.generateEntryOrExit), g.generateOptionalEntry(3, "exit", g.generateEntryOrExit)} {
		if entry != "" {
			g.writeLine(depth, "%s", entry)
		}
	}
	if s.isFinal {
		g.writeLine(depth, "final: true")
		return
	}
	g.writeHandlers(s, depth, g.writeInvocations(s, depth))
	g.writeTimerHandlers(s, depth)
	if g.drawOneIn(len(g.states)/2+2) || g.allowsLoops && g.drawOneIn(2) {
		g.writeRules(depth, "always", g.generateAlwaysRules(s))
	}
	if s.canComplete() && !g.drawOneIn(4) {
		g.writeRules(depth, "on-done", g.generateOnDoneRules(s))
	}
	if !s.isLeaf() {
		g.writeChildren(s, depth)
	}
}

func (g *specGenerator) writeChildren(s *state, depth int) {
	hasInitialHistory := len(s.histories) > 0 && !s.isParallel && g.drawOneIn(4)
	switch {
	case s.isParallel:
		g.writeLine(depth, "parallel: true")
	case hasInitialHistory:
		g.writeLine(depth, "initial: %s", s.histories[0].name)
	default:
		g.writeLine(depth, "initial: %s", g.generateDefaultTargets(s))
	}
	g.writeLine(depth, "states:")
	for i, history := range s.histories {
		var defaultEntry string
		if i == 0 && hasInitialHistory || g.drawOneIn(2) {
			defaultEntry = "default: " + g.generateDefaultTargets(s)
		}
		g.writeLine(depth+1, "%s: %s", history.name, formatFlowMapping("history: "+pickItem(g.randomSource, "shallow", "deep"), defaultEntry))
	}
	for _, child := range s.children {
		g.writeState(child, depth+1)
	}
}

// drawOwnership decides whether s has the named timer or task. It cannot if an
// earlier state that has it can be active together with s.
func (g *specGenerator) drawOwnership(s *state, name string) bool {
	if slices.ContainsFunc(g.owners[name], s.canBeActiveWith) || !g.drawOneIn(2) {
		return false
	}
	g.owners[name] = append(g.owners[name], s)
	return true
}

// writeInvocations writes the `invoke` of s, and returns the outcomes that s should handle.
func (g *specGenerator) writeInvocations(s *state, depth int) (outcomes []signal) {
	var calls []string
	for _, task := range g.tasks {
		call := formatCall(task.signal, func(t valueType) string { return g.generateAssignableExpr(t, g.buildScope(nil)) })
		isInvoked := call != "" && g.drawOwnership(s, task.name)
		if isInvoked {
			calls = append(calls, call)
		}
		// Another state may handle an outcome as well as the invoking one, or in its place.
		outcomes = append(outcomes, filterItems(task.outcomes, func(signal) bool { return isInvoked != g.drawOneIn(10) })...)
	}
	if len(calls) > 0 {
		g.writeLine(depth, "invoke: %s", strings.Join(calls, "; "))
	}
	return outcomes
}

func (g *specGenerator) writeHandlers(s *state, depth int, outcomes []signal) {
	g.writeLine(depth, "on:")
	// A final state has no handlers, so its parent continues the ring, unless it waits for other regions.
	ringLeaf := s
	if !s.isLeaf() && s.children[len(s.children)-1].isFinal && (!s.parent.isParallel || g.drawOneIn(3)) {
		ringLeaf = s.children[len(s.children)-1]
	}
	for i, event := range g.events {
		if h := g.newHandler(s, event); i == 0 && ringLeaf.isLeaf() && !g.drawOneIn(16) {
			g.writeRules(depth+1, event.name, g.generateRingRules(h, ringLeaf))
		} else if g.drawOneIn(3) {
			g.writeRules(depth+1, event.name, g.generateRules(h))
		}
	}
	for _, outcome := range outcomes {
		g.writeRules(depth+1, outcome.name, g.generateRules(g.newHandler(s, outcome)))
	}
}

func (g *specGenerator) writeTimerHandlers(s *state, depth int) {
	timersByKey := map[string][]string{}
	for _, timer := range filterItems(g.timers, func(timer string) bool { return g.drawOwnership(s, timer) }) {
		key := "after"
		if g.drawFeature(RepeatingTimers, 2) {
			key = "every"
		}
		timersByKey[key] = append(timersByKey[key], timer)
	}
	for _, key := range []string{"after", "every"} {
		if len(timersByKey[key]) > 0 {
			g.writeLine(depth, "%s:", key)
		}
		for _, timer := range timersByKey[key] {
			g.writeRules(depth+1, timer, g.generateRules(g.newHandler(s, signal{})))
		}
	}
}

func (g *specGenerator) writeFinal() {
	if g.final != "" {
		g.writeLine(1, "%s: %s", g.final, formatFlowMapping("final: true", g.generateOptionalEntry(2, "entry", g.generateEntryOrExit)))
	}
}

func (g *specGenerator) writeRules(depth int, key string, rules []string) {
	switch {
	case len(rules) == 1:
		g.writeLine(depth, "%s: %s", key, rules[0])
	case len(rules) > 1:
		g.writeLine(depth, "%s:", key)
		g.writeLine(depth+1, "- %s", strings.Join(rules, "\n"+strings.Repeat("  ", depth+1)+"- "))
	}
}
