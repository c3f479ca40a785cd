package spec_test

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/spec"
)

// A validator checks a spec as an editor does, with only the schema and a generic YAML parser.
type validator struct{ *jsonschema.Resolved }

func newValidator(t *testing.T) validator {
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(spec.JSONSchema()), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return validator{resolved}
}

func (e validator) validateText(text string) error {
	var object map[string]any
	if json.Unmarshal([]byte(text), &object) == nil {
		return e.Validate(object)
	}
	var documents []any
	if err := yaml.Load([]byte(text), &documents, yaml.WithAllDocuments()); err != nil {
		return err
	}
	documents = slices.DeleteFunc(documents, func(document any) bool { return document == nil })
	return e.Validate(stringifyKeys(documents[0]))
}

func stringifyKeys(value any) any {
	switch value := value.(type) {
	case map[any]any:
		object := map[string]any{}
		for key, item := range value {
			object[fmt.Sprint(key)] = stringifyKeys(item)
		}
		return object
	case map[string]any:
		for key, item := range value {
			value[key] = stringifyKeys(item)
		}
	case []any:
		for i, item := range value {
			value[i] = stringifyKeys(item)
		}
	}
	return value
}

func getParseError(text string) error {
	_, err := spec.Parse("m.yaml", []byte(text))
	return err
}

func TestSchemaAllowsTheRepositorysSpecs(t *testing.T) {
	e, found := newValidator(t), 0
	// Specs also appear in the docs' code blocks and in the scripts' archives.
	divider := regexp.MustCompile("(?m)^(```.*|-- .* --)$")
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		if !slices.Contains([]string{".yaml", ".json", ".md", ".txtar"}, filepath.Ext(path)) {
			return nil
		}
		for _, text := range divider.Split(readFile(t, path), -1) {
			if getParseError(text) == nil {
				found++
				if err := e.validateText(text); err != nil {
					t.Errorf("%s: %v", path, err)
				}
			}
		}
		return nil
	})
	if t.Logf("%d specs", found); err != nil || found < 40 {
		t.Errorf("found only %d specs; error %v", found, err)
	}
}

func TestSchemaAllowsRandomSpecs(t *testing.T) {
	e := newValidator(t)
	rapid.Check(t, func(t *rapid.T) {
		if err := e.validateText(spectest.GenerateText().Draw(t, "text")); err != nil {
			t.Fatal(err)
		}
	})
}

// A location is a value in a spec, with the part of the schema that applies to it.
type location struct {
	path   string
	node   *yaml.Node
	schema *jsonschema.Schema
	root   *yaml.Node
}

// resolveDefinition follows s to the schema that gives its type.
func (e validator) resolveDefinition(s *jsonschema.Schema) *jsonschema.Schema {
	switch {
	case s.Ref != "":
		return e.resolveDefinition(e.Schema().Definitions[strings.TrimPrefix(s.Ref, "#/definitions/")])
	case s.AllOf != nil:
		return e.resolveDefinition(s.AllOf[0])
	case s.AnyOf != nil: // the other is oddName
		return s.AnyOf[0]
	}
	return s
}

func (e validator) listLocations(t *testing.T, text string) (locations []location) {
	parseSpec(t, text)
	root := readNode(t, text)
	var visit func(string, *yaml.Node, *jsonschema.Schema)
	visit = func(path string, n *yaml.Node, s *jsonschema.Schema) {
		if s == nil {
			t.Fatalf("the schema has no definition for %s", path)
		}
		locations = append(locations, location{path, n, s, root})
		s = e.resolveDefinition(s)
		for i, child := range n.Content {
			if n.Kind == yaml.SequenceNode {
				visit(fmt.Sprintf("%s/%d", path, i), child, s.Items)
			} else if i%2 == 1 {
				key := n.Content[i-1].Value
				visit(path+"/"+key, child, cmp.Or(s.Properties[key], s.AdditionalProperties))
			}
		}
	}
	visit("", root, e.Schema().Else)
	return locations
}

func readNode(t *testing.T, text string) *yaml.Node {
	var document yaml.Node
	if err := yaml.Load([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	return document.Content[0]
}

// replaceValue returns the text of the spec with another value at this location.
func (p location) replaceValue(t *testing.T, value *yaml.Node) string {
	saved := *p.node
	defer func() { *p.node = saved }()
	*p.node = *value
	text, err := yaml.Dump(p.root)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func (p location) replaceEntries(t *testing.T, entries ...[]*yaml.Node) string {
	return p.replaceValue(t, &yaml.Node{Kind: yaml.MappingNode, Content: slices.Concat(entries...)})
}

func TestSchemaHasTheParsersKeys(t *testing.T) {
	e := newValidator(t)
	unknownEntry := readNode(t, "zzzzzzzz: 1").Content
	keysHint := regexp.MustCompile("unknown key `zzzzzzzz` in .*; the keys are (.*)")
	unused := map[*jsonschema.Schema]string{}
	locations := e.listLocations(t, readFile(t, "testdata/every-key.yaml"))
	for _, p := range locations {
		if p.node.Kind != yaml.MappingNode {
			continue
		}
		properties, entries := e.resolveDefinition(p.schema).Properties, p.node.Content
		var expected []string // none, where the keys are the user's names
		if hint := keysHint.FindStringSubmatch(fmt.Sprint(getParseError(p.replaceEntries(t, entries, unknownEntry)))); hint != nil {
			expected = slices.Sorted(strings.SplitSeq(hint[1], ", "))
		}
		if actual := slices.Sorted(maps.Keys(properties)); !slices.Equal(actual, expected) {
			t.Errorf("%s: the schema has the keys %v, and the parser %v", p.path, actual, expected)
		}
		for key, property := range properties {
			unused[property] = p.path + "/" + key
		}
		for i := 0; i < len(entries); i += 2 {
			key := entries[i].Value
			if s := cmp.Or(properties[key], e.resolveDefinition(p.schema).AdditionalProperties); s.Description+e.resolveDefinition(s).Description == "" {
				t.Errorf("%s/%s has no description", p.path, key)
			}
			if properties == nil {
				continue
			}
			without := slices.Concat(entries[:i], entries[i+2:])
			if text := p.replaceEntries(t, without); getParseError(text) == nil && e.validateText(text) != nil {
				t.Errorf("%s: only the schema requires %s", p.path, key)
			}
			misspelt := []*yaml.Node{readNode(t, key+"x"), entries[i+1]}
			if text := p.replaceEntries(t, entries, misspelt); getParseError(text) == nil || e.validateText(text) == nil {
				t.Errorf("%s: %sx is not refused by both", p.path, key)
			}
		}
	}
	for _, p := range locations {
		delete(unused, p.schema)
	}
	for _, path := range unused {
		t.Errorf("every-key.yaml lacks %s", path)
	}
}

// keywordNames has `null` and `True` at the locations where they would make every-key.yaml invalid.
const keywordNames = `{machine: m, initial: s, states: {s: {initial: %s, renamed-from: %s, states: {%[1]s: {}, past: {history: deep, default: %[1]s}}}},
  timers: null, events: null, actions: null, upgrades-from: testdata/earlier.yaml,
  enums: {a: [%[2]s], b: {values: [%[2]s]}}, vars: {c: [%[2]s], d: {type: [%[2]s]}},
  params: {e: [%[2]s], f: {type: [%[2]s]}}, guards: {g: {with: {h: [%[2]s], i: {type: [%[2]s]}}}}}`

// A shape is valid for a part of the schema if the parser takes some value of that
// shape there. The schema must allow those values, and refuse every other shape.
func TestSchemaHasTheParsersShapes(t *testing.T) {
	e := newValidator(t)
	var values []*yaml.Node
	for _, text := range []string{"null", "True", "0", "false", "'false'", "'null'", "s", "1s", "[]", "[s]", "[[s]]", "{}", "{s: [[s]]}"} {
		values = append(values, readNode(t, text))
	}
	type use struct {
		schema *jsonschema.Schema
		shape  string
	}
	isNameError := regexp.MustCompile("^[^\n]*(unknown task|not a task|which is not inside|not an earlier version)")
	isValidShape, allowed := map[use]bool{}, map[use]string{}
	for _, text := range []string{fmt.Sprintf(keywordNames, "null", "True"), fmt.Sprintf(keywordNames, "True", "null")} {
		if err := e.validateText(text); err != nil {
			t.Error(err)
		}
		for _, p := range e.listLocations(t, text) {
			isValidShape[use{p.schema, p.node.ShortTag()}] = true
		}
	}
	for _, p := range e.listLocations(t, readFile(t, "testdata/every-key.yaml"))[1:] {
		isValidShape[use{p.schema, p.node.ShortTag()}] = true
		for _, value := range values {
			text, u := p.replaceValue(t, value), use{p.schema, value.ShortTag()}
			parsed, err := getParseError(text) == nil, e.validateText(text)
			// An error about a name, here or where it is used, is not about the shape.
			isValidShape[u] = isValidShape[u] || parsed || err == nil && isNameError.MatchString(fmt.Sprint(getParseError(text)))
			if err == nil {
				allowed[u] = p.path
			} else if parsed {
				t.Errorf("%s: only the schema refuses this %s: %v", p.path, u.shape, err)
			}
		}
	}
	for u, path := range allowed {
		if !isValidShape[u] {
			t.Errorf("%s: only the schema allows a %s", path, u.shape)
		}
	}
}

func TestSchemaMatchesTheParserOnEdgeCases(t *testing.T) {
	e := newValidator(t)
	const template = "machine: m" + oneState
	for _, text := range []string{
		template + "timers: {a: 1h30m, b: .5s, c: 1.µs, d: +0, e: '0', f: {default: -0s}}",
		template + "vars: {a: {type: int, check: -1 .. +1, doc: 1.5}, b: {type: string, default: 1.5}}",
		template + "events: {<<: [{a: &a {fair: true}}, {b: {<<: *a}}]}",
		"{machine: m, initial: s, states: {s: {final: 'TRUE'}}}",
	} {
		if err := errors.Join(getParseError(text), e.validateText(text)); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
	for _, text := range []string{
		"[]", oneState, "{machine: m, states: {s: }}", "{machine: m, initial: s}", "{machine: m, initial: s, states: {}}",
		"{machine: m, initial: s, states: {s: {final: maybe}}}",
		template + "timers: {t: 5}", template + "timers: {t: 5 seconds}", template + "timers: {t: {default: 1.5}}", template + "timers: {t: {}}",
		template + "enums: {e: []}", template + "enums: {e: {}}", template + "enums: {e: {values: []}}",
		template + "vars: {v: []}", template + "vars: {v: {}}", template + "vars: {v: {type: int, check: 0-3}}",
		template + "events: {e: }\non: {e: []}", template + "events: {e: {<<: {fare: true}}}",
	} {
		if getParseError(text) == nil || e.validateText(text) == nil {
			t.Errorf("not refused by both: %s", text)
		}
	}
}
