package core

import (
	"context"
	"log/slog"
	"runtime"
	"slices"
	"time"
	"weak"

	"github.com/ordain-go/ordain/machine"
)

// An observation is the part of an observed Runtime that records its steps. It belongs to the
// holder of the dispatch lock. Every step goes to the journal, and a Step is built only for onStep.
type observation[S, E Index, F, D any] struct {
	view   *instanceView[S, E, F, D]
	onStep []func(context.Context, machine.Step)
	onEnd  []func(context.Context, machine.End)
	// cleanup reports the end if the instance is garbage collected first.
	cleanup runtime.Cleanup

	state  stateCells[S]
	fields [][]cell // by event, each made at its first use
	vector []int    // scratch space for the state vector

	// These describe the running step.
	isOpen    bool // it has begun and is not yet reported
	isFailing bool
	hasEnded  bool // it comes after the end, and so is never committed to the journal
	hasCalled bool // it has called a hook

	// recorder is nil if onStep is empty.
	recorder *recorder
}

// IsObserved reports whether steps are being recorded.
func (r *Runtime[S, E, F, D]) IsObserved() bool { return r.observers != nil }

func (r *Runtime[S, E, F, D]) isRecording() bool { return r.observation != nil && r.observation.isOpen }

// beginObservation connects the observers. It runs before the first step or, without one, before the end.
func (r *Runtime[S, E, F, D]) beginObservation() {
	data := &r.frame.Data
	view := &instanceView[S, E, F, D]{definition: r.definition, id: r.id, runtime: weak.Make(r)}
	o := &observation[S, E, F, D]{view: view, state: r.definition.bindState(data), fields: make([][]cell, len(r.definition.Chart.Events))}
	view.params, view.vector, view.segmentLength = listFields(r.definition.BindParams(data)), o.state.appendVector(nil), 1
	view.newer.vector, view.slotTimes = slices.Clone(view.vector), make([]time.Duration, len(r.definition.Chart.Regions)+1)
	r.mu.Lock()
	view.stopwatch, r.observation = r.getWatchdogLocked().stopwatch, o
	r.word.Or(watchedAlways)
	r.mu.Unlock()

	var onDrop []func(context.Context, machine.End)
	defer func() { // if Subscribe panics, the others must still be told of that end
		if onDrop != nil {
			o.cleanup = runtime.AddCleanup(r, view.reportDrop, onDrop)
		}
		if o.onStep != nil {
			o.recorder = newRecorder(r.definition.BindVars(data))
		}
	}()
	callEach(*r.observers, func(observer machine.Observer) {
		if subscriber, ok := observer.(machine.InstanceObserver); ok {
			if subscription := subscriber.Subscribe(view); o.addSubscription(subscription) {
				onDrop = append(onDrop, subscription.OnEnd)
			}
		} else if ender, ok := observer.(machine.EndObserver); ok {
			o.addSubscription(machine.Subscription{OnStep: observer.Observe, OnEnd: ender.ObserveEnd})
		} else {
			o.addSubscription(machine.Subscription{OnStep: observer.Observe})
		}
	})
}

func (o *observation[S, E, F, D]) addSubscription(subscription machine.Subscription) (hasOnEnd bool) {
	o.view.segmentLength = max(o.view.segmentLength, subscription.RecentStepCount)
	if subscription.OnStep != nil {
		o.onStep = append(o.onStep, subscription.OnStep)
	}
	if subscription.OnEnd != nil {
		o.onEnd = append(o.onEnd, subscription.OnEnd)
	}
	return subscription.OnEnd != nil
}

// callEach calls call for each item in order, even if an earlier call panics.
func callEach[T any](items []T, call func(T)) {
	if len(items) > 1 {
		defer callEach(items[1:], call)
	}
	if len(items) > 0 {
		call(items[0])
	}
}

// openStep begins the Step for the observers, and returns its time on the journal's clock.
func (o *observation[S, E, F, D]) openStep(step machine.Step) time.Duration {
	previous := &o.recorder.step
	step.Machine, step.ID, step.Time = o.view.definition.Chart.Name, o.view.id, time.Now()
	step.PreviousState, step.PreviousStates = previous.State, previous.States
	o.recorder.open(step)
	return step.Time.Sub(o.view.epoch)
}

func (r *Runtime[S, E, F, D]) recordStart(isRestored bool) {
	r.beginObservation()
	o, input := r.observation, startInput
	if isRestored {
		input = restoreInput
	}
	now := o.view.readClock()
	if o.isOpen = true; o.recorder != nil {
		now = o.openStep(machine.Step{Restored: isRestored, Params: o.view.params})
	}
	o.view.beginRecord(now, input)
	o.view.markStart()
}

func (r *Runtime[S, E, F, D]) recordEvent(event E) {
	o := r.observation
	j := &o.view.journal
	if o.isOpen, o.hasCalled = true, false; o.recorder == nil {
		j.beginRecord(j.readCachedClock(), int(event))
	} else {
		j.beginRecord(r.openEventStep(event), int(event))
	}
	if o.fields[event] == nil {
		o.fields[event] = listCells(r.definition.BindFields(&r.frame.Event, event))
	}
	for _, field := range o.fields[event] {
		j.open = appendInt(j.open, field.load())
	}
}

func (r *Runtime[S, E, F, D]) openEventStep(event E) time.Duration {
	name, with := r.definition.describeEvent(event, &r.frame.Event)
	return r.observation.openStep(machine.Step{Event: name, With: with})
}

// RecordAction adds a call of Definition.Hooks[index] to the running step, which must be observed.
func (r *Runtime[S, E, F, D]) RecordAction(index int, arguments ...int) {
	o := r.observation
	o.view.open = appendInt(o.view.open, index)
	for _, argument := range arguments {
		o.view.open = appendInt(o.view.open, argument)
	}
	if o.recorder != nil {
		o.recorder.addAction(&r.definition.Hooks[index], arguments)
	}
}

// RecordAnswer adds the answer of Definition.Hooks[index] to the running step, and returns it.
func (r *Runtime[S, E, F, D]) RecordAnswer(index int, answer bool) bool {
	if o := r.observation; o != nil {
		if o.view.open = appendInt(appendInt(o.view.open, index), EncodeBool(answer)); o.recorder != nil {
			o.recorder.addAnswer(r.definition.Hooks[index].Name, answer)
		}
	}
	return answer
}

// timeHook returns the clock at the start of a hook.
func (o *observation[S, E, F, D]) timeHook(hook hookID) time.Duration {
	switch {
	case o.recorder != nil:
		return o.beginHookCall(hook)
	case o.hasCalled:
		return o.view.readCachedClock()
	}
	o.hasCalled = true
	return o.view.openTime // nothing slow has run since
}

// beginHookCall adds a call to the Step. Until endHookCall, its Duration holds its negated start.
func (o *observation[S, E, F, D]) beginHookCall(hook hookID) time.Duration {
	now := o.view.readClock()
	o.endHookCall(now)
	kind, name := o.view.definition.describeHook(hook)
	o.recorder.step.Hooks = append(o.recorder.step.Hooks, machine.HookCall{Kind: kind, Name: name, Duration: -now})
	return now
}

func (o *observation[S, E, F, D]) endHookCall(now time.Duration) {
	if calls := o.recorder.step.Hooks; len(calls) > 0 {
		calls[len(calls)-1].Duration += now
	}
}

// reportStep completes the running step. It was refused if it has a reason, and failed if it has a stepError.
func (r *Runtime[S, E, F, D]) reportStep(reason machine.Reason, stepError string) {
	o := r.observation
	var vector []int
	if o.isOpen = false; r.frame.Changed || r.hasCopiedData {
		vector = r.publishVector()
	}
	if !o.hasEnded {
		if reason != "" || stepError != "" {
			o.view.recordOutcome(reason, stepError)
		}
		o.view.commitRecord(int(r.layout.Slots[0]), vector)
	}
	if o.recorder != nil {
		r.deliverStep(reason, stepError)
	}
}

// publishVector publishes the data that the step has changed, and returns the state vector.
func (r *Runtime[S, E, F, D]) publishVector() []int {
	if r.frame.Changed {
		r.publish(noHook)
	}
	o := r.observation
	o.vector, r.hasCopiedData = o.state.appendVector(o.vector[:0]), false
	return o.vector
}

func (r *Runtime[S, E, F, D]) deliverStep(reason machine.Reason, stepError string) {
	o := r.observation
	now := o.view.readClock()
	o.isFailing = stepError != ""
	o.endHookCall(now)
	step := o.recorder.close(r.definition.Chart, r.layout)
	step.Refused, step.Reason, step.Error, step.Duration = reason != "", reason, stepError, now-o.view.openTime
	r.beginObserving(now)
	defer r.endObserving()
	callEach(o.onStep, func(onStep func(context.Context, machine.Step)) { onStep(r.ctx, step) })
}

// beginObserving marks the machine as stable, so that the observers may take a snapshot.
func (r *Runtime[S, E, F, D]) beginObserving(now time.Duration) {
	r.mu.Lock()
	r.observing = true
	r.mu.Unlock()
	r.beginTimedHook(observerHook, now)
}

func (r *Runtime[S, E, F, D]) endObserving() {
	r.mu.Lock()
	r.observing = false
	r.mu.Unlock()
}

// reportEnd tells the observers of the end, the first time that it is called.
func (r *Runtime[S, E, F, D]) reportEnd(err error) {
	defer func() {
		if value := recover(); value != nil { // it comes too late to fail the instance
			defer func() { _ = recover() }()
			r.logError(slog.LevelError, "observer panicked at the end of the machine", r.newPanicError(value))
		}
	}()
	defer r.deliverEnd(err) // even if Subscribe panics
	if r.observation == nil {
		r.beginObservation()
	}
}

func (r *Runtime[S, E, F, D]) deliverEnd(err error) {
	o := r.observation
	if o.hasEnded {
		return
	}
	o.cleanup.Stop()
	end := o.view.recordEnd(getEndStatus(err), err)
	o.hasEnded, o.isFailing = true, end.Status == machine.StatusFailed
	if o.onEnd != nil {
		r.beginObserving(o.view.endTime)
		defer r.endObserving()
		callEach(o.onEnd, func(onEnd func(context.Context, machine.End)) { onEnd(r.ctx, end) })
	}
}
