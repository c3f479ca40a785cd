package durable_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/machine/durable/sqlite"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/verify"
)

// A backendKind makes and opens the stores of one backend.
type backendKind struct {
	name string
	// createStore returns the address of an empty store, or skips the test.
	createStore func(testing.TB) string
	// createRestartableStore also returns a function that crashes the store's own server and starts it again.
	createRestartableStore func(testing.TB) (address string, restart func())
	open                   func(ctx context.Context, address string) (durable.Backend, error)
}

var sqliteKind = backendKind{
	name:                   "sqlite",
	createStore:            createSQLiteStore,
	createRestartableStore: func(t testing.TB) (string, func()) { return createSQLiteStore(t), func() {} },
	open:                   func(_ context.Context, path string) (durable.Backend, error) { return sqlite.OpenDatabase(path) },
}

func createSQLiteStore(t testing.TB) string { return filepath.Join(t.TempDir(), "store.db") }

var (
	// backendKinds is extended by the files that start servers.
	backendKinds = []backendKind{sqliteKind}
	// stopServers has a function for each server that tests share.
	stopServers []func()
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	if os.Getenv(soakVariable) != "" {
		runSoakProcess()
		return
	}
	m.Run()
	for _, stop := range stopServers {
		stop()
	}
}

// A store is the address of a test's instances.
type store struct {
	backendKind
	address string
}

// forEachBackend runs test on an empty store of each backend.
func forEachBackend(t *testing.T, test func(*testing.T, store)) {
	for _, kind := range backendKinds {
		t.Run(kind.name, func(t *testing.T) { test(t, store{kind, kind.createStore(t)}) })
	}
}

// openBackend stands for a new process.
func (s store) openBackend(t testing.TB) durable.Backend {
	t.Helper()
	backend, err := s.open(t.Context(), s.address)
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, backend.Close()) })
	return backend
}

type worker interface {
	RunWorker(context.Context, ...durable.WorkerOption) error
}

// startWorker runs a worker with short delays, until stop is called or the test ends.
func startWorker(t testing.TB, w worker, options ...durable.WorkerOption) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error)
	options = append([]durable.WorkerOption{
		durable.WithRetryDelays(10*time.Millisecond, 100*time.Millisecond), durable.WithPollInterval(20 * time.Millisecond), durable.WithLeaseDuration(3 * time.Second),
	}, options...)
	go func() { result <- w.RunWorker(ctx, options...) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-result; err != nil {
			t.Errorf("RunWorker: %v", err)
		}
	})
	t.Cleanup(stop)
	return stop
}

const testTimeout = time.Minute

// waitUntil polls, since a store has no event to wait on.
func waitUntil(t testing.TB, description string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(testTimeout); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", description)
		}
	}
}

func receive[T any](t testing.TB, values <-chan T) T {
	t.Helper()
	select {
	case value := <-values:
		return value
	case <-time.After(testTimeout):
		t.Fatal("timed out waiting for a value")
		panic("unreachable")
	}
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requireError(t testing.TB, err, expected error) {
	t.Helper()
	if !errors.Is(err, expected) {
		t.Fatalf("the error is %v, expected %v", err, expected)
	}
}

// verifyHistory checks one version's steps of an instance against a spec, and returns them.
func verifyHistory(t testing.TB, backend durable.Backend, specPath, id string) []byte {
	t.Helper()
	s, err := spec.Load(specPath)
	requireNoError(t, err)
	var trace bytes.Buffer
	requireNoError(t, backend.WriteTrace(t.Context(), &trace, s.Name, id, s.ComputeVersion()))
	if _, err := verify.Trace(s, bytes.NewReader(trace.Bytes())); err != nil {
		t.Fatalf("the history of %q: %v\n%s", id, err, &trace)
	}
	return trace.Bytes()
}

// listAll returns the IDs on every page, in order.
func listAll(t testing.TB, pageSize int, list func(durable.Page) (durable.Listing, error)) (ids []string) {
	t.Helper()
	for page := (durable.Page{Size: pageSize}); ; {
		listing, err := list(page)
		requireNoError(t, err)
		if len(listing.Records) > pageSize {
			t.Fatalf("a page has %d records, expected at most %d", len(listing.Records), pageSize)
		}
		for _, record := range listing.Records {
			ids = append(ids, record.ID)
		}
		if page.Cursor = listing.NextCursor; page.Cursor == "" {
			return ids
		}
	}
}
