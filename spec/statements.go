package spec

import "iter"

// WalkStatements yields every statement of the spec.
func (s *Spec) WalkStatements() iter.Seq[*Stmt] {
	return func(yield func(*Stmt) bool) {
		var lists [][]*Stmt
		for _, state := range s.States {
			lists = append(lists, state.Entry, state.Exit, state.Invocations)
		}
		for _, rule := range s.Rules {
			lists = append(lists, rule.Do)
		}
		for _, list := range lists {
			for _, statement := range list {
				if !yield(statement) {
					return
				}
			}
		}
	}
}
