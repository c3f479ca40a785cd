package scxml

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

func (w *specWriter) buildDocument() *yaml.Node {
	document, variables, timers, events := w.newMapping(nil), w.newMapping(nil), w.newMapping(nil), w.newMapping(nil)
	for _, v := range w.variables {
		w.addDeclaration(variables, v.name, w.buildVariable(v))
	}
	for _, t := range w.timers {
		duration := w.newScalar(t.delay)
		w.origins[duration] = t.element
		w.addDeclaration(timers, t.name, duration)
	}
	byPosition := func(a, b *event) int { return a.element.offset - b.element.offset }
	for _, e := range slices.SortedStableFunc(slices.Values(w.events), byPosition) {
		if !e.isInlined {
			w.addDeclaration(events, e.name, w.buildEvent(e))
		}
	}
	w.addText(document, "machine", w.root.name)
	w.addText(document, "doc", w.root.element.comment)
	w.addEntry(document, "vars", variables)
	w.addEntry(document, "timers", timers)
	w.addEntry(document, "events", events)
	w.addChildren(document, w.root)
	return document
}

func (w *specWriter) buildVariable(v *variable) *yaml.Node {
	mapping, typeName := w.newMapping(v.element), "int"
	if v.valueType == booleanType {
		typeName = "bool"
	} else if v.bounds != nil {
		typeName = v.bounds.String()
	}
	w.addText(mapping, "type", typeName)
	if v.initial != nil && v.initial.value != 0 {
		w.addText(mapping, "default", v.initial.String())
	}
	if w.addDoc(mapping, v.doc, v.identifier); len(mapping.Content) == 2 {
		return mapping.Content[1]
	}
	return applyFlowStyle(mapping)
}

func (w *specWriter) buildEvent(e *event) *yaml.Node {
	mapping := w.newMapping(e.element)
	if e.isInternal() {
		w.addText(mapping, "internal", "true")
	}
	if e.predicateField != "" {
		fields := w.newMapping(nil)
		w.addText(fields, e.predicateField, "bool")
		w.addEntry(mapping, "with", applyFlowStyle(fields))
	}
	w.addDoc(mapping, "", e.identifier)
	return applyFlowStyle(mapping)
}

func (w *specWriter) addChildren(mapping *yaml.Node, parent *state) {
	if parent.initial != nil {
		w.addEntry(mapping, "initial", w.buildTargets(parent.initial))
	}
	children := w.newMapping(nil)
	for _, s := range parent.histories {
		w.addDeclaration(children, s.name, w.buildHistory(s))
	}
	for _, s := range parent.children {
		w.addDeclaration(children, s.name, w.buildState(s))
	}
	w.addEntry(mapping, "states", children)
}

func (w *specWriter) buildHistory(s *state) *yaml.Node {
	mapping := w.newMapping(s.element)
	w.addText(mapping, "history", cmp.Or(s.element.getAttribute("type"), "shallow"))
	if s.initial != nil {
		w.addEntry(mapping, "default", w.buildTargets(s.initial))
	}
	w.addDoc(mapping, s.element.comment, s.identifier)
	return applyFlowStyle(mapping)
}

func (w *specWriter) buildState(s *state) *yaml.Node {
	mapping := w.newMapping(s.element)
	w.addDoc(mapping, s.element.comment, s.identifier)
	if s.isParallel() {
		w.addText(mapping, "parallel", "true")
	} else if s.isFinal() {
		w.addText(mapping, "final", "true")
	}
	w.addEntry(mapping, "entry", w.buildStatements(s.entry))
	w.addEntry(mapping, "exit", w.buildStatements(s.exit))
	w.addHandlers(mapping, s)
	if w.addChildren(mapping, s); s.isFinal() && len(mapping.Content) == 2 {
		return applyFlowStyle(mapping)
	}
	return mapping
}

func (w *specWriter) addHandlers(mapping *yaml.Node, s *state) {
	on, after, others := w.newMapping(nil), w.newMapping(nil), map[*event]*yaml.Node{}
	for _, h := range s.handlers {
		if h.trigger.isInlined || h.trigger == &w.eventless {
			others[h.trigger] = w.buildHandler(h)
		} else {
			w.addEntry(on, h.trigger.name, w.buildHandler(h))
		}
	}
	for _, t := range s.timers {
		transitions := others[t.event]
		if !t.event.isInlined {
			transitions = w.buildRule(&transition{element: t.element}, "", []*statement{{event: t.event}})
		}
		w.addEntry(after, t.name, cmp.Or(transitions, w.newScalar("ignore")))
	}
	w.addEntry(mapping, "on", on)
	w.addEntry(mapping, "after", after)
	w.addEntry(mapping, "always", others[&w.eventless])
	w.addEntry(mapping, "on-done", others[s.completion])
}

func (w *specWriter) buildHandler(h *handler) *yaml.Node {
	var rules []*yaml.Node
	for _, t := range h.transitions {
		for _, r := range t.rules {
			var conditions []string
			minPrecedence := orPrecedence
			if h.trigger.predicateField != "" {
				conditions, minPrecedence = []string{"event." + h.trigger.predicateField}, andPrecedence
			}
			if r.condition != trueExpr {
				conditions = append(conditions, r.condition.formatOperand(minPrecedence))
			}
			rules = append(rules, w.buildRule(t, strings.Join(conditions, " and "), r.statements))
		}
	}
	return newList(rules, 0)
}

func (w *specWriter) buildRule(t *transition, condition string, statements []*statement) *yaml.Node {
	mapping := w.newMapping(t.element)
	w.addText(mapping, "if", condition)
	w.addEntry(mapping, "do", w.buildStatements(statements))
	w.addEntry(mapping, "to", w.buildTargets(t))
	if t.isReentering() {
		w.addText(mapping, "reenter", "true")
	}
	w.addText(mapping, "doc", t.element.comment)
	switch {
	case len(mapping.Content) == 0:
		return w.newScalar("ignore")
	case len(mapping.Content) == 2 && len(t.targets) == 1:
		return mapping.Content[1]
	}
	return applyFlowStyle(mapping)
}

func (w *specWriter) buildTargets(t *transition) *yaml.Node {
	var names []*yaml.Node
	for _, target := range t.targets {
		names = append(names, w.newScalar(target.name))
	}
	list := newList(names, yaml.FlowStyle)
	w.origins[list] = t.element
	return list
}

func (w *specWriter) buildStatements(statements []*statement) *yaml.Node {
	var items []*yaml.Node
	var texts []string
	for _, s := range statements {
		item := w.newScalar(s.String())
		items, texts, w.origins[item] = append(items, item), append(texts, item.Value), s.element
	}
	if line := strings.Join(texts, "; "); len(items) > 1 && len(line) <= maxFlowLength {
		items[0].Value = line
		return items[0]
	}
	return newList(items, 0)
}
