package spec

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
)

type nodeKind uint8

const (
	scalarNode nodeKind = iota
	listNode
	mapNode
	invalidNode // already reported
)

// A node is YAML with aliases and merge keys resolved. Scalars keep their text,
// so `no` and `null` can be names.
type node struct {
	kind    nodeKind
	pos     Pos
	text    string
	null    bool // YAML would read it as null
	block   bool // a scalar written with | or >
	escapes bool // a scalar in double quotes
	flow    bool // a collection written with brackets
	items   []*node
	entries []entry

	size, depth int // with aliases expanded
}

type entry struct{ key, value *node }

// readYAML returns the file's one document, or nil after an error.
func (p *parser) readYAML(text []byte) *node {
	p.checkIndicatorCount(",:?[{-", MaxIndicators)
	if root := readJSON(p.source, text); root != nil {
		p.checkWrittenSize(root)
		return p.convertNode(root, nil)
	}
	p.checkIndicatorCount(",?[{", MaxFlowIndicators)
	var documents []yaml.Node
	limits := loaderlimits.New(loaderlimits.DepthValue(MaxDepth))
	if err := yaml.Load(text, &documents, yaml.WithAllDocuments(), yaml.WithPlugin(limits)); err != nil {
		p.reportYAMLError(err, text)
		return nil
	}
	var root *node
	converted := map[*yaml.Node]*node{}
	for _, document := range documents {
		p.checkWrittenSize(document.Content[0])
		switch n := p.convertNode(document.Content[0], converted); {
		case n.null: // an empty document after `---`
		case root == nil:
			root = n
		default:
			p.errorf(n.pos, "a second YAML document starts here").SetHintf("a spec file describes one machine")
		}
	}
	if root == nil {
		p.errorf(p.source.newPos(1, 1), "the spec is empty").SetHintf("`ordain init NAME` writes one to start from")
	}
	return root
}

func (p *parser) reportYAMLError(err error, text []byte) {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		p.errorf(p.source.newPos(1, 1), "%v", err)
		return
	}
	if load.Stage == yaml.ReaderStage {
		// The mark can be one past the byte that starts an invalid UTF-8 sequence.
		offset := utf8.RuneCount(bytes.ToValidUTF8(text[:min(load.Mark.Index, len(text))], nil))
		p.errorf(p.source.findPos(min(offset, len(p.source.text))), "this is not YAML text: %s", load.Message).SetHintf("save the file as UTF-8")
		return
	}
	e := p.errorf(p.source.newPos(load.Mark.Line, load.Mark.Column), "invalid YAML: %s", load.Message)
	if start := load.ContextMark.Line; load.ContextMsg != "" && start != load.Mark.Line {
		e.Message += fmt.Sprintf(", %s from line %d", load.ContextMsg, start)
	}
	line, _, _ := strings.Cut(e.Excerpt, "\n")
	switch indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]; {
	case strings.Contains(load.Message, "max depth"):
		e.Message = fmt.Sprintf("the file is nested more than %d deep", MaxDepth)
	case strings.HasPrefix(line, "```"):
		e.SetHintf("remove the Markdown fence")
	case bytes.Contains(text, []byte(":\u00a0")) || bytes.Contains(text, []byte("\n\u00a0")):
		e.SetHintf("the file has no-break spaces (U+00A0), which YAML reads as text; replace them with plain ones")
	case isJSONWithComments(text):
		e.SetHintf("a comment starts with `#`, not `//` or `/*`")
	case strings.Contains(indent, "\t"):
		e.SetHintf("indent with spaces, not tabs")
	case strings.Contains(line, ": !"):
		e.SetHintf("%s", tagHint)
	case strings.Contains(line, ": *") || strings.Contains(line, ": []") || strings.Contains(line, "map["):
		e.SetHintf("put quotes around a Go type that has `*` or `[` in it")
	case strings.Contains(load.Message, "mapping values are not allowed"):
		e.SetHintf("check the indentation, and put quotes around text that has `: ` in it")
	}
}

const tagHint = "write `not x` for a negation, since YAML reads `!` as a tag"

// convertNode resolves a YAML node. Its entry in converted is nil while its children are converted.
func (p *parser) convertNode(y *yaml.Node, converted map[*yaml.Node]*node) *node {
	n := &node{pos: p.source.newPos(y.Line, y.Column), flow: y.Style&yaml.FlowStyle != 0, size: getNodeSize(y)}
	switch {
	case y.Kind == yaml.AliasNode:
		target, seen := converted[y.Alias]
		if !seen {
			return p.convertNode(y.Alias, converted)
		}
		if target != nil {
			return target
		}
		p.errorf(n.pos, "alias %s is inside its own anchor", quoteText("*"+y.Value))
		n.kind = invalidNode
		return n
	case y.Anchor != "":
		converted[y] = nil
		defer func() { converted[y] = n }()
	}
	switch {
	case y.Style&yaml.TaggedStyle != 0 || y.Tag == "!":
		e := p.errorf(n.pos, "YAML tag %s is not allowed", quoteText(y.Tag))
		if !strings.HasPrefix(y.Tag, "!!") {
			e.Hint = tagHint
		}
		n.kind = invalidNode
	case y.Kind == yaml.ScalarNode:
		n.text, n.null = y.Value, y.Tag == "!!null"
		n.block = y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
		n.escapes = y.Style&yaml.DoubleQuotedStyle != 0
	default:
		p.convertChildren(n, y, converted)
	}
	return n
}

func (p *parser) convertChildren(n *node, y *yaml.Node, converted map[*yaml.Node]*node) {
	var children []*node
	for i := 0; i < len(y.Content); i++ {
		child := p.convertNode(y.Content[i], converted)
		if n.flow && !isDoc(y, i) {
			if last := findSplitCallEnd(y, i); last > i {
				p.errorf(child.pos, "YAML ends %s at the comma", quoteText(child.text)).SetHintf("inside { } or [ ], put quotes around text that has a comma in it")
				child, i = &node{kind: invalidNode, pos: child.pos}, last
			}
		}
		children = append(children, child)
		n.size, n.depth = n.size+child.size, max(n.depth, child.depth+1)
		if n.size > MaxExpandedSize {
			p.fatalf(n.pos, "with its aliases expanded, the spec is larger than %d MiB", MaxExpandedSize>>20)
		}
		if n.depth > MaxDepth {
			p.fatalf(n.pos, "the file is nested more than %d deep", MaxDepth)
		}
	}
	if y.Kind == yaml.SequenceNode {
		n.kind, n.items = listNode, children
	} else {
		n.kind, n.entries = mapNode, p.buildEntries(children)
	}
}

// isDoc reports whether child i is prose, whose parentheses need not match.
func isDoc(y *yaml.Node, i int) bool {
	return y.Kind == yaml.MappingNode && (i%2 == 0 || y.Content[i-1].Value == "doc")
}

// findSplitCallEnd returns the index of the last fragment of a call such as f(a, b) that
// starts at child i and that YAML has split at its commas, or i if there is none.
func findSplitCallEnd(y *yaml.Node, i int) int {
	depth := 0
	for j, fragment := range y.Content[i:min(i+MaxTokens, len(y.Content))] {
		if fragment.Kind != yaml.ScalarNode || fragment.Style != 0 {
			break
		}
		depth += strings.Count(fragment.Value, "(") - strings.Count(fragment.Value, ")")
		if depth <= 0 {
			// In a mapping each later fragment is a key, so its empty value is included.
			return i + j + boolToInt(y.Kind == yaml.MappingNode && j%2 == 1)
		}
	}
	return i
}

// buildEntries makes entries of alternating keys and values. Merged entries are inserted
// at their merge key, and explicit keys override them.
func (p *parser) buildEntries(children []*node) []entry {
	written := make(map[string]*node, len(children)/2)
	for i := 0; i < len(children); i += 2 {
		switch key := children[i]; {
		case key.kind == invalidNode:
		case key.kind != scalarNode:
			p.errorf(key.pos, "a key must be text")
		case written[key.text] != nil:
			p.errorf(key.pos, "repeated key %s", quoteText(key.text)).SetHintf("it first appears on line %d", written[key.text].pos.Line)
		default:
			written[key.text] = key
			continue
		}
		children[i] = nil
	}
	var entries []entry
	for i := 0; i < len(children); i += 2 {
		switch key := children[i]; {
		case key == nil:
		case key.text != "<<":
			entries = append(entries, entry{key, children[i+1]})
		default:
			for _, from := range children[i+1].listItems() {
				for _, e := range p.listEntries(from, "what `<<` merges") {
					if written[e.key.text] == nil {
						written[e.key.text] = e.key
						entries = append(entries, e)
					}
				}
			}
		}
	}
	return entries
}

// listItems returns the items of a list, or any other node as a list of one.
func (n *node) listItems() []*node {
	if n.kind == listNode {
		return n.items
	}
	return []*node{n}
}
