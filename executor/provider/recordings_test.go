package provider_test

import (
	"encoding/json/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/ordain-go/ordain/executor"
)

const recordingDirectory = "../../../shared/cases/provider-recordings"

func readRecording(t *testing.T, name string) []byte {
	data, err := os.ReadFile(filepath.Join(recordingDirectory, name))
	if os.IsNotExist(err) {
		t.Skipf("the recorded traffic is not at %s", recordingDirectory)
	} else if err != nil {
		t.Fatal(err)
	}
	return data
}

// A recordingFormat describes a provider's recordings. Its strings are paths.
type recordingFormat struct {
	backend
	results string // in a request
	tokens  string // in a response: counts that sum to the total
}

var recordingFormats = map[string]recordingFormat{
	"anthropic":        {claudeBackend, "messages.2.content.#.content.0.text", "[usage.input_tokens,usage.output_tokens]"},
	"openai_chat":      {chatBackend, `messages.#(role=="tool")#.content`, "usage.total_tokens"},
	"openai_responses": {responsesBackend, `input.#(type=="function_call_output")#.output`, "usage.total_tokens"},
	"gemini":           {geminiBackend, "contents.2.parts.#.functionResponse.response.result", "usageMetadata.totalTokenCount"},
}

func TestRecordings(t *testing.T) {
	readRecording(t, "SOURCES")
	files, err := filepath.Glob(recordingDirectory + "/*.json")
	if err != nil || len(files) == 0 {
		t.Fatalf("no recordings: %v", err)
	}
	for _, file := range files {
		name := filepath.Base(file)
		t.Run(name, func(t *testing.T) {
			for prefix, f := range recordingFormats {
				if strings.HasPrefix(name, prefix) {
					f.replayExchanges(t, gjson.ParseBytes(readRecording(t, name)).Array(), strings.Contains(name, "max_tokens"))
					return
				}
			}
			t.Error("the file name has no known provider prefix")
		})
	}
}

func (f recordingFormat) replayExchanges(t *testing.T, exchanges []gjson.Result, truncated bool) {
	messages := []executor.Message{{Role: executor.RoleUser, Text: prompt}}
	for i, exchange := range exchanges {
		body := exchange.Get("response_body").Str
		s := f.startServer(t, f.newReplyHandler(body))
		var deltas deltaRecorder
		reply, err := f.newModel(s.url).Generate(t.Context(), &executor.Request{Messages: messages, OnDelta: deltas.addDelta})
		hasThinking := regexp.MustCompile(`"type": ?"(thinking|summary_text)"|"thought": true`).MatchString(body)
		if deltas.text != reply.Text || (deltas.thinking != "") != hasThinking {
			t.Errorf("exchange %d: got the deltas %+v for the text %q", i, deltas, reply.Text)
		}
		if err != nil || (reply.Stop == executor.StopMaxTokens) != truncated || reply.Stop == executor.StopRefused || reply.ID == "" || reply.Model == "" {
			t.Fatalf("exchange %d: got %+v, %v", i, reply, err)
		}
		if i > 0 {
			f.assertRequestMatches(t, exchanges[i-1], exchange, s.listRequests()[0])
		}
		if expected := f.sumTokens(body); reply.Usage.Input+reply.Usage.Output != expected || reply.Usage.Output == 0 {
			t.Errorf("exchange %d: got %+v, expected a total of %d", i, reply.Usage, expected)
		}

		next := executor.Message{Role: executor.RoleUser, Text: "Go on."}
		if i+1 < len(exchanges) {
			results := gjson.Get(exchanges[i+1].Get("request_body").Str, f.results).Array()
			if len(results) != len(reply.Calls) || len(results) == 0 {
				t.Fatalf("got the calls %v for the results %v", reply.Calls, results)
			}
			next = executor.Message{Role: executor.RoleTool}
			for j, call := range reply.Calls {
				next.Results = append(next.Results, executor.ToolResult{ID: call.ID, Name: call.Name, Content: results[j].Str})
			}
		} else if len(reply.Calls) > 0 || reply.Text == "" && !truncated {
			t.Errorf("the last reply is %+v", reply)
		}
		messages = roundTripMessages(t, append(messages, executor.Message{Role: executor.RoleModel, Text: reply.Text, Calls: reply.Calls, Native: reply.Native}, next))
	}
	// The server checks that the last reply can be sent back too.
	if _, err := f.newModel(f.serveFixtures(t, "submit").url).Generate(t.Context(), &executor.Request{Messages: messages}); err != nil {
		t.Error(err)
	}
}

func (f recordingFormat) sumTokens(body string) (total int64) {
	if _, delta, streamed := strings.Cut(body, "event: message_delta\ndata: "); streamed {
		body = delta
	}
	for _, count := range gjson.Get(body, f.tokens).Array() {
		total += count.Int()
	}
	return total
}

// assertRequestMatches checks what follows the prompt against what the recorded client sent.
// Where that client altered a reply, it checks against the reply itself.
func (f recordingFormat) assertRequestMatches(t *testing.T, previous, exchange, sent gjson.Result) {
	listAfterPrompt := func(request gjson.Result) []gjson.Result {
		all := request.Get(f.conversation).Array()
		return all[1+slices.IndexFunc(all, func(m gjson.Result) bool { return m.Get("role").Str == "user" }):]
	}
	expected, actual := joinArray(listAfterPrompt(gjson.Parse(exchange.Get("request_body").Str))), joinArray(listAfterPrompt(sent))
	reply := gjson.Parse(previous.Get("response_body").Str)
	var omittedKeys []string // by the recorded client
	switch f.name {
	case "claude":
		omittedKeys = []string{"caller", "cache_control"}
	case "responses":
		output := reply.Get("output").Array()
		assertEqualJSON(t, joinArray(output), joinArray(listAfterPrompt(sent)[:len(output)]))
		actual, omittedKeys = gjson.Get(actual, `#(type!="reasoning")#`).Raw, []string{"id", "status"}
	case "gemini":
		expected = strings.ReplaceAll(expected, `"response":{"result":`, `"response":{"output":`)
		if !reply.Get("candidates.0.content.parts.#(functionCall).functionCall.id").Exists() {
			omittedKeys = []string{"id"} // the recorded client generated these
		}
		assertEqualJSON(t, reply.Get("candidates.0.content").Raw, gjson.Get(actual, "0").Raw)
		actual, _ = sjson.SetRaw(actual, "0.parts", gjson.Get(actual, "0.parts.#(thought==~false)#").Raw) // the recorded client omitted thought summaries
	}
	assertEqualJSON(t, expected, actual, omittedKeys...)
}

func roundTripMessages(t *testing.T, messages []executor.Message) (copied []executor.Message) {
	data, err := json.Marshal(messages)
	if err == nil {
		err = json.Unmarshal(data, &copied)
	}
	if err != nil {
		t.Fatal(err)
	}
	return copied
}

func TestRecordedTruncatedCall(t *testing.T) {
	b := claudeBackend
	s := b.startServer(t, b.newReplyHandler(string(readRecording(t, "anthropic_truncated_tool_call.sse"))), b.newReplyHandler(b.loadFixture(t, "submit")))
	a := newAgent(b.newModel(s.url))
	a.Tools[0].Name = "make_file"
	messages := a.assertRunSucceeds(t, 0).Messages
	if call, result := messages[1].Calls[0], messages[2].Results[0]; !strings.HasSuffix(call.Args, "Filing taxes") || !strings.Contains(result.Content, "cut off") {
		t.Errorf("got %+v and %+v", call, result)
	}
	assertEqualJSON(t, "{}", s.listRequests()[1].Get("messages.1.content.1.input").Raw)
}
