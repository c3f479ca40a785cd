package core

import (
	"errors"
	"time"

	"github.com/ordain-go/ordain/machine"
)

// A Value is an instance with no runtime. A copy of it is an independent instance.
type Value[D any] struct {
	Data D
	// settings is shared by copies and never written. It is nil until Data has its defaults.
	settings *Settings[D]
	started  bool
}

// Detach returns the options and params of a runtime that has not started.
func (r *Runtime[S, E, F, D]) Detach() Value[D] {
	return Value[D]{Data: r.frame.Data, settings: new(r.Settings)}
}

// Attach makes a runtime that is never started show data through its getters.
func (r *Runtime[S, E, F, D]) Attach(data *D) {
	r.Published = *data
	r.word.Store(uint64(r.definition.GetLayout(data).Slots[0])<<flagBits | inactive)
}

// prepareStart checks that value can start, and gives a zero value its defaults.
func (d *Definition[S, E, F, D]) prepareStart(value *Value[D]) error {
	switch {
	case value.settings == nil:
		value.Data, value.settings = d.Initial, &Settings[D]{}
	case value.started:
		return d.refuseStart(d.getState(&value.Data), machine.AlreadyStarted)
	case value.settings.observers != nil:
		return d.wrapStepError(errors.New("WithObserver applies to a Machine; a Core reports its steps through its effects"))
	}
	return nil
}

// IsDone reports whether value is in a top-level final state.
func (d *Definition[S, E, F, D]) IsDone(value *Value[D]) bool {
	return value.started && d.Chart.isTerminal(int(d.GetLayout(&value.Data).Slots[0]))
}

// IsAcceptable reports whether value could accept the event now.
func (d *Definition[S, E, F, D]) IsAcceptable(value *Value[D], event E) bool {
	return value.started && d.Accepts(&value.Data, event)
}

// ListAcceptable returns the events that value could accept now.
func (d *Definition[S, E, F, D]) ListAcceptable(value *Value[D]) []E {
	if !value.started {
		return nil
	}
	return d.listAcceptable(&value.Data)
}

// Snapshot returns value as JSON, in the format of [Runtime.Snapshot].
func (d *Definition[S, E, F, D]) Snapshot(value *Value[D]) ([]byte, error) {
	if !value.started {
		return nil, d.wrapSnapshotError(machine.NotStarted)
	}
	return d.encodeSnapshot(&value.Data, value.settings, nil)
}

// Unmarshal loads a snapshot that needs neither the time nor a step. Value keeps its options.
func (d *Definition[S, E, F, D]) Unmarshal(value *Value[D], encoded []byte) error {
	loaded := Value[D]{Data: d.Initial, settings: value.settings}
	if value.settings != nil {
		copyValues(d.BindParams(&loaded.Data), d.BindParams(&value.Data), value.settings.isParamSet)
	}
	if err := d.prepareStart(&loaded); err != nil {
		return err
	}
	rest, err := d.decodeSnapshot(encoded, &loaded.Data, loaded.settings, time.Time{})
	switch {
	case err != nil:
	case rest.isRelative || len(rest.newRegions)+len(rest.newTimers)+len(rest.newTasks)+len(rest.pending) > 0:
		err = errors.New("it has pending events or needs an upgrade, which has effects; load it with Restore")
	default:
		err = d.checkInvariants(&loaded.Data)
	}
	if err != nil {
		return d.wrapSnapshotError(err)
	}
	loaded.started = true
	*value = loaded
	return nil
}

// copyValues copies each selected binding of sources to the same index of targets.
func copyValues(targets, sources []Binding, isSelected func(name string) bool) {
	for i, source := range sources {
		switch {
		case !isSelected(source.name):
		case source.flag != nil:
			*targets[i].flag = *source.flag
		case source.number != nil:
			*targets[i].number = *source.number
		default:
			targets[i].opaque.copyFrom(source.opaque)
		}
	}
}
