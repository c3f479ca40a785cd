package bench

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/test/bench/cycle"
	"github.com/ordain-go/ordain/test/bench/cycle/switched"
)

const eventsPerRound = 5

type countingHooks struct {
	spawns, codes int
	_             [48]byte // keeps parallel instances off each other's cache line
}

func (c *countingHooks) Spawn(context.Context)               { c.spawns++ }
func (c *countingHooks) Publish(_ context.Context, code int) { c.codes += code }

func newStatelessRound(hooks *countingHooks) round { return newManualStateless(hooks).runRound }

func newLooplabRound(hooks *countingHooks) round { return newLooplab(hooks).runRound }

// generatedMachine is the API that the two engines share.
type generatedMachine interface {
	Start(context.Context) error
	FireSpawned(context.Context) error
	FireExit(context.Context, int) error
	FireStderrEOF(context.Context) error
	FireRestart(context.Context) error
	FireRetry(context.Context) error
	FirePause(context.Context) error
	FireResume(context.Context) error
}

func startGenerated(m generatedMachine) round {
	if err := m.Start(context.Background()); err != nil {
		panic(err)
	}
	return func(ctx context.Context) error {
		return errors.Join(m.FireSpawned(ctx), m.FireExit(ctx, 1), m.FireStderrEOF(ctx), m.FireRestart(ctx), m.FireRetry(ctx))
	}
}

func newDefaultRound(hooks *countingHooks) round { return startGenerated(cycle.New(hooks)) }

func newSwitchRound(hooks *countingHooks) round { return startGenerated(switched.New(hooks)) }

// newCoreRound calls the pure step function, and then the hooks of its effects.
func newCoreRound(hooks *countingHooks) round {
	var c switched.Core
	var buffer switched.Buffer
	now := time.Now()
	if _, err := c.Start(&buffer, now); err != nil {
		panic(err)
	}
	return func(ctx context.Context) error {
		apply := func(effects []switched.Effect, err error) error {
			for i := range effects {
				effects[i].CallHook(ctx, hooks)
			}
			return err
		}
		return errors.Join(apply(c.FireSpawned(&buffer, now)), apply(c.FireExit(&buffer, now, 1)), apply(c.FireStderrEOF(&buffer, now)),
			apply(c.FireRestart(&buffer, now)), apply(c.FireRetry(&buffer, now)))
	}
}

func newTracedRound(hooks *countingHooks) round {
	return startGenerated(cycle.New(hooks, cycle.WithObserver(machine.JSONLines(io.Discard))))
}

func TestEachImplementationCallsTheSameHooks(t *testing.T) {
	for i, start := range []func(*countingHooks) round{newStatelessRound, newLooplabRound, newDefaultRound, newSwitchRound, newCoreRound, newTracedRound} {
		var hooks countingHooks
		run := start(&hooks)
		hooks.spawns = 0 // only ours enters the first state
		if err := errors.Join(run(t.Context()), run(t.Context())); err != nil || hooks.spawns != 2 || hooks.codes != 2 {
			t.Errorf("implementation %d: two rounds gave %d spawns, codes adding to %d, and error %v", i, hooks.spawns, hooks.codes, err)
		}
	}
}

func compareRounds(b *testing.B, measure func(*testing.B, func(*countingHooks) round)) {
	newBenchmark := func(start func(*countingHooks) round) func(*testing.B) {
		return func(b *testing.B) {
			measure(b, start)
			b.ReportMetric(getNsPerOp(b)/eventsPerRound, "ns/event")
		}
	}
	r := comparison{b: b}
	r.runPeer("stateless", newBenchmark(newStatelessRound))
	r.runPeer("looplab", newBenchmark(newLooplabRound))
	r.runPeer("stateless-floor", newBenchmark(newStatelessFloorRound))
	r.runOrdain("default", 0, newBenchmark(newDefaultRound))
	r.runOrdain("switch", 10, newBenchmark(newSwitchRound))
	r.runOrdain("core", 25, newBenchmark(newCoreRound))
	r.runOrdain("traced", 0, newBenchmark(newTracedRound))
}

func BenchmarkFire(b *testing.B) {
	compareRounds(b, func(b *testing.B, start func(*countingHooks) round) {
		run, ctx := start(new(countingHooks)), context.Background()
		for b.Loop() {
			requireNoError(b, run(ctx))
		}
	})
}

// The default engine's target is a multiple of the least that stateless itself can cost.
func BenchmarkFireOverFloor(b *testing.B) {
	compareCost(b, 1.15, "floor", newStatelessFloorRound(nil), newDefaultRound(new(countingHooks)))
}

// All goroutines drive one instance, so some events are refused.
func BenchmarkFireContended(b *testing.B) {
	m, ctx := switched.New(nil), context.Background()
	requireNoError(b, m.Start(ctx))
	b.ReportAllocs()
	b.SetParallelism(4)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			_, _ = m.FirePause(ctx), m.FireResume(ctx)
		}
	})
	b.ReportMetric(getNsPerOp(b)/2, "ns/event")
}

// A regular file is written by the step's goroutine, and any other writer by another.
func BenchmarkFireTraced(b *testing.B) {
	file, err := os.Create(filepath.Join(b.TempDir(), "trace.jsonl"))
	requireNoError(b, err)
	defer file.Close()
	newBenchmark := func(writer io.Writer) func(*testing.B) {
		return func(b *testing.B) {
			run := startGenerated(switched.New(nil, switched.WithObserver(machine.JSONLines(writer))))
			benchmarkRound(b, run, eventsPerRound)
		}
	}
	b.Run("file", newBenchmark(file))
	b.Run("other-writer", newBenchmark(io.MultiWriter(file)))
}

// Each core drives an instance of its own.
func BenchmarkFireParallel(b *testing.B) {
	compareRounds(b, func(b *testing.B, start func(*countingHooks) round) {
		b.RunParallel(func(pb *testing.PB) {
			run, ctx := start(new(countingHooks)), context.Background()
			for pb.Next() {
				if err := run(ctx); err != nil {
					b.Error(err)
				}
			}
		})
	})
}

func BenchmarkNew(b *testing.B) {
	hooks := new(countingHooks)
	newBenchmark := func(build func()) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				build()
			}
		}
	}
	r := comparison{b: b}
	r.runPeer("stateless", newBenchmark(func() { newManualStateless(hooks) }))
	r.runPeer("looplab", newBenchmark(func() { newLooplab(hooks) }))
	r.runOrdain("default", 30, newBenchmark(func() { cycle.New(hooks) }))
	r.runOrdain("switch", 30, newBenchmark(func() { switched.New(hooks) }))
}

// One event arms a timer and the next cancels it. Neither peer has timers.
func BenchmarkTimer(b *testing.B) {
	newBenchmark := func(build func(*countingHooks) generatedMachine) func(*testing.B) {
		return func(b *testing.B) {
			m, ctx := build(new(countingHooks)), context.Background()
			requireNoError(b, m.Start(ctx))
			for b.Loop() {
				requireNoError(b, errors.Join(m.FirePause(ctx), m.FireResume(ctx)))
			}
			b.ReportMetric(getNsPerOp(b)/2, "ns/event")
		}
	}
	r := comparison{b: b}
	r.runOrdain("default", 0, newBenchmark(func(hooks *countingHooks) generatedMachine { return cycle.New(hooks) }))
	r.runOrdain("switch", 0, newBenchmark(func(hooks *countingHooks) generatedMachine { return switched.New(hooks) }))
}
