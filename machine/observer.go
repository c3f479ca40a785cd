package machine

import (
	"context"
	"time"
)

// An Observer receives every step of an instance, refused ones too, in order.
// It runs after the step's hooks and before the next step, so like a hook it
// must not block or call Fire. It may keep the step, but not change it.
type Observer interface {
	Observe(ctx context.Context, step Step)
}

// ObserverFunc makes an [Observer] of a function.
type ObserverFunc func(ctx context.Context, step Step)

// Observe calls f.
func (f ObserverFunc) Observe(ctx context.Context, step Step) { f(ctx, step) }

// An End reports that an instance has ended.
type End struct {
	Machine, ID string
	// Status is one for which [Status.HasEnded] is true.
	Status Status
	// Err is what the machine's Err method returns from now on.
	Err error
	// State and States are those of the last step. They are empty if the instance never started.
	State  string
	States []string
	Time   time.Time
}

// An EndObserver is also told when an instance ends: in a final state, by Stop, even before
// Start, or by a failure. ObserveEnd is called once, after the last step and before Done is
// closed, under the same rules as Observe. Only refusals can follow it.
type EndObserver interface {
	Observer
	ObserveEnd(ctx context.Context, end End)
}

// An InstanceObserver keeps something for each instance. A machine calls Subscribe once, before
// its first step or its end, and then uses the result in place of the observer's other methods.
type InstanceObserver interface {
	Observer
	Subscribe(instance Instance) Subscription
}

// A Subscription is what an [InstanceObserver] needs of one instance. Every field is optional.
type Subscription struct {
	// OnStep is called as [Observer.Observe] is. An instance builds no Step unless something receives it.
	OnStep func(ctx context.Context, step Step)
	// OnEnd is called as [EndObserver.ObserveEnd] is, or with [StatusDropped] if the machine is garbage
	// collected first. It must not refer to the machine, which would then never be collected.
	OnEnd func(ctx context.Context, end End)
	// RecentStepCount is the least number of steps that [Instance.ListRecentSteps] must retain.
	RecentStepCount int
}

// Observers makes one observer of several, for a field that takes only one. A
// machine treats each member as if it had been added by itself.
type Observers []Observer

// Observe passes the step to each observer.
func (o Observers) Observe(ctx context.Context, step Step) {
	for _, observer := range o.Flatten() {
		observer.Observe(ctx, step)
	}
}

// Flatten returns the members that are not nil, with each nested list replaced by its own members.
func (o Observers) Flatten() (members Observers) {
	for _, observer := range o {
		if nested, isList := observer.(Observers); isList {
			members = append(members, nested.Flatten()...)
		} else if observer != nil {
			members = append(members, observer)
		}
	}
	return members
}
