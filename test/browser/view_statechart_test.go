package browser

import (
	"strings"
	"testing"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// simulateTrace returns the trace of a start followed by inputs. An input is an event's
// name and then, optionally, a space and the name of a guard that answers true.
func simulateTrace(t *testing.T, specPath string, inputs ...string) string {
	t.Helper()
	s, err := spec.Load(specPath)
	if err != nil {
		t.Fatal(err)
	}
	model := sim.New(s)
	var trace []byte
	for _, input := range append([]string{""}, inputs...) {
		event, guard, hasAnswer := strings.Cut(input, " ")
		step := machine.Step{Event: event}
		if hasAnswer {
			step.Guards = []machine.Answer{{Guard: guard, Value: true}}
		}
		if step, err = model.Apply(step); err != nil {
			t.Fatal(err)
		}
		trace = step.AppendLine(trace)
	}
	return string(trace)
}

func TestViewShowsRegionsTasksAndGuards(t *testing.T) {
	v := newViewer(t)
	v.showSpec(podSpecPath, simulateTrace(t, podSpecPath,
		"pull-succeeded", "readiness-period", "liveness-period", "check-liveness-failed", "evicted may-restart"))
	v.assertStep(0, "pending")
	v.assertTexts("#step-tasks li", "pull started")

	v.pressKeys("j")
	v.assertStep(1, "unready", "waiting")
	v.assertTexts(".cluster.active > text:first-of-type", "running", "readiness", "liveness")
	v.assertTexts("#steps-1 span:last-child", "unready, waiting")
	v.assertTexts("#step-state li", "running › readiness › unready", "running › liveness › waiting")
	v.assertTexts("#step-tasks li", "pull succeeded", "check-readiness started")
	v.assertTexts("#step-armed li", "readiness-period default 5s", "liveness-period default 10s")
	v.assertTexts("#step-guards", "none")
	v.assertTexts("[role=status]", "Step 1: pull-succeeded, now in unready, waiting.")

	v.pressKeys("j")
	v.assertTexts("#step-tasks li", "check-readiness cancelled, started")

	v.pressKeys("jj")
	v.assertStep(4, "unready", "waiting")
	v.assertTexts(".node.exited > text:first-of-type", "probing")
	v.assertTexts("#step-tasks li", "check-readiness running", "check-liveness failed")

	v.pressKeys("j")
	v.assertStep(5, "backing-off")
	v.assertTexts("#step-guards li", "may-restart true")
	v.assertTexts("#step-tasks li", "check-readiness cancelled")
	v.assertTrue(`document.querySelectorAll(".node.exited").length === 2`)
}

func TestViewShowsForksHistoryAndCompletion(t *testing.T) {
	v := newViewer(t)
	v.showSpec(transferSpecPath, simulateTrace(t, transferSpecPath, "skip", "pause", "resume", "hashed"))
	v.pressKeys("j")
	v.assertStep(1, "uploaded", "hashing")
	v.assertTrue(`document.querySelectorAll(".fork.taken").length === 1 && document.querySelectorAll(".branch.taken").length === 2`)

	v.pressKeys("jj")
	v.assertStep(3, "uploaded", "hashing")
	v.assertTexts(".history.taken", "H*")
	v.assertTexts(".fork.taken")

	v.pressKeys("j")
	v.assertStep(4, "progress", "comparison")
	v.assertTexts("#step-transitions code", "hashed in hashing -> digested", "on-done in copying -> verifying")
	v.assertTrue(`document.querySelectorAll(".edge.taken").length === 2`)
	v.assertAnyContains(".node.exited", "digested")
	v.assertTexts("#step-armed li", "tick repeats, default 48h0m0s")
}

func TestViewShowsMismatchInOneRegion(t *testing.T) {
	v := newViewer(t)
	v.showSpec(transferSpecPath, strings.Replace(simulateTrace(t, transferSpecPath, "start"), `"reading"`, `"hashing"`, 1))
	v.assertStep(1, "sending", "reading")
	v.assertTexts("#steps .row.failure span", "✕1", "start", "", "sending, hashing")
}
