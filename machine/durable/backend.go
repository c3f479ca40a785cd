package durable

import (
	"context"
	"encoding/json/jsontext"
	"io"
	"slices"
	"time"
)

// A Backend stores the instances of any number of machines. Any goroutine may call its methods.
// All but OpenStore work without generated code.
type Backend interface {
	// OpenStore connects a program to its instances. It fails with [ErrVersion] if an instance that
	// has not ended, or still has actions to run, is of a version that the program does not accept.
	OpenStore(ctx context.Context, program Program) (Store, error)
	// ListMachines returns the names of the machines that have instances, sorted.
	ListMachines(ctx context.Context) ([]string, error)
	// GetRecord returns an instance as its last committed step left it.
	GetRecord(ctx context.Context, machine, id string) (Record, error)
	// ListRecords returns one page of the instances that match query.
	ListRecords(ctx context.Context, query Query) (Listing, error)
	// WriteTrace writes, as JSON Lines, the steps that an instance took under one version
	// of its spec. An empty version stands for the instance's current one.
	WriteTrace(ctx context.Context, w io.Writer, machine, id, version string) error
	// PurgeEnded deletes each instance that had ended and run its last action before the
	// given time, with its history and idempotency keys. It returns how many it deleted.
	PurgeEnded(ctx context.Context, machine string, before time.Time) (int, error)
	// Close releases the backend. Workers return [ErrClosed], as do later calls.
	Close() error
}

// A Store runs the steps of one [Program] on a [Backend].
type Store interface {
	// Apply runs and commits the step for input. An empty idempotencyKey means none.
	Apply(ctx context.Context, id string, input Input, idempotencyKey string) error
	// RunWorker fires timers, upgrades instances, and runs actions and tasks. When ctx
	// ends it cancels the running hooks, waits for them, and returns nil.
	RunWorker(ctx context.Context, config WorkerConfig) error
}

// InstanceData is what the steps of an instance write.
type InstanceData struct {
	// Version identifies the spec that wrote the data.
	Version string `json:"version"`
	// State is the deepest state that contains every active leaf.
	State string `json:"state"`
	// ActiveStates has the active leaves and their ancestors, in document order.
	ActiveStates []string `json:"active-states"`
	// Deadline is when the next timer fires, or zero.
	Deadline time.Time `json:"deadline,omitzero"`
	// Ended is set in a top-level final state.
	Ended bool `json:"ended"`
	// Snapshot has the format of a Machine's snapshot, with every param.
	Snapshot jsontext.Value `json:"snapshot"`
}

// A Record is a stored instance.
type Record struct {
	Machine string `json:"machine"`
	ID      string `json:"id"`
	InstanceData
	CreatedAt time.Time `json:"created-at"`
	// UpdatedAt is the time of the last step.
	UpdatedAt          time.Time `json:"updated-at"`
	PendingActionCount int       `json:"pending-actions"`
	Failures           []Failure `json:"failures,omitempty"`
}

// A Failure is work whose last attempt failed. Workers go on retrying it.
type Failure struct {
	Kind FailureKind `json:"kind"`
	// Name is that of the action or the task.
	Name         string `json:"name,omitzero"`
	Error        string `json:"error"`
	AttemptCount int    `json:"attempts"`
}

// A FailureKind says what failed.
type FailureKind string

// The kinds of failure.
const (
	// ActionFailure: the hook returned an error or panicked. The instance's later actions wait.
	ActionFailure FailureKind = "action"
	// TaskFailure: the hook panicked, or its outcome's step failed. An error that it returns is an event instead.
	TaskFailure FailureKind = "task"
	// StepFailure: a timer's step failed, or the upgrade was refused. The instance is as it was.
	StepFailure FailureKind = "step"
)

// A Query selects instances of one machine.
type Query struct {
	Machine string
	// States, if not empty, selects those in which any of these is active.
	States []string
	// IsFailing selects those that have a [Failure].
	IsFailing bool
	Page
}

// Matches reports whether record has one of the query's states, and a failure if it asks for one.
func (q *Query) Matches(record *Record) bool {
	isActive := func(state string) bool { return slices.Contains(record.ActiveStates, state) }
	return (len(q.States) == 0 || slices.ContainsFunc(q.States, isActive)) && (!q.IsFailing || len(record.Failures) > 0)
}

// A Page selects a part of a list. The zero value is the first 100 instances.
type Page struct {
	// Cursor is a [Listing]'s NextCursor.
	Cursor string
	// Size is the most instances to return, up to 1,000.
	Size int
}

// GetSize returns Size within its limits.
func (p Page) GetSize() int {
	if p.Size <= 0 {
		return 100
	}
	return min(p.Size, 1000)
}

// A Listing is one page of instances.
type Listing struct {
	Records []Record
	// NextCursor is empty on the last page. Any page may be shorter than its Size.
	NextCursor string
}
