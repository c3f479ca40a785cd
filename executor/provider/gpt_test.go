package provider_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ordain-go/ordain/executor"
)

var openAIBackends = []backend{chatBackend, responsesBackend}

func TestOpenAIContentFilterErrorIsRefusal(t *testing.T) {
	for _, b := range openAIBackends {
		reply, err := generateReply(t.Context(), b.newModel(b.startServer(t, newHandler(400, b.loadFixture(t, "policy"))).url))
		if err != nil || reply.Stop != executor.StopRefused {
			t.Errorf("%s: got %+v, %v", b.name, reply, err)
		}
	}
}

func TestOpenAIAcceptsNonStreamingServer(t *testing.T) {
	for _, b := range openAIBackends {
		reply := newHandler(200, b.loadFixture(t, "submit"))
		newAgent(b.newModel(b.startServer(t, reply).url)).assertRunSucceeds(t, 0)

		for _, rejection := range []http.HandlerFunc{
			newHandler(400, `{"error":{"type":"invalid_request_error","param":"stream","code":"unsupported_value"}}`),
			newHandler(422, `{"detail":[{"type":"extra_forbidden","loc":["body","stream_options"]}]}`),
		} {
			s := b.startServer(t, rejection, reply)
			newAgent(b.newModel(s.url)).assertRunSucceeds(t, 0)
			assertEqualJSON(t, `{"model":"m"}`, s.listRequests()[1].Get("{model,stream,stream_options}").Raw)
		}
	}
}

func TestChatFinishReasonError(t *testing.T) {
	for _, test := range []struct {
		errorMember, errorType string
		delay                  time.Duration
	}{
		{``, "finish_reason_error", 0},
		{`,"error":{"code":502,"message":"secret-prompt"}`, "502", 0},
		{`,"error":{"code":400,"message":"secret-prompt"}`, "400", noRetry},
	} {
		body := `{"choices":[{"finish_reason":"error","message":{"content":"Par"}` + test.errorMember + `}]}`
		for _, handler := range []http.HandlerFunc{chatBackend.newReplyHandler(body), newHandler(200, body)} {
			err := chatBackend.assertRequestFails(t, chatBackend.startServer(t, handler).url, test.delay)
			if assertErrorType(t, err, test.errorType); !strings.Contains(err.Error(), test.errorType) {
				t.Errorf("got %v, expected the code %s", err, test.errorType)
			}
		}
	}
}

func TestChatStreamVariants(t *testing.T) {
	const twoCalls = `{"tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}},{"id":"b","function":{"name":"f","arguments":"{}"}}]}`
	for name, test := range map[string]struct {
		deltas   []string
		expected string
	}{
		"interleaved calls": {[]string{
			`{"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":"{"}},{"index":1,"id":"b","function":{"name":"f","arguments":"{"}}]}`,
			`{"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":"}"}}]}`,
			`{"tool_calls":[{"index":1,"id":null,"function":{"name":"","arguments":"}"}}]}`,
		}, twoCalls},
		"one index": {[]string{
			`{"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":"{}"}}]}`,
			`{"tool_calls":[{"index":0,"id":"b","function":{"name":"f","arguments":"{}"}}]}`,
		}, twoCalls},
		"no index": {[]string{
			`{"tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}},{"id":"b","function":{"name":"f","arguments":"{"}}]}`,
			`{"tool_calls":[{"function":{"arguments":"}"}}]}`,
		}, twoCalls},
		"reasoning": {[]string{
			`{"role":"assistant","content":"ha","reasoning_details":[{"index":0,"type":"text","format":"v1","text":"a"}]}`,
			`{"role":"assistant","content":"ha","reasoning_details":[{"index":0,"type":"text","format":"v1","text":"a","signature":"c2ln"}]}`,
			`{"role":"assistant","content":null,"reasoning_details":[{"index":0,"type":"encrypted","data":"cmVk"}]}`,
		}, `{"role":"assistant","content":"haha","reasoning_details":[{"index":0,"type":"text","format":"v1","text":"aa","signature":"c2ln"},{"index":0,"type":"encrypted","data":"cmVk"}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			chunks := []string{`{"id":"","choices":[],"error":null}`, `{"choices":[{"index":1,"delta":{"content":"another choice"}}]}`}
			for _, delta := range test.deltas {
				chunks = append(chunks, `{"id":"r1","choices":[{"delta":`+delta+`}]}`)
			}
			s := chatBackend.startServer(t, newStreamHandler(": keep-alive\n\n"+encodeDataEvents(append(chunks, "[DONE]")...)))
			reply, err := generateReply(t.Context(), chatBackend.newModel(s.url))
			if err != nil || reply.ID != "r1" || len(reply.Calls) != len(gjson.Get(test.expected, "tool_calls").Array()) {
				t.Fatalf("got %+v, %v", reply, err)
			}
			assertEqualJSON(t, test.expected, string(reply.Native))
		})
	}
}
