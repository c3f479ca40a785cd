package diagram

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
)

// dot sometimes moves an edge's label onto a neighbour when it routes the edge past a cluster.
// Its SVG has no text widths, so every label is given a background, whose polygon has its bounds.
const (
	labelBackground        = "#010203"
	labelBackgroundPolygon = `<polygon fill="` + labelBackground + `"`
	// labelPadding is the space between a label's text and its bounds.
	labelPadding = 3
)

// addLabelBackgrounds changes only labels, because < is escaped in their text.
func addLabelBackgrounds(dotSource []byte) []byte {
	return bytes.ReplaceAll(dotSource, []byte("<table "), []byte(`<table bgcolor="`+labelBackground+`" `))
}

type rectangle struct{ left, top, right, bottom float64 }

func (r rectangle) overlaps(other rectangle) bool {
	return r.left < other.right && other.left < r.right && r.top < other.bottom && other.top < r.bottom
}

type offset struct{ x, y float64 }

func (r rectangle) addOffset(o offset) rectangle {
	return rectangle{r.left + o.x, r.top + o.y, r.right + o.x, r.bottom + o.y}
}

func (r rectangle) addMargin(margin float64) rectangle {
	return rectangle{r.left - margin, r.top - margin, r.right + margin, r.bottom + margin}
}

// parsePolygonBounds reads a line that has one polygon element.
func parsePolygonBounds(line []byte) rectangle {
	_, points, _ := bytes.Cut(line, []byte(`points="`))
	r := rectangle{math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)}
	for point := range bytes.FieldsSeq(points) {
		var x, y float64
		if _, err := fmt.Sscanf(string(point), "%g,%g", &x, &y); err == nil {
			r = rectangle{min(r.left, x), min(r.top, y), max(r.right, x), max(r.bottom, y)}
		}
	}
	return r
}

// An svgLabel is the label of a node, a cluster or an edge.
type svgLabel struct {
	bounds    rectangle // of its text
	isOnEdge  bool
	textLines []int // indexes of the SVG's lines
}

// separateLabels removes the backgrounds of addLabelBackgrounds from dot's SVG, and moves
// each edge label that overlaps another label to the nearest free position.
func separateLabels(svg []byte) []byte {
	lines := slices.Collect(bytes.Lines(svg))
	var labels []*svgLabel
	var current *svgLabel
	var canvas *rectangle
	isInEdge := false
	for i, line := range lines {
		switch {
		case bytes.HasPrefix(line, []byte("<g ")) && bytes.Contains(line, []byte(` class="`)):
			current, isInEdge = nil, bytes.Contains(line, []byte(` class="edge`))
		case bytes.HasPrefix(line, []byte(labelBackgroundPolygon)):
			current = &svgLabel{bounds: parsePolygonBounds(line).addMargin(-labelPadding), isOnEdge: isInEdge}
			labels, lines[i] = append(labels, current), nil
		case bytes.HasPrefix(line, []byte("<polygon ")) && canvas == nil:
			canvas = new(parsePolygonBounds(line))
		case bytes.HasPrefix(line, []byte("<text ")) && current != nil:
			current.textLines = append(current.textLines, i)
		}
	}
	for _, label := range labels {
		if !label.isOnEdge || canvas == nil || label.isFreeAt(offset{}, labels) {
			continue
		}
		o := label.findFreeOffset(labels, *canvas)
		label.bounds = label.bounds.addOffset(o)
		for _, i := range label.textLines {
			lines[i] = fmt.Appendf(nil, `<text transform="translate(%.2f %.2f)"%s`, o.x, o.y, lines[i][len("<text"):])
		}
	}
	return bytes.Join(lines, nil)
}

func (l *svgLabel) isFreeAt(o offset, labels []*svgLabel) bool {
	moved := l.bounds.addOffset(o)
	return !slices.ContainsFunc(labels, func(other *svgLabel) bool { return other != l && moved.overlaps(other.bounds) })
}

// findFreeOffset returns the shortest horizontal or vertical move that puts l beside another
// label, overlaps none and stays within canvas. It returns the zero offset if there is none.
func (l *svgLabel) findFreeOffset(labels []*svgLabel, canvas rectangle) offset {
	var candidates []offset
	for _, other := range labels {
		gap := 2.0 * labelPadding
		if !other.isOnEdge {
			gap *= 2 // clears a node's outline
		}
		if r := other.bounds.addMargin(gap); other != l {
			candidates = append(candidates,
				offset{x: r.left - l.bounds.right}, offset{x: r.right - l.bounds.left},
				offset{y: r.top - l.bounds.bottom}, offset{y: r.bottom - l.bounds.top})
		}
	}
	slices.SortStableFunc(candidates, func(a, b offset) int { return cmp.Compare(math.Hypot(a.x, a.y), math.Hypot(b.x, b.y)) })
	for _, o := range candidates {
		moved := l.bounds.addOffset(o)
		isOnCanvas := moved.left >= canvas.left && moved.right <= canvas.right && moved.top >= canvas.top && moved.bottom <= canvas.bottom
		if isOnCanvas && l.isFreeAt(o, labels) {
			return o
		}
	}
	return offset{}
}
