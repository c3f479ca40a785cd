package sim_test

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// The command line overrides these.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "200"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// A comparison runs the interpreter and the reference side by side.
type comparison struct {
	t         *rapid.T
	machine   *sim.Machine
	reference *reference

	// These describe the interpreter's running step.
	log             []string
	transitionCount int
	answerBits      uint16
}

// maxAnsweredTransitions is the number of transitions in a step after which every guard answers false.
const maxAnsweredTransitions = 8

func (c *comparison) answerGuard(guard *spec.Guard, transitionCount int) bool {
	return transitionCount < maxAnsweredTransitions && c.answerBits>>(2*transitionCount+guard.Index)&1 != 0
}

func (c *comparison) OnTransition(m *sim.Machine, _ *spec.Transition) {
	// The interpreter detects a loop early only if no caller can change the answers.
	if c.transitionCount++; c.transitionCount == maxAnsweredTransitions {
		m.AnswerGuard = nil
	}
}

func (c *comparison) OnObservation(m *sim.Machine, observation spec.Observation) {
	if c.transitionCount <= maxReferenceMicrosteps {
		c.log = append(c.log, formatObservation(m.GetSpec(), observation, m.GetActiveStates(), m.GetValue))
	}
}

func (c *comparison) OnTimerStart(_ *sim.Machine, timer *spec.Event) {
	c.log = append(c.log, "start "+timer.Name)
}

func (c *comparison) OnTaskStart(_ *sim.Machine, task *spec.Task) {
	c.log = append(c.log, "start "+task.Name)
}

func (c *comparison) runInterpreter(input machine.Step) machine.Step {
	c.log, c.transitionCount, c.answerBits = nil, 0, rapid.Uint16().Draw(c.t, "answers")*40503 // rapid prefers small numbers
	c.machine.Listener = c
	c.machine.AnswerGuard = func(guard *spec.Guard) bool { return c.answerGuard(guard, c.transitionCount) }
	input.Guards = nil
	step, err := c.machine.Apply(input)
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Log(step)
	return step
}

func (c *comparison) assertEqual(subject, expected, actual string) {
	if expected != actual {
		c.t.Fatalf("%s: the interpreter has %s, expected %s", subject, actual, expected)
	}
}

func (c *comparison) assertSameOutcome(step machine.Step) {
	m, r := c.machine, c.reference
	c.assertEqual("error", fmt.Sprint(r.err), fmt.Sprint(m.Err()))
	if errors.Is(r.err, machine.ErrLoop) {
		return
	}
	if diff := cmp.Diff(r.log, c.log); diff != "" {
		c.t.Fatalf("observations (-reference +interpreter):\n%s", diff)
	}
	if r.err != nil {
		return
	}
	// Lowering removes a call whose answer cannot matter.
	if len(step.Guards) > r.guardCallCount {
		c.t.Fatalf("the step has %d guard calls, expected at most %d", len(step.Guards), r.guardCallCount)
	}
	c.assertEqual("leaves", spec.FormatStates(r.listLeaves()), spec.FormatStates(m.GetActiveStates()))
	c.assertEqual("state", findCommonAncestor(r.listLeaves()).Name, step.State)
	c.assertEqual("vars", fmt.Sprint(listValues(r.spec.Vars, func(d *spec.Decl) int { return r.values[d] })), fmt.Sprint(listValues(r.spec.Vars, m.GetValue)))
	for _, timer := range r.spec.Timers {
		c.assertEqual(timer.Name+" is armed", fmt.Sprint(r.armed[timer]), fmt.Sprint(m.IsArmed(timer)))
	}
	for _, task := range r.spec.Tasks {
		c.assertEqual(task.Name+" is running", fmt.Sprint(r.running[task]), fmt.Sprint(m.IsRunning(task)))
	}
}

func findCommonAncestor(leaves []*spec.State) *spec.State {
	ancestor := leaves[0]
	for slices.ContainsFunc(leaves, func(leaf *spec.State) bool { return leaf != ancestor && !isDescendant(leaf, ancestor) }) {
		ancestor = ancestor.Parent
	}
	return ancestor
}

// restoreInterpreter replaces the interpreter with one that resumes from its restore line.
func (c *comparison) restoreInterpreter() {
	line, restored := c.machine.FormatRestoreLine(), sim.New(c.machine.GetSpec())
	if _, err := restored.Restore(line); err != nil || !restored.Equal(c.machine) {
		c.t.Fatalf("restoring %+v gives %+v and the error %v", line, restored.FormatRestoreLine(), err)
	}
	c.machine = restored
}

func (c *comparison) compareEvent(input machine.Step) {
	event := c.reference.spec.FindEvent(input.Event)
	isListed := slices.Contains(c.machine.ListAcceptableEvents(), event)
	step := c.runInterpreter(input)
	isAccepted := c.reference.sendEvent(event, input.With)
	c.assertEqual("refused", fmt.Sprint(!isAccepted), fmt.Sprint(step.Refused))
	// Only fields and guards can make a listed event be refused.
	if isAccepted || len(event.Fields) == 0 && c.reference.guardCallCount == 0 {
		c.assertEqual("acceptable", fmt.Sprint(isAccepted), fmt.Sprint(isListed))
	}
	c.assertSameOutcome(step)
}

func TestInterpreterMatchesReference(t *testing.T) {
	usageCounts := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		text := spectest.GenerateText().Draw(t, "spec")
		t.Log(text)
		s, err := spec.Parse("random.yaml", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		c := &comparison{t: t, machine: sim.New(s)}
		c.reference = &reference{spec: s, answerGuard: c.answerGuard, usageCounts: usageCounts}
		params := spectest.GenerateParams(s).Draw(t, "params")
		step := c.runInterpreter(machine.Step{Params: params})
		c.reference.runStartStep(params)
		c.assertSameOutcome(step)
		for i, input := range rapid.SliceOfN(spectest.GenerateInput(s), 20, 40).Draw(t, "inputs") {
			if c.reference.err != nil {
				break
			}
			if c.reference.countUsage("a step", true); i%4 == 3 {
				c.restoreInterpreter()
			}
			c.compareEvent(input)
		}
	})
	t.Log(usageCounts)
	for name, count := range usageCounts {
		if count == 0 {
			t.Errorf("no run covers %q", name)
		}
	}
}
