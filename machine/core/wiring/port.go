package wiring

import (
	"context"
	"sync/atomic"

	"github.com/ordain-go/ordain/machine"
)

// A Port connects one machine to its system. A restarted instance gets a new one.
type Port[M any] struct {
	system     *System[M]
	instance   *instance[M]
	machine    Machine
	hasStarted atomic.Bool
	// startResults passes the start step to the goroutine that holds commitMu for it.
	startResults chan startResult[M]
	// calls has the link calls of the running step. It belongs to the machine's dispatch lock.
	calls []linkCall[M]
	// hasReportedEnd is guarded by commitMu.
	hasReportedEnd bool
}

// A linkCall is one use of a link by an action.
type linkCall[M any] struct {
	link, memberIndex int
	message           M
	factory           Factory[M]
}

type startResult[M any] struct {
	step  machine.Step
	calls []linkCall[M]
	err   error // set if the machine ran no start step
}

// GetID returns the instance's ID.
func (p *Port[M]) GetID() string { return p.instance.id }

// GetMember returns the instance's index in its group.
func (p *Port[M]) GetMember() int { return p.instance.member }

// Send adds a message to the running step. Only [RouteIndex] reads memberIndex.
func (p *Port[M]) Send(link, memberIndex int, message M) {
	p.calls = append(p.calls, linkCall[M]{link: link, memberIndex: memberIndex, message: message})
}

// Start adds the start of an instance to the running step. Only [RouteIndex] reads memberIndex.
func (p *Port[M]) Start(link, memberIndex int, factory Factory[M]) {
	p.calls = append(p.calls, linkCall[M]{link: link, memberIndex: memberIndex, factory: factory})
}

// GetObserver returns the last observer of the machine: those of the system that subscribe to each instance, and the port.
func (p *Port[M]) GetObserver() machine.Observer {
	return machine.Observers{p.system.instanceObservers, p}
}

// Observe commits a step of the machine.
func (p *Port[M]) Observe(ctx context.Context, step machine.Step) {
	s, calls := p.system, p.calls
	p.calls = nil
	if step.IsStart() {
		p.reportStart(startResult[M]{step: step, calls: calls})
		return
	}
	s.commitMu.Lock()
	defer s.commitMu.Unlock()
	// A machine that was stopped, or replaced by a restart, is no longer part of the run.
	if s.hasFailed || step.Reason == machine.Stopped || p.instance.port.Load() != p {
		return
	}
	var sender *instance[M]
	if inbox := &p.instance.inbox; len(inbox.envelopes) > 0 && inbox.envelopes[0].isHandledBy(ctx, step) {
		sender = s.dequeue(inbox).from
		step.From = sender.id
	} else if err := s.checkEnvironmentEvent(p.instance, step.Event); err != nil {
		s.failStep(err)
		return
	}
	s.commitStep(ctx, p.instance, sender, step, calls)
	s.runPendingStarts()
}

// ObserveEnd passes the end of the machine to the system's observers. It does not wait for
// commitMu, since the caller of Stop may hold that.
func (p *Port[M]) ObserveEnd(ctx context.Context, end machine.End) {
	s := p.system
	if len(s.endObservers) == 0 {
		return
	}
	report := func() {
		defer s.recoverHostPanic()
		s.commitMu.Lock()
		defer s.commitMu.Unlock()
		p.reportEnd(ctx, end)
	}
	if !s.startGoroutine(report) {
		report() // the system has finished, so no step holds commitMu
	}
}

// reportEnd requires commitMu.
func (p *Port[M]) reportEnd(ctx context.Context, end machine.End) {
	if p.hasReportedEnd {
		return
	}
	p.hasReportedEnd = true
	for _, observer := range p.system.endObservers {
		observer.ObserveEnd(ctx, end)
	}
}

// reportStart keeps only the first result, and never blocks.
func (p *Port[M]) reportStart(result startResult[M]) {
	select {
	case p.startResults <- result:
	default:
	}
}
