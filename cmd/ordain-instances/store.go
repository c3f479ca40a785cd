package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"strings"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/machine/durable/postgres"
	"github.com/ordain-go/ordain/machine/durable/sqlite"
	"github.com/ordain-go/ordain/machine/durable/temporal"
)

// openStore opens the backend that address names, for reading.
func openStore(ctx context.Context, address string) (backend durable.Backend, closeStore func(), err error) {
	switch scheme, _, isURL := strings.Cut(address, "://"); {
	case !isURL:
		backend, err = sqlite.OpenDatabase(address, sqlite.WithReadOnly())
	case scheme == "postgres" || scheme == "postgresql":
		backend, err = postgres.OpenDatabase(ctx, address, postgres.WithReadOnly())
	case scheme == "temporal":
		return openTemporal(ctx, address)
	default:
		err = fmt.Errorf("STORE has the scheme %q, expected postgres, temporal, or the path of a SQLite file", scheme)
	}
	return backend, func() { _ = backend.Close() }, err
}

func openTemporal(ctx context.Context, address string) (durable.Backend, func(), error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, nil, err
	}
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, nil, err
	}
	options.HostPort, options.Namespace = cmp.Or(parsed.Host, options.HostPort), cmp.Or(strings.Trim(parsed.Path, "/"), options.Namespace)
	options.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	connection, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, nil, err
	}
	var backendOptions []temporal.Option
	if prefix := parsed.Query().Get("prefix"); prefix != "" {
		backendOptions = append(backendOptions, temporal.WithPrefix(prefix))
	}
	return temporal.NewBackend(connection, backendOptions...), connection.Close, nil
}
