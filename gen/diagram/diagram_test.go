package diagram

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
	"github.com/ordain-go/ordain/spec/verify"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func loadSpec(t *testing.T, path string) *spec.Spec {
	t.Helper()
	s, err := spec.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func parseSpec(t *testing.T, text string) *spec.Spec {
	t.Helper()
	s, err := spec.Parse("test.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// newDenseSpec returns a spec of n states, each with transitions to an adjacent and a distant state.
func newDenseSpec(t *testing.T, n int) *spec.Spec {
	t.Helper()
	var text strings.Builder
	text.WriteString("machine: dense\nevents: {near: , far: }\ninitial: n0\nstates:\n")
	for i := range n {
		fmt.Fprintf(&text, "  n%d: {on: {near: n%d, far: n%d}}\n", i, (i+1)%n, i*37%n)
	}
	return parseSpec(t, text.String())
}

// buildPath returns the path of an instance of s that is sent events.
func buildPath(t *testing.T, s *spec.Spec, events ...string) (path Options) {
	t.Helper()
	model := sim.New(s)
	var steps []machine.Step
	for _, event := range append([]string{""}, events...) {
		step, err := model.Apply(machine.Step{Event: event})
		if err != nil || step.Refused {
			t.Fatalf("%v (error: %v)", step, err)
		}
		steps = append(steps, step)
	}
	if err := verify.ReplaySteps(s, steps, func(f verify.Frame) { path.AddStep(f.Taken, f.Entered, f.Leaves) }); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestGolden(t *testing.T) {
	for name, events := range map[string][]string{"nest": {"go"}, "pod": {"pull-succeeded"}, "transfer": {"skip", "pause", "resume"}} {
		s := loadSpec(t, "testdata/"+name+".yaml")
		path := buildPath(t, s, events...)
		assertGolden(t, "testdata/"+name+".mmd", Mermaid(s, path))
		assertGolden(t, "testdata/"+name+".dot", DOT(s, path))
	}
}

func assertGolden(t *testing.T, file string, actual []byte) {
	t.Helper()
	if *update {
		if err := os.WriteFile(file, actual, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	expected, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(expected), string(actual)); diff != "" {
		t.Errorf("%s (-expected +actual):\n%s", file, diff)
	}
}

// The step enters x, y and first through a history's default and a region, and leaves them before it ends.
func TestPathIncludesTransientStates(t *testing.T) {
	s := parseSpec(t, `{machine: m, events: {go: }, initial: idle, states: {
		idle: {on: {go: memory}},
		outer: {initial: unvisited, states: {
			memory: {history: deep, default: x},
			unvisited: ,
			both: {parallel: true, states: {x: , y: {initial: first, states: {first: {always: end}}}}}}},
		end: }}`)
	path := buildPath(t, s, "go")
	for _, state := range s.States {
		if expected := state.Name != "unvisited"; path.Visited[state] != expected {
			t.Errorf("Visited[%s] is %t, expected %t", state.Name, !expected, expected)
		}
	}
	if actual := spec.FormatStates(path.Last); actual != "end" {
		t.Errorf("Last is %s, expected end", actual)
	}
}

func TestEventsNamedAsKeywords(t *testing.T) {
	for _, name := range []string{"entry", "exit", "invoke", "on-done"} {
		s := parseSpec(t, fmt.Sprintf("{machine: m, events: {%s: }, initial: a, states: {a: {on: {%[1]s: a}}}}", name))
		if actual := formatTrigger(s.Rules[0]); actual != "on "+name {
			t.Errorf("got %q, expected %q", actual, "on "+name)
		}
	}
}

func TestAllocationsGrowLinearly(t *testing.T) {
	small, large := newDenseSpec(t, 100), newDenseSpec(t, 1000)
	for name, render := range map[string]func(*spec.Spec, Options) []byte{"Mermaid": Mermaid, "DOT": DOT} {
		countAllocs := func(s *spec.Spec) float64 { return testing.AllocsPerRun(1, func() { render(s, Options{}) }) }
		if ratio := countAllocs(large) / countAllocs(small); ratio > 15 {
			t.Errorf("%s: ten times the states cause %.0f times the allocations", name, ratio)
		}
		if n := bytes.Count(render(large, Options{}), []byte("near")); n != 1000 {
			t.Errorf("%s: shows %d of 1000 rules", name, n)
		}
	}
}

func TestFormatDuration(t *testing.T) {
	for _, expected := range []string{"0s", "100ms", "10s", "1m", "10m", "1m30s", "1h", "1h10m", "1h0m10s", "24h", "49h", "30d"} {
		s := parseSpec(t, "{machine: m, timers: {limit: "+expected+"}, initial: a, states: {a: }}")
		if actual := spec.FormatDuration(s.Timers[0].Duration); actual != expected {
			t.Errorf("got %s, expected %s", actual, expected)
		}
	}
}

func TestWrapPhrasesKeepsSlashWithLongStatement(t *testing.T) {
	actual := wrapPhrases(12, "go", "/ report-failure(code, reason)")
	if diff := cmp.Diff([]string{"go", "/ report-failure(code,", "reason)"}, actual); diff != "" {
		t.Errorf("lines (-expected +actual):\n%s", diff)
	}
}
