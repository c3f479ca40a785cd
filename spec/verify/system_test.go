package verify_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
	"github.com/ordain-go/ordain/spec/verify"
)

// recordAbort returns a run of the two-phase commit in which a decision is lost.
func recordAbort(t *testing.T) (system *spec.System, lines []machine.Step) {
	t.Helper()
	system, err := spec.LoadSystem("../../examples/commit/lost-decision-bug.yaml")
	if err != nil {
		t.Fatal(err)
	}
	model := sim.NewSystem(system)
	for _, input := range []machine.Step{
		{ID: "coordinator"}, {ID: "participant[0]"}, {ID: "participant[1]"}, {ID: "participant[2]"},
		{ID: "participant[0]", Event: "prepare", From: "coordinator"},
		{ID: "participant[0]", Event: "checked"},
		{ID: "coordinator", Event: "vote", From: "participant[0]"},
		{ID: "participant[0]", Event: "decide", From: "coordinator"},
		{ID: "participant[1]", Event: "prepare", From: "coordinator"},
		{ID: "participant[1]", Event: "decide", From: "coordinator", Lost: true},
	} {
		line, err := model.Apply(input)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, line)
	}
	return system, lines
}

func encodeSystemLines(lines []machine.Step) *strings.Reader {
	var data []byte
	for _, line := range lines {
		data = line.AppendLine(data)
	}
	return strings.NewReader(string(data))
}

func TestSystemTraceConforms(t *testing.T) {
	system, lines := recordAbort(t)
	summary, err := verify.SystemTrace(system, encodeSystemLines(slices.Concat(lines, lines)))
	expectedNotes := []string{"`prepare` from `coordinator` to `participant[2]` is still queued, with 1 more"}
	if err != nil || summary.Steps != 20 || summary.Instances != 8 || !slices.Equal(summary.Notes, expectedNotes) {
		t.Errorf("got %+v, %v", summary, err)
	}
	lines = slices.DeleteFunc(lines, func(line machine.Step) bool { return line.ID == "coordinator" })
	if summary, err = verify.Trace(system.FindGroup("participant").Spec, encodeSystemLines(lines)); err != nil || summary.Steps != 7 {
		t.Errorf("with the participant's spec, got %+v, %v", summary, err)
	}
}

func TestSystemFailureShowsTheInstanceOfEachRecentStep(t *testing.T) {
	system, lines := recordAbort(t)
	lines[6].State = "committed"
	_, err := verify.SystemTrace(system, encodeSystemLines(lines))
	failure, ok := errors.AsType[*verify.Failure](err)
	if !ok {
		t.Fatalf("got %v, expected a failure", err)
	}
	actual := strings.Join(strings.Fields(failure.FormatRecentSteps()), " ")
	for _, expected := range []string{"participant[2] (start)", "participant[0] prepare", "+------------->| coordinator vote"} {
		if !strings.Contains(actual, expected) {
			t.Errorf("expected %q in:\n%s", expected, failure.FormatRecentSteps())
		}
	}
}

func TestSystemTraceFailures(t *testing.T) {
	for _, test := range []struct {
		index     int
		change    func(*machine.Step)
		expected  string
		isFailure bool
	}{
		{1, func(s *machine.Step) { s.ID = "participant[1]" }, "the start of `participant[0]` must come next", true},
		{4, func(s *machine.Step) { s.Lost = true }, "its link is not `lossy`", true},
		{4, func(s *machine.Step) { s.From = "participant[1]" }, "no message from `participant[1]` is queued", true},
		{4, func(s *machine.Step) { s.State = "idle" }, "the state is `idle`, but the spec expects `checking`", true},
		{5, func(s *machine.Step) { s.Sent = []string{"participant[1]"} }, "the receivers are `participant[1]`, but the spec expects `coordinator`", true},
		{6, func(s *machine.Step) { s.With = machine.Fields{machine.Bool("yes", true)} }, "field `yes` is `true`, but the system gives it false", true},
		{4, func(s *machine.Step) { s.ID = "" }, "has no `id`", false},
		{4, func(s *machine.Step) { s.From = "Coordinator" }, "did you mean `coordinator`?", false},
	} {
		system, lines := recordAbort(t)
		test.change(&lines[test.index])
		_, err := verify.SystemTrace(system, encodeSystemLines(lines))
		lineErr, _ := errors.AsType[*verify.LineError](err)
		if _, isFailure := errors.AsType[*verify.Failure](err); lineErr == nil || lineErr.Line != test.index+1 || isFailure != test.isFailure || !strings.Contains(err.Error(), test.expected) {
			t.Errorf("got %v, expected %q on line %d", err, test.expected, test.index+1)
		}
	}
}

func TestSystemFrames(t *testing.T) {
	system, lines := recordAbort(t)
	lines[7].State = "committed"
	var frames []verify.SystemFrame
	if err := verify.ReplaySystemSteps(system, lines, func(f verify.SystemFrame) { frames = append(frames, f) }); err != nil || len(frames) != 8 {
		t.Fatalf("got %d frames and error %v, expected 8 frames", len(frames), err)
	}
	if f := frames[0]; f.EndsStep || len(f.Queues) != 3 || f.Queues[0].Messages[0].Link.Event.Name != "prepare" {
		t.Errorf("the first frame is %+v", f)
	}
	if f := frames[7]; !f.Diverges() || f.Instance != 1 || f.State.Name != "aborted" || !f.Expected.Refused {
		t.Errorf("the last frame is %+v", f)
	}
}
