package check_test

import (
	"encoding/json/jsontext"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
)

// Each archive holds a spec, then its report as text and, in some, as JSON.
func TestReportFormats(t *testing.T) {
	paths, _ := filepath.Glob("testdata/reports/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no reports")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			expected := readFile(t, path)
			archive := txtar.Parse([]byte(expected))
			report := checkAgainstNaive(t, string(archive.Files[0].Data))
			archive.Files[1].Data = []byte(report.String())
			if len(archive.Files) > 2 {
				indented := jsontext.Value(marshalJSON(t, report))
				if err := indented.Indent(jsontext.WithIndent("  ")); err != nil {
					t.Fatal(err)
				}
				archive.Files[2].Data = indented
			}
			actual := txtar.Format(archive)
			if update := flag.Lookup("update"); update != nil && update.Value.String() == "true" {
				if err := os.WriteFile(path, actual, 0o644); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(expected, string(actual)); diff != "" {
				t.Errorf("(-expected +actual; -update rewrites it):\n%s", diff)
			}
		})
	}
}
