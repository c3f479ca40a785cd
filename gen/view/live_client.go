package view

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/ordain-go/ordain/machine/inspect"
)

const (
	requestTimeout  = 10 * time.Second
	maxResponseSize = 32 << 20
	maxRedirects    = 5
)

// An inspectClient reads from an [inspect.Registry] over HTTP.
type inspectClient struct {
	url    url.URL
	query  url.Values // the URL's parameters that are not the registry's, such as a token
	client http.Client
	// name is the URL without its credentials and query, for messages.
	name string
}

// newInspectClient takes the URL of any of a registry's pages. It also returns the key of the instance on that page, if any.
func newInspectClient(rawURL string) (c *inspectClient, instanceKey string, err error) {
	if !strings.Contains(rawURL, "://") {
		rawURL = "http://" + rawURL
	}
	u, err := url.Parse(rawURL)
	if err != nil {
		return nil, "", fmt.Errorf("the URL is invalid: %w", errors.Unwrap(err))
	}
	c = &inspectClient{url: *u, query: u.Query(), name: (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()}
	if u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, "", fmt.Errorf("the URL is %.200q, expected one such as http://localhost:6060/debug/ordain/", c.name)
	}
	instanceKey = c.query.Get("instance")
	for _, name := range []string{"format", "instance", "machine", "state", "id", "status", "slow", "limit", "after"} {
		c.query.Del(name)
	}
	c.client = http.Client{Timeout: requestTimeout, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if next.URL.Host != u.Host || len(earlier) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	return c, instanceKey, nil
}

func (c *inspectClient) fetchList(ctx context.Context, filter url.Values) (*inspect.List, error) {
	var list inspect.List
	if err := c.fetchJSON(ctx, filter, &list); err != nil {
		return nil, err
	}
	if list.Time.IsZero() || list.Instances == nil {
		return nil, &responseError{name: c.name, description: "JSON that is not a list of instances"}
	}
	return &list, nil
}

// fetchDetail returns nil if the registry has no instance with that key.
func (c *inspectClient) fetchDetail(ctx context.Context, key string) (*inspect.Detail, error) {
	var detail inspect.Detail
	err := c.fetchJSON(ctx, url.Values{"instance": {key}}, &detail)
	if e, ok := errors.AsType[*responseError](err); ok && (e.status == http.StatusNotFound || e.status == http.StatusBadRequest) {
		return nil, nil
	}
	return &detail, err
}

func (c *inspectClient) fetchJSON[T inspect.List | inspect.Detail](ctx context.Context, query url.Values, result *T) error {
	maps.Copy(query, c.query)
	query.Set("format", "json")
	u := c.url
	u.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return err
	}
	response, err := c.client.Do(request)
	if err != nil {
		return fmt.Errorf("cannot reach %s: %w", c.name, errors.Unwrap(err)) // the outer error has the query
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		description := fmt.Sprintf("status %d (%s)", response.StatusCode, http.StatusText(response.StatusCode))
		return &responseError{name: c.name, description: description, status: response.StatusCode}
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponseSize+1))
	switch {
	case err != nil:
		return fmt.Errorf("cannot read the response of %s: %w", c.name, err)
	case len(body) > maxResponseSize:
		return &responseError{name: c.name, description: fmt.Sprintf("more than %d MiB", maxResponseSize>>20)}
	case json.Unmarshal(body, result, jsontext.AllowInvalidUTF8(true)) != nil:
		return &responseError{name: c.name, description: fmt.Sprintf("%.60q, which is not a registry's JSON", body)}
	}
	return nil
}

// A responseError is a response that a registry would not give.
type responseError struct {
	name, description string
	status            int // unless it is 200
}

func (e *responseError) Error() string {
	if e.status == http.StatusUnauthorized || e.status == http.StatusForbidden {
		return fmt.Sprintf("%s responds with %s; give any credentials in the URL, as user:password@ or in its query", e.name, e.description)
	}
	return fmt.Sprintf("%s responds with %s; expected the URL at which the program serves an inspect.Registry", e.name, e.description)
}
