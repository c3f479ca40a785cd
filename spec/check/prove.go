package check

import (
	"context"
	"errors"
	"maps"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check/internal/linear"
)

// The budgets of the searches that follow the first, in states.
const (
	sampleBudget = 100_000
	fullBudget   = 1_000_000
	// A proof may have baseProofBudget states, and proofBudgetFactor for each of the first search.
	baseProofBudget   = 100_000
	proofBudgetFactor = 8
)

// A verification decides each claim of a spec by a series of searches. The first keeps
// to the `check` keys. If that leaves values out, an abstraction tries to prove the
// claims for all values, and wider concrete searches look for counterexamples.
type verification struct {
	*analysis
	claimResults
	ctx     context.Context
	options Options

	stateCount int // of the first search
	// unprovedSums has the assignments that may overflow.
	unprovedSums map[assignment]bool
	usage        *usage
}

func newVerification(ctx context.Context, a *analysis, options Options) *verification {
	s := a.spec
	return &verification{
		analysis: a, ctx: ctx, options: options.withDefaults(),
		claimResults: newClaimResults(s.Properties), unprovedSums: maps.Clone(a.mayOverflow), usage: newUsage(s),
	}
}

func (v *verification) run() error {
	if err := v.searchConcretely(v.newCheckScope()); err != nil {
		return err
	}
	stages := []func() error{
		func() error { return v.prove(lowPrecision) },
		func() error { return v.prove(mediumPrecision) },
		func() error { return v.searchWithinBudget(v.newSampleScope(), sampleBudget) },
		func() error { return v.prove(highPrecision) },
		func() error { return v.searchWithinBudget(v.newFullScope(), fullBudget) },
		v.searchWideRanges,
	}
	for _, stage := range stages {
		if v.hasFailedStep() {
			break
		}
		// A later search that reaches a limit decides nothing, and the verdicts say so.
		if err := stage(); err != nil && !errors.As(err, new(*LimitError)) {
			return err
		}
	}
	return nil
}

func (v *verification) searchWithinBudget(scope *searchScope, budget int) error {
	// Only a concrete run shows that a transition is taken, so a sample also runs for an unconfirmed warning.
	isNeeded := len(v.open) > 0 || budget == sampleBudget && v.hasUnconfirmedWarning()
	if scope == nil || !isNeeded {
		return nil
	}
	scope.stateBudget = budget
	return v.searchConcretely(scope)
}

// hasUnconfirmedWarning is false for an upgrade, whose report has no warnings.
func (v *verification) hasUnconfirmedWarning() bool {
	return v.composition == nil && v.usage.hasUnconfirmedWarning()
}

// searchWideRanges enumerates the ranges that the first search sampled, if a claim or a warning is left.
func (v *verification) searchWideRanges() error {
	if len(v.open) == 0 {
		return v.searchWithinBudget(v.newWideRangeScope(), sampleBudget)
	}
	return v.searchWithinBudget(v.newWideRangeScope(), v.options.MaxStates)
}

// searchConcretely records the counterexamples in a scope. If that covered every value, no claim stays open.
func (v *verification) searchConcretely(scope *searchScope) error {
	options := v.options
	if scope.stateBudget > 0 {
		options.Workers = 1 // so that the budget ends the search at the same state on any machine
	}
	g, err := exploreGraph(v.ctx, compileProgram(scope), options)
	if err != nil {
		return err
	}
	failures, err := g.findFailures(v.open)
	if err != nil {
		return err
	}
	v.addSearch(failures, g.isExhaustive())
	if scope.stateBudget == 0 {
		v.stateCount = g.countStates()
	}
	v.usage.addGraph(g)
	return nil
}

// prove closes the open claims that hold in the abstraction.
func (v *verification) prove(precision precision) (err error) {
	// The last proof follows the sample, and so runs only for the warnings that no concrete run removes.
	if len(v.open) == 0 && len(v.unprovedSums) == 0 && (precision < highPrecision || !v.hasUnconfirmedWarning()) {
		return nil
	}
	runWithinProofLimits(func() {
		options := v.options
		options.Workers, options.MaxStates = 1, min(options.MaxStates, baseProofBudget+proofBudgetFactor*v.stateCount)
		var g *graph
		if g, err = exploreGraph(v.ctx, compileProgram(v.newProofScope(precision)), options); err == nil {
			err = v.closeProvedClaims(g)
		}
	})
	return err
}

func (v *verification) closeProvedClaims(g *graph) error {
	hasFinding := map[Kind]bool{}
	for _, f := range g.findings {
		hasFinding[f.kind] = true
	}
	if hasFinding[Loop] || !g.isExhaustive() { // some steps were not followed to their end
		return nil
	}
	v.usage.addAbstractGraph(g)
	mayLeaveRange := hasFinding[Range] || g.abstraction.mayLeaveRange
	product, err := g.buildProduct()
	if err != nil {
		return err
	}
	for index, c := range v.claims {
		if !v.open[c] {
			continue
		}
		mayFail := hasFinding[c.kind] && c.property == nil || mayLeaveRange && (c.kind == Range || c.kind == Load && v.composition != nil || c.hasForm(spec.LeadsTo))
		if c.property != nil && !mayFail {
			if mayFail, err = product.hasDecidingRun(index); err != nil {
				return err
			}
		}
		if !mayFail { // for `reachable`, the failure that the first search found is confirmed
			delete(v.open, c)
		}
	}
	for use := range v.unprovedSums {
		if !g.abstraction.mayOverflow[use] {
			delete(v.unprovedSums, use)
		}
	}
	return nil
}

// runWithinProofLimits calls run, and reports false if it was abandoned at a limit of the abstraction.
func runWithinProofLimits(run func()) (isComplete bool) {
	defer func() {
		switch value := recover(); value {
		case nil, proofTooLarge{}, linear.Overflow{}:
		default:
			panic(value)
		}
	}()
	run()
	return true
}

func (v *verification) buildReport() *Report {
	report := &Report{Spec: v.spec, States: v.stateCount, Assumptions: listAssumptions(v.spec.Tasks, v.spec.Events, "")}
	v.fillReport(report, v.listBounds, v.filterAssignments(v.unprovedSums))
	report.Warnings = v.usage.listWarnings(report)
	return report
}

// listBounds names the declarations that kept the first search from covering every value.
func (v *verification) listBounds() (bounds []Diagnostic) {
	for _, d := range v.newCheckScope().filterTracked(v.spec.Decls) {
		if v.isNarrowed(d) && (d.Role != spec.Field || v.isInput(d)) {
			bounds = append(bounds, describeNarrowing(v.composition.restoreRole(d)))
		}
	}
	return append(bounds, describeEventChecks(v.spec.Events)...)
}
