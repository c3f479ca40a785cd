package executor

import (
	"errors"
	"fmt"
)

// SubmitPredicate returns a predicate that matches submitToolName. It matches no
// name if submitConfigured is false, or if tools has an entry with that name.
func SubmitPredicate[Meta any](tools map[string]Meta, submitToolName string, submitConfigured bool) func(name string) bool {
	return func(name string) bool {
		if !submitConfigured || name != submitToolName {
			return false
		}
		_, exists := tools[name]
		return !exists
	}
}

// HeldOutPartition returns predicates that match the submit tool's name, the suspend
// tool's name, and either. [DispatchToolCalls] holds the last out of its pool.
//
// It fails if tools has an entry named suspendName, since the run could then never pause.
func HeldOutPartition[Meta any](tools map[string]Meta, submitName string, submitConfigured bool, suspendName string, suspendConfigured bool) (isSubmit, isSuspend, heldOut func(name string) bool, err error) {
	if _, exists := tools[suspendName]; exists && suspendConfigured {
		return nil, nil, nil, newSuspendNameError(suspendName)
	}
	isSubmit, isSuspend = SubmitPredicate(tools, submitName, submitConfigured), SubmitPredicate(tools, suspendName, suspendConfigured)
	return isSubmit, isSuspend, func(name string) bool { return isSubmit(name) || isSuspend(name) }, nil
}

// ValidateSuspendToolName returns an error if suspendName is empty or equals submitName.
func ValidateSuspendToolName(suspendName, submitName string) error {
	switch suspendName {
	case "":
		return errors.New("the suspend tool needs a name")
	case submitName:
		return fmt.Errorf("suspend tool %q collides with the submit tool name; the run could never terminate", suspendName)
	}
	return nil
}

func newSuspendNameError(name string) error {
	return fmt.Errorf("tool %q has the suspend tool's name, so the run could never pause", name)
}
