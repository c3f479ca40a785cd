package core

import (
	"errors"
	"slices"
	"time"

	"github.com/ordain-go/ordain/machine"
)

// A Transaction is the driver of a [Value]. Each method runs steps on a copy of
// the value, and then commits all of them and returns their effects, or commits
// nothing and returns an error. X is the generated Effect type.
type Transaction[S, E Index, F, D, X any] struct {
	effects        []X
	definition     *Definition[S, E, F, D]
	engine         Engine[E, F]
	frame          *Frame[F, D]
	layout         Layout[S] // of frame.Data
	settings       *Settings[D]
	now            time.Time
	overdue        []Timer
	emitTimerStart func(E) Timer
}

// Init connects the transaction to a generated step function. It must be called first.
// emitTimerStart is the method that the step function calls on its host to start a timer.
func (t *Transaction[S, E, F, D, X]) Init(definition *Definition[S, E, F, D], engine Engine[E, F], frame *Frame[F, D], emitTimerStart func(E) Timer) {
	*t = Transaction[S, E, F, D, X]{definition: definition, engine: engine, frame: frame, layout: definition.GetLayout(&frame.Data), emitTimerStart: emitTimerStart}
}

// AddEffect appends a zero effect, for the caller to fill in.
func (t *Transaction[S, E, F, D, X]) AddEffect() *X {
	index := len(t.effects)
	if index == cap(t.effects) {
		t.effects = append(t.effects, *new(X))
	}
	t.effects = t.effects[:index+1]
	effect := &t.effects[index]
	*effect = *new(X)
	return effect
}

// StartTimer returns the timer and its deadline, as its state is entered.
func (t *Transaction[S, E, F, D, X]) StartTimer(event E) (Timer, time.Time) {
	deadline := t.now.Add(t.settings.getDuration(t.definition.Chart, int(event), &t.frame.Data))
	return NewTimer(int(event), deadline), deadline
}

// RequireGuards aborts the step unless the caller has supplied the guards.
func RequireGuards(isSupplied bool) {
	if !isSupplied {
		abortStep(errors.New("the step calls a guard, and Buffer.Guards is nil"))
	}
}

func (t *Transaction[S, E, F, D, X]) begin(value *Value[D], now time.Time) {
	t.frame.Data = value.Data
	t.settings = value.settings
	t.now = now
	t.effects = t.effects[:0]
}

// abort converts the recovered panic of an aborted step to its error.
func (t *Transaction[S, E, F, D, X]) abort(recovered any) error {
	t.frame.Raised.Reset()
	return t.definition.wrapStepError(getAbortError(recovered))
}

// run commits what step does to value, unless it fails.
func (t *Transaction[S, E, F, D, X]) run(value *Value[D], now time.Time, step func() error) (effects []X, err error) {
	returned := false
	defer func() {
		if !returned {
			err = t.abort(recover())
		}
	}()
	t.begin(value, now)
	if err = step(); err == nil {
		value.Data, value.started, effects = t.frame.Data, true, t.effects
	}
	returned = true
	return effects, err
}

// Start runs the start step.
func (t *Transaction[S, E, F, D, X]) Start(value *Value[D], now time.Time) ([]X, error) {
	if err := t.definition.prepareStart(value); err != nil {
		return nil, err
	}
	return t.run(value, now, func() error {
		if err := t.definition.checkParams(&t.frame.Data); err != nil {
			return err
		}
		t.runStartStep()
		return nil
	})
}

func (t *Transaction[S, E, F, D, X]) runStartStep() {
	t.engine.Start()
	t.definition.finishStep(t.engine, t.frame)
}

// Fire runs the steps of the overdue timers, and then that of the event. For a
// task's outcome, id is that of the task, and otherwise 0.
func (t *Transaction[S, E, F, D, X]) Fire(value *Value[D], now time.Time, event E, id machine.TaskID, fields F) (effects []X, err error) {
	if !value.started {
		return nil, t.definition.refuseEvent(t.definition.getState(&t.definition.Initial), event, &t.frame.Event, machine.NotStarted)
	}
	// This is run without the closure, which costs a fifth of a short step.
	returned := false
	defer func() {
		if !returned {
			err = t.abort(recover())
		}
	}()
	t.begin(value, now)
	if isAnyRunning(t.layout.Timers) {
		t.fireOverdueTimers()
	}
	t.frame.Event = fields
	if reason := t.handleEvent(event, id); reason != "" {
		err = t.definition.refuseEvent(t.definition.Chart.GetState(t.layout.Slots), event, &t.frame.Event, reason)
	} else {
		value.Data, effects = t.frame.Data, t.effects
	}
	returned = true
	return effects, err
}

func (t *Transaction[S, E, F, D, X]) handleEvent(event E, id machine.TaskID) machine.Reason {
	chart := t.definition.Chart
	reason := machine.CannotArrive
	if len(t.layout.Tasks) == 0 || chart.Events[event].Kind != TaskOutcome || t.layout.Tasks[chart.Events[event].Slot] == id {
		reason = t.engine.Handle(event)
	}
	switch {
	case reason == "" && t.definition.HasMicrosteps:
		t.definition.finishStep(t.engine, t.frame)
	case reason != "" && chart.isTerminal(int(t.layout.Slots[0])):
		return machine.Ended
	}
	return reason
}

// iterateOverdueTimers yields the timers that are due and still running. One that their steps start waits for the next call.
func (t *Transaction[S, E, F, D, X]) iterateOverdueTimers(yield func(E) bool) {
	t.overdue = appendOverdue(t.overdue[:0], t.layout.Timers, t.now)
	for _, timer := range t.overdue {
		if t.definition.Chart.isStillRunning(t.layout.Timers, timer) && !yield(E(timer.getEvent())) {
			return
		}
	}
}

func (t *Transaction[S, E, F, D, X]) fireOverdueTimers() {
	for timer := range t.iterateOverdueTimers {
		_ = t.handleEvent(timer, 0) // a running timer is never refused
	}
}

// ExpireTimers runs the steps of the timers that are due at now.
func (t *Transaction[S, E, F, D, X]) ExpireTimers(value *Value[D], now time.Time) ([]X, error) {
	if !value.started {
		return nil, t.definition.wrapStepError(machine.NotStarted)
	}
	return t.run(value, now, func() error { t.fireOverdueTimers(); return nil })
}

// RestartTasks gives each running task a new ID, and emits its start again.
func (t *Transaction[S, E, F, D, X]) RestartTasks(value *Value[D]) ([]X, error) {
	if !value.started {
		return nil, t.definition.wrapStepError(machine.NotStarted)
	}
	return t.run(value, time.Time{}, func() error {
		for task := range t.definition.Chart.Tasks {
			if t.layout.Tasks[task] != 0 {
				IssueTaskID(t.layout.Tasks, task)
			}
		}
		t.engine.ResumeTasks()
		return nil
	})
}

// Restore loads a snapshot. The effects are those of an upgrade and of pending events.
func (t *Transaction[S, E, F, D, X]) Restore(value *Value[D], now time.Time, encoded []byte) ([]X, error) {
	if err := t.definition.prepareStart(value); err != nil {
		return nil, err
	}
	return t.run(value, now, func() error {
		rest, err := t.definition.decodeSnapshot(encoded, &t.frame.Data, t.settings, now)
		if err == nil {
			err = t.upgradeAndCheck(rest)
		}
		if err != nil {
			t.frame.Raised.Reset()
			return t.definition.wrapSnapshotError(err)
		}
		if len(rest.pending) > 0 {
			t.fireOverdueTimers()
		}
		for _, p := range rest.pending {
			t.frame.Event = p.fields
			_ = t.handleEvent(p.event, 0) // as with any post, no caller receives a refusal
		}
		return nil
	})
}

func (t *Transaction[S, E, F, D, X]) upgradeAndCheck(rest restoration[E, F]) error {
	if err := catchStepError(func() { t.upgrade(rest) }); err != nil {
		return err
	}
	return t.definition.checkInvariants(&t.frame.Data)
}

func (t *Transaction[S, E, F, D, X]) upgrade(rest restoration[E, F]) {
	for _, timer := range rest.newTimers {
		t.layout.Timers[t.definition.Chart.Events[timer].Slot] = t.emitTimerStart(E(timer))
	}
	// The tasks that the snapshot has are hidden from ResumeTasks, since their owner may still be running them.
	taskIDs := slices.Clone(t.layout.Tasks)
	clear(t.layout.Tasks)
	for _, task := range rest.newTasks {
		t.layout.Tasks[task] = taskIDs[task]
	}
	t.engine.ResumeTasks()
	copy(t.layout.Tasks, taskIDs)
	t.definition.enterNewRegions(t.engine, t.engine, t.frame, rest.newRegions)
}
