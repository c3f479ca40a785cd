// Package diagram renders a spec as a state chart: as Mermaid, as Graphviz's DOT, or as
// SVG through the dot program. It also renders a system's groups and links in those formats,
// and a system's run as a Mermaid sequence diagram.
//
// A rule's label is "trigger [guard] / statements". A rule with a target labels an edge,
// which it shares with other rules between the same two states. An internal transition is
// listed in its state's node. Rules with the same state and trigger are numbered in
// evaluation order.
//
// A dashed wildcard node represents any state in a parent, or in the machine. It lists the
// parent's internal transitions. The parent's edges start at it, or at the parent's
// border.
//
// A region has a dashed border. A history state is a circle with H, or H* if it is deep,
// and a transition with several targets passes through a fork.
//
// Node ids follow from names, so adding a state changes only the lines that mention it.
//
// # SVG selectors
//
//	#state-N   the group of the state with Index N: g.node for a leaf, and
//	           g.cluster for a parent, whose children's groups are its siblings
//	#rule-N    the group around the text of the rule with Index N. If the rule
//	           has a target, its edge is the g.edge that contains this group
//	.rule-N    the pseudostates that the rule with Index N leads to, and its fork's branches
//	g.region   a region's border. It is #state-N unless the region is a leaf
//	g.history  a history state
//	g.fork     a fork
//	g.stub     text that stands for a state at one end of an edge
//	g.initial  the initial pseudostate
//	g.anywhere a wildcard node
//	g.final    a final state, which has two outlines
//
// A group's outline is its path, polygon or ellipse child, as are an edge's line and arrowhead.
// Text is in text elements at any depth. Colours are fill and stroke attributes, so any
// CSS rule overrides them. The first polygon of g.graph is the background.
package diagram

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// Options specifies the path to highlight. The zero value highlights nothing.
type Options struct {
	// Visited are the states that were entered. Their ancestors are also highlighted.
	Visited map[*spec.State]bool
	// Taken are the rules that were taken.
	Taken map[*spec.Rule]bool
	// Last are the leaves that are active where the path ends.
	Last []*spec.State
}

// AddStep extends the path by a step that took the transitions in taken, entered the
// states in entered, and ended in leaves.
func (o *Options) AddStep(taken []*spec.Transition, entered, leaves []*spec.State) {
	if o.Visited == nil {
		o.Visited = map[*spec.State]bool{}
	}
	if o.Taken == nil {
		o.Taken = map[*spec.Rule]bool{}
	}
	for _, t := range taken {
		if t.Rule != nil {
			o.Taken[t.Rule] = true
		}
	}
	// A restored instance starts in leaves without entering them.
	for _, state := range slices.Concat(entered, leaves) {
		o.Visited[state] = true
	}
	o.Last = leaves
}

// The colours of both formats.
const (
	textColour    = "#1f2328"
	lineColour    = "#6e7781"
	leafColour    = "#f6f8fa"
	pathColour    = "#bc4c00"
	visitedColour = "#fff1e5"
	lastColour    = "#ffc680"
)
