package telemetry

import (
	"context"
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/ordain-go/ordain/executor/internal/schema"
)

// Options configure telemetry. The zero value uses OpenTelemetry's global providers.
type Options struct {
	Tracers trace.TracerProvider
	Meters  metric.MeterProvider
	// Agent names the agent in spans.
	Agent string
	// Labels are added to the run's span and to every measurement.
	Labels map[string]string
	// Content adds the prompt, arguments, results and the text of errors to spans.
	Content bool
}

// A Trace is the invoke_agent span of one run, whose result is a T.
type Trace[T any] struct {
	span   span
	ctx    context.Context
	tracer trace.Tracer // nil if no SDK is installed, so that child spans cost nothing
}

type span struct {
	trace.Span
	content bool
}

func (s span) recordError(err error) {
	if s.IsRecording() {
		description := getErrorType(err)
		if s.SetAttributes(errorType.String(description)); s.content {
			description = toValidUTF8(fmt.Sprint(err)) // Sprint recovers from a panic in Error
		}
		s.SetStatus(codes.Error, description)
	}
}

func (s span) recordsContent() bool { return s.content && s.IsRecording() }

func newJSONAttribute[T any](key attribute.Key, value T) attribute.KeyValue {
	encoded, _ := schema.Marshal(value) // the attribute is empty if value cannot be encoded
	return newStringAttribute(key, string(encoded))
}

// A sampler sees only a span's initial attributes. These options are allocated once, so they cost nothing without an SDK.
var (
	agentSpanOptions = []trace.SpanStartOption{trace.WithAttributes(operationName.String("invoke_agent"))}
	chatSpanOptions  = []trace.SpanStartOption{trace.WithAttributes(operationName.String("chat")), trace.WithSpanKind(trace.SpanKindClient)}
	toolSpanOptions  = []trace.SpanStartOption{trace.WithAttributes(operationName.String("execute_tool"), toolType.String("function"))}
)

// StartTrace begins a run's span, and returns a context that holds it.
func StartTrace[T any](ctx context.Context, prompt string, options Options) (context.Context, *Trace[T]) {
	if options.Tracers == nil {
		options.Tracers = otel.GetTracerProvider()
	}
	t := &Trace[T]{span: span{content: options.Content}, tracer: options.Tracers.Tracer(instrumentationScope)}
	t.ctx, t.span.Span = t.tracer.Start(ctx, strings.TrimSpace("invoke_agent "+options.Agent), agentSpanOptions...)
	if !t.span.IsRecording() && !t.span.SpanContext().IsValid() { // an SDK gives IDs even to a span that it does not sample
		t.tracer = nil
	}
	if t.span.IsRecording() {
		t.span.SetAttributes(append(buildLabelAttributes(options.Labels), operationName.String("invoke_agent"))...)
		if options.Agent != "" {
			t.span.SetAttributes(agentName.String(options.Agent))
		}
	}
	if t.span.recordsContent() && prompt != "" {
		t.span.SetAttributes(inputMessages.String(`[{"role":"user","parts":[{"type":"text","content":` + newJSONAttribute("", prompt).Value.AsString() + `}]}]`))
	}
	return t.ctx, t
}

// Complete ends the span with the run's result, or its failure.
func (t *Trace[T]) Complete(result T, err error) {
	if err != nil {
		t.span.recordError(err)
	} else if t.span.recordsContent() {
		t.span.SetAttributes(newJSONAttribute(runResult, result))
	}
	t.span.End()
}

// Suspend ends the span of a run that is suspended, without an error status.
func (t *Trace[T]) Suspend() {
	t.span.SetAttributes(suspended.Bool(true))
	t.span.End()
}

// RecordSubmission records the validators' verdict on a call.
func (t *Trace[T]) RecordSubmission(callID, tool string, args map[string]any, findingCount int) {
	if t == nil || !t.span.IsRecording() {
		return
	}
	attributes := []attribute.KeyValue{toolCallID.String(callID), toolName.String(tool), attribute.Int("ordain.submission.findings", findingCount)}
	if t.span.content {
		attributes = append(attributes, newJSONAttribute(toolArguments, args))
	}
	t.span.AddEvent("ordain.submission", trace.WithAttributes(attributes...))
}

// A Turn is the chat span of one request to the model. It stays open until the
// turn's outcome is known, but its duration covers only the request.
type Turn[T any] struct {
	span      span
	ctx       context.Context
	replyTime time.Time
	failed    bool
}

// BeginTurn begins the span of a request, numbered from 0.
func (t *Trace[T]) BeginTurn(number int, provider, model string) *Turn[T] {
	turn := &Turn[T]{span: t.span, ctx: t.ctx}
	if t.tracer == nil {
		return turn
	}
	if turn.ctx, turn.span.Span = t.tracer.Start(t.ctx, "chat "+model, chatSpanOptions...); turn.span.IsRecording() {
		t.span.SetAttributes(providerName.String(provider), requestModel.String(model))
		turn.span.SetAttributes(providerName.String(provider), requestModel.String(model), turnNumber.Int(number))
	}
	return turn
}

// Context returns the context for the request.
func (t *Turn[T]) Context() context.Context { return t.ctx }

// RecordReply records the model's reply, omitting empty values.
func (t *Turn[T]) RecordReply(id, model, finishReason string, input, output int64) {
	if !t.span.IsRecording() {
		return
	}
	t.replyTime = time.Now()
	if id != "" {
		t.span.SetAttributes(responseID.String(id))
	}
	if model != "" {
		t.span.SetAttributes(responseModel.String(model))
	}
	if finishReason != "" {
		t.span.SetAttributes(finishReasons.StringSlice([]string{finishReason}))
	}
	if input > 0 || output > 0 {
		t.span.SetAttributes(inputTokens.Int64(input), outputTokens.Int64(output))
	}
}

// RecordTokenDetails records the parts of a reply's input and output token counts, omitting zeros.
func (t *Turn[T]) RecordTokenDetails(cacheRead, cacheWrite, reasoning int64) {
	if !t.span.IsRecording() {
		return
	}
	for _, count := range []attribute.KeyValue{cacheReadTokens.Int64(cacheRead), cacheWriteTokens.Int64(cacheWrite), reasoningTokens.Int64(reasoning)} {
		if count.Value.AsInt64() > 0 {
			t.span.SetAttributes(count)
		}
	}
}

// Fail marks the turn as failed.
func (t *Turn[T]) Fail(err error) {
	t.failed = true
	t.span.recordError(err)
}

// Failed reports whether [Turn.Fail] was called.
func (t *Turn[T]) Failed() bool { return t.failed }

// End ends the span.
func (t *Turn[T]) End() {
	if t.replyTime.IsZero() {
		t.span.End()
	} else {
		t.span.End(trace.WithTimestamp(t.replyTime))
	}
}

// A ToolCall is the execute_tool span of one call.
type ToolCall struct{ span span }

// BeginToolCall begins a call's span, and returns the context for the tool.
func (t *Trace[T]) BeginToolCall(id, name, args string) (context.Context, ToolCall) {
	if t.tracer == nil {
		return t.ctx, ToolCall{}
	}
	ctx, started := t.tracer.Start(t.ctx, "execute_tool "+name, toolSpanOptions...)
	call := span{started, t.span.content}
	if call.IsRecording() {
		call.SetAttributes(toolName.String(name), toolCallID.String(id))
	}
	if call.recordsContent() {
		call.SetAttributes(newStringAttribute(toolArguments, args))
	}
	return ctx, ToolCall{call}
}

// End ends the span with the tool's result, or its failure. It does nothing for the zero ToolCall.
func (c ToolCall) End(result string, err error) {
	if c.span.Span == nil {
		return
	}
	if err != nil {
		c.span.recordError(err)
	} else if c.span.recordsContent() {
		c.span.SetAttributes(newStringAttribute(toolResult, result))
	}
	c.span.End()
}
