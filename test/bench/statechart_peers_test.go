package bench

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/felixgeelhaar/statekit"
)

// The chart of player.yaml, as each library's documentation would write it.

func newStatekitPlayer(hooks *renderCounter) round {
	builder := statekit.NewMachine[struct{}]("player").WithInitial("playback").
		WithAction("render", func(*struct{}, statekit.Event) { hooks.count++ })
	playback := builder.State("playback").Parallel()
	playback.On("open-menu").Target("last-page")
	playback.Region("video").WithInitial("paused").
		State("paused").On("play").Target("playing").EndState().
		State("playing").OnEntry("render").On("pause").Target("paused").EndState().
		EndRegion()
	playback.Region("audio").WithInitial("audible").
		State("audible").On("toggle-mute").Target("muted").EndState().
		State("muted").On("toggle-mute").Target("audible").EndState().
		EndRegion()
	menu := builder.State("menu").WithInitial("picture")
	menu.On("close-menu").Target("playback")
	menu.History("last-page").Shallow().Default("picture").End()
	menu.State("picture").On("next-page").Target("sound")
	menu.State("sound").OnEntry("render").On("next-page").Target("picture")
	chart, err := builder.Build()
	if err != nil {
		panic(err)
	}
	interpreter := statekit.NewInterpreter(chart)
	interpreter.Start()
	return func(context.Context) error {
		for _, event := range playerEvents {
			interpreter.Send(statekit.Event{Type: statekit.EventType(event)})
		}
		return nil
	}
}

const xstatePackage = "xstate@5.33.5"

//go:embed testdata/player.mjs
var xstatePlayer string

// startXStatePlayer starts Node.js, or skips the benchmark. The result runs roundCount rounds in it.
func startXStatePlayer(b *testing.B) func(b *testing.B, roundCount int) {
	directory := b.TempDir()
	if output, err := exec.CommandContext(b.Context(), "npm", "install", "--prefix", directory, "--ignore-scripts", xstatePackage).CombinedOutput(); err != nil {
		b.Skipf("npm could not install %s: %v\n%s", xstatePackage, err, output)
	}
	cmd := exec.CommandContext(b.Context(), "node", append([]string{"--input-type=module", "--eval", xstatePlayer}, playerEvents...)...)
	cmd.Dir, cmd.Stderr, cmd.Env = directory, os.Stderr, append(os.Environ(), "NODE_ENV=production")
	stdin, err := cmd.StdinPipe()
	requireNoError(b, err)
	stdout, err := cmd.StdoutPipe()
	requireNoError(b, err)
	requireNoError(b, cmd.Start())
	b.Cleanup(func() { _ = cmd.Wait() }) // the context has killed it
	return func(b *testing.B, roundCount int) {
		_, err := fmt.Fprintln(stdin, roundCount)
		requireNoError(b, err)
		var renderCount int
		if _, err := fmt.Fscanln(stdout, &renderCount); err != nil || renderCount != rendersPerRound*roundCount {
			b.Fatalf("%d rounds gave %d renders and error %v", roundCount, renderCount, err)
		}
	}
}
