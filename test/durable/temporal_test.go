package durable_test

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/ordain-go/ordain/internal/temporaltest"
	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/machine/durable/temporal"
)

// The address of a store on Temporal is HOST:PORT/PREFIX.
var temporalKind = backendKind{
	name: "temporal",
	createStore: func(t testing.TB) string {
		server, err := getSharedTemporal()
		return requireTemporal(t, server, err).Address + "/" + rand.Text()
	},
	createRestartableStore: func(t testing.TB) (string, func()) {
		server := startTemporal(t, temporaltest.Config{IsPersistent: true, DynamicConfig: shortRunConfig})
		return server.Address + "/soak", func() { requireNoError(t, server.Restart()) }
	},
	open: func(ctx context.Context, address string) (durable.Backend, error) {
		hostPort, prefix, _ := strings.Cut(address, "/")
		connection, err := dialTemporal(ctx, hostPort)
		if err != nil {
			return nil, err
		}
		return temporalBackend{temporal.NewBackend(connection, temporal.WithPrefix(prefix), temporal.WithRequestTimeout(testTimeout)), connection}, nil
	},
}

func init() { backendKinds = append(backendKinds, temporalKind) }

// shortRunConfig has instances continue as new after a few events, so that every test crosses runs.
// It also shortens the wait for a workflow task that a stopped worker had received.
var shortRunConfig = append([]string{"limit.historyCount.suggestContinueAsNew=40", `history.defaultWorkflowTaskTimeout="3s"`}, temporaltest.ShortDelays...)

var getSharedTemporal = sync.OnceValues(func() (*temporaltest.Server, error) {
	server, err := temporaltest.StartServer(temporaltest.Config{DynamicConfig: shortRunConfig})
	if err == nil {
		stopServers = append(stopServers, func() { _ = server.Close() }) // it fails only to delete a temporary directory
	}
	return server, err
})

func startTemporal(t testing.TB, config temporaltest.Config) *temporaltest.Server {
	t.Helper()
	server, err := temporaltest.StartServer(config)
	requireTemporal(t, server, err)
	t.Cleanup(func() { requireNoError(t, server.Close()) })
	return server
}

func requireTemporal(t testing.TB, server *temporaltest.Server, err error) *temporaltest.Server {
	t.Helper()
	if errors.Is(err, temporaltest.ErrNotInstalled) {
		t.Skip(err)
	}
	requireNoError(t, err)
	return server
}

func dialTemporal(ctx context.Context, hostPort string) (client.Client, error) {
	return client.DialContext(ctx, client.Options{HostPort: hostPort, Logger: log.NewStructuredLogger(slog.Default())})
}

// A temporalBackend owns its client.
type temporalBackend struct {
	*temporal.Backend
	connection client.Client
}

func (b temporalBackend) Close() error {
	defer b.connection.Close()
	return b.Backend.Close()
}
