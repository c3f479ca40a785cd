package main

import (
	"context"
	"errors"
	"log"

	order "github.com/ordain-go/ordain/examples/orders/v1"
	"github.com/ordain-go/ordain/machine/durable"
)

// runVersion1 leaves the order lampID unpaid and the order deskID in its capture, and works until ctx ends.
func runVersion1(ctx context.Context, backend durable.Backend, lampID, deskID string, logger *log.Logger) error {
	orders, err := order.NewDurable(ctx, backend, stalledHooks{hooks{logger}})
	if err != nil {
		return err
	}
	go orders.RunWorker(ctx, shortLease) //nolint:errcheck // it logs its error

	if err := orders.CreateInstance(ctx, lampID, order.WithTotal(49_99)); err != nil {
		return err
	}
	lamp, err := orders.GetInstance(ctx, lampID)
	if err != nil {
		return err
	}
	logInstance(logger, lampID, lamp)

	if err := errors.Join(
		orders.CreateInstance(ctx, deskID, order.WithTotal(1250_00)),
		orders.FireAuthorize(ctx, deskID, "card-17"),
		orders.FireFulfill(ctx, deskID),
	); err != nil {
		return err
	}
	<-ctx.Done()
	return ctx.Err()
}
