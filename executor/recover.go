package executor

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"
)

// A PanicError represents a panic in a tool or a validator.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprint("panic: ", e.Value) }

var errGoexit = errors.New("the function called runtime.Goexit")

// callWithRecover calls function, and then onReturn with its error, a [*PanicError] or errGoexit.
// runtime.Goexit cannot be recovered, so callWithRecover does not return after one.
func callWithRecover(function func() error, onReturn func(error)) {
	var err error
	returned := false
	defer func() {
		if !returned {
			err = newExitError(recover())
		}
		onReturn(err)
	}()
	if err = function(); err != nil {
		_ = err.Error() // if err holds a nil pointer, this panics where it is recovered
	}
	returned = true
}

// newExitError returns the error for a function that did not return, given the result of recover.
func newExitError(panicValue any) error {
	if panicValue == nil {
		return errGoexit
	}
	return &PanicError{panicValue, debug.Stack()}
}

// callInGoroutine is callWithRecover on a new goroutine, so it also returns after runtime.Goexit.
func callInGoroutine(function func() error) error {
	result := make(chan error, 1)
	go callWithRecover(function, func(err error) { result <- err })
	return <-result
}

// A callbackFailure holds the first panic or runtime.Goexit of a callback, until no tool is running.
type callbackFailure struct{ err atomic.Pointer[error] }

func (f *callbackFailure) storeError(err error) { f.err.CompareAndSwap(nil, &err) }

func (f *callbackFailure) hasFailed() bool { return f.err.Load() != nil }

// callIsolated calls function on a new goroutine, and returns its error. It also stores a panic or runtime.Goexit.
func (f *callbackFailure) callIsolated(function func() error) (err error) {
	if exitErr := callInGoroutine(func() error { err = function(); return nil }); exitErr != nil {
		f.storeError(exitErr)
		return exitErr
	}
	return err
}

// raiseFailure repeats the stored panic or runtime.Goexit on this goroutine, if there is one.
func (f *callbackFailure) raiseFailure() {
	if !f.hasFailed() {
		return
	}
	if panicErr, ok := errors.AsType[*PanicError](*f.err.Load()); ok {
		panic(fmt.Errorf("%w\n\n%s", panicErr, panicErr.Stack))
	}
	runtime.Goexit()
}
