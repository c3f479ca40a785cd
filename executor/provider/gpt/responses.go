package gpt

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/provider/internal/wire"
)

// NewResponses returns the named model, on the Responses API. Each of configure may modify
// every request just before it is sent, from several goroutines if runs share the model.
//
// Store defaults to false: the conversation, with its encrypted reasoning, is in the checkpoint.
func NewResponses(client openai.Client, name string, configure ...func(*responses.ResponseNewParams)) executor.Model {
	return &responsesModel{client.Responses, name, configure}
}

type responsesModel struct {
	service   responses.ResponseService
	name      string
	configure []func(*responses.ResponseNewParams)
}

func (m *responsesModel) Info() executor.ModelInfo {
	return executor.ModelInfo{Provider: "openai", Name: m.name, API: "responses"}
}

func (m *responsesModel) Generate(ctx context.Context, request *executor.Request) (executor.Reply, error) {
	params, err := m.buildParams(request)
	if err != nil {
		return executor.Reply{}, err
	}
	e := exchange{
		request:    request,
		accumulate: accumulateResponsesStream,
		parse: func(body gjson.Result) (executor.Reply, error) {
			return parseResponsesBody(body, params.Store.Or(true))
		},
		send: func(options ...option.RequestOption) error {
			_, err := m.service.New(ctx, params, options...)
			return err
		},
	}
	return e.generateReply(ctx)
}

// accumulateResponsesStream returns the response of the terminal event, which repeats the content of every delta.
func accumulateResponsesStream(events ssestream.Decoder, deltas deltaSink) (gjson.Result, error) {
	var finishedItems []string
	for events.Next() {
		event := gjson.ParseBytes(events.Event().Data)
		switch eventType := event.Get("type").Str; {
		case !gjson.Valid(event.Raw):
			return gjson.Result{}, errNoReply
		case event.Get("error").IsObject():
			return gjson.Result{}, bodyError{event.Get("error")}
		case eventType == "error":
			return gjson.Result{}, bodyError{event.Get("{code,message,param}")}
		case eventType == "response.completed" || eventType == "response.incomplete" || eventType == "response.failed":
			response := event.Get("response")
			if len(response.Get("output").Array()) == 0 && len(finishedItems) > 0 { // some servers do not repeat them
				completed, err := sjson.SetRaw(response.Raw, "output", string(wire.JoinItems(finishedItems)))
				return gjson.Parse(completed), err
			}
			return response, nil
		case eventType == "response.output_item.done":
			finishedItems = append(finishedItems, event.Get("item").Raw)
		case eventType == "response.output_text.delta" || eventType == "response.refusal.delta":
			deltas.EmitText(event.Get("delta").Str)
		case eventType == "response.reasoning_summary_text.delta" || eventType == "response.reasoning_text.delta":
			deltas.EmitThinking(event.Get("delta").Str)
		case eventType == "response.reasoning_summary_part.added" && event.Get("summary_index").Int() > 0:
			deltas.EmitThinking("\n\n")
		}
	}
	return gjson.Result{}, cmp.Or(events.Err(), io.ErrUnexpectedEOF)
}

func parseResponsesBody(body gjson.Result, stored bool) (executor.Reply, error) {
	var response responses.Response
	if err := response.UnmarshalJSON([]byte(body.Raw)); err != nil {
		return executor.Reply{}, err
	}
	switch object := body.Get("error"); {
	case response.Status == responses.ResponseStatusCompleted || response.Status == responses.ResponseStatusIncomplete:
		return convertResponse(&response, stored), nil
	case object.IsObject():
		return executor.Reply{}, bodyError{object}
	case response.Status != "" && response.Status != responses.ResponseStatusFailed: // cancelled, or a Background request that was not streamed
		return executor.Reply{}, bodyError{body.Get(`{"code":status}`)}
	}
	return executor.Reply{}, errNoReply
}

func (m *responsesModel) buildParams(request *executor.Request) (params responses.ResponseNewParams, err error) {
	if params.Input.OfInputItemList, err = wire.ConvertMessages(request.Messages, itemIDSet{}.convertMessage); err != nil {
		return params, err
	}
	params.Model, params.Instructions, params.Store = m.name, omitIfEmpty(request.System), openai.Bool(false)
	for _, tool := range request.Tools {
		schema, err := convertSchema(tool)
		if err != nil {
			return params, err
		}
		// Strict would make optional fields required.
		function := responses.FunctionToolParam{Name: tool.Name, Description: omitIfEmpty(tool.Description), Parameters: schema, Strict: openai.Bool(false)}
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: &function})
	}
	for _, configure := range m.configure {
		configure(&params)
	}
	// OpenAI returns encrypted reasoning by default. Other servers need Include, which is valid only for a reasoning model.
	const encrypted = responses.ResponseIncludableReasoningEncryptedContent
	if !param.IsOmitted(params.Reasoning) && !slices.Contains(params.Include, encrypted) {
		params.Include = append(slices.Clip(params.Include), encrypted)
	}
	return params, nil
}

// An itemIDSet holds the item IDs of the function calls in one request.
type itemIDSet map[string]bool

func (ids itemIDSet) convertMessage(m executor.Message) (items []responses.ResponseInputItemUnionParam, err error) {
	switch {
	case len(m.Images) > 0:
		content := wire.ConvertContent(m.Text, m.Images, responses.ResponseInputContentParamOfInputText, convertInputImage)
		items = append(items, responses.ResponseInputItemParamOfMessage(responses.ResponseInputMessageContentListParam(content), responses.EasyInputMessageRoleUser))
	case m.Role == executor.RoleUser:
		items = append(items, responses.ResponseInputItemParamOfMessage(m.Text, responses.EasyInputMessageRoleUser))
	case m.Role == executor.RoleTool:
		for _, result := range m.Results {
			items = append(items, convertFunctionOutput(result))
		}
	case len(m.Native) > 0:
		native, err := wire.SplitItems(m, isFunctionCall, "call_id")
		for _, item := range native {
			if call := gjson.ParseBytes(item); isFunctionCall(call) {
				id := call.Get("id").Str
				if id != "" && ids[id] { // the API rejects a repeated ID
					item, _ = sjson.SetBytes(item, "id", id+"_"+call.Get("call_id").Str) // fails only on an invalid path
				}
				ids[id] = true
			}
			items = append(items, param.Override[responses.ResponseInputItemUnionParam](item))
		}
		return items, err
	default:
		if !wire.IsBlank(m.Text) {
			items = append(items, responses.ResponseInputItemParamOfMessage(m.Text, responses.EasyInputMessageRoleAssistant))
		}
		for _, call := range m.Calls {
			items = append(items, responses.ResponseInputItemParamOfFunctionCall(string(wire.NormalizeArguments(call.Args)), call.ID, call.Name))
		}
	}
	return items, nil
}

func convertInputImage(image executor.Image) responses.ResponseInputContentUnionParam {
	content := responses.ResponseInputContentParamOfInputImage(responses.ResponseInputImageDetailAuto)
	content.OfInputImage.ImageURL = openai.String(formatDataURL(image))
	return content
}

func convertOutputImage(image executor.Image) responses.ResponseFunctionCallOutputItemUnionParam {
	return responses.ResponseFunctionCallOutputItemUnionParam{OfInputImage: &responses.ResponseInputImageContentParam{ImageURL: openai.String(formatDataURL(image))}}
}

func convertFunctionOutput(result executor.ToolResult) responses.ResponseInputItemUnionParam {
	item := responses.ResponseInputItemParamOfFunctionCallOutput(formatToolResult(result))
	if len(result.Images) > 0 {
		output := wire.ConvertContent(formatToolResult(result), result.Images, responses.ResponseFunctionCallOutputItemParamOfInputText, convertOutputImage)
		item = responses.ResponseInputItemParamOfFunctionCallOutput(responses.ResponseFunctionCallOutputItemListParam(output))
	}
	item.OfFunctionCallOutput.CallID = openai.String(result.ID)
	return item
}

func isFunctionCall(item gjson.Result) bool { return item.Get("type").Str == "function_call" }

func convertResponse(response *responses.Response, stored bool) executor.Reply {
	reply := executor.Reply{
		ID: response.ID, Model: response.Model, Reason: cmp.Or(response.IncompleteDetails.Reason, string(response.Status)),
		Usage: executor.Usage{
			Input:      response.Usage.InputTokens,
			Output:     response.Usage.OutputTokens,
			CacheRead:  response.Usage.InputTokensDetails.CachedTokens,
			CacheWrite: response.Usage.InputTokensDetails.CacheWriteTokens,
			Reasoning:  response.Usage.OutputTokensDetails.ReasoningTokens,
		},
		Native: wire.JoinItems(filterReplayableItems(response.Output, stored)),
	}
	switch {
	case reply.Reason == "content_filter":
		reply.Stop = executor.StopRefused
	case response.Status == responses.ResponseStatusIncomplete:
		reply.Stop = executor.StopMaxTokens
	}
	for _, item := range response.Output {
		switch item.Type {
		case "function_call":
			reply.Calls = append(reply.Calls, executor.Call{ID: item.CallID, Name: item.Name, Args: item.Arguments.OfString})
		case "message":
			for _, part := range item.Content {
				if reply.Text += part.Text + part.Refusal; part.Type == "refusal" {
					reply.Stop, reply.Reason = executor.StopRefused, "refusal"
				}
			}
		}
	}
	return reply
}

// filterReplayableItems returns the items that the API accepts in a later request. Sjson fails only on an invalid path.
func filterReplayableItems(output []responses.ResponseOutputItemUnion, stored bool) (items []string) {
	end := 0 // a reasoning item must be followed by its message or call
	reasoningOmitted := false
	for _, item := range output {
		raw := item.RawJSON()
		switch {
		case item.Type == "reasoning" && item.EncryptedContent == "" && !stored:
			reasoningOmitted = true // the server has no item with its ID
			continue
		case item.Type == "message" && len(item.Content) == 0:
			continue
		case item.Type == "function_call":
			raw, _ = sjson.Set(raw, "arguments", string(wire.NormalizeArguments(item.Arguments.OfString)))
		}
		if reasoningOmitted && (item.Type == "function_call" || item.Type == "message") {
			raw, _ = sjson.Delete(raw, "id") // the API would require the omitted reasoning item with it
		}
		if items = append(items, raw); item.Type != "reasoning" {
			end = len(items)
		}
	}
	return items[:end]
}
