package scxml

import (
	"cmp"
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/ordain-go/ordain/spec"
)

// maxFlowLength is the most bytes of text in a transition or a statement list that is written on one line.
const maxFlowLength = 72

// getSectionPattern matches the keys that get an empty line before them.
var getSectionPattern = compileLazily(`(?m)^(vars|timers|events|initial):`)

// A specWriter builds the YAML nodes of the spec.
type specWriter struct {
	*converter
	// origins has the element that a node was built from.
	origins map[*yaml.Node]*element
	// size is the length of all scalars so far.
	size int
}

func (c *converter) buildResult() *Result {
	w := &specWriter{converter: c, origins: map[*yaml.Node]*element{}}
	document := w.buildDocument()
	text, err := yaml.Dump(document, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	if err != nil {
		c.fatalf(c.root.element, "cannot encode the spec: %v", err)
	}
	result := &Result{YAML: getSectionPattern().ReplaceAll(text, []byte("\n$0")), StateNames: map[string]string{}, EventNames: map[string]string{}}
	if result.Spec, err = spec.Parse(c.file, result.YAML); err != nil {
		w.reportSpecErrors(document, result.YAML, err)
	}
	for id, s := range c.statesByID {
		result.StateNames[id] = s.name
	}
	for id, e := range c.eventsByID {
		if !e.isInlined && !e.isInternal() {
			result.EventNames[id] = e.name
		}
	}
	return result
}

// reportSpecErrors reports each error in text, the encoding of document, at the element that its line was built from.
func (w *specWriter) reportSpecErrors(document *yaml.Node, text []byte, err error) {
	origins := map[int]*element{}
	var visit func(built, decoded *yaml.Node, origin *element)
	visit = func(built, decoded *yaml.Node, origin *element) {
		origin = cmp.Or(w.origins[built], origin)
		origins[decoded.Line] = origin
		for index := range min(len(built.Content), len(decoded.Content)) {
			visit(built.Content[index], decoded.Content[index], origin)
		}
	}
	var decoded yaml.Node
	if len(text) <= spec.MaxFileSize && yaml.Load(text, &decoded) == nil {
		visit(document, decoded.Content[0], w.root.element)
	}
	list, _ := errors.AsType[spec.ErrorList](err)
	for _, e := range list {
		w.errorf(cmp.Or(origins[e.Pos.Line], w.root.element), "the spec would be invalid: %s", e.Message)
	}
}

// newScalar returns a node that the encoder quotes if text would otherwise be YAML syntax.
// A spec reads every scalar as text, so it needs no tag.
func (w *specWriter) newScalar(text string) *yaml.Node {
	if w.size += len(text) + 1; w.size > spec.MaxFileSize {
		w.fatalf(w.root.element, "the spec would be larger than %d MiB", spec.MaxFileSize>>20)
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	if text == "~" || strings.EqualFold(text, "null") {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func (w *specWriter) newMapping(origin *element) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	w.origins[node] = origin
	return node
}

// newList returns nil for no items, and the item itself for one.
func newList(items []*yaml.Node, style yaml.Style) *yaml.Node {
	switch len(items) {
	case 0:
		return nil
	case 1:
		return items[0]
	}
	return &yaml.Node{Kind: yaml.SequenceNode, Style: style, Content: items}
}

// addEntry adds a key to mapping, unless value is nil or an empty mapping.
func (w *specWriter) addEntry(mapping *yaml.Node, key string, value *yaml.Node) {
	if value != nil && (value.Kind != yaml.MappingNode || len(value.Content) > 0) {
		w.addDeclaration(mapping, key, value)
	}
}

// addDeclaration adds a key to mapping, with no value if value is an empty mapping.
func (w *specWriter) addDeclaration(mapping *yaml.Node, name string, value *yaml.Node) {
	key := w.newScalar(name)
	if w.origins[key] = w.origins[value]; value.Kind == yaml.MappingNode && len(value.Content) == 0 {
		value.Kind = yaml.ScalarNode
	}
	mapping.Content = append(mapping.Content, key, value)
}

// addText adds a key to mapping, unless text is empty.
func (w *specWriter) addText(mapping *yaml.Node, key, text string) {
	if text != "" {
		w.addEntry(mapping, key, w.newScalar(text))
	}
}

// addDoc adds doc, and the SCXML name if the spec's name has a prefix or a suffix.
func (w *specWriter) addDoc(mapping *yaml.Node, doc string, named identifier) {
	if named.id != "" && replaceInvalid(named.id+named.suffix) != named.name {
		doc = strings.TrimSpace("Named `" + named.id + "` in SCXML. " + doc)
	}
	w.addText(mapping, "doc", doc)
}

// applyFlowStyle puts a short mapping on one line.
func applyFlowStyle(mapping *yaml.Node) *yaml.Node {
	length := 0
	for _, node := range mapping.Content {
		if length += len(node.Value); node.Kind != yaml.ScalarNode && node.Style != yaml.FlowStyle {
			return mapping
		}
	}
	if length <= maxFlowLength && len(mapping.Content) > 0 {
		mapping.Style = yaml.FlowStyle
	}
	return mapping
}
