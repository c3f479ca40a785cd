//go:build unix

package peers

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/coder/acp-go-sdk"
)

// An editor allows whatever the agent asks, and records the turn.
type editor struct {
	acp.Client // nil: the editor offers no files, terminals or forms

	mu                 sync.Mutex
	tools              []string
	permissionRequests []acp.ToolCallId
	reply              string
}

func (e *editor) SessionUpdate(_ context.Context, n acp.SessionNotification) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch u := n.Update; {
	case u.AgentMessageChunk != nil && u.AgentMessageChunk.Content.Text != nil:
		e.reply += u.AgentMessageChunk.Content.Text.Text
	case u.ToolCall != nil:
		e.tools = append(e.tools, "start "+string(u.ToolCall.ToolCallId))
	case u.ToolCallUpdate != nil:
		e.tools = append(e.tools, "update "+string(u.ToolCallUpdate.ToolCallId))
	}
	return nil
}

func (e *editor) RequestPermission(_ context.Context, r acp.RequestPermissionRequest) (acp.RequestPermissionResponse, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.permissionRequests = append(e.permissionRequests, r.ToolCall.ToolCallId)
	allow := &acp.RequestPermissionOutcomeSelected{OptionId: "allow"}
	return acp.RequestPermissionResponse{Outcome: acp.RequestPermissionOutcome{Selected: allow}}, nil
}

// buildAgent builds the SDK's example agent, which go.mod names as a tool.
func buildAgent(t *testing.T) string {
	t.Helper()
	agent := filepath.Join(t.TempDir(), "agent")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", agent, "github.com/coder/acp-go-sdk/example/agent")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return agent
}

func TestACPPromptTurn(t *testing.T) {
	t.Parallel()
	agent := buildAgent(t)
	ctx := newTestContext(t)
	proc := spawnProcess(ctx, t, exec.CommandContext(ctx, agent))
	client := &editor{}
	conn := acp.NewClientSideConnection(client, proc, proc)

	initResult, err := conn.Initialize(ctx, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber})
	if err != nil || initResult.ProtocolVersion != acp.ProtocolVersionNumber {
		t.Fatalf("Initialize = %+v, %v", initResult, err)
	}
	session, err := conn.NewSession(ctx, acp.NewSessionRequest{Cwd: t.TempDir(), McpServers: []acp.McpServer{}})
	if err != nil {
		t.Fatal(err)
	}
	turn, err := conn.Prompt(ctx, acp.PromptRequest{
		SessionId: session.SessionId,
		Prompt:    []acp.ContentBlock{acp.TextBlock("Change the configuration.")},
	})
	if err != nil || turn.StopReason != acp.StopReasonEndTurn {
		t.Fatalf("Prompt = %+v, %v", turn, err)
	}

	pids := listTree(t, proc)
	if err := proc.Close(); err != nil {
		t.Errorf("Close: %v", err)
	}
	assertCleanExit(t, proc)
	pids.assertExited(t)
	select {
	case <-conn.Done():
	case <-ctx.Done():
		t.Error("the client never saw the connection end")
	}

	client.mu.Lock()
	defer client.mu.Unlock()
	if expected := []string{"start call_1", "update call_1", "start call_2", "update call_2"}; !slices.Equal(client.tools, expected) {
		t.Errorf("tool calls = %q, expected %q", client.tools, expected)
	}
	if expected := []acp.ToolCallId{"call_2"}; !slices.Equal(client.permissionRequests, expected) {
		t.Errorf("permission was requested for %q, expected %q", client.permissionRequests, expected)
	}
	if expected := "changes have been applied."; !strings.HasSuffix(client.reply, expected) {
		t.Errorf("reply = %q, expected the suffix %q", client.reply, expected)
	}
}
