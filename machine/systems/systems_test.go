package systems_test

import (
	"os"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

func TestSystemsAreProved(t *testing.T) {
	for _, path := range []string{"supervision/supervision.yaml", "turn/turn.yaml"} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			if report := check.Test(t, path); report.GetScope() != check.AllValues || len(report.Warnings) > 0 {
				t.Error(report)
			}
		})
	}
}

// The loop alone passes its check whether or not a dropped question gets its result.
func TestLostMessageIsFound(t *testing.T) {
	const path, link = "turn/turn.yaml", "  - {from: loop.drop-question, to: runner.drop}\n"
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	system, err := spec.ParseSystem(path, []byte(strings.Replace(string(text), link, strings.Replace(link, "}", ", lossy: true}", 1), 1)), spec.Load)
	if err != nil {
		t.Fatal(err)
	}
	report, err := check.System(t.Context(), system, check.Options{})
	if err != nil || len(report.Failures) == 0 || report.Failures[0].Property.Title != "every turn reaches its checkpoint" {
		t.Errorf("got the error %v, and expected the first property to fail in:\n%v", err, report)
	}
}
