package temporal

import (
	"encoding/json/jsontext"
	"slices"
	"strconv"
	"time"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/machine/durable/internal/request"
)

// instanceFormat is the version of the stored types, and of the workflow's sequence of commands.
const instanceFormat = 1

// An instance is the input of a run. The workflow and a reader of its history both bring
// it up to date by applying each [stepRecord] and [jobResult].
type instance struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	// Incarnation distinguishes the instance from purged ones with the same ID.
	Incarnation string               `json:"incarnation"`
	Limits      runLimits            `json:"limits"`
	Data        durable.InstanceData `json:"data"`
	CreatedAt   time.Time            `json:"created-at"`
	UpdatedAt   time.Time            `json:"updated-at"`
	// LastActionAt is when the last action succeeded.
	LastActionAt time.Time `json:"last-action-at,omitzero"`
	// StepFailure is set while a timer's step fails or the upgrade is refused.
	StepFailure *retryState `json:"step-failure,omitzero"`

	// Jobs has the pending actions and the running tasks, in order. JobCount includes the finished ones.
	Jobs     []*job `json:"jobs,omitempty"`
	JobCount int64  `json:"job-count"`

	// Trace and Keys have what is not yet in a page.
	Trace      []traceChunk              `json:"trace,omitempty"`
	Keys       map[string]request.Result `json:"keys,omitempty"`
	PageCounts map[pageKind]int          `json:"page-counts,omitempty"`
	// Creation is set if CreateInstance had an idempotency key.
	Creation *keyedResult `json:"creation,omitzero"`
	// RecentRequests has the last requests without a key that committed, oldest first.
	RecentRequests []committedRequest `json:"recent-requests,omitempty"`
}

// runLimits are stored in each instance, so that a change of the defaults does not affect replay.
type runLimits struct {
	// A run continues as new when its history has HistoryLength events or HistorySize bytes.
	HistoryLength int `json:"history-length"`
	HistorySize   int `json:"history-size"`
	// CarriedSize is the size in bytes from which the trace, or the keys, move to a page.
	CarriedSize        int `json:"carried-size"`
	RecentRequestCount int `json:"recent-request-count"`
}

var defaultRunLimits = runLimits{HistoryLength: 2000, HistorySize: 2 << 20, CarriedSize: 128 << 10, RecentRequestCount: 2048}

// A traceChunk has the lines of one change.
type traceChunk struct {
	Version string           `json:"version"`
	Lines   []jsontext.Value `json:"lines"`
}

type keyedResult struct {
	Digest string         `json:"digest"`
	Result request.Result `json:"result"`
}

type committedRequest struct {
	ID       string `json:"id"`
	UnixTime int64  `json:"time"`
}

// A retryState describes work whose last attempt failed.
type retryState struct {
	Error        string    `json:"error"`
	AttemptCount int       `json:"attempts"`
	RetryAt      time.Time `json:"retry-at"`
}

func (r *retryState) getAttemptCount() int {
	if r == nil {
		return 0
	}
	return r.AttemptCount
}

// A job is a pending action or a running task.
type job struct {
	durable.Job
	Number int64 `json:"number"`
	// Attempt is set while an activity runs the job. In the input of a run it asks for a placeholder activity.
	Attempt *attempt    `json:"attempt,omitzero"`
	Failure *retryState `json:"failure,omitzero"`
	// Outcome is set from when a task returns until its step has run.
	Outcome *durable.Input `json:"outcome,omitzero"`
}

type attempt struct {
	ActivityID        string `json:"activity-id"`
	LeaseMilliseconds int64  `json:"lease-ms"`
}

func (j *job) isTask() bool { return j.TaskID != 0 }

// A jobResult ends an attempt. If only JobNumber is set, the attempt was interrupted.
type jobResult struct {
	JobNumber int64 `json:"job"`
	// SucceededAt is set for an action, and Outcome for a task.
	SucceededAt time.Time      `json:"succeeded-at,omitzero"`
	Outcome     *durable.Input `json:"outcome,omitzero"`
	Failure     *retryState    `json:"failure,omitzero"`
}

// A stepRecord is the value of a side effect: what a worker's call of the program did.
type stepRecord struct {
	Time   time.Time      `json:"time"`
	Change durable.Change `json:"change,omitzero"`
	// Key or RequestID is set for an event from a client.
	Key       *keyedResult `json:"key,omitzero"`
	RequestID string       `json:"request-id,omitzero"`
	// FinishedJob is the number of the task whose outcome the step consumed.
	FinishedJob int64 `json:"finished-job,omitzero"`
	// JobResult replaces Change if an attempt timed out, or the step of a task's outcome failed.
	JobResult *jobResult `json:"job-result,omitzero"`
	// StepFailure replaces Change if a timer's step or the upgrade failed.
	StepFailure *retryState `json:"step-failure,omitzero"`
}

func (in *instance) applyStep(record *stepRecord) {
	switch {
	case record.JobResult != nil:
		in.applyJobResult(record.JobResult)
		return
	case record.Key != nil:
		if in.Keys == nil {
			in.Keys = map[string]request.Result{}
		}
		in.Keys[record.Key.Digest] = record.Key.Result
	case record.RequestID != "":
		in.RecentRequests = append(in.RecentRequests, committedRequest{record.RequestID, record.Time.Unix()})
		in.RecentRequests = in.RecentRequests[max(0, len(in.RecentRequests)-in.Limits.RecentRequestCount):]
	}
	in.StepFailure = record.StepFailure
	change := &record.Change
	if record.FinishedJob != 0 || len(change.CancelledTasks) > 0 {
		in.Jobs = slices.DeleteFunc(in.Jobs, func(j *job) bool {
			return j.Number == record.FinishedJob || slices.Contains(change.CancelledTasks, j.TaskID)
		})
	}
	if len(change.Lines) == 0 {
		return
	}
	in.Data, in.UpdatedAt = change.Data, record.Time
	in.Trace = append(in.Trace, traceChunk{change.Data.Version, change.Lines})
	for _, added := range change.Jobs {
		in.JobCount++
		in.Jobs = append(in.Jobs, &job{Job: added, Number: in.JobCount})
	}
}

func (in *instance) applyJobResult(result *jobResult) {
	index := in.findJob(result.JobNumber)
	switch {
	case index < 0: // a cancelled task
	case !result.SucceededAt.IsZero():
		in.Jobs, in.LastActionAt = slices.Delete(in.Jobs, index, index+1), result.SucceededAt
	default:
		j := in.Jobs[index]
		j.Attempt, j.Outcome = nil, result.Outcome
		if result.Failure != nil {
			j.Failure = result.Failure
		}
	}
}

// findJob returns the index in Jobs of the job with the given number, or -1.
func (in *instance) findJob(number int64) int {
	return slices.IndexFunc(in.Jobs, func(j *job) bool { return j.Number == number })
}

// listEligibleJobs returns the jobs that have no pending action before them.
func (in *instance) listEligibleJobs() []*job {
	if index := slices.IndexFunc(in.Jobs, func(j *job) bool { return !j.isTask() }); index >= 0 {
		return in.Jobs[:index+1]
	}
	return in.Jobs
}

func (in *instance) formatActionID(j *job) string {
	return in.Incarnation + "-" + strconv.FormatInt(j.Number, 10)
}

// isFinished reports whether the instance has ended and run its last action.
func (in *instance) isFinished() bool { return in.Data.Ended && len(in.Jobs) == 0 }

func (in *instance) listFailures() (failures []durable.Failure) {
	add := func(kind durable.FailureKind, name string, state *retryState) {
		if state != nil {
			failures = append(failures, durable.Failure{Kind: kind, Name: name, Error: state.Error, AttemptCount: state.AttemptCount})
		}
	}
	add(durable.StepFailure, "", in.StepFailure)
	for _, j := range in.listEligibleJobs() {
		if j.isTask() {
			add(durable.TaskFailure, j.Name, j.Failure)
		} else {
			add(durable.ActionFailure, j.Name, j.Failure)
		}
	}
	return failures
}

func (in *instance) buildRecord(machine string) durable.Record {
	record := durable.Record{
		Machine: machine, ID: in.ID, InstanceData: in.Data, CreatedAt: in.CreatedAt, UpdatedAt: in.UpdatedAt, Failures: in.listFailures(),
	}
	for _, j := range in.Jobs {
		if !j.isTask() {
			record.PendingActionCount++
		}
	}
	return record
}
