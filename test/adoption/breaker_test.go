package adoption

import (
	"sync"
	"testing"
	"time"

	"github.com/sony/gobreaker/v2"

	"github.com/ordain-go/ordain/machine/machinetest"
)

// A breaker is the part of gobreaker.TwoStepCircuitBreaker that the adapter uses.
type breaker interface {
	Allow() (done func(error), err error)
	State() gobreaker.State
}

func TestGobreakerConforms(t *testing.T) {
	assertConformance(t, newBreakerSuite(t, func(settings gobreaker.Settings) breaker {
		return gobreaker.NewTwoStepCircuitBreaker[struct{}](settings)
	}))
}

const (
	expiresLate        fault = "stays open a millisecond too long"
	expiresOnlyInState fault = "checks its deadline only in State"
	admitsExtraProbe   fault = "admits one probe too many"
	countsStaleResults fault = "counts results from an earlier state"
	keepsFailureCount  fault = "keeps its failure count after a success"
)

// A smallBreaker implements breaker.yaml, apart from its fault.
type smallBreaker struct {
	fault    fault
	settings gobreaker.Settings

	mu        sync.Mutex
	state     gobreaker.State
	changedAt time.Time
	counts    *gobreaker.Counts // replaced at each change of state
}

func newSmallBreakerSuite(t *testing.T, injected fault) *machinetest.Suite {
	return newBreakerSuite(t, func(settings gobreaker.Settings) breaker {
		if injected == expiresLate {
			settings.Timeout += time.Millisecond
		}
		return &smallBreaker{fault: injected, settings: settings, counts: new(gobreaker.Counts)}
	})
}

func (b *smallBreaker) setStateLocked(state gobreaker.State) {
	b.settings.OnStateChange("", b.state, state)
	b.state, b.changedAt, b.counts = state, time.Now(), new(gobreaker.Counts)
}

func (b *smallBreaker) expireLocked() {
	if b.state == gobreaker.StateOpen && time.Since(b.changedAt) >= b.settings.Timeout {
		b.setStateLocked(gobreaker.StateHalfOpen)
	}
}

func (b *smallBreaker) State() gobreaker.State {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.expireLocked()
	return b.state
}

func (b *smallBreaker) Allow() (func(error), error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.fault != expiresOnlyInState {
		b.expireLocked()
	}
	maxProbes := b.settings.MaxRequests
	if b.fault == admitsExtraProbe {
		maxProbes++
	}
	if b.state == gobreaker.StateOpen || b.state == gobreaker.StateHalfOpen && b.counts.Requests >= maxProbes {
		return nil, gobreaker.ErrOpenState
	}
	counts := b.counts
	counts.Requests++
	return func(err error) { b.recordResult(counts, err) }, nil
}

func (b *smallBreaker) recordResult(countsAtAdmission *gobreaker.Counts, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.expireLocked()
	switch isProbing := b.state == gobreaker.StateHalfOpen; {
	case b.state == gobreaker.StateOpen, countsAtAdmission != b.counts && b.fault != countsStaleResults:
	case err != nil:
		if b.counts.ConsecutiveFailures++; isProbing || b.settings.ReadyToTrip(*b.counts) {
			b.setStateLocked(gobreaker.StateOpen)
		}
	case isProbing:
		if b.counts.ConsecutiveSuccesses++; b.counts.ConsecutiveSuccesses >= b.settings.MaxRequests {
			b.setStateLocked(gobreaker.StateClosed)
		}
	case b.fault != keepsFailureCount:
		b.counts.ConsecutiveFailures = 0
	}
}

func TestSmallBreakerConforms(t *testing.T) { assertConformance(t, newSmallBreakerSuite(t, "")) }

func TestBreakerFaultsAreDetected(t *testing.T) {
	assertFaultsAreDetected(t, newSmallBreakerSuite, map[fault]string{
		expiresLate:        "spec: notify-half-open system: none",
		expiresOnlyInState: "the system refused `request`, but the spec accepts it",
		admitsExtraProbe:   "the system accepted `request`, but the spec refuses it in `half-open`",
		countsStaleResults: "transition `finished`",
		keepsFailureCount:  "spec: none system: notify-open",
	})
}
