package linear

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func (f Form) evaluate(point []int64) int64 {
	sum := f.Constant
	for i, coefficient := range f.Coefficients {
		sum += coefficient * point[i]
	}
	return sum
}

const (
	variableCount = 3
	radius        = 5
)

func listSolutions(constraints []Form) (solutions [][]int64) {
	const side = 2*radius + 1
	for n := range int64(side * side * side) {
		point := []int64{n%side - radius, n/side%side - radius, n/side/side - radius}
		if !slices.ContainsFunc(constraints, func(f Form) bool { return f.evaluate(point) > 0 }) {
			solutions = append(solutions, point)
		}
	}
	return solutions
}

func listBoxConstraints() (constraints []Form) {
	for i := range variableCount {
		v := NewVariable(variableCount, i)
		constraints = append(constraints, v.AddConstant(-radius), v.Negate().AddConstant(-radius))
	}
	return constraints
}

// With difference constraints every vertex is an integer point, so the solver must be exact.
func TestSolverAgainstEnumeration(t *testing.T) {
	generalForms := rapid.Custom(func(t *rapid.T) Form {
		return Form{rapid.SliceOfN(rapid.Int64Range(-3, 3), variableCount, variableCount).Draw(t, "coefficients"), rapid.Int64Range(-8, 8).Draw(t, "constant")}
	})
	differenceForms := rapid.Custom(func(t *rapid.T) Form {
		drawVariable := func() Form { return NewVariable(variableCount, rapid.IntRange(0, variableCount-1).Draw(t, "variable")) }
		return drawVariable().AddMultiple(-1, drawVariable()).AddConstant(rapid.Int64Range(-6, 6).Draw(t, "constant"))
	})
	rapid.Check(t, func(t *rapid.T) {
		isExact, forms := rapid.Bool().Draw(t, "exact"), generalForms
		if isExact {
			forms = differenceForms
		}
		constraints := append(rapid.SliceOfN(forms, 0, 6).Draw(t, "constraints"), listBoxConstraints()...)
		solutions, solver := listSolutions(constraints), NewSolver(variableCount, constraints)
		if solver == nil && solutions != nil || isExact && solver != nil && solutions == nil {
			t.Fatalf("feasible is %t, with %d solutions", solver != nil, len(solutions))
		}
		if solutions == nil {
			return
		}
		for _, objective := range rapid.SliceOfN(generalForms, 1, 5).Draw(t, "objectives") {
			expected := objective.evaluate(slices.MaxFunc(solutions, func(a, b []int64) int { return int(objective.evaluate(a) - objective.evaluate(b)) }))
			if actual, isBounded := solver.Maximize(objective); !isBounded || actual < expected || isExact && actual != expected {
				t.Fatalf("the maximum of %v is %d (bounded: %t), expected %d", objective, actual, isBounded, expected)
			}
		}
	})
}

func TestUnboundedObjectives(t *testing.T) {
	x, y, z := NewVariable(3, 0), NewVariable(3, 1), NewVariable(3, 2)
	solver := NewSolver(3, []Form{x.AddMultiple(-1, y), x.Negate()}) // 0 <= x <= y
	for _, unbounded := range []Form{x, y, z, z.Negate(), y.AddMultiple(-1, x)} {
		if bound, isBounded := solver.Maximize(unbounded); isBounded {
			t.Errorf("%v has the maximum %d, expected none", unbounded, bound)
		}
	}
	if bound, isBounded := solver.Minimize(y.AddMultiple(1, x)); !isBounded || bound != 0 {
		t.Errorf("the minimum of x + y is %d (bounded: %t), expected 0", bound, isBounded)
	}
}

func TestOverflowPanics(t *testing.T) {
	defer func() {
		if recover() != (Overflow{}) {
			t.Error("the product did not panic with Overflow")
		}
	}()
	NewConstant(0, 0).AddMultiple(1<<40, NewConstant(0, 1<<40))
}
