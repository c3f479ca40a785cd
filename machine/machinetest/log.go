package machinetest

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
	"github.com/ordain-go/ordain/spec/verify"
)

// A Log records a run in real time. It is safe for concurrent use.
type Log struct {
	spec *spec.Spec

	mu       sync.Mutex
	instants []*instant
	steps    []machine.Step
	err      error
}

// Record returns a log for a real-time test, and checks it against s in the test's cleanup.
//
// Hand-written code calls Event and Action in order of occurrence, and is checked against
// the spec's properties. Generated machines take the log as their observer, and their
// steps are verified as by `ordain verify`.
func Record(t testing.TB, s *spec.Spec, params ...machine.Field) *Log {
	t.Helper()
	l := &Log{spec: s, instants: []*instant{{inputs: []input{newStartInput(params)}}}}
	t.Cleanup(func() {
		t.Helper()
		l.mu.Lock()
		defer l.mu.Unlock()
		switch hasCalls := len(l.instants) > 1 || l.instants[0].calls != nil; {
		case l.err != nil:
			t.Error("machinetest:", l.err)
		case l.steps != nil && hasCalls:
			t.Error("machinetest: Log.Observe cannot be combined with Log.Event or Log.Action")
		case l.steps != nil:
			l.verifySteps(t)
		case !hasCalls:
			t.Error("machinetest: nothing was recorded")
		default:
			l.checkProperties(t)
		}
	})
	return l
}

// Event records that the code received an event, that one of its timers fired, or that a
// task ended before it was cancelled.
func (l *Log) Event(name string, with ...machine.Field) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.instants = append(l.instants, &instant{inputs: []input{newInput(name, with)}})
}

// Action records that the code performed one of the spec's actions.
func (l *Log) Action(name string, args ...machine.Field) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c, err := newCall(l.spec, name, args); err != nil {
		l.err = cmp.Or(l.err, err)
	} else {
		last := l.instants[len(l.instants)-1]
		last.calls = append(last.calls, c)
	}
}

// RecordAnswer records the answer of a guard that the code called for the last event, and returns it.
func (l *Log) RecordAnswer(guard string, answer bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	last := l.instants[len(l.instants)-1]
	last.answers = append(last.answers, machine.Answer{Guard: guard, Value: answer})
	return answer
}

// Observe implements [machine.Observer] by recording a complete step. Instances with
// distinct IDs can share a log.
func (l *Log) Observe(_ context.Context, step machine.Step) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.steps = append(l.steps, step)
}

func (l *Log) verifySteps(t testing.TB) {
	t.Helper()
	verifier, traces := verify.New(l.spec), map[string][]machine.Step{}
	for _, step := range l.steps {
		traces[step.ID] = append(traces[step.ID], step)
		if err := verifier.VerifyStep(step); err != nil {
			t.Errorf("the recorded run does not conform to %s:\n\n%s\n\n%v", l.spec.Pos.File, check.FormatTrace(traces[step.ID], -1, nil), err)
			return
		}
	}
	for _, note := range verifier.ListNotes() {
		t.Log(note)
	}
}

func findUnansweredGuard(calls, answers []machine.Answer) (guard string, found bool) {
	for _, call := range calls {
		if !slices.ContainsFunc(answers, func(answer machine.Answer) bool { return answer.Guard == call.Guard }) {
			return call.Guard, true
		}
	}
	return "", false
}

func (l *Log) checkProperties(t testing.TB) {
	t.Helper()
	config := &conformanceConfig{
		spec: l.spec, hidden: make([]bool, len(l.spec.Actions)), streams: make(actionStreams, len(l.spec.Actions)),
		properties: append([]*spec.Property{}, l.spec.Properties...),
	}
	c := newCandidate(config, monitor.New(l.spec))
	var trace []traceEntry
	for _, now := range l.instants {
		c.beginInstant(now)
		m := c.applyInput(now.inputs[0], false)
		if guard, isMissing := findUnansweredGuard(c.guards, now.answers); isMissing {
			m = newMismatch("the spec calls the guard `%s`, but Log.RecordAnswer was not called for it", guard)
		} else if m == nil {
			m = c.finishInstant()
		}
		trace = append(trace, traceEntry{*now, c.summarizeInstant()})
		if m != nil {
			t.Errorf("\n%s", newFailure(l.spec, m, buildTrace(trace)))
			return
		}
	}
	for _, p := range c.monitor.ListPendingObligations() {
		if c.model.HasEnded() {
			t.Errorf("\n%s", newPendingFailure(l.spec, p, buildTrace(trace)))
		} else {
			t.Logf("the test ended with `%s` still pending, for the property %q", p.B.Text, p.Title)
		}
	}
	var unobservable []string
	for _, p := range l.spec.Properties {
		if p.Cond != nil || newPropertySubject(l.spec, p).states != nil {
			unobservable = append(unobservable, p.Title)
		}
	}
	if unobservable != nil {
		t.Logf("not observable: the properties %q refer to states or vars, which only Log.Observe records", unobservable)
	}
}
