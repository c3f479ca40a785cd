package scxml

import (
	"slices"
	"strings"
	"time"
)

// This file is the algorithm of SCXML 1.0, Appendix D, on documents that generator_test.go
// draws. It shares no code with the importer or with package spec.

type referenceState struct {
	id, kind            string
	isDeep              bool
	parent              *referenceState
	children, histories []*referenceState
	initial             *referenceTransition
	entry, exit         []action
	transitions         []*referenceTransition
}

type referenceTransition struct {
	source      *referenceState
	descriptors []string
	condition   predicate
	targets     []*referenceState
	isInternal  bool
	content     []action
}

type (
	action    func(*referenceMachine)
	predicate func(*referenceMachine) bool
)

// A delayedEvent is identified by its delay, which is unique to its <send>.
type delayedEvent struct {
	name, sendID string
	delay        time.Duration
}

type referenceMachine struct {
	states        []*referenceState
	active        map[*referenceState]bool
	history       map[*referenceState][]*referenceState
	values        map[string]int
	internalQueue []string
	delayed       []delayedEvent
	hasEnded      bool
	// hasReadUndefined is whether an expression has read a variable that is not in values.
	hasReadUndefined bool
}

func (m *referenceMachine) getValue(name string) int {
	value, isDefined := m.values[name]
	m.hasReadUndefined = m.hasReadUndefined || !isDefined
	return value
}

func (m *referenceMachine) runActions(actions []action) {
	for _, run := range actions {
		run(m)
	}
}

func (s *referenceState) isDescendantOf(ancestor *referenceState) bool {
	return s.parent != nil && (s.parent == ancestor || s.parent.isDescendantOf(ancestor))
}

func (s *referenceState) isCompound() bool { return s.kind != "parallel" && len(s.children) > 0 }

// listActive returns the active states that pass filter, in document order.
func (m *referenceMachine) listActive(filter func(*referenceState) bool) []*referenceState {
	return slices.DeleteFunc(slices.Clone(m.states), func(s *referenceState) bool { return !m.active[s] || !filter(s) })
}

func isAtomic(s *referenceState) bool { return len(s.children) == 0 }

// runMacrostep reports false if the machine does not become stable.
func (m *referenceMachine) runMacrostep() bool {
	for range 30 {
		if m.hasEnded {
			m.runActions(m.listActive(isAtomic)[0].exit)
			m.delayed = nil
			return true
		}
		selected := m.selectTransitions("")
		if len(selected) == 0 {
			if len(m.internalQueue) == 0 {
				return true
			}
			selected, m.internalQueue = m.selectTransitions(m.internalQueue[0]), m.internalQueue[1:]
		}
		m.runMicrostep(selected)
	}
	return false
}

func (t *referenceTransition) matchesEvent(name string) bool {
	if name == "" {
		return len(t.descriptors) == 0
	}
	return slices.ContainsFunc(t.descriptors, func(descriptor string) bool {
		return descriptor == "*" || strings.HasPrefix(name+".", strings.TrimRight(descriptor, ".*")+".")
	})
}

func (m *referenceMachine) selectTransitions(name string) (selected []*referenceTransition) {
	var enabled []*referenceTransition
	for _, s := range m.listActive(isAtomic) {
		for ; s != nil; s = s.parent {
			if index := slices.IndexFunc(s.transitions, func(t *referenceTransition) bool { return t.matchesEvent(name) && t.condition(m) }); index >= 0 {
				if !slices.Contains(enabled, s.transitions[index]) {
					enabled = append(enabled, s.transitions[index])
				}
				break
			}
		}
	}
	for _, t := range enabled {
		hasConflict := func(other *referenceTransition) bool {
			return len(m.listActive(func(s *referenceState) bool { return m.isExitedBy(s, t) && m.isExitedBy(s, other) })) > 0
		}
		if !slices.ContainsFunc(selected, func(other *referenceTransition) bool {
			return hasConflict(other) && !t.source.isDescendantOf(other.source)
		}) {
			selected = append(slices.DeleteFunc(selected, hasConflict), t)
		}
	}
	return selected
}

func (m *referenceMachine) isExitedBy(s *referenceState, t *referenceTransition) bool {
	return len(t.targets) > 0 && s.isDescendantOf(m.getDomain(t))
}

func (m *referenceMachine) listEffectiveTargets(targets []*referenceState) (effective []*referenceState) {
	for _, s := range targets {
		switch {
		case s.kind != "history":
			effective = append(effective, s)
		case m.history[s] != nil:
			effective = append(effective, m.history[s]...)
		default:
			effective = append(effective, m.listEffectiveTargets(s.initial.targets)...)
		}
	}
	return effective
}

func (m *referenceMachine) getDomain(t *referenceTransition) *referenceState {
	domain, targets := t.source, m.listEffectiveTargets(t.targets)
	if !t.isInternal {
		domain = domain.parent
	}
	for !domain.isCompound() || slices.ContainsFunc(targets, func(s *referenceState) bool { return !s.isDescendantOf(domain) }) {
		domain = domain.parent
	}
	return domain
}

func (m *referenceMachine) runMicrostep(selected []*referenceTransition) {
	exited := m.listActive(func(s *referenceState) bool {
		return slices.ContainsFunc(selected, func(t *referenceTransition) bool { return m.isExitedBy(s, t) })
	})
	for _, s := range exited {
		for _, h := range s.histories {
			m.history[h] = m.listActive(func(other *referenceState) bool {
				return h.isDeep && isAtomic(other) && other.isDescendantOf(s) || !h.isDeep && other.parent == s
			})
		}
	}
	for _, s := range slices.Backward(exited) {
		m.runActions(s.exit)
		delete(m.active, s)
	}
	for _, t := range selected {
		m.runActions(t.content)
	}
	m.enterStates(selected)
}

// An entrySet maps each state to enter to whether its entry is by default.
type entrySet map[*referenceState]bool

func (m *referenceMachine) enterStates(selected []*referenceTransition) {
	entered := entrySet{}
	for _, t := range selected {
		for _, s := range t.targets {
			m.addDescendants(entered, s)
		}
		for _, s := range m.listEffectiveTargets(t.targets) {
			m.addAncestors(entered, s, m.getDomain(t))
		}
	}
	for _, s := range m.states {
		isDefault, isEntered := entered[s]
		if !isEntered {
			continue
		}
		m.active[s] = true
		if m.runActions(s.entry); isDefault {
			m.runActions(s.initial.content)
		}
		if s.kind != "final" {
			continue
		}
		grandparent := s.parent.parent
		m.hasEnded, m.internalQueue = grandparent == nil, append(m.internalQueue, "done.state."+s.parent.id)
		if grandparent != nil && grandparent.kind == "parallel" && m.isInFinalState(grandparent) {
			m.internalQueue = append(m.internalQueue, "done.state."+grandparent.id)
		}
	}
}

func (m *referenceMachine) isInFinalState(s *referenceState) bool {
	if s.kind == "parallel" {
		return !slices.ContainsFunc(s.children, func(child *referenceState) bool { return !m.isInFinalState(child) })
	}
	return slices.ContainsFunc(s.children, func(child *referenceState) bool { return child.kind == "final" && m.active[child] })
}

func (m *referenceMachine) addDescendants(entered entrySet, s *referenceState) {
	var targets []*referenceState
	ancestor := s
	if s.kind == "history" {
		if targets, ancestor = m.history[s], s.parent; targets == nil {
			targets = s.initial.targets
		}
	} else if entered[s] = s.isCompound(); s.isCompound() {
		targets = s.initial.targets
	} else {
		m.addRegions(entered, s)
	}
	for _, target := range targets {
		m.addDescendants(entered, target)
	}
	for _, target := range targets {
		m.addAncestors(entered, target, ancestor)
	}
}

func (m *referenceMachine) addAncestors(entered entrySet, s, top *referenceState) {
	for ancestor := s.parent; ancestor != top; ancestor = ancestor.parent {
		if _, isEntered := entered[ancestor]; !isEntered {
			entered[ancestor] = false
		}
		if ancestor.kind == "parallel" {
			m.addRegions(entered, ancestor)
		}
	}
}

func (m *referenceMachine) addRegions(entered entrySet, parallel *referenceState) {
	for _, region := range parallel.children {
		hasTarget := false
		for s := range entered {
			hasTarget = hasTarget || s.isDescendantOf(region)
		}
		if !hasTarget {
			m.addDescendants(entered, region)
		}
	}
}
