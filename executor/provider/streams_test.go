package provider_test

import (
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

func setField(object, path, value string) string {
	object, _ = sjson.SetRaw(object, path, value) // fails only on an invalid path
	return object
}

// splitIntoFragments returns JSON strings of up to 7 characters, whose concatenation is text.
func splitIntoFragments(text string) (fragments []string) {
	for runes := range slices.Chunk([]rune(text), 7) {
		quoted, _ := jsontext.AppendQuote(nil, string(runes)) // runes are valid UTF-8
		fragments = append(fragments, string(quoted))
	}
	return fragments
}

// encodeDataEvents returns a stream of one event for each of payloads.
func encodeDataEvents(payloads ...string) string {
	var stream strings.Builder
	for _, payload := range payloads {
		fmt.Fprintf(&stream, "data: %s\n\n", strings.ReplaceAll(payload, "\n", ""))
	}
	return stream.String()
}

// encodeClaudeStream converts a Messages API response to a stream. An input that is a string represents invalid JSON.
func encodeClaudeStream(message gjson.Result) string {
	var stream strings.Builder
	send := func(eventType, fields string, args ...any) {
		data := gjson.Get(fmt.Sprintf(`{"type":%q`+fields+`}`, append([]any{eventType}, args...)...), "@ugly")
		fmt.Fprintf(&stream, "event: %s\ndata: %s\n\n", eventType, data.Raw)
	}
	if failure := message.Get("error"); failure.Exists() {
		send("message_start", `,"message":{"content":[]}`)
		send("error", `,"error":%s`, failure.Raw)
		return stream.String()
	}
	send("message_start", `,"message":%s`, setField(setField(message.Get("{id,model,role,type,usage}").Raw, "content", "[]"), "usage.output_tokens", "1"))
	for i, block := range message.Get("content").Array() {
		start, deltas := block.Raw, []string{}
		for _, field := range []string{"text", "thinking", "signature"} {
			if value := block.Get(field); value.Exists() {
				start = setField(start, field, `""`)
				for _, fragment := range splitIntoFragments(value.Str) {
					deltas = append(deltas, fmt.Sprintf(`{"type":"%s_delta",%[1]q:%s}`, field, fragment))
				}
			}
		}
		if input := block.Get("input"); input.Exists() {
			start = setField(start, "input", "{}")
			for _, fragment := range splitIntoFragments(input.String()) {
				deltas = append(deltas, fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, fragment))
			}
		}
		send("content_block_start", `,"index":%d,"content_block":%s`, i, start)
		for _, delta := range deltas {
			send("content_block_delta", `,"index":%d,"delta":%s`, i, delta)
		}
		send("content_block_stop", `,"index":%d`, i)
	}
	send("message_delta", `,"delta":%s,"usage":%s`, message.Get("{stop_reason,stop_details,container}").Raw, message.Get("usage.{output_tokens,output_tokens_details}").Raw)
	send("message_stop", "")
	return stream.String()
}

// encodeChatStream converts a Chat Completions response to a stream.
func encodeChatStream(completion gjson.Result) string {
	if completion.Get("error").Exists() {
		return encodeDataEvents(completion.Raw)
	}
	var chunks []string
	addChunk := func(choices string) {
		chunks = append(chunks, setField(completion.Get("{id,model}").Raw, "choices", choices))
	}
	addDelta := func(delta string) { addChunk(`[{"index":0,"finish_reason":null,"delta":` + delta + `}]`) }
	for name, value := range completion.Get("choices.0.message").ForEach {
		switch {
		case name.Str == "tool_calls":
			for i, call := range value.Array() {
				index := fmt.Sprint(i)
				addDelta(`{"tool_calls":[` + setField(setField(call.Raw, "function.arguments", `""`), "index", index) + `]}`)
				for _, fragment := range splitIntoFragments(call.Get("function.arguments").Str) {
					addDelta(`{"tool_calls":[{"index":` + index + `,"function":{"arguments":` + fragment + `}}]}`)
				}
			}
		case name.Str != "role" && value.Str != "":
			for _, fragment := range splitIntoFragments(value.Str) {
				addDelta(setField("{}", name.Str, fragment))
			}
		default:
			addDelta(setField("{}", name.Str, value.Raw))
		}
	}
	addChunk("[" + setField(completion.Get("choices.0.{finish_reason,error}").Raw, "delta", "{}") + "]")
	return encodeDataEvents(append(chunks, setField(completion.Get("{id,model,usage}").Raw, "choices", "[]"), "[DONE]")...)
}

// encodeResponsesStream converts a Responses API response to a stream.
func encodeResponsesStream(response gjson.Result) string {
	if !response.Get("status").Exists() {
		return encodeDataEvents(setField(response.Get("error").Raw, "type", `"error"`))
	}
	events := []string{`{"type":"response.created","response":{"status":"in_progress","error":null,"output":[]}}`}
	for _, item := range response.Get("output").Array() {
		for eventType, path := range map[string]string{"reasoning_summary_text": "summary.#.text", "output_text": "content.#.text"} {
			for _, text := range item.Get(path).Array() {
				for _, fragment := range splitIntoFragments(text.Str) {
					events = append(events, `{"type":"response.`+eventType+`.delta","delta":`+fragment+`}`)
				}
			}
		}
		events = append(events, `{"type":"response.output_item.done","item":`+item.Raw+`}`)
	}
	return encodeDataEvents(append(events, `{"type":"response.`+response.Get("status").Str+`","response":`+response.Raw+`}`)...)
}

// encodeGeminiStream converts a response to a stream, with CRLF as Gemini sends it. The last chunk has the finish reason and the usage.
func encodeGeminiStream(response gjson.Result) string {
	var chunks []string
	addPart := func(part string) {
		chunks = append(chunks, setField(response.Get("{responseId,modelVersion}").Raw, "candidates", `[{"content":{"role":"model","parts":[`+part+`]}}]`))
	}
	last := response.Raw
	for _, part := range response.Get("candidates.0.content.parts").Array() {
		last = setField(last, "candidates.0.content.parts", `[{"text":""}]`)
		if part.Get("text").Str == "" || part.Get("thoughtSignature").Exists() {
			addPart(part.Raw)
			continue
		}
		for _, fragment := range splitIntoFragments(part.Get("text").Str) {
			addPart(setField(part.Raw, "text", fragment))
		}
	}
	return strings.ReplaceAll(encodeDataEvents(append(chunks, last)...), "\n", "\r\n")
}
