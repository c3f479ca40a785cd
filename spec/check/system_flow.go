package check

import (
	"maps"
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// A systemAnalysis is the [analysis] of a whole system, in which values also flow through links.
// It is over copies of the declarations, whose slots are unique in the system.
type systemAnalysis struct {
	*analysis
	system *spec.System
	copies map[*spec.Decl]*spec.Decl
	// origins gives what each copy of a group's declaration stands for.
	origins map[*spec.Decl]declOrigin
	// routeIndexes has a declaration for the MemberIndex of each link that has one.
	routeIndexes map[*spec.Decl]*spec.Link
}

type declOrigin struct {
	group *spec.Group
	decl  *spec.Decl
}

func analyzeSystem(system *spec.System) *systemAnalysis {
	a := &systemAnalysis{
		system: system, copies: map[*spec.Decl]*spec.Decl{}, origins: map[*spec.Decl]declOrigin{}, routeIndexes: map[*spec.Decl]*spec.Link{},
	}
	flow := &dataFlow{spec: &spec.Spec{}}
	for _, group := range system.Groups {
		a.addGroup(flow, group)
	}
	for _, link := range system.Links {
		a.addLink(flow, link)
	}
	for _, p := range system.Properties {
		flow.conditions = append(flow.conditions, a.expandTerms(flow, p.Cond))
		for _, pattern := range p.ListPatterns() {
			flow.conditions = append(flow.conditions, a.expandTerms(flow, pattern.While))
		}
	}
	isTransient := func(d *spec.Decl) int { return countIf(d.Role == spec.Argument) }
	slices.SortStableFunc(flow.spec.Decls, func(a, b *spec.Decl) int { return isTransient(a) - isTransient(b) })
	for slot, d := range flow.spec.Decls {
		d.Slot = slot
	}
	a.analysis = analyzeFlow(flow)
	// With no abstraction to prove the rest, a var is followed through its whole range.
	maps.DeleteFunc(a.wideRanges, func(d *spec.Decl, _ bool) bool { return d.Role == spec.Var })
	return a
}

// addDecl adds a copy of d. To the analysis, a param is any value that the environment chooses.
func (flow *dataFlow) addDecl(d spec.Decl, role spec.Role) *spec.Decl {
	if d.Role, flow.spec.Decls = role, append(flow.spec.Decls, &d); role == spec.Var {
		flow.spec.Vars = append(flow.spec.Vars, &d)
	}
	return &d
}

func (a *systemAnalysis) addGroup(flow *dataFlow, group *spec.Group) {
	for _, d := range append(slices.Clip(group.Spec.Decls), group.Sender) {
		role := spec.Argument
		switch {
		case d.Role == spec.Param && group.FindFixedParam(d) != nil:
			continue
		case d.Role == spec.Var || d == group.Sender:
			role = spec.Var
		case a.isChosenByEnvironment(group, d):
			role = spec.Param
		}
		a.copies[d] = flow.addDecl(*d, role)
		a.origins[a.copies[d]] = declOrigin{group, d}
	}
	local := newDataFlow(group.Spec)
	for _, use := range local.assignments {
		flow.assignments = append(flow.assignments, assignment{use.statement, a.copies[use.target], a.copyExpr(group, use.value)})
	}
	for _, condition := range local.conditions {
		flow.conditions = append(flow.conditions, a.copyExpr(group, condition))
	}
	for _, event := range listUnlinkedEvents(group) {
		flow.eventChecks = append(flow.eventChecks, a.copyExpr(group, event.Check))
	}
}

func (a *systemAnalysis) isChosenByEnvironment(group *spec.Group, d *spec.Decl) bool {
	if d.Role == spec.Field {
		event := group.Spec.FindEvent(d.Owner)
		return !event.Internal && !group.IsLinked(event)
	}
	leavesFree := func(l *spec.Link) bool { return l.IsStart() && l.To == group && !slices.Contains(l.Targets, d) }
	return d.Role == spec.Param && (!group.IsStartedByLink || slices.ContainsFunc(a.system.Links, leavesFree))
}

// copyExpr returns an expression of a group's spec over the copies, with constants for fixed params.
func (a *systemAnalysis) copyExpr(group *spec.Group, e *spec.Expr) *spec.Expr {
	return e.ReplaceOperands(func(operand *spec.Expr) *spec.Expr {
		switch {
		case operand.Op != spec.Read:
			return operand
		case a.copies[operand.Decl] == nil:
			return &spec.Expr{Op: spec.Const, Type: operand.Type, Value: group.FindFixedParam(operand.Decl).Default}
		}
		return newRead(a.copies[operand.Decl])
	})
}

func newRead(d *spec.Decl) *spec.Expr { return &spec.Expr{Op: spec.Read, Type: d.Type, Decl: d} }

func (a *systemAnalysis) addLink(flow *dataFlow, link *spec.Link) {
	addAssignment := func(target *spec.Decl, value *spec.Expr) {
		statement := &spec.Stmt{Pos: link.Pos, Targets: []*spec.Decl{target}, Values: []*spec.Expr{value}}
		flow.assignments = append(flow.assignments, assignment{statement, target, a.copyExpr(link.From, value)})
	}
	for i, target := range link.Targets {
		addAssignment(a.copies[target], link.Values[i])
	}
	if link.Route == spec.RouteIndex {
		index := flow.addDecl(spec.Decl{Name: "index", Type: link.To.Sender.Type}, spec.Argument)
		a.routeIndexes[index] = link
		addAssignment(index, link.MemberIndex)
		// Each index has a different effect, so no value can represent another.
		flow.conditions = append(flow.conditions, &spec.Expr{Op: spec.Equal, X: newRead(index), Y: newRead(index)})
	}
}

// expandTerms returns a condition of a system's property over the copies.
func (a *systemAnalysis) expandTerms(flow *dataFlow, condition *spec.Expr) *spec.Expr {
	return condition.ReplaceOperands(func(operand *spec.Expr) *spec.Expr {
		term := a.system.Terms[operand.Decl.Slot]
		if term.Counted == nil {
			return a.copyExpr(term.Group, term.Value)
		}
		counted := a.expandTerms(flow, term.Counted)
		flow.conditions = append(flow.conditions, counted)
		return newRead(flow.addDecl(*term.Decl, spec.Var))
	})
}

// A systemScope says which values one search of a system covers. Its methods take the groups' own declarations.
type systemScope struct {
	*systemAnalysis
	system *spec.System // with the properties to decide
	values *searchScope
}

func (s systemScope) isTracked(d *spec.Decl) bool {
	return s.copies[d] != nil && s.values.tracked[s.copies[d].Slot]
}

func (s systemScope) filterTracked(decls []*spec.Decl) []*spec.Decl {
	return slices.DeleteFunc(slices.Clone(decls), func(d *spec.Decl) bool { return !s.isTracked(d) })
}

// listBounds names the declarations that kept the first search from covering every value.
func (a *systemAnalysis) listBounds() (bounds []Diagnostic) {
	for _, d := range a.newCheckScope().filterTracked(a.spec.Decls) {
		if origin := a.origins[d]; a.isNarrowed(d) {
			bounds = append(bounds, describeNarrowing(origin.decl))
		}
	}
	for _, group := range a.system.Groups {
		bounds = append(bounds, describeEventChecks(listUnlinkedEvents(group))...)
	}
	return bounds
}
