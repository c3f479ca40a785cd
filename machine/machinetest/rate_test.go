package machinetest_test

import (
	"context"
	"flag"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/nonterminating"
	"github.com/ordain-go/ordain/machine/machinetest"
)

var rate = flag.Bool("rate", false, "report how many sequences a second Conformance runs")

// TestRate is a benchmark written as a test, because synctest requires a *testing.T:
//
//	go test -run TestRate -v -rate -rapid.checks 20000 -rapid.steps 34
//
// Sequence lengths vary, and some waits produce no step, so it also reports the mean step count.
func TestRate(t *testing.T) {
	if !*rate {
		t.Skip("needs -rate")
	}
	t.Run("as generated tests run", func(t *testing.T) { measureRate(t, true) })
	t.Run("with events that may block", func(t *testing.T) { measureRate(t, false) })
}

func measureRate(t *testing.T, isSerialized bool) {
	var sequences, steps float64
	counter := machine.ObserverFunc(func(_ context.Context, step machine.Step) {
		if step.IsStart() {
			sequences++
		} else {
			steps++
		}
	})
	suite := &machinetest.Suite{
		Spec:       machinetest.Load(t, "../internal/nonterminating/nonterminating.yaml"),
		Serialized: isSerialized,
		New: func(r *machinetest.Recorder) machinetest.System {
			ctx, m := r.Context(), nonterminating.New(nil, nonterminating.WithObserver(r), nonterminating.WithObserver(counter))
			if err := m.Start(ctx); err != nil {
				r.Errorf("%v", err)
			}
			return machinetest.System{Close: m.Stop, Events: machinetest.Events{
				"ping":       func(machinetest.Values) { _ = m.FirePing(ctx) },
				"spawned":    func(machinetest.Values) { _ = m.FireSpawned(ctx) },
				"stderr-eof": func(machinetest.Values) { _ = m.FireStderrEOF(ctx) },
				"exit":       func(with machinetest.Values) { _ = m.FireExit(ctx, with.Int("code")) },
			}}
		},
	}
	startTime := time.Now()
	suite.Conformance(t)
	t.Logf("%.0f sequences a second, of %.1f steps on average", sequences/time.Since(startTime).Seconds(), steps/sequences)
}
