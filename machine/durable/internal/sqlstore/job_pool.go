package sqlstore

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
)

var (
	errTaskCancelled = errors.New("the state that invoked the task was exited")
	errLeaseLost     = errors.New("the job was cancelled, or its lease could not be renewed")
)

// A jobPool runs a worker's jobs of one kind, each on its own goroutine.
type jobPool struct {
	*worker
	kind   durable.FailureKind
	signal signal

	mu           sync.Mutex
	runningCount int
	running      map[taskKey]*runningTask
}

type taskKey struct {
	token  string
	taskID machine.TaskID
}

type runningTask struct{ cancel context.CancelCauseFunc }

// run claims and starts jobs, until ctx ends.
func (p *jobPool) run(ctx context.Context) {
	p.poll(ctx, p.signal, func() (int, error) {
		limit := min(p.countFreeSlots(), maxBatchSize)
		if limit == 0 {
			return 0, nil
		}
		jobs, err := p.claimJobs(ctx, p.kind, limit, p.config.LeaseDuration)
		for _, job := range jobs {
			p.startJob(ctx, job)
		}
		return len(jobs), err
	}, `SELECT due_at FROM ordain_jobs WHERE machine = $1 AND kind = $2 AND due_at > 0 ORDER BY due_at LIMIT 1`, p.info.Machine, string(p.kind))
}

func (p *jobPool) countFreeSlots() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.config.Concurrency - p.runningCount
}

func (p *jobPool) startJob(workerCtx context.Context, job *leasedJob) {
	ctx, cancel := context.WithCancelCause(workerCtx)
	key, running := taskKey{job.instance.token, job.TaskID}, &runningTask{cancel}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.runningCount++; job.TaskID != 0 {
		p.running[key] = running
	}
	p.goroutines.Go(func() {
		defer func() {
			cancel(nil)
			p.mu.Lock()
			defer p.mu.Unlock()
			if p.running[key] == running {
				delete(p.running, key)
			}
			if p.runningCount--; p.runningCount == p.config.Concurrency-1 {
				p.signal.send()
			}
		}()
		for next := job; next != nil; {
			outcome, err := p.callHook(ctx, cancel, next)
			next = p.finishJob(ctx, next, outcome, err)
		}
	})
}

// cancelTasks ends the context of each task of this pool that a committed step has cancelled.
func (p *jobPool) cancelTasks(e *entry) {
	for _, taskID := range e.cancelledTasks {
		p.mu.Lock()
		if running := p.running[taskKey{e.token, taskID}]; running != nil {
			running.cancel(errTaskCancelled)
		}
		p.mu.Unlock()
	}
}

// callHook renews the job's lease until its hook returns, even if ctx has ended, so that no other worker runs it meanwhile.
func (p *jobPool) callHook(ctx context.Context, cancel context.CancelCauseFunc, job *leasedJob) (durable.Input, error) {
	leaseCtx, stopRenewal := context.WithCancel(context.WithoutCancel(ctx))
	defer stopRenewal()
	defer time.AfterFunc(p.config.LeaseDuration/3, func() {
		if !p.keepLease(leaseCtx, job) {
			cancel(errLeaseLost)
		}
	}).Stop()
	if job.TaskID == 0 {
		return durable.Input{}, p.program.RunAction(ctx, job.instance.id, job.formatActionID(), job.Job)
	}
	return p.program.RunTask(ctx, job.instance.id, job.formatActionID(), job.instance.getData(), job.Job)
}

// keepLease renews a lease until ctx ends. It returns false as soon as another worker could hold it.
func (p *jobPool) keepLease(ctx context.Context, job *leasedJob) bool {
	for leaseEnd := job.leaseEnd; ctx.Err() == nil; {
		attemptCtx, cancel := context.WithDeadline(ctx, leaseEnd)
		renewedEnd, err := p.renewLease(attemptCtx, job, p.config.LeaseDuration)
		cancel()
		delay := p.config.LeaseDuration / 10
		if err == nil {
			leaseEnd, delay = renewedEnd, p.config.LeaseDuration/3
		}
		if time.Until(leaseEnd) <= 0 {
			return ctx.Err() != nil
		}
		waitForDelay(ctx, min(delay, time.Until(leaseEnd)))
	}
	return true
}

// finishJob commits the result of a hook. If it cannot within the duration of a lease, the job will run again.
// It returns the instance's next action, if it has leased that.
func (p *jobPool) finishJob(hookCtx context.Context, job *leasedJob, outcome durable.Input, hookErr error) *leasedJob {
	isInterrupted := hookErr != nil && hookCtx.Err() != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(hookCtx), p.config.LeaseDuration)
	defer cancel()
	fail := func(work *batch, e *entry, err error) {
		work.releaseJob(e, job, err, p.computeRetryDelay(job.attemptCount+1))
		p.logFailure(ctx, e.id, p.kind, job.attemptCount+1, err, slog.String("name", job.Name))
	}
	var next *leasedJob
	finish := func(work *batch, e *entry) error {
		switch next = nil; {
		case e.token != job.instance.token: // it has been purged
		case isInterrupted:
			work.releaseJob(e, job, nil, 0)
		case hookErr != nil:
			fail(work, e, hookErr)
		case job.TaskID == 0 && hookCtx.Err() == nil && e.version == job.instance.version && p.countFreeSlots() > 0:
			// In a full pool, one instance's backlog would hold up the others.
			next = work.completeAction(e, job, p.config.LeaseDuration)
		case job.TaskID == 0:
			work.completeAction(e, job, 0)
		default:
			if err := p.deliverOutcome(ctx, work, e, job, outcome); err != nil {
				fail(work, e, err)
			}
		}
		return nil
	}
	if err := p.submitUntilDone(ctx, job.instance.instanceKey, finish); err != nil {
		p.logDatabaseError(ctx, err)
		return nil
	}
	return next
}

// submitUntilDone repeats an operation until it commits or ctx ends. It returns the first error, since the last is only that of ctx.
func (p *jobPool) submitUntilDone(ctx context.Context, key instanceKey, run func(*batch, *entry) error) (firstErr error) {
	for {
		err := p.backend.submit(ctx, key, "", run)
		if err == nil {
			return nil
		}
		if firstErr = cmp.Or(firstErr, err); ctx.Err() != nil {
			return firstErr
		}
		waitForDelay(ctx, p.config.LeaseDuration/10)
	}
}

func (p *jobPool) deliverOutcome(ctx context.Context, work *batch, e *entry, job *leasedJob, outcome durable.Input) error {
	refusal, err := work.runStep(ctx, p.program, e, outcome)
	if err != nil {
		return err
	}
	if refusal != nil {
		p.info.Logger.ErrorContext(ctx, "task outcome refused", "machine", e.machine, "id", e.id, "error", refusal)
	}
	work.deleteTask(e, job.TaskID)
	return nil
}
