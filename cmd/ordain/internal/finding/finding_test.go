package finding

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

// officialSchemaPath is the JSON Schema that OASIS publishes for SARIF 2.1.0, which is not in this repository.
const officialSchemaPath = "../../../../../shared/cases/sarif-schema-2.1.0.json"

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func getWorkingDir(t *testing.T) string {
	dir, err := os.Getwd()
	requireNoError(t, err)
	return dir
}

var specialFinding = Finding{
	Kind: Bounded, Level: Note, Pos: spec.Pos{File: "a:b,c d/é#%?.yaml", Line: 2, Column: 3},
	Message: "100%0A\r\n::error::{0} [x](1) \\ \x1b[2J\xff", Hint: "a, b",
}

func TestFormatAnnotation(t *testing.T) {
	const expected = "::notice file=finding/a%3Ab%2Cc d/é#%25?.yaml,line=2,col=3,title=A verdict does not cover every value::" +
		"finding/a:b,c d/é#%25?.yaml:2: 100%250A%0D%0A::error::{0} [x](1) \\ \uFFFD[2J\uFFFD; a, b"
	if actual := specialFinding.FormatAnnotation(filepath.Dir(getWorkingDir(t))); actual != expected {
		t.Errorf("got      %s\nexpected %s", actual, expected)
	}
}

// listSampleFindings returns findings of every shape.
func listSampleFindings(t *testing.T) []Finding {
	_, parseErr := spec.Parse("bad.yaml", []byte("{machine: m, doc: 😀, initial: oops, states: {a: }}"))
	s, err := spec.Parse("door.yaml", []byte(`{machine: door, events: {push: }, initial: shut,
		states: {shut: {on: {push: open}}, open: , unused: }, properties: {"it [stays] {shut}": always shut}}`))
	requireNoError(t, err)
	report, err := check.Spec(t.Context(), s, check.Options{})
	requireNoError(t, err)
	_, limitErr := check.Spec(t.Context(), s, check.Options{MaxStates: 1})
	findings := append([]Finding{specialFinding}, FromError("bad.yaml", parseErr)...)
	findings = append(findings, FromError("../outside dir/a.yaml", errors.New("permission denied"))...)
	return append(append(findings, FromError("door.yaml", limitErr)...), FromReport(report)...)
}

func TestSARIFEscapesText(t *testing.T) {
	var text bytes.Buffer
	requireNoError(t, WriteSARIF(&text, listSampleFindings(t), getWorkingDir(t), "v1"))
	var log sarifLog
	requireNoError(t, json.Unmarshal(text.Bytes(), &log))
	run := log.Runs[0]
	if actual, expected := run.Results[0].Message.Text, "100%0A\r\n::error::{{0}} \\[x\\](1) \\\\ \uFFFD\\[2J\uFFFD; a, b"; actual != expected {
		t.Errorf("the message is %q, expected %q", actual, expected)
	}
	if actual, expected := run.Results[0].Locations[0].PhysicalLocation.ArtifactLocation.URI, "./a:b,c%20d/%C3%A9%23%25%3F.yaml"; actual != expected {
		t.Errorf("the URI is %s, expected %s", actual, expected)
	}
	// The emoji before the error is one code point, two UTF-16 units and four bytes.
	if actual := run.Results[1].Locations[0].PhysicalLocation.Region.StartColumn; actual != 31 || run.ColumnKind != "unicodeCodePoints" {
		t.Errorf("the column is %d in %s, expected 31 code points", actual, run.ColumnKind)
	}
	outside := run.Results[2].Locations[0].PhysicalLocation.ArtifactLocation
	if !strings.HasPrefix(outside.URI, "file:///") || !strings.HasSuffix(outside.URI, "/outside%20dir/a.yaml") || outside.URIBaseID != "" {
		t.Errorf("a file outside the root is at %+v", outside)
	}
	for _, result := range run.Results {
		if actual := run.Tool.Driver.Rules[result.RuleIndex].ID; actual != result.RuleID {
			t.Errorf("a result of the rule %s has the index of %s", result.RuleID, actual)
		}
	}
}

func TestSARIFMatchesTheOfficialSchema(t *testing.T) {
	text, err := os.ReadFile(officialSchemaPath)
	if err != nil {
		t.Skipf("needs the SARIF schema: %v", err)
	}
	var schema jsonschema.Schema
	requireNoError(t, json.Unmarshal(text, &schema))
	// The file declares draft 4, and each of its keywords means the same in draft 7, which the validator reads.
	schema.Schema = "http://json-schema.org/draft-07/schema#"
	resolved, err := schema.Resolve(nil)
	requireNoError(t, err)
	validate := func(findings []Finding) error {
		var text bytes.Buffer
		requireNoError(t, WriteSARIF(&text, findings, getWorkingDir(t), "(devel)"))
		var log any
		requireNoError(t, json.Unmarshal(text.Bytes(), &log))
		return resolved.Validate(log)
	}
	requireNoError(t, validate(nil))
	requireNoError(t, validate(listSampleFindings(t)))
	if validate([]Finding{{Level: "fatal"}}) == nil {
		t.Error("the schema accepts an unknown level")
	}
}
