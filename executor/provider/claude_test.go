package provider_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/provider/claude"
)

type claudeParams = anthropic.MessageNewParams

func TestClaudeFatalStopReasons(t *testing.T) {
	for fixture, expected := range map[string]struct {
		err    error
		suffix string
	}{
		"context_window": {executor.ErrContextWindow, "(model_context_window_exceeded)"},
		"refusal":        {executor.ErrRefused, "(refusal, category cyber)"},
	} {
		a := newAgent(claudeBackend.newModel(claudeBackend.serveFixtures(t, fixture).url))
		if _, err := executor.Run(t.Context(), a.Config, prompt); !errors.Is(err, expected.err) || !strings.HasSuffix(err.Error(), expected.suffix) || a.toolCallCount.Load() != 0 {
			t.Errorf("%s: got %v after %d tool calls", fixture, err, a.toolCallCount.Load())
		}
	}
}

func TestClaudePausedReplyIsSentBackUnchanged(t *testing.T) {
	s := claudeBackend.serveFixtures(t, "paused", "continued", "text", "submit")
	newAgent(claudeBackend.newModel(s.url)).assertRunSucceeds(t, 1)
	requests, paused := s.listRequests(), gjson.Get(claudeBackend.loadFixture(t, "paused"), "{role,content}").Raw
	assertEqualJSON(t, `["user","assistant"]`, requests[1].Get("messages.#.role").Raw)
	assertEqualJSON(t, paused, requests[1].Get("messages.1").Raw)
	assertEqualJSON(t, paused, requests[3].Get("messages.1").Raw)
}

func TestClaudeServerCallIsOmittedIfItsContinuationIsDiscarded(t *testing.T) {
	s := claudeBackend.serveFixtures(t, "paused", "off_schema", "submit")
	newAgent(claudeBackend.newModel(s.url)).assertRunSucceeds(t, 0)
	assertEqualJSON(t, `["text"]`, s.listRequests()[2].Get("messages.1.content.#.type").Raw)
}

func TestClaudeContainerIDIsSentBack(t *testing.T) {
	sharedSkills := &anthropic.ContainerParams{Skills: []anthropic.SkillParams{}}
	for name, test := range map[string]struct {
		expiryYear string
		container  anthropic.MessageCreateParamsContainerUnion
		expected   string
	}{
		"default":     {expiryYear: "2999", expected: `["container_1"]`},
		"expired":     {expiryYear: "2001", expected: `[]`},
		"with skills": {"2999", anthropic.MessageCreateParamsContainerUnion{OfContainers: sharedSkills}, `[{"id":"container_1","skills":[]}]`},
		"caller's ID": {"2999", anthropic.MessageCreateParamsContainerUnion{OfString: anthropic.String("mine")}, `["mine"]`},
	} {
		t.Run(name, func(t *testing.T) {
			b := claudeBackend
			s := b.startServer(t, b.newReplyHandler(strings.Replace(b.loadFixture(t, "container"), "2999", test.expiryYear, 1)),
				b.newReplyHandler(b.loadFixture(t, "calls")), b.newReplyHandler(b.loadFixture(t, "submit")))
			a := newAgent(claude.New(newClaudeClient(s.url), "m", func(p *claudeParams) { p.Container = test.container }))
			result, _ := executor.Run(t.Context(), a.Config, prompt) // Resume fails unless this suspends
			result.Checkpoint.Messages = roundTripMessages(t, result.Checkpoint.Messages)
			if _, err := executor.Resume(t.Context(), a.Config, result.Checkpoint, "That one."); err != nil || sharedSkills.ID.Valid() {
				t.Fatalf("got %v, and the caller's ContainerParams has the ID %q", err, sharedSkills.ID.Value)
			}
			for _, request := range s.listRequests()[1:] {
				assertEqualJSON(t, test.expected, request.Get("[container]").Raw)
			}
		})
	}
}

// listBreakpoints returns the path of each object in value that has cache_control.
func listBreakpoints(value gjson.Result, path string) (paths []string) {
	if value.Get("cache_control").Exists() {
		paths = append(paths, path)
	}
	if value.IsObject() || value.IsArray() {
		for key, child := range value.ForEach {
			paths = append(paths, listBreakpoints(child, path+"."+key.String())...)
		}
	}
	return paths
}

func TestClaudeCacheBreakpoints(t *testing.T) {
	hourly := anthropic.CacheControlEphemeralParam{TTL: "1h"}
	for name, test := range map[string]struct {
		system, secondReply string
		configure           func(*claudeParams)
		expected            string
	}{
		"default":          {"Be brief.", "repeated_ids", func(*claudeParams) {}, "$.messages.2.content.1 $.messages.4.content.1 $.system.0"},
		"no system prompt": {"", "text", func(*claudeParams) {}, "$.messages.2.content.1 $.messages.4.content.0 $.tools.2"},
		"called from code": {"Be brief.", "called_from_code", func(*claudeParams) {}, "$.messages.0.content.0 $.messages.2.content.1 $.system.0"},
		"top level":        {"Be brief.", "text", func(p *claudeParams) { p.CacheControl = hourly }, "$"},
		"caller's":         {"Be brief.", "text", func(p *claudeParams) { p.Tools[0].OfTool.CacheControl = hourly }, "$.tools.0"},
		"disabled":         {"Be brief.", "text", func(p *claudeParams) { p.CacheControl = param.NullStruct[anthropic.CacheControlEphemeralParam]() }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := claudeBackend.serveFixtures(t, "repeated_ids", test.secondReply, "submit")
			a := newAgent(claude.New(newClaudeClient(s.url), "m", test.configure))
			a.System = test.system
			if _, err := executor.Run(t.Context(), a.Config, prompt); err != nil {
				t.Fatal(err)
			}
			if actual := strings.Join(slices.Sorted(slices.Values(listBreakpoints(s.listRequests()[2], "$"))), " "); actual != test.expected {
				t.Errorf("got %q, expected %q", actual, test.expected)
			}
		})
	}
}

// A spanNameRecorder is a tracer provider that records the names of spans.
type spanNameRecorder struct {
	noop.TracerProvider
	names *[]string
}

type recordingTracer struct {
	noop.Tracer
	names *[]string
}

func (r spanNameRecorder) Tracer(string, ...trace.TracerOption) trace.Tracer {
	return recordingTracer{names: r.names}
}

func (r recordingTracer) Start(ctx context.Context, name string, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	*r.names = append(*r.names, name)
	return r.Tracer.Start(ctx, name, options...)
}

func TestClaudeSDKAddsNoSpanAndPropagatesTraceContext(t *testing.T) {
	otel.SetTextMapPropagator(propagation.TraceContext{})
	defer otel.SetTextMapPropagator(propagation.NewCompositeTextMapPropagator())
	parent := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{2}})
	s := claudeBackend.startServer(t, func(w http.ResponseWriter, r *http.Request) {
		if header := r.Header.Get("Traceparent"); !strings.Contains(header, parent.SpanID().String()) {
			t.Errorf("got traceparent %q, expected the span %s", header, parent.SpanID())
		}
		claudeBackend.newReplyHandler(claudeBackend.loadFixture(t, "submit"))(w, r)
	})
	var names []string
	tracers := spanNameRecorder{names: &names}
	a := newAgent(claude.New(anthropic.NewClient(append(newClaudeClient(s.url).Options, option.WithoutEnvironmentDefaults(), option.WithTracerProvider(tracers))...), "m"))
	a.Telemetry.Tracers = tracers
	_, err := executor.Run(trace.ContextWithSpanContext(t.Context(), parent), a.Config, prompt)
	if expected := []string{"invoke_agent", "chat m", "execute_tool submit_result"}; err != nil || !slices.Equal(names, expected) {
		t.Errorf("got the spans %q and %v, expected %q", names, err, expected)
	}
}
