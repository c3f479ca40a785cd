//go:build unix

package peers

import (
	"context"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// serverVariable makes the test binary an MCP server.
const serverVariable = "ORDAIN_TEST_MCP_SERVER"

const stallMessage = "stalling until killed"

func TestMain(m *testing.M) {
	if os.Getenv(serverVariable) == "" {
		m.Run()
		return
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "example", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "uppercase"}, convertToUppercase)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

func newServerCommand(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, os.Args[0])
	cmd.Env = []string{serverVariable + "=1"}
	return cmd
}

type uppercaseArgs struct {
	Text string `json:"text"`
	// Stall has the tool report progress and then never answer.
	Stall bool `json:"stall,omitempty"`
}

func convertToUppercase(ctx context.Context, call *mcp.CallToolRequest, args uppercaseArgs) (*mcp.CallToolResult, any, error) {
	if args.Stall {
		log.Print(stallMessage)
		progress := &mcp.ProgressNotificationParams{ProgressToken: call.Params.GetProgressToken()}
		if err := call.Session.NotifyProgress(ctx, progress); err != nil {
			return nil, nil, err
		}
		<-ctx.Done()
		return nil, nil, ctx.Err()
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: strings.ToUpper(args.Text)}}}, nil, nil
}
