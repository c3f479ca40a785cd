package adoption

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/grafana/dskit/services"

	"github.com/ordain-go/ordain/machine/machinetest"
)

// A service is the part of services.Service that the adapter uses.
type service interface {
	StartAsync(context.Context) error
	StopAsync()
	State() services.State
	AddListener(services.Listener) (remove func())
}

type serviceFactory func(services.StartingFn, services.RunningFn, services.StoppingFn) service

func newBasicService(start services.StartingFn, run services.RunningFn, stop services.StoppingFn) service {
	return services.NewBasicService(start, run, stop)
}

// A lockedStopService avoids the race in BasicService.StopAsync.
type lockedStopService struct {
	service
	mu sync.Mutex
}

func (s *lockedStopService) StopAsync() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.service.StopAsync()
}

func TestDskitConformsIfStopsAreSerialized(t *testing.T) {
	assertConformance(t, newServiceSuite(t, func(start services.StartingFn, run services.RunningFn, stop services.StoppingFn) service {
		return &lockedStopService{service: newBasicService(start, run, stop)}
	}))
}

// Two calls to StopAsync can both see the state New. The one that loses then calls a nil cancel function.
func TestDskitHasARaceInStopAsync(t *testing.T) {
	f := newServiceSuite(t, newBasicService).FindDifference(t)
	if f == nil {
		t.Skip("the race did not occur; it needs two idle cores")
	}
	if t.Logf("\n%s", f); !slices.Equal(f.Race, []string{"stop", "stop"}) || len(f.Trace) != 2 {
		t.Errorf("Failure.Race is %q, expected two stops of a new service", f.Race)
	}
}

const (
	restartsAfterEnd    fault = "restarts after the end"
	runsAfterStop       fault = "runs after a stop"
	skipsCleanup        fault = "skips cleanup after a failed run"
	hidesFailure        fault = "reports the state Terminated after a failure"
	checksStateUnlocked fault = "checks its state before it locks"
)

// A smallService implements service.yaml, apart from its fault.
type smallService struct {
	fault fault
	start services.StartingFn
	run   services.RunningFn
	stop  services.StoppingFn

	mu       sync.Mutex
	state    services.State
	cancel   context.CancelFunc
	listener services.Listener
}

func newSmallServiceSuite(t *testing.T, injected fault) *machinetest.Suite {
	return newServiceSuite(t, func(start services.StartingFn, run services.RunningFn, stop services.StoppingFn) service {
		return &smallService{fault: injected, start: start, run: run, stop: stop, cancel: func() {}}
	})
}

func (s *smallService) AddListener(listener services.Listener) func() {
	s.listener = listener
	return func() {}
}

func (s *smallService) State() services.State {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state == services.Failed && s.fault == hidesFailure {
		return services.Terminated
	}
	return s.state
}

func (s *smallService) StartAsync(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state != services.New && (s.state != services.Terminated || s.fault != restartsAfterEnd) {
		return errors.New("the service is not new")
	}
	ctx, s.cancel = context.WithCancel(ctx)
	s.state = services.Starting
	s.listener.Starting()
	go s.runLifecycle(ctx)
	return nil
}

func (s *smallService) StopAsync() {
	s.mu.Lock()
	defer s.mu.Unlock()
	isNew := s.state == services.New
	if s.fault == checksStateUnlocked {
		s.mu.Unlock()
		for range 20 { // so that the race needs no second core
			runtime.Gosched()
		}
		s.mu.Lock()
	}
	if s.cancel(); isNew {
		s.state = services.Terminated
		s.listener.Terminated(services.New)
	}
}

func (s *smallService) setState(state services.State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state = state
}

func (s *smallService) runLifecycle(ctx context.Context) {
	err := s.start(ctx)
	needsCleanup := err == nil
	if err == nil && (ctx.Err() == nil || s.fault == runsAfterStop) {
		s.setState(services.Running)
		s.listener.Running()
		err = s.run(ctx)
		needsCleanup = err == nil || s.fault != skipsCleanup
	}
	if s.cancel(); needsCleanup {
		s.setState(services.Stopping)
		s.listener.Stopping(services.Running)
		err = cmp.Or(err, s.stop(err))
	}
	if err != nil {
		s.setState(services.Failed)
		s.listener.Failed(services.Stopping, err)
		return
	}
	s.setState(services.Terminated)
	s.listener.Terminated(services.Stopping)
}

func TestSmallServiceConforms(t *testing.T) { assertConformance(t, newSmallServiceSuite(t, "")) }

func TestServiceFaultsAreDetected(t *testing.T) {
	assertFaultsAreDetected(t, newSmallServiceSuite, map[fault]string{
		restartsAfterEnd:    "the system accepted `start`, but the spec refuses it in `terminated`",
		runsAfterStop:       "system: notify-running, call-run",
		skipsCleanup:        "notify-stopping, call-stop(has-failed=true) system:",
		hidesFailure:        "the states differ spec: failed system: terminated",
		checksStateUnlocked: "the system has a race between",
	})
}
