package core

import (
	"context"
	"errors"
	"math"
	"time"
	"weak"

	"github.com/ordain-go/ordain/machine"
)

// Inspect describes the instance as other goroutines see it. It never waits for a step.
func (r *Runtime[S, E, F, D]) Inspect() machine.Inspection {
	r.mu.Lock()
	summary, data := r.summarizeLocked(), r.Published
	r.mu.Unlock()
	return r.definition.buildInspection(summary, listFields(r.definition.BindParams(&data)), &data)
}

func (r *Runtime[S, E, F, D]) summarizeLocked() machine.Summary {
	summary := machine.Summary{Machine: r.definition.Chart.Name, ID: r.id, QueueLength: len(r.queue.getItems())}
	if r.extension != nil {
		summary.QueueLength += len(r.extension.earlyPosts)
	}
	switch {
	case r.ended:
		summary.Status, summary.Error = getEndStatus(r.err), summarizeFailure(r.getFailureLocked())
	case r.stopping:
		summary.Status = machine.StatusStopping
	case r.started:
		summary.Status = machine.StatusRunning
	default:
		summary.Status = machine.StatusNew
	}
	if hookID(r.word.Load()>>hookShift) != noHook {
		r.watchDispatchLocked()
		summary.Hook, _ = r.getRunningHook()
	}
	var slots []S
	if r.started {
		slots = r.getPublishedLocked().Slots
	}
	if r.observation == nil {
		r.definition.Chart.describeLeaves(&summary, slots, func(int) time.Time { return time.Time{} })
		return summary
	}
	view := r.observation.view
	view.mu.Lock()
	defer view.mu.Unlock()
	view.addHistoryLocked(&summary, slots)
	return summary
}

// summarizeFailure returns the text of err without the value of a panic, or "" for nil.
func summarizeFailure(err error) string {
	if err == nil {
		return ""
	}
	if _, isPanic := errors.AsType[*machine.PanicError](err); isPanic {
		return "panic in a hook, task or observer"
	}
	return err.Error()
}

// describeLeaves sets the State and Leaves of summary, unless slots is nil.
func (c *Chart) describeLeaves[S Index](summary *machine.Summary, slots []S, getSince func(slot int) time.Time) {
	if slots == nil {
		return
	}
	summary.State = c.States[c.GetState(slots)].Name
	for _, leaf := range c.ListLeaves(slots) {
		state := &c.States[leaf]
		summary.Leaves = append(summary.Leaves, machine.Leaf{Name: state.Name, Since: getSince(state.Slot)})
	}
}

func (d *Definition[S, E, F, D]) buildInspection(summary machine.Summary, params machine.Fields, data *D) machine.Inspection {
	inspection := machine.Inspection{Summary: summary, Params: params, Vars: listFields(d.BindVars(data))}
	if summary.Status.HasEnded() {
		return inspection
	}
	layout := d.GetLayout(data)
	_, inspection.Tasks = d.Chart.listRunning(layout.Timers, layout.Tasks)
	for _, timer := range layout.Timers {
		if timer.eventNumber != 0 {
			inspection.Timers = append(inspection.Timers, machine.RunningTimer{Name: d.Chart.Events[timer.getEvent()].Name, Deadline: timer.deadline.UTC()})
		}
	}
	return inspection
}

// An instanceView implements [machine.Instance]. It reads the runtime until the end, and then the journal.
type instanceView[S, E Index, F, D any] struct {
	journal
	definition *Definition[S, E, F, D]
	id         string
	runtime    weak.Pointer[Runtime[S, E, F, D]]
}

// Summarize implements [machine.Instance].
func (v *instanceView[S, E, F, D]) Summarize() machine.Summary {
	r := v.getLiveRuntime()
	if r == nil {
		summary, _ := v.readJournal()
		return summary
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.summarizeLocked()
}

// Inspect implements [machine.Instance].
func (v *instanceView[S, E, F, D]) Inspect() machine.Inspection {
	if r := v.getLiveRuntime(); r != nil {
		return r.Inspect()
	}
	summary, data := v.readJournal()
	return v.definition.buildInspection(summary, v.params, data)
}

func (v *instanceView[S, E, F, D]) getLiveRuntime() *Runtime[S, E, F, D] {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.status != "" {
		return nil
	}
	return v.runtime.Value()
}

// readJournal describes an instance that has ended or been garbage collected.
func (v *instanceView[S, E, F, D]) readJournal() (machine.Summary, *D) {
	data := new(D)
	state := v.definition.bindState(data)
	v.mu.Lock()
	defer v.mu.Unlock()
	summary := machine.Summary{Machine: v.definition.Chart.Name, ID: v.id, Status: machine.StatusDropped}
	if state.storeVector(v.vector); v.stepCount == 0 {
		state.Slots = nil
	}
	v.addHistoryLocked(&summary, state.Slots)
	return summary, data
}

// addHistoryLocked adds the leaves in slots, and what only the journal knows.
func (v *instanceView[S, E, F, D]) addHistoryLocked(summary *machine.Summary, slots []S) {
	if summary.StepCount = v.stepCount; v.stepCount > 0 {
		summary.StartTime = v.getTime(v.startTime)
	}
	if v.status != "" {
		summary.Status, summary.Error, summary.EndTime = v.status, v.endError, v.getTime(v.endTime)
	}
	v.definition.Chart.describeLeaves(summary, slots, func(slot int) time.Time {
		switch {
		case v.stepCount > 0 && v.vector[slot] == int(slots[slot]):
			return v.getTime(v.slotTimes[slot])
		case summary.Hook != nil: // the running step has entered the leaf
			return summary.Hook.Since
		}
		return v.getTime(v.readClock())
	})
}

// recordEnd closes the journal.
func (v *instanceView[S, E, F, D]) recordEnd(status machine.Status, err error) machine.End {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.status, v.endTime = status, v.readClock(); status == machine.StatusFailed {
		v.endError = summarizeFailure(err)
	}
	v.segmentLength = math.MaxInt // a refusal after the end must not discard a segment
	end := machine.End{Machine: v.definition.Chart.Name, ID: v.id, Status: status, Err: err, Time: v.epoch.Add(v.endTime)}
	if v.stepCount > 0 {
		slots := make([]S, len(v.slotTimes))
		for slot := range slots {
			slots[slot] = S(v.vector[slot])
		}
		end.State, end.States = v.definition.Chart.FormatState(slots)
	}
	return end
}

// reportDrop runs after the runtime has been garbage collected.
func (v *instanceView[S, E, F, D]) reportDrop(onEnd []func(context.Context, machine.End)) {
	end := v.recordEnd(machine.StatusDropped, nil)
	for _, call := range onEnd {
		call(context.Background(), end)
	}
}
