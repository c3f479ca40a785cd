package provider_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/ordain-go/ordain/executor"
)

type deltaRecorder struct {
	text, thinking string
	count          int
}

func (r *deltaRecorder) addDelta(delta executor.Delta) {
	if r.count++; delta.Thinking {
		r.thinking += delta.Text
	} else {
		r.text += delta.Text
	}
}

func generateWithDeltas(t *testing.T, model executor.Model, onDelta func(executor.Delta)) (executor.Reply, error) {
	return model.Generate(t.Context(), &executor.Request{Messages: []executor.Message{{Role: executor.RoleUser, Text: prompt}}, OnDelta: onDelta})
}

// The server sends the rest of the stream only once the first text has been emitted.
func TestDeltasArriveBeforeTheStreamEnds(t *testing.T) {
	forEachBackend(t, func(t *testing.T, b backend) {
		stream, textEmitted := b.convertToStream(b.loadFixture(t, "calls")), make(chan struct{})
		split := strings.Index(stream, `"Looking"`)
		split += strings.Index(stream[split:], "data:")
		s := b.startServer(t, func(w http.ResponseWriter, r *http.Request) {
			newStreamHandler(stream[:split])(w, r)
			w.(http.Flusher).Flush()
			select {
			case <-textEmitted:
				fmt.Fprint(w, stream[split:])
			case <-r.Context().Done():
			}
		})
		var deltas deltaRecorder
		_, err := generateWithDeltas(t, b.newModel(s.url), func(delta executor.Delta) {
			if deltas.addDelta(delta); delta.Text == "Looking" {
				close(textEmitted)
			}
		})
		if expected := (deltaRecorder{"Looking.", "Is <a> & b? é", 4}); err != nil || deltas != expected {
			t.Errorf("got %+v, %v, expected %+v", deltas, err, expected)
		}
	})
}

func TestUsageSeparatesCacheAndReasoning(t *testing.T) {
	paths := map[string][2]string{
		"claude":    {"usage.output_tokens_details.thinking_tokens", "30"},
		"chat":      {"usage.prompt_tokens_details.cache_write_tokens", "20"},
		"responses": {"usage.input_tokens_details.cache_write_tokens", "20"},
		"gemini":    {"usageMetadata.thoughtsTokenCount", "30"},
	}
	forEachBackend(t, func(t *testing.T, b backend) {
		expected := executor.Usage{Input: 100, Output: 50, CacheRead: 70, CacheWrite: 20, Reasoning: 30}
		if b.name == "gemini" {
			expected.CacheWrite = 0
		}
		s := b.startServer(t, b.newReplyHandler(setField(b.loadFixture(t, "calls"), paths[b.name][0], paths[b.name][1])))
		if reply, err := generateReply(t.Context(), b.newModel(s.url)); err != nil || reply.Usage != expected {
			t.Errorf("got %+v, %v, expected %+v", reply.Usage, err, expected)
		}
	})
}

// assertNoCutGivesShortReply cuts stream after each line, and at points between, cleanly and by dropping the connection.
func (b backend) assertNoCutGivesShortReply(t *testing.T, stream string) {
	handlers := []http.HandlerFunc{newStreamHandler(stream)}
	for size := range len(stream) {
		if size%97 == 0 || stream[size-1] == '\n' {
			handlers = append(handlers, newStreamHandler(stream[:size]), func(w http.ResponseWriter, r *http.Request) {
				newStreamHandler(stream[:size])(w, r)
				w.(http.Flusher).Flush()
				abortConnection(w, r)
			})
		}
	}
	model := b.newModel(b.startServer(t, handlers...).url)
	whole, err := generateReply(t.Context(), model)
	if err != nil {
		t.Fatal(err)
	}
	for i := range handlers[1:] {
		reply, err := generateReply(t.Context(), model)
		if _, retryable := errors.AsType[*executor.RetryError](err); retryable {
			continue
		}
		if b.name == "chat" {
			reply.Usage = whole.Usage // it follows the finish reason, and compatible servers may omit it
		}
		if diff := cmp.Diff(whole, reply); err != nil || diff != "" {
			t.Fatalf("cut %d: got the error %v, and (-whole +cut):\n%s", i, err, diff)
		}
	}
}

func TestCutStreamIsRetryable(t *testing.T) {
	forEachBackend(t, func(t *testing.T, b backend) {
		b.assertNoCutGivesShortReply(t, b.convertToStream(b.loadFixture(t, "calls")))
	})
}

func TestCutRecordedStreamIsRetryable(t *testing.T) {
	claudeBackend.assertNoCutGivesShortReply(t, gjson.GetBytes(readRecording(t, "anthropic_thinking_stream.json"), "0.response_body").Str)
}

func TestServerThatDoesNotStreamEmitsOneDelta(t *testing.T) {
	for _, b := range openAIBackends {
		var deltas deltaRecorder
		_, err := generateWithDeltas(t, b.newModel(b.startServer(t, newHandler(http.StatusOK, b.loadFixture(t, "calls"))).url), deltas.addDelta)
		if err != nil || deltas.text != "Looking." {
			t.Errorf("%s: got %+v, %v", b.name, deltas, err)
		}
	}
}

func TestResponsesTerminalEventWithoutOutputUsesFinishedItems(t *testing.T) {
	b := responsesBackend
	stream, _, _ := strings.Cut(b.convertToStream(b.loadFixture(t, "calls")), `data: {"type":"response.completed"`)
	stream += encodeDataEvents(`{"type":"response.completed","response":{"status":"completed","output":null}}`)
	if reply, err := generateReply(t.Context(), b.newModel(b.startServer(t, newStreamHandler(stream)).url)); err != nil || reply.Text != "Looking." || len(reply.Calls) != 3 {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestGeminiSignedPartIsNotMerged(t *testing.T) {
	const parts = `[{"text":"A long thought.","thought":true},{"text":"A long answer."},{"text":"","thoughtSignature":"c2ln"},{"text":"More."}]`
	b := geminiBackend
	reply, err := generateReply(t.Context(), b.newModel(b.startServer(t, b.newReplyHandler(setField(b.loadFixture(t, "text"), "candidates.0.content.parts", parts))).url))
	if err != nil || reply.Text != "A long answer.More." {
		t.Fatalf("got %+v, %v", reply, err)
	}
	assertEqualJSON(t, parts, string(reply.Native))
}

// The server validates each request, including the summary's, which has no tools.
func TestConversationRecoversFromACutStreamAndAFullContextWindow(t *testing.T) {
	forEachBackend(t, func(t *testing.T, b backend) {
		text := b.newReplyHandler(b.loadFixture(t, "text"))
		tooLong := newHandler(http.StatusBadRequest, `{"error":{"message":"prompt is too long"}}`)
		s := b.startServer(t, truncateResponse(text, true), b.newReplyHandler(b.loadFixture(t, "silent_call")), text, tooLong, text, text)
		a := newAgent(b.newModel(s.url))
		var kinds []executor.EventKind
		config := executor.Config[string]{
			Model: a.Model, Tools: a.Tools, Backoff: a.Backoff, Logger: a.Logger, TextResult: true, Compaction: &executor.Compaction{},
			OnEvent: func(event executor.Event) { kinds = append(kinds, event.Kind) },
		}
		first, err := executor.Run(t.Context(), config, prompt, newPNG(1))
		if err != nil {
			t.Fatal(err)
		}
		second, err := executor.ContinueConversation(t.Context(), config, first.Checkpoint, "Again.")
		if err != nil || second.Value == "" || !slices.Contains(kinds, executor.EventRetry) || !slices.Contains(kinds, executor.EventCompaction) {
			t.Errorf("got %q, %v after the events %v", second.Value, err, kinds)
		}
	})
}
