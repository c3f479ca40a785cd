package check

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// An assignment is one target of a statement, with its value.
type assignment struct {
	statement *spec.Stmt
	target    *spec.Decl
	value     *spec.Expr
}

func listAssignments(statement *spec.Stmt) []assignment {
	assignments := make([]assignment, len(statement.Targets))
	for i, target := range statement.Targets {
		assignments[i] = assignment{statement, target, statement.Values[i]}
	}
	return assignments
}

// mayLeaveRange reports whether the declared types alone allow the value to be outside the target's range.
func (a assignment) mayLeaveRange() bool {
	return a.target.Type.Kind == spec.RangeKind && !a.value.IsAlwaysIn(a.target.Type.Range)
}

// A dataFlow records which values of a spec can affect its behaviour.
type dataFlow struct {
	spec        *spec.Spec
	assignments []assignment
	sources     map[*spec.Decl][]*spec.Expr
	// conditions has all but eventChecks, which have no effect at run time.
	conditions, eventChecks []*spec.Expr
	// mayOverflow has the sums that the prover must show to fit an int.
	mayOverflow map[assignment]bool
	// composition is set if spec is its model.
	composition *composition
}

func newDataFlow(s *spec.Spec) *dataFlow {
	flow := &dataFlow{spec: s}
	for statement := range s.WalkStatements() {
		flow.assignments = append(flow.assignments, listAssignments(statement)...)
	}
	for _, rule := range s.Rules {
		flow.conditions = append(flow.conditions, rule.If)
	}
	for _, event := range s.Events {
		flow.conditions, flow.eventChecks = append(flow.conditions, event.Arrives, event.Fair), append(flow.eventChecks, event.Check)
	}
	for _, property := range s.Properties {
		flow.conditions = append(flow.conditions, property.Cond)
		for _, pattern := range property.ListPatterns() {
			flow.conditions = append(flow.conditions, pattern.While)
		}
	}
	return flow
}

// indexAssignments sets sources and mayOverflow.
func (flow *dataFlow) indexAssignments() {
	flow.sources, flow.mayOverflow = map[*spec.Decl][]*spec.Expr{}, map[assignment]bool{}
	for _, a := range flow.assignments {
		flow.sources[a.target] = append(flow.sources[a.target], a.value)
	}
	flow.findOverflows()
}

// filterAssignments returns the members of a set in the order of the spec.
func (flow *dataFlow) filterAssignments(set map[assignment]bool) []assignment {
	return slices.DeleteFunc(slices.Clone(flow.assignments), func(a assignment) bool { return !set[a] })
}

// isEarlierStatement reports whether a statement runs before an upgrade, so that its failure only ends a run.
func (flow *dataFlow) isEarlierStatement(statement *spec.Stmt) bool {
	return flow.composition != nil && flow.composition.earlierStatements[statement]
}

// isInput reports whether the host chooses the value: whether d is a param, or a field of an event that it can send.
func (flow *dataFlow) isInput(d *spec.Decl) bool {
	return d.Role == spec.Param || d.Role == spec.Field && !flow.spec.FindEvent(d.Owner).Internal
}

// findTracked returns, by Decl.Slot, the values that a search must track: those that a
// condition or one of extraRoots reads, those that could take another out of its
// range, and those that flow into any of them.
func (flow *dataFlow) findTracked(extraRoots ...[]*spec.Expr) []bool {
	tracked, roots := make([]bool, len(flow.spec.Decls)), slices.Concat(append(extraRoots, flow.conditions)...)
	for _, a := range flow.assignments {
		if a.mayLeaveRange() {
			roots = append(roots, a.value)
		}
	}
	for i := 0; i < len(roots); i++ {
		for _, d := range roots[i].ListReads() {
			if !tracked[d.Slot] {
				tracked[d.Slot], roots = true, append(roots, flow.sources[d]...)
			}
		}
	}
	return tracked
}

// listOverflowValues returns the values of the assignments in mayOverflow.
func (flow *dataFlow) listOverflowValues() (values []*spec.Expr) {
	for _, a := range flow.assignments {
		if flow.mayOverflow[a] {
			values = append(values, a.value)
		}
	}
	return values
}

// maxIncrement is the most that a counter may grow by in one assignment and be taken
// never to overflow. It would need 2^43 of them, even from the largest value of a range.
const maxIncrement = 1 << 20

// findOverflows finds the sums that can exceed an int within a feasible number of steps.
func (flow *dataFlow) findOverflows() {
	readers, isLarge := map[*spec.Decl][]assignment{}, map[*spec.Decl]bool{}
	var queue []*spec.Decl
	markLarge := func(d *spec.Decl) {
		if d.Type.Kind == spec.IntKind && !isLarge[d] {
			isLarge[d], queue = true, append(queue, d)
		}
	}
	for _, d := range flow.spec.Decls {
		if flow.isInput(d) {
			markLarge(d)
		}
	}
	for _, a := range flow.assignments {
		if !a.target.Type.IsNumber() {
			continue
		}
		for _, d := range a.value.ListReads() {
			readers[d] = append(readers[d], a)
		}
		if growsQuickly(a.value) {
			markLarge(a.target)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, a := range readers[queue[0]] {
			// A sum that is stored in a range is checked against that range instead.
			if markLarge(a.target); a.target.Type.Kind == spec.IntKind && a.value.MayOverflow() && !flow.isEarlierStatement(a.statement) {
				flow.mayOverflow[a] = true
			}
		}
	}
}

// growsQuickly reports whether value adds more than maxIncrement to an int.
func growsQuickly(value *spec.Expr) bool {
	intCount, increment := 0, 0
	value.VisitTerms(false, func(term *spec.Expr, _ bool) {
		switch {
		case term.Op == spec.Const:
			increment += max(term.Value, -term.Value)
		case term.Type.Kind == spec.IntKind:
			intCount++
		default:
			increment += max(term.Type.Range.Hi, -term.Type.Range.Lo)
		}
	})
	return intCount > 1 || intCount == 1 && increment > maxIncrement
}
