//go:build linux

package growth

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ordain-go/ordain/gen"
	"github.com/ordain-go/ordain/gen/diagram"
	"github.com/ordain-go/ordain/gen/view"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/segment"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
	"github.com/ordain-go/ordain/spec/sim"
	"github.com/ordain-go/ordain/spec/verify"
	"github.com/ordain-go/ordain/test/bench/cycle"
	"github.com/ordain-go/ordain/transport"
)

func parseSpec(b *testing.B, text string) *spec.Spec {
	s, err := spec.Parse("pipeline.yaml", []byte(text))
	requireNoError(b, err)
	return s
}

func benchmarkOp(b *testing.B, op func() error) {
	for b.ReportAllocs(); b.Loop(); {
		requireNoError(b, op())
	}
}

func discardValue[T any](_ T, err error) error { return err }

func BenchmarkGrowthWithSpec(b *testing.B) {
	measureGrowth(b, "parse", 10, func(b *testing.B, stages int) {
		text := []byte(buildPipelineSpec(stages))
		benchmarkOp(b, func() error { return discardValue(spec.Parse("pipeline.yaml", text)) })
	})
	measureOp := func(name string, op func(*spec.Spec) error) {
		measureGrowth(b, name, 10, func(b *testing.B, stages int) {
			s := parseSpec(b, buildPipelineSpec(stages))
			benchmarkOp(b, func() error { return op(s) })
		})
	}
	measureOp("check", func(s *spec.Spec) error { return discardValue(check.Spec(b.Context(), s, check.Options{})) })
	measureOp("gen", func(s *spec.Spec) error { return discardValue(gen.Source(s, gen.Options{})) })
	measureOp("mermaid", func(s *spec.Spec) error { return discardValue(io.Discard.Write(diagram.Mermaid(s, diagram.Options{}))) })
	measureOp("dot", func(s *spec.Spec) error { return discardValue(io.Discard.Write(diagram.DOT(s, diagram.Options{}))) })
}

func runSimulation(s *spec.Spec, steps int, record func(machine.Step) error) error {
	m, lines := sim.New(s), sim.NewScript(buildSimScript(steps))
	step, err := m.Start(nil)
	for err == nil {
		if err = record(step); err == nil {
			step, err = lines.Next()
		}
		if err == nil {
			step, err = m.Send(step.Event, step.With)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func BenchmarkGrowthWithTrace(b *testing.B) {
	s := parseSpec(b, buildPipelineSpec(tracedStages))
	measureGrowth(b, "sim", 5000, func(b *testing.B, steps int) {
		benchmarkOp(b, func() error { return runSimulation(s, steps, func(machine.Step) error { return nil }) })
	})
	measureOp := func(name string, op func(trace io.Reader) error) {
		measureGrowth(b, name, 5000, func(b *testing.B, steps int) {
			var trace bytes.Buffer
			encoder := jsontext.NewEncoder(&trace)
			requireNoError(b, runSimulation(s, steps, func(step machine.Step) error { return json.MarshalEncode(encoder, step) }))
			benchmarkOp(b, func() error { return op(bytes.NewReader(trace.Bytes())) })
		})
	}
	measureOp("verify", func(trace io.Reader) error { return discardValue(verify.Trace(s, trace)) })
	measureOp("view", func(trace io.Reader) error {
		page, err := view.New(b.Context(), s)
		if err != nil {
			return err
		}
		return errors.Join(page.SetTrace("trace", trace), discardValue(page.RenderHTML()))
	})
}

type nopHooks struct{}

func (nopHooks) Spawn(context.Context)        {}
func (nopHooks) Publish(context.Context, int) {}

func BenchmarkGrowthWithLoad(b *testing.B) {
	ctx := b.Context()
	// Each goroutine fires 1,000 events at one instance.
	measureGrowth(b, "contenders", 2, func(b *testing.B, goroutines int) {
		m := cycle.New(nopHooks{})
		requireNoError(b, m.Start(ctx))
		defer m.Stop()
		benchmarkOp(b, func() error {
			var group sync.WaitGroup
			for range goroutines {
				group.Go(func() {
					for range 500 {
						_, _ = m.FirePause(ctx), m.FireResume(ctx) // one is refused if another goroutine's came first
					}
				})
			}
			group.Wait()
			return m.Err()
		})
	})
	// All the instances have a timer armed at once, and are then stopped.
	measureGrowth(b, "armed-instances", 1000, func(b *testing.B, count int) {
		instances := make([]*cycle.Machine, count)
		benchmarkOp(b, func() error {
			for i := range instances {
				instances[i] = cycle.New(nopHooks{}, cycle.WithIdle(time.Hour))
				requireNoError(b, errors.Join(instances[i].Start(ctx), instances[i].FirePause(ctx)))
			}
			for _, m := range instances {
				m.Stop()
			}
			return nil
		})
	})
	measureGrowth(b, "live-children", 10, func(b *testing.B, count int) {
		children := make([]*transport.Process, count)
		benchmarkOp(b, func() (err error) {
			for i := range children {
				children[i], err = transport.Spawn(ctx, exec.Command("cat"))
				requireNoError(b, err)
			}
			for _, child := range children {
				requireNoError(b, child.Close())
			}
			return nil
		})
	})
	measureGrowth(b, "tracked-segments", 10, func(b *testing.B, segments int) {
		benchmarkOp(b, func() error {
			report, err := segment.Run(exec.Command("bash", "-c", strings.Repeat("echo a; ", segments)), nil)
			if err == nil && report.Untracked != "" {
				return errors.New(report.Untracked)
			}
			return err
		})
	})
}
