package executor_test

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/executortest"
)

// A testingT is a *testing.T or a *rapid.T.
type testingT interface {
	Helper()
	Fatalf(format string, args ...any)
}

func requireNoError(t testingT, err error) {
	if t.Helper(); err != nil {
		t.Fatalf("%v", err)
	}
}

func assertEqual[T any](t testingT, label string, actual, expected T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Fatalf("%s (-expected +actual):\n%s", label, diff)
	}
}

func assertResult(t testingT, actual executor.ToolResult, isError bool, text string) {
	if t.Helper(); actual.IsError != isError || !strings.Contains(actual.Content, text) {
		t.Fatalf("got %+v, expected %q with IsError %t", actual, text, isError)
	}
}

func assertErrorContains(t testingT, err error, text string) {
	if t.Helper(); err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, expected %q", err, text)
	}
}

type modelFunc func(*executor.Request) (executor.Reply, error)

func (modelFunc) Info() executor.ModelInfo { return executortest.Script{}.Info() }

func (f modelFunc) Generate(_ context.Context, r *executor.Request) (executor.Reply, error) {
	return f(r)
}

var (
	newCallReply = executortest.Calls
	submitReply  = newCallReply("submit_result", `{"key":1}`)
	echoTool     = executor.NewTool("echo", "", func(_ context.Context, in keyArguments) (keyArguments, error) { return in, nil })
)

// newScriptedConfig returns an agent with an echo tool and an ask tool.
func newScriptedConfig(replies ...executor.Reply) executor.Config[keyArguments] {
	return executor.Config[keyArguments]{Model: executortest.Script(replies), Tools: []executor.Tool{echoTool}, Suspend: &executor.BuiltinTool{Name: "ask"}, Logger: discardLogger}
}

func newRawTool(name string, run func() (string, error)) executor.Tool {
	return executor.Tool{Name: name, Schema: []byte(`{"type":"object"}`), Run: func(context.Context, jsontext.Value) (string, error) { return run() }}
}

func roundTripCheckpoint(t testingT, c executor.Checkpoint) (decoded executor.Checkpoint) {
	t.Helper()
	data, err := json.Marshal(c)
	requireNoError(t, err)
	requireNoError(t, json.Unmarshal(data, &decoded))
	return decoded
}

// listCallIDs returns the IDs of all calls in messages, and requires each result to have the ID of its call.
func listCallIDs(t testingT, messages []executor.Message) (ids []string) {
	t.Helper()
	for i, message := range messages {
		for j, call := range message.Calls {
			assertEqual(t, "result ID", messages[i+1].Results[j].ID, call.ID)
			ids = append(ids, call.ID)
		}
	}
	return ids
}
