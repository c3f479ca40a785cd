package check

import (
	"context"
	"slices"
)

// A subgraph is a part of a directed graph whose nodes and edges are numbered from zero.
type subgraph interface {
	isRoot(n node) bool
	getEdgeRange(n node) (first, end int)
	// findTarget returns where an edge from n leads, and false if the subgraph lacks the edge.
	findTarget(n node, edgeIndex int) (node, bool)
	// addComponent is called with each strongly connected component, once its nodes are numbered.
	addComponent(members []node)
}

// findComponents numbers, from nextNumber, the strongly connected components that the roots of g can reach. It is
// Tarjan's algorithm, with a stack of its own. components has an entry for each node, and it skips those that are not zero.
func findComponents(ctx context.Context, g subgraph, components []uint32, nextNumber int) error {
	type call struct {
		node          node
		low           uint32
		nextEdge, end int
	}
	var (
		order        = make([]uint32, len(components))
		visitedCount uint32
		calls        []call
		open         []node
	)
	enter := func(n node) {
		visitedCount++
		first, end := g.getEdgeRange(n)
		order[n], calls, open = visitedCount, append(calls, call{n, visitedCount, first, end}), append(open, n)
	}
	for root := range node(len(components)) {
		if components[root] == 0 && g.isRoot(root) {
			enter(root)
		}
		for len(calls) > 0 {
			if visitedCount%pollInterval == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			top := &calls[len(calls)-1]
			if top.nextEdge < top.end {
				top.nextEdge++
				switch to, ok := g.findTarget(top.node, top.nextEdge-1); {
				case !ok || components[to] != 0:
				case order[to] == 0:
					enter(to)
				default:
					top.low = min(top.low, order[to])
				}
				continue
			}
			done := *top
			if calls = calls[:len(calls)-1]; done.low < order[done.node] {
				caller := &calls[len(calls)-1]
				caller.low = min(caller.low, done.low)
				continue
			}
			first := len(open)
			for components[done.node] == 0 {
				first--
				components[open[first]] = uint32(nextNumber)
			}
			g.addComponent(open[first:])
			open, nextNumber = open[:first], nextNumber+1
		}
	}
	return nil
}

// findShortestRoute returns the edges of a shortest path that ends with a goal edge. There must be one.
func findShortestRoute[N comparable, E any](from N, visitEdges func(n N, visit func(e E, to N, isGoal bool))) (path []E) {
	type arrival struct {
		from N
		by   E
	}
	arrivals := map[N]arrival{from: {}}
	for queue := []N{from}; ; queue = queue[1:] {
		n := queue[0]
		visitEdges(n, func(e E, to N, isGoal bool) {
			if _, isSeen := arrivals[to]; isGoal && path == nil {
				path = []E{e}
			} else if !isSeen {
				arrivals[to], queue = arrival{n, e}, append(queue, to)
			}
		})
		if path != nil {
			for ; n != from; n = arrivals[n].from {
				path = append(path, arrivals[n].by)
			}
			slices.Reverse(path)
			return path
		}
	}
}
