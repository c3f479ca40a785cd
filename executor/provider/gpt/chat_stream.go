package gpt

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"
)

// A chatCompletion has the members of a non-streaming response that [parseChatReply] reads.
type chatCompletion struct {
	ID      string         `json:"id"`
	Model   string         `json:"model"`
	Usage   jsontext.Value `json:"usage,omitempty"`
	Choices [1]struct {
		FinishReason string    `json:"finish_reason"`
		Message      deltaNode `json:"message"`
	} `json:"choices"`
}

// accumulateChatStream merges the chunks of the first choice.
func accumulateChatStream(events ssestream.Decoder, deltas deltaSink) (gjson.Result, error) {
	var completion chatCompletion
	choice, done := &completion.Choices[0], false
	for !done && events.Next() {
		data := string(events.Event().Data)
		if done = strings.HasPrefix(data, "[DONE]"); !done && !gjson.Valid(data) {
			return gjson.Result{}, errNoReply
		}
		chunk := gjson.Parse(data)
		if err := findChatError(chunk); err != nil {
			return gjson.Result{}, err
		}
		completion.ID, completion.Model = cmp.Or(completion.ID, chunk.Get("id").Str), cmp.Or(completion.Model, chunk.Get("model").Str)
		if usage := chunk.Get("usage"); usage.IsObject() {
			completion.Usage = jsontext.Value(usage.Raw)
		}
		for _, delta := range chunk.Get("choices").Array() {
			if delta.Get("index").Int() == 0 {
				choice.FinishReason = cmp.Or(delta.Get("finish_reason").Str, choice.FinishReason)
				choice.Message.merge("", delta.Get("delta"))
				// OpenAI's own API has no thinking. Compatible servers use either name, or both.
				deltas.EmitThinking(cmp.Or(delta.Get("delta.reasoning_content").Str, delta.Get("delta.reasoning").Str))
				deltas.EmitText(delta.Get("delta.content").Str)
			}
		}
	}
	if choice.FinishReason == "" && (!done || choice.Message.members == nil) {
		return gjson.Result{}, cmp.Or(events.Err(), io.ErrUnexpectedEOF)
	}
	body, err := json.Marshal(&completion, jsontext.AllowInvalidUTF8(true))
	return gjson.ParseBytes(body), err
}

// A deltaNode is a JSON value that is built from deltas. At most one of its fields is set.
type deltaNode struct {
	members  map[string]*deltaNode
	elements []*deltaNode
	text     *strings.Builder
	literal  jsontext.Value // a number or a boolean
}

// identityKeys name the strings that some servers repeat in every delta.
var identityKeys = []string{"role", "id", "type", "name", "format"}

// merge adds delta, the value of the member key: it concatenates strings, and merges objects by key and arrays by index.
func (n *deltaNode) merge(key string, delta gjson.Result) {
	switch {
	case delta.IsObject():
		if n.members == nil {
			*n = deltaNode{members: map[string]*deltaNode{}}
		}
		for name, value := range delta.ForEach {
			if n.members[name.Str] == nil {
				n.members[name.Str] = &deltaNode{}
			}
			n.members[name.Str].merge(name.Str, value)
		}
	case delta.IsArray():
		for _, element := range delta.Array() {
			n.findOrAddElement(element).merge("", element)
		}
	case delta.Type == gjson.String:
		if n.text == nil {
			*n = deltaNode{text: new(strings.Builder)}
		}
		if n.text.String() != delta.Str || !slices.Contains(identityKeys, key) {
			n.text.WriteString(delta.Str)
		}
	case delta.Type != gjson.Null:
		*n = deltaNode{literal: jsontext.Value(delta.Raw)}
	}
}

// findOrAddElement returns the element that delta continues. Some servers give every
// call the same index or none, so another ID or type starts a new element too.
func (n *deltaNode) findOrAddElement(delta gjson.Result) *deltaNode {
	index := delta.Get("index")
	isContinuation := index.Exists() || delta.Get("function").Exists() && delta.Get("function.name").Str == ""
	for _, element := range slices.Backward(n.elements) {
		if isContinuation && element.getScalar("index") == index.Raw {
			if !element.conflictsWith(delta, "id") && !element.conflictsWith(delta, "type") {
				return element
			}
			break
		}
	}
	n.elements = append(n.elements, &deltaNode{})
	return n.elements[len(n.elements)-1]
}

func (n *deltaNode) conflictsWith(delta gjson.Result, key string) bool {
	current, next := n.getScalar(key), delta.Get(key).Str
	return current != "" && next != "" && current != next
}

// getScalar returns the text of a member that is a string or a literal, or "".
func (n *deltaNode) getScalar(key string) string {
	switch member := n.members[key]; {
	case member == nil:
		return ""
	case member.text != nil:
		return member.text.String()
	default:
		return string(member.literal)
	}
}

func (n *deltaNode) MarshalJSONTo(encoder *jsontext.Encoder) error {
	switch {
	case n.members != nil:
		return json.MarshalEncode(encoder, n.members, json.Deterministic(true))
	case n.elements != nil:
		return json.MarshalEncode(encoder, n.elements)
	case n.text != nil:
		return json.MarshalEncode(encoder, n.text.String())
	}
	return json.MarshalEncode(encoder, n.literal)
}
