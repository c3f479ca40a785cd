package temporal

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/ordain-go/ordain/machine/durable"
)

// PurgeEnded implements [durable.Backend].
func (b *Backend) PurgeEnded(ctx context.Context, machine string, before time.Time) (int, error) {
	if err := b.prepareCall(ctx); err != nil {
		return 0, err
	}
	names := b.getNames(machine)
	conditions := []string{isRunningCondition, requireTags(finishedTag)}
	if before.Before(time.Now()) { // a finished instance starts no run
		conditions = append(conditions, "StartTime <= "+formatTime(before))
	}
	var purgedCount atomic.Int64
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(readConcurrency)
	for workflowID, err := range b.iterateWorkflowIDs(groupCtx, names.formatQuery(conditions...)) {
		group.Go(func() error {
			if err != nil {
				return err
			}
			isPurged, err := b.purgeInstance(groupCtx, names, workflowID, before)
			if isPurged {
				purgedCount.Add(1)
			}
			return err
		})
	}
	err := group.Wait()
	return int(purgedCount.Load()), err
}

// purgeInstance deletes the pages first, so that a later call completes one that was interrupted.
func (b *Backend) purgeInstance(ctx context.Context, names machineNames, workflowID string, before time.Time) (isPurged bool, err error) {
	stored, err := b.readInstance(ctx, workflowID)
	if err != nil || !stored.isFinished() || !stored.UpdatedAt.Before(before) || !stored.LastActionAt.Before(before) {
		return false, ignoreNotFound(err)
	}
	for kind, count := range stored.PageCounts {
		for index := range count {
			if err := b.deleteRun(ctx, names.formatPageID(stored.Incarnation, kind, index), ""); ignoreNotFound(err) != nil {
				return false, err
			}
		}
	}
	// Deletion is asynchronous, whereas termination takes effect at once and succeeds for only one caller.
	if err := b.client.TerminateWorkflowWithOptions(ctx, client.TerminateWorkflowOptions{
		WorkflowID: workflowID, FirstExecutionRunID: stored.firstRunID, Reason: "purged",
	}); err != nil {
		return false, ignoreNotFound(err)
	}
	// Retention has deleted the earliest runs, and deletes any that remain after an error here.
	for runID := stored.runID; runID != ""; {
		started, err := b.readStartEvent(ctx, workflowID, runID)
		if err == nil {
			err = b.deleteRun(ctx, workflowID, runID)
		}
		if err != nil {
			return true, ignoreNotFound(err)
		}
		runID = started.GetContinuedExecutionRunId()
	}
	return true, nil
}

func (b *Backend) deleteRun(ctx context.Context, workflowID, runID string) error {
	_, err := b.client.WorkflowService().DeleteWorkflowExecution(ctx, &workflowservice.DeleteWorkflowExecutionRequest{
		Namespace: *b.namespace.Load(), WorkflowExecution: &common.WorkflowExecution{WorkflowId: workflowID, RunId: runID},
	})
	return err
}

func ignoreNotFound(err error) error {
	if errors.Is(err, durable.ErrNotFound) || isError[*serviceerror.NotFound](err) {
		return nil
	}
	return err
}
