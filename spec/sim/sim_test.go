package sim_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

const counter = `
machine: m
params: {token: string}
vars: {n: 0..9, secret: string}
timers: {tick: 1s}
events: {go: {with: {password: string, by: 1..2}}}
actions: {use: {with: {password: string, n: int}}}
initial: a
states:
  a:
    exit: n = n + 1
    on: {go: {do: "secret = event.password; use(token, event.by)", to: b}}
  b:
    entry: n = n + 1
    after: {tick: a}`

func startMachine(t *testing.T, text string) *sim.Machine {
	t.Helper()
	m := sim.New(parseSpec(t, text))
	if _, err := m.Start(nil); err != nil {
		t.Fatal(err)
	}
	return m
}

// A recordingListener records each listener call, with the first var's value at the time.
type recordingListener []string

func (d *recordingListener) recordEntry(m *sim.Machine, what string) {
	*d = append(*d, fmt.Sprintf("%s (%s, %d)", what, m.GetState().Name, m.GetValue(m.GetSpec().Vars[0])))
}

func (*recordingListener) OnTaskStart(*sim.Machine, *spec.Task) {}
func (d *recordingListener) OnTransition(m *sim.Machine, t *spec.Transition) {
	d.recordEntry(m, "took "+t.Rule.String())
}
func (d *recordingListener) OnObservation(m *sim.Machine, h spec.Observation) {
	d.recordEntry(m, m.GetSpec().DescribeObservation(h))
}
func (d *recordingListener) OnTimerStart(m *sim.Machine, timer *spec.Event) {
	d.recordEntry(m, "armed "+timer.Name)
}

func TestListenerCallOrder(t *testing.T) {
	var actual recordingListener
	m := startMachine(t, counter)
	m.Listener = &actual
	runInput(m, []string{"tick"}) // refused, so it does not happen
	runInput(m, []string{"go"})
	expected := recordingListener{"go (a, 0)", "took go in a -> b (a, 0)", "leave a (a, 1)", "use (a, 1)", "enter b (b, 1)", "armed tick (b, 2)"}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Error(diff)
	}
}

func TestTracesOmitOpaqueValues(t *testing.T) {
	step, err := startMachine(t, counter).Send("go", machine.Fields{machine.Enum("password", "hunter2")})
	const expected = `{"event":"go","with":{"by":1},"actions":["use"],"args":[{"n":1}],"vars":{"n":2},"state":"b"}`
	if actual := strings.TrimSpace(string(step.AppendLine(nil))); err != nil || actual != expected {
		t.Errorf("got %s, %v; expected %s", actual, err, expected)
	}
}

func TestCloneIsIndependent(t *testing.T) {
	m := startMachine(t, counter)
	runInput(m, []string{"go"})
	for _, m := range []*sim.Machine{m.Clone(), m} {
		if actual := runInput(m, []string{"tick"}) + runInput(m, []string{"go"}); !strings.HasSuffix(actual, "[n=4]") {
			t.Errorf("got %s", actual)
		}
	}
}

func TestStartsOnce(t *testing.T) {
	if _, err := startMachine(t, counter).Start(nil); !errors.Is(err, machine.AlreadyStarted) {
		t.Errorf("got %v", err)
	}
}
