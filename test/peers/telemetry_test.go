package peers

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0" // the last with the GenAI conventions
	"go.opentelemetry.io/otel/semconv/v1.41.0/genaiconv"
	"go.opentelemetry.io/otel/trace"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/executortest"
	"github.com/ordain-go/ordain/executor/telemetry"
)

type note struct {
	Text string `json:"text"`
}

// An instrumentedAgent exports its telemetry to memory.
type instrumentedAgent struct {
	executor.Config[note]
	spans   *tracetest.InMemoryExporter
	metrics *sdkmetric.ManualReader
	log     strings.Builder
}

// slowModel returns each of failures and then each reply, after one second each.
type slowModel struct {
	executortest.Script
	failures []error
}

func (m *slowModel) Generate(ctx context.Context, request *executor.Request) (executor.Reply, error) {
	time.Sleep(time.Second)
	if len(m.failures) > 0 {
		err := m.failures[0]
		m.failures = m.failures[1:]
		return executor.Reply{}, err
	}
	return m.Script.Generate(ctx, request)
}

func newInstrumentedAgent(t *testing.T, model executor.Model, options ...sdktrace.TracerProviderOption) *instrumentedAgent {
	agent := &instrumentedAgent{spans: tracetest.NewInMemoryExporter(), metrics: sdkmetric.NewManualReader()}
	tracers := sdktrace.NewTracerProvider(append(options, sdktrace.WithSyncer(agent.spans))...)
	agent.Config = executor.Config[note]{
		Model: model, System: "secret-system", Suspend: &executor.BuiltinTool{Name: "ask"}, Concurrency: 1,
		Logger:    slog.New(slog.NewTextHandler(&agent.log, nil)),
		Telemetry: telemetry.Options{Agent: "scribe", Tracers: tracers, Meters: sdkmetric.NewMeterProvider(sdkmetric.WithReader(agent.metrics))},
		Tools: []executor.Tool{
			executor.NewTool("echo", "", func(ctx context.Context, n note) (string, error) {
				_, span := tracers.Tracer(t.Name()).Start(ctx, "inside")
				defer span.End()
				time.Sleep(time.Minute)
				return n.Text + "-result\xff", nil
			}),
			executor.NewTool("fail", "", func(_ context.Context, n note) (string, error) { return "", errors.New(n.Text + "-error\xff") }),
			executor.NewTool("crash", "", func(_ context.Context, n note) (string, error) { panic(n.Text + "-panic") }),
		},
		Validators: []executor.Validator[note]{func(_ context.Context, n note) ([]executor.Finding, error) {
			switch n.Text {
			case "secret-wrong":
				return []executor.Finding{{Message: "secret-finding"}}, nil
			case "secret-fatal":
				return nil, errors.New("secret-validator")
			}
			return nil, nil
		}},
	}
	return agent
}

func newCallReply(tool, text string) executor.Reply {
	return executortest.Calls(tool, `{"text":"`+text+`"}`)
}

func (agent *instrumentedAgent) findSpan(t *testing.T, name string) tracetest.SpanStub {
	t.Helper()
	spans := agent.spans.GetSpans()
	i := slices.IndexFunc(spans, func(s tracetest.SpanStub) bool { return s.Name == name })
	if i < 0 {
		t.Fatalf("there is no span %q", name)
	}
	return spans[i]
}

func (agent *instrumentedAgent) collectMetrics(t *testing.T) map[string]metricdata.Metrics {
	t.Helper()
	var all metricdata.ResourceMetrics
	if err := agent.metrics.Collect(t.Context(), &all); err != nil {
		t.Fatal(err)
	}
	byName := map[string]metricdata.Metrics{}
	for _, scope := range all.ScopeMetrics {
		for _, m := range scope.Metrics {
			byName[m.Name] = m
		}
	}
	return byName
}

func encodeAttributes(attributes ...attribute.KeyValue) string {
	return new(attribute.NewSet(attributes...)).Encoded(attribute.DefaultEncoder())
}

func assertEqual[T any](t *testing.T, label string, actual, expected T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("%s (-expected +actual):\n%s", label, diff)
	}
}

var (
	providerAttribute = semconv.GenAIProviderNameKey.String("executortest")
	modelAttribute    = semconv.GenAIRequestModel("script")
)

func setLabels(t *testing.T) []attribute.KeyValue {
	t.Setenv("K_SERVICE", "")
	t.Setenv("CLOUD_RUN_JOB", "nightly")
	t.Setenv("ORDAIN_PRODUCT", "")
	t.Setenv("ORDAIN_TEAM", "docs")
	return []attribute.KeyValue{attribute.String("service_name", "nightly"), attribute.String("product", "unknown"), attribute.String("team", "docs")}
}

func TestSpansFollowTheConventions(t *testing.T) {
	labels := setLabels(t)
	synctest.Test(t, func(t *testing.T) {
		first := newCallReply("echo", "a")
		first.Calls[0].ID, first.ID, first.Model, first.Reason, first.Usage = "c1", "r1", "script-2", "tool_use", executor.Usage{Input: 7, Output: 3}
		agent := newInstrumentedAgent(t, &slowModel{Script: executortest.Script{first, newCallReply("submit_result", "b")}})
		if _, err := executor.Run(t.Context(), agent.Config, "go"); err != nil {
			t.Fatal(err)
		}

		run, tool, spans := agent.findSpan(t, "invoke_agent scribe"), agent.findSpan(t, "execute_tool echo"), agent.spans.GetSpans()
		var outline []string
		for _, span := range spans {
			parent := map[trace.SpanID]string{run.SpanContext.SpanID(): "run", tool.SpanContext.SpanID(): "tool", {}: "nothing"}[span.Parent.SpanID()]
			outline = append(outline, fmt.Sprintf("%s: %s, in %s, %s, %s", span.Name, span.SpanKind, parent, span.EndTime.Sub(span.StartTime), span.Status.Code))
		}
		assertEqual(t, "spans", outline, []string{
			"inside: internal, in tool, 1m0s, Unset",
			"execute_tool echo: internal, in run, 1m0s, Unset",
			"chat script: client, in run, 1s, Unset",
			"execute_tool submit_result: internal, in run, 0s, Unset",
			"chat script: client, in run, 1s, Unset",
			"invoke_agent scribe: internal, in nothing, 1m2s, Unset",
		})
		assertEqual(t, "run", encodeAttributes(run.Attributes...), encodeAttributes(append(labels, semconv.GenAIOperationNameInvokeAgent, semconv.GenAIAgentName("scribe"), providerAttribute, modelAttribute)...))
		assertEqual(t, "tool", encodeAttributes(tool.Attributes...), encodeAttributes(semconv.GenAIOperationNameExecuteTool, semconv.GenAIToolName("echo"), semconv.GenAIToolType("function"), semconv.GenAIToolCallID("c1")))
		assertEqual(t, "chat", encodeAttributes(spans[2].Attributes...), encodeAttributes(semconv.GenAIOperationNameChat, providerAttribute, modelAttribute, attribute.Int("ordain.turn", 0),
			semconv.GenAIResponseID("r1"), semconv.GenAIResponseModel("script-2"), semconv.GenAIResponseFinishReasons("tool_use"),
			semconv.GenAIUsageInputTokens(7), semconv.GenAIUsageOutputTokens(3)))
		assertEqual(t, "chat with no reply metadata", encodeAttributes(spans[4].Attributes...), encodeAttributes(semconv.GenAIOperationNameChat, providerAttribute, modelAttribute, attribute.Int("ordain.turn", 1)))
	})
}

// toolSpanSampler samples only execute_tool spans.
type toolSpanSampler struct{ sdktrace.Sampler }

func (toolSpanSampler) ShouldSample(p sdktrace.SamplingParameters) sdktrace.SamplingResult {
	if slices.Contains(p.Attributes, semconv.GenAIOperationNameExecuteTool) {
		return sdktrace.SamplingResult{Decision: sdktrace.RecordAndSample}
	}
	return sdktrace.SamplingResult{Decision: sdktrace.Drop}
}

func TestSamplerReceivesOperationName(t *testing.T) {
	agent := newInstrumentedAgent(t, executortest.Script{newCallReply("submit_result", "a")}, sdktrace.WithSampler(toolSpanSampler{sdktrace.NeverSample()}))
	if _, err := executor.Run(t.Context(), agent.Config, "go"); err != nil {
		t.Fatal(err)
	}
	if spans := agent.spans.GetSpans(); len(spans) != 1 || spans[0].Name != "execute_tool submit_result" {
		t.Errorf("got %v", spans)
	}
}

func summarizeDataPoints[N int64 | float64](m metricdata.Metrics) map[string]string {
	all := map[string]string{}
	switch data := m.Data.(type) {
	case metricdata.Histogram[N]:
		for _, p := range data.DataPoints {
			all[encodeAttributes(p.Attributes.ToSlice()...)] = fmt.Sprintf("%d with sum %v%s, buckets %v to %v", p.Count, p.Sum, m.Unit, p.Bounds[0], p.Bounds[len(p.Bounds)-1])
		}
	case metricdata.Sum[N]:
		for _, p := range data.DataPoints {
			all[encodeAttributes(p.Attributes.ToSlice()...)] = fmt.Sprint(p.Value)
		}
	}
	return all
}

func TestMetricsFollowTheConventions(t *testing.T) {
	common := append(setLabels(t), providerAttribute, modelAttribute, attribute.String("tenant", "t1"), attribute.String("team", "given"), semconv.GenAIOperationNameKey.String("label"))
	encodeWithCommon := func(more ...attribute.KeyValue) string { return encodeAttributes(slices.Concat(common, more)...) }
	synctest.Test(t, func(t *testing.T) {
		script := executortest.Script{newCallReply("submit_result", "secret-wrong"), newCallReply("submit_result", "secret-wrong"), newCallReply("submit_result", "a")}
		script[0].Usage, script[2].Usage = executor.Usage{Input: 10, Output: 1}, executor.Usage{Input: 20, Output: 2}
		agent := newInstrumentedAgent(t, &slowModel{script, []error{&executor.RetryError{Err: errors.New("busy")}}})
		agent.Telemetry.Labels = map[string]string{"tenant": "t1", "team": "given", "gen_ai.operation.name": "label"}
		if _, err := executor.Run(t.Context(), agent.Config, "go"); err != nil {
			t.Fatal(err)
		}

		metrics, chat := agent.collectMetrics(t), semconv.GenAIOperationNameChat
		tokens, duration := genaiconv.ClientTokenUsage{}, genaiconv.ClientOperationDuration{}
		assertEqual(t, "tokens", summarizeDataPoints[int64](metrics[tokens.Name()]), map[string]string{
			encodeWithCommon(chat, semconv.GenAITokenTypeInput):  "2 with sum 30" + tokens.Unit() + ", buckets 1 to 6.7108864e+07",
			encodeWithCommon(chat, semconv.GenAITokenTypeOutput): "2 with sum 3" + tokens.Unit() + ", buckets 1 to 6.7108864e+07",
		})
		assertEqual(t, "durations", summarizeDataPoints[float64](metrics[duration.Name()]), map[string]string{
			encodeWithCommon(chat): "3 with sum 3" + duration.Unit() + ", buckets 0.01 to 81.92",
			encodeWithCommon(chat, semconv.ErrorTypeKey.String("*executor.RetryError")): "1 with sum 1" + duration.Unit() + ", buckets 0.01 to 81.92",
		})
		assertEqual(t, "submissions", summarizeDataPoints[int64](metrics["ordain.executor.submissions"]), map[string]string{
			encodeWithCommon(attribute.Bool("ordain.submission.accepted", false)): "2",
			encodeWithCommon(attribute.Bool("ordain.submission.accepted", true)):  "1",
		})
	})
}

func TestContentIsOmittedUnlessEnabled(t *testing.T) {
	for _, content := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			agent := newInstrumentedAgent(t, &slowModel{executortest.Script{
				newCallReply("echo", "secret-a"), newCallReply("fail", "secret-b"), newCallReply("crash", "secret-c"), newCallReply("secret-tool", "secret"), {Text: "secret-text"},
				executortest.Calls("echo", `{"secret-key":1}`), newCallReply("submit_result", "secret-wrong"), newCallReply("submit_result", "secret-right"),
			}, []error{&executor.RetryError{Err: errors.New("secret-busy")}}})
			agent.Telemetry.Content = content
			if _, err := executor.Run(t.Context(), agent.Config, "secret-prompt"); err != nil {
				t.Fatal(err)
			}
			agent.Model = executortest.Script{newCallReply("submit_result", "secret-fatal")}
			if _, err := executor.Run(t.Context(), agent.Config, "secret-prompt"); err == nil {
				t.Fatal("the validator's error was lost")
			}

			var spanText string
			for _, span := range agent.spans.GetSpans() {
				spanText += fmt.Sprintln(span.Name, span.Status.Description)
				attributes := span.Attributes
				for _, event := range span.Events {
					attributes = slices.Concat(attributes, event.Attributes)
				}
				for _, a := range attributes {
					spanText += fmt.Sprintf("%s=%v\n", a.Key, a.Value.AsInterface())
				}
			}
			metricsJSON, err := json.Marshal(agent.collectMetrics(t))
			if rest := string(metricsJSON) + agent.log.String(); err != nil || strings.Contains(rest, "secret") {
				t.Errorf("metrics and logs have content (%v):\n%s", err, rest)
			}
			if !utf8.ValidString(spanText) || strings.Contains(spanText, "secret") != content {
				t.Errorf("with Content %v, the spans have:\n%s", content, spanText)
			}
			for _, expected := range []string{
				string(semconv.GenAIInputMessagesKey) + `=[{"role":"user","parts":[{"type":"text","content":"secret-prompt"}]}]`,
				string(semconv.GenAIToolCallArgumentsKey) + `={"text":"secret-a"}`, string(semconv.GenAIToolCallResultKey) + "=secret-a-result",
				`ordain.result={"text":"secret-right"}`, "secret-b-error", "secret-c-panic", "secret-key", "secret-finding", "secret-busy", "secret-validator",
			} {
				if content && !strings.Contains(spanText, expected) {
					t.Errorf("the spans lack %s", expected)
				}
			}
		})
	}
}

func (agent *instrumentedAgent) listFailedSpans() (failed []string) {
	for _, span := range agent.spans.GetSpans() {
		errorType, hasErrorType := new(attribute.NewSet(span.Attributes...)).Value(semconv.ErrorTypeKey)
		if hasErrorType || span.Status.Code == codes.Error {
			failed = append(failed, fmt.Sprintf("%s: %s %s", span.Name, span.Status.Code, errorType.AsString()))
		}
	}
	return failed
}

func TestSuspensionIsNotAnError(t *testing.T) {
	agent := newInstrumentedAgent(t, executortest.Script{executortest.Calls("ask", `{"question":"which?"}`), newCallReply("submit_result", "a")})
	_, err := executor.Run(t.Context(), agent.Config, "go")
	suspension, suspended := errors.AsType[*executor.Suspension](err)
	if !suspended {
		t.Fatal(err)
	}
	if run := agent.findSpan(t, "invoke_agent scribe"); !slices.Contains(run.Attributes, attribute.Bool("ordain.suspended", true)) {
		t.Errorf("the run has %s", encodeAttributes(run.Attributes...))
	}
	assertEqual(t, "failures before the answer", agent.listFailedSpans(), nil)

	agent.spans.Reset()
	if _, err := executor.Resume(t.Context(), agent.Config, suspension.Checkpoint, "that"); err != nil {
		t.Fatal(err)
	}
	if chat := agent.findSpan(t, "chat script"); !slices.Contains(chat.Attributes, attribute.Int("ordain.turn", 1)) {
		t.Errorf("the resumed turn has %s", encodeAttributes(chat.Attributes...))
	}
	assertEqual(t, "failures after it", agent.listFailedSpans(), nil)
}

func TestFailedSpansHaveErrorType(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		agent := newInstrumentedAgent(t, executortest.Script{newCallReply("crash", "a"), newCallReply("echo", "a")})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := executor.Run(ctx, agent.Config, "go"); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
		assertEqual(t, "failures", agent.listFailedSpans(), []string{
			"execute_tool crash: Error *executor.PanicError", "chat script: Error timeout", "invoke_agent scribe: Error timeout",
		})
	})
}

func TestStalledRunHasErrorType(t *testing.T) {
	agent := newInstrumentedAgent(t, executortest.Script{{}})
	agent.MaxStalledTurns = 1
	if _, err := executor.Run(t.Context(), agent.Config, "go"); !errors.Is(err, executor.ErrNoProgress) {
		t.Fatal(err)
	}
	assertEqual(t, "failures", agent.listFailedSpans(), []string{"chat script: Error no_progress", "invoke_agent scribe: Error no_progress"})
}
