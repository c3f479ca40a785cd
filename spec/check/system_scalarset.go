package check

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// findSymmetry returns nil unless the system treats all members of a group alike.
//
// An index of a member, from `sender` or for a route, is allowed if it is a scalarset: one single
// instance holds it, and only copies it and tests it for equality.
func (x *systemSearch) findSymmetry(group *spec.Group) *symmetry {
	if len(group.Members) == 1 || x.isStartedInOrder(group) {
		return nil
	}
	s := &symmetry{group: group}
	for _, p := range x.packs {
		isIndex := func(d *spec.Decl) bool { return x.isIndexOf(group, d) }
		if slices.ContainsFunc(p.members, isIndex) && (!x.treatsIndexesAlike(group, p) || !x.addIndexVars(s, p)) {
			return nil
		}
	}
	// The default of an index var may name one member, so that the others cannot reach what it can.
	needsEachMember := func(p *spec.SystemProperty) bool { return p.Each == group && p.Own == nil && p.Form == spec.Reachable }
	if s.holder != nil && slices.ContainsFunc(x.system.Properties, needsEachMember) {
		return nil
	}
	return s
}

// isStartedInOrder reports whether one step can start all members of a group, which it does in the order of their indexes.
func (x *systemSearch) isStartedInOrder(group *spec.Group) bool {
	return slices.ContainsFunc(x.system.Links, func(l *spec.Link) bool { return l.IsStart() && l.To == group && l.Route == spec.RouteAll })
}

func (x *systemSearch) isIndexOf(group *spec.Group, d *spec.Decl) bool {
	link := x.routeIndexes[d]
	return x.isTracked(group.Sender) && d == x.copies[group.Sender] || link != nil && link.To == group
}

// treatsIndexesAlike reports whether no test or assignment in a pack tells one index from another.
func (x *systemSearch) treatsIndexesAlike(group *spec.Group, p *pack) bool {
	indexes := group.Sender.Type.Range
	for _, e := range p.comparisons {
		read, constant := e.X, e.Y
		if read.Op == spec.Const {
			read, constant = constant, read
		}
		isEquality := constant.Op == spec.Read && (e.Op == spec.Equal || e.Op == spec.NotEqual)
		isUniform := constant.Op == spec.Const && (!indexes.Contains(constant.Value) || isEndpointTestUniform(e, constant.Value, indexes))
		if read.Op != spec.Read || !isEquality && !isUniform {
			return false
		}
	}
	for _, use := range p.assignments {
		isCopy := use.value.Op == spec.Read && (!use.target.Type.IsBounded() || use.target.Type.Range.Covers(indexes))
		if !isCopy && (use.value.Op != spec.Const || indexes.Contains(use.value.Value)) {
			return false
		}
	}
	return true
}

// isEndpointTestUniform reports whether a comparison with a constant, such as `owner >= 0`, has one result for all indexes.
func isEndpointTestUniform(e *spec.Expr, constant int, indexes spec.Range) bool {
	evaluate := func(index int) int {
		if e.X.Op == spec.Const {
			return e.Op.Apply(constant, index)
		}
		return e.Op.Apply(index, constant)
	}
	return evaluate(indexes.Lo) == evaluate(constant) && evaluate(indexes.Hi) == evaluate(constant)
}

// addIndexVars adds the vars of a pack to s, and reports false unless only a single instance holds its values.
func (x *systemSearch) addIndexVars(s *symmetry, p *pack) bool {
	indexes := s.group.Sender.Type.Range
	for _, d := range p.members {
		if x.isIndexOf(s.group, d) {
			continue
		}
		origin := x.origins[d]
		if origin.group == nil || len(origin.group.Members) > 1 || origin.group.IsStartedByLink || d.Role == spec.Param || origin.decl == origin.group.Sender {
			return false
		}
		if s.holder != nil && s.holder.Group != origin.group || x.canBeQueued(origin) || d.Check != nil && !d.Check.Covers(indexes) {
			return false
		}
		if _, hasWindow := x.values.windows[d]; hasWindow && d.Check == nil && indexes.Hi > 2*windowRadius {
			x.values.windows[d] = window{Range: specIntegers} // it holds only indexes and constants
		}
		if s.holder = origin.group.Members[0]; d.Role == spec.Var {
			s.indexVars = append(s.indexVars, origin.decl)
		}
	}
	return true
}

// canBeQueued reports whether a field's value can wait in a queue, other than as the `sender` of that queue.
func (x *systemSearch) canBeQueued(field declOrigin) bool {
	return slices.ContainsFunc(x.system.Links, func(l *spec.Link) bool {
		if l.Event == nil || !slices.Contains(l.Event.Fields, field.decl) {
			return false
		}
		i := slices.Index(l.Targets, field.decl)
		return i < 0 || l.Values[i].Op != spec.Const && l.Values[i].Decl != l.From.Sender
	})
}
