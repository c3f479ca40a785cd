package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/ordain-go/ordain/executor"
)

// lenientJSON accepts what the SDK does.
var lenientJSON = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// ToolInfo is what a server says about one of its tools. Nothing verifies its hints.
type ToolInfo struct {
	// Name is the server's own, with no prefix.
	Name string
	// ReadOnly is the hint that the tool changes nothing.
	ReadOnly bool
	// Idempotent is the hint that a repeated call has no further effect, which ReadOnly implies.
	Idempotent bool
}

type toolDefinition struct {
	Name        string         `json:"name"`
	Title       string         `json:"title"`
	Description string         `json:"description"`
	InputSchema jsontext.Value `json:"inputSchema"`
	Annotations struct {
		ReadOnly   bool `json:"readOnlyHint"`
		Idempotent bool `json:"idempotentHint"`
	} `json:"annotations"`
}

// A catalog is one version of a server's tool list. It is immutable.
type catalog struct {
	definitions []toolDefinition
	tools       []executor.Tool
	infoByName  map[string]ToolInfo // by the name that the model sees
}

// newCatalog omits a tool that would end the run, with a warning.
func (s *Server) newCatalog(definitions []toolDefinition) *catalog {
	c := &catalog{definitions: definitions, infoByName: map[string]ToolInfo{}}
	for _, definition := range definitions {
		name, hints := mapToolName(s.name, definition.Name), definition.Annotations
		schema, constraints, err := adaptSchema(definition.InputSchema)
		if _, repeated := c.infoByName[name]; repeated {
			err = errors.New("an earlier tool has the same name")
		}
		if err != nil {
			s.options.Logger.Warn("omitting a tool of the MCP server", "tool", definition.Name, "cause", err)
			continue
		}
		info := ToolInfo{Name: definition.Name, ReadOnly: hints.ReadOnly, Idempotent: hints.ReadOnly || hints.Idempotent}
		c.infoByName[name] = info
		c.tools = append(c.tools, executor.Tool{
			Name: name, Description: cmp.Or(definition.Description, definition.Title) + constraints, Schema: schema,
			Sequential: !info.ReadOnly, Idempotent: info.Idempotent,
			Run: func(ctx context.Context, args jsontext.Value) (string, error) { return s.callTool(ctx, info, args) },
		})
	}
	return c
}

var (
	// A server's name has no "__" and no final "_", so that two servers cannot produce the same tool name.
	serverNamePattern = regexp.MustCompile(`^[A-Za-z](_?[A-Za-z0-9-])*$`)
	invalidCharacter  = regexp.MustCompile(`[^A-Za-z0-9_-]`)
)

func validateServerName(name string) error {
	const maxSize = 32
	if len(name) > maxSize || !serverNamePattern.MatchString(name) {
		return fmt.Errorf("the name is invalid, expected up to %d letters, digits, hyphens and single inner underscores, beginning with a letter", maxSize)
	}
	return nil
}

// mapToolName returns a name that every provider accepts. One that had to change ends in a digest of
// the original. It depends on no other tool, so a stored call or approval never comes to mean another.
func mapToolName(serverName, toolName string) string {
	const maxSize, digestSize = 64, 3
	name := serverName + "__" + invalidCharacter.ReplaceAllString(toolName, "_")
	if len(name) <= maxSize && !invalidCharacter.MatchString(toolName) {
		return name
	}
	digest := sha256.Sum256([]byte(toolName))
	suffix := fmt.Sprintf("_%x", digest[:digestSize])
	return name[:min(len(name), maxSize-len(suffix))] + suffix
}

// adaptSchema returns an object schema without the root keywords that Claude and OpenAI reject.
// constraints has those as text for the description. The server still validates each call.
func adaptSchema(original jsontext.Value) (schema jsontext.Value, constraints string, err error) {
	var keywords map[string]jsontext.Value
	if len(original) > 0 {
		if err := json.Unmarshal(original, &keywords); err != nil {
			return nil, "", fmt.Errorf("inputSchema: %w", err)
		}
	}
	var moved []string
	for _, keyword := range []string{"allOf", "anyOf", "oneOf", "not", "enum"} {
		if value, found := keywords[keyword]; found {
			moved = append(moved, fmt.Sprintf("%q:%s", keyword, value))
			delete(keywords, keyword)
		}
	}
	if len(moved) > 0 {
		constraints = "\nThe arguments must also match this JSON Schema: {" + strings.Join(moved, ",") + "}"
	} else if string(keywords["type"]) == `"object"` {
		return original, "", nil
	}
	if keywords == nil {
		keywords = map[string]jsontext.Value{}
	}
	keywords["type"] = jsontext.Value(`"object"`)
	schema, err = json.Marshal(keywords, json.Deterministic(true))
	return schema, constraints, err
}
