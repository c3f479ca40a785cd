package sim

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// A LinkError is the failure of a step at one call of a linked action.
type LinkError struct {
	Link *spec.Link
	// Call is the index of the call among the step's actions.
	Call int
	// Err is a [*machine.RangeError] or a [*machine.OverflowError], or wraps one of the errors below.
	Err error
}

// The causes of a [LinkError].
var (
	ErrQueueFull  = machine.ErrQueueFull
	ErrNoReceiver = machine.ErrNoReceiver
	ErrLive       = machine.ErrLive
)

func (e *LinkError) Error() string { return fmt.Sprintf("link `%s`: %v", e.Link, e.Err) }
func (e *LinkError) Unwrap() error { return e.Err }

// carryOutLinks sends the messages of a step's actions, and schedules their starts. It fills step.Sent.
// sender is that of the message being handled, or nil.
func (s *System) carryOutLinks(instance, sender *spec.Instance, step *machine.Step, choices []string) error {
	for call, name := range step.Actions {
		var args machine.Fields
		if step.Args != nil {
			args = step.Args[call]
		}
		for _, link := range instance.Group.ListLinks(instance.Group.Spec.FindAction(name)) {
			var chosen *spec.Instance
			if len(step.Sent) < len(choices) {
				chosen = s.spec.FindInstance(choices[len(step.Sent)])
			}
			env := link.BuildEnv(args, instance.Member)
			receivers, routeErr := s.selectReceivers(link, env, sender, chosen)
			fields, err := link.BuildFields(env)
			if err == nil {
				err = routeErr
			}
			for i := 0; i < len(receivers) && err == nil; i++ {
				step.Sent = append(step.Sent, receivers[i].ID)
				err = s.enqueue(queueKey{instance, receivers[i]}, Message{link, fields})
			}
			if err != nil {
				return &LinkError{link, call, err}
			}
		}
	}
	return nil
}

func (s *System) selectReceivers(link *spec.Link, env *spec.Env, sender, chosen *spec.Instance) ([]*spec.Instance, error) {
	members := link.To.Members
	switch link.Route {
	case spec.RouteAny:
		if link.IsStart() {
			if members = slices.DeleteFunc(slices.Clone(members), s.IsLive); len(members) == 0 {
				return nil, fmt.Errorf("%w: every member of `%s` is live", ErrLive, link.To.Name)
			}
		}
		if chosen == nil && s.ChooseReceiver != nil {
			chosen = s.ChooseReceiver(members)
		}
		return members[max(slices.Index(members, chosen), 0):][:1], nil
	case spec.RouteReply:
		if sender == nil || sender.Group != link.To {
			return nil, fmt.Errorf("%w: the step handles no message from `%s` to reply to", ErrNoReceiver, link.To.Name)
		}
		return []*spec.Instance{sender}, nil
	case spec.RouteIndex:
		index, fits := link.MemberIndex.EvalSum(env).Narrow()
		if !fits || index < 0 || index >= len(members) {
			return nil, fmt.Errorf("%w: the index is %d, outside 0..%d", ErrNoReceiver, index, len(members)-1)
		}
		return members[index:][:1], nil
	default:
		return members, nil
	}
}

func (s *System) enqueue(key queueKey, message Message) error {
	switch {
	case !message.Link.IsStart() && len(s.queues[key]) == s.spec.Capacity:
		return fmt.Errorf("%w: `%s` has %d messages from `%s` waiting", ErrQueueFull, key.to.ID, s.spec.Capacity, key.from.ID)
	case !message.Link.IsStart():
		s.queues[key] = append(s.queues[key], message)
	case s.IsLive(key.to):
		return fmt.Errorf("%w: `%s` has not ended", ErrLive, key.to.ID)
	default:
		// What was sent to an earlier instance does not reach the fresh one.
		maps.DeleteFunc(s.queues, func(other queueKey, _ []Message) bool { return other.to == key.to })
		s.machines[key.to.Index] = New(key.to.Group.Spec)
		s.pendingStarts = append(s.pendingStarts, pendingStart{key.to, message.Fields})
	}
	return nil
}
