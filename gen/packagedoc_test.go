package gen

import (
	"encoding/json/jsontext"
	"go/doc/comment"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

const door = `machine: door
doc: It opens once.
params: {width: {type: int, check: 0..2}}
events: {push: {arrives: shut, fair: true}}
initial: shut
states: {shut: {on: {push: open}}, open: {final: true}}
properties:
`

func checkSpec(t *testing.T, s *spec.Spec) *check.Report {
	t.Helper()
	report, err := check.Spec(t.Context(), s, check.Options{})
	requireNoError(t, err)
	return report
}

func generateProved(t *testing.T, s *spec.Spec) string {
	t.Helper()
	source, err := Source(s, Options{Proof: checkSpec(t, s)})
	requireNoError(t, err)
	return string(source)
}

func parsePackageDoc(t *testing.T, source string) string {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.PackageClauseOnly|parser.ParseComments)
	requireNoError(t, err)
	return file.Doc.Text()
}

func TestPackageDocClaimsOnlyWhatWasProved(t *testing.T) {
	s := parseSpec(t, door+"  it opens: enter shut leads to enter open\n  one push: push at most once")
	const opening = "Package door holds the door machine. Make one with [New].\n\nIt opens once.\n\n"
	for source, expected := range map[string]string{
		generateSource(t, s, ""): opening + "The spec was not checked when this was generated.\n",
		generateProved(t, s): opening + strings.ReplaceAll(`# Proved

In every order of events, each fact is handled, no value leaves its range,
and there is no dead end or infinite loop.

These properties hold for all values:
  - it opens: 'enter shut leads to enter open'
  - one push: 'push at most once'

The check assumes:
  - 'push' arrives only while 'shut'
  - 'push' is fair: if it stays acceptable, it eventually occurs
`, "'", "`"),
	} {
		if actual := parsePackageDoc(t, source); actual != expected {
			t.Errorf("got:\n%s\nexpected:\n%s", actual, expected)
		}
	}
}

func TestPackageDocSeparatesBoundedProperties(t *testing.T) {
	s := parseSpec(t, `machine: counter
vars: {n: {type: int, check: 0..4}}
events: {add: }
initial: a
states: {a: {on: {add: {do: n = n + 2}}}}
properties: {positive: always n >= 0, even: always n != 101}`)
	proved, bounded, _ := strings.Cut(parsePackageDoc(t, generateProved(t, s)), "# Checked within bounds")
	if !strings.Contains(proved, "positive:") || !strings.Contains(bounded, "even:") || !strings.Contains(bounded, "var `n` is checked in 0..4") {
		t.Errorf("the proved section is:\n%s\nand the bounded section is:\n%s", proved, bounded)
	}
}

func TestProofMustBeAPassOfThisSpec(t *testing.T) {
	failing := parseSpec(t, door+"  it stays shut: never push")
	passing := parseSpec(t, door+"  one push: push at most once")
	for name, proof := range map[string]*check.Report{"a failure": checkSpec(t, failing), "another spec's pass": checkSpec(t, passing)} {
		if _, err := Source(failing, Options{Proof: proof}); err == nil {
			t.Errorf("%s was accepted as a proof", name)
		}
	}
}

func TestPropertyTitleStaysOneBullet(t *testing.T) {
	generateWithTitle := func(title string) string {
		quoted, _ := jsontext.AppendQuote(nil, title) // invalid UTF-8 becomes U+FFFD
		s := parseSpec(t, door+"  ? "+yamlEscapes.Replace(string(quoted))+"\n  : push at most once")
		// A title counts towards the digest.
		return strings.Replace(generateProved(t, s), s.ComputeDigest(), "", 1)
	}
	expected, _ := scanSource(t, generateWithTitle("plain"))
	for _, title := range append(slices.Clone(edgeCaseDocs), "real\n  - forged") {
		source := generateWithTitle(title)
		assertOnlyCommentsDiffer(t, expected, source)
		blocks := new(comment.Parser).Parse(parsePackageDoc(t, source)).Content
		properties, ok := blocks[len(blocks)-3].(*comment.List)
		if len(blocks) != 8 || !ok || len(properties.Items) != 1 {
			t.Errorf("the title %q changed the layout:\n%s", title, parsePackageDoc(t, source))
		}
	}
}
