package replay

import (
	"fmt"
	"reflect"
	"time"
)

// buildOptions returns the options for params and for the script's timers.
func (s Subject) buildOptions(script Script, params map[string]int) (options []any) {
	for name, n := range params {
		options = append(options, callFunction(s.Options[name], n)[0])
	}
	for name, d := range script.FixedDurations {
		options = append(options, callFunction(s.Options[name], d)[0])
	}
	for name, d := range script.ComputedDurations {
		compute := reflect.MakeFunc(reflect.TypeOf(s.TimerFuncs[name]).In(0), func([]reflect.Value) []reflect.Value {
			return []reflect.Value{reflect.ValueOf(d)}
		})
		options = append(options, callFunction(s.TimerFuncs[name], compute.Interface())[0])
	}
	return options
}

// queryInstance fills in what the methods of a Machine or a Core report.
func (s Subject) queryInstance(instance any, o *Outcome) {
	o.In, o.Values = map[string]bool{}, map[string]string{}
	for name, state := range s.States {
		if callMethod(instance, "In", state)[0] == true {
			o.In[name] = true
		}
	}
	for name, getter := range s.Getters {
		o.Values[name] = fmt.Sprint(callMethod(instance, getter.(string))[0])
	}
	o.Leaves, o.Acceptable = formatItems(callMethod(instance, "GetActiveStates")[0]), formatItems(callMethod(instance, "Acceptable")[0])
	if results := callMethod(instance, "GetNextDeadline"); results[1] == true {
		o.NextDeadline = results[0].(time.Time)
	}
	switch instance := instance.(type) {
	case interface{ IsDone() bool }:
		o.Done = instance.IsDone()
	case machineInstance:
		select {
		case <-instance.Done():
			o.Done = true
		default:
		}
	}
}

func formatItems(slice any) (texts []string) {
	for _, item := range reflect.ValueOf(slice).Seq2() {
		texts = append(texts, fmt.Sprint(item))
	}
	return texts
}

func appendInts(args []any, numbers []int) []any {
	for _, n := range numbers {
		args = append(args, n)
	}
	return args
}

func callMethod(receiver any, name string, args ...any) []any {
	return callFunction(reflect.ValueOf(receiver).MethodByName(name).Interface(), args...)
}

// callFunction returns the results of function. An int in args stands for a
// value of any type, as it does in the interpreter.
func callFunction(function any, args ...any) (results []any) {
	f := reflect.ValueOf(function)
	values := make([]reflect.Value, len(args))
	for i, arg := range args {
		values[i] = reflect.ValueOf(arg)
		if n, ok := arg.(int); ok {
			pointer := reflect.New(f.Type().In(i))
			setFromInt(pointer.Interface(), n)
			values[i] = pointer.Elem()
		}
	}
	for _, result := range f.Call(values) {
		results = append(results, result.Interface())
	}
	return results
}

// setFromInt stores n through a pointer to an integer or a bool, and leaves any other type alone.
func setFromInt(pointer any, n int) {
	if target := reflect.ValueOf(pointer).Elem(); target.CanInt() {
		target.SetInt(int64(n))
	} else if target.Kind() == reflect.Bool {
		target.SetBool(n != 0)
	}
}
