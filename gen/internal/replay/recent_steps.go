package replay

import (
	"bytes"
	"context"
	"fmt"

	"github.com/ordain-go/ordain/machine"
)

// A recentStepChecker fails an instance whose compact record of a step differs from the step that observers get.
type recentStepChecker struct{}

func (recentStepChecker) Observe(context.Context, machine.Step) {}

func (recentStepChecker) Subscribe(instance machine.Instance) machine.Subscription {
	return machine.Subscription{OnStep: func(_ context.Context, step machine.Step) {
		if instance.Summarize().Status.HasEnded() || step.Error == machine.ErrLoop.Error() { // a loop's record is too long to expand quickly
			return
		}
		steps, _ := instance.ListRecentSteps()
		if actual, expected := steps[len(steps)-1].AppendLine(nil), step.AppendLine(nil); !bytes.Equal(actual, expected) {
			panic(fmt.Sprintf("the recent step is %s, expected %s", actual, expected))
		}
	}}
}
