package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// A systemTracer turns a path through canonical states into a run with concrete members.
type systemTracer struct {
	*systemSearch
	at node
	// instances gives, for each instance of the canonical state, the one of the run.
	instances []*spec.Instance
	run       *monitor.SystemRun
	trace     []machine.Step
	// violations has those of the last step, each with the length of the trace up to its line.
	violations []tracedViolation
}

type tracedViolation struct {
	monitor.RunViolation
	lineCount int
}

// traceTo returns a tracer that has followed a shortest path to n.
func (x *systemSearch) traceTo(n node) *systemTracer {
	t := &systemTracer{systemSearch: x, instances: slices.Clone(x.system.Instances), run: monitor.NewSystemRun(x.system)}
	var path []node
	for ; n != origin; n = *x.parents.getItem(int(n)) {
		path = append(path, n)
	}
	for _, next := range slices.Backward(path) {
		t.takeStep(func(to node, _ permutation) bool { return to == next })
	}
	return t
}

// takeStep runs the first step from t.at for which isExpected is true. It gets the origin for a step that leads to no state.
func (t *systemTracer) takeStep(isExpected func(to node, renaming permutation) bool) {
	var source vector
	if t.at != origin {
		source = make(vector, len(t.next))
		t.states.loadVector(source, t.at)
	}
	isFound := false
	t.isTracing = true
	t.visitSteps(source, func() {
		if isFound || t.isExcluded {
			return
		}
		to, renaming := origin, permutation(nil)
		if t.failure == "" {
			renaming = t.canonicalize(t.next, true)
			to = t.states.findVector(t.next)
		}
		if isFound = isExpected(to, renaming); isFound {
			t.replayLines()
			for index, instance := range slices.Clone(t.instances) {
				t.instances[renaming.apply(index)] = instance
			}
			t.at = to
		}
	})
	if t.isTracing = false; !isFound {
		panic("check: a step of a counterexample cannot be found again")
	}
}

func (t *systemTracer) replayLines() {
	renameID := func(id *string) {
		if *id != "" {
			*id = t.instances[t.system.FindInstance(*id).Index].ID
		}
	}
	t.violations = nil
	for _, input := range t.lines {
		renameID(&input.ID)
		renameID(&input.From)
		for i := range input.Sent {
			renameID(&input.Sent[i])
		}
		line, violations, err := t.run.Apply(input)
		if err != nil {
			panic("check: a counterexample does not replay: " + err.Error())
		}
		t.trace = append(t.trace, line)
		for _, v := range violations {
			t.violations = append(t.violations, tracedViolation{v, len(t.trace)})
		}
	}
}

func (t *systemTracer) getLastLine() (machine.Step, *spec.Instance) {
	line := t.trace[len(t.trace)-1]
	return line, t.system.FindInstance(line.ID)
}

func (t *systemTracer) getLastRule() *spec.Rule {
	line, instance := t.getLastLine()
	if transition := t.run.GetMachine(instance).GetTransition(); transition != nil && !line.Lost && !line.Refused {
		return transition.Rule
	}
	return nil
}

// buildFailure replays the run to a finding.
func (x *systemSearch) buildFailure(c claim, finding systemFinding) Failure {
	t := x.traceTo(finding.at)
	if finding.inStep {
		t.takeStep(func(node, permutation) bool {
			if c.property == nil || x.failure != "" {
				return x.failure == c.kind
			}
			return slices.ContainsFunc(x.evaluator.Violations, func(v monitor.SystemViolation) bool { return x.getClaim(v.Subject) == c })
		})
	}
	if c.property == nil {
		return t.describeBuiltInFailure(c.kind)
	}
	for _, v := range t.violations {
		if v.Property == c.property {
			return Failure{Kind: PropertyFailure, Property: c.property, Pos: c.property.Pos, Message: v.String(), Rule: v.Rule, Trace: t.trace[:v.lineCount], Call: v.Call}
		}
	}
	panic(fmt.Sprintf("check: the counterexample to %q does not violate it in the interpreter", c.property.Title))
}

func (t *systemTracer) describeBuiltInFailure(kind Kind) Failure {
	line, instance := t.getLastLine()
	f := Failure{Kind: kind, Pos: instance.Group.Pos, Rule: t.getLastRule(), Trace: t.trace, Call: -1, Message: fmt.Sprintf("in `%s`, %s", line.ID, line.Error)}
	linkError, isLinkError := errors.AsType[*sim.LinkError](t.run.Err())
	switch {
	case kind == DeadEnd:
		first := t.system.Instances[slices.IndexFunc(t.system.Instances, t.run.IsLive)]
		f.Pos = t.run.GetMachine(first).GetState().Pos
		f.Message = fmt.Sprintf("the system can be stuck with %s: no message is queued, no timer is armed, and no event does anything", t.describeLiveInstances())
	case isLinkError:
		f.Pos, f.Call, f.Message = linkError.Link.Pos, linkError.Call, linkError.Error()
	case kind == Unhandled:
		event := instance.Group.Spec.FindEvent(line.Event)
		f.Pos, f.Message = t.run.GetMachine(instance).GetState().Pos, fmt.Sprintf("`%s` can arrive at `%s` in `%s`, ", line.Event, line.ID, line.FormatState())
		if line.Reason == machine.CannotArrive {
			f.Pos, f.Message = event.Pos, f.Message+fmt.Sprintf("where its `arrives` condition `%s` is false", event.Arrives)
		} else {
			f.Message += "and no transition takes it"
		}
	case f.Rule != nil:
		f.Pos = f.Rule.Pos
	}
	return f
}

func (t *systemTracer) describeLiveInstances() string {
	const maxShown = 5
	var parts []string
	for _, instance := range t.system.Instances {
		if t.run.IsLive(instance) {
			parts = append(parts, fmt.Sprintf("`%s` in `%s`", instance.ID, t.run.GetMachine(instance).FormatRestoreLine().FormatState()))
		}
	}
	if len(parts) > maxShown {
		parts = append(parts[:maxShown], fmt.Sprintf("and %d more", len(parts)-maxShown))
	}
	return strings.Join(parts, ", ")
}

// buildLivenessFailure returns a run to entry, and the fair cycle of start, which has the same projection.
func (s *systemLiveness) buildLivenessFailure(p *spec.Property, entry, start node) Failure {
	state, member := s.splitNode(entry)
	t := s.traceTo(state)
	f := Failure{Kind: PropertyFailure, Property: p, Pos: p.Pos, Call: -1, Rule: t.getLastRule(), Trace: slices.Clip(t.trace)}
	if instance := s.members[member]; instance != nil {
		f.Message = fmt.Sprintf("for `%s`, ", t.instances[instance.Index].ID)
	}
	f.Message += fmt.Sprintf("`%s` is still pending, and ", p.B.Text)
	if entry != start {
		_, entryRenaming := s.projectNode(entry)
		projected := make([]*spec.Instance, len(t.instances))
		for index, instance := range t.instances {
			projected[entryRenaming.apply(index)] = instance
		}
		_, startRenaming := s.projectNode(start)
		for index := range t.instances {
			t.instances[index] = projected[startRenaming.apply(index)]
		}
		t.at, _ = s.splitNode(start)
	}
	cycle := s.findFairCycle(start)
	switch live := t.describeLiveInstances(); {
	case cycle != nil:
		f.Message += "the system can repeat this cycle forever"
	case live == "":
		f.Message += "every instance has ended"
	default:
		f.Message += fmt.Sprintf("the system can wait forever with %s: no timer is armed, and no event or message is promised", live)
	}
	t.repeatCycle(cycle)
	f.Cycle = t.trace[len(f.Trace):]
	return f
}

// repeatCycle follows the edges of a cycle of canonical states until the concrete state repeats too.
func (t *systemTracer) repeatCycle(cycle []int) {
	first, firstInstances := make(vector, len(t.next)), slices.Clone(t.instances)
	t.states.loadVector(first, t.at)
	for hasReturned := false; !hasReturned; {
		for _, edgeIndex := range cycle {
			e := *t.edges.getItem(edgeIndex)
			t.takeStep(func(to node, renaming permutation) bool { return to == e.to && t.internLabel(renaming) == e.label })
		}
		total := make(permutation, len(t.instances))
		for index, instance := range t.instances {
			total[slices.Index(firstInstances, instance)] = index
		}
		hasReturned = t.isUnchangedBy(first, total)
	}
}
