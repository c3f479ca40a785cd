package spec

import "slices"

func newConstant(t Type, value int, pos Pos) *Expr {
	return &Expr{Op: Const, Type: t, Value: value, Pos: pos}
}

func newRunningTest(event *Event) *Expr {
	return &Expr{Op: IsRunning, Type: boolType, Pos: event.Pos, Event: event}
}

// newAnyActiveTest returns the condition that one of states is active.
func newAnyActiveTest(states []*State) *Expr {
	tests := make([]*Expr, len(states))
	for i, state := range states {
		tests[i] = &Expr{Op: InState, Type: boolType, Pos: state.Pos, State: state}
	}
	return combineConditions(Or, tests...)
}

// Simplify returns an equal expression with constants folded and repeated
// conditions dropped. Unless atom is nil, it is taken to be active.
func (e *Expr) Simplify(atom *State) *Expr {
	if e == nil {
		return nil
	}
	switch e.Op {
	case Const, Read, CallGuard:
		return e
	case InState:
		if atom == nil || !e.State.Contains(atom) && e.State.CanBeActiveWith(atom) {
			return e
		}
		return newConstant(boolType, boolToInt(e.State.Contains(atom)), e.Pos)
	case IsRunning:
		if task := e.Event.Task; atom != nil && task != nil && !slices.ContainsFunc(task.States, atom.CanBeActiveWith) {
			return newConstant(boolType, 0, e.Pos)
		}
		return e
	case Not:
		return negateSimplified(e.X.Simplify(atom))
	case And, Or:
		var terms []*Expr
		for _, term := range e.appendOperands(e.Op, nil) {
			terms = append(terms, term.Simplify(atom))
		}
		return combineConditions(e.Op, terms...)
	}
	op, x, y := e.Op, e.X.Simplify(atom), e.Y.Simplify(atom)
	if x.Op == Const && y.Op == Const {
		return newConstant(e.Type, op.Apply(x.Value, y.Value), e.Pos)
	}
	if op == Equal || op == NotEqual {
		if x.Op == Const {
			x, y = y, x
		}
		if y.Op == Const && y.Type.Kind == BoolKind {
			if (op == Equal) == y.IsTrue() {
				return x
			}
			return negateSimplified(x)
		}
	}
	return &Expr{Op: op, Type: e.Type, Pos: e.Pos, X: x, Y: y}
}

var negatedOps = map[Op]Op{
	Equal: NotEqual, NotEqual: Equal, Less: GreaterEqual, GreaterEqual: Less, Greater: LessEqual, LessEqual: Greater,
}

// Negate returns the simplified negation of a condition.
func (e *Expr) Negate() *Expr { return negateSimplified(e.Simplify(nil)) }

func negateSimplified(e *Expr) *Expr {
	switch {
	case e.Op == Const:
		return newConstant(boolType, 1-e.Value, e.Pos)
	case e.Op == Not:
		return e.X
	case e.Op.isComparison():
		return &Expr{Op: negatedOps[e.Op], Type: boolType, Pos: e.Pos, X: e.X, Y: e.Y}
	}
	return &Expr{Op: Not, Type: boolType, Pos: e.Pos, X: e}
}

// appendOperands appends the operands of a chain of one operator.
func (e *Expr) appendOperands(op Op, terms []*Expr) []*Expr {
	if e.Op != op {
		return append(terms, e)
	}
	return e.Y.appendOperands(op, e.X.appendOperands(op, terms))
}

// combineConditions joins simplified conditions with And or Or. A nil one is true.
func combineConditions(op Op, conditions ...*Expr) *Expr {
	var terms []*Expr
	for _, c := range conditions {
		if c == nil {
			c = newConstant(boolType, 1, Pos{})
		}
		terms = c.appendOperands(op, terms)
	}
	absorbing := newConstant(boolType, boolToInt(op == Or), Pos{})
	// `x == 1 and x == 2` is false, and `x != 1 or x != 2` is true.
	exclusive := map[Op]Op{And: Equal, Or: NotEqual}[op]

	var result *Expr
	seen, constrained := map[string]bool{}, map[string]bool{}
	for _, term := range terms {
		if term.Op == Const {
			if term.Value == absorbing.Value {
				return absorbing
			}
			continue
		}
		text := term.String()
		if seen[text] {
			continue
		}
		seen[text] = true
		if term.Op == exclusive && term.Y.Op == Const {
			if constrained[term.X.String()] {
				return absorbing
			}
			constrained[term.X.String()] = true
		}
		if result == nil {
			result = term
		} else {
			result = &Expr{Op: op, Type: boolType, Pos: result.Pos, X: result, Y: term}
		}
	}
	if result == nil {
		return negateSimplified(absorbing)
	}
	return result
}

// eliminateInputs returns a condition that reads no event field, calls no guard, and
// is true whenever some fields and answers could give the simplified condition e the value expected.
func (e *Expr) eliminateInputs(expected bool) *Expr {
	switch {
	case e == nil:
		return nil
	case e.Op == Not:
		return e.X.eliminateInputs(!expected)
	case e.Op == And || e.Op == Or:
		op := Or
		if (e.Op == And) == expected {
			op = And
		}
		return combineConditions(op, e.X.eliminateInputs(expected), e.Y.eliminateInputs(expected))
	case e.dependsOnInputs():
		return newConstant(boolType, 1, e.Pos)
	case expected:
		return e
	}
	return negateSimplified(e)
}

func (e *Expr) dependsOnInputs() bool {
	return e != nil && (e.Op == CallGuard || e.Op == Read && e.Decl.Role == Field || e.X.dependsOnInputs() || e.Y.dependsOnInputs())
}
