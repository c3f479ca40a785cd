package check

import (
	"cmp"
	"math"
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// A pack is a set of numbers that comparisons and assignments connect. Different packs are independent.
type pack struct {
	// members has the params and vars, and then the fields and arguments.
	members     []*spec.Decl
	storedCount int
	comparisons []*spec.Expr
	assignments []assignment
	// isRelational is false if the members are only copied, set to constants and compared with constants.
	isRelational bool
	// cuts has, in ascending order, each n for which some test or constant tells n from n+1.
	cuts []int
}

// An analysis is what every search of a spec shares.
type analysis struct {
	*dataFlow
	packs  []*pack
	packOf map[*spec.Decl]*pack
	// wideRanges has the ranges that the first search treats as ints, because they have too many values.
	wideRanges map[*spec.Decl]bool
}

func analyzeSpec(s *spec.Spec) *analysis { return analyzeFlow(newDataFlow(s)) }

func analyzeFlow(flow *dataFlow) *analysis {
	flow.indexAssignments()
	s, a := flow.spec, &analysis{dataFlow: flow, packOf: map[*spec.Decl]*pack{}}
	tracked := a.findTracked(a.eventChecks, a.listOverflowValues())
	comparisons, assignments := a.listNumericUses(tracked)
	groups := newDisjointSets(len(s.Decls))
	for _, comparison := range comparisons {
		groups.join(comparison.ListReads())
	}
	listConnected := func(use assignment) []*spec.Decl {
		if tracked[use.target.Slot] {
			return append(use.value.ListReads(), use.target)
		}
		return use.value.ListReads()
	}
	for _, use := range assignments {
		groups.join(listConnected(use))
	}

	byRoot := map[int]*pack{}
	for _, d := range s.Decls { // params and vars come first
		if !tracked[d.Slot] || !d.Type.IsNumber() {
			continue
		}
		p := byRoot[groups.find(d.Slot)]
		if p == nil {
			p = &pack{}
			byRoot[groups.find(d.Slot)], a.packs = p, append(a.packs, p)
		}
		p.addMember(d)
		a.packOf[d] = p
	}
	for _, comparison := range comparisons {
		a.packOf[comparison.ListReads()[0]].addComparison(comparison)
	}
	for _, use := range assignments {
		if connected := listConnected(use); len(connected) > 0 {
			a.packOf[connected[0]].addAssignment(use, tracked[use.target.Slot] || a.mayOverflow[use])
		}
	}
	for _, p := range a.packs {
		slices.Sort(p.cuts)
		p.cuts = slices.Compact(p.cuts)
	}
	a.wideRanges = a.findWideRanges()
	return a
}

// listNumericUses returns the comparisons that read a number, and the assignments of numbers that a search runs.
func (a *analysis) listNumericUses(tracked []bool) (comparisons []*spec.Expr, assignments []assignment) {
	var collect func(e *spec.Expr)
	collect = func(e *spec.Expr) {
		switch {
		case e == nil:
		case isNumericComparison(e):
			if len(e.ListReads()) > 0 {
				comparisons = append(comparisons, e)
			}
		default:
			collect(e.X)
			collect(e.Y)
		}
	}
	for _, condition := range slices.Concat(a.conditions, a.eventChecks) {
		collect(condition)
	}
	for _, use := range a.assignments {
		switch {
		case !tracked[use.target.Slot] && !use.mayLeaveRange() && !a.mayOverflow[use]:
		case use.target.Type.IsNumber():
			assignments = append(assignments, use)
		default:
			collect(use.value)
		}
	}
	return comparisons, assignments
}

func isNumericComparison(e *spec.Expr) bool {
	return spec.Equal <= e.Op && e.Op <= spec.GreaterEqual && e.X.Type.IsNumber()
}

func (p *pack) addMember(d *spec.Decl) {
	if p.members = append(p.members, d); d.Role == spec.Param || d.Role == spec.Var {
		p.storedCount++
	}
	if d.Type.Kind == spec.RangeKind {
		p.cuts = append(p.cuts, d.Type.Range.Lo-1, d.Type.Range.Hi)
	}
}

// splitSum returns the constant part of a sum, and the sign of each read in it.
func splitSum(e *spec.Expr) (constant int, signs []int) {
	e.VisitTerms(false, func(term *spec.Expr, negative bool) {
		sign := 1
		if negative {
			sign = -1
		}
		if term.Op == spec.Const {
			constant += sign * term.Value
		} else {
			signs = append(signs, sign)
		}
	})
	return constant, signs
}

func subtractSides(comparison *spec.Expr) *spec.Expr {
	return &spec.Expr{Op: spec.Subtract, X: comparison.X, Y: comparison.Y}
}

func (p *pack) addComparison(e *spec.Expr) {
	p.comparisons = append(p.comparisons, e)
	constant, signs := splitSum(subtractSides(e))
	p.isRelational = p.isRelational || len(signs) > 1
	// With one read, the two sides are equal where it has this value.
	equalAt, op := -constant*signs[0], e.Op
	belowDiffers := op == spec.Less || op == spec.GreaterEqual
	if isEquality := op == spec.Equal || op == spec.NotEqual; isEquality || len(signs) > 1 {
		p.cuts = append(p.cuts, equalAt-1, equalAt)
	} else if belowDiffers == (signs[0] > 0) {
		p.cuts = append(p.cuts, equalAt-1)
	} else {
		p.cuts = append(p.cuts, equalAt)
	}
}

// addAssignment adds use. Unless its value is used, only the range of its target tests it.
func (p *pack) addAssignment(use assignment, isValueUsed bool) {
	p.assignments = append(p.assignments, use)
	constant, signs := splitSum(use.value)
	isCopy := len(signs) == 1 && signs[0] > 0 && constant == 0
	p.isRelational = p.isRelational || len(signs) > 1 || len(signs) == 1 && isValueUsed && !isCopy
	if bounds := use.target.Type.Range; len(signs) == 1 && use.target.Type.Kind == spec.RangeKind {
		first, last := (bounds.Lo-constant)*signs[0], (bounds.Hi-constant)*signs[0]
		p.cuts = append(p.cuts, min(first, last)-1, max(first, last))
	}
}

// listRepresentatives returns, from each interval between the cuts, the value of d's type that is nearest zero.
func (p *pack) listRepresentatives(d *spec.Decl) (values []int) {
	lo := math.MinInt
	for _, hi := range append(slices.Clip(p.cuts), math.MaxInt) {
		if value := min(max(0, lo), hi); d.Type.AllowsValue(value) {
			values = append(values, value)
		}
		lo = hi + 1
	}
	return sortByMagnitude(values)
}

// sortByMagnitude sorts values as 0, 1, -1, 2, and removes duplicates, so that counterexamples have simple values.
func sortByMagnitude(values []int) []int {
	slices.SortFunc(values, func(a, b int) int { return cmp.Or(cmp.Compare(max(a, -a), max(b, -b)), cmp.Compare(b, a)) })
	return slices.Compact(values)
}

// listConstants returns the defaults of the members, and the constants that are assigned to them.
func (p *pack) listConstants() (constants []int) {
	for _, d := range p.members[:p.storedCount] {
		constants = append(constants, d.Default)
	}
	for _, use := range p.assignments {
		if constant, signs := splitSum(use.value); len(signs) == 0 {
			constants = append(constants, constant)
		}
	}
	return constants
}

// disjointSets is a union-find structure over Decl.Slot.
type disjointSets []int

func newDisjointSets(size int) disjointSets {
	parents := make(disjointSets, size)
	for i := range parents {
		parents[i] = i
	}
	return parents
}

func (s disjointSets) find(slot int) int {
	for ; s[slot] != slot; slot = s[slot] {
		s[slot] = s[s[slot]]
	}
	return slot
}

func (s disjointSets) join(decls []*spec.Decl) {
	for _, d := range decls {
		s[s.find(d.Slot)] = s.find(decls[0].Slot)
	}
}
