package durable

import (
	"context"
	"encoding/json/jsontext"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/ordain-go/ordain/machine"
)

// A Program is a generated machine with its hooks, as a [Backend] sees it. Any goroutine may
// call its methods. Each returns a hook's panic as a *machine.PanicError.
type Program interface {
	GetInfo() *ProgramInfo
	// Step upgrades stored if it is of an earlier version, fires its overdue timers, and handles input.
	// It calls guards and no other hook. After an error there is nothing to commit.
	Step(ctx context.Context, id string, stored InstanceData, input Input, now time.Time) (Change, error)
	// RunAction calls an action's hook.
	RunAction(ctx context.Context, id, actionID string, action Job) error
	// RunTask calls the hook of a task that is running in stored, and returns its outcome for Step.
	// It returns the zero Input if the task is not running. If ctx has ended by the time the hook
	// fails, the task was interrupted and has no outcome, and RunTask returns an error.
	RunTask(ctx context.Context, id, actionID string, stored InstanceData, task Job) (Input, error)
}

// ProgramInfo describes a [Program].
type ProgramInfo struct {
	Machine string
	// Version identifies the spec, and EarlierVersions those in its `upgrades-from`.
	Version         string
	EarlierVersions []string
	// Logger receives the errors that no caller does.
	Logger *slog.Logger
}

// CheckVersion returns [ErrVersion] unless the program can run an instance of the given version.
func (p *ProgramInfo) CheckVersion(id, version string) error {
	if version == p.Version || slices.Contains(p.EarlierVersions, version) {
		return nil
	}
	return fmt.Errorf("%w: instance %q has version %s; this program has version %s and upgrades from %v", ErrVersion, id, version, p.Version, p.EarlierVersions)
}

// An Input is the cause of a step. The zero value only upgrades and fires timers.
type Input struct {
	// IsCreate asks for the start step of a new instance, and Values then has its options.
	IsCreate bool `json:"create,omitzero"`
	// Event names the event, and Values then has its fields.
	Event  string         `json:"event,omitzero"`
	Values jsontext.Value `json:"values,omitzero"`
	// TaskID is set for a task's outcome. If that task is no longer running, the event is dropped.
	TaskID machine.TaskID `json:"task-id,omitzero"`
}

// A Change is what a call to [Program.Step] asks a backend to commit, all or nothing.
type Change struct {
	// Lines has a trace line for each step, without its line break. If it is empty, nothing changed.
	Lines []jsontext.Value `json:"lines,omitempty"`
	Data  InstanceData     `json:"data,omitzero"`
	// Jobs are in the order of the steps. Each may start once all actions before it have succeeded.
	Jobs []Job `json:"jobs,omitempty"`
	// CancelledTasks are tasks of earlier changes whose outcome is no longer needed.
	CancelledTasks []machine.TaskID `json:"cancelled-tasks,omitempty"`
	// Refusal is set if the input was refused. Lines then has the upgrade and the timers, if any.
	Refusal *machine.RefusedError `json:"refusal,omitzero"`
}

// A Job is an action, or the start of a task.
type Job struct {
	Name string `json:"name"`
	// Arguments is set for an action that has any. Those of a task are in the snapshot.
	Arguments jsontext.Value `json:"arguments,omitzero"`
	// TaskID is zero for an action.
	TaskID machine.TaskID `json:"task-id,omitzero"`
}
