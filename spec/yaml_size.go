package spec

import (
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// checkIndicatorCount fails if the file has more than limit of the characters in indicators. The YAML parser
// builds a whole document before its nodes can be counted, so this scan also counts those in scalars and comments.
func (p *parser) checkIndicatorCount(indicators string, limit int) {
	text, count := p.source.text, 0
	for offset, r := range text {
		isHyphen := r == '-' && offset+1 < len(text) && !unicode.IsSpace(text[offset+1])
		if isHyphen || !strings.ContainsRune(indicators, r) {
			continue
		}
		if count++; count > limit {
			p.fatalf(p.source.findPos(offset), "the file has more than %d YAML indicators of the set `%s`", limit, indicators)
		}
	}
}

// checkWrittenSize enforces [MaxExpandedSize] on a document whose aliases are not yet expanded.
func (p *parser) checkWrittenSize(root *yaml.Node) {
	if computeWrittenSize(root) > MaxExpandedSize {
		p.errorf(p.source.newPos(root.Line, root.Column), "the YAML nodes of the spec are larger than %d MiB", MaxExpandedSize>>20).
			SetHintf("each key, value and list item counts as its text plus %d bytes", nodeOverhead)
		panic(bailout{})
	}
}

const nodeOverhead = 8

func getNodeSize(y *yaml.Node) int { return nodeOverhead + len(y.Value) }

func computeWrittenSize(y *yaml.Node) int {
	size := getNodeSize(y)
	for _, child := range y.Content {
		size += computeWrittenSize(child)
	}
	return size
}
