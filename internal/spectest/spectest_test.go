package spectest_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

const sampleCount = 300

func TestEveryTextParses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := spectest.GenerateText().Draw(t, "text")
		if _, err := spec.Parse("random.yaml", []byte(text)); err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
	})
}

func TestMostMachinesAcceptInputsAndVisitStates(t *testing.T) {
	var sent, accepted, outOfRange, leaves, visited, rangeErrors, loopErrors int
	for seed := range sampleCount {
		s := spectest.GenerateSpec().Example(seed)
		m := sim.New(s)
		if _, err := m.Start(spectest.GenerateParams(s).Example(seed)); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		seen := map[*spec.State]bool{}
		recordLeaves := func() {
			for _, leaf := range m.GetActiveStates() {
				seen[leaf] = true
			}
		}
		recordLeaves()
		for _, input := range rapid.SliceOfN(spectest.GenerateInput(s), 40, 40).Example(seed) {
			step, err := m.Apply(input)
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			sent++
			recordLeaves()
			if !step.Refused {
				accepted++
			} else if step.Reason == machine.OutOfRange {
				outOfRange++
			}
		}
		leaves, visited = leaves+len(s.ListLeaves()), visited+len(seen)
		if errors.Is(m.Err(), machine.ErrLoop) {
			loopErrors++
		} else if m.Err() != nil {
			rangeErrors++
		}
	}
	for _, ratio := range []struct {
		name                 string
		count, total, lo, hi int
	}{
		{"inputs accepted", accepted, sent, 40, 90},
		{"inputs out of range", outOfRange, sent, 1, 10},
		{"leaves visited", visited, leaves, 55, 100},
		{"runs with a range error", rangeErrors, sampleCount, 1, 20},
		{"runs that loop", loopErrors, sampleCount, 1, 25},
	} {
		percent := 100 * ratio.count / ratio.total
		t.Logf("%s: %d%%", ratio.name, percent)
		if percent < ratio.lo || percent > ratio.hi {
			t.Errorf("%s: expected %d%% to %d%%", ratio.name, ratio.lo, ratio.hi)
		}
	}
}

func TestSpecsCoverTheLanguage(t *testing.T) {
	seen := map[string]bool{}
	recordFeature := func(generated bool, feature ...any) {
		name := fmt.Sprintln(feature...)
		seen[name] = seen[name] || generated
	}
	for seed := range sampleCount {
		s := spectest.GenerateSpec().Example(seed)
		for _, d := range s.Decls {
			for kind := spec.BoolKind; kind <= spec.OpaqueKind; kind++ {
				recordFeature(d.Type.Kind == kind, d.Role, "of kind", kind)
			}
			recordFeature(d.Check != nil, d.Role, "with check")
			recordFeature(d.Default < 0, d.Role, "with a negative default")
		}
		for _, e := range s.Events {
			recordFeature(!e.Arrives.IsTrue(), "arrives")
			recordFeature(!e.Fair.IsTrue(), "fair")
			recordFeature(!e.Check.IsTrue(), "check")
		}
		for _, state := range s.States {
			recordFeature(state.IsTerminal(), "final")
			recordFeature(state.Parent != s.Root && !state.IsLeaf(), "three levels")
			recordFeature(len(state.Entry) > 0 && len(state.Exit) > 0, "entry and exit")
			recordFeature(len(state.Timers) > 0 && !state.IsLeaf(), "a parent's timer")
		}
		for _, rule := range s.Rules {
			recordFeature(rule.State == s.Root, "top-level on")
			recordFeature(rule.Event == nil, "always")
			recordFeature(!rule.HasEffect(), "ignore")
			recordFeature(slices.Contains(rule.To, rule.State), "self-transition")
		}
		for name, isUsed := range detectStatechartFeatures(s) {
			recordFeature(isUsed, name)
		}
		for _, p := range s.Properties {
			for form := spec.Always; form <= spec.LeadsTo; form++ {
				recordFeature(p.Form == form, "form", form)
			}
			recordFeature(p.Reset != nil, "per")
			recordFeature(len(p.Within) > 1, "within a sum")
			recordFeature(p.A != nil && len(p.A.Any) > 1 && p.A.While != nil, "or with while")
		}
	}
	for feature, generated := range seen {
		if !generated {
			t.Errorf("never generated: %s", feature)
		}
	}
}
