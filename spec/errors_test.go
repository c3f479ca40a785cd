package spec_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/spec"
)

var update = flag.Bool("update", false, "rewrite the expected errors in testdata")

func listBadSpecs(t testing.TB) []string {
	return append(globFiles(t, "testdata/bad/*.yaml"), globFiles(t, "testdata/bad/*.json")...)
}

// Each spec in testdata/bad must give exactly the errors in the .txt beside it,
// however it was saved.
func TestBadSpecs(t *testing.T) {
	for _, path := range listBadSpecs(t) {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			assertGoldenErrors(t, path, func(encode func(string) string) error { return parseErrors(t, name, encode(readFile(t, path))) })
		})
	}
}

// assertGoldenErrors requires that parse gives the errors in the .txt beside path, in every encoding.
func assertGoldenErrors(t *testing.T, path string, parse func(encode func(string) string) error) {
	t.Helper()
	golden := strings.TrimSuffix(path, filepath.Ext(path)) + ".txt"
	if *update {
		if err := os.WriteFile(golden, fmt.Appendln(nil, parse(encodings["UTF-8"])), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for encoding, encode := range encodings {
		if diff := cmp.Diff(readFile(t, golden), fmt.Sprintln(parse(encode))); diff != "" {
			t.Fatalf("saved as %s (-expected +actual):\n%s", encoding, diff)
		}
	}
}

func TestUnprintableText(t *testing.T) {
	for _, test := range []struct{ name, text, expected string }{
		{"Latin-1", "machine: m\ndoc: ü caf\xe9 noir\n", "m.yaml:2:11: this is not YAML text"},
		{"UTF-16 without a mark", "m\x00a\x00", "m.yaml:1:2: this is not YAML text"},
		{"a raw escape", "machine: \x1b[2J\n", "m.yaml:1:10: this is not YAML text"},
		{"a quoted escape", `machine: "\e[2J"`, "m.yaml:1:10: `\uFFFD[2J` is not a valid machine name"},
		{"a line separator", "doc: \"a\u2028b\u0085c\"\nmachine: 1", "`1` is not a valid machine name; use letters, digits, `-` and `_`, starting with a letter\n    machine: 1\n"},
	} {
		t.Run(test.name, func(t *testing.T) {
			actual := parseErrors(t, "m.yaml", test.text).Error()
			if !strings.Contains(actual, test.expected) || strings.ContainsAny(actual, "\x00\x1b") {
				t.Errorf("got %q, expected printable text with %q", actual, test.expected)
			}
		})
	}
}

func TestLongExcerptsAreTruncated(t *testing.T) {
	padding := strings.Repeat(" ", 5000)
	actual := parseErrors(t, "m.yaml", "{machine: m,"+padding+"initial: oops,"+padding+"states: {idle: }}")[0]
	line, caret, _ := strings.Cut(actual.Excerpt, "\n")
	if actual.Pos.Column != 5022 || len(line) > 200 || !strings.HasPrefix(line[len(caret)-1:], "oops") {
		t.Errorf("got %v", actual)
	}
}

func TestLoadMissingFile(t *testing.T) {
	if _, err := spec.Load(filepath.Join(t.TempDir(), "absent.yaml")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v, expected ErrNotExist", err)
	}
}

func TestSuggestName(t *testing.T) {
	for name, expected := range map[string]string{
		"runing":  "did you mean `running`?",
		"RUNNING": "did you mean `running`?",
		"idel":    "did you mean `idle`?",
		"stopped": "",
		"x":       "",
	} {
		if actual := spec.SuggestName(name, []string{"idle", "running", "y"}); actual != expected {
			t.Errorf("SuggestName(%q) = %q, expected %q", name, actual, expected)
		}
	}
}

func TestLoadOfADirectory(t *testing.T) {
	dir := t.TempDir()
	if _, err := spec.Load(dir); err == nil || err.Error() != dir+" is a directory; name a spec file" {
		t.Errorf("got %v", err)
	}
}
