package core

import (
	"context"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
)

// A durableProgram is the [durable.Program] of a generated machine.
type durableProgram[S, E Index, F, D any] struct {
	info       durable.ProgramInfo
	definition *Definition[S, E, F, D]
	settings   *Settings[D]
	drivers    sync.Pool
}

// stepKey marks the context of a guard, which runs while its instance is locked.
type stepKey struct{}

func (p *durableProgram[S, E, F, D]) GetInfo() *durable.ProgramInfo { return &p.info }

// withDriver calls run with an idle driver, and converts a panic to an error.
func (p *durableProgram[S, E, F, D]) withDriver(run func(*DurableDriver[S, E, F, D]) error) (err error) {
	driver := p.drivers.Get().(*DurableDriver[S, E, F, D])
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case stepError:
			err = recovered.err
		default:
			err = &machine.PanicError{Machine: p.info.Machine, Value: recovered, Stack: debug.Stack()}
		}
		driver.reset()
		p.drivers.Put(driver)
	}()
	return run(driver)
}

func (p *durableProgram[S, E, F, D]) begin(ctx context.Context, driver *DurableDriver[S, E, F, D], id string, now time.Time) {
	driver.begin(context.WithValue(durable.NewHookContext(ctx, id, ""), stepKey{}, true), id, p.settings, now.Round(0))
}

// withInstance calls run with a driver that has loaded stored, and upgraded it if it is live and of another version.
func (p *durableProgram[S, E, F, D]) withInstance(ctx context.Context, id string, stored durable.InstanceData, now time.Time,
	run func(driver *DurableDriver[S, E, F, D], storedTaskIDs []machine.TaskID) error,
) error {
	if err := p.info.CheckVersion(id, stored.Version); err != nil && !stored.Ended {
		return err
	}
	return p.withDriver(func(driver *DurableDriver[S, E, F, D]) error {
		p.begin(ctx, driver, id, now)
		storedTaskIDs, err := driver.load(stored.Snapshot, stored.Version != p.info.Version && !stored.Ended)
		if err != nil {
			return err
		}
		return run(driver, storedTaskIDs)
	})
}

func (p *durableProgram[S, E, F, D]) Step(ctx context.Context, id string, stored durable.InstanceData, input durable.Input, now time.Time) (change durable.Change, err error) {
	switch {
	case input.IsCreate:
		err = p.withDriver(func(driver *DurableDriver[S, E, F, D]) (err error) {
			p.begin(ctx, driver, id, now)
			if err = driver.create(input.Values); err == nil {
				change, err = driver.buildChange(p.info.Version, nil, 0)
			}
			return err
		})
	case !stored.Ended:
		err = p.withInstance(ctx, id, stored, now, func(driver *DurableDriver[S, E, F, D], storedTaskIDs []machine.TaskID) (err error) {
			if err = driver.advance(input); err == nil {
				change, err = driver.buildChange(p.info.Version, storedTaskIDs, input.TaskID)
			}
			return err
		})
	case input.Event != "" && input.TaskID == 0:
		change.Refusal = &machine.RefusedError{Machine: p.info.Machine, State: stored.State, Event: input.Event, Reason: machine.Ended}
	}
	return change, err
}

func (p *durableProgram[S, E, F, D]) RunAction(ctx context.Context, id, actionID string, action durable.Job) error {
	return p.withDriver(func(driver *DurableDriver[S, E, F, D]) error {
		return driver.runAction(durable.NewHookContext(ctx, id, actionID), StoredAction{action.Name, action.Arguments})
	})
}

func (p *durableProgram[S, E, F, D]) RunTask(ctx context.Context, id, actionID string, stored durable.InstanceData, task durable.Job) (input durable.Input, err error) {
	err = p.withInstance(ctx, id, stored, time.Now(), func(driver *DurableDriver[S, E, F, D], _ []machine.TaskID) (err error) {
		if !driver.isTaskRunning(task.TaskID) {
			return nil
		}
		driver.transaction.engine.ResumeTasks()
		outcome := driver.tasks[task.TaskID](durable.NewHookContext(ctx, id, actionID))
		failed := p.findFailureEvent(outcome.Event)
		if outcome.Event == failed && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if input, err = p.encodeEvent(outcome.Event, &outcome.Fields); err != nil {
			// A result that cannot be stored fails the task, since another attempt would return the same.
			*p.definition.BindFields(&outcome.Fields, failed)[0].opaque.(errorCodec).value = err
			input, err = p.encodeEvent(failed, &outcome.Fields)
		}
		input.TaskID = task.TaskID
		return err
	})
	return input, err
}

// findFailureEvent returns the event that reports an error of the task that has the given outcome.
func (p *durableProgram[S, E, F, D]) findFailureEvent(outcome E) E {
	chart := p.definition.Chart
	name := chart.Tasks[chart.Events[outcome].Slot].Name + "-failed"
	return E(slices.IndexFunc(chart.Events, func(e Event) bool { return e.Name == name }))
}

func (p *durableProgram[S, E, F, D]) encodeEvent(event E, fields *F) (input durable.Input, err error) {
	input.Event = p.definition.Chart.Events[event].Name
	input.Values, err = encodeObject("event "+input.Event+": field", p.definition.BindFields(fields, event))
	return input, err
}
