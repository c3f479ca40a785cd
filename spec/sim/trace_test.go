package sim_test

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec/sim"
)

var completeLines = []string{
	`{"params":{"n":-12,"on":true},"restored":true,"armed":["t"],"actions":[],"vars":{"how":"größe"},"state":"a"}`,
	`{"event":"go","with":{"n":1},"actions":["a","b"],"args":[{},{"on":false}],"state":"b","error":"\u00e9\n","time":"2026-01-02T03:04:05.678Z","id":"\ud83d\ude00"}`,
	`{ "state": "a", "new": {"x": [1.5e3, null]}, "refused": true, "reason": "no handler", "\u0065vent": "go", "vars": null }`,
}

func readFirstStep(text string) (machine.Step, error) {
	return sim.NewTrace(strings.NewReader(text)).Next()
}

func TestTraceDistinguishesEmptyFromAbsent(t *testing.T) {
	for line, expected := range map[string]machine.Step{
		`{"event":"e","vars":{},"args":[]}`:     {Event: "e", Vars: machine.Fields{}, Args: []machine.Fields{}},
		`{"event":"e","vars":null,"args":null}`: {Event: "e"},
		`{"params":null,"id":41,"time":1.7e9}`:  {ID: "41"},
	} {
		actual, err := readFirstStep(line)
		if diff := cmp.Diff(expected, actual); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", line, err, diff)
		}
	}
}

func TestTraceErrors(t *testing.T) {
	for text, expected := range map[string]string{
		`{"event":1}`:                     "`event` must be a string, not `1`",
		`{"event":"e","actions":"a"}`:     "`actions` must be an array, not `\"a\"`",
		`{"event":"e","args":[{},2]}`:     "`args/1` must be an object, not `2`",
		`{"event":"e","refused":"true"}`:  "`refused` must be true or false",
		`{"event":"e","with":{"n":1.5}}`:  "`n` must be a bool, a whole number or a name, not `1.5`",
		`{"event":"e","event":"f"}`:       "`event` is given twice",
		`{"event":"e","restored":true}`:   "has no `event`",
		`{"event":"e"}{"event":"e"}`:      "more follows the object, after byte 13",
		`{"event":e}`:                     "at byte 10",
		`{"state":"a"}`:                   "needs `event` or `params`",
		"{\"event\":\"\xe9x\"}":           "invalid UTF-8",
		"{\"event\":\"e\"}\r{\"event\":1": "bare carriage return",
		"{\"event\":\n":                   "unexpected end",
		"{\n\"event\":\"e\"}":             "on one line",
		"\x00\x00\n":                      "NUL bytes",
		"spawned":                         "is a JSON object, not `spawned`",
		"[{}]":                            "JSON array",
	} {
		if _, err := readFirstStep(text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: got %v, expected %q", text, err, expected)
		}
	}
}

func TestTraceDetectsTruncationAtAnyByte(t *testing.T) {
	for _, line := range completeLines {
		for _, padding := range []string{"", "\x00\x00\x00"} {
			if _, err := readFirstStep(line + padding); err != nil {
				t.Errorf("%q: %v", line+padding, err)
			}
			for n := range len(line) {
				text := line[:n] + padding
				if _, err := readFirstStep(text); text != "" && !errors.Is(err, sim.ErrCutOff) {
					t.Errorf("%q: got %v", text, err)
				}
			}
		}
	}
}

// knownDifferences matches where the two decoders differ on purpose: encoding/json reads
// keys in any case, replaces invalid UTF-8, accepts duplicate keys and needs neither `event`
// nor `params`.
var knownDifferences = regexp.MustCompile("is given twice|invalid UTF-8|surrogate|`event`( or|$)")

func FuzzTraceAgainstEncodingJSON(f *testing.F) {
	for _, line := range completeLines {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if !strings.HasPrefix(line, "{") || strings.ContainsAny(line, "\r\n") || strings.TrimSpace(line) != line {
			t.Skip()
		}
		actual, err := readFirstStep(line + "\n")
		if errors.Is(err, io.EOF) || err == nil && !json.Valid([]byte(line)) {
			t.Fatalf("read as %v, %v", actual, err)
		}
		var members map[string]json.RawMessage
		if json.Unmarshal([]byte(line), &members) != nil || err != nil && knownDifferences.MatchString(err.Error()) {
			return
		}
		for key := range members {
			if key != strings.ToLower(strings.ToUpper(key)) {
				t.Skip()
			}
		}
		var expected machine.Step
		expectedErr := json.Unmarshal([]byte(line), &expected)
		switch {
		case expectedErr == nil && err != nil:
			t.Fatalf("only encoding/json reads it: %v", err)
		case expectedErr == nil:
			if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("(-encoding/json +ours):\n%s", diff)
			}
		case err == nil:
			// Only these two are read more freely.
			delete(members, "id")
			delete(members, "time")
			otherMembers, _ := json.Marshal(members)
			if err := json.Unmarshal(otherMembers, &expected); err != nil {
				t.Fatalf("encoding/json refuses it: %v", err)
			}
		}
	})
}
