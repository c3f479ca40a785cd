// Package inspect serves the machines of a running program over HTTP: as pages for
// people, as JSON for tools, and as traces for `ordain verify` and `ordain view`.
//
//	registry := inspect.NewRegistry(inspect.Config{})
//	mux.Handle("/debug/ordain/", registry)
//	m := agent.New(hooks, agent.WithID("worker-7"), agent.WithObserver(registry))
//
// The handler is read-only, and shows no value of an opaque type or of a panic. It does show
// IDs and all other values, and has no authentication, so mount it where you would mount pprof.
package inspect

import (
	"cmp"
	"context"
	"log/slog"
	"sync"

	"github.com/ordain-go/ordain/machine"
)

// Config bounds the memory of a [Registry]. A field that is zero has its default.
type Config struct {
	// RecentStepCount is the least number of steps that each instance retains. It retains
	// at most twice that. The default is 64.
	RecentStepCount int
	// EndedInstanceCount is the number of ended instances that stay listed. As many failed
	// ones stay besides, so that routine ends do not evict them. The default is 100, and
	// a negative number retains none.
	EndedInstanceCount int
}

const (
	defaultRecentStepCount    = 64
	defaultEndedInstanceCount = 100
)

// A Registry is an [http.Handler] that shows each machine that has it as an
// observer, from that machine's start. It does not keep a machine alive.
type Registry struct {
	config      Config
	warnWrapped sync.Once

	mu        sync.Mutex
	instances map[uint64]machine.Instance
	lastKey   uint64
	// These have the keys of the retained instances that have ended, oldest first.
	failedKeys, otherEndedKeys []uint64
}

var _ machine.InstanceObserver = (*Registry)(nil)

// NewRegistry returns a registry with no instances.
func NewRegistry(config Config) *Registry {
	config.RecentStepCount = cmp.Or(config.RecentStepCount, defaultRecentStepCount)
	config.EndedInstanceCount = cmp.Or(config.EndedInstanceCount, defaultEndedInstanceCount)
	return &Registry{config: config, instances: map[uint64]machine.Instance{}}
}

// Subscribe registers an instance. A machine calls it.
func (r *Registry) Subscribe(instance machine.Instance) machine.Subscription {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastKey++
	key := r.lastKey
	r.instances[key] = instance
	return machine.Subscription{
		RecentStepCount: r.config.RecentStepCount,
		OnEnd:           func(_ context.Context, end machine.End) { r.markEnded(key, end.Status) },
	}
}

// Observe logs a warning, once. A machine does not call it, so a call means that another
// observer wraps the registry and hides the machine from it. Use [machine.Observers] instead.
func (r *Registry) Observe(ctx context.Context, step machine.Step) {
	r.warnWrapped.Do(func() {
		slog.WarnContext(ctx, "inspect.Registry is wrapped by another observer, and cannot list the machine; combine observers with machine.Observers",
			"machine", step.Machine)
	})
}

func (r *Registry) markEnded(key uint64, status machine.Status) {
	r.mu.Lock()
	defer r.mu.Unlock()
	keys := &r.otherEndedKeys
	if status == machine.StatusFailed {
		keys = &r.failedKeys
	}
	if *keys = append(*keys, key); len(*keys) > r.config.EndedInstanceCount {
		delete(r.instances, (*keys)[0])
		*keys = (*keys)[1:]
	}
}

// findInstance returns nil if key is unknown or evicted.
func (r *Registry) findInstance(key uint64) machine.Instance {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.instances[key]
}

// iterateEntries yields each instance. It holds the mutex only between instances, so that
// a long listing does not delay a start or an end. A map may change during its iteration.
func (r *Registry) iterateEntries(yield func(Entry) bool) {
	r.mu.Lock()
	lastKey := r.lastKey
	for key, instance := range r.instances {
		r.mu.Unlock()
		if key <= lastKey && !yield(Entry{key, instance.Summarize()}) {
			return
		}
		r.mu.Lock()
	}
	r.mu.Unlock()
}
