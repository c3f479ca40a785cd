package core

import "maps"

// A SavedArgument is the value with which a running task was started. A restart
// passes it again, whatever has happened to the vars that it was computed from.
type SavedArgument[T any] struct {
	Value T
	IsSet bool
}

// Set saves value.
func (a *SavedArgument[T]) Set(value T) { a.Value, a.IsSet = value, true }

// Clear releases the value, as its task ends.
func (a *SavedArgument[T]) Clear() { *a = SavedArgument[T]{} }

// An ArgumentBinding lets a driver read and write a [SavedArgument].
type ArgumentBinding struct {
	Task    int
	IsSet   *bool
	Binding Binding
}

func (d *Definition[S, E, F, D]) encodeTaskArguments(data *D) (map[string]jsonValues, error) {
	stored := map[string]jsonValues{}
	for _, argument := range d.listTaskArguments(data) {
		if !*argument.IsSet {
			continue
		}
		task := d.Chart.Tasks[argument.Task].Name
		values, err := encodeValues("task "+task+": argument", []Binding{argument.Binding})
		if err != nil {
			return nil, err
		}
		maps.Copy(values, stored[task])
		stored[task] = values
	}
	return stored, nil
}

// decodeTaskArguments sets the stored arguments of the running tasks. A restart evaluates any others.
func (d *Definition[S, E, F, D]) decodeTaskArguments(data *D, stored map[string]jsonValues) error {
	for _, argument := range d.listTaskArguments(data) {
		task := d.Chart.Tasks[argument.Task].Name
		if d.GetLayout(data).Tasks[argument.Task] == 0 || stored[task][argument.Binding.name] == nil {
			continue
		}
		if err := decodeValues("task "+task+": argument", []Binding{argument.Binding}, stored[task]); err != nil {
			return err
		}
		*argument.IsSet = true
	}
	return nil
}

func (d *Definition[S, E, F, D]) listTaskArguments(data *D) []ArgumentBinding {
	if d.BindTaskArguments == nil {
		return nil
	}
	return d.BindTaskArguments(data)
}
