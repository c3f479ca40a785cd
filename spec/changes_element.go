package spec

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A describer lists the elements of a spec, with the names that a later version gives them.
type describer struct {
	*Spec
	// stateNames, declNames and timerNames have the later name of each thing that is renamed.
	stateNames map[*State]string
	declNames  map[*Decl]string
	timerNames map[*Event]string
}

func newDescriber(s, later *Spec) *describer {
	d, m := &describer{s, map[*State]string{}, map[*Decl]string{}, map[*Event]string{}}, Migration{s, later}
	for _, state := range slices.Concat(later.States, later.Histories) {
		for _, source := range m.ListSourceStates(state) {
			d.stateNames[source] = state.Name
		}
	}
	for _, decl := range slices.Concat(later.Params, later.Vars) {
		d.declNames[m.FindSourceDecl(decl)] = decl.Name
	}
	for _, timer := range later.Timers {
		for _, source := range m.ListSourceTriggers(timer) {
			d.timerNames[source] = timer.Name
		}
	}
	return d
}

func getLaterName[T any](names map[*T]string, item *T, name string) string {
	if later, isKept := names[item]; isKept {
		return later
	}
	return name
}

// listElements returns a list for each subject, always in the same order.
func (d *describer) listElements() [][]element {
	return [][]element{
		{{"machine", d.Name, "", d.Pos, []attribute{{"initial", d.formatStates(d.Root.Initial)}}}},
		describeAll(slices.Concat(d.States, d.Histories), d.describeState),
		describeAll(d.Params, d.describeDecl),
		describeAll(d.Vars, d.describeDecl),
		describeAll(d.Timers, func(t *Event) element {
			return element{"timer", t.Name, d.getTriggerName(t), t.Pos, []attribute{{"default", FormatDuration(t.Duration)}}}
		}),
		describeAll(d.Events[:len(d.Events)-2*len(d.Tasks)], func(e *Event) element {
			return element{"event", e.Name, e.Name, e.Pos, []attribute{
				{"with", formatSignature(e.Fields)}, {"arrives", d.formatExpr(e.Arrives)}, {"fair", d.formatExpr(e.Fair)},
				{"check", d.formatExpr(e.Check)}, {"internal", formatFlag(e.Internal)},
			}}
		}),
		describeAll(d.Actions, func(a *Action) element {
			return element{"action", a.Name, a.Name, a.Pos, []attribute{{"with", formatSignature(a.Args)}}}
		}),
		describeAll(d.Guards, func(g *Guard) element {
			return element{"guard", g.Name, g.Name, g.Pos, []attribute{{"with", formatSignature(g.Args)}}}
		}),
		describeAll(d.Tasks, func(t *Task) element {
			return element{"task", t.Name, t.Name, t.Pos, []attribute{
				{"with", formatSignature(t.Args)}, {"returns", formatSignature(t.Succeeded.Fields)}, {"fair", formatFlag(t.Fair)},
			}}
		}),
		d.describeHandlers(),
		describeAll(d.Properties, func(p *Property) element {
			return element{"property", p.Title, p.Title, p.Pos, []attribute{{"", d.formatSentence(p)}}}
		}),
	}
}

func describeAll[T any](items []*T, describe func(*T) element) (elements []element) {
	for _, item := range items {
		elements = append(elements, describe(item))
	}
	return elements
}

func (d *describer) describeState(s *State) element {
	var parent, regions string
	if s.Parent != d.Root {
		parent = d.getStateName(s.Parent)
	}
	if s.Parallel {
		regions = d.formatStates(s.Children)
	}
	var timers [2][]string // under `after`, and under `every`
	for _, timer := range s.Timers {
		index := boolToInt(slices.Contains(timer.RepeatingStates, s))
		timers[index] = append(timers[index], d.getTriggerName(timer))
	}
	return element{"state", s.Name, d.getStateName(s), s.Pos, []attribute{
		{"parent", parent}, {"final", formatFlag(s.Final)}, {"regions", regions}, {"history", [...]string{"", "shallow", "deep"}[s.History]},
		{"initial", d.formatStates(s.Initial)}, {"entry", d.formatStatements(s.Entry)}, {"exit", d.formatStatements(s.Exit)},
		{"after", strings.Join(timers[0], ", ")}, {"every", strings.Join(timers[1], ", ")}, {"invoke", d.formatStatements(s.Invocations)},
	}}
}

func (d *describer) describeDecl(decl *Decl) element {
	var check string
	if decl.Check != nil {
		check = decl.Check.String()
	}
	return element{decl.Role.String(), decl.Name, getLaterName(d.declNames, decl, decl.Name), decl.Pos, []attribute{
		{"type", decl.Type.String()}, {"default", decl.formatDefault()}, {"check", check}, {"persist", formatFlag(decl.Persistent)},
	}}
}

// formatDefault returns "" for the zero value of an opaque type.
func (d *Decl) formatDefault() string {
	switch {
	case d.Type.Kind != OpaqueKind:
		return d.Type.DecodeValue(d.Default).String()
	case d.DefaultText != "":
		return strconv.Quote(d.DefaultText)
	case d.Default != 0:
		return time.Duration(d.Default).String()
	}
	return ""
}

// describeHandlers returns an element for each trigger of each state. Its transitions are one value, since their order matters.
func (d *describer) describeHandlers() (elements []element) {
	for _, state := range append([]*State{d.Root}, d.States...) {
		for first, end := 0, 0; first < len(state.Rules); first = end {
			rule := state.Rules[first]
			var alternatives []string
			for ; end < len(state.Rules) && state.Rules[end].Event == rule.Event; end++ {
				alternatives = append(alternatives, d.formatRule(state.Rules[end]))
			}
			name := "always"
			if rule.Event != nil {
				name = d.getTriggerName(rule.Event)
			}
			if state != d.Root {
				name += " in " + d.getStateName(state)
			}
			elements = append(elements, element{"transition", name, name, rule.Pos, []attribute{{"", strings.Join(alternatives, " | ")}}})
		}
	}
	return elements
}

func (d *describer) formatRule(rule *Rule) string {
	var parts []string
	for _, a := range []attribute{{"if", d.formatExpr(rule.If)}, {"do", d.formatStatements(rule.Do)}, {"to", d.formatStates(rule.To)}, {"reenter", formatFlag(rule.Reenter)}} {
		if a.value != "" {
			parts = append(parts, a.key+": "+a.value)
		}
	}
	if parts == nil {
		return "ignore"
	}
	return strings.Join(parts, ", ")
}

func (d *describer) formatSentence(p *Property) string {
	a, b := d.formatPattern(p.A), d.formatPattern(p.B)
	times := fmt.Sprint(p.Limit, " times")
	if p.Limit == 1 {
		times = "once"
	}
	sentence := [...]string{
		Always: "always " + d.formatExpr(p.Cond), Reachable: "reachable " + d.formatExpr(p.Cond), Never: "never " + b,
		Before: a + " before " + b, NeverAfter: "never " + b + " after " + a, AtMost: a + " at most " + times, LeadsTo: a + " leads to " + b,
	}[p.Form]
	if p.Reset != nil {
		sentence += " per " + d.formatPattern(p.Reset)
	}
	separator := " within "
	for _, timer := range p.Within {
		sentence, separator = sentence+separator+d.getTriggerName(timer), " + "
	}
	return sentence
}

func (d *describer) formatPattern(pattern *Pattern) string {
	if pattern == nil {
		return ""
	}
	names := make([]string, len(pattern.Any))
	for i, observation := range pattern.Any {
		switch observation.Kind {
		case Received:
			names[i] = d.getTriggerName(d.Program.Dispatches[observation.Index].Event)
		case Called:
			names[i] = d.Actions[observation.Index].Name
		case Entered:
			names[i] = "enter " + d.getStateName(d.States[observation.Index])
		case Left:
			names[i] = "leave " + d.getStateName(d.States[observation.Index])
		}
	}
	text := strings.Join(names, " or ")
	if pattern.While != nil {
		text += " while " + d.formatExpr(pattern.While.ReplaceOperands(qualifyField))
	}
	return text
}

// qualifyField makes a field print with the name of its event, as an argument does with that of its action.
func qualifyField(operand *Expr) *Expr {
	if operand.Op != Read || operand.Decl.Role != Field {
		return operand
	}
	return &Expr{Op: Read, Decl: &Decl{Name: operand.Decl.Name, Owner: operand.Decl.Owner, Role: Argument}}
}

func (d *describer) getStateName(s *State) string { return getLaterName(d.stateNames, s, s.Name) }

func (d *describer) getTriggerName(e *Event) string { return getLaterName(d.timerNames, e, e.Name) }

func (d *describer) formatStates(states []*State) string {
	names := make([]string, len(states))
	for i, state := range states {
		names[i] = d.getStateName(state)
	}
	return strings.Join(names, ", ")
}

func (d *describer) renameDecl(decl *Decl) *Decl {
	renamed := *decl
	renamed.Name = getLaterName(d.declNames, decl, decl.Name)
	return &renamed
}

// renameExpr returns a copy of e that is only for printing.
func (d *describer) renameExpr(e *Expr) *Expr {
	if e == nil {
		return nil
	}
	renamed := *e
	renamed.X, renamed.Y, renamed.Args = d.renameExpr(e.X), d.renameExpr(e.Y), d.renameExprs(e.Args)
	switch e.Op {
	case Read:
		renamed.Decl = d.renameDecl(e.Decl)
	case InState:
		renamed.State = &State{Name: d.getStateName(e.State)}
	}
	return &renamed
}

func (d *describer) renameExprs(exprs []*Expr) (renamed []*Expr) {
	for _, e := range exprs {
		renamed = append(renamed, d.renameExpr(e))
	}
	return renamed
}

func (d *describer) formatExpr(e *Expr) string {
	if e == nil {
		return ""
	}
	return d.renameExpr(e).String()
}

func (d *describer) formatStatements(statements []*Stmt) string {
	renamed := make([]*Stmt, len(statements))
	for i, statement := range statements {
		renamed[i] = new(*statement)
		if renamed[i].Values = d.renameExprs(statement.Values); len(statement.Targets) == 1 {
			renamed[i].Targets = []*Decl{d.renameDecl(statement.Targets[0])}
		}
	}
	return joinStrings(renamed, "; ")
}

func formatSignature(decls []*Decl) string {
	parts := make([]string, len(decls))
	for i, decl := range decls {
		parts[i] = fmt.Sprintf("%s: %s", decl.Name, decl.Type)
	}
	if len(parts) == 0 {
		return ""
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func formatFlag(isSet bool) string {
	if isSet {
		return "true"
	}
	return ""
}
