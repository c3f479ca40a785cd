package spec

import (
	"math"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/core"
)

// An Env is what an expression reads.
type Env struct {
	// Slots is the configuration, as [core.Chart] describes.
	Slots []uint16
	// Values is indexed by Decl.Slot.
	Values []int
	// Running is indexed by Event.Index: that of a timer, or of a task's Succeeded event.
	Running []bool
	// CallGuard returns the answer to a guard call.
	CallGuard func(call *Expr) bool
}

// IsActive reports whether state is in the configuration.
func (env *Env) IsActive(state *State) bool {
	atom := int(env.Slots[state.Slot])
	return state.Index <= atom && atom <= state.Last
}

// Eval computes the expression. Comparisons are exact, but a result that overflows int wraps; see [Expr.EvalSum].
func (e *Expr) Eval(env *Env) int {
	switch e.Op {
	case Const:
		return e.Value
	case Read:
		return env.Values[e.Decl.Slot]
	case InState:
		return boolToInt(env.IsActive(e.State))
	case IsRunning:
		return boolToInt(env.Running[e.Event.Index])
	case CallGuard:
		return boolToInt(env.CallGuard(e))
	case Not:
		return 1 - e.X.Eval(env)
	case And:
		return boolToInt(e.X.Holds(env) && e.Y.Holds(env))
	case Or:
		return boolToInt(e.X.Holds(env) || e.Y.Holds(env))
	}
	if e.Op.isComparison() && (e.X.isSum() || e.Y.isSum()) {
		return e.Op.Apply(e.Y.addTo(e.X.EvalSum(env), true, env).Sign(), 0)
	}
	return e.Op.Apply(e.X.Eval(env), e.Y.Eval(env))
}

// Holds reports whether a condition is true. A nil one is.
func (e *Expr) Holds(env *Env) bool { return e == nil || e.Eval(env) != 0 }

// EvalFor computes a value to store in target. The error is a [*machine.OverflowError] or a [*machine.RangeError].
func (e *Expr) EvalFor(target *Decl, env *Env) (int, error) {
	n, fits := e.EvalSum(env).Narrow()
	switch {
	case !fits:
		return 0, &machine.OverflowError{Name: target.GetFullName()}
	case !target.Type.AllowsValue(n):
		return 0, &machine.RangeError{Name: target.GetFullName(), Value: n, Lo: target.Type.Range.Lo, Hi: target.Type.Range.Hi}
	}
	return n, nil
}

// EvalSum computes the expression exactly.
func (e *Expr) EvalSum(env *Env) core.Sum { return e.addTo(core.Sum{}, false, env) }

func (e *Expr) addTo(sum core.Sum, negative bool, env *Env) core.Sum {
	e.VisitTerms(negative, func(term *Expr, negative bool) {
		if negative {
			sum = sum.Subtract(term.Eval(env))
		} else {
			sum = sum.Add(term.Eval(env))
		}
	})
	return sum
}

func (e *Expr) isSum() bool { return e.Op == Add || e.Op == Subtract }

// VisitTerms visits the operands of a sum from left to right, each with its sign.
func (e *Expr) VisitTerms(negative bool, visit func(term *Expr, negative bool)) {
	if !e.isSum() {
		visit(e, negative)
		return
	}
	e.X.VisitTerms(negative, visit)
	e.Y.VisitTerms(negative != (e.Op == Subtract), visit)
}

// MayOverflow reports whether the expression is a sum that, for some values of the
// declared types, does not fit the smallest int that Go has.
func (e *Expr) MayOverflow() bool {
	return e.isSum() && !e.IsAlwaysIn(Range{math.MinInt32, math.MaxInt32})
}

// IsAlwaysIn reports whether a number is in r for all values of the declared types.
func (e *Expr) IsAlwaysIn(r Range) bool {
	var bounds Range
	isBounded := true
	e.VisitTerms(false, func(term *Expr, negative bool) {
		values := term.Type.Range
		if term.Op == Const {
			values = Range{term.Value, term.Value}
		} else {
			isBounded = isBounded && term.Type.IsBounded()
		}
		if negative {
			values = Range{-values.Hi, -values.Lo}
		}
		bounds = Range{bounds.Lo + values.Lo, bounds.Hi + values.Hi}
	})
	return isBounded && r.Covers(bounds)
}
