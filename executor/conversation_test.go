package executor_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/executortest"
)

func newTextConfig(replies ...executor.Reply) executor.Config[string] {
	return executor.Config[string]{Model: executortest.Script(replies), Tools: []executor.Tool{echoTool}, TextResult: true, Logger: discardLogger}
}

// recordRequests makes config append each request to the returned slice.
func recordRequests[R any](config *executor.Config[R]) *[]executor.Request {
	requests, model := new([]executor.Request), config.Model
	config.Model = modelFunc(func(request *executor.Request) (executor.Reply, error) {
		*requests = append(*requests, *request)
		return model.Generate(context.Background(), request)
	})
	return requests
}

func listRoles(messages []executor.Message) string {
	var roles []string
	for _, message := range messages {
		roles = append(roles, string(message.Role))
	}
	return strings.Join(roles, " ")
}

func listToolNames(tools []executor.Tool) (names []string) {
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	return names
}

func TestTextConversation(t *testing.T) {
	config := newTextConfig(newCallReply("echo", `{"key":1}`), executor.Reply{Text: "One."}, newCallReply("echo", `{"key":2}`), executor.Reply{Text: "Two."})
	config.MaxTurns = 2
	requests := recordRequests(&config)
	first, err := executor.Run(t.Context(), config, "Go.")
	requireNoError(t, err)
	assertEqual(t, "first value", first.Value, "One.")
	assertEqual(t, "tools", listToolNames((*requests)[0].Tools), []string{"echo"})

	stored := roundTripCheckpoint(t, first.Checkpoint)
	repeated, err := executor.Resume(t.Context(), config, stored, "")
	requireNoError(t, err)
	assertEqual(t, "result of Resume", repeated, first)

	second, err := executor.ContinueConversation(t.Context(), config, stored, "Again.")
	requireNoError(t, err)
	assertEqual(t, "second value", second.Value, "Two.")
	assertEqual(t, "roles", listRoles(second.Checkpoint.Messages), "user model tool model user model tool model")
	assertEqual(t, "the earlier checkpoint", stored, first.Checkpoint)
}

func TestTextResultIsCompleteAndValidated(t *testing.T) {
	config := newTextConfig(executor.Reply{Text: "Cut", Stop: executor.StopMaxTokens}, executor.Reply{Text: " "}, executor.Reply{Text: "Bad."},
		executor.Reply{Text: "Good, ", Stop: executor.StopPaused}, executor.Reply{Text: "at last."})
	config.Validators = append(config.Validators, func(_ context.Context, text string) ([]executor.Finding, error) {
		if text == "Bad." {
			return []executor.Finding{{Message: "too short"}}, nil
		}
		return nil, nil
	})
	result, err := executor.Run(t.Context(), config, "Go.")
	requireNoError(t, err)
	assertEqual(t, "value", result.Value, "Good, at last.")
	for index, expected := range map[int]string{2: "output token limit", 4: "empty", 6: "too short"} {
		if text := result.Checkpoint.Messages[index].Text; !strings.Contains(text, expected) || strings.Contains(text, "call the") {
			t.Errorf("message %d is %q, expected %q and no submit tool", index, text, expected)
		}
	}
}

func TestTextResultRequiresString(t *testing.T) {
	config := newScriptedConfig()
	config.TextResult = true
	_, err := executor.Run(t.Context(), config, "Go.")
	assertErrorContains(t, err, "the result type is executor_test.keyArguments, expected string")
}

func TestContinueConversationAfterAnyEnd(t *testing.T) {
	config := newScriptedConfig(newCallReply("echo", `{"key":1}`, "echo", `{"key":2}`), submitReply, newCallReply("submit_result", `{"key":2}`))
	config.Concurrency = 1
	var checkpoints []executor.Checkpoint
	config.OnCheckpoint = func(_ context.Context, checkpoint executor.Checkpoint) error {
		checkpoints = append(checkpoints, checkpoint)
		return nil
	}
	submitted, err := executor.Run(t.Context(), config, "Go.")
	requireNoError(t, err)
	cancelledCtx, cancel := context.WithCancel(t.Context())
	cancel()
	cancelled, err := executor.Run(cancelledCtx, config, "Go.")
	assertEqual(t, "errors.Is(err, context.Canceled)", errors.Is(err, context.Canceled), true)

	continueFrom := func(checkpoint executor.Checkpoint, expectedRoles string) executor.Result[keyArguments] {
		result, err := executor.ContinueConversation(t.Context(), config, roundTripCheckpoint(t, checkpoint), "More.")
		requireNoError(t, err)
		assertEqual(t, "roles", listRoles(result.Checkpoint.Messages), expectedRoles)
		return result
	}
	assertEqual(t, "value", continueFrom(submitted.Checkpoint, "user model tool model tool user model tool").Value.Key, 2)
	continueFrom(cancelled.Checkpoint, "user user model tool model tool")
	results := continueFrom(checkpoints[0], "user model tool user model tool").Checkpoint.Messages[2].Results
	assertResult(t, results[0], true, "interrupted")
	assertResult(t, results[1], true, "not run")

	_, err = executor.ContinueConversation(t.Context(), newSuspendingConfig(), runUntilSuspended(t), "More.")
	assertErrorContains(t, err, "has a question or a pending call")
	_, err = executor.ContinueConversation(t.Context(), config, submitted.Checkpoint, "")
	assertErrorContains(t, err, "the prompt is empty")
}

func TestAllowConfigChange(t *testing.T) {
	config := newSuspendingConfig()
	config.System, config.Tools, config.Suspend, config.AllowConfigChange = "New.", nil, nil, true
	requests := recordRequests(&config)
	result, err := executor.Resume(t.Context(), config, runUntilSuspended(t), "The first.")
	requireNoError(t, err)
	assertEqual(t, "system prompt", (*requests)[0].System, "New.")

	config.AllowConfigChange = false
	_, err = executor.Resume(t.Context(), config, result.Checkpoint, "")
	requireNoError(t, err)

	config.Model, config.AllowConfigChange = renamedModel{config.Model}, true
	_, err = executor.Resume(t.Context(), config, result.Checkpoint, "")
	assertErrorContains(t, err, "the model was")
}

const pngSignature = "\x89PNG\r\n\x1a\n"

func TestImagesReachTheModel(t *testing.T) {
	image, err := executor.NewImage([]byte(pngSignature))
	requireNoError(t, err)
	config := newTextConfig(newCallReply("screenshot", `{}`, "attach", `{}`), executor.Reply{Text: "Seen."})
	var retainedCtx context.Context
	config.Tools = []executor.Tool{
		executor.NewTool("screenshot", "", func(context.Context, struct{}) (executor.Image, error) { return image, nil }),
		executor.NewTool("attach", "", func(ctx context.Context, _ struct{}) (string, error) {
			retainedCtx = ctx
			return "caption", executor.AttachImages(ctx, executor.Image{MediaType: "image/jpeg", Data: image.Data})
		}),
	}
	result, err := executor.Run(t.Context(), config, "", image)
	requireNoError(t, err)
	messages, expected := roundTripCheckpoint(t, result.Checkpoint).Messages, []executor.Image{{MediaType: "image/png", Data: []byte(pngSignature)}}
	for _, actual := range [][]executor.Image{messages[0].Images, messages[2].Results[0].Images, messages[2].Results[1].Images} {
		assertEqual(t, "images", actual, expected)
	}

	assertErrorContains(t, executor.AttachImages(retainedCtx, image), "not the context of a running tool call")
	_, err = executor.NewImage([]byte("<svg/>"))
	assertErrorContains(t, err, `media type "text/plain`)
	_, err = executor.Run(t.Context(), config, "Go.", executor.Image{MediaType: "image/png"})
	assertErrorContains(t, err, "image 0 has no data")
}

type toolSourceFunc func() ([]executor.Tool, error)

func (f toolSourceFunc) ListTools(context.Context) ([]executor.Tool, error) { return f() }

func TestToolSourceChangesBetweenTurns(t *testing.T) {
	var tools []executor.Tool
	var listErr error
	second := newRawTool("second", func() (string, error) { listErr = errDisk; return "ran", nil })
	tools = append(tools, newRawTool("first", func() (string, error) { tools = []executor.Tool{second}; return "ran", nil }))
	config := newTextConfig(newCallReply("first", `{}`), newCallReply("first", `{}`, "second", `{}`), executor.Reply{Text: "Done."})
	config.ToolSources = []executor.ToolSource{toolSourceFunc(func() ([]executor.Tool, error) { return tools, listErr })}
	requests := recordRequests(&config)
	result, err := executor.Run(t.Context(), config, "Go.")
	assertErrorContains(t, err, "Config.ToolSources[0]: the disk is full")
	assertEqual(t, "tools", slices.Concat(listToolNames((*requests)[0].Tools), listToolNames((*requests)[1].Tools)), []string{"echo", "first", "echo", "second"})
	assertResult(t, result.Checkpoint.Messages[4].Results[0], true, "unknown tool")
	assertResult(t, result.Checkpoint.Messages[4].Results[1], false, "ran")

	tools, listErr = []executor.Tool{echoTool}, nil
	_, err = executor.Resume(t.Context(), config, result.Checkpoint, "")
	assertErrorContains(t, err, `two tools named "echo"`)
	tools = nil
	_, err = executor.Resume(t.Context(), config, result.Checkpoint, "")
	requireNoError(t, err)
}

func TestUserMessageIsSavedBeforeItsRequest(t *testing.T) {
	var saved executor.Checkpoint
	config := newTextConfig() // every request fails
	config.OnCheckpoint = func(_ context.Context, checkpoint executor.Checkpoint) error {
		saved = checkpoint
		return nil
	}
	_, _ = executor.Run(t.Context(), config, "First.")
	_, _ = executor.ContinueConversation(t.Context(), config, saved, "Second.")
	assertEqual(t, "saved messages", saved.Messages, []executor.Message{{Role: executor.RoleUser, Text: "First."}, {Role: executor.RoleUser, Text: "Second."}})
}
