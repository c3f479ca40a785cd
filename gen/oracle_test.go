package gen

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/gen/internal/replay"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// An oracle is the interpreter with a virtual clock and task IDs. It computes
// the expected outcome of each operation on a Machine or a Core.
type oracle struct {
	sim.NopListener
	oracleState
	t         *rapid.T
	spec      *spec.Spec
	usesCore  bool
	now       time.Duration
	durations map[*spec.Event]time.Duration
	// unfinishedCounts has how many hooks of each task have not returned, cancelled or not.
	unfinishedCounts map[*spec.Task]int

	// These describe the running operation.
	outcome     replay.Outcome
	effects     []string // of a Core
	answers     []replay.Answer
	startsTasks bool
	// isUndetermined is set if the script must end, because two timers are due at once.
	isUndetermined bool
}

// An oracleState is what a Core's failed operation leaves unchanged.
type oracleState struct {
	machine    *sim.Machine
	deadlines  map[*spec.Event]time.Duration // of the running timers
	taskIDs    map[*spec.Task]machine.TaskID // of the runs that can still report an outcome
	lastTaskID machine.TaskID
	// taskArguments has those of each task's latest invocation, which a restart repeats.
	taskArguments map[*spec.Task][]any
}

func (s oracleState) clone() oracleState {
	return oracleState{s.machine.Clone(), maps.Clone(s.deadlines), maps.Clone(s.taskIDs), s.lastTaskID, maps.Clone(s.taskArguments)}
}

// maxDrawnAnswers is how many guard calls of an operation get a random answer. The rest get
// false, which lets the interpreter detect a loop early.
const maxDrawnAnswers = 12

func (o *oracle) isDone() bool { return o.machine.Err() != nil || o.machine.HasEnded() }

func (o *oracle) runStep(input machine.Step) machine.Step {
	input.Guards = nil
	if o.machine.Listener, o.machine.AnswerGuard = o, nil; len(o.answers) < maxDrawnAnswers {
		o.machine.AnswerGuard = o.answerGuard
	}
	step, err := o.machine.Apply(input)
	if err != nil {
		o.t.Fatal(err)
	}
	o.recordStep(step)
	return step
}

func (o *oracle) recordStep(step machine.Step) {
	step.Time = replay.Epoch.Add(o.now)
	o.outcome.Steps, o.outcome.Result = append(o.outcome.Steps, step), string(step.Reason)
	if err := o.machine.Err(); err != nil {
		o.outcome.Result = err.Error()
	}
}

func (o *oracle) answerGuard(guard *spec.Guard) bool {
	answer := replay.Answer{Value: rapid.Bool().Draw(o.t, "answer")}
	var visit func(*spec.Expr)
	visit = func(e *spec.Expr) {
		if e == nil {
			return
		}
		if e.Guard == guard {
			args, _ := o.evaluateArguments(guard.Args, e.Args)
			answer.Calls = append(answer.Calls, replay.FormatCall(guard.Name, args...))
		}
		visit(e.X)
		visit(e.Y)
	}
	for _, rule := range o.spec.Rules {
		visit(rule.If)
	}
	if o.answers = append(o.answers, answer); len(o.answers) == maxDrawnAnswers {
		o.machine.AnswerGuard = nil
	}
	o.outcome.Calls = append(o.outcome.Calls, replay.FormatCall(guard.Name))
	return answer.Value
}

// evaluateArguments returns the traceable arguments, and whether all fit their types.
func (o *oracle) evaluateArguments(decls []*spec.Decl, values []*spec.Expr) (args []any, areValid bool) {
	env := &spec.Env{}
	for _, d := range o.spec.Decls {
		env.Values = append(env.Values, o.machine.GetValue(d))
	}
	areValid = true
	for i, d := range decls {
		switch d.Type.Kind {
		case spec.OpaqueKind:
		case spec.BoolKind:
			args = append(args, o.machine.Holds(values[i]))
		default:
			n, fits := values[i].EvalSum(env).Narrow()
			args, areValid = append(args, d.Type.DecodeValue(n)), areValid && fits && d.Type.AllowsValue(n)
		}
	}
	return args, areValid
}

func (o *oracle) evaluateTaskArguments(task *spec.Task) (args []any, areValid bool) {
	invocations := task.States[slices.IndexFunc(task.States, o.machine.IsActive)].Invocations
	return o.evaluateArguments(task.Args, invocations[slices.IndexFunc(invocations, func(s *spec.Stmt) bool { return s.Task == task })].Values)
}

func (o *oracle) recordEffect(name string, args ...any) {
	if o.usesCore && len(o.effects) < replay.MaxCallCount {
		o.effects = append(o.effects, replay.FormatCall(name, args...))
	}
}

// recordCancellations notices the timers and tasks that have stopped since the last observation.
func (o *oracle) recordCancellations() {
	for timer := range o.deadlines {
		if !o.machine.IsArmed(timer) {
			delete(o.deadlines, timer)
			o.recordEffect("cancel timer", timer.Name)
		}
	}
	for task, id := range o.taskIDs {
		if !o.machine.IsRunning(task) {
			delete(o.taskIDs, task)
			o.recordEffect("cancel task", id)
		}
	}
}

func (o *oracle) OnTimerStart(_ *sim.Machine, timer *spec.Event) {
	o.deadlines[timer] = o.now + o.durations[timer]
	o.recordEffect("start timer", timer.Name, o.deadlines[timer])
}

func (o *oracle) OnTaskStart(_ *sim.Machine, task *spec.Task) {
	o.lastTaskID++
	if args, areValid := o.evaluateTaskArguments(task); areValid {
		o.taskArguments[task] = args
		o.startTask(task, o.lastTaskID)
	}
}

func (o *oracle) startTask(task *spec.Task, id machine.TaskID) {
	args := slices.Clip(o.taskArguments[task])
	o.taskIDs[task], o.startsTasks = id, true
	if o.recordEffect(task.Name, append(args, id)...); !o.usesCore && len(o.outcome.TaskCalls) < replay.MaxCallCount {
		o.outcome.TaskCalls = append(o.outcome.TaskCalls, replay.FormatCall(task.Name, args...))
		o.unfinishedCounts[task]++
	}
}

func (o *oracle) OnObservation(_ *sim.Machine, observation spec.Observation) {
	o.recordCancellations()
	switch observation.Kind {
	case spec.Received:
		event := o.spec.ListTriggers()[observation.Index]
		delete(o.deadlines, event)
		delete(o.taskIDs, event.Task)
	case spec.Called:
		action := o.spec.Actions[observation.Index]
		var args []any
		for _, d := range filterTraceable(action.Args) {
			args = append(args, d.Type.DecodeValue(o.machine.GetValue(d)))
		}
		if o.recordEffect(action.Name, args...); !o.usesCore && len(o.outcome.Calls) < replay.MaxCallCount {
			o.outcome.Calls = append(o.outcome.Calls, replay.FormatCall(action.Name, args...))
		}
	}
}

func filterTraceable(decls []*spec.Decl) []*spec.Decl {
	return slices.DeleteFunc(slices.Clone(decls), func(d *spec.Decl) bool { return d.Type.Kind == spec.OpaqueKind })
}

// listRunningTimers returns them in the order of their deadlines, and then of their declarations.
func (o *oracle) listRunningTimers() []*spec.Event {
	if o.isDone() {
		return nil
	}
	return slices.SortedFunc(maps.Keys(o.deadlines), func(a, b *spec.Event) int {
		return cmp.Or(cmp.Compare(o.deadlines[a], o.deadlines[b]), cmp.Compare(a.Index, b.Index))
	})
}

// listRunningTasks returns them in the order of the states that invoke them.
func (o *oracle) listRunningTasks() (tasks []*spec.Task) {
	for _, state := range o.spec.States {
		for _, invocation := range state.Invocations {
			if o.machine.IsActive(state) && o.machine.IsRunning(invocation.Task) {
				tasks = append(tasks, invocation.Task)
			}
		}
	}
	return tasks
}

// queryState fills in what the methods of the instance should report.
func (o *oracle) queryState(outcome *replay.Outcome) {
	outcome.Done, outcome.In, outcome.Values = o.isDone(), map[string]bool{}, map[string]string{}
	for _, leaf := range o.machine.GetActiveStates() {
		outcome.Leaves = append(outcome.Leaves, leaf.Name)
		for state := leaf; state != o.spec.Root; state = state.Parent {
			outcome.In[state.Name] = true
		}
	}
	for _, d := range filterTraceable(slices.Concat(o.spec.Params, o.spec.Vars)) {
		outcome.Values[d.Name] = d.Type.DecodeValue(o.machine.GetValue(d)).String()
	}
	for _, event := range o.machine.ListAcceptableEvents() {
		if !event.Timer {
			outcome.Acceptable = append(outcome.Acceptable, event.Name)
		}
	}
	if timers := o.listRunningTimers(); len(timers) > 0 {
		outcome.NextDeadline = replay.Epoch.Add(o.deadlines[timers[0]])
	}
	for task := range o.taskIDs {
		if !o.usesCore && !o.isDone() {
			outcome.RunningTasks = append(outcome.RunningTasks, task.Name)
		}
	}
}
