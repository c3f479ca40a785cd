package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/spec"
)

// System checks a system, with the properties of each of its machines. It returns as [Spec] does.
func System(ctx context.Context, system *spec.System, options Options) (*Report, error) {
	a := analyzeSystem(system)
	v := &systemVerification{systemAnalysis: a, ctx: ctx, options: options.withDefaults(), claimResults: newClaimResults(system.ListProperties())}
	v.searched = system
	v.usedLinks, v.seenRoles = make([]bool, len(system.Links)), make([]monitor.Roles, len(system.Properties))
	if !options.Unreduced {
		if err := v.omitLocallyProved(); err != nil {
			return nil, err
		}
	}
	if err := v.searchScope(a.newCheckScope()); err != nil {
		return nil, err
	}
	wider, budget := a.newFullScope(), fullBudget
	if wider == nil {
		wider, budget = a.newSampleScope(), sampleBudget
	}
	if wider.stateBudget = budget; len(v.open) > 0 && !v.hasFailedStep() {
		// A later search that reaches a limit decides nothing, and the verdicts say so.
		if err := v.searchScope(wider); err != nil && !errors.As(err, new(*LimitError)) {
			return nil, err
		}
	}
	return v.buildReport(), nil
}

func listUnlinkedEvents(group *spec.Group) []*spec.Event {
	return slices.DeleteFunc(slices.Clone(group.Spec.Events), group.IsLinked)
}

// A systemVerification decides the claims of a system by a search within the
// `check` keys and, if that leaves values out, by a wider one.
type systemVerification struct {
	*systemAnalysis
	claimResults
	ctx     context.Context
	options Options

	// searched is the system with only the properties that a search of it must decide.
	searched   *spec.System
	stateCount int // of the first search
	usedLinks  []bool
	seenRoles  []monitor.Roles // by property
}

// omitLocallyProved drops each property that its machine satisfies in every environment, and so in this
// one too. Their monitors would multiply the states.
func (v *systemVerification) omitLocallyProved() error {
	// A link need not keep the promise of a `fair` event, so a proof that may rely on one does not carry over.
	canOmit := func(p *spec.SystemProperty) bool {
		isPromisedByLink := func(e *spec.Event) bool { return e.Fair != nil && p.Each.IsLinked(e) }
		return p.Own != nil && p.A != nil && (!isLivenessProperty(p.Own) || !slices.ContainsFunc(p.Each.Spec.Events, isPromisedByLink))
	}
	reports := map[*spec.Group]*Report{}
	for _, group := range v.system.Groups {
		if !slices.ContainsFunc(v.system.Properties, func(p *spec.SystemProperty) bool { return p.Each == group && canOmit(p) }) {
			continue
		}
		report, err := Spec(v.ctx, group.Spec, Options{MaxStates: sampleBudget, MaxMemory: v.options.MaxMemory})
		if reports[group] = report; err != nil && !errors.As(err, new(*LimitError)) {
			return err
		}
	}
	v.searched = new(*v.system)
	v.searched.Properties = slices.DeleteFunc(slices.Clone(v.system.Properties), func(p *spec.SystemProperty) bool {
		return canOmit(p) && reports[p.Each] != nil && reports[p.Each].GetVerdict(p.Own) == Proved
	})
	return nil
}

func (v *systemVerification) searchScope(values *searchScope) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case searchAbort:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	search := func(r reductions) *systemSearch {
		x := newSystemSearch(v.ctx, systemScope{v.systemAnalysis, v.searched, values}, v.options, r)
		x.explore()
		return x
	}
	x := search(reductions{usesSymmetry: !v.options.Unreduced, usesPartialOrder: !v.options.Unreduced})
	if x.needsFullOrder() {
		x = search(reductions{usesSymmetry: true})
	}
	failures, isShortest := x.findFailures(v.open)
	if !isShortest {
		x = search(reductions{usesSymmetry: true, needsUniqueForm: true})
		failures, _ = x.findFailures(v.open)
	}
	v.addSearch(failures, !x.isPartial)
	if values.stateBudget == 0 {
		v.stateCount = x.countStates()
	}
	for i, link := range x.links {
		v.usedLinks[i] = v.usedLinks[i] || link.wasUsed
	}
	for i, roles := range x.evaluator.SeenRoles {
		v.seenRoles[i] |= roles
	}
	return nil
}

// findFailures returns a counterexample for each of the claims that fails. It reports false,
// with none, for a failed `leads to` in a graph that may have several forms of one state.
func (x *systemSearch) findFailures(claims map[claim]bool) (failures map[claim]Failure, isShortest bool) {
	failures = map[claim]Failure{}
	for index, c := range listClaims(x.system.ListProperties()) {
		finding, isFound := x.findings[c]
		if !claims[c] {
			continue
		} else if isFound {
			failures[c] = x.buildFailure(c, finding)
		}
		if c.hasForm(spec.Reachable) {
			if i := slices.IndexFunc(x.openSubjects, func(s monitor.Subject) bool { return s.Property == index }); i >= 0 {
				failures[c] = x.buildUnreachableFailure(x.openSubjects[i])
			}
		}
		if c.property == nil || !isLivenessProperty(c.property) {
			continue
		}
		s := x.searchLiveness(index)
		n, hasFailed := s.findFairNode()
		if hasFailed && slices.ContainsFunc(x.symmetries, func(s *symmetry) bool { return !s.hasUniqueForm() }) {
			return nil, false
		}
		if !hasFailed {
			continue
		}
		entry, fair := s.findEarliestEntry(n)
		// A finding is the end of an instance with its own obligation pending. The shorter run is kept.
		if state, _ := s.splitNode(entry); !isFound || x.measureDistance(state) <= x.measureDistance(finding.at) {
			failures[c] = s.buildLivenessFailure(c.property, entry, fair)
		}
	}
	return failures, true
}

func (x *systemSearch) measureDistance(n node) (stepCount int) {
	for ; n != origin; n = *x.parents.getItem(int(n)) {
		stepCount++
	}
	return stepCount
}

func (x *systemSearch) buildUnreachableFailure(subject monitor.Subject) Failure {
	p := x.system.Properties[subject.Property]
	f := Failure{Kind: PropertyFailure, Property: p.Property, Pos: p.Pos, Call: -1, Message: describeUnreachable(p.Property)}
	if subject.Member != nil && p.Own == nil {
		f.Message = fmt.Sprintf("for `%s`, %s", subject.Member.ID, f.Message)
	}
	return f
}

func (v *systemVerification) buildReport() *Report {
	report := &Report{System: v.system, States: v.stateCount}
	for _, group := range v.system.Groups {
		report.Assumptions = append(report.Assumptions, listAssumptions(group.Spec.Tasks, listUnlinkedEvents(group), group.Name+".")...)
	}
	v.fillReport(report, v.listBounds, v.filterAssignments(v.mayOverflow))
	if v.hasFailedStep() {
		return report
	}
	for i, link := range v.system.Links {
		if !v.usedLinks[i] {
			report.Warnings = append(report.Warnings, newDiagnostic(link.Pos, "link `%s` is never used", link))
		}
	}
	for i, p := range v.system.Properties {
		if subject := findUnmatchedSubject(p.Property, v.seenRoles[i]); subject != "" && p.Own == nil && report.GetVerdict(p.Property) != Failed {
			report.Warnings = append(report.Warnings, describeVacuousProperty(p.Property, subject))
		}
	}
	return report
}
