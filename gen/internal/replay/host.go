package replay

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/ordain-go/ordain/machine"
)

// A Host implements the hooks of a [Subject], and records their calls.
type Host struct {
	mu      sync.Mutex
	outcome Outcome
	answers []Answer
	runs    []*taskRun // whose hook has not returned
}

type taskRun struct {
	name   string
	ctx    context.Context
	result chan taskResult
}

type taskResult struct {
	values []int
	err    error
}

var errTaskFailed = errors.New("the task failed")

func (h *Host) beginOperation(answers []Answer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.outcome, h.answers = Outcome{}, answers
}

func (h *Host) getOutcome() Outcome {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, run := range h.runs {
		if run.ctx.Err() == nil {
			h.outcome.RunningTasks = append(h.outcome.RunningTasks, run.name)
		}
	}
	return h.outcome
}

func (h *Host) recordStep(_ context.Context, step machine.Step) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.outcome.Steps = append(h.outcome.Steps, step)
}

// RecordCall records the call of an action, with its traceable arguments.
func (h *Host) RecordCall(name string, args ...any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.outcome.Calls) < MaxCallCount {
		h.outcome.Calls = append(h.outcome.Calls, FormatCall(name, args...))
	}
}

// AnswerGuard returns the operation's next answer, or false if it has no more.
// It records the arguments only if no call in the spec has them.
func (h *Host) AnswerGuard(name string, args ...any) bool {
	var answer Answer
	h.mu.Lock()
	if len(h.answers) > 0 {
		if answer, h.answers = h.answers[0], h.answers[1:]; !slices.Contains(answer.Calls, FormatCall(name, args...)) {
			name = "unexpected arguments: " + FormatCall(name, args...)
		}
	}
	h.mu.Unlock()
	h.RecordCall(name)
	return answer.Value
}

// RecordTaskCall records the call of a hook on a task's goroutine.
func (h *Host) RecordTaskCall(name string, args ...any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.outcome.TaskCalls = append(h.outcome.TaskCalls, FormatCall(name, args...))
}

// RunTask blocks, even after ctx ends, until an operation finishes the run. It then
// sets the variables that results point to.
func (h *Host) RunTask(ctx context.Context, name string, args, results []any) error {
	h.RecordTaskCall(name, args...)
	run := &taskRun{name, ctx, make(chan taskResult, 1)}
	h.mu.Lock()
	h.runs = append(h.runs, run)
	h.mu.Unlock()
	result := <-run.result
	for i, n := range result.values {
		setFromInt(results[i], n)
	}
	return result.err
}

// finishTask makes the hook of one run return, and reports whether there was such a run.
func (h *Host) finishTask(op Operation) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	index := slices.IndexFunc(h.runs, func(run *taskRun) bool {
		return run.name == op.Task && (run.ctx.Err() != nil) == (op.Kind == FinishStaleTask)
	})
	if index < 0 {
		return false
	}
	result := taskResult{values: op.Fields}
	if op.Event == op.Task+"-failed" {
		result = taskResult{err: errTaskFailed}
	}
	h.runs[index].result <- result
	h.runs = slices.Delete(h.runs, index, index+1)
	return true
}

func (h *Host) failRemainingTasks() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, run := range h.runs {
		run.result <- taskResult{err: errTaskFailed}
	}
}
