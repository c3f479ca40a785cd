package main

import (
	"context"
	"fmt"
	"log"

	"github.com/ordain-go/ordain/machine/durable"
)

// hooks prints the calls that a shop would make to its payment gateway, warehouse and mail server.
// It implements the DurableHooks of both versions.
type hooks struct{ logger *log.Logger }

// logCall includes the action ID, which is the same at every attempt. A service takes it as an idempotency key.
func (h hooks) logCall(ctx context.Context, format string, arguments ...any) error {
	h.logger.Printf("  %s: %s (key %s)", durable.GetInstanceID(ctx), fmt.Sprintf(format, arguments...), durable.GetActionID(ctx))
	return nil
}

func (h hooks) Capture(ctx context.Context, paymentID string, amount int) error {
	return h.logCall(ctx, "capture %s from %s", formatCents(amount), paymentID)
}

func (h hooks) IssueRefund(ctx context.Context, paymentID string, amount int) error {
	return h.logCall(ctx, "refund %s to %s", formatCents(amount), paymentID)
}

func (h hooks) Void(ctx context.Context, paymentID string) error {
	return h.logCall(ctx, "void %s", paymentID)
}

func (h hooks) Ship(ctx context.Context) error { return h.logCall(ctx, "ship") }

func (h hooks) Remind(ctx context.Context) error { return h.logCall(ctx, "remind") }

// stalledHooks has a payment gateway that receives a capture and never answers.
type stalledHooks struct{ hooks }

func (h stalledHooks) Capture(ctx context.Context, paymentID string, amount int) error {
	if err := h.hooks.Capture(ctx, paymentID, amount); err != nil {
		return err
	}
	<-ctx.Done()
	return ctx.Err()
}
