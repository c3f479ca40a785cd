package temporal

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/ordain-go/ordain/machine/durable"
)

// A machineWorker is one call of RunWorker. It has an SDK worker for each task queue.
type machineWorker struct {
	*store
	config durable.WorkerConfig
	// ctx ends when the worker stops.
	ctx context.Context
	// These apply config.Concurrency across the queues of all versions.
	actionSlots, taskSlots *semaphore.Weighted
}

const (
	// deadlockTimeout limits a step, with its guards. It is below the server's 10s for a workflow task.
	deadlockTimeout = 5 * time.Second
	// maxStickyTimeout is the SDK's default for how long a workflow task waits for the worker that has its state.
	maxStickyTimeout = 5 * time.Second
)

// RunWorker implements [durable.Store]. It polls the queues of every version that the program
// accepts. An upgrade moves an instance to the new version's, which older workers do not poll.
func (s *store) RunWorker(ctx context.Context, config durable.WorkerConfig) error {
	if s.lifetime.Err() != nil {
		return durable.ErrClosed
	}
	workerCtx, stop := context.WithCancelCause(ctx)
	defer context.AfterFunc(s.lifetime, func() { stop(durable.ErrClosed) })()
	w := &machineWorker{
		store: s, config: config, ctx: workerCtx,
		actionSlots: semaphore.NewWeighted(int64(config.Concurrency)), taskSlots: semaphore.NewWeighted(int64(config.Concurrency)),
	}
	var group sync.WaitGroup
	poll := func(queue string, hasWorkflows bool, concurrency int) {
		group.Go(func() { stop(w.pollQueue(queue, hasWorkflows, concurrency)) })
	}
	for _, version := range listVersions(s.info) {
		poll(s.names.formatWorkflowQueue(version), true, config.Concurrency)
		poll(s.names.formatTaskQueue(version), false, config.Concurrency)
	}
	poll(s.names.formatHandoverQueue(), false, 0)
	if len(s.info.EarlierVersions) > 0 {
		group.Go(w.runUpgrades)
	}
	group.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(workerCtx)
}

// pollQueue runs an SDK worker until w.ctx ends, and then waits for its hooks.
func (w *machineWorker) pollQueue(queue string, hasWorkflows bool, concurrency int) error {
	poller := worker.New(w.client, queue, worker.Options{
		DisableWorkflowWorker: !hasWorkflows, MaxConcurrentActivityExecutionSize: concurrency, WorkerStopTimeout: maxTimeout,
		DeadlockDetectionTimeout: deadlockTimeout, StickyScheduleToStartTimeout: min(max(w.config.LeaseDuration, time.Second), maxStickyTimeout),
	})
	if hasWorkflows {
		w.registerWorkflows(poller)
	}
	poller.RegisterActivityWithOptions(w.runJob, activity.RegisterOptions{Name: jobActivityType})
	interrupt := make(chan any)
	defer context.AfterFunc(w.ctx, func() { close(interrupt) })()
	if err := poller.Run(interrupt); err != nil {
		return fmt.Errorf("task queue %q: %w", queue, err)
	}
	return nil
}

// A workflowRegistry is an SDK worker or replayer.
type workflowRegistry interface {
	RegisterWorkflowWithOptions(function any, options workflow.RegisterOptions)
}

func (w *machineWorker) registerWorkflows(registry workflowRegistry) {
	registry.RegisterWorkflowWithOptions(w.runInstance, workflow.RegisterOptions{Name: string(w.names)})
	registry.RegisterWorkflowWithOptions(runPage, workflow.RegisterOptions{Name: pageWorkflowType})
}

// reportFailure logs err, and returns the state of work that had failed failureCount times before it.
func (w *machineWorker) reportFailure(kind durable.FailureKind, id, name string, failureCount int, err error) *retryState {
	delay := w.config.MinRetryDelay
	for i := 0; i < failureCount && delay < w.config.MaxRetryDelay; i++ {
		delay *= 2
	}
	delay = min(delay, w.config.MaxRetryDelay)
	w.info.Logger.WarnContext(w.ctx, string(kind)+" failed; it will be retried", "machine", w.info.Machine, "id", id, "name", name, "attempts", failureCount+1, "retry-delay", delay, "error", err)
	return &retryState{Error: formatError(err), AttemptCount: failureCount + 1, RetryAt: time.Now().Add(delay).UTC()}
}

const (
	maxUpgradeInterval = 30 * time.Second
	upgradeConcurrency = 16
)

// runUpgrades upgrades idle instances, including those that older clients go on creating.
func (w *machineWorker) runUpgrades() {
	// The workflow itself retries an upgrade that was refused.
	query := w.names.formatQuery(isRunningCondition, requireTags(formatTags(versionTag, w.info.EarlierVersions)...), excludeTags(endedTag, stepFailureTag))
	for interval := w.config.PollInterval; ; interval = min(2*interval, maxUpgradeInterval) {
		if err := w.upgradeInstances(query); err != nil && w.ctx.Err() == nil {
			w.info.Logger.ErrorContext(w.ctx, "upgrading idle instances failed", "machine", w.info.Machine, "error", err)
		}
		if sleep(w.ctx, interval) != nil {
			return
		}
	}
}

func (w *machineWorker) upgradeInstances(query string) error {
	var group errgroup.Group
	group.SetLimit(upgradeConcurrency)
	for workflowID, err := range w.iterateWorkflowIDs(w.ctx, query) {
		if err != nil {
			return errors.Join(err, group.Wait())
		}
		group.Go(func() error {
			ctx, cancel := context.WithTimeoutCause(w.ctx, w.requestTimeout, ErrTimeout)
			defer cancel()
			err := w.sendRequest(ctx, workflowID, durable.Input{}, "")
			if err == nil || errors.Is(err, durable.ErrNotFound) || errors.Is(err, durable.ErrVersion) { // a later version was first
				return nil
			}
			return fmt.Errorf("workflow %q: %w", workflowID, err)
		})
	}
	return group.Wait()
}
