package executor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ordain-go/ordain/executor/telemetry"
	"github.com/ordain-go/ordain/machine/loop"
)

// maxRetryAfter is the longest delay that a provider may request.
const maxRetryAfter = time.Hour

// A modelClient is a model with its telemetry.
type modelClient struct {
	model    Model
	info     ModelInfo
	recorder *telemetry.Recorder
}

func (a *agent[R]) newModelClient(model Model) modelClient {
	info := model.Info()
	return modelClient{model, info, telemetry.NewRecorder(a.Telemetry.Meters, info.Provider, info.Name, a.Telemetry.Labels)}
}

// requestReply fires reply for the next turn, or the event that says why there is none.
func (r *runner[R]) requestReply() error {
	r.endTurnSpan(nil)
	if err := r.ctx.Err(); err != nil {
		return r.failRequest(err)
	}
	if err := r.refreshTools(r.ctx, r.Tools, r.ToolSources); err != nil {
		return r.failRequest(err)
	}
	if r.checkpoint.OpenTurn != nil {
		return r.reopenTurn()
	}
	if err := r.checkTokenBudget(); err != nil {
		return r.machine.FireBudgetSpent(r.ctx, err)
	}
	if r.isCompactionDue() {
		return r.machine.FireContextFull(r.ctx, nil)
	}
	r.request = Request{System: r.System, Messages: r.getRequestMessages(), Tools: r.toolDefinitions, Turn: r.checkpoint.Turns, OnDelta: r.onDelta}
	if err := r.prepareRequest(&r.request); err != nil {
		return r.failRequest(err)
	}
	r.events.beginReply()
	requestErr := r.sendRequest(&r.client, &r.request, &r.reply)
	if err := r.forwardCancellation(); err != nil {
		return err
	}
	if overflowErr := getOverflowError(&r.reply, requestErr); overflowErr != nil && r.canCompact() {
		r.events.emitEvent(&Event{Kind: EventRetry, Err: overflowErr})
		return r.machine.FireContextFull(r.ctx, overflowErr)
	}
	if requestErr != nil {
		return r.handleRequestError(r.info.Name, requestErr)
	}
	r.events.emitReply(&r.reply)
	return r.openTurn(nil, r.request.Tools)
}

// failRequest ends the run with an error that is not the model's.
func (r *runner[R]) failRequest(err error) error {
	return cmp.Or(r.forwardCancellation(), r.machine.FireModelFailed(r.ctx, err))
}

// prepareRequest applies [Config.PrepareRequest] to request, after copying the slices that it shares with the run.
func (r *runner[R]) prepareRequest(request *Request) error {
	if r.PrepareRequest == nil {
		return nil
	}
	request.Tools, request.Messages = slices.Clone(request.Tools), slices.Clone(request.Messages)
	for i := range request.Messages {
		m := &request.Messages[i]
		m.Images, m.Calls, m.Results = slices.Clone(m.Images), slices.Clone(m.Calls), slices.Clone(m.Results)
		for j := range m.Results {
			m.Results[j].Images = slices.Clone(m.Results[j].Images)
		}
	}
	if err := r.PrepareRequest(r.ctx, request); err != nil {
		return fmt.Errorf("Config.PrepareRequest: %w", err)
	}
	if err := validateMessages("Request.Messages", request.Messages, false); err != nil {
		return fmt.Errorf("after Config.PrepareRequest, %w", err)
	}
	for _, tool := range request.Tools {
		if r.toolsByName[tool.Name] == nil && !r.isControlTool(tool.Name) {
			return fmt.Errorf("Config.PrepareRequest added tool %q, expected only tools of Config.Tools and Config.ToolSources", tool.Name)
		}
	}
	return nil
}

// sendRequest stores the model's reply in reply, and counts its tokens.
func (r *runner[R]) sendRequest(client *modelClient, request *Request, reply *Reply) (err error) {
	r.endTurnSpan(nil)
	r.turnSpan = r.trace.BeginTurn(r.checkpoint.Turns, client.info.Provider, client.info.Name)
	startTime := time.Now()
	if *reply, err = client.model.Generate(r.turnSpan.Context(), request); err != nil {
		client.recorder.RecordFailure(r.ctx, time.Since(startTime), err)
		r.endTurnSpan(err)
		return err
	}
	usage := reply.Usage
	client.recorder.RecordReply(r.ctx, time.Since(startTime), usage.Input, usage.Output)
	r.turnSpan.RecordReply(reply.ID, reply.Model, reply.Reason, usage.Input, usage.Output)
	r.turnSpan.RecordTokenDetails(usage.CacheRead, usage.CacheWrite, usage.Reasoning)
	r.addUsage(usage)
	return nil
}

func (r *runner[R]) endTurnSpan(err error) {
	if r.turnSpan != nil {
		FailTurnUnlessSuspended(r.turnSpan, err)
		r.turnSpan.End()
		r.turnSpan = nil
	}
}

// classifyReply returns the reply's status for the machine, and the run's error if that status is fatal.
func classifyReply(reply *Reply) (loop.ReplyStatus, error) {
	switch reply.Stop {
	case StopMaxTokens:
		return loop.ReplyStatusTruncated, nil
	case StopPaused:
		return loop.ReplyStatusPaused, nil
	case StopRefused:
		return loop.ReplyStatusFatal, &codedError{annotateWithReason(ErrRefused, reply), cmp.Or(reply.Reason, "refusal")}
	case StopContextWindow:
		return loop.ReplyStatusFatal, &codedError{annotateWithReason(ErrContextWindow, reply), cmp.Or(reply.Reason, "context_window")}
	}
	return loop.ReplyStatusComplete, nil
}

// annotateWithReason appends the provider's finish reason and refusal category to err.
func annotateWithReason(err error, reply *Reply) error {
	switch {
	case reply.Reason != "" && reply.RefusalCategory != "":
		return fmt.Errorf("%w (%s, category %s)", err, reply.Reason, reply.RefusalCategory)
	case reply.Reason != "" || reply.RefusalCategory != "":
		return fmt.Errorf("%w (%s)", err, reply.Reason+reply.RefusalCategory)
	}
	return err
}

// handleRequestError fires throttled or model-failed.
func (r *runner[R]) handleRequestError(modelName string, requestErr error) error {
	attempt := r.machine.Retries() + 1
	failure := fmt.Errorf("request to model %s: %w", modelName, requestErr)
	if attempt > 1 {
		failure = fmt.Errorf("request to model %s, attempt %d: %w", modelName, attempt, requestErr)
	}
	retry, retryable := errors.AsType[*RetryError](requestErr)
	if !retryable {
		return r.machine.FireModelFailed(r.ctx, failure)
	}
	delay := retry.After
	if delay > maxRetryAfter {
		return r.machine.FireModelFailed(r.ctx, fmt.Errorf("%w; the requested retry delay is %s, expected at most %s", failure, delay, maxRetryAfter))
	}
	if delay <= 0 {
		delay = r.Backoff(attempt)
	}
	r.jobs.afterBackoff = make(chan job, 1)
	err := r.machine.FireThrottled(r.ctx, failure, delay)
	if r.machine.Retries() == attempt {
		r.events.emitEvent(&Event{Kind: EventRetry, Err: failure, Delay: delay})
		r.Logger.WarnContext(r.ctx, "the model request failed and will be retried", "model", modelName, "retry", attempt, "pause", delay)
	}
	return err
}
