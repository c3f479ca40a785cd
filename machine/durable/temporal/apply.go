package temporal

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/machine/durable/internal/request"
)

// ErrTimeout reports a call that got no answer within the request timeout, most often
// because no worker is running. The error also wraps [durable.ErrOutcomeUnknown].
var ErrTimeout = errors.New("no answer within the request timeout")

// Apply implements [durable.Store].
func (s *store) Apply(ctx context.Context, id string, input durable.Input, idempotencyKey string) error {
	if err := s.prepareCall(ctx); err != nil {
		return err
	}
	if err := checkSize("the values", len(input.Values), maxInputSize); err != nil {
		return err
	}
	var keyDigest string
	if idempotencyKey != "" {
		digest := sha256.Sum256([]byte(request.FormatKey(input, idempotencyKey)))
		keyDigest = base64.RawStdEncoding.EncodeToString(digest[:16])
	}
	ctx, cancel := context.WithTimeoutCause(ctx, s.requestTimeout, ErrTimeout)
	defer cancel()
	if input.IsCreate {
		return s.createInstance(ctx, id, input, keyDigest)
	}
	return s.sendRequest(ctx, s.names.formatWorkflowID(id), input, keyDigest)
}

// createInstance runs the start step in the caller, so it needs no worker.
func (s *store) createInstance(ctx context.Context, id string, input durable.Input, keyDigest string) error {
	now := time.Now().UTC()
	created := instance{Format: instanceFormat, ID: id, Incarnation: rand.Text(), Limits: s.runLimits, CreatedAt: now}
	change, err := s.program.Step(ctx, id, durable.InstanceData{}, input, now)
	if err == nil {
		err = created.checkChange(&change)
	}
	if err != nil {
		return err
	}
	workflowID := s.names.formatWorkflowID(id)
	if change.Refusal == nil {
		created.applyStep(&stepRecord{Time: now, Change: change})
		if keyDigest != "" {
			created.Creation = &keyedResult{keyDigest, request.NewResult(input, nil)}
		}
		switch _, err := s.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
			ID: workflowID, TaskQueue: s.names.formatWorkflowQueue(s.info.Version), WorkflowExecutionErrorWhenAlreadyStarted: true,
			TypedSearchAttributes: temporal.NewSearchAttributes(tagsKey.ValueSet(created.listTags())),
		}, string(s.names), encodePayload(&created)); {
		case err == nil:
			return nil
		case !temporal.IsWorkflowExecutionAlreadyStartedError(err):
			return s.classifyError(ctx, err)
		}
	}
	switch stored, err := s.readInstance(ctx, workflowID); {
	case errors.Is(err, durable.ErrNotFound) && change.Refusal != nil:
		return change.Refusal
	case errors.Is(err, durable.ErrNotFound): // purged since
	case err != nil:
		return s.classifyError(ctx, err)
	case stored.Incarnation == created.Incarnation: // the SDK repeated the call
		return nil
	case stored.Creation != nil && stored.Creation.Digest == keyDigest:
		return stored.Creation.Result.Replay(input)
	}
	return durable.ErrExists
}

// attemptTimeout is how long an update waits for a worker before the client reads the instance itself.
const attemptTimeout = 3 * time.Second

// sendRequest repeats one request until it has a result or ctx ends.
func (s *store) sendRequest(ctx context.Context, workflowID string, input durable.Input, keyDigest string) error {
	sent := stepRequest{ID: rand.Text()[:20], UnixTime: time.Now().Unix(), Input: input, Versions: listVersions(s.info), KeyDigest: keyDigest}
	hasReadHistory := false
	for delay := 5 * time.Millisecond; ; delay = min(2*delay, 200*time.Millisecond) {
		response, err := s.sendUpdate(ctx, workflowID, &sent)
		switch {
		case err != nil && !isTransient(err) && !isError[*serviceerror.NotFound](err):
			return s.classifyError(ctx, err)
		case isError[*serviceerror.NotFound](err) || err != nil && !hasReadHistory:
			// NotFound can also mean that the run closed before it completed the update.
			// After timeouts it reads only once, so as not to add to the load that caused them.
			stored, err := s.readInstance(ctx, workflowID)
			if errors.Is(err, durable.ErrNotFound) {
				return err
			} else if hasReadHistory = err == nil; hasReadHistory {
				if isAnswered, answer := s.answerFromHistory(ctx, stored, &sent); isAnswered {
					return answer
				}
			}
		case err != nil:
		case response.Retry == "":
			return response.getError()
		case response.Retry == retryAfterKeySearch:
			result, found, err := s.findKey(ctx, response.KeyPages, keyDigest)
			if err != nil {
				return s.classifyError(ctx, err)
			} else if found {
				return result.Replay(input)
			}
			sent.SearchedKeyPages = response.KeyPages
			continue
		case response.Retry == retryOnOtherWorker:
			// After a failure the next attempt reaches the same worker, and tries this again.
			_, _ = s.client.WorkflowService().ResetStickyTaskQueue(ctx, &workflowservice.ResetStickyTaskQueueRequest{
				Namespace: *s.namespace.Load(), Execution: &common.WorkflowExecution{WorkflowId: workflowID},
			})
		}
		if sleep(ctx, delay) != nil {
			return s.classifyError(ctx, err)
		}
	}
}

func (s *store) sendUpdate(ctx context.Context, workflowID string, sent *stepRequest) (response stepResponse, err error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	handle, err := s.client.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
		WorkflowID: workflowID, UpdateID: sent.ID, UpdateName: stepUpdateName, Args: []any{encodePayload(sent)}, WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	if err != nil {
		return response, err
	}
	var raw converter.RawValue
	err = handle.Get(ctx, &raw)
	if rejection, isRejection := errors.AsType[*temporal.ApplicationError](err); isRejection && rejection.Type() == rejectionType {
		err = rejection.Details(&raw)
	}
	if err != nil {
		return response, err
	}
	return decodePayload[stepResponse](raw)
}

// answerFromHistory answers a request that needs no step. No worker polls the queue of an
// ended instance whose version has left `upgrades-from`.
func (s *store) answerFromHistory(ctx context.Context, stored storedInstance, sent *stepRequest) (isAnswered bool, answer error) {
	if response, isRepeat := stored.findFirstResponse(sent); isRepeat {
		return true, response.getError()
	}
	if !stored.Data.Ended && s.info.CheckVersion(stored.ID, stored.Data.Version) == nil {
		return false, nil
	}
	if sent.KeyDigest != "" {
		if result, found, err := s.findKey(ctx, stored.getKeyPages(), sent.KeyDigest); err != nil {
			return true, s.classifyError(ctx, err)
		} else if found {
			return true, result.Replay(sent.Input)
		}
	}
	change, err := s.program.Step(ctx, stored.ID, stored.Data, sent.Input, time.Now())
	if err != nil {
		return true, err
	}
	return true, stepResponse{Refusal: change.Refusal}.getError()
}

// isTransient reports whether a call to the server may succeed if it is repeated.
func isTransient(err error) bool {
	return isError[*client.WorkflowUpdateServiceTimeoutOrCanceledError](err) || errors.Is(err, context.DeadlineExceeded) ||
		isError[*serviceerror.DeadlineExceeded](err) || isError[*serviceerror.Unavailable](err) || isError[*serviceerror.Canceled](err) ||
		isError[*serviceerror.ResourceExhausted](err) || isError[*serviceerror.WorkflowNotReady](err)
}

// classifyError returns the error of a call whose last request to the server failed with err, or was to be repeated if err is nil.
func (s *store) classifyError(ctx context.Context, err error) error {
	switch {
	case errors.Is(context.Cause(ctx), ErrTimeout):
		detail := fmt.Sprintf("check that the server is up, and that a worker of version %s runs RunWorker", s.info.Version)
		if err != nil {
			detail += " (last error: " + err.Error() + ")"
		}
		return newUnknownOutcomeError(fmt.Errorf("%w of %v: %s", ErrTimeout, s.requestTimeout, detail))
	case ctx.Err() != nil:
		return newUnknownOutcomeError(ctx.Err())
	case isError[*serviceerror.InvalidArgument](err) || isError[*serviceerror.PermissionDenied](err) || isError[*serviceerror.NamespaceNotFound](err):
		return err
	}
	return newUnknownOutcomeError(err)
}
