package sim_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

func TestWouldAcceptPredictsSend(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := spectest.GenerateSpec().Filter(func(s *spec.Spec) bool { return len(s.Events) > 0 }).Draw(t, "spec")
		m := sim.New(s)
		if m.WouldAccept(s.Events[0], nil) {
			t.Fatal("it would accept an event before the start")
		}
		if _, err := m.Start(spectest.GenerateParams(s).Draw(t, "params")); err != nil {
			t.Fatal(err)
		}
		for _, input := range rapid.SliceOfN(spectest.GenerateInput(s), 20, 20).Draw(t, "inputs") {
			before := m.Clone()
			predicted := m.WouldAccept(s.FindEvent(input.Event), input.With)
			if !m.Equal(before) {
				t.Fatalf("asking about %s changed the machine", input.Input())
			}
			if step, err := m.Send(input.Event, input.With); predicted != (err == nil && !step.Refused) {
				t.Fatalf("WouldAccept is %v, and Send gives %s, %v", predicted, step, err)
			}
		}
	})
}

const querySpec = `
machine: probed
params: {p: bool}
vars: {v: bool}
timers: {once: 1s}
events: {set: , move: , tell: {with: {n: 0..3}}}
actions: {say: {with: {n: 0..3}}}
initial: here
states:
  here:
    on: {set: {do: v = true}, move: there, tell: {do: say(event.n)}}
    after: {once: ignore}
  there:
    after: {once: ignore}
`

func startQueryMachine(t *testing.T, params ...machine.Field) *sim.Machine {
	t.Helper()
	s, err := spec.Parse("probed.yaml", []byte(querySpec))
	if err != nil {
		t.Fatal(err)
	}
	m := sim.New(s)
	if _, err := m.Start(params); err != nil {
		t.Fatal(err)
	}
	return m
}

func TestEqual(t *testing.T) {
	m := startQueryMachine(t)
	for event, expected := range map[string]bool{"set": false, "move": false, "once": false, "tell": true} {
		other, with := m.Clone(), machine.Fields{}
		if event == "tell" {
			with = append(with, machine.Int("n", 2))
		}
		if _, err := other.Send(event, with); err != nil || m.Equal(other) != expected {
			t.Errorf("after %s: Equal is %v, expected %v (%v)", event, !expected, expected, err)
		}
	}
	other := sim.New(m.GetSpec())
	if _, err := other.Start(machine.Fields{machine.Bool("p", true)}); err != nil || m.Equal(other) {
		t.Errorf("machines with different params are equal (%v)", err)
	}
}

func TestSetArgs(t *testing.T) {
	m := startQueryMachine(t)
	say := m.GetSpec().Actions[0]
	if err := m.SetArgs(say, machine.Fields{machine.Int("n", 2)}); err != nil || m.GetValue(say.Args[0]) != 2 {
		t.Errorf("the argument is %d (%v), expected 2", m.GetValue(say.Args[0]), err)
	}
	if err := m.SetArgs(say, machine.Fields{machine.Bool("n", true)}); err == nil {
		t.Error("a bool was accepted for an int argument")
	}
}
