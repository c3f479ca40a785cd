package check

import (
	"encoding/binary"
	"slices"

	"github.com/ordain-go/ordain/internal/monitor"
)

// A livenessSearch covers the part of the graph where one `leads to` obligation
// stays pending: the states with B pending, and the steps without B.
//
// The machine can stay in a strongly connected component of it forever, and
// fairly, if each fair event or armed timer is either disabled somewhere in the
// component or discharged by one of its steps.
type livenessSearch struct {
	*monitorProduct
	clause      trackedClause
	hasResponse []bool // by labelID: the step has a B
	// component numbers nodes by their component, from one.
	component []uint32
	fair      []bool // by component
	scratch   []int
	// isRemoved has, by edge, those that a ranking function shows to be finite. It is nil without an abstraction.
	isRemoved []bool
}

func (product *monitorProduct) searchLiveness(c trackedClause) (*livenessSearch, error) {
	const bytesPerNode = 40
	if err := product.checkLimits(bytesPerNode * int64(product.store.count)); err != nil {
		return nil, err
	}
	s := &livenessSearch{monitorProduct: product, clause: c, component: make([]uint32, product.store.count), fair: []bool{false}}
	for _, l := range product.labels.all {
		s.hasResponse = append(s.hasResponse, l.hasRole(c.property, monitor.B))
	}
	if product.abstraction != nil {
		s.isRemoved = make([]bool, product.edges.length)
	}
	err := findComponents(product.ctx, s, s.component, len(s.fair))
	for err == nil && product.abstraction != nil && slices.Contains(s.fair, true) && s.removeFiniteEdges() {
		s.reopenFairComponents()
		err = findComponents(product.ctx, s, s.component, len(s.fair))
	}
	return s, err
}

func (s *livenessSearch) isInFairComponent(n node) bool { return s.fair[s.component[n]] }

// reopenFairComponents leaves their nodes to the next findComponents. No part of an unfair component is fair.
func (s *livenessSearch) reopenFairComponents() {
	for n := range node(s.store.count) {
		if s.isInFairComponent(n) {
			s.component[n] = 0
		}
	}
	clear(s.fair)
}

func (s *livenessSearch) isRoot(n node) bool {
	return hasBit(s.getBits(s.reached, n), s.clause.firstBit+monitor.SawA)
}

func (s *livenessSearch) findTarget(_ node, edgeIndex int) (node, bool) {
	e := s.edges.getItem(edgeIndex)
	return e.to, !s.hasResponse[e.label] && (s.isRemoved == nil || !s.isRemoved[edgeIndex])
}

func (s *livenessSearch) addComponent(members []node) {
	if s.isEarlier(s.store.getKey(members[0])) { // a run that is never upgraded is not the current version's
		s.fair = append(s.fair, false)
		return
	}
	undischarged := append(s.scratch[:0], s.listFairEvents(members[0])...)
	s.scratch = undischarged
	for _, n := range members {
		for i, end := s.getEdgeRange(n); i < end && len(undischarged) > 0; i++ {
			if s.staysInComponent(n, i) {
				undischarged = s.filterUndischarged(undischarged, *s.edges.getItem(i))
			}
		}
	}
	s.fair = append(s.fair, len(undischarged) == 0)
}

// listFairEvents returns the events and timers that must come if the machine stays at n. The caller must not change the list.
func (product *monitorProduct) listFairEvents(n node) []int {
	if product.promiseIndexes == nil {
		product.promiseIndexes, product.promiseLookup = make([]uint32, product.store.count), map[string]uint32{}
	}
	if product.promiseIndexes[n] == 0 {
		product.promiseIndexes[n] = product.internPromises(product.workers[0].listPromised(product.store.getKey(n)))
	}
	return product.promises[product.promiseIndexes[n]-1]
}

func (product *monitorProduct) internPromises(groups []int) uint32 {
	key := make([]byte, 0, 64)
	for _, group := range groups {
		key = binary.AppendUvarint(key, uint64(group))
	}
	if product.promiseLookup[string(key)] == 0 {
		product.promises = append(product.promises, slices.Clone(groups))
		product.promiseLookup[string(key)] = uint32(len(product.promises))
	}
	return product.promiseLookup[string(key)]
}

func (s *livenessSearch) staysInComponent(n node, edgeIndex int) bool {
	to, ok := s.findTarget(n, edgeIndex)
	return ok && s.component[to] == s.component[n]
}

// filterUndischarged removes the fair events that e discharges, or that are disabled at its target.
func (s *livenessSearch) filterUndischarged(undischarged []int, e edge) []int {
	fairAtTarget, l := s.listFairEvents(e.to), s.labels.all[e.label]
	return slices.DeleteFunc(undischarged, func(event int) bool {
		return l.discharges(event) || !slices.Contains(fairAtTarget, event)
	})
}

// findFairCycle returns a fair cycle from a node of a fair component back to it.
// It is empty if no fair event is enabled at start.
func (s *livenessSearch) findFairCycle(start node) (cycle []edge) {
	current := start
	undischarged := slices.Clone(s.listFairEvents(start))
	for len(undischarged) > 0 || current != start {
		cycle = append(cycle, s.findPathInComponent(current, func(e edge) bool {
			if len(undischarged) == 0 {
				return e.to == start
			}
			return len(s.filterUndischarged(slices.Clone(undischarged), e)) < len(undischarged)
		})...)
		last := cycle[len(cycle)-1]
		current, undischarged = last.to, s.filterUndischarged(undischarged, last)
	}
	return cycle
}

// findPathInComponent returns a shortest path within a component that ends with a goal edge.
func (s *livenessSearch) findPathInComponent(from node, isGoal func(edge) bool) []edge {
	return findShortestRoute(from, func(n node, visit func(e edge, to node, isGoal bool)) {
		for i, end := s.getEdgeRange(n); i < end; i++ {
			if e := *s.edges.getItem(i); s.staysInComponent(n, i) {
				visit(e, e.to, isGoal(e))
			}
		}
	})
}
