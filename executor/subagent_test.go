package executor_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/ordain-go/ordain/executor"
)

func withUsage(reply executor.Reply) executor.Reply {
	reply.Usage = executor.Usage{Input: 10, Output: 5, CacheRead: 3, CacheWrite: 2, Reasoning: 1}
	return reply
}

// newDelegatingConfig returns an agent that passes a prompt to subagent, and then replies.
func newDelegatingConfig(subagent executor.Config[string]) executor.Config[string] {
	config := newTextConfig(withUsage(newCallReply("delegate", `{"prompt":"Work."}`)), withUsage(executor.Reply{Text: "Delegated."}))
	config.Tools = []executor.Tool{executor.NewAgentTool("delegate", "", subagent)}
	return config
}

func newWorkerConfig(runCount *int) executor.Config[string] {
	config := newTextConfig(withUsage(newCallReply("rm", `{}`)), withUsage(newCallReply("ask", `{"question":"Which?"}`)), withUsage(executor.Reply{Text: "Worked."}))
	config.Tools, config.Suspend = []executor.Tool{newCountingTool("rm", runCount)}, &executor.BuiltinTool{Name: "ask"}
	return config
}

func TestNestedSubagentSuspendsEveryAncestor(t *testing.T) {
	runCount := 0
	config := newDelegatingConfig(newDelegatingConfig(newWorkerConfig(&runCount)))
	config.AuthorizeCall = func(_ context.Context, call executor.Call) (executor.Decision, error) {
		return map[string]executor.Decision{"delegate": executor.Allow, "rm": executor.Ask}[call.Name], nil
	}
	_, err := executor.Run(t.Context(), config, "Go.")
	suspension, id := requireSuspension(t, err), "call_1_0/call_1_0/call_1_0"
	assertEqual(t, "pending calls", suspension.Pending, []executor.Call{{ID: id, Name: "rm", Args: "{}"}})
	assertEqual(t, "run count before the decision", runCount, 0)

	_, err = executor.ResumeWithDecisions(t.Context(), config, suspension.Checkpoint, map[string]executor.Decision{id: executor.Allow})
	suspension = requireSuspension(t, err)
	assertEqual(t, "question", suspension.Question, "Which?")

	for range 2 {
		result, err := executor.Resume(t.Context(), config, suspension.Checkpoint, "The first.")
		requireNoError(t, err)
		assertEqual(t, "run count", runCount, 1)
		assertEqual(t, "usage of 7 replies", result.Checkpoint.Usage, executor.Usage{Input: 70, Output: 35, CacheRead: 21, CacheWrite: 14, Reasoning: 7})
	}
}

func TestSubagentContinuesAfterCrash(t *testing.T) {
	runCount := 0
	worker := newTextConfig(newCallReply("rm", `{}`), newCallReply("rm", `{}`), executor.Reply{Text: "Worked."})
	worker.Tools = []executor.Tool{newCountingTool("rm", &runCount)}
	config := newDelegatingConfig(worker)
	var checkpoints []executor.Checkpoint
	var runCounts []int
	recording := config
	recording.OnCheckpoint = func(_ context.Context, checkpoint executor.Checkpoint) error {
		checkpoints, runCounts = append(checkpoints, checkpoint), append(runCounts, runCount)
		return nil
	}
	_, err := executor.Run(t.Context(), recording, "Go.")
	requireNoError(t, err)
	assertEqual(t, "run count at each checkpoint", runCounts, []int{0, 0, 0, 1, 1, 2, 2, 2, 2})

	var repeatCounts []int
	for _, checkpoint := range checkpoints {
		runCount = 0
		result, err := executor.Resume(t.Context(), config, roundTripCheckpoint(t, checkpoint), "")
		requireNoError(t, err)
		assertResult(t, result.Checkpoint.Messages[2].Results[0], false, "Worked.")
		repeatCounts = append(repeatCounts, runCount)
	}
	assertEqual(t, "run count after each checkpoint", repeatCounts, []int{2, 2, 1, 1, 0, 0, 0, 0, 0})
}

func TestToolRepeatsNoFinishedSubagent(t *testing.T) {
	runCounts := make([]int, 2)
	config := newTextConfig(newCallReply("both", `{}`), executor.Reply{Text: "Done."})
	config.Tools = []executor.Tool{executor.NewTool("both", "", func(ctx context.Context, _ struct{}) (answers []string, err error) {
		for i := range runCounts {
			worker := newWorkerConfig(&runCounts[i])
			worker.System = fmt.Sprint("Worker ", i)
			result, err := executor.Run(ctx, worker, "Work.")
			if suspension, suspended := errors.AsType[*executor.Suspension](err); suspended && i == 0 {
				result, err = executor.Resume(ctx, worker, suspension.Checkpoint, "from the tool")
			}
			if err != nil {
				return nil, fmt.Errorf("worker %d: %w", i, err)
			}
			answers = append(answers, result.Checkpoint.Messages[4].Results[0].Content)
		}
		return answers, nil
	})}
	_, err := executor.Run(t.Context(), config, "Go.")
	result, err := executor.Resume(t.Context(), config, requireSuspension(t, err).Checkpoint, "from the user")
	requireNoError(t, err)
	assertResult(t, result.Checkpoint.Messages[2].Results[0], false, `["from the tool","from the user"]`)
	assertEqual(t, "run counts", runCounts, []int{1, 1})
}

func TestDecisionAppliesToOneSubagentOfACall(t *testing.T) {
	for name, replies := range map[string][]executor.Reply{
		"the first finishes": {newCallReply("rm", `{}`), {Text: "Worked."}},
		"the first fails":    {newCallReply("rm", `{}`)},
	} {
		t.Run(name, func(t *testing.T) {
			runCount := 0
			worker := newTextConfig(replies...)
			worker.Tools = []executor.Tool{newCountingTool("rm", &runCount)}
			worker.AuthorizeCall = func(context.Context, executor.Call) (executor.Decision, error) { return executor.Ask, nil }
			config := newTextConfig(newCallReply("twice", `{}`))
			config.Tools = []executor.Tool{executor.NewTool("twice", "", func(ctx context.Context, _ struct{}) (string, error) {
				_, err := executor.Run(ctx, worker, "Work.")
				if _, suspended := errors.AsType[*executor.Suspension](err); !suspended {
					_, err = executor.Run(ctx, worker, "Work.")
				}
				return "", err
			})}
			_, err := executor.Run(t.Context(), config, "Go.")
			decisions := map[string]executor.Decision{"call_1_0/call_1_0": executor.Allow}
			_, err = executor.ResumeWithDecisions(t.Context(), config, requireSuspension(t, err).Checkpoint, decisions)
			checkpoint := roundTripCheckpoint(t, requireSuspension(t, err).Checkpoint)
			assertEqual(t, "pending calls", checkpoint.ListPendingCalls(), []executor.Call{{ID: "call_1_0#1/call_1_0", Name: "rm", Args: "{}"}})

			_, err = executor.ResumeWithDecisions(t.Context(), config, checkpoint, decisions)
			assertErrorContains(t, err, "expected the ID of a pending call")
			assertEqual(t, "run count", runCount, 1)
		})
	}
}

func TestToolThatAbandonsItsSubagentFailsRun(t *testing.T) {
	runCount := 0
	config := newTextConfig(newCallReply("vary", `{}`))
	config.Tools = []executor.Tool{executor.NewTool("vary", "", func(ctx context.Context, _ struct{}) (string, error) {
		_, err := executor.Run(ctx, newWorkerConfig(&runCount), fmt.Sprint("Attempt ", runCount))
		return "", err
	})}
	_, err := executor.Run(t.Context(), config, "Go.")
	_, err = executor.Resume(t.Context(), config, requireSuspension(t, err).Checkpoint, "The first.")
	assertErrorContains(t, err, `tool "vary" did not continue its suspended sub-agent`)
}

func TestTokenBudgetCoversSubagents(t *testing.T) {
	runCount := 0
	config := newDelegatingConfig(newWorkerConfig(&runCount))
	config.TokenBudget = 30
	result, err := executor.Run(t.Context(), config, "Go.")
	assertErrorContains(t, err, "the token budget is used up: 30 tokens of 30")
	assertResult(t, result.Checkpoint.Messages[2].Results[0], true, "token budget")

	_, err = executor.Resume(t.Context(), config, result.Checkpoint, "")
	assertEqual(t, "errors.Is(err, ErrTokenBudget)", errors.Is(err, executor.ErrTokenBudget), true)
	config.TokenBudget++
	_, err = executor.Resume(t.Context(), config, result.Checkpoint, "")
	requireNoError(t, err)
}

func TestInvalidSubagentFailsBeforeAnyRequest(t *testing.T) {
	_, err := executor.Run(t.Context(), newDelegatingConfig(executor.Config[string]{}), "Go.")
	assertErrorContains(t, err, `tool "delegate": Config.Model is nil`)
}

// Never regenerate the file: it represents checkpoints that users have stored.
func TestVersion2CheckpointResumes(t *testing.T) {
	runCount := 0
	config := newDelegatingConfig(newWorkerConfig(&runCount))
	stored, err := os.ReadFile("testdata/checkpoint-v2.json")
	requireNoError(t, err)
	checkpoint, err := executor.ParseCheckpoint(stored)
	requireNoError(t, err)
	_, err = executor.ResumeWithDecisions(t.Context(), config, checkpoint, map[string]executor.Decision{"call_1_0/call_1_0": executor.Allow})
	result, err := executor.Resume(t.Context(), config, requireSuspension(t, err).Checkpoint, "The first.")
	requireNoError(t, err)
	assertEqual(t, "value, run count and input tokens", []any{result.Value, runCount, result.Checkpoint.Usage.Input}, []any{"Delegated.", 1, int64(50)})
}
