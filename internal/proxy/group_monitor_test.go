//go:build unix

package proxy

import (
	"syscall"
	"testing"
	"time"
)

func TestGroupMonitor(t *testing.T) {
	m := startGroupMonitor([]syscall.Signal{syscall.SIGTERM, syscall.SIGUSR1})
	defer m.stop()
	sendSignal := func(s syscall.Signal) {
		t.Helper()
		if err := m.process.Signal(s); err != nil {
			t.Fatal(err)
		}
	}
	assertConsumed := func(s syscall.Signal, expected bool) {
		t.Helper()
		if actual := m.consumeSignal(s); actual != expected {
			t.Fatalf("consumeSignal(%v) is %t, expected %t", s, actual, expected)
		}
	}

	// The first signal usually arrives before the traps are set.
	for range 3 {
		sendSignal(syscall.SIGTERM)
		assertConsumed(syscall.SIGUSR1, false)
		assertConsumed(syscall.SIGTERM, true)
		assertConsumed(syscall.SIGTERM, false)
	}

	// A monitor that has been killed is replaced.
	sendSignal(syscall.SIGKILL)
	assertConsumed(syscall.SIGTERM, false)
	sendSignal(syscall.SIGUSR1)
	assertConsumed(syscall.SIGUSR1, true)

	// A signal that only the monitor received expires.
	m.unconsumed = []signalRecord{{syscall.SIGTERM, time.Now().Add(-2 * monitorTimeout)}}
	assertConsumed(syscall.SIGTERM, false)
}
