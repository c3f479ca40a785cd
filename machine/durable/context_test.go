package durable_test

import (
	"testing"

	"github.com/ordain-go/ordain/machine/durable"
)

func TestHookContextHasNoIdempotencyKey(t *testing.T) {
	ctx := durable.NewHookContext(durable.WithIdempotencyKey(t.Context(), "request"), "o-17", "a1")
	if key, isSet := durable.GetIdempotencyKey(ctx); isSet {
		t.Errorf("the hook has the idempotency key %q, expected none", key)
	}
	if key, _ := durable.GetIdempotencyKey(durable.WithIdempotencyKey(ctx, durable.GetActionID(ctx))); key != "a1" {
		t.Errorf("the hook's own idempotency key is %q, expected a1", key)
	}
}
