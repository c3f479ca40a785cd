package failure

import (
	"errors"
	"regexp"

	"github.com/ordain-go/ordain/executor"
)

// Providers give these causes generic codes, or the status of a rate limit, so their
// messages identify them. All backends share the patterns, since gateways relay other providers' errors.
var permanentCauses = []struct {
	err     error
	pattern *regexp.Regexp
}{
	{executor.ErrContextWindow, regexp.MustCompile(`(?i)context_(length|window)_exceeded|(prompt|input) is too long|maximum (context|prompt) length|` +
		`exceeds? (the )?(available )?context (window|limit|size)|input token count.* (exceeds the maximum|but model only supports)`)},
	{errors.New("the account's credit or spending limit is exhausted"), regexp.MustCompile(`(?i)insufficient_quota|\bbilling_|credit.balance|` +
		`spend_limit|usage_limit|API usage limits|credits are depleted|spending cap`)},
	{errors.New("the request alone exceeds the account's token rate limit"), regexp.MustCompile(`Request too large for .*tokens per`)},
}

var (
	errInvalidSchema     = errors.New("the provider rejected a tool's schema")
	invalidSchemaPattern = regexp.MustCompile(`(?i)input_schema|invalid_function_parameters|invalid schema|function_?declarations.*parameters|ref loops`)
	// toolPathPattern matches a tool's position in a request, such as "tools.2" or "tools[0].function_declarations[2]".
	toolPathPattern = regexp.MustCompile(`\btools(\.\d+|\[\d+\])(\.function_declarations\[\d+\])?`)
)

// findCause returns the cause that an error's codes and message identify, or nil. No retry can remove such a cause.
func findCause(text string, retryable bool) error {
	for _, cause := range permanentCauses {
		if cause.pattern.MatchString(text) {
			return cause.err
		}
	}
	if !retryable && invalidSchemaPattern.MatchString(text) {
		return errInvalidSchema
	}
	return nil
}
