package provider_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3"
	"google.golang.org/genai"

	"github.com/ordain-go/ordain/executor"
)

const noRetry time.Duration = -1

// assertRequestFails makes one request, and checks its retry delay and that its error omits the key and the prompt.
func (b backend) assertRequestFails(t *testing.T, url string, expected time.Duration) error {
	t.Helper()
	_, err := generateReply(t.Context(), b.newModel(url))
	actual := noRetry
	if retry, ok := errors.AsType[*executor.RetryError](err); ok {
		actual = retry.After
	}
	if err == nil || actual != expected {
		t.Fatalf("got %v with delay %v, expected %v", err, actual, expected)
	}
	if text := fmt.Sprintf("%v %+v", err, err); strings.Contains(text, apiKey) || strings.Contains(text, prompt) {
		t.Errorf("the error leaks: %s", text)
	}
	return err
}

func abortConnection(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// truncateResponse sends half of a response, and then drops the connection or ends it cleanly.
func truncateResponse(handler http.HandlerFunc, drop bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		recorder := httptest.NewRecorder()
		handler(recorder, r)
		newHandler(recorder.Code, recorder.Body.String()[:recorder.Body.Len()/2], "Content-Type", recorder.Header().Get("Content-Type"))(w, r)
		if w.(http.Flusher).Flush(); drop {
			abortConnection(w, r)
		}
	}
}

func TestFailures(t *testing.T) {
	forEachBackend(t, func(t *testing.T, b backend) {
		body, page := b.loadFixture(t, "error"), "<p>"+apiKey+" "+prompt
		type test struct {
			handler http.HandlerFunc
			delay   time.Duration
		}
		tests := map[string]test{
			"seconds":              {newHandler(429, body, "Retry-After", "7"), 7 * time.Second},
			"milliseconds":         {newHandler(429, body, "Retry-After", "7", "Retry-After-Ms", "6500.5"), 6500500 * time.Microsecond},
			"date":                 {newHandler(503, body, "Retry-After", "Mon, 02 Jan 2006 15:04:35 GMT", "Date", "Mon, 02 Jan 2006 15:04:05 GMT"), 30 * time.Second},
			"past date":            {newHandler(503, body, "Retry-After", "Mon, 02 Jan 2006 15:04:35 GMT"), 0},
			"invalid delay":        {newHandler(429, body, "Retry-After", "NaN"), 0},
			"overflowing delay":    {newHandler(429, body, "Retry-After", "1e30"), math.MaxInt64},
			"X-Should-Retry":       {newHandler(500, body, "X-Should-Retry", "false"), noRetry},
			"quota":                {newHandler(429, b.loadFixture(t, "quota"), "Retry-After", "7"), noRetry},
			"HTML error page":      {newHandler(502, page, "Content-Type", "text/html"), 0},
			"HTML with status 200": {newHandler(200, page, "Content-Type", "text/html"), noRetry},
			"no body":              {newHandler(503, ""), 0},
			"null":                 {newHandler(200, "null"), 0},
			"no reply":             {newHandler(200, "{}"), 0},
			"aborted connection":   {abortConnection, 0},
			"dropped reply":        {truncateResponse(b.newReplyHandler(b.loadFixture(t, "calls")), true), 0},
			"truncated reply":      {truncateResponse(b.newReplyHandler(b.loadFixture(t, "calls")), false), 0},
			"dropped error":        {truncateResponse(newHandler(503, page+page+page), true), 0},
		}
		for status, delay := range map[int]time.Duration{400: noRetry, 401: noRetry, 402: noRetry, 403: noRetry, 404: noRetry, 408: 0, 429: 0, 500: 0, 503: 0, 529: 0} {
			tests[fmt.Sprint(status)] = test{newHandler(status, body), delay}
		}
		if b.name == "gemini" {
			tests["RetryInfo"] = test{newHandler(429, b.loadFixture(t, "rate")), 12500 * time.Millisecond}
			tests["credit"] = test{newHandler(429, b.loadFixture(t, "credit")), noRetry}
			tests["overload with status 200"] = test{b.newReplyHandler(`{"error":{"code":503,"status":"UNAVAILABLE"}}`), 0}
			tests["invalid with status 200"] = test{b.newReplyHandler(`{"error":{"code":400,"status":"INVALID_ARGUMENT"}}`), noRetry}
		} else {
			tests["overload with status 200"] = test{b.newReplyHandler(b.loadFixture(t, "overloaded")), 0}
			tests["invalid with status 200"] = test{b.newReplyHandler(b.loadFixture(t, "invalid")), noRetry}
		}
		for name, test := range tests {
			t.Run(name, func(t *testing.T) { _ = b.assertRequestFails(t, b.startServer(t, test.handler).url, test.delay) })
		}
	})
}

func TestErrorHasCodesAndWrapsSDKError(t *testing.T) {
	forEachBackend(t, func(t *testing.T, b backend) {
		err := b.assertRequestFails(t, b.startServer(t, newHandler(400, b.loadFixture(t, "error"), "X-Request-Id", "req_1")).url, noRetry)
		if expected := "HTTP 400 Bad Request (some_error, request req_1)"; err.Error() != expected {
			t.Errorf("got %q, expected %q", err, expected)
		}
		if assertErrorType(t, err, "some_error"); !errors.As(err, new(*anthropic.Error)) && !errors.As(err, new(*openai.Error)) && !errors.As(err, new(genai.APIError)) {
			t.Error("the error does not wrap the SDK's error")
		}
	})
}

func assertErrorType(t *testing.T, err error, expected string) {
	t.Helper()
	var coded interface{ ErrorType() string }
	if !errors.As(err, &coded) || coded.ErrorType() != expected {
		t.Errorf("got %#v, expected the error type %q", coded, expected)
	}
}

func TestErrorTypeWithoutCodeIsHTTPStatus(t *testing.T) {
	forEachBackend(t, func(t *testing.T, b backend) {
		assertErrorType(t, b.assertRequestFails(t, b.startServer(t, newHandler(502, "<p>", "Content-Type", "text/html")).url, 0), "502")
	})
}

func TestErrorTextNamesPermanentCause(t *testing.T) {
	const (
		tooLong       = "the prompt is too long"
		invalidSchema = "rejected a tool's schema"
		noCredit      = "credit or spending limit is exhausted"
		invalid       = `"type":"invalid_request_error"`
	)
	claude, openAI, gemini := []backend{claudeBackend}, openAIBackends, []backend{geminiBackend}
	for _, test := range []struct {
		backends                 []backend
		status                   int
		codes, message, expected string
	}{
		{claude, 400, invalid, "prompt is too long: 213462 tokens > 200000 maximum", tooLong},
		{claude, 400, invalid, "input length and `max_tokens` exceed context limit: 188240 + 32000 > 200000", tooLong},
		{claude, 400, invalid, "tools.2.custom.input_schema: JSON schema is invalid.", invalidSchema + ": HTTP 400 Bad Request (invalid_request_error, tools.2)"},
		{claude, 400, invalid, "Your credit balance is too low to access the Anthropic API.", noCredit},
		{claude, 402, `"type":"billing_error"`, "", noCredit},
		{openAI, 400, `"code":"context_length_exceeded"`, "", tooLong},
		{openAI, 200, `"code":"context_length_exceeded"`, "", tooLong},
		{openAI, 400, `"code":400`, "This model's maximum context length is 65536 tokens.", tooLong},
		{openAI, 400, `"code":"invalid_function_parameters"`, "Invalid schema for function 'look'", invalidSchema},
		{openAI, 429, `"code":"insufficient_quota"`, "", noCredit},
		{openAI, 429, `"code":"rate_limit_exceeded"`, "Request too large for m in organization o on tokens per min (TPM): Limit 30000, Requested 36278.", "token rate limit"},
		{openAI, 200, `"code":"rate_limit_exceeded"`, "Request too large for m in organization o on tokens per min (TPM): Limit 30000, Requested 36278.", "token rate limit"},
		{gemini, 400, `"status":"INVALID_ARGUMENT"`, "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).", tooLong},
		{gemini, 400, `"status":"INVALID_ARGUMENT"`, "* GenerateContentRequest.tools[0].function_declarations[1].parameters.properties: should be non-empty", invalidSchema},
		{gemini, 429, `"status":"RESOURCE_EXHAUSTED"`, "Your prepayment credits are depleted.", noCredit},
	} {
		for _, b := range test.backends {
			body := fmt.Sprintf(`{"error":{%s,"message":%q}}`, test.codes, test.message+" "+prompt)
			handler := newHandler(test.status, body)
			if test.status == http.StatusOK {
				handler = b.newReplyHandler(body)
			}
			_, err := executor.Run(t.Context(), newAgent(b.newModel(b.startServer(t, handler).url)).Config, prompt)
			if text := fmt.Sprint(err); !strings.Contains(text, test.expected) || strings.Contains(text, prompt) || errors.Is(err, executor.ErrContextWindow) != (test.expected == tooLong) {
				t.Errorf("%s, %s: got %v, expected %q", b.name, body, err, test.expected)
			}
		}
	}
}

func TestRateLimitThatMentionsBillingIsRetried(t *testing.T) {
	const body = `{"error":{"code":429,"message":"You exceeded your current quota, please check your plan and billing details. Reduce the prompt length."}}`
	forEachBackend(t, func(t *testing.T, b backend) {
		_ = b.assertRequestFails(t, b.startServer(t, newHandler(429, body)).url, 0)
	})
}

func TestUntrustedCertificateIsNotRetried(t *testing.T) {
	httpServer := httptest.NewUnstartedServer(http.NotFoundHandler())
	httpServer.Config.ErrorLog = log.New(io.Discard, "", 0)
	httpServer.StartTLS()
	defer httpServer.Close()
	forEachBackend(t, func(t *testing.T, b backend) {
		if err := b.assertRequestFails(t, httpServer.URL, noRetry); !strings.Contains(err.Error(), "certificate") {
			t.Errorf("got %v", err)
		}
	})
}

func TestOnlyTheLoopRetries(t *testing.T) {
	forEachBackend(t, func(t *testing.T, b backend) {
		overloaded := newHandler(503, b.loadFixture(t, "error"), "Retry-After-Ms", "1")
		a := newAgent(b.newModel(b.startServer(t, slices.Repeat([]http.HandlerFunc{overloaded}, 3)...).url))
		a.MaxRetries = 2
		if _, err := executor.Run(t.Context(), a.Config, prompt); !errors.As(err, new(*executor.RetryError)) {
			t.Errorf("got %v", err)
		}
		newAgent(b.newModel(b.startServer(t, overloaded, abortConnection, b.newReplyHandler(b.loadFixture(t, "submit"))).url)).assertRunSucceeds(t, 0)
	})
}

func TestCancellationIsNotRetried(t *testing.T) {
	forEachBackend(t, func(t *testing.T, b backend) {
		ctx, cancel := context.WithCancel(t.Context())
		s := b.startServer(t, func(_ http.ResponseWriter, r *http.Request) {
			cancel()
			<-r.Context().Done()
		})
		if _, err := generateReply(ctx, b.newModel(s.url)); !errors.Is(err, context.Canceled) || errors.As(err, new(*executor.RetryError)) {
			t.Errorf("got %v", err)
		}
	})
}
