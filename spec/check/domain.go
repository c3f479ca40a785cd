package check

import (
	"slices"
	"strings"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check/internal/linear"
)

// The limits past which a proof is abandoned.
const (
	maxPackMembers    = 48
	maxAbstractValues = 1 << 12 // of one pack
	maxSolverCalls    = 200_000
)

// proofTooLarge is the panic that abandons a proof at one of its limits.
type proofTooLarge struct{}

// A packDomain is the abstract domain of one pack: conjunctions of bounds on its templates.
// There are finitely many, so a search ends with no join and no widening.
type packDomain struct {
	*pack
	owner *abstraction
	index int // in abstraction.domains
	// indexes numbers the members, which are the variables of every form. identity has the form of each.
	indexes   map[*spec.Decl]int
	identity  []linear.Form
	templates []*template
	// fieldBounds restricts each field that the host sends to its type.
	fieldBounds []linear.Form

	// abstractValues has the path that starts a step from each abstract value. The first is that of the start step.
	abstractValues []*path
	valueIndexes   map[string]int
	// forms interns the results of sums, so that a raised event can carry one as an int.
	forms       []linear.Form
	formIndexes map[string]int
	// operationIndexes numbers the tests and sums, for path.results.
	operationIndexes map[string]int
}

// A path is what a step knows of one pack so far. It is in terms of the values that the
// params and vars had before the step, and of the event's fields, so it is exact.
// Paths form a tree, whose results are shared by every state with the same abstract value.
type path struct {
	constraints []linear.Form
	solver      *linear.Solver // for constraints
	values      []linear.Form  // by member
	hasStored   bool           // a param or var has been written
	id          int

	results    []*pathResult // by operation
	assigned   []assignedPath
	successors []successor
}

// An assignedPath is a stored result of [packDomain.assign].
type assignedPath struct {
	member, form int
	next         *path
}

// A pathResult is the outcome of a test or a sum.
type pathResult struct {
	// ifTrue and ifFalse are nil where the constraints exclude that outcome. For a sum,
	// ifTrue is the path on which it is in range, and ifFalse is not nil if it may not be.
	ifTrue, ifFalse *path
	form            int // of a sum, in packDomain.forms
	mayOverflow     bool
}

// A successor is an abstract value in which a path can end.
type successor struct{ value, rank int }

func newPackDomain(owner *abstraction, s *spec.Spec, p *pack, precision precision) *packDomain {
	if len(p.members) > maxPackMembers {
		panic(proofTooLarge{})
	}
	d := &packDomain{
		pack: p, owner: owner, index: len(owner.domains),
		indexes: map[*spec.Decl]int{}, valueIndexes: map[string]int{}, formIndexes: map[string]int{}, operationIndexes: map[string]int{},
	}
	var paramBounds, initialValues []linear.Form
	for i, member := range p.members {
		value := linear.NewVariable(len(p.members), i)
		d.indexes[member], d.identity = i, append(d.identity, value)
		switch member.Role {
		case spec.Param:
			paramBounds = append(paramBounds, listRangeConstraints(value, member.Type)...)
		case spec.Var:
			value = linear.NewConstant(len(p.members), int64(member.Default))
		case spec.Field:
			d.fieldBounds = append(d.fieldBounds, listRangeConstraints(value, member.Type)...)
		}
		initialValues = append(initialValues, value)
	}
	d.chooseTemplates(s, precision)
	d.abstractValues = []*path{d.newPath(slices.Concat(paramBounds, d.fieldBounds), initialValues, true)}
	return d
}

// listRangeConstraints returns the constraints that value is in the type.
func listRangeConstraints(value linear.Form, t spec.Type) []linear.Form {
	if !t.IsBounded() {
		return nil
	}
	return []linear.Form{value.AddConstant(-int64(t.Range.Hi)), value.Negate().AddConstant(int64(t.Range.Lo))}
}

func (d *packDomain) buildForm(e *spec.Expr) linear.Form {
	sum := linear.NewConstant(len(d.members), 0)
	e.VisitTerms(false, func(term *spec.Expr, negative bool) {
		sign := int64(1)
		if negative {
			sign = -1
		}
		if term.Op == spec.Const {
			sum = sum.AddConstant(sign * int64(term.Value))
		} else {
			sum = sum.AddMultiple(sign, d.identity[d.indexes[term.Decl]])
		}
	})
	return sum
}

// listConstraints returns constraints that all hold exactly when the comparison does or, for `!=`, does not.
func (d *packDomain) listConstraints(comparison *spec.Expr) []linear.Form {
	difference := d.buildForm(subtractSides(comparison))
	switch comparison.Op {
	case spec.Less:
		return []linear.Form{difference.AddConstant(1)}
	case spec.LessEqual:
		return []linear.Form{difference}
	case spec.Greater:
		return []linear.Form{difference.Complement()}
	case spec.GreaterEqual:
		return []linear.Form{difference.Negate()}
	}
	return []linear.Form{difference, difference.Negate()}
}

// newPath returns nil if the constraints have no solution.
func (d *packDomain) newPath(constraints, values []linear.Form, hasStored bool) *path {
	if d.owner.pathCount++; d.owner.pathCount > maxSolverCalls {
		panic(proofTooLarge{})
	}
	solver := linear.NewSolver(len(d.members), constraints)
	if solver == nil {
		return nil
	}
	return &path{constraints: constraints, solver: solver, values: values, hasStored: hasStored, id: d.owner.pathCount}
}

// restrict returns the paths on which a constraint over the step's variables is true, and false.
func (d *packDomain) restrict(p *path, constraint linear.Form) (ifTrue, ifFalse *path) {
	if highest, isBounded := p.solver.Maximize(constraint); isBounded && highest <= 0 {
		return p, nil
	}
	if lowest, isBounded := p.solver.Minimize(constraint); isBounded && lowest > 0 {
		return nil, p
	}
	ifTrue = d.newPath(append(slices.Clip(p.constraints), constraint), p.values, p.hasStored)
	ifFalse = d.newPath(append(slices.Clip(p.constraints), constraint.Complement()), p.values, p.hasStored)
	if ifTrue == nil && ifFalse == nil { // p has no integer point, so either outcome is sound
		return p, nil
	}
	return ifTrue, ifFalse
}

// newOperation returns a function that applies compute to a path once, and then returns the stored result.
// Operations with the same key share their results.
func (d *packDomain) newOperation(key string, compute func(*path) pathResult) func(*path) *pathResult {
	index, isKnown := d.operationIndexes[key]
	if !isKnown {
		index = len(d.operationIndexes)
		d.operationIndexes[key] = index
	}
	return func(p *path) *pathResult {
		if index >= len(p.results) {
			p.results = append(p.results, make([]*pathResult, len(d.operationIndexes)-len(p.results))...)
		}
		if p.results[index] == nil {
			p.results[index] = new(compute(p))
		}
		return p.results[index]
	}
}

// newTest returns the operation that tests a constraint on the members.
func (d *packDomain) newTest(constraint linear.Form) func(*path) *pathResult {
	return d.newOperation("test "+constraint.FormatKey(), func(p *path) (result pathResult) {
		result.ifTrue, result.ifFalse = d.restrict(p, constraint.Substitute(p.values))
		return result
	})
}

// newSum returns the operation that computes a form of the members as a value of the given type.
func (d *packDomain) newSum(sum linear.Form, t spec.Type) func(*path) *pathResult {
	return d.newOperation("sum "+t.String()+" "+sum.FormatKey(), func(p *path) pathResult {
		value := sum.Substitute(p.values)
		result := pathResult{ifTrue: p, form: d.internForm(value), mayOverflow: !t.IsBounded() && !d.fitsInt(p, value)}
		for _, constraint := range listRangeConstraints(value, t) {
			if result.ifTrue != nil {
				var outside *path
				if result.ifTrue, outside = d.restrict(result.ifTrue, constraint); outside != nil {
					result.ifFalse = outside
				}
			}
		}
		return result
	})
}

// fitsInt reports whether value is bounded on each side by a constant or by a variable, which is an int.
func (d *packDomain) fitsInt(p *path, value linear.Form) bool {
	isBoundedAbove := func(value linear.Form, sign int64) bool {
		_, hasMaximum := p.solver.Maximize(value)
		return hasMaximum || slices.ContainsFunc(d.identity, func(variable linear.Form) bool {
			excess, isBounded := p.solver.Maximize(value.AddMultiple(-sign, variable))
			return isBounded && excess <= 0
		})
	}
	return isBoundedAbove(value, 1) && isBoundedAbove(value.Negate(), -1)
}

func (d *packDomain) internForm(f linear.Form) int {
	index, isKnown := d.formIndexes[f.FormatKey()]
	if !isKnown {
		index = len(d.forms)
		d.formIndexes[f.FormatKey()], d.forms = index, append(d.forms, f)
	}
	return index
}

// assign returns p with the member set to an interned form.
func (d *packDomain) assign(p *path, member, form int) *path {
	for _, earlier := range p.assigned {
		if earlier.member == member && earlier.form == form {
			return earlier.next
		}
	}
	next := p
	if value := d.forms[form]; value.FormatKey() != p.values[member].FormatKey() {
		d.owner.pathCount++
		next = &path{constraints: p.constraints, solver: p.solver, values: slices.Clone(p.values), hasStored: p.hasStored || member < d.storedCount, id: d.owner.pathCount}
		next.values[member] = value
	}
	p.assigned = append(p.assigned, assignedPath{member, form, next})
	return next
}

// listSuccessors returns abstract values that together cover the params and vars at the end of p.
func (d *packDomain) listSuccessors(p *path) []successor {
	if p.successors != nil {
		return p.successors
	}
	parts := []*path{p}
	for _, t := range d.templates {
		for _, cut := range t.cuts {
			constraint := t.form.AddConstant(-cut).Substitute(p.values)
			for i := range parts {
				if ifTrue, ifFalse := d.restrict(parts[i], constraint); ifTrue != nil && ifFalse != nil {
					parts[i] = ifTrue
					parts = append(parts, ifFalse)
				}
			}
		}
	}
	for _, part := range parts {
		next := successor{d.internValue(part), d.owner.internRank(d.summarizeRank(part))}
		if !slices.Contains(p.successors, next) {
			p.successors = append(p.successors, next)
		}
	}
	return p.successors
}

// internValue returns the least abstract value that covers the params and vars at the end of p.
func (d *packDomain) internValue(p *path) int {
	var bounds []linear.Form
	var key strings.Builder
	for _, t := range d.templates {
		for _, bound := range t.listBounds(p.solver, p.values) {
			bounds = append(bounds, bound)
			key.WriteString(bound.FormatKey())
		}
	}
	index, isKnown := d.valueIndexes[key.String()]
	if isKnown {
		return index
	}
	if index = len(d.abstractValues); index == maxAbstractValues {
		panic(proofTooLarge{})
	}
	start := d.newPath(append(bounds, d.fieldBounds...), d.identity, false)
	if start == nil { // p has no integer point, so any value covers it
		start = d.newPath(d.fieldBounds, d.identity, false)
	}
	d.valueIndexes[key.String()], d.abstractValues = index, append(d.abstractValues, start)
	return index
}
