package executor_test

import (
	"context"
	"errors"
	"testing"

	"github.com/ordain-go/ordain/executor"
)

func newPolicy(decision executor.Decision, err error) func(context.Context, executor.Call) (executor.Decision, error) {
	return func(context.Context, executor.Call) (executor.Decision, error) { return decision, err }
}

// newCountingTool returns a tool that is not safe for concurrent calls, so it is sequential.
func newCountingTool(name string, runCount *int) executor.Tool {
	tool := newRawTool(name, func() (string, error) { *runCount++; return "ran", nil })
	tool.Sequential = true
	return tool
}

// requireSuspension returns the suspension with a checkpoint that has been through JSON.
func requireSuspension(t *testing.T, err error) *executor.Suspension {
	t.Helper()
	suspension, suspended := errors.AsType[*executor.Suspension](err)
	if !suspended {
		t.Fatalf("got %v, expected a *Suspension", err)
	}
	suspension.Checkpoint = roundTripCheckpoint(t, suspension.Checkpoint)
	return suspension
}

func TestPendingCallsWaitForDecisions(t *testing.T) {
	runCount := 0
	config := newScriptedConfig(newCallReply("rm", ``, "rm", `{"a":1}`, "rm", `{"a":1,"a":2}`, "nope", `{}`), submitReply)
	config.Tools, config.AuthorizeCall, config.MaxTurns = []executor.Tool{newCountingTool("rm", &runCount)}, newPolicy(executor.Ask, nil), 1
	_, err := executor.Run(t.Context(), config, "Go.")
	first := requireSuspension(t, err)
	assertEqual(t, "pending calls", first.Pending, []executor.Call{{ID: "call_1_0", Name: "rm", Args: "{}"}, {ID: "call_1_1", Name: "rm", Args: `{"a":1}`}})

	// Neither a laxer policy, nor none, nor a plain resume approves a pending call.
	for _, config.AuthorizeCall = range []func(context.Context, executor.Call) (executor.Decision, error){newPolicy(executor.Allow, nil), nil} {
		_, err = executor.Resume(t.Context(), config, first.Checkpoint, "")
		assertEqual(t, "pending calls after Resume", requireSuspension(t, err).Pending, first.Pending)
	}
	for expected, decisions := range map[string]map[string]executor.Decision{
		`has the key "call_1_2"`: {"call_1_2": executor.Allow}, `the decision is ""`: {"call_1_0": ""}, `the decision is "yes"`: {"call_1_0": "yes"},
	} {
		_, err = executor.ResumeWithDecisions(t.Context(), config, first.Checkpoint, decisions)
		assertErrorContains(t, err, expected)
	}
	_, err = executor.ResumeWithDecisions(t.Context(), config, first.Checkpoint, map[string]executor.Decision{"call_1_0": executor.Allow, "call_1_1": executor.Ask})
	second := requireSuspension(t, err)
	assertEqual(t, "pending calls after one decision", second.Pending, first.Pending[1:])
	assertEqual(t, "pending calls of the first checkpoint", first.Checkpoint.ListPendingCalls(), first.Pending)
	assertEqual(t, "run count before the last decision", runCount, 0)

	result, err := executor.ResumeWithDecisions(t.Context(), config, second.Checkpoint, map[string]executor.Decision{"call_1_1": executor.DenyWithReason("keep it")})
	requireNoError(t, err)
	assertEqual(t, "run count", runCount, 1)
	results := result.Checkpoint.Messages[2].Results
	assertResult(t, results[0], false, "ran")
	assertResult(t, results[1], true, "permission was denied: keep it")
	assertResult(t, results[2], true, "not a JSON object")
	assertResult(t, results[3], true, "unknown tool")

	config.Tools, config.AllowConfigChange = nil, true
	result, err = executor.Resume(t.Context(), config, first.Checkpoint, "")
	requireNoError(t, err)
	assertResult(t, result.Checkpoint.Messages[2].Results[0], true, "unknown tool")
}

func TestNoToolRunsAfterPolicyOrSaveFails(t *testing.T) {
	for expected, mutate := range map[string]func(*executor.Config[keyArguments]){
		`authorizing a call to tool "rm": the disk is full`: func(c *executor.Config[keyArguments]) { c.AuthorizeCall = newPolicy(executor.Allow, errDisk) },
		`the decision is "", expected Allow, Deny or Ask`:   func(c *executor.Config[keyArguments]) { c.AuthorizeCall = newPolicy("", nil) },
		"saving a checkpoint: the disk is full": func(c *executor.Config[keyArguments]) {
			c.OnCheckpoint = func(context.Context, executor.Checkpoint) error { return errDisk }
		},
	} {
		runCount := 0
		config := newScriptedConfig(newCallReply("rm", `{}`, "rm", `{}`, "submit_result", `{"key":1}`))
		config.Tools = []executor.Tool{newCountingTool("rm", &runCount)}
		mutate(&config)
		result, err := executor.Run(t.Context(), config, "Go.")
		assertErrorContains(t, err, expected)
		assertEqual(t, "run count and submission", []any{runCount, result.Checkpoint.Submitted}, []any{0, ""})
		assertResult(t, result.Checkpoint.Messages[2].Results[1], true, "not run")
	}
}
