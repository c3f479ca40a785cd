package executor

import (
	"context"
	"encoding/json/jsontext"
	"time"
)

// A Model is a language model behind a provider's API. It only converts requests
// and replies: it keeps no state between requests, and never retries.
type Model interface {
	Info() ModelInfo
	// Generate must not modify or retain request. It returns a [*RetryError] for a transient failure.
	Generate(ctx context.Context, request *Request) (Reply, error)
}

// ModelInfo names a model in telemetry and checkpoints.
type ModelInfo struct {
	// Provider is its gen_ai.provider.name, such as "anthropic".
	Provider string `json:"provider"`
	Name     string `json:"name"`
	// API distinguishes the formats of [Message.Native], if a provider has several.
	API string `json:"api,omitempty"`
}

// A Request is the whole conversation so far.
type Request struct {
	System   string
	Messages []Message
	// Tools includes the submit and suspend tools. A Model must not call Run.
	Tools []Tool
	// Turn is the number of replies so far, including any that Messages omits.
	Turn int
	// OnDelta receives the reply as it streams, or is nil. A Model calls it
	// through [Request.EmitText] and [Request.EmitThinking].
	OnDelta func(Delta)
}

// A Delta is the next piece of a reply's text or thinking.
type Delta struct {
	Text     string
	Thinking bool
}

// EmitText streams the next piece of [Reply.Text]. A Model calls it before Generate returns.
func (r *Request) EmitText(text string) {
	if r.OnDelta != nil && text != "" {
		r.OnDelta(Delta{Text: text})
	}
}

// EmitThinking streams the next piece of the model's thinking.
func (r *Request) EmitThinking(text string) {
	if r.OnDelta != nil && text != "" {
		r.OnDelta(Delta{Text: text, Thinking: true})
	}
}

// A Role identifies the author of a message.
type Role string

// The roles.
const (
	RoleUser  Role = "user"  // has Text or Images, except after a reply with StopPaused, where a Model omits it
	RoleModel Role = "model" // has any of Text, Calls and Native, or none
	RoleTool  Role = "tool"  // has one of Results for each call in the message before it, in order
)

// A Message is one step of a conversation.
type Message struct {
	Role    Role         `json:"role"`
	Text    string       `json:"text,omitempty"`
	Images  []Image      `json:"images,omitempty"`
	Calls   []Call       `json:"calls,omitempty"`
	Results []ToolResult `json:"results,omitempty"`
	// Native is a reply in the provider's own format, with its thinking and
	// signatures, for the Model to send back unchanged.
	Native jsontext.Value `json:"native,omitempty"`
}

// A Call is a model's request to run a tool.
type Call struct {
	// ID is unique in a conversation. The loop replaces one that is empty or repeated,
	// so a Model sends this ID and not the one in [Message.Native].
	ID   string `json:"id"`
	Name string `json:"name"`
	// Args is the text that the model wrote, which should be a JSON object.
	Args string `json:"args"`
}

// A ToolResult answers the call with the same ID and Name.
type ToolResult struct {
	ID      string  `json:"id"`
	Name    string  `json:"name"`
	Content string  `json:"content"`
	Images  []Image `json:"images,omitempty"`
	IsError bool    `json:"is_error,omitzero"`
}

// A Stop is the reason that a reply ended.
type Stop int

// The stop reasons.
const (
	StopComplete      Stop = iota // the model had finished, with or without calls
	StopMaxTokens                 // the reply reached the output token limit, so none of its calls runs
	StopRefused                   // the model or a content filter refused, which ends the run
	StopContextWindow             // the reply filled the context window, which ends the run
	StopPaused                    // the provider interrupted the reply, and the next request continues it
)

// A Reply is a model's answer to one request.
type Reply struct {
	Text   string
	Calls  []Call
	Native jsontext.Value
	Stop   Stop
	Usage  Usage
	// ID, Model and Reason are the provider's own names for the reply, the model and the Stop.
	ID, Model, Reason string
	// RefusalCategory is the provider's name for the policy behind StopRefused, if it gives one.
	RefusalCategory string
}

// Usage counts tokens. Input includes CacheRead and CacheWrite, and Output includes Reasoning.
type Usage struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cache_read,omitzero"`
	CacheWrite int64 `json:"cache_write,omitzero"`
	Reasoning  int64 `json:"reasoning,omitzero"`
}

func (u *Usage) addUsage(other Usage) {
	u.Input += other.Input
	u.Output += other.Output
	u.CacheRead += other.CacheRead
	u.CacheWrite += other.CacheWrite
	u.Reasoning += other.Reasoning
}

// A RetryError is a transient failure, such as a rate limit, an overload or a lost connection.
type RetryError struct {
	Err error
	// After is the retry delay that the provider requested, or 0.
	After time.Duration
}

func (e *RetryError) Error() string {
	if e.Err == nil {
		return "the model is unavailable"
	}
	return e.Err.Error()
}

func (e *RetryError) Unwrap() error { return e.Err }
