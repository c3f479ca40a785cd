package mcp

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ordain-go/ordain/transport"
)

const (
	latestProtocolVersion = "" // the SDK's default
	// initializeProtocolVersion is the last that begins with "initialize".
	initializeProtocolVersion = "2025-11-25"
)

// A session is the MCP session with one process.
type session struct {
	server *Server
	stream *stream
	client *sdk.ClientSession // set by openSession

	catalog      atomic.Pointer[catalog]
	isStale      atomic.Bool // the tool list may differ from catalog
	refreshMutex sync.Mutex

	lastProgressToken atomic.Int64
	progressHandlers  sync.Map // from a token, as a string, to a func(progressParams)
}

func (s *Server) newSession(process *transport.Process) *session {
	session := &session{server: s}
	session.stream = newStream(process, s.options.Logger, session.handleNotification)
	session.isStale.Store(true)
	return session
}

// openSession performs the handshake and gets the first tool list.
func (s *session) openSession(ctx context.Context, protocolVersion string) (err error) {
	timeout := s.server.options.StartTimeout
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w after %s", transport.ErrNotReady, timeout))
	defer cancel()
	// After a failed handshake, the SDK waits for the process to close.
	defer context.AfterFunc(ctx, func() { _ = s.stream.process.Abort() })() // buildStartError reports the exit

	client := sdk.NewClient(&sdk.Implementation{Name: "ordain", Version: "1"}, &sdk.ClientOptions{
		Capabilities:           &sdk.ClientCapabilities{},                             // no roots, sampling or elicitation
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) {}, // it subscribes, and handleNotification handles
	})
	client.AddSendingMiddleware(s.adaptRequests)
	if s.client, err = client.Connect(ctx, s.stream, &sdk.ClientSessionOptions{ProtocolVersion: protocolVersion}); err == nil {
		err = s.refreshTools(ctx)
	}
	if cause := context.Cause(ctx); errors.Is(cause, transport.ErrNotReady) {
		return cause
	}
	return err
}

func (s *session) adaptRequests(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		if method == "server/discover" { // if a server ignores it, the SDK continues with "initialize"
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, s.server.options.StartTimeout/2)
			defer cancel()
		}
		result, err := next(ctx, method, request)
		if list, ok := result.(*sdk.ListToolsResult); ok && list != nil {
			list.TTLMs = 0 // the SDK's cache would hide a change, and has no raw result
		}
		return result, err
	}
}

// buildStartError ends the process, and adds its exit and stderr to cause.
func (s *session) buildStartError(cause error) error {
	crash := s.stream.process.Close()
	// An exit ends the handshake through the stream, or through the context that the supervisor cancels.
	if s.client == nil && (errors.Is(cause, sdk.ErrConnectionClosed) || transport.IsRetryableError(cause) || errors.Is(cause, context.Canceled)) {
		cause = errHandshakeExit
	} else if crash == nil && len(s.stream.process.Exit().Stderr) == 0 {
		return fmt.Errorf("%w: %w", transport.ErrAgentStartFailed, cause)
	}
	return fmt.Errorf("%w: %w: %w", transport.ErrAgentStartFailed, cause, &transport.ExitError{Exit: s.stream.process.Exit()})
}

// closeSession ends the process first, since the SDK waits for the calls in progress. They still get the responses that it wrote.
func (s *session) closeSession() {
	if _ = s.stream.process.Close(); s.client != nil { // the supervisor reports the exit
		_ = s.client.Wait()
		_ = s.client.Close()
	}
}

func (s *session) handleNotification(notification *jsonrpc.Request) {
	switch notification.Method {
	case "notifications/tools/list_changed":
		s.isStale.Store(true)
	case "notifications/progress":
		var progress progressParams
		if json.Unmarshal(notification.Params, &progress, lenientJSON) != nil {
			return
		}
		if handler, ok := s.progressHandlers.Load(progress.Token); ok {
			handler.(func(progressParams))(progress)
		}
	}
}

// getToolCapabilities returns nil if the server has no tools.
func (s *session) getToolCapabilities() *sdk.ToolCapabilities {
	if capabilities := s.client.InitializeResult().Capabilities; capabilities != nil {
		return capabilities.Tools
	}
	return nil
}

// refreshTools replaces the catalog if the tool list has changed.
func (s *session) refreshTools(ctx context.Context) error {
	s.refreshMutex.Lock()
	defer s.refreshMutex.Unlock()
	if !s.isStale.Swap(false) {
		return nil
	}
	definitions, err := s.fetchDefinitions(ctx)
	if err != nil {
		s.isStale.Store(true)
	} else if current := s.catalog.Load(); current == nil || !reflect.DeepEqual(current.definitions, definitions) {
		s.catalog.Store(s.server.newCatalog(definitions))
	}
	return err
}

// fetchDefinitions decodes each page itself, since the SDK reorders a schema's properties and rounds its numbers.
func (s *session) fetchDefinitions(ctx context.Context) (definitions []toolDefinition, err error) {
	seenCursors := map[string]bool{}
	for cursor := ""; !seenCursors[cursor]; {
		seenCursors[cursor] = true
		pageCtx, rawResult := withRawResult(ctx)
		result, err := s.client.ListTools(pageCtx, &sdk.ListToolsParams{Cursor: cursor})
		if rpcErr, ok := errors.AsType[*jsonrpc.Error](err); ok && rpcErr.Code == jsonrpc.CodeMethodNotFound && s.getToolCapabilities() == nil {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		var page struct {
			Tools []toolDefinition `json:"tools"`
		}
		if err := json.Unmarshal(<-rawResult, &page, lenientJSON); err != nil {
			return nil, fmt.Errorf("the result of tools/list: %w", err)
		}
		if definitions, cursor = append(definitions, page.Tools...), result.NextCursor; cursor == "" {
			return definitions, nil
		}
	}
	return nil, fmt.Errorf("tools/list repeats a cursor after %d pages", len(seenCursors))
}
