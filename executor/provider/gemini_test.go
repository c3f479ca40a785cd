package provider_test

import (
	"cmp"
	"net/http"
	"strings"
	"testing"

	"google.golang.org/genai"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/provider/gemini"
)

func TestGeminiKeepsClientSettings(t *testing.T) {
	t.Setenv("GOOGLE_CLOUD_PROJECT", "from-the-environment")
	for _, test := range []struct {
		config   genai.ClientConfig
		provider string
	}{
		{genai.ClientConfig{Backend: genai.BackendGeminiAPI, APIKey: apiKey}, "gcp.gemini"},
		{genai.ClientConfig{Backend: genai.BackendVertexAI, APIKey: apiKey}, "gcp.vertex_ai"},
		{genai.ClientConfig{Backend: genai.BackendVertexAI, Project: "p", Location: "l"}, "gcp.vertex_ai"},
	} {
		var sentRequests []string
		test.config.HTTPOptions.BaseURL = geminiBackend.serveFixtures(t, "submit", "submit").url
		test.config.HTTPClient = &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
			sentRequests = append(sentRequests, r.URL.String()+" "+r.Header.Get("X-Goog-Api-Key"))
			return http.DefaultTransport.RoundTrip(r)
		})}
		client, err := genai.NewClient(t.Context(), &test.config)
		if err != nil {
			t.Fatal(err)
		}
		for _, err := range client.Models.GenerateContentStream(t.Context(), "m", genai.Text(prompt), nil) {
			if err != nil {
				t.Fatal(err)
			}
		}
		model := gemini.New(client, "m")
		newAgent(model).assertRunSucceeds(t, 0)
		if len(sentRequests) != 2 || sentRequests[0] != sentRequests[1] || model.Info().Provider != test.provider {
			t.Errorf("%v made the requests %q", model.Info(), sentRequests)
		}
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestGeminiContinuationIsConcatenated(t *testing.T) {
	s := geminiBackend.serveFixtures(t, "unfinished", "calls")
	reply, err := generateReply(t.Context(), geminiBackend.newModel(s.url))
	if err != nil || reply.Text != "First. Looking." || len(reply.Calls) != 3 || reply.Stop != executor.StopComplete || reply.Usage.Output != 100 {
		t.Errorf("got %+v, %v", reply, err)
	}
	assertEqualJSON(t, s.listRequests()[0].Get("contents").Raw, s.listRequests()[1].Get("contents").Raw)
}

func TestGeminiWithNoClient(t *testing.T) {
	for _, client := range []*genai.Client{nil, {}} {
		if _, err := generateReply(t.Context(), gemini.New(client, "m")); err == nil || !strings.Contains(err.Error(), "Gemini client") {
			t.Errorf("got %v", err)
		}
	}
}

func TestGeminiMissingThoughtSignatureIsPermanentError(t *testing.T) {
	err := geminiBackend.assertRequestFails(t, geminiBackend.serveFixtures(t, "missing_signature").url, noRetry)
	assertErrorType(t, err, "MISSING_THOUGHT_SIGNATURE")
}

func TestGeminiRecursivePropertiesAreOptional(t *testing.T) {
	const note = `"description":"Always include this property."`
	const node = `"type":"object","additionalProperties":false,"required":["name"],"properties":{"name":{"type":"string"},
		"children":{"type":["null","array"],"items":{"$ref":"#/$defs/type1"},` + note + `}}`
	for name, test := range map[string]struct{ schema, expected string }{
		"derived": {string(treeTool.Schema), `{` + node + `,"$defs":{"type1":{` + node + `}}}`},
		"root reference": {
			`{"required":["a.b","n","0"],"properties":{"a.b":{"$ref":"#","description":"Parent."},"n":{"const":9007199254740993},"0":{"$ref":"#"}}}`,
			`{"required":["n"],"properties":{"a.b":{"$ref":"#","description":"Parent. Always include this property."},"n":{"const":9007199254740993},"0":{"$ref":"#",` + note + `}}}`,
		},
		"mutual recursion": {
			`{"definitions":{"a/a":{"anyOf":[true,{"required":["b"],"properties":{"b":{"$ref":"#/definitions/b%20b"}}}]},"b b":{"items":{"$ref":"#/definitions/a~1a"}}}}`,
			`{"definitions":{"a/a":{"anyOf":[true,{"required":[],"properties":{"b":{"$ref":"#/definitions/b%20b",` + note + `}}}]},"b b":{"items":{"$ref":"#/definitions/a~1a"}}}}`,
		},
		"no cycle": {schema: `{"required":["a","b","c","d"],"properties":{"a":{"$ref":"#/$defs/n"},"b":{"$ref":"#/$defs/n"},"c":{"$ref":"#anchor"}},"$defs":{"n":{"type":"integer"}}}`},
	} {
		t.Run(name, func(t *testing.T) {
			s, tool := geminiBackend.serveFixtures(t, "submit"), executor.Tool{Name: "tree", Schema: []byte(test.schema), Run: treeTool.Run}
			a := newAgent(geminiBackend.newModel(s.url))
			a.Tools = []executor.Tool{tool}
			a.assertRunSucceeds(t, 0)
			assertEqualJSON(t, cmp.Or(test.expected, test.schema), s.listRequests()[0].Get(geminiBackend.schema).Raw)
			assertEqualJSON(t, test.schema, string(tool.Schema))
		})
	}
}
