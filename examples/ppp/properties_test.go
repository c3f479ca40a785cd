package ppp

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/machinetest"
	"github.com/ordain-go/ordain/spec/check"
)

func TestProperties(t *testing.T) {
	report, err := check.Spec(t.Context(), machinetest.Load(t, "ppp.yaml"), check.Options{})
	if err != nil {
		t.Fatal(err)
	}
	actual := map[string]string{}
	for _, p := range report.Spec.Properties {
		actual[p.Title] = string(report.GetVerdict(p))
		if f := report.FindFailure(p); f != nil {
			actual[p.Title] = "fails after " + formatInputs(f.Trace[1:])
			if f.Cycle != nil {
				actual[p.Title] += ", then repeats " + formatInputs(f.Cycle)
			}
		}
	}
	expected := map[string]string{
		"the link can open":        "proved",
		"the peer has agreed":      "proved",
		"we have agreed":           "proved",
		"a closed link stays shut": "proved",
		"termination ends":         "proved",
		"starts and finishes pair": "fails after open up close down open",
		"negotiation ends":         "fails after open up, then repeats rcn",
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
	if len(report.Failures) != 2 || len(report.Warnings) != 0 {
		t.Errorf("expected two failures and no warnings:\n%s", report)
	}
}

func formatInputs(steps []machine.Step) string {
	var inputs []string
	for _, step := range steps {
		inputs = append(inputs, step.Input())
	}
	return strings.Join(inputs, " ")
}
