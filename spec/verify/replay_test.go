package verify_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/spec/verify"
)

func formatFrame(f verify.Frame) string {
	text := fmt.Sprintf("%d #%d %s %s", f.Line, f.Instance, f.State.Name, f.Vars)
	for _, t := range f.Taken {
		if t.Rule != nil {
			text += " [" + t.Rule.String() + "]"
		}
	}
	if f.Failure != nil {
		text += " !" + string(f.Failure.Kind)
	}
	return text
}

func TestReplay(t *testing.T) {
	for lineNames, expected := range map[string][]string{
		// Replay continues after a property violation.
		"start use-idle ask stopped exit-99": {
			"1 #0 idle code=0", "2 #0 idle code=0 [use] !property", "3 #0 busy code=0 [ask in idle -> busy]", "5 #0 busy code=99 [exit in busy]",
		},
		// Only the diverging instance is skipped, until its id starts again.
		"start@a start@b use-busy@a ask@a ask@b start@a": {
			"1 #0 idle code=0", "2 #1 idle code=0", "3 #0 idle code=0 [use] !mismatch", "5 #1 busy code=0 [ask in idle -> busy]", "6 #2 idle code=0",
		},
		// A refusal after termination has its own instance's vars, even if another terminated
		// later or reused the id.
		"restore@a quit@a start@b quit@b start@a ended@a ask@a": {
			"1 #0 busy code=5", "2 #0 done code=5 [quit -> done]", "3 #1 idle code=0", "4 #1 done code=0 [quit -> done]",
			"5 #2 idle code=0", "6 #0 done code=5", "7 #2 busy code=0 [ask in idle -> busy]",
		},
	} {
		var frames []verify.Frame
		if _, err := verify.Replay(parseJobSpec(t), strings.NewReader(buildJobTrace(lineNames)), func(f verify.Frame) { frames = append(frames, f) }); err != nil {
			t.Fatal(err)
		}
		var actual []string
		for _, f := range frames {
			actual = append(actual, formatFrame(f))
		}
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", lineNames, diff)
		}
	}
}

func TestReplayStopsAtInvalidLine(t *testing.T) {
	frames := 0
	_, err := verify.Replay(parseJobSpec(t), strings.NewReader(buildJobTrace("start typo ask")), func(verify.Frame) { frames++ })
	if lineErr, ok := errors.AsType[*verify.LineError](err); !ok || lineErr.Line != 2 || frames != 1 {
		t.Errorf("got %v after %d frames, expected an error at line 2 after 1", err, frames)
	}
}

func TestReplayAllVisitsSkippedSteps(t *testing.T) {
	var skipped []string
	trace := buildJobTrace("start@a start@b ask@a use-idle@a answer@a stopped@b stopped@c start@a")
	summary, err := verify.ReplayAll(parseJobSpec(t), strings.NewReader(trace), func(f verify.Frame) {
		if f.IsSkipped {
			skipped = append(skipped, fmt.Sprintf("%d #%d %s", f.Line, f.Instance, f.Actual.Event))
		}
	})
	if diff := cmp.Diff([]string{"5 #0 answer", "6 #1 exit", "7 #-1 exit"}, skipped); err != nil || diff != "" {
		t.Errorf("error %v, skipped steps (-expected +actual):\n%s", err, diff)
	}
	if len(summary.Notes) > 0 {
		t.Errorf("got the notes %q, expected none on an instance that diverged", summary.Notes)
	}
}

func TestReplayHasNoNotesOnADivergedRun(t *testing.T) {
	system, lines := recordAbort(t)
	lines[5].State = "idle"
	for runCount := 1; runCount <= 2; runCount++ {
		skippedCount := 0
		summary, err := verify.ReplayAllSystem(system, encodeSystemLines(slices.Repeat(lines, runCount)), func(f verify.SystemFrame) {
			if f.IsSkipped && system.Instances[f.Instance].ID == f.Actual.ID {
				skippedCount++
			}
		})
		if err != nil || len(summary.Notes) > 0 || skippedCount != 4*runCount {
			t.Errorf("%d runs: got %+v, %d skipped lines and the error %v", runCount, summary, skippedCount, err)
		}
	}
}
