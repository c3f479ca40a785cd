package mcp

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ordain-go/ordain/executor"
)

// convertResult returns a result's text, and attaches its images to the call of ctx.
func convertResult(ctx context.Context, result *sdk.CallToolResult) string {
	var parts []string
	hasText := false
	for _, content := range result.Content {
		var part string
		switch content := content.(type) {
		case *sdk.TextContent:
			part, hasText = content.Text, hasText || content.Text != ""
		case *sdk.ImageContent:
			part = attachImage(ctx, content.MIMEType, content.Data)
		case *sdk.AudioContent:
			part = formatOmission(content.MIMEType, content.Data)
		case *sdk.ResourceLink:
			part = strings.TrimSpace(fmt.Sprintf("[Resource %s: %s] %s", content.URI, cmp.Or(content.Title, content.Name), content.Description))
		case *sdk.EmbeddedResource:
			if resource := content.Resource; resource != nil {
				if part = resource.Text; len(resource.Blob) > 0 {
					part = attachImage(ctx, resource.MIMEType, resource.Blob)
				}
				part = fmt.Sprintf("[Resource %s]\n%s", resource.URI, part)
			}
		}
		if part != "" {
			parts = append(parts, part)
		}
	}
	if result.StructuredContent != nil && !hasText { // the protocol has servers repeat it as text
		structured, _ := json.Marshal(result.StructuredContent, json.Deterministic(true), lenientJSON) // it was decoded from JSON
		parts = append(parts, string(structured))
	}
	return strings.Join(parts, "\n")
}

// attachImage returns "", or a note if data is not an image that providers accept.
func attachImage(ctx context.Context, mediaType string, data []byte) string {
	if image, err := executor.NewImage(data); err != nil || executor.AttachImages(ctx, image) != nil {
		return formatOmission(mediaType, data)
	}
	return ""
}

func formatOmission(mediaType string, data []byte) string {
	return fmt.Sprintf("[%d bytes of %s were omitted]", len(data), cmp.Or(mediaType, "binary data"))
}

// truncateText keeps up to maxSize bytes, from both ends, and no partial character.
func truncateText(text string, maxSize int) string {
	if len(text) <= maxSize {
		return text
	}
	head, tail := strings.ToValidUTF8(text[:maxSize/2], ""), strings.ToValidUTF8(text[len(text)-maxSize/2:], "")
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, len(text)-len(head)-len(tail), tail)
}
