package diagram

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/spec"
)

func requireDot(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("dot"); err != nil {
		t.Skip("needs Graphviz's dot")
	}
}

type svgGroup struct {
	ID     string     `xml:"id,attr"`
	Class  string     `xml:"class,attr"`
	Texts  []string   `xml:"text"`
	Paths  []struct{} `xml:"path"`
	Groups []svgGroup `xml:"g"`
}

// assertSVGSelectors checks the SVG of s against the selectors in the package doc.
func assertSVGSelectors(t *testing.T, s *spec.Spec) {
	t.Helper()
	svg, err := SVG(t.Context(), s, Options{})
	if err != nil {
		t.Fatalf("%v\n%s", err, DOT(s, Options{}))
	}
	var root svgGroup
	if err := xml.Unmarshal(svg, &root); err != nil {
		t.Fatal(err)
	}
	texts, parents := map[string]string{}, map[string]svgGroup{}
	classCounts := map[string]int{}
	for _, outer := range root.Groups[0].Groups {
		for class := range strings.FieldsSeq(outer.Class) {
			classCounts[class]++
		}
		texts[outer.ID] = strings.Join(outer.Texts, "")
		for _, inner := range outer.Groups {
			texts[inner.ID], parents[inner.ID] = strings.Join(inner.Texts, ""), outer
		}
	}
	assertText := func(id, expected string) {
		if !strings.Contains(strings.ReplaceAll(texts[id], " ", ""), strings.ReplaceAll(expected, " ", "")) {
			t.Errorf("%s: #%s is %q, expected %q in it", s.Name, id, texts[id], expected)
		}
	}
	regionCount := 0
	for _, state := range s.States {
		assertText(fmt.Sprint("state-", state.Index), state.Name)
		for _, invocation := range state.Invocations {
			assertText(fmt.Sprint("state-", state.Index), invocation.String())
		}
		if state.Parent.Parallel {
			regionCount++
		}
	}
	if classCounts["region"] != regionCount || classCounts["history"] != len(s.Histories) {
		t.Errorf("%s: %d regions and %d history nodes, expected %d and %d", s.Name, classCounts["region"], classCounts["history"], regionCount, len(s.Histories))
	}
	for _, rule := range s.Rules {
		id := fmt.Sprint("rule-", rule.Index)
		assertText(id, formatTrigger(rule))
		if rule.If != nil {
			assertText(id, "["+rule.If.String()+"]")
		}
		for _, statement := range rule.Do {
			assertText(id, statement.String())
		}
		if minCount := 1 + len(rule.To); len(rule.To) > 1 && classCounts[id] < minCount {
			t.Errorf("%s: %v has %d groups for its fork and branches, expected at least %d", s.Name, rule, classCounts[id], minCount)
		}
		if parent := parents[id]; (parent.Class == "edge") != (rule.To != nil) || len(parent.Paths) == 0 {
			t.Errorf("%s: %v is in a group of class %q with %d paths", s.Name, rule, parent.Class, len(parent.Paths))
		}
	}
}

func TestSVGShowsEveryStateAndRule(t *testing.T) {
	requireDot(t)
	shipped, err := filepath.Glob("../../machine/*/*.yaml")
	if err != nil || len(shipped) == 0 {
		t.Fatalf("no shipped machines: %v", err)
	}
	for _, path := range append(shipped, "testdata/nest.yaml", "testdata/nested_cycles.yaml", "testdata/pod.yaml", "testdata/transfer.yaml") {
		assertSVGSelectors(t, loadSpec(t, path))
	}
	for seed := range 60 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { assertSVGSelectors(t, spectest.GenerateSpec().Example(seed)) })
	}
}

func TestSVGOfTwelveRegions(t *testing.T) {
	requireDot(t)
	var text strings.Builder
	text.WriteString("machine: wide\nevents: {next: , reset: , stop: }\ninitial: all\nstates:\n  stopped: {final: true}\n")
	text.WriteString("  all:\n    parallel: true\n    on: {stop: stopped}\n    states:\n")
	for region := range 12 {
		fmt.Fprintf(&text, "      r%d:\n        initial: r%[1]d-0\n        states:\n", region)
		for i := range 10 {
			fmt.Fprintf(&text, "          r%d-%d: {on: {next: r%[1]d-%[3]d, reset: r%[1]d-0}}\n", region, i, (i+1)%10)
		}
	}
	assertSVGSelectors(t, parseSpec(t, text.String()))
}

func TestSVGWithUnusualStateNames(t *testing.T) {
	requireDot(t)
	// The first name wraps the guard's ] onto its own line, and the second exceeds dot's string length limit.
	for _, name := range []string{strings.Repeat("x", maxWordLength-1), strings.Repeat("x", 20_000), "node", "a--b", "状態"} {
		s, err := spec.Parse("test.yaml", fmt.Appendf(nil,
			"machine: m\nevents: {edge: }\ninitial: %s\nstates:\n  ? %[1]s\n  : {on: {edge: {if: %[1]s, to: %[1]s}}}", name))
		if err != nil {
			t.Fatal(err)
		}
		assertSVGSelectors(t, s)
	}
}

func TestSVGStopsWhenContextExpires(t *testing.T) {
	requireDot(t)
	s := newDenseSpec(t, 1000) // dot's layout takes far longer than the timeout
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := SVG(ctx, s, Options{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, expected the context's error", err)
	}
}

func TestSVGWithoutGraphviz(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := SVG(t.Context(), newDenseSpec(t, 1), Options{}); !errors.Is(err, ErrNoGraphviz) {
		t.Errorf("got %v, expected ErrNoGraphviz", err)
	}
}

func TestEdgesOfHighDegreeStateAttachToStubNodes(t *testing.T) {
	const stages = 40
	var events, handlers, states string
	for i := range stages {
		events += fmt.Sprintf("  pick-%d:\n", i)
		handlers += fmt.Sprintf("pick-%d: s%[1]d, ", i)
		states += fmt.Sprintf("  s%d: {on: {next: s%d, fail: over}}\n", i, (i+1)%stages)
	}
	text := "machine: hubs\nevents:\n  next:\n  fail:\n" + events + "initial: idle\nstates:\n  over: {final: true}\n  idle: {on: {" + handlers + "}}\n" + states
	s, err := spec.Parse("hubs.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	dot := string(DOT(s, Options{}))
	for _, stubLabel := range []string{">to over<", ">from idle<"} {
		if actual := strings.Count(dot, stubLabel); actual != stages {
			t.Errorf("%d of %s, expected %d", actual, stubLabel, stages)
		}
	}
}
