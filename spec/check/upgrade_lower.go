package check

import (
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// An upgrade is the step that restores an instance of one version as another. Its
// configuration comes from the migration at search time, and the rest is lowered here.
type upgrade struct {
	spec.Migration
	source, target *version
	// event names the step in the inputs of a counterexample.
	event *spec.Event

	// values sets the params and vars.
	values []guardedStatement
	// resumptions and starts set the arguments of a running task and a new one, by its invocation in To.
	resumptions, starts map[*spec.Stmt][]guardedStatement
	// cleanup resets what only the source has, so that equal states of the target are one node.
	cleanup []guardedStatement
	// stability and invariants refuse a state that the target cannot rest in.
	stability, invariants []guardedStatement

	// unproved has the changes of type that depend on Go types.
	unproved []Diagnostic
}

// A guardedStatement runs if its condition, which may be nil, holds. A statement with no target refuses the instance.
type guardedStatement struct {
	condition *spec.Expr
	*spec.Stmt
}

func newRefusal(condition *spec.Expr, pos spec.Pos) guardedStatement {
	return guardedStatement{condition, &spec.Stmt{Pos: pos}}
}

func newUpgrade(source, target *version, targetIndex int) *upgrade {
	return &upgrade{
		Migration: spec.Migration{From: source.spec, To: target.spec}, source: source, target: target,
		event:       &spec.Event{Name: fmt.Sprint("upgrade to version ", targetIndex)},
		resumptions: map[*spec.Stmt][]guardedStatement{}, starts: map[*spec.Stmt][]guardedStatement{},
	}
}

func (c *composition) lowerUpgrade(u *upgrade) {
	u.lowerValues()
	for _, task := range u.To.Tasks {
		for _, invocation := range task.ListInvocations() {
			u.lowerInvocation(invocation)
		}
	}
	for _, table := range u.To.Program.Eventless.Tables {
		for _, cell := range table.Cells {
			isEnabled := newOperation(spec.And, newStateTest(cell.Atom), cell.BuildDisabled().Negate())
			u.stability = append(u.stability, newRefusal(u.target.copyExpr(isEnabled), cell.Atom.Pos))
		}
	}
	for _, p := range u.To.Properties {
		if p.Form == spec.Always {
			u.invariants = append(u.invariants, newRefusal(u.target.copyExpr(p.Cond.Negate()), p.Pos))
		}
	}
	for _, statement := range u.listStatements() {
		c.recordStatement(u.target, statement.Stmt)
	}
}

func (u *upgrade) lowerValues() {
	isShared := map[*spec.Decl]bool{}
	for _, d := range slices.Concat(u.To.Params, u.To.Vars) {
		storage, source := u.target.decls[d], u.FindSourceDecl(d)
		switch isShared[storage] = true; {
		case source == nil:
			u.values = append(u.values, guardedStatement{nil, newAssignment(storage, newConstant(d.Type, d.Default))})
		case u.source.decls[source] != storage:
			u.values = append(u.values, u.lowerConversion(source, d, u.source.decls[source], storage)...)
		}
	}
	for _, d := range u.From.Decls {
		for _, storage := range []*spec.Decl{u.source.decls[d], u.source.savedArguments[d]} {
			if storage != nil && storage.Role == spec.Var && !isShared[storage] {
				u.cleanup = append(u.cleanup, guardedStatement{nil, newReset(storage)})
			}
		}
	}
}

func (u *upgrade) lowerInvocation(invocation *spec.Stmt) {
	for i, argument := range invocation.Targets {
		storage := u.target.decls[argument]
		if saved := u.target.savedArguments[argument]; saved != nil {
			storage = saved
		}
		evaluation := guardedStatement{nil, newAssignment(storage, u.target.copyExpr(invocation.Values[i]))}
		evaluation.Pos, u.starts[invocation] = invocation.Pos, append(u.starts[invocation], evaluation)
		source, mayBeEvaluated := u.FindSourceArgument(invocation, i)
		if source != nil && (u.source.savedArguments[source] != nil || source.Type.Kind == spec.OpaqueKind) {
			u.resumptions[invocation] = append(u.resumptions[invocation], u.lowerConversion(source, argument, u.source.savedArguments[source], storage)...)
		}
		if mayBeEvaluated {
			u.resumptions[invocation] = append(u.resumptions[invocation], evaluation)
		}
	}
}

// lowerConversion does what [spec.Decl.ConvertValue] does, on the model's storage for source and target.
func (u *upgrade) lowerConversion(source, target, sourceStorage, targetStorage *spec.Decl) (statements []guardedStatement) {
	switch source.Type.GetCompatibility(target.Type) {
	case spec.Incompatible:
		return []guardedStatement{newRefusal(nil, target.Pos)}
	case spec.Unknown:
		u.unproved = append(u.unproved, newDiagnostic(target.Pos,
			"%s `%s` is stored as %s, and loads only if that JSON is a %s", target.Role, target.GetFullName(), source.Type, target.Type))
	}
	if target.Type.Kind == spec.OpaqueKind {
		return nil
	}
	// A copy needs no test, so a value that nothing else tests stays out of the search.
	if target.Type.Kind != spec.EnumKind || hasPrefix(target.Type.Enum.Values, source.Type.Enum.Values) {
		assignment := newAssignment(targetStorage, newRead(sourceStorage))
		assignment.Pos = target.Pos
		return []guardedStatement{{nil, assignment}}
	}
	for value := range source.Type.Enum.Values {
		statement := newRefusal(newValueTest(newRead(sourceStorage), value), target.Pos)
		if converted, err := target.ConvertValue(source, value); err == nil {
			statement.Stmt = newAssignment(targetStorage, newConstant(target.Type, converted))
		}
		statements = append(statements, statement)
	}
	return statements
}

func hasPrefix(list, prefix []string) bool {
	return len(list) >= len(prefix) && slices.Equal(list[:len(prefix)], prefix)
}

func (u *upgrade) listStatements() []guardedStatement {
	statements := slices.Concat(u.values, u.cleanup, u.stability, u.invariants)
	for _, task := range u.To.Tasks {
		for _, invocation := range task.ListInvocations() {
			statements = slices.Concat(statements, u.resumptions[invocation], u.starts[invocation])
		}
	}
	return statements
}

// buildDataFlow returns that of the model, with what its upgrades and earlier versions read and write.
func (c *composition) buildDataFlow() *dataFlow {
	flow := newDataFlow(c.model)
	flow.composition = c
	for _, v := range c.versions[:len(c.versions)-1] {
		for _, p := range v.copyProperties() {
			for _, pattern := range p.ListPatterns() {
				flow.conditions = append(flow.conditions, pattern.While)
			}
		}
		// The prover takes its templates from conditions, and may need those that prove the earlier version alone.
		for _, p := range v.spec.Properties {
			if p.Form == spec.Always {
				flow.conditions = append(flow.conditions, v.copyExpr(p.Cond))
			}
		}
		for _, u := range v.upgrades {
			for _, statement := range u.listStatements() {
				flow.conditions, flow.assignments = append(flow.conditions, statement.condition), append(flow.assignments, listAssignments(statement.Stmt)...)
			}
		}
	}
	return flow
}
