package bench

import (
	"context"
	"errors"
	"testing"

	"github.com/ordain-go/ordain/test/bench/grid"
	gridswitched "github.com/ordain-go/ordain/test/bench/grid/switched"
	"github.com/ordain-go/ordain/test/bench/player"
	playerswitched "github.com/ordain-go/ordain/test/bench/player/switched"
	"github.com/ordain-go/ordain/test/bench/ring"
	ringswitched "github.com/ordain-go/ordain/test/bench/ring/switched"
)

// An event that moves one of twelve regions, beside the same event in a flat machine.
func BenchmarkRegion(b *testing.B) {
	b.Run("default", func(b *testing.B) {
		flat, parallel := ring.New(nil), grid.New(nil)
		requireNoError(b, errors.Join(flat.Start(b.Context()), parallel.Start(b.Context())))
		compareCost(b, 2, "flat", flat.FireAdvance, parallel.FireAdvanceG)
	})
	b.Run("switch", func(b *testing.B) {
		flat, parallel := ringswitched.New(nil), gridswitched.New(nil)
		requireNoError(b, errors.Join(flat.Start(b.Context()), parallel.Start(b.Context())))
		compareCost(b, 2, "flat", flat.FireAdvance, parallel.FireAdvanceG)
	})
}

// playerEvents is one round of player.yaml.
var playerEvents = []string{"play", "toggle-mute", "pause", "toggle-mute", "open-menu", "next-page", "close-menu"}

type renderCounter struct{ count int }

func (c *renderCounter) Render(context.Context) { c.count++ }

type generatedPlayer interface {
	Start(context.Context) error
	FirePlay(context.Context) error
	FirePause(context.Context) error
	FireToggleMute(context.Context) error
	FireOpenMenu(context.Context) error
	FireNextPage(context.Context) error
	FireCloseMenu(context.Context) error
}

func startPlayer(m generatedPlayer) round {
	if err := m.Start(context.Background()); err != nil {
		panic(err)
	}
	return func(ctx context.Context) error {
		return errors.Join(m.FirePlay(ctx), m.FireToggleMute(ctx), m.FirePause(ctx), m.FireToggleMute(ctx),
			m.FireOpenMenu(ctx), m.FireNextPage(ctx), m.FireCloseMenu(ctx))
	}
}

func newDefaultPlayer(hooks *renderCounter) round { return startPlayer(player.New(hooks)) }

func newSwitchPlayer(hooks *renderCounter) round { return startPlayer(playerswitched.New(hooks)) }

// Each round renders for playing and for sound: odd rounds turn to that page, and even rounds resume it.
const rendersPerRound = 2

func TestEachPlayerCallsTheSameHooks(t *testing.T) {
	for name, start := range map[string]func(*renderCounter) round{"statekit": newStatekitPlayer, "default": newDefaultPlayer, "switch": newSwitchPlayer} {
		var hooks renderCounter
		run := start(&hooks)
		if err := errors.Join(run(t.Context()), run(t.Context())); err != nil || hooks.count != 2*rendersPerRound {
			t.Errorf("%s: two rounds gave %d renders and error %v, expected %d", name, hooks.count, err, 2*rendersPerRound)
		}
	}
}

func newPlayerBenchmark(start func(*renderCounter) round) func(*testing.B) {
	return func(b *testing.B) { benchmarkRound(b, start(new(renderCounter)), len(playerEvents)) }
}

func BenchmarkStatechart(b *testing.B) {
	r := comparison{b: b}
	r.runPeer("statekit", newPlayerBenchmark(newStatekitPlayer))
	r.runOrdain("default", 0, newPlayerBenchmark(newDefaultPlayer))
	r.runOrdain("switch", 10, newPlayerBenchmark(newSwitchPlayer))
}

func BenchmarkStatechartXState(b *testing.B) {
	runRounds := startXStatePlayer(b)
	runRounds(b, 20_000) // for the JIT compiler
	r := comparison{b: b}
	r.runPeer("xstate", func(b *testing.B) {
		runRounds(b, b.N)
		b.ReportMetric(getNsPerOp(b)/float64(len(playerEvents)), "ns/event")
	})
	r.runOrdain("switch", 50, newPlayerBenchmark(newSwitchPlayer))
}
