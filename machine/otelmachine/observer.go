// Package otelmachine records the OpenTelemetry metrics of generated machines.
//
//	observer, err := otelmachine.NewObserver(meterProvider)
//	m := agent.New(hooks, agent.WithObserver(observer))
//
// Every attribute is a name from a spec or one of a few constants. No instance's ID or value is one.
package otelmachine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/ordain-go/ordain/machine"
)

const instrumentationScope = "github.com/ordain-go/ordain/machine/otelmachine"

const (
	machineKey       = attribute.Key("ordain.machine.name")
	stateKey         = attribute.Key("ordain.machine.state")
	previousStateKey = attribute.Key("ordain.machine.previous_state")
	eventKey         = attribute.Key("ordain.machine.event")
	reasonKey        = attribute.Key("ordain.machine.refusal.reason")
	hookKey          = attribute.Key("ordain.machine.hook.name")
	hookKindKey      = attribute.Key("ordain.machine.hook.kind")
	statusKey        = attribute.Key("ordain.machine.status")
)

// The bucket boundaries, in seconds.
var (
	stateDurationBounds = []float64{0.001, 0.01, 0.05, 0.1, 0.5, 1, 5, 10, 30, 60, 300, 900, 3600, 4 * 3600, 24 * 3600, 7 * 24 * 3600}
	hookDurationBounds  = []float64{1e-6, 1e-5, 1e-4, 5e-4, 0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1, 5, 10, 60}
)

// An Observer records metrics for any number of instances, of any machines.
type Observer struct {
	instances                   metric.Int64UpDownCounter
	transitions, refusals, ends metric.Int64Counter
	stateDuration, hookDuration metric.Float64Histogram
}

var _ machine.InstanceObserver = (*Observer)(nil)

// NewObserver creates the instruments. A nil provider means the global one.
func NewObserver(provider metric.MeterProvider) (*Observer, error) {
	if provider == nil {
		provider = otel.GetMeterProvider()
	}
	o, meter := &Observer{}, provider.Meter(instrumentationScope)
	var errs [6]error
	o.instances, errs[0] = meter.Int64UpDownCounter("ordain.machine.instances", metric.WithUnit("{instance}"),
		metric.WithDescription("Live instances in a leaf state."))
	o.transitions, errs[1] = meter.Int64Counter("ordain.machine.transitions", metric.WithUnit("{transition}"),
		metric.WithDescription("Events that an instance accepted."))
	o.refusals, errs[2] = meter.Int64Counter("ordain.machine.refusals", metric.WithUnit("{refusal}"),
		metric.WithDescription("Events that an instance refused."))
	o.ends, errs[3] = meter.Int64Counter("ordain.machine.ends", metric.WithUnit("{instance}"),
		metric.WithDescription("Instances that have ended."))
	o.stateDuration, errs[4] = meter.Float64Histogram("ordain.machine.state.duration", metric.WithUnit("s"),
		metric.WithDescription("Time that an instance spent in a leaf state."), metric.WithExplicitBucketBoundaries(stateDurationBounds...))
	o.hookDuration, errs[5] = meter.Float64Histogram("ordain.machine.hook.duration", metric.WithUnit("s"),
		metric.WithDescription("Time that an action, guard or duration function took."), metric.WithExplicitBucketBoundaries(hookDurationBounds...))
	if err := errors.Join(errs[:]...); err != nil {
		return nil, fmt.Errorf("otelmachine: creating the instruments: %w", err)
	}
	return o, nil
}

// Subscribe begins the metrics of an instance. A machine calls it.
func (o *Observer) Subscribe(machine.Instance) machine.Subscription {
	tracker := &stateTracker{observer: o}
	return machine.Subscription{OnStep: tracker.recordStep, OnEnd: tracker.recordEnd}
}

// Observe records the metrics that need no earlier step: refusals, hook durations and transitions.
// To get the others too, pass the observer to a machine directly or in [machine.Observers].
func (o *Observer) Observe(ctx context.Context, step machine.Step) {
	for _, call := range step.Hooks {
		o.hookDuration.Record(ctx, call.Duration.Seconds(), withAttributes(step.Machine, hookKey.String(call.Name), hookKindKey.String(string(call.Kind))))
	}
	switch {
	case step.Refused:
		o.refusals.Add(ctx, 1, withAttributes(step.Machine, eventKey.String(step.Event), stateKey.String(step.State), reasonKey.String(string(step.Reason))))
	case !step.IsStart() && step.Error == "":
		source, target := findChangedStates(&step)
		o.transitions.Add(ctx, 1, withAttributes(step.Machine, eventKey.String(step.Event), previousStateKey.String(source), stateKey.String(target)))
	}
}

// findChangedStates returns the states before and after a step or, if it moved only one region, that region's leaves.
func findChangedStates(step *machine.Step) (source, target string) {
	exited, entered := subtractStates(step.PreviousStates, step.States), subtractStates(step.States, step.PreviousStates)
	if step.State == step.PreviousState && len(exited) == 1 && len(entered) == 1 {
		return exited[0], entered[0]
	}
	return step.PreviousState, step.State
}

func subtractStates(states, removed []string) []string {
	return slices.DeleteFunc(slices.Clone(states), func(state string) bool { return slices.Contains(removed, state) })
}

func withAttributes(machineName string, attributes ...attribute.KeyValue) metric.MeasurementOption {
	return metric.WithAttributeSet(attribute.NewSet(append(attributes, machineKey.String(machineName))...))
}

// A stateTracker has the leaves in which one instance is counted. Its machine calls it sequentially.
type stateTracker struct {
	observer *Observer
	leaves   []machine.Leaf
}

func (t *stateTracker) recordStep(ctx context.Context, step machine.Step) {
	t.observer.Observe(ctx, step)
	// A refusal may come after the end, and a failed step leaves no stable state.
	if step.Refused || step.Error != "" {
		return
	}
	active := step.States
	if active == nil {
		active = []string{step.State}
	}
	t.updateLeaves(ctx, step.Machine, active, step.Time)
}

func (t *stateTracker) recordEnd(ctx context.Context, end machine.End) {
	if end.Status == machine.StatusFinished || end.Status == machine.StatusDropped {
		end.Time = time.Time{} // a final state takes no time, and that of a drop is unknown
	}
	t.updateLeaves(ctx, end.Machine, nil, end.Time)
	t.observer.ends.Add(ctx, 1, withAttributes(end.Machine, stateKey.String(end.State), statusKey.String(string(end.Status))))
}

// updateLeaves moves the instance to the leaves in active. If now is zero, no duration is recorded.
func (t *stateTracker) updateLeaves(ctx context.Context, machineName string, active []string, now time.Time) {
	t.leaves = slices.DeleteFunc(t.leaves, func(leaf machine.Leaf) bool {
		if slices.Contains(active, leaf.Name) {
			return false
		}
		attributes := withAttributes(machineName, stateKey.String(leaf.Name))
		if t.observer.instances.Add(ctx, -1, attributes); !now.IsZero() {
			t.observer.stateDuration.Record(ctx, now.Sub(leaf.Since).Seconds(), attributes)
		}
		return true
	})
	for _, name := range active {
		if !slices.ContainsFunc(t.leaves, func(leaf machine.Leaf) bool { return leaf.Name == name }) {
			t.leaves = append(t.leaves, machine.Leaf{Name: name, Since: now})
			t.observer.instances.Add(ctx, 1, withAttributes(machineName, stateKey.String(name)))
		}
	}
}
