package scxml

import (
	"slices"
	"strings"
)

// getDelayPattern matches the Duration datatype of SCXML's schema, unless it is zero.
var getDelayPattern = compileLazily(`^(\d*[1-9]\d*(\.\d+)?|\d*\.\d*[1-9]\d*)(ms|s|m|h|d)$`)

// A timer is a delayed <send> in the <onentry> of a state.
type timer struct {
	identifier
	element *element
	state   *state
	event   *event
	delay   string
	sendID  string
	// isCancelled is whether the state's <onexit> cancels it.
	isCancelled bool
}

func isDelayedSend(e *element) bool {
	return e.name == "send" && e.getAttribute("delay")+e.getAttribute("delayexpr") != ""
}

func (c *converter) readTimer(e *element, s *state) *timer {
	t := &timer{element: e, state: s, event: c.declareSentEvent(e), delay: e.getAttribute("delay"), sendID: e.getAttribute("id")}
	expression := e.getAttribute("delayexpr")
	switch literal := strings.Trim(expression, `'"`); {
	case expression == "":
	case t.delay == "" && (expression == "'"+literal+"'" || expression == `"`+literal+`"`):
		t.delay = literal
	default:
		c.errorf(e, "delayexpr %s is supported only as a string literal, and without `delay`", quote(expression))
		return t
	}
	switch {
	case !getDelayPattern().MatchString(t.delay):
		c.errorf(e, "delay %s is not a positive duration, such as `500ms` or `1.5s`", quote(t.delay))
	case e.getAttribute("target") != "":
		c.errorf(e, "a delayed event cannot have a `target`")
	case s.isFinal():
		c.errorf(e, "a final state cannot have a timer")
	}
	s.timers, t.event.timers, c.timers = append(s.timers, t), append(t.event.timers, t), append(c.timers, t)
	return t
}

// findOverlap returns one of timers, which are in document order, that can be pending with an earlier one.
func findOverlap(timers []*timer) *timer {
	// If any two states can be active together, so can two that are adjacent in document order.
	for index := 1; index < len(timers); index++ {
		if timers[index-1].state.canBeActiveWith(timers[index].state) {
			return timers[index]
		}
	}
	return nil
}

// planTimers checks that no delayed event can outlive its state, since a timer cannot.
func (c *converter) planTimers() {
	exits := c.indexExits()
	timersBySendID := map[string][]*timer{}
	for _, t := range c.timers {
		if t.sendID != "" {
			timersBySendID[t.sendID] = append(timersBySendID[t.sendID], t)
		}
	}
	for _, t := range c.timers {
		if sameID := timersBySendID[t.sendID]; len(sameID) > 0 && sameID[0] == t {
			if overlap := findOverlap(sameID); overlap != nil {
				c.errorf(overlap.element, "id %s is also that of another <send> that can be pending", quote(t.sendID))
			}
		}
	}
	for _, e := range c.events {
		if e.timers == nil {
			continue
		}
		// With one source at a time, the event always means that the active state's timer has fired.
		hasOneSource := !e.isRaised && !e.isHostEvent && findOverlap(e.timers) == nil
		isSender := map[*state]bool{}
		for _, t := range e.timers {
			isSender[t.state], t.id = true, e.id
			if exit := exits.findEarlyExit(t, hasOneSource); exit != nil && !t.isCancelled {
				c.errorf(t.element, "event %s would still be sent after the transition on line %d exits state %s, but a timer ends with its state; give it an `id`, and <cancel> it in <onexit>",
					quote(e.id), c.getPosition(exit.element.offset).Line, quote(t.state.id))
			}
		}
		e.isInlined = hasOneSource && !slices.ContainsFunc(e.transitions, func(t *transition) bool { return !isSender[t.source] })
		for _, t := range e.timers {
			if len(e.timers) > 1 {
				t.id = t.state.id + "-" + e.id
			} else if !e.isInlined {
				t.id = e.id + "-delay"
			}
		}
	}
}

// An exit is a transition and one of its triggers.
type exit struct {
	transition *transition
	trigger    *event
}

// An exitIndex has, for each state, up to two exits with different triggers that can exit it
// or all its descendants. It omits those that end the machine, which discards delayed events.
type exitIndex struct{ ofState, ofDescendants map[*state][]exit }

func (c *converter) indexExits() exitIndex {
	index := exitIndex{map[*state][]exit{}, map[*state][]exit{}}
	for _, t := range c.transitions {
		if t.domain == nil || t.targets[0].isTerminal() {
			continue
		}
		add := func(exits map[*state][]exit, s *state) {
			for _, trigger := range t.triggers[:min(2, len(t.triggers))] {
				if known := exits[s]; len(known) == 0 || len(known) == 1 && known[0].trigger != trigger {
					exits[s] = append(known, exit{t, trigger})
				}
			}
		}
		add(index.ofDescendants, t.source)
		for _, s := range t.source.listPathFrom(t.domain) {
			if add(index.ofState, s); s.isParallel() {
				add(index.ofDescendants, s)
			}
		}
	}
	return index
}

// findEarlyExit returns a transition that may exit the state of t before t fires, or nil.
func (index exitIndex) findEarlyExit(t *timer, hasOneSource bool) *transition {
	exits := slices.Clone(index.ofState[t.state])
	for ancestor := t.state.parent; ancestor != nil; ancestor = ancestor.parent {
		exits = append(exits, index.ofDescendants[ancestor]...)
	}
	for _, e := range exits {
		if e.trigger != t.event || !hasOneSource {
			return e.transition
		}
	}
	return nil
}
