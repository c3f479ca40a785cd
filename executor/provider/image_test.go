package provider_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/gif"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"google.golang.org/genai"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/provider/gemini"
)

func newPNG(width int) executor.Image {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1))) // a buffer accepts every write
	return executor.Image{MediaType: "image/png", Data: data.Bytes()}
}

// newImageConversation has an image in a prompt with no text, in a result and in an error, and then a user message.
func newImageConversation(picture executor.Image) []executor.Message {
	images := []executor.Image{picture}
	return []executor.Message{
		{Role: executor.RoleUser, Images: images},
		{Role: executor.RoleModel, Calls: []executor.Call{{ID: "c1", Name: "look", Args: "{}"}, {ID: "c2", Name: "look", Args: "{}"}}},
		{Role: executor.RoleTool, Results: []executor.ToolResult{{ID: "c1", Name: "look", Images: images}, {ID: "c2", Name: "look", Content: "blurred", IsError: true, Images: images}}},
		{Role: executor.RoleUser, Text: "And?"},
	}
}

func (b backend) sendConversation(t *testing.T, messages []executor.Message) gjson.Result {
	t.Helper()
	s := b.serveFixtures(t, "text")
	if _, err := b.newModel(s.url).Generate(t.Context(), &executor.Request{Messages: messages}); err != nil {
		t.Fatal(err)
	}
	return s.listRequests()[0].Get(b.conversation)
}

// The expected JSON follows the parameter types of each SDK. It omits the model's reply.
func TestImagesInPromptsAndResults(t *testing.T) {
	const (
		claudeImage = `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"DATA"}}`
		chatImage   = `{"type":"image_url","image_url":{"url":"data:image/png;base64,DATA"}}`
		outputImage = `{"type":"input_image","image_url":"data:image/png;base64,DATA"}`
		geminiImage = `{"inlineData":{"mimeType":"image/png","data":"DATA"}}`
	)
	expected := map[string]string{
		"claude": `[{"role":"user","content":[` + claudeImage + `]},
			{"role":"user","content":[
				{"type":"tool_result","tool_use_id":"c1","content":[{"type":"text","text":"(images only)"},` + claudeImage + `]},
				{"type":"tool_result","tool_use_id":"c2","is_error":true,"content":[{"type":"text","text":"blurred"}]}]},
			{"role":"user","content":[{"type":"text","text":"The images of tool result 2 (look):"},` + claudeImage + `]},
			{"role":"user","content":[{"type":"text","text":"And?"}]}]`,
		"chat": `[{"role":"user","content":[` + chatImage + `]},
			{"role":"tool","tool_call_id":"c1","content":"(images only)"},
			{"role":"tool","tool_call_id":"c2","content":"Error: blurred"},
			{"role":"user","content":[{"type":"text","text":"The images of tool result 1 (look):"},` + chatImage + `]},
			{"role":"user","content":[{"type":"text","text":"The images of tool result 2 (look):"},` + chatImage + `]},
			{"role":"user","content":"And?"}]`,
		"responses": `[{"role":"user","content":[{"type":"input_image","detail":"auto","image_url":"data:image/png;base64,DATA"}]},
			{"type":"function_call_output","call_id":"c1","output":[{"type":"input_text","text":"(images only)"},` + outputImage + `]},
			{"type":"function_call_output","call_id":"c2","output":[{"type":"input_text","text":"Error: blurred"},` + outputImage + `]},
			{"role":"user","content":"And?"}]`,
		"gemini": `[{"role":"user","parts":[` + geminiImage + `]},
			{"role":"user","parts":[
				{"functionResponse":{"name":"look","response":{"output":"(images only)"},"parts":[` + geminiImage + `]}},
				{"functionResponse":{"name":"look","response":{"error":"blurred"},"parts":[` + geminiImage + `]}}]},
			{"role":"user","parts":[{"text":"And?"}]}]`,
	}
	picture := newPNG(1)
	forEachBackend(t, func(t *testing.T, b backend) {
		messages := newImageConversation(picture)
		sent := slices.DeleteFunc(b.sendConversation(t, messages).Array(), func(item gjson.Result) bool {
			return slices.Contains([]string{"assistant", "model", "function_call"}, item.Get("role").Str+item.Get("type").Str)
		})
		assertEqualJSON(t, strings.ReplaceAll(expected[b.name], "DATA", base64.StdEncoding.EncodeToString(picture.Data)), joinArray(sent), "cache_control")
		if results := messages[2].Results; len(results[0].Images) != 1 || len(results[1].Images) != 1 || results[0].Content != "" {
			t.Errorf("the request was modified: %+v", results)
		}
	})
}

func TestGemini2GetsResultImagesInAUserMessage(t *testing.T) {
	b := geminiBackend
	b.path = "/gemini-2.5-pro:streamGenerateContent"
	b.newModel = func(url string) executor.Model {
		return gemini.New(newGeminiClient(url, genai.BackendGeminiAPI), "gemini-2.5-pro")
	}
	sent := b.sendConversation(t, newImageConversation(newPNG(1)))
	if strings.Contains(sent.Get("2").Raw, "inlineData") || !sent.Get("3.parts.1.inlineData").Exists() || !sent.Get("4.parts.1.inlineData").Exists() {
		t.Errorf("sent %s", sent.Raw)
	}
}

func TestGeminiGetsAGIFAsAPNG(t *testing.T) {
	var data bytes.Buffer
	_ = gif.Encode(&data, image.NewGray(image.Rect(0, 0, 3, 2)), nil) // a buffer accepts every write
	sent := geminiBackend.sendConversation(t, newImageConversation(executor.Image{MediaType: "image/gif", Data: data.Bytes()})).Get("0.parts.0.inlineData")
	config, err := png.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(sent.Get("data").Str)))
	if err != nil || config.Width != 3 || sent.Get("mimeType").Str != "image/png" {
		t.Errorf("sent %s: %v", sent.Raw, err)
	}
}

func TestImageThatTheProviderWouldRejectBecomesANote(t *testing.T) {
	for _, test := range []struct {
		backend  backend
		image    executor.Image
		expected string
	}{
		{claudeBackend, newPNG(8001), "it has 8001x1 pixels, and the limit is 8000 a side"},
		{claudeBackend, executor.Image{MediaType: "image/png", Data: append(newPNG(1).Data, make([]byte, 4<<20)...)}, "bytes in base64, and the limit is 5242880"},
		{claudeBackend, executor.Image{MediaType: "image/png", Data: []byte("text")}, "unknown format"},
		{geminiBackend, executor.Image{MediaType: "image/gif", Data: []byte("GIF89a\xff\xff\xff\xff\x00\x00\x00")}, "it has 65535x65535 pixels"},
	} {
		if sent := test.backend.sendConversation(t, newImageConversation(test.image)).Raw; strings.Count(sent, test.expected) != 3 || strings.Contains(sent, `"data"`) {
			t.Errorf("sent %.2000s, expected three notes with %q", sent, test.expected)
		}
	}
}
