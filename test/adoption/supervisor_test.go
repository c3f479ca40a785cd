package adoption

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/thejerf/suture/v4"

	"github.com/ordain-go/ordain/machine/machinetest"
)

func TestSutureConforms(t *testing.T) {
	assertConformance(t, newSupervisorSuite(t, func(ctx context.Context, config suture.Spec, service suture.Service) {
		supervisor := suture.New("test", config)
		supervisor.Add(service)
		_ = supervisor.Serve(ctx) // it always returns an error
	}))
}

const (
	ignoresStopInBackoff fault = "ignores a stop during the backoff"
	waitsWithoutTimeout  fault = "waits for its service without a timeout"
	neverResetsFailures  fault = "keeps its failure count after a backoff"
	leaksServiceResult   fault = "leaks a goroutine after a stop timeout"
)

// A smallSupervisor implements supervisor.yaml, apart from its fault.
type smallSupervisor struct {
	fault  fault
	config suture.Spec
}

func newSmallSupervisorSuite(t *testing.T, injected fault) *machinetest.Suite {
	return newSupervisorSuite(t, func(ctx context.Context, config suture.Spec, service suture.Service) {
		smallSupervisor{injected, config}.superviseService(ctx, service)
	})
}

func (s smallSupervisor) superviseService(ctx context.Context, service suture.Service) {
	results := make(chan error, 1)
	if s.fault == leaksServiceResult {
		results = make(chan error)
	}
	for failureCount := 1.0; ; failureCount++ {
		go func() { results <- service.Serve(ctx) }()
		select {
		case <-ctx.Done():
			s.waitForService(results)
			return
		case err := <-results:
			if errors.Is(err, suture.ErrDoNotRestart) {
				<-ctx.Done()
			}
			if ctx.Err() != nil || errors.Is(err, suture.ErrTerminateSupervisorTree) {
				return
			}
		}
		if failureCount <= s.config.FailureThreshold {
			s.config.EventHook(suture.EventServiceTerminate{Restarting: true})
			continue
		}
		if !s.waitForBackoff(ctx) {
			return
		}
		if s.fault != neverResetsFailures {
			failureCount = 0
		}
	}
}

func (s smallSupervisor) waitForService(results <-chan error) {
	timeout := time.After(s.config.Timeout)
	if s.fault == waitsWithoutTimeout {
		timeout = nil
	}
	select {
	case <-results: //nolint:errcheck // the result of a stopped service has no effect
	case <-timeout:
		s.config.EventHook(suture.EventStopTimeout{})
	}
}

func (s smallSupervisor) waitForBackoff(ctx context.Context) (hasResumed bool) {
	s.config.EventHook(suture.EventBackoff{})
	s.config.EventHook(suture.EventServiceTerminate{})
	if s.fault == ignoresStopInBackoff {
		ctx = context.WithoutCancel(ctx)
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(s.config.FailureBackoff):
		s.config.EventHook(suture.EventResume{})
		return true
	}
}

func TestSmallSupervisorConforms(t *testing.T) { assertConformance(t, newSmallSupervisorSuite(t, "")) }

func TestSupervisorFaultsAreDetected(t *testing.T) {
	assertFaultsAreDetected(t, newSmallSupervisorSuite, map[fault]string{
		ignoresStopInBackoff: "spec: exit system: none",
		waitsWithoutTimeout:  "spec: log-stop-timeout, exit system: none",
		neverResetsFailures:  "system: log-backoff, log-failure(restarting=false)",
		leaksServiceResult:   "goroutines leaked",
	})
}
