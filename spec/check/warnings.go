package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/spec"
)

// A usage records what the concrete searches have reached.
type usage struct {
	spec     *spec.Spec
	rules    map[*spec.Rule]bool
	observed map[spec.Observation]bool
	roles    []monitor.Roles // by property
	findings []finding       // those that are warnings
	found    map[findingKey]bool
	// isComplete is set once a search has covered every value.
	isComplete bool
	// confirmed has what some abstraction does not reach either. It is nil until one has been searched.
	confirmed map[Diagnostic]bool
}

func newUsage(s *spec.Spec) *usage {
	return &usage{
		spec: s, rules: map[*spec.Rule]bool{}, found: map[findingKey]bool{},
		observed: map[spec.Observation]bool{}, roles: make([]monitor.Roles, len(s.Properties)),
	}
}

func (u *usage) addGraph(g *graph) {
	u.isComplete = u.isComplete || g.isExhaustive()
	for _, l := range g.labels.all {
		for _, mark := range l.roleMarks {
			u.roles[mark.property] |= mark.roles
		}
	}
	for _, f := range g.findings {
		if (f.kind == lateFact || f.kind == droppedEvent) && !u.found[f.findingKey] {
			u.found[f.findingKey], u.findings = true, append(u.findings, f)
		}
	}
	visited := map[*spec.Procedure]bool{}
	var visitBlock func(spec.Block)
	visitCases := func(cases ...*spec.Case) {
		for _, c := range cases {
			if slices.ContainsFunc(g.workers, func(w *worker) bool { return w.tookCase[g.caseIndexes[c]] }) {
				visitBlock(c.Body)
			}
		}
	}
	visitBlock = func(block spec.Block) {
		for _, instruction := range block {
			switch i := instruction.(type) {
			case spec.Observation:
				u.observed[i] = true
			case spec.Call:
				if !visited[i.Procedure] {
					visited[i.Procedure] = true
					visitBlock(i.Body)
				}
			case spec.Switch:
				visitCases(i.Cases...)
			case spec.IfRecorded:
				visitCases(i.Then, i.Else)
			}
		}
	}
	for _, t := range g.spec.Program.Transitions {
		if slices.ContainsFunc(g.workers, func(w *worker) bool { return w.tookTransition[t.Index] }) {
			u.rules[t.Rule] = true
			visitBlock(slices.Concat(t.Phases[:]...))
		}
	}
	for _, e := range g.spec.ListTriggers() {
		if slices.ContainsFunc(g.workers, func(w *worker) bool { return w.accepted[e.Index] }) {
			u.observed[spec.Observation{Kind: spec.Received, Index: e.Index}] = true
		}
	}
}

// addAbstractGraph records what no run can reach, given a graph that includes every run for all values.
func (u *usage) addAbstractGraph(g *graph) {
	possible := newUsage(u.spec)
	possible.addGraph(g)
	if u.confirmed == nil {
		u.confirmed = map[Diagnostic]bool{}
	}
	for _, warning := range possible.listAllUnused() {
		u.confirmed[warning] = true
	}
}

func (u *usage) wasEntered(state *spec.State) bool {
	return state.Parent == nil || u.observed[spec.Observation{Kind: spec.Entered, Index: state.Index}]
}

// listUnused returns the warnings that a wider search could remove.
func (u *usage) listUnused(holds func(*spec.Property) bool) (warnings []Diagnostic) {
	// A state that is never entered implies that its descendants are not.
	for _, state := range u.spec.States {
		if !u.wasEntered(state) && u.wasEntered(state.Parent) {
			warnings = append(warnings, newDiagnostic(state.Pos, "state `%s` is never entered", state.Name))
		}
	}
	for _, rule := range u.spec.Rules {
		if !u.rules[rule] && u.wasEntered(rule.State) {
			warnings = append(warnings, newDiagnostic(rule.Pos, "transition `%s` is never taken%s", rule, formatTargetListHint(rule)))
		}
	}
	for i, p := range u.spec.Properties {
		if subject := u.findMissingSubject(i); subject != "" && holds(p) {
			warnings = append(warnings, describeVacuousProperty(p, subject))
		}
	}
	return warnings
}

// formatTargetListHint explains a rule that was probably meant as a further target of its handler's first rule.
func formatTargetListHint(rule *spec.Rule) string {
	isBareTarget := func(r *spec.Rule) bool { return r.If.IsTrue() && len(r.Do) == 0 && len(r.To) == 1 }
	var targets []*spec.State
	var names []string
	for _, r := range rule.State.Rules {
		if r.Event != rule.Event {
			continue
		}
		if !isBareTarget(r) || slices.ContainsFunc(targets, func(target *spec.State) bool { return !target.CanBeActiveWith(r.To[0]) }) {
			return ""
		}
		targets, names = append(targets, r.To[0]), append(names, r.To[0].Name)
	}
	if len(targets) < 2 {
		return ""
	}
	return "; a list holds alternative transitions, so to enter all these states write `{to: [" + strings.Join(names, ", ") + "]}`"
}

func (u *usage) listAllUnused() []Diagnostic {
	return u.listUnused(func(*spec.Property) bool { return true })
}

// isUnconfirmed reports whether a run beyond the concrete searches may contradict a warning of listUnused.
func (u *usage) isUnconfirmed(warning Diagnostic) bool { return !u.isComplete && !u.confirmed[warning] }

func (u *usage) hasUnconfirmedWarning() bool {
	return slices.ContainsFunc(u.listAllUnused(), u.isUnconfirmed)
}

// listWarnings returns the warnings, sorted by line.
func (u *usage) listWarnings(report *Report) []Diagnostic {
	warnings := u.listUnused(func(p *spec.Property) bool { return report.GetVerdict(p) == Proved || report.GetVerdict(p) == Bounded })
	if u.confirmed != nil {
		warnings = slices.DeleteFunc(warnings, u.isUnconfirmed)
	}
	for _, f := range u.findings {
		warnings = append(warnings, f.buildDiagnostic())
	}
	slices.SortStableFunc(warnings, func(a, b Diagnostic) int { return cmp.Compare(a.Pos.Line, b.Pos.Line) })
	return warnings
}

func describeVacuousProperty(p *spec.Property, subject string) Diagnostic {
	return newDiagnostic(p.Pos, "property %q holds only because `%s` never happens", p.Title, subject)
}

// findUnmatchedSubject returns the pattern that a property is about, unless seenRoles has its role.
func findUnmatchedSubject(p *spec.Property, seenRoles monitor.Roles) string {
	switch {
	case p.Form == spec.Before && seenRoles&monitor.B == 0:
		return p.B.Text
	case p.Form != spec.Before && p.A != nil && seenRoles&monitor.A == 0:
		return p.A.Text
	}
	return ""
}

// findMissingSubject returns the pattern that makes a property vacuous by never matching, or "".
func (u *usage) findMissingSubject(property int) string {
	p := u.spec.Properties[property]
	switch subject := findUnmatchedSubject(p, u.roles[property]); {
	case subject != "":
		return subject
	// A bare `never B` says just that B does not happen, so that is no warning.
	case p.Form == spec.NeverAfter || p.Form == spec.Never && p.B.While != nil:
		if !slices.ContainsFunc(p.B.Any, func(h spec.Observation) bool { return u.observed[h] }) {
			names := make([]string, len(p.B.Any))
			for i, h := range p.B.Any {
				names[i] = u.spec.DescribeObservation(h)
			}
			return strings.Join(names, " or ")
		}
	}
	return ""
}
