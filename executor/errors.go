package executor

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/ordain-go/ordain/executor/telemetry"
)

var (
	// ErrMaxTurns is wrapped by the error of a run that used [Config.MaxTurns] turns.
	ErrMaxTurns = errors.New("the model submitted no result")
	// ErrNoProgress is wrapped by the error of a run that reached [Config.MaxStalledTurns].
	ErrNoProgress = errors.New("the model made no progress")
	// ErrTokenBudget is wrapped by the error of a run that used up [Config.TokenBudget], or that of a parent run.
	ErrTokenBudget = errors.New("the token budget is used up")
	// ErrContextWindow is wrapped by the error of a run whose conversation does not fit the model's context window.
	ErrContextWindow = errors.New("the prompt is too long for the model's context window")
	// ErrRefused is wrapped by the error of a run that the model or its provider's content filter refused.
	ErrRefused = errors.New("the model refused")
	// ErrCheckpoint is wrapped by the error for a checkpoint that cannot be resumed.
	ErrCheckpoint = errors.New("the checkpoint cannot be resumed")
)

// These are wrapped by the errors of calls that reach no tool's function or validator.
var (
	errUnknownTool        = errors.New("unknown tool")
	errInvalidArguments   = errors.New("invalid arguments")
	errNonObjectArguments = fmt.Errorf("%w: they are not a JSON object", errInvalidArguments)
)

// FailTurnUnlessSuspended marks the turn as failed, unless err is nil or a [*Suspension].
func FailTurnUnlessSuspended[T any](llmTurn *telemetry.Turn[T], err error) {
	if err != nil && !isSuspension(err) {
		llmTurn.Fail(err)
	}
}

// A codedError gives an error its error.type in telemetry.
type codedError struct {
	error
	code string
}

func (e *codedError) ErrorType() string { return e.code }
func (e *codedError) Unwrap() error     { return e.error }

// joinErrors is [errors.Join], except that it does not wrap a single error.
func joinErrors(first, second error) error {
	if first == nil || second == nil {
		return cmp.Or(first, second)
	}
	return errors.Join(first, second)
}
