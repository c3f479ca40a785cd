// Package request defines what an idempotency key identifies, and what is kept of a request's first result.
package request

import (
	"crypto/sha256"
	"encoding/base64"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
)

// FormatKey returns the key of a request within its instance, or "" if it has no idempotency key.
// It includes the event, so that one context can serve several calls.
func FormatKey(input durable.Input, idempotencyKey string) string {
	if idempotencyKey == "" {
		return ""
	}
	return input.Event + " " + idempotencyKey // an event's name has no space
}

// A Result is the first result of a request.
type Result struct {
	// Fingerprint is a digest of the request's values.
	Fingerprint string                `json:"fingerprint"`
	Refusal     *machine.RefusedError `json:"refusal,omitzero"`
}

// NewResult returns the result of an input. refusal is nil if it was accepted.
func NewResult(input durable.Input, refusal *machine.RefusedError) Result {
	return Result{computeFingerprint(input), refusal}
}

func computeFingerprint(input durable.Input) string {
	digest := sha256.Sum256(input.Values)
	return base64.RawStdEncoding.EncodeToString(digest[:12])
}

// Replay returns the error for input, which has the key of the request that gave r.
func (r Result) Replay(input durable.Input) error {
	switch {
	case r.Fingerprint != computeFingerprint(input):
		return durable.ErrKeyReused
	case r.Refusal != nil:
		return r.Refusal
	}
	return nil
}
