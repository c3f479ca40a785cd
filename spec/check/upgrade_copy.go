package check

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// copyInto makes a shallow copy of original, and records it in copies.
func copyInto[T any](copies map[*T]*T, original *T) *T {
	copies[original] = new(*original)
	return copies[original]
}

func copyAllInto[T any](copies map[*T]*T, originals []*T) []*T {
	return mapItems(originals, func(original *T) *T { return copyInto(copies, original) })
}

func lookUpCopies[T any](copies map[*T]*T, originals []*T) []*T {
	return mapItems(originals, func(original *T) *T { return copies[original] })
}

// mapItems returns nil for no items.
func mapItems[T, U any](items []T, convert func(T) U) (converted []U) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// copyBehavior makes the copies of a version's declarations refer to each other, and not to the originals.
func (c *composition) copyBehavior(v *version) {
	for _, state := range slices.Concat([]*spec.State{v.spec.Root}, v.spec.States, v.spec.Histories) {
		c.copyState(v, state)
	}
	root := v.getRoot()
	root.Parent, root.IsEmbeddedRoot, c.model.Root.Children = c.model.Root, true, append(c.model.Root.Children, root)
	for _, action := range v.actions {
		action.Args = lookUpCopies(v.decls, action.Args)
	}
	for _, task := range v.tasks {
		task.Args, task.States = lookUpCopies(v.decls, task.Args), lookUpCopies(v.states, task.States)
		task.Succeeded, task.Failed = v.events[task.Succeeded], v.events[task.Failed]
	}
	for _, event := range v.events {
		event.Fields, event.Task, event.Completes = lookUpCopies(v.decls, event.Fields), v.tasks[event.Task], v.states[event.Completes]
		event.States, event.RepeatingStates = lookUpCopies(v.states, event.States), lookUpCopies(v.states, event.RepeatingStates)
		event.Fair, event.Check = v.copyExpr(event.Fair), v.copyExpr(event.Check)
		if event.IsFact() {
			event.Arrives = newOperation(spec.And, newStateTest(root), v.copyExpr(event.Arrives))
		}
		if v != c.current { // only the runs that stay in the current version must be fair
			event.Fair = nil
		}
	}
}

func (c *composition) copyState(v *version, original *spec.State) {
	copyStatements := func(statements []*spec.Stmt) []*spec.Stmt {
		return mapItems(statements, func(statement *spec.Stmt) *spec.Stmt { return c.recordStatement(v, v.copyStatement(statement)) })
	}
	state := v.states[original]
	state.Parent, state.Initial = v.states[state.Parent], lookUpCopies(v.states, state.Initial)
	state.Children, state.Histories = lookUpCopies(v.states, state.Children), lookUpCopies(v.states, state.Histories)
	state.Timers, state.Completion = lookUpCopies(v.events, state.Timers), v.events[state.Completion]
	state.Entry, state.Exit, state.Invocations = copyStatements(state.Entry), copyStatements(state.Exit), copyStatements(state.Invocations)
	for _, invocation := range original.Invocations {
		for i, argument := range invocation.Targets {
			if saved := v.savedArguments[argument]; saved != nil { // tasks start just after the entry statements
				state.Entry = append(state.Entry, c.recordStatement(v, newAssignment(saved, v.copyExpr(invocation.Values[i]))))
				state.Exit = append(state.Exit, newReset(saved))
			}
		}
	}
	state.Rules = mapItems(original.Rules, func(original *spec.Rule) *spec.Rule {
		rule := new(*original)
		rule.Index, rule.State, rule.Event = len(c.model.Rules), state, v.events[rule.Event]
		rule.If, rule.Do, rule.To = v.copyExpr(rule.If), copyStatements(rule.Do), lookUpCopies(v.states, rule.To)
		c.model.Rules, c.originalRules = append(c.model.Rules, rule), append(c.originalRules, original)
		return rule
	})
}

// recordStatement notes that a statement of the model runs under v, and returns it.
func (c *composition) recordStatement(v *version, statement *spec.Stmt) *spec.Stmt {
	c.earlierStatements[statement] = v != c.current
	return statement
}

func (v *version) copyStatement(s *spec.Stmt) *spec.Stmt {
	return &spec.Stmt{
		Pos: s.Pos, Action: v.actions[s.Action], Raises: v.events[s.Raises], Task: v.tasks[s.Task],
		Targets: lookUpCopies(v.decls, s.Targets), Values: mapItems(s.Values, v.copyExpr),
	}
}

func (v *version) copyExpr(original *spec.Expr) *spec.Expr {
	if original == nil {
		return nil
	}
	e := new(*original)
	e.X, e.Y, e.Decl, e.State, e.Event = v.copyExpr(e.X), v.copyExpr(e.Y), v.decls[e.Decl], v.states[e.State], v.events[e.Event]
	return e
}

// copyProperties returns v.properties in terms of the model.
func (v *version) copyProperties() []*spec.Property {
	triggers := v.spec.ListTriggers()
	copyObservation := func(o spec.Observation) spec.Observation {
		switch o.Kind {
		case spec.Received:
			o.Index = v.events[triggers[o.Index]].Index
		case spec.Called:
			o.Index = v.actions[v.spec.Actions[o.Index]].Index
		default:
			o.Index = v.states[v.spec.States[o.Index]].Index
		}
		return o
	}
	return mapItems(v.properties, func(original *spec.Property) *spec.Property {
		p := mapPatterns(original, func(pattern *spec.Pattern) *spec.Pattern {
			return &spec.Pattern{Text: pattern.Text, Any: mapItems(pattern.Any, copyObservation), While: v.copyExpr(pattern.While)}
		})
		p.Cond, p.Within = v.copyExpr(p.Cond), lookUpCopies(v.events, p.Within)
		return p
	})
}

// mapPatterns returns a copy of a property with each of its patterns converted.
func mapPatterns(original *spec.Property, convert func(*spec.Pattern) *spec.Pattern) *spec.Property {
	p := new(*original)
	for _, pattern := range []**spec.Pattern{&p.A, &p.B, &p.Reset} {
		if *pattern != nil {
			*pattern = convert(*pattern)
		}
	}
	return p
}

var boolType = spec.Type{Kind: spec.BoolKind, Range: spec.Range{Hi: 1}}

func newConstant(t spec.Type, value int) *spec.Expr {
	return &spec.Expr{Op: spec.Const, Type: t, Value: value}
}

func newStateTest(state *spec.State) *spec.Expr {
	return &spec.Expr{Op: spec.InState, Type: boolType, State: state}
}

// newOperation returns a comparison, a conjunction or a disjunction.
func newOperation(op spec.Op, x, y *spec.Expr) *spec.Expr {
	return &spec.Expr{Op: op, Type: boolType, X: x, Y: y}
}

func newDisjunction(terms []*spec.Expr) *spec.Expr {
	disjunction := newConstant(boolType, 0)
	for _, term := range terms {
		disjunction = newOperation(spec.Or, disjunction, term)
	}
	return disjunction.Simplify(nil)
}

func newAssignment(target *spec.Decl, value *spec.Expr) *spec.Stmt {
	return &spec.Stmt{Pos: target.Pos, Targets: []*spec.Decl{target}, Values: []*spec.Expr{value}}
}

func newReset(d *spec.Decl) *spec.Stmt { return newAssignment(d, newConstant(d.Type, d.Default)) }
