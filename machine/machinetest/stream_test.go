package machinetest_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/machinetest"
)

const announcerSpec = `
machine: announcer
events: {go: }
actions: {prepare: , commit: , hello: , bye: , log: {with: {n: 1..2}}}
initial: idle
states:
  idle: {on: {go: {do: hello; log(1); prepare; log(2); commit; bye, to: done}}}
  done: {final: true}
properties:
  ordered: prepare before commit
  across streams: hello before prepare
  by argument: log while log.n == 1 before log while log.n == 2
`

// newAnnouncerSuite returns a suite for a system that reports actions, in which a number stands for a call to log.
func newAnnouncerSuite(t *testing.T, actions string) *machinetest.Suite {
	return &machinetest.Suite{
		Spec: parseSpec(t, announcerSpec), Streams: [][]string{{"hello", "bye"}}, Unordered: []string{"log"}, Serialized: true,
		New: func(r *machinetest.Recorder) machinetest.System {
			once := make(chan string, 1)
			once <- actions
			close(once)
			return machinetest.System{Events: machinetest.Events{"go": func(machinetest.Values) {
				for action := range strings.FieldsSeq(<-once) {
					if n, err := strconv.Atoi(action); err == nil {
						r.Action("log", machine.Int("n", n))
					} else {
						r.Action(action)
					}
				}
			}}}
		},
	}
}

func TestStreamsMayInterleave(t *testing.T) {
	for _, actions := range []string{"2 prepare commit hello bye 1", "hello bye 2 1 prepare commit"} {
		t.Run(actions, newAnnouncerSuite(t, actions).Run)
	}
}

func TestStreamFaultsAreDetected(t *testing.T) {
	for actions, text := range map[string]string{
		"1 2 prepare commit bye hello":   ">>bye<<",
		"1 2 commit prepare hello bye":   "only their order differs",
		"1 1 prepare commit hello bye":   "log(n=1), >>log(n=1)<<",
		"1 prepare commit hello bye":     "the actions differ",
		"1 2 prepare commit hello bye 2": "bye, >>log(n=2)<<",
	} {
		t.Run(actions, func(t *testing.T) {
			assertFailure(t, newAnnouncerSuite(t, actions).FindDifference(t), "(start); go", text)
		})
	}
	assertFailure(t, newAnnouncerSuite(t, "hello commit 1 prepare").FindViolation(t, "ordered"), "(start); go", ">>commit<<")
	assertFailure(t, newAnnouncerSuite(t, "prepare commit").FindViolation(t, "across streams"), "(start); go", ">>prepare<<")
}
