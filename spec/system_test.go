package spec_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// parseSystem parses text, and the specs in testdata/systems that it names, as encode saves them.
func parseSystem(file, text string, encode func(string) string) (*spec.System, error) {
	return spec.ParseSystem(file, []byte(encode(text)), func(path string) (*spec.Spec, error) {
		data, err := os.ReadFile(filepath.Join("testdata/systems", filepath.Base(path)))
		if err != nil {
			return nil, err
		}
		return spec.Parse(filepath.Base(path), []byte(encode(string(data))))
	})
}

// Each system in testdata/systems/bad must give exactly the errors in the .txt beside it.
func TestBadSystems(t *testing.T) {
	for _, path := range globFiles(t, "testdata/systems/bad/*.yaml") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			assertGoldenErrors(t, path, func(encode func(string) string) error {
				_, err := parseSystem(filepath.Base(path), readFile(t, path), encode)
				return err
			})
		})
	}
}

func TestSystemLimits(t *testing.T) {
	var groups strings.Builder
	for i := range spec.MaxGroups + 1 {
		fmt.Fprintf(&groups, "  g%d: boss.yaml\n", i)
	}
	const link = "  - {from: a.assign, to: b.job}\n"
	for expected, text := range map[string]string{
		"s.yaml:259:3: `instances` has more than 256 entries":  groups.String(),
		"s.yaml:4:3: the system has more than 1024 instances":  "  a: boss.yaml\n  b: {spec: worker.yaml, count: 1024}\n",
		"s.yaml:10006:5: the system has more than 10000 links": "  a: boss.yaml\n  b: worker.yaml\nlinks:\n" + strings.Repeat(link, spec.MaxLinks+1),
		"s.yaml:6:5: the system has more than 100000 queues":   "  a: {spec: boss.yaml, count: 400}\n  b: {spec: worker.yaml, count: 251}\nlinks:\n" + link,
		"too many errors": strings.ReplaceAll(groups.String(), "boss", "broken"),
	} {
		if _, err := parseSystem("s.yaml", "system: s\ninstances:\n"+text, encodings["UTF-8"]); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %.300v, expected %q", err, expected)
		}
	}
}

func TestForEachHasThreeForms(t *testing.T) {
	expected := []string{
		"quoted; worker; for each worker: worker.job while worker.job.id == 1 leads to enter worker.idle within worker.tick",
		"nested; worker; for each worker: worker.job leads to worker.report",
		"for each worker; worker; for each worker: reachable worker.busy",
	}
	for encoding, encode := range encodings {
		system, err := parseSystem("s.yaml", readFile(t, "testdata/systems/every-key.yaml"), encode)
		if err != nil {
			t.Fatal(err)
		}
		var actual []string
		for _, p := range system.Properties[1:] {
			actual = append(actual, p.Title+"; "+p.Each.Name+"; "+p.Sentence)
		}
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Errorf("saved as %s (-expected +actual):\n%s", encoding, diff)
		}
	}
}

func TestSchemaAllowsRandomSystems(t *testing.T) {
	e := newValidator(t)
	rapid.Check(t, func(t *rapid.T) {
		archive := spectest.GenerateSystemText().Draw(t, "archive")
		text, _, _ := strings.Cut(archive, "-- ")
		if _, err := spectest.ParseSystemArchive(archive); errors.Join(err, e.validateText(text)) != nil {
			t.Fatal(err, e.validateText(text))
		}
	})
}

func TestSchemaMatchesTheParserOnSystems(t *testing.T) {
	e, valid := newValidator(t), readFile(t, "testdata/systems/every-key.yaml")
	if err := e.validateText(valid); err != nil {
		t.Fatal(err)
	}
	replacements := [][2]string{
		{"capacity: 2", "capacity: 0"}, {"capacity: 2", "capacity: 65537"}, {"count: 2", "count: two"}, {"count: 2", "count: 1025"},
		{"spec: worker.yaml, ", ""}, {"boss: boss.yaml", "boss: [boss.yaml]"}, {"route: any", "route: first"}, {"lossy: true", "lossy: maybe"},
		{"starts: worker, ", ""}, {"starts: worker", "starts: worker, to: worker.job"}, {"    for each worker", "    for all worker"},
	}
	for key := range strings.FieldsSeq("system doc capacity instances links properties spec count params from to starts with route index lossy duplicates unordered") {
		replacements = append(replacements, [2]string{key + ":", key + "x:"})
	}
	for _, r := range replacements {
		text := strings.Replace(valid, r[0], r[1], 1)
		if _, err := parseSystem("s.yaml", text, encodings["UTF-8"]); err == nil || e.validateText(text) == nil {
			t.Errorf("%q in place of %q is not refused by both", r[1], r[0])
		}
	}
}

// FuzzParseSystem requires that a system is rejected with positioned errors, or can start.
func FuzzParseSystem(f *testing.F) {
	for _, path := range append(globFiles(f, "testdata/systems/bad/*.yaml"), "testdata/systems/every-key.yaml") {
		f.Add(readFile(f, path))
	}
	f.Fuzz(func(t *testing.T, text string) {
		system, err := parseSystem("s.yaml", text, encodings["UTF-8"])
		if err != nil {
			if list, _ := errors.AsType[spec.ErrorList](err); len(list) == 0 || list[0].Pos.Line < 1 {
				t.Fatalf("the error has no position: %v", err)
			}
			return
		}
		run := monitor.NewSystemRun(system)
		for instance := run.GetPendingStart(); instance != nil; instance = run.GetPendingStart() {
			if _, _, err := run.Apply(machine.Step{ID: instance.ID}); err != nil {
				t.Fatal(err)
			}
		}
	})
}
