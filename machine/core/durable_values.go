package core

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strconv"
	"time"
)

// storedOptions has the options of one durable instance.
type storedOptions struct {
	Params    jsonValues        `json:"params,omitempty"`
	Durations map[string]string `json:"durations,omitempty"`
}

// A StoredAction is an action that a durable step has committed.
type StoredAction struct {
	Name      string
	arguments jsontext.Value
}

// Run sets the arguments to their stored values, and calls hook.
func (a StoredAction) Run(hook func() error, arguments ...Binding) error {
	if err := decodeObject("action "+a.Name+": argument", arguments, a.arguments, decodeValues); err != nil {
		return err
	}
	return hook()
}

// Refuse returns the error for an action that an earlier version of the spec emitted, and this one lacks.
func (a StoredAction) Refuse() error {
	return fmt.Errorf("this version of the spec has no action %.80q; declare it until its pending calls have run", a.Name)
}

// encodeObject returns the values as a JSON object, or nil if there are none.
func encodeObject(kind string, bindings []Binding) (jsontext.Value, error) {
	if len(bindings) == 0 {
		return nil, nil
	}
	values, err := encodeValues(kind, bindings)
	if err != nil {
		return nil, err
	}
	return json.Marshal(values, json.Deterministic(true))
}

// decodeObject reverses encodeObject. Each binding must have a value.
func decodeObject(kind string, bindings []Binding, encoded jsontext.Value, decode func(string, []Binding, jsonValues) error) error {
	var values jsonValues
	if len(encoded) > 0 {
		if err := json.Unmarshal(encoded, &values); err != nil {
			return err
		}
	}
	for _, b := range bindings {
		if values[b.name] == nil {
			return fmt.Errorf("%s %s has no value, because another version of the spec wrote the call", kind, b.name)
		}
	}
	return decode(kind, bindings, values)
}

// decodeInputs is decodeValues, but keeps a number that is outside its type, for the step to refuse.
func decodeInputs(kind string, bindings []Binding, values jsonValues) error {
	for i, b := range bindings {
		if number, err := strconv.Atoi(string(values[b.name])); err == nil && b.number != nil {
			*b.number = number
		} else if err := decodeValues(kind, bindings[i:i+1], values); err != nil {
			return err
		}
	}
	return nil
}

func (s *Settings[D]) formatDurations(chart *Chart) map[string]string {
	if len(s.durations) == 0 {
		return nil
	}
	texts := make(map[string]string, len(s.durations))
	for timer, duration := range s.durations {
		texts[chart.Events[timer].Name] = duration.String()
	}
	return texts
}

func (s *Settings[D]) loadDurations(chart *Chart, texts map[string]string) error {
	if len(texts) == 0 {
		return nil
	}
	s.durations = map[int]time.Duration{}
	for timer, event := range chart.Events {
		if text, found := findRenamed(texts, event.Name, event.FormerNames); found && event.Kind == Timeout {
			var err error
			if s.durations[timer], err = time.ParseDuration(text); err != nil {
				return fmt.Errorf("timer %s: %w", event.Name, err)
			}
		}
	}
	return nil
}
