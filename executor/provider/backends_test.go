package provider_test

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	openaioption "github.com/openai/openai-go/v3/option"
	"github.com/tidwall/gjson"
	"google.golang.org/genai"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/provider/claude"
	"github.com/ordain-go/ordain/executor/provider/gemini"
	"github.com/ordain-go/ordain/executor/provider/gpt"
)

const apiKey = "dummy-key"

type backend struct {
	name, path string
	newModel   func(url string) executor.Model
	// validate returns the reason for which the provider would reject a conversation, or "".
	validate func(conversation []gjson.Result) string
	// encodeStream converts a non-streaming response.
	encodeStream func(response gjson.Result) string
	// These are paths in a request.
	conversation, system, schema string
}

var (
	claudeBackend = backend{
		"claude", "/v1/messages", func(url string) executor.Model { return claude.New(newClaudeClient(url), "m") },
		validateClaudeMessages, encodeClaudeStream, "messages", "system.0.text", "tools.0.input_schema",
	}
	chatBackend = backend{
		"chat", "/chat/completions", func(url string) executor.Model { return gpt.NewChat(newOpenAIClient(url), "m") },
		validateChatMessages, encodeChatStream, `messages.#(role!="system")#`, "messages.0.content", "tools.0.function.parameters",
	}
	responsesBackend = backend{
		"responses", "/responses", func(url string) executor.Model { return gpt.NewResponses(newOpenAIClient(url), "m") },
		validateResponsesItems, encodeResponsesStream, "input", "instructions", "tools.0.parameters",
	}
	geminiBackend = backend{
		"gemini", "/models/m:streamGenerateContent", func(url string) executor.Model { return gemini.New(newGeminiClient(url, genai.BackendGeminiAPI), "m") },
		validateGeminiContents, encodeGeminiStream, "contents", "systemInstruction.parts.0.text", "tools.0.functionDeclarations.0.parametersJsonSchema",
	}
	backends = []backend{claudeBackend, chatBackend, responsesBackend, geminiBackend}
)

func forEachBackend(t *testing.T, test func(*testing.T, backend)) {
	for _, b := range backends {
		t.Run(b.name, func(t *testing.T) { test(t, b) })
	}
}

// Every client has SDK retries enabled, so each request count checks that the backend disables them.

func newClaudeClient(url string) anthropic.Client {
	return anthropic.NewClient(anthropicoption.WithoutEnvironmentDefaults(), anthropicoption.WithBaseURL(url), anthropicoption.WithAPIKey(apiKey), anthropicoption.WithMaxRetries(3))
}

func newOpenAIClient(url string) openai.Client {
	return openai.NewClient(openaioption.WithBaseURL(url), openaioption.WithAPIKey(apiKey), openaioption.WithMaxRetries(3), openaioption.WithQuery("key", apiKey))
}

func newGeminiClient(url string, service genai.Backend) *genai.Client {
	options := genai.HTTPOptions{BaseURL: url, RetryOptions: &genai.HTTPRetryOptions{Attempts: new(int32(4))}}
	client, err := genai.NewClient(context.Background(), &genai.ClientConfig{APIKey: apiKey, Backend: service, HTTPOptions: options})
	if err != nil {
		panic(err)
	}
	return client
}

func (b backend) loadFixture(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + b.name + ".json")
	fixture := gjson.GetBytes(data, name)
	if err != nil || !fixture.Exists() {
		t.Fatalf("no fixture %q for %s: %v", name, b.name, err)
	}
	return fixture.Raw
}

// serveFixtures serves the named fixtures in order.
func (b backend) serveFixtures(t *testing.T, names ...string) *server {
	var handlers []http.HandlerFunc
	for _, name := range names {
		handlers = append(handlers, b.newReplyHandler(b.loadFixture(t, name)))
	}
	return b.startServer(t, handlers...)
}

func isBlank(text gjson.Result) bool { return strings.TrimSpace(text.Str) == "" }

func isObjectText(text gjson.Result) bool {
	return gjson.Valid(text.Str) && gjson.Parse(text.Str).IsObject()
}

// noID represents the absent ID of a Gemini call.
const noID = "(none)"

// callPairs holds the IDs of a conversation's calls and results, in order.
type callPairs struct{ calls, results []string }

func (pairs *callPairs) validate() string {
	if !slices.Equal(pairs.calls, pairs.results) || slices.Contains(pairs.calls, "") {
		return "the results do not match the calls"
	}
	ids := slices.DeleteFunc(slices.Sorted(slices.Values(pairs.calls)), func(id string) bool { return id == noID })
	if len(slices.Compact(ids)) != len(ids) {
		return "a call ID is repeated"
	}
	return ""
}

func validateClaudeMessages(messages []gjson.Result) string {
	var pairs callPairs
	pendingServerCalls := 0
	for _, message := range messages {
		blocks := message.Get("content").Array()
		if len(blocks) == 0 || strings.HasSuffix(blocks[len(blocks)-1].Get("type").Str, "thinking") {
			return "a message is empty or ends in thinking"
		}
		for _, block := range blocks {
			switch blockType := block.Get("type").Str; {
			case blockType == "text" && isBlank(block.Get("text")), blockType == "tool_result" && isBlank(block.Get("content.0.text")):
				return "blank text"
			case block.Get("is_error").Bool() && block.Get(`content.#(type!="text")`).Exists():
				return "an error result is not all text"
			case blockType == "thinking" && isBlank(block.Get("signature")):
				return "unsigned thinking"
			case blockType == "tool_use" && !block.Get("input").IsObject():
				return "input is not an object"
			case blockType == "container":
				return "a block has an unknown type"
			case blockType == "text" && message.Get("role").Str == "user" && pendingServerCalls > 0:
				return "a server tool call has no result"
			case blockType == "server_tool_use":
				pendingServerCalls++
			case strings.HasSuffix(blockType, "_tool_result"):
				pendingServerCalls--
			case blockType == "tool_use":
				pairs.calls = append(pairs.calls, block.Get("id").Str)
			case blockType == "tool_result":
				pairs.results = append(pairs.results, block.Get("tool_use_id").Str)
			}
		}
	}
	return pairs.validate()
}

func validateChatMessages(messages []gjson.Result) string {
	var pairs callPairs
	for _, message := range messages {
		calls := message.Get("tool_calls")
		if len(calls.Array()) == 0 && (calls.Exists() || !message.Get("content").IsArray() && isBlank(message.Get("content"))) {
			return "a message or its list of calls is empty"
		}
		for _, call := range calls.Array() {
			if pairs.calls = append(pairs.calls, call.Get("id").Str); !isObjectText(call.Get("function.arguments")) {
				return "arguments are not an object"
			}
		}
		if message.Get("role").Str == "tool" {
			pairs.results = append(pairs.results, message.Get("tool_call_id").Str)
		}
	}
	return pairs.validate()
}

func validateResponsesItems(items []gjson.Result) string {
	var pairs callPairs
	for i, item := range items {
		switch item.Get("type").Str {
		case "reasoning":
			if isBlank(item.Get("encrypted_content")) || i+1 == len(items) || !items[i+1].Get("id").Exists() {
				return "reasoning is not stored, or lacks the item after it"
			}
		case "message":
			if len(item.Get("content").Array()) == 0 {
				return "a message is empty"
			}
		case "function_call":
			if pairs.calls = append(pairs.calls, item.Get("call_id").Str); !isObjectText(item.Get("arguments")) {
				return "arguments are not an object"
			}
		case "function_call_output":
			pairs.results = append(pairs.results, item.Get("call_id").Str)
		}
	}
	return pairs.validate()
}

func validateGeminiContents(contents []gjson.Result) string {
	var pairs callPairs
	for _, content := range contents {
		parts := content.Get("parts").Array()
		if len(parts) == 0 {
			return "content has no parts"
		}
		for _, part := range parts {
			switch call, result := part.Get("functionCall"), part.Get("functionResponse"); {
			case call.Exists():
				pairs.calls = append(pairs.calls, cmp.Or(call.Get("id").Str, noID))
			case result.Exists():
				pairs.results = append(pairs.results, cmp.Or(result.Get("id").Str, noID))
			case isBlank(part.Get("text")) && isBlank(part.Get("inlineData.data")) && isBlank(part.Get("thoughtSignature")):
				return "a part is empty"
			}
		}
	}
	return pairs.validate()
}
