package jsonrpc

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
)

// lenientOptions accepts all that the peers' own parsers may, such as a lone surrogate, and preserves it.
var lenientOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))

// A message is a request, notification or response. Text that is none of these has only raw set.
type message struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Error   jsontext.Value `json:"error"`

	raw []byte
}

func parseMessage(raw []byte) message {
	var m message
	if json.Unmarshal(raw, &m, lenientOptions) != nil {
		m = message{}
	}
	m.raw = raw
	return m
}

func (m message) isRequest() bool  { return m.Method != "" && isPresent(m.ID) }
func (m message) isResponse() bool { return m.Method == "" && isPresent(m.ID) }
func (m message) isError() bool    { return isPresent(m.Error) }

func isPresent(value jsontext.Value) bool { return len(value) > 0 && value.Kind() != 'n' }

// getMember returns the value at a path of object keys, or nil.
func getMember(value jsontext.Value, path ...string) jsontext.Value {
	for _, key := range path {
		var members map[string]jsontext.Value
		if json.Unmarshal(value, &members, lenientOptions) != nil {
			return nil
		}
		value = members[key]
	}
	return value
}

// replaceMember returns object with the value at path replaced. The path must exist.
func replaceMember(object, value jsontext.Value, path ...string) jsontext.Value {
	if len(path) == 0 {
		return value
	}
	var members map[string]jsontext.Value
	if json.Unmarshal(object, &members, lenientOptions) != nil {
		return object
	}
	members[path[0]] = replaceMember(members[path[0]], value, path[1:]...)
	replaced, err := json.Marshal(members, lenientOptions, json.Deterministic(true))
	if err != nil {
		return object
	}
	return replaced
}

// A key is the same for all spellings of one JSON value, such as 1 and 1.0.
type key string

func makeKey(value jsontext.Value) key {
	canonical := value.Clone()
	if canonical.Format(jsontext.AllowInvalidUTF8(true), jsontext.CanonicalizeRawFloats(true)) != nil {
		return key(value)
	}
	return key(canonical)
}

// A frame is one line: a message or a batch.
type frame struct {
	line     []byte // with its line terminator, if any
	messages []message
	isBatch  bool
}

func parseFrame(line []byte) frame {
	text := bytes.TrimSpace(line)
	var elements []jsontext.Value
	if !bytes.HasPrefix(text, []byte("[")) || json.Unmarshal(text, &elements, lenientOptions) != nil || len(elements) == 0 {
		return frame{line: line, messages: []message{parseMessage(text)}}
	}
	f := frame{line: line, isBatch: true}
	for _, element := range elements {
		f.messages = append(f.messages, parseMessage(element))
	}
	return f
}

// mapMessages returns the line with each message replaced by the result of
// convert, or removed if that is nil. If none changes, it returns the line itself.
func (f frame) mapMessages(convert func(message) []byte) []byte {
	var results [][]byte
	changed := false
	for _, m := range f.messages {
		result := convert(m)
		changed = changed || result == nil || !bytes.Equal(result, m.raw)
		if result != nil {
			results = append(results, result)
		}
	}
	if !changed {
		return f.line
	}
	return formatLine(results, f.isBatch)
}

func formatLine(messages [][]byte, isBatch bool) []byte {
	switch {
	case len(messages) == 0:
		return nil
	case isBatch:
		return slices.Concat([]byte("["), bytes.Join(messages, []byte(",")), []byte("]\n"))
	}
	return slices.Concat(messages[0], []byte("\n"))
}

// IsMessage reports whether line is a JSON-RPC 2.0 message or batch.
func IsMessage(line []byte) bool { return parseFrame(line).messages[0].Version == "2.0" }

func formatError(id jsontext.Value, text string) []byte {
	const internalError = "-32603"
	return slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), id,
		[]byte(`,"error":{"code":`+internalError+`,"message":`), quoteString(text), []byte("}}"))
}

func formatCancellation(id jsontext.Value, reason string) []byte {
	return slices.Concat([]byte(`{"jsonrpc":"2.0","method":"`+methodCancelled+`","params":{"requestId":`), id,
		[]byte(`,"reason":`), quoteString(reason), []byte("}}\n"))
}

func quoteString(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // the only error is invalid UTF-8, which it replaces
	return quoted
}
