package spec

import (
	"bytes"
	"encoding/json/jsontext"
	"regexp"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// readJSON returns a JSON object as YAML nodes, or nil if text is not one. The
// YAML parser would reject or change some strings that JSON allows.
func readJSON(src *source, text []byte) *yaml.Node {
	// An unpaired surrogate escape is read as U+FFFD, and the parser reports a duplicate key with its position.
	options := []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
	if value := jsontext.Value(text); value.Kind() != '{' || !utf8.Valid(text) || !value.IsValid(options...) {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), options...)
	stack := []*yaml.Node{{}} // a parent for the root, and then the open collections
	for byteOffset, runeOffset := 0, 0; ; {
		start := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n,:"))
		token, err := decoder.ReadToken()
		if err != nil { // io.EOF, since the text is valid
			return stack[0].Content[0]
		}
		if token.Kind() == '}' || token.Kind() == ']' {
			stack = stack[:len(stack)-1]
			continue
		}
		byteOffset, runeOffset = start, runeOffset+utf8.RuneCount(text[byteOffset:start])
		n, parent := newJSONNode(token, src.findPos(runeOffset)), stack[len(stack)-1]
		parent.Content = append(parent.Content, n)
		if n.Kind != yaml.ScalarNode {
			stack = append(stack, n)
		}
	}
}

// isJSONWithComments reports whether text, which failed to parse, looks like JSON with C-style comments.
func isJSONWithComments(text []byte) bool {
	return bytes.HasSuffix(bytes.TrimSpace(text), []byte("}")) && regexp.MustCompile(`(?m)(^|[{}\[\],"]\s)\s*/[/*]`).Match(text)
}

func newJSONNode(token jsontext.Token, pos Pos) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: pos.Line, Column: pos.Column}
	switch token.Kind() {
	case '{':
		n.Kind, n.Style = yaml.MappingNode, yaml.FlowStyle
	case '[':
		n.Kind, n.Style = yaml.SequenceNode, yaml.FlowStyle
	case '"':
		n.Value, n.Style = token.String(), yaml.DoubleQuotedStyle
	case 'n':
		n.Value, n.Tag = "null", "!!null"
	default:
		n.Value = token.String()
	}
	return n
}
