package inspect

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/ordain-go/ordain/machine"
)

// The headers of a trace.
const (
	// StepsHeader has the instance's step count. Pass it as `after` to get only later ones.
	StepsHeader = "Ordain-Steps"
	// StatusHeader has the instance's [machine.Status]. If that has ended, the trace is complete.
	StatusHeader = "Ordain-Status"
)

// A Detail describes one instance: the response to `?instance=KEY&format=json`.
type Detail struct {
	Time time.Time `json:"time"`
	Key  uint64    `json:"key"`
	machine.Inspection
	// Recent is the instance's trace. It ends with the last of StepCount steps.
	Recent []machine.Step `json:"recent"`
}

var errNotFound = errors.New("it has ended and been evicted, or belongs to an earlier run of the program")

func newParameterError(query url.Values, name, expected string) error {
	return fmt.Errorf("parameter %s is %.80q, expected %s", name, query.Get(name), expected)
}

// ServeHTTP answers GET and HEAD. Only the query selects the response, so any path will do.
func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'")
	if request.Method != http.MethodGet && request.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "this handler is read-only: use GET or HEAD", http.StatusMethodNotAllowed)
		return
	}
	query, err := url.ParseQuery(request.URL.RawQuery)
	switch {
	case err != nil:
	case query.Has("instance"):
		err = r.serveInstance(w, query)
	default:
		err = r.serveList(w, query)
	}
	if errors.Is(err, errNotFound) {
		http.Error(w, err.Error(), http.StatusNotFound)
	} else if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func getFormat(query url.Values) string { return cmp.Or(query.Get("format"), "html") }

func (r *Registry) serveList(w http.ResponseWriter, query url.Values) error {
	f, err := parseFilter(query)
	if err != nil {
		return err
	}
	switch getFormat(query) {
	case "html":
		writePage(w, "list", listPage{r.buildList(f, query), f, statusFilters})
	case "json":
		writeJSON(w, r.buildList(f, query))
	default:
		return newParameterError(query, "format", "html or json, or trace with the parameter instance")
	}
	return nil
}

func (r *Registry) serveInstance(w http.ResponseWriter, query url.Values) error {
	key, err := strconv.ParseUint(query.Get("instance"), 10, 64)
	if err != nil {
		return newParameterError(query, "instance", "a key from the list; the parameter id searches by ID")
	}
	instance := r.findInstance(key)
	if instance == nil {
		return fmt.Errorf("no instance has the key %d: %w", key, errNotFound)
	}
	switch getFormat(query) {
	case "html":
		writePage(w, "instance", buildDetail(key, instance))
	case "json":
		writeJSON(w, buildDetail(key, instance))
	case "trace":
		after, err := strconv.Atoi(cmp.Or(query.Get("after"), "0"))
		if err != nil || after < 0 {
			return newParameterError(query, "after", "a step count from the header "+StepsHeader)
		}
		writeTrace(w, key, instance, after)
	default:
		return newParameterError(query, "format", "html, json or trace")
	}
	return nil
}

func buildDetail(key uint64, instance machine.Instance) Detail {
	detail := Detail{Key: key, Inspection: instance.Inspect()}
	detail.Recent, detail.StepCount = instance.ListRecentSteps()
	detail.Time = time.Now().UTC()
	return detail
}

func writeJSON[T List | Detail](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, value, jsontext.AllowInvalidUTF8(true)) // it fails only if the client has gone
	_, _ = w.Write([]byte{'\n'})
}

// writeTrace skips as many steps as after says. If a later step has been discarded, it writes all the recent ones.
func writeTrace(w http.ResponseWriter, key uint64, instance machine.Instance, after int) {
	summary := instance.Summarize() // before the steps, so that an ended status means that they are complete
	steps, stepCount := instance.ListRecentSteps()
	if newCount := max(stepCount-after, 0); newCount < len(steps) {
		steps = steps[len(steps)-newCount:]
	}
	header := w.Header()
	header.Set("Content-Type", "application/jsonl")
	header.Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s-%d.jsonl"`, summary.Machine, key))
	header.Set(StepsHeader, strconv.Itoa(stepCount))
	header.Set(StatusHeader, string(summary.Status))
	var lines []byte
	for _, step := range steps {
		lines = step.AppendLine(lines)
	}
	_, _ = w.Write(lines) // it fails only if the client has gone
}
