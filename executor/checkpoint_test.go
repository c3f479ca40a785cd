package executor_test

import (
	"bytes"
	"context"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/executortest"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// newSuspendingConfig returns an agent that asks a question on its last turn.
func newSuspendingConfig() executor.Config[keyArguments] {
	first := newCallReply("echo", `{"key":9007199254740993}`, "nope", `{}`)
	first.Text, first.Native, first.Usage = "Looking.", []byte(`{"signature":"c2ln","n":9007199254740993}`), executor.Usage{Input: 12, Output: 5}
	config := newScriptedConfig(first, executor.Reply{Text: "Hm."}, newCallReply("echo", `{"key":2}`, "ask", `{"question":"Which?"}`), newCallReply("submit_result", `{"key":9007199254740993}`))
	config.System, config.MaxTurns = "You count.", 3
	return config
}

func runUntilSuspended(t *testing.T) executor.Checkpoint {
	t.Helper()
	result, err := executor.Run(t.Context(), newSuspendingConfig(), "Go.")
	assertErrorContains(t, err, "suspended")
	return result.Checkpoint
}

// resumeStoredCheckpoint resumes a checkpoint of newSuspendingConfig, and fails if its tool runs again.
func resumeStoredCheckpoint(stored []byte) (keyArguments, error) {
	var checkpoint executor.Checkpoint
	if err := json.Unmarshal(stored, &checkpoint); err != nil {
		return keyArguments{}, err
	}
	config, rerunErr := newSuspendingConfig(), error(nil)
	config.Tools[0].Run = func(context.Context, jsontext.Value) (string, error) {
		rerunErr = errors.New("a finished tool ran again")
		return "", nil
	}
	result, err := executor.Resume(context.Background(), config, checkpoint, "The first.")
	return result.Value, errors.Join(err, rerunErr)
}

// Never regenerate the file: it represents checkpoints that users have stored.
func TestVersion1CheckpointResumes(t *testing.T) {
	stored, err := os.ReadFile("testdata/checkpoint-v1.json")
	requireNoError(t, err)
	value, err := resumeStoredCheckpoint(stored)
	requireNoError(t, err)
	assertEqual(t, "the result", value, keyArguments{9007199254740993})

	compact := jsontext.Value(stored)
	var decoded executor.Checkpoint
	requireNoError(t, compact.Compact())
	requireNoError(t, json.Unmarshal(compact, &decoded))
	for _, marshal := range []func(any) ([]byte, error){jsonv1.Marshal, func(value any) ([]byte, error) { return json.Marshal(value) }} {
		encoded, err := marshal(decoded)
		requireNoError(t, err)
		assertEqual(t, "re-encoded checkpoint", string(encoded), string(compact))
	}
	decoded.Version = executor.CheckpointVersion
	decoded.Messages[2].Results[1].Content = `unknown tool "nope"; the tools are echo, submit_result, ask` // reworded since
	assertEqual(t, "the checkpoint", decoded, runUntilSuspended(t))
	assertEqual(t, "question", decoded.Question(), "Which?")
}

func TestCheckpointWithInvalidUTF8CanBeStored(t *testing.T) {
	reply := newCallReply("echo", "\xff")
	reply.Text, reply.Native = "a\xff", []byte(`["\ud800"]`)
	result, err := executor.Run(t.Context(), newScriptedConfig(reply, submitReply), "Go.")
	requireNoError(t, err)
	stored := roundTripCheckpoint(t, result.Checkpoint).Messages[1]
	assertEqual(t, "stored reply", []string{stored.Text, stored.Calls[0].Args, string(stored.Native)}, []string{"a\uFFFD", "\uFFFD", "[\"\uFFFD\"]"})
}

func TestResumeInAnotherProcess(t *testing.T) {
	const variable = "ORDAIN_TEST_CHECKPOINT"
	if stored := os.Getenv(variable); stored != "" {
		fmt.Println(resumeStoredCheckpoint([]byte(stored)))
		return
	}
	stored, err := json.Marshal(runUntilSuspended(t))
	requireNoError(t, err)
	self, err := os.Executable()
	requireNoError(t, err)
	child := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+string(stored))
	if output, err := child.Output(); err != nil || !bytes.HasPrefix(output, []byte("{9007199254740993} <nil>\n")) {
		t.Fatalf("child process: error %v, output %s", err, output)
	}
}

func TestCheckpointResumesTwice(t *testing.T) {
	checkpoint := runUntilSuspended(t)
	first, err := executor.Resume(t.Context(), newSuspendingConfig(), checkpoint, "Left \xff")
	requireNoError(t, err)
	second, err := executor.Resume(t.Context(), newSuspendingConfig(), checkpoint, "Right")
	requireNoError(t, err)
	assertResult(t, first.Checkpoint.Messages[6].Results[1], false, "Left \uFFFD")
	assertResult(t, second.Checkpoint.Messages[6].Results[1], false, "Right")
	assertEqual(t, "checkpoint after Resume", checkpoint, runUntilSuspended(t))
}

type renamedModel struct{ executor.Model }

func (renamedModel) Info() executor.ModelInfo {
	return executor.ModelInfo{Provider: "p", Name: "other"}
}

func TestResumeRejectsInvalidCheckpoint(t *testing.T) {
	type resumeInput struct {
		executor.Config[keyArguments]
		checkpoint executor.Checkpoint
		answer     string
	}
	setCallRecords := func(records ...executor.CallRecord) func(*resumeInput) {
		return func(a *resumeInput) {
			reply := executor.Message{Role: executor.RoleModel, Calls: []executor.Call{{ID: "a", Name: "echo"}}}
			a.checkpoint.Awaiting, a.checkpoint.OpenTurn = nil, &executor.OpenTurn{Reply: reply, Calls: records}
		}
	}
	for _, test := range []struct {
		expected string
		mutate   func(*resumeInput)
	}{
		{"Checkpoint.Version is 3, expected 1 to 2", func(a *resumeInput) { a.checkpoint.Version = 3 }},
		{"PromptIndex is 1", func(a *resumeInput) { a.checkpoint.PromptIndex = 1 }},
		{"PromptIndex is 7", func(a *resumeInput) { a.checkpoint.PromptIndex = 7 }},
		{"MessageCount is 2", func(a *resumeInput) { a.checkpoint.Summary = &executor.Summary{MessageCount: 2} }},
		{"MessageCount is 8", func(a *resumeInput) { a.checkpoint.Summary = &executor.Summary{MessageCount: 8} }},
		{"OpenTurn is set together", func(a *resumeInput) { a.checkpoint.OpenTurn = &executor.OpenTurn{} }},
		{"is not a reply with calls", func(a *resumeInput) { a.checkpoint.Awaiting, a.checkpoint.OpenTurn = nil, &executor.OpenTurn{} }},
		{"has 0 records, expected 1", setCallRecords()},
		{`Calls[0]: CallRecord.Status is "done"`, setCallRecords(executor.CallRecord{Status: "done"})},
		{"Calls[0]: CallRecord.Result does not match", setCallRecords(executor.CallRecord{Status: executor.CallAnswered})},
		{"Question is empty", setCallRecords(executor.CallRecord{Status: executor.CallAsked})},
		{`the decision is "yes"`, setCallRecords(executor.CallRecord{Status: executor.CallPending, Decision: "yes"})},
		{"Subagents[0]: Checkpoint.Version is 0", setCallRecords(executor.CallRecord{Subagents: make([]executor.SubagentRecord, 1)})},
		{"is now {Provider:p Name:other", func(a *resumeInput) { a.Model = renamedModel{a.Model} }},
		{"the system prompt has changed", func(a *resumeInput) { a.System += "!" }},
		{`submit tool was "submit_result", and is now "done"`, func(a *resumeInput) { a.Submit.Name = "done" }},
		{`suspend tool was "ask", and is now ""`, func(a *resumeInput) { a.Suspend = nil }},
		{`tool "echo" has been removed`, func(a *resumeInput) { a.Tools = nil }},
		{`tool "new" has been added`, func(a *resumeInput) { a.Tools = append(a.Tools, newRawTool("new", nil)) }},
		{`the schema of tool "echo" has changed`, func(a *resumeInput) { a.Tools[0] = newRawTool("echo", nil) }},
		{"Messages[2].Results does not match", func(a *resumeInput) { a.checkpoint.Messages[2].Results = a.checkpoint.Messages[2].Results[:1] }},
		{"Messages[2].Results does not match", func(a *resumeInput) { a.checkpoint.Messages[2].Results[0].Name = "nope" }},
		{`Messages[0].Role is "model", expected "user"`, func(a *resumeInput) { a.checkpoint.Messages = a.checkpoint.Messages[1:] }},
		{"has 6 messages", func(a *resumeInput) { a.checkpoint.Messages = a.checkpoint.Messages[:6] }},
		{"Turns is -1", func(a *resumeInput) { a.checkpoint.Turns = -1 }},
		{"Messages[0] has Calls", func(a *resumeInput) { a.checkpoint.Messages[0].Calls = submitReply.Calls }},
		{"has 0 messages", func(a *resumeInput) { a.checkpoint.Messages = nil }},
		{"not the index of a question", func(a *resumeInput) { a.checkpoint.Awaiting = new(0) }},
		{"not the index of a question", func(a *resumeInput) { a.checkpoint.Awaiting = new(-1) }},
		{"not the index of a question", func(a *resumeInput) { a.checkpoint.Awaiting = new(2) }},
		{"are both set", func(a *resumeInput) { a.checkpoint.Submitted = `{"key":1}` }},
		{"answer is empty", func(a *resumeInput) { a.answer = "" }},
		{"answer is not empty", func(a *resumeInput) { a.checkpoint.Awaiting = nil }},
		{"invalid arguments", func(a *resumeInput) { a.checkpoint.Awaiting, a.answer, a.checkpoint.Submitted = nil, "", "{" }},
	} {
		a := resumeInput{newSuspendingConfig(), runUntilSuspended(t), "The first."}
		test.mutate(&a)
		result, err := executor.Resume(t.Context(), a.Config, a.checkpoint, a.answer)
		assertErrorContains(t, err, test.expected)
		assertEqual(t, "errors.Is(err, ErrCheckpoint)", errors.Is(err, executor.ErrCheckpoint), true)
		assertEqual(t, "returned checkpoint", result.Checkpoint, a.checkpoint)
	}
	_, err := executor.Resume(t.Context(), executor.Config[string]{
		Model: executortest.Script{}, System: "You count.", Tools: newSuspendingConfig().Tools, Suspend: newSuspendingConfig().Suspend,
	}, runUntilSuspended(t), "The first.")
	assertErrorContains(t, err, `the schema of tool "submit_result" has changed`)
}

func TestUnmarshalRejectsInvalidCheckpoint(t *testing.T) {
	for stored, expected := range map[string]string{`{"version":3,"messages":"new"}`: "Version is 3", `{}`: "Version is 0", `[]`: "array", `{"version":1,"turns":"x"}`: "turns"} {
		err := json.Unmarshal([]byte(stored), new(executor.Checkpoint))
		assertErrorContains(t, err, expected)
		assertEqual(t, "errors.Is(err, ErrCheckpoint)", errors.Is(err, executor.ErrCheckpoint), true)
	}
}

func TestResumeAcceptsCompatibleConfig(t *testing.T) {
	config := newSuspendingConfig()
	var schema map[string]jsontext.Value
	requireNoError(t, json.Unmarshal(echoTool.Schema, &schema))
	reformatted, err := json.Marshal(schema, jsontext.Multiline(true))
	requireNoError(t, err)
	config.Tools[0].Schema, config.Tools[0].Description, config.Concurrency, config.MaxTurns = reformatted, "New description.", 1, 1
	_, err = executor.Resume(t.Context(), config, runUntilSuspended(t), "The first.")
	requireNoError(t, err)
}

func TestParseCheckpointAcceptsBOMAndCRLF(t *testing.T) {
	original, err := os.ReadFile("testdata/checkpoint-v1.json")
	var expected executor.Checkpoint
	if err := errors.Join(err, json.Unmarshal(original, &expected)); err != nil {
		t.Fatal(err)
	}
	for _, textEncoding := range []encoding.Encoding{unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
		encoded, encodeErr := textEncoding.NewEncoder().Bytes(bytes.ReplaceAll(original, []byte("\n"), []byte("\r\n")))
		actual, err := executor.ParseCheckpoint(encoded)
		if diff := cmp.Diff(expected, actual, cmp.Transformer("words", func(raw jsontext.Value) []string { return strings.Fields(string(raw)) })); errors.Join(encodeErr, err) != nil || diff != "" {
			t.Errorf("%v: %v, %v (-expected +actual):\n%s", textEncoding, encodeErr, err, diff)
		}
	}
}
