package executor

import (
	"sync"
	"time"
)

// An EventKind says what an [Event] reports, and which of its fields are set.
type EventKind string

// The kinds of event.
const (
	EventTextDelta     EventKind = "text_delta"     // Text is the next piece of the reply's text
	EventThinkingDelta EventKind = "thinking_delta" // Text is the next piece of the model's thinking
	EventRetry         EventKind = "retry"          // the request failed with Err and is repeated after Delay, so its deltas are void
	EventReply         EventKind = "reply"          // the reply is complete, with this Text and Usage
	EventToolStart     EventKind = "tool_start"     // the tool of Call is about to run
	EventToolProgress  EventKind = "tool_progress"  // the tool of Call passed Text to [ReportProgress]
	EventToolEnd       EventKind = "tool_end"       // the tool of Call has returned, with Result, or with a [*Suspension] in Err
	EventCallSkipped   EventKind = "call_skipped"   // Call has Result though its tool did not run, as after a denial
	EventCompaction    EventKind = "compaction"     // the summary in Text replaces older messages in later requests
)

// An Event is a step of a run, for [Config.OnEvent].
type Event struct {
	Kind   EventKind
	Text   string
	Call   Call
	Result ToolResult
	Usage  Usage
	Err    error
	Delay  time.Duration
}

// An eventStream serializes the calls of [Config.OnEvent].
type eventStream struct {
	onEvent func(Event)
	failure *callbackFailure

	mu           sync.Mutex
	streamedText bool // the current request has emitted a text delta
}

// emitEvent stores a panic of onEvent, which would otherwise pass for that of the tool that reported progress.
func (s *eventStream) emitEvent(event *Event) {
	if s.onEvent == nil {
		return
	}
	s.mu.Lock()
	returned := false
	defer func() {
		if !returned {
			s.failure.storeError(newExitError(recover()))
		}
		s.mu.Unlock()
	}()
	s.streamedText = s.streamedText || event.Kind == EventTextDelta
	s.onEvent(*event)
	returned = true
}

func (s *eventStream) beginReply() { s.streamedText = false }

func (s *eventStream) emitDelta(delta Delta) {
	event := Event{Kind: EventTextDelta, Text: delta.Text}
	if delta.Thinking {
		event.Kind = EventThinkingDelta
	}
	s.emitEvent(&event)
}

// emitReply first emits the text as one delta, if the model does not stream.
func (s *eventStream) emitReply(reply *Reply) {
	if !s.streamedText && reply.Text != "" {
		s.emitDelta(Delta{Text: reply.Text})
	}
	s.emitEvent(&Event{Kind: EventReply, Text: reply.Text, Usage: reply.Usage})
}
