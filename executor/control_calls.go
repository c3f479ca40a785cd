package executor

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/ordain-go/ordain/executor/internal/schema"
	"github.com/ordain-go/ordain/machine/loop"
	"github.com/ordain-go/ordain/machine/toolcall"
)

// acceptedResult is the result of the submit call that commits.
const acceptedResult = `{"success":true}`

var errValidationFailed = errors.New("the submission could not be validated")

// A findingsError is the JSON of the validators' findings, which is the result of a rejected submit call.
type findingsError string

func (e findingsError) Error() string { return string(e) }

// runControlCall fires submit, suspend or skip for a control call.
func (r *runner[R]) runControlCall(c *call[R]) error {
	if c.kind == ordinaryCall {
		return cmp.Or(r.forwardCancellation(), r.machine.FireSuspend(r.ctx, c.index))
	}
	if err := cmp.Or(c.startCall(), c.admitCall(r.status == loop.ReplyStatusFatal), r.forwardCancellation()); err != nil {
		return err
	}
	if !c.isInState(toolcall.StateRunning) {
		return r.machine.FireSkip(r.ctx)
	}
	decode, fire := r.checkQuestion, r.machine.FireSuspend
	if c.kind != suspendCall {
		decode, fire = r.parseSubmission, r.machine.FireSubmit
	}
	if decodeErr := decode(c); decodeErr != nil {
		return cmp.Or(c.finishCall("", decodeErr), r.machine.FireSkip(r.ctx))
	}
	return fire(r.ctx, c.index)
}

func (r *runner[R]) parseSubmission(c *call[R]) (decodeErr error) {
	callWithRecover(func() error { // R may have an UnmarshalJSON method that panics
		submission, err := r.decodeSubmission([]byte(c.getArguments()))
		c.submission = &submission
		return err
	}, func(err error) { decodeErr = err })
	return decodeErr
}

func (r *runner[R]) checkQuestion(c *call[R]) error {
	arguments, err := decodeArguments[questionArguments](r.questionSchema, []byte(c.getArguments()))
	if err == nil && strings.TrimSpace(arguments.Question) == "" {
		return fmt.Errorf("%w: the question is empty", errInvalidArguments)
	}
	return err
}

// validateSubmission runs the validators, and fires verdict. It answers an
// invalid submission itself; the machine commits or rejects a valid one.
func (r *runner[R]) validateSubmission(c *call[R]) error {
	var traceArguments map[string]any
	if r.Telemetry.Content && c.kind == submitCall {
		if err := schema.Unmarshal([]byte(c.getArguments()), &traceArguments); err != nil {
			return err
		}
	}
	outcome := SubmitOutcome[R]{Accepted: true, Response: *c.submission}
	findings, valid, validatorErr := GateSubmission(c.ctx, outcome, r.trace, c.ID, c.Name, traceArguments, r.Validators, r.client.recorder, r.submitName, c.submission)
	err := r.forwardCancellation()
	switch {
	case validatorErr != nil:
		err = cmp.Or(err, r.machine.FireAbort(r.ctx, validatorErr), c.finishCall("", errValidationFailed))
	case !valid:
		if c.kind == textResult {
			findings["error"] = "The reply was rejected. Fix each finding, then write the whole reply again."
		}
		encoded, encodeErr := encodeResult(findings)
		err = cmp.Or(err, c.finishCall("", cmp.Or(encodeErr, error(findingsError(encoded)))))
	}
	return cmp.Or(err, r.machine.FireVerdict(r.ctx, valid))
}
