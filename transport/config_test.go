package transport_test

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ordain-go/ordain/transport"
)

var validConfigs = map[string]transport.Config{
	`a 'b c' "d \"e\" \x" f\ g ''`: {Command: "a", Args: []string{"b c", `d "e" \x`, "f g", ""}},
	"a $HOME ~ * `b` $(c) | #d":    {Command: "a", Args: []string{"$HOME", "~", "*", "`b`", "$(c)", "|", "#d"}},
	"\ufeff a \\\r\n b\r\n":        {Command: "a", Args: []string{"b"}},
	"a http://b \xff\r":            {Command: "a", Args: []string{"http://b", "\xff"}},
	"A=1 _b='x y=z' A= a C=3":      {Command: "a", Args: []string{"C=3"}, Env: map[string]string{"A": "", "_b": "x y=z"}},
	`'C:\a' "x D:\b" E:\\c`:        {Command: `C:\a`, Args: []string{`x D:\b`, `E:\c`}},
	"1A=b":                         {Command: "1A=b"},
	"./a=b":                        {Command: "./a=b"},
	"\xff\xfea\x00 \x00b\x00":      {Command: "a", Args: []string{"b"}},

	`{"name":"n","type":"stdio","command":"a b","env":{"A":"1"},"cwd":"d"}`: {Command: "a b", Env: map[string]string{"A": "1"}, Dir: "d"},
	"\ufeff\r\n{\r\n\t\"command\": \"a\", \"args\": null\r\n}\r\n":          {Command: "a"},
	"// it's \"mine\n{\"command\": \"a\", /* b\n */ }":                      {Command: "a"},
	`{"command": "a", "args": ["//b", "\"/*c*/,]",],} // end`:               {Command: "a", Args: []string{"//b", `"/*c*/,]`}},

	`{"command": "a", "args": ["-p", 80], "env": {"A": null, "B": true, "C": 1.50}, "envFile": ".env"}`: {
		Command: "a", Args: []string{"-p", "80"}, Env: map[string]string{"B": "true", "C": "1.50"}, Unset: []string{"A"}, EnvFile: ".env",
	},
	`{"command": "a", "comment": "", "tags": [], "timeout": 5, "mcpServers": {"b": {"command": "b"}}}`: {Command: "a"},
	`{"theme": 1, "theme": 2, "mcp": {"servers": {"n": {"command": "a"}}}}`:                            {Command: "a"},
	`{"cwd": "/session", "mcpServers": [{"name": "n", "command": "a", "env": []}]}`:                    {Command: "a"},
	"//usr/bin/a": {Command: "//usr/bin/a"},

	`{"n": {"command": "a"}}`:         {Command: "a"},
	`[{"name": "n", "command": "a"}]`: {Command: "a"},
	"[ -f a ]":                        {Command: "[", Args: []string{"-f", "a", "]"}},
	"a b: c = d":                      {Command: "a", Args: []string{"b:", "c", "=", "d"}},
}

var invalidConfigs = map[string]string{
	"":                                      "the text is empty",
	"A=1":                                   "no program",
	"'' a":                                  "no program",
	"a 'b":                                  "single-quoted",
	`C:\tools\agent.exe -v`:                 `C:\tools\agent.exe would lose its backslashes`,
	`node --from=.\server.js`:               `.\server.js would lose`,
	"a\x00 \x00b\x00":                       "UTF-16",
	"```json\n{\"command\": \"a\"}\n```":    "Markdown fence",
	"{}":                                    `"command" is missing`,
	`{"command": "a"`:                       "unexpected EOF",
	"\n\n{/*\n*/\"command\" \"a\"}":         "line 4, ",
	"{\"command\": \"a\"}\n{}":              "line 2, ",
	"{\"command\": \"\xff\"}":               "UTF-8",
	"{\"command\": \"a\",\n\"arg\": []}":    `line 2: unknown key "arg"`,
	`{"command": "a", "command": "b"}`:      "duplicate",
	`{"command": "a", "args": "b"}`:         `"args" must be a list of strings`,
	`{"command": "a", "env": {"PORT": []}}`: `"env/PORT" must be a string`,
	`{"command": "a", "env": ["A=1"]}`:      `"env/0" must be an object with "name" and "value"`,
	`{"command": "a", "evn": {}}`:           `did you mean "env"`,
	`{"command": "a", "env_file": ""}`:      `did you mean "envFile"`,
	`{"command": "a", "workdir": ""}`:       `did you mean "cwd"`,
	`{"Command": "a"}`:                      `did you mean "command"`,
	`{"command": {"path": "a", "agrs": 1}}`: `did you mean "args"`,
	`{"servers": {}}`:                       "list of servers is empty",
	`{"servers": {"a": 1}}`:                 "must be an object",
	`{"servers": {"a": {"url": "b"}}}`:      `has a "url" and no "command"`,
	multipleServers:                         `select one of "a", "b", "c" by name`,
	`{"command": "a", "env": {"A=B": "c"}}`: `"A=B" in "env"`,

	"[]": "list of servers is empty",
	`{"a": {"command": "a"}, "b": {"url": "b"}}`: `select one of "a", "b" by name`,
	`{"mcp_servers": {"a": {"command": "a"}}}`:   "no servers are listed under mcpServers, servers",
	`"mcpServers": {"a": {"command": "a"}}`:      "enclose it in { and }",
	"[mcp_servers.a]\ncommand = \"a\"":           "is TOML",
	"# comment\r\n\r\nmodel = \"m\"":             "is TOML",
	"mcpServers:\n  a:\n    command: a":          "is YAML",
	"# comment\n---\n- command: a":               "is YAML",
}

func TestParseConfig(t *testing.T) {
	for text, expected := range validConfigs {
		if actual, err := transport.ParseConfig(text); err != nil || !cmp.Equal(actual, expected) {
			t.Errorf("%q returned %q, %v; expected %q", text, actual, err, expected)
		}
	}
	for text, expected := range invalidConfigs {
		if _, err := transport.ParseConfig(text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q returned %v, expected %q", text, err, expected)
		}
	}
}

const multipleServers = `{
	"mcpServers": {"a": {"command": "first"}, "b": {"comand": "second"}},
	"context_servers": {"c": {"command": {"path": "third"}}}
}`

func TestParseServerConfigSelectsByName(t *testing.T) {
	for server, expected := range map[string]string{
		"a": "first <nil>",
		"b": ` launch config: line 2: unknown key "comand"; did you mean "command"?`,
		"c": "third <nil>",
		"d": ` launch config: there is no server named "d"; the names are "a", "b", "c"`,
	} {
		config, err := transport.ParseServerConfig(multipleServers, server)
		if actual := fmt.Sprint(config.Command, " ", err); actual != expected {
			t.Errorf("server %s: %s, expected %s", server, actual, expected)
		}
	}
}

func TestParseServerConfigRejectsNameForUnnamedEntry(t *testing.T) {
	if _, err := transport.ParseServerConfig(`{"command": "a"}`, "b"); err == nil || !strings.Contains(err.Error(), "no named servers") {
		t.Errorf("ParseServerConfig returned %v, expected an error that the entry has no name", err)
	}
}

func TestConfigCmdExpandsHomeInCommand(t *testing.T) {
	home, err := os.UserHomeDir()
	if err != nil {
		t.Skip(err)
	}
	cmd := transport.Config{Command: "~/bin/a", Args: []string{"~/b"}}.Cmd()
	if expected := []string{home + "/bin/a", "~/b"}; cmd.Path != expected[0] || !slices.Equal(cmd.Args, expected) {
		t.Errorf("Path = %q, Args = %q; expected %q", cmd.Path, cmd.Args, expected)
	}
}

func TestParseConfigAcceptsEditorEntries(t *testing.T) {
	data, err := os.ReadFile("testdata/launch-configs.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var expected struct {
			transport.Config
			Text string `json:"text"`
		}
		if err := json.Unmarshal([]byte(line), &expected); err != nil {
			t.Fatal(err)
		}
		if actual, err := transport.ParseConfig(expected.Text); err != nil || !cmp.Equal(actual, expected.Config, cmpopts.EquateEmpty()) {
			t.Errorf("%s returned %q, %v; expected %q", expected.Text, actual, err, expected.Config)
		}
	}
}

func writeConfigFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLoadConfigExpandsEditorVariables(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TOKEN", "secret")
	const text = `{"command": "a", "args": ["${workspaceFolder}", "${env:TOKEN}", "${TOKEN}", "${NOT_SET:-b}", "${NOT_SET}"]}`
	for name, expected := range map[string][]string{
		".vscode/mcp.json": {dir, "secret", "${TOKEN}", "${NOT_SET:-b}", "${NOT_SET}"},
		".mcp.json":        {dir, "secret", "secret", "b", "${NOT_SET}"},
	} {
		config, err := transport.LoadConfig(writeConfigFile(t, filepath.Join(dir, name), text), "")
		if err != nil || !slices.Equal(config.Args, expected) {
			t.Errorf("%s: args are %q, %v; expected %q", name, config.Args, err, expected)
		}
	}
	path := writeConfigFile(t, filepath.Join(dir, "input.json"), `{"command": "a", "env": {"KEY": "${input:key}"}}`)
	if _, err := transport.LoadConfig(path, ""); err == nil || !strings.Contains(err.Error(), "${input:key}") {
		t.Errorf("LoadConfig returned %v, expected an error that names the variable", err)
	}
}

func TestConfigCmdReadsEnvFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("REMOVED", "host")
	config := transport.Config{Command: os.Args[0], Dir: dir, EnvFile: ".env", Env: map[string]string{"B": "env"}, Unset: []string{"REMOVED"}}
	writeConfigFile(t, filepath.Join(dir, ".env"), "\ufeff# comment\r\nexport A=pa$SWORD\r\nB=file\r\nC='two words'\r\nREMOVED=file")
	cmd := config.Cmd()
	actual := slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains([]string{"A", "B", "C", "REMOVED"}, name)
	})
	if expected := []string{"A=pa$SWORD", "C=two words", "B=env"}; cmd.Err != nil || !slices.Equal(actual, expected) {
		t.Errorf("environment has %q, %v; expected %q", actual, cmd.Err, expected)
	}
	for _, line := range []string{"no assignment", `A="unclosed`} {
		writeConfigFile(t, filepath.Join(dir, ".env"), "A=1\n"+line+"\nKEY=secret\n")
		if actual := fmt.Sprint(config.Cmd().Err); actual != `envFile ".env": line 2: expected NAME=value, with every quote closed` {
			t.Errorf("%s: Err is %s", line, actual)
		}
	}
}

func TestConfigCmdAddsToEnvironment(t *testing.T) {
	t.Setenv("KEPT", "old")
	t.Setenv("REPLACED", "old")
	cmd := transport.Config{Command: "a", Args: []string{"b c"}, Env: map[string]string{"REPLACED": "new"}, Dir: "d"}.Cmd()
	if env := cmd.Environ(); !slices.Contains(env, "KEPT=old") || !slices.Contains(env, "REPLACED=new") || slices.Contains(env, "REPLACED=old") {
		t.Error("Config.Env does not override the host's environment")
	}
	if !slices.Equal(cmd.Args, []string{"a", "b c"}) || cmd.Dir != "d" {
		t.Errorf("Args = %q, Dir = %q", cmd.Args, cmd.Dir)
	}
}

// Every accepted config round-trips through JSON.
func FuzzParseConfig(f *testing.F) {
	for text := range validConfigs {
		f.Add(text)
	}
	for text := range invalidConfigs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		config, err := transport.ParseConfig(text)
		if err != nil || !utf8.ValidString(text) {
			return
		}
		stored, err := json.Marshal(config)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := transport.ParseConfig(string(stored)); err != nil || !cmp.Equal(config, again, cmpopts.EquateEmpty()) {
			t.Errorf("%q round-tripped to %q, %v", config, again, err)
		}
	})
}
