package sqlstore

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
)

// jobKinds has the values of the column kind. Each has its own pool in a worker, so that long tasks cannot hold up actions.
var jobKinds = [...]durable.FailureKind{durable.ActionFailure, durable.TaskFailure}

func getKindIndex(job *durable.Job) int { return int(min(job.TaskID, 1)) }

// A leasedJob is a row of ordain_jobs that a worker has claimed.
type leasedJob struct {
	durable.Job
	instance               instanceRow
	sequence, attemptCount int64
	lease                  string
	leaseEnd               time.Time
}

// formatActionID returns the value of [durable.GetActionID].
func (j *leasedJob) formatActionID() string {
	if j.TaskID != 0 {
		return fmt.Sprintf("%s-t%d", j.instance.token, j.TaskID)
	}
	return fmt.Sprintf("%s-a%d", j.instance.token, j.sequence+1)
}

const isJob = ` WHERE machine = $1 AND id = $2 AND sequence = $3 AND task_id = $4`

// listArguments returns those of isJob, and then extra.
func (j *leasedJob) listArguments(extra ...any) []any {
	return append([]any{j.instance.machine, j.instance.id, j.sequence, int64(j.TaskID)}, extra...)
}

func (e *entry) markJobDue(kindIndex int, dueAt timestamp) {
	if earliest := &e.earliestJob[kindIndex]; *earliest == 0 || dueAt < *earliest {
		*earliest = dueAt
	}
}

func (b *batch) insertJob(e *entry, job durable.Job) {
	kindIndex, dueAt := getKindIndex(&job), timestamp(0)
	if e.completedCount == e.actionCount {
		dueAt = toTimestamp(b.now)
		e.markJobDue(kindIndex, dueAt)
	}
	b.session.Exec(`INSERT INTO ordain_jobs (machine, id, sequence, task_id, kind, name, arguments, due_at, lease, error, attempt_count)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, '', '', 0)`,
		e.machine, e.id, e.actionCount, int64(job.TaskID), string(jobKinds[kindIndex]), job.Name, string(job.Arguments), dueAt)
	if job.TaskID == 0 {
		e.actionCount++
	}
}

func (b *batch) deleteTask(e *entry, taskID machine.TaskID) {
	b.session.Exec(`DELETE FROM ordain_jobs WHERE machine = $1 AND id = $2 AND task_id = $3 AND task_id > 0`, e.machine, e.id, int64(taskID))
}

// completeAction deletes an action that has succeeded, and makes the jobs behind it due. If leaseDuration is positive,
// the instance's next action takes over the lease, which saves a transaction. That action is complete after the flush.
func (b *batch) completeAction(e *entry, job *leasedJob, leaseDuration time.Duration) (next *leasedJob) {
	if e.completedCount != job.sequence { // another worker has repeated it
		return nil
	}
	e.completedCount++
	b.session.Exec(`DELETE FROM ordain_jobs`+isJob, job.listArguments()...)
	firstDueTaskID := 0
	if leaseDuration > 0 && e.completedCount < e.actionCount {
		firstDueTaskID, next = 1, &leasedJob{instance: e.instanceRow, sequence: e.completedCount, lease: job.lease, leaseEnd: b.now.Add(leaseDuration)}
		b.session.Query(scanInto(&next.Name, (*[]byte)(&next.Arguments)), `UPDATE ordain_jobs SET lease = $5, due_at = $6`+isJob+` RETURNING name, arguments`,
			next.listArguments(next.lease, toTimestamp(next.leaseEnd))...)
	}
	now := toTimestamp(b.now)
	b.session.Query(func(row Row) error {
		var due durable.Job
		err := row.Scan(&due.TaskID)
		e.markJobDue(getKindIndex(&due), now)
		return err
	}, `UPDATE ordain_jobs SET due_at = $4 WHERE machine = $1 AND id = $2 AND sequence = $3 AND task_id >= $5 RETURNING task_id`,
		e.machine, e.id, e.completedCount, now, firstDueTaskID)
	return next
}

// releaseJob ends a lease, and makes the job due after delay. failure is nil if the attempt was interrupted.
func (b *batch) releaseJob(e *entry, job *leasedJob, failure error, delay time.Duration) {
	dueAt := toTimestamp(b.now.Add(delay))
	e.markJobDue(getKindIndex(&job.Job), dueAt)
	if failure == nil {
		b.session.Exec(`UPDATE ordain_jobs SET lease = '', due_at = $6`+isJob+` AND lease = $5`, job.listArguments(job.lease, dueAt)...)
		return
	}
	b.session.Exec(`UPDATE ordain_jobs SET lease = '', due_at = $6, error = $7, attempt_count = attempt_count + 1`+isJob+` AND lease = $5`,
		job.listArguments(job.lease, dueAt, formatFailure(failure))...)
}

// renewLease returns the new end of a lease, or the zero time if the job has been cancelled or claimed by another worker.
func (s *store) renewLease(ctx context.Context, job *leasedJob, duration time.Duration) (time.Time, error) {
	var leaseEnd timestamp
	if err := s.backend.submit(ctx, job.instance.instanceKey, "", func(work *batch, _ *entry) error {
		leaseEnd = 0
		work.session.Query(scanInto(&leaseEnd), `UPDATE ordain_jobs SET due_at = $6`+isJob+` AND lease = $5 RETURNING due_at`,
			job.listArguments(job.lease, toTimestamp(work.now.Add(duration)))...)
		return nil
	}); err != nil {
		return time.Time{}, err
	}
	return fromTimestamp(leaseEnd), nil
}

// claimJobs leases at most limit due jobs of one kind, the longest overdue first.
func (s *store) claimJobs(ctx context.Context, kind durable.FailureKind, limit int, duration time.Duration) (jobs []*leasedJob, err error) {
	lock := ""
	if dialect := s.backend.dialect; dialect.LockRows != "" {
		lock = dialect.LockRows + " OF j" + dialect.SkipLocked
	}
	err = s.backend.database.Write(ctx, func(session Session) error {
		now, lease := getNow(), rand.Text()
		session.Query(func(row Row) error {
			job := &leasedJob{lease: lease, leaseEnd: now.Add(duration)}
			jobs = append(jobs, job)
			return row.Scan(append(job.instance.listDestinations(), &job.sequence, &job.TaskID, &job.Name, (*[]byte)(&job.Arguments), &job.attemptCount)...)
		}, `SELECT `+instanceColumns+`, j.sequence, j.task_id, j.name, j.arguments, j.attempt_count FROM ordain_jobs j CROSS JOIN ordain_instances i
			WHERE j.machine = $1 AND j.kind = $3 AND j.due_at > 0 AND j.due_at <= $4 AND i.machine = j.machine AND i.id = j.id AND `+isAcceptedVersion+`
			ORDER BY j.due_at LIMIT $5`+lock, s.info.Machine, s.versions, string(kind), toTimestamp(now), limit)
		err := session.Flush()
		for _, job := range jobs {
			session.Exec(`UPDATE ordain_jobs SET lease = $5, due_at = $6`+isJob, job.listArguments(lease, toTimestamp(job.leaseEnd))...)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return jobs, nil
}
