package discover

import (
	"bytes"
	"math"
	"slices"
	"strings"
)

// A keySet has the top-level keys of a document, each with the text of its value, or its start.
type keySet map[string]string

// maxKeyCount bounds the work on a large table. A spec whose indentation is lost has its first keys counted.
const maxKeyCount = 200

func (s keySet) addKey(key, value string) {
	if len(s) < maxKeyCount || slices.Contains(specKeys, key) {
		s[key] = value
	}
}

func (s keySet) hasKey(key string) bool {
	_, ok := s[key]
	return ok
}

func (s keySet) hasAny(keys ...string) bool { return slices.ContainsFunc(keys, s.hasKey) }

func (s keySet) hasAll(keys ...string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return !s.hasKey(key) })
}

// cutBlockKey reads "key: value", even without the space. It returns "" for a line that has no key.
func cutBlockKey(line []byte) (key, value string) {
	before, after, found := bytes.Cut(line, []byte(":"))
	if before = bytes.Trim(before, `"' `); !found || bytes.ContainsAny(before, " \t{}[]") {
		return "", ""
	}
	after, _, _ = bytes.Cut(after, []byte(" #"))
	return string(before), string(bytes.Trim(bytes.TrimSpace(after), `"'`))
}

// scanTopLevelKeys reads a YAML or JSON document, however malformed it is.
func scanTopLevelKeys(document []byte) keySet {
	keys, rootIndent, offset := keySet{}, math.MaxInt, 0
	for line := range bytes.Lines(document) {
		content := bytes.TrimLeft(line, " \t\u00a0")
		offset += len(line)
		indent := len(line) - len(content)
		if len(content) == 0 || indent > rootIndent || strings.IndexByte("\n#%`/", content[0]) >= 0 {
			continue
		}
		// A template starts with two braces.
		if rootIndent == math.MaxInt && content[0] == '{' && !bytes.HasPrefix(content, []byte("{{")) {
			return scanFlowKeys(document[offset-len(content):])
		}
		if indent < rootIndent {
			// Only the first line can have been indented by mistake.
			if rootIndent = indent; len(keys) > 1 {
				clear(keys)
			}
		}
		if key, value := cutBlockKey(content); key != "" {
			keys.addKey(key, value)
		}
	}
	return keys
}

// scanFlowKeys reads the mapping in braces at the start of text.
func scanFlowKeys(text []byte) keySet {
	keys, depth := keySet{}, 0
	var key, previous []byte
	for len(text) > 0 {
		var token []byte
		switch token, text = cutFlowToken(text); token[0] {
		case '{', '[':
			depth, key = depth+1, nil
		case '}', ']':
			if depth--; depth == 0 {
				return keys
			}
		case ':':
			if depth == 1 {
				key = previous
				keys.addKey(string(key), "")
			}
		case ',':
			key = nil
		case ' ', '\t', '\n', '#':
		default:
			if previous = bytes.Trim(token, `"'`); key != nil {
				keys.addKey(string(key), string(previous))
				key = nil
			}
		}
	}
	return keys
}

// cutFlowToken splits off a quoted string, a comment, a word or one other character. No token spans lines.
func cutFlowToken(text []byte) (token, rest []byte) {
	const delimiters = "{}[]:, \t\n"
	end := 1
	switch first := text[0]; {
	case first == '"' || first == '\'' || first == '#':
		for ; end < len(text) && text[end] != '\n' && (first == '#' || text[end] != first); end++ {
			if first == '"' && text[end] == '\\' {
				end++
			}
		}
		end = min(end+1, len(text))
	case strings.IndexByte(delimiters, first) < 0:
		if end = bytes.IndexAny(text, delimiters); end < 0 {
			end = len(text)
		}
	}
	return text[:end], text[end:]
}
