package executor

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"

	"github.com/ordain-go/ordain/executor/telemetry"
	"github.com/ordain-go/ordain/machine/loop"
	"github.com/ordain-go/ordain/machine/toolcall"
)

// A runner drives the loop machine for one run. The machine's hooks queue jobs,
// the runner executes them in order, and each job fires its result as an event.
type runner[R any] struct {
	*agent[R]
	runState
	trace  *telemetry.Trace[R]
	client modelClient

	jobs       jobQueue
	currentJob job

	callIDs    callIDSet
	request    Request
	onDelta    func(Delta)
	compactor  compactor
	pauseCount int // consecutive paused replies without calls
	value      R

	// These belong to the current turn.
	turnSpan                    *telemetry.Turn[R]
	reply                       Reply
	status                      loop.ReplyStatus
	calls                       []call[R]
	callBuffers                 []toolcall.Buffer // by index in calls, and reused
	pooledCalls, controlCalls   []*call[R]
	unansweredCount             atomic.Int64
	followUp                    Message // follows a reply that has no calls
	submittedCall, questionCall *call[R]
	toolQuestion                string // that of questionCall, if its tool returned it
}

var runCount atomic.Uint64

// runLoop runs from checkpoint, which is valid and has neither a result nor an awaited question. parent may be nil.
func (a *agent[R]) runLoop(ctx context.Context, checkpoint Checkpoint, parent *subagent) (Result[R], error) {
	r := &runner[R]{agent: a, client: a.newModelClient(a.Model), callIDs: deduplicateCallIDs(checkpoint.Messages)}
	r.runState = runState{checkpoint: checkpoint, parent: parent, tokenBudget: a.TokenBudget, onCheckpoint: a.OnCheckpoint, authorizeCall: a.AuthorizeCall}
	if scope := getCallScope(ctx); scope != nil && r.authorizeCall == nil {
		r.authorizeCall = scope.run.authorizeCall
	}
	if r.events.onEvent, r.events.failure = a.OnEvent, &r.callbackFailure; a.OnEvent != nil {
		r.onDelta = r.events.emitDelta
	}
	r.ctx, r.trace = telemetry.StartTrace[R](ctx, checkpoint.Messages[checkpoint.PromptIndex].Text, a.Telemetry)
	r.machine = r.newMachine()
	defer r.machine.Stop()

	err := r.buildRunError(r.runMachine())
	if r.endTurnSpan(err); isSuspension(err) {
		r.trace.Suspend()
	} else {
		r.trace.Complete(r.value, err)
	}
	return Result[R]{r.value, r.getCheckpoint()}, err
}

func (r *runner[R]) newMachine() *loop.Machine {
	minTurns := 1
	if r.checkpoint.OpenTurn != nil {
		minTurns++
	}
	options := []loop.Option{
		loop.WithMaxTurns(max(r.MaxTurns-r.checkpoint.countPromptTurns(), minTurns)), loop.WithMaxRetries(r.MaxRetries), loop.WithMaxStalls(r.MaxStalledTurns),
		loop.WithBackoffFunc((*loop.Machine).RetryDelay), loop.WithLogger(r.Logger),
	}
	if r.Observer != nil {
		options = append(options, loop.WithObserver(r.Observer), loop.WithID(strconv.FormatUint(runCount.Add(1), 10)))
	}
	return loop.New((*hooks[R])(r), options...)
}

// runMachine returns when the machine has ended. Its error is from a step that
// failed, as when an observer panics, or from an event that was refused.
//
// Jobs run on one worker goroutine, which is replaced if a tool calls
// runtime.Goexit. A goroutine for each call would slow every turn.
func (r *runner[R]) runMachine() error {
	if err := r.machine.Start(r.ctx); err != nil {
		return err
	}
	for {
		var machineErr error
		exitErr := callInGoroutine(func() error {
			machineErr = r.runJobs()
			return nil
		})
		if exitErr != nil && (r.currentJob.kind != dispatchJob || !errors.Is(exitErr, errGoexit)) {
			r.callbackFailure.storeError(exitErr)
		}
		if r.callbackFailure.raiseFailure(); exitErr == nil {
			return machineErr
		}
	}
}

// runJobs executes currentJob, if it is a dispatchJob that runtime.Goexit interrupted, and then each later job.
func (r *runner[R]) runJobs() (err error) {
	if r.currentJob.kind == dispatchJob {
		err = r.runJob(r.currentJob)
	}
	for err == nil && !r.callbackFailure.hasFailed() {
		if next, found := r.jobs.popJob(); found {
			err = r.runJob(next)
			continue
		}
		switch r.machine.State() {
		case loop.StateHolding:
			err = r.runJob(job{kind: controlCallJob})
		case loop.StateBackingOff, loop.StateAsking, loop.StateCompacting: // the backoff timer's step runs on another goroutine
			err = r.waitForBackoff()
		default:
			return r.machine.Err()
		}
	}
	return err
}

func (r *runner[R]) waitForBackoff() error {
	select {
	case next := <-r.jobs.afterBackoff:
		r.jobs.afterBackoff = nil
		return r.runJob(next)
	case <-r.ctx.Done():
		return r.machine.FireCancel(r.ctx)
	case <-r.machine.Done():
		return r.machine.Err()
	}
}

func (r *runner[R]) runJob(next job) error {
	switch r.currentJob = next; next.kind {
	case requestJob:
		return r.requestReply()
	case compactJob:
		return r.compactConversation(next.keepRecent)
	case authorizeJob:
		return r.authorizeCalls()
	case dispatchJob:
		return r.runPooledCalls()
	case parkJob:
		return r.fireAtOpenCalls((*toolcall.Core).FirePark)
	case withdrawJob:
		return r.fireAtOpenCalls((*toolcall.Core).FireCancel)
	case controlCallJob:
		return r.runControlCall(r.controlCalls[len(r.controlCalls)-r.machine.Held()])
	case validateJob:
		return r.validateSubmission(&r.calls[next.callIndex])
	case answerJob:
		return r.calls[next.callIndex].finishCall(acceptedResult, next.err)
	case deferJob:
		return r.calls[next.callIndex].fireEvent((*toolcall.Core).FireDefer)
	default:
		return r.endTurn()
	}
}

// buildRunError returns the error for the machine's final state, joined with the errors that its events carried.
func (r *runner[R]) buildRunError(machineErr error) error {
	failure := joinErrors(r.machine.Failure(), r.machine.SaveFailure())
	if isSuspension(failure) { // a nested run's checkpoint cannot resume this run
		failure = errors.New(failure.Error())
	}
	if machineErr != nil {
		return joinErrors(machineErr, failure)
	}
	switch r.machine.State() {
	case loop.StateSuspended:
		if failure == nil { // a *Suspension implies that the checkpoint was saved
			return newSuspension(r.getCheckpoint())
		}
	case loop.StateStopped:
		cause := context.Cause(r.ctx)
		if !errors.Is(cause, r.ctx.Err()) {
			cause = fmt.Errorf("%w: %w", r.ctx.Err(), cause)
		}
		if !errors.Is(failure, cause) {
			return joinErrors(cause, failure)
		}
	case loop.StateExhausted:
		err := fmt.Errorf("%w in %d turns", ErrMaxTurns, r.checkpoint.countPromptTurns())
		if failure != nil {
			err = fmt.Errorf("%w: %w", err, failure)
		}
		return &codedError{err, "max_turns"}
	case loop.StateOverBudget:
		return &codedError{failure, "token_budget"}
	case loop.StateStalled:
		return &codedError{fmt.Errorf("%w in %d consecutive turns: %w", ErrNoProgress, r.machine.Stalls(), failure), "no_progress"}
	}
	return failure
}
