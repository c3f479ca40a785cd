package mcp

import (
	"context"
	"encoding/json/jsontext"
	"log/slog"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ordain-go/ordain/transport"
)

// A stream is the SDK's transport and connection over one process. Unlike the SDK's own, it
// skips banners, handles a notification before the response that follows it, and keeps raw results.
type stream struct {
	process        *transport.Process
	lines          *transport.Lines
	logger         *slog.Logger
	onNotification func(*jsonrpc.Request)

	// ctx ends with the first failure to read or write, before the SDK fails the calls in progress.
	ctx    context.Context
	cancel context.CancelCauseFunc

	mu         sync.Mutex
	rawResults map[jsonrpc.ID]chan<- jsontext.Value
}

func newStream(process *transport.Process, logger *slog.Logger, onNotification func(*jsonrpc.Request)) *stream {
	s := &stream{process: process, lines: process.Lines(transport.WithBannersLogged()), logger: logger, onNotification: onNotification}
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	s.rawResults = map[jsonrpc.ID]chan<- jsontext.Value{}
	return s
}

func (s *stream) hasEnded() bool { return s.ctx.Err() != nil }

type rawResultKey struct{}

// withRawResult returns a context for one request, and a channel that has its result's JSON once it has succeeded.
func withRawResult(ctx context.Context) (context.Context, <-chan jsontext.Value) {
	result := make(chan jsontext.Value, 1)
	return context.WithValue(ctx, rawResultKey{}, result), result
}

func (s *stream) Connect(context.Context) (sdk.Connection, error) { return s, nil }

func (*stream) SessionID() string { return "" }

func (s *stream) Close() error { return s.process.Close() }

func (s *stream) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		line, err := s.lines.ReadLine()
		if err != nil {
			s.cancel(err)
			return nil, err
		}
		message, err := jsonrpc.DecodeMessage(jsontext.Value(line).Clone())
		switch message := message.(type) {
		case *jsonrpc.Request:
			s.onNotification(message)
		case *jsonrpc.Response:
			s.deliverRawResult(message)
		}
		if err == nil {
			return message, nil
		}
		s.logger.InfoContext(ctx, "stdout has JSON that is not a JSON-RPC message", "size", len(line))
	}
}

func (s *stream) deliverRawResult(response *jsonrpc.Response) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if result, ok := s.rawResults[response.ID]; ok {
		delete(s.rawResults, response.ID)
		result <- response.Result
	}
}

// Write returns when ctx ends, even if the server is not reading. The line is still written whole.
func (s *stream) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	result, keepsResult := ctx.Value(rawResultKey{}).(chan jsontext.Value)
	if request, ok := message.(*jsonrpc.Request); ok && keepsResult && request.IsCall() {
		s.mu.Lock()
		s.rawResults[request.ID] = result
		s.mu.Unlock()
	}
	written := make(chan error, 1)
	go func() {
		err := s.lines.WriteLine(line)
		if err != nil {
			s.cancel(err)
		}
		written <- err
	}()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
