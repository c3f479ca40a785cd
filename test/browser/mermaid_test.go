package browser

import (
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/gen/diagram"
	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/spec"
)

const mermaidPage = `<!doctype html><meta charset="utf-8"><main></main><script src="mermaid.js"></script><script>
async function renderChart(text) {
  const main = document.querySelector("main");
  main.innerHTML = "";
  main.innerHTML = (await mermaid.render("chart", text)).svg;
  const selectAll = selector => [...main.querySelectorAll(selector)];
  const getText = element => element?.textContent.replaceAll("\u2060", "") ?? "";
  // Mermaid 13 renders text as SVG, and earlier versions as HTML.
  const label = "text, foreignObject";
  const nodes = selectAll("g.node, g.statediagram-cluster");
  return {
    Titles: nodes.map(e => getText(e.querySelector(label))),
    Boxes: nodes.map(e => e.getBoundingClientRect()).map(r => ({Left: r.left, Top: r.top, Right: r.right, Bottom: r.bottom})),
    Labels: selectAll(label).map(getText),
    Bold: selectAll("b, [font-weight=bold]").map(getText),
    Last: selectAll("g.node.last").map(getText),
  };
}
</script>`

type renderedChart struct {
	Titles, Labels, Bold, Last []string
	Boxes                      []boundingBox // in the order of Titles
}

type boundingBox struct{ Left, Top, Right, Bottom float64 }

func (b boundingBox) containsCentre(other boundingBox) bool {
	x, y := (other.Left+other.Right)/2, (other.Top+other.Bottom)/2
	return b.Left < x && x < b.Right && b.Top < y && y < b.Bottom
}

// assertNesting requires that each leaf is drawn inside its ancestors, and inside no other state.
func assertNesting(t *testing.T, s *spec.Spec, actual renderedChart) {
	t.Helper()
	getBox := func(state *spec.State) boundingBox { return actual.Boxes[slices.Index(actual.Titles, state.Name)] }
	for _, leaf := range s.ListLeaves() {
		for _, state := range s.States {
			if isInside := getBox(state).containsCentre(getBox(leaf)); isInside != state.Contains(leaf) {
				t.Errorf("%s: %s is drawn inside %s: %t, expected %t", s.Name, leaf.Name, state.Name, isInside, !isInside)
			}
		}
	}
}

func launchMermaid(t *testing.T) *Tab {
	path := os.Getenv("MERMAID_JS")
	if path == "" {
		t.Skip("needs MERMAID_JS, the path of dist/mermaid.min.js from npm's mermaid")
	}
	script, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for name, data := range map[string][]byte{"mermaid.js": script, "page.html": []byte(mermaidPage)} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	tab := LaunchBrowser(t)
	tab.OpenFile(filepath.Join(dir, "page.html"))
	return tab
}

func renderMermaid(tab *Tab, s *spec.Spec, path diagram.Options) renderedChart {
	text, err := json.Marshal(string(diagram.Mermaid(s, path)))
	if err != nil {
		tab.t.Fatal(err)
	}
	return EvalJS[renderedChart](tab, fmt.Sprintf("renderChart(%s)", text))
}

// removeSpaces makes a comparison independent of line wrapping.
func removeSpaces(text string) string { return strings.ReplaceAll(text, " ", "") }

var htmlTag = regexp.MustCompile(`</?[a-z]+>`)

func assertMermaidShows(t *testing.T, s *spec.Spec, actual renderedChart) {
	t.Helper()
	shown := removeSpaces(strings.Join(actual.Labels, "\n"))
	for _, state := range s.States {
		if !slices.Contains(actual.Titles, state.Name) {
			t.Fatalf("%s: no node for %s among %q", s.Name, state.Name, actual.Titles)
		}
	}
	assertNesting(t, s, actual)
	if n := len(slices.DeleteFunc(slices.Clone(actual.Titles), func(title string) bool { return title != "H" && title != "H*" })); n != len(s.Histories) {
		t.Errorf("%s: %d history nodes, expected %d", s.Name, n, len(s.Histories))
	}
	if tag := htmlTag.FindString(strings.Join(actual.Labels, "\n")); tag != "" {
		t.Errorf("%s: the tag %s is shown as text", s.Name, tag)
	}
	expectedCounts := map[string]int{}
	for _, rule := range s.Rules {
		if rule.Event != nil {
			expectedCounts[rule.Event.Name]++
		}
		if rule.If != nil {
			expectedCounts["["+rule.If.String()+"]"]++
		}
	}
	for statement := range s.WalkStatements() {
		expectedCounts[statement.String()]++
	}
	for text, expectedCount := range expectedCounts {
		if n := strings.Count(shown, removeSpaces(text)); n < expectedCount {
			t.Errorf("%s: %q is shown %d times, expected %d", s.Name, text, n, expectedCount)
		}
	}
}

func parseSpec(t *testing.T, text string) *spec.Spec {
	t.Helper()
	s, err := spec.Parse("test.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func listUnusualNames() []string {
	return append(strings.Fields(`state note end direction Direction class classDef default as style click href
		scale hide accTitle accDescr stateDiagram stateDiagram-v2 fork join choice left of root root_start top s0 s1
		state-start state-end state-any state-effects a-b-2 ufb02
		last visited constructor toString TB LR a-b a_b a--b a__b__c a-_b_ a-__b__-c x- x_ br mark amp fa-fa www
		größe 状態 שלום ﬂ 𝒳`), strings.Repeat("long-_name_-", 15))
}

// buildUnusualNameSpecs returns a spec for each kind of declaration, which uses every unusual name.
func buildUnusualNameSpecs() []string {
	var leaves, parents, events, vars strings.Builder
	var eventNames, actionCalls, varDecls []string
	names := listUnusualNames()
	for i, name := range names {
		next := names[(i+1)%len(names)]
		fmt.Fprintf(&leaves, "  %s: {on: {go: %s}}\n", name, next)
		fmt.Fprintf(&parents, "  %s: {initial: in%d, states: {in%[2]d: }, on: {go: ignore}}\n", name, i)
		fmt.Fprintf(&events, "      %s: [{if: p, to: q}, ignore]\n", name)
		fmt.Fprintf(&vars, "        - {if: %s < %s and not (%[2]s >= -1 or %[1]s != 2), do: %[1]s = %[2]s - 1, to: q}\n", name, next)
		eventNames = append(eventNames, name+": ")
		actionCalls = append(actionCalls, name)
		varDecls = append(varDecls, name+": -1..3")
	}
	declared := strings.Join(eventNames, ", ")
	return []string{
		"machine: leaves\nevents: {go: }\ninitial: state\nstates:\n" + leaves.String(),
		"machine: parents\nevents: {go: }\ninitial: state\nstates:\n" + parents.String(),
		"machine: events\nevents: {" + declared + "}\ninitial: p\nstates:\n  q:\n  p:\n    on:\n" + events.String(),
		"machine: actions\nactions: {" + declared + "}\ninitial: p\nstates:\n  p: {initial: q, entry: &all [" +
			strings.Join(actionCalls, ", ") + "], states: {q: {exit: *all}}}",
		"machine: vars\nevents: {go: }\nvars: {" + strings.Join(varDecls, ", ") + "}\ninitial: p\nstates:\n  q:\n  p:\n    on:\n      go:\n" + vars.String(),
	}
}

func TestMermaidShowsTextUnchanged(t *testing.T) {
	tab := launchMermaid(t)
	var specs []*spec.Spec
	shipped, err := filepath.Glob("../../machine/*/*.yaml")
	if err != nil || len(shipped) == 0 {
		t.Fatalf("no shipped machines: %v", err)
	}
	for _, path := range append(shipped, "../../gen/diagram/testdata/nest.yaml", podSpecPath, transferSpecPath) {
		s, err := spec.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		specs = append(specs, s)
	}
	for _, text := range buildUnusualNameSpecs() {
		specs = append(specs, parseSpec(t, text))
	}
	for seed := range 20 {
		specs = append(specs, spectest.GenerateSpec().Example(seed))
	}
	for _, s := range specs {
		options := diagram.Options{Taken: map[*spec.Rule]bool{}}
		for _, rule := range s.Rules {
			options.Taken[rule] = rule.Index%2 == 0
		}
		assertMermaidShows(t, s, renderMermaid(tab, s, options))
	}
}

// Each extra character in the var's name moves the line breaks to other tokens of the guard.
func TestMermaidShowsOperatorsAtLineStart(t *testing.T) {
	tab := launchMermaid(t)
	for length := 1; length <= 26; length++ {
		s := parseSpec(t, fmt.Sprintf(`{machine: m, vars: {%s: 0..3}, events: {go: }, initial: a,
			states: {a: {on: {go: {if: (%[1]s - 1) + %[1]s + (1 - %[1]s - 2) == %[1]s, to: b}}}, b: }}`, strings.Repeat("v", length)))
		assertMermaidShows(t, s, renderMermaid(tab, s, diagram.Options{}))
	}
}

func TestMermaidHighlightsAPath(t *testing.T) {
	s := parseSpec(t, "{machine: m, events: {x: , y: }, initial: a, states: {a: {on: {x: b, y: b}}, b: }}")
	actual := renderMermaid(launchMermaid(t), s, diagram.Options{Taken: map[*spec.Rule]bool{s.Rules[1]: true}, Last: []*spec.State{s.FindState("b")}})
	if !slices.Equal(actual.Bold, []string{"• y"}) || !slices.Equal(actual.Last, []string{"b"}) {
		t.Errorf("bold %q and last %q, expected y and b", actual.Bold, actual.Last)
	}
}

// Mermaid's maxEdges, 500 by default, must not apply to state diagrams.
func TestMermaidRendersUpToItsTextLimit(t *testing.T) {
	tab := launchMermaid(t)
	const states = 510
	text := "machine: big\nevents: {go: }\ninitial: n0\nstates:\n"
	for i := range states {
		text += fmt.Sprintf("  n%d: {on: {go: n%d}}\n", i, i/2)
	}
	s := parseSpec(t, text)
	assertMermaidShows(t, s, renderMermaid(tab, s, diagram.Options{}))

	for extra, expected := range []bool{true, false} {
		script := fmt.Sprintf(`renderChart("stateDiagram-v2\n[*] --> shown".padEnd(%d)).catch(() => ({}))`, diagram.MermaidMaxText+extra)
		if actual := EvalJS[renderedChart](tab, script); slices.Contains(actual.Titles, "shown") != expected {
			t.Errorf("%d characters above the limit: titles are %q", extra, actual.Titles)
		}
	}
}
