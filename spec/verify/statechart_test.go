package verify_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/verify"
)

func TestStatechartTraces(t *testing.T) {
	s, err := spec.Load("../../machine/machinetest/testdata/uplink.yaml")
	assertNoErrors(t, err)
	const (
		idle      = `{"params":{},"state":"idle"}` + "\n"
		dialing   = idle + `{"event":"connect","state":"dialing"}` + "\n"
		leaves    = `"state":"connected","states":["writing","reading"]}` + "\n"
		succeeded = `{"event":"dial-succeeded","with":{"version":1},"actions":["use"],` + leaves
		connected = dialing + succeeded
		allowed   = `{"name":"is-allowed","answer":true}`
		denied    = `{"name":"is-allowed","answer":false}`
		send      = connected + `{"event":"send","with":{"size":1},`
		restored  = `{"params":{},"restored":true,"vars":{"attempts":0},`
		resumed   = `{"event":"resume","state":"connected","states":["written","reading"]}`
	)
	for name, test := range map[string]struct {
		trace, message string
		kind           verify.Kind // "" for a valid trace, or an invalid line
	}{
		"one answer":        {trace: send + `"guards":[` + allowed + `],"actions":["write"],` + leaves},
		"differing answers": {trace: send + `"guards":[` + denied + `,` + allowed + `],"actions":["reject"],` + leaves},
		"refusal by guards": {trace: send + `"guards":[` + denied + `,` + denied + `],"refused":true,` + leaves},
		"no answer": {
			send + `"actions":["write"],` + leaves, "line 4: `guards` lacks answer 1: the spec calls the guard `is-allowed`", verify.StepMismatch,
		},
		"too few answers": {send + `"guards":[` + denied + `],"refused":true,` + leaves, "`guards` lacks answer 2", verify.StepMismatch},
		"surplus answer": {
			send + `"guards":[` + allowed + `,` + allowed + `],"actions":["write"],` + leaves, "surplus answer 2, of `is-allowed`", verify.StepMismatch,
		},
		"unknown guard":        {trace: send + `"guards":[{"name":"is-allowedx","answer":true}],` + leaves, message: "did you mean `is-allowed`"},
		"answer without value": {trace: send + `"guards":[{"name":"is-allowed"}],` + leaves, message: "needs `name` and `answer`"},
		"answer is not a bool": {trace: send + `"guards":[{"name":"is-allowed","answer":1}],` + leaves, message: "`guards/0/answer` must be true or false"},
		"leaves are missing": {
			connected + `{"event":"drain","state":"connected"}`, "the state is `connected`, but the spec expects `connected{writing, drained}`", verify.StepMismatch,
		},
		"raised event and completion": {trace: connected + `{"event":"drain","state":"connected","states":["writing","drained"]}
			{"event":"flush","actions":["report"],"state":"idle"}`},
		"internal event is accepted": {connected + `{"event":"flushed","actions":["report"],` + leaves, "`flushed` was accepted, but the spec refuses it", verify.StepMismatch},
		"late outcome is accepted":   {connected + succeeded, "was accepted, but the spec refuses it in `connected{writing, reading}`", verify.StepMismatch},
		"outcome is refused":         {idle + `{"event":"dial-failed","refused":true,"state":"idle"}`, "the fact `dial-failed` was refused", verify.FactRefused},
		"restored task":              {trace: restored + `"tasks":["dial"],"state":"dialing"}` + "\n" + succeeded},
		"restored without the task":  {restored + `"state":"dialing"}` + "\n" + succeeded, "line 2: `dial-succeeded version=1` was accepted", verify.StepMismatch},
		"restored history":           {trace: restored + `"history":{"last":["written","reading"]},"state":"paused"}` + "\n" + resumed},
		"restored without history":   {restored + `"state":"paused"}` + "\n" + resumed, "expects `connected{writing, reading}`", verify.StepMismatch},
		"restored with actions":      {trace: restored + `"actions":["ping"],"guards":[` + denied + `],` + leaves},
		"restored without a region":  {trace: restored + `"state":"connected","states":["writing"]}`, message: "no leaf of region `reader`"},
		"refusal after the end":      {trace: connected + `{"event":"quit","state":"closed"}` + "\n" + `{"event":"send","refused":true,"state":"closed"}`},
		"outcome after the end": {
			dialing + `{"event":"quit","state":"closed"}` + "\n" + succeeded, "was accepted, but the spec refuses it in `closed`", verify.StepMismatch,
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := verify.Trace(s, strings.NewReader(test.trace))
			if (err == nil) != (test.message == "") || err != nil && !strings.Contains(err.Error(), test.message) {
				t.Fatalf("got the error %v, expected %q", err, test.message)
			}
			var kind verify.Kind
			if failure, ok := errors.AsType[*verify.Failure](err); ok {
				kind = failure.Kind
			}
			if kind != test.kind {
				t.Errorf("the failure's kind is %q, expected %q", kind, test.kind)
			}
		})
	}
}
