package provider_test

import (
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"
	"google.golang.org/genai"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/provider/claude"
	"github.com/ordain-go/ordain/executor/provider/gemini"
	"github.com/ordain-go/ordain/executor/provider/gpt"
)

func TestSettingsReachTheRequest(t *testing.T) {
	for _, test := range []struct {
		backend
		newConfiguredModel func(url string) executor.Model
		fields, expected   string
	}{
		{claudeBackend, claudeBackend.newModel, "[model,max_tokens,stream]", `["m",32000,true]`},
		{claudeBackend, func(url string) executor.Model {
			return claude.New(newClaudeClient(url), "m", func(p *anthropic.MessageNewParams) {
				p.Thinking, p.CacheControl = anthropic.ThinkingConfigParamOfEnabled(40_000), anthropic.NewCacheControlEphemeralParam()
			})
		}, "[max_tokens,thinking.budget_tokens,cache_control.type]", `[48000,40000,"ephemeral"]`},
		{chatBackend, func(url string) executor.Model {
			return gpt.NewChat(newOpenAIClient(url), "m", func(p *openai.ChatCompletionNewParams) { p.Temperature = openai.Float(0) })
		}, "[model,temperature,stream,stream_options]", `["m",0,true,{"include_usage":true}]`},
		{responsesBackend, responsesBackend.newModel, "[model,store,tools.0.strict,include,stream]", `["m",false,false,true]`},
		{responsesBackend, func(url string) executor.Model {
			return gpt.NewResponses(newOpenAIClient(url), "m", func(p *responses.ResponseNewParams) { p.Reasoning.Effort = "high" })
		}, "[reasoning.effort,include]", `["high",["reasoning.encrypted_content"]]`},
		{geminiBackend, func(url string) executor.Model {
			return gemini.New(newGeminiClient(url, genai.BackendGeminiAPI), "m", func(c *genai.GenerateContentConfig) {
				c.MaxOutputTokens, c.Tools = 99, []*genai.Tool{{GoogleSearch: &genai.GoogleSearch{}}}
				c.HTTPOptions = &genai.HTTPOptions{ExtrasRequestProvider: func(body map[string]any) map[string]any {
					body["extra"] = true
					return body
				}}
			})
		}, "[generationConfig.maxOutputTokens,tools.0,tools.1.functionDeclarations.#,extra]", `[99,{"googleSearch":{}},3,true]`},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := test.serveFixtures(t, "silent_call", "submit")
			newAgent(test.newConfiguredModel(s.url)).assertRunSucceeds(t, 1)
			for _, request := range s.listRequests() {
				assertEqualJSON(t, test.expected, request.Get(test.fields).Raw)
			}
		})
	}
}
