// Package gemini is the executor's backend for Gemini, on the Gemini API or Vertex AI.
package gemini

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"google.golang.org/genai"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/provider/internal/failure"
)

// New returns the named model. Each of configure may modify every request's config just
// before it is sent, from several goroutines if runs share the model. The run's tools are added afterwards.
func New(client *genai.Client, name string, configure ...func(*genai.GenerateContentConfig)) executor.Model {
	m := &model{info: executor.ModelInfo{Provider: "gcp.gemini", Name: name}, configure: configure}
	if client == nil {
		m.err = errors.New("the Gemini client is nil")
		return m
	}
	if client.ClientConfig().Backend == genai.BackendVertexAI {
		m.info.Provider = "gcp.vertex_ai"
	}
	m.client, m.err = cloneWithRecorder(client)
	return m
}

var errMissingSignature = errors.New("the request lacks a thought signature")

type model struct {
	client    *genai.Client
	info      executor.ModelInfo
	configure []func(*genai.GenerateContentConfig)
	err       error // from New
}

func (m *model) Info() executor.ModelInfo { return m.info }

func (m *model) Generate(ctx context.Context, request *executor.Request) (executor.Reply, error) {
	if m.err != nil {
		return executor.Reply{}, m.err
	}
	config, err := m.buildConfig(request)
	if err != nil {
		return executor.Reply{}, err
	}
	var record responseRecord
	accumulator := chunkAccumulator{request: request}
	for chunk, err := range m.client.Models.GenerateContentStream(context.WithValue(ctx, responseRecordKey{}, &record), m.info.Name, nil, config) {
		if err != nil {
			return executor.Reply{}, describeFailure(err, record.lastResponse).BuildError(ctx)
		}
		accumulator.addChunk(chunk, record.takeEvent())
	}
	if accumulator.finishReason == "" && accumulator.blockReason == "" { // the SDK ends a truncated stream without an error
		return executor.Reply{}, describeFailure(cmp.Or(record.readErr, io.ErrUnexpectedEOF), record.lastResponse).BuildError(ctx)
	}
	reply := accumulator.buildReply()
	if reply.Reason == string(genai.FinishReasonMissingThoughtSignature) { // the request is invalid, so a retry would fail too
		return executor.Reply{}, failure.Request{Err: errMissingSignature, Response: record.lastResponse, Codes: []string{reply.Reason}, Retryability: failure.Permanent}.BuildError(ctx)
	}
	return reply, nil
}

func describeFailure(err error, response *http.Response) failure.Request {
	request := failure.Request{Err: err, Response: response}
	apiErr, ok := errors.AsType[genai.APIError](err)
	if !ok {
		return request
	}
	request.Codes, request.Message = []string{apiErr.Status}, apiErr.Message
	if response != nil && response.StatusCode == http.StatusOK { // an error event in a stream
		if request.Retryability = failure.Permanent; apiErr.Code == 0 || failure.IsRetryableStatus(apiErr.Code) {
			request.Retryability = failure.Transient
		}
	}
	for _, detail := range apiErr.Details {
		if delay, ok := detail["retryDelay"].(string); ok {
			request.After = failure.ParseDelay(strings.TrimSuffix(delay, "s"), time.Second)
		}
		if reason, ok := detail["reason"].(string); ok {
			request.Codes = append(request.Codes, reason)
		}
		violations, _ := detail["violations"].([]any)
		for _, violation := range violations {
			fields, _ := violation.(map[string]any)
			quota, _ := fields["quotaId"].(string)
			// A daily or zero quota also comes with a retryDelay of a few seconds.
			if request.Details = append(request.Details, quota); strings.Contains(quota, "PerDay") || fields["quotaValue"] == "0" {
				request.Retryability = failure.Permanent
			}
		}
	}
	return request
}
