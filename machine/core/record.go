package core

import "github.com/ordain-go/ordain/machine"

// A recorder builds a Step.
type recorder struct {
	step       machine.Step
	vars       []Binding
	lastValues []machine.Value // of vars, as last reported
}

func newRecorder(vars []Binding) *recorder {
	r := &recorder{vars: removeOpaque(vars)}
	r.lastValues = make([]machine.Value, len(r.vars))
	r.markVarsReported()
	return r
}

// markVarsReported has the next step list only the vars that change from now on.
func (r *recorder) markVarsReported() {
	for i := range r.vars {
		r.lastValues[i] = r.vars[i].getValue()
	}
}

func (r *recorder) open(step machine.Step) { r.step = step }

func (r *recorder) addAction(hook *Hook, arguments []int) {
	r.step.AddAction(hook.Name, hook.listArguments(arguments))
}

func (r *recorder) addAnswer(guard string, answer bool) {
	r.step.Guards = append(r.step.Guards, machine.Answer{Guard: guard, Value: answer})
}

func (r *recorder) close[S Index](chart *Chart, layout Layout[S]) machine.Step {
	step := &r.step
	step.State, step.States = chart.FormatState(layout.Slots)
	for i := range r.vars {
		binding := &r.vars[i]
		if value := binding.getValue(); step.Restored || value != r.lastValues[i] {
			r.lastValues[i] = value
			step.Vars = append(step.Vars, machine.Field{Name: binding.name, Value: value})
		}
	}
	if step.Restored {
		step.Armed, step.Tasks = chart.listRunning(layout.Timers, layout.Tasks)
		step.History = chart.FormatHistory(layout.Slots)
	}
	return *step
}

// describeEvent returns the Event and With of a step.
func (d *Definition[S, E, F, D]) describeEvent(event E, fields *F) (name string, with machine.Fields) {
	return d.Chart.Events[event].Name, listFields(d.BindFields(fields, event))
}
