package spectest

import (
	"fmt"
	"slices"
	"strings"
)

// Some of these names are booleans in YAML 1.1.
var stateNames = []string{
	"idle", "busy", "SYN-SENT", "on", "half_open", "off", "no", "draining",
	"done", "paused", "null", "retrying", "closing", "yes",
}

const maxStatesWithoutRegions = 8

type state struct {
	name                string
	parent              *state
	children, histories []*state
	index, end          int // in specGenerator.states: its own, and that after its last descendant
	isParallel, isFinal bool
}

func (s *state) isLeaf() bool { return len(s.children) == 0 }

func (s *state) containsState(other *state) bool {
	return s.index <= other.index && other.index < s.end
}

func (s *state) canBeActiveWith(other *state) bool {
	ancestor := s
	for !ancestor.containsState(other) {
		ancestor = ancestor.parent
	}
	return ancestor == s || ancestor == other || ancestor.isParallel
}

func (s *state) canComplete() bool {
	if s.isParallel {
		return len(filterItems(s.children, (*state).canComplete)) == len(s.children)
	}
	return slices.ContainsFunc(s.children, func(child *state) bool { return child.isFinal })
}

// findRegion returns the innermost region that is or contains s, or else the root.
func (s *state) findRegion() *state {
	for s.parent != nil && !s.parent.isParallel {
		s = s.parent
	}
	return s
}

func (g *specGenerator) generateStateTree() {
	size := g.drawInRange(2, maxStatesWithoutRegions)
	if g.hasFeature(Regions) {
		size = g.drawInRange(5, len(stateNames))
	}
	if g.drawOneIn(2) {
		g.final = "finished"
	}
	g.root = &state{index: -1, end: size}
	for len(g.states) < size {
		g.addChild(g.root, 1)
	}
}

func (g *specGenerator) addLeaf(parent *state) *state {
	index := len(g.states)
	s := &state{name: stateNames[index], parent: parent, index: index, end: index + 1}
	g.states, parent.children = append(g.states, s), append(parent.children, s)
	return s
}

func (g *specGenerator) addChild(parent *state, depth int) {
	s := g.addLeaf(parent)
	hasCapacity := func() bool { return len(g.states) < g.root.end }
	// A first region leaves capacity for a second.
	if isFirstRegion := parent.isParallel && len(parent.children) == 1; isFirstRegion && len(g.states)+3 < g.root.end {
		g.root.end -= 2
		defer func() { g.root.end += 2 }()
	}
	if depth >= 5 || !hasCapacity() {
		return
	}
	s.isParallel = g.drawFeature(Regions, min(depth+1, 4))
	if !s.isParallel && !g.drawCompound(parent) {
		return
	}
	hasFinal := !s.isParallel && g.hasFeature(Completion) && (parent.isParallel && !g.drawOneIn(8) || g.drawOneIn(2))
	childCount := pickItem(g.randomSource, 2, 1, 2, 3)
	if s.isParallel {
		childCount = pickItem(g.randomSource, 2, 2, 2, 3, 3, 1)
	} else if hasFinal {
		childCount = pickItem(g.randomSource, 1, 1, 2)
	}
	for ; childCount > 0 && hasCapacity() && (!hasFinal || s.isLeaf() || len(g.states)+1 < g.root.end); childCount-- {
		g.addChild(s, depth+1)
	}
	for ; hasFinal && hasCapacity(); hasFinal = g.drawOneIn(8) {
		g.addLeaf(s).isFinal = true
	}
	for len(s.histories) < 2 && g.drawFeature(History, 2) {
		history := &state{name: fmt.Sprintf("%s-history%d", s.name, len(s.histories)), parent: s}
		s.histories = append(s.histories, history)
	}
	s.end = len(g.states)
}

// drawCompound decides whether a child of parent that is not parallel has children. Most regions do.
func (g *specGenerator) drawCompound(parent *state) bool {
	if parent.isParallel {
		return !g.drawOneIn(8)
	}
	return g.drawOneIn(3) || parent == g.root && g.features != 0 && g.drawOneIn(3)
}

func (g *specGenerator) pickStateName() string {
	if g.final != "" && g.drawOneIn(8) {
		return g.final
	}
	return pickItem(g.randomSource, g.states...).name
}

// listSubtree returns s and its descendants, without the root.
func (g *specGenerator) listSubtree(s *state) []*state { return g.states[max(s.index, 0):s.end] }

// generateTargets returns a value for `to`, `initial` or `default`: one of candidates
// or, in its place, a history state of it or a list of states in its regions.
func (g *specGenerator) generateTargets(candidates []*state) string {
	names := g.expandTarget(pickItem(g.randomSource, candidates...))
	if len(names) == 1 {
		return names[0]
	}
	if g.drawOneIn(2) {
		slices.Reverse(names)
	}
	return "[" + strings.Join(names, ", ") + "]"
}

func (g *specGenerator) expandTarget(s *state) (names []string) {
	if len(s.histories) > 0 && g.drawOneIn(2) {
		return []string{pickItem(g.randomSource, s.histories...).name}
	}
	if !s.isParallel || !g.hasFeature(DeepTargets) || g.drawOneIn(4) {
		return []string{s.name}
	}
	for _, region := range s.children {
		if len(names) < 2 || g.drawOneIn(2) {
			names = append(names, g.expandTarget(pickItem(g.randomSource, g.listSubtree(region)...))...)
		}
	}
	return names
}

// generateDefaultTargets returns a value for the `initial` of s, or for the `default` of a history state of it.
func (g *specGenerator) generateDefaultTargets(s *state) string {
	if !g.drawFeature(DeepTargets, 2) {
		// A final child is rare, because its `on-done` is likely to loop.
		return pickItem(g.randomSource, filterItems(s.children, func(child *state) bool { return !child.isFinal || g.drawOneIn(8) })...).name
	}
	descendants := g.states[s.index+1 : s.end]
	if parallel := filterItems(descendants, func(d *state) bool { return d.isParallel }); len(parallel) > 0 && !g.drawOneIn(4) {
		return g.generateTargets(parallel)
	}
	return g.generateTargets(descendants)
}
