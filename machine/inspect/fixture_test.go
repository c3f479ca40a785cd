package inspect_test

import (
	"encoding/json/v2"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/inspect"
	"github.com/ordain-go/ordain/machine/internal/probe"
)

var discardLogger = slog.New(slog.DiscardHandler)

func serveRequest(t *testing.T, registry *inspect.Registry, method, query string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	registry.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), method, "/any/prefix"+query, nil))
	return response
}

func getBody(t *testing.T, registry *inspect.Registry, query string) string {
	t.Helper()
	response := serveRequest(t, registry, http.MethodGet, query)
	if response.Code != http.StatusOK {
		t.Fatalf("GET %s returned %d: %s", query, response.Code, response.Body)
	}
	return response.Body.String()
}

func getJSON[T inspect.List | inspect.Detail](t *testing.T, registry *inspect.Registry, query string) (value T) {
	t.Helper()
	requireNoError(t, json.Unmarshal([]byte(getBody(t, registry, query)), &value))
	return value
}

// listIDs follows the links to later pages.
func listIDs(t *testing.T, registry *inspect.Registry, filter string) (ids []string) {
	t.Helper()
	for query := "?format=json&" + filter; query != ""; {
		list := getJSON[inspect.List](t, registry, query)
		for _, entry := range list.Instances {
			ids = append(ids, entry.ID)
		}
		query = list.Next
	}
	return ids
}

func startProbe(t *testing.T, observer machine.Observer, id string, hooks probe.Hooks, options ...probe.Option) *probe.Machine {
	t.Helper()
	m := probe.New(hooks, append(options, probe.WithID(id), probe.WithObserver(observer), probe.WithLogger(discardLogger))...)
	requireNoError(t, m.Start(t.Context()))
	t.Cleanup(m.Stop)
	return m
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertEqual[T any](t *testing.T, actual, expected T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("(-expected +actual)\n%s", diff)
	}
}

func assertContains(t *testing.T, actual string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(actual, part) {
			t.Errorf("actual %q, expected it to contain %q", actual, part)
		}
	}
}
