// Package failure classifies a failed request as retryable or not, and builds its error.
// Providers and SDKs quote keys, URLs and prompts in their messages, so the
// error's text has only the status, the codes and a known cause. It wraps the original.
package failure

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ordain-go/ordain/executor"
)

// A Retryability is what the body of an error implies about a retry.
type Retryability int

// The values of Retryability.
const (
	ByStatus  Retryability = iota // the HTTP status decides
	Transient                     // retryable even with status 200, as an overload is
	Permanent                     // not retryable even with status 429, as a daily quota is
)

// A Request describes a request that failed.
type Request struct {
	Err error
	// Response is nil if none was received.
	Response *http.Response
	// Codes are the provider's codes for the error, from the least specific to the most.
	Codes []string
	// Details are other identifiers for the error's text, such as a parameter name.
	Details []string
	// Message is the provider's message. It is matched against known causes, and is not quoted.
	Message      string
	Retryability Retryability
	// After is the retry delay that the body requests.
	After time.Duration
}

// BuildError returns the error for [executor.Model.Generate].
func (r Request) BuildError(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	text, retryable := r.classify()
	err := &redactedError{text: text, errorType: r.getErrorType(), wrapped: []error{r.Err}}
	if details := r.formatDetails(); details != "" {
		err.text += " (" + details + ")"
	}
	if cause := findCause(strings.Join(r.Codes, " ")+" "+r.Message, retryable); cause != nil {
		err.text, err.wrapped = cause.Error()+": "+err.text, append(err.wrapped, cause)
		return err
	}
	if !retryable {
		return err
	}
	if r.Response != nil {
		r.After = max(r.After, parseRetryAfter(r.Response.Header, time.Now()))
	}
	return &executor.RetryError{Err: err, After: r.After}
}

func (r Request) classify() (text string, retryable bool) {
	if r.Response == nil {
		return "the request failed: " + findRootCause(r.Err).Error(), isConnectionError(r.Err)
	}
	status, contentType := r.Response.StatusCode, r.Response.Header.Get("Content-Type")
	switch {
	case status >= http.StatusMultipleChoices:
		text = strings.TrimSpace(fmt.Sprint("HTTP ", status, " ", http.StatusText(status)))
		retryable = isRetryableResponse(r.Response)
	case r.Retryability != ByStatus:
		text = "the reply ended in an error"
	case strings.Contains(contentType, "json") || strings.Contains(contentType, "event-stream"):
		text, retryable = "the reply is truncated or malformed", true
	default:
		text = fmt.Sprintf("the reply has content type %q, so the base URL may be wrong", contentType)
	}
	return text, r.Retryability == Transient || retryable && r.Retryability != Permanent
}

func isRetryableResponse(response *http.Response) bool {
	if shouldRetry := response.Header.Get("X-Should-Retry"); shouldRetry == "true" || shouldRetry == "false" {
		return shouldRetry == "true"
	}
	return IsRetryableStatus(response.StatusCode)
}

// IsRetryableStatus reports whether status is 408, 409, 429 or 5xx.
func IsRetryableStatus(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests || status/100 == 5
}

// isConnectionError excludes the known permanent errors, since net/http exports few of the transient ones.
func isConnectionError(err error) bool {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		return false
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Op != "parse" && strings.HasPrefix(urlErr.URL, "http")
	}
	_, isNetworkError := errors.AsType[net.Error](err)
	return isNetworkError
}

// findRootCause removes the wrappers that quote a URL or a body.
func findRootCause(err error) error {
	if networkErr, ok := errors.AsType[*net.OpError](err); ok {
		return networkErr
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

var identifierPattern = regexp.MustCompile(`^[\w.\[\]-]{1,100}$`)

// getErrorType returns the most specific code, or else the HTTP error status, or else the root cause's Go type.
func (r Request) getErrorType() string {
	for _, code := range slices.Backward(r.Codes) {
		if identifierPattern.MatchString(code) {
			return code
		}
	}
	if r.Response != nil && r.Response.StatusCode >= http.StatusMultipleChoices {
		return strconv.Itoa(r.Response.StatusCode)
	}
	return fmt.Sprintf("%T", findRootCause(r.Err))
}

func (r Request) formatDetails() string {
	details := slices.Concat(r.Codes, r.Details, []string{toolPathPattern.FindString(r.Message)})
	details = slices.DeleteFunc(details, func(detail string) bool { return !identifierPattern.MatchString(detail) })
	if r.Response != nil {
		if id := cmp.Or(r.Response.Header.Get("Request-Id"), r.Response.Header.Get("X-Request-Id")); identifierPattern.MatchString(id) {
			details = append(details, "request "+id)
		}
	}
	return strings.Join(slices.Compact(details), ", ")
}

type redactedError struct {
	text, errorType string
	wrapped         []error
}

func (e *redactedError) Error() string     { return e.text }
func (e *redactedError) ErrorType() string { return e.errorType }
func (e *redactedError) Unwrap() []error   { return e.wrapped }
