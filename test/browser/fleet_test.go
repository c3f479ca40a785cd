package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

const (
	runnerSpecPath     = "testdata/runner.yaml"
	fleetInstanceCount = 5
	fleetStepCount     = 1100 // of each instance
)

// formatFleetID returns the id of the instance with a 1-based number. The ids differ only in their middle.
func formatFleetID(number int) string {
	return fmt.Sprintf("production/europe-west4/build-cluster/runner-%d/container/main-process", number)
}

// A fleetStep identifies a step of the fleet's trace.
type fleetStep struct{ number, index int }

func (s fleetStep) getLine() int { return s.index*fleetInstanceCount + s.number }

var fleetRefusals = map[fleetStep]bool{{2, 371}: true, {2, 904}: true, {4, 770}: true}

// buildFleetTrace returns 5,500 steps of five interleaved instances of the runner. The steps in
// fleetRefusals are refused, and the only `exit code=1` is step 1001 of instance 3. Each of edits
// replaces text in one line.
func buildFleetTrace(t testing.TB, edits map[fleetStep]*strings.Replacer) string {
	t.Helper()
	s, err := spec.Load(runnerSpecPath)
	requireNoError(t, err)
	var models [fleetInstanceCount + 1]*sim.Machine
	var trace strings.Builder
	for index := range fleetStepCount {
		for number := 1; number <= fleetInstanceCount; number++ {
			var input machine.Step
			switch position := (fleetStep{number, index}); {
			case index == 0:
				models[number] = sim.New(s)
			case fleetRefusals[position]:
				input.Event = "submit"
			case position == fleetStep{3, 1001}:
				input.Event, input.With = "exit", machine.Fields{s.FindVar("code").BuildField(1)}
			default:
				eventByState := map[string]string{"idle": "submit", "running": "exit", "draining": "drained", "backing-off": "backoff"}
				input.Event = eventByState[models[number].GetState().Name]
			}
			step, err := models[number].Apply(input)
			if err != nil || step.Refused != fleetRefusals[fleetStep{number, index}] {
				t.Fatalf("step %d of instance %d is %v, with the error %v", index, number, step, err)
			}
			step.ID = formatFleetID(number)
			line := string(step.AppendLine(nil))
			if edit := edits[fleetStep{number, index}]; edit != nil {
				line = edit.Replace(line)
			}
			trace.WriteString(line)
		}
	}
	return trace.String()
}
