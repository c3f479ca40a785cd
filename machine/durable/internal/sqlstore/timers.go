package sqlstore

import (
	"context"

	"github.com/ordain-go/ordain/machine/durable"
)

// runTimers fires the timers that are due, until ctx ends.
func (w *worker) runTimers(ctx context.Context) {
	w.poll(ctx, w.timerSignal, func() (int, error) {
		entries, err := w.advanceInstances(ctx, `WHERE machine = $1 AND `+isAcceptedVersion+` AND due_at > 0 AND due_at <= $3 ORDER BY due_at LIMIT $4`,
			w.versions, toTimestamp(getNow()))
		return len(entries), err
	}, `SELECT due_at FROM ordain_instances WHERE machine = $1 AND due_at > 0 ORDER BY due_at LIMIT 1`, w.info.Machine)
}

// pollsPerUpgradePass sets how often a worker looks for instances that an older process has created since.
const pollsPerUpgradePass = 25

// runUpgrades upgrades the live instances of earlier versions, until ctx ends. An idle one would otherwise never start a new timer.
func (w *worker) runUpgrades(ctx context.Context) {
	for len(w.info.EarlierVersions) > 0 && ctx.Err() == nil {
		for _, version := range w.info.EarlierVersions {
			if version == w.info.Version {
				continue
			}
			if err := w.upgradeVersion(ctx, version); err != nil {
				w.logDatabaseError(ctx, err)
			}
		}
		waitForDelay(ctx, pollsPerUpgradePass*w.config.PollInterval)
	}
}

// upgradeVersion omits an instance whose upgrade has been refused, which runTimers retries with backoff.
func (w *worker) upgradeVersion(ctx context.Context, version string) error {
	for lastID := ""; ; {
		entries, err := w.advanceInstances(ctx, `WHERE machine = $1 AND finished_at = 0 AND version = $2 AND id > $3 AND error = '' ORDER BY version, id LIMIT $4`, version, lastID)
		if err != nil || len(entries) < maxBatchSize {
			return err
		}
		lastID = entries[len(entries)-1].id
	}
}

// advanceInstances upgrades the selected instances and fires their overdue timers, in one transaction.
// In selection, $1 is the machine, $2 and $3 are the two arguments, and $4 is the limit.
func (w *worker) advanceInstances[T string | timestamp](ctx context.Context, selection, second string, third T) (entries []*entry, err error) {
	err = w.backend.writeBatch(ctx, func(work *batch) error {
		work.session.Query(work.scanEntry, selectInstances+selection+w.backend.dialect.LockRows+w.backend.dialect.SkipLocked, w.info.Machine, second, third, maxBatchSize)
		if err := work.finishLoading(); err != nil {
			return err
		}
		for _, e := range work.entries {
			if _, err := work.runStep(ctx, w.program, e, durable.Input{}); err != nil {
				w.recordStepFailure(ctx, work, e, err)
			}
		}
		work.writeEntries()
		entries = work.entries
		return nil
	})
	return entries, err
}

func (w *worker) recordStepFailure(ctx context.Context, work *batch, e *entry, err error) {
	e.failure, e.attemptCount = formatFailure(err), e.attemptCount+1
	e.dueAt = toTimestamp(work.now.Add(w.computeRetryDelay(e.attemptCount)))
	if e.deadline > toTimestamp(work.now) { // a worker of the instance's own version can still fire it
		e.dueAt = min(e.dueAt, e.deadline)
	}
	w.logFailure(ctx, e.id, durable.StepFailure, e.attemptCount, err)
}
