package spectest_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/spec"
)

// A usage is one way to use a statechart feature.
type usage struct {
	feature spectest.Feature
	name    string
}

// detectStatechartFeatures reports, for each usage that could apply to s, whether s has it.
func detectStatechartFeatures(s *spec.Spec) map[usage]bool {
	usages := map[usage]bool{}
	record := func(feature spectest.Feature, name string, isUsed bool) {
		usages[usage{feature, name}] = usages[usage{feature, name}] || isUsed
	}
	isHistory := func(state *spec.State) bool { return state.History != spec.NoHistory }
	for _, state := range s.States {
		record(spectest.Regions, "several regions", state.Parallel && len(state.Children) > 1)
		record(spectest.Regions, "a single region", state.Parallel && len(state.Children) == 1)
		record(spectest.Regions, "a parallel region", state.Parallel && state.Parent.Parallel)
		record(spectest.Regions, "a parallel state inside a region", state.Parallel && state.Slot != 0 && !state.Parent.Parallel)
		record(spectest.Regions, "a leaf region", state.IsLeaf() && state.Parent.Parallel)
		record(spectest.Completion, "a nested final state with exit", state.Final && state.Exit != nil)
		record(spectest.Completion, "on-done", state.Completion != nil && !state.Parallel)
		record(spectest.Completion, "on-done of several regions", state.Completion != nil && state.Parallel && len(state.Children) > 1)
		record(spectest.History, "an initial history", slices.ContainsFunc(state.Initial, isHistory))
		record(spectest.History, "a history of a parallel state", state.Parallel && state.Histories != nil)
		record(spectest.DeepTargets, "a deep initial", state.Initial != nil && state.Initial[0].Parent != state)
		record(spectest.DeepTargets, "several initial targets", len(state.Initial) > 1)
		record(spectest.Tasks, "two tasks in a state", len(state.Invocations) > 1)
	}
	for _, history := range s.Histories {
		for _, kind := range []spec.HistoryKind{spec.ShallowHistory, spec.DeepHistory} {
			record(spectest.History, fmt.Sprint("kind ", kind, " with default"), history.History == kind && history.Initial != nil)
			record(spectest.History, fmt.Sprint("kind ", kind, " without default"), history.History == kind && history.Initial == nil)
		}
		record(spectest.DeepTargets, "several default targets", len(history.Initial) > 1)
	}
	for _, rule := range s.Rules {
		record(spectest.DeepTargets, "several targets", len(rule.To) > 1)
		record(spectest.History, "a history target", slices.ContainsFunc(rule.To, isHistory))
		record(spectest.Reenter, "reenter", rule.Reenter)
		record(spectest.Guards, "a call without arguments", rule.If != nil && rule.If.Guard != nil && rule.If.Args == nil)
		record(spectest.Guards, "a call with arguments", rule.If != nil && rule.If.Args != nil)
		record(spectest.Guards, "a call under always", rule.If != nil && rule.If.Guard != nil && rule.Event == nil)
	}
	for statement := range s.WalkStatements() {
		event := statement.Raises
		record(spectest.RaisedEvents, "a raised request", event != nil && !event.Internal)
		record(spectest.RaisedEvents, "an internal event with fields", event != nil && event.Internal && event.Fields != nil)
	}
	for _, timer := range s.Timers {
		record(0, "a shared timer", len(timer.States) > 1)
		record(spectest.RepeatingTimers, "every", timer.RepeatingStates != nil)
		record(spectest.RepeatingTimers, "a timer under every and after", timer.RepeatingStates != nil && len(timer.RepeatingStates) < len(timer.States))
	}
	for _, task := range s.Tasks {
		record(spectest.Tasks, "a shared task", len(task.States) > 1)
		record(spectest.Tasks, "a fair task", task.Fair && task.States != nil)
		record(spectest.Tasks, "a task with arguments and results", task.Args != nil && task.Succeeded.Fields != nil)
	}
	return usages
}

func TestOmittedFeaturesAreNotDrawn(t *testing.T) {
	for _, omitted := range []spectest.Feature{spectest.Statecharts, spectest.Regions | spectest.Guards, spectest.Tasks} {
		for seed := range 30 {
			for usage, isUsed := range detectStatechartFeatures(spectest.GenerateSpec(omitted).Example(seed)) {
				if isUsed && usage.feature&omitted != 0 {
					t.Errorf("seed %d has %s, although features %09b are omitted", seed, usage.name, omitted)
				}
			}
		}
	}
}
