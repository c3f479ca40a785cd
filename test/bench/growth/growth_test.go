//go:build linux

package growth

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
)

// measureGrowth runs job at three sizes. The "growth" metric is the time per unit of work
// divided by that at the previous size, so the target is 1 or less.
func measureGrowth(b *testing.B, name string, minSize int, job func(b *testing.B, size int)) {
	measureGrowthAt(b, name, []int{minSize, 10 * minSize, 100 * minSize}, job)
}

func measureGrowthAt(b *testing.B, name string, sizes []int, job func(b *testing.B, size int)) {
	var previousCost float64
	for _, size := range sizes {
		var cost float64
		b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
			job(b, size)
			if cost = float64(b.Elapsed()) / float64(b.N*size); previousCost > 0 {
				b.ReportMetric(cost/previousCost, "growth")
			}
		})
		previousCost = cost
	}
}

func requireNoError(b *testing.B, err error) {
	if err != nil {
		b.Fatal(err)
	}
}

// buildPipelineSpec returns a spec whose every stage has three states, an event, a timer and an action.
func buildPipelineSpec(stages int) string {
	var text strings.Builder
	writeSection := func(heading, format string) {
		text.WriteString(heading)
		for i := range stages {
			text.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "^", fmt.Sprint((i+1)%stages)).Replace(format))
		}
	}
	text.WriteString("machine: pipeline\nvars:\n  tries: 0..2\n")
	writeSection("timers:\n", "  pause-#: 1s\n")
	writeSection("events:\n  quit:\n  fail:\n", "  pass-#: {with: {clean: bool}}\n")
	writeSection("actions:\n  give-up:\n", "  run-#:\n")
	writeSection("on:\n  quit: over\ninitial: stage-0\nstates:\n  over: {final: true}\n", `  stage-#:
    doc: Stage number "#" of the work.
    initial: working-#
    exit: tries = 0
    states:
      working-#:
        entry: run-#
        on:
          pass-#: [{if: event.clean, to: stage-^}, waiting-#]
          fail: [{if: tries < 2, do: tries = tries + 1, to: waiting-#}, {do: give-up, to: over}]
      waiting-#:
        after: {pause-#: working-#}
`)
	return text.String() + `properties:
  it gives up once: give-up at most once
  only after a failure: fail before give-up
  stages keep their order: run-0 before run-1
  a quit ends it: quit leads to enter over
`
}

// tracedStages is the size of the spec that traces run through.
const tracedStages = 10

// buildSimScript returns a sim script with the given step count, which cycles through the stages.
func buildSimScript(steps int) io.Reader {
	var round []byte
	for stage := range tracedStages {
		round = fmt.Appendf(round, "fail\npause-%d\npass-%[1]d clean=false\npause-%[1]d\npass-%[1]d clean=true\n", stage)
	}
	rounds := make([]io.Reader, steps/bytes.Count(round, []byte("\n")))
	for i := range rounds {
		rounds[i] = bytes.NewReader(round)
	}
	return io.MultiReader(rounds...)
}
