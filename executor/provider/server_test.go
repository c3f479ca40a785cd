package provider_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tidwall/gjson"
)

// A server is a mock provider on loopback. It fails the test on a request that
// the provider would reject, or for which it has no handler.
type server struct {
	url      string
	mu       sync.Mutex
	received []gjson.Result
}

func (b backend) startServer(t *testing.T, handlers ...http.HandlerFunc) *server {
	s := &server{}
	httpServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := gjson.ParseBytes(body)
		s.mu.Lock()
		n := len(s.received)
		s.received = append(s.received, request)
		s.mu.Unlock()
		if violation := b.validate(request.Get(b.conversation).Array()); violation != "" || !jsontext.Value(body).IsValid() || !strings.HasSuffix(r.URL.Path, b.path) {
			t.Errorf("request %d to %s is invalid: %s\n%s", n, r.URL.Path, violation, body)
		}
		if n >= len(handlers) {
			t.Errorf("request %d has no handler", n)
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		handlers[n](w, r)
	}))
	t.Cleanup(func() {
		if httpServer.Close(); len(s.received) < len(handlers) {
			t.Errorf("got %d requests, expected %d", len(s.received), len(handlers))
		}
	})
	s.url = httpServer.URL
	return s
}

func (s *server) listRequests() []gjson.Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.received)
}

// newHandler takes headers as alternating names and values.
func newHandler(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for header := range slices.Chunk(headers, 2) {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func newStreamHandler(stream string) http.HandlerFunc {
	return newHandler(http.StatusOK, stream, "Content-Type", "text/event-stream")
}

// newReplyHandler responds with status 200. It converts a JSON body to a stream.
func (b backend) newReplyHandler(body string) http.HandlerFunc {
	return newStreamHandler(b.convertToStream(body))
}

func (b backend) convertToStream(body string) string {
	if gjson.Valid(body) {
		return b.encodeStream(gjson.Parse(body))
	}
	return body
}

// assertEqualJSON compares numbers exactly. It ignores members with any of ignoredKeys.
func assertEqualJSON(t *testing.T, expected, actual string, ignoredKeys ...string) {
	t.Helper()
	keepNumberText := json.WithUnmarshalers(json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, value *any) error {
		if decoder.PeekKind() == '0' {
			*value = jsontext.Value{}
		}
		return errors.ErrUnsupported
	}))
	decode := func(text string) (value any) {
		if err := json.Unmarshal([]byte(text), &value, keepNumberText); err != nil {
			t.Fatalf("%v in %q", err, text)
		}
		return value
	}
	ignoreKeys := cmpopts.IgnoreMapEntries(func(key string, _ any) bool { return slices.Contains(ignoredKeys, key) })
	if diff := cmp.Diff(decode(expected), decode(actual), ignoreKeys); diff != "" {
		t.Errorf("-expected +actual:\n%s", diff)
	}
}

func joinArray(items []gjson.Result) string {
	var raw []string
	for _, item := range items {
		raw = append(raw, item.Raw)
	}
	return "[" + strings.Join(raw, ",") + "]"
}
