package gen

import (
	"maps"
	"math"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/gen/internal/replay"
	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// scriptOptions say what kind of script to draw.
type scriptOptions struct {
	usesCore bool
	// usesExtremes allows values of type int that are near the limits of that type.
	usesExtremes bool
	// allowsLoop allows one step that loops, which takes a compiled machine a million microsteps to detect.
	allowsLoop bool
}

// A scriptGenerator draws the operations of one script.
type scriptGenerator struct {
	*oracle
	options scriptOptions
}

func generateScript(s *spec.Spec, options scriptOptions) *rapid.Generator[replay.Script] {
	return rapid.Custom(func(t *rapid.T) replay.Script {
		g := &scriptGenerator{&oracle{t: t, spec: s, usesCore: options.usesCore, unfinishedCounts: map[*spec.Task]int{}}, options}
		g.oracleState = oracleState{machine: sim.New(s), deadlines: map[*spec.Event]time.Duration{}, taskIDs: map[*spec.Task]machine.TaskID{}, taskArguments: map[*spec.Task][]any{}}
		params := g.drawExtremes(s.Params, spectest.GenerateParams(s).Draw(t, "params"))
		script := g.drawConfiguration(params)
		drawNext := func() replay.Operation {
			g.runStep(machine.Step{Params: params})
			return replay.Operation{Kind: replay.Start}
		}
		for remaining := 40; remaining > 0 && !g.isUndetermined; remaining-- {
			op, isUsable := g.completeOperation(drawNext)
			if !isUsable {
				break
			}
			// A few operations after the end show how a finished machine answers.
			if script.Operations, drawNext = append(script.Operations, op), g.drawOperation; g.isDone() {
				remaining = min(remaining, 4)
			}
		}
		return script
	})
}

// drawPercent is almost uniform, whereas rapid's integers are biased towards their bounds.
func (g *scriptGenerator) drawPercent() (percent int) {
	for range 10 {
		if percent *= 2; rapid.Bool().Draw(g.t, "bit") {
			percent++
		}
	}
	return percent * 100 >> 10
}

func (g *scriptGenerator) drawExtremes(decls []*spec.Decl, fields machine.Fields) machine.Fields {
	for i, field := range fields {
		isInt := func(d *spec.Decl) bool { return d.Name == field.Name && d.Type.Kind == spec.IntKind }
		if g.options.usesExtremes && slices.ContainsFunc(decls, isInt) && g.drawPercent() < 40 {
			extremes := []int{math.MaxInt, math.MinInt, math.MaxInt - 1, math.MinInt + 1, math.MaxInt/2 + 1}
			fields[i] = decls[slices.IndexFunc(decls, isInt)].BuildField(extremes[g.drawPercent()%len(extremes)])
		}
	}
	return fields
}

func (g *scriptGenerator) drawConfiguration(params machine.Fields) replay.Script {
	script := replay.Script{
		UsesCore: g.usesCore, Params: map[string]int{}, FixedDurations: map[string]time.Duration{}, ComputedDurations: map[string]time.Duration{},
	}
	for _, d := range g.spec.Params {
		if value, isGiven := params.Get(d.Name); isGiven {
			script.Params[d.Name], _ = d.Type.EncodeValue(value)
		}
	}
	g.durations = map[*spec.Event]time.Duration{}
	for i, timer := range g.spec.Timers {
		d := time.Duration(1009+614*i) * time.Millisecond
		switch g.drawPercent() % 3 {
		case 0:
			script.FixedDurations[timer.Name] = d
		case 1:
			script.ComputedDurations[timer.Name] = d
		default:
			d = timer.Duration
		}
		g.durations[timer] = d
	}
	return script
}

// completeOperation draws an operation, and adds its answers and its expected outcome.
func (g *scriptGenerator) completeOperation(draw func() replay.Operation) (op replay.Operation, isUsable bool) {
	g.outcome, g.effects, g.answers, g.startsTasks = replay.Outcome{}, nil, nil, false
	before := g.clone()
	op = draw()
	op.Answers, op.Expected = g.answers, g.outcome
	if slices.ContainsFunc(g.outcome.Steps, isLoopStep) {
		// A Machine would start a goroutine in each iteration.
		if !g.options.allowsLoop || g.startsTasks && !g.usesCore {
			return op, false
		}
		g.isUndetermined = true
	} else if len(g.answers) == maxDrawnAnswers {
		return op, false
	}
	switch {
	case !g.usesCore && op.Kind != replay.Start && op.Kind != replay.Fire:
		op.Expected.Result = ""
	case g.usesCore && op.Expected.Result != "":
		g.oracleState, g.effects = before, nil
		g.isUndetermined = g.isUndetermined || op.Kind == replay.Start
	}
	if g.usesCore {
		op.Expected.Steps, op.Expected.Calls = nil, append(op.Expected.Calls, g.effects...)
	}
	if g.machine.GetState() != nil {
		g.queryState(&op.Expected)
	}
	op.Expected.Normalize()
	return op, true
}

func isLoopStep(step machine.Step) bool { return step.Error == machine.ErrLoop.Error() }

func (g *scriptGenerator) drawOperation() replay.Operation {
	percent := g.drawPercent()
	if percent < 10 && g.canRestore() {
		return g.restoreInstance()
	}
	input := spectest.GenerateInput(g.spec).Draw(g.t, "input")
	event := g.spec.FindEvent(input.Event)
	for percent > 80 && event.Task == nil && len(g.taskIDs) > 0 || event.Internal {
		input = spectest.GenerateInput(g.spec).Draw(g.t, "input")
		event = g.spec.FindEvent(input.Event)
	}
	input.With = g.drawExtremes(event.Fields, input.With)
	op := replay.Operation{Kind: replay.Fire, Event: event.Name, Fields: make([]int, len(event.Fields))}
	for i, d := range event.Fields {
		if value, isGiven := input.With.Get(d.Name); isGiven {
			op.Fields[i], _ = d.Type.EncodeValue(value)
		}
	}
	if g.usesCore {
		return g.runCoreOperation(op, event, input)
	}
	return g.runMachineOperation(op, event, input)
}

// drawDelay returns a time that ends at a deadline, just before one, or after several.
func (g *scriptGenerator) drawDelay() time.Duration {
	timers := g.listRunningTimers()
	if len(timers) == 0 {
		return time.Second
	}
	remaining := max(g.deadlines[timers[g.drawPercent()%len(timers)]]-g.now, 1)
	return []time.Duration{remaining, remaining, remaining, remaining - 1, remaining / 2, remaining + 3*time.Second}[g.drawPercent()%6]
}

func (g *scriptGenerator) runMachineOperation(op replay.Operation, event *spec.Event, input machine.Step) replay.Operation {
	switch {
	case event.Timer:
		return g.advanceClock(g.drawDelay())
	case event.Task != nil:
		return g.finishTaskHook(op, event, input)
	case g.drawPercent() < 15:
		op.Kind = replay.Post
	}
	g.runStep(input)
	return op
}

// advanceClock fires a Machine's timers as they become due. It stops just before
// two that are due at once, since either may fire first.
func (g *scriptGenerator) advanceClock(delay time.Duration) replay.Operation {
	start, end := g.now, g.now+delay
	for firedCount := 0; ; firedCount++ {
		timers := g.listRunningTimers()
		if len(timers) == 0 || g.deadlines[timers[0]] > end {
			break
		}
		next := g.deadlines[timers[0]]
		if g.isUndetermined = len(timers) > 1 && g.deadlines[timers[1]] == next; g.isUndetermined || firedCount == 8 {
			end = next - 1
			break
		}
		g.now = next
		g.runStep(machine.Step{Event: timers[0].Name})
	}
	g.now = end
	return replay.Operation{Kind: replay.Wait, Delay: end - start}
}

// finishTaskHook makes a hook of the event's task return, if one is blocked.
func (g *scriptGenerator) finishTaskHook(op replay.Operation, event *spec.Event, input machine.Step) replay.Operation {
	task := event.Task
	isCurrent := g.taskIDs[task] != 0 && !g.isDone()
	switch op.Task = task.Name; {
	case g.unfinishedCounts[task] == 0:
		return g.advanceClock(g.drawDelay())
	case isCurrent && (g.unfinishedCounts[task] == 1 || g.drawPercent() < 60):
		op.Kind = replay.FinishTask
		delete(g.taskIDs, task)
	default:
		op.Kind = replay.FinishStaleTask
	}
	g.unfinishedCounts[task]--
	hasInvalidResult := slices.ContainsFunc(input.With, func(field machine.Field) bool {
		resultType := event.Fields[slices.IndexFunc(event.Fields, func(d *spec.Decl) bool { return d.Name == field.Name })].Type
		n, isEncoded := resultType.EncodeValue(field.Value)
		return !isEncoded || !resultType.AllowsValue(n)
	})
	delivered := input
	if hasInvalidResult {
		delivered = machine.Step{Event: task.Failed.Name}
	}
	isTaken := op.Kind == replay.FinishTask && !g.runStep(delivered).Refused && g.machine.Err() == nil && !hasInvalidResult
	if !isTaken && event == task.Succeeded && len(event.Fields) > 0 {
		var results []any
		for _, field := range input.With {
			results = append(results, field.Value)
		}
		g.outcome.TaskCalls = append(g.outcome.TaskCalls, replay.FormatCall("discard "+task.Name, results...))
	}
	return op
}

func (g *scriptGenerator) runCoreOperation(op replay.Operation, event *spec.Event, input machine.Step) replay.Operation {
	if event.Task != nil && g.drawPercent() < 10 {
		for _, task := range g.spec.Tasks {
			if g.machine.IsRunning(task) {
				g.lastTaskID++
				g.taskIDs[task] = g.lastTaskID
			}
		}
		for _, task := range g.listRunningTasks() {
			g.startTask(task, g.taskIDs[task])
		}
		return replay.Operation{Kind: replay.RestartTasks}
	}
	if event.Task != nil {
		if op.Kind, op.TaskID = replay.FinishTask, g.taskIDs[event.Task]; g.drawPercent() < 25 {
			op.Kind, op.TaskID = replay.FinishStaleTask, machine.TaskID(g.drawPercent())%(g.lastTaskID+1)
		}
	}
	if event.Timer || g.drawPercent() < 20 {
		op.Delay = g.drawDelay()
	}
	g.now += op.Delay
	g.fireOverdueTimers()
	switch {
	case event.Timer:
		op.Kind = replay.Wait
	case g.machine.Err() != nil:
	case event.Task != nil && op.TaskID != g.taskIDs[event.Task] && !g.machine.HasEnded():
		g.outcome.Result = string(machine.CannotArrive)
	default:
		g.runStep(input)
	}
	return op
}

// fireOverdueTimers fires each timer of a Core that is due, unless an earlier one cancels or restarts it.
func (g *scriptGenerator) fireOverdueTimers() {
	deadlines := maps.Clone(g.deadlines)
	for _, timer := range g.listRunningTimers() {
		if deadlines[timer] <= g.now && g.deadlines[timer] == deadlines[timer] && !g.isDone() {
			g.runStep(machine.Step{Event: timer.Name})
		}
	}
}

// canRestore reports whether Restore would accept a snapshot of the present state.
func (g *scriptGenerator) canRestore() bool {
	isViolated := func(p *spec.Property) bool { return p.Form == spec.Always && !g.machine.Holds(p.Cond) }
	return g.machine.Err() == nil && !slices.ContainsFunc(g.spec.Properties, isViolated)
}

func (g *scriptGenerator) restoreInstance() replay.Operation {
	if g.usesCore {
		return replay.Operation{Kind: []replay.OperationKind{replay.Restore, replay.Unmarshal}[g.drawPercent()%2]}
	}
	for _, task := range g.listRunningTasks() {
		g.lastTaskID++
		g.startTask(task, g.lastTaskID)
	}
	g.recordStep(g.machine.FormatRestoreLine())
	return replay.Operation{Kind: replay.Restore}
}
