package view

import (
	"context"
	"crypto/rand"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/ordain-go/ordain/spec"
)

// A LiveServer serves a page that follows the instances of a running program. It keeps nothing
// between requests: it answers each poll of the page from the program's inspect.Registry.
type LiveServer struct {
	// URL is the page's. Its path is random, so that other users of the host cannot read the instances.
	URL string
	// Warning, unless it is empty, says why the spec may not be the one that is running.
	Warning string

	specs    []*spec.Spec // of pageData.Machines
	client   *inspectClient
	html     []byte
	listener net.Listener
	path     string
}

// Attach checks that a program serves an inspect.Registry at registryURL, and listens on a port
// of 127.0.0.1, or on any free one for 0. The caller must then call [LiveServer.Serve].
func (p *Page) Attach(ctx context.Context, registryURL string, port uint16) (*LiveServer, error) {
	client, instanceKey, err := newInspectClient(registryURL)
	if err != nil {
		return nil, err
	}
	server := &LiveServer{client: client, path: "/" + rand.Text() + "/"}
	data := pageData{Name: p.data.Name, Doc: p.data.Doc, RegistryURL: client.name}
	// An instance is known only by its machine's name, which several groups may share.
	for i, s := range p.listSpecs() {
		if server.findSpec(s.Name) == nil {
			machine := p.data.Machines[i]
			machine.Group = ""
			server.specs, data.Machines = append(server.specs, s), append(data.Machines, machine)
		}
	}
	status, err := fetchLiveStatus(ctx, client, liveSelection{spec: server.specs[0], instanceKey: instanceKey})
	if err != nil {
		return nil, err
	}
	if server.html, err = renderPage(data); err != nil {
		return nil, err
	}
	if server.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", port)); err != nil {
		return nil, err
	}
	server.URL, server.Warning = "http://"+server.listener.Addr().String()+server.path, status.Warning
	if instanceKey != "" {
		server.URL += "#instance=" + url.QueryEscape(instanceKey)
	}
	return server, nil
}

func (server *LiveServer) findSpec(name string) *spec.Spec {
	if i := slices.IndexFunc(server.specs, func(s *spec.Spec) bool { return s.Name == name }); i >= 0 {
		return server.specs[i]
	}
	return nil
}

// Serve answers requests until ctx is cancelled, and then closes the port and returns nil.
func (server *LiveServer) Serve(ctx context.Context) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+server.path+"{$}", server.servePage)
	mux.HandleFunc("GET "+server.path+"status", server.serveStatus)
	httpServer := &http.Server{Handler: requireLoopbackHost(mux), ReadHeaderTimeout: requestTimeout, IdleTimeout: requestTimeout}
	defer server.client.client.CloseIdleConnections()
	defer context.AfterFunc(ctx, func() { _ = httpServer.Close() })()
	err := httpServer.Serve(server.listener)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// requireLoopbackHost rejects the requests of a site whose name resolves to 127.0.0.1. It
// allows any port, since a tunnel may change it.
func requireLoopbackHost(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if host := (&url.URL{Host: request.Host}).Hostname(); host != "127.0.0.1" && host != "localhost" && host != "::1" {
			http.Error(w, "the Host header is "+strconv.Quote(host)+", expected 127.0.0.1 or localhost", http.StatusForbidden)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		next.ServeHTTP(w, request)
	})
}

func (server *LiveServer) servePage(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = w.Write(server.html) // an error means that the browser has disconnected
}

func (server *LiveServer) serveStatus(w http.ResponseWriter, request *http.Request) {
	query := request.URL.Query()
	s := server.findSpec(query.Get("machine"))
	if s == nil {
		http.Error(w, fmt.Sprintf("parameter machine is %.80q, expected a machine of the page", query.Get("machine")), http.StatusBadRequest)
		return
	}
	status, err := fetchLiveStatus(request.Context(), server.client, liveSelection{
		spec: s, state: query.Get("state"), idPart: query.Get("id"), instanceKey: query.Get("instance"), problem: problem(query.Get("problem")),
	})
	if err != nil {
		status = &liveStatus{Error: err.Error()}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, status, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
}
