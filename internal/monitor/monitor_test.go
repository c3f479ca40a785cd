package monitor_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

const job = `machine: job
vars: {n: 0..1}
timers: {limit: 1s}
events: {go: , poke: , done: , add: }
actions: {log: , send: }
on: {add: {do: n = n + 1}}
initial: idle
states:
  idle: {on: {go: busy}}
  busy:
    entry: log; send
    on: {poke: busy, done: idle}
    after: {limit: idle}
properties:
  p: `

// A run is an interpreter and its monitor.
type run struct {
	*sim.Machine
	properties *monitor.Monitor
}

func attachMonitor(m *sim.Machine, properties *monitor.Monitor) run {
	m.Listener = properties
	return run{m, properties}
}

func startRun(t *testing.T, sentence string) run {
	t.Helper()
	s, err := spec.Parse("job.yaml", []byte(job+sentence))
	if err != nil {
		t.Fatal(err)
	}
	r := attachMonitor(sim.New(s), monitor.New(s))
	if _, err := r.Start(nil); err != nil {
		t.Fatal(err)
	}
	if violations := r.properties.EndStep(r.Machine); violations != nil {
		t.Fatal(violations)
	}
	return r
}

func (r run) sendEvent(t *testing.T, event string) []monitor.Violation {
	t.Helper()
	if _, err := r.Send(event, nil); err != nil {
		t.Fatal(err)
	}
	return r.properties.EndStep(r.Machine)
}

func TestViolatingSteps(t *testing.T) {
	for _, test := range []struct {
		sentence, events string
		expected         []int // counting events from one
	}{
		{"always idle", "go poke done", []int{1, 2}},
		{"never poke", "poke go poke", []int{3}},
		{"never log or send", "go", []int{1}},
		{"never add while n == 1", "add add", nil}, // that step leaves a range
		{"log before send per send", "go poke", nil},
		{"poke at most once per go", "go poke done go poke poke", []int{6}},
		{"go leads to enter idle within limit", "go add limit go poke", []int{5}},
		{"done leads to send within limit", "go done", []int{2}},
		// An observation that violates a property still applies its other roles.
		{"go before go", "go done go", []int{1}},
		{"never poke after go per poke", "go poke poke", []int{2}},
	} {
		r := startRun(t, test.sentence)
		var actual []int
		for i, event := range strings.Fields(test.events) {
			for range r.sendEvent(t, event) {
				actual = append(actual, i+1)
			}
		}
		if !slices.Equal(actual, test.expected) {
			t.Errorf("%s: %q violates it at %v, expected %v", test.sentence, test.events, actual, test.expected)
		}
	}
}

func TestViolationNamesItsRuleAndCall(t *testing.T) {
	for sentence, expected := range map[string]string{
		"never go":                    "go in idle -> busy; call -1; `go` happens",
		"never send after log":        "go in idle -> busy; call 1; `send` happens, after `log`",
		"never leave idle while idle": "go in idle -> busy; call -1; `leave idle` happens while `idle`",
		"always idle":                 "go in idle -> busy; call -1; `idle` is false in a stable state",
	} {
		v := startRun(t, sentence).sendEvent(t, "go")[0]
		if actual := fmt.Sprintf("%s; call %d; %s", v.Rule, v.Call, v); actual != expected {
			t.Errorf("%s: got %q, expected %q", sentence, actual, expected)
		}
	}
}

func TestCloneHasIndependentObligations(t *testing.T) {
	r := startRun(t, "go leads to done")
	r.sendEvent(t, "go")
	clone := attachMonitor(r.Clone(), r.properties.Clone())
	r.sendEvent(t, "done")
	if pending := r.properties.ListPendingObligations(); pending != nil {
		t.Errorf("%v is pending after its response", pending)
	}
	if pending := clone.properties.ListPendingObligations(); !slices.Equal(pending, r.GetSpec().Properties) {
		t.Errorf("the clone has %v pending, expected the property", pending)
	}
}
