package scxml

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// A variableSet has a bit for each variable that starts as undefined.
type variableSet uint64

const maxUndefinedVariables = 64

// An undefinedAnalysis is a definite assignment analysis. A spec has no undefined
// value, so a <data> without a value must be assigned before each read.
type undefinedAnalysis struct {
	*converter
	bits map[*variable]variableSet
	// These have the variables that may be undefined in an active state, and before its default entry.
	whileActive, beforeDefaultEntry map[*state]variableSet
	// pending has the states whose whileActive has grown.
	pending    []*state
	reported   variableSet
	entryCount int
}

func (c *converter) checkUndefinedReads() {
	a := &undefinedAnalysis{converter: c, bits: map[*variable]variableSet{}, whileActive: map[*state]variableSet{}, beforeDefaultEntry: map[*state]variableSet{}}
	var undefined variableSet
	for _, v := range c.variables {
		if v.initial != nil {
			continue
		}
		if len(a.bits) == maxUndefinedVariables {
			c.fatalf(v.element, "more than %d variables have no value; add `expr`", maxUndefinedVariables)
		}
		bit := variableSet(1) << len(a.bits)
		a.bits[v], undefined = bit, undefined|bit
	}
	a.enterByDefault(c.root, undefined)
	for len(a.pending) > 0 {
		s := a.pending[0]
		a.pending, undefined = a.pending[1:], a.whileActive[s]
		a.runStatements(s.exit, undefined)
		for _, t := range s.transitions {
			a.checkReads(t.element, t.condition, undefined)
			a.enterTargets(t.domain, t.targets, a.runStatements(t.content, undefined))
		}
	}
}

// enterState returns what may be undefined after the entry of s.
func (a *undefinedAnalysis) enterState(s *state, undefined variableSet) variableSet {
	if undefined = a.runStatements(s.entry, undefined); undefined&^a.whileActive[s] != 0 {
		a.whileActive[s] |= undefined
		a.pending = append(a.pending, s)
	}
	return undefined
}

// enterByDefault enters s and its default descendants. The states that a history state
// has recorded need no visit, since no more is undefined than when they were active.
func (a *undefinedAnalysis) enterByDefault(s *state, undefined variableSet) {
	if undefined&^a.beforeDefaultEntry[s] == 0 {
		return
	}
	a.beforeDefaultEntry[s] |= undefined
	if undefined = a.enterState(s, undefined); s.isHistory() && s.initial == nil {
		s = s.parent
	}
	if s.initial != nil {
		a.enterTargets(s.initial.domain, s.initial.targets, undefined)
	} else {
		a.enterTargets(s, nil, undefined)
	}
}

// enterTargets enters the descendants of parent on the way to targets, and the other regions.
func (a *undefinedAnalysis) enterTargets(parent *state, targets []*state, undefined variableSet) {
	if parent == nil || undefined == 0 {
		return
	}
	targetsByChild := map[*state][]*state{}
	var children []*state
	for _, target := range targets {
		child := target.listPathFrom(parent)[0]
		if targetsByChild[child] == nil {
			children = append(children, child)
		}
		targetsByChild[child] = append(targetsByChild[child], target)
	}
	if parent.isParallel() && !slices.ContainsFunc(children, (*state).isHistory) {
		children = parent.children
	}
	if a.entryCount += len(children); a.entryCount > spec.MaxProgramSize {
		a.fatalf(parent.element, "the transitions enter more than %d states in all", spec.MaxProgramSize)
	}
	for _, child := range children {
		if nested := targetsByChild[child]; nested == nil || slices.Contains(nested, child) {
			a.enterByDefault(child, undefined)
		} else {
			a.enterTargets(child, nested, a.enterState(child, undefined))
		}
	}
}

// runStatements returns what may be undefined after statements.
func (a *undefinedAnalysis) runStatements(statements []*statement, undefined variableSet) variableSet {
	for _, s := range statements {
		a.checkReads(s.element, s.value, undefined)
		if s.branches == nil {
			undefined &^= a.bits[s.variable]
			continue
		}
		var after variableSet
		for _, b := range s.branches {
			a.checkReads(b.element, b.condition, undefined)
			after |= a.runStatements(b.body, undefined)
		}
		undefined = after
	}
	return undefined
}

func (a *undefinedAnalysis) checkReads(e *element, value *expr, undefined variableSet) {
	value.walkNodes(func(operand *expr) {
		if bit := a.bits[operand.variable]; bit&undefined&^a.reported != 0 {
			a.reported |= bit
			a.errorf(e, "%s may be undefined here; add `expr` to its <data> on line %d", quote(operand.variable.id), a.getPosition(operand.variable.element.offset).Line)
		}
	})
}
