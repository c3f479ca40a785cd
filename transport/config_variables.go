package transport

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// expandVariables replaces the editor variables in c, which was read from the file at path.
func (c *Config) expandVariables(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	var failures []error
	pattern := regexp.MustCompile(`\$\{[^{}]+\}`)
	expand := func(text string) string {
		return pattern.ReplaceAllStringFunc(text, func(reference string) string {
			value, err := resolveVariable(reference, path)
			failures = append(failures, err)
			return value
		})
	}
	c.Command, c.Dir, c.EnvFile = expand(c.Command), expand(c.Dir), expand(c.EnvFile)
	for index, arg := range c.Args {
		c.Args[index] = expand(arg)
	}
	for name, value := range c.Env {
		c.Env[name] = expand(value)
	}
	return errors.Join(failures...)
}

// resolveVariable returns the value of a reference of the form ${...}. One that
// no editor defines is returned unchanged, since it may be meant for a shell.
func resolveVariable(reference, configPath string) (string, error) {
	name, argument, hasArgument := strings.Cut(reference[len("${"):len(reference)-len("}")], ":")
	switch {
	case name == "workspaceFolder" && !hasArgument:
		return findWorkspace(configPath), nil
	case name == "workspaceFolderBasename":
		return filepath.Base(findWorkspace(configPath)), nil
	case name == "userHome":
		return os.UserHomeDir()
	case name == "pathSeparator" || name == "/":
		return string(filepath.Separator), nil
	case name == "env" && hasArgument:
		return os.Getenv(argument), nil
	case hasArgument && slices.Contains([]string{"input", "config", "command", "workspaceFolder"}, name):
		return "", fmt.Errorf("only the editor can supply %s; use ${env:NAME} instead", reference)
	case filepath.Base(configPath) != ".mcp.json" || !isVariableName(name):
		return reference, nil
	}
	value, isSet := os.LookupEnv(name)
	if defaultValue, hasDefault := strings.CutPrefix(argument, "-"); hasDefault && value == "" {
		return defaultValue, nil
	} else if !isSet || hasArgument && !hasDefault {
		return reference, nil
	}
	return value, nil
}

// findWorkspace returns the directory of configPath, or its parent if it is an editor's own.
func findWorkspace(configPath string) string {
	dir := filepath.Dir(configPath)
	if slices.Contains([]string{".vscode", ".cursor", ".zed"}, filepath.Base(dir)) {
		return filepath.Dir(dir)
	}
	return dir
}
