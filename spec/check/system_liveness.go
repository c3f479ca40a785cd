package check

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/spec"
)

// systemEdges holds the graph of a search, if a `leads to` needs it.
type systemEdges struct {
	keepsEdges bool
	edges      paged[edge]
	edgeEnds   paged[int] // by node
	// expandedCount is the number of nodes, from the origin, that have all their edges.
	expandedCount int

	labels     []systemLabel
	labelIDs   map[string]labelID
	signature  []byte
	discharged []promise
}

// A systemLabel is what liveness needs to know of a step. It names instances as the step's source does.
type systemLabel struct {
	discharged []promise
	responses  []int // the first clause of each subject whose B happens
	// renaming turns the step's result into the canonical state that the edge leads to.
	renaming permutation
}

// internLabel returns the label of the visited step.
func (x *systemSearch) internLabel(renaming permutation) labelID {
	x.discharged = x.appendDischarged(x.discharged[:0])
	x.signature = appendInts(appendInts(x.signature[:0], renaming...), x.evaluator.Responses...)
	for _, p := range x.discharged {
		x.signature = appendInts(x.signature, p.instance, p.sender, p.event)
	}
	id, isKnown := x.labelIDs[string(x.signature)]
	if !isKnown {
		const bytesPerLabel = 128
		if x.tableBytes += bytesPerLabel + 10*int64(len(x.signature)); x.labelIDs == nil {
			x.labelIDs = map[string]labelID{}
		}
		id, x.labels = labelID(len(x.labels)), append(x.labels, systemLabel{slices.Clone(x.discharged), slices.Clone(x.evaluator.Responses), slices.Clone(renaming)})
		x.labelIDs[string(x.signature)] = id
	}
	return id
}

func (e *systemEdges) endEdgesBefore(n node) {
	for e.keepsEdges && e.edgeEnds.length < int(n) {
		e.edgeEnds.push(e.edges.length)
	}
}

// A systemLiveness covers the part of the graph where one `leads to` stays pending.
//
// Under symmetry an edge renames the members, so a member and a promise are each followed through
// the renamings, as Emerson and Sistla describe. A node here is a state together with the member of the `for each`.
type systemLiveness struct {
	*systemSearch
	members    []*spec.Instance
	clauses    []int // the first clause of each member's subject
	components []uint32
	isFair     []bool // by component
	// visits has, by node, the number of the last search by isDischarged that reached it, and with which promise.
	visits     []promiseVisit
	visitCount uint32
}

type promiseVisit struct {
	number           uint32
	instance, sender int16
}

// A thread is a promise, as one node names it.
type thread struct {
	node    node
	promise promise
}

func (x *systemSearch) searchLiveness(property int) *systemLiveness {
	const bytesPerNode = 48
	s := &systemLiveness{systemSearch: x, members: monitor.ListSubjectMembers(x.system.Properties[property]), isFair: []bool{false}}
	nodeCount := x.states.count * len(s.members)
	if x.checkLimits(bytesPerNode * int64(nodeCount)); nodeCount > math.MaxUint32 {
		panic(searchAbort{x.newLimitError(stateLimit)})
	}
	for _, member := range s.members {
		s.clauses = append(s.clauses, x.evaluator.FindFirstClause(monitor.Subject{Property: property, Member: member}))
	}
	s.components, s.visits = make([]uint32, nodeCount), make([]promiseVisit, nodeCount)
	if err := findComponents(x.ctx, s, s.components, len(s.isFair)); err != nil {
		panic(searchAbort{err})
	}
	return s
}

func (s *systemLiveness) splitNode(n node) (state node, member int) {
	return n / node(len(s.members)), int(n) % len(s.members)
}

func (s *systemLiveness) readComponent(state node, component int) uint32 {
	return uint32(s.states.fields[component].get(s.states.getKey(state)))
}

// isRoot reports whether the obligation is pending at n.
func (s *systemLiveness) isRoot(n node) bool {
	state, member := s.splitNode(n)
	return state != origin && int(state) < s.expandedCount && s.readComponent(state, s.firstClause+s.clauses[member]) != 0
}

func (s *systemLiveness) getEdgeRange(n node) (first, end int) {
	state, _ := s.splitNode(n)
	return *s.edgeEnds.getItem(int(state) - 1), *s.edgeEnds.getItem(int(state))
}

func (s *systemLiveness) findTarget(n node, edgeIndex int) (node, bool) {
	e := s.edges.getItem(edgeIndex)
	_, member := s.splitNode(n)
	label := &s.labels[e.label]
	if slices.Contains(label.responses, s.clauses[member]) {
		return 0, false
	}
	if instance := s.members[member]; instance != nil {
		member = s.system.Instances[label.renaming.apply(instance.Index)].Member
	}
	target := e.to*node(len(s.members)) + node(member)
	return target, s.isRoot(target)
}

// addComponent records whether the system can stay in a component forever, and fairly. A promise
// that no step of the component discharges is in force in all its states, so those of one state decide.
func (s *systemLiveness) addComponent(members []node) {
	isNeverDischarged := func(p promise) bool { return !s.isDischarged(thread{members[0], p}) }
	s.isFair = append(s.isFair, !slices.ContainsFunc(s.listPromises(members[0]), isNeverDischarged))
}

func (s *systemLiveness) listPromises(n node) (promises []promise) {
	state, _ := s.splitNode(n)
	for _, instance := range s.system.Instances {
		for _, event := range s.locals[instance.Group.Index].states[s.readComponent(state, instance.Index)].promises {
			promises = append(promises, promise{instance.Index, -1, event})
		}
		for _, queue := range s.inbound[instance.Index] {
			if queue.contents[s.readComponent(state, queue.component)].isPromised {
				promises = append(promises, promise{instance: instance.Index, sender: queue.sender.Index})
			}
		}
	}
	return promises
}

func (s *systemLiveness) isInForce(t thread) bool {
	state, _ := s.splitNode(t.node)
	instance := s.system.Instances[t.promise.instance]
	if t.promise.sender < 0 {
		return slices.Contains(s.locals[instance.Group.Index].states[s.readComponent(state, instance.Index)].promises, t.promise.event)
	}
	inbound := s.inbound[instance.Index]
	queue := &inbound[slices.IndexFunc(inbound, func(q inboundQueue) bool { return q.sender.Index == t.promise.sender })]
	return queue.contents[s.readComponent(state, queue.component)].isPromised
}

// followEdge returns a thread after an edge, and whether the edge discharges its promise or ends it.
// It reports false if the edge leaves the component.
func (s *systemLiveness) followEdge(t thread, edgeIndex int) (next thread, discharges, ok bool) {
	target, ok := s.findTarget(t.node, edgeIndex)
	if !ok || s.components[target] != s.components[t.node] {
		return next, false, false
	}
	label := &s.labels[s.edges.getItem(edgeIndex).label]
	next = thread{target, label.renaming.applyToPromise(t.promise)}
	return next, t.promise.instance >= 0 && (slices.Contains(label.discharged, t.promise) || !s.isInForce(next)), true
}

// isDischarged reports whether some path within the component discharges a promise.
func (s *systemLiveness) isDischarged(start thread) bool {
	var otherVisits map[thread]bool // of the nodes that are reached with several renamings of the promise
	s.visitCount++
	for stack := []thread{start}; len(stack) > 0; {
		t := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for i, end := s.getEdgeRange(t.node); i < end; i++ {
			next, discharges, ok := s.followEdge(t, i)
			visit := promiseVisit{s.visitCount, int16(next.promise.instance), int16(next.promise.sender)}
			switch {
			case discharges:
				return true
			case !ok || s.visits[next.node] == visit || otherVisits[next]:
				continue
			case s.visits[next.node].number != s.visitCount:
				s.visits[next.node] = visit
			case otherVisits == nil:
				otherVisits = map[thread]bool{next: true}
			default:
				otherVisits[next] = true
			}
			stack = append(stack, next)
		}
	}
	return false
}

// findFairNode returns the node nearest the start that is in a fair component.
func (s *systemLiveness) findFairNode() (node, bool) {
	index := slices.IndexFunc(s.components, func(component uint32) bool { return s.isFair[component] })
	return node(index), index >= 0
}

// projectNode returns the canonical form of a node without the monitors of other subjects, and
// the renaming that gives it, which is valid until the next call.
func (s *systemLiveness) projectNode(n node) (vector, permutation) {
	state, member := s.splitNode(n)
	v := make(vector, len(s.next))
	s.states.loadVector(v, state)
	clear(v[s.firstClause:])
	v[s.firstClause+s.clauses[member]] = 1
	return v, s.canonicalize(v, true)
}

// findEarliestEntry returns the node nearest the start that has the projection of a node in a fair component,
// and that node. The two differ if the cycle first changes another monitor, which has no effect on the run.
func (s *systemLiveness) findEarliestEntry(firstFair node) (entry, fair node) {
	const bytesPerEntry = 40
	if entry, fair = firstFair, firstFair; len(s.evaluator.Clauses) == 1 {
		return entry, fair
	}
	hashProjection := func(n node) uint64 {
		var hash maphash.Hash
		hash.SetSeed(projectionSeed)
		v, _ := s.projectNode(n)
		for _, component := range v {
			maphash.WriteComparable(&hash, component)
		}
		return hash.Sum64()
	}
	earlier := map[uint64]node{}
	for n := range node(len(s.components)) {
		if n%pollInterval == 0 {
			s.checkLimits(bytesPerEntry * int64(len(earlier)))
		}
		if n < firstFair && s.isRoot(n) {
			hash := hashProjection(n)
			earlier[hash] = cmp.Or(earlier[hash], n)
		}
		if len(earlier) == 0 || !s.isFair[s.components[n]] {
			continue
		}
		if candidate, isFound := earlier[hashProjection(n)]; isFound && candidate < entry {
			candidateProjection, _ := s.projectNode(candidate)
			if projection, _ := s.projectNode(n); slices.Equal(projection, candidateProjection) {
				entry, fair = candidate, n
			}
		}
	}
	return entry, fair
}

var projectionSeed = maphash.MakeSeed()

// findFairCycle returns the indexes of the edges of a cycle through a node of a fair component, which
// discharges each promise in force there. It is empty if the system can simply wait.
func (s *systemLiveness) findFairCycle(start node) (cycle []int) {
	at, undischarged := start, s.listPromises(start)
	for len(undischarged) > 0 || at != start {
		from := thread{at, promise{instance: -1, sender: -1}}
		if len(undischarged) > 0 {
			from.promise = undischarged[0]
		}
		for _, edgeIndex := range s.findRoute(from, start) {
			remaining := undischarged[:0]
			for _, p := range undischarged {
				if next, discharges, _ := s.followEdge(thread{at, p}, edgeIndex); !discharges {
					remaining = append(remaining, next.promise)
				}
			}
			at, _ = s.findTarget(at, edgeIndex)
			cycle, undischarged = append(cycle, edgeIndex), remaining
		}
	}
	return cycle
}

// findRoute returns a shortest path within a component that discharges a thread's promise or, if it has none, leads to goal.
func (s *systemLiveness) findRoute(from thread, goal node) []int {
	return findShortestRoute(from, func(t thread, visit func(edgeIndex int, next thread, isGoal bool)) {
		for i, end := s.getEdgeRange(t.node); i < end; i++ {
			if next, discharges, ok := s.followEdge(t, i); ok {
				visit(i, next, discharges || t.promise.instance < 0 && next.node == goal)
			}
		}
	})
}
