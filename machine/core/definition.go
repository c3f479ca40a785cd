package core

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/ordain-go/ordain/machine"
)

// A Definition describes a generated machine to its drivers. S and E are its state
// and event types, F has the fields of all its events, and D is its data: the
// plain value that a step updates.
type Definition[S, E Index, F, D any] struct {
	Chart *Chart
	// Initial is the data before the start: the defaults, and the initial configuration.
	Initial D
	// HasMicrosteps is set if the spec has `always` transitions, or raises anything.
	HasMicrosteps bool
	// Hooks has the actions, and then the guards.
	Hooks []Hook

	GetLayout  func(data *D) Layout[S]
	BindParams func(data *D) []Binding
	BindVars   func(data *D) []Binding
	BindFields func(fields *F, event E) []Binding
	// BindTaskArguments is nil unless an argument of a task depends on a var or a state.
	BindTaskArguments func(data *D) []ArgumentBinding

	// Accepts reports whether some fields and guard answers would get the event accepted.
	Accepts func(data *D, event E) bool
	// IsStable reports whether some guard answers would leave every `always` transition disabled.
	IsStable func(data *D) bool
	// FindViolation returns the title of the first `always` property that is false, or "".
	FindViolation func(data *D) string
}

// A Layout points to the parts of a machine's data that do not depend on its declarations.
type Layout[S Index] struct {
	Slots  []S
	Timers []Timer
	// Tasks holds the ID of each running task, or 0, and then the last ID issued.
	Tasks []machine.TaskID
}

// A Frame is the working memory of a step.
type Frame[F, D any] struct {
	Data D
	// Event holds the fields of the event that is being handled.
	Event  F
	Raised RaisedQueue[F]
	// Changed is set when any part of Data other than slot 0 is written.
	Changed bool
}

// An Engine is a generated step function. It updates its [Frame], and emits effects to its host.
type Engine[E Index, F any] interface {
	Stepper[F]
	// Start enters the initial configuration.
	Start()
	// Handle takes the event's transitions and returns "", or returns why it is refused.
	Handle(event E) machine.Reason
	// EnterRegion enters the default configuration of the region with the given slot.
	EnterRegion(slot int)
	// ResumeTasks starts the tasks that are marked as running.
	ResumeTasks()
}

// Settings holds the options of an instance, other than the values of params.
type Settings[D any] struct {
	id        string
	logger    *slog.Logger
	observers *machine.Observers // nil if there are none
	setParams []string
	// These are indexed by event. A fixed duration takes precedence.
	durations     map[int]time.Duration
	durationFuncs map[int]func(detached *D) time.Duration
	// isDurable has snapshots hold every param, and durations.
	isDurable bool
	// lastTaskID is that of a durable instance's snapshot. A version with no tasks keeps it, so that no action ID is reused.
	lastTaskID machine.TaskID
	// hasSlowHookThreshold lets a durable machine refuse that option.
	hasSlowHookThreshold bool
}

// SetID names the instance in traces and logs.
func (s *Settings[D]) SetID(id string) { s.id = id }

// SetLogger replaces [slog.Default] as the destination of warnings, and of errors that no caller receives.
func (s *Settings[D]) SetLogger(logger *slog.Logger) { s.logger = logger }

// AddObserver adds an observer, unless it is nil.
func (s *Settings[D]) AddObserver(observer machine.Observer) {
	added := machine.Observers{observer}.Flatten()
	if s.observers != nil {
		*s.observers = append(*s.observers, added...)
	} else if added != nil {
		s.observers = &added
	}
}

// SetDuration overrides the default duration of a timer.
func (s *Settings[D]) SetDuration(timer int, duration time.Duration) {
	if s.durations == nil {
		s.durations = map[int]time.Duration{}
	}
	s.durations[timer] = duration
	delete(s.durationFuncs, timer)
}

// SetDurationFunc has a timer's duration computed each time it starts. A [Transaction]
// passes compute the data of that moment. A [Runtime] publishes the data and passes nil.
func (s *Settings[D]) SetDurationFunc(timer int, compute func(detached *D) time.Duration) {
	if s.durationFuncs == nil {
		s.durationFuncs = map[int]func(*D) time.Duration{}
	}
	s.durationFuncs[timer] = compute
	delete(s.durations, timer)
}

// fallbackInterval replaces a duration of zero or less for a repeating timer, which would otherwise spin.
const fallbackInterval = time.Millisecond

func (s *Settings[D]) getDuration(chart *Chart, timer int, detached *D) time.Duration {
	event := &chart.Events[timer]
	duration := event.Duration
	if fixed, isSet := s.durations[timer]; isSet {
		duration = fixed
	} else if compute := s.durationFuncs[timer]; compute != nil {
		duration = compute(detached)
	}
	if event.Repeats && duration <= 0 {
		return fallbackInterval
	}
	return duration
}

// isStored reports whether snapshots hold the value of a param.
func (s *Settings[D]) isStored(param *Binding) bool {
	return param.opaque == nil || param.persistent || s.isDurable
}

func (s *Settings[D]) isParamSet(name string) bool { return slices.Contains(s.setParams, name) }

func (d *Definition[S, E, F, D]) getState(data *D) S {
	return d.Chart.GetState(d.GetLayout(data).Slots)
}

func (d *Definition[S, E, F, D]) listAcceptable(data *D) (events []E) {
	for index := range d.Chart.Events {
		if d.Accepts(data, E(index)) {
			events = append(events, E(index))
		}
	}
	return events
}

// refuseStart returns the error of a Start or a Restore.
func (d *Definition[S, E, F, D]) refuseStart(state S, reason machine.Reason) *machine.RefusedError {
	return &machine.RefusedError{Machine: d.Chart.Name, State: d.Chart.States[state].Name, Reason: reason}
}

func (d *Definition[S, E, F, D]) refuseEvent(state S, event E, fields *F, reason machine.Reason) *machine.RefusedError {
	refusal := d.refuseStart(state, reason)
	if refusal.Event = d.Chart.Events[event].Name; reason == machine.OutOfRange {
		refusal.Detail = describeFirstInvalid(d.BindFields(fields, event))
	}
	return refusal
}

// checkParams refuses to start with a param outside its type.
func (d *Definition[S, E, F, D]) checkParams(data *D) *machine.RefusedError {
	detail := describeFirstInvalid(d.BindParams(data))
	if detail == "" {
		return nil
	}
	refusal := d.refuseStart(d.getState(data), machine.OutOfRange)
	refusal.Detail = detail
	return refusal
}

func (d *Definition[S, E, F, D]) wrapStepError(err error) error {
	return fmt.Errorf("%s: %w", d.Chart.Name, err)
}

// finishStep runs the microsteps after an event's own, and aborts the step if they do not end.
func (d *Definition[S, E, F, D]) finishStep(stepper Stepper[F], frame *Frame[F, D]) {
	if d.HasMicrosteps && !RunToCompletion(stepper, &frame.Raised) {
		abortStep(machine.ErrLoop)
	}
}
