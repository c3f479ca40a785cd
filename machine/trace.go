package machine

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strings"
	"time"
)

// A Step is one line of a trace: the input, the actions, and the resulting
// state. Running machines, the simulator and counterexamples all use it.
type Step struct {
	// Params is set in the start step, which has no Event.
	Params Fields `json:"params,omitzero"`
	// Restored marks a start from a snapshot. Vars then holds every var, Armed
	// and Tasks the running timers and tasks, and History what each history
	// state has recorded.
	Restored bool                `json:"restored,omitzero"`
	Armed    []string            `json:"armed,omitzero"`
	Tasks    []string            `json:"tasks,omitzero"`
	History  map[string][]string `json:"history,omitzero"`

	// Event names an event or a timer.
	Event string `json:"event,omitzero"`
	With  Fields `json:"with,omitzero"`
	// Guards has the answer of each guard that the step called, in order.
	Guards  []Answer `json:"guards,omitzero"`
	Refused bool     `json:"refused,omitzero"`
	Reason  Reason   `json:"reason,omitzero"`

	Actions []string `json:"actions"`
	// Args has an entry for each action, or is nil if none has arguments.
	Args []Fields `json:"args,omitzero"`
	// Vars holds the vars that the step changed.
	Vars Fields `json:"vars,omitzero"`
	// State is the deepest state that contains every active leaf.
	State string `json:"state"`
	// States has the active leaves in document order, if there are several.
	States []string `json:"states,omitzero"`
	// Error is set when the step failed.
	Error string `json:"error,omitzero"`

	// In a system, From is the sender of the message that the step takes from a queue,
	// and Overtakes is the number of earlier messages that stay in that queue.
	From      string `json:"from,omitzero"`
	Overtakes int    `json:"overtakes,omitzero"`
	// Duplicated is set if the message also stays in the queue, and Lost if it is not delivered.
	Duplicated bool `json:"duplicated,omitzero"`
	Lost       bool `json:"lost,omitzero"`
	// Sent has the ID of each instance that the step's actions send to or start, in order.
	Sent []string `json:"sent,omitzero"`

	Time time.Time `json:"time,omitzero"`
	ID   string    `json:"id,omitzero"`

	// A running machine also tells its observers the rest, which a trace omits.

	Machine string `json:"-"`
	// PreviousState and PreviousStates are the State and States of the step before. A start step has neither.
	PreviousState  string   `json:"-"`
	PreviousStates []string `json:"-"`
	// Duration is the time from Time to the end of the step, before its observers ran.
	Duration time.Duration `json:"-"`
	// Hooks has each action, guard and duration function that the step called, in order.
	Hooks []HookCall `json:"-"`
}

// An Answer is the result of one call to a guard.
type Answer struct {
	Guard string `json:"name"`
	Value bool   `json:"answer"`
	// Repeats marks the answers that a counterexample's infinite loop gives on every iteration.
	Repeats bool `json:"repeats,omitzero"`
}

// A TaskID identifies one run of a task within an instance. Zero is never issued.
type TaskID uint64

// IsStart reports whether s is a start step.
func (s Step) IsStart() bool { return s.Event == "" }

// IsUndelivered reports whether s is a system's line for a message that reaches no machine.
func (s Step) IsUndelivered() bool {
	return s.Lost || s.Refused && s.Reason == NotStarted && s.State == ""
}

// AddAction appends an action, keeping Args in line with Actions.
func (s *Step) AddAction(name string, args Fields) {
	if len(args) == 0 {
		args = nil
	} else if s.Args == nil {
		s.Args = make([]Fields, len(s.Actions), len(s.Actions)+1)
	}
	s.Actions = append(s.Actions, name)
	if s.Args != nil {
		s.Args = append(s.Args, args)
	}
}

// Input returns the input, as "exit code=1" or "(start) max-restarts=3", with any guards' answers.
func (s Step) Input() string {
	name, fields := s.Event, s.With
	switch {
	case s.Restored:
		name, fields = "(restore)", s.Params
	case s.IsStart():
		name, fields = "(start)", s.Params
	}
	fields = slices.Clip(fields)
	for _, answer := range s.Guards {
		fields = append(fields, Bool(answer.Guard, answer.Value))
	}
	text := strings.TrimSpace(name + " " + fields.String())
	if len(s.Guards) > 0 && s.Guards[len(s.Guards)-1].Repeats {
		text += " ..."
	}
	return text
}

// FormatState returns the state, as "running" or, with several leaves, "running{alive, open}".
func (s Step) FormatState() string {
	if len(s.States) == 0 {
		return s.State
	}
	return s.State + "{" + strings.Join(s.States, ", ") + "}"
}

// Calls returns the actions with their arguments, as "publish(code=1)".
func (s Step) Calls() []string {
	calls := make([]string, len(s.Actions))
	for i, action := range s.Actions {
		calls[i] = action
		if i < len(s.Args) && len(s.Args[i]) > 0 {
			calls[i] += "(" + s.Args[i].String() + ")"
		}
	}
	return calls
}

// String returns the step as one line of text.
func (s Step) String() string {
	text := s.Input() + " -> " + s.FormatState()
	if s.Refused {
		text = s.Input() + " refused in " + s.FormatState()
		if s.Reason != "" {
			text += ": " + string(s.Reason)
		}
	}
	if len(s.Actions) > 0 {
		text += "  do " + strings.Join(s.Calls(), ", ")
	}
	if len(s.Vars) > 0 {
		text += "  [" + s.Vars.String() + "]"
	}
	if s.Error != "" {
		text += "  failed: " + s.Error
	}
	return text
}

// traceLine is a Step without its methods.
type traceLine Step

var traceOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// normalize returns the step with exactly the keys that its trace line has.
func (s Step) normalize() *traceLine {
	if s.IsStart() && s.Params == nil {
		s.Params = Fields{}
	}
	if s.Restored && s.Armed == nil {
		s.Armed = []string{}
	}
	// The tag omitempty would do the same, but it writes each member and then removes it.
	s.With, s.Vars, s.Tasks, s.Guards, s.States = dropEmpty(s.With), dropEmpty(s.Vars), dropEmpty(s.Tasks), dropEmpty(s.Guards), dropEmpty(s.States)
	if s.Sent = dropEmpty(s.Sent); len(s.History) == 0 {
		s.History = nil
	}
	s.Time = s.Time.UTC()
	return (*traceLine)(&s)
}

func dropEmpty[S ~[]E, E any](items S) S {
	if len(items) == 0 {
		return nil
	}
	return items
}

// MarshalJSON returns the step's trace line.
func (s Step) MarshalJSON() ([]byte, error) { return json.Marshal(s.normalize(), traceOptions) }

// AppendLine appends the step's trace line and a line break to b.
func (s Step) AppendLine(b []byte) []byte {
	line, _ := s.MarshalJSON() // every field of a Step has a JSON form
	return append(append(b, line...), '\n')
}
