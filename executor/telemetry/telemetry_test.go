package telemetry

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"testing"
	"time"
)

// The tests that need OpenTelemetry's SDK are in test/peers.

type providerError string

func (e providerError) Error() string     { return "secret" }
func (e providerError) ErrorType() string { return string(e) }

func TestErrorTypes(t *testing.T) {
	pathErr := &fs.PathError{Err: fs.ErrNotExist}
	for _, c := range []struct {
		err      error
		expected string
	}{
		{fmt.Errorf("a: %w", pathErr), "*fs.PathError"},
		{fmt.Errorf("%w: %w", pathErr, fs.ErrClosed), "*fs.PathError"},
		{errors.Join(pathErr, fs.ErrClosed), "*fs.PathError"},
		{(*fs.PathError)(nil), "*fs.PathError"},
		{fmt.Errorf("a: %w", &fs.PathError{Err: providerError("overloaded_error")}), "overloaded_error"},
		{providerError(""), "telemetry.providerError"},
		{errors.Join(pathErr, context.Canceled), "cancelled"},
		{fmt.Errorf("a: %w", context.DeadlineExceeded), "timeout"},
	} {
		if actual := getErrorType(c.err); actual != c.expected {
			t.Errorf("%v: got %q, expected %q", c.err, actual, c.expected)
		}
	}
}

func TestTurnAllocationsWithoutSDK(t *testing.T) {
	ctx, trace := StartTrace[int](t.Context(), "prompt", Options{Content: true})
	recorder := NewRecorder(nil, "provider", "model", map[string]string{"team": "a"})
	allocations := testing.AllocsPerRun(100, func() {
		turn := trace.BeginTurn(0, "provider", "model")
		recorder.RecordReply(ctx, time.Second, 1, 1)
		turn.RecordReply("id", "model", "stop", 1, 1)
		_, call := trace.BeginToolCall("id", "tool", "{}")
		call.End("result", nil)
		turn.End()
	})
	if allocations > 1 { // the Turn
		t.Errorf("got %v allocations per turn, expected at most 1", allocations)
	}
}
