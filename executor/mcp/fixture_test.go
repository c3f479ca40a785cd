package mcp_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"image"
	"image/png"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/mcp"
	"github.com/ordain-go/ordain/transport"
)

// serverVariable makes the test binary a server: "sdk", or a mode of serveRawLines.
const serverVariable = "ORDAIN_TEST_MCP_SERVER"

func TestMain(m *testing.M) {
	mode := os.Getenv(serverVariable)
	if mode == "" {
		m.Run()
		return
	}
	time.AfterFunc(time.Minute, func() { os.Exit(99) })
	if mode == "sdk" {
		serveSDK()
	} else {
		serveRawLines(mode)
	}
}

func newLaunchConfig(t *testing.T, mode string) transport.Config {
	executable, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return transport.Config{Command: executable, Dir: t.TempDir(), Env: map[string]string{serverVariable: mode, "GORACE": "atexit_sleep_ms=0"}}
}

func startServer(t *testing.T, mode string, options mcp.Options) *mcp.Server {
	t.Helper()
	options.Logger = slog.New(slog.NewTextHandler(t.Output(), nil))
	server, err := mcp.Start(t.Context(), "test", newLaunchConfig(t, mode), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return server
}

func listTools(t *testing.T, server *mcp.Server) []executor.Tool {
	t.Helper()
	tools, err := server.ListTools(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return tools
}

func findTool(t *testing.T, server *mcp.Server, name string) executor.Tool {
	t.Helper()
	tools := listTools(t, server)
	index := slices.IndexFunc(tools, func(tool executor.Tool) bool { return tool.Name == name })
	if index < 0 {
		t.Fatalf("there is no tool %s", name)
	}
	return tools[index]
}

func callTool(t *testing.T, server *mcp.Server, name, args string) (string, error) {
	t.Helper()
	return findTool(t, server, "test__"+name).Run(t.Context(), jsontext.Value(args))
}

func encodePNG() []byte {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, 1, 1))) // a buffer accepts every write
	return data.Bytes()
}

var awkwardNames = []string{"admin.tools.list", "admin_tools_list", "admin/tools/list", strings.Repeat("x", 100) + "1", strings.Repeat("x", 100) + "2"}

// serveSDK serves the newest protocol version, with two tools a page. It keeps its state in its working directory.
func serveSDK() {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, &sdk.ServerOptions{PageSize: 2, Instructions: "Be careful."})
	type handler func(context.Context, *sdk.CallToolRequest) *sdk.CallToolResult
	addTool := func(name string, hints *sdk.ToolAnnotations, handle handler) {
		server.AddTool(&sdk.Tool{Name: name, Annotations: hints, InputSchema: jsontext.Value(`{"type":"object"}`)},
			func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				return handle(ctx, request), nil
			})
	}
	newText := func(text string) *sdk.CallToolResult {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
	}
	returnResult := func(result *sdk.CallToolResult) handler {
		return func(context.Context, *sdk.CallToolRequest) *sdk.CallToolResult { return result }
	}
	reportProgress := func(ctx context.Context, request *sdk.CallToolRequest, step int) {
		_ = request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: request.Params.GetProgressToken(), Progress: float64(step), Total: 2, Message: "step"})
	}
	for _, name := range awkwardNames {
		addTool(name, nil, returnResult(newText(name)))
	}
	addTool("echo", &sdk.ToolAnnotations{ReadOnlyHint: true}, func(_ context.Context, request *sdk.CallToolRequest) *sdk.CallToolResult {
		return newText(string(request.Params.Arguments))
	})
	// These count their calls in a file, and exit during the first "count" calls.
	for name, hints := range map[string]*sdk.ToolAnnotations{"crash": nil, "crash_idempotent": {IdempotentHint: true}} {
		addTool(name, hints, func(_ context.Context, request *sdk.CallToolRequest) *sdk.CallToolResult {
			var args struct {
				Count int `json:"count"`
				Code  int `json:"code"`
			}
			_ = json.Unmarshal(request.Params.Arguments, &args)
			calls, _ := os.ReadFile(name)
			if _ = os.WriteFile(name, append(calls, 'x'), 0o600); len(calls) < args.Count {
				fmt.Fprintln(os.Stderr, "fatal: secret")
				os.Exit(args.Code)
			}
			return newText(fmt.Sprint("call ", len(calls)+1))
		})
	}
	addTool("unlock", nil, func(context.Context, *sdk.CallToolRequest) *sdk.CallToolResult {
		addTool("unlocked", nil, returnResult(newText("open")))
		server.RemoveTools("unlock")
		return newText("done")
	})
	addTool("media", nil, func(ctx context.Context, request *sdk.CallToolRequest) *sdk.CallToolResult {
		reportProgress(ctx, request, 1)
		reportProgress(ctx, request, 2)
		return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{
			&sdk.TextContent{Text: "blurred"},
			&sdk.ImageContent{MIMEType: "image/jpeg", Data: encodePNG()},
			&sdk.ImageContent{MIMEType: "image/svg+xml", Data: []byte("<svg/>")},
			&sdk.AudioContent{MIMEType: "audio/wav", Data: []byte("RIFF")},
			&sdk.ResourceLink{URI: "file:///a", Name: "a"},
			&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "file:///b", Text: "text of b"}},
		}}
	})
	addTool("structured", nil, returnResult(&sdk.CallToolResult{StructuredContent: jsontext.Value(`{"id":9007199254740993}`)}))
	canceled := make(chan struct{})
	addTool("block", nil, func(ctx context.Context, request *sdk.CallToolRequest) *sdk.CallToolResult {
		reportProgress(ctx, request, 1)
		<-ctx.Done()
		close(canceled)
		return newText("")
	})
	addTool("wait_for_cancel", nil, func(context.Context, *sdk.CallToolRequest) *sdk.CallToolResult {
		<-canceled
		return newText("canceled")
	})
	_ = server.Run(context.Background(), &sdk.StdioTransport{})
}

const exactSchema = `{"type":"object","properties":{"z":{"const":9007199254740993},"a":{}}}`

// serveRawLines is a server of an old protocol version, with the fault that mode names.
func serveRawLines(mode string) {
	fmt.Println("Starting...\n" + `{"level":30,"msg":"listening"}`)
	tools := `{"name":"exact","inputSchema":` + exactSchema + `},{"name":"exact"},{"name":"bare"},{"name":"invalid","inputSchema":7},` +
		`{"name":"union","description":"Either.","inputSchema":{"anyOf":[{"required":["a"]}]}}`
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var request struct {
			ID     jsontext.Value `json:"id"`
			Method string         `json:"method"`
		}
		_ = json.Unmarshal(lines.Bytes(), &request)
		reply := `"error":{"code":-32601,"message":"no such method"}`
		switch {
		case mode == "fails" || mode == "exits on discovery" && request.Method == "server/discover":
			fmt.Fprintln(os.Stderr, "API_KEY is not set")
			os.Exit(3)
		case request.ID == nil || mode == "silent" || mode == "ignores discovery" && request.Method == "server/discover":
			continue
		case mode == "rejects":
		case request.Method == "initialize" && mode == "unknown version":
			reply = `"result":{"protocolVersion":"1999-01-01","capabilities":{}}`
		case request.Method == "initialize":
			reply = `"result":{"protocolVersion":"2024-11-05","capabilities":{},"serverInfo":{"name":"raw"}}`
		case request.Method == "tools/list" && mode == "cursor loop":
			reply = `"result":{"tools":[],"nextCursor":"again"}`
		case request.Method == "tools/list" && mode != "no tools":
			reply = `"result":{"tools":[` + tools + `]}`
		case request.Method == "tools/call":
			tools = `{"name":"replaced"}`
			fmt.Println(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
			reply = `"error":{"code":-32602,"message":"a is required"}`
		}
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\r\n", request.ID, reply)
	}
}
