package executor

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxConsecutivePauses is the number of paused replies in a row that count as progress.
const maxConsecutivePauses = 10

var (
	errTruncatedReply = errors.New("the last reply reached the output token limit")
	errTextOnlyReply  = errors.New("the last reply has text and no tool call")
	errPausedReply    = errors.New("the provider keeps pausing the reply")
	errEmptyReply     = errors.New("the last reply is empty or malformed")
)

// checkProgress returns why the turn that has just ended made no progress, or nil if it made some.
func (r *runner[R]) checkProgress() error {
	switch reply := &r.reply; {
	case reply.Stop == StopMaxTokens:
		return annotateWithReason(errTruncatedReply, reply)
	case len(r.calls) > 0:
		return r.checkRepeatedInvalidCalls()
	case r.pauseCount > maxConsecutivePauses:
		return annotateWithReason(errPausedReply, reply)
	case reply.Stop == StopPaused && (len(reply.Native) > 0 || hasText(reply)):
		return nil
	case hasText(reply):
		return annotateWithReason(errTextOnlyReply, reply)
	default:
		return annotateWithReason(errEmptyReply, reply)
	}
}

func hasText(reply *Reply) bool { return strings.TrimSpace(reply.Text) != "" }

// checkRepeatedInvalidCalls returns an error if every call of the turn was invalid, with the
// same errors as in the previous turn. A model that gets different errors is correcting its calls.
//
// The error omits the calls' errors, which quote the model's arguments.
func (r *runner[R]) checkRepeatedInvalidCalls() error {
	messages := r.checkpoint.Messages
	for i := range r.calls {
		if err := r.calls[i].Failure(); !errors.Is(err, errInvalidArguments) && !errors.Is(err, errUnknownTool) {
			return nil
		}
	}
	hasSameContent := func(a, b ToolResult) bool { return a.Content == b.Content }
	if len(messages) < 3 || !slices.EqualFunc(messages[len(messages)-1].Results, messages[len(messages)-3].Results, hasSameContent) {
		return nil
	}
	if first := &r.calls[0]; errors.Is(first.Failure(), errInvalidArguments) {
		return fmt.Errorf("the last reply repeats a call to tool %q with %w", first.Name, errInvalidArguments)
	}
	return fmt.Errorf("the last reply repeats a call to an %w", errUnknownTool)
}

// buildReminder returns the user message that follows a reply with no call. submitName is empty if the result is text.
func buildReminder(reply *Reply, truncated bool, submitName string) string {
	reminder := "To finish, call the " + submitName + " tool. A reply in text is not taken as your result."
	if submitName == "" {
		reminder = "To finish, write your whole reply in text."
	}
	switch {
	case truncated:
		return "Your reply reached the output token limit, so write less. " + reminder
	case !hasText(reply):
		return "Your reply was empty or malformed, and no tool was called. Repeat any call with valid arguments. " + reminder
	}
	return reminder
}
