package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/executor/prompt"
)

// A Result is the final state of a run. It is returned with an error too, and can then be resumed.
type Result[R any] struct {
	// Value is the validated submission, if there was one.
	Value R
	// Checkpoint has the conversation, and its counts of turns and tokens.
	Checkpoint Checkpoint
}

// Run sends prompt and images to the model, and runs the calls of each reply until the
// model gives a result that the validators accept. It returns only when no tool is running.
//
// The error is a [*Suspension] if the run waits for an answer or for decisions. A panic
// in the Model or in a callback of config is re-raised on the caller's goroutine.
//
// With the context of a tool's call, the run is a sub-agent of that call's run.
func Run[R any](ctx context.Context, config Config[R], prompt string, images ...Image) (Result[R], error) {
	a, err := newAgent(config)
	if err != nil {
		return Result[R]{}, fmt.Errorf("executor: %w", err)
	}
	message, err := buildUserMessage(prompt, images, config.Suffix)
	if err != nil {
		return Result[R]{}, fmt.Errorf("executor: %w", err)
	}
	return a.runInvocation(ctx, Checkpoint{Version: CheckpointVersion, Config: a.fingerprint, Messages: []Message{message}})
}

// Resume continues from checkpoint, in this process or another, and runs no
// finished call again. answer is the answer to [Checkpoint.Question], and must be
// empty if there is none. For a finished run's checkpoint, Resume returns the result.
//
// The model must match the checkpoint's [Fingerprint]. So must the system prompt
// and the tools' names and schemas, unless [Config.AllowConfigChange] is set.
func Resume[R any](ctx context.Context, config Config[R], checkpoint Checkpoint, answer string) (Result[R], error) {
	return resumeWithInput(ctx, config, checkpoint, func(c *Checkpoint) error { return c.applyAnswer(answer) })
}

// ResumeWithDecisions is [Resume] for a run with pending calls. decisions is keyed by the IDs in
// [Suspension.Pending]. A call that it omits stays pending, so the run is suspended again.
func ResumeWithDecisions[R any](ctx context.Context, config Config[R], checkpoint Checkpoint, decisions map[string]Decision) (Result[R], error) {
	return resumeWithInput(ctx, config, checkpoint, func(c *Checkpoint) error { return c.applyDecisions(decisions) })
}

// ContinueConversation adds a user message to the conversation in checkpoint, and runs until
// there is a new result. The earlier run may have finished, failed or crashed, but not be suspended.
// The checkpoint must match config as for [Resume].
func ContinueConversation[R any](ctx context.Context, config Config[R], checkpoint Checkpoint, message string, images ...Image) (Result[R], error) {
	userMessage, err := buildUserMessage(message, images, config.Suffix)
	if err != nil {
		return Result[R]{Checkpoint: checkpoint}, fmt.Errorf("executor: %w", err)
	}
	return resumeWithInput(ctx, config, checkpoint, func(c *Checkpoint) error {
		if c.needsInput() {
			return errors.New("the checkpoint has a question or a pending call, which Resume or ResumeWithDecisions must resolve first")
		}
		if c.Messages = slices.Clip(c.Messages); c.OpenTurn != nil {
			c.Messages = append(c.Messages, c.OpenTurn.Reply, c.OpenTurn.buildResults())
			c.Turns, c.OpenTurn = c.Turns+1, nil
		}
		c.Messages, c.PromptIndex, c.Submitted = append(c.Messages, userMessage), len(c.Messages), ""
		return nil
	})
}

func buildUserMessage(text string, images []Image, suffix *prompt.Prompt) (Message, error) {
	text, err := AppendUserPromptSuffix(text, suffix)
	switch {
	case err != nil:
		return Message{}, err
	case text == "" && len(images) == 0:
		return Message{}, errors.New("the prompt is empty")
	}
	images, err = normalizeImages(images)
	return Message{Role: RoleUser, Text: toValidUTF8(text), Images: images}, err
}

// resumeWithInput runs from a copy of checkpoint that applyInput has changed.
func resumeWithInput[R any](ctx context.Context, config Config[R], checkpoint Checkpoint, applyInput func(*Checkpoint) error) (Result[R], error) {
	a, err := newAgent(config)
	if err != nil {
		return Result[R]{Checkpoint: checkpoint}, fmt.Errorf("executor: %w", err)
	}
	start := checkpoint
	if err = start.validateFields(); err == nil {
		err = applyInput(&start)
	}
	if err != nil {
		return rejectCheckpoint[R](checkpoint, err)
	}
	if err := start.Config.checkCompatible(a.fingerprint, a.AllowConfigChange); err != nil {
		return rejectCheckpoint[R](checkpoint, err)
	}
	return a.runInvocation(ctx, start)
}

func rejectCheckpoint[R any](checkpoint Checkpoint, err error) (Result[R], error) {
	return Result[R]{Checkpoint: checkpoint}, fmt.Errorf("executor: %w: %w", ErrCheckpoint, err)
}

// runInvocation runs from start. A sub-agent whose tool is running again continues from where it had got to.
func (a *agent[R]) runInvocation(ctx context.Context, start Checkpoint) (result Result[R], err error) {
	parent, checkpoint := getCallScope(ctx).claimSubagent(start)
	if parent != nil {
		if err := checkpoint.Config.checkCompatible(a.fingerprint, a.AllowConfigChange); err != nil {
			return rejectCheckpoint[R](checkpoint, err)
		}
	}
	switch result.Checkpoint = checkpoint; {
	case checkpoint.Submitted != "":
		if result.Value, err = a.decodeResult(&checkpoint); err != nil {
			result, err = rejectCheckpoint[R](checkpoint, err)
		}
	case checkpoint.Awaiting != nil:
		err = newSuspension(checkpoint)
	default:
		checkpoint.Version, checkpoint.Config, checkpoint.Messages = CheckpointVersion, a.fingerprint, slices.Clone(checkpoint.Messages)
		if parent == nil {
			err = a.saveUserMessage(ctx, checkpoint)
		}
		if result.Checkpoint = checkpoint; err == nil {
			result, err = a.runLoop(ctx, checkpoint, parent)
		}
	}
	parent.recordExit(result.Checkpoint, err)
	return result, err
}

// saveUserMessage saves a conversation that ends with the user's message, which a crash or a failed request
// would otherwise lose. The first prompt of a run that submits is its program's, which still has it.
func (a *agent[R]) saveUserMessage(ctx context.Context, checkpoint Checkpoint) error {
	isUnanswered := checkpoint.PromptIndex == len(checkpoint.Messages)-1 && checkpoint.OpenTurn == nil
	if a.OnCheckpoint == nil || !isUnanswered || !a.TextResult && checkpoint.PromptIndex == 0 {
		return nil
	}
	checkpoint.Messages = slices.Clip(checkpoint.Messages)
	var failure callbackFailure
	err := failure.callIsolated(func() error { return a.OnCheckpoint(context.WithoutCancel(ctx), checkpoint) })
	if failure.raiseFailure(); err != nil {
		return fmt.Errorf("executor: saving the user's message: %w", err)
	}
	return nil
}

func (a *agent[R]) decodeResult(checkpoint *Checkpoint) (value R, err error) {
	if wasText := checkpoint.Config.Submit == ""; wasText != a.TextResult {
		return value, fmt.Errorf("Config.TextResult is %t, and was %t when the run finished", a.TextResult, wasText)
	}
	return a.decodeSubmission([]byte(checkpoint.Submitted))
}
