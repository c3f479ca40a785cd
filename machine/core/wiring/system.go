package wiring

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/ordain-go/ordain/machine"
)

// A System is the runtime of a generated system.
type System[M any] struct {
	definition   *Definition[M]
	config       Config[M]
	configErr    error
	groups       [][]*instance[M]
	instanceByID map[string]*instance[M]
	// These divide Config.Observers. Each machine calls the instanceObservers itself.
	stepObservers, instanceObservers machine.Observers
	endObservers                     []machine.EndObserver

	// commitMu orders the steps. It guards this group of fields, and the instances' mutable ones.
	commitMu      sync.Mutex
	ctx           context.Context // of Start, without its cancellation
	pendingStarts []*Port[M]
	queueLengths  map[queueKey[M]]int
	outbox        mailbox[M] // the messages to remote instances
	nextMembers   []int      // by link: where the search of the route `any` begins
	isRunning     bool       // the start step is complete
	hasFailed     bool       // a failed step has ended the trace

	// mu guards the rest. No other code is called while it is held.
	mu          sync.Mutex
	hasStarted  bool
	hasFinished bool
	activeCount int // the goroutines that must exit before done is closed
	err         error
	cancelSend  context.CancelFunc
	sendCtx     context.Context
	done        chan struct{}
}

type instance[M any] struct {
	id            string
	group, member int
	isRemote      bool
	// port is that of the latest machine, or nil before a link starts the first.
	port atomic.Pointer[Port[M]]

	isLive bool
	inbox  mailbox[M]
}

// Init creates the local instances that start with the system. factories has an entry for each group.
func (s *System[M]) Init(definition *Definition[M], config Config[M], factories ...Factory[M]) {
	s.definition, s.config, s.done = definition, config, make(chan struct{})
	s.instanceByID, s.queueLengths = map[string]*instance[M]{}, map[queueKey[M]]int{}
	s.nextMembers = make([]int, len(definition.Links))
	s.divideObservers()
	for index, group := range definition.Groups {
		members := make([]*instance[M], max(group.Count, 1))
		for member := range members {
			id := group.Name
			if group.Count > 0 {
				id = fmt.Sprintf("%s[%d]", group.Name, member)
			}
			members[member] = &instance[M]{id: id, group: index, member: member}
			s.instanceByID[id] = members[member]
		}
		s.groups = append(s.groups, members)
	}
	s.configErr = s.markRemoteInstances()
	for index, members := range s.groups {
		if s.isStartedByLink(index) {
			continue
		}
		for _, member := range members {
			if member.isLive = true; !member.isRemote {
				s.scheduleStart(member, factories[index])
			}
		}
	}
}

func (s *System[M]) divideObservers() {
	for _, observer := range machine.Observers(s.config.Observers).Flatten() {
		switch observer := observer.(type) {
		case machine.InstanceObserver:
			s.instanceObservers = append(s.instanceObservers, observer)
		case machine.EndObserver:
			s.stepObservers, s.endObservers = append(s.stepObservers, observer), append(s.endObservers, observer)
		default:
			s.stepObservers = append(s.stepObservers, observer)
		}
	}
}

// GetMachine returns the latest machine of an instance, or the zero T if it has none.
func (s *System[M]) GetMachine[T Machine](group, member int) (m T) {
	members := s.groups[group]
	if member < 0 || member >= len(members) {
		panic(fmt.Sprintf("%s: member is %d, expected 0..%d for the group %s", s.definition.Name, member, len(members)-1, s.definition.Groups[group].Name))
	}
	if port := members[member].port.Load(); port != nil {
		m = port.machine.(T)
	}
	return m
}

// Start runs the start step of the system.
func (s *System[M]) Start(ctx context.Context) error {
	if err := s.markStarted(ctx); err != nil {
		return fmt.Errorf("%s: cannot start: %w", s.definition.Name, err)
	}
	defer s.releaseActivity()
	s.commitMu.Lock()
	defer s.commitMu.Unlock()
	if s.configErr != nil {
		s.failStep(s.configErr)
	}
	s.ctx = context.WithoutCancel(ctx)
	s.runPendingStarts()
	if s.hasFailed {
		return s.getCause()
	}
	s.isRunning = true
	s.startWorker(&s.outbox, s.sendNext)
	for _, members := range s.groups {
		for _, member := range members {
			s.startWorker(&member.inbox, s.deliverNext)
		}
	}
	return nil
}

func (s *System[M]) markStarted(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.hasStarted:
		return machine.AlreadyStarted
	case s.err != nil:
		return s.err
	}
	s.hasStarted = true
	s.activeCount++
	s.sendCtx, s.cancelSend = context.WithCancel(context.WithoutCancel(ctx))
	return nil
}

// Stop stops every instance, and does not wait for running steps.
func (s *System[M]) Stop() { s.abort(machine.Stopped) }

// abort stops the system. Only the first cause is kept.
func (s *System[M]) abort(cause error) {
	s.mu.Lock()
	if s.hasFinished || s.err != nil {
		s.mu.Unlock()
		return
	}
	s.err = cause
	s.activeCount++
	cancelSend := s.cancelSend
	s.mu.Unlock()
	defer s.releaseActivity()
	if cancelSend != nil {
		cancelSend()
	}
	// A machine whose start line is still due is stopped after that line.
	s.stopMachines(func(port *Port[M]) bool { return port.hasStarted.Load() })
}

func (s *System[M]) stopMachines(shouldStop func(*Port[M]) bool) {
	for _, members := range s.groups {
		for _, member := range members {
			if port := member.port.Load(); port != nil && shouldStop(port) {
				port.machine.Stop()
			}
		}
	}
}

// Done returns a channel that is closed when the system has ended and its goroutines have returned.
func (s *System[M]) Done() <-chan struct{} { return s.done }

// Err returns what ended the system. It is nil before Done is closed, and if every instance reached a final state.
func (s *System[M]) Err() error {
	select {
	case <-s.done:
		return s.getCause()
	default:
		return nil
	}
}

// Wait blocks until the system or ctx ends, and returns its error.
func (s *System[M]) Wait(ctx context.Context) error {
	select {
	case <-s.done:
		return s.getCause()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *System[M]) getCause() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// startGoroutine runs f before the system finishes. It does nothing if that has already happened.
func (s *System[M]) startGoroutine(f func()) (started bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hasFinished {
		return false
	}
	s.activeCount++
	go func() {
		defer s.releaseActivity()
		f()
	}()
	return true
}

// releaseActivity finishes the system if no instance is live and no message is queued.
func (s *System[M]) releaseActivity() {
	s.mu.Lock()
	s.activeCount--
	isLast, cancelSend := s.activeCount == 0, s.cancelSend
	s.hasFinished = isLast
	s.mu.Unlock()
	if !isLast {
		return
	}
	if cancelSend != nil {
		cancelSend()
	}
	s.stopMachines(func(port *Port[M]) bool { return !port.hasStarted.Load() })
	close(s.done)
}
