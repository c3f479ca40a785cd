package diagram

import "testing"

// test/browser measures the labels of real diagrams.
func TestSeparateLabels(t *testing.T) {
	const (
		canvas = `<polygon fill="white" points="0,0 0,-200 300,-200 300,0 0,0"/>` + "\n"
		edge   = `<g id="edge" class="edge">` + "\n"
		node   = `<g id="state-0" class="node">` + "\n"
	)
	formatLabel := func(points, text string) string {
		return labelBackgroundPolygon + ` points="` + points + `"/>` + "\n<text x=\"0\">" + text + "</text>\n"
	}
	svg := canvas +
		node + formatLabel("0,-20 100,0", "state") +
		edge + formatLabel("10,-30 90,-10", "on the state") +
		edge + formatLabel("100,-150 200,-100", "on the next") +
		edge + formatLabel("190,-150 290,-100", "free once that has moved")
	expected := canvas +
		node + "<text x=\"0\">state</text>\n" +
		edge + "<text transform=\"translate(0.00 -16.00)\" x=\"0\">on the state</text>\n" +
		edge + "<text transform=\"translate(-10.00 0.00)\" x=\"0\">on the next</text>\n" +
		edge + "<text x=\"0\">free once that has moved</text>\n"
	if actual := string(separateLabels([]byte(svg))); actual != expected {
		t.Errorf("got\n%s\nexpected\n%s", actual, expected)
	}
}
