package machine

import (
	"errors"
	"fmt"
)

// A Reason says why an event was refused. Test for one with [errors.Is].
type Reason string

// The reasons that follow from the spec.
const (
	// NoHandler: neither the state nor an ancestor handles the event.
	NoHandler Reason = "no handler"
	// NoGuardHolds: there are handlers, but every `if` is false.
	NoGuardHolds Reason = "no guard holds"
	// CannotArrive: the event is a fact whose `arrives` condition is false.
	CannotArrive Reason = "cannot arrive now"
	// OutOfRange: a field or param is outside its range or enum.
	OutOfRange Reason = "value out of range"
	// NotArmed: a simulation fired a timer that is not armed.
	NotArmed Reason = "timer not armed"
	// InternalEvent: a simulation sent an event that only the machine can raise.
	InternalEvent Reason = "event is internal"
	// Ended: the machine is in a final state.
	Ended Reason = "machine has ended"
)

// The reasons that follow from the status of the instance.
const (
	// NotStarted: neither Start nor Restore has been called.
	NotStarted Reason = "machine not started"
	// AlreadyStarted: Start or Restore was called a second time.
	AlreadyStarted Reason = "machine already started"
	// Stopped: the host called Stop.
	Stopped Reason = "machine stopped"
	// Failed: an earlier step failed. Only observers see this reason; Fire
	// returns the failure itself.
	Failed Reason = "machine broken"
)

func (r Reason) Error() string { return string(r) }

// A RefusedError reports an event that changed nothing.
type RefusedError struct {
	Machine string
	State   string
	Event   string // empty when starting was refused
	Reason  Reason
	Detail  string // for OutOfRange, the invalid value
}

func (e *RefusedError) Error() string {
	text := fmt.Sprintf("%s: %s refused in state %s: %s", e.Machine, e.Event, e.State, e.Reason)
	if e.Event == "" {
		text = fmt.Sprintf("%s: cannot start: %s", e.Machine, e.Reason)
	}
	if e.Detail != "" {
		text += ": " + e.Detail
	}
	return text
}

// Unwrap returns the [Reason].
func (e *RefusedError) Unwrap() error { return e.Reason }

// A PanicError reports a panic in a hook, a task, an observer or a timer's
// duration function. The instance fails.
type PanicError struct {
	Machine string
	Value   any // what was passed to panic
	Stack   []byte
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("%s: panic during a step: %v\n\n%s", e.Machine, e.Value, e.Stack)
}

// Unwrap returns the panic's value if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// A RangeError reports a step that took a var or an action's argument out of
// its range. The instance fails.
type RangeError struct {
	Name          string
	Value, Lo, Hi int
}

func (e *RangeError) Error() string {
	return fmt.Sprintf("%s = %d is outside %d..%d", e.Name, e.Value, e.Lo, e.Hi)
}

// An OverflowError reports a step that assigned a sum that an int cannot hold. The instance fails.
type OverflowError struct{ Name string }

func (e *OverflowError) Error() string { return "the value for " + e.Name + " overflows int" }

// ErrLoop reports a step that does not reach a stable state. The instance fails.
var ErrLoop = errors.New("`always` transitions or raised events do not reach a stable state")

// ErrReentrant reports a call to Fire, Wait or Snapshot from inside a step of the
// same instance, directly or through other instances, which would wait for
// itself. The call has no effect.
var ErrReentrant = errors.New("called from a hook or observer of the same instance; use Post, or another goroutine")

// ErrSnapshot is wrapped by the errors for a snapshot that cannot be taken, or
// that does not fit the machine.
var ErrSnapshot = errors.New("snapshot refused")
