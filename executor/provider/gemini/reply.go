package gemini

import (
	"cmp"

	"google.golang.org/genai"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/provider/internal/wire"
)

func (a *chunkAccumulator) buildReply() executor.Reply {
	reply := executor.Reply{ID: a.id, Model: a.model}
	if usage := a.usage; usage != nil {
		reply.Usage = executor.Usage{
			Input:     int64(usage.PromptTokenCount) + int64(usage.ToolUsePromptTokenCount),
			Output:    int64(usage.CandidatesTokenCount) + int64(usage.ThoughtsTokenCount),
			CacheRead: int64(usage.CachedContentTokenCount),
			Reasoning: int64(usage.ThoughtsTokenCount),
		}
	}
	if a.finishReason == "" {
		reply.Stop, reply.Reason = executor.StopRefused, string(a.blockReason)
		return reply
	}
	switch reply.Reason = string(a.finishReason); a.finishReason {
	case genai.FinishReasonStop: // with or without calls
	case genai.FinishReasonMaxTokens, genai.FinishReasonContinuation:
		reply.Stop = executor.StopMaxTokens
	case genai.FinishReasonSafety, genai.FinishReasonRecitation, genai.FinishReasonLanguage, genai.FinishReasonBlocklist,
		genai.FinishReasonProhibitedContent, genai.FinishReasonSPII, genai.FinishReasonImageSafety, genai.FinishReasonImageProhibitedContent,
		genai.FinishReasonImageRecitation, genai.FinishReasonEscalation, genai.FinishReasonPupLimitedDisabled, genai.FinishReasonModelArmor:
		reply.Stop = executor.StopRefused
	default: // such as MALFORMED_FUNCTION_CALL or OTHER
		return reply // with no content, so the loop sends a reminder
	}

	var native []string
	a.closePart()
	for _, part := range a.parts {
		text := part.Get("text").Str
		if !part.Get("thought").Bool() {
			reply.Text += text
		}
		if call := part.Get("functionCall"); call.IsObject() {
			reply.Calls = append(reply.Calls, executor.Call{ID: call.Get("id").Str, Name: call.Get("name").Str, Args: cmp.Or(call.Get("args").Raw, "{}")})
		}
		native = append(native, part.Raw)
	}
	reply.Native = wire.JoinItems(native)
	return reply
}
