package executor_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/ordain-go/ordain/executor"
	"pgregory.net/rapid"
)

// checkProperty checks a property in virtual time. It fails if a goroutine leaks.
func checkProperty(t *testing.T, interrupted bool, property func(*rapid.T, *harness)) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		h := newHarness(drawPlan(t, interrupted))
		rapid.SyncTest(t, func(t *rapid.T) {
			h.runPlan(t, nil)
			property(t, h)
		})
	})
}

func TestEveryCallGetsOneResultInOrder(t *testing.T) {
	checkProperty(t, true, func(t *rapid.T, h *harness) {
		final := h.getLastInvocation().Checkpoint.Messages
		for i := 1; i < len(final); i += 2 {
			if !slices.EqualFunc(final[i].Calls, final[i+1].Results, func(c executor.Call, r executor.ToolResult) bool {
				return c.ID != "" && c.ID == r.ID && c.Name == r.Name && r.Content != ""
			}) {
				t.Fatalf("the calls %+v got %+v", final[i].Calls, final[i+1].Results)
			}
		}
		if ids := slices.Sorted(slices.Values(listCallIDs(t, final))); len(slices.Compact(ids)) != len(ids) {
			t.Fatalf("a call ID is repeated in %+v", final)
		}
		for _, run := range h.invocations {
			for _, r := range run.requests {
				assertEqual(t, "request messages", r.messages, final[:len(r.messages)])
			}
		}
		h.forEachCall(func(_ plannedTurn, c plannedCall, actual executor.ToolResult) {
			switch ran := h.startCounts[c.Key] == 1; {
			case c.Kind == subagentAsks && !actual.IsError:
				assertEqual(t, "start count", h.startCounts[c.Key], 2)
				assertResult(t, actual, false, c.buildCall().Args)
			case c.Kind == subagentAsks && h.startCounts[c.Key] > 0:
				if !strings.Contains(actual.Content, "interrupted") {
					assertResult(t, actual, true, context.Canceled.Error())
				}
			case h.startCounts[c.Key] > 1:
				t.Fatalf("%+v started %d times, and got %+v", c, h.startCounts[c.Key], actual)
			case ran && c.Kind == toolReturns:
				assertResult(t, actual, false, c.buildCall().Args)
			case ran && c.Kind == toolFails:
				assertResult(t, actual, true, fmt.Sprint(c.Key))
			case c.Kind.isQuestion() && !actual.IsError:
				assertResult(t, actual, false, formatAnswer(c.formatQuestion()))
			default:
				assertResult(t, actual, c.Key != h.getLastInvocation().Value.Key, "")
			}
		})
	})
}

func TestToolPanicFailsOnlyItsCall(t *testing.T) {
	checkProperty(t, false, func(t *rapid.T, h *harness) {
		h.forEachCall(func(turn plannedTurn, c plannedCall, actual executor.ToolResult) {
			switch {
			case turn.Stop != executor.StopComplete:
			case c.isDenied():
				assertResult(t, actual, true, "denied")
			case c.Kind == toolPanics:
				assertResult(t, actual, true, fmt.Sprint("panic: ", c.Key))
			case c.Kind == toolExits:
				assertResult(t, actual, true, "Goexit")
			case c.Kind == toolReturns || c.Kind == subagentAsks:
				assertResult(t, actual, false, c.buildCall().Args)
			}
		})
		if h.peakConcurrency > h.Concurrency {
			t.Fatalf("%d tools ran at once, and the limit is %d", h.peakConcurrency, h.Concurrency)
		}
	})
}

func TestNothingStartsOrCommitsAfterCancellation(t *testing.T) {
	checkProperty(t, true, func(t *rapid.T, h *harness) {
		assertEqual(t, "starts after cancellation", h.startsAfterCancel, nil)
		for _, run := range h.invocations {
			_, suspended := errors.AsType[*executor.Suspension](run.err)
			switch {
			case run.Checkpoint.Submitted != "" && !h.approved[run.Value.Key]:
				t.Fatalf("%+v was committed after a cancel", run.Value)
			case run.Checkpoint.Submitted != "":
			case run.Checkpoint.Awaiting != nil:
				if suspended && run.cancelled && !h.getLastTurn(run).CancelsInSave {
					t.Fatal("a question was posed after a cancel")
				}
			case suspended && !run.cancelled:
			case run.cancelled != errors.Is(run.err, context.Canceled):
				t.Fatalf("cancelled is %t, and the error is %v", run.cancelled, run.err)
			}
		}
	})
}

func TestCallsOfIncompleteReplyDoNotRun(t *testing.T) {
	checkProperty(t, true, func(t *rapid.T, h *harness) {
		h.forEachCall(func(turn plannedTurn, c plannedCall, actual executor.ToolResult) {
			if turn.Stop != executor.StopComplete {
				assertEqual(t, "start count", h.startCounts[c.Key], 0)
				assertResult(t, actual, true, "not run")
			}
		})
	})
}

func TestOnlyOneValidatedSubmissionIsTheResult(t *testing.T) {
	checkProperty(t, true, func(t *rapid.T, h *harness) {
		var approved []keyArguments
		h.forEachCall(func(_ plannedTurn, c plannedCall, _ executor.ToolResult) {
			if h.approved[c.Key] {
				approved = append(approved, keyArguments{c.Key})
			}
		})
		assertEqual(t, "the result", []keyArguments{h.getLastInvocation().Value}, approved)
		for _, run := range h.invocations {
			if run.Checkpoint.Submitted == "" {
				assertEqual(t, "the value of a run with no result", run.Value, keyArguments{})
			}
		}
	})
}

func TestSubmitAndSuspendWaitForThePool(t *testing.T) {
	checkProperty(t, true, func(t *rapid.T, h *harness) {
		// A suspend call runs no user code, so only the verified trace covers it.
		h.forEachCall(func(turn plannedTurn, c plannedCall, _ executor.ToolResult) {
			for _, other := range turn.Calls {
				if validationTime, ok := h.validationTimes[c.Key]; ok && h.finishTimes[other.Key].After(validationTime) {
					t.Fatalf("%+v was validated before %+v had finished", c, other)
				}
			}
		})
	})
}

func TestLastTurnDeterminesRunError(t *testing.T) {
	checkProperty(t, false, func(t *rapid.T, h *harness) {
		for _, run := range h.invocations {
			for _, turn := range h.Turns[run.initialTurns:max(run.Checkpoint.Turns-1, run.initialTurns)] {
				if turn.findTerminalCall() != nil || turn.Stop == executor.StopRefused {
					t.Fatalf("the run continued after %+v", turn)
				}
			}
			turn, turnLimit := h.getLastTurn(run), max(h.MaxTurns, run.initialTurns+1)
			if run.reopensTurn {
				turnLimit = max(turnLimit, run.initialTurns+2)
			}
			suspension, suspended := errors.AsType[*executor.Suspension](run.err)
			var correct bool
			switch c := turn.findTerminalCall(); {
			case run.Checkpoint.OpenTurn != nil:
				correct = c == nil && suspended && (suspension.Question != "" || len(suspension.Pending) > 0)
			case turn.Stop == executor.StopRefused:
				correct = errors.Is(run.err, executor.ErrRefused)
			case c == nil && run.Checkpoint.Turns == turnLimit:
				correct = errors.Is(run.err, executor.ErrMaxTurns)
			case c == nil:
				correct = errors.Is(run.err, errModel)
			case c.Kind == validSubmission:
				correct = run.err == nil && run.Value.Key == c.Key
			case c.Kind.isQuestion():
				correct = suspended && suspension.Question == c.formatQuestion() && cmp.Equal(suspension.Checkpoint, run.Checkpoint)
			default:
				correct = !suspended && strings.Contains(fmt.Sprint(run.err), "validating") && errors.Is(run.err, errValidator) == (c.Kind == validatorFails)
			}
			if !correct || run.Checkpoint.Turns > turnLimit {
				t.Fatalf("turn %d, %+v, ended in %v", run.Checkpoint.Turns, turn, run.err)
			}
		}
	})
}

func TestEveryTurnIsSavedAndSaveErrorsAreReturned(t *testing.T) {
	checkProperty(t, true, func(t *rapid.T, h *harness) {
		for _, run := range h.invocations {
			assertEqual(t, "the number of checkpoints", run.turnSaveCount, run.Checkpoint.Turns-run.initialTurns)
			_, suspended := errors.AsType[*executor.Suspension](run.err)
			if run.saveFailed != errors.Is(run.err, errDisk) || run.saveFailed && suspended {
				t.Fatalf("saveFailed is %t, and the error is %v", run.saveFailed, run.err)
			}
		}
	})
}

// A crash can leave any checkpoint as the last.
func TestResumeAfterCrashRepeatsNoEffect(t *testing.T) {
	checkProperty(t, false, func(t *rapid.T, h *harness) {
		var checkpoints [][]byte
		for _, run := range h.invocations {
			checkpoints = append(checkpoints, run.checkpoints...)
		}
		for i := h.CrashIndex % len(checkpoints); i < len(checkpoints); i += 1 + len(checkpoints)/4 {
			checkpoint, err := executor.ParseCheckpoint(checkpoints[i])
			requireNoError(t, err)
			resumed := newHarness(h.plan)
			h.forEachRecord(checkpoint, func(c plannedCall, record executor.CallRecord) {
				resumed.allowed[c.Key] = record.Status != executor.CallPending && h.allowed[c.Key]
			})
			resumed.runPlan(t, checkpoints[i])
			assertEqual(t, "unapproved starts", resumed.unapprovedStarts, nil)
			for _, turn := range h.Turns[:checkpoint.Turns] {
				for _, c := range turn.Calls {
					assertEqual(t, "start count of a call of a closed turn", resumed.startCounts[c.Key], 0)
				}
			}
			final, interrupted := resumed.getLastInvocation().Result, false
			h.forEachRecord(checkpoint, func(c plannedCall, record executor.CallRecord) {
				isLost := record.Status == executor.CallStarted && c.Tool != idempotentTool
				if isLost || record.Status == executor.CallAnswered || record.Status == executor.CallAsked {
					assertEqual(t, "start count of a call with the status "+string(record.Status), resumed.startCounts[c.Key], 0)
				}
				if interrupted = interrupted || isLost; isLost {
					assertResult(t, final.Checkpoint.Messages[2*checkpoint.Turns+2].Results[slices.Index(h.Turns[checkpoint.Turns].Calls, c)], true, "interrupted")
				}
			})
			if assertEqual(t, "the value", final.Value, h.getLastInvocation().Value); !interrupted {
				assertEqual(t, "the checkpoint", final.Checkpoint, h.getLastInvocation().Checkpoint)
			}
		}
	})
}

func TestStartIsSavedBeforeToolRuns(t *testing.T) {
	checkProperty(t, true, func(t *rapid.T, h *harness) { assertEqual(t, "unsaved starts", h.unsavedStarts, nil) })
}

func TestNoCallRunsUnapproved(t *testing.T) {
	checkProperty(t, true, func(t *rapid.T, h *harness) {
		assertEqual(t, "unapproved starts", h.unapprovedStarts, nil)
		for key, count := range h.policyCounts {
			if count > 1 || !h.calls[key].Kind.runsTool() {
				t.Fatalf("the policy got %+v %d times", h.calls[key], count)
			}
		}
	})
}

func TestSequentialCallRunsAloneAndInOrder(t *testing.T) {
	checkProperty(t, true, func(t *rapid.T, h *harness) {
		for _, turn := range h.Turns {
			for i, earlier := range turn.Calls {
				for _, later := range turn.Calls[i+1:] {
					startTime, started := h.startTimes[later.Key]
					if started && (earlier.Tool == sequentialTool || later.Tool == sequentialTool) && h.finishTimes[earlier.Key].After(startTime) {
						t.Fatalf("%+v started before %+v had finished", later, earlier)
					}
				}
			}
		}
	})
}

func TestEventsAreOrderedAndSerialized(t *testing.T) {
	checkProperty(t, true, func(t *rapid.T, h *harness) {
		assertEqual(t, "callbacks overlapped", h.callbacksOverlapped.Load(), false)
		text, lastKinds, results := "", map[string]executor.EventKind{}, map[string]executor.ToolResult{}
		expectedPredecessors := map[executor.EventKind][]executor.EventKind{
			executor.EventToolStart:    {"", executor.EventToolEnd}, // a tool runs again for its sub-agent
			executor.EventToolProgress: {executor.EventToolStart},
			executor.EventToolEnd:      {executor.EventToolProgress, executor.EventToolStart},
			executor.EventCallSkipped:  {"", executor.EventToolEnd},
		}
		for _, event := range h.events {
			switch id := event.Call.ID; event.Kind {
			case executor.EventThinkingDelta, executor.EventRetry:
				text = ""
			case executor.EventTextDelta:
				text += event.Text
			case executor.EventReply:
				assertEqual(t, "streamed text", text, event.Text)
			default:
				if !slices.Contains(expectedPredecessors[event.Kind], lastKinds[id]) || event.Kind == executor.EventToolProgress && event.Text != id {
					t.Fatalf("%+v follows %q", event, lastKinds[id])
				}
				lastKinds[id], results[id] = event.Kind, event.Result
			}
		}
		h.forEachCall(func(_ plannedTurn, c plannedCall, actual executor.ToolResult) {
			if c.Kind.runsTool() && c.Kind != toolSuspends && c.Kind != subagentAsks {
				assertEqual(t, "the result in the call's last event", results[actual.ID], actual)
			}
		})
	})
}

func TestRetryDelays(t *testing.T) {
	checkProperty(t, false, func(t *rapid.T, h *harness) {
		for _, run := range h.invocations {
			consecutiveFailures := 0
			for i, r := range run.requests {
				retry, throttled := errors.AsType[*executor.RetryError](r.err)
				if consecutiveFailures++; !throttled {
					consecutiveFailures = 0
					continue
				}
				retried, delay := i+1 < len(run.requests), retry.After
				if assertEqual(t, "retried", retried, consecutiveFailures <= h.Retries); delay == 0 {
					delay = computeBackoff(consecutiveFailures)
				}
				if retried {
					assertEqual(t, "retry delay", run.requests[i+1].startTime.Sub(r.endTime), delay)
				}
			}
		}
	})
}
