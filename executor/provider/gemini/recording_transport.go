package gemini

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"io"
	"net/http"

	"github.com/tidwall/gjson"
	"google.golang.org/genai"
)

// cloneWithRecorder returns a copy of the client that records its responses. The SDK
// rounds their numbers to float64, and drops the headers of an error.
func cloneWithRecorder(client *genai.Client) (*genai.Client, error) {
	config := client.ClientConfig()
	if config.HTTPClient == nil {
		return nil, errors.New("the Gemini client was not created by genai.NewClient")
	}
	httpClient := *config.HTTPClient
	httpClient.Transport = recordingTransport{cmp.Or(httpClient.Transport, http.DefaultTransport)}
	config.HTTPClient = &httpClient
	if config.Backend != genai.BackendVertexAI {
		// The SDK sets these from the environment, and rejects them in a config.
		config.Project, config.Location, config.Credentials = "", "", nil
	}
	// Given an HTTP client, this looks up no credentials.
	clone, err := genai.NewClient(context.Background(), &config)
	if err != nil {
		return nil, errors.New("the Gemini client's config could not be copied") // the SDK's error quotes the key
	}
	return clone, nil
}

// responseRecord holds the latest response of one Generate call. There are several if the SDK continues a long reply.
type responseRecord struct {
	lastResponse *http.Response
	body         io.Reader
	unreadEvents bytes.Buffer // what the SDK has read of body, and takeEvent has not
	readErr      error
}

type responseRecordKey struct{}

// Read reports a failure as EOF, since the SDK would print it with package log.
func (r *responseRecord) Read(buffer []byte) (int, error) {
	size, err := r.body.Read(buffer)
	if r.unreadEvents.Write(buffer[:size]); err != nil && !errors.Is(err, io.EOF) {
		r.readErr, err = err, io.EOF
	}
	return size, err
}

// takeEvent returns the JSON of the chunk that the SDK has just yielded.
func (r *responseRecord) takeEvent() gjson.Result {
	_, _ = r.unreadEvents.ReadBytes(':') // the SDK has found "data:" and then valid JSON
	decoder := jsontext.NewDecoder(bytes.NewReader(r.unreadEvents.Bytes()), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	value, _ := decoder.ReadValue()
	r.unreadEvents.Next(int(decoder.InputOffset()))
	return gjson.ParseBytes(value)
}

type recordingTransport struct{ next http.RoundTripper }

func (t recordingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	record, ok := request.Context().Value(responseRecordKey{}).(*responseRecord)
	if !ok {
		return response, err
	}
	if record.lastResponse = response; err == nil {
		record.body = response.Body
		record.unreadEvents.Reset()
		response.Body = struct {
			io.Reader
			io.Closer
		}{record, response.Body}
	}
	return response, err
}
