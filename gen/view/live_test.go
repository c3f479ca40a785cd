package view

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/machine/agent"
	"github.com/ordain-go/ordain/machine/inspect"
	"github.com/ordain-go/ordain/spec"
)

// newAgentPage returns the page of the agent's spec after replacements, which are pairs of old and new text.
func newAgentPage(t *testing.T, replacements ...string) *Page {
	t.Helper()
	text, err := os.ReadFile("../../machine/agent/agent.yaml")
	if err != nil {
		t.Fatal(err)
	}
	s, err := spec.Parse("agent.yaml", []byte(strings.NewReplacer(replacements...).Replace(string(text))))
	if err != nil {
		t.Fatal(err)
	}
	return &Page{spec: s, data: pageData{Machines: []machineData{newMachineData(s, nil)}}}
}

// startAgents returns a registry of running agents, whose keys count from 1.
func startAgents(t *testing.T, count int) (*inspect.Registry, []*agent.Machine) {
	t.Helper()
	registry := inspect.NewRegistry(inspect.Config{})
	var agents []*agent.Machine
	for i := range count {
		m := agent.New(agent.NopHooks{}, agent.WithID(fmt.Sprint("worker-", i)), agent.WithObserver(registry))
		t.Cleanup(m.Stop)
		if err := m.Start(t.Context()); err != nil {
			t.Fatal(err)
		}
		m.PostSpawned(t.Context())
		agents = append(agents, m)
	}
	return registry, agents
}

func startHTTPServer(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func startLiveServer(t *testing.T, p *Page, registryURL string) *LiveServer {
	t.Helper()
	server, err := p.Attach(t.Context(), registryURL, 0)
	if err != nil {
		t.Fatal(err)
	}
	result := make(chan error)
	go func() { result <- server.Serve(t.Context()) }()
	t.Cleanup(func() {
		if err := <-result; err != nil {
			t.Errorf("Serve: %v", err)
		}
	})
	return server
}

func sendRequest(t *testing.T, method, url, host string) (statusCode int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(data)
}

func pollStatus(t *testing.T, server *LiveServer, query string) (status liveStatus) {
	t.Helper()
	pageURL, _, _ := strings.Cut(server.URL, "#")
	_, body := sendRequest(t, http.MethodGet, pageURL+"status?machine="+server.specs[0].Name+"&"+query, "")
	if err := json.Unmarshal([]byte(body), &status); err != nil {
		t.Fatalf("%v: %s", err, body)
	}
	return status
}

func TestLiveStatusIsBounded(t *testing.T) {
	registry, agents := startAgents(t, 300)
	for range 1000 {
		agents[0].PostStop(t.Context())
	}
	server := startLiveServer(t, newAgentPage(t), startHTTPServer(t, registry).URL)
	status := pollStatus(t, server, "instance=1")
	if status.Total != 300 || len(status.Instances) != maxListedInstances || status.Counts[0].Count.Count != 300 || status.Warning != "" {
		t.Errorf("got %d of %d instances, the counts %v and the warning %q", len(status.Instances), status.Total, status.Counts, status.Warning)
	}
	if r := status.Selected.Run; r.countRows() > 129 || r.FirstStepNumber+r.countRows() != 1002 || len(r.Failures) > 0 {
		t.Errorf("got %d rows after %d steps, with the failures %v; expected the last rows of 1002", r.countRows(), r.FirstStepNumber, r.Failures)
	}
	if status := pollStatus(t, server, "id=worker-299&instance=9999"); len(status.Instances) != 1 || status.Selected != nil || status.Error != "" {
		t.Errorf("with a filter and an unknown key, got %+v", status)
	}
}

func TestLiveStatusWarnsOfAnotherSpec(t *testing.T) {
	registry, _ := startAgents(t, 1)
	registryURL := startHTTPServer(t, registry).URL + "/?instance=1"
	for _, c := range []struct{ old, replacement, expected string }{
		{"machine: agent", "machine: other", "is of the machine `agent`, but agent.yaml describes `other`"},
		{"running", "alive", "agent.yaml is not the spec that the program runs: in step 1, the state is `running`, but the spec expects `alive`."},
		{"spawned", "launched", "agent.yaml is not the spec that the program runs: in step 1, unknown event"},
	} {
		if actual := startLiveServer(t, newAgentPage(t, c.old, c.replacement), registryURL).Warning; !strings.Contains(actual, c.expected) {
			t.Errorf("got the warning %q, expected %q", actual, c.expected)
		}
	}
	registryURL, _, _ = strings.Cut(registryURL, "?")
	for _, c := range []struct{ old, replacement, expected string }{
		{"machine: agent", "machine: other", "no live instance of `other`, the machine of agent.yaml. It has instances of `agent`."},
		{"running", "alive", "an instance is in `running`, which is not a leaf state of the spec"},
	} {
		if actual := startLiveServer(t, newAgentPage(t, c.old, c.replacement), registryURL).Warning; !strings.Contains(actual, c.expected) {
			t.Errorf("without an instance, got the warning %q, expected %q", actual, c.expected)
		}
	}
}

func TestAttachRejectsAWrongURL(t *testing.T) {
	registry, _ := startAgents(t, 1)
	otherServer := startHTTPServer(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another host was followed") }))
	mux := http.NewServeMux()
	mux.Handle("/elsewhere", http.RedirectHandler(otherServer.URL, http.StatusFound))
	for path, body := range map[string]string{"/html": "<html>\x1b[2J", "/json": `{"ok":true}`} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
	}
	mux.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.Copy(w, repeatReader(" ")) })
	mux.HandleFunc("/private/", func(w http.ResponseWriter, request *http.Request) {
		if _, password, _ := request.BasicAuth(); password != "secret" || request.FormValue("token") != "secret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		registry.ServeHTTP(w, request)
	})
	address := startHTTPServer(t, mux).Listener.Addr().String()
	for registryURL, expected := range map[string]string{
		"":                                  "expected one such as http://",
		"ftp://" + address:                  "expected one such as http://",
		"http://u:secret@[":                 "the URL is invalid",
		address + "/absent?token=secret":    "/absent responds with status 404 (Not Found); expected the URL at which",
		address + "/html":                   `responds with "<html>\x1b[2J", which is not`,
		address + "/json":                   "JSON that is not a list of instances",
		address + "/endless":                "more than 32 MiB",
		address + "/elsewhere":              "status 302",
		"u:secret@" + address + "/private/": "status 401 (Unauthorized); give any credentials",
	} {
		_, err := newAgentPage(t).Attach(t.Context(), registryURL, 0)
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got the error %v, expected %q and no credentials", registryURL, err, expected)
		}
	}
	server := startLiveServer(t, newAgentPage(t), "u:secret@"+address+"/private?token=secret&state=fatal")
	if status := pollStatus(t, server, ""); status.Total != 1 || strings.Contains(string(server.html), "secret") {
		t.Errorf("with credentials, got %+v, expected one instance and a page without them", status)
	}
}

func TestLiveServerAnswersOnlyItsOwnPage(t *testing.T) {
	registry, _ := startAgents(t, 1)
	server := startLiveServer(t, newAgentPage(t), startHTTPServer(t, registry).URL)
	if !strings.HasPrefix(server.URL, "http://127.0.0.1:") {
		t.Errorf("the URL is %s, expected a loopback one", server.URL)
	}
	for _, c := range []struct {
		method, url, host string
		expected          int
	}{
		{http.MethodGet, server.URL, "localhost:8000", http.StatusOK},
		{http.MethodGet, server.URL, "localhost.example", http.StatusForbidden},
		{http.MethodGet, server.URL + "status?machine=agent", "example.com", http.StatusForbidden},
		{http.MethodGet, strings.TrimSuffix(server.URL, server.path) + "/status?machine=agent", "", http.StatusNotFound},
		{http.MethodGet, server.URL + "status?machine=other", "", http.StatusBadRequest},
		{http.MethodPost, server.URL, "", http.StatusMethodNotAllowed},
	} {
		if actual, _ := sendRequest(t, c.method, c.url, c.host); actual != c.expected {
			t.Errorf("%+v: got status %d", c, actual)
		}
	}
}

func TestAttachReportsAnUnresponsiveProgram(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	program := startHTTPServer(t, http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		cancel()
		<-request.Context().Done()
	}))
	if _, err := newAgentPage(t).Attach(ctx, program.URL, 0); err == nil || !strings.HasPrefix(err.Error(), "cannot reach "+program.URL) {
		t.Errorf("got %v", err)
	}
}
