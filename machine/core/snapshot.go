package core

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"time"

	"github.com/ordain-go/ordain/machine"
)

const snapshotVersion = 2

// timerFired stands for the deadline of a timer that has fired.
const timerFired = "fired"

type jsonValues = map[string]jsontext.Value

// A snapshot is the stored form of a stable machine.
type snapshot struct {
	Version int                 `json:"version"`
	Machine string              `json:"machine"`
	State   string              `json:"state"`
	States  []string            `json:"states,omitempty"`
	History map[string][]string `json:"history,omitempty"`
	Params  jsonValues          `json:"params"`
	// Redacted names the opaque params that an option set and that are not persistent.
	Redacted []string   `json:"redacted,omitempty"`
	Vars     jsonValues `json:"vars"`
	// Timers has the deadline of each timer of the active states. Version 1 has the remaining duration.
	Timers map[string]string `json:"timers"`
	// Tasks has the ID of each task of the active states, or 0 if it has finished.
	Tasks      map[string]machine.TaskID `json:"tasks,omitempty"`
	LastTaskID machine.TaskID            `json:"last-task-id,omitzero"`
	// TaskArguments has, for each running task, the arguments that depend on a var or a state.
	TaskArguments map[string]jsonValues `json:"task-args,omitempty"`
	Pending       []storedEvent         `json:"pending,omitempty"`
	// Durations has the timer options of a durable instance.
	Durations map[string]string `json:"durations,omitempty"`
}

type storedEvent struct {
	Event string     `json:"event"`
	With  jsonValues `json:"with,omitempty"`
}

// A pendingEvent has been posted and not yet handled.
type pendingEvent[E Index, F any] struct {
	event  E
	fields F
}

func (d *Definition[S, E, F, D]) wrapSnapshotError(err error) error {
	return fmt.Errorf("%s: %w: %w", d.Chart.Name, machine.ErrSnapshot, err)
}

func (d *Definition[S, E, F, D]) encodeSnapshot(data *D, settings *Settings[D], pending []pendingEvent[E, F]) ([]byte, error) {
	encoded, err := d.buildSnapshot(data, settings, pending)
	if err != nil {
		return nil, d.wrapSnapshotError(err)
	}
	return encoded, nil
}

func (d *Definition[S, E, F, D]) buildSnapshot(data *D, settings *Settings[D], pending []pendingEvent[E, F]) ([]byte, error) {
	layout := d.GetLayout(data)
	s := snapshot{Version: snapshotVersion, Machine: d.Chart.Name, History: d.Chart.FormatHistory(layout.Slots)}
	s.State, s.States = d.Chart.FormatState(layout.Slots)
	s.storeTimersAndTasks(d.Chart, layout)
	s.LastTaskID = max(s.LastTaskID, settings.lastTaskID)
	if settings.isDurable {
		s.Durations = settings.formatDurations(d.Chart)
	}

	var storedParams []Binding
	for _, param := range d.BindParams(data) {
		if settings.isStored(&param) {
			storedParams = append(storedParams, param)
		} else if settings.isParamSet(param.name) {
			s.Redacted = append(s.Redacted, param.name)
		}
	}
	var err error
	if s.Params, err = encodeValues("param", storedParams); err != nil {
		return nil, err
	}
	if s.Vars, err = encodeValues("var", d.BindVars(data)); err != nil {
		return nil, err
	}
	if s.TaskArguments, err = d.encodeTaskArguments(data); err != nil {
		return nil, err
	}
	for _, p := range pending {
		stored, fields := storedEvent{Event: d.Chart.Events[p.event].Name}, d.BindFields(&p.fields, p.event)
		if describeFirstInvalid(fields) != "" {
			continue // it would be refused in any state
		}
		if stored.With, err = encodeValues("pending event "+stored.Event+": field", fields); err != nil {
			return nil, err
		}
		s.Pending = append(s.Pending, stored)
	}
	return json.Marshal(s, json.Deterministic(true))
}

func (s *snapshot) storeTimersAndTasks[S Index](chart *Chart, layout Layout[S]) {
	s.Timers, s.Tasks = map[string]string{}, map[string]machine.TaskID{}
	for index, event := range chart.Events {
		if !chart.isAnyActive(layout.Slots, event.States) {
			continue
		}
		s.Timers[event.Name] = timerFired
		if timer := layout.Timers[event.Slot]; timer.IsRunning(index) {
			s.Timers[event.Name] = timer.deadline.UTC().Format(time.RFC3339Nano)
		}
	}
	for index, task := range chart.Tasks {
		if s.LastTaskID = layout.Tasks[len(chart.Tasks)]; chart.isAnyActive(layout.Slots, task.States) {
			s.Tasks[task.Name] = layout.Tasks[index]
		}
	}
}

func encodeValues(kind string, bindings []Binding) (values jsonValues, err error) {
	values = make(jsonValues, len(bindings))
	for _, b := range bindings {
		if values[b.name], err = b.encode(); err != nil {
			return nil, fmt.Errorf("%s %s: %w", kind, b.name, err)
		}
	}
	return values, nil
}
