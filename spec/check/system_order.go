package check

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// findIndependenceCandidates lists the instances for which visitIndependentSteps can ever succeed.
func (x *systemSearch) findIndependenceCandidates() {
	canEnd := func(g *spec.Group) bool {
		return !g.IsStartedByLink && slices.ContainsFunc(g.Spec.States, (*spec.State).IsTerminal)
	}
	hasVisibleTimer := map[*spec.Group]bool{}
	for _, p := range x.system.Properties {
		for _, timer := range p.Within {
			group := x.system.Timers[timer.Index].Group
			hasVisibleTimer[group] = hasVisibleTimer[group] || p.Own == nil
		}
	}
	for _, instance := range x.system.Instances {
		hasPermanentSender := slices.ContainsFunc(x.inbound[instance.Index], func(q inboundQueue) bool { return q.sender != instance && !canEnd(q.from) })
		if !instance.Group.IsStartedByLink && !hasVisibleTimer[instance.Group] && !hasPermanentSender {
			x.independenceCandidates = append(x.independenceCandidates, instance)
		}
	}
}

// visitIndependentSteps is the partial-order reduction. It visits the steps of only one
// instance, if they are an ample set, and reports whether it did. They are if
//   - every other sender to it has ended, so that no other instance can enable or overflow one of them,
//   - no property of the system can tell when they run, and
//   - one leads to a state that is not yet expanded, so that no cycle postpones the others forever.
//
// The reduced graph has a failure if the full one does, but perhaps not the shortest.
func (x *systemSearch) visitIndependentSteps(source vector, current node, visit func()) bool {
	if len(x.independenceCandidates) == 0 || len(x.findings) > 0 {
		return false
	}
	x.source = source
	clear(x.isRedundant)
	for _, instance := range x.independenceCandidates {
		if x.isAmple(instance, current) {
			x.hasPruned, x.visit = true, visit
			x.visitMoves(instance, x.takeMove)
			return true
		}
	}
	return false
}

func (x *systemSearch) isAmple(instance *spec.Instance, current node) bool {
	for _, queue := range x.inbound[instance.Index] {
		if queue.sender != instance && x.getLocalState(x.source, queue.sender).isLive {
			return false
		}
	}
	isInvisible, advances := true, false
	x.visitMoves(instance, func() { isInvisible = isInvisible && (x.move.step == nil || x.move.step.isInvisible) })
	x.visit = func() {
		if !advances && x.failure == "" && !x.isExcluded {
			x.canonicalize(x.next, false)
			target := x.states.findVector(x.next)
			advances = target == origin || target > current
		}
	}
	if isInvisible {
		x.visitMoves(instance, x.takeMove)
	}
	return advances
}
