package check

import (
	"cmp"
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// A symmetry is a group whose members can be renamed without changing what can happen.
// The search keeps one state of those that differ only by such a renaming.
type symmetry struct {
	group *spec.Group
	// axes has each run of components with one for each member. The first ownAxisCount
	// belong to one member alone; the others are queues between the members of symmetries.
	axes         []axis
	ownAxisCount int

	// holder, if not nil, is a single instance whose indexVars hold indexes of members.
	holder      *spec.Instance
	indexVars   []*spec.Decl
	relabelings []*relabeling // by the holder's local state

	order     []int // of the members, as last sorted
	summaries []uint64
	scratch   []uint32
}

type axis struct{ first, stride int }

func (a axis) findComponent(member int) int { return a.first + member*a.stride }

// A relabeling is a local state of a holder with the members that it names renamed to 0, 1 and so on.
type relabeling struct {
	id      uint32
	members []int
}

// A permutation gives the new Instance.Index of each instance. Nil is the identity.
type permutation []int

func (p permutation) apply(instance int) int {
	if p == nil || instance < 0 {
		return instance
	}
	return p[instance]
}

func (p permutation) applyToPromise(original promise) promise {
	return promise{p.apply(original.instance), p.apply(original.sender), original.event}
}

// hasUniqueForm reports whether all renamings of a state have the same sorted form.
func (s *symmetry) hasUniqueForm() bool { return s.ownAxisCount == len(s.axes) }

func (x *systemSearch) findSymmetries(needsUniqueForm bool) {
	for _, group := range x.system.Groups {
		if s := x.findSymmetry(group); s != nil {
			x.symmetryOf[group.Index] = s
		}
	}
	for index, s := range x.symmetryOf {
		if s == nil {
			continue
		}
		if x.addAxes(s); needsUniqueForm && !s.hasUniqueForm() {
			x.symmetryOf[index] = nil
		} else {
			x.symmetries = append(x.symmetries, s)
		}
	}
}

func (x *systemSearch) addAxes(s *symmetry) {
	var shared []axis
	s.axes = []axis{{s.group.Members[0].Index, 1}}
	addQueues := func(peer *spec.Group, first, peerStride, stride int) {
		for member := range peer.Members {
			if queues := (axis{first + member*peerStride, stride}); x.symmetryOf[peer.Index] != nil {
				shared = append(shared, queues)
			} else {
				s.axes = append(s.axes, queues)
			}
		}
	}
	for _, t := range x.queues {
		if t.from == s.group {
			addQueues(t.to, t.firstComponent, 1, len(t.to.Members))
		}
		if t.to == s.group {
			addQueues(t.from, t.firstComponent, len(t.to.Members), 1)
		}
	}
	for i, clause := range x.evaluator.Clauses {
		if clause.Member == s.group.Members[0] {
			s.axes = append(s.axes, axis{x.firstClause + i, 1 + len(clause.Clause.Property.Within)})
		}
	}
	count := len(s.group.Members)
	s.ownAxisCount, s.axes = len(s.axes), append(s.axes, shared...)
	s.order, s.summaries, s.scratch = make([]int, count), make([]uint64, count), make([]uint32, count)
}

// canonicalize renames the members in v to their sorted order. If needsPermutation is set, it returns
// the renaming, which is valid until the next call.
func (x *systemSearch) canonicalize(v vector, needsPermutation bool) (renaming permutation) {
	for _, s := range x.symmetries {
		if !x.sortMembers(s, v) {
			continue
		}
		if s.reorder(v); !needsPermutation {
			continue
		}
		if renaming == nil {
			renaming = x.renaming
			for i := range renaming {
				renaming[i] = i
			}
		}
		for position, member := range s.order {
			renaming[s.group.Members[member].Index] = s.group.Members[position].Index
		}
	}
	return renaming
}

// sortMembers sets s.order, and reports whether it moves any member. The members that
// the holder names come first, and its state in v is renamed to match.
func (x *systemSearch) sortMembers(s *symmetry, v vector) (hasMoved bool) {
	var named []int
	if s.holder != nil {
		r := x.getRelabeling(s, v[s.holder.Index])
		v[s.holder.Index], named = r.id, r.members
	}
	if !s.hasUniqueForm() {
		s.summarizeSharedQueues(v)
	}
	order := append(s.order[:0], named...)
	// An insertion sort, since a step changes few members of a sorted state.
	for member := range len(s.order) {
		if slices.Contains(named, member) {
			continue
		}
		i := len(order)
		for order = append(order, member); i > len(named) && s.compareMembers(v, order[i-1], member) > 0; i-- {
			order[i] = order[i-1]
		}
		order[i] = member
	}
	return !slices.IsSorted(order)
}

// summarizeSharedQueues gives each member a sort key that no renaming changes.
func (s *symmetry) summarizeSharedQueues(v vector) {
	clear(s.summaries)
	for _, a := range s.axes[s.ownAxisCount:] {
		for member := range s.summaries {
			id := uint64(v[a.findComponent(member)])
			s.summaries[member] += id * id * uint64(2*a.stride+1)
		}
	}
}

func (s *symmetry) compareMembers(v vector, first, second int) int {
	for _, a := range s.axes[:s.ownAxisCount] {
		if left, right := v[a.findComponent(first)], v[a.findComponent(second)]; left != right {
			return cmp.Compare(left, right)
		}
	}
	return cmp.Compare(s.summaries[first], s.summaries[second])
}

// reorder moves the components of the members to the positions in s.order.
func (s *symmetry) reorder(v vector) {
	for _, a := range s.axes {
		for position, member := range s.order {
			s.scratch[position] = v[a.findComponent(member)]
		}
		for position, value := range s.scratch {
			v[a.findComponent(position)] = value
		}
	}
}

func (x *systemSearch) getRelabeling(s *symmetry, id uint32) *relabeling {
	if int(id) >= len(s.relabelings) {
		s.relabelings = append(s.relabelings, make([]*relabeling, int(id)+1-len(s.relabelings))...)
	}
	if s.relabelings[id] == nil {
		table, r := x.locals[s.holder.Group.Index], &relabeling{}
		table.loadState(table.states[id])
		for _, d := range s.indexVars {
			if member := table.machine.GetValue(d); s.group.Sender.Type.AllowsValue(member) {
				if !slices.Contains(r.members, member) {
					r.members = append(r.members, member)
				}
				table.machine.SetValue(d, slices.Index(r.members, member))
			}
		}
		r.id, s.relabelings[id] = table.internState(), r
	}
	return s.relabelings[id]
}

func (x *systemSearch) countNamedMembers(s *symmetry, v vector) int {
	if s.holder == nil {
		return 0
	}
	return len(x.getRelabeling(s, v[s.holder.Index]).members)
}

// markRedundantMembers marks each member of x.source that equals the one before it, since their steps
// lead to the same states. Fairness needs the steps of each, so a search that keeps edges marks none.
func (x *systemSearch) markRedundantMembers() {
	for _, s := range x.symmetries {
		if x.keepsEdges || !s.hasUniqueForm() {
			continue
		}
		namedCount := x.countNamedMembers(s, x.source)
		for member, instance := range s.group.Members {
			x.isRedundant[instance.Index] = member > namedCount && s.compareMembers(x.source, member-1, member) == 0
		}
	}
}

// canSortStartSteps reports whether it makes no difference which member of a group takes which of the start steps.
func (x *systemSearch) canSortStartSteps(group *spec.Group, steps []*localStep) bool {
	isOrderDependent := func(step *localStep) bool {
		return slices.ContainsFunc(step.observations, func(o localObservation) bool { return x.isSystemObservation[o.index] }) ||
			slices.ContainsFunc(step.calls, func(call linkCall) bool { return call.link.To.IsStartedByLink })
	}
	s := x.symmetryOf[group.Index]
	return s != nil && s.holder == nil && !group.IsStartedByLink && !slices.ContainsFunc(steps, isOrderDependent)
}

// isUnchangedBy reports whether a renaming leaves a canonical state as it is.
func (x *systemSearch) isUnchangedBy(v vector, renaming permutation) bool {
	renamed := slices.Clone(v)
	for _, s := range x.symmetries {
		for member, instance := range s.group.Members {
			s.order[x.system.Instances[renaming.apply(instance.Index)].Member] = member
		}
		for member := range x.countNamedMembers(s, v) {
			if s.order[member] != member {
				return false
			}
		}
		s.reorder(renamed)
	}
	return slices.Equal(v, renamed)
}
