package transport

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Config describes how to launch a process, in the form that editors store.
type Config struct {
	Command string   `json:"command"`
	Args    []string `json:"args,omitempty"`
	// Env is added to this process's environment, after EnvFile.
	Env map[string]string `json:"env,omitempty"`
	// EnvFile is the path of a dotenv file, relative to Dir. Each call of Cmd reads it.
	EnvFile string `json:"envFile,omitempty"`
	// Unset names variables to remove from the environment.
	Unset []string `json:"unset,omitempty"`
	// Dir is the working directory. Here, in Command and in EnvFile, a leading ~ is the home directory.
	Dir string `json:"cwd,omitempty"`
}

// ParseConfig parses a command line or JSON, which may have comments and trailing
// commas. The JSON is one server's entry, or an editor's whole file with one server.
// A command line is split into words as by a POSIX shell, with nothing expanded,
// and passed to [ConfigFromArgs].
func ParseConfig(text string) (Config, error) { return ParseServerConfig(text, "") }

// ParseServerConfig is [ParseConfig] for a file with several servers, of which it
// returns the named one. An empty server selects the only one.
func ParseServerConfig(text, server string) (Config, error) {
	config, err := parseConfig(text, server)
	if err != nil {
		return Config{}, fmt.Errorf("launch config: %w", err)
	}
	return config, nil
}

// LoadConfig is [ParseServerConfig] for the file at path. It also expands the
// variables that editors define, such as ${workspaceFolder} and ${env:NAME}.
func LoadConfig(path, server string) (Config, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Config{}, err
	}
	config, err := parseConfig(string(data), server)
	if err == nil {
		err = config.expandVariables(path)
	}
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// These patterns match the start of formats whose first word would otherwise be run as a program.
const (
	jsonStart       = `^(\{|\[\s*([{\]]|/[/*]))`
	jsonMemberStart = `^"[^"]*"\s*:\s*[{["]`
	tomlStart       = `^(#.*\s+)*(\[\[?[\w"']|[\w.-]+[ \t]+=\s)`
	yamlStart       = `^(#.*\s+)*(---|[\w$-]+:|-)\s`
)

func parseConfig(text, server string) (Config, error) {
	text, err := decodeText(text)
	if err != nil {
		return Config{}, err
	}
	start := strings.TrimSpace(text)
	startsWithComment := strings.HasPrefix(start, "//") || strings.HasPrefix(start, "/*")
	matches := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(start) }
	switch {
	case start == "":
		return Config{}, errors.New("the text is empty, so there is no program to run")
	case strings.HasPrefix(start, "```"):
		return Config{}, errors.New("the text starts with a Markdown fence; remove it")
	case matches(jsonStart), startsWithComment && strings.Contains(start, "{"):
		return parseJSONConfig(text, server)
	case matches(jsonMemberStart):
		return Config{}, errors.New("the text starts with a member of a JSON object; enclose it in { and }")
	case matches(tomlStart):
		return Config{}, errors.New("the text is TOML, expected JSON or a command line")
	case matches(yamlStart):
		return Config{}, errors.New("the text is YAML, expected JSON or a command line")
	case server != "":
		return Config{}, fmt.Errorf("server %q was requested, but the text is a command line, not JSON", server)
	}
	return parseCommandLine(text)
}

// decodeText removes a byte order mark, and converts UTF-16 that has one.
func decodeText(text string) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), text)
	if err == nil && strings.ContainsRune(text, 0) {
		err = errors.New("the text contains NUL bytes, as UTF-16 does; save it as UTF-8")
	}
	return text, err
}

// unquotedWindowsPath has the path as its submatch. Its other alternatives consume quoted and escaped text.
const unquotedWindowsPath = `'[^']*'|"(?:[^"\\]|\\.)*"|\\.|(?:^|[\s=])((?:[A-Za-z]:|\.\.?)\\[\pL\pN]\S*)`

func parseCommandLine(text string) (Config, error) {
	words, err := shellquote.Split(strings.ReplaceAll(strings.TrimRight(text, "\r"), "\r\n", "\n"))
	if err != nil {
		return Config{}, err
	}
	for _, match := range regexp.MustCompile(unquotedWindowsPath).FindAllStringSubmatch(text, -1) {
		if match[1] != "" {
			return Config{}, fmt.Errorf("%s would lose its backslashes; put the path in single quotes", match[1])
		}
	}
	return ConfigFromArgs(words)
}

// ConfigFromArgs takes leading words of the form NAME=value as the environment,
// the next as the command, and the rest as its arguments.
func ConfigFromArgs(args []string) (Config, error) {
	var c Config
	for ; len(args) > 0; args = args[1:] {
		name, value, isAssignment := strings.Cut(args[0], "=")
		if !isAssignment || !isVariableName(name) {
			break
		}
		c.setVariable(name, value)
	}
	if len(args) == 0 || args[0] == "" {
		return Config{}, errors.New("the command line has no program to run")
	}
	c.Command, c.Args = args[0], append(c.Args, args[1:]...)
	return c, nil
}

func (c *Config) setVariable(name, value string) {
	if c.Env == nil {
		c.Env = map[string]string{}
	}
	c.Env[name] = value
}

func isVariableName(name string) bool {
	const letters, digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_", "0123456789"
	return name != "" && strings.Trim(name, letters+digits) == "" && !strings.Contains(digits, name[:1])
}
