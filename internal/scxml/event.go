package scxml

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/ordain-go/ordain/spec"
)

const completionPrefix = "done.state."

// An event is an SCXML event name.
type event struct {
	identifier
	element *element // the first that names it
	// isRaised is whether a <raise> names it, and isHostEvent whether the caller of Import does.
	isRaised, isHostEvent bool
	timers                []*timer
	// completes is the state whose completion the event is, or nil.
	completes *state
	// predicateField, if set, names a boolean field. Where that is false the event counts as not raised.
	predicateField string
	// conditional is the event with the same id that an <if> in an entry or exit raises, or nil.
	conditional *event
	// transitions has those that match the event.
	transitions []*transition
	// isInlined is whether the transitions are written under `after` or `on-done`, so that the spec has no such event.
	isInlined bool
}

// isInternal reports whether only the machine produces the event.
func (e *event) isInternal() bool {
	return !e.isHostEvent && (e.completes != nil || e.timers != nil || e.predicateField != "")
}

// A handler is the transitions of one state for one trigger.
type handler struct {
	trigger     *event
	transitions []*transition
}

func validateEventName(name string) error {
	switch {
	case name == "" || len(name) > maxIDLength || strings.ContainsFunc(name, unicode.IsSpace) || strings.Contains(name, "*"):
		return fmt.Errorf("event name %s is invalid, expected 1 to %d bytes without a space or `*`", quote(name), maxIDLength)
	case strings.HasPrefix(name, completionPrefix):
		return fmt.Errorf("event name %s is reserved for the completion of a state", quote(name))
	}
	return nil
}

func (c *converter) declareEvent(id string, e *element) *event {
	if c.eventsByID[id] == nil {
		if len(c.events) >= spec.MaxNames {
			c.fatalf(e, "the document has more than %d events", spec.MaxNames)
		}
		c.eventsByID[id] = &event{identifier: identifier{id: id}, element: e}
		c.events = append(c.events, c.eventsByID[id])
	}
	return c.eventsByID[id]
}

// declareSentEvent declares the event of a <raise> or <send>.
func (c *converter) declareSentEvent(e *element) *event {
	if err := validateEventName(e.getAttribute("event")); err != nil {
		c.errorf(e, "%v", err)
	}
	return c.declareEvent(e.getAttribute("event"), e)
}

// declareConditionalEvent returns the variant of e that has a predicate.
func (c *converter) declareConditionalEvent(e *event) *event {
	if e.conditional == nil {
		e.conditional = &event{identifier: identifier{id: e.id, suffix: "-if"}, element: e.element, predicateField: "holds"}
		c.events = append(c.events, e.conditional)
	}
	return e.conditional
}

// trimDescriptor returns the prefix that an event descriptor matches, which is "" for `*`.
func trimDescriptor(descriptor string) string {
	if descriptor == "*" {
		return ""
	}
	return strings.TrimSuffix(strings.TrimSuffix(descriptor, ".*"), ".")
}

func (c *converter) declareDescriptorEvents(t *transition) {
	for descriptor := range strings.FieldsSeq(t.element.attributes["event"]) {
		name := trimDescriptor(descriptor)
		if name == "" || descriptor == "done.*" || strings.HasPrefix(name+".", completionPrefix) {
			continue
		}
		if err := validateEventName(name); err != nil {
			c.errorf(t.element, "%v", err)
		} else {
			c.declareEvent(name, t.element)
		}
	}
}

// maxExpandedStatements bounds the transitions and their statements, counted once for each event that matches.
const maxExpandedStatements = 500_000

// matchDescriptors declares the remaining events, and links each with the transitions that match it.
func (c *converter) matchDescriptors(hostEvents []string) {
	for _, t := range c.transitions {
		c.declareDescriptorEvents(t)
	}
	for _, name := range hostEvents {
		c.declareEvent(name, c.root.element).isHostEvent = true
	}
	c.declareCompletions()
	eventsByPrefix := map[string][]*event{"": c.events}
	for _, e := range c.events {
		for index, character := range e.id + "." {
			if character == '.' && index > 0 {
				eventsByPrefix[e.id[:index]] = append(eventsByPrefix[e.id[:index]], e)
			}
		}
	}
	statementCount := 0
	for _, s := range c.states {
		handlers := map[*event]*handler{}
		for _, t := range s.transitions {
			size := 1
			walkStatements(t.content, func(*statement) { size++ })
			for _, triggers := range c.listMatches(t, eventsByPrefix) {
				if statementCount += size * len(triggers); statementCount > maxExpandedStatements {
					c.fatalf(t.element, "the event descriptors expand to more than %d transitions and statements", maxExpandedStatements)
				}
				for _, trigger := range triggers {
					addTrigger(t, trigger, handlers)
				}
			}
		}
	}
}

// listMatches returns the events that each descriptor of t matches.
func (c *converter) listMatches(t *transition, eventsByPrefix map[string][]*event) (matches [][]*event) {
	if t.element.getAttribute("event") == "" {
		return [][]*event{{&c.eventless}}
	}
	for descriptor := range strings.FieldsSeq(t.element.attributes["event"]) {
		switch events := eventsByPrefix[trimDescriptor(descriptor)]; {
		case len(events) > 0:
			matches = append(matches, events)
		case strings.HasPrefix(descriptor, "done."):
			c.errorf(t.element, "descriptor %s matches no state that can complete", quote(descriptor))
		case trimDescriptor(descriptor) == "":
			c.errorf(t.element, "descriptor %s matches no event; name the events with --event", quote(descriptor))
		}
	}
	return matches
}

// addTrigger adds t to the handler for trigger in handlers, which has those of the source of t.
func addTrigger(t *transition, trigger *event, handlers map[*event]*handler) {
	h := handlers[trigger]
	if h == nil {
		h = &handler{trigger: trigger}
		handlers[trigger], t.source.handlers = h, append(t.source.handlers, h)
	} else if last := h.transitions[len(h.transitions)-1]; last == t || last.condition == trueExpr && t.element.getAttribute("event") != trigger.id {
		return // two descriptors of t match, or an expansion of one could never be selected
	}
	h.transitions, t.triggers, trigger.transitions = append(h.transitions, t), append(t.triggers, trigger), append(trigger.transitions, t)
}
