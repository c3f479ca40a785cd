// Package telemetry writes an agent's OpenTelemetry spans and metrics, under
// version 1.41.0 of the GenAI semantic conventions.
//
// Prompts, arguments, results and the text of errors are omitted unless
// [Options.Content] is set.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.opentelemetry.io/otel/attribute"
)

const instrumentationScope = "github.com/ordain-go/ordain/executor"

const (
	operationName    attribute.Key = "gen_ai.operation.name"
	providerName     attribute.Key = "gen_ai.provider.name"
	agentName        attribute.Key = "gen_ai.agent.name"
	requestModel     attribute.Key = "gen_ai.request.model"
	responseID       attribute.Key = "gen_ai.response.id"
	responseModel    attribute.Key = "gen_ai.response.model"
	finishReasons    attribute.Key = "gen_ai.response.finish_reasons"
	inputTokens      attribute.Key = "gen_ai.usage.input_tokens"
	outputTokens     attribute.Key = "gen_ai.usage.output_tokens"
	cacheReadTokens  attribute.Key = "gen_ai.usage.cache_read.input_tokens"
	cacheWriteTokens attribute.Key = "gen_ai.usage.cache_creation.input_tokens"
	reasoningTokens  attribute.Key = "gen_ai.usage.reasoning.output_tokens"
	inputMessages    attribute.Key = "gen_ai.input.messages"
	tokenType        attribute.Key = "gen_ai.token.type"
	toolName         attribute.Key = "gen_ai.tool.name"
	toolType         attribute.Key = "gen_ai.tool.type"
	toolCallID       attribute.Key = "gen_ai.tool.call.id"
	toolArguments    attribute.Key = "gen_ai.tool.call.arguments"
	toolResult       attribute.Key = "gen_ai.tool.call.result"
	errorType        attribute.Key = "error.type"

	turnNumber attribute.Key = "ordain.turn"
	suspended  attribute.Key = "ordain.suspended"
	runResult  attribute.Key = "ordain.result"
)

func buildLabelAttributes(labels map[string]string) []attribute.KeyValue {
	attributes := make([]attribute.KeyValue, 0, len(labels))
	for name, value := range labels {
		attributes = append(attributes, newStringAttribute(attribute.Key(toValidUTF8(name)), value))
	}
	return attributes
}

// newStringAttribute returns an attribute that can be exported. OTLP rejects a whole batch if one string is not UTF-8.
func newStringAttribute(key attribute.Key, value string) attribute.KeyValue {
	return key.String(toValidUTF8(value))
}

func toValidUTF8(value string) string { return strings.ToValidUTF8(value, "\uFFFD") }

// A codedError has its own error.type, such as a provider's error code.
type codedError interface {
	error
	ErrorType() string
}

// getErrorType returns the error.type of err: "cancelled", "timeout", the code of a
// codedError in its tree, or else the Go type inside the wrappers of fmt and errors.
func getErrorType(err error) (name string) {
	name = fmt.Sprintf("%T", err)
	defer func() { _ = recover() }() // Unwrap may panic on a nil pointer, and name is then the result
	switch coded, hasCode := errors.AsType[codedError](err); {
	case errors.Is(err, context.Canceled):
		return "cancelled"
	case errors.Is(err, context.DeadlineExceeded):
		return "timeout"
	case hasCode && coded.ErrorType() != "":
		return toValidUTF8(coded.ErrorType())
	case name == "*fmt.wrapError":
		return getErrorType(errors.Unwrap(err))
	case name == "*fmt.wrapErrors" || name == "*errors.joinError":
		return getErrorType(err.(interface{ Unwrap() []error }).Unwrap()[0])
	}
	return name
}
