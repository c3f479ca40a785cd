package view

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/inspect"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/verify"
)

// maxListedInstances bounds a status. The page's filters reach the other instances.
const maxListedInstances = 200

// liveStatus is the response to one poll by assets/live.js. Its times are on the program's clock.
type liveStatus struct {
	// Error is set, alone, if the program did not answer.
	Error string `json:"error,omitempty"`
	// Warning says why the spec may not be the one that is running.
	Warning string `json:"warning,omitempty"`

	Time      time.Time      `json:"time"`
	Counts    []liveCount    `json:"counts"`
	Total     int            `json:"total"`
	Instances []liveInstance `json:"instances"`
	// ProblemCounts has the number of the machine's instances with each problem, listed or not.
	ProblemCounts map[problem]int `json:"problemCounts"`
	// Selected is nil unless the poll names an instance that the program has.
	Selected *liveDetail `json:"selected,omitempty"`
}

// A problem is a condition by which the page counts and filters instances.
type problem string

const (
	problemSlowHook problem = "slow"
	problemFailed   problem = "failed"
)

type liveCount struct {
	inspect.Count
	Index int `json:"index"` // of the state, or -1 if the spec lacks it
}

type liveInstance struct {
	Key string `json:"key"`
	machine.Summary
}

type liveDetail struct {
	liveInstance
	Params []pair                 `json:"params"`
	Vars   []pair                 `json:"vars"`
	Timers []machine.RunningTimer `json:"timers"`
	Tasks  []string               `json:"tasks"`
	// Run has the recent steps. It is nil if there are none, or if they do not replay.
	Run *run `json:"run,omitempty"`
}

// A liveSelection is what the page shows. Each string may be empty.
type liveSelection struct {
	spec                       *spec.Spec
	state, idPart, instanceKey string
	problem                    problem
}

// buildFilter returns the registry's query parameters for the instances to list.
func (selection liveSelection) buildFilter() url.Values {
	filter := url.Values{
		"machine": {selection.spec.Name}, "state": {selection.state}, "id": {selection.idPart}, "limit": {strconv.Itoa(maxListedInstances)},
	}
	switch selection.problem {
	case problemSlowHook:
		filter.Set("slow", "true")
	case problemFailed:
		filter.Set("status", string(machine.StatusFailed))
	}
	return filter
}

func fetchLiveStatus(ctx context.Context, client *inspectClient, selection liveSelection) (*liveStatus, error) {
	s := selection.spec
	list, err := client.fetchList(ctx, selection.buildFilter())
	if err != nil {
		return nil, err
	}
	status := &liveStatus{Time: list.Time, Total: list.Total, ProblemCounts: map[problem]int{
		problemSlowHook: list.SlowCounts[s.Name], problemFailed: list.FailedCounts[s.Name],
	}}
	for _, entry := range list.Instances[:min(len(list.Instances), maxListedInstances)] {
		status.Instances = append(status.Instances, liveInstance{strconv.FormatUint(entry.Key, 10), entry.Summary})
	}
	status.setCounts(s, list.Counts)
	if selection.instanceKey == "" {
		return status, nil
	}
	detail, err := client.fetchDetail(ctx, selection.instanceKey)
	if err != nil || detail == nil {
		return status, err
	}
	status.Time, status.Selected = detail.Time, &liveDetail{
		Key: selection.instanceKey, Summary: detail.Summary,
		Params: listAssignments(detail.Params), Vars: listAssignments(detail.Vars), Timers: detail.Timers, Tasks: detail.Tasks,
	}
	if detail.Machine != s.Name {
		status.Warning = fmt.Sprintf("The selected instance is of the machine %#.80q, but %s describes `%s`.", detail.Machine, s.Pos.File, s.Name)
	} else if status.Selected.Run, err = replayRecentSteps(s, detail); err != nil {
		status.Warning = formatSpecWarning(s, err.Error())
	}
	return status, nil
}

func formatSpecWarning(s *spec.Spec, evidence string) string {
	return fmt.Sprintf("%s is not the spec that the program runs: %s.", s.Pos.File, evidence)
}

// setCounts keeps the counts of the machine s, in document order, and sets Warning if they contradict s.
func (status *liveStatus) setCounts(s *spec.Spec, counts []inspect.Count) {
	var otherMachines []string
	for _, count := range counts {
		if count.Machine != s.Name {
			otherMachines = append(otherMachines, fmt.Sprintf("%#.80q", count.Machine))
			continue
		}
		index := -1
		if leaves := findLeaves(s, machine.Step{State: count.State}); leaves != nil {
			index = leaves[0].Index
		} else {
			status.Warning = formatSpecWarning(s, fmt.Sprintf("an instance is in %#.80q, which is not a leaf state of the spec", count.State))
		}
		status.Counts = append(status.Counts, liveCount{count, index})
	}
	slices.SortStableFunc(status.Counts, func(a, b liveCount) int { return a.Index - b.Index })
	if status.Counts == nil && status.Total == 0 && otherMachines != nil {
		status.Warning = fmt.Sprintf("The program has no live instance of `%s`, the machine of %s. It has instances of %.400s.",
			s.Name, s.Pos.File, strings.Join(slices.Compact(otherMachines), ", "))
	}
}

// replayRecentSteps returns an error if a step is invalid for s or differs from its step. In
// the second case it also returns the run.
func replayRecentSteps(s *spec.Spec, detail *inspect.Detail) (*run, error) {
	if len(detail.Recent) == 0 {
		return nil, nil
	}
	var trace []byte
	for _, step := range detail.Recent {
		trace = step.AppendLine(trace)
	}
	r := newRun()
	r.FirstStepNumber = detail.StepCount - len(detail.Recent)
	var mismatch error
	_, err := verify.ReplayAll(s, bytes.NewReader(trace), func(f verify.Frame) {
		if f.Failure != nil && f.Failure.Kind == verify.StepMismatch {
			mismatch = fmt.Errorf("in step %d, %s", r.FirstStepNumber+r.countRows(), f.Failure.Message)
		}
		r.addFailure(f)
		r.addFrame(s, f)
	})
	if lineErr, ok := errors.AsType[*verify.LineError](err); ok {
		return nil, fmt.Errorf("in step %d, %w", r.FirstStepNumber+lineErr.Line-1, lineErr.Err)
	} else if err != nil {
		return nil, err
	}
	return r, mismatch
}
