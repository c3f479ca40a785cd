package machinetest_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/machinetest"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// A fault is a defect in how an interpretedSystem runs tasks or calls guards.
type fault int

const (
	noFault fault = iota
	takesStaleResult
	leaksLateResult
	discardsUsedResult
	skipsCancellation
	cancelsEarly
	keepsTaskAfterClose
	startsTaskTwice
	skipsTaskStart
	ignoresTaskFailure
	cachesGuardAnswer
	ignoresGuard
	callsGuardTwice // not a defect, unless the system reports steps
)

func (in *interpretedSystem) newGuardFunc() func(*spec.Guard) bool {
	var firstAnswer *bool
	return func(guard *spec.Guard) bool {
		answer := in.recorder.AnswerGuard(guard.Name)
		switch in.fault {
		case cachesGuardAnswer:
			if firstAnswer == nil {
				firstAnswer = &answer
			}
			return *firstAnswer
		case ignoresGuard:
			return true
		case callsGuardTwice:
			return in.recorder.AnswerGuard(guard.Name)
		default:
			return answer
		}
	}
}

func (in *interpretedSystem) OnTaskStart(_ *sim.Machine, task *spec.Task) {
	in.startedTasks = append(in.startedTasks, task)
}

// syncTasks cancels and starts tasks after a step.
func (in *interpretedSystem) syncTasks() {
	for _, task := range in.model.GetSpec().Tasks {
		isStarted := slices.Contains(in.startedTasks, task)
		if cancel := in.cancelFuncs[task]; cancel != nil && (isStarted || !in.model.IsRunning(task)) {
			if in.generations[task]++; in.fault != skipsCancellation {
				cancel()
			}
		}
		if isStarted && in.model.IsRunning(task) && in.fault != skipsTaskStart {
			in.startTask(task)
		}
	}
	in.startedTasks = nil
}

func (in *interpretedSystem) startTask(task *spec.Task) {
	var args machine.Fields
	for _, d := range task.Args {
		if d.Type.Kind != spec.OpaqueKind {
			args = append(args, d.BuildField(in.model.GetValue(d)))
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	in.cancelFuncs[task] = cancel
	in.generations[task]++
	generation := in.generations[task]
	runTask := func() {
		results, err := in.recorder.RunTask(ctx, task.Name, args...)
		in.mu.Lock()
		defer in.mu.Unlock()
		isCurrent := in.generations[task] == generation || in.fault == takesStaleResult && in.model.IsRunning(task) && len(in.generations) > 0
		switch {
		case isCurrent && err == nil:
			in.reportStep(in.model.Send(task.Succeeded.Name, convertValues(task.Succeeded.Fields, results)))
		case isCurrent && in.fault != ignoresTaskFailure:
			in.reportStep(in.model.Send(task.Failed.Name, nil))
		}
		if err == nil && (!isCurrent && in.fault != leaksLateResult || in.fault == discardsUsedResult) {
			in.recorder.DiscardResult(task.Name)
		}
	}
	go runTask()
	if in.fault == startsTaskTwice {
		go runTask()
	}
	if in.fault == cancelsEarly {
		cancel()
	}
}

// newUplinkSuite returns a suite for a system that runs testdata/uplink.yaml with the given replacements.
func newUplinkSuite(t testing.TB, mode reportMode, oldAndNew ...string) *machinetest.Suite {
	return &machinetest.Suite{Spec: loadEditedSpec(t, "uplink.yaml"), Serialized: true, New: newInterpretedFactory(loadEditedSpec(t, "uplink.yaml", oldAndNew...), mode)}
}

func TestCorrectStatechartPasses(t *testing.T) {
	for name, mode := range reportModes {
		t.Run(name, func(t *testing.T) {
			suite := newUplinkSuite(t, mode)
			suite.Run(t)
			var uncovered []string
			for _, rule := range suite.ListUncoveredRules() {
				uncovered = append(uncovered, rule.String())
			}
			// That transition needs two different answers of one guard in a step.
			expected := []string{"send in writing if is-allowed(0)"}
			if mode.steps {
				expected = nil
			}
			if !slices.Equal(uncovered, expected) {
				t.Errorf("the uncovered rules are %q, expected %q", uncovered, expected)
			}
		})
	}
}

func TestGuardCallCountIsFreeWithoutSteps(t *testing.T) {
	newUplinkSuite(t, reportMode{fault: callsGuardTwice}).Conformance(t)
}

func TestHiddenTaskNeedsNoDiscard(t *testing.T) {
	suite := newUplinkSuite(t, reportMode{fault: leaksLateResult})
	suite.Hidden = []string{"dial"}
	suite.Conformance(t)
}

func TestStatechartFaultsAreDetected(t *testing.T) {
	const dialing = "(start); connect via=direct"
	const connected = dialing + "; dial-succeeded version=1"
	for name, test := range map[string]struct {
		mode        reportMode
		replacement []string
		trace, text string
	}{
		"stale result is taken":   {mode: reportMode{fault: takesStaleResult}, trace: dialing + "; wait 5s; (late) dial-", text: "the actions differ"},
		"late result is leaked":   {mode: reportMode{fault: leaksLateResult}, trace: "; (late) dial-succeeded version=1", text: "its result was not discarded"},
		"used result is released": {mode: reportMode{fault: discardsUsedResult}, trace: connected, text: "had a result discarded that did not come late"},
		"task is not cancelled":   {mode: reportMode{fault: skipsCancellation}, trace: dialing + "; ", text: "task `dial` was not cancelled"},
		"task is cancelled early": {mode: reportMode{fault: cancelsEarly}, trace: dialing, text: "task `dial` was cancelled, but"},
		"task outlives Close":     {mode: reportMode{fault: keepsTaskAfterClose}, trace: dialing, text: "goroutines leaked"},
		"task starts twice":       {mode: reportMode{fault: startsTaskTwice}, trace: dialing, text: "start count of 2 in this step, expected 1"},
		"task does not start":     {mode: reportMode{fault: skipsTaskStart}, trace: dialing, text: "task `dial` was not started"},
		"task failure is ignored": {mode: reportMode{fault: ignoresTaskFailure}, trace: dialing + "; dial-failed", text: "spec: give-up system: none"},
		"task has other arguments": {
			replacement: []string{"dial(attempts, direct)", "dial(0, direct)"}, trace: dialing + "; wait 5s", text: "spec: attempt=1 via=direct system: attempt=0 via=direct",
		},
		"guard is cached":         {mode: reportMode{fault: cachesGuardAnswer}, trace: "is-allowed=true", text: "the actions differ"},
		"guard is ignored":        {mode: reportMode{fault: ignoresGuard}, trace: connected + "; send size=0 is-allowed=false is-allowed=false", text: "spec: none system: write"},
		"guard call is surplus":   {mode: reportMode{steps: true, fault: callsGuardTwice}, trace: connected + "; send", text: "in `guards`"},
		"raised event is lost":    {replacement: []string{"do: raise flushed, ", ""}, trace: connected + "; flush", text: "connected{written, reading}"},
		"history is forgotten":    {mode: reportMode{steps: true}, replacement: []string{"resume: last", "resume: connected"}, trace: "; pause; resume", text: "the state is `connected{writing, reading}`"},
		"completion is ignored":   {mode: reportMode{steps: true}, replacement: []string{"    on-done: idle\n", ""}, trace: connected + "; ", text: "but the spec expects `idle`"},
		"timer does not repeat":   {replacement: []string{"every:", "after:"}, trace: connected + "; wait 2s; wait 2s", text: "spec: ping system: none"},
		"other region is stopped": {replacement: []string{"drain: drained", "drain: drained, flush: drained"}, trace: connected + "; flush; wait 2s", text: "spec: ping system: none"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newUplinkSuite(t, test.mode, test.replacement...).FindDifference(t)
			if f == nil {
				t.Fatal("the fault was not detected")
			}
			assertContains(t, formatInputs(f), test.trace)
			assertContains(t, f.String(), test.text)
			if len(f.Trace) > 6 {
				t.Errorf("the trace has %d steps, expected at most 6:\n%s", len(f.Trace), f)
			}
		})
	}
}

const fetchSpec = `
machine: fetch
events:
  ask:
  retry: {fair: true}
actions: {reply: }
guards: {may-retry: }
tasks: {load: {fair: true}}
initial: idle
states:
  idle: {on: {ask: loading}}
  loading:
    invoke: load
    on:
      load-succeeded: {do: reply, to: idle}
      load-failed: waiting
  waiting:
    on: {retry: {do: reply, to: idle}}
properties:
  answered: ask leads to reply
`

func TestLivenessFollowsTheSpecsPromises(t *testing.T) {
	for name, test := range map[string]struct {
		old, replacement string
		fault            fault
		trace            string // "" if the property holds
	}{
		"fair task and event":     {},
		"task is not fair":        {old: "load: {fair: true}", replacement: "load: {}", trace: "(start); ask; wait 1m0s"},
		"guard may refuse":        {old: "retry: {do", replacement: "retry: {if: may-retry, do", trace: "(start); ask; load-failed; wait 1m0s"},
		"task is never started":   {fault: skipsTaskStart, trace: "(start); ask; wait 1m0s"},
		"task failure is ignored": {fault: ignoresTaskFailure, trace: "(start); ask; load-failed; retry; wait 1m0s"},
	} {
		t.Run(name, func(t *testing.T) {
			s := parseSpec(t, strings.Replace(fetchSpec, test.old, test.replacement, 1))
			f := (&machinetest.Suite{Spec: s, Serialized: true, New: newInterpretedFactory(s, reportMode{fault: test.fault})}).FindViolation(t, "answered")
			if test.trace != "" {
				assertFailure(t, f, test.trace, "`reply` is still pending")
			} else if f != nil {
				t.Error(f)
			}
		})
	}
}

func TestAdapterMustNotDeliverInternalEventsOrOutcomes(t *testing.T) {
	for event, message := range map[string]string{"flushed": "an internal event", "dial-failed": "the outcome of a task"} {
		suite := newUplinkSuite(t, reportMode{})
		newSystem := suite.New
		suite.New = func(r *machinetest.Recorder) machinetest.System {
			system := newSystem(r)
			system.Events[event] = func(machinetest.Values) {}
			return system
		}
		assertFailure(t, suite.FindDifference(t), "(start)", fmt.Sprintf("%q, which is %s", event, message))
	}
}
