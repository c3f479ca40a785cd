package browser

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

var screenshots = flag.String("screenshots", "", "save screenshots of the viewer's pages in this `directory`")

const (
	doorSpecPath     = "testdata/door.yaml"
	podSpecPath      = "../../gen/diagram/testdata/pod.yaml"
	transferSpecPath = "../../gen/diagram/testdata/transfer.yaml"
)

// buildDoorTrace returns a line for each of lineNames, which may end in @ID.
func buildDoorTrace(lineNames string) string {
	lines := map[string]string{
		"start":    `"params":{},"state":"shut"`,
		"push":     `"event":"push","actions":["creak"],"state":"open"`,
		"mismatch": `"event":"push","state":"shut"`,
		"swing":    `"event":"swing","state":"shut","time":"2026-03-04T05:06:10.25Z"`,
		"lean":     `"event":"lean","with":{"weight":9007199254740993},"state":"open"`,
		"lock":     `"event":"lock","actions":["bolt"],"state":"locked"`,
	}
	var trace strings.Builder
	for field := range strings.FieldsSeq(lineNames) {
		name, id, _ := strings.Cut(field, "@")
		fmt.Fprintf(&trace, "{%s,\"id\":%q}\n", lines[name], id)
	}
	return trace.String()
}

func TestViewStepsThroughATrace(t *testing.T) {
	v := newViewer(t)
	v.showSpec(doorSpecPath, buildDoorTrace("start push lean swing lock"))
	v.assertStep(0, "shut")
	v.assertTexts("#step-vars li", "pushed = false", "load = 7")
	v.assertTexts(".taken")

	v.pressKeys(kb.ArrowRight)
	v.assertStep(1, "open")
	v.assertTexts(".cluster.active > text:first-of-type", "free")
	v.assertAnyContains(".edge.taken .taken", "push")
	v.assertTexts("#step-transitions code", "push in free -> open")
	v.assertTexts("#step-actions li", "creak")
	v.assertTexts("#step-vars .changed", "pushed = true was false")
	v.assertTexts("#step-armed code", "swing")
	v.assertTexts("[role=status]", "Step 1: push, now in open.")

	v.clickElement("#next")
	v.assertTexts("#step-vars li", "pushed = true", "load = 9007199254740993 was 7")
	v.assertAnyContains(".anywhere .taken", "lean")
	v.assertTexts(".edge.taken")

	v.clickElement("#steps-3")
	v.assertStep(3, "shut")
	v.assertTexts("#step-vars li", "pushed = true", "load = 9007199254740993")
	v.assertTexts("#step-armed", "none")
	v.assertTexts("#step-trace", "line 4 2026-03-04 05:06:10.25 UTC")

	v.pressKeys(kb.ArrowDown, kb.ArrowDown, kb.ArrowRight)
	v.assertStep(4, "locked")
	v.assertTexts(".cluster.active")
	v.pressKeys(kb.Home, "jjk")
	v.assertStep(1, "open")
	v.assertTexts("#step-vars li", "pushed = true was false", "load = 7")
}

func TestViewShowsCounterexamples(t *testing.T) {
	v := newViewer(t)
	v.showSpec(doorSpecPath, "")
	v.assertTexts(".card .title", "it shuts again failed", "used first failed", "bolted once proved")
	v.assertAnyContains(".sentence", "enter open leads to enter shut")

	v.assertStep(1, "open")
	v.assertAnyContains(".notice.failure", "enter shut")
	v.assertTexts(".row.cycle .number", "↻2")
	v.assertAnyContains(".edge.cycle", "push")
	v.pressKeys(kb.End, kb.ArrowRight)
	v.assertStep(2, "open")
	v.assertTexts(".notice.cycle", "Step 2 can repeat indefinitely.")

	// Tab over the header's two buttons and the first failure, to select the second.
	v.pressKeys(kb.Tab, kb.Tab, kb.Tab, kb.Tab, kb.Enter)
	v.assertTexts("#run-title", "Counterexample: used first")
	v.assertStep(1, "locked")
	v.assertTexts(".offending-action", "bolt")
	v.assertAnyContains(".edge.failing", "lock")
	v.assertTexts(".cycle")
}

func TestViewShowsOtherFailuresAndUnfinishedSearches(t *testing.T) {
	v := newViewer(t)
	v.showSpec("testdata/faulty.yaml", "")
	v.assertTexts(".card .title", "unhandled failed", "dead-end failed", "range failed", "loop failed", "it can finish failed", "never negative undecided")
	for i, kind := range []string{"unhandled", "dead-end", "range", "loop"} {
		v.clickElement(fmt.Sprintf("li:nth-child(%d) > button.card", i+1))
		v.assertTexts("#run-title", "Counterexample: "+kind)
		v.assertTexts(".notice.failure strong", "The spec fails here")
	}

	v.showSpec("../../testdata/specs/drain-first-bug.yaml", "")
	v.assertAnyContains(".diagnostics li", "can still arrive")

	v.loadPage(writePage(t, doorSpecPath, "", check.Options{MaxStates: 1}))
	v.assertAnyContains("#summary", "did not finish")
	v.assertAnyContains("#unfinished", "limit of 1 state")
	v.assertTexts(".card .badge", "unchecked", "unchecked", "unchecked")
}

func TestViewSelectsAndFiltersInstances(t *testing.T) {
	v := newViewer(t)
	v.showSpec(doorSpecPath, buildDoorTrace("start@a start@b push@a mismatch@b push@b start@c lock@c start@a start@d start@e start@f"))
	v.assertTexts("#run-title", "trace.jsonl: #2 b")
	v.assertStep(1, "open")
	v.assertTexts(".notice.failure strong", "Line 4 does not conform to the spec")
	v.assertAnyContains(".notice.failure", "but the spec expects creak")
	v.assertTexts("#steps .row.failure span", "✕1", "push", "", "shut")

	v.clickElement("#instances-1")
	v.assertTexts("#run-title", "trace.jsonl: #3 c")
	v.assertTexts(".notice.failure strong", "Violates “used first”")

	v.clickElement("#instance-filter")
	v.pressKeys("A")
	v.assertTexts("#instances .row", "a#1: 2 steps", "a#4: 1 step")
	v.pressKeys(kb.Tab, kb.ArrowDown, kb.ArrowRight)
	v.assertTexts("#run-title", "trace.jsonl: #1 a")
	v.assertStep(1, "open")
	v.assertTexts("#inspector .notice")
}

func TestViewEscapesText(t *testing.T) {
	const text = "</script><img src=x onerror=window.ran=1><!--<script> &amp; \u2028 %s {{.}} \"end"
	quoted := fmt.Sprintf("%+q", text)
	source := strings.ReplaceAll(`{"machine": "m", "doc": TEXT, "initial": "constructor",
		"events": {"go": {"with": {"to": ["a", "b"]}}},
		"states": {"constructor": {"doc": TEXT, "on": {"go": "constructor"}}},
		"properties": {TEXT: "never go"}}`, "TEXT", quoted)
	path := filepath.Join(t.TempDir(), "<img src=x onerror=window.ran=1>.json")
	if err := os.WriteFile(path, []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	v := newViewer(t)
	v.showSpec(path, strings.ReplaceAll(`{"params":{},"state":"constructor","id":TEXT}
		{"event":"go","with":{"to":TEXT},"actions":[TEXT],"state":TEXT,"id":TEXT}`, "TEXT", quoted))
	v.assertTexts("#doc", text)
	v.assertTexts("#step-state p", text)
	v.pressKeys("t", "<img", kb.Enter)
	v.assertTexts("#selected-doc", text)
	v.pressKeys(kb.Escape)
	v.assertTexts("#run-title", "trace.jsonl: #1 "+text)
	v.assertTexts("#steps .row.failure span", "✕1", "go to="+text, text, text)
	v.clickElement("li > button.card")
	v.assertAnyContains("#run-title", "</script><img src=x")
	v.assertAnyContains(".notice.failure", filepath.Base(path))
	v.assertTrue(`window.ran === undefined && document.images.length === 0 && document.scripts.length === 2`)
}

func TestViewCSPBlocksRequestsAndScripts(t *testing.T) {
	RequireDot(t)
	tab := LaunchBrowser(t)
	tab.OpenFile(writePage(t, doorSpecPath, "", check.Options{}))
	// Without the policy, each of these would work with no network.
	actual := EvalJS[string](tab, `new Promise(done => {
		const refused = [];
		addEventListener("securitypolicyviolation", e => refused.push(e.effectiveDirective) === 3 && done(refused.sort().join(" ")));
		fetch("data:,").then(() => done("fetched"), () => {});
		new Image().src = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>";
		document.body.append(Object.assign(document.createElement("script"), {text: "window.ran = 1"}));
	})`)
	if expected := "connect-src img-src script-src-elem"; actual != expected {
		t.Errorf("refused: got %q, expected %q", actual, expected)
	}
}

func TestViewZoomsAndPans(t *testing.T) {
	v := newViewer(t)
	v.showSpec(doorSpecPath, buildDoorTrace("start push swing lock"))
	formatVisibilityCheck := func(selector string) string { return formatContainmentCheck(selector, "#viewport") }
	getLeftEdge := func() float64 {
		return EvalJS[float64](v.Tab, `document.querySelector(".graph").getBoundingClientRect().left`)
	}
	v.assertTrue(formatVisibilityCheck(".graph"))
	v.pressKeys("+++++")
	v.assertTrue("!" + formatVisibilityCheck(".graph"))

	before := getLeftEdge()
	v.RunActions(chromedp.DragAndDropXY(600, 400, 640, 400))
	v.PressKeys(kb.ArrowRight, true)
	if moved := getLeftEdge() - before; moved < -21 || moved > -19 {
		t.Errorf("a drag of 40 pixels and a key pan of -60 moved the diagram by %v, expected -20", moved)
	}
	for range 3 {
		v.pressKeys("j")
		v.assertTrue(formatVisibilityCheck(".node.active"))
	}
	v.clickElement("#zoom-fit")
	v.assertTrue(formatVisibilityCheck(".graph"))

	v.pressKeys("v")
	v.waitForFrame()
	v.assertTrue(`document.getElementById("viewport").getBoundingClientRect().left === 0 && ` + formatVisibilityCheck(".graph"))
}

// BenchmarkView measures the page of a long trace, in which each step has its own time and every third its own payload.
func BenchmarkView(b *testing.B) {
	RequireDot(b)
	page, v := writePage(b, doorSpecPath, buildLongTrace(100_000), check.Options{}), newViewerIn(b, LaunchBrowser(b))
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			v.loadPage(page)
		}
		if info, err := os.Stat(page); err == nil {
			b.ReportMetric(float64(info.Size())/1e6, "MB")
		}
	})
	// The last step is the worst case, because vars are computed by a backward scan.
	b.Run("step", func(b *testing.B) {
		v.loadPage(page)
		v.pressKeys(kb.End)
		for b.Loop() {
			evalJS[int](v, `document.getElementById("previous").click(), document.body.offsetHeight`)
		}
	})
	b.Run("search", func(b *testing.B) {
		v.loadPage(page)
		for b.Loop() {
			evalJS[int](v, `search.value = "lean weight=9", search.dispatchEvent(new Event("input")), document.body.offsetHeight`)
		}
	})
}

func buildLongTrace(steps int) string {
	var trace strings.Builder
	trace.WriteString(buildDoorTrace("start"))
	for i := 1; i < steps; i++ {
		line := []string{`"event":"swing","state":"shut"`, `"event":"push","actions":["creak"],"state":"open"`,
			fmt.Sprintf(`"event":"lean","with":{"weight":%d},"state":"open"`, i)}[i%3]
		fmt.Fprintf(&trace, "{%s,\"time\":%q}\n", line, time.Unix(1e9, int64(i)*1_234_567).UTC().Format(time.RFC3339Nano))
	}
	return trace.String()
}

func TestViewVirtualizesLongTrace(t *testing.T) {
	v := newViewer(t)
	v.showSpec(doorSpecPath, buildLongTrace(100_000))
	v.pressKeys(kb.End)
	v.assertStep(99_999, "shut")
	v.assertTexts("#step-vars li", "pushed = true", "load = 99998")
	v.assertTrue(`document.querySelectorAll("*").length < 600`)

	EvalJS[int](v.Tab, `document.getElementById("steps").scrollTop = 26 * 50_000`)
	v.waitForFrame()
	v.clickElement("#steps-50003")
	v.assertStep(50_003, "open")
	v.assertTexts("#step-vars .changed", "load = 50003 was 50000")

	v.pressKeys("/", "weight=98765", kb.Enter)
	v.assertStep(98_765, "open")
}

// TestViewFitsEveryWindow shows each shipped machine with the longest path of its transition cover.
func TestViewFitsEveryWindow(t *testing.T) {
	paths, _ := filepath.Glob("../../machine/*/*.yaml")
	if len(paths) == 0 {
		t.Fatal("found no shipped spec")
	}
	v := newViewer(t)
	for _, path := range append(paths, doorSpecPath, podSpecPath, transferSpecPath, "../../testdata/specs/drain-first-bug.yaml") {
		s, err := spec.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		v.showSpec(path, buildLongestCoverTrace(t, s))
		v.pressKeys("jjj")
		v.assertTrue(fmt.Sprintf(`document.querySelectorAll("#viewport [id^=state-]").length === %d && document.querySelector(".taken") !== null`, len(s.States)))
		for _, window := range []struct {
			name, scheme, background string
			width                    int64
		}{{"narrow", "light", "rgb(255, 255, 255)", 360}, {"dark", "dark", "rgb(18, 21, 26)", 1440}, {"light", "light", "rgb(255, 255, 255)", 1440}} {
			v.resizeViewport(window.width, 900)
			v.setColourScheme(window.scheme)
			v.assertTrue(fmt.Sprintf(`getComputedStyle(document.body).backgroundColor === %q`, window.background))
			v.assertTrue(`document.documentElement.scrollWidth <= innerWidth`)
			v.saveScreenshot(s.Name + "-" + window.name)
		}
	}
	v.clickElement("#theme")
	v.assertTrue(`getComputedStyle(document.body).backgroundColor === "rgb(18, 21, 26)"`)
}

// buildLongestCoverTrace returns no trace for a spec that fails, whose page has counterexamples to show.
func buildLongestCoverTrace(t *testing.T, s *spec.Spec) string {
	t.Helper()
	if report, err := check.Spec(t.Context(), s, check.Options{}); err == nil && !report.HasPassed() {
		return ""
	}
	paths, err := check.FindPaths(t.Context(), s, check.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var trace []byte
	for _, step := range slices.MaxFunc(paths.Cover, func(a, b []machine.Step) int { return len(a) - len(b) }) {
		trace = step.AppendLine(trace)
	}
	return string(trace)
}
