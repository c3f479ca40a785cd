package check_test

import (
	"slices"
	"testing"

	"github.com/ordain-go/ordain/spec/check"
)

const raisingSpecHeader = "machine: m\nvars: {n: 0..40}\nevents: {go: , a: {internal: true}, b: {internal: true}}\nguards: {g: , h: }\ninitial: idle\n"

// These steps never return to a state with the same queue, and have a different sequence of answers for each length.
func TestLoopsThatGrowTheQueueAreReported(t *testing.T) {
	for name, states := range map[string]string{
		"always raises":        "states: {idle: {always: {if: g, do: raise a}, on: {a: {if: h}}}}",
		"an event doubles":     "states: {idle: {on: {go: {do: raise a}, a: {if: g, do: raise a; raise a}}}}",
		"two events alternate": "states: {idle: {on: {go: {do: raise a}, a: {if: g or h, do: raise b; raise b}, b: {if: h, do: raise a}}}}",
	} {
		t.Run(name, func(t *testing.T) { assertLoopIsReported(t, raisingSpecHeader+states) })
	}
}

func TestLoopsThatNeedAlternatingAnswersReplay(t *testing.T) {
	for name, states := range map[string]string{
		"one guard":  "states: {idle: {on: {go: x}}, x: {always: {if: g, to: y}}, y: {always: {if: not g, to: x}}}",
		"two guards": "states: {idle: {on: {go: {if: h, to: x}}}, x: {always: {if: g and not h, to: y}}, y: {always: {if: not g, to: z}}, z: {always: {if: h, to: x}}}",
	} {
		t.Run(name, func(t *testing.T) { assertLoopIsReported(t, raisingSpecHeader+states) })
	}
}

// The guard is called 17 times before the queue grows without a period, so every sequence of answers runs to the limit.
func TestAnswersBeforeAnOverrunAreNotAllTried(t *testing.T) {
	assertLoopIsReported(t, raisingSpecHeader+`states:
  idle:
    always: [{if: n == 17, do: raise b, to: growing}, {if: g, do: n = n + 1}, {do: n = n + 1}]
  growing: {on: {a: {do: raise a; raise a}, b: {do: raise a; raise b}}}`)
}

func TestQueuesThatGrowAndThenDrainAreNotLoops(t *testing.T) {
	for name, states := range map[string]string{
		"each event raises others": "states: {idle: {on: {go: {do: raise a; raise a; raise a; raise a; raise a; raise a}, a: {do: raise b; raise b}, b: ignore}}}",
		"a counter ends it":        "states: {idle: {on: {go: {do: n = 0; raise a}, a: {if: n < 40, do: n = n + 1; raise a; raise a}}}}",
	} {
		t.Run(name, func(t *testing.T) {
			report := checkAgainstNaive(t, raisingSpecHeader+states)
			if slices.ContainsFunc(report.Failures, func(f check.Failure) bool { return f.Kind == check.Loop }) {
				t.Errorf("expected no loop:\n%s", report)
			}
		})
	}
}
