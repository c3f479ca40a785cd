package gpt

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"

	"github.com/ordain-go/ordain/executor"
)

var errNoReply = errors.New("the response has no reply")

// An exchange is one request and its response. The response is read as JSON text, because the
// SDK's accumulators drop the fields in which compatible servers return reasoning and signatures.
type exchange struct {
	request *executor.Request
	// send makes the request with additional options.
	send func(options ...option.RequestOption) error
	// streamOptions apply, in addition to "stream", only to a streaming request.
	streamOptions []option.RequestOption
	// accumulate consumes a stream, emits its deltas, and returns the body of the equivalent non-streaming response.
	accumulate func(events ssestream.Decoder, deltas deltaSink) (gjson.Result, error)
	// parse converts that body. An error in the body is returned as a [bodyError].
	parse func(body gjson.Result) (executor.Reply, error)

	response    *http.Response
	emittedText strings.Builder
}

// A deltaSink receives a reply as it streams.
type deltaSink interface {
	EmitText(text string)
	EmitThinking(text string)
}

func (e *exchange) EmitText(text string) {
	e.emittedText.WriteString(text)
	e.request.EmitText(text)
}

func (e *exchange) EmitThinking(text string) { e.request.EmitThinking(text) }

// generateReply streams, since the SDK waits only ten minutes for the headers of a response.
func (e *exchange) generateReply(ctx context.Context) (executor.Reply, error) {
	body, err := e.fetchBody(append(e.streamOptions, option.WithJSONSet("stream", true)))
	if isStreamingRejected(err) {
		body, err = e.fetchBody(nil)
	}
	if err != nil {
		return convertError(ctx, err, e.response)
	}
	reply, err := e.parse(body)
	if err != nil {
		return convertError(ctx, err, e.response)
	}
	// A server that does not stream, or only in part, has the rest in its body.
	if rest, ok := strings.CutPrefix(reply.Text, e.emittedText.String()); ok {
		e.request.EmitText(rest)
	}
	return reply, nil
}

func (e *exchange) fetchBody(options []option.RequestOption) (gjson.Result, error) {
	if err := e.send(append(options, option.WithMaxRetries(0), option.WithResponseBodyInto(&e.response))...); err != nil {
		return gjson.Result{}, err
	}
	defer func() { _ = e.response.Body.Close() }()
	if !strings.Contains(e.response.Header.Get("Content-Type"), "json") {
		return e.accumulate(ssestream.NewDecoder(e.response), e)
	}
	body, err := io.ReadAll(e.response.Body) // some compatible servers ignore "stream"
	if err != nil || !gjson.ValidBytes(body) {
		return gjson.Result{}, cmp.Or(err, errNoReply)
	}
	return gjson.ParseBytes(body), nil
}

// isStreamingRejected reports whether err rejects a streaming parameter. OpenAI does so for some
// models if the organization is not verified, and some compatible servers lack stream_options.
func isStreamingRejected(err error) bool {
	apiErr, ok := errors.AsType[*openai.Error](err)
	if !ok || apiErr.StatusCode != http.StatusBadRequest && apiErr.StatusCode != http.StatusUnprocessableEntity {
		return false
	}
	// The SDK has replaced the body with a copy in memory, and decodes only its "error" member.
	body, readErr := io.ReadAll(apiErr.Response.Body)
	apiErr.Response.Body = io.NopCloser(bytes.NewReader(body))
	return apiErr.Param == "stream" || readErr == nil && bytes.Contains(body, []byte("stream_options"))
}
