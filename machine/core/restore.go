package core

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ordain-go/ordain/machine"
)

// A restoration is what remains to be done after a snapshot has been decoded.
type restoration[E Index, F any] struct {
	// These are in the spec and not in the snapshot.
	newRegions []int // slots
	newTimers  []int // events
	newTasks   []int

	// storedTaskIDs has the tasks that were running, whether or not the spec still has them.
	storedTaskIDs []machine.TaskID
	pending       []pendingEvent[E, F]
	// isRelative is set if the snapshot had remaining durations, so that the data depends on the time.
	isRelative bool
}

// decodeSnapshot loads encoded over *data, which has the defaults and the params
// that options set. After an error, *data is partly written.
func (d *Definition[S, E, F, D]) decodeSnapshot(encoded []byte, data *D, settings *Settings[D], now time.Time) (r restoration[E, F], err error) {
	s, err := parseSnapshot(encoded, d.Chart.Name)
	if err != nil {
		return r, err
	}
	layout := d.GetLayout(data)
	if r.newRegions, err = d.Chart.LoadConfiguration(layout.Slots, s.State, s.States, s.History); err != nil {
		return r, err
	}
	if err := s.loadParams(d.BindParams(data), settings); err != nil {
		return r, err
	}
	if settings.isDurable {
		settings.lastTaskID = s.LastTaskID
		if err := settings.loadDurations(d.Chart, s.Durations); err != nil {
			return r, err
		}
	}
	if err := decodeValues("var", d.BindVars(data), s.Vars); err != nil {
		return r, err
	}
	if r.newTimers, err = s.loadTimers(d.Chart, layout, now); err != nil {
		return r, err
	}
	r.newTasks, r.isRelative = s.loadTasks(d.Chart, layout), s.Version == 1 && len(s.Timers) > 0
	r.storedTaskIDs = slices.DeleteFunc(slices.Sorted(maps.Values(s.Tasks)), func(id machine.TaskID) bool { return id == 0 })
	if err := d.decodeTaskArguments(data, s.TaskArguments); err != nil {
		return r, err
	}
	if r.pending, err = d.decodePending(s.Pending); err != nil {
		return r, err
	}
	if r.newRegions == nil && !d.IsStable(data) {
		return r, fmt.Errorf("state %s is not stable with these values: an `always` transition is enabled", s.State)
	}
	return r, nil
}

func parseSnapshot(encoded []byte, machineName string) (s snapshot, err error) {
	// Another version may have another shape, so the version is checked before err.
	err = json.Unmarshal(bytes.TrimPrefix(encoded, []byte("\ufeff")), &s)
	switch {
	case s.Version < 0 || s.Version > snapshotVersion:
		return s, fmt.Errorf(`snapshot field "version" is %d, expected 1 to %d`, s.Version, snapshotVersion)
	case err != nil:
		return s, err
	case s.Version == 0:
		return s, errors.New(`snapshot field "version" is missing`)
	case s.Machine != machineName:
		return s, fmt.Errorf(`snapshot field "machine" is %.80q, expected %q`, s.Machine, machineName)
	case s.Params == nil || s.Vars == nil || s.Timers == nil:
		return s, errors.New(`snapshot field "params", "vars" or "timers" is missing`)
	}
	return s, nil
}

func (s *snapshot) loadParams[D any](params []Binding, settings *Settings[D]) error {
	for _, param := range params {
		isSet := settings.isParamSet(param.name)
		stored, isStored := findRenamed(s.Params, param.name, param.formerNames)
		isRedacted := slices.ContainsFunc(s.Redacted, func(name string) bool {
			return name == param.name || slices.Contains(param.formerNames, name)
		})
		// A later snapshot could not record a value that is neither persistent nor set by an option.
		if isRedacted || isStored && !settings.isStored(&param) {
			if !isSet {
				return fmt.Errorf("param %s was set when the snapshot was taken, and its value is not persistent; pass its option again", param.name)
			}
			continue
		}
		if !isStored {
			continue
		}
		var option jsontext.Value
		if isSet {
			option, _ = param.encode() // a value that cannot be encoded differs from the stored one
		}
		if err := param.decode(stored); err != nil {
			return fmt.Errorf("param %s: %w", param.name, err)
		}
		if !isSet {
			continue
		}
		if loaded, _ := param.encode(); !bytes.Equal(option, loaded) {
			if param.opaque != nil {
				return fmt.Errorf("param %s has one value in the snapshot, but an option sets another", param.name)
			}
			return fmt.Errorf("param %s is %s in the snapshot, but an option sets it to %s", param.name, loaded, option)
		}
	}
	if detail := describeFirstInvalid(params); detail != "" {
		return errors.New("param " + detail)
	}
	return nil
}

// decodeValues sets each binding that has a stored value. The others keep theirs.
func decodeValues(kind string, bindings []Binding, values jsonValues) error {
	for _, b := range bindings {
		if stored, found := findRenamed(values, b.name, b.formerNames); found {
			if err := b.decode(stored); err != nil {
				return fmt.Errorf("%s %s: %w", kind, b.name, err)
			}
		}
	}
	return nil
}

func (s *snapshot) loadTimers[S Index](chart *Chart, layout Layout[S], now time.Time) (newTimers []int, err error) {
	for index, event := range chart.Events {
		if !chart.isAnyActive(layout.Slots, event.States) {
			continue
		}
		switch text, found := findRenamed(s.Timers, event.Name, event.FormerNames); {
		case !found:
			newTimers = append(newTimers, index)
		case text != timerFired:
			deadline, err := s.parseDeadline(text, now)
			if err != nil {
				return nil, fmt.Errorf("timer %s: %w", event.Name, err)
			}
			layout.Timers[event.Slot] = NewTimer(index, deadline)
		}
	}
	return newTimers, nil
}

func (s *snapshot) parseDeadline(text string, now time.Time) (time.Time, error) {
	if s.Version == 1 {
		remaining, err := time.ParseDuration(text)
		return now.Add(remaining), err
	}
	return time.Parse(time.RFC3339Nano, text)
}

func (s *snapshot) loadTasks[S Index](chart *Chart, layout Layout[S]) (newTasks []int) {
	for index, task := range chart.Tasks {
		lastID := &layout.Tasks[len(chart.Tasks)]
		*lastID = max(*lastID, s.LastTaskID)
		if !chart.isAnyActive(layout.Slots, task.States) {
			continue
		}
		if id, found := s.Tasks[task.Name]; found {
			layout.Tasks[index], *lastID = id, max(*lastID, id)
		} else {
			IssueTaskID(layout.Tasks, index)
			newTasks = append(newTasks, index)
		}
	}
	return newTasks
}

func (d *Definition[S, E, F, D]) decodePending(stored []storedEvent) ([]pendingEvent[E, F], error) {
	pending := make([]pendingEvent[E, F], len(stored))
	for i, entry := range stored {
		index := slices.IndexFunc(d.Chart.Events, func(e Event) bool { return e.Name == entry.Event && e.Kind <= Fact })
		if index < 0 {
			return nil, fmt.Errorf("the event %.80q is pending, and the spec has no such event to post", entry.Event)
		}
		pending[i].event = E(index)
		fields := d.BindFields(&pending[i].fields, E(index))
		for _, field := range fields {
			if entry.With[field.name] == nil {
				return nil, fmt.Errorf("pending event %s lacks the field %s", entry.Event, field.name)
			}
		}
		if err := decodeValues("pending event "+entry.Event+": field", fields, entry.With); err != nil {
			return nil, err
		}
	}
	return pending, nil
}

// enterNewRegions enters the regions that the snapshot lacked, and runs to a stable state.
func (d *Definition[S, E, F, D]) enterNewRegions(engine Engine[E, F], stepper Stepper[F], frame *Frame[F, D], slots []int) {
	for _, slot := range slots {
		engine.EnterRegion(slot)
	}
	if slots != nil {
		d.finishStep(stepper, frame)
	}
}

// checkInvariants refuses restored data for which an `always` property is false.
func (d *Definition[S, E, F, D]) checkInvariants(data *D) error {
	if title := d.FindViolation(data); title != "" {
		return fmt.Errorf("the property %q is false in the restored state", title)
	}
	return nil
}

// listRunning returns the names of the running timers and tasks, for a restored start line.
func (c *Chart) listRunning(timers []Timer, taskIDs []machine.TaskID) (timerNames, taskNames []string) {
	for index, event := range c.Events {
		if event.Kind == Timeout && timers[event.Slot].IsRunning(index) {
			timerNames = append(timerNames, event.Name)
		}
	}
	for index, task := range c.Tasks {
		if taskIDs[index] != 0 {
			taskNames = append(taskNames, task.Name)
		}
	}
	return timerNames, taskNames
}
