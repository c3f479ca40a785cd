package claude

import (
	"encoding/json/jsontext"
	"slices"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
	"github.com/tidwall/gjson"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/provider/internal/wire"
)

const (
	defaultMaxTokens    = 32_000 // the highest value that every model since Claude 4 accepts
	tokensAfterThinking = 8_000
)

func (m *model) buildParams(request *executor.Request) (anthropic.MessageNewParams, error) {
	c := converter{abandonedCallIDs: findAbandonedServerCalls(request.Messages)}
	messages, err := wire.ConvertMessages(prepareImages(request.Messages), c.convertMessage)
	params := anthropic.MessageNewParams{Model: m.name, Messages: messages}
	if err != nil {
		return params, err
	}
	if !wire.IsBlank(request.System) {
		params.System = []anthropic.TextBlockParam{{Text: request.System}}
	}
	for _, tool := range request.Tools {
		definition := anthropic.ToolParam{Name: tool.Name, InputSchema: param.Override[anthropic.ToolInputSchemaParam](tool.Schema)}
		if tool.Description != "" {
			definition.Description = anthropic.String(tool.Description)
		}
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &definition})
	}
	breakpoints := selectCacheBreakpoints(&params, c.cacheableBlocks)
	for _, configure := range m.configure {
		configure(&params)
	}
	applyCacheBreakpoints(&params, breakpoints)
	applyContainer(&params.Container, c.container)
	if params.MaxTokens == 0 {
		params.MaxTokens = defaultMaxTokens
		if thinking := params.Thinking.OfEnabled; thinking != nil {
			params.MaxTokens = max(defaultMaxTokens, thinking.BudgetTokens+tokensAfterThinking)
		}
	}
	return params, nil
}

// findAbandonedServerCalls returns the IDs of the server tool calls that have no result and are
// followed by a reminder, as when the continuation of a paused reply is discarded. The API rejects those.
func findAbandonedServerCalls(messages []executor.Message) (abandonedIDs []string) {
	var pendingIDs []string
	for _, message := range messages {
		if message.Role == executor.RoleUser && !wire.IsContinuation(message) {
			abandonedIDs, pendingIDs = append(abandonedIDs, pendingIDs...), nil
		}
		for _, block := range gjson.ParseBytes(message.Native).Array() {
			if block.Get("type").Str == "server_tool_use" {
				pendingIDs = append(pendingIDs, block.Get("id").Str)
			} else if i := slices.Index(pendingIDs, block.Get("tool_use_id").Str); i >= 0 {
				pendingIDs = slices.Delete(pendingIDs, i, i+1)
			}
		}
	}
	return abandonedIDs
}

// A converter converts the messages of one request, in order.
type converter struct {
	abandonedCallIDs []string
	// container is the most recent container item.
	container gjson.Result
	// cacheableBlocks has the last block of each user message that can be a cache breakpoint.
	cacheableBlocks []anthropic.ContentBlockParamUnion
	// calledFromCode reports that code execution made a call of the previous reply. Its result cannot be a breakpoint.
	calledFromCode bool
}

func (c *converter) convertMessage(message executor.Message) ([]anthropic.MessageParam, error) {
	var blocks []anthropic.ContentBlockParamUnion
	switch message.Role {
	case executor.RoleUser:
		blocks = wire.ConvertContent(message.Text, message.Images, anthropic.NewTextBlock, convertImage)
	case executor.RoleTool:
		for _, result := range message.Results {
			blocks = append(blocks, convertResult(result))
		}
	default:
		blocks, err := c.convertModelBlocks(message)
		if len(blocks) == 0 {
			return nil, err // the API rejects an empty message, and merges the adjacent ones
		}
		return []anthropic.MessageParam{anthropic.NewAssistantMessage(blocks...)}, nil
	}
	if len(blocks) > 0 && !c.calledFromCode {
		c.cacheableBlocks = append(c.cacheableBlocks, blocks[len(blocks)-1])
	}
	return []anthropic.MessageParam{anthropic.NewUserMessage(blocks...)}, nil
}

func (c *converter) convertModelBlocks(message executor.Message) (blocks []anthropic.ContentBlockParamUnion, err error) {
	if c.calledFromCode = false; len(message.Native) > 0 {
		items, err := wire.SplitItems(message, func(item gjson.Result) bool { return item.Get("type").Str == "tool_use" }, "id")
		return c.convertNativeItems(items), err
	}
	if !wire.IsBlank(message.Text) {
		blocks = append(blocks, anthropic.NewTextBlock(message.Text))
	}
	for _, call := range message.Calls {
		blocks = append(blocks, anthropic.NewToolUseBlock(call.ID, wire.NormalizeArguments(call.Args), call.Name))
	}
	return blocks, nil
}

func (c *converter) convertNativeItems(items []jsontext.Value) (blocks []anthropic.ContentBlockParamUnion) {
	end := 0
	for _, raw := range items {
		item := gjson.ParseBytes(raw)
		itemType := item.Get("type").Str
		switch {
		case itemType == containerItemType:
			c.container = item
			continue
		case itemType == "server_tool_use" && slices.Contains(c.abandonedCallIDs, item.Get("id").Str):
			continue
		case itemType == "tool_use" && item.Get("caller.tool_id").Exists():
			c.calledFromCode = true
		}
		if blocks = append(blocks, param.Override[anthropic.ContentBlockParamUnion](raw)); !isThinking(itemType) {
			end = len(blocks)
		}
	}
	return blocks[:end]
}

// isThinking reports whether a block of this type is thinking, with which a message must not end.
func isThinking(blockType string) bool {
	return blockType == "thinking" || blockType == "redacted_thinking"
}
