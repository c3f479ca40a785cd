package executor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/executor/telemetry"
	"github.com/ordain-go/ordain/machine/toolcall"
)

// isStopping reports whether the run ends in this turn, so that no tool may start.
func (r *runner[R]) isStopping() bool {
	return r.ctx.Err() != nil || r.machine.Aborted() || r.callbackFailure.hasFailed()
}

// runPooledCalls runs the ordinary calls in batches, and waits for all of them. A batch is
// one sequential call, or the calls between two. It then lists the control calls: those
// of the submit and suspend tools, and those whose tool returned a question.
func (r *runner[R]) runPooledCalls() error {
	isSequential := func(c *call[R]) bool { return c.tool != nil && c.tool.Sequential }
	for remaining := r.pooledCalls; len(remaining) > 0; {
		size := len(remaining)
		if index := slices.IndexFunc(remaining, isSequential); index >= 0 {
			size = max(index, 1)
		}
		earlierCalls := r.pooledCalls[:len(r.pooledCalls)-len(remaining)]
		blocked := len(earlierCalls) > 0 && r.machine.Blocked() && slices.ContainsFunc(earlierCalls, (*call[R]).isIdle)
		if size == 1 {
			r.runPooledCall(remaining[0], blocked)
		} else {
			DispatchToolCalls(remaining[:size], r.Concurrency, nil, func(_ int, c *call[R]) { r.runPooledCall(c, blocked) })
		}
		remaining = remaining[size:]
	}
	for i := range r.calls {
		c := &r.calls[i]
		if c.machineErr != nil {
			return c.machineErr
		}
		if c.kind != ordinaryCall || c.isInState(toolcall.StateAsking) {
			r.controlCalls = append(r.controlCalls, c)
		}
	}
	return nil
}

// runPooledCall stores its error in c.machineErr, since it does not return if the tool calls runtime.Goexit.
// blocked says that an earlier batch has a call that waits for a sub-agent.
func (r *runner[R]) runPooledCall(c *call[R], blocked bool) {
	if c.reported {
		return
	}
	defer r.reportPooledCall(c)
	if !c.isIdle() || !r.isStopping() && (blocked || r.turn.Calls[c.index].needsInput()) {
		return
	}
	if c.machineErr = r.startPooledCall(c); c.machineErr != nil || !c.isInState(toolcall.StateRunning) {
		return
	}
	c.scope = &callScope{Context: c.ctx, call: c.Call, run: &r.runState, callIndex: c.index, idempotent: c.tool.Idempotent}
	c.scope.restoreSubagents(r.turn.Calls[c.index].Subagents)
	var output string
	callWithRecover(func() (err error) {
		if r.OnEvent != nil {
			r.events.emitEvent(&Event{Kind: EventToolStart, Call: *c.Call})
		}
		output, err = c.tool.invokeHandler(c.scope, []byte(c.getArguments()))
		return err
	}, func(toolErr error) {
		c.scope.closeScope()
		c.machineErr = r.handleToolExit(c, output, toolErr)
	})
}

// startPooledCall takes the call's machine to running, unless the run is stopping or the reply is truncated.
func (r *runner[R]) startPooledCall(c *call[R]) error {
	if err := c.admitCall(r.isStopping()); err != nil || !c.isInState(toolcall.StateStarting) {
		return err
	}
	if err := r.saveOpenTurn(); err != nil {
		return err
	}
	if r.isStopping() {
		return c.fireEvent((*toolcall.Core).FireCancel)
	}
	return c.fireEvent((*toolcall.Core).FireSaved)
}

// reportPooledCall saves what the tool returned, unless the turn's own checkpoint is next, and fires pooled-done.
func (r *runner[R]) reportPooledCall(c *call[R]) {
	c.reported = true
	if c.scope != nil && r.isDurable() && r.unansweredCount.Load() > 0 {
		c.machineErr = cmp.Or(c.machineErr, r.saveOpenTurn())
	}
	c.machineErr = cmp.Or(c.machineErr, r.forwardCancellation(), r.machine.FirePooledDone(r.ctx, c.isInState(toolcall.StateAsking), c.isIdle()))
}

func (r *runner[R]) handleToolExit(c *call[R], output string, toolErr error) error {
	if toolErr == nil {
		return c.finishCall(output, nil)
	}
	if panicErr, ok := errors.AsType[*PanicError](toolErr); ok {
		r.Logger.ErrorContext(c.ctx, "a tool panicked", "tool", c.Name, "stack", string(panicErr.Stack))
	}
	suspension, suspended := errors.AsType[*Suspension](toolErr)
	if !suspended {
		return c.finishCall(output, toolErr)
	}
	fire, err := callEvent((*toolcall.Core).FireQuestion), error(nil)
	switch {
	case suspension != nil && suspension.Checkpoint.Version != 0:
		fire, err = (*toolcall.Core).FireSuspend, c.scope.awaitSubagent(suspension)
	case suspension == nil || strings.TrimSpace(suspension.Question) == "":
		err = errors.New("returned a *Suspension with an empty Question")
	default:
		r.updateRecord(c.index, func(record *CallRecord) { record.Question = toValidUTF8(suspension.Question) })
	}
	if err != nil {
		err = fmt.Errorf("tool %q %w", c.Name, err)
		return cmp.Or(c.finishCall("", err), r.machine.FireAbort(r.ctx, err))
	}
	c.span.End("", nil)
	c.span, c.suspended = telemetry.ToolCall{}, true
	defer r.events.emitEvent(&Event{Kind: EventToolEnd, Call: *c.Call, Err: suspension})
	return c.fireEvent(fire)
}

// fireAtOpenCalls fires an event at the machine of each ordinary call that has no result.
func (r *runner[R]) fireAtOpenCalls(fire callEvent) (err error) {
	for _, c := range r.pooledCalls {
		if c.isIdle() || c.isInState(toolcall.StateAsking) {
			err = cmp.Or(err, c.fireEvent(fire))
		}
	}
	return err
}
