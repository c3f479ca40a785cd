//go:build unix

package peers

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ordain-go/ordain/transport"
)

// connectClient initializes a session, whose Close is that of proc.
func connectClient(ctx context.Context, proc *transport.Process, options *mcp.ClientOptions) (*mcp.ClientSession, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "peers", Version: "1"}, options)
	return client.Connect(ctx, &mcp.IOTransport{Reader: proc, Writer: proc}, nil)
}

func callForText(ctx context.Context, session *mcp.ClientSession, call *mcp.CallToolParams) (string, error) {
	result, err := session.CallTool(ctx, call)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			text.WriteString(part.Text)
		}
	}
	if result.IsError {
		return "", fmt.Errorf("tool %s failed: %s", call.Name, &text)
	}
	return text.String(), nil
}

func TestMCPListAndCall(t *testing.T) {
	t.Parallel()
	ctx := newTestContext(t)
	proc := spawnProcess(ctx, t, newServerCommand(ctx))
	session, err := connectClient(ctx, proc, nil)
	if err != nil {
		t.Fatal(err)
	}
	list, err := session.ListTools(ctx, nil)
	if err != nil || len(list.Tools) != 1 || list.Tools[0].Name != "uppercase" {
		t.Fatalf("ListTools = %+v, %v, expected only uppercase", list, err)
	}
	// The larger message is several times what a pipe holds.
	for _, repeats := range []int{1, 50_000} {
		args := uppercaseArgs{Text: strings.Repeat("héllo\n", repeats)}
		actual, err := callForText(ctx, session, &mcp.CallToolParams{Name: "uppercase", Arguments: args})
		if expected := strings.Repeat("HÉLLO\n", repeats); err != nil || actual != expected {
			t.Errorf("uppercase = %.20q (%d bytes), %v, expected %.20q (%d bytes)", actual, len(actual), err, expected, len(expected))
		}
	}

	pids := listTree(t, proc)
	if err := session.Close(); err != nil {
		t.Errorf("Close: %v", err)
	}
	pids.assertExited(t)
	assertCleanExit(t, proc)
}

func TestMCPSupervisorRecoversFromKillMidCall(t *testing.T) {
	t.Parallel()
	var (
		causes []error
		trees  []tree
		answer string
		cmd    *exec.Cmd
	)
	supervisor := transport.Supervisor{
		Command:     func(ctx context.Context) *exec.Cmd { cmd = newServerCommand(ctx); return cmd },
		MaxRestarts: 1,
		OnRestart:   func(_ int, cause error) { causes = append(causes, cause) },
	}
	err := supervisor.Serve(newTestContext(t), func(ctx context.Context, proc *transport.Process, attempt int) error {
		server := cmd.Process
		// Progress shows that the server is inside the call.
		kill := func(context.Context, *mcp.ProgressNotificationClientRequest) {
			if err := server.Kill(); err != nil {
				t.Errorf("kill: %v", err)
			}
		}
		session, err := connectClient(ctx, proc, &mcp.ClientOptions{ProgressNotificationHandler: kill})
		if err != nil {
			return err
		}
		trees = append(trees, listTree(t, proc))
		call := &mcp.CallToolParams{Name: "uppercase", Arguments: uppercaseArgs{Text: "again", Stall: attempt == 0}}
		call.SetProgressToken("uppercase")
		answer, err = callForText(ctx, session, call)
		return err
	})
	for _, pids := range trees {
		pids.assertExited(t)
	}
	if err != nil || answer != "AGAIN" {
		t.Fatalf("Serve = %v with answer %q, expected nil and AGAIN", err, answer)
	}
	if len(trees) != 2 || len(causes) != 1 {
		t.Fatalf("servers %v restarted for %v, expected two servers and one cause", trees, causes)
	}
	crash, ok := errors.AsType[*transport.ExitError](causes[0])
	if !ok || crash.Signal != syscall.SIGKILL || !strings.Contains(strings.Join(crash.Stderr, "\n"), stallMessage) {
		t.Errorf("cause = %v, expected an ExitError with SIGKILL and the last stderr line", causes[0])
	}
}
