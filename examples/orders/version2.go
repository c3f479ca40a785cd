package main

import (
	"context"
	"errors"
	"log"
	"time"

	order "github.com/ordain-go/ordain/examples/orders/v2"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
)

// runVersion2 ends the orders that version 1 has left. It has no code for recovery or migration: the worker does both.
func runVersion2(ctx context.Context, backend durable.Backend, lampID, deskID string, logger *log.Logger) error {
	orders, err := order.NewDurable(ctx, backend, hooks{logger})
	if err != nil {
		return err
	}
	go orders.RunWorker(ctx, shortLease) //nolint:errcheck // it logs its error

	desk, err := waitUntilIdle(ctx, orders, deskID)
	if err != nil {
		return err
	}
	logInstance(logger, deskID, desk)
	lamp, err := orders.GetInstance(ctx, lampID)
	if err != nil {
		return err
	}
	logInstance(logger, lampID, lamp)

	// The customer submits one request twice, and then asks for a cent more than is left.
	for _, request := range []struct {
		key    string
		amount int
	}{{"scratch", 250_00}, {"scratch", 250_00}, {"return", 1000_01}, {"corrected-return", 1000_00}} {
		err := orders.FireRefund(durable.WithIdempotencyKey(ctx, request.key), deskID, request.amount)
		if _, isRefused := errors.AsType[*machine.RefusedError](err); isRefused {
			logger.Printf("  %s: a refund of %s is refused", deskID, formatCents(request.amount))
		} else if err != nil {
			return err
		}
		if desk, err = waitUntilIdle(ctx, orders, deskID); err != nil {
			return err
		}
	}
	logInstance(logger, deskID, desk)
	return orders.FireCancel(ctx, lampID)
}

// waitUntilIdle returns an order once the worker has run its capture and its actions.
func waitUntilIdle(ctx context.Context, orders *order.Durable, id string) (*order.Instance, error) {
	for ; ; time.Sleep(20 * time.Millisecond) {
		instance, err := orders.GetInstance(ctx, id)
		if err != nil || !instance.In(order.StateCapturing) && instance.GetRecord().PendingActionCount == 0 {
			return instance, err
		}
	}
}
