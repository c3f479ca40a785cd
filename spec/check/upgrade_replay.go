package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// An UpgradePoint is a step of a counterexample that restores the instance under another version.
// That step is a restored start line, with an Error if the instance is refused.
type UpgradePoint struct {
	// Step is the index in [Failure.Trace].
	Step     int
	From, To *spec.Spec
}

// replayInputs runs the inputs of a path through the model on the specs themselves.
func (c *composition) replayInputs(inputs []machine.Step, properties []*spec.Property) (r replay) {
	newPlayer := func(v *version) *player {
		return r.newPlayer(v.spec, mapItems(properties, func(p *spec.Property) *spec.Property { return v.properties[slices.Index(c.model.Properties, p)] }))
	}
	v := c.versions[0]
	p := newPlayer(v)
	for i, input := range inputs {
		index := slices.IndexFunc(v.upgrades, func(u *upgrade) bool { return u.event.Name == input.Event })
		if index < 0 {
			r.applyInput(p, input)
			continue
		}
		u, earlier := v.upgrades[index], p
		v, p = u.target, newPlayer(u.target)
		p.monitor.ContinueFrom(earlier.monitor)
		r.upgrades, r.taken = append(r.upgrades, UpgradePoint{i, u.From, u.To}), append(r.taken, &spec.Transition{})
		step, err := p.machine.Upgrade(earlier.machine, input.Guards)
		if err != nil {
			step.Error, step.State, step.States = err.Error(), r.trace[i-1].State, r.trace[i-1].States
		}
		r.trace, r.violations = append(r.trace, step), p.monitor.EndStep(p.machine)
	}
	return r
}

// maxLoadReasons bounds the replays that look for different reasons to refuse an instance.
const maxLoadReasons = 100

// findLoadFailure returns the refusal that is nearest the start, with the other reasons for one.
func (g *graph) findLoadFailure() (failure *Failure) {
	findings := slices.DeleteFunc(slices.Clone(g.findings), func(f finding) bool { return f.kind != Load })
	isReported := map[string]bool{}
	for _, f := range findings[:min(len(findings), maxLoadReasons)] {
		r := g.replayInputs(g.findInputsTo(f))
		reason := r.trace[len(r.trace)-1].Error
		if reason == "" {
			panic(fmt.Sprintf("check: the interpreter loads an instance in `%s` that the search refuses", f.stateText))
		}
		diagnostic := newDiagnostic(f.getPos(), "the instance is refused: %s", reason)
		if f.state != nil && strings.Contains(reason, "has no state") {
			diagnostic.Message += "; keep it, or list it under `renamed-from` in the state that replaces it"
		}
		if failure == nil {
			failure = &Failure{Kind: Load, Pos: diagnostic.Pos, Message: diagnostic.Message, Trace: r.trace, Upgrades: r.upgrades, Call: -1}
		} else if !isReported[reason] {
			failure.Also = append(failure.Also, diagnostic)
		}
		isReported[reason] = true
	}
	return failure
}

// getPos returns the position of whatever makes a refusal.
func (f finding) getPos() spec.Pos {
	switch {
	case f.statement != nil:
		return f.statement.Pos
	case f.state != nil:
		return f.state.Pos
	}
	return f.loop.Pos
}

// labelUpgrades returns f.Trace for display, with each upgrade as an event that names its target.
func (f Failure) labelUpgrades() []machine.Step {
	trace := slices.Clone(f.Trace)
	for _, point := range f.Upgrades {
		step := &trace[point.Step]
		step.Restored, step.Refused, step.Event = false, step.Error != "", "(upgrade to "+point.To.Pos.File+")"
	}
	if f.Upgrades != nil {
		trace[0].Event, trace[0].With = "(start in "+f.Upgrades[0].From.Pos.File+")", trace[0].Params
	}
	return trace
}

// GetReplayableTrace returns the steps of Trace and Cycle that the interpreter can replay under one spec: those
// from the last upgrade on or, if that refuses the instance, those under the version before it.
func (f Failure) GetReplayableTrace() []machine.Step {
	steps, points := slices.Concat(f.Trace, f.Cycle), slices.Concat([]UpgradePoint{{}}, f.Upgrades)
	if f.Kind == Load {
		steps, points = steps[:len(steps)-1], points[:len(points)-1]
	}
	return steps[points[len(points)-1].Step:]
}
