package durable

import "context"

type contextKey int

const (
	instanceIDKey contextKey = iota
	actionIDKey
	idempotencyKeyKey
)

// WithIdempotencyKey makes a repeated CreateInstance or Fire return the first result and
// change nothing. A key applies to one event of one instance, and is kept until the instance is purged.
func WithIdempotencyKey(ctx context.Context, key string) context.Context {
	return context.WithValue(ctx, idempotencyKeyKey, key)
}

// GetIdempotencyKey returns the key that [WithIdempotencyKey] set, if any.
func GetIdempotencyKey(ctx context.Context) (key string, isSet bool) {
	key, isSet = ctx.Value(idempotencyKeyKey).(string)
	return key, isSet
}

// GetInstanceID returns, in a hook, the ID of the instance. Elsewhere it returns "".
func GetInstanceID(ctx context.Context) string {
	id, _ := ctx.Value(instanceIDKey).(string)
	return id
}

// GetActionID returns, in the hook of an action or a task, a string that is the same at each of its
// attempts and differs from every other's. Pass it to a service as an idempotency key. Elsewhere it returns "".
func GetActionID(ctx context.Context) string {
	id, _ := ctx.Value(actionIDKey).(string)
	return id
}

// NewHookContext returns a context like the one that a hook receives, for testing a hook on its own.
// It omits parent's idempotency key, which would make the events that different hooks fire repeats of one another.
func NewHookContext(parent context.Context, instanceID, actionID string) context.Context {
	if _, isSet := GetIdempotencyKey(parent); isSet {
		parent = context.WithValue(parent, idempotencyKeyKey, nil)
	}
	return context.WithValue(context.WithValue(parent, instanceIDKey, instanceID), actionIDKey, actionID)
}
