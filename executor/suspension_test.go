package executor_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/ordain-go/ordain/executor"
)

func TestToolSuspensionSuspendsRun(t *testing.T) {
	config, runCount := newScriptedConfig(newCallReply("echo", `{"key":1}`, "approve", `{}`), submitReply), 0
	config.Suspend = nil
	config.Tools = append(config.Tools, newRawTool("approve", func() (string, error) {
		runCount++
		return "", fmt.Errorf("wrapped: %w", &executor.Suspension{Question: "Deploy?"})
	}))
	_, err := executor.Run(t.Context(), config, "Go.")
	suspension, suspended := errors.AsType[*executor.Suspension](err)
	if !suspended {
		t.Fatalf("got %v, expected a *Suspension", err)
	}
	checkpoint := roundTripCheckpoint(t, suspension.Checkpoint)
	assertEqual(t, "questions", []string{suspension.Question, checkpoint.Question()}, []string{"Deploy?", "Deploy?"})

	result, err := executor.Resume(t.Context(), config, checkpoint, "Yes.")
	requireNoError(t, err)
	assertResult(t, result.Checkpoint.Messages[2].Results[1], false, "Yes.")
	assertEqual(t, "run count", runCount, 1)
	assertEqual(t, "ToolQuestion after Resume", result.Checkpoint.ToolQuestion, "")
}

func TestUnresumableSuspensionFailsRun(t *testing.T) {
	_, nestedErr := executor.Run(t.Context(), newScriptedConfig(newCallReply("ask", `{"question":"Which?"}`)), "Go.")
	setToolError := func(err error) func(*executor.Config[keyArguments]) {
		return func(config *executor.Config[keyArguments]) {
			config.Tools = []executor.Tool{newRawTool("echo", func() (string, error) { return "", err })}
		}
	}
	for expected, mutate := range map[string]func(*executor.Config[keyArguments]){
		`tool "echo" returned the *Suspension of a nested run that did not get the call's context`: setToolError(nestedErr),
		`tool "echo" returned a *Suspension with an empty Question`:                                setToolError(&executor.Suspension{}),
		"validating a submission": func(config *executor.Config[keyArguments]) {
			config.Validators = append(config.Validators, func(context.Context, keyArguments) ([]executor.Finding, error) { return nil, nestedErr })
		},
	} {
		config := newScriptedConfig(newCallReply("echo", `{"key":1}`, "submit_result", `{"key":1}`))
		mutate(&config)
		result, err := executor.Run(t.Context(), config, "Go.")
		assertErrorContains(t, err, expected)
		if _, suspended := errors.AsType[*executor.Suspension](err); suspended || result.Checkpoint.Submitted != "" {
			t.Errorf("got %v with Submitted %q, expected a failure", err, result.Checkpoint.Submitted)
		}
	}
}
