package executor

import (
	"context"
	"fmt"

	"github.com/ordain-go/ordain/executor/internal/schema"
	"github.com/ordain-go/ordain/executor/telemetry"
)

// A Validator validates a submission. Findings are sent to the model, which may
// submit again. An error means that validation could not complete, and ends the run.
type Validator[R any] func(ctx context.Context, response R) ([]Finding, error)

// A Finding is one defect in a submission.
type Finding struct {
	// Path optionally locates the defect.
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
}

// A SubmitOutcome is a parsed call of the submit tool.
type SubmitOutcome[R any] struct {
	// Accepted is false if the call could not be decoded as a Response.
	Accepted  bool
	Response  R
	Reasoning string
	// ToolResult is the result for the model, unless a validator returns a finding.
	ToolResult map[string]any
}

// GateSubmission passes an accepted outcome to each validator in order. If none
// returns a finding, and ctx has not ended, it writes the response through resultPtr
// and reports true. It also returns the tool result for the model.
//
// A validator's error or panic is returned, and should end the run. callID,
// toolName and args identify the call on the trace. trace and rec may be nil.
func GateSubmission[Response any](
	ctx context.Context,
	outcome SubmitOutcome[Response],
	trace *telemetry.Trace[Response],
	callID, toolName string,
	args map[string]any,
	validators []Validator[Response],
	rec *telemetry.Recorder,
	submitToolName string,
	resultPtr *Response,
) (map[string]any, bool, error) {
	if !outcome.Accepted {
		return outcome.ToolResult, false, nil
	}
	var findings []Finding
	for _, validator := range validators {
		if err := ctx.Err(); err != nil {
			return nil, false, err
		}
		err := callInGoroutine(func() error {
			validatorFindings, err := validator(ctx, outcome.Response)
			findings = append(findings, validatorFindings...)
			return err
		})
		if err != nil {
			return nil, false, fmt.Errorf("validating a submission: %w", err)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, false, err
	}
	trace.RecordSubmission(callID, toolName, args, len(findings))
	rec.RecordSubmission(ctx, len(findings) == 0)
	if len(findings) > 0 {
		return map[string]any{
			"success":  false,
			"error":    fmt.Sprintf("The submission was rejected. Fix each finding, then call %s again.", submitToolName),
			"findings": findings,
		}, false, nil
	}
	*resultPtr = outcome.Response
	return outcome.ToolResult, true, nil
}

// deriveSubmissionSchema returns the submit tool's schema and a decoder for its arguments.
// Arguments must be an object, so any other R is wrapped in one.
func deriveSubmissionSchema[R any]() (*schema.Schema, func(args []byte) (R, error), error) {
	resultSchema, err := schema.Derive[R]()
	if err != nil {
		return nil, nil, err
	}
	if resultSchema.IsObject() {
		return resultSchema, func(args []byte) (R, error) { return decodeArguments[R](resultSchema, args) }, nil
	}
	wrapperSchema, err := schema.Derive[resultWrapper[R]]()
	if err != nil {
		return nil, nil, err
	}
	return wrapperSchema, func(args []byte) (R, error) {
		wrapper, err := decodeArguments[resultWrapper[R]](wrapperSchema, args)
		return wrapper.Result, err
	}, nil
}

type resultWrapper[R any] struct {
	Result R `json:"result"`
}
