package check

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check/internal/linear"
)

// A precision selects the templates of a proof. A higher one proves more, with more abstract states.
type precision int

const (
	lowPrecision precision = iota
	mediumPrecision
	highPrecision
)

// maxTemplates lets a rankSummary hold both signs of each template in one word.
const maxTemplates = 32

// A template is a linear form over the params and vars of a pack. An abstract
// value gives each template a lower and an upper bound, from its thresholds.
type template struct {
	form linear.Form
	// cuts has each n for which a condition tests form <= n. An abstract value decides all of them.
	cuts []int64
	// lowerBounds and upperBounds are the thresholds, in ascending order.
	lowerBounds, upperBounds []int64
}

func (t *template) addThresholds(values ...int64) {
	t.lowerBounds, t.upperBounds = append(t.lowerBounds, values...), append(t.upperBounds, values...)
}

// addTemplate adds the direction of the part of f that is over params and vars. It returns
// nil if there is none, or if there are too many templates.
func (d *packDomain) addTemplate(f linear.Form) *template {
	f = linear.Form{Coefficients: slices.Clone(f.Coefficients)}
	if clear(f.Coefficients[d.storedCount:]); f.IsConstant() {
		return nil
	}
	direction, _ := f.Split()
	if i := slices.IndexFunc(d.templates, func(t *template) bool { return slices.Equal(t.form.Coefficients, direction.Coefficients) }); i >= 0 {
		return d.templates[i]
	}
	if len(d.templates) == maxTemplates {
		return nil
	}
	d.templates = append(d.templates, &template{form: direction})
	return d.templates[len(d.templates)-1]
}

// addConstraint makes the abstract values able to express a constraint that the spec tests.
func (d *packDomain) addConstraint(constraint linear.Form, isCondition bool) {
	t := d.addTemplate(constraint)
	if t == nil {
		return
	}
	stored := linear.Form{Coefficients: slices.Clone(constraint.Coefficients), Constant: constraint.Constant}
	clear(stored.Coefficients[d.storedCount:])
	_, bound := stored.Split()
	if t.addThresholds(bound, bound+1); isCondition && slices.Equal(stored.Coefficients, constraint.Coefficients) {
		t.cuts = append(t.cuts, bound)
	}
}

func (d *packDomain) chooseTemplates(s *spec.Spec, precision precision) {
	variables := d.identity[:d.storedCount]
	for _, v := range variables {
		d.addTemplate(v)
	}
	var constraints []linear.Form
	for _, comparison := range d.comparisons {
		for _, constraint := range d.listConstraints(comparison) {
			d.addConstraint(constraint, true)
			constraints = append(constraints, constraint)
		}
	}
	for _, use := range d.assignments {
		if use.mayLeaveRange() {
			for _, constraint := range listRangeConstraints(d.buildForm(use.value), use.target.Type) {
				d.addConstraint(constraint, false)
			}
		}
	}
	if precision >= mediumPrecision {
		d.addConservedSums(s)
	}
	const maxPairedVariables = 4
	if precision == highPrecision || precision == mediumPrecision && len(variables) <= maxPairedVariables {
		d.addPairs(-1)
	}
	if precision == highPrecision {
		d.addPreconditions(constraints)
		d.addPairs(1)
		d.addTriples()
	}
	d.chooseThresholds(precision)
}

// addPairs adds x + sign*y for each two params or vars.
func (d *packDomain) addPairs(sign int64) {
	for i, x := range d.identity[:d.storedCount] {
		for _, y := range d.identity[:i] {
			d.addTemplate(x.AddMultiple(sign, y))
		}
	}
}

// addTriples adds x + y - z, which is constant where one counter is split between two others.
func (d *packDomain) addTriples() {
	variables := d.identity[:d.storedCount]
	for i, x := range variables {
		for j, y := range variables[:i] {
			for k, z := range variables {
				if k != i && k != j {
					d.addTemplate(x.AddMultiple(1, y).AddMultiple(-1, z))
				}
			}
		}
	}
}

// addPreconditions adds each constraint as it reads before each assignment.
func (d *packDomain) addPreconditions(constraints []linear.Form) {
	for _, use := range d.assignments {
		index, isMember := d.indexes[use.target]
		if !isMember {
			continue
		}
		values := slices.Clone(d.identity)
		values[index] = d.buildForm(use.value)
		for _, constraint := range constraints {
			if constraint.Coefficients[index] != 0 {
				d.addConstraint(constraint.Substitute(values), false)
			}
		}
	}
}

func (d *packDomain) chooseThresholds(precision precision) {
	var constants []int64
	for _, n := range d.listConstants() {
		constants = append(constants, int64(n))
	}
	for _, cut := range d.cuts {
		constants = append(constants, int64(cut), int64(cut)+1)
	}
	for i, t := range d.templates {
		isVariable := i < d.storedCount
		if isVariable {
			member := d.members[i]
			if member.Type.IsBounded() {
				t.lowerBounds, t.upperBounds = append(t.lowerBounds, int64(member.Type.Range.Lo)), append(t.upperBounds, int64(member.Type.Range.Hi))
			} else if member.Role == spec.Var {
				t.lowerBounds = append(t.lowerBounds, int64(member.Default))
			}
		}
		switch {
		case precision == highPrecision:
			t.addThresholds(-3, -2, -1, 0, 1, 2, 3)
			for _, n := range constants {
				t.addThresholds(n, -n)
			}
		case precision == mediumPrecision && isVariable:
			t.addThresholds(append(constants, 0, 1)...)
		case precision == mediumPrecision:
			t.addThresholds(-1, 0, 1)
		}
		for _, values := range []*[]int64{&t.lowerBounds, &t.upperBounds, &t.cuts} {
			slices.Sort(*values)
			*values = slices.Compact(*values)
		}
	}
}

// listBounds returns the strongest constraints on the template that its thresholds
// can express, where the params and vars have the given values.
func (t *template) listBounds(solver *linear.Solver, values []linear.Form) (bounds []linear.Form) {
	value := t.form.Substitute(values)
	if highest, isBounded := solver.Maximize(value); isBounded {
		if i, _ := slices.BinarySearch(t.upperBounds, highest); i < len(t.upperBounds) {
			bounds = append(bounds, t.form.AddConstant(-t.upperBounds[i]))
		}
	}
	if lowest, isBounded := solver.Minimize(value); isBounded {
		if i, _ := slices.BinarySearch(t.lowerBounds, lowest+1); i > 0 {
			bounds = append(bounds, t.form.Negate().AddConstant(t.lowerBounds[i-1]))
		}
	}
	return bounds
}
