package scxml

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ordain-go/ordain/spec"
)

const (
	scxmlNamespace          = "http://www.w3.org/2005/07/scxml"
	schemaInstanceNamespace = "http://www.w3.org/2001/XMLSchema-instance"
	// qtEditorNamespace has the diagram layout that Qt Creator saves.
	qtEditorNamespace = "http://www.qt.io/2015/02/scxml-ext"

	// maxDepth keeps the output within [spec.MaxDepth], where a level of states takes two.
	maxDepth = 120
)

// An element is an XML element. A name outside SCXML's namespace is "{namespace}name".
type element struct {
	name       string
	offset     int // of the start tag in converter.text
	attributes map[string]string
	children   []*element
	text       []byte
	comment    string
}

// listChildren returns the children with the given name.
func (e *element) listChildren(name string) (children []*element) {
	for _, child := range e.children {
		if child.name == name {
			children = append(children, child)
		}
	}
	return children
}

// getAttribute returns an attribute's value without surrounding space, or "" if it is absent.
func (e *element) getAttribute(name string) string { return strings.TrimSpace(e.attributes[name]) }

var (
	getEncodingPattern = compileLazily(`^\s*<\?xml\s[^>]*?encoding\s*=\s*["']([^"']*)["']`)
	lineEndings        = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// decodeText sets c.text. A byte order mark takes precedence over the declared encoding.
func (c *converter) decodeText(data []byte) {
	if len(data) > spec.MaxFileSize {
		c.failAt(0, "the file is larger than %d MiB", spec.MaxFileSize>>20)
	}
	decoder := unicode.BOMOverride(transform.Nop)
	// A declaration that is legible as ASCII is not in UTF-16, whatever it says.
	if match := getEncodingPattern().FindSubmatch(data); match != nil && !strings.HasPrefix(strings.ToLower(string(match[1])), "utf") {
		encoding, err := htmlindex.Get(string(match[1]))
		if err != nil {
			c.failAt(0, "unknown encoding %s; save the file as UTF-8", quote(string(match[1])))
		}
		decoder = encoding.NewDecoder()
	}
	text, _, err := transform.Bytes(decoder, data)
	if err != nil {
		c.failAt(0, "cannot decode the file: %v", err)
	}
	c.text = lineEndings.Replace(string(text))
}

// A treeBuilder builds elements from XML tokens.
type treeBuilder struct {
	*converter
	root *element
	open []*element
	// previous is the element of the last tag, until a line ends. A comment there belongs to it.
	previous *element
	// comment belongs to the next element.
	comment string
}

func (c *converter) parseXML() *element {
	decoder := xml.NewDecoder(strings.NewReader(c.text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	b := &treeBuilder{converter: c}
	for {
		offset := int(decoder.InputOffset())
		token, err := decoder.Token()
		if start, ok := token.(xml.StartElement); ok && start.Name.Space == qtEditorNamespace && start.Name.Local == "editorinfo" {
			token, err = nil, decoder.Skip()
		}
		if syntaxError, ok := errors.AsType[*xml.SyntaxError](err); ok {
			c.failAt(int(decoder.InputOffset()), "malformed XML: %.200s", syntaxError.Msg)
		}
		switch {
		case err == nil:
			b.addToken(token, offset)
		case !errors.Is(err, io.EOF):
			c.failAt(offset, "%.200s", err)
		case b.root == nil:
			c.failAt(0, "the file has no <scxml> element")
		default:
			return b.root
		}
	}
}

func (b *treeBuilder) addToken(token xml.Token, offset int) {
	switch token := token.(type) {
	case xml.StartElement:
		b.openElement(token, offset)
	case xml.EndElement:
		last := len(b.open) - 1
		b.previous, b.open, b.comment = b.open[last], b.open[:last], ""
	case xml.CharData:
		if strings.Contains(string(token), "\n") {
			b.previous = nil
		}
		if len(b.open) > 0 {
			parent := b.open[len(b.open)-1]
			parent.text = append(parent.text, token...)
		} else if text := strings.TrimSpace(string(token)); text != "" {
			b.failAt(offset, "malformed XML: text %s is outside the root element", quote(text))
		}
	case xml.Comment:
		b.addComment(string(token))
	case xml.Directive:
		// An internal subset can declare entities, and default values for attributes.
		if text := string(token); !strings.HasPrefix(text, "DOCTYPE") || strings.Contains(text, "[") {
			b.failAt(offset, "<!DOCTYPE>: entity and other markup declarations are not supported")
		}
	}
}

func (b *treeBuilder) addComment(text string) {
	text = strings.Join(strings.Fields(strings.ToValidUTF8(text, "\uFFFD")), " ")
	switch {
	case strings.HasPrefix(text, "<"): // disabled markup
	case b.previous != nil && b.previous.comment == "":
		b.previous.comment = text
	default:
		b.comment = text
	}
}

func (b *treeBuilder) openElement(start xml.StartElement, offset int) {
	e := &element{name: formatName(start.Name), offset: offset, attributes: map[string]string{}, comment: b.comment}
	for _, attribute := range start.Attr {
		switch attribute.Name.Space {
		case "xmlns", schemaInstanceNamespace, qtEditorNamespace:
			continue
		}
		name := formatName(attribute.Name)
		if _, isRepeated := e.attributes[name]; isRepeated {
			b.fatalf(e, "attribute %s is repeated", quote(name))
		}
		e.attributes[name] = attribute.Value
	}
	delete(e.attributes, "xmlns")
	switch depth := len(b.open); {
	case depth == maxDepth:
		b.fatalf(e, "elements are nested more than %d deep", maxDepth)
	case depth > 0:
		b.open[depth-1].children = append(b.open[depth-1].children, e)
	case b.root != nil:
		b.fatalf(e, "the file has a second root element")
	case e.name != "scxml":
		b.fatalf(e, "expected the root element <scxml> of namespace %s", scxmlNamespace)
	default:
		b.root = e
	}
	b.open, b.previous, b.comment = append(b.open, e), e, ""
}

func formatName(name xml.Name) string {
	if name.Space == "" || name.Space == scxmlNamespace {
		return name.Local
	}
	// One long namespace can apply to every element, so it is truncated.
	return "{" + name.Space[:min(len(name.Space), 60)] + "}" + name.Local
}
