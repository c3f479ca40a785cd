package scxml

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

var documentCount = flag.Int("documents", 2000, "the number of random documents in the differential test")

var hostEvents = []string{"a", "a.x", "a.y", "b", "c"}

// TestImportMatchesReference checks that each random document is refused, or
// runs in the interpreter as it does under SCXML's own algorithm.
func TestImportMatchesReference(t *testing.T) {
	counts := map[string]int{}
	features := []string{"parallel:", "history:", "reenter:", "on-done:", "after:", "always:", "raise done-state", "event.complete", "event.holds", "u: ", "to: ["}
	for seed := range uint64(*documentCount) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		root := g.drawDocument()
		result, err := Import("f", strings.NewReader(g.text.String()), hostEvents)
		if err != nil {
			continue
		}
		counts["imported"]++
		for _, feature := range features {
			if strings.Contains(string(result.YAML), feature) {
				counts[feature]++
			}
		}
		stepCount, err := compareRuns(g, root, result)
		if counts["steps"] += stepCount; err != nil {
			t.Fatalf("seed %d: %v\n%s\n%s", seed, err, g.text.String(), result.YAML)
		}
	}
	t.Log(counts)
	for _, feature := range features {
		if counts[feature] == 0 {
			t.Errorf("no imported spec has %q", feature)
		}
	}
}

// compareRuns gives random inputs to both machines, until they end or do not become stable.
func compareRuns(g *generator, root *referenceState, result *Result) (stepCount int, err error) {
	reference := &referenceMachine{
		states: g.states, active: map[*referenceState]bool{}, history: map[*referenceState][]*referenceState{}, values: map[string]int{"x": 0, "y": 1, "f": 0},
	}
	reference.enterStates([]*referenceTransition{root.initial})
	m := sim.New(result.Spec)
	var inputs []string
	for len(inputs) < 25 && reference.runMacrostep() {
		if inputs == nil {
			_, err = m.Start(nil)
		} else {
			_, err = m.Send(inputs[len(inputs)-1], nil)
		}
		if err != nil {
			return 0, err
		}
		if expected, actual := formatReference(reference), formatInterpreter(m, reference); expected != actual || reference.hasReadUndefined {
			return 0, fmt.Errorf("after %v: %s, expected %s; read of an undefined variable: %t", inputs, actual, expected, reference.hasReadUndefined)
		}
		if reference.hasEnded {
			break
		}
		name := g.drawItem(hostEvents...)
		input := result.EventNames[name]
		if len(reference.delayed) > 0 && g.hasChance(30) {
			sent := g.drawItem(reference.delayed...)
			reference.delayed = slices.DeleteFunc(reference.delayed, func(e delayedEvent) bool { return e == sent })
			timers := result.Spec.Timers
			name, input = sent.name, timers[slices.IndexFunc(timers, func(timer *spec.Event) bool { return timer.Duration == sent.delay })].Name
		}
		inputs = append(inputs, input)
		reference.runMicrostep(reference.selectTransitions(name))
	}
	return len(inputs), nil
}

func formatReference(m *referenceMachine) string {
	var leaves []string
	for _, s := range m.listActive(isAtomic) {
		leaves = append(leaves, s.id)
	}
	var delays []time.Duration
	for _, e := range m.delayed {
		delays = append(delays, e.delay)
	}
	slices.Sort(leaves)
	slices.Sort(delays)
	return fmt.Sprint(leaves, m.values, delays)
}

// formatInterpreter has only the variables that are defined in reference.
func formatInterpreter(m *sim.Machine, reference *referenceMachine) string {
	values := map[string]int{}
	for _, v := range m.GetSpec().Vars {
		if _, isDefined := reference.values[v.Name]; isDefined {
			values[v.Name] = m.GetValue(v)
		}
	}
	var delays []time.Duration
	for _, timer := range m.GetSpec().Timers {
		if m.IsArmed(timer) {
			delays = append(delays, timer.Duration)
		}
	}
	slices.Sort(delays)
	return fmt.Sprint(listActiveLeaves(m), values, delays)
}
