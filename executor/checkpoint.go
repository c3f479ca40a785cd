package executor

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// CheckpointVersion is the version of a new checkpoint's JSON. Earlier versions can be resumed too.
const CheckpointVersion = 2

// A Checkpoint is the state of a run. Store it as JSON. It holds the whole
// conversation, and shares that memory with the run, so it must not be modified.
type Checkpoint struct {
	Version int         `json:"version"`
	Config  Fingerprint `json:"config"`
	// Turns is the number of turns that have ended.
	Turns int `json:"turns"`
	// Usage includes that of sub-agents and of compaction.
	Usage Usage `json:"usage"`
	// Messages has the user's messages and the turns that have ended. A run only appends to it.
	Messages []Message `json:"messages"`
	// PromptIndex is the index in Messages of the user's latest message.
	PromptIndex int `json:"prompt_index,omitzero"`
	// OpenTurn is the turn after Messages, if some of its calls have no result yet.
	OpenTurn *OpenTurn `json:"open_turn,omitempty"`
	// Summary replaces the start of Messages in requests, after a compaction.
	Summary *Summary `json:"summary,omitempty"`
	// ContextTokens is the size of the last request and its reply, if [Config.Compaction] is set.
	ContextTokens int64 `json:"context_tokens,omitzero"`
	// Awaiting is the index, in the last message's Results, of a question that has no answer yet.
	Awaiting *int `json:"awaiting,omitempty"`
	// ToolQuestion is that question, if a tool returned it in a [Suspension].
	ToolQuestion string `json:"tool_question,omitempty"`
	// Submitted is the arguments of the accepted submit call, or the accepted text, if there is one.
	Submitted string `json:"submitted,omitempty"`
}

// ParseCheckpoint is [json.Unmarshal] for a file that an editor or PowerShell may
// have saved, with a byte order mark or as UTF-16.
func ParseCheckpoint(data []byte) (c Checkpoint, err error) {
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return c, fmt.Errorf("%w: %w", ErrCheckpoint, err)
	}
	err = c.UnmarshalJSON(data)
	return c, err
}

// checkpointFields is a Checkpoint without its JSON methods.
type checkpointFields Checkpoint

// checkpointOptions accept any text that a Model returns. Invalid UTF-8 becomes U+FFFD.
var checkpointOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))

// MarshalJSON replaces invalid UTF-8, which [json.Marshal] would otherwise reject.
func (c Checkpoint) MarshalJSON() ([]byte, error) {
	return json.Marshal(checkpointFields(c), checkpointOptions)
}

// UnmarshalJSON checks the version before it decodes the other fields.
func (c *Checkpoint) UnmarshalJSON(data []byte) error {
	var header struct {
		Version int `json:"version"`
	}
	err := json.Unmarshal(data, &header, checkpointOptions)
	if err == nil {
		err = checkVersion(header.Version)
	}
	if err == nil {
		*c = Checkpoint{}
		err = json.Unmarshal(data, (*checkpointFields)(c), checkpointOptions)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrCheckpoint, err)
	}
	return nil
}

func checkVersion(version int) error {
	if version < 1 || version > CheckpointVersion {
		return fmt.Errorf("Checkpoint.Version is %d, expected 1 to %d", version, CheckpointVersion)
	}
	return nil
}

// validateFields returns an error if c is inconsistent.
func (c *Checkpoint) validateFields() error {
	if err := checkVersion(c.Version); err != nil {
		return err
	}
	if err := validateMessages("Checkpoint.Messages", c.Messages, c.Submitted != ""); err != nil {
		return err
	}
	hasRole := func(index int, role Role) bool { return index < len(c.Messages) && c.Messages[index].Role == role }
	switch {
	case c.Turns < 0:
		return fmt.Errorf("Checkpoint.Turns is %d, expected 0 or more", c.Turns)
	case c.PromptIndex < 0 || !hasRole(c.PromptIndex, RoleUser):
		return fmt.Errorf("Checkpoint.PromptIndex is %d, which is not the index of a user message", c.PromptIndex)
	case c.Summary != nil && (c.Summary.MessageCount < 1 || c.Summary.MessageCount > len(c.Messages) || hasRole(c.Summary.MessageCount, RoleTool)):
		return fmt.Errorf("Checkpoint.Summary.MessageCount is %d, which is not the end of a turn", c.Summary.MessageCount)
	case c.Awaiting != nil && c.Submitted != "":
		return errors.New("Checkpoint.Awaiting and Checkpoint.Submitted are both set")
	case c.Awaiting != nil && c.Question() == "":
		return fmt.Errorf("Checkpoint.Awaiting is %d, which is not the index of a question in the last turn's calls", *c.Awaiting)
	case c.OpenTurn == nil:
		return nil
	case c.Awaiting != nil || c.Submitted != "":
		return errors.New("Checkpoint.OpenTurn is set together with Checkpoint.Awaiting or Checkpoint.Submitted")
	}
	return c.OpenTurn.validateFields()
}

// validateMessages returns an error unless messages starts with the user's, and each reply is followed
// by the results of its calls, or by a user message if it has none. With canEndWithReply, the last reply need not be.
func validateMessages(fieldName string, messages []Message, canEndWithReply bool) error {
	var previous Message
	for i, m := range messages {
		expectedRole := RoleUser
		switch {
		case len(previous.Calls) > 0:
			expectedRole = RoleTool
		case i > 0 && previous.Role != RoleModel && m.Role != RoleUser:
			expectedRole = RoleModel
		}
		isResultOf := func(call Call, result ToolResult) bool { return call.ID == result.ID && call.Name == result.Name }
		switch {
		case m.Role != expectedRole:
			return fmt.Errorf("%s[%d].Role is %q, expected %q", fieldName, i, m.Role, expectedRole)
		case m.Role != RoleModel && len(m.Calls) > 0:
			return fmt.Errorf("%s[%d] has Calls and the role %q, expected %q", fieldName, i, m.Role, RoleModel)
		case !slices.EqualFunc(previous.Calls, m.Results, isResultOf):
			return fmt.Errorf("%s[%d].Results does not match the IDs and names of the previous message's %d calls", fieldName, i, len(previous.Calls))
		}
		previous = m
	}
	if len(messages) == 0 || previous.Role == RoleModel && (!canEndWithReply || len(previous.Calls) > 0) {
		return fmt.Errorf("%s has %d messages, expected a user message or results at the end", fieldName, len(messages))
	}
	return nil
}

func countReplies(messages []Message) (replyCount int) {
	for i := range messages {
		if messages[i].Role == RoleModel {
			replyCount++
		}
	}
	return replyCount
}
