package check_test

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
	"github.com/ordain-go/ordain/spec/sim"
)

// The command line overrides these.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// maxNaiveCost bounds the random specs that the naive checker explores.
const maxNaiveCost = 8000

func TestAgreesWithNaiveChecker(t *testing.T) {
	counts := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		text := removeCheckKeys(spectest.GenerateText().Draw(t, "spec"))
		n, err := exploreNaively(parseSpec(t, text), maxNaiveCost)
		if err != nil {
			counts[err.Error()]++
			if errors.Is(err, errGuardLoop) {
				assertLoopIsReported(t, text)
			}
			return
		}
		report := n.compareWithChecker(t, text)
		counts["specs"]++
		counts["states"] += report.States
		for _, p := range report.Spec.Properties {
			counts[getFormName(p)+": "+string(report.GetVerdict(p))]++
		}
		for _, f := range report.Failures {
			counts["failure: "+string(f.Kind)]++
			if len(f.Cycle) > 0 {
				counts["leads to: failed with a cycle"]++
			}
		}
	})
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		t.Log(name, counts[name])
	}
}

var (
	checkRange     = regexp.MustCompile(`type: [^,}]+(, default: [^,}]+)?, check: (-?\d+\.\.-?\d+)`)
	checkCondition = regexp.MustCompile(`, check: [^,}]+|\bcheck: [^,}\n]+(, )?`)
)

// removeCheckKeys makes each check range the type, and drops each event's `check`, so that the naive checker can try every value.
func removeCheckKeys(text string) string {
	return checkCondition.ReplaceAllString(checkRange.ReplaceAllString(text, "type: $2$1"), "")
}

// The empty slots before the start step name the first state, and no state in its region.
func TestFirstStateMayHaveASingleRegion(t *testing.T) {
	if report := checkAgainstNaive(t, "machine: m\nevents: {go: }\ninitial: a\nstates: {a: {parallel: true, states: {b: {on: {go: a}}}}}"); len(report.Failures) > 0 {
		t.Error(report)
	}
}

func TestNestedFinalStateDoesNotEndTheMachine(t *testing.T) {
	report := checkAgainstNaive(t, "machine: m\nevents: {ping: {arrives: true}}\ninitial: a\nstates: {a: {initial: b, states: {b: {final: true}}}}")
	if len(report.Failures) != 2 || report.Failures[0].Kind != check.Unhandled || report.Failures[1].Kind != check.DeadEnd {
		t.Errorf("expected an unhandled fact and a dead end:\n%s", report)
	}
}

// assertLoopIsReported takes a spec in which some answers of its guards make a step infinite.
func assertLoopIsReported(t tester, text string) {
	t.Helper()
	report, err := check.Spec(t.Context(), parseSpec(t, text), check.Options{Workers: 1})
	if err != nil || !slices.ContainsFunc(report.Failures, func(f check.Failure) bool { return f.Kind == check.Loop }) {
		t.Fatalf("expected a loop failure, got the error %v and the report:\n%v\n%s", err, report, text)
	}
	for _, f := range report.Failures {
		if f.Kind != check.Loop {
			continue
		}
		var savedTrace []byte
		for _, step := range f.Trace {
			savedTrace = step.AppendLine(savedTrace)
		}
		m, script := sim.New(report.Spec), sim.NewScript(bytes.NewReader(savedTrace))
		for range f.Trace {
			input, err := script.Next()
			if err == nil {
				_, err = m.Apply(input)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if !errors.Is(m.Err(), machine.ErrLoop) {
			t.Fatalf("the counterexample replays with the error %v, expected a loop:\n%s\n%s", m.Err(), f, text)
		}
	}
}

func getFormName(p *spec.Property) string {
	if p.Within != nil {
		return "within"
	}
	return [...]string{"always", "reachable", "never", "before", "never after", "at most", "leads to"}[p.Form]
}

// A tester is a [testing.T] or a [rapid.T].
type tester interface {
	check.TB
	Fatalf(format string, args ...any)
}

func parseSpec(t tester, text string) *spec.Spec {
	t.Helper()
	s, err := spec.Parse("m.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func readFile(t tester, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// checkDeterministically returns the report, after asserting that the number of workers and the step cache change no byte of it.
func checkDeterministically(t tester, text string) *check.Report {
	t.Helper()
	var report *check.Report
	var printed []string
	for _, options := range []check.Options{{Workers: 1}, check.CacheEagerly(check.Options{Workers: 4})} {
		var err error
		if report, err = check.Spec(t.Context(), parseSpec(t, text), options); err != nil {
			t.Fatal(err)
		}
		printed = append(printed, report.String()+"\n"+marshalJSON(t, report))
	}
	if diff := cmp.Diff(printed[0], printed[1]); diff != "" {
		t.Fatalf("reports differ (-1 worker +4 workers with an eager cache):\n%s", diff)
	}
	return report
}

func marshalJSON[T any](t tester, value T) string {
	t.Helper()
	data, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func getFailureName(f check.Failure) string {
	if f.Property != nil {
		return f.Property.Title
	}
	return string(f.Kind)
}

// checkAgainstNaive returns the report, after asserting that the naive checker agrees on the spec without its `check` keys.
func checkAgainstNaive(t tester, text string) *check.Report {
	t.Helper()
	finiteText := removeCheckKeys(text)
	n, err := exploreNaively(parseSpec(t, finiteText), 100*maxNaiveCost)
	if err != nil {
		t.Fatal(err)
	}
	if report := n.compareWithChecker(t, finiteText); finiteText == text {
		return report
	}
	return checkDeterministically(t, text)
}

func (n *naiveChecker) compareWithChecker(t tester, text string) *check.Report {
	t.Helper()
	report := checkDeterministically(t, text)
	if report.States != len(n.states) {
		t.Fatalf("expected %d states:\n%s\n%s", len(n.states), report, text)
	}
	n.compareFailures(t, report, text)
	for _, f := range report.Failures {
		if len(f.Trace) == 0 {
			continue
		}
		assertReplays(t, report.Spec, slices.Concat(f.Trace, f.Cycle))
		if err := n.validateCounterexample(f); err != nil {
			t.Fatalf("%v:\n%s\n%s", err, f, text)
		}
	}
	return report
}

// compareFailures requires the same failures as the naive checker finds, with counterexamples of the same lengths.
func (n *naiveChecker) compareFailures(t tester, report *check.Report, text string) {
	t.Helper()
	expected, actual := map[string]int{}, map[string]int{}
	for kind, length := range n.shortestLengths {
		expected[string(kind)] = length
	}
	for _, listed := range report.ListProperties() {
		p := n.spec.FindProperty(listed.Title)
		if length, failed := n.checkProperty(p); failed {
			expected[p.Title] = length
			if f := report.FindFailure(listed); f != nil && report.From != nil && isLiveness(p) && len(f.Trace) > length {
				expected[p.Title] = min(len(f.Trace), findLongestStem(t, report, p))
			}
		}
	}
	for _, f := range report.Failures {
		actual[getFailureName(f)] = len(f.Trace)
	}
	if diff := cmp.Diff(expected, actual); diff != "" || len(actual) != len(report.Failures) {
		t.Fatalf("failures and their lengths (-naive +checker):\n%s\n%s\n%s", diff, report, text)
	}
}

func assertReplays(t tester, s *spec.Spec, trace []machine.Step) {
	t.Helper()
	m := sim.New(s)
	for i, step := range trace {
		e := applyInput(m, step, nil)
		// The point at which a loop is detected depends on how many answers are given.
		if step.Error == machine.ErrLoop.Error() && e.step.Error == step.Error && step.Guards != nil {
			return
		}
		if actual, expected := marshalJSON(t, e.step), marshalJSON(t, step); actual != expected {
			t.Fatalf("step %d is %s, but replays as %s", i, expected, actual)
		}
		m = e.after
	}
}

// validateCounterexample returns an error if the run of f does not show that failure.
func (n *naiveChecker) validateCounterexample(f check.Failure) error {
	var edges []*naiveEdge
	m := sim.New(n.spec)
	for i, step := range slices.Concat(f.Trace, f.Cycle) {
		e := applyInput(m, step, nil)
		if i == len(f.Trace)-1 && f.Kind != check.PropertyFailure && f.Kind != check.DeadEnd {
			return requireCondition(e.getFailureKind() == f.Kind, "the last step does not have that kind of failure")
		}
		if e.to = n.states[n.formatStateKey(e.after)]; e.to == nil || e.step.Refused || e.getFailureKind() != "" {
			return fmt.Errorf("the search cannot continue after step %d", i)
		}
		edges, m = append(edges, e), e.after
	}
	path, cycle := edges[:len(f.Trace)], edges[len(f.Trace):]
	end := path[len(path)-1].to
	if f.Kind == check.DeadEnd {
		return requireCondition(end.isDeadEnd, "the last state is not a dead end")
	}
	p := n.spec.FindProperty(f.Property.Title)
	var monitor monitorState
	var isViolated bool
	for _, e := range path {
		monitor, isViolated = advanceMonitor(p, monitor, e)
	}
	if !isLiveness(p) {
		return requireCondition(isViolated && len(cycle) == 0, "the last step does not violate the property")
	}
	return errors.Join(
		requireCondition(monitor.count > 0, "no obligation is pending"),
		requireCondition(edges[len(edges)-1].to == end, "the cycle does not return to its first state"),
		requireCondition(!slices.ContainsFunc(cycle, func(e *naiveEdge) bool { return e.hasMatch(p.B) }), "the cycle has a B"),
		requireCondition(end.isFairCycle(cycle), "the cycle is not fair"))
}

func requireCondition(holds bool, message string) error {
	if holds {
		return nil
	}
	return errors.New(message)
}
