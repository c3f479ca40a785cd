// Package gpt has the executor's backends for OpenAI's two APIs, Responses and
// Chat Completions. Its name avoids a collision with the SDK's package openai.
package gpt

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/provider/internal/wire"
)

// convertSchema returns a tool's schema as the map that the SDK takes, preserving its numbers and property order.
func convertSchema(tool executor.Tool) (map[string]any, error) {
	var keywords map[string]jsontext.Value
	if err := json.Unmarshal(tool.Schema, &keywords); err != nil {
		return nil, fmt.Errorf("the schema of tool %q: %w", tool.Name, err)
	}
	// The API rejects an object schema without "properties".
	schema := map[string]any{"properties": struct{}{}}
	for keyword, value := range keywords {
		schema[keyword] = value
	}
	return schema, nil
}

// formatToolResult prefixes an error, since neither API has a flag for it.
func formatToolResult(result executor.ToolResult) string {
	if result.IsError {
		return "Error: " + wire.GetResultText(result)
	}
	return wire.GetResultText(result)
}

func formatDataURL(image executor.Image) string {
	return "data:" + image.MediaType + ";base64," + wire.EncodeImage(image)
}

func omitIfEmpty(text string) param.Opt[string] {
	if text == "" {
		return param.Opt[string]{}
	}
	return openai.String(text)
}
