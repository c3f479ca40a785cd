package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/machine/core"
	"github.com/ordain-go/ordain/spec"
)

func findCell(s *spec.Spec, atom, event string) *spec.Cell {
	table := s.Program.Dispatches[s.FindEvent(event).Index].FindTable(s.FindState(atom).Slot)
	if table == nil {
		return nil
	}
	return table.FindCell(s.FindState(atom).Index)
}

// listObservedStates returns the states that a block without branches exits or enters.
func listObservedStates(s *spec.Spec, block spec.Block) string {
	var states []*spec.State
	block.Run(&spec.Env{}, func(instruction spec.Instruction) bool {
		states = append(states, s.States[instruction.(spec.Observation).Index])
		return true
	})
	return formatStateNames(states)
}

func TestExitsAndEntries(t *testing.T) {
	// Each <state> marks where that state's handler goes. The leaf is a12.
	const tree = `
machine: m
events: {go: }
initial: a
on: {<top>}
states:
  a:
    on: {<a>}
    initial: a1
    states:
      a1:
        on: {<a1>}
        initial: a11
        states:
          a11:
          a12: {on: {<a12>}}
      a2: {initial: a21, states: {a21: , a22: }}
  b: {initial: b1, states: {b1: , b2: }}`
	for _, test := range []struct{ name, handler, to, exits, enters string }{
		{"a leaf to itself", "a12", "a12", "a12", "a12"},
		{"a leaf to its sibling", "a12", "a11", "a12", "a11"},
		{"a leaf to its parent", "a12", "a1", "a12 a1", "a1 a11"},
		{"a leaf to its grandparent", "a12", "a", "a12 a1 a", "a a1 a11"},
		{"a leaf to its cousin", "a12", "a22", "a12 a1", "a2 a22"},
		{"a leaf to another tree", "a12", "b", "a12 a1 a", "b b1"},
		{"a parent to itself", "a1", "a1", "a12 a1", "a1 a11"},
		{"a parent to its active child", "a1", "a12", "a12", "a12"},
		{"a parent to another child", "a1", "a11", "a12", "a11"},
		{"a grandparent to the active leaf", "a", "a12", "a12 a1", "a1 a12"},
		{"a grandparent to a child", "a", "a2", "a12 a1", "a2 a21"},
		{"the top level to the active leaf", "top", "a12", "a12 a1 a", "a a1 a12"},
		{"the top level to another tree", "top", "b2", "a12 a1 a", "b b2"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := parseSpec(t, strings.NewReplacer("<"+test.handler+">", "go: "+test.to, "<top>", "", "<a>", "", "<a1>", "", "<a12>", "").Replace(tree))
			actual := findCell(s, "a12", "go").Transitions[0]
			exits, enters := listObservedStates(s, actual.Phases[core.Exit]), listObservedStates(s, actual.Phases[core.Enter])
			if exits != test.exits || enters != test.enters || !strings.HasSuffix(enters, actual.Destination.Name) {
				t.Errorf("exits %s and enters %s, to %s; expected %s and %s", exits, enters, actual.Destination.Name, test.exits, test.enters)
			}
			if actual := listObservedStates(s, s.Program.Start.Phases[core.Enter]); actual != "a a1 a11" {
				t.Errorf("the start enters %s", actual)
			}
		})
	}
}

const nestedSpec = `
machine: m
vars: {x: bool, y: bool}
timers: {short: 1s, long: 1m}
events: {go: , unheard: , fact: {arrives: left and not y, with: {ok: bool}}}
on:
  go: done
  fact: {if: x and not event.ok}
initial: parent
states:
  parent:
    on:
      go: [{if: left and y, to: right}, {if: right, do: y = true}]
    after: {long: done}
    initial: left
    states:
      left:
        on: {go: {if: x, to: left}}
        after: {short: right}
      right:
  done: {final: true}`

func TestCellsListInnermostTransitionsFirst(t *testing.T) {
	s := parseSpec(t, nestedSpec)
	for leaf, expected := range map[string]string{
		"left":  "left:x parent:y m:<nil>",
		"right": "parent:<nil>", // the rule before it is false here, and the one after is hidden
	} {
		actual := joinMapped(findCell(s, leaf, "go").Transitions, func(t *spec.Transition) string {
			return fmt.Sprintf("%s:%v", t.Rule.State.Name, t.Guard)
		})
		if actual != expected {
			t.Errorf("in %s: got %s, expected %s", leaf, actual, expected)
		}
	}
}

func TestEnabledConditions(t *testing.T) {
	s := parseSpec(t, nestedSpec)
	for leaf, expected := range map[string]string{
		"left":  "go:true fact:not y and x short:true long:true",
		"right": "go:true fact:false long:true",
		"done":  "",
	} {
		var conditions []string
		for _, event := range s.ListTriggers() {
			if cell := findCell(s, leaf, event.Name); cell != nil {
				conditions = append(conditions, event.Name+":"+cell.BuildEnabled().String())
			}
		}
		if actual := strings.Join(conditions, " "); actual != expected {
			t.Errorf("in %s: got %s, expected %s", leaf, actual, expected)
		}
	}
}
