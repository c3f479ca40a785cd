package diagram

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ordain-go/ordain/spec"
)

// MermaidMaxText is the maximum character count that Mermaid renders, unless its host
// raises maxTextSize. A diagram cannot override the setting.
const MermaidMaxText = 50_000

// mermaidLineWidth fits the 200 pixels at which Mermaid would wrap a label again.
const mermaidLineWidth = 27

// Mermaid returns the diagram as a Mermaid state diagram.
func Mermaid(s *spec.Spec, options Options) []byte {
	g := buildGraph(s, options)
	var w mermaidWriter
	w.writeLine(0, "stateDiagram-v2")
	w.writeChildren(1, g.root)
	for _, e := range g.edges {
		w.writeEdge(e)
	}
	w.writeStyles(g)
	return w.Bytes()
}

type mermaidWriter struct{ indentWriter }

func (w *mermaidWriter) writeEdge(e *edge) {
	tail, text := e.from.id, ""
	if e.fromWildcard {
		tail = e.from.getWildcardID()
	}
	if e.labels != nil {
		text = " : " + formatMermaidLabels(e.labels)
	}
	w.writeLine(1, "%s --> %s%s", tail, e.to.id, text)
}

func (w *mermaidWriter) writeChildren(depth int, parent *node) {
	// A fork must be declared before its first use.
	for _, n := range parent.pseudostates {
		if n.kind == forkNode {
			w.writeLine(depth, "state %s <<fork>>", n.id)
		}
	}
	// This precedes the states because Mermaid attaches a parent's incoming edges to its first node.
	if parent.initial != nil {
		w.writeLine(depth, "[*] --> %s", parent.initial.id)
	}
	if len(parent.effects) > 0 { // a parent's title is limited to one line
		w.writeDeclaration(depth, formatMermaidLabels(parent.effects), parent.id+"_effects")
	}
	if parent.hasWildcard {
		w.writeNode(depth, parent.getWildcardID(), parent.formatWildcardTitle(), parent.internalRules)
	}
	for _, n := range parent.pseudostates {
		if n.kind != forkNode {
			w.writeNode(depth, n.id, n.formatTitle(), nil)
		}
	}
	// What belongs to a parallel state itself has a compartment of its own, before the regions.
	hasOwnNodes := len(parent.effects) > 0 || parent.hasWildcard || len(parent.pseudostates) > 0
	for i, n := range parent.children {
		if n.isRegion() && (i > 0 || hasOwnNodes) {
			w.writeLine(depth, "--")
		}
		w.writeState(depth, n)
	}
}

func (w *mermaidWriter) writeState(depth int, n *node) {
	if n.isParent() {
		w.writeDeclaration(depth, formatMermaidText(n.state.Name), n.id+" {")
		w.writeChildren(depth+1, n)
		w.writeLine(depth, "}")
		return
	}
	w.writeNode(depth, n.id, n.state.Name, slices.Concat(n.effects, n.internalRules))
	for _, stub := range n.pseudostates {
		w.writeNode(depth, stub.id, stub.formatTitle(), nil)
	}
	if n.state.Final {
		w.writeLine(depth, "%s --> [*]", n.id)
	}
}

func (w *mermaidWriter) writeNode(depth int, id, title string, labels []label) {
	w.writeDeclaration(depth, formatMermaidText(title), id)
	if len(labels) > 0 {
		w.writeLine(depth, "%s : %s", id, formatMermaidLabels(labels))
	}
}

// closingUnderscore matches an escaped _ that could close Markdown emphasis.
var closingUnderscore = regexp.MustCompile(`#95;\B`)

func (w *mermaidWriter) writeDeclaration(depth int, text, rest string) {
	w.writeLine(depth, `state "%s" as %s`, preventEmphasis(text), rest)
}

// preventEmphasis follows each closing _ with a word joiner (U+2060), which is invisible. If
// text contains a tag, Mermaid 11 and 12 decode its entities and parse it as Markdown.
func preventEmphasis(text string) string {
	if !strings.Contains(text, "<br>") {
		return text
	}
	return closingUnderscore.ReplaceAllString(text, "${0}#8288;")
}

func (w *mermaidWriter) writeStyles(g *graph) {
	var dashed, borderless, histories, ancestors, visited, last []string
	for _, n := range slices.Concat([]*node{g.root}, g.states, g.histories, g.connectors) {
		if n.hasWildcard {
			dashed = append(dashed, n.getWildcardID())
		}
		// Mermaid omits the dividers of a parallel state if an edge crosses one.
		if n.isRegion() && n.isParent() {
			dashed = append(dashed, n.id)
		}
		switch {
		case n.isParent() && len(n.effects) > 0:
			borderless = append(borderless, n.id+"_effects")
		case n.kind == stubNode:
			borderless = append(borderless, n.id)
		case n.kind == historyNode:
			histories = append(histories, n.id)
		}
		switch {
		case n == g.root || !n.visited || n.kind == stubNode || n.kind == forkNode:
		case n.isParent():
			ancestors = append(ancestors, n.id)
		case n.last:
			last = append(last, n.id)
		default:
			visited = append(visited, n.id)
		}
	}
	w.writeClass("dashed", dashed, "stroke-dasharray:4 3")
	w.writeClass("borderless", borderless, "fill:none,stroke:none")
	w.writeClass("history", histories, "rx:20px,ry:20px")
	w.writeClass("ancestor", ancestors, "stroke:"+pathColour)
	w.writeClass("visited", visited, fmt.Sprintf("fill:%s,stroke:%s,color:%s", visitedColour, pathColour, textColour))
	w.writeClass("last", last, fmt.Sprintf("fill:%s,stroke:%s,color:%s,stroke-width:3px", lastColour, pathColour, textColour))
}

func (w *mermaidWriter) writeClass(name string, ids []string, style string) {
	if len(ids) > 0 {
		w.writeLine(1, "classDef %s %s", name, style)
		w.writeLine(1, "class %s %s", strings.Join(ids, ","), name)
	}
}

func formatMermaidLabels(labels []label) string {
	texts := make([]string, len(labels))
	for i, l := range labels {
		phrases := slices.Clone(l.phrases)
		if len(labels) > 1 {
			phrases[0] = "• " + phrases[0]
		}
		texts[i] = formatMermaidText(phrases...)
		if l.taken { // a state diagram cannot style a single edge
			texts[i] = "<b>" + texts[i] + "</b>"
		}
	}
	return strings.Join(texts, "<br>")
}

// formatMermaidText wraps and escapes phrases.
func formatMermaidText(phrases ...string) string {
	lines := wrapPhrases(mermaidLineWidth, phrases...)
	for i, line := range lines {
		lines[i] = escapeMermaidLine(line)
	}
	return strings.Join(lines, "<br>")
}

// escapeMermaidLine escapes as entities the characters special to Mermaid, Markdown or HTML.
func escapeMermaidLine(line string) string {
	var text strings.Builder
	for offset, r := range line {
		if isSafeInMermaid(r) && !hasDirectionPrefix(line[offset:]) && (offset > 0 || !startsMarkdownBlock(r)) {
			text.WriteRune(r)
		} else {
			fmt.Fprintf(&text, "#%d;", r)
		}
	}
	return text.String()
}

func isSafeInMermaid(r rune) bool {
	return r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -+=!/.,()[]", r)
}

// startsMarkdownBlock reports whether a line that starts with r may be parsed as a list
// item or a heading's underline.
func startsMarkdownBlock(r rune) bool { return strings.ContainsRune("-+=0123456789", r) }

// hasDirectionPrefix detects "direction", the only keyword that Mermaid recognizes anywhere in a line.
func hasDirectionPrefix(text string) bool {
	const keyword = "direction"
	return len(text) >= len(keyword) && strings.EqualFold(text[:len(keyword)], keyword)
}
