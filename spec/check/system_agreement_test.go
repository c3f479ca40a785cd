package check_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
	"github.com/ordain-go/ordain/spec/sim"
)

var maxNaiveStates = flag.Int("naive.states", 250, "skip the random systems with more states than this")

func TestSystemAgreesWithNaiveChecker(t *testing.T) {
	counts := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		text := spectest.GenerateSystemText().Draw(t, "system")
		if err := compareSystemCheckers(t.Context(), text, counts); err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
	})
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		t.Log(name, counts[name])
	}
}

func compareSystemCheckers(ctx context.Context, text string, counts map[string]int) error {
	system, err := spectest.ParseSystemArchive(text)
	if err != nil {
		return err
	}
	n := exploreSystemNaively(system, *maxNaiveStates)
	if n == nil {
		counts["too large"]++
		return nil
	}
	expected := map[string]int{}
	for kind, length := range n.shortestLengths {
		expected[string(kind)] = length
		counts["failure: "+string(kind)]++
	}
	for _, p := range system.Properties {
		if length, hasFailed := n.checkProperty(p); hasFailed {
			expected[p.Title] = length
		}
	}
	var reports []*check.Report
	for _, isUnreduced := range []bool{true, false} {
		report, err := check.System(ctx, system, check.Options{Unreduced: isUnreduced})
		if err != nil {
			return err
		}
		if err := n.compareReport(report, expected); err != nil {
			return fmt.Errorf("with Unreduced %t: %w\n%s", isUnreduced, err, report)
		}
		reports = append(reports, report)
	}
	counts["systems"]++
	counts["states"] += len(n.states)
	if reports[1].States < reports[0].States {
		counts["reduced"]++
	}
	for _, p := range system.Properties {
		counts[getFormName(p.Property)+": "+string(reports[1].GetVerdict(p.Property))]++
		if f := reports[1].FindFailure(p.Property); f != nil && f.Cycle != nil {
			counts["leads to: failed with a cycle"]++
		}
	}
	return nil
}

// compareReport requires the failures in expected, which has the step count of each by title or kind.
func (n *naiveSystem) compareReport(report *check.Report, expected map[string]int) error {
	isCutShort := expected[string(check.Range)]+expected[string(check.Loop)]+expected[string(check.Overflow)] > 0
	expected, actual := maps.Clone(expected), map[string]int{}
	for _, f := range report.Failures {
		name := string(f.Kind)
		if f.Property != nil {
			name = f.Property.Title
		}
		length, err := n.validateCounterexample(f)
		if err != nil {
			return fmt.Errorf("the counterexample of %s: %w", name, err)
		}
		actual[name] = length
	}
	for _, p := range n.system.Properties {
		switch verdict := report.GetVerdict(p.Property); {
		case verdict == check.Bounded, verdict == check.Undecided && !isCutShort:
			return fmt.Errorf("%s is %s", p.Title, verdict)
		case verdict == check.Undecided && p.Form == spec.Reachable:
			delete(expected, p.Title) // the state may lie beyond the failed step
		}
	}
	if !maps.Equal(expected, actual) {
		return fmt.Errorf("the failures and their step counts are %v, expected %v", actual, expected)
	}
	return nil
}

// areLinesEquivalent compares two lines without the values that nothing tests, in which merged states differ.
func (n *naiveSystem) areLinesEquivalent(a, b machine.Step) bool {
	encodeLine := func(line machine.Step) []byte {
		s := n.system.FindInstance(line.ID).Group.Spec
		filterTracked := func(fields machine.Fields, decls []*spec.Decl) (tracked machine.Fields) {
			for _, d := range decls {
				if value, isSet := fields.Get(d.Name); isSet && n.isTracked(d) {
					tracked = append(tracked, machine.Field{Name: d.Name, Value: value})
				}
			}
			return tracked
		}
		if line.Params, line.Vars, line.Args = filterTracked(line.Params, s.Params), nil, nil; !line.IsStart() {
			line.With = filterTracked(line.With, s.FindEvent(line.Event).Fields)
		}
		return line.AppendLine(nil)
	}
	return bytes.Equal(encodeLine(a), encodeLine(b))
}

// followLines returns the edges from s that have the given lines, and any lines that remain.
// If mayEndEarly, the lines can stop before the last start lines of a step.
func (n *naiveSystem) followLines(s *systemState, lines []machine.Step, mayEndEarly bool) (path []*systemEdge, remaining []machine.Step) {
	for {
		index := slices.IndexFunc(s.edges, func(e *systemEdge) bool {
			count := min(len(e.lines), len(lines))
			return (count == len(e.lines) || mayEndEarly && count > 0) && slices.EqualFunc(e.lines[:count], lines[:count], n.areLinesEquivalent)
		})
		if index < 0 {
			return path, lines
		}
		e := s.edges[index]
		path, lines, s = append(path, e), lines[min(len(e.lines), len(lines)):], e.to
	}
}

// replayFailure requires that the interpreter gives each line of a counterexample.
func replayFailure(system *spec.System, f check.Failure) error {
	model := sim.NewSystem(system)
	for _, line := range slices.Concat(f.Trace, f.Cycle) {
		if actual, err := model.Apply(line); err != nil {
			return fmt.Errorf("%s does not replay: %w", line, err)
		} else if !bytes.Equal(actual.AppendLine(nil), line.AppendLine(nil)) {
			return fmt.Errorf("%s replays as %s", line, actual)
		}
	}
	return nil
}

// validateCounterexample requires that f is a run that shows its failure, and returns its step count.
func (n *naiveSystem) validateCounterexample(f check.Failure) (int, error) {
	if err := replayFailure(n.system, f); err != nil {
		return 0, err
	}
	path, remaining := n.followLines(n.origin, f.Trace, f.Property != nil)
	last := n.origin
	if path != nil {
		last = path[len(path)-1].to
	}
	if f.Property == nil {
		edges, isDeadEnd := n.applyAllInputs(last)
		if f.Kind == check.DeadEnd {
			return len(path), requireCondition(isDeadEnd && len(remaining) == 0, "it does not lead to a dead end")
		}
		return len(path) + 1, requireCondition(slices.ContainsFunc(edges, func(e *systemEdge) bool {
			return e.failure == f.Kind && slices.EqualFunc(e.lines, remaining, n.areLinesEquivalent)
		}), "its last step does not fail in that way")
	}
	cycle, remainingInCycle := n.followLines(last, f.Cycle, false)
	switch {
	case len(remaining)+len(remainingInCycle) > 0:
		return 0, fmt.Errorf("the lines %v%v do not replay", remaining, remainingInCycle)
	case f.Property.Form == spec.Reachable:
		return len(path), nil
	case cycle != nil && n.formatStateKey(cycle[len(cycle)-1].to.model) != n.formatStateKey(last.model):
		return 0, errors.New("the cycle does not return to its state")
	}
	for index, subject := range n.subjects {
		if subject.Property != f.Property {
			continue
		}
		var at productNode
		var isViolated bool
		for _, e := range path {
			at, isViolated = n.advanceSubject(index, at.monitor, e)
		}
		responds := slices.ContainsFunc(cycle, func(e *systemEdge) bool { return !n.keepsPending(index, e) })
		if isViolated || isLiveness(f.Property) && at.monitor.count > 0 && !responds && last.isFairCycle(cycle) {
			return len(path), nil
		}
	}
	return 0, errors.New("it is not a fair run that violates the property")
}
