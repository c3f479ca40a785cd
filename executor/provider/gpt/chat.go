package gpt

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/provider/internal/wire"
)

// NewChat returns the named model, on the Chat Completions API. Each of configure may modify
// every request just before it is sent, from several goroutines if runs share the model.
func NewChat(client openai.Client, name string, configure ...func(*openai.ChatCompletionNewParams)) executor.Model {
	return &chatModel{client.Chat.Completions, name, configure}
}

type chatModel struct {
	service   openai.ChatCompletionService
	name      string
	configure []func(*openai.ChatCompletionNewParams)
}

func (m *chatModel) Info() executor.ModelInfo {
	return executor.ModelInfo{Provider: "openai", Name: m.name, API: "chat"}
}

func (m *chatModel) Generate(ctx context.Context, request *executor.Request) (executor.Reply, error) {
	params, err := m.buildParams(request)
	if err != nil {
		return executor.Reply{}, err
	}
	e := exchange{request: request, accumulate: accumulateChatStream, parse: parseChatReply, send: func(options ...option.RequestOption) error {
		_, err := m.service.New(ctx, params, options...)
		return err
	}}
	if !params.StreamOptions.IncludeUsage.Valid() {
		e.streamOptions = append(e.streamOptions, option.WithJSONSet("stream_options.include_usage", true))
	}
	return e.generateReply(ctx)
}

func (m *chatModel) buildParams(request *executor.Request) (params openai.ChatCompletionNewParams, err error) {
	isTextOnly := func(executor.ToolResult) bool { return true } // as a tool message is
	messages, err := wire.ConvertMessages(wire.DetachImages(request.Messages, isTextOnly), convertChatMessage)
	if err != nil {
		return params, err
	}
	if !wire.IsBlank(request.System) {
		params.Messages = append(params.Messages, openai.SystemMessage(request.System))
	}
	params.Model, params.Messages = m.name, append(params.Messages, messages...)
	for _, tool := range request.Tools {
		schema, err := convertSchema(tool)
		if err != nil {
			return params, err
		}
		function := openai.FunctionDefinitionParam{Name: tool.Name, Description: omitIfEmpty(tool.Description), Parameters: schema}
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(function))
	}
	for _, configure := range m.configure {
		configure(&params)
	}
	return params, nil
}

func convertChatMessage(m executor.Message) (messages []openai.ChatCompletionMessageParamUnion, err error) {
	switch {
	case len(m.Images) > 0:
		messages = append(messages, openai.UserMessage(wire.ConvertContent(m.Text, m.Images, openai.TextContentPart, convertChatImage)))
	case m.Role == executor.RoleUser:
		messages = append(messages, openai.UserMessage(m.Text))
	case m.Role == executor.RoleTool:
		for _, result := range m.Results {
			messages = append(messages, openai.ToolMessage(formatToolResult(result), result.ID))
		}
	case !wire.IsBlank(m.Text) || len(m.Calls) > 0:
		message, err := buildAssistantMessage(m)
		return append(messages, param.Override[openai.ChatCompletionMessageParamUnion](message)), err
	}
	return messages, nil
}

func convertChatImage(image executor.Image) openai.ChatCompletionContentPartUnionParam {
	return openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: formatDataURL(image)})
}

// buildAssistantMessage writes the text and calls over Native, which keeps the fields that
// compatible servers use for reasoning. The loop replaces call IDs that are missing or repeated.
func buildAssistantMessage(m executor.Message) (message jsontext.Value, err error) {
	if message = m.Native; len(message) > 0 && !gjson.ParseBytes(message).IsObject() {
		return nil, errors.New("Message.Native is not a JSON object")
	}
	setField := func(path, value string) {
		if err == nil {
			message, err = sjson.SetBytes(message, path, value)
		}
	}
	if setField("role", "assistant"); m.Text != "" {
		setField("content", m.Text)
	}
	for i, call := range m.Calls {
		path := fmt.Sprintf("tool_calls.%d.", i)
		setField(path+"id", call.ID)
		setField(path+"type", "function")
		setField(path+"function.name", call.Name)
		setField(path+"function.arguments", string(wire.NormalizeArguments(call.Args)))
	}
	return message, err
}

// finishReasonErrorCode is the code for finish_reason "error" without an error object.
const finishReasonErrorCode = "finish_reason_error"

// findChatError returns the error in a completion or a chunk with status 200, or nil.
func findChatError(body gjson.Result) error {
	for _, path := range []string{"error", "choices.0.error"} {
		if object := body.Get(path); object.IsObject() || object.Str != "" {
			return bodyError{object}
		}
	}
	if body.Get("choices.0.finish_reason").Str == "error" {
		return bodyError{gjson.Parse(`{"code":"` + finishReasonErrorCode + `"}`)}
	}
	return nil
}

func parseChatReply(body gjson.Result) (reply executor.Reply, err error) {
	if err := findChatError(body); err != nil {
		return reply, err
	}
	var completion openai.ChatCompletion
	if err := completion.UnmarshalJSON([]byte(body.Raw)); err != nil || len(completion.Choices) == 0 {
		return reply, cmp.Or(err, errNoReply)
	}
	choice := completion.Choices[0]
	reply = executor.Reply{
		ID: completion.ID, Model: completion.Model, Reason: choice.FinishReason, Text: choice.Message.Content,
		Usage: convertChatUsage(completion.Usage),
	}
	switch {
	case choice.Message.Refusal != "":
		reply.Stop, reply.Reason, reply.Text = executor.StopRefused, "refusal", reply.Text+choice.Message.Refusal
	case choice.FinishReason == "content_filter":
		reply.Stop = executor.StopRefused
	case choice.FinishReason == "length":
		reply.Stop = executor.StopMaxTokens
	case choice.FinishReason == "model_context_window_exceeded": // from a gateway to Claude
		reply.Stop = executor.StopContextWindow
	}
	for _, call := range choice.Message.ToolCalls {
		reply.Calls = append(reply.Calls, executor.Call{ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments})
	}
	reply.Native, err = filterReplayableMembers(body.Get("choices.0.message"), len(reply.Calls))
	return reply, err
}

func convertChatUsage(usage openai.CompletionUsage) executor.Usage {
	return executor.Usage{
		Input:      usage.PromptTokens,
		Output:     max(usage.CompletionTokens, usage.TotalTokens-usage.PromptTokens), // some compatible servers count reasoning only in the total
		CacheRead:  usage.PromptTokensDetails.CachedTokens,
		CacheWrite: usage.PromptTokensDetails.CacheWriteTokens,
		Reasoning:  usage.CompletionTokensDetails.ReasoningTokens,
	}
}

// filterReplayableMembers returns message without the members that the API rejects in a request:
// annotations, nulls, an empty list of calls, and the stream indexes of calls.
func filterReplayableMembers(message gjson.Result, callCount int) (native jsontext.Value, err error) {
	members := map[string]jsontext.Value{}
	for name, value := range message.Map() {
		if name != "annotations" && value.Type != gjson.Null && (name != "tool_calls" || callCount > 0) {
			members[name] = jsontext.Value(value.Raw)
		}
	}
	native, err = json.Marshal(members, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	for i := 0; i < callCount && err == nil; i++ {
		native, err = sjson.DeleteBytes(native, fmt.Sprintf("tool_calls.%d.index", i))
	}
	return native, err
}
