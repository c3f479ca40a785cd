package diagram

import (
	"bytes"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/spec"
)

const dotLineWidth = 34

// DOT returns the diagram in Graphviz's language.
func DOT(s *spec.Spec, options Options) []byte { return new(dotWriter).renderMachine(s, options) }

func (w *dotWriter) renderMachine(s *spec.Spec, options Options) []byte {
	g := buildGraph(s, options)
	w.ids = g.ids
	w.writeLine(0, "digraph machine {")
	// Without newrank, dot flattens or fails on nested states that have cycles between them.
	w.writeLine(1, `graph [compound=true newrank=true fontname=Helvetica fontsize=11 fontcolor=%q labeljust=l nodesep=0.4 ranksep=0.35 pad=0.15]`, textColour)
	w.writeDOTDefaults()
	w.writeChildren(1, g.root)
	inDegree, outDegree := map[*node]int{}, map[*node]int{}
	for _, e := range g.edges {
		inDegree[e.to]++
		outDegree[e.from]++
	}
	for _, e := range g.edges {
		w.writeEdge(e, outDegree[e.from] > maxEdgesPerNode, inDegree[e.to] > maxEdgesPerNode)
	}
	w.writeLine(0, "}")
	return w.Bytes()
}

func (w *indentWriter) writeDOTDefaults() {
	w.writeLine(1, `node [shape=box style="rounded,filled" fontname=Helvetica fontsize=11 fontcolor=%q color=%q fillcolor=%q margin="0.12,0.06" height=0.4]`,
		textColour, lineColour, leafColour)
	w.writeLine(1, `edge [fontname=Helvetica fontsize=11 fontcolor=%q color=%q arrowsize=0.8]`, textColour, lineColour)
}

// maxEdgesPerNode is the in-degree or out-degree above which a state's edges attach to
// stub nodes. They would otherwise cross the whole graph, and dot's layout would take
// minutes.
const maxEdgesPerNode = 20

type dotWriter struct {
	indentWriter
	ids idSet
	// hasSelectors adds the SVG's ids and classes. They have indexes, so in DOT that is kept they would change with each insertion.
	hasSelectors bool
}

// formatSelector returns an id attribute and a space, or "".
func (w *dotWriter) formatSelector(kind string, index int) string {
	if !w.hasSelectors {
		return ""
	}
	return fmt.Sprintf(`id="%s-%d" `, kind, index)
}

func (w *dotWriter) writeChildren(depth int, parent *node) {
	if parent.initial != nil {
		w.writeLine(depth, `%s_initial [class=initial shape=point width=0.13 height=0.13 color=%q fillcolor=%[2]q]`, parent.id, textColour)
	}
	if parent.hasWildcard {
		w.writeLine(depth, `%s [class=anywhere style="rounded,dashed" label=%s]`, parent.getWildcardID(), w.formatLabel("i", parent.formatWildcardTitle(), parent.internalRules))
	}
	for _, n := range parent.children {
		switch {
		case n.isParent():
			w.writeParent(depth, n)
		case n.isRegion():
			w.writeLine(depth, "subgraph cluster_%s {", n.id)
			w.writeLine(depth+1, `graph [%sclass=region style=dashed margin=10 color=%q label=""]`, w.formatSelector("region", n.state.Index), lineColour)
			w.writeLeaf(depth+1, n)
			w.writePseudostates(depth+1, n)
			w.writeLine(depth, "}")
		default:
			w.writeLeaf(depth, n)
		}
	}
	w.writePseudostates(depth, parent)
	if parent.initial != nil {
		w.writeLine(depth, "%s_initial -> %s [%s]", parent.id, formatDOTHead(parent.initial), strings.TrimSpace(formatDOTClip("lhead", parent.initial)))
	} else {
		w.writeAnchors(depth, parent)
	}
	w.writeTopConstraints(depth, parent)
}

// writeTopConstraints ranks a crossed parent's wildcard and history nodes below the head of its
// incoming edges. Otherwise those edges are clipped at its side, and their labels stay inside it.
func (w *dotWriter) writeTopConstraints(depth int, parent *node) {
	if !parent.crossed {
		return
	}
	if parent.hasWildcard {
		w.writeLine(depth, "%s -> %s [style=invis weight=0]", formatDOTHead(parent), parent.getWildcardID())
	}
	for _, history := range parent.pseudostates {
		if history.kind == historyNode {
			w.writeLine(depth, "%s -> %s [style=invis weight=0]", formatDOTHead(parent), history.id)
		}
	}
}

// writeAnchors adds invisible nodes above and below the regions of a parallel state. They align
// the regions, and the state's own edges attach to them.
func (w *dotWriter) writeAnchors(depth int, parallel *node) {
	top, bottom := formatDOTHead(parallel), formatDOTTail(parallel)
	w.writeLine(depth, "%s, %s [shape=point style=invis width=0 height=0]", top, bottom)
	for _, region := range parallel.children {
		w.writeLine(depth, "%s -> %s [style=invis]", top, formatDOTHead(region))
		w.writeLine(depth, "%s -> %s [style=invis]", formatDOTTail(region), bottom)
	}
}

func (w *dotWriter) writeParent(depth int, n *node) {
	// A cluster inherits every attribute that it does not set.
	class, style, margin := "parent", "rounded", 14
	if n.isRegion() {
		class, style = "region", "dashed"
	}
	if n.state.Parallel {
		margin = 8
	}
	w.writeLine(depth, "subgraph cluster_%s {", n.id)
	w.writeLine(depth+1, `graph [%sclass=%s style=%s margin=%d color=%q label=%s]`,
		w.formatSelector("state", n.state.Index), class, style, margin, getStrokeColour(n, lineColour), w.formatLabel("b", n.state.Name, n.effects))
	w.writeChildren(depth+1, n)
	w.writeLine(depth, "}")
}

func (w *dotWriter) writeLeaf(depth int, n *node) {
	var attributes string
	if n.state.Final {
		attributes = "class=final peripheries=2 "
	}
	switch {
	case n.last:
		attributes += fmt.Sprintf("color=%q fillcolor=%q penwidth=2.5 ", pathColour, lastColour)
	case n.visited:
		attributes += fmt.Sprintf("color=%q fillcolor=%q ", pathColour, visitedColour)
	}
	w.writeLine(depth, `%s [%s%slabel=%s]`, n.id, w.formatSelector("state", n.state.Index), attributes, w.formatLabel("b", n.state.Name, slices.Concat(n.effects, n.internalRules)))
}

func (w *dotWriter) writePseudostates(depth int, parent *node) {
	for _, n := range parent.pseudostates {
		switch n.kind {
		case historyNode:
			w.writeLine(depth, `%s [class=%q shape=circle style=filled fixedsize=true width=0.36 color=%q label=<<b>%s</b>>]`,
				n.id, w.formatClass("history", n), getStrokeColour(n, lineColour), n.formatTitle())
		case forkNode:
			w.writeLine(depth, `%s [class=%q style=filled fixedsize=true width=0.7 height=0.06 color=%q fillcolor=%[3]q label=""]`,
				n.id, w.formatClass("fork", n), getStrokeColour(n, textColour))
		default:
			w.writeStub(depth, n.id, n.formatTitle())
		}
	}
}

func (w *dotWriter) writeStub(depth int, id, text string) {
	w.writeLine(depth, `%s [class=stub shape=plain style="" label=%s]`, id, w.formatLabel("i", text, nil))
}

// addStub writes a stub that replaces one end of e, and returns its id.
func (w *dotWriter) addStub(e *edge, text string) (id string) {
	id = w.ids.allocateID("stub_", e.from.id+"_"+e.to.id)
	w.writeStub(1, id, text)
	return id
}

func (w *dotWriter) writeEdge(e *edge, needsTailStub, needsHeadStub bool) {
	tail, tailClip := formatDOTTail(e.from), formatDOTClip("ltail", e.from)
	head, headClip := formatDOTHead(e.to), formatDOTClip("lhead", e.to)
	if e.fromWildcard {
		tail, tailClip = e.from.getWildcardID(), ""
	}
	switch {
	case needsHeadStub:
		head, headClip = w.addStub(e, formatStubTitle(e.to.state)), ""
	case needsTailStub && e.fromWildcard:
		tail = w.addStub(e, e.from.formatWildcardTitle())
	case needsTailStub && e.from.kind == stateNode:
		tail, tailClip = w.addStub(e, "from "+e.from.state.Name), ""
	}
	attributes := tailClip + headClip
	if e.isTaken() {
		attributes += fmt.Sprintf("color=%q penwidth=2 ", pathColour)
	}
	switch {
	case e.labels != nil:
		attributes += "label=" + w.formatLabel("", "", e.labels)
	case e.from.kind == forkNode:
		attributes += fmt.Sprintf("class=%q", w.formatClass("branch", e.from))
	}
	w.writeLine(1, "%s -> %s [%s]", tail, head, strings.TrimSpace(attributes))
}

func getStrokeColour(n *node, unvisitedColour string) string {
	if n.visited {
		return pathColour
	}
	return unvisitedColour
}

// formatClass returns class, and a class for each rule that leads to pseudostate.
func (w *dotWriter) formatClass(class string, pseudostate *node) string {
	if !w.hasSelectors {
		return class
	}
	classes := []string{class}
	for _, rule := range pseudostate.incomingRules {
		classes = append(classes, fmt.Sprint("rule-", rule.Index))
	}
	return strings.Join(classes, " ")
}

// formatDOTHead returns the head of an edge to n. Graphviz connects only nodes, so an edge
// of a parent state attaches to a node near its top or bottom, and is clipped at its
// border.
func formatDOTHead(n *node) string {
	if n.isParent() {
		return n.id + "_initial"
	}
	return n.id
}

func formatDOTTail(n *node) string {
	for n.isParent() {
		if n.state.Parallel {
			return n.id + "_bottom"
		}
		n = n.children[len(n.children)-1]
	}
	return n.id
}

func formatDOTClip(end string, n *node) string {
	if n.isParent() {
		return end + "=cluster_" + n.id + " "
	}
	return ""
}

// formatLabel returns a table with a row for title, wrapped in tag, and a row for each of labels.
func (w *dotWriter) formatLabel(tag, title string, labels []label) string {
	var table bytes.Buffer
	table.WriteString(`<<table border="0" cellspacing="0" cellpadding="3">`)
	if title != "" {
		fmt.Fprintf(&table, `<tr><td><font point-size="13"><%s>%s</%[1]s></font></td></tr>`, tag, formatDOTText(title))
	}
	for _, l := range labels {
		table.WriteString(`<tr><td align="left" balign="left"`)
		if l.rule != nil && w.hasSelectors {
			// Only a cell with an href gets a group in the SVG. sanitizeSVG removes the link.
			fmt.Fprintf(&table, ` id="rule-%d" href="#"`, l.rule.Index)
		}
		text := formatDOTText(l.phrases...)
		if l.taken {
			text = fmt.Sprintf(`<font color=%q><b>%s</b></font>`, pathColour, text)
		}
		table.WriteString(">" + text + "</td></tr>")
	}
	return table.String() + "</table>>"
}

func formatDOTText(phrases ...string) string {
	lines := wrapPhrases(dotLineWidth, phrases...)
	// Graphviz fails on a line that is only ].
	text := strings.ReplaceAll(html.EscapeString(strings.Join(lines, "\n")), "]", "&#93;")
	return strings.ReplaceAll(text, "\n", "<br/>")
}
