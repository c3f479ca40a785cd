// Package wire has the JSON conversions that the backends share.
// They operate on text, since a float64 cannot hold every integer.
package wire

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/ordain-go/ordain/executor"
)

// NormalizeArguments returns args if it is a valid JSON object, and an empty
// object otherwise. Providers reject a conversation with any other arguments.
func NormalizeArguments(args string) jsontext.Value {
	if value := jsontext.Value(args); value.Kind() == '{' && value.IsValid() {
		return value
	}
	return jsontext.Value("{}")
}

// IsBlank reports whether text is only white space, which providers reject.
func IsBlank(text string) bool { return strings.TrimSpace(text) == "" }

// IsContinuation reports whether message follows a paused reply, and so must be omitted from requests.
func IsContinuation(message executor.Message) bool {
	return message.Role == executor.RoleUser && message.Text == "" && len(message.Images) == 0
}

// GetResultText returns a result's text, which is never blank.
func GetResultText(result executor.ToolResult) string {
	switch {
	case !IsBlank(result.Content):
		return result.Content
	case len(result.Images) > 0:
		return "(images only)"
	}
	return "(no output)"
}

// JoinItems returns the JSON array of items for a reply's Native, or nil if there are none.
func JoinItems(items []string) jsontext.Value {
	if len(items) == 0 {
		return nil
	}
	return jsontext.Value("[" + strings.Join(items, ",") + "]")
}

// SplitItems returns the items of message.Native. Those that match isCall correspond to
// message.Calls, and get those calls' IDs at idPath, since the loop replaces repeated IDs.
func SplitItems(message executor.Message, isCall func(item gjson.Result) bool, idPath string) (items []jsontext.Value, err error) {
	if err := json.Unmarshal(message.Native, &items, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, fmt.Errorf("Message.Native is not a JSON array: %w", err)
	}
	calls := message.Calls
	for i := 0; i < len(items) && len(calls) > 0; i++ {
		item := gjson.ParseBytes(items[i])
		if !isCall(item) {
			continue
		}
		if id := item.Get(idPath); id.Exists() && id.Str != calls[0].ID {
			if items[i], err = sjson.SetBytes(items[i], idPath, calls[0].ID); err != nil {
				return nil, err
			}
		}
		calls = calls[1:]
	}
	return items, nil
}

// ConvertMessages concatenates the results of convert for each message that is not a continuation.
func ConvertMessages[T any](messages []executor.Message, convert func(executor.Message) ([]T, error)) ([]T, error) {
	var all []T
	for i, message := range messages {
		if IsContinuation(message) {
			continue
		}
		converted, err := convert(message)
		if err != nil {
			return nil, fmt.Errorf("message %d: %w", i, err)
		}
		all = append(all, converted...)
	}
	return all, nil
}
