package spectest

import (
	"fmt"
	"slices"
	"strings"
)

// A specGenerator writes one random spec.
type specGenerator struct {
	randomSource
	out strings.Builder

	features          Feature
	allowsRangeErrors bool // assigned values may be out of range
	allowsLoops       bool // `always` transitions and raised events may loop
	allowsGuards      bool // the condition being generated is an `if`

	types                   []valueType
	params, vars            []value
	events, actions, guards []signal
	raisable                []signal // a subsequence of events
	tasks                   []task
	timers                  []string
	owners                  map[string][]*state // by the name of a timer or a task
	root                    *state
	states                  []*state // each before its descendants; without root, final and the history states
	final                   string   // the top-level final state, if there is one
}

// A signal is an event, an action, a guard or a task.
type signal struct {
	name string
	with []value
}

type task struct {
	signal
	outcomes []signal
}

// qualifyFields returns the fields with names prefixed by owner and a dot.
func (s signal) qualifyFields(owner string) []value {
	fields := slices.Clone(s.with)
	for i := range fields {
		fields[i].name = owner + "." + fields[i].name
	}
	return fields
}

func (g *specGenerator) writeLine(depth int, format string, args ...any) {
	g.out.WriteString(strings.Repeat("  ", depth) + fmt.Sprintf(format, args...) + "\n")
}

// writeSectionKey writes a top-level key, unless entryCount is 0.
func (g *specGenerator) writeSectionKey(key string, entryCount int) {
	if entryCount > 0 {
		g.writeLine(0, "%s:", key)
	}
}

// formatFlowMapping returns a flow mapping of the entries that are not empty.
func formatFlowMapping(entries ...string) string {
	return "{" + strings.Join(filterItems(entries, func(e string) bool { return e != "" }), ", ") + "}"
}

// generateOptionalEntry returns "key: value" with probability 1/n, and otherwise "".
func (g *specGenerator) generateOptionalEntry(n int, key string, value func() string) string {
	if !g.drawOneIn(n) {
		return ""
	}
	return key + ": " + value()
}

func (g *specGenerator) generateDoc() string {
	return g.generateOptionalEntry(8, "doc", func() string {
		return pickItem(g.randomSource, "Plain words.", `"Two lines,\nwith */ and // in them."`)
	})
}

func (g *specGenerator) generateSpec() string {
	g.allowsRangeErrors, g.allowsLoops = g.drawOneIn(6), g.drawOneIn(8)
	g.writeLine(0, "machine: random")
	g.writeEnums()
	g.params = g.writeValues("params", pickPrefix(g.randomSource, 0, 2, "limit", "max_tries"))
	g.vars = g.writeValues("vars", pickPrefix(g.randomSource, 0, 3, "level", "last-seen", "x1"))
	g.generateStateTree()
	g.writeTimers()
	g.writeEvents()
	g.writeActions()
	g.writeGuards()
	g.writeTasks()
	g.writeFallbacks()
	g.writeLine(0, "initial: %s", g.generateDefaultTargets(g.root))
	g.writeLine(0, "states:")
	for _, s := range g.root.children {
		g.writeState(s, 1)
	}
	g.writeFinal()
	g.writeProperties()
	return g.out.String()
}

func (g *specGenerator) writeValues(key string, names []string) []value {
	values, declarations := g.generateDecls(names, true)
	g.writeSectionKey(key, len(values))
	for _, declaration := range declarations {
		g.writeLine(1, "%s", declaration)
	}
	return values
}

func (g *specGenerator) writeTimers() {
	g.timers = pickPrefix(g.randomSource, 0, 2, "timeout", "back-off")
	g.writeSectionKey("timers", len(g.timers))
	for _, name := range g.timers {
		g.writeLine(1, "%s: %s", name, pickItem(g.randomSource, "1s", "250ms", "{default: 1m30s, doc: A long wait.}"))
	}
}

// generateSignal returns a signal and its `with` entry.
func (g *specGenerator) generateSignal(name string) (signal, string) {
	with, declarations := g.generateDecls([]string{"code", "the-cause"}[:pickItem(g.randomSource, 0, 0, 1, 1, 2)], false)
	if len(with) == 0 {
		return signal{name: name}, ""
	}
	return signal{name, with}, "with: " + formatFlowMapping(declarations...)
}

func (g *specGenerator) writeEvents() {
	g.writeLine(0, "events:")
	for i, name := range pickPrefix(g.randomSource, 2, 4, "next", "poke", "got-reply", "shut_down") {
		event, with := g.generateSignal(name)
		g.events = append(g.events, event)
		generateCondition := func() string { return g.generateLikelyCondition(g.buildScope(event.qualifyFields("event"))) }
		var arrives, check string
		// The first event is always an unconditional request, because it connects the states.
		if i > 0 {
			arrives, check = g.generateOptionalEntry(2, "arrives", generateCondition), g.generateOptionalEntry(8, "check", generateCondition)
		}
		g.writeLine(1, "%s: %s", name, formatFlowMapping(arrives, g.generateOptionalEntry(2, "fair", generateCondition), check, with, g.generateDoc()))
		if arrives == "" && g.hasFeature(RaisedEvents) && (i > 0 || g.allowsLoops) {
			g.raisable = append(g.raisable, event)
		}
	}
	if g.hasFeature(RaisedEvents) {
		for _, name := range pickPrefix(g.randomSource, 0, 2, "recheck", "wake-up") {
			event, with := g.generateSignal(name)
			g.events, g.raisable = append(g.events, event), append(g.raisable, event)
			g.writeLine(1, "%s: %s", name, formatFlowMapping("internal: true", with))
		}
	}
}

func (g *specGenerator) writeActions() {
	names := pickPrefix(g.randomSource, 1, 3, "notify", "write-log", "raise")
	if g.drawOneIn(16) {
		names = nil
	}
	g.actions = g.writeSignals("actions", names)
}

func (g *specGenerator) writeSignals(key string, names []string) (signals []signal) {
	g.writeSectionKey(key, len(names))
	for _, name := range names {
		declared, with := g.generateSignal(name)
		signals = append(signals, declared)
		g.writeLine(1, "%s: %s", name, formatFlowMapping(with, g.generateDoc()))
	}
	return signals
}

func (g *specGenerator) writeGuards() {
	if g.hasFeature(Guards) {
		g.guards = g.writeSignals("guards", pickPrefix(g.randomSource, 1, 2, "is-valid", "has_quota"))
	}
}

func (g *specGenerator) writeTasks() {
	if !g.hasFeature(Tasks) {
		return
	}
	g.writeLine(0, "tasks:")
	for _, name := range pickPrefix(g.randomSource, 1, 2, "dial", "load-config") {
		call, with := g.generateSignal(name)
		succeeded, returns := g.generateSignal(name + "-succeeded")
		g.tasks = append(g.tasks, task{call, []signal{succeeded, {name: name + "-failed"}}})
		fair := pickItem(g.randomSource, "", "fair: false", "fair: true", "fair: true")
		g.writeLine(1, "%s: %s", name, formatFlowMapping(with, strings.Replace(returns, "with", "returns", 1), fair, g.generateDoc()))
	}
}
