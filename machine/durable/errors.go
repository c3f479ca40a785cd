package durable

import "errors"

// Test for these with [errors.Is]. An event that the spec refuses gives a
// *machine.RefusedError, as in memory.
var (
	// ErrExists reports a second CreateInstance with the same ID.
	ErrExists = errors.New("the instance already exists")
	// ErrNotFound reports an ID that was never created, or has been purged.
	ErrNotFound = errors.New("the instance does not exist")
	// ErrInvalidID reports an instance ID or an idempotency key that is empty, is longer
	// than [MaxIDLength], is not UTF-8 or contains NUL.
	ErrInvalidID = errors.New("invalid identifier")
	// ErrVersion reports an instance of a version that is neither the program's own nor in its `upgrades-from`.
	ErrVersion = errors.New("the stored version of the spec is not in `upgrades-from`")
	// ErrKeyReused reports an idempotency key that was used for the same event with other fields.
	ErrKeyReused = errors.New("the idempotency key was already used with other values")
	// ErrOutcomeUnknown is wrapped by the error of a call that may have committed, because its
	// context ended or its connection broke. Repeat it with the same idempotency key to find out.
	ErrOutcomeUnknown = errors.New("the call may or may not have committed")
	// ErrClosed reports a call after the backend's Close.
	ErrClosed = errors.New("the backend is closed")
)

// MaxIDLength is the limit on an instance ID or an idempotency key, in bytes.
const MaxIDLength = 512
