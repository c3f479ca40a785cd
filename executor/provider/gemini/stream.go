package gemini

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"google.golang.org/genai"

	"github.com/ordain-go/ordain/executor"
)

// A chunkAccumulator merges the chunks of a stream's first candidate. The SDK has no accumulator.
type chunkAccumulator struct {
	request *executor.Request

	id, model    string
	usage        *genai.GenerateContentResponseUsageMetadata // a running total, over continuations too
	finishReason genai.FinishReason
	blockReason  genai.BlockedReason

	parts []gjson.Result
	// openPart is the first of a run of text parts that is not yet in parts, and openText the run's text.
	openPart gjson.Result
	openText strings.Builder
}

// addChunk takes the content from raw, the chunk's JSON, and the metadata from chunk.
func (a *chunkAccumulator) addChunk(chunk *genai.GenerateContentResponse, raw gjson.Result) {
	a.id, a.model, a.usage = cmp.Or(a.id, chunk.ResponseID), cmp.Or(a.model, chunk.ModelVersion), cmp.Or(chunk.UsageMetadata, a.usage)
	if chunk.PromptFeedback != nil {
		a.blockReason = cmp.Or(a.blockReason, chunk.PromptFeedback.BlockReason)
	}
	if len(chunk.Candidates) == 0 || chunk.Candidates[0] == nil || chunk.Candidates[0].Index != 0 {
		return
	}
	if reason := chunk.Candidates[0].FinishReason; reason != genai.FinishReasonUnspecified {
		a.finishReason = cmp.Or(reason, a.finishReason)
	}
	for _, part := range raw.Get("candidates.0.content.parts").Array() {
		a.addPart(part)
	}
}

// addPart merges adjacent parts of plain text or thought. A part with a signature must go back as it came.
func (a *chunkAccumulator) addPart(part gjson.Result) {
	text, isThought := part.Get("text").Str, part.Get("thought").Bool()
	if isThought {
		a.request.EmitThinking(text)
	} else {
		a.request.EmitText(text)
	}
	if !isPlainText(part) {
		a.closePart()
		a.parts = append(a.parts, part)
		return
	}
	if text == "" { // the API rejects an empty part
		return
	}
	if !a.openPart.Exists() || a.openPart.Get("thought").Bool() != isThought {
		a.closePart()
		a.openPart = part
	}
	a.openText.WriteString(text)
}

func (a *chunkAccumulator) closePart() {
	if a.openPart.Exists() {
		merged, _ := sjson.Set(a.openPart.Raw, "text", a.openText.String()) // fails only on an invalid path
		a.parts, a.openPart = append(a.parts, gjson.Parse(merged)), gjson.Result{}
		a.openText.Reset()
	}
}

func isPlainText(part gjson.Result) bool {
	for field := range part.ForEach {
		if field.Str != "text" && field.Str != "thought" {
			return false
		}
	}
	return true
}
