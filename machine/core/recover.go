package core

import (
	"cmp"
	"errors"
	"log/slog"
	"runtime/debug"

	"github.com/ordain-go/ordain/machine"
)

// panicSummary stands for a panic in a trace, which omits the value since it may hold secrets.
const panicSummary = "panic during the step"

var errGoexit = errors.New("runtime.Goexit was called")

// newPanicError must be called during the panic. A nil value stands for runtime.Goexit.
func (r *Runtime[S, E, F, D]) newPanicError(value any) *machine.PanicError {
	if value == nil {
		value = errGoexit
	}
	return &machine.PanicError{Machine: r.definition.Chart.Name, Value: value, Stack: debug.Stack()}
}

// recoverStep fails the instance after j panicked with value or, if that is nil,
// ended its goroutine, as t.Fatal does.
func (r *Runtime[S, E, F, D]) recoverStep(j *job[E, F], value any, result *error) {
	var err error
	summary := panicSummary
	if aborted, ok := value.(stepError); ok {
		err, summary = r.definition.wrapStepError(aborted.err), aborted.err.Error()
	} else {
		err = r.newPanicError(value)
	}
	r.mu.Lock()
	*result = cmp.Or(r.getFailureLocked(), err)
	r.mu.Unlock()

	// The goroutine may be exiting, now or from an observer, so no caller can be relied on to unlock.
	defer func() {
		var noFields F
		r.ctx, r.frame.Event = nil, noFields
		j.sendResult(*result)
		go r.drainAll()
	}()
	defer r.end(err)
	r.reportFailure(j, err, summary)
}

// reportFailure tells the logger and the observers. If they panic too, the first failure is kept.
func (r *Runtime[S, E, F, D]) reportFailure(j *job[E, F], err error, summary string) {
	defer func() { _ = recover() }()
	if r.isRecording() {
		defer r.reportStep("", summary)
	}
	if j.kind == postJob || j.kind == internalJob {
		r.logError(slog.LevelError, "machine failed", err)
	}
}
