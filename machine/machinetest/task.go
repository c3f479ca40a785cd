package machinetest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// ErrTaskFailed is the error of a task that the suite has chosen to fail.
var ErrTaskFailed = errors.New("machinetest: the task failed")

// A taskRun is a call to [Recorder.RunTask].
type taskRun struct {
	task    *spec.Task
	args    machine.Fields
	outcome chan input // buffered
	// isCancelled is set once the run has observed the end of the call's context.
	isCancelled bool
}

// RunTask stands in for the work of a task. It blocks until the suite ends the task, and
// then returns the task's results, or zero results and [ErrTaskFailed].
//
// Pass the context that the system cancels when it abandons the task, and args as for
// [Recorder.Action]. A cancelled call keeps blocking, so that the suite can end it late.
// It returns ctx.Err() only once the system is being closed.
func (r *Recorder) RunTask(ctx context.Context, name string, args ...machine.Field) (Values, error) {
	task := r.findTask(name)
	if task == nil {
		return Values{}, ErrTaskFailed
	}
	results := task.Succeeded.Fields
	zeroResults := Values{results, getZeroFields(results)}
	args, err := sortArguments("task "+name, task.Args, args)
	if err != nil {
		r.Errorf("%v", err)
		return zeroResults, err
	}
	started := &taskRun{task: task, args: args, outcome: make(chan input, 1)}
	r.addRecord(record{started: started})

	var outcome input
	select {
	case outcome = <-started.outcome:
	case <-ctx.Done():
		r.addRecord(record{cancelled: started})
		select {
		case outcome = <-started.outcome:
		case <-r.closing:
			return zeroResults, ctx.Err()
		}
	}
	if outcome.event == task.Failed.Name {
		return zeroResults, ErrTaskFailed
	}
	return Values{results, outcome.fields}, nil
}

// DiscardResult records that the system released a successful result of a task without
// using it, because the result came after the task was cancelled.
func (r *Recorder) DiscardResult(name string) {
	if task := r.findTask(name); task != nil {
		r.addRecord(record{discarded: task})
	}
}

func (r *Recorder) findTask(name string) *spec.Task {
	i := slices.IndexFunc(r.spec.Tasks, func(task *spec.Task) bool { return task.Name == name })
	if i < 0 {
		r.Errorf("the spec has no task %q", name)
		return nil
	}
	return r.spec.Tasks[i]
}

func getZeroFields(decls []*spec.Decl) (fields machine.Fields) {
	for _, d := range decls {
		if d.Type.Kind != spec.OpaqueKind {
			fields = append(fields, d.BuildField(0))
		}
	}
	return fields
}

// findTaskRun returns the index of the newest unfinished run of task that is, or is not, cancelled, or -1.
func (r *run) findTaskRun(task *spec.Task, isCancelled bool) int {
	for i, candidate := range slices.Backward(r.taskRuns) {
		if candidate.task == task && candidate.isCancelled == isCancelled {
			return i
		}
	}
	return -1
}

// prepareOutcome returns a function that ends the task run that outcome is for.
func (r *run) prepareOutcome(task *spec.Task, outcome input) (deliver func()) {
	i := r.findTaskRun(task, outcome.isLate)
	ended := r.taskRuns[i]
	r.taskRuns = slices.Delete(r.taskRuns, i, i+1)
	return func() { ended.outcome <- outcome }
}

// endCancelledTasks lets the last cancelled run of each task succeed.
func (r *run) endCancelledTasks() {
	for _, task := range r.spec.Tasks {
		if late := (inputKind{event: task.Succeeded, isLate: true}).getNthInput(0); r.isActive() && r.isValidInput(late) {
			r.applyOperation(operation{events: []input{late}})
		}
	}
}

// A systemTask is what the system did with one task in an instant.
type systemTask struct {
	discardCount int
	started      []*taskRun
	active       []*taskRun // at the end of the instant: unfinished and not cancelled
}

// A modelTask is what the model did with one task in an instant.
type modelTask struct {
	startCount int
	// droppedCount is the number of successful results that came after the task was cancelled.
	droppedCount int
}

// dropStaleOutcome reports whether in is the outcome of a task run that the model has
// cancelled, and so causes no step.
func (c *candidateState) dropStaleOutcome(in input) bool {
	if c.now.tasks == nil || in.event == "" {
		return false
	}
	event := c.spec.FindEvent(in.event)
	task := event.Task
	if task == nil || !in.isLate && c.model.IsRunning(task) && c.tasks[task.Index].startCount == 0 {
		return false
	}
	if event == task.Succeeded {
		c.tasks[task.Index].droppedCount++
	}
	return true
}

// compareTasks checks, at the end of an instant, that the system runs the model's tasks.
func (c *candidateState) compareTasks() *mismatch {
	for i, actual := range c.now.tasks {
		task := c.spec.Tasks[i]
		if message := c.describeTaskDifference(task, c.tasks[i], actual); message != "" {
			return newMismatch("%stask `%s` %s", c.formatTransitions(), task.Name, message)
		}
	}
	return nil
}

func (c *candidateState) describeTaskDifference(task *spec.Task, expected modelTask, actual systemTask) string {
	switch isRunning := c.model.IsRunning(task); {
	case len(actual.started) > expected.startCount:
		return fmt.Sprintf("has a start count of %d in this step, expected %d", len(actual.started), expected.startCount)
	case isRunning && expected.startCount > 0 && len(actual.started) == 0:
		return "was not started"
	case isRunning && len(actual.active) == 0:
		return "was cancelled, but the state that invokes it is still active"
	case !isRunning && len(actual.active) > 0,
		len(actual.active) > 1,
		isRunning && expected.startCount > 0 && !slices.Contains(actual.started, actual.active[0]):
		return "was not cancelled at the exit of the state that invoked it"
	case actual.discardCount > expected.droppedCount:
		return "had a result discarded that did not come late"
	case actual.discardCount < expected.droppedCount && c.requiresDiscard[task.Index]:
		return "succeeded after it was cancelled, and its result was not discarded"
	case isRunning && expected.startCount > 0:
		expectedArgs := readArguments(c.model, task.Args)
		if args := actual.active[0].args; !slices.Equal(expectedArgs, args) {
			return "was started with other arguments\n" + formatComparison(expectedArgs.String(), args.String())
		}
	}
	return ""
}
