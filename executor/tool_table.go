package executor

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// A ToolSource supplies tools that can change between turns, such as those of an MCP server.
// They are not part of a checkpoint's [Fingerprint].
type ToolSource interface {
	// ListTools is called before every request. It should return the same slice until the
	// list changes, and must not modify one that it has returned. An error ends the run.
	ListTools(ctx context.Context) ([]Tool, error)
}

// A toolTable holds the tools of a run's current turn.
type toolTable struct {
	builtinTools            []Tool
	submitName, suspendName string // empty if the run has no such tool

	toolDefinitions []Tool // the ordinary tools, then builtinTools
	toolsByName     map[string]*Tool
	sourceLists     [][]Tool // the last result of each ToolSource
}

func (t *toolTable) isSubmit(name string) bool { return name != "" && name == t.submitName }

func (t *toolTable) isControlTool(name string) bool {
	return name != "" && (name == t.submitName || name == t.suspendName)
}

// setTools validates tools, and makes them the table's ordinary tools.
func (t *toolTable) setTools(tools []Tool) error {
	t.toolDefinitions, t.toolsByName = slices.Concat(tools, t.builtinTools), make(map[string]*Tool, len(tools))
	for i := range tools {
		tool := &t.toolDefinitions[i]
		switch {
		case tool.err != nil:
			return fmt.Errorf("tool %q: %w", tool.Name, tool.err)
		case tool.Run == nil || !tool.hasDerivedSchema() && !isObject(tool.Schema):
			return fmt.Errorf("tool %q needs a Run function, and a Schema that is a JSON object", tool.Name)
		case t.toolsByName[tool.Name] != nil:
			return fmt.Errorf("there are two tools named %q", tool.Name)
		case t.isSubmit(tool.Name):
			return fmt.Errorf("tool %q has the submit tool's name, so the run could never end", tool.Name)
		case t.isControlTool(tool.Name):
			return newSuspendNameError(tool.Name)
		}
		t.toolsByName[tool.Name] = tool
	}
	for i := range t.toolDefinitions {
		if name := t.toolDefinitions[i].Name; !isValidToolName(name) {
			return fmt.Errorf("tool name %q is invalid, expected a letter or _, then up to 63 letters, digits, _ or -", name)
		}
	}
	return nil
}

// isValidToolName reports whether every provider accepts name.
func isValidToolName(name string) bool {
	for i, c := range []byte(name) {
		startsName := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_'
		if !startsName && (i == 0 || c != '-' && (c < '0' || c > '9')) {
			return false
		}
	}
	return name != "" && len(name) <= 64
}

// refreshTools lists the tools of each source, and rebuilds the table if a list has changed.
func (t *toolTable) refreshTools(ctx context.Context, staticTools []Tool, sources []ToolSource) error {
	if len(t.sourceLists) < len(sources) {
		t.sourceLists = make([][]Tool, len(sources))
	}
	changed := false
	for i, source := range sources {
		tools, err := source.ListTools(ctx)
		if err != nil {
			return fmt.Errorf("listing the tools of Config.ToolSources[%d]: %w", i, err)
		}
		previous := t.sourceLists[i]
		changed = changed || len(tools) != len(previous) || len(tools) > 0 && &tools[0] != &previous[0]
		t.sourceLists[i] = tools
	}
	if !changed {
		return nil
	}
	return t.setTools(slices.Concat(staticTools, slices.Concat(t.sourceLists...)))
}

func newUnknownToolError(name string, offeredTools []Tool) error {
	if len(offeredTools) == 0 {
		return fmt.Errorf("%w %q; there are no tools", errUnknownTool, name)
	}
	names := make([]string, len(offeredTools))
	for i, tool := range offeredTools {
		names[i] = tool.Name
	}
	return fmt.Errorf("%w %q; the tools are %s", errUnknownTool, name, strings.Join(names, ", "))
}
