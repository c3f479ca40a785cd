package executor

import (
	"context"
	"errors"
	"sync"
)

// A callScope is the context of a running tool. It links the tool to its call.
type callScope struct {
	context.Context
	call       *Call
	run        *runState
	callIndex  int
	idempotent bool

	mu        sync.Mutex
	closed    bool // the tool has returned
	images    []Image
	subagents []*subagent
}

type callScopeKey struct{}

func (s *callScope) Value(key any) any {
	if key == (callScopeKey{}) {
		return s
	}
	return s.Context.Value(key)
}

func getCallScope(ctx context.Context) *callScope {
	scope, _ := ctx.Value(callScopeKey{}).(*callScope)
	return scope
}

// runIfOpen calls update with s.mu held, unless s is nil or closed. It reports whether it did.
func (s *callScope) runIfOpen(update func()) bool {
	if s == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		update()
	}
	return !s.closed
}

// closeScope stops goroutines that outlive the tool from affecting the run. No field changes after it.
func (s *callScope) closeScope() { s.runIfOpen(func() { s.closed = true }) }

// GetCallID returns the ID of the call whose tool received ctx, or "" if there is none.
// It is the same after a resume, so it can be an idempotency key within the conversation.
func GetCallID(ctx context.Context) string {
	if scope := getCallScope(ctx); scope != nil {
		return scope.call.ID
	}
	return ""
}

// ReportProgress emits an [EventToolProgress] for the call whose tool received ctx. The model does
// not receive text. Any goroutine may call it. It does nothing outside a call, or after the tool has returned.
func ReportProgress(ctx context.Context, text string) {
	scope := getCallScope(ctx)
	scope.runIfOpen(func() { scope.run.events.emitEvent(&Event{Kind: EventToolProgress, Call: *scope.call, Text: text}) })
}

// AttachImages adds images to the result of the call whose tool received ctx.
func AttachImages(ctx context.Context, images ...Image) error {
	images, err := normalizeImages(images)
	if err != nil {
		return err
	}
	if scope := getCallScope(ctx); !scope.runIfOpen(func() { scope.images = append(scope.images, images...) }) {
		return errors.New("ctx is not the context of a running tool call")
	}
	return nil
}
