package machinetest

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
	"github.com/ordain-go/ordain/spec/verify"
)

// A conformanceConfig specifies what a run is checked against.
type conformanceConfig struct {
	spec   *spec.Spec
	hidden []bool // by Action.Index
	// requiresDiscard is set, by Task.Index, if the system must report that it discards a late result.
	requiresDiscard []bool
	streams         actionStreams
	tolerance       time.Duration
	// properties are the properties to check. If it is nil, the actions must equal the model's.
	properties []*spec.Property
	// subject is set if a suite checks one property.
	subject *propertySubject
}

// An instant is the system's inputs and outputs at one virtual time.
type instant struct {
	at        time.Duration
	previous  time.Duration    // the time of the instant before
	inputs    []input          // delivered concurrently, in unknown order
	answers   []machine.Answer // for each step
	calls     []call
	steps     []machine.Step  // if the system reports them
	states    []*spec.State   // those that System.State reported at the end, if it was called
	durations []time.Duration // by timer: the duration of a timer started in this instant
	tasks     []systemTask    // by task; nil unless the suite runs the tasks
}

// A candidateState is a model state consistent with the run so far. There are several only
// if events or timers were simultaneous and the system's actions match more than one
// order.
type candidateState struct {
	*conformanceConfig
	model     *sim.Machine
	monitor   *monitor.Monitor // nil unless properties are checked
	deadlines []timeWindow     // by timer, for those that are armed
	taken     []*spec.Rule     // without duplicates
	exercise  exercise

	// Progress through the current instant.
	now             *instant
	guards          []machine.Answer // the answers that the model used
	expectedCalls   []call
	restartedTimers []int        // those that the running step started
	tasks           []modelTask  // by task
	monitoredCount  int          // actions of now.steps passed to monitor
	unmonitored     []int        // the indexes of the elements of now.calls not yet passed to monitor
	matchedCount    int          // elements of now.steps matched
	instantRules    []*spec.Rule // those taken in this instant, in order
	// actionIndexes has, for each call passed to monitor in this step, its index in the
	// system's actions, or -1.
	actionIndexes []int
}

// A mismatch is the reason that a candidate is inconsistent with an instant.
type mismatch struct {
	message     string
	violation   *monitor.Violation
	actionIndex int // the index of the offending action, or -1
}

func newMismatch(format string, args ...any) *mismatch {
	return &mismatch{message: fmt.Sprintf(format, args...), actionIndex: -1}
}

func newCandidate(s *conformanceConfig, initial *monitor.Monitor) *candidateState {
	c := &candidateState{conformanceConfig: s, model: sim.New(s.spec), deadlines: make([]timeWindow, len(s.spec.Timers))}
	c.tasks = make([]modelTask, len(s.spec.Tasks))
	if s.properties != nil {
		c.monitor = initial.Clone()
	}
	c.model.Listener = c
	return c
}

func (c *candidateState) cloneState() *candidateState {
	clone := *c
	clone.model, clone.deadlines, clone.taken, clone.actionIndexes = c.model.Clone(), slices.Clone(c.deadlines), slices.Clip(c.taken), nil
	clone.guards, clone.expectedCalls, clone.unmonitored = slices.Clip(c.guards), slices.Clip(c.expectedCalls), slices.Clone(c.unmonitored)
	clone.tasks, clone.restartedTimers, clone.instantRules = slices.Clone(c.tasks), nil, slices.Clone(c.instantRules)
	if c.monitor != nil {
		clone.monitor = c.monitor.Clone()
	}
	clone.model.Listener = &clone
	return &clone
}

// canMerge reports whether the candidates are equal, or differ only in deadlines that have a tolerance.
func (c *candidateState) canMerge(other *candidateState) bool {
	for i, timer := range c.spec.Timers {
		if c.tolerance == 0 && c.model.IsArmed(timer) && c.deadlines[i] != other.deadlines[i] {
			return false
		}
	}
	// A cloned monitor holds only its clause states and shared immutable data.
	return c.model.Equal(other.model) && (c.monitor == nil || reflect.DeepEqual(c.monitor.Clone(), other.monitor.Clone()))
}

// mergeFrom makes c allow all that other allows, and keeps only what both have covered.
func (c *candidateState) mergeFrom(other *candidateState) {
	c.taken, c.exercise = intersectTakenRules(c, other), c.exercise&other.exercise
	for i, deadline := range other.deadlines {
		c.deadlines[i] = timeWindow{min(c.deadlines[i].earliest, deadline.earliest), max(c.deadlines[i].latest, deadline.latest)}
	}
}

// summarizeInstant returns the model's state and its guards' answers in the current instant.
func (c *candidateState) summarizeInstant() modelSummary {
	summary := modelSummary{guards: c.guards}
	if state := c.model.GetState(); state != nil {
		if summary.state = state.Name; !state.IsLeaf() {
			summary.leaves = c.model.GetActiveStates()
		}
	}
	return summary
}

func (c *candidateState) OnTaskStart(_ *sim.Machine, task *spec.Task) {
	c.tasks[task.Index].startCount++
}

func (c *candidateState) OnTransition(_ *sim.Machine, t *spec.Transition) {
	if t.Rule == nil {
		return
	}
	if c.instantRules = append(c.instantRules, t.Rule); !slices.Contains(c.taken, t.Rule) {
		c.taken = append(c.taken, t.Rule)
	}
}

func (c *candidateState) OnTimerStart(m *sim.Machine, timer *spec.Event) {
	if c.now.durations != nil {
		c.restartedTimers = append(c.restartedTimers, getTimerIndex(c.spec, timer))
	}
	if c.monitor != nil {
		c.monitor.OnTimerStart(m, timer)
	}
}

// OnObservation forwards the model's observations to the monitor. It replaces a model
// action with the system's actions in the same stream, up to and including the first that matches.
func (c *candidateState) OnObservation(m *sim.Machine, observation spec.Observation) {
	if c.monitor == nil {
		return
	}
	if c.subject.isForbidden(observation) {
		c.exercise |= modelDidForbidden
	}
	switch {
	case observation.Kind != spec.Called:
		c.monitorObservation(observation)
	case c.now.steps != nil: // a reported step must have the model's actions
		c.monitorObservation(observation)
		c.actionIndexes = append(c.actionIndexes, c.monitoredCount)
		c.monitoredCount++
	case c.hidden[observation.Index]:
		c.monitorObservation(observation)
		c.actionIndexes = append(c.actionIndexes, -1)
	default:
		if match := c.findUnmonitoredCall(m, c.spec.Actions[observation.Index]); match >= 0 {
			c.monitorCalls(func(i int) bool {
				return i == match || i < match && c.streams.areOrdered(c.now.calls[i].action, c.now.calls[match].action)
			})
		}
	}
}

// findUnmonitoredCall returns the index of the system's call that stands for the model's call to action, or -1.
func (c *candidateState) findUnmonitoredCall(model *sim.Machine, action *spec.Action) int {
	first := -1
	for _, i := range c.unmonitored {
		switch recorded := c.now.calls[i]; {
		case recorded.action != action:
		case c.streams.areOrdered(action, action) || slices.Equal(recorded.args, readArguments(model, action.Args)):
			return i
		case first < 0:
			first = i
		}
	}
	return first
}

// readArguments returns the model's latest values of decls.
func readArguments(model *sim.Machine, decls []*spec.Decl) (args machine.Fields) {
	for _, d := range decls {
		if d.Type.Kind != spec.OpaqueKind {
			args = append(args, d.BuildField(model.GetValue(d)))
		}
	}
	return args
}

func (c *candidateState) monitorObservation(observation spec.Observation) {
	c.monitor.OnObservation(c.model, observation)
	c.exercise |= c.subject.classifyObservation(c.model, observation)
}

// monitorCalls passes to the monitor each unmonitored system action whose index isSelected.
func (c *candidateState) monitorCalls(isSelected func(index int) bool) {
	remaining := c.unmonitored[:0]
	for _, i := range c.unmonitored {
		if !isSelected(i) {
			remaining = append(remaining, i)
			continue
		}
		recorded := c.now.calls[i]
		_ = c.model.SetArgs(recorded.action, recorded.args) // newCall validated the arguments
		c.monitorObservation(spec.Observation{Kind: spec.Called, Index: recorded.action.Index})
		c.actionIndexes = append(c.actionIndexes, i)
	}
	c.unmonitored = remaining
}

func (c *candidateState) monitorRemainingCalls() { c.monitorCalls(func(int) bool { return true }) }

func (c *candidateState) beginInstant(now *instant) {
	c.now, c.guards, c.expectedCalls, c.monitoredCount, c.matchedCount, c.instantRules = now, nil, nil, 0, 0, c.instantRules[:0]
	clear(c.tasks)
	if c.unmonitored = c.unmonitored[:0]; c.monitor != nil && now.steps == nil {
		for i := range now.calls {
			c.unmonitored = append(c.unmonitored, i)
		}
	}
}

// applyInput steps the model with in. hasMoreInputs reports whether the instant has other inputs left.
func (c *candidateState) applyInput(in input, hasMoreInputs bool) *mismatch {
	if c.dropStaleOutcome(in) {
		return nil
	}
	step, err := in.applyTo(c.model, c.now.answers)
	c.guards = append(c.guards, step.Guards...)
	c.setDeadlines(&step)
	switch {
	case err != nil:
		return newMismatch("%v", err)
	case step.Error != "":
		return newMismatch("the step fails in the spec itself (run `ordain check`): %s", step.Error)
	case step.Refused && step.Reason != machine.Ended:
		if e := c.spec.FindEvent(step.Event); e.IsFact() || e.Timer || e.Internal {
			return newMismatch("the spec does not allow `%s` in `%s`: %s", step.Input(), step.FormatState(), step.Reason)
		}
	}
	if m := c.compareRefusal(in, &step); m != nil {
		return m
	}
	if c.now.steps != nil {
		if c.matchedCount == len(c.now.steps) {
			return newMismatch("the system reported no step for `%s`", step.Input())
		}
		if err := compareSteps(step, c.now.steps[c.matchedCount]); err != nil {
			return newMismatch("%s%v", c.formatTransitions(), err)
		}
		c.matchedCount++
	} else if c.monitor == nil {
		c.expectedCalls = c.appendVisibleCalls(c.expectedCalls, &step)
	} else if !hasMoreInputs && (c.findNextDeadline().earliest > c.now.at || c.now.durations == nil) {
		// This is the instant's last step, so it includes all remaining system actions.
		c.monitorRemainingCalls()
	}
	return c.endStep()
}

func compareSteps(expected, actual machine.Step) error {
	if expected.Event != actual.Event || !slices.Equal(expected.With, actual.With) {
		return fmt.Errorf("the system reported `%s`, expected `%s`", actual.Input(), expected.Input())
	}
	// CompareSteps skips nil Vars and Args, which a trace may omit. From a system, nil means empty.
	if actual.Vars == nil {
		actual.Vars = machine.Fields{}
	}
	if actual.Args == nil && expected.Args != nil {
		actual.Args = make([]machine.Fields, len(actual.Actions))
	}
	if err := verify.CompareSteps(expected, actual); err != nil {
		return fmt.Errorf("%w\n%s", err, formatComparison(expected.String(), actual.String()))
	}
	return nil
}

// appendVisibleCalls appends the actions of the model's step that are not hidden.
func (c *candidateState) appendVisibleCalls(calls []call, step *machine.Step) []call {
	for i, name := range step.Actions {
		if action := c.spec.FindAction(name); !c.hidden[action.Index] {
			calls = append(calls, call{action, getActionArgs(*step, i)})
		}
	}
	return calls
}

func (c *candidateState) endStep() *mismatch {
	if c.monitor == nil {
		return nil
	}
	c.exercise |= c.subject.classifyState(c.model)
	actionIndexes := c.actionIndexes
	c.actionIndexes = actionIndexes[:0]
	for _, v := range c.monitor.EndStep(c.model) {
		if slices.Contains(c.properties, v.Property) {
			m := &mismatch{message: v.String(), violation: new(v), actionIndex: -1}
			if v.Call >= 0 {
				m.actionIndex = actionIndexes[v.Call]
			}
			return m
		}
	}
	return nil
}

// finishInstant checks the system's outputs in the instant that no model step consumed.
func (c *candidateState) finishInstant() *mismatch {
	m := c.compareRemainingOutputs()
	if m == nil {
		m = c.compareStates()
	}
	if m == nil && c.monitor == nil {
		m = c.compareTasks()
	}
	return m
}

func (c *candidateState) compareRemainingOutputs() *mismatch {
	switch {
	case c.matchedCount < len(c.now.steps):
		return newMismatch("the system reported `%s`, but no step was expected", c.now.steps[c.matchedCount].Input())
	case c.now.steps != nil:
		return nil
	case c.monitor != nil:
		c.monitorRemainingCalls()
		return c.endStep()
	}
	actionIndex, areEqual := c.streams.compareCalls(c.expectedCalls, c.now.calls)
	if areEqual {
		return nil
	}
	m := newMismatch("%sthe actions differ\n%s", c.formatTransitions(), formatComparison(formatCalls(c.expectedCalls), formatCalls(c.now.calls)))
	if _, isPermutation := newUnorderedStreams(c.spec).compareCalls(c.expectedCalls, c.now.calls); isPermutation {
		m.message += "\nonly their order differs; if separate goroutines report them, set Suite.Streams or Suite.Unordered"
	}
	m.actionIndex = actionIndex
	return m
}

func formatCalls(calls []call) string { return strings.Join(buildCallsStep(calls).Calls(), ", ") }

// formatTransitions returns a line for each transition that the model took in the instant.
func (c *candidateState) formatTransitions() string {
	const maxLines = 10 // a step can take thousands of `always` transitions
	var lines strings.Builder
	for _, rule := range c.instantRules[max(0, len(c.instantRules)-maxLines):] {
		fmt.Fprintf(&lines, "%s: transition `%s`\n", rule.Pos.FormatFileLine(), rule)
	}
	return lines.String()
}

func formatComparison(expected, actual string) string {
	return fmt.Sprintf("  spec:    %s\n  system:  %s", cmp.Or(expected, "none"), cmp.Or(actual, "none"))
}

func buildCallsStep(calls []call) (step machine.Step) {
	for _, c := range calls {
		step.AddAction(c.action.Name, c.args)
	}
	return step
}
