package verify_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/agent"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/verify"
)

func loadAgentSpec(t testing.TB) *spec.Spec {
	t.Helper()
	s, err := spec.Load("../../machine/agent/agent.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func assertNoErrors(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Error(err)
	}
}

func newAgent(trace machine.Observer, id string) *agent.Machine {
	return agent.New(agent.NopHooks{}, agent.WithObserver(trace), agent.WithID(id), agent.WithMaxRestarts(9),
		agent.WithLogger(slog.New(slog.DiscardHandler)))
}

func TestRunningAgents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var text bytes.Buffer
		var agents sync.WaitGroup
		trace, ctx := machine.JSONLines(&text), t.Context()
		for i := range 20 {
			agents.Go(func() {
				// first is stopped while draining, and second is restored from it and publishes the exit.
				first, second := newAgent(trace, fmt.Sprint(i)), newAgent(trace, fmt.Sprint(i, "b"))
				assertNoErrors(t, first.Start(ctx), first.FireSpawned(ctx), first.FireExit(ctx, 137))
				snapshot, err := first.Snapshot()
				first.Stop()
				_ = first.FireStderrEOF(ctx)
				assertNoErrors(t, err, second.Restore(ctx, snapshot))
				time.Sleep(time.Minute)
				assertNoErrors(t, second.FireSpawned(ctx), second.FireStderrEOF(ctx), second.FireExit(ctx, 0))
				_ = second.FireExit(ctx, 0)
			})
		}
		agents.Wait()
		expected := "ok, 200 of 40 [property \"exit handling is bounded\" is pending: `publish` has not occurred in 20 instances, such as \"0\"]"
		if actual := formatVerifyResult(loadAgentSpec(t), &text); actual != expected {
			t.Errorf("actual   %s\nexpected %s", actual, expected)
		}
	})
}

func TestExitBeforeSpawnedIsRefusedFact(t *testing.T) {
	var text bytes.Buffer
	m := newAgent(machine.JSONLines(&text), "")
	assertNoErrors(t, m.Start(t.Context()))
	_ = m.FireExit(t.Context(), 1)
	if actual := formatVerifyResult(loadAgentSpec(t), &text); !strings.HasPrefix(actual, "fact-refused, line 2") {
		t.Error(actual)
	}
}

// A roundReader yields formatRound(1), formatRound(2) and so on, and fails at the first empty string.
type roundReader struct {
	formatRound func(n int) string
	n           int
	pending     strings.Reader
}

var errNoMoreRounds = errors.New("no more rounds")

func (r *roundReader) Read(p []byte) (int, error) {
	if r.pending.Len() == 0 {
		r.n++
		if r.pending.Reset(r.formatRound(r.n)); r.pending.Len() == 0 {
			return 0, errNoMoreRounds
		}
	}
	return r.pending.Read(p)
}

func TestMemoryIsConstant(t *testing.T) {
	const early, last = 5_000, 30_000
	heap := map[int]int{}
	_, err := verify.Trace(parseJobSpec(t), &roundReader{formatRound: func(n int) string {
		if n == early || n == last {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heap[n] = int(stats.HeapAlloc)
		}
		// One instance stays active, one is replaced with a pending obligation, and one terminates.
		switch n {
		case 1:
			return buildJobTrace("start")
		case last:
			return ""
		}
		return buildJobTrace(fmt.Sprintf("ask answer start@x ask@x start@%d quit@%[1]d ended@%[1]d", n))
	}})
	if growth := heap[last] - heap[early]; !errors.Is(err, errNoMoreRounds) || growth > 4*(last-early) {
		t.Errorf("the heap grew by %d bytes in %d rounds, which ended with %v", growth, last-early, err)
	}
}

// BenchmarkTrace verifies short-lived agents, 100 at a time, with `time` and `id` on each line.
func BenchmarkTrace(b *testing.B) {
	var text bytes.Buffer
	trace, ctx := machine.JSONLines(&text), b.Context()
	for batch := range 200 {
		var agents []*agent.Machine
		for i := range 100 {
			agents = append(agents, newAgent(trace, fmt.Sprintf("agent-%d-%d", batch, i)))
		}
		for _, step := range []func(*agent.Machine) error{
			func(m *agent.Machine) error { return m.Start(ctx) },
			func(m *agent.Machine) error { return m.FireSpawned(ctx) },
			func(m *agent.Machine) error { return m.FireStop(ctx) },
			func(m *agent.Machine) error { return m.FireStderrEOF(ctx) },
			func(m *agent.Machine) error { return m.FireExit(ctx, 143) },
		} {
			for _, m := range agents {
				assertNoErrors(b, step(m))
			}
		}
	}
	s, lines := loadAgentSpec(b), 0
	b.SetBytes(int64(text.Len()))
	b.ReportAllocs()
	for b.Loop() {
		summary, err := verify.Trace(s, bytes.NewReader(text.Bytes()))
		assertNoErrors(b, err)
		lines += summary.Steps
	}
	b.ReportMetric(float64(lines)/b.Elapsed().Seconds(), "lines/s")
}
