package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec/check"
)

func TestSequenceShowsEachKindOfStep(t *testing.T) {
	trace := []machine.Step{
		{ID: "client", State: "idle"},
		{ID: "状態", State: "idle"},
		{ID: "log", State: "open"},
		{ID: "client", Event: "ask", Actions: []string{"request"}, State: "waiting"},
		{ID: "状態", From: "client", Event: "要求", Duplicated: true, Overtakes: 1, State: "busy", Vars: machine.Fields{machine.Bool("seen", true)}},
		{ID: "client", From: "log", Event: "ack", Lost: true, State: "waiting"},
		{ID: "log", From: "log", Event: "flush", Refused: true, State: "open"},
		{ID: "log", From: "client", Event: "write", Actions: []string{"sync", "ack"}, State: "open", Error: "the queue is full"},
	}
	cycle := []machine.Step{{ID: "client", From: "状態", Event: "retry", State: "waiting"}}
	const expected = `
            client
            |    状態
            |    |    log
            |    |    |  instance  event                           actions        state
         0  o    |    |  client    (start)                         -              idle
         1  |    o    |  状態      (start)                         -              idle
         2  |    |    o  log       (start)                         -              open
         3  *    |    |  client    ask                             request        waiting
         4  +--->|    |  状態      要求 (overtakes 1, duplicated)  -              busy  [seen=true]
         5  |x--------+  client    ack (lost)                      -              waiting
         6  |    |    @  log       flush                           (refused)      open
    =>   7  +-------->|  log       write                           sync, >>ack<<  open  (failed)
  loop   8  |<---+    |  client    retry                           -              waiting`
	if diff := cmp.Diff(expected, "\n"+check.FormatSequence(trace, 1, cycle)); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func TestSequenceOfManyInstancesStaysSmall(t *testing.T) {
	for _, c := range []struct {
		memberCount, senderCount, maxLineCount int
		expected                               []string
	}{
		{9, 1, 8, []string{"... 8 instances start, m[1] to m[8]"}},
		{20, 20, 58, []string{"(6 others)", "vote (from m[19])"}},
		{1000, 1000, 75, []string{"=> 2000", "vote (from m[999])"}},
	} {
		trace := []machine.Step{{ID: "hub", State: "a"}}
		for i := range c.memberCount {
			trace = append(trace, machine.Step{ID: fmt.Sprintf("m[%d]", i), State: "a"})
		}
		for i := range c.senderCount {
			trace = append(trace, machine.Step{ID: "hub", From: fmt.Sprintf("m[%d]", i), Event: "vote", State: "a"})
		}
		actual := check.FormatSequence(trace, -1, nil)
		lines := strings.Split(actual, "\n")
		if len(lines) > c.maxLineCount || len(lines[len(lines)-1]) > 110 {
			t.Errorf("%d members: expected at most %d lines of 110 columns:\n%s", c.memberCount, c.maxLineCount, actual)
		}
		for _, expected := range c.expected {
			if !strings.Contains(actual, expected) {
				t.Errorf("%d members: no %q in\n%s", c.memberCount, expected, actual)
			}
		}
	}
}
