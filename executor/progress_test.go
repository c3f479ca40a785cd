package executor_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/ordain-go/ordain/executor"
)

func TestRunWithoutProgressEndsWithReason(t *testing.T) {
	truncatedReply := newCallReply("echo", `{"key":`)
	truncatedReply.Stop, truncatedReply.Reason = executor.StopMaxTokens, "length"
	for _, test := range []struct {
		reply     executor.Reply
		turnCount int
		expected  string
	}{
		{executor.Reply{}, 4, "the last reply is empty or malformed"},
		{executor.Reply{Text: " \n", Reason: "MALFORMED_FUNCTION_CALL"}, 4, "the last reply is empty or malformed (MALFORMED_FUNCTION_CALL)"},
		{executor.Reply{Stop: executor.StopPaused}, 4, "the last reply is empty or malformed"},
		{executor.Reply{Text: "Searching.", Stop: executor.StopPaused, Reason: "pause_turn"}, 14, "the provider keeps pausing the reply (pause_turn)"},
		{executor.Reply{Text: "Done.", Reason: "stop"}, 4, "the last reply has text and no tool call (stop)"},
		{truncatedReply, 4, "the last reply reached the output token limit (length)"},
		{newCallReply("nope", `{}`), 5, "the last reply repeats a call to an unknown tool"},
		{newCallReply("submit_result", `{"key":"1"}`), 5, `the last reply repeats a call to tool "submit_result" with invalid arguments`},
	} {
		t.Run(test.expected, func(t *testing.T) {
			config := newScriptedConfig(append(slices.Repeat([]executor.Reply{test.reply}, test.turnCount), submitReply)...)
			result, err := executor.Run(t.Context(), config, "Go.")
			assertErrorContains(t, err, "no progress in 4 consecutive turns: "+test.expected)
			assertEqual(t, "errors.Is(err, ErrNoProgress)", errors.Is(err, executor.ErrNoProgress), true)
			assertEqual(t, "turn count", result.Checkpoint.Turns, test.turnCount)

			_, err = executor.Resume(t.Context(), config, roundTripCheckpoint(t, result.Checkpoint), "")
			requireNoError(t, err)
		})
	}
}

func TestProgressResetsStalledTurnCount(t *testing.T) {
	textReply := executor.Reply{Text: "Hm."}
	var replies []executor.Reply
	for i := range 5 {
		replies = append(replies, textReply, newCallReply("echo", `{"key":1}`), textReply, newCallReply("fail", `{}`), newCallReply("fail", `{}`),
			textReply, newCallReply("echo", fmt.Sprintf(`{"a%d":1}`, i)), newCallReply("echo", `{}`))
	}
	config := newScriptedConfig(append(replies, submitReply)...)
	config.MaxStalledTurns = 2
	config.Tools = append(config.Tools, newRawTool("fail", func() (string, error) { return "", errDisk }))
	_, err := executor.Run(t.Context(), config, "Go.")
	requireNoError(t, err)
}

func TestFullContextWindowEndsRun(t *testing.T) {
	reply := newCallReply("submit_result", `{"key":1}`)
	reply.Stop, reply.Reason = executor.StopContextWindow, "model_context_window_exceeded"
	result, err := executor.Run(t.Context(), newScriptedConfig(reply), "Go.")
	assertErrorContains(t, err, reply.Reason)
	assertEqual(t, "errors.Is(err, ErrContextWindow)", errors.Is(err, executor.ErrContextWindow), true)
	assertResult(t, result.Checkpoint.Messages[2].Results[0], true, "not run")
}

func TestPausedReplyIsContinuedWithoutReminder(t *testing.T) {
	pausedReplies := slices.Repeat([]executor.Reply{{Text: "Searching.", Stop: executor.StopPaused}}, 6)
	config := newScriptedConfig(append(pausedReplies, submitReply)...)
	config.MaxTurns = 6
	result, err := executor.Run(t.Context(), config, "Go.")
	assertEqual(t, "errors.Is(err, ErrMaxTurns)", errors.Is(err, executor.ErrMaxTurns), true)
	assertEqual(t, "message after the pause", result.Checkpoint.Messages[2], executor.Message{Role: executor.RoleUser})
	_, err = executor.Resume(t.Context(), config, roundTripCheckpoint(t, result.Checkpoint), "")
	requireNoError(t, err)
}
