package mcp

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ordain-go/ordain/executor"
)

type progressParams struct {
	Token    string  `json:"progressToken"`
	Message  string  `json:"message"`
	Progress float64 `json:"progress"`
	Total    float64 `json:"total"`
}

// formatLine returns a line such as "3/10 indexing".
func (p progressParams) formatLine() string {
	text := strconv.FormatFloat(p.Progress, 'f', -1, 64)
	if p.Total > 0 {
		text += "/" + strconv.FormatFloat(p.Total, 'f', -1, 64)
	}
	return strings.TrimSpace(text+" "+p.Message) + "\n"
}

var errProcessExited = errors.New("exited during the call, which may or may not have had its effect")

// callTool repeats an idempotent call if the process exits. It does so once, since the call may be the cause.
func (s *Server) callTool(ctx context.Context, tool ToolInfo, args jsontext.Value) (string, error) {
	result, err := s.sendCall(ctx, tool.Name, args)
	if errors.Is(err, errProcessExited) && tool.Idempotent {
		result, err = s.sendCall(ctx, tool.Name, args)
	}
	if err != nil {
		return "", err
	}
	text := truncateText(convertResult(ctx, result), s.options.MaxOutput)
	if result.IsError {
		return "", errors.New(text)
	}
	return text, nil
}

// sendCall waits for a running process, and calls the tool. If ctx ends, the SDK sends a cancellation.
func (s *Server) sendCall(ctx context.Context, name string, args jsontext.Value) (*sdk.CallToolResult, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.lifetime, func() { cancel(fmt.Errorf("the MCP server %q has been closed", s.name)) })()
	timeout := time.AfterFunc(s.options.CallTimeout, func() {
		cancel(fmt.Errorf("the call was canceled after %s with no result or progress", s.options.CallTimeout))
	})
	defer timeout.Stop()
	session, err := s.waitForSession(ctx)
	if err != nil {
		return nil, err
	}

	token := "call-" + strconv.FormatInt(session.lastProgressToken.Add(1), 10)
	session.progressHandlers.Store(token, func(progress progressParams) {
		timeout.Reset(s.options.CallTimeout)
		executor.ReportProgress(ctx, progress.formatLine())
	})
	defer session.progressHandlers.Delete(token)
	params := &sdk.CallToolParams{Name: name, Arguments: args}
	params.SetProgressToken(token)
	result, err := session.client.CallTool(ctx, params)

	// Servers announce a change that a call made some time after its result, which is too late for the next request.
	if tools := session.getToolCapabilities(); tools != nil && tools.ListChanged {
		session.isStale.Store(true)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil && session.stream.hasEnded():
		return nil, fmt.Errorf("the MCP server %q %w", s.name, errProcessExited)
	}
	return result, err
}
