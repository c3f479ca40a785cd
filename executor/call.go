package executor

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ordain-go/ordain/executor/telemetry"
	"github.com/ordain-go/ordain/machine/loop"
	"github.com/ordain-go/ordain/machine/toolcall"
)

// A call is one of the model's calls. It implements the actions of its toolcall machine.
type call[R any] struct {
	*Call
	callMachine // has not started if an earlier run answered the call
	runner      *runner[R]
	index       int // in the reply
	kind        callKind
	tool        *Tool // nil unless the call is ordinary and can run

	ctx   context.Context // the context for the tool or the validators
	span  telemetry.ToolCall
	scope *callScope // nil unless the tool has started

	submission *R    // the decoded arguments of a submit call
	suspended  bool  // the tool returned a *Suspension, which was its EventToolEnd
	reported   bool  // pooled-done has been fired
	machineErr error // from the events of a pooled call
}

type callKind int

const (
	ordinaryCall callKind = iota
	submitCall
	suspendCall
	textResult // a reply without calls, under [Config.TextResult]; Args is its text
)

const (
	withdrawnResult   = "not run: the run was stopped first"
	truncatedResult   = "not run: your reply was cut off, so its calls may be incomplete; make them again, with less in each reply"
	deniedResult      = "not run: permission was denied"
	interruptedResult = "interrupted: the call had started when the run was stopped, so it may have had some or all of its effects; check before you repeat it"
)

func (c *call[R]) Record(_ context.Context, status toolcall.Status) {
	c.runner.updateRecord(c.index, func(record *CallRecord) { record.Status, record.Decision = callStatuses[status], "" })
}

// Run begins the call's span. An unknown tool has none, since its name is the model's text.
func (c *call[R]) Run(context.Context) {
	if c.ctx = c.runner.ctx; c.tool != nil || c.kind == submitCall {
		c.ctx, c.span = c.runner.trace.BeginToolCall(c.ID, c.Name, c.Args)
	}
}

func (c *call[R]) Answer(_ context.Context, outcome toolcall.Outcome) {
	result := ToolResult{ID: c.ID, Name: c.Name, Content: toValidUTF8(c.formatOutcome(outcome)), IsError: outcome != toolcall.OutcomeReturned}
	if c.scope != nil {
		result.Images = c.scope.images
	}
	c.setResult(&result)
	if c.span.End(result.Content, c.Failure()); c.kind != ordinaryCall || c.suspended || c.runner.OnEvent == nil {
		return
	}
	event := Event{Kind: EventCallSkipped, Call: *c.Call, Result: result}
	if c.scope != nil {
		event.Kind = EventToolEnd
	}
	c.runner.events.emitEvent(&event)
}

func (c *call[R]) formatOutcome(outcome toolcall.Outcome) string {
	switch outcome {
	case toolcall.OutcomeReturned:
		return c.Output()
	case toolcall.OutcomeFailed:
		return cmp.Or(c.Failure().Error(), "the tool failed with an empty error message")
	case toolcall.OutcomeTruncated:
		return truncatedResult
	case toolcall.OutcomeDenied:
		return strings.TrimSuffix(deniedResult+": "+c.Output(), ": ")
	case toolcall.OutcomeInterrupted:
		return interruptedResult
	default:
		return withdrawnResult
	}
}

func (c *call[R]) AwaitAnswer(context.Context) { c.setResult(&ToolResult{ID: c.ID, Name: c.Name}) }

func (c *call[R]) setResult(result *ToolResult) {
	c.runner.updateRecord(c.index, func(record *CallRecord) { *record = CallRecord{Status: CallAnswered, Result: *result} })
	c.runner.unansweredCount.Add(-1)
}

// startCall starts the call's machine from the call's record.
func (c *call[R]) startCall() error {
	r := c.runner
	params := callParams{cutOff: r.status == loop.ReplyStatusTruncated}
	if c.tool != nil {
		params.needsApproval, params.idempotent, params.durable = r.authorizeCall != nil && !params.cutOff, c.tool.Idempotent, r.isDurable()
	}
	if c.kind == ordinaryCall {
		params.stored = toolcall.Status(slices.Index(callStatuses, r.turn.Calls[c.index].Status))
	}
	return c.startMachine(c, params)
}

// admitCall fires due, or cancel if the context has ended or aborted is set.
func (c *call[R]) admitCall(aborted bool) error {
	if aborted || c.runner.ctx.Err() != nil {
		return c.fireEvent((*toolcall.Core).FireCancel)
	}
	return c.fireEvent((*toolcall.Core).FireDue)
}

func (c *call[R]) getArguments() string { return normalizeArguments(c.Args) }

// normalizeArguments returns "{}" for blank arguments, which some providers send for a tool without parameters.
func normalizeArguments(args string) string {
	if strings.TrimSpace(args) == "" {
		return "{}"
	}
	return args
}

// toValidUTF8 returns text that JSON can encode, so that a checkpoint holds exactly what the model received.
func toValidUTF8(text string) string {
	if utf8.ValidString(text) { // much faster than the scan in strings.ToValidUTF8
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
