package wiring

import (
	"fmt"
	"slices"
)

// markRemoteInstances applies Config.Remote.
func (s *System[M]) markRemoteInstances() error {
	for _, name := range s.config.Remote {
		if member := s.instanceByID[name]; member != nil {
			member.isRemote = true
			continue
		}
		group := slices.IndexFunc(s.definition.Groups, func(g Group) bool { return g.Name == name })
		if group < 0 {
			return fmt.Errorf("Config.Remote has %q, which is not the ID of an instance or the name of a group", name)
		}
		for _, member := range s.groups[group] {
			member.isRemote = true
		}
	}
	for _, link := range s.definition.Links {
		members := slices.Concat(s.groups[link.From], s.groups[link.To])
		switch {
		case !slices.ContainsFunc(members, func(m *instance[M]) bool { return m.isRemote != members[0].isRemote }):
		case s.isStartedByLink(link.To):
			// A start tests whether its target is live and empties its queues, within one step.
			return fmt.Errorf("Config.Remote separates the ends of the link `%s`, but an instance that a link starts must be in one process with its starters and senders", link.Name)
		case s.config.Send == nil && s.hasInstance(link.From, false) && s.hasInstance(link.To, true):
			return fmt.Errorf("Config.Send is nil, but the link `%s` leads to a remote instance", link.Name)
		}
	}
	return nil
}

func (s *System[M]) hasInstance(group int, isRemote bool) bool {
	return slices.ContainsFunc(s.groups[group], func(m *instance[M]) bool { return m.isRemote == isRemote })
}

// sendNext dequeues the message first, since a reply to it may arrive before Config.Send returns.
func (s *System[M]) sendNext(outbox *mailbox[M]) func() {
	oldest := s.dequeue(outbox)
	return func() {
		from, to := s.definition.GetAddress(&oldest.message)
		*from, *to = oldest.from.id, oldest.to.id
		if err := s.config.Send(s.sendCtx, oldest.message); err != nil {
			s.abort(fmt.Errorf("%s: sending `%s` from `%s` to `%s`: %w", s.definition.Name, oldest.event, oldest.from.id, oldest.to.id, err))
		}
	}
}

// Deliver queues a message from a remote instance. An invalid message changes nothing, and one
// that overflows its queue fails the system.
func (s *System[M]) Deliver(message M) error {
	fromID, toID := s.definition.GetAddress(&message)
	from, to, events := s.instanceByID[*fromID], s.instanceByID[*toID], s.definition.ListEvents(message)
	var err error
	switch {
	case from == nil || !from.isRemote:
		err = fmt.Errorf("Message.From is %.80q, expected the ID of a remote instance", *fromID)
	case to == nil || to.isRemote:
		err = fmt.Errorf("Message.To is %.80q, expected the ID of a local instance", *toID)
	case len(events) != 1:
		err = fmt.Errorf("the message has %d events, expected 1", len(events))
	case events[0].Group != to.group || !slices.ContainsFunc(s.definition.Links, func(l Link) bool {
		return l.From == from.group && l.To == to.group && l.Event == events[0].Name
	}):
		err = fmt.Errorf("no link carries `%s.%s` from `%s` to `%s`", s.definition.Groups[events[0].Group].Name, events[0].Name, from.id, to.id)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.definition.Name, err)
	}
	s.commitMu.Lock()
	defer s.commitMu.Unlock()
	select {
	case <-s.done: // every local instance has ended, so the message has no effect
	default:
		if err := s.enqueue(from, to, events[0].Name, message); err != nil {
			s.failStep(err)
		}
	}
	return s.getCause()
}
