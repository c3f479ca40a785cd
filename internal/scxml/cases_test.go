package scxml

import (
	"encoding/json/v2"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

var update = flag.Bool("update", false, "rewrite spec.yaml in testdata/cases")

// scionCasesPath has cases from the SCION test framework, which are not part of the repository.
const scionCasesPath = "../../../shared/cases/scxml-cases.jsonl"

// A testCase is a document and a run of it.
type testCase struct {
	Name     string     `json:"name"`
	Document string     `json:"scxml"`
	Initial  []string   `json:"initial"`
	Steps    []testStep `json:"steps"`
}

// A testStep is an SCXML event or "@TIMER", and then the ids of the active leaves and any "VAR=VALUE".
type testStep struct {
	Event         string   `json:"event"`
	Configuration []string `json:"configuration"`
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loadSCIONCases(t testing.TB) (cases []testCase) {
	t.Helper()
	data, err := os.ReadFile(scionCasesPath)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("the SCION cases are not at %s", scionCasesPath)
	}
	requireNoError(t, err)
	for line := range strings.Lines(string(data)) {
		var c testCase
		requireNoError(t, json.Unmarshal([]byte(line), &c))
		cases = append(cases, c)
	}
	return cases
}

// loadOwnCases reads testdata/cases. Each archive has a document, its steps and its spec.
func loadOwnCases(t testing.TB) (cases []testCase) {
	t.Helper()
	paths, err := filepath.Glob("testdata/cases/*.txtar")
	requireNoError(t, err)
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		requireNoError(t, err)
		var steps []testStep
		for line := range strings.Lines(string(archive.Files[1].Data)) {
			event, configuration, _ := strings.Cut(line, ": ")
			steps = append(steps, testStep{event, strings.Fields(configuration)})
		}
		cases = append(cases, testCase{archive.Files[0].Name, string(archive.Files[0].Data), steps[0].Configuration, steps[1:]})
	}
	return cases
}

// importCase passes the events that the document does not name as host events.
func importCase(t testing.TB, c testCase) *Result {
	t.Helper()
	var hostEvents []string
	for _, step := range c.Steps {
		if !strings.HasPrefix(step.Event, "@") {
			hostEvents = append(hostEvents, step.Event)
		}
	}
	result, err := Import(c.Name, strings.NewReader(c.Document), hostEvents)
	requireNoError(t, err)
	return result
}

// A translatedStep is a testStep in the spec's names. The start has no event.
type translatedStep struct {
	event  *spec.Event
	leaves []string // sorted
	values map[string]string
}

func translateSteps(t testing.TB, c testCase, result *Result) (steps []translatedStep) {
	t.Helper()
	for _, step := range slices.Concat([]testStep{{Configuration: c.Initial}}, c.Steps) {
		name, isTimer := strings.CutPrefix(step.Event, "@")
		if !isTimer {
			name = result.EventNames[name]
		}
		translated := translatedStep{event: result.Spec.FindEvent(name), values: map[string]string{}}
		if translated.event == nil && step.Event != "" {
			t.Fatalf("the spec has no trigger for %q", step.Event)
		}
		for _, item := range step.Configuration {
			if variable, value, ok := strings.Cut(item, "="); ok {
				translated.values[variable] = value
			} else {
				translated.leaves = append(translated.leaves, result.StateNames[item])
			}
		}
		slices.Sort(translated.leaves)
		steps = append(steps, translated)
	}
	return steps
}

func listActiveLeaves(m *sim.Machine) (names []string) {
	for _, leaf := range m.GetActiveStates() {
		names = append(names, leaf.Name)
	}
	slices.Sort(names)
	return names
}

func assertInterpreterRun(t testing.TB, c testCase, result *Result) {
	t.Helper()
	m := sim.New(result.Spec)
	for index, step := range translateSteps(t, c, result) {
		var err error
		if step.event == nil {
			_, err = m.Start(nil)
		} else {
			_, err = m.Send(step.event.Name, nil)
		}
		requireNoError(t, errors.Join(err, m.Err()))
		values := map[string]string{}
		for _, v := range result.Spec.Vars {
			if _, isExpected := step.values[v.Name]; isExpected {
				values[v.Name] = v.Type.DecodeValue(m.GetValue(v)).String()
			}
		}
		if diff := cmp.Diff(step.leaves, listActiveLeaves(m)) + cmp.Diff(step.values, values); diff != "" {
			t.Fatalf("step %d of %v (-expected +actual):\n%s\n%s\n%s", index, c.Steps, diff, c.Document, result.YAML)
		}
	}
}

var caseLoaders = map[string]func(testing.TB) []testCase{"own": loadOwnCases, "scion": loadSCIONCases}

func TestCasesInInterpreter(t *testing.T) {
	for name, loadCases := range caseLoaders {
		t.Run(name, func(t *testing.T) {
			for _, c := range loadCases(t) {
				t.Run(c.Name, func(t *testing.T) { assertInterpreterRun(t, c, importCase(t, c)) })
			}
		})
	}
}

func TestOutputText(t *testing.T) {
	for _, c := range loadOwnCases(t) {
		path := filepath.Join("testdata/cases", strings.TrimSuffix(c.Name, ".scxml")+".txtar")
		archive, err := txtar.ParseFile(path)
		requireNoError(t, err)
		if actual := importCase(t, c).YAML; *update {
			archive.Files[2].Data = actual
			requireNoError(t, os.WriteFile(path, txtar.Format(archive), 0o666))
		} else if diff := cmp.Diff(string(archive.Files[2].Data), string(actual)); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", path, diff)
		}
	}
}
