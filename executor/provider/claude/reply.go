package claude

import (
	"cmp"
	"slices"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/tidwall/sjson"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/provider/internal/wire"
)

// A messageAccumulator merges the events of a stream.
type messageAccumulator struct {
	anthropic.Message
	request *executor.Request
	// arguments is keyed by block index. The SDK replaces invalid arguments with {}, with which the tool would run.
	arguments map[int][]byte
}

func (a *messageAccumulator) addEvent(event anthropic.MessageStreamEventUnion) error {
	if event.Delta.PartialJSON != "" {
		a.arguments[int(event.Index)] = append(a.arguments[int(event.Index)], event.Delta.PartialJSON...)
	}
	if err := a.Accumulate(event); err != nil {
		return err
	}
	a.request.EmitThinking(event.ContentBlock.Thinking + event.Delta.Thinking)
	a.request.EmitText(event.ContentBlock.Text + event.Delta.Text)
	return nil
}

func (a *messageAccumulator) buildReply() executor.Reply {
	// This closes any open block, in case the stream ended between its stop reason and its last event.
	_ = a.Accumulate(anthropic.MessageStreamEventUnion{Type: "message_stop"})
	reply := executor.Reply{ID: a.ID, Model: a.Model, Reason: string(a.StopReason), Usage: executor.Usage{
		Input:      a.Usage.InputTokens + a.Usage.CacheReadInputTokens + a.Usage.CacheCreationInputTokens,
		Output:     a.Usage.OutputTokens,
		CacheRead:  a.Usage.CacheReadInputTokens,
		CacheWrite: a.Usage.CacheCreationInputTokens,
		Reasoning:  a.Usage.OutputTokensDetails.ThinkingTokens,
	}}
	switch a.StopReason {
	case anthropic.StopReasonMaxTokens:
		reply.Stop = executor.StopMaxTokens
	case anthropic.StopReasonModelContextWindowExceeded:
		reply.Stop = executor.StopContextWindow
	case anthropic.StopReasonPauseTurn:
		reply.Stop = executor.StopPaused
	case anthropic.StopReasonRefusal:
		reply.Stop, reply.RefusalCategory = executor.StopRefused, string(a.StopDetails.Category)
	case anthropic.StopReasonSchemaEnforcementFailed:
		return reply // the API says to discard it
	}
	var native []string
	if a.Container.ID != "" {
		native = append(native, encodeContainerItem(a.Container))
	}
	for i, block := range a.Content {
		raw := block.RawJSON()
		switch block.Type {
		case "text":
			reply.Text += block.Text
		case "tool_use":
			args := cmp.Or(string(a.arguments[i]), string(block.Input))
			reply.Calls = append(reply.Calls, executor.Call{ID: block.ID, Name: block.Name, Args: args})
			raw, _ = sjson.SetRaw(raw, "input", string(wire.NormalizeArguments(args))) // fails only on an invalid path
		}
		if a.isReplayable(block) {
			native = append(native, raw)
		}
	}
	reply.Native = wire.JoinItems(native)
	return reply
}

// isReplayable reports whether the API accepts the block in a later request.
func (a *messageAccumulator) isReplayable(block anthropic.ContentBlockUnion) bool {
	switch block.Type {
	case "text":
		return !wire.IsBlank(block.Text)
	case "thinking":
		return block.Signature != ""
	case "server_tool_use":
		// The API resumes a call without a result only after these two stop reasons.
		isResult := func(other anthropic.ContentBlockUnion) bool { return other.ToolUseID == block.ID }
		return a.StopReason == anthropic.StopReasonToolUse || a.StopReason == anthropic.StopReasonPauseTurn || slices.ContainsFunc(a.Content, isResult)
	}
	return true
}
