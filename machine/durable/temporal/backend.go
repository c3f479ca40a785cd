package temporal

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/ordain-go/ordain/machine/durable"
)

// A Backend is a [durable.Backend] in the namespace of a Temporal client.
type Backend struct {
	client         client.Client
	dataConverter  converter.DataConverter
	prefix         string
	requestTimeout time.Duration
	runLimits      runLimits

	// namespace is set once the search attribute is known to exist.
	namespace  atomic.Pointer[string]
	keyIndexes *lru.Cache[string, keyIndex]
	lifetime   context.Context
	close      context.CancelFunc
}

var _ durable.Backend = (*Backend)(nil)

// An Option changes a setting of [NewBackend].
type Option func(*Backend)

// WithPrefix sets the first part of every workflow ID, workflow type and task queue. Backends
// with different prefixes share a namespace without sharing instances. The default is "ordain".
func WithPrefix(prefix string) Option {
	return func(b *Backend) { b.prefix = prefix }
}

// WithDataConverter passes the client's DataConverter, if it is not the default. The
// backend needs it to read histories, and a client does not expose its own.
func WithDataConverter(dataConverter converter.DataConverter) Option {
	return func(b *Backend) { b.dataConverter = dataConverter }
}

// WithRequestTimeout limits how long CreateInstance or Fire waits for the server and
// a worker. The default is 30s, which a value of zero or less keeps.
func WithRequestTimeout(timeout time.Duration) Option {
	return func(b *Backend) {
		if timeout > 0 {
			b.requestTimeout = timeout
		}
	}
}

// NewBackend returns a backend that uses temporalClient. It makes no request.
func NewBackend(temporalClient client.Client, options ...Option) *Backend {
	b := &Backend{
		client: temporalClient, dataConverter: converter.GetDefaultDataConverter(),
		prefix: "ordain", requestTimeout: 30 * time.Second, runLimits: defaultRunLimits,
	}
	b.keyIndexes, _ = lru.New[string, keyIndex](maxCachedKeyIndexes) // fails only for a size below 1
	b.lifetime, b.close = context.WithCancel(context.Background())
	for _, option := range options {
		option(b)
	}
	return b
}

// Close stops the workers, and makes later calls return [durable.ErrClosed]. It does not close the client.
func (b *Backend) Close() error {
	b.close()
	return nil
}

// prepareCall fails after Close. At its first success it has registered the search attribute.
func (b *Backend) prepareCall(ctx context.Context) error {
	switch {
	case b.lifetime.Err() != nil:
		return durable.ErrClosed
	case ctx.Err() != nil:
		return ctx.Err()
	case b.namespace.Load() != nil:
		return nil
	}
	namespace, err := b.registerSearchAttribute(ctx)
	if err == nil {
		b.namespace.Store(&namespace)
	}
	return err
}

// A store is the [durable.Store] of one program.
type store struct {
	*Backend
	program durable.Program
	info    *durable.ProgramInfo
	names   machineNames
}

// OpenStore implements [durable.Backend].
func (b *Backend) OpenStore(ctx context.Context, program durable.Program) (durable.Store, error) {
	if err := b.prepareCall(ctx); err != nil {
		return nil, err
	}
	info := program.GetInfo()
	s := &store{Backend: b, program: program, info: info, names: b.getNames(info.Machine)}
	query := s.names.formatQuery(isRunningCondition, requireTags(liveTag), excludeTags(formatTags(versionTag, listVersions(info))...))
	for id, err := range b.iterateWorkflowIDs(ctx, query) {
		if err != nil {
			return nil, fmt.Errorf("checking the stored versions: %w", err)
		}
		switch stored, err := b.readInstance(ctx, id); {
		case errors.Is(err, durable.ErrNotFound):
		case err != nil:
			return nil, err
		case !stored.isFinished():
			if err := info.CheckVersion(stored.ID, stored.Data.Version); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

// listVersions returns the versions whose instances a program can run.
func listVersions(info *durable.ProgramInfo) []string {
	return append([]string{info.Version}, info.EarlierVersions...)
}

// sleep returns after delay, or earlier with the error of ctx.
func sleep(ctx context.Context, delay time.Duration) error {
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// isError reports whether err wraps an error of type E.
func isError[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}
