package scxml

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// A generator draws a document, as XML and as the states of a referenceMachine.
type generator struct {
	*rand.Rand
	states    []*referenceState // in document order, without the root
	text      strings.Builder
	sendCount int
	// variables has the integers in use. Only u starts as undefined.
	variables []string
	// isPredicated is set within an <if> of an entry or exit, which cannot assign an integer.
	isPredicated bool
}

func (g *generator) drawItem[T any](items ...T) T { return items[g.IntN(len(items))] }

func (g *generator) hasChance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) printf(format string, args ...any) { fmt.Fprintf(&g.text, format, args...) }

func (g *generator) drawDocument() (root *referenceState) {
	root = &referenceState{kind: "scxml"}
	g.drawChildren(root, 0)
	g.printf(`<scxml><datamodel><data id="x" expr="0"/><data id="y" expr="1"/><data id="f" expr="false"/>`)
	if g.variables = []string{"x", "y"}; g.hasChance(20) {
		g.variables = append(g.variables, "u")
		g.printf(`<data id="u"/>`)
	}
	g.printf("</datamodel>\n")
	root.initial = &referenceTransition{source: root, targets: root.children[:1], isInternal: true}
	for _, child := range root.children {
		g.drawState(child)
	}
	g.printf("</scxml>")
	return root
}

func (g *generator) drawChildren(parent *referenceState, depth int) {
	addState := func(kind string) *referenceState {
		s := &referenceState{id: fmt.Sprint("s", len(g.states)), kind: kind, parent: parent}
		g.states = append(g.states, s)
		return s
	}
	if depth > 0 && g.hasChance(25) {
		parent.histories = append(parent.histories, addState("history"))
	}
	for index := range g.drawItem(1, 2, 2, 2, 3) {
		child := addState("state")
		parent.children = append(parent.children, child)
		switch {
		case parent.kind != "parallel" && index > 0 && g.hasChance(20+20*depth):
			child.kind = "final"
		case depth < 3 && (g.hasChance(70-25*depth) || parent.kind == "parallel"):
			if depth < 2 && g.hasChance(40) {
				child.kind = "parallel"
			}
			g.drawChildren(child, depth+1)
		}
	}
}

// drawTargets draws one of candidates and, at times, a second in another region.
func (g *generator) drawTargets(candidates []*referenceState) (targets []*referenceState, text string) {
	first, second := g.drawItem(candidates...), g.drawItem(candidates...)
	ancestor := first
	for ancestor != second && !second.isDescendantOf(ancestor) {
		ancestor = ancestor.parent
	}
	if ancestor.kind == "parallel" && ancestor != first && ancestor != second {
		return []*referenceState{first, second}, first.id + " " + second.id
	}
	return []*referenceState{first}, first.id
}

func (g *generator) drawDefaultTransition(parent *referenceState, isHistory bool) *referenceTransition {
	targets, text := g.drawTargets(slices.DeleteFunc(slices.Clone(g.states), func(s *referenceState) bool {
		return !s.isDescendantOf(parent) || isHistory && s.kind == "history"
	}))
	t := &referenceTransition{targets: targets}
	if g.printf(`<transition target="%s">`, text); !isHistory && g.hasChance(20) {
		t.content = g.drawContent(false)
	}
	g.printf("</transition>")
	return t
}

func (g *generator) drawState(s *referenceState) {
	g.printf(`<%s id="%s">`, s.kind, s.id)
	for _, h := range s.histories {
		h.isDeep = g.hasChance(50)
		g.printf(`<history id="%s" type="%s">`, h.id, map[bool]string{false: "shallow", true: "deep"}[h.isDeep])
		h.initial = g.drawDefaultTransition(s, true)
		g.printf("</history>\n")
	}
	if s.isCompound() {
		if s.initial = (&referenceTransition{targets: s.children[:1]}); g.hasChance(30) {
			g.printf("<initial>")
			s.initial = g.drawDefaultTransition(s, false)
			g.printf("</initial>")
		}
	}
	if g.hasChance(40) {
		g.printf("<onentry>")
		s.entry = g.drawContent(false)
		g.printf("</onentry>")
	}
	if g.hasChance(20) {
		g.printf("<onexit>")
		s.exit = g.drawContent(false)
		g.printf("</onexit>")
	}
	if s.kind != "final" {
		if g.hasChance(12) {
			g.drawDelayedSend(s)
		}
		for range g.IntN(4) {
			g.drawTransition(s)
		}
	}
	for _, child := range s.children {
		g.drawState(child)
	}
	g.printf("</%s>\n", s.kind)
}

func (g *generator) drawDelayedSend(s *referenceState) {
	g.sendCount++
	sent := delayedEvent{g.drawItem("t", "t", "r"), g.drawItem("i", "j", s.id), time.Duration(g.sendCount) * time.Second}
	g.printf(`<onentry><send id="%s" event="%s" delay="%ds"/></onentry>`, sent.sendID, sent.name, g.sendCount)
	if s.entry = append(s.entry, func(m *referenceMachine) { m.delayed = append(m.delayed, sent) }); g.hasChance(70) {
		g.printf(`<onexit><cancel sendid="%s"/></onexit>`, sent.sendID)
		s.exit = append(s.exit, func(m *referenceMachine) {
			m.delayed = slices.DeleteFunc(m.delayed, func(e delayedEvent) bool { return e.sendID == sent.sendID })
		})
	}
}

func (g *generator) drawTransition(s *referenceState) {
	t := &referenceTransition{source: s, condition: func(*referenceMachine) bool { return true }, isInternal: g.hasChance(40)}
	events := g.drawItem("a", "a", "a.x", "b", "b", "c", "c", "a.* c", "r", "t", "*", "done", "")
	if final := g.drawItem(g.states...); final.kind == "final" && final.parent.parent != nil {
		events = "done.state." + g.drawItem(final.parent, final.parent, final.parent.parent).id
	} else if !isAtomic(s) && g.hasChance(10) {
		events = "done.state." + s.id
	}
	t.descriptors = strings.Fields(events)
	g.printf("\n"+`<transition event="%s" type="%s"`, events, map[bool]string{false: "external", true: "internal"}[t.isInternal])
	if events == "" || g.hasChance(20) {
		t.condition = g.drawCondition()
	}
	if events == "" || g.hasChance(75) {
		candidates := g.states
		if g.hasChance(70) {
			candidates = slices.DeleteFunc(slices.Clone(g.states), func(other *referenceState) bool { return !other.isDescendantOf(s.parent) })
		}
		var text string
		t.targets, text = g.drawTargets(candidates)
		g.printf(` target="%s"`, text)
	}
	if g.printf(">"); g.hasChance(60) {
		t.content = g.drawContent(true)
	}
	g.printf("</transition>")
	s.transitions = append(s.transitions, t)
}

func (g *generator) drawCondition() predicate {
	text, condition := g.drawPredicate()
	g.printf(` cond="%s"`, text)
	return condition
}

func (g *generator) drawPredicate() (string, predicate) {
	name, constant, s := g.drawItem(g.variables...), g.IntN(5)-1, g.drawItem(g.states...)
	switch choice := g.IntN(10); {
	case choice < 2 && s.kind != "history":
		return "In('" + s.id + "')", func(m *referenceMachine) bool { return m.active[s] }
	case choice < 3:
		name = g.drawItem(name, "f")
		return "!" + name, func(m *referenceMachine) bool { return m.getValue(name) == 0 }
	case choice < 5:
		leftText, left := g.drawPredicate()
		rightText, right := g.drawPredicate()
		if choice == 3 {
			return "(" + leftText + " || " + rightText + ")", func(m *referenceMachine) bool { return left(m) || right(m) }
		}
		return "!(" + leftText + " &amp;&amp; " + rightText + ")", func(m *referenceMachine) bool { return !left(m) || !right(m) }
	}
	return fmt.Sprintf("%s > %d", name, constant), func(m *referenceMachine) bool { return m.getValue(name) > constant }
}

// drawContent draws what suits an entry or exit, unless isInTransition.
func (g *generator) drawContent(isInTransition bool) (actions []action) {
	for range 1 + g.IntN(2) {
		target, source, constant := g.drawItem(g.variables...), g.drawItem("x", "y"), g.IntN(7)
		switch choice := g.IntN(10); {
		case choice == 1 && (isInTransition || g.hasChance(50)):
			actions = append(actions, g.drawConditional(isInTransition))
		case choice == 0 || g.isPredicated && choice < 5:
			name := g.drawItem("r", "r", "b")
			g.printf(`<raise event="%s"/>`, name)
			actions = append(actions, func(m *referenceMachine) { m.internalQueue = append(m.internalQueue, name) })
		case choice == 2 || g.isPredicated:
			g.printf(`<assign location="f" expr="%s"/>`, map[bool]string{false: source + " > 1", true: "true"}[constant == 0])
			actions = append(actions, func(m *referenceMachine) {
				m.values["f"] = map[bool]int{true: 1}[constant == 0 || m.getValue(source) > 1]
			})
		default:
			g.printf(`<assign location="%s" expr="%d - (%s - 1)"/>`, target, constant, source)
			actions = append(actions, func(m *referenceMachine) { m.values[target] = constant - (m.getValue(source) - 1) })
		}
	}
	return actions
}

func (g *generator) drawConditional(isInTransition bool) action {
	defer func(outer bool) { g.isPredicated = outer }(g.isPredicated)
	g.isPredicated = !isInTransition
	var conditions []predicate
	var bodies [][]action
	for _, tag := range []string{"<if", "<elseif"}[:1+g.IntN(2)] {
		g.printf("%s", tag)
		conditions = append(conditions, g.drawCondition())
		g.printf("%s", map[string]string{"<if": ">", "<elseif": "/>"}[tag])
		bodies = append(bodies, g.drawContent(isInTransition))
	}
	if g.hasChance(50) {
		g.printf("<else/>")
		conditions, bodies = append(conditions, func(*referenceMachine) bool { return true }), append(bodies, g.drawContent(isInTransition))
	}
	g.printf("</if>")
	return func(m *referenceMachine) {
		if index := slices.IndexFunc(conditions, func(condition predicate) bool { return condition(m) }); index >= 0 {
			m.runActions(bodies[index])
		}
	}
}
