package machinetest

import (
	"strings"
	"testing"
	"time"

	"github.com/ordain-go/ordain/spec"
)

const idlePoolSpec = `
machine: pool
timers: {idle-timeout: 30s}
events: {acquire: , release: , ping: }
actions: {dial: , hang-up: }
initial: cold
states:
  cold: {on: {acquire: {do: dial, to: busy}}}
  busy: {on: {release: idle}}
  idle:
    on: {acquire: busy, ping: {}}
    after: {idle-timeout: {do: hang-up, to: cold}}
`

// newIdlePool implements idlePoolSpec with a lazy deadline, and the named fault.
func newIdlePool(r *Recorder, fault string) System {
	state, timeout, deadline := "cold", r.Duration("idle-timeout"), time.Time{}
	checkDeadline := func() {
		if state == "idle" && !time.Now().Before(deadline) {
			state = "cold"
			r.Action("hang-up")
		}
	}
	return System{Poll: checkDeadline, Events: Events{
		"acquire": func(Values) {
			if fault != "acquire ignores the deadline" {
				checkDeadline()
			}
			if state == "cold" {
				r.Action("dial")
			}
			state = "busy"
		},
		"release": func(Values) {
			if state = "idle"; fault != "release keeps the deadline" || !time.Now().Before(deadline) {
				deadline = time.Now().Add(timeout)
			}
		},
		"ping": func(Values) {
			if checkDeadline(); fault == "ping restarts the timer" {
				deadline = time.Now().Add(timeout)
			}
		},
	}}
}

func TestTimerProbesDetectDeadlineFaults(t *testing.T) {
	s, err := spec.Parse("pool.yaml", []byte(idlePoolSpec))
	if err != nil {
		t.Fatal(err)
	}
	for fault, expected := range map[string]string{
		"none":                         "",
		"acquire ignores the deadline": "spec: hang-up, dial system: none",
		"release keeps the deadline":   "spec: none system: hang-up",
		"ping restarts the timer":      "spec: hang-up system: none",
	} {
		t.Run(fault, func(t *testing.T) {
			suite := &Suite{Spec: s, New: func(r *Recorder) System { return newIdlePool(r, fault) }}
			search := suite.newFailureSearch(t, nil)
			paths, err := suite.findPaths(t)
			if err != nil {
				t.Fatal(err)
			}
			switch f := search.probeTimers(paths.Cover); {
			case (f == nil) != (expected == ""):
				t.Errorf("the failure is %v, expected %q", f, expected)
			case f != nil && !strings.Contains(strings.Join(strings.Fields(f.String()), " "), expected):
				t.Errorf("the failure is\n%s\nexpected it to contain %q", f, expected)
			}
		})
	}
}
