package discover

import (
	"encoding/json/v2"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/ordain-go/ordain/spec"
)

const doorSpec = "machine: door\nevents: {push: }\ninitial: shut\nstates:\n  shut: {on: {push: open}}\n  open: {final: true}\n"

func TestClassifyText(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(doorSpec)
	replace := func(old, replacement string) string { return strings.Replace(doorSpec, old, replacement, 1) }
	for expected, texts := range map[Class][]string{
		Spec: {
			doorSpec, "\ufeff" + doorSpec, utf16, strings.ReplaceAll(doorSpec, "\n", "\r\n"), "---\n" + doorSpec, "```yaml\n" + doorSpec + "```\n",
			"  " + strings.ReplaceAll(doorSpec, "\n", "\n  "), " " + doorSpec, "kind: Pod\n---\n" + doorSpec, strings.ReplaceAll(doorSpec, "  ", ""),
			"<<<<<<< HEAD\n" + doorSpec + "=======\n", replace("machine: door\n", ""), replace("machine", "machin"), replace("door", "[door"),
			replace("states", "stats"), replace("machine: ", "machine:"), "machine: door # to do\n", "machine: door\ninitia: a\nsates: {a: }",
			`{"initial": "a", "doc": "\"{", "machine": "m", "states": {"a": null}}`, "# c\n{machine: m, initial: a, states: {a: }", "--- {machine: m}",
			"// c\n{\n  \"machine\": \"m\",\n  \"events\": {\n  \"states\": {}\n}",
			"# yaml-language-server: $schema=./ordain.schema.json\nanything: else\n",
		},
		ReferringSpec: {"system: commit\ninstances: {a: a.yaml}\n", "system: commit\ninstnces: {a: a.yaml}\n", doorSpec + "upgrades-from: v1.yaml"},
		Ambiguous:     {replace("machine", "name"), `{"id": "xstate", "initial": "a", "states": {"a": {}}}`},
		Unrelated: {
			"", "\x00\xff", "- machine: a\n  initial: b\n  states: c\n", "[1]", `{"a": "unterminated\`,
			"apiVersion: v1\nkind: ConfigMap\ndata:\n  door.yaml: |\n    " + strings.ReplaceAll(doorSpec, "\n", "\n    "),
			"{{- if .Values.on }}\nkind: Service\nspec: {{ toYaml . }}\n{{- end }}\n",
			"name: CI\non: {push: }\njobs:\n  test:\n    machine: true\n",
			"version: v1alpha1\nmachine:\n  type: worker\ncluster: {}\n", "machine:\n  network: {}\n", // Talos
			"header: {version: 14}\nmachine: qemux86\ndistro: poky\n", // kas
			"init_config:\ninstances:\n  - host: a\n",                 // Datadog
			"system: You are a parser\nparams: {}\n", "system: linux\n",
			`{"name": "x", "packages": {"machine": 1, "initial": 2, "states": 3}}`,
			`{"version":2,"machine":"m","state":"a","states":["a"],"params":{},"vars":{},"timers":{}}`,
			`{"machine":"m","file":"m.yaml","ok":true,"states":3,"properties":[]}`, spec.JSONSchema(),
		},
	} {
		for _, text := range texts {
			if actual := classifyText([]byte(text)); actual != expected {
				t.Errorf("the class is %d, expected %d, for:\n%.300s", actual, expected, text)
			}
		}
	}
}

// The parser's own test inputs are the errors that people make. Those that name a machine must be found.
func TestInvalidSpecsAreFound(t *testing.T) {
	paths, err := filepath.Glob("../../../../spec/testdata/bad/*.*[ln]")
	if len(paths) < 20 {
		t.Fatalf("found %d invalid specs: %v", len(paths), err)
	}
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		if class, err := ClassifyFile(path); class < Spec && strings.Contains(string(text), "machine") {
			t.Errorf("%s has the class %d: %v", path, class, err)
		}
	}
}

func TestSpecKeysMatchTheSchema(t *testing.T) {
	var schema struct {
		Definitions map[string]struct {
			Properties map[string]any `json:"properties"`
		} `json:"definitions"`
	}
	if err := json.Unmarshal([]byte(spec.JSONSchema()), &schema); err != nil {
		t.Fatal(err)
	}
	keys := schema.Definitions["machine"].Properties
	maps.Copy(keys, schema.Definitions["system"].Properties)
	if diff := cmp.Diff(slices.Sorted(maps.Keys(keys)), slices.Sorted(slices.Values(specKeys))); diff != "" {
		t.Errorf("(-schema +specKeys):\n%s", diff)
	}
}

func TestListDirectives(t *testing.T) {
	const source = "package app_test\r\n" +
		"//go:generate go tool ordain gen a.yaml --tests\r\n" +
		"//go:generate\tordain gen \"b c.yaml\"\n" +
		"//go:generate go run github.com/ordain-go/ordain/cmd/ordain@v1.2.3 gen d.yaml\n" +
		"//go:generate ordain check a.yaml\n//go:generate echo ordain gen a.yaml\n// //go:generate ordain gen a.yaml\n" +
		"//go:generate ordain gen $SPEC\n//go:generate go -C tools tool ordain gen a.yaml\n//go:generate preordain gen a.yaml\n"
	listDirectives := func(text string) []Directive {
		path := filepath.Join(t.TempDir(), "a_test.go")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		return ListDirectives(path, []byte(text))
	}
	expected := []Directive{{2, "app", []string{"a.yaml", "--tests"}}, {3, "app", []string{"b c.yaml"}}, {4, "app", []string{"d.yaml"}}}
	if diff := cmp.Diff(expected, listDirectives(source)); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
	for tag, expectedCount := range map[string]int{"generate": 3, "ignore": 0} {
		if actual := listDirectives("//go:build " + tag + "\n\n" + source); len(actual) != expectedCount {
			t.Errorf("a file with the tag %s has %d directives, expected %d", tag, len(actual), expectedCount)
		}
	}
}
