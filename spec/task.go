package spec

import "slices"

// ListInvocations returns the statement that starts the task in each of its States.
func (t *Task) ListInvocations() (invocations []*Stmt) {
	for _, state := range t.States {
		invocations = append(invocations, findFirst(state.Invocations, func(invocation *Stmt) bool { return invocation.Task == t }))
	}
	return invocations
}

// ListSavedArguments returns the arguments that some invocation computes from a var or a
// state. A snapshot holds their values while the task runs.
func (t *Task) ListSavedArguments() (saved []*Decl) {
	invocations := t.ListInvocations()
	for i, argument := range t.Args {
		if slices.ContainsFunc(invocations, func(invocation *Stmt) bool { return !invocation.Values[i].IsFixed() }) {
			saved = append(saved, argument)
		}
	}
	return saved
}

// IsFixed reports whether e has the same value throughout an instance's life.
func (e *Expr) IsFixed() bool {
	switch {
	case e == nil || e.Op == Const:
		return true
	case e.Op == Read:
		return e.Decl.Role == Param
	}
	return e.X != nil && e.X.IsFixed() && e.Y.IsFixed()
}
