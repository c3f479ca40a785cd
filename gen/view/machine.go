package view

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// In machineData, states and rules are indexed by their Index, which is also in their SVG ids.
type machineData struct {
	Name         string            `json:"name"`
	Group        string            `json:"group,omitempty"` // in a system
	SVG          string            `json:"svg"`
	File         string            `json:"file"`
	States       []stateData       `json:"states"`
	Rules        []ruleData        `json:"rules"`
	Declarations []declarationData `json:"declarations"`

	HasTimers bool `json:"hasTimers"`
	HasGuards bool `json:"hasGuards"`
	HasTasks  bool `json:"hasTasks"`
}

type stateData struct {
	Name   string `json:"name"`
	Kind   string `json:"kind,omitempty"`
	Doc    string `json:"doc,omitempty"`
	Line   int    `json:"line"`
	Parent int    `json:"parent"` // or -1

	Entry     []string `json:"entry"`
	Invoke    []string `json:"invoke"`
	Exit      []string `json:"exit"`
	Histories []pair   `json:"histories"` // names and docs
	Uses      []int    `json:"uses"`      // indexes in machineData.Declarations
}

type ruleData struct {
	Text  string   `json:"text"`
	Doc   string   `json:"doc,omitempty"`
	Line  int      `json:"line"`
	State int      `json:"state"` // or -1
	Do    []string `json:"do"`
	// Targets has the parent in place of a history state.
	Targets []int `json:"targets"`
	Uses    []int `json:"uses"`
}

// A declarationData describes an event, timer, action, guard, task, param or var.
type declarationData struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	Doc  string `json:"doc,omitempty"`
	Line int    `json:"line"`
}

func newMachineData(s *spec.Spec, svg []byte) machineData {
	data := machineData{Name: s.Name, SVG: string(svg), File: s.Pos.File}
	data.HasTimers, data.HasGuards, data.HasTasks = len(s.Timers) > 0, len(s.Guards) > 0, len(s.Tasks) > 0
	table := &declarationTable{indexes: map[declarationData]int{}}
	for _, state := range s.States {
		data.States = append(data.States, newStateData(state, table))
	}
	for _, rule := range s.Rules {
		data.Rules = append(data.Rules, newRuleData(rule, table))
	}
	data.Declarations = table.declarations
	return data
}

func newStateData(state *spec.State, table *declarationTable) stateData {
	data := stateData{
		Name: state.Name, Doc: state.Doc, Line: state.Pos.Line, Parent: state.Parent.Index,
		Entry: formatStatements(state.Entry), Invoke: formatStatements(state.Invocations), Exit: formatStatements(state.Exit),
		Uses: table.appendStatements(nil, slices.Concat(state.Entry, state.Invocations, state.Exit)),
	}
	switch {
	case state.Final:
		data.Kind = "final"
	case state.Parallel:
		data.Kind = "parallel"
	case state.Parent.Parallel:
		data.Kind = "region"
	}
	for _, history := range state.Histories {
		data.Histories = append(data.Histories, pair{history.Name, history.Doc})
	}
	return data
}

func newRuleData(rule *spec.Rule, table *declarationTable) ruleData {
	data := ruleData{
		Text: rule.String(), Doc: rule.Doc, Line: rule.Pos.Line, State: rule.State.Index, Do: formatStatements(rule.Do),
		Uses: table.appendStatements(table.appendExpr(table.appendEvent(nil, rule.Event), rule.If), rule.Do),
	}
	for _, target := range rule.To {
		if target.History != spec.NoHistory {
			target = target.Parent
		}
		data.Targets = append(data.Targets, target.Index)
	}
	return data
}

func formatStatements(statements []*spec.Stmt) (texts []string) {
	for _, statement := range statements {
		texts = append(texts, statement.String())
	}
	return texts
}
