package wiring

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/machine"
)

// The methods in this file require commitMu.

// commitStep carries out the links of a step and reports it. sender is that of the handled message, or nil.
func (s *System[M]) commitStep(ctx context.Context, current, sender *instance[M], step machine.Step, calls []linkCall[M]) {
	port, isFinal := current.port.Load(), false
	if step.Error != "" {
		s.hasFailed = true // the machine's watcher aborts the system with the full error
	} else {
		isFinal = slices.Contains(s.definition.Groups[current.group].FinalStates, step.State)
		current.isLive = !isFinal
		for _, call := range calls {
			if err := s.carryOutLink(current, sender, &step, call); err != nil {
				err = fmt.Errorf("link `%s`: %w", s.definition.Links[call.link].Name, err)
				step.Error = err.Error()
				s.failStep(err)
				break
			}
		}
	}
	s.notifyObservers(ctx, step)
	if isFinal { // the end must come before the start of a machine that reuses the ID
		port.reportEnd(ctx, machine.End{Machine: step.Machine, ID: step.ID, Status: machine.StatusFinished, State: step.State, Time: step.Time.Add(step.Duration)})
	}
}

func (s *System[M]) notifyObservers(ctx context.Context, step machine.Step) {
	for _, observer := range s.stepObservers {
		observer.Observe(ctx, step)
	}
}

// failStep ends the trace and the system.
func (s *System[M]) failStep(err error) {
	s.hasFailed = true
	s.abort(fmt.Errorf("%s: %w", s.definition.Name, err))
}

func (s *System[M]) checkEnvironmentEvent(receiver *instance[M], event string) error {
	if slices.ContainsFunc(s.definition.Links, func(l Link) bool { return l.To == receiver.group && l.Event == event }) {
		return fmt.Errorf("the host sent `%s` to `%s`, but that event comes only through a link", event, receiver.id)
	}
	return nil
}

func (s *System[M]) carryOutLink(current, sender *instance[M], step *machine.Step, call linkCall[M]) error {
	receivers, err := s.selectReceivers(call, sender)
	if err != nil {
		return err
	}
	for _, receiver := range receivers {
		step.Sent = append(step.Sent, receiver.id)
		switch {
		case call.factory == nil:
			if err := s.enqueue(current, receiver, s.definition.Links[call.link].Event, call.message); err != nil {
				return err
			}
		case receiver.isLive:
			return fmt.Errorf("%w: `%s` has not ended", machine.ErrLive, receiver.id)
		default:
			for len(receiver.inbox.envelopes) > 0 { // they were sent to an earlier machine
				s.dequeue(&receiver.inbox)
			}
			s.scheduleStart(receiver, call.factory)
		}
	}
	return nil
}

func (s *System[M]) selectReceivers(call linkCall[M], sender *instance[M]) ([]*instance[M], error) {
	link := &s.definition.Links[call.link]
	members, groupName := s.groups[link.To], s.definition.Groups[link.To].Name
	switch link.Route {
	case RouteAny: // round-robin, over the members that are live or, for a start, that are not
		first := s.nextMembers[call.link]
		for offset := range members {
			if index := (first + offset) % len(members); members[index].isLive != link.isStart() {
				s.nextMembers[call.link] = index + 1
				return members[index:][:1], nil
			}
		}
		if link.isStart() {
			return nil, fmt.Errorf("%w: every member of `%s` is live", machine.ErrLive, groupName)
		}
		return members[:1], nil
	case RouteReply:
		if sender == nil || sender.group != link.To {
			return nil, fmt.Errorf("%w: the step handles no message from `%s` to reply to", machine.ErrNoReceiver, groupName)
		}
		return []*instance[M]{sender}, nil
	case RouteIndex:
		if call.memberIndex < 0 || call.memberIndex >= len(members) {
			return nil, fmt.Errorf("%w: the index is %d, outside 0..%d", machine.ErrNoReceiver, call.memberIndex, len(members)-1)
		}
		return members[call.memberIndex:][:1], nil
	default:
		return members, nil
	}
}

func (s *System[M]) isStartedByLink(group int) bool {
	return slices.ContainsFunc(s.definition.Links, func(l Link) bool { return l.isStart() && l.To == group })
}

func (s *System[M]) scheduleStart(target *instance[M], factory Factory[M]) {
	port := &Port[M]{system: s, instance: target, startResults: make(chan startResult[M], 1)}
	port.machine = factory(port)
	target.isLive = true
	target.port.Store(port)
	s.pendingStarts = append(s.pendingStarts, port)
}

// runPendingStarts commits the start step of each scheduled machine, and of those that they start.
func (s *System[M]) runPendingStarts() {
	for len(s.pendingStarts) > 0 && !s.hasFailed {
		port := s.pendingStarts[0]
		s.pendingStarts = s.pendingStarts[1:]
		// Start may go on to run posted events, whose commits need commitMu, so it gets a goroutine.
		s.startGoroutine(func() { s.watchMachine(port) })
		result := <-port.startResults
		if port.hasStarted.Store(true); s.getCause() != nil {
			port.machine.Stop()
		}
		if result.err != nil {
			s.failStep(fmt.Errorf("%s: %w", port.instance.id, result.err))
			return
		}
		s.commitStep(s.ctx, port.instance, nil, result.step, result.calls)
		if result.step.Error != "" {
			<-port.machine.Done()
			s.failStep(fmt.Errorf("%s: %w", port.instance.id, port.machine.Err()))
		}
	}
}

var errHostStarted = errors.New("the host started or restored the machine, which only the system may do")

// watchMachine starts a machine, and aborts the system if the machine stops or fails. It runs without commitMu.
func (s *System[M]) watchMachine(port *Port[M]) {
	defer func() { // also after runtime.Goexit in a hook
		<-port.machine.Done()
		if err := port.machine.Err(); err != nil {
			s.abort(fmt.Errorf("%s: %s: %w", s.definition.Name, port.instance.id, err))
		}
	}()
	if err := port.machine.Start(s.ctx); errors.Is(err, machine.AlreadyStarted) {
		s.abort(fmt.Errorf("%s: %s: %w", s.definition.Name, port.instance.id, errHostStarted))
	} else if err != nil {
		port.reportStart(startResult[M]{err: err})
	}
}
