package core

// A stepError is the panic value that aborts a step. Each driver recovers it.
type stepError struct{ err error }

func abortStep(err error) { panic(stepError{err}) }

// getAbortError returns the error in a recovered value. Any other panic continues.
func getAbortError(recovered any) error {
	aborted, ok := recovered.(stepError)
	if !ok && recovered != nil {
		panic(recovered)
	}
	return aborted.err
}

// catchStepError runs step, and returns the error with which it was aborted, if any.
func catchStepError(step func()) (err error) {
	defer func() { err = getAbortError(recover()) }()
	step()
	return nil
}
