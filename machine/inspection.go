package machine

import "time"

// A Status says whether an instance is live, or how it ended.
type Status string

// The statuses of a live instance.
const (
	// StatusNew: neither Start nor Restore has been called.
	StatusNew     Status = "new"
	StatusRunning Status = "running"
	// StatusStopping: Stop has been called, and waits for the running step.
	StatusStopping Status = "stopping"
)

// The statuses of an instance that has ended.
const (
	// StatusFinished: it is in a top-level final state.
	StatusFinished Status = "finished"
	StatusStopped  Status = "stopped"
	StatusFailed   Status = "failed"
	// StatusDropped: it was garbage collected before it ended. Only an [InstanceObserver] sees this.
	StatusDropped Status = "dropped"
)

// HasEnded reports whether no step can follow.
func (s Status) HasEnded() bool { return s != StatusNew && s != StatusRunning && s != StatusStopping }

// A HookKind says why a step calls the host.
type HookKind string

// The kinds of call that a step waits for.
const (
	ActionHook HookKind = "action"
	GuardHook  HookKind = "guard"
	// DurationHook is the function that computes a timer's duration. It has the timer's name.
	DurationHook HookKind = "duration"
	// ObserverHook is any of the instance's observers. It has no name.
	ObserverHook HookKind = "observer"
)

// A HookCall is a call that a step has made.
type HookCall struct {
	Kind     HookKind
	Name     string
	Duration time.Duration
}

// A RunningHook is the call that a step is waiting for.
type RunningHook struct {
	Kind HookKind `json:"kind"`
	Name string   `json:"name,omitzero"`
	// Since is when the call began. An instance with no observer and no slow-hook threshold does
	// not time its hooks, so there it is when the call was first inspected or waited for.
	Since time.Time `json:"since"`
	// IsSlow is set once the call has run for the instance's slow-hook threshold.
	IsSlow bool `json:"slow,omitzero"`
}

// A Leaf is an active leaf state.
type Leaf struct {
	Name string `json:"name"`
	// Since is the time of the step, or the restore, after which the leaf has been active at the
	// end of every step. A transition from a state to itself does not change it.
	Since time.Time `json:"since,omitzero"`
}

// A Summary describes where an instance is. Only an observed instance has
// StepCount, StartTime, EndTime and the times of its Leaves.
type Summary struct {
	Machine string `json:"machine"`
	ID      string `json:"id,omitzero"`
	Status  Status `json:"status"`
	// State is the deepest state that contains every leaf. An instance that has not started has neither.
	State  string `json:"state,omitzero"`
	Leaves []Leaf `json:"leaves,omitempty"`
	// Hook is nil unless one is running.
	Hook *RunningHook `json:"hook,omitzero"`
	// QueueLength is the number of events and calls that wait for their turn.
	QueueLength int `json:"queued,omitzero"`
	// StepCount counts the completed steps, including the start and refusals.
	StepCount int       `json:"steps,omitzero"`
	StartTime time.Time `json:"started,omitzero"`
	EndTime   time.Time `json:"ended,omitzero"`
	// Error says why the instance failed. It omits a panic's value, which may hold secrets.
	Error string `json:"error,omitzero"`
}

// A RunningTimer is a timer that has neither fired nor been cancelled.
type RunningTimer struct {
	Name     string    `json:"name"`
	Deadline time.Time `json:"deadline"`
}

// An Inspection describes an instance at one moment, which may be in the middle
// of a step. Like a [Step], it omits values of opaque types.
type Inspection struct {
	Summary
	Params Fields         `json:"params,omitzero"`
	Vars   Fields         `json:"vars,omitzero"`
	Timers []RunningTimer `json:"timers,omitempty"`
	Tasks  []string       `json:"tasks,omitempty"`
}

// An Instance is a read-only view of a machine, which does not keep the machine
// alive. Any goroutine may call its methods, also after the end. None waits for a hook.
type Instance interface {
	// Summarize is cheaper than Inspect.
	Summarize() Summary
	Inspect() Inspection
	// ListRecentSteps returns the latest steps as a trace, with the fields that a trace line has.
	// If earlier steps were discarded, the first is a restored start step that stands for them.
	// stepCount is the 1-based number of the last.
	ListRecentSteps() (steps []Step, stepCount int)
}
