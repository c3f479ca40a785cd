// Package replay runs scripts against compiled machines, for the generator's
// differential test. That test writes each script, with the interpreter's
// outcomes, into a temporary module whose own tests call [RunScripts].
package replay

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ordain-go/ordain/machine"
)

// A Subject is a generated package. Its types are unknown here, so its
// functions are called by reflection. The maps are keyed by the spec's names.
type Subject struct {
	New, WithObserver, WithLogger any
	// NewHooks returns hooks that delegate to a Host.
	NewHooks                                         func(*Host) any
	Options, TimerFuncs, Fire, Post, Getters, States map[string]any

	// These are set if the package has a Core.
	NewCore   any
	NewBuffer func(*Host) any
	CoreFire  map[string]any
	// GetTaskArguments returns the traceable arguments of an effect that starts a task.
	GetTaskArguments func(effect any) []any
}

// A Script is one run of a machine.
type Script struct {
	UsesCore          bool // and not a Machine
	Params            map[string]int
	FixedDurations    map[string]time.Duration // of timers set by a plain option
	ComputedDurations map[string]time.Duration // of timers set by a function
	Operations        []Operation
}

// An OperationKind says what an [Operation] does.
type OperationKind string

// The kinds of operation.
const (
	Start           OperationKind = "start"
	Fire            OperationKind = "fire"
	Post            OperationKind = "post"
	Wait            OperationKind = "wait"              // for a Core, ExpireTimers
	Restore         OperationKind = "restore"           // continue in a new instance, from a snapshot
	Unmarshal       OperationKind = "unmarshal"         // the same, through a Core's JSON methods
	RestartTasks    OperationKind = "restart tasks"     // of a Core
	FinishTask      OperationKind = "finish task"       // report the outcome of a task's current run
	FinishStaleTask OperationKind = "finish stale task" // report that of a cancelled run
)

// An Operation is something that the host does, with its expected outcome.
type Operation struct {
	Kind   OperationKind
	Event  string
	Fields []int // all of the event's; one of another Go type is sent as its zero value
	Task   string
	TaskID machine.TaskID // for a Core
	// Delay is the time that passes during a Machine's Wait, or before any operation of a Core.
	Delay    time.Duration
	Answers  []Answer
	Expected Outcome
}

// An Answer is that of one guard call.
type Answer struct {
	Value bool
	// Calls has the calls in the spec that this one may be, as [FormatCall] writes them.
	Calls []string
}

// An Outcome is all that a host can observe of an operation.
type Outcome struct {
	Steps []machine.Step // of a Machine
	// Calls has, in order, those of actions and guards or, for a Core, those of guards and then its effects.
	Calls []string
	// TaskCalls has, sorted, those that a Machine makes on the goroutines of tasks.
	TaskCalls []string
	// RunningTasks has, sorted, those of a Machine whose hook has not returned and whose context has not ended.
	RunningTasks []string
	Result       string // the reason for a refusal, or the failure
	In           map[string]bool
	Leaves       []string
	Values       map[string]string // of params and vars
	Acceptable   []string
	NextDeadline time.Time
	Done         bool
}

// MaxCallCount is more calls than any operation makes, unless it loops.
const MaxCallCount = 1 << 14

// Epoch is where the clock of a synctest bubble starts.
var Epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// FormatCall returns the text of a call or an effect, such as "publish [1 true]".
func FormatCall(name string, args ...any) string { return fmt.Sprint(name, " ", args) }

// Normalize removes what is not determined: the order of concurrent calls and of adjacent
// cancellations, and what depends on when a loop was detected, which the interpreter does far sooner.
func (o *Outcome) Normalize() {
	slices.Sort(o.TaskCalls)
	slices.Sort(o.RunningTasks)
	for first := 0; first < len(o.Calls); {
		end := first
		for end < len(o.Calls) && strings.HasPrefix(o.Calls[end], "cancel ") {
			end++
		}
		slices.Sort(o.Calls[first:end])
		first = end + 1
	}
	if o.Result == machine.ErrLoop.Error() {
		o.Calls = nil
	}
	for i := range o.Steps {
		step := &o.Steps[i]
		step.Machine, step.PreviousState, step.PreviousStates, step.Hooks = "", "", nil, nil // the interpreter has only what a trace has
		if step.Error == machine.ErrLoop.Error() {
			*step = machine.Step{Event: step.Event, With: step.With, Params: step.Params, Time: step.Time, Error: step.Error}
			o.Calls, o.In, o.Leaves, o.Values = nil, nil, nil, nil
		}
	}
}

// A player runs the operations of one script.
type player interface {
	// run returns the operation's error, and the instance to query afterwards.
	run(Operation) (instance any, err error)
}

// RunScripts runs the scripts in a gob file, and fails with specText at the first outcome that differs.
func RunScripts(t *testing.T, subject Subject, path, specText string) {
	data, err := os.ReadFile(path)
	var scripts []Script
	if err := errors.Join(err, gob.NewDecoder(bytes.NewReader(data)).Decode(&scripts)); err != nil || len(scripts) == 0 {
		t.Fatalf("no scripts in %s: %v", path, err)
	}
	for _, script := range scripts {
		if !script.UsesCore || subject.NewCore != nil {
			synctest.Test(t, func(t *testing.T) { runScript(t, subject, script, specText) })
		}
	}
}

func runScript(t *testing.T, subject Subject, script Script, specText string) {
	host := &Host{}
	var p player
	if script.UsesCore {
		p = newCorePlayer(t, subject, script, host)
	} else {
		p = newMachinePlayer(t, subject, script, host)
	}
	log := fmt.Sprintln("core:", script.UsesCore, script.Params, script.FixedDurations, script.ComputedDurations)
	for _, op := range script.Operations {
		log += fmt.Sprintln(op.Kind, op.Event, op.Fields, op.TaskID, op.Delay, op.Answers)
		host.beginOperation(op.Answers)
		instance, err := p.run(op)
		synctest.Wait()
		actual := host.getOutcome()
		actual.Result = formatCause(err)
		if instance != nil {
			subject.queryInstance(instance, &actual)
		}
		actual.Normalize()
		if diff := cmp.Diff(op.Expected, actual, cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("%s\n%s(-interpreted +compiled):\n%s", specText, log, diff)
		}
	}
}

func formatCause(err error) string {
	if err == nil {
		return ""
	}
	// A Reason and the error of a failed step are each wrapped once.
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return err.Error()
}
