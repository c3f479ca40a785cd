package check

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check/internal/linear"
)

// addConservedSums adds each sum of vars that the spec's updates leave unchanged, such as
// free + held + sold, alone and less each param. They are candidates: the search proves their bounds.
func (d *packDomain) addConservedSums(s *spec.Spec) {
	var params, sums []linear.Form
	initialValues := slices.Clone(d.identity)
	for i, member := range d.members[:d.storedCount] {
		if member.Role == spec.Param {
			params = append(params, d.identity[i])
			continue
		}
		sums, initialValues[i] = append(sums, d.identity[i]), linear.NewConstant(len(d.members), int64(member.Default))
	}
	for _, rule := range s.Rules {
		sums = d.filterConserved(sums, rule.Do)
	}
	for _, state := range s.States {
		sums = d.filterConserved(d.filterConserved(sums, state.Entry), state.Exit)
	}
	for _, sum := range sums {
		if len(sum.ListVariables()) < 2 {
			continue
		}
		candidates := []linear.Form{sum.AddConstant(-sum.Substitute(initialValues).Constant)}
		for _, param := range params {
			candidates = append(candidates, sum.AddMultiple(-1, param))
		}
		for _, candidate := range candidates {
			d.addConstraint(candidate, false)
			d.addConstraint(candidate.Negate(), false)
		}
	}
}

// filterConserved returns a basis of the combinations of sums that the statements leave unchanged.
// Statements that update no var from its own value initialize the vars, and are disregarded.
func (d *packDomain) filterConserved(sums []linear.Form, statements []*spec.Stmt) []linear.Form {
	values, isUpdate := slices.Clone(d.identity), false
	for _, statement := range statements {
		for _, use := range listAssignments(statement) {
			if index, isMember := d.indexes[use.target]; isMember && index < d.storedCount {
				values[index] = d.buildForm(use.value).Substitute(values)
				isUpdate = isUpdate || values[index].Coefficients[index] != 0
			}
		}
	}
	if !isUpdate {
		return sums
	}
	// Each coefficient of the change, and then its constant, must be zero.
	for term := range len(d.members) + 1 {
		sums = eliminateTerm(sums, func(sum linear.Form) int64 {
			change := sum.Substitute(values).AddMultiple(-1, sum)
			return append(change.Coefficients, change.Constant)[term]
		})
	}
	return sums
}

// eliminateTerm returns a basis of the combinations of sums for which the linear function getTerm is zero.
func eliminateTerm(sums []linear.Form, getTerm func(linear.Form) int64) (remaining []linear.Form) {
	pivotIndex := slices.IndexFunc(sums, func(sum linear.Form) bool { return getTerm(sum) != 0 })
	if pivotIndex < 0 {
		return sums
	}
	pivot := sums[pivotIndex]
	for i, sum := range sums {
		if i != pivotIndex {
			zero := linear.NewConstant(len(sum.Coefficients), 0)
			direction, _ := zero.AddMultiple(getTerm(pivot), sum).AddMultiple(-getTerm(sum), pivot).Split()
			remaining = append(remaining, direction)
		}
	}
	return remaining
}
