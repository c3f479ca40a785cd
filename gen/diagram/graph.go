package diagram

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// A graph is the format-independent model of a diagram.
type graph struct {
	root *node
	ids  idSet
	// states is indexed by State.Index, and histories by that of a history state.
	states, histories []*node
	// connectors has the forks and the stubs.
	connectors []*node
	// edges has every edge but those from an initial pseudostate.
	edges []*edge
}

type nodeKind uint8

const (
	stateNode   nodeKind = iota // a state, or the root of the machine
	historyNode                 // H or H*
	forkNode                    // splits an edge that has several targets
	stubNode                    // names a target that an edge cannot reach
)

type node struct {
	kind   nodeKind
	id     string
	state  *spec.State // nil for a fork; the target for a stub
	parent *node

	children      []*node
	pseudostates  []*node // history nodes, forks and stubs; a leaf has stubs if it is a region
	initial       *node   // nil for a leaf or a parallel state
	effects       []label // entry, invoke and exit
	internalRules []label
	incomingRules []*spec.Rule // those that end at or pass through a pseudostate
	hasWildcard   bool         // a parent has a wildcard node
	crossed       bool         // an edge crosses its border
	visited, last bool
}

// An edge represents all the rules from one node to another. A fork's branch and a
// history's default have no labels.
type edge struct {
	from, to     *node
	fromWildcard bool // it starts at a parent's wildcard node, not at its border
	labels       []label
}

// A label is the text of a rule, or of a state's entry, invoke or exit statements.
type label struct {
	phrases []string   // line breaks are preferred between these
	rule    *spec.Rule // nil unless it is a rule's
	taken   bool
}

func (n *node) isParent() bool { return n.kind == stateNode && !n.state.IsLeaf() }

func (n *node) isRegion() bool {
	return n.kind == stateNode && n.parent != nil && n.parent.state.Parallel
}

// contains reports whether other is n or is drawn inside it.
func (n *node) contains(other *node) bool {
	if n.kind != stateNode {
		return n == other
	}
	if other.kind != stateNode {
		other = other.parent
	}
	return n.state.Contains(other.state)
}

func (n *node) getWildcardID() string { return n.id + "_any" }

func (n *node) formatWildcardTitle() string {
	if n.parent == nil {
		return "in any state"
	}
	return "anywhere in " + n.state.Name
}

// formatTitle returns the text of any node but a fork.
func (n *node) formatTitle() string {
	if n.kind == stubNode {
		return formatStubTitle(n.state)
	}
	return formatStateTitle(n.state)
}

func formatStateTitle(state *spec.State) string {
	return [...]string{spec.NoHistory: state.Name, spec.ShallowHistory: "H", spec.DeepHistory: "H*"}[state.History]
}

func formatStubTitle(target *spec.State) string {
	if target.History != spec.NoHistory {
		return "to " + formatStateTitle(target) + " of " + target.Parent.Name
	}
	return "to " + target.Name
}

func (e *edge) isTaken() bool {
	return e.from.kind == forkNode && e.from.visited || slices.ContainsFunc(e.labels, func(l label) bool { return l.taken })
}

func buildGraph(s *spec.Spec, options Options) *graph {
	g := &graph{root: &node{id: "top", state: s.Root}, ids: idSet{}}
	for _, state := range s.States {
		var suffixes []string
		if !state.IsLeaf() {
			suffixes = parentSuffixes
		}
		n := &node{id: g.ids.allocateID("s_", state.Name, suffixes...), state: state, parent: g.getNode(state.Parent), effects: buildEffectLabels(state)}
		g.states, n.parent.children = append(g.states, n), append(n.parent.children, n)
	}
	for _, state := range s.Histories {
		n := &node{kind: historyNode, id: g.ids.allocateID("h_", state.Name), state: state, parent: g.getNode(state.Parent)}
		g.histories, n.parent.pseudostates = append(g.histories, n), append(n.parent.pseudostates, n)
	}
	for _, n := range slices.Concat(g.states, []*node{g.root}) {
		if n.state.Initial != nil {
			n.initial = g.addHead(n, n, n.state.Initial)
		}
	}
	for _, n := range g.histories {
		if n.state.Initial != nil {
			g.edges = append(g.edges, &edge{from: n, to: g.addHead(n.parent, n, n.state.Initial)})
		}
	}
	for _, n := range slices.Concat(g.states, []*node{g.root}) {
		g.addRules(n, options.Taken)
	}
	g.assignTails()
	g.markPath(options)
	return g
}

func (g *graph) getNode(state *spec.State) *node {
	switch {
	case state.Parent == nil:
		return g.root
	case state.History != spec.NoHistory:
		return g.histories[state.Index]
	}
	return g.states[state.Index]
}

// addConnector adds a fork or a stub for an edge that starts at from and leads to target, among others.
func (g *graph) addConnector(kind nodeKind, parent, from *node, target *spec.State) *node {
	prefix, state := "stub_", target
	if kind == forkNode {
		prefix, state = "fork_", nil
	}
	n := &node{kind: kind, id: g.ids.allocateID(prefix, from.id+"_"+target.Name), state: state, parent: parent}
	g.connectors, parent.pseudostates = append(g.connectors, n), append(parent.pseudostates, n)
	return n
}

// addHead returns the node at which an edge from a node to targets ends: the only target, or a new fork in parent.
func (g *graph) addHead(parent, from *node, targets []*spec.State) *node {
	if len(targets) == 1 {
		return g.getNode(targets[0])
	}
	fork := g.addConnector(forkNode, parent, from, targets[0])
	for _, target := range targets {
		g.edges = append(g.edges, &edge{from: fork, to: g.getNode(target)})
	}
	return fork
}

func (g *graph) addRules(from *node, taken map[*spec.Rule]bool) {
	edgeByTargets, edgeByHead := map[string]*edge{}, map[*node]*edge{}
	for _, l := range buildRuleLabels(from.state) {
		l.taken = taken[l.rule]
		if l.rule.To == nil {
			from.internalRules, from.hasWildcard = append(from.internalRules, l), from.isParent()
			continue
		}
		targets := spec.FormatStates(l.rule.To)
		e := edgeByTargets[targets]
		if e == nil {
			// Different targets share a head if one is redirected to the other.
			head := g.addRuleHead(from, l.rule)
			if e = edgeByHead[head]; e == nil {
				e = &edge{from: from, to: head}
				g.edges = append(g.edges, e)
			}
			edgeByTargets[targets], edgeByHead[head] = e, e
		}
		e.labels = append(e.labels, l)
		e.to.addIncomingRule(l)
		if e.to.kind == forkNode {
			for _, target := range l.rule.To {
				g.getNode(target).addIncomingRule(l)
			}
		}
	}
}

func (n *node) addIncomingRule(l label) {
	if n.kind != stateNode {
		n.incomingRules, n.visited = append(n.incomingRules, l.rule), n.visited || l.taken
	}
}

// addRuleHead returns the node at which the edge of rule ends. No layout engine supports an
// edge from a node to its ancestor, so such an edge ends at the ancestor's initial state. It
// ends at a stub if there is no single initial state, or if it would join two regions, which
// would then not be laid out side by side.
func (g *graph) addRuleHead(from *node, rule *spec.Rule) *node {
	head := g.addHead(g.getNode(rule.FindDomain()), from, rule.To)
	isAncestor := func() bool { return head.isParent() && head.contains(from) }
	for isAncestor() && len(head.state.Initial) == 1 {
		head = head.initial
	}
	switch {
	case !isAncestor() && !isInOtherRegion(from, head):
		return head
	case from.isParent() || from.isRegion():
		return g.addConnector(stubNode, from, from, rule.To[0])
	}
	return g.addConnector(stubNode, from.parent, from, rule.To[0])
}

// isInOtherRegion reports whether to is inside a parallel state that contains from, but outside the region of from.
func isInOtherRegion(from, to *node) bool {
	if from.contains(to) {
		return false
	}
	for !from.parent.contains(to) {
		from = from.parent
	}
	return from.isRegion()
}

// assignTails starts a parent's edge at its wildcard node if the edge ends inside the
// parent, or if other edges cross the border. The parent is then not laid out as a unit,
// and an edge from its border would have no space for its label.
func (g *graph) assignTails() {
	for _, e := range g.edges {
		markCrossedBorders(e.from, e.to)
		markCrossedBorders(e.to, e.from)
	}
	for _, n := range slices.Concat(g.states, []*node{g.root}) {
		if n.initial != nil {
			markCrossedBorders(n.initial, n)
		}
	}
	for _, e := range g.edges {
		if from := e.from; from.isParent() && (from.crossed || from.contains(e.to)) {
			e.fromWildcard, from.hasWildcard = true, true
		}
	}
}

func markCrossedBorders(inside, outside *node) {
	for parent := inside.parent; parent != nil && !parent.contains(outside); parent = parent.parent {
		parent.crossed = true
	}
}

func (g *graph) markPath(options Options) {
	markVisited := func(state *spec.State) {
		for n := g.getNode(state); n != nil && !n.visited; n = n.parent {
			n.visited = true
		}
	}
	for state, isVisited := range options.Visited {
		if isVisited {
			markVisited(state)
		}
	}
	for _, leaf := range options.Last {
		markVisited(leaf)
		g.getNode(leaf).last = true
	}
}
