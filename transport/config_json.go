package transport

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/tailscale/hujson"
)

var (
	// serverListKeys are the keys under which editors list servers.
	serverListKeys = []string{"mcpServers", "servers", "context_servers", "agent_servers"}
	entryKeys      = []string{"command", "args", "env", "envFile", "unset", "cwd"}
	// keySynonyms maps a normalized key, whose value would otherwise be lost, to the key that was meant.
	keySynonyms = map[string]string{
		"cmd": "command", "arguments": "args", "environment": "env",
		"dir": "cwd", "workdir": "cwd", "workingdir": "cwd", "workingdirectory": "cwd",
	}
)

// A jsonNode is a value in a config's text.
type jsonNode struct {
	hujson.Value
	key  string // in its object, or its index in its array
	path string // from the server's entry, for errors
	text string // of the whole config
}

func (n jsonNode) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %s", 1+strings.Count(n.text[:n.StartOffset], "\n"), fmt.Sprintf(format, args...))
}

func (n jsonNode) newTypeError(expected string) error {
	return n.errorf("%q must be %s", n.path, expected)
}

// getKind returns the first character of the value, or '0' for any number.
func (n jsonNode) getKind() hujson.Kind { return n.Value.Value.Kind() }

// listChildren returns the members of an object or the elements of an array.
func (n jsonNode) listChildren() (children []jsonNode) {
	add := func(key string, value hujson.Value) {
		children = append(children, jsonNode{value, key, strings.TrimPrefix(n.path+"/"+key, "/"), n.text})
	}
	switch value := n.Value.Value.(type) {
	case *hujson.Object:
		for _, member := range value.Members {
			add(member.Name.Value.(hujson.Literal).String(), member.Value)
		}
	case *hujson.Array:
		for index, element := range value.Elements {
			add(strconv.Itoa(index), element)
		}
	}
	return children
}

func (n jsonNode) findChild(key string) (child jsonNode, found bool) {
	for _, child := range n.listChildren() {
		if child.key == key {
			return child, true
		}
	}
	return jsonNode{}, false
}

// visitChildren calls visit with each child, and fails on a duplicate key.
func (n jsonNode) visitChildren(visit func(jsonNode) error) error {
	seen := map[string]bool{}
	for _, child := range n.listChildren() {
		if seen[child.key] {
			return child.errorf("duplicate key %q", child.path)
		}
		seen[child.key] = true
		if err := visit(child); err != nil {
			return err
		}
	}
	return nil
}

// decodeString leaves target unchanged for null.
func (n jsonNode) decodeString(target *string) error {
	if n.getKind() == 'n' {
		return nil
	}
	if n.getKind() != '"' {
		return n.newTypeError("a string")
	}
	if json.Unmarshal(n.Value.Value.(hujson.Literal), target) != nil || strings.ContainsRune(*target, 0) {
		return n.newTypeError("valid UTF-8 without NUL")
	}
	return nil
}

// decodeScalar also accepts a number or a boolean, as it is written.
func (n jsonNode) decodeScalar(target *string) error {
	switch n.getKind() {
	case '0', 't', 'f':
		*target = string(n.Value.Value.(hujson.Literal))
		return nil
	case '"':
		return n.decodeString(target)
	}
	return n.newTypeError("a string, a number or a boolean")
}

// appendStrings appends the elements of an array to target.
func (n jsonNode) appendStrings(target *[]string) error {
	if kind := n.getKind(); kind != '[' && kind != 'n' {
		return n.newTypeError("a list of strings")
	}
	return n.visitChildren(func(element jsonNode) error {
		*target = append(*target, "")
		return element.decodeScalar(&(*target)[len(*target)-1])
	})
}

func parseJSONConfig(text, server string) (Config, error) {
	// The line feed ends a comment on the last line.
	value, err := hujson.Parse([]byte(strings.TrimRight(text, " \t\r\n") + "\n"))
	if err != nil {
		return Config{}, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	entry, err := selectServer(listServers(jsonNode{Value: value, text: text}), server)
	if err != nil {
		return Config{}, err
	}
	isRoot := entry.path == ""
	if entry.path = ""; entry.getKind() != '{' {
		return Config{}, entry.errorf("a server's entry must be an object")
	}
	var c Config
	if err := entry.visitChildren(c.decodeMember); err != nil {
		return Config{}, err
	}
	if c.Command != "" {
		return c, nil
	}
	if _, isRemote := entry.findChild("url"); isRemote {
		return Config{}, entry.errorf(`the server has a "url" and no "command", so there is no process to launch`)
	}
	if isRoot {
		return Config{}, entry.errorf(`"command" is missing or empty, and no servers are listed under %s`, strings.Join(serverListKeys, ", "))
	}
	return Config{}, entry.errorf(`"command" is missing or empty`)
}

// selectServer returns the entry of server, or the only entry if server is empty.
func selectServer(entries []jsonNode, server string) (jsonNode, error) {
	var names []string
	var matches []jsonNode
	for _, entry := range entries {
		if names = append(names, strconv.Quote(entry.key)); server == "" || entry.key == server {
			matches = append(matches, entry)
		}
	}
	switch available := strings.Join(names, ", "); {
	case len(matches) == 1:
		return matches[0], nil
	case len(names) == 0:
		return jsonNode{}, errors.New("the list of servers is empty")
	case len(entries) == 1 && entries[0].key == "":
		return jsonNode{}, fmt.Errorf("there is no server named %q; the text has no named servers", server)
	case len(matches) == 0:
		return jsonNode{}, fmt.Errorf("there is no server named %q; the names are %s", server, available)
	case server == "":
		return jsonNode{}, fmt.Errorf("there are %d servers; select one of %s by name", len(names), available)
	}
	return jsonNode{}, matches[1].errorf("duplicate server %q", server)
}

// listServers returns the entries of a whole file, or else root, each with its name as its key.
func listServers(root jsonNode) (entries []jsonNode) {
	members := root.listChildren()
	if nested, found := root.findChild("mcp"); found { // as in VS Code's settings.json
		members = append(members, nested.listChildren()...)
	}
	lists := slices.DeleteFunc(members, func(member jsonNode) bool { return !slices.Contains(serverListKeys, member.key) })
	if len(lists) == 0 && isServerList(root) { // as in a Claude Code plugin's .mcp.json
		lists = []jsonNode{root}
	}
	if _, isEntry := root.findChild("command"); isEntry || len(lists) == 0 {
		return []jsonNode{applyEntryName(root)}
	}
	for _, list := range lists {
		for _, entry := range list.listChildren() {
			if list.getKind() == '[' { // as in ACP
				entry = applyEntryName(entry)
			}
			entries = append(entries, entry)
		}
	}
	return entries
}

// isServerList reports whether n is an array, or a nonempty object in which every member is a server's entry.
func isServerList(n jsonNode) bool {
	members := n.listChildren()
	return n.getKind() == '[' || len(members) > 0 && !slices.ContainsFunc(members, func(member jsonNode) bool {
		_, isLocal := member.findChild("command")
		_, isRemote := member.findChild("url")
		return !isLocal && !isRemote
	})
}

func applyEntryName(entry jsonNode) jsonNode {
	if name, found := entry.findChild("name"); found && name.getKind() == '"' {
		entry.key = name.Value.Value.(hujson.Literal).String()
	}
	return entry
}

// decodeMember decodes one member of an entry, and ignores those of other tools.
func (c *Config) decodeMember(member jsonNode) error {
	switch member.key {
	case "command":
		if member.getKind() == '{' { // as in Zed
			return member.visitChildren(c.decodeCommandMember)
		}
		return member.decodeString(&c.Command)
	case "args":
		return member.appendStrings(&c.Args)
	case "env":
		return c.decodeEnv(member)
	case "envFile":
		return member.decodeString(&c.EnvFile)
	case "unset":
		return member.appendStrings(&c.Unset)
	case "cwd":
		return member.decodeString(&c.Dir)
	}
	if intended := findIntendedKey(member.key); intended != "" {
		return member.errorf("unknown key %q; did you mean %q?", member.key, intended)
	}
	return nil
}

func (c *Config) decodeCommandMember(member jsonNode) error {
	if member.key == "path" {
		return member.decodeString(&c.Command)
	}
	return c.decodeMember(member)
}

func (c *Config) decodeEnv(env jsonNode) error {
	switch env.getKind() {
	case '{', 'n':
		return env.visitChildren(func(value jsonNode) error { return c.decodeVariable(value.key, value) })
	case '[': // as in ACP
		return env.visitChildren(func(pair jsonNode) error {
			value, found := pair.findChild("value")
			if pair.key = ""; !found {
				return pair.newTypeError(`an object with "name" and "value"`)
			}
			return c.decodeVariable(applyEntryName(pair).key, value)
		})
	}
	return env.newTypeError("an object, or a list of names and values")
}

func (c *Config) decodeVariable(name string, value jsonNode) error {
	if name == "" || strings.ContainsAny(name, "=\x00") {
		return value.errorf(`%q in "env" is not a variable name`, name)
	}
	if value.getKind() == 'n' {
		c.Unset = append(c.Unset, name)
		return nil
	}
	var text string
	err := value.decodeScalar(&text)
	c.setVariable(name, text)
	return err
}

// findIntendedKey returns the key in entryKeys of which key is a misspelling, or "".
func findIntendedKey(key string) string {
	normalized := strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(key))
	sortLetters := func(word string) string { return string(slices.Sorted(slices.Values([]byte(word)))) }
	nearest := ""
	for _, candidate := range entryKeys {
		lowercase := strings.ToLower(candidate)
		if levenshtein.ComputeDistance(normalized, lowercase) <= 1 || sortLetters(normalized) == sortLetters(lowercase) {
			nearest = candidate
		}
	}
	return cmp.Or(keySynonyms[normalized], nearest)
}
