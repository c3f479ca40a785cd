package executor

// A job is the part of an action that blocks or fires an event, which a hook must not do.
type job struct {
	kind       jobKind
	callIndex  int   // for validateJob, answerJob and deferJob
	err        error // for answerJob; nil accepts a submission
	keepRecent bool  // for compactJob
}

type jobKind int

const (
	requestJob jobKind = iota
	compactJob
	authorizeJob
	dispatchJob
	parkJob
	withdrawJob
	controlCallJob
	validateJob
	answerJob
	deferJob
	saveJob
)

// A jobQueue holds the jobs that steps have queued. It needs no lock, since the runner waits for every step
// but the backoff timer's, whose one job goes to afterBackoff.
type jobQueue struct {
	jobs         []job
	nextIndex    int
	afterBackoff chan job // nil unless the timer may be running
}

func (q *jobQueue) pushJob(next job) {
	if q.afterBackoff != nil {
		q.afterBackoff <- next
		return
	}
	q.jobs = append(q.jobs, next)
}

func (q *jobQueue) popJob() (next job, found bool) {
	if len(q.jobs) == 0 {
		return next, false
	}
	next = q.jobs[q.nextIndex]
	if q.nextIndex++; q.nextIndex == len(q.jobs) {
		q.jobs, q.nextIndex = q.jobs[:0], 0
	}
	return next, true
}
