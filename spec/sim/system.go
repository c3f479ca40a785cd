package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// A System interprets several machines and the queues between them, one trace line at a time.
//
// A step of the system is one line, followed by a start line for each instance that it
// starts. The first step is the start lines of the instances that no link starts.
type System struct {
	// BeforeStart, if set, is called with each fresh machine, to give it a Listener or an AnswerGuard.
	BeforeStart func(*spec.Instance, *Machine)
	// ChooseReceiver, if set, returns one of candidates for a route `any` that the line's Sent does not decide.
	ChooseReceiver func(candidates []*spec.Instance) *spec.Instance

	spec          *spec.System
	machines      []*Machine // by Instance.Index
	queues        map[queueKey][]Message
	pendingStarts []pendingStart
	err           error
}

type queueKey struct{ from, to *spec.Instance }

// A Message is an event that a link carries.
type Message struct {
	Link   *spec.Link
	Fields machine.Fields
}

// A Queue has the messages from one instance to another, oldest first.
type Queue struct {
	From, To *spec.Instance
	Messages []Message
}

// A ConflictError is a well-formed line that the system's links and queues do not allow.
type ConflictError struct{ Message string }

func (e *ConflictError) Error() string { return e.Message }

func newConflictError(format string, args ...any) error {
	return &ConflictError{fmt.Sprintf(format, args...)}
}

type pendingStart struct {
	instance *spec.Instance
	params   machine.Fields // those that the link sets
}

// NewSystem returns a system in which no instance has started.
func NewSystem(s *spec.System) *System {
	system := &System{spec: s, queues: map[queueKey][]Message{}}
	for _, instance := range s.Instances {
		system.machines = append(system.machines, New(instance.Group.Spec))
		if !instance.Group.IsStartedByLink {
			system.pendingStarts = append(system.pendingStarts, pendingStart{instance: instance})
		}
	}
	return system
}

// Clone returns an independent copy without BeforeStart, ChooseReceiver or any machine's Listener.
func (s *System) Clone() *System {
	clone := &System{spec: s.spec, queues: maps.Clone(s.queues), pendingStarts: slices.Clone(s.pendingStarts), err: s.err}
	for key, messages := range clone.queues {
		clone.queues[key] = slices.Clone(messages)
	}
	for _, m := range s.machines {
		clone.machines = append(clone.machines, m.Clone())
	}
	return clone
}

// GetSpec returns the system that is run.
func (s *System) GetSpec() *spec.System { return s.spec }

// GetMachine returns the current machine of an instance. It may not have started.
func (s *System) GetMachine(instance *spec.Instance) *Machine { return s.machines[instance.Index] }

// GetPendingStart returns the instance whose start line must come next, or nil between steps.
func (s *System) GetPendingStart() *spec.Instance {
	if len(s.pendingStarts) == 0 || s.err != nil {
		return nil
	}
	return s.pendingStarts[0].instance
}

// BeginsRun reports whether a line is the first of a run: the start of the first instance that no link starts.
func (s *System) BeginsRun(line machine.Step) bool {
	first := slices.IndexFunc(s.spec.Instances, func(i *spec.Instance) bool { return !i.Group.IsStartedByLink })
	return line.IsStart() && line.ID == s.spec.Instances[first].ID
}

// IsLive reports whether an instance has started, or is about to, and has not ended.
func (s *System) IsLive(instance *spec.Instance) bool {
	m := s.GetMachine(instance)
	return m.started && !m.HasEnded() || slices.ContainsFunc(s.pendingStarts, func(p pendingStart) bool { return p.instance == instance })
}

// ListQueues returns the queues that have messages, by sender and then receiver. The caller must not change them.
func (s *System) ListQueues() (queues []Queue) {
	for key, messages := range s.queues {
		queues = append(queues, Queue{key.from, key.to, messages})
	}
	slices.SortFunc(queues, func(a, b Queue) int { return cmp.Or(a.From.Index-b.From.Index, a.To.Index-b.To.Index) })
	return queues
}

// Err returns the error with which a step failed: that of [Machine.Err], or a [*LinkError].
func (s *System) Err() error { return s.err }

// ReadTerm returns the value of a term that is not a count, in m. A machine
// that has not started is in no state, and has its starting values.
func (m *Machine) ReadTerm(term *spec.Term) int {
	switch {
	case m.started:
		return term.Value.Eval(&m.env)
	case term.Value.Op == spec.InState:
		return 0
	}
	return cmp.Or(term.Group.FindFixedParam(term.Value.Decl), term.Value.Decl).Default
}

// Apply runs one line, and returns it in full. It reads ID, the input as [Machine.Apply]
// does, and From, Overtakes, Duplicated and Lost for a message. Sent chooses
// the receiver where a route is `any`; by default that is the first possible one.
// An error leaves the system unchanged. It wraps a [*ConflictError] unless the line has an unknown name or an invalid value.
func (s *System) Apply(input machine.Step) (machine.Step, error) {
	instance, err := findInstance(s.spec, input.ID)
	if err != nil {
		return machine.Step{}, err
	}
	var sender *spec.Instance
	var step machine.Step
	switch pending := s.GetPendingStart(); {
	case s.err != nil:
		return machine.Step{}, newConflictError("an earlier step failed: %v", s.err)
	case input.Restored:
		return machine.Step{}, newConflictError("`%s` is restored, but the instances of a system can only start", instance.ID)
	case pending != nil && (pending != instance || !input.IsStart()):
		return machine.Step{}, newConflictError("the start of `%s` must come next", pending.ID)
	case pending != nil:
		step, err = s.startPending(input)
	case input.IsStart():
		return machine.Step{}, newConflictError("`%s` starts, but no link has started it", instance.ID)
	case input.From == "":
		step, err = s.applyExternal(instance, input)
	default:
		if sender, err = findInstance(s.spec, input.From); err == nil {
			step, err = s.takeMessage(queueKey{sender, instance}, input)
		}
	}
	if err != nil {
		return machine.Step{}, fmt.Errorf("%s: %w", instance.ID, err)
	}
	if step.ID, s.err = instance.ID, s.GetMachine(instance).err; s.err == nil {
		if s.err = s.carryOutLinks(instance, sender, &step, input.Sent); s.err != nil {
			step.Error = s.err.Error()
		}
	}
	return step, nil
}

func findInstance(system *spec.System, id string) (*spec.Instance, error) {
	if instance := system.FindInstance(id); instance != nil {
		return instance, nil
	}
	ids := make([]string, len(system.Instances))
	for i, instance := range system.Instances {
		ids[i] = instance.ID
	}
	return nil, newUnknownNameError("instance", id, ids)
}

func (s *System) startPending(input machine.Step) (machine.Step, error) {
	pending := s.pendingStarts[0]
	required := slices.Concat(pending.params, pending.instance.Group.BuildFixedFields())
	params, err := mergeFields("param", input.Params, required)
	if err != nil {
		return machine.Step{}, err
	}
	m := s.GetMachine(pending.instance)
	if s.BeforeStart != nil {
		s.BeforeStart(pending.instance, m)
	}
	step, err := m.runStartStep(params, input.Guards)
	if err == nil {
		s.pendingStarts = s.pendingStarts[1:]
	}
	return step, err
}

// mergeFields adds the required values to those given, which must agree with them.
func mergeFields(kind string, given, required machine.Fields) (machine.Fields, error) {
	merged := slices.Clip(given)
	for _, field := range required {
		if value, isGiven := given.Get(field.Name); !isGiven {
			merged = append(merged, field)
		} else if value.String() != field.Value.String() {
			return nil, newConflictError("%s `%s` is %#.80q, but the system gives it %s", kind, field.Name, value.String(), field.Value)
		}
	}
	return merged, nil
}

func (s *System) applyExternal(instance *spec.Instance, input machine.Step) (machine.Step, error) {
	if event := instance.Group.Spec.FindEvent(input.Event); event != nil && instance.Group.IsLinked(event) {
		return machine.Step{}, newConflictError("`%s` comes only through a link, so the line needs `from`", event.Name)
	}
	if input.Lost || input.Duplicated || input.Overtakes != 0 {
		return machine.Step{}, newConflictError("only a message can be lost, be duplicated or overtake, so the line needs `from`")
	}
	return s.sendEvent(instance, input)
}

func (s *System) sendEvent(instance *spec.Instance, input machine.Step) (machine.Step, error) {
	m := s.GetMachine(instance)
	if !m.started && m.spec.FindEvent(input.Event) != nil {
		return machine.Step{Event: input.Event, With: input.With, Refused: true, Reason: machine.NotStarted}, nil
	}
	return m.runEventStep(input.Event, input.With, input.Guards)
}

// takeMessage delivers or loses a message of a queue.
func (s *System) takeMessage(key queueKey, input machine.Step) (step machine.Step, err error) {
	queue := s.queues[key]
	if len(queue) == 0 {
		return step, newConflictError("no message from `%s` is queued", key.from.ID)
	} else if input.Overtakes < 0 || input.Overtakes >= len(queue) {
		return step, newConflictError("the line takes message %d of the queue from `%s`, which has %d", input.Overtakes+1, key.from.ID, len(queue))
	}
	message := queue[input.Overtakes]
	switch link := message.Link; {
	case link.Event.Name != input.Event:
		return step, newConflictError("the next message from `%s` is `%s`, not %#.80q", key.from.ID, link.Event.Name, input.Event)
	case input.Lost && !link.IsLossy:
		return step, newConflictError("`%s` is lost, but its link is not `lossy`", input.Event)
	case input.Lost && (input.Duplicated || input.Overtakes > 0):
		return step, newConflictError("`%s` is lost, so it cannot overtake or be duplicated", input.Event)
	case input.Duplicated && !link.MayDuplicate:
		return step, newConflictError("`%s` is duplicated, but its link has no `duplicates`", input.Event)
	case input.Overtakes > 0 && !link.IsUnordered:
		return step, newConflictError("`%s` overtakes a message, but its link is not `unordered`", input.Event)
	}
	if input.With, err = mergeFields("field", input.With, message.listAllFields()); err != nil {
		return step, err
	}
	if m := s.GetMachine(key.to); input.Lost {
		if step = (machine.Step{Event: input.Event, With: input.With}); m.started {
			step.State, step.States = m.spec.Program.Chart.FormatState(m.env.Slots)
		}
	} else if step, err = s.sendEvent(key.to, input); err != nil {
		return step, err
	}
	step.From, step.Overtakes, step.Duplicated, step.Lost = key.from.ID, input.Overtakes, input.Duplicated, input.Lost
	if !input.Duplicated {
		if s.queues[key] = slices.Delete(queue, input.Overtakes, input.Overtakes+1); len(queue) == 1 {
			delete(s.queues, key)
		}
	}
	return step, nil
}

// listAllFields returns the message's fields, with a default for each that its link does not set.
func (m Message) listAllFields() (fields machine.Fields) {
	for _, d := range m.Link.Event.Fields {
		if value, isSet := m.Fields.Get(d.Name); isSet {
			fields = append(fields, machine.Field{Name: d.Name, Value: value})
		} else if d.Type.Kind != spec.OpaqueKind {
			fields = append(fields, d.BuildField(d.Default))
		}
	}
	return fields
}
