package temporal

import (
	"errors"
	"fmt"
	"strings"

	"go.temporal.io/sdk/temporal"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
)

// A stepRequest is the argument of the update. With the zero Input it asks for an upgrade.
type stepRequest struct {
	// ID and UnixTime are the same at each attempt of one call.
	ID       string        `json:"id"`
	UnixTime int64         `json:"time"`
	Input    durable.Input `json:"input"`
	// Versions has the client's version, and then those that it upgrades from.
	Versions  []string `json:"versions"`
	KeyDigest string   `json:"key,omitzero"`
	// SearchedKeyPages do not contain KeyDigest.
	SearchedKeyPages keyPages `json:"searched-key-pages,omitzero"`
}

func (r *stepRequest) getClientInfo() *durable.ProgramInfo {
	return &durable.ProgramInfo{Version: r.Versions[0], EarlierVersions: r.Versions[1:]}
}

// A stepResponse is the result of the update, or the details of its rejection. The zero value means success.
type stepResponse struct {
	Refusal  *machine.RefusedError `json:"refusal,omitzero"`
	Error    *remoteError          `json:"error,omitzero"`
	Retry    retryReason           `json:"retry,omitzero"`
	KeyPages keyPages              `json:"key-pages,omitzero"`
}

// A retryReason says why a request did not run, and so what the client does before it sends it again.
type retryReason string

const (
	// retryWhenReady: the run is continuing as new, or its workflow task is full.
	retryWhenReady retryReason = "busy"
	// retryOnOtherWorker: the worker's version is earlier than the client's.
	retryOnOtherWorker retryReason = "worker-version"
	// retryAfterKeySearch: the idempotency key may be in one of KeyPages.
	retryAfterKeySearch retryReason = "key-pages"
)

const rejectionType = "ordain-response"

func (r stepResponse) toRejection() error {
	return temporal.NewApplicationError("there is no step to commit", rejectionType, encodePayload(r))
}

// newErrorResponse returns the response for which getError returns an equivalent of err, which may be nil.
func newErrorResponse(err error) stepResponse {
	if refusal, isRefusal := err.(*machine.RefusedError); err == nil || isRefusal { //nolint:errorlint // a wrapped one is a hook's panic
		return stepResponse{Refusal: refusal}
	}
	remote := &remoteError{Message: formatError(err)}
	for name, sentinel := range sentinelByName {
		if errors.Is(err, sentinel) {
			remote.Sentinels = append(remote.Sentinels, name)
		}
	}
	remote.Range, _ = errors.AsType[*machine.RangeError](err)
	if p, isPanic := errors.AsType[*machine.PanicError](err); isPanic {
		remote.Panic = &remotePanic{p.Machine, formatError(fmt.Errorf("%v", p.Value)), p.Stack}
	}
	return stepResponse{Error: remote}
}

func (r stepResponse) getError() error {
	switch {
	case r.Error != nil:
		return r.Error
	case r.Refusal != nil:
		return r.Refusal
	}
	return nil
}

var sentinelByName = map[string]error{
	"key-reused": durable.ErrKeyReused, "version": durable.ErrVersion, "outcome-unknown": durable.ErrOutcomeUnknown, "too-large": ErrTooLarge,
	"loop": machine.ErrLoop, "snapshot": machine.ErrSnapshot, "reentrant": machine.ErrReentrant,
}

// A remoteError is an error of a worker's step, with what [errors.Is] and [errors.As] need in the client.
type remoteError struct {
	Message   string              `json:"message"`
	Sentinels []string            `json:"sentinels,omitempty"`
	Range     *machine.RangeError `json:"range,omitzero"`
	Panic     *remotePanic        `json:"panic,omitzero"`
}

type remotePanic struct {
	Machine string `json:"machine"`
	Value   string `json:"value"`
	Stack   []byte `json:"stack"`
}

func (e *remoteError) Error() string { return e.Message }

func (e *remoteError) Unwrap() (causes []error) {
	for _, name := range e.Sentinels {
		if sentinel, isKnown := sentinelByName[name]; isKnown {
			causes = append(causes, sentinel)
		}
	}
	if e.Range != nil {
		causes = append(causes, e.Range)
	}
	if e.Panic != nil {
		causes = append(causes, &machine.PanicError{Machine: e.Panic.Machine, Value: e.Panic.Value, Stack: e.Panic.Stack})
	}
	return causes
}

const maxErrorLength = 4096

// formatError returns the start of err's message, as valid UTF-8.
func formatError(err error) string {
	text := err.Error()
	return strings.ToValidUTF8(text[:min(len(text), maxErrorLength)], "\uFFFD")
}

func newUnknownOutcomeError(cause error) error {
	return fmt.Errorf("%w: %w", durable.ErrOutcomeUnknown, cause)
}
