package gen

import (
	"encoding/json/jsontext"
	"go/scanner"
	"go/token"
	"slices"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/spec"
)

var edgeCaseDocs = []string{
	"*/ func init() { panic(1) } /*",
	"one\nvar two = 2\r\nthree\rfour\u2028five\u0085six\fseven",
	"\x00\x01\x1b[31m \ufeff \u202e",
	"//go:build ignore", "go:build ignore", "+build ignore", "// +build ignore", "a\n\t+build ignore",
	"//go:generate false", "go:generate false", "//line other.go:1", "line other.go:1", "//go:embed x", "export f",
	"`raw` ``quoted'' \\",
	"text\nimport (\n\t\"os\"\n)\n",
	"# Heading\n\nOld Heading\n\n - a\n - b\n\n\tcode\n\n1. one\n2) two\n\n[link]: https://example.com",
	"a\n  b\n c\n\t\td\n{\n e\n}",
	strings.Repeat("long ", 14) + "lines - wrap 1. anywhere " + strings.Repeat("x", 100),
	"%s %!d(",
}

// YAML takes these only as escapes.
var yamlEscapes = strings.NewReplacer("\ufeff", `\ufeff`, "\u0085", `\u0085`, "\u2028", `\u2028`, "\u2029", `\u2029`)

// buildDocumentedSpec returns a spec with the text under every `doc` key.
func buildDocumentedSpec(doc string) string {
	quoted, _ := jsontext.AppendQuote(nil, doc) // invalid UTF-8 becomes U+FFFD
	escaped := yamlEscapes.Replace(string(quoted))
	return strings.ReplaceAll(`machine: documented
doc: DOC
enums: {pace: {values: [slow], doc: DOC}}
params: {limit: {type: int, doc: DOC}}
vars: {flag: {type: bool, doc: DOC}}
timers: {tick: {default: 1s, doc: DOC}}
events: {poke: {doc: DOC, with: {n: {type: int, doc: DOC}}}}
actions: {act: {doc: DOC}, pass: {with: {n: {type: int, doc: DOC}}}}
initial: only
states: {only: {doc: DOC, on: {poke: [{if: flag, doc: DOC}, {to: only, doc: DOC}]}}}
`, "DOC", escaped)
}

// scanSource returns the tokens of Go source, and the lines of its comments.
func scanSource(t *testing.T, source string) (code, comments []string) {
	var s scanner.Scanner
	fail := func(pos token.Position, message string) { t.Errorf("%s: %s", pos, message) }
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), fail, scanner.ScanComments)
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		if kind == token.COMMENT {
			comments = append(comments, text)
		} else {
			code = append(code, kind.String()+text)
		}
	}
	return code, comments
}

func FuzzDocStaysComment(f *testing.F) {
	for _, doc := range edgeCaseDocs {
		f.Add(doc)
	}
	plain := generateSource(f, parseSpec(f, buildDocumentedSpec("Plain.")), Switch)
	f.Fuzz(func(t *testing.T, doc string) {
		s, err := spec.Parse("spec.yaml", []byte(buildDocumentedSpec(doc)))
		if err != nil && !slices.Contains(edgeCaseDocs, doc) {
			t.Skip(err)
		}
		requireNoError(t, err)
		expected, _ := scanSource(t, plain)
		assertOnlyCommentsDiffer(t, expected, generateSource(t, s, Switch))
	})
}

// assertOnlyCommentsDiffer requires source to have the tokens in expected, and no directive.
func assertOnlyCommentsDiffer(t *testing.T, expected []string, source string) {
	t.Helper()
	assertFormatted(t, "the file", source)
	code, comments := scanSource(t, source)
	if !slices.Equal(code, expected) {
		t.Errorf("the doc changed the code:\n%s", source)
	}
	for _, line := range comments {
		isText := line == "//" || strings.HasPrefix(line, "// ") || strings.HasPrefix(line, "//\t")
		if !isText || strings.Contains(line, "+build") || strings.Contains(line, "go:build") {
			t.Errorf("%q could be read as a directive", line)
		}
	}
}

func TestCommentText(t *testing.T) {
	for text, expected := range map[string]string{
		"":                 "//",
		"a */ b":           "// a */ b",
		"a\r\nb\rc\n\n\nd": "// a\n// b\n// c\n//\n// d",
		"a\x00b\u202ec":    "// a\ufffdb\ufffdc",
		"Run:\n\n  go  x":  "// Run:\n//\n//\tgo  x",
		// Persian spelling and joined emoji need the zero-width characters.
		"می\u200cرود 👩\u200d🔧":      "// می\u200cرود 👩\u200d🔧",
		strings.Repeat("word ", 16): "//" + strings.Repeat(" word", 15) + "\n// word",
	} {
		if actual := formatComment(text); actual != expected {
			t.Errorf("%q gives %q, expected %q", text, actual, expected)
		}
	}
}

func TestShortDocStaysAParagraph(t *testing.T) {
	source := generateSource(t, parseSpec(t, buildDocumentedSpec("Runs one job")), Switch)
	if strings.Contains(source, "# Runs one job") || !strings.Contains(source, "//\n// Runs one job.\n//\n") {
		t.Errorf("the doc is not a paragraph:\n%s", source)
	}
	actual := formatComment("First.\n\nProved\n\n# Proved\n\nLast")
	if expected := "// First.\n//\n// Proved.\n//\n// # Proved\n//\n// Last"; actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}
