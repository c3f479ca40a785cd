package check_test

import (
	"flag"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

var (
	updateMutants = flag.Bool("update", false, "rewrite the golden files")
	provesMutants = flag.Bool("prove-mutants", false, "check each mutant for all values, not only inside its check ranges")
)

// A mutantFate is the first of these that applies to a mutant.
type mutantOutcome string

const (
	mutantRefused      mutantOutcome = "refused by the parser"
	mutantDisproved    mutantOutcome = "caught by a property"
	mutantFailedOnKind mutantOutcome = "caught by another failure kind"
	mutantWarnedAbout  mutantOutcome = "only warned about"
	mutantSurvived     mutantOutcome = "survived"
)

// expectedMutantFailures gives, for some mutants of each machine, a property that must fail.
var expectedMutantFailures = map[string]map[string]string{
	"agent": {
		"exited-draining, after drain-timeout: drop the timer":               "exit handling is bounded",
		"exited-draining, always: drop the guard `not stderr-open`":          "stderr is drained before the exit is published",
		"exited-draining, after drain-timeout: go to running, not published": "exit handling is bounded",
		"published, always #1: drop the transition":                          "a clean exit is final",
		"restarting, on stop: drop the handler":                              "nothing starts after a stop",
		"restarting, after backoff: go to published, not starting":           "an exit is published once",
		"starting, on spawn-failed: go to restarting, not fatal":             "a startup error is never retried",
		"published, always #2: drop the transition":                          "a restart can happen",
		"running, on exit: drop the statement `code = event.code`":           "a restart can happen",
		"top level, on stop: drop the statement `stop-wanted = true`":        "nothing starts after a stop",
	},
	"child-sketch": {
		"closing, after close-grace: drop the timer":                "closing is bounded",
		"killing, after reap-timeout: drop the timer":               "closing is bounded",
		"terminating, after term-grace: go to closing, not killing": "closing is bounded",
		"terminating, entry: drop the statement `signalled = true`": "a death we asked for is no crash",
		"running, on exit #1: drop the guard `signalled`":           "a crash is reported as one",
		"running, on exit #3: go to published, not exited-draining": "stderr is drained before the exit is published",
		"exited-draining, after drain-timeout: drop the timer":      "exit handling is bounded",
	},
}

// TestMutants applies small mutations to each spec and records what the checker
// reports. A survivor is an equivalent mutant, or shows a property that the spec lacks.
func TestMutants(t *testing.T) {
	shipped, err := filepath.Glob("../../machine/*/*.yaml")
	if err != nil || len(shipped) == 0 {
		t.Fatalf("found no shipped specs: %v", err)
	}
	for _, path := range append(shipped, "../../testdata/specs/child.yaml") {
		// A shipped spec may share its name with the sketch.
		name := strings.TrimSuffix(filepath.Base(path), ".yaml")
		if !slices.Contains(shipped, path) {
			name += "-sketch"
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			original := check.Test(t, path)
			outcomes := map[mutantOutcome][]string{}
			failedTitles := map[string][]string{}
			for _, m := range sampleMutants(listSpecMutants(t, path, original), expectedMutantFailures[name]) {
				outcome, titles := classifyMutant(t, m, original)
				outcomes[outcome] = append(outcomes[outcome], m.change)
				failedTitles[m.change] = titles
			}
			for change, title := range expectedMutantFailures[name] {
				if titles, made := failedTitles[change]; !made {
					t.Errorf("there is no mutant %q", change)
				} else if !slices.Contains(titles, title) {
					t.Errorf("%s: breaks %q, expected %q", change, titles, title)
				}
			}
			compareMutantOutcomes(t, "testdata/mutants/"+name+".golden", outcomes)
		})
	}
}

// sampleMutants keeps about maxRetargetCount of the mutants that change a target, since there is one
// for each pair of a transition and a state. It selects by hash, so that an edit of a spec changes few.
func sampleMutants(mutants []specMutant, required map[string]string) []specMutant {
	const maxRetargetCount = 60
	var retargetCount uint32
	for _, m := range mutants {
		if m.isRetarget {
			retargetCount++
		}
	}
	return slices.DeleteFunc(mutants, func(m specMutant) bool {
		return m.isRetarget && required[m.change] == "" && crc32.ChecksumIEEE([]byte(m.change)) > math.MaxUint32/max(retargetCount, maxRetargetCount)*maxRetargetCount
	})
}

// classifyMutant also returns the titles of the properties that fail.
func classifyMutant(t *testing.T, m specMutant, original *check.Report) (outcome mutantOutcome, titles []string) {
	s, err := spec.Parse("mutant.yaml", m.render())
	if err != nil {
		return mutantRefused, nil
	}
	checkMutant := check.SearchCheckRanges
	if *provesMutants {
		checkMutant = check.Spec
	}
	report, err := checkMutant(t.Context(), s, check.Options{Workers: 1})
	if err != nil {
		t.Fatalf("%s: %v", m.change, err)
	}
	for _, failure := range report.Failures {
		if failure.Property != nil {
			titles = append(titles, failure.Property.Title)
		}
	}
	isNew := func(warning check.Diagnostic) bool {
		return !slices.ContainsFunc(original.Warnings, func(old check.Diagnostic) bool { return old.Message == warning.Message })
	}
	switch {
	case len(titles) > 0:
		return mutantDisproved, titles
	case !report.HasPassed():
		return mutantFailedOnKind, nil
	case slices.ContainsFunc(report.Warnings, isNew):
		return mutantWarnedAbout, nil
	}
	return mutantSurvived, nil
}

func compareMutantOutcomes(t *testing.T, golden string, outcomes map[mutantOutcome][]string) {
	var actual strings.Builder
	total := 0
	for _, outcome := range []mutantOutcome{mutantRefused, mutantDisproved, mutantFailedOnKind, mutantWarnedAbout, mutantSurvived} {
		fmt.Fprintf(&actual, "%4d %s\n", len(outcomes[outcome]), outcome)
		total += len(outcomes[outcome])
	}
	fmt.Fprintf(&actual, "%4d in all\n\nSurvivors:\n", total)
	for _, change := range outcomes[mutantSurvived] {
		fmt.Fprintln(&actual, change)
	}
	if *updateMutants {
		if err := os.WriteFile(golden, []byte(actual.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	expected, err := os.ReadFile(golden)
	if err != nil {
		t.Fatalf("%v; run with -update, and read the survivors", err)
	}
	if diff := cmp.Diff(strings.ReplaceAll(string(expected), "\r\n", "\n"), actual.String()); diff != "" {
		t.Errorf("%s differs; if that is meant, run with -update (-expected +actual):\n%s", golden, diff)
	}
}

type specMutant struct {
	change     string
	render     func() []byte
	isRetarget bool
}

// A specMutator walks a spec's YAML, and writes it out with one node changed at a time.
type specMutator struct {
	t       *testing.T
	root    yaml.Node
	states  []string
	mutants []specMutant
}

func listSpecMutants(t *testing.T, path string, original *check.Report) []specMutant {
	m := specMutator{t: t}
	text, err := os.ReadFile(path)
	if err == nil {
		err = yaml.Unmarshal(text, &m.root)
	}
	if err != nil {
		t.Fatal(err)
	}
	// If writing the tree out did harm, mutants would be caught for the wrong reason.
	if outcome, _ := classifyMutant(t, specMutant{change: "no change", render: m.render}, original); outcome != mutantSurvived {
		t.Fatalf("written out with no change, the spec is %s", outcome)
	}
	for _, state := range original.Spec.States {
		m.states = append(m.states, state.Name)
	}
	m.mutateState("top level", m.root.Content[0])
	return m.mutants
}

func (m *specMutator) render() []byte {
	text, err := yaml.Marshal(&m.root)
	if err != nil {
		m.t.Fatal(err)
	}
	return text
}

func (m *specMutator) replace(change string, node *yaml.Node, with yaml.Node) {
	m.mutants = append(m.mutants, specMutant{change: change, render: func() []byte {
		original := *node
		defer func() { *node = original }()
		*node = with
		return m.render()
	}})
}

// drop removes an item of a list, or a key of a mapping with its value.
func (m *specMutator) drop(change string, parent *yaml.Node, i int) {
	with, end := *parent, i+1
	if parent.Kind == yaml.MappingNode {
		end++
	}
	with.Content = slices.Concat(parent.Content[:i], parent.Content[end:])
	m.replace(change, parent, with)
}

func (m *specMutator) rewrite(change string, scalar *yaml.Node, value string) {
	with := *scalar
	with.Value = value
	m.replace(change, scalar, with)
}

func visitYAMLKeys(mapping *yaml.Node, visit func(i int, key string, value *yaml.Node)) {
	for i := 0; i < len(mapping.Content); i += 2 {
		visit(i, mapping.Content[i].Value, mapping.Content[i+1])
	}
}

func (m *specMutator) mutateState(name string, state *yaml.Node) {
	visitYAMLKeys(state, func(i int, key string, value *yaml.Node) {
		where := name + ", " + key
		switch key {
		case "states":
			visitYAMLKeys(value, func(_ int, name string, child *yaml.Node) { m.mutateState(name, child) })
		case "entry", "exit":
			m.mutateStatements(where, state, i, value)
		case "invoke":
			m.drop(where+": drop the task", state, i)
		case "always", "on-done":
			m.drop(where+": drop the handler", state, i)
			m.mutateHandler(where, value)
		case "on", "after", "every":
			noun := map[string]string{"on": "handler", "after": "timer", "every": "timer"}[key]
			visitYAMLKeys(value, func(i int, trigger string, handler *yaml.Node) {
				m.drop(where+" "+trigger+": drop the "+noun, value, i)
				m.mutateHandler(where+" "+trigger, handler)
			})
		}
	})
}

func (m *specMutator) mutateHandler(where string, handler *yaml.Node) {
	switch {
	case handler.Kind != yaml.SequenceNode:
		m.mutateTransition(where, handler)
	case len(handler.Content) == 1:
		m.mutateTransition(where, handler.Content[0])
	default:
		for i, transition := range handler.Content {
			where := fmt.Sprintf("%s #%d", where, i+1)
			m.drop(where+": drop the transition", handler, i)
			m.mutateTransition(where, transition)
		}
	}
}

func (m *specMutator) mutateTransition(where string, transition *yaml.Node) {
	m.mutateTarget(where, transition)
	visitYAMLKeys(transition, func(i int, key string, value *yaml.Node) {
		switch key {
		case "if":
			m.drop(fmt.Sprintf("%s: drop the guard `%s`", where, strings.Join(strings.Fields(value.Value), " ")), transition, i)
		case "do":
			m.mutateStatements(where, transition, i, value)
		case "to":
			m.mutateTarget(where, value)
		case "reenter":
			m.drop(where+": drop reenter", transition, i)
		}
	})
}

// target leaves alone a node that is not a state's name, such as `ignore`.
func (m *specMutator) mutateTarget(where string, target *yaml.Node) {
	if target.Kind != yaml.ScalarNode || !slices.Contains(m.states, target.Value) {
		return
	}
	for _, other := range m.states {
		if other != target.Value {
			m.rewrite(fmt.Sprintf("%s: go to %s, not %s", where, other, target.Value), target, other)
			m.mutants[len(m.mutants)-1].isRetarget = true
		}
	}
}

// statements drops each statement in node, which is at index i of parent.
func (m *specMutator) mutateStatements(where string, parent *yaml.Node, i int, node *yaml.Node) {
	if node.Kind != yaml.ScalarNode {
		for i, item := range node.Content {
			m.mutateStatements(where, node, i, item)
		}
		return
	}
	list := strings.FieldsFunc(strings.TrimSpace(node.Value), func(r rune) bool { return r == ';' || r == '\n' })
	for n, statement := range list {
		change := fmt.Sprintf("%s: drop the statement `%s`", where, strings.TrimSpace(statement))
		if rest := slices.Concat(list[:n], list[n+1:]); len(rest) > 0 {
			m.rewrite(change, node, strings.Join(rest, ";"))
		} else {
			m.drop(change, parent, i)
		}
	}
}
