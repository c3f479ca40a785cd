package exitdrain

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/machine/machinetest"
	"github.com/ordain-go/ordain/spec/check"
)

func TestSpecIsProved(t *testing.T) {
	report, err := check.Spec(t.Context(), machinetest.Load(t, "exit-drain.yaml"), check.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if report.Strict = true; !report.HasPassed() {
		t.Error(report)
	}
}

func TestSupervise(t *testing.T) { newSuite(t, Manager.Supervise).Run(t) }

func TestFaultsAreDetected(t *testing.T) {
	for _, test := range []struct {
		name      string
		supervise func(Manager, Child)
		property  string
		trace     []string
	}{
		{"DrainFirst", Manager.DrainFirst, "no drain warning while running", []string{
			"(start) -> running",
			"wait 1s -> running  do warn-drain",
		}},
		{"DrainWithoutLimit", Manager.DrainWithoutLimit, "exit handling is bounded", []string{
			"(start) -> running",
			"exit code=0 -> draining",
			"wait 1s -> published",
		}},
		{"PublishFirst", Manager.PublishFirst, "stderr is drained first", []string{
			"(start) -> running",
			"exit code=0 -> draining  do publish(code=0)",
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			failure := newSuite(t, test.supervise).FindViolation(t, test.property)
			if failure == nil {
				t.Fatal("the fault was not found")
			}
			t.Logf("\n%s", failure)
			var trace []string
			for _, step := range failure.Trace {
				trace = append(trace, step.String())
			}
			if diff := cmp.Diff(test.trace, trace); diff != "" {
				t.Errorf("the trace differs (-expected +actual):\n%s", diff)
			}
		})
	}
}
