package main

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/machine/durable/postgres"
	"github.com/ordain-go/ordain/machine/durable/sqlite"
	"github.com/ordain-go/ordain/machine/durable/temporal"
)

// withBackend calls use with the backend that store names. No other code depends on which it is.
func withBackend(ctx context.Context, store string, use func(durable.Backend) error) (err error) {
	var backend durable.Backend
	switch scheme, address, _ := strings.Cut(store, "://"); scheme {
	case "postgres", "postgresql":
		backend, err = postgres.OpenDatabase(ctx, store)
	case "temporal":
		hostPort, namespace, _ := strings.Cut(address, "/")
		logger := sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler))
		connection, err := client.DialContext(ctx, client.Options{HostPort: hostPort, Namespace: namespace, Logger: logger})
		if err != nil {
			return err
		}
		defer connection.Close()
		backend = temporal.NewBackend(connection)
	default:
		backend, err = sqlite.OpenDatabase(store)
	}
	if err != nil {
		return err
	}
	return errors.Join(use(backend), backend.Close())
}
