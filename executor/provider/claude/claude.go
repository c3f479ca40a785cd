// Package claude is the executor's backend for Anthropic's Messages API.
package claude

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/provider/internal/failure"
)

// New returns the named model. Each of configure may modify every request just
// before it is sent, from several goroutines if runs share the model.
//
// MaxTokens defaults to 32,000, or to the thinking budget plus 8,000 if that is more.
// Prompt caching is on, unless configure sets a CacheControl field: to a breakpoint of
// its own, or at the top level to param.NullStruct to disable caching.
func New(client anthropic.Client, name string, configure ...func(*anthropic.MessageNewParams)) executor.Model {
	return &model{client.Messages, name, configure}
}

type model struct {
	service   anthropic.MessageService
	name      string
	configure []func(*anthropic.MessageNewParams)
}

func (m *model) Info() executor.ModelInfo {
	return executor.ModelInfo{Provider: "anthropic", Name: m.name}
}

// Generate always streams, which the API requires of a request that may take ten minutes.
func (m *model) Generate(ctx context.Context, request *executor.Request) (executor.Reply, error) {
	params, err := m.buildParams(request)
	if err != nil {
		return executor.Reply{}, err
	}
	var response *http.Response
	// The SDK's span would repeat the token counts of the executor's. A no-op provider, unlike
	// option.WithoutOpenTelemetry, still propagates the trace context in the request's headers.
	stream := m.service.NewStreaming(ctx, params, option.WithMaxRetries(0), option.WithResponseInto(&response), option.WithTracerProvider(noop.NewTracerProvider()))
	defer func() { _ = stream.Close() }()

	accumulator := messageAccumulator{request: request, arguments: map[int][]byte{}}
	for err == nil && stream.Next() {
		err = accumulator.addEvent(stream.Current())
	}
	if err == nil && accumulator.StopReason != "" {
		return accumulator.buildReply(), nil
	}
	return executor.Reply{}, describeFailure(cmp.Or(err, stream.Err(), io.ErrUnexpectedEOF), response).BuildError(ctx)
}

func describeFailure(err error, response *http.Response) failure.Request {
	request := failure.Request{Err: err, Response: response}
	apiErr, ok := errors.AsType[*anthropic.Error](err)
	if !ok {
		return request
	}
	errorType := string(apiErr.Type())
	request.Codes, request.Message = []string{errorType, string(apiErr.ErrorCode())}, cmp.Or(apiErr.Message, apiErr.RawJSON())
	if apiErr.StatusCode == http.StatusOK { // an error event in a stream
		switch request.Retryability = failure.Permanent; errorType {
		case "overloaded_error", "rate_limit_error", "api_error", "timeout_error":
			request.Retryability = failure.Transient
		}
	}
	return request
}
