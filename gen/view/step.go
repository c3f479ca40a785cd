package view

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/verify"
)

// A pair is a name, and the value or status that the page shows beside it.
type pair [2]string

func formatRefusal(step machine.Step) string {
	switch {
	case step.Lost:
		return "lost"
	case !step.Refused:
		return ""
	case step.Reason == "":
		return "refused"
	}
	return "refused: " + string(step.Reason)
}

// formatLeaves returns the names of the active leaves, separated by commas.
func formatLeaves(step machine.Step) string {
	return cmp.Or(strings.Join(step.States, ", "), step.State)
}

// findLeaves returns the states of s that step records as active. It omits unknown names.
func findLeaves(s *spec.Spec, step machine.Step) (leaves []*spec.State) {
	for _, name := range append([]string{step.State}, step.States...) {
		if state := s.FindState(name); state != nil && state.IsLeaf() && state.History == spec.NoHistory {
			leaves = append(leaves, state)
		}
	}
	return leaves
}

func listStateNames(states []*spec.State) (names []string) {
	for _, state := range states {
		names = append(names, state.Name)
	}
	return names
}

// listLeafIndexes returns the distinct indexes of the leaves in states, in document order.
func listLeafIndexes(states []*spec.State) (indexes []int) {
	for _, state := range states {
		if state.IsLeaf() {
			indexes = append(indexes, state.Index)
		}
	}
	slices.Sort(indexes)
	return slices.Compact(indexes)
}

func listRuleIndexes(taken []*spec.Transition) (indexes []int) {
	for _, t := range taken {
		if t.Rule != nil {
			indexes = append(indexes, t.Rule.Index)
		}
	}
	return indexes
}

func listAssignments(vars machine.Fields) (pairs []pair) {
	for _, v := range vars {
		pairs = append(pairs, pair{v.Name, v.Value.String()})
	}
	return pairs
}

func listAnswers(step machine.Step) (pairs []pair) {
	for _, answer := range step.Guards {
		pairs = append(pairs, pair{answer.Guard, strconv.FormatBool(answer.Value)})
	}
	return pairs
}

// listArmedTimers returns each armed timer with its default duration, and whether it repeats.
func listArmedTimers(f verify.Frame) (pairs []pair) {
	isActive := func(state *spec.State) bool { return slices.ContainsFunc(f.Leaves, state.Contains) }
	for _, timer := range f.Armed {
		status := "default " + timer.Duration.String()
		if slices.ContainsFunc(timer.RepeatingStates, isActive) {
			status = "repeats, " + status
		}
		pairs = append(pairs, pair{timer.Name, status})
	}
	return pairs
}

// listTaskStatuses returns each task that ran during the step, with its changes in order.
// runningBefore has the tasks that were running before the step.
func listTaskStatuses(s *spec.Spec, f verify.Frame, runningBefore []*spec.Task) (pairs []pair) {
	for _, task := range s.Tasks {
		var changes []string
		isRunning := slices.Contains(runningBefore, task)
		if event := s.FindEvent(f.Expected.Event); event != nil && event.Task == task && !f.Expected.Refused {
			changes, isRunning = []string{"failed"}, false
			if event == task.Succeeded {
				changes[0] = "succeeded"
			}
		}
		// No two states that invoke a task are active together, so each entry follows the previous exit.
		for _, state := range f.Entered {
			if slices.Contains(task.States, state) {
				if isRunning {
					changes = append(changes, "cancelled")
				}
				changes, isRunning = append(changes, "started"), true
			}
		}
		if isRunningAfter := slices.Contains(f.Tasks, task); isRunning && !isRunningAfter {
			changes = append(changes, "cancelled")
		} else if isRunningAfter && changes == nil {
			changes = []string{"running"}
		}
		if changes != nil {
			pairs = append(pairs, pair{task.Name, strings.Join(changes, ", ")})
		}
	}
	return pairs
}
