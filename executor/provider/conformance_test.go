package provider_test

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ordain-go/ordain/executor"
)

const (
	largeInteger = 1<<53 + 1 // a float64 would round it
	prompt       = "secret-prompt"
)

type record struct {
	ID int64 `json:"id"`
}

// An agent has one tool, which fails for ID 0 and returns no output for ID 1.
type agent struct {
	executor.Config[record]
	toolCallCount atomic.Int32
}

func newAgent(model executor.Model) *agent {
	a := &agent{}
	lookTool := executor.NewTool("look", "Looks.", func(_ context.Context, in record) (string, error) {
		switch a.toolCallCount.Add(1); in.ID {
		case 0:
			return "", errors.New("no such thing")
		case 1:
			return "", nil
		}
		return strconv.FormatInt(in.ID, 10), nil
	})
	a.Config = executor.Config[record]{
		Model: model, System: "Be brief.", Tools: []executor.Tool{lookTool}, Suspend: &executor.BuiltinTool{Name: "ask"},
		Backoff: func(int) time.Duration { return time.Nanosecond }, Logger: slog.New(slog.DiscardHandler),
	}
	return a
}

func (a *agent) assertRunSucceeds(t *testing.T, expectedCallCount int32) executor.Checkpoint {
	t.Helper()
	result, err := executor.Run(t.Context(), a.Config, prompt)
	if err != nil || result.Value.ID != largeInteger || a.toolCallCount.Load() != expectedCallCount {
		t.Fatalf("got %v, %v after %d tool calls, expected %d after %d", result.Value, err, a.toolCallCount.Load(), largeInteger, expectedCallCount)
	}
	return result.Checkpoint
}

func generateReply(ctx context.Context, model executor.Model) (executor.Reply, error) {
	return model.Generate(ctx, &executor.Request{Messages: []executor.Message{{Role: executor.RoleUser, Text: prompt}}})
}

const resumeVariable = "ORDAIN_TEST_RESUME"

func TestMain(m *testing.M) {
	if name, url, child := strings.Cut(os.Getenv(resumeVariable), " "); child {
		resumeFromStdin(name, url)
		return
	}
	m.Run()
}

// resumeFromStdin runs in the child process, and resumes the checkpoint on its stdin.
func resumeFromStdin(name, url string) {
	a := newAgent(backends[slices.IndexFunc(backends, func(b backend) bool { return b.name == name })].newModel(url))
	a.MaxTurns = 1
	var checkpoint executor.Checkpoint
	if err := json.UnmarshalRead(os.Stdin, &checkpoint); err != nil {
		panic(err)
	}
	result, err := executor.Resume(context.Background(), a.Config, checkpoint, "That one.")
	fmt.Println(result.Value.ID, err, a.toolCallCount.Load(), result.Checkpoint.Usage.Input, result.Checkpoint.Usage.Output, result.Checkpoint.Usage.CacheRead)
}

func TestSuspendOnLastTurnAndResumeInAnotherProcess(t *testing.T) {
	forEachBackend(t, func(t *testing.T, b backend) {
		t.Parallel()
		s := b.serveFixtures(t, "calls", "submit")
		a := newAgent(b.newModel(s.url))
		a.MaxTurns = 1
		_, err := executor.Run(t.Context(), a.Config, prompt)
		suspension, ok := errors.AsType[*executor.Suspension](err)
		if !ok || suspension.Question != "Which?" || a.toolCallCount.Load() != 2 {
			t.Fatalf("got %v after %d tool calls", err, a.toolCallCount.Load())
		}
		stored, err := json.Marshal(suspension.Checkpoint, jsontext.Multiline(true))
		if err != nil {
			t.Fatal(err)
		}

		child := exec.CommandContext(t.Context(), os.Args[0])
		child.Env = append(os.Environ(), resumeVariable+"="+b.name+" "+s.url)
		child.Stdin, child.Stderr = bytes.NewReader(stored), t.Output()
		out, err := child.Output()
		if expected := "9007199254740993 <nil> 0 200 100 140\n"; err != nil || !strings.HasPrefix(string(out), expected) {
			t.Fatalf("the child printed %q, %v, expected %q", out, err, expected)
		}
		assertEqualJSON(t, b.loadFixture(t, "calls_sent_back"), joinArray(s.listRequests()[1].Get(b.conversation).Array()[1:]), "cache_control")
	})
}

func TestReply(t *testing.T) {
	forEachBackend(t, func(t *testing.T, b backend) {
		reply, err := generateReply(t.Context(), b.newModel(b.serveFixtures(t, "calls").url))
		actual := fmt.Sprintln(reply.ID, reply.Model, reply.Text, len(reply.Calls), reply.Usage.Input, reply.Usage.Output, err)
		if expected := "r1 m-1 Looking. 3 100 50 <nil>\n"; actual != expected || reply.Stop != executor.StopComplete || reply.Reason == "" {
			t.Errorf("got %+v, %v, expected %s", reply, err, expected)
		}
	})
}

func TestRequestHasSystemAndExactSchema(t *testing.T) {
	const properties = `{"z":{"const":9007199254740993},"a":{"type":"string"}}`
	const schema = `{"type":"object","additionalProperties":false,"properties":` + properties + `}`
	forEachBackend(t, func(t *testing.T, b backend) {
		s := b.serveFixtures(t, "submit")
		a := newAgent(b.newModel(s.url))
		a.Tools[0].Schema = jsontext.Value(schema)
		a.assertRunSucceeds(t, 0)
		request := s.listRequests()[0]
		assertEqualJSON(t, schema, request.Get(b.schema).Raw)
		if request.Get(b.system).Str != a.System || request.Get(b.schema+".properties").Raw != properties {
			t.Errorf("got %s", request.Raw)
		}
	})
}

// The server validates the request that follows each reply.
func TestIncompleteRepliesLeaveValidConversation(t *testing.T) {
	for _, test := range []struct {
		fixture       string
		stop          executor.Stop
		toolCallCount int32
		onlyBackend   string
	}{
		{fixture: "cut_call", stop: executor.StopMaxTokens},
		{fixture: "cut_thinking", stop: executor.StopMaxTokens},
		{fixture: "empty"},
		{fixture: "bad_call"},
		{fixture: "silent_call", toolCallCount: 1},
		{fixture: "paused", stop: executor.StopPaused, onlyBackend: "claude"},
		{fixture: "off_schema", onlyBackend: "claude"},
		{fixture: "text"},
		{fixture: "other", onlyBackend: "gemini"},
	} {
		for _, b := range backends {
			if test.onlyBackend != "" && test.onlyBackend != b.name {
				continue
			}
			t.Run(test.fixture+"/"+b.name, func(t *testing.T) {
				model := b.newModel(b.serveFixtures(t, test.fixture, test.fixture, "submit").url)
				if reply, err := generateReply(t.Context(), model); err != nil || reply.Stop != test.stop {
					t.Errorf("got %+v, %v", reply, err)
				}
				newAgent(model).assertRunSucceeds(t, test.toolCallCount)
			})
		}
	}
}

func TestRefusalEndsTheRun(t *testing.T) {
	forEachBackend(t, func(t *testing.T, b backend) {
		for _, fixture := range []string{"refusal", "filtered"} {
			a := newAgent(b.newModel(b.serveFixtures(t, fixture).url))
			if _, err := executor.Run(t.Context(), a.Config, prompt); !errors.Is(err, executor.ErrRefused) || a.toolCallCount.Load() != 0 {
				t.Errorf("%s: got %v after %d tool calls", fixture, err, a.toolCallCount.Load())
			}
		}
	})
}

func TestRunWithoutProgressEndsWithFinishReason(t *testing.T) {
	forEachBackend(t, func(t *testing.T, b backend) {
		fixtures := []string{"empty", "text", "cut_call"}
		if b.name == "gemini" {
			fixtures = append(fixtures, "bad_call", "other")
		}
		for _, fixture := range fixtures {
			model := b.newModel(b.serveFixtures(t, slices.Repeat([]string{fixture}, 5)...).url)
			reply, err := generateReply(t.Context(), model)
			_, runErr := executor.Run(t.Context(), newAgent(model).Config, prompt)
			if err != nil || !errors.Is(runErr, executor.ErrNoProgress) || !strings.HasSuffix(runErr.Error(), "("+reply.Reason+")") {
				t.Errorf("%s: got %v and %v", fixture, err, runErr)
			}
		}
	})
}

// The server rejects a request with a repeated call ID.
func TestRepeatedCallIDsAreReplacedInRequests(t *testing.T) {
	forEachBackend(t, func(t *testing.T, b backend) {
		s := b.serveFixtures(t, "repeated_ids", "repeated_ids", "submit")
		newAgent(b.newModel(s.url)).assertRunSucceeds(t, 4)
		if sent := s.listRequests()[2].Raw; strings.Count(sent, `"call_2_1"`) != 2 || strings.Count(sent, `"fc_c1"`) > 1 {
			t.Errorf("sent %s", sent)
		}
	})
}

type treeNode struct {
	Name     string     `json:"name"`
	Children []treeNode `json:"children"`
}

var treeTool = executor.NewTool("tree", "", func(context.Context, treeNode) (string, error) { return "", nil })

// The first release wrote these files, from the fixture "calls" twice, so their call IDs repeat. Never regenerate them.
func TestReleasedCheckpointResumes(t *testing.T) {
	forEachBackend(t, func(t *testing.T, b backend) {
		stored, readErr := os.ReadFile("testdata/checkpoints-v1/" + b.name + ".json")
		checkpoint, err := executor.ParseCheckpoint(stored)
		if err := errors.Join(readErr, err); err != nil {
			t.Fatal(err)
		}
		s := b.serveFixtures(t, "submit")
		a := newAgent(b.newModel(s.url))
		a.Tools = append(a.Tools, treeTool)
		if result, err := executor.Resume(t.Context(), a.Config, checkpoint, "That one."); err != nil || result.Value.ID != largeInteger || a.toolCallCount.Load() != 0 {
			t.Fatalf("got %v, %v after %d tool calls", result.Value, err, a.toolCallCount.Load())
		}
		firstTurn := gjson.Parse(b.loadFixture(t, "calls_sent_back")).Array()
		assertEqualJSON(t, joinArray(firstTurn), joinArray(s.listRequests()[0].Get(b.conversation).Array()[1:1+len(firstTurn)]), "cache_control")
	})
}

func newRequestWithNative(native string) *executor.Request {
	return &executor.Request{Messages: []executor.Message{
		{Role: executor.RoleUser, Text: prompt},
		{Role: executor.RoleModel, Text: "Looking.", Calls: []executor.Call{{ID: "c1", Name: "look", Args: `{"id":9007199254740993}`}}, Native: jsontext.Value(native)},
		{Role: executor.RoleTool, Results: []executor.ToolResult{{ID: "c1", Name: "look", IsError: true}}},
	}}
}

func TestMessageWithNoNative(t *testing.T) {
	forEachBackend(t, func(t *testing.T, b backend) {
		s := b.serveFixtures(t, "submit")
		if _, err := b.newModel(s.url).Generate(t.Context(), newRequestWithNative("")); err != nil {
			t.Fatal(err)
		}
		if sent := s.listRequests()[0].Raw; !strings.Contains(sent, "Looking.") || !strings.Contains(sent, "9007199254740993") {
			t.Errorf("sent %s", sent)
		}
	})
}

func TestInvalidNativeFailsBeforeRequest(t *testing.T) {
	forEachBackend(t, func(t *testing.T, b backend) {
		_, err := b.newModel(b.startServer(t).url).Generate(t.Context(), newRequestWithNative("7"))
		if err == nil || !strings.HasPrefix(err.Error(), "message 1: Message.Native") {
			t.Errorf("got %v", err)
		}
	})
}
