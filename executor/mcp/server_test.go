package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/executortest"
	"github.com/ordain-go/ordain/executor/mcp"
	"github.com/ordain-go/ordain/transport"
)

// runReplies runs an agent that gives replies and then submits. It returns the results of their calls.
func runReplies(ctx context.Context, server *mcp.Server, onProgress func(string), replies ...executor.Reply) (results []executor.ToolResult, err error) {
	result, err := executor.Run(ctx, executor.Config[int]{
		Model:       append(executortest.Script(replies), executortest.Calls("submit_result", `{"result":1}`)),
		ToolSources: []executor.ToolSource{server},
		OnEvent: func(event executor.Event) {
			if event.Kind == executor.EventToolProgress {
				onProgress(event.Text)
			}
		},
	}, "Go.")
	for _, message := range result.Checkpoint.Messages {
		results = append(results, message.Results...)
	}
	return results, err
}

func TestEveryPageIsListedUnderAcceptedNames(t *testing.T) {
	server := startServer(t, "sdk", mcp.Options{})
	var reply executor.Reply
	var expected []string
	for _, tool := range listTools(t, server) {
		if info, _ := server.FindTool(tool.Name); strings.HasPrefix(info.Name, "admin") || len(info.Name) > 64 {
			reply.Calls, expected = append(reply.Calls, executor.Call{Name: tool.Name, Args: "{}"}), append(expected, info.Name)
		}
	}
	results, err := runReplies(t.Context(), server, nil, reply) // the executor rejects an invalid or repeated name
	if err != nil || len(expected) != len(awkwardNames) {
		t.Fatalf("got %v, and the tools %q", err, expected)
	}
	for i, name := range expected {
		if results[i].Content != name {
			t.Errorf("%s called %q, expected %q", reply.Calls[i].Name, results[i].Content, name)
		}
	}
	// Checkpoints and approval rules hold these names.
	findTool(t, server, "test__admin_tools_list")
	findTool(t, server, "test__admin_tools_list_ce33de")
	if actual := server.GetInstructions(); actual != "Be careful." {
		t.Errorf("the instructions are %q", actual)
	}
}

func TestHintsSetSequentialAndIdempotent(t *testing.T) {
	server := startServer(t, "sdk", mcp.Options{})
	for name, expected := range map[string][2]bool{"echo": {false, true}, "crash_idempotent": {true, true}, "crash": {true, false}} {
		if tool := findTool(t, server, "test__"+name); [2]bool{tool.Sequential, tool.Idempotent} != expected {
			t.Errorf("%s has Sequential %v and Idempotent %v, expected %v", name, tool.Sequential, tool.Idempotent, expected)
		}
	}
}

func TestToolThatACallAddsIsInTheNextRequest(t *testing.T) {
	server := startServer(t, "sdk", mcp.Options{})
	before := listTools(t, server)
	if _, err := callTool(t, server, "echo", "{}"); err != nil || &listTools(t, server)[0] != &before[0] {
		t.Errorf("got %v, or a new slice for an unchanged list", err)
	}
	results, err := runReplies(t.Context(), server, nil, executortest.Calls("test__unlock", "{}"), executortest.Calls("test__unlocked", "{}", "test__unlock", "{}"))
	if err != nil || results[1].Content != "open" || !strings.Contains(results[2].Content, "unknown tool") {
		t.Errorf("got %+v, %v", results, err)
	}
}

func TestContentAndProgressReachTheExecutor(t *testing.T) {
	var progress string
	results, err := runReplies(t.Context(), startServer(t, "sdk", mcp.Options{MaxOutput: 200}), func(text string) { progress += text },
		executortest.Calls("test__media", "{}", "test__structured", "{}", "test__echo", `{"id":9007199254740993}`, "test__echo", `{"a":"`+strings.Repeat("é", 500)+`z"}`))
	if err != nil || progress != "1/2 step\n2/2 step\n" {
		t.Fatalf("got %v, and the progress %q", err, progress)
	}
	expected := []executor.ToolResult{
		{IsError: true, Images: []executor.Image{{MediaType: "image/png", Data: encodePNG()}},
			Content: "blurred\n[6 bytes of image/svg+xml were omitted]\n[4 bytes of audio/wav were omitted]\n[Resource file:///a: a]\n[Resource file:///b]\ntext of b"},
		{Content: `{"id":9007199254740993}`},
		{Content: `{"id":9007199254740993}`},
		{Content: `{"a":"` + strings.Repeat("é", 47) + "\n[810 bytes left out]\n" + strings.Repeat("é", 48) + `z"}`},
	}
	for i := range expected {
		results[i].ID, results[i].Name = "", ""
	}
	if diff := cmp.Diff(expected, results[:len(expected)]); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func TestCrashRepeatsOnlyAnIdempotentCallAndOnlyOnce(t *testing.T) {
	const exited = `the MCP server "test" exited during the call, which may or may not have had its effect`
	for _, test := range []struct{ tool, args, first, second string }{
		{"crash", `{"count":1,"code":1}`, exited, "call 2"},
		{"crash", `{"count":1,"code":0}`, exited, "call 2"},
		{"crash_idempotent", `{"count":1,"code":1}`, "call 2", "call 3"},
		{"crash_idempotent", `{"count":2,"code":1}`, exited, "call 3"},
	} {
		t.Run(test.tool+test.args, func(t *testing.T) {
			t.Parallel()
			server, reply := startServer(t, "sdk", mcp.Options{}), executortest.Calls("test__"+test.tool, test.args)
			results, err := runReplies(t.Context(), server, nil, reply, reply)
			if err != nil || results[0].Content != test.first || results[1].Content != test.second {
				t.Errorf("got %+v, %v", results, err)
			}
			if err := server.Close(); err != nil {
				t.Errorf("Close: %v", err)
			}
		})
	}
}

func TestConcurrentReadOnlyCallsSurviveACrash(t *testing.T) {
	server := startServer(t, "sdk", mcp.Options{})
	echo := findTool(t, server, "test__echo")
	var callers sync.WaitGroup
	for caller := range 8 {
		callers.Go(func() {
			for i := range 30 {
				args := fmt.Sprintf(`{"caller":%d,"i":%d}`, caller, i)
				if actual, err := echo.Run(t.Context(), []byte(args)); actual != args || err != nil {
					t.Errorf("got %q, %v, expected %q", actual, err, args)
				}
			}
		})
	}
	if _, err := callTool(t, server, "crash", `{"count":1,"code":1}`); err == nil {
		t.Error("the crash was not reported")
	}
	callers.Wait()
}

func TestServerWithNoRestartLeftFailsCallsAndNotTheRun(t *testing.T) {
	server := startServer(t, "sdk", mcp.Options{MaxRestarts: -1})
	results, err := runReplies(t.Context(), server, nil, executortest.Calls("test__crash", `{"count":1,"code":7}`), executortest.Calls("test__echo", "{}"))
	if err != nil || results[1].Content != `the MCP server "test" has stopped, so its tools are unavailable` {
		t.Errorf("got %+v, %v", results, err)
	}
	if exit, ok := errors.AsType[*transport.ExitError](server.Close()); !ok || exit.Code != 7 {
		t.Errorf("Close returned %v, expected the exit", server.Close())
	}
}

func TestCancellationReachesTheServer(t *testing.T) {
	server := startServer(t, "sdk", mcp.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := runReplies(ctx, server, func(string) { cancel() }, executortest.Calls("test__block", "{}")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if actual, err := callTool(t, server, "wait_for_cancel", "{}"); actual != "canceled" {
		t.Errorf("got %q, %v", actual, err)
	}
}

func TestCallTimeout(t *testing.T) {
	_, err := callTool(t, startServer(t, "sdk", mcp.Options{CallTimeout: 50 * time.Millisecond}), "block", "{}")
	if err == nil || err.Error() != "the call was canceled after 50ms with no result or progress" {
		t.Errorf("got %v", err)
	}
}

func TestCloseFailsACallInProgress(t *testing.T) {
	server := startServer(t, "sdk", mcp.Options{})
	results, err := runReplies(t.Context(), server, func(string) { go server.Close() }, executortest.Calls("test__block", "{}")) //nolint:errcheck // the result shows its effect
	if err != nil || !results[0].IsError {
		t.Errorf("got %+v, %v", results, err)
	}
}

func TestOldServersWork(t *testing.T) {
	for mode, startTimeout := range map[string]time.Duration{"plain": 0, "exits on discovery": 0, "ignores discovery": 6 * time.Second} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			server := startServer(t, mode, mcp.Options{StartTimeout: startTimeout})
			var actual []string
			for _, tool := range listTools(t, server) {
				actual = append(actual, fmt.Sprint(tool.Name, " ", tool.Schema, " ", tool.Description))
			}
			expected := []string{"test__exact " + exactSchema + " ", `test__bare {"type":"object"} `,
				`test__union {"type":"object"} Either.` + "\n" + `The arguments must also match this JSON Schema: {"anyOf":[{"required":["a"]}]}`}
			if diff := cmp.Diff(expected, actual); diff != "" {
				t.Errorf("(-expected +actual):\n%s", diff)
			}
			if _, err := callTool(t, server, "union", "{}"); err == nil || !strings.Contains(err.Error(), "a is required") {
				t.Errorf("got %v", err)
			}
			findTool(t, server, "test__replaced")
		})
	}
}

func TestServerWithoutToolsHasNone(t *testing.T) {
	if tools := listTools(t, startServer(t, "no tools", mcp.Options{})); len(tools) != 0 {
		t.Errorf("got %v", tools)
	}
}

func TestStartErrorNamesTheCause(t *testing.T) {
	for _, test := range []struct {
		name     string
		config   transport.Config
		options  mcp.Options
		expected string
	}{
		{"a", newLaunchConfig(t, "fails"), mcp.Options{}, "exited with code 3; its stderr ends:\n\tAPI_KEY is not set"},
		{"a", newLaunchConfig(t, "silent"), mcp.Options{StartTimeout: 100 * time.Millisecond}, "the readiness timeout expired after 100ms"},
		{"a", newLaunchConfig(t, "rejects"), mcp.Options{}, `"initialize": no such method`},
		{"a", newLaunchConfig(t, "unknown version"), mcp.Options{}, `unsupported protocol version: "1999-01-01"`},
		{"a", newLaunchConfig(t, "cursor loop"), mcp.Options{}, "tools/list repeats a cursor after 2 pages"},
		{"a", transport.Config{Command: "no-such-program"}, mcp.Options{}, "no-such-program"},
		{"a", transport.Config{}, mcp.Options{CallTimeout: -1}, "Options.CallTimeout is -1ns"},
		{"a__b", transport.Config{}, mcp.Options{}, "the name is invalid"},
	} {
		test.options.Logger = slog.New(slog.DiscardHandler)
		_, err := mcp.Start(t.Context(), test.name, test.config, test.options)
		if t.Log(err); err == nil || !strings.HasPrefix(err.Error(), fmt.Sprintf("MCP server %q: ", test.name)) || !strings.Contains(err.Error(), test.expected) {
			t.Errorf("got %v, expected %q", err, test.expected)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := mcp.Start(ctx, "a", newLaunchConfig(t, "silent"), mcp.Options{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
