package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"time"

	"github.com/ordain-go/ordain/executor/internal/schema"
	"github.com/ordain-go/ordain/executor/prompt"
	"github.com/ordain-go/ordain/executor/telemetry"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/transport"
)

// A Config describes an agent whose result is an R. Only Model is required.
// Any number of runs may share one.
type Config[R any] struct {
	Model  Model
	System string
	// Suffix, if set, follows the prompt of every run.
	Suffix *prompt.Prompt
	Tools  []Tool
	// ToolSources supply tools that can change between turns.
	ToolSources []ToolSource
	// Validators must all accept a submission.
	Validators []Validator[R]

	// AuthorizeCall, if set, decides whether a call may run. It gets each call of a reply in order,
	// before any of them runs. An error from it ends the run. A sub-agent without one uses its parent's.
	AuthorizeCall func(ctx context.Context, call Call) (Decision, error)

	// TextResult makes the text of a reply without calls the result, in place of a submit tool. R must be string.
	TextResult bool
	// Submit is the tool that ends the run. Its schema is R's, and its name defaults to "submit_result".
	Submit BuiltinTool
	// Suspend, if set, is a tool with which the model can pause the run to ask a question. Its Name is required.
	Suspend *BuiltinTool

	// MaxTurns defaults to 200, counted from the user's latest message. A resumed run always gets at least one turn.
	MaxTurns int
	// TokenBudget, if set, ends the run with [ErrTokenBudget] in place of the first request
	// after the input and output tokens of [Checkpoint.Usage] have reached it.
	TokenBudget int64
	// MaxStalledTurns is the number of consecutive turns without progress that ends the run with
	// [ErrNoProgress]. Such a turn has no call, is truncated, or repeats the previous turn's
	// invalid calls. It defaults to 4; -1 means no limit.
	MaxStalledTurns int
	// Concurrency is the maximum number of tools that run at once. It defaults to 10.
	Concurrency int
	// MaxRetries is the maximum number of consecutive retries after a [RetryError]. It defaults to 8; -1 disables retries.
	MaxRetries int
	// Backoff returns the delay before retry number attempt, from 1, if the provider
	// requests none. It defaults to exponential backoff from a second to a minute.
	Backoff func(attempt int) time.Duration

	// PrepareRequest, if set, may change a copy of each request just before it is sent. It must keep
	// calls with their results, and a tool that it removes does not run. An error from it ends the run.
	PrepareRequest func(ctx context.Context, request *Request) error
	// Compaction, if set, replaces older turns with a summary when the conversation is too long.
	Compaction *Compaction

	// AllowConfigChange permits a checkpoint that was made with another system prompt or other tools.
	AllowConfigChange bool
	// OnCheckpoint, if set, is called with a conversation's new user message, before each tool starts, after it
	// returns, and after every turn, never concurrently, with a context that is not cancelled. An error from it ends the run.
	OnCheckpoint func(ctx context.Context, checkpoint Checkpoint) error

	// OnEvent, if set, receives the run's events in order, and never concurrently. The run waits for it.
	OnEvent func(Event)

	Telemetry telemetry.Options
	// Logger logs retries and tool panics. It defaults to [slog.Default].
	Logger *slog.Logger
	// Observer receives each step of the loop's machine, machine/loop/loop.yaml.
	Observer machine.Observer
}

// A BuiltinTool names and describes a tool that the loop runs itself.
type BuiltinTool struct{ Name, Description string }

// AppendUserPromptSuffix returns text, a blank line and the built suffix.
// If suffix is nil, it returns text unchanged.
func AppendUserPromptSuffix(text string, suffix *prompt.Prompt) (string, error) {
	if suffix == nil {
		return text, nil
	}
	built, err := suffix.Build()
	if err != nil {
		return "", fmt.Errorf("building the prompt's suffix: %w", err)
	}
	return text + "\n\n" + built, nil
}

// An agent is a validated Config with its defaults applied.
type agent[R any] struct {
	Config[R]
	info        ModelInfo
	fingerprint Fingerprint
	toolTable
	decodeSubmission func(args []byte) (R, error)
	questionSchema   *schema.Schema
}

type questionArguments struct {
	Question string `json:"question" jsonschema:"What you need to know, in words that make sense on their own."`
}

func newAgent[R any](c Config[R]) (*agent[R], error) {
	switch nilValidatorIndex := slices.IndexFunc(c.Validators, func(v Validator[R]) bool { return v == nil }); {
	case c.Model == nil:
		return nil, errors.New("Config.Model is nil")
	case c.MaxTurns < 0:
		return nil, fmt.Errorf("Config.MaxTurns is %d, expected 0 or more", c.MaxTurns)
	case c.Concurrency < 0:
		return nil, fmt.Errorf("Config.Concurrency is %d, expected 0 or more", c.Concurrency)
	case c.TokenBudget < 0:
		return nil, fmt.Errorf("Config.TokenBudget is %d, expected 0 or more", c.TokenBudget)
	case c.Compaction != nil && c.Compaction.KeepTurns < 0:
		return nil, fmt.Errorf("Config.Compaction.KeepTurns is %d, expected 0 or more", c.Compaction.KeepTurns)
	case c.Compaction != nil && c.Compaction.TriggerTokens < 0:
		return nil, fmt.Errorf("Config.Compaction.TriggerTokens is %d, expected 0 or more", c.Compaction.TriggerTokens)
	case slices.Contains(c.ToolSources, nil):
		return nil, fmt.Errorf("Config.ToolSources[%d] is nil", slices.Index(c.ToolSources, nil))
	case nilValidatorIndex >= 0:
		return nil, fmt.Errorf("Config.Validators[%d] is nil", nilValidatorIndex)
	case c.Backoff == nil:
		c.Backoff = transport.Backoff(time.Second, time.Minute)
	}
	c.MaxTurns, c.Concurrency, c.MaxRetries = cmp.Or(c.MaxTurns, 200), cmp.Or(c.Concurrency, 10), max(cmp.Or(c.MaxRetries, 8), 0)
	c.MaxStalledTurns = max(cmp.Or(c.MaxStalledTurns, 4), 0)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	c.Telemetry.Labels = DefaultResourceLabels(c.Telemetry.Labels)
	a := &agent[R]{Config: c, info: c.Model.Info()}
	if err := a.registerResult(); err != nil {
		return nil, err
	}
	if err := a.registerSuspendTool(); err != nil {
		return nil, err
	}
	if err := a.setTools(a.Tools); err != nil {
		return nil, err
	}
	a.fingerprint = a.computeFingerprint()
	return a, nil
}

// registerResult sets how a result is decoded, and adds the submit tool if the run has one.
func (a *agent[R]) registerResult() error {
	if a.TextResult {
		var isString bool
		if a.decodeSubmission, isString = any(decodeText).(func([]byte) (R, error)); !isString {
			return fmt.Errorf("Config.TextResult is set and the result type is %s, expected string", reflect.TypeFor[R]())
		}
		return nil
	}
	resultSchema, decode, err := deriveSubmissionSchema[R]()
	if err != nil {
		return fmt.Errorf("the result type: %w", err)
	}
	a.submitName, a.decodeSubmission = cmp.Or(a.Submit.Name, "submit_result"), decode
	a.addBuiltinTool(a.submitName, cmp.Or(a.Submit.Description, "Submit your final result. This is the only way to finish."), resultSchema)
	return nil
}

func decodeText(text []byte) (string, error) { return string(text), nil }

func (a *agent[R]) registerSuspendTool() (err error) {
	if a.Suspend == nil {
		return nil
	}
	if a.questionSchema, err = schema.Derive[questionArguments](); err != nil {
		return err
	}
	a.suspendName = a.Suspend.Name
	a.addBuiltinTool(a.suspendName, cmp.Or(a.Suspend.Description, "Pause to ask a person one question. The result is their answer."), a.questionSchema)
	return ValidateSuspendToolName(a.suspendName, a.submitName)
}

func (a *agent[R]) addBuiltinTool(name, description string, arguments *schema.Schema) {
	a.builtinTools = append(a.builtinTools, Tool{Name: name, Description: description, Schema: arguments.JSON, derivedSchema: arguments})
}
