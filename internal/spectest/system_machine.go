package spectest

import (
	"fmt"
	"slices"
	"strings"
)

// joinEntries returns a YAML flow mapping of the entries that are not empty.
func joinEntries(entries ...string) string {
	return "{" + strings.Join(filterItems(entries, func(entry string) bool { return entry != "" }), ", ") + "}"
}

func includeIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func (m *group) formatIndexType(lowest int) string {
	if m == nil {
		return ""
	}
	return fmt.Sprintf("%d..%d", lowest, m.count-1)
}

func (g *systemGenerator) generateMachine(m *group) string {
	var events, actions, defaults []string
	for _, in := range m.inputs {
		fields := joinEntries(includeIf(in.hasFlag, "flag: bool"), includeIf(in.hasSender, "who: "+in.sender.formatIndexType(0)))
		events = append(events, in.name+": "+joinEntries(in.keys, "with: "+fields))
		if strings.Contains(in.keys, "arrives") && (g.isStrict || g.drawOneIn(2)) {
			defaults = append(defaults, in.name+": ignore")
		}
	}
	for _, out := range m.outputs {
		actions = append(actions, out.name+": {with: "+joinEntries(includeIf(out.hasFlag, "flag: bool"), includeIf(out.route == "index", "member: "+m.peer.formatIndexType(-1)))+"}")
	}
	text := fmt.Sprintf("machine: %s\nevents: %s\nactions: %s\non: %s\n", m.name, joinEntries(events...), joinEntries(actions...), joinEntries(defaults...)) +
		"vars: " + joinEntries(includeIf(m.hasVar, "n: 0..1"), includeIf(m.peer != nil, "peer: {type: "+m.peer.formatIndexType(-1)+", default: -1}")) + "\n" +
		includeIf(m.hasParam, "params: {p: {type: bool, default: false}}\n") + includeIf(m.hasTimer, "timers: {tick: 1s}\n") + includeIf(m.hasGuard, "guards: {is-ok: }\n") +
		"initial: s0\nstates:\n"
	hasFinalState, timerState := m.isStarted || g.drawOneIn(2), g.drawIndex(len(m.states))
	for index, name := range m.states {
		targets := slices.Concat(m.states[(index+1)%len(m.states):][:1], m.states)
		if hasFinalState && index == len(m.states)-1 {
			targets = append(targets, "done", "done", "done")
			targets[0] = "done"
		}
		var handlers []string
		for i, in := range m.inputs {
			if i == index%len(m.inputs) || g.drawOneIn(2) {
				handlers = append(handlers, in.name+": "+g.generateTransitions(m, in, index, targets))
			}
		}
		after := ""
		if m.hasTimer && (index == timerState || g.drawOneIn(3)) {
			after = "after: {tick: " + g.generateTransitions(m, &input{}, index, targets) + "}"
		}
		text += fmt.Sprintf("  %s: %s\n", name, joinEntries("on: "+joinEntries(handlers...), after))
	}
	return text + includeIf(hasFinalState, "  done: {final: true}\n") + g.generateProperties(m, pickItem(g.randomSource, 0, 0, 1))
}

// generateTransitions returns a list whose last transition has no condition.
func (g *systemGenerator) generateTransitions(m *group, in *input, stateIndex int, targets []string) string {
	var transitions []string
	conditions := strings.Split(strings.Trim(joinEntries(
		includeIf(in.hasFlag, "event.flag"), includeIf(m.hasParam, "p"), includeIf(m.hasVar, "n == 0"), includeIf(m.hasGuard, "is-ok"),
		includeIf(m.peer != nil, "peer >= 0"), includeIf(in.hasSender, "event.who == peer"), includeIf(in.hasSender && g.drawOneIn(8), "event.who == 0"),
	), "{}"), ", ")
	if conditions[0] != "" && g.drawOneIn(2) {
		conditions = []string{pickItem(g.randomSource, conditions...), ""}
	} else {
		conditions = []string{""}
	}
	for _, condition := range conditions {
		target := targets[0]
		if g.drawOneIn(3) {
			target = pickItem(g.randomSource, targets...)
		}
		// A machine that sends only as it advances, or in answer to a message, seldom fills a queue.
		maySend := !g.isStrict || in.sender != nil || target == "done" || slices.Index(m.states, target) > stateIndex
		statements := g.generateStatements(m, in, maySend, condition == "peer >= 0")
		transitions = append(transitions, joinEntries(includeIf(condition != "", "if: "+condition), includeIf(statements != "", `do: "`+statements+`"`), "to: "+target))
	}
	return "[" + strings.Join(transitions, ", ") + "]"
}

func (g *systemGenerator) generateStatements(m *group, in *input, maySend, hasPeer bool) string {
	var statements []string
	if in.hasSender && !g.drawOneIn(4) {
		statements, hasPeer = append(statements, "peer = event.who"), true
	}
	if m.hasVar && g.drawOneIn(2) {
		statements = append(statements, "n = "+pickItem(g.randomSource, "1 - n", "1", "0", "1 - n"+includeIf(!g.isStrict, " + 1")))
	}
	for _, out := range m.outputs {
		isRoutable := (out.route != "reply" || in.sender == out.receiver) && (out.route != "index" || hasPeer)
		if !maySend || !isRoutable && (g.isStrict || !g.drawOneIn(4)) || g.drawOneIn(3) {
			continue
		}
		flag := pickItem(g.randomSource, "true", "s0", "false"+includeIf(in.hasFlag, " or event.flag"))
		arguments := strings.Trim(joinEntries(includeIf(out.hasFlag, flag), includeIf(out.route == "index", "peer")), "{}")
		statements = append(statements, out.name+includeIf(arguments != "", "("+arguments+")"))
		if g.isStrict && !g.drawOneIn(3) {
			break
		}
	}
	if m.peer != nil && g.drawOneIn(5) {
		statements = append(statements, "peer = -1")
	}
	return strings.Join(statements, "; ")
}
