package wiring

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/ordain-go/ordain/machine"
)

type queueKey[M any] struct{ from, to *instance[M] }

// An envelope is a queued message.
type envelope[M any] struct {
	queueKey[M]
	event   string
	message M
}

// A mailbox merges several queues in the order of sending, which is FIFO and fair for each.
type mailbox[M any] struct {
	envelopes []*envelope[M]
	hasWorker bool
}

// envelopeKey is the context key of the envelope that a step handles.
type envelopeKey struct{}

func (e *envelope[M]) isHandledBy(ctx context.Context, step machine.Step) bool {
	return step.Event == e.event && ctx.Value(envelopeKey{}) == e
}

// enqueue requires commitMu.
func (s *System[M]) enqueue(from, to *instance[M], event string, message M) error {
	key := queueKey[M]{from, to}
	if s.queueLengths[key] == s.definition.Capacity {
		return fmt.Errorf("%w: `%s` has %d messages from `%s` waiting", machine.ErrQueueFull, to.id, s.definition.Capacity, from.id)
	}
	s.queueLengths[key]++
	box, handleNext := &to.inbox, s.deliverNext
	if to.isRemote {
		box, handleNext = &s.outbox, s.sendNext
	}
	box.envelopes = append(box.envelopes, &envelope[M]{key, event, message})
	s.startWorker(box, handleNext)
	return nil
}

// dequeue removes the oldest message. It requires commitMu.
func (s *System[M]) dequeue(box *mailbox[M]) *envelope[M] {
	oldest := box.envelopes[0]
	box.envelopes[0], box.envelopes = nil, box.envelopes[1:]
	s.queueLengths[oldest.queueKey]--
	return oldest
}

// startWorker makes sure that a goroutine empties box. It requires commitMu. The goroutine calls
// takeNext with commitMu, and then the function that takeNext returns without it.
func (s *System[M]) startWorker(box *mailbox[M], takeNext func(*mailbox[M]) func()) {
	if box.hasWorker || len(box.envelopes) == 0 || !s.isRunning {
		return
	}
	box.hasWorker = true
	takeJob := func() func() {
		s.commitMu.Lock()
		defer s.commitMu.Unlock()
		if len(box.envelopes) == 0 || s.hasFailed || s.getCause() != nil {
			box.hasWorker = false
			return nil
		}
		return takeNext(box)
	}
	s.startGoroutine(func() {
		defer s.recoverHostPanic()
		for job := takeJob(); job != nil; job = takeJob() {
			job()
		}
	})
}

// deliverNext leaves the message in its queue, until the commit of the step that handles it.
func (s *System[M]) deliverNext(inbox *mailbox[M]) func() {
	oldest := inbox.envelopes[0]
	port := oldest.to.port.Load()
	if port == nil {
		s.dequeue(inbox)
		s.notifyObservers(s.ctx, machine.Step{
			ID: oldest.to.id, From: oldest.from.id, Event: oldest.event, With: s.definition.ListEvents(oldest.message)[0].With,
			Refused: true, Reason: machine.NotStarted, Time: time.Now(),
		})
		return func() {}
	}
	return func() {
		err := s.definition.Fire(context.WithValue(s.ctx, envelopeKey{}, oldest), port.machine, oldest.message)
		// A refusal consumes the message. The machine logs one that violates the spec.
		if _, isRefused := errors.AsType[*machine.RefusedError](err); err != nil && (!isRefused || errors.Is(err, machine.Stopped)) {
			s.abort(fmt.Errorf("%s: %s: %w", s.definition.Name, oldest.to.id, err))
		}
	}
}

// recoverHostPanic fails the system after a panic in Config.Send or an observer.
func (s *System[M]) recoverHostPanic() {
	if value := recover(); value != nil {
		s.abort(&machine.PanicError{Machine: s.definition.Name, Value: value, Stack: debug.Stack()})
	}
}
