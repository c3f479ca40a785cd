package machine_test

import (
	"encoding/json/v2"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/ordain-go/ordain/machine/internal/probe"
)

func TestInCoversAncestorsOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newBusyFixture(t)
		requireNoError(t, f.FirePause(t.Context()))
		var actual []probe.State
		for state := range probe.StateFinished + 2 {
			if f.In(state) {
				actual = append(actual, state)
			}
		}
		assertEqual(t, actual, []probe.State{probe.StateSession, probe.StatePaused})
		assertEqual(t, f.Acceptable(), []probe.Event{
			probe.EventAdd, probe.EventFeel, probe.EventKeep, probe.EventRaise,
			probe.EventSpin, probe.EventTouch, probe.EventClose, probe.EventFinish,
		})
	})
}

func TestNames(t *testing.T) {
	data, err := json.Marshal(probe.StatePaused)
	requireNoError(t, err)
	assertEqual(t, string(data), `"paused"`)
	var state probe.State
	requireNoError(t, json.Unmarshal(data, &state))
	assertEqual(t, state, probe.StatePaused)

	assertEqual(t, fmt.Sprint(state.UnmarshalText([]byte("gone"))), `"gone" is not a valid probe.State`)
	_, err = probe.State(99).MarshalText()
	assertEqual(t, fmt.Sprint(err), "99 is not a valid probe.State")
	assertEqual(t, probe.Mood(-1).String(), "-1")
}
