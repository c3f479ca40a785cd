package machinetest_test

import (
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine/agent"
	"github.com/ordain-go/ordain/machine/machinetest"
)

func newAgentSuite(t testing.TB) *machinetest.Suite {
	return &machinetest.Suite{Spec: machinetest.Load(t, "../agent/agent.yaml"), Serialized: true, New: newAgent}
}

func newAgent(r *machinetest.Recorder) machinetest.System {
	ctx := r.Context()
	m := agent.New(nil,
		agent.WithObserver(r),
		agent.WithMaxRestarts(r.Params().Int("max-restarts")),
		agent.WithDrainTimeoutFunc(func(*agent.Machine) time.Duration { return r.Duration("drain-timeout") }),
		agent.WithBackoffFunc(func(*agent.Machine) time.Duration { return r.Duration("backoff") }))
	if err := m.Start(ctx); err != nil {
		r.Errorf("%v", err)
	}
	// The Fire errors are discarded because the observer also receives refusals.
	return machinetest.System{Close: m.Stop, Events: machinetest.Events{
		"stop":         func(machinetest.Values) { _ = m.FireStop(ctx) },
		"spawned":      func(machinetest.Values) { _ = m.FireSpawned(ctx) },
		"spawn-failed": func(machinetest.Values) { _ = m.FireSpawnFailed(ctx) },
		"stderr-eof":   func(machinetest.Values) { _ = m.FireStderrEOF(ctx) },
		"exit":         func(with machinetest.Values) { _ = m.FireExit(ctx, with.Int("code")) },
	}}
}

func TestGeneratedMachinePasses(t *testing.T) {
	suite := newAgentSuite(t)
	suite.Run(t)
	if len(suite.ListUncoveredRules()) > 0 {
		t.Error(suite.FormatCoverage())
	}
}

func FuzzGeneratedMachine(f *testing.F) { newAgentSuite(f).Fuzz(f) }
