package check

import (
	"math"

	"github.com/ordain-go/ordain/machine/core"
	"github.com/ordain-go/ordain/spec"
)

// A frame is the machine in the middle of a step. Expressions and statements
// are compiled to closures that work on its key without unpacking it.
type frame struct {
	key   key
	temps []int // event fields and action arguments, by Decl.Slot
	// raisedValues has the fields of the event being raised, by Decl.Slot.
	raisedValues  []int
	raised        core.RaisedQueue[[]int]
	answers       answerSearch
	paths         []*path // by packDomain.index
	startedTimers []bool  // by Event.Slot
	tookCase      []bool  // by program.caseIndexes
	marks         marks
	// violation is set by the statement that ends a step. It is empty unless a value left its declared range.
	violation rangeViolation
	// leftScope is set once the search has not followed a step that a running machine would take.
	leftScope bool
}

type (
	condition func(*frame) bool
	number    func(*frame) int
)

// holds is true of a nil condition.
func (c condition) holds(f *frame) bool { return c == nil || c(f) }

// compileOptional compiles a condition, or returns nil for one that is always true.
func (p *program) compileOptional(e *spec.Expr) condition {
	if e.IsTrue() {
		return nil
	}
	return p.compileCondition(e)
}

func (p *program) compileCondition(e *spec.Expr) condition {
	switch e.Op {
	case spec.Const:
		value := e.Value != 0
		return func(*frame) bool { return value }
	case spec.InState:
		return p.slotFields[e.State.Slot].compileRangeTest(e.State.Index, e.State.Last, true)
	case spec.IsRunning:
		return p.getRunningField(e.Event).compileRangeTest(1, 1, true)
	case spec.CallGuard:
		return func(f *frame) bool { return f.answers.getAnswer(e) }
	case spec.Read:
		return p.compileComparison(e, spec.NotEqual, 0)
	case spec.Not:
		if e.X.Op == spec.Read {
			return p.compileComparison(e.X, spec.Equal, 0)
		}
		x := p.compileCondition(e.X)
		return func(f *frame) bool { return !x(f) }
	case spec.And:
		x, y := p.compileCondition(e.X), p.compileCondition(e.Y)
		return func(f *frame) bool { return x(f) && y(f) }
	case spec.Or:
		x, y := p.compileCondition(e.X), p.compileCondition(e.Y)
		return func(f *frame) bool { return x(f) || y(f) }
	}
	if d := p.abstraction.findDomain(e); d != nil && isNumericComparison(e) {
		return d.compileComparison(e)
	}
	if e.Y.Op == spec.Const {
		return p.compileComparison(e.X, e.Op, e.Y.Value)
	}
	op, x, y := e.Op, p.compileNumber(e.X), p.compileNumber(e.Y)
	return func(f *frame) bool { return op.Apply(x(f), y(f)) != 0 }
}

func (p *program) compileComparison(e *spec.Expr, op spec.Op, n int) condition {
	field, isStored := p.declFields[e.Decl]
	if !isStored {
		x := p.compileNumber(e)
		return func(f *frame) bool { return op.Apply(x(f), n) != 0 }
	}
	switch op {
	case spec.Equal, spec.NotEqual:
		return field.compileRangeTest(n, n, op == spec.Equal)
	case spec.LessEqual, spec.Greater:
		return field.compileRangeTest(math.MinInt, n, op == spec.LessEqual)
	default:
		return field.compileRangeTest(n, math.MaxInt, op == spec.GreaterEqual)
	}
}

// compileRangeTest tests whether the value is in lo..hi, or, unless inside, outside it.
func (field bitField) compileRangeTest(lo, hi int, inside bool) condition {
	span := uint(hi - lo)
	return func(f *frame) bool { return (uint(field.get(f.key)-lo) <= span) == inside }
}

func (p *program) compileNumber(e *spec.Expr) number {
	switch e.Op {
	case spec.Const:
		value := e.Value
		return func(*frame) int { return value }
	case spec.Read:
		if field, isStored := p.declFields[e.Decl]; isStored {
			return func(f *frame) int { return field.get(f.key) }
		}
		slot := e.Decl.Slot
		return func(f *frame) int { return f.temps[slot] }
	case spec.Add, spec.Subtract:
		if field, isStored := p.declFields[e.X.Decl]; isStored && e.Y.Op == spec.Const {
			field.lo = e.Op.Apply(field.lo, e.Y.Value)
			return func(f *frame) int { return field.get(f.key) }
		}
		op, x, y := e.Op, p.compileNumber(e.X), p.compileNumber(e.Y)
		return func(f *frame) int { return op.Apply(x(f), y(f)) }
	}
	c := p.compileCondition(e)
	return func(f *frame) int {
		if c(f) {
			return 1
		}
		return 0
	}
}
