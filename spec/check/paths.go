package check

import (
	"context"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// Paths holds example runs of a machine. Each begins with its start step.
type Paths struct {
	// Cover takes every reachable transition, from every atom it applies in, at least once.
	Cover [][]machine.Step
	// Witnesses has a shortest run for each `reachable` property that holds.
	Witnesses map[*spec.Property][]machine.Step
}

// FindPaths does the first search of [Spec], within the `check` keys, and fails in the same ways.
func FindPaths(ctx context.Context, s *spec.Spec, options Options) (*Paths, error) {
	p := compileProgram(analyzeSpec(s).newCheckScope())
	p.needsGraph = false
	g, err := exploreGraph(ctx, p, options.withDefaults())
	if err != nil {
		return nil, err
	}
	paths := &Paths{Witnesses: map[*spec.Property][]machine.Step{}}
	covered := map[*spec.Transition]bool{}
	// The longest runs are first, because they cover the transitions of many shorter ones.
	for _, f := range slices.Backward(g.findings) {
		switch {
		case f.property != nil && f.property.Form == spec.Reachable:
			paths.Witnesses[f.property] = g.replayInputs(g.findInputsTo(f)).trace
		case f.kind == firstUse && !covered[f.transition]:
			r := g.replayInputs(g.findInputsTo(f))
			if r.trace[len(r.trace)-1].Error != "" {
				continue
			}
			paths.Cover = append(paths.Cover, r.trace)
			for _, t := range r.taken {
				covered[t] = true
			}
		}
	}
	slices.Reverse(paths.Cover)
	return paths, nil
}
