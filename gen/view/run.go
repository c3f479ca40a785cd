package view

import (
	"fmt"
	"time"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/verify"
)

// A run stores steps in columnar form, one row for each, which reduces its size
// and parse time. assets/run.js reads it.
type run struct {
	IDs []string `json:"ids"` // by instance

	Instance []int `json:"instance"`
	Line     []int `json:"line"`
	// These are as recorded, even in a step that diverges from the spec.
	Input   column[string]   `json:"input"`
	Refusal column[string]   `json:"refusal"`
	Actions column[[]string] `json:"actions"`
	State   column[string]   `json:"state"`

	Entered column[[]string] `json:"entered"`
	Rules   column[[]int]    `json:"rules"`
	Answers column[[]pair]   `json:"answers"`
	Armed   column[[]pair]   `json:"armed"`
	Tasks   column[[]pair]   `json:"tasks"`
	// Leaves has the leaves that are active after the step, and Exited those that it exited.
	Leaves column[[]int] `json:"leaves"`
	Exited column[[]int] `json:"exited"`
	// Assignments has the name and value of every var in a start, and then of those that change.
	Assignments column[[]pair] `json:"assignments"`
	Second      column[string] `json:"second"`
	Nanos       []int          `json:"nanos"`

	// SkippedRows has the steps that are not verified. They have only what the trace records.
	SkippedRows []int               `json:"skippedRows"`
	Failures    map[int]stepFailure `json:"failures"` // by row
	// FirstStepNumber is the number of a live instance's steps that precede the first row.
	FirstStepNumber int `json:"firstStepNumber"`
	// CycleLength is the number of trailing rows that form a liveness counterexample's cycle.
	CycleLength int `json:"cycleLength"`
	// Sequence is set in a system's run.
	Sequence *sequenceData `json:"sequence,omitempty"`

	runningTasks  [][]*spec.Task // by instance
	instanceByKey map[instanceKey]int
}

// An instanceKey has the Instance and ID of a frame. Only the ID tells apart instances that have not started.
type instanceKey struct {
	index int
	id    string
}

// A stepFailure describes a step that does not conform to the spec.
type stepFailure struct {
	Message     string `json:"message"`
	Property    string `json:"property,omitempty"`
	Rule        int    `json:"rule"`        // or -1
	ActionIndex int    `json:"actionIndex"` // or -1
	// Expected is set if the trace diverges from the spec.
	Expected *outcome `json:"expected,omitempty"`
}

type outcome struct {
	Actions []string `json:"actions"`
	Refusal string   `json:"refusal"`
}

func newRun() *run {
	return &run{Failures: map[int]stepFailure{}, instanceByKey: map[instanceKey]int{}}
}

func newStepFailure(message string, property *spec.Property, rule *spec.Rule, call int) stepFailure {
	f := stepFailure{Message: message, Rule: -1, ActionIndex: call}
	if property != nil {
		f.Property = property.Title
	}
	if rule != nil {
		f.Rule = rule.Index
	}
	return f
}

func (r *run) countRows() int { return len(r.Line) }

func (r *run) addFrame(s *spec.Spec, f verify.Frame) {
	recorded, vars := f.Expected, f.Expected.Vars // unlike Actual, it has the optional keys
	if f.IsSkipped || f.Diverges() {
		recorded = f.Actual
	}
	key := instanceKey{f.Instance, f.Actual.ID}
	instance, found := r.instanceByKey[key]
	if !found {
		instance, r.instanceByKey[key] = len(r.IDs), len(r.IDs)
		r.IDs, r.runningTasks, vars = append(r.IDs, f.Actual.ID), append(r.runningTasks, nil), f.Vars
	}
	if f.IsSkipped {
		r.SkippedRows, f.Leaves, f.Tasks = append(r.SkippedRows, r.countRows()), findLeaves(s, recorded), r.runningTasks[instance]
		if !recorded.Refused {
			vars = recorded.Vars
		}
	}
	second := ""
	if !f.Actual.Time.IsZero() {
		second = f.Actual.Time.UTC().Format(time.DateTime)
	}
	r.Instance, r.Line = append(r.Instance, instance), append(r.Line, f.Line)
	r.Input.addRow(recorded.Input())
	r.Refusal.addRow(formatRefusal(recorded))
	r.Answers.addRow(listAnswers(f.Expected))
	r.Actions.addRow(recorded.Calls())
	r.State.addRow(formatLeaves(recorded))
	r.Entered.addRow(listStateNames(f.Entered))
	r.Rules.addRow(listRuleIndexes(f.Taken))
	r.Leaves.addRow(listLeafIndexes(f.Leaves))
	r.Exited.addRow(listLeafIndexes(f.Exited))
	r.Armed.addRow(listArmedTimers(f))
	r.Tasks.addRow(listTaskStatuses(s, f, r.runningTasks[instance]))
	r.Assignments.addRow(listAssignments(vars))
	r.Second.addRow(second)
	r.Nanos = append(r.Nanos, f.Actual.Time.Nanosecond())
	r.runningTasks[instance] = f.Tasks
}

// A column is dictionary-encoded: Rows has an index into Values for each row.
type column[T string | []string | []int | []pair] struct {
	Values []T   `json:"values"`
	Rows   []int `json:"rows"`

	indexByKey map[string]int
}

func (c *column[T]) addRow(value T) {
	key := fmt.Sprintf("%#v", value)
	index, found := c.indexByKey[key]
	if !found {
		if c.indexByKey == nil {
			c.indexByKey = map[string]int{}
		}
		index = len(c.Values)
		c.indexByKey[key], c.Values = index, append(c.Values, value)
	}
	c.Rows = append(c.Rows, index)
}
