package linear

import "slices"

// A Solver answers questions about a conjunction of constraints, by the simplex
// method with exact fractions and Bland's rule. It solves over the rationals, so
// it may find a system feasible, or a maximum larger, where integers would not.
//
// Each constraint has a slack variable, which must not be negative. Variables
// are numbered with the caller's first, then the slacks.
type Solver struct {
	variableCount int
	rows          []row
	columns       []int // the variable of each column, whose value is zero
}

// A row states that denominator * variable equals the form, over the columns.
type row struct {
	Form
	denominator int64
	variable    int
}

// NewSolver returns a solver for constraints, or nil if they have no solution.
func NewSolver(variableCount int, constraints []Form) *Solver {
	s := &Solver{variableCount: variableCount, rows: make([]row, len(constraints), len(constraints)+1)}
	for i, constraint := range constraints {
		s.rows[i] = row{constraint.Tighten().Negate(), 1, variableCount + i}
	}
	// An unrestricted variable that stays in a column then has no term in any slack's row.
	for column := range variableCount {
		s.columns = append(s.columns, column)
	}
	for column := range variableCount {
		if i := slices.IndexFunc(s.rows, func(r row) bool { return s.isSlack(r.variable) && r.Coefficients[column] != 0 }); i >= 0 {
			s.pivot(i, column)
		}
	}
	for {
		violated := -1
		for i, r := range s.rows {
			if s.isSlack(r.variable) && r.Constant < 0 && (violated < 0 || r.variable < s.rows[violated].variable) {
				violated = i
			}
		}
		if violated < 0 {
			return s
		}
		column := s.findIncreasingColumn(&s.rows[violated])
		if column < 0 {
			return nil
		}
		s.pivot(violated, column)
	}
}

func (s *Solver) isSlack(variable int) bool { return variable >= s.variableCount }

// findIncreasingColumn returns the column of the lowest variable that increases r, or -1.
func (s *Solver) findIncreasingColumn(r *row) int {
	best := -1
	for column, coefficient := range r.Coefficients {
		if coefficient > 0 && (best < 0 || s.columns[column] < s.columns[best]) {
			best = column
		}
	}
	return best
}

// Maximize returns an upper bound of f over the integer solutions, and false if it finds none.
func (s *Solver) Maximize(f Form) (bound int64, isBounded bool) {
	if f.IsConstant() {
		return f.Constant, true
	}
	last := len(s.rows)
	s.rows = append(s.rows, s.buildObjective(f))
	defer func() { s.rows = s.rows[:last] }()
	objective := &s.rows[last]
	for column, coefficient := range objective.Coefficients {
		if coefficient != 0 && !s.isSlack(s.columns[column]) {
			return 0, false
		}
	}
	for {
		column := s.findIncreasingColumn(objective)
		if column < 0 {
			return divideFloor(objective.Constant, objective.denominator), true
		}
		limiting := s.findLimitingRow(column)
		if limiting < 0 {
			return 0, false
		}
		s.pivot(limiting, column)
	}
}

// Minimize returns a lower bound of f over the integer solutions, and false if it finds none.
func (s *Solver) Minimize(f Form) (bound int64, isBounded bool) {
	bound, isBounded = s.Maximize(f.Negate())
	return -bound, isBounded
}

// buildObjective returns f over the columns.
func (s *Solver) buildObjective(f Form) row {
	objective := row{NewConstant(s.variableCount, f.Constant), 1, -1}
	for column, variable := range s.columns {
		if !s.isSlack(variable) {
			objective.Coefficients[column] = f.Coefficients[variable]
		}
	}
	for i := range s.rows {
		if r := &s.rows[i]; !s.isSlack(r.variable) && f.Coefficients[r.variable] != 0 {
			objective.addMultiple(multiply(f.Coefficients[r.variable], objective.denominator), r)
		}
	}
	return objective
}

// findLimitingRow returns the row of the slack that first reaches zero as the column increases, or -1.
func (s *Solver) findLimitingRow(column int) int {
	best := -1
	for i, r := range s.rows {
		if !s.isSlack(r.variable) || r.Coefficients[column] >= 0 {
			continue
		}
		if best >= 0 {
			other := s.rows[best]
			ratio, otherRatio := multiply(r.Constant, -other.Coefficients[column]), multiply(other.Constant, -r.Coefficients[column])
			if ratio > otherRatio || ratio == otherRatio && r.variable > other.variable {
				continue
			}
		}
		best = i
	}
	return best
}

// pivot exchanges the variables of a row and a column.
func (s *Solver) pivot(index, column int) {
	r := &s.rows[index]
	r.variable, s.columns[column] = s.columns[column], r.variable
	r.denominator, r.Coefficients[column] = -r.Coefficients[column], -r.denominator
	if r.denominator < 0 {
		r.divide(-1)
	}
	for i := range s.rows {
		if other := &s.rows[i]; i != index && other.Coefficients[column] != 0 {
			factor := other.Coefficients[column]
			other.Coefficients[column] = 0
			other.addMultiple(factor, r)
		}
	}
}

// addMultiple adds factor times the variable of other to the right-hand side of r.
func (r *row) addMultiple(factor int64, other *row) {
	r.denominator = multiply(r.denominator, other.denominator)
	r.Constant = add(multiply(r.Constant, other.denominator), multiply(factor, other.Constant))
	for i, coefficient := range other.Coefficients {
		r.Coefficients[i] = add(multiply(r.Coefficients[i], other.denominator), multiply(factor, coefficient))
	}
	divisor := r.denominator
	for i := 0; i < len(r.Coefficients) && divisor > 1; i++ {
		divisor = computeGCD(divisor, r.Coefficients[i])
	}
	if divisor > 1 {
		r.divide(computeGCD(divisor, r.Constant))
	}
}

func (r *row) divide(divisor int64) {
	r.denominator, r.Constant = r.denominator/divisor, r.Constant/divisor
	for i := range r.Coefficients {
		r.Coefficients[i] /= divisor
	}
}
