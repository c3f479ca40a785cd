package check_test

import (
	"strings"
	"testing"
)

func TestListOfTargetsGetsAHint(t *testing.T) {
	for handler, expected := range map[string]string{
		"[a, b]":    "is never taken; a list holds alternative transitions, so to enter all these states write `{to: [a, b]}`\n",
		"[a, idle]": "is never taken\n",
	} {
		report := checkDeterministically(t, `machine: m
events: {go: }
initial: idle
states:
  idle: {on: {go: `+handler+`}}
  both: {parallel: true, on: {go: idle}, states: {a: , b: }}`)
		if !strings.Contains(report.String()+"\n", expected) {
			t.Errorf("the report for `go: %s` lacks %q:\n%s", handler, expected, report)
		}
	}
}

func TestUnusedWarningsHoldForAllValues(t *testing.T) {
	for condition, expectedCount := range map[string]int{"n > 1000000000": 0, "n < 0": 2} {
		report := checkDeterministically(t, `machine: m
vars: {n: int}
events: {tick: , stop: }
initial: a
states:
  a: {on: {tick: {do: n = n + 1}, stop: {if: `+condition+`, to: b}}}
  b: {final: true}`)
		if len(report.Warnings) != expectedCount {
			t.Errorf("the condition `%s` gives %d warnings, expected %d:\n%s", condition, len(report.Warnings), expectedCount, report)
		}
	}
}
