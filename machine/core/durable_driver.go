package core

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"slices"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
)

// A DurableDriver runs steps on a stored snapshot, and collects what a backend must
// commit. It holds no instance between calls. One goroutine at a time may use it.
type DurableDriver[S, E Index, F, D any] struct {
	transaction Transaction[S, E, F, D, struct{}]
	runAction   func(context.Context, StoredAction) error
	recorder    *recorder
	settings    Settings[D]

	ctx    context.Context
	change durable.Change
	// tasks has the hook call of each task that has been started or resumed.
	tasks map[machine.TaskID]func(context.Context) Outcome[E, F]
}

// Init connects the driver to a generated step function. It must be called first.
func (d *DurableDriver[S, E, F, D]) Init(definition *Definition[S, E, F, D], engine Engine[E, F], frame *Frame[F, D], runAction func(context.Context, StoredAction) error) {
	d.transaction.Init(definition, engine, frame, d.StartTimer)
	d.runAction, d.recorder = runAction, newRecorder(definition.BindVars(&frame.Data))
	d.tasks = map[machine.TaskID]func(context.Context) Outcome[E, F]{}
}

// GetContext returns the context for a guard.
func (d *DurableDriver[S, E, F, D]) GetContext() context.Context { return d.ctx }

// RecordAnswer adds a guard's answer to the running step, and returns it.
func (d *DurableDriver[S, E, F, D]) RecordAnswer(guard string, answer bool) bool {
	d.recorder.addAnswer(guard, answer)
	return answer
}

// AddAction adds an action to the running step.
func (d *DurableDriver[S, E, F, D]) AddAction(name string, arguments ...Binding) {
	encoded, err := encodeObject("action "+name+": argument", arguments)
	if err != nil {
		abortStep(err)
	}
	d.recorder.step.AddAction(name, listFields(arguments))
	d.change.Jobs = append(d.change.Jobs, durable.Job{Name: name, Arguments: encoded})
}

// StartTask adds the start of a task to the running step.
func (d *DurableDriver[S, E, F, D]) StartTask(task int, id machine.TaskID, run func(context.Context) Outcome[E, F]) {
	d.tasks[id] = run
	d.change.Jobs = append(d.change.Jobs, durable.Job{Name: d.transaction.definition.Chart.Tasks[task].Name, TaskID: id})
}

// StartTimer returns the timer with its deadline, as its state is entered.
func (d *DurableDriver[S, E, F, D]) StartTimer(event E) Timer {
	timer, _ := d.transaction.StartTimer(event)
	return timer
}

// begin loads the defaults. shared has the options that apply to every instance.
func (d *DurableDriver[S, E, F, D]) begin(ctx context.Context, id string, shared *Settings[D], now time.Time) {
	d.ctx, d.settings = ctx, Settings[D]{id: id, durationFuncs: shared.durationFuncs, isDurable: true}
	d.transaction.begin(&Value[D]{Data: d.transaction.definition.Initial, settings: &d.settings}, now)
}

// reset drops every reference to the last instance.
func (d *DurableDriver[S, E, F, D]) reset() {
	d.ctx, d.change, d.recorder.step = nil, durable.Change{}, machine.Step{}
	*d.transaction.frame = Frame[F, D]{}
	clear(d.tasks)
}

// recordStep runs step and, unless that refuses its event, adds its trace line.
func (d *DurableDriver[S, E, F, D]) recordStep(line machine.Step, step func() machine.Reason) machine.Reason {
	t := &d.transaction
	line.ID, line.Time = d.settings.id, t.now
	d.recorder.markVarsReported()
	d.recorder.open(line)
	reason := step()
	if reason == "" {
		encoded, _ := d.recorder.close(t.definition.Chart, t.layout).MarshalJSON() // every field of a Step has a JSON form
		d.change.Lines = append(d.change.Lines, encoded)
	}
	return reason
}

func (d *DurableDriver[S, E, F, D]) recordStart(isRestored bool, step func()) {
	line := machine.Step{Restored: isRestored, Params: listFields(d.transaction.definition.BindParams(&d.transaction.frame.Data))}
	_ = d.recordStep(line, func() machine.Reason { step(); return "" })
}

func (d *DurableDriver[S, E, F, D]) recordEvent(event E, taskID machine.TaskID) machine.Reason {
	t := &d.transaction
	line := machine.Step{Event: t.definition.Chart.Events[event].Name, With: listFields(t.definition.BindFields(&t.frame.Event, event))}
	return d.recordStep(line, func() machine.Reason { return t.handleEvent(event, taskID) })
}

// create runs the start step.
func (d *DurableDriver[S, E, F, D]) create(encodedOptions []byte) error {
	t := &d.transaction
	var options storedOptions
	if err := json.Unmarshal(encodedOptions, &options); err != nil {
		return err
	}
	if err := decodeInputs("param", t.definition.BindParams(&t.frame.Data), options.Params); err != nil {
		return err
	}
	if err := d.settings.loadDurations(t.definition.Chart, options.Durations); err != nil {
		return err
	}
	if d.change.Refusal = t.definition.checkParams(&t.frame.Data); d.change.Refusal == nil {
		d.recordStart(false, t.runStartStep)
	}
	return nil
}

// load decodes a snapshot, and returns the IDs of the tasks that were running in it.
func (d *DurableDriver[S, E, F, D]) load(encoded []byte, isUpgrade bool) (taskIDs []machine.TaskID, err error) {
	t := &d.transaction
	rest, err := t.definition.decodeSnapshot(encoded, &t.frame.Data, &d.settings, t.now)
	if err == nil && isUpgrade {
		d.recordStart(true, func() { err = t.upgradeAndCheck(rest) })
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", machine.ErrSnapshot, err)
	}
	return rest.storedTaskIDs, nil
}

// advance fires the overdue timers, and then handles the event of input, if it has one.
func (d *DurableDriver[S, E, F, D]) advance(input durable.Input) error {
	t := &d.transaction
	for timer := range t.iterateOverdueTimers {
		_ = d.recordEvent(timer, 0) // a running timer is never refused
	}
	if input.Event == "" || input.TaskID != 0 && !d.isTaskRunning(input.TaskID) {
		return nil
	}
	chart := t.definition.Chart
	index := slices.IndexFunc(chart.Events, func(e Event) bool {
		return e.Name == input.Event && (e.Kind <= Fact || e.Kind == TaskOutcome)
	})
	if index < 0 {
		return fmt.Errorf("this version of the spec has no event %.80q", input.Event)
	}
	if err := decodeObject("event "+input.Event+": field", t.definition.BindFields(&t.frame.Event, E(index)), input.Values, decodeInputs); err != nil {
		return err
	}
	if reason := d.recordEvent(E(index), input.TaskID); reason != "" {
		d.change.Refusal = t.definition.refuseEvent(chart.GetState(t.layout.Slots), E(index), &t.frame.Event, reason)
	}
	return nil
}

func (d *DurableDriver[S, E, F, D]) isTaskRunning(id machine.TaskID) bool {
	return slices.Contains(d.transaction.layout.Tasks[:len(d.transaction.definition.Chart.Tasks)], id)
}

// buildChange completes the change. storedTaskIDs were running before the steps, and finishedID has delivered its outcome.
func (d *DurableDriver[S, E, F, D]) buildChange(version string, storedTaskIDs []machine.TaskID, finishedID machine.TaskID) (durable.Change, error) {
	t, change := &d.transaction, d.change
	if len(change.Lines) == 0 {
		return change, nil
	}
	chart := t.definition.Chart
	change.Jobs = slices.DeleteFunc(change.Jobs, func(job durable.Job) bool { return job.TaskID != 0 && !d.isTaskRunning(job.TaskID) })
	change.CancelledTasks = slices.DeleteFunc(storedTaskIDs, func(id machine.TaskID) bool { return id == finishedID || d.isTaskRunning(id) })
	data := &change.Data
	data.Version, data.State, data.Ended = version, chart.States[chart.GetState(t.layout.Slots)].Name, chart.isTerminal(int(t.layout.Slots[0]))
	for index := range chart.States {
		if chart.IsActive(t.layout.Slots, index) {
			data.ActiveStates = append(data.ActiveStates, chart.States[index].Name)
		}
	}
	data.Deadline, _ = FindEarliestDeadline(t.layout.Timers)
	var err error
	data.Snapshot, err = t.definition.buildSnapshot(&t.frame.Data, &d.settings, nil)
	return change, err
}
