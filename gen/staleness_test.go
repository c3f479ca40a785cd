package gen

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/spec"
)

func planSpecText(t *testing.T, dir, name, text string, options Options) File {
	t.Helper()
	s, err := spec.Parse(filepath.Join(dir, name), []byte(text))
	requireNoError(t, err)
	files, err := PlanFiles(s, dir, options)
	requireNoError(t, err)
	return files[0]
}

func TestListDifferences(t *testing.T) {
	const text = minimalSpec + "events: {e: {with: {code: bool}}}\n"
	replace := func(pattern, replacement string) func(string) string {
		return func(source string) string { return regexp.MustCompile(pattern).ReplaceAllString(source, replacement) }
	}
	// rewriteAsOtherVersion changes the code and keeps its checksum valid.
	rewriteAsOtherVersion := func(source string) string {
		origin, _ := ParseOrigin([]byte(source))
		return string(origin.insertInto([]byte(originPattern.ReplaceAllString(source, header+"\n") + "\nfunc helper() {}\n")))
	}
	const edited, changed = "it was edited after it was generated", "the spec has changed"
	for name, test := range map[string]struct {
		before, after Options
		addedKeys     string
		sibling       string
		edit          func(string) string
		expected      []string
	}{
		"nothing":         {},
		"CRLF":            {edit: replace("\n", "\r\n")},
		"YAML comment":    {addedKeys: "# a comment\n"},
		"limits":          {after: Options{LimitFlags: []string{"--max-states=9"}}},
		"unrelated name":  {sibling: "func other() {}"},
		"empty file":      {edit: replace(`(?s).*`, ""), expected: []string{"it has not been generated"}},
		"semantics":       {addedKeys: "vars: {v: bool}", expected: []string{changed}},
		"doc":             {addedKeys: "doc: Text.", expected: []string{changed}},
		"unused enum":     {addedKeys: "enums: {e: [a]}", expected: []string{changed}},
		"engine":          {before: Options{Engine: Switch}, expected: []string{"it was generated with the engine switch, not stateless"}},
		"flag removed":    {before: Options{Core: true}, after: Options{Engine: Switch}, expected: []string{"it was generated with --core"}},
		"flag added":      {after: Options{Prefix: true, Package: "tiny"}, expected: []string{"it was generated without --prefix"}},
		"package":         {after: Options{Package: "other"}, expected: []string{"it was generated for the package tiny, not other"}},
		"edit":            {edit: replace("StateOnly", "StateSole"), expected: []string{edited}},
		"edit and spec":   {edit: replace("StateOnly", "StateSole"), addedKeys: "doc: Text.", expected: []string{edited, changed}},
		"digests deleted": {edit: replace("// Digests.*\n", ""), expected: []string{edited}},
		"version":         {edit: rewriteAsOtherVersion, expected: []string{"another version of ordain generated it: the spec and the flags are unchanged"}},
		"no record":       {edit: replace("// (Spec|Flags|Digests):.*\n", ""), expected: []string{"an earlier version of ordain generated it, and recorded no spec or flags"}},
		"avoided name":    {sibling: "func code() {}", expected: []string{"its import path has changed, or a name that it avoids in the package's other files"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			source := string(planSpecText(t, dir, "tiny.yaml", text, test.before).Source)
			if test.edit != nil {
				source = test.edit(source)
			}
			writeFiles(t, dir, map[string]string{"tiny_gen.go": source})
			if test.sibling != "" {
				writeFiles(t, dir, map[string]string{"a.go": "package tiny\n" + test.sibling})
			}
			actual, err := planSpecText(t, dir, "tiny.yaml", text+test.addedKeys, test.after).ListDifferences()
			requireNoError(t, err)
			if diff := cmp.Diff(test.expected, actual); diff != "" {
				t.Errorf("(-expected +actual):\n%s", diff)
			}
		})
	}
}

// `ordain gen ./...` would regenerate a file without an option that its origin omits.
func TestOriginRecordsEveryBooleanOption(t *testing.T) {
	for field := range reflect.TypeFor[Options]().Fields() {
		if field.Type.Kind() == reflect.Bool && field.IsExported() && field.Name != "Tests" {
			var options Options
			reflect.ValueOf(&options).Elem().FieldByIndex(field.Index).SetBool(true)
			if slices.Equal(options.formatFlags(), Options{}.formatFlags()) {
				t.Errorf("formatFlags has no flag for Options.%s", field.Name)
			}
		}
	}
}

func TestOriginSpecPath(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a.yaml", "a b.yaml", "a\npackage x\n.yaml", `"a".yaml`, "+build go:build.yaml", "\xff.yaml"} {
		source := planSpecText(t, dir, name, minimalSpec, Options{}).Source
		assertFormatted(t, name, string(source))
		if origin, _ := ParseOrigin(source); origin.SpecPath != name || origin.Package != "tiny" || strings.Contains(string(source), "+build") {
			t.Errorf("the origin of %q is %+v", name, origin)
		}
	}
	moduleDir := filepath.Join(dir, "app")
	requireNoError(t, os.Mkdir(moduleDir, 0o777))
	writeFiles(t, moduleDir, map[string]string{"go.mod": "module app\n"})
	if origin, ok := ParseOrigin(planSpecText(t, moduleDir, "../a.yaml", minimalSpec, Options{}).Source); !ok || origin.SpecPath != "" {
		t.Errorf("SpecPath is %q for an absolute path out of the module, expected none", origin.SpecPath)
	}
}
