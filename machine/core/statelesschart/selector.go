// Package statelesschart connects a generated step function to its
// github.com/qmuntal/stateless charts, one for each region. Only generated code calls it.
package statelesschart

import (
	"context"
	"errors"

	"github.com/qmuntal/stateless"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/core"
)

// errSelected ends a chart's transition once its destination is known. The rest
// would only look for entry callbacks, which these charts do not have.
var errSelected = errors.New("the transition is selected")

// A Selector fires events on shared charts for one instance. It is also the
// context that tells a chart which instance that is.
type Selector struct {
	context.Context
	charts []*stateless.StateMachine
	step   any // the receiver of the handlers passed to Via

	source, destination stateless.State
	result              machine.Reason
	isHandled           bool
}

// Init takes charts from shards. Configure sets up a new copy, with one chart for each slot.
func (s *Selector) Init[T any](step *T, shards *Shards, regionCount int, configure func([]*stateless.StateMachine)) {
	s.Context, s.step, s.charts = context.Background(), step, shards.getNext(regionCount, configure)
}

// Fire fires event on the chart of a region that is in source. If the chart permits
// it outright, the caller must take the transition to destination. Otherwise
// destination is nil, and result is that of the handler, or [machine.NoHandler].
func (s *Selector) Fire(slot int, source stateless.State, event stateless.Trigger) (destination stateless.State, result machine.Reason) {
	s.source, s.destination, s.isHandled = source, source, false
	_ = s.charts[slot].FireCtx(s, event) // nil or errSelected
	if s.isHandled {
		return nil, s.result
	}
	return s.destination, ""
}

// Via returns a destination selector that has handler choose and take the transition.
func Via[T any](handler func(*T) machine.Reason) stateless.DestinationSelectorFunc {
	return func(ctx context.Context, _ ...any) (stateless.State, error) {
		s := ctx.(*Selector)
		s.result, s.isHandled = handler(s.step.(*T)), true
		return nil, errSelected
	}
}

// newChart returns a chart that keeps no state of its own. It has no OnEntry, OnExit
// or InternalTransition callbacks, since each allocates at every event.
func newChart() *stateless.StateMachine {
	chart := stateless.NewStateMachineWithExternalStorage(
		func(ctx context.Context) (stateless.State, error) { return ctx.(*Selector).source, nil },
		func(ctx context.Context, destination stateless.State) error {
			ctx.(*Selector).destination = destination
			return errSelected
		},
		stateless.FiringImmediate,
	)
	chart.OnUnhandledTrigger(func(ctx context.Context, _ stateless.State, _ stateless.Trigger, _ []string) error {
		s := ctx.(*Selector)
		s.result, s.isHandled = machine.NoHandler, true
		return nil
	})
	return chart
}

// BoxValues returns the first count values of T as interface values. Converting
// one above 255 at each use would allocate.
func BoxValues[T core.Index](count int) []any {
	boxed := make([]any, count)
	for i := range boxed {
		boxed[i] = T(i)
	}
	return boxed
}
