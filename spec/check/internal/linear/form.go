// Package linear has linear forms over the integers, and an exact solver for conjunctions of them.
package linear

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A Form is the sum of Constant and each variable times its coefficient.
// As a constraint, it states that this sum is at most zero.
type Form struct {
	Coefficients []int64
	Constant     int64
}

// Overflow is the panic value of an operation whose exact result does not fit 63 bits.
type Overflow struct{}

// NewConstant returns a form with no variable term.
func NewConstant(variableCount int, constant int64) Form {
	return Form{make([]int64, variableCount), constant}
}

// NewVariable returns the form of one variable.
func NewVariable(variableCount, variable int) Form {
	f := NewConstant(variableCount, 0)
	f.Coefficients[variable] = 1
	return f
}

// AddMultiple returns f + factor*other.
func (f Form) AddMultiple(factor int64, other Form) Form {
	sum := Form{slices.Clone(f.Coefficients), add(f.Constant, multiply(factor, other.Constant))}
	for i, coefficient := range other.Coefficients {
		sum.Coefficients[i] = add(sum.Coefficients[i], multiply(factor, coefficient))
	}
	return sum
}

// AddConstant returns f + n.
func (f Form) AddConstant(n int64) Form { return Form{f.Coefficients, add(f.Constant, n)} }

// Negate returns -f.
func (f Form) Negate() Form { return NewConstant(len(f.Coefficients), 0).AddMultiple(-1, f) }

// Complement returns the constraint that integers satisfy exactly when they violate f.
func (f Form) Complement() Form { return f.Negate().AddConstant(1) }

// Substitute returns f with values[i] in place of variable i.
func (f Form) Substitute(values []Form) Form {
	result := NewConstant(len(f.Coefficients), f.Constant)
	for i, coefficient := range f.Coefficients {
		if coefficient != 0 {
			result = result.AddMultiple(coefficient, values[i])
		}
	}
	return result
}

// ListVariables returns the variables whose coefficient is not zero.
func (f Form) ListVariables() (variables []int) {
	for i, coefficient := range f.Coefficients {
		if coefficient != 0 {
			variables = append(variables, i)
		}
	}
	return variables
}

// IsConstant reports whether every coefficient is zero.
func (f Form) IsConstant() bool {
	return !slices.ContainsFunc(f.Coefficients, func(coefficient int64) bool { return coefficient != 0 })
}

// Tighten returns the strongest constraint with the same integer solutions as f. Its coefficients have no common factor.
func (f Form) Tighten() Form {
	var divisor int64
	for _, coefficient := range f.Coefficients {
		divisor = computeGCD(divisor, coefficient)
	}
	if divisor <= 1 {
		return f
	}
	tight := Form{slices.Clone(f.Coefficients), -divideFloor(-f.Constant, divisor)}
	for i := range tight.Coefficients {
		tight.Coefficients[i] /= divisor
	}
	return tight
}

// Split returns the cut that the constraint f makes: it holds either for exactly the points
// with direction <= bound, or for exactly the others. The direction has no constant, no common
// factor and a positive first coefficient. f must not be constant.
func (f Form) Split() (direction Form, bound int64) {
	if f = f.Tighten(); f.Coefficients[f.ListVariables()[0]] < 0 {
		f = f.Complement()
	}
	return Form{Coefficients: f.Coefficients}, -f.Constant
}

// FormatKey returns a text that is equal for equal forms.
func (f Form) FormatKey() string {
	key := binary.AppendVarint(nil, f.Constant)
	for _, coefficient := range f.Coefficients {
		key = binary.AppendVarint(key, coefficient)
	}
	return string(key)
}

// maxMagnitude leaves room to add two values without wrapping.
const maxMagnitude = 1<<62 - 1

func getMagnitude(n int64) uint64 { return uint64(max(n, -n)) }

func add(a, b int64) int64 {
	if getMagnitude(a+b) > maxMagnitude {
		panic(Overflow{})
	}
	return a + b
}

func multiply(a, b int64) int64 {
	if high, low := bits.Mul64(getMagnitude(a), getMagnitude(b)); high != 0 || low > maxMagnitude {
		panic(Overflow{})
	}
	return a * b
}

// divideFloor rounds towards negative infinity. The divisor must be positive.
func divideFloor(dividend, divisor int64) int64 {
	if dividend%divisor < 0 {
		return dividend/divisor - 1
	}
	return dividend / divisor
}

func computeGCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}
