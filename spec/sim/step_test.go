package sim_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

func parseSpec(t *testing.T, text string) *spec.Spec {
	t.Helper()
	s, err := spec.Parse("m.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// Each file in testdata/steps covers a clause of the language: a spec, then a
// comment line `#> INPUT => STEP` for each step. The input `start` makes a new
// machine. A line `#? NAMES` lists what is acceptable. The expectations are
// written from the language's rules, so there is no flag to refresh them.
func TestSteps(t *testing.T) {
	paths, _ := filepath.Glob("testdata/steps/*.yaml")
	if len(paths) == 0 {
		t.Fatal("no scripts")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			s := parseSpec(t, string(text))
			var m *sim.Machine
			for i, line := range strings.Split(string(text), "\n") {
				var actual, expected string
				if expectation, ok := strings.CutPrefix(line, "#> "); ok {
					var input string
					input, expected, _ = strings.Cut(expectation, "=>")
					if strings.Fields(input)[0] == "start" {
						m = sim.New(s)
					}
					actual = runInput(m, strings.Fields(input))
				} else if names, ok := strings.CutPrefix(line, "#?"); ok {
					expected = names
					for _, event := range m.ListAcceptableEvents() {
						actual += " " + event.Name
					}
				}
				if strings.TrimSpace(actual) != strings.TrimSpace(expected) {
					t.Errorf("%s:%d: %s\ngot %s", path, i+1, line, actual)
				}
			}
			if m == nil {
				t.Error("the script has no steps")
			}
		})
	}
}

// runInput runs one input, and returns the step without it.
func runInput(m *sim.Machine, words []string) string {
	fields, err := sim.ParseFields(words[1:])
	var step machine.Step
	if err == nil && words[0] == "start" {
		step, err = m.Start(fields)
	} else if err == nil {
		step, err = m.Send(words[0], fields)
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return strings.TrimPrefix(strings.TrimPrefix(step.String(), step.Input()), " ->")
}
