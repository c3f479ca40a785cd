//go:build unix

package peers

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ordain-go/ordain/machine/machinetest"
	"github.com/ordain-go/ordain/transport"
)

// A relayedServer is an MCP server behind a relay that restarts it, as under ordain run --restarts.
type relayedServer struct {
	*mcp.ClientSession
	process  atomic.Pointer[transport.Process]
	restarts chan int
}

func startRelayedServer(ctx context.Context, t *testing.T, client *mcp.Client, newCommand func(context.Context) *exec.Cmd) *relayedServer {
	server := &relayedServer{restarts: make(chan int, 8)}
	stdinReader, stdinWriter := io.Pipe()
	stdoutReader, stdoutWriter := io.Pipe()
	relay := transport.Relay{
		Supervisor: transport.Supervisor{
			Command:     newCommand,
			MaxRestarts: cap(server.restarts),
			OnRestart:   func(attempt int, _ error) { server.restarts <- attempt },
			SpawnOptions: []transport.Option{transport.WithReady(time.Minute, func(_ context.Context, p *transport.Process) error {
				server.process.Store(p)
				return nil
			})},
		},
		Stdin: stdinReader, Stdout: stdoutWriter, Stderr: t.Output(),
		Grace:    time.Minute,
		Observer: machinetest.Record(t, machinetest.Load(t, "../../machine/relay/relay.yaml")),
	}
	abort := make(chan struct{})
	relay.Abort = abort
	var running sync.WaitGroup
	running.Go(func() {
		if _, err := relay.Run(context.WithoutCancel(ctx)); err != nil {
			t.Errorf("Run: %v", err)
		}
		_ = stdoutWriter.Close()
	})
	t.Cleanup(func() {
		close(abort)
		running.Wait()
		_ = stdinReader.Close()
	})
	var err error
	if server.ClientSession, err = client.Connect(ctx, &mcp.IOTransport{Reader: stdoutReader, Writer: stdinWriter}, nil); err != nil {
		t.Fatal(err)
	}
	return server
}

// crash kills the server's process group, which the relay cannot tell from a crash.
func (s *relayedServer) crash(t *testing.T) {
	if err := syscall.Kill(-s.process.Load().Pid(), syscall.SIGKILL); err != nil {
		t.Errorf("kill: %v", err)
	}
}

func TestRelayFailsCallInFlightAndResumesSession(t *testing.T) {
	t.Parallel()
	ctx := newTestContext(t)
	progress := make(chan struct{}, 100)
	client := mcp.NewClient(&mcp.Implementation{Name: "peers", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { progress <- struct{}{} },
	})
	server := startRelayedServer(ctx, t, client, prepareNpxServer(t, everythingPackage))

	call := &mcp.CallToolParams{Name: "trigger-long-running-operation", Arguments: map[string]int{"duration": 20, "steps": 100}}
	call.SetProgressToken("operation")
	callResult := make(chan error)
	go func() {
		_, err := server.CallTool(ctx, call)
		callResult <- err
	}()
	select {
	case <-progress:
		server.crash(t)
	case err := <-callResult:
		t.Fatalf("the call returned %v before any progress", err)
	}
	if err, _ := errors.AsType[*jsonrpc.Error](<-callResult); err == nil || err.Code != jsonrpc.CodeInternalError {
		t.Errorf("the call in flight returned %v, expected an internal error", err)
	}

	text, err := callForText(ctx, server.ClientSession, &mcp.CallToolParams{Name: "echo", Arguments: map[string]string{"message": "resumed"}})
	if err != nil || text != "Echo: resumed" {
		t.Errorf("echo = %q, %v", text, err)
	}
}

func TestRelayRestoresFilesystemRoots(t *testing.T) {
	t.Parallel()
	ctx := newTestContext(t)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	root := filepath.Join(dir, "root")
	allowedPath, deniedPath := filepath.Join(root, "allowed.txt"), filepath.Join(dir, "denied.txt")
	if err := errors.Join(err, os.Mkdir(root, 0o755), os.WriteFile(allowedPath, []byte("allowed"), 0o644), os.WriteFile(deniedPath, nil, 0o644)); err != nil {
		t.Fatal(err)
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "peers", Version: "1"}, nil)
	client.AddRoots(&mcp.Root{URI: "file://" + root}) //nolint:staticcheck // deprecated in MCP, but the filesystem server relies on roots
	// The server starts with access to dir, and narrows that to the client's roots.
	server := startRelayedServer(ctx, t, client, prepareNpxServer(t, filesystemPackage, dir))
	readFile := func(path string) (string, error) {
		return callForText(ctx, server.ClientSession, &mcp.CallToolParams{Name: "read_text_file", Arguments: map[string]string{"path": path}})
	}
	isDenied := func(err error) bool { return err != nil && strings.Contains(err.Error(), "Access denied") }
	for _, err := readFile(deniedPath); !isDenied(err); _, err = readFile(deniedPath) {
		if err != nil {
			t.Fatal(err)
		}
	}

	for range 2 {
		server.crash(t)
		<-server.restarts
		if _, err := readFile(deniedPath); !isDenied(err) {
			t.Errorf("the first read outside the roots after a restart returned %v, expected a denial", err)
		}
		if text, err := readFile(allowedPath); text != "allowed" {
			t.Errorf("a read inside the roots returned %q, %v", text, err)
		}
	}
}
