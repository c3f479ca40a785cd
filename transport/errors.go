package transport

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"syscall"
)

var (
	// ErrAgentStartFailed marks a failure to start, which a retry would only
	// hide. A session marks its own error as one by wrapping this.
	ErrAgentStartFailed = errors.New("agent failed to start")
	// ErrNotReady is part of the startup error when [WithReady]'s timeout expires.
	ErrNotReady = errors.New("the readiness timeout expired")
)

// IsStartupError reports whether err wraps [ErrAgentStartFailed].
func IsStartupError(err error) bool { return errors.Is(err, ErrAgentStartFailed) }

// IsRetryableError reports whether a restart might succeed: after a crash,
// an EOF, a broken pipe or a timeout, but not after a cancellation. It classifies
// by type, never by text. [Retryable] and [Permanent] override it, except that a
// startup error is never retryable.
func IsRetryableError(err error) bool {
	if IsStartupError(err) {
		return false
	}
	if classified, ok := errors.AsType[*classifiedError](err); ok {
		return classified.retryable
	}
	if errors.Is(err, context.Canceled) {
		return false
	}
	_, crashed := errors.AsType[*ExitError](err)
	return crashed || isTimeout(err) ||
		slices.ContainsFunc(transientErrors, func(target error) bool { return errors.Is(err, target) })
}

// isTimeout checks every error in the tree. [errors.As] would stop at the first
// with a Timeout method, such as an [os.PathError] that returns false.
func isTimeout(err error) bool {
	if err, ok := err.(interface{ Timeout() bool }); ok && err.Timeout() {
		return true
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return slices.ContainsFunc(joined.Unwrap(), isTimeout)
	}
	return err != nil && isTimeout(errors.Unwrap(err))
}

var transientErrors = append([]error{
	io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe, os.ErrClosed, syscall.EPIPE, syscall.ECONNRESET,
}, brokenPipeErrors...)

// isUnclassified reports whether neither the type of err nor a mark determines if it is retryable.
func isUnclassified(err error) bool {
	return err != nil && !isClassified(err) && !IsStartupError(err) && !IsRetryableError(err) && !errors.Is(err, context.Canceled)
}

// Retryable marks err as retryable. It returns nil for nil.
func Retryable(err error) error { return classifyError(err, true) }

// Permanent marks err as not retryable. It returns nil for nil.
func Permanent(err error) error { return classifyError(err, false) }

type classifiedError struct {
	error
	retryable bool
}

func (e *classifiedError) Unwrap() error { return e.error }

// isClassified reports whether err is a startup error, or is marked by [Retryable] or [Permanent].
func isClassified(err error) bool {
	_, ok := errors.AsType[*classifiedError](err)
	return ok || IsStartupError(err)
}

func classifyError(err error, retryable bool) error {
	if err == nil {
		return nil
	}
	return &classifiedError{err, retryable}
}
