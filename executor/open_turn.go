package executor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/machine/toolcall"
)

// An OpenTurn is a reply whose calls do not all have a result yet.
type OpenTurn struct {
	Reply Message `json:"reply"`
	// Calls has a record for each of Reply.Calls.
	Calls []CallRecord `json:"calls"`
}

// A CallRecord is the progress of one call of an [OpenTurn].
type CallRecord struct {
	Status CallStatus `json:"status,omitempty"`
	// Decision is the one that [ResumeWithDecisions] gave a call with [CallPending].
	Decision Decision `json:"decision,omitempty"`
	// Question is set with [CallAsked].
	Question string `json:"question,omitempty"`
	// Result is set with [CallAnswered].
	Result ToolResult `json:"result,omitzero"`
	// Subagents has the runs that the tool has begun, until the call has a result.
	Subagents []SubagentRecord `json:"subagents,omitempty"`
}

// A CallStatus says how far a call has got. It is empty at first.
type CallStatus string

// The statuses of a call.
const (
	CallPending   CallStatus = "pending"   // it needs a decision
	CallApproved  CallStatus = "approved"  // it may run
	CallStarted   CallStatus = "started"   // its tool may have had effects
	CallSuspended CallStatus = "suspended" // its tool returned the suspension of a sub-agent
	CallAsked     CallStatus = "asked"     // its tool returned a question
	CallAnswered  CallStatus = "answered"  // it has its result
)

// callStatuses is indexed by the toolcall machine's status.
var callStatuses = []CallStatus{
	toolcall.StatusFresh: "", toolcall.StatusPending: CallPending, toolcall.StatusApproved: CallApproved,
	toolcall.StatusStarted: CallStarted, toolcall.StatusSuspended: CallSuspended, toolcall.StatusAsked: CallAsked,
}

func (t *OpenTurn) validateFields() error {
	calls := t.Reply.Calls
	switch {
	case t.Reply.Role != RoleModel || len(calls) == 0:
		return errors.New("Checkpoint.OpenTurn.Reply is not a reply with calls")
	case len(t.Calls) != len(calls):
		return fmt.Errorf("Checkpoint.OpenTurn.Calls has %d records, expected %d", len(t.Calls), len(calls))
	}
	for i := range t.Calls {
		if err := t.Calls[i].validateFields(calls[i]); err != nil {
			return fmt.Errorf("Checkpoint.OpenTurn.Calls[%d]: %w", i, err)
		}
	}
	return nil
}

func (r *CallRecord) validateFields(call Call) error {
	switch {
	case r.Status != CallAnswered && !slices.Contains(callStatuses, r.Status):
		return fmt.Errorf("CallRecord.Status is %q, which is unknown", r.Status)
	case r.Status == CallAnswered && (r.Result.ID != call.ID || r.Result.Name != call.Name):
		return errors.New("CallRecord.Result does not match the ID and name of the call")
	case r.Status == CallAsked && r.Question == "":
		return fmt.Errorf("CallRecord.Status is %q, and Question is empty", r.Status)
	case r.Decision != "" && r.Decision.validateValue() != nil:
		return r.Decision.validateValue()
	}
	for i := range r.Subagents {
		if err := r.Subagents[i].Checkpoint.validateFields(); err != nil {
			return fmt.Errorf("CallRecord.Subagents[%d]: %w", i, err)
		}
	}
	return nil
}

// buildResults returns the message that closes the turn. A call without a result gets an error.
func (t *OpenTurn) buildResults() Message {
	results := make([]ToolResult, len(t.Calls))
	for i := range t.Calls {
		results[i] = ToolResult{ID: t.Reply.Calls[i].ID, Name: t.Reply.Calls[i].Name, Content: withdrawnResult, IsError: true}
		switch record := &t.Calls[i]; record.Status {
		case CallAnswered:
			results[i] = record.Result
		case CallStarted, CallSuspended, CallAsked:
			results[i].Content = interruptedResult
		}
	}
	return Message{Role: RoleTool, Results: results}
}
