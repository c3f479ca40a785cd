package machine_test

import (
	"encoding/json/v2"
	"testing"

	"github.com/ordain-go/ordain/machine"
)

var traceLines = map[string]machine.Step{
	`{"params":{},"actions":[],"state":"idle"}`: {State: "idle"},
	`{"params":{"max-restarts":1},"actions":["spawn"],"state":"starting"}`: {
		Params: machine.Fields{machine.Int("max-restarts", 1)}, Actions: []string{"spawn"}, State: "starting",
	},
	`{"params":{},"restored":true,"armed":["doze"],"actions":[],"state":"busy"}`: {
		Restored: true, Armed: []string{"doze"}, State: "busy",
	},
	`{"event":"exit","with":{"code":-1},"refused":true,"reason":"no handler","actions":[],"state":"starting"}`: {
		Event: "exit", With: machine.Fields{machine.Int("code", -1)}, Refused: true, Reason: machine.NoHandler, State: "starting",
	},
	`{"event":"e","actions":["a","b"],"args":[{},{"z":true,"y":"calm"}],"vars":{"v":false},"state":"s"}`: {
		Event:   "e",
		Actions: []string{"a", "b"},
		Args:    []machine.Fields{nil, {machine.Bool("z", true), machine.Enum("y", "calm")}},
		Vars:    machine.Fields{machine.Bool("v", false)},
		State:   "s",
	},
	`{"event":"e","actions":[],"state":"s","error":"failed","time":"2024-02-29T12:00:00.000000001Z","id":"\"é\\\n"}`: {
		Event: "e", State: "s", Error: "failed", Time: leapDay.Add(1), ID: "\"é\\\n",
	},
}

func TestTraceLinesRoundTrip(t *testing.T) {
	for line, step := range traceLines {
		written, err := json.Marshal(step)
		requireNoError(t, err)
		assertEqual(t, string(written), line)
		var read machine.Step
		requireNoError(t, json.Unmarshal([]byte(line), &read))
		assertEqual(t, read, step)
	}
}

func TestTraceReaderIgnoresUnknownKeys(t *testing.T) {
	var step machine.Step
	requireNoError(t, json.Unmarshal([]byte(`{"event": "e", "host": {"a": [1.5]}, "with": null, "state": "s"}`), &step))
	assertEqual(t, step, machine.Step{Event: "e", State: "s"})
}

func TestTraceReaderNamesABadValue(t *testing.T) {
	for line, expected := range map[string]string{
		`{"with":{"code":1.5}}`:  "code: 1.5 is not a bool, a whole number or a name",
		`{"with":{"code":null}}`: "code: null is not a bool, a whole number or a name",
		`{"vars":[1]}`:           "found [, expected an object",
	} {
		err := json.Unmarshal([]byte(line), new(machine.Step))
		if err == nil {
			t.Fatalf("%s was read", line)
		}
		assertContains(t, err.Error(), expected)
	}
}

func TestAddActionAlignsArgs(t *testing.T) {
	var step machine.Step
	step.AddAction("a", nil)
	assertEqual(t, step.Args == nil, true)
	step.AddAction("b", machine.Fields{machine.Int("n", 1)})
	step.AddAction("c", nil)
	assertEqual(t, len(step.Args), 3)
	assertEqual(t, step.Calls(), []string{"a", "b(n=1)", "c"})
}

func FuzzTraceLine(f *testing.F) {
	for line := range traceLines {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		var first, second machine.Step
		if json.Unmarshal(line, &first) != nil {
			return
		}
		written := first.AppendLine(nil)
		requireNoError(t, json.Unmarshal(written, &second))
		assertEqual(t, string(second.AppendLine(nil)), string(written))
	})
}
