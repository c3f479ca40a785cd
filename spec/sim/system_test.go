package sim_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

func TestSystemDeliversMessagesInOrder(t *testing.T) {
	system, err := spec.LoadSystem("../../examples/commit/commit.yaml")
	if err != nil {
		t.Fatal(err)
	}
	s := sim.NewSystem(system)
	var actual []string
	for _, input := range []machine.Step{
		{ID: "participant[0]"},
		{ID: "coordinator"},
		{ID: "participant[0]"},
		{ID: "participant[1]"},
		{ID: "participant[2]"},
		{ID: "participant[1]", Event: "prepare"},
		{ID: "coordinator", Event: "vote-timeout"},
		{ID: "participant[1]", Event: "decide", From: "coordinator"},
		{ID: "participant[1]", Event: "prepare", From: "coordinator", Lost: true},
		{ID: "participant[1]", Event: "prepare", From: "coordinator"},
		{ID: "participant[1]", Event: "decide", From: "coordinator"},
	} {
		if step, err := s.Apply(input); err != nil {
			actual = append(actual, err.Error())
		} else {
			actual = append(actual, strings.Join(append([]string{step.ID, step.String()}, step.Sent...), " "))
		}
	}
	expected := []string{
		"the start of `coordinator` must come next",
		"coordinator (start) participants=3 -> collecting  do prepare participant[0] participant[1] participant[2]",
		"participant[0] (start) -> idle",
		"participant[1] (start) -> idle",
		"participant[2] (start) -> idle",
		"participant[1]: `prepare` comes only through a link, so the line needs `from`",
		"coordinator vote-timeout -> aborted  do decide(commit=false) participant[0] participant[1] participant[2]",
		"participant[1]: the next message from `coordinator` is `prepare`, not `decide`",
		"participant[1]: `prepare` is lost, but its link is not `lossy`",
		"participant[1] prepare -> checking",
		"participant[1] decide commit=false -> aborted",
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}
