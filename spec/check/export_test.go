package check

import (
	"context"
	"errors"

	"github.com/ordain-go/ordain/spec"
)

// FindTracked returns, by Decl.Slot, the values that distinguish states in the first search.
func FindTracked(s *spec.Spec) []bool { return analyzeSpec(s).newCheckScope().tracked }

// SearchCheckRanges returns the report after the first search of Spec.
func SearchCheckRanges(ctx context.Context, s *spec.Spec, options Options) (*Report, error) {
	v := newVerification(ctx, analyzeSpec(s), options)
	if err := v.searchConcretely(v.newCheckScope()); err != nil {
		return nil, err
	}
	return v.buildReport(), nil
}

// CacheEagerly returns options with which even a small search uses the step cache.
func CacheEagerly(options Options) Options {
	options.cachesEagerly = true
	return options
}

// RunWithoutWiderSearch returns the report after the first search, and that after the proofs that follow it.
func RunWithoutWiderSearch(ctx context.Context, s *spec.Spec) (first, proved *Report, err error) {
	return runWithoutWiderSearch(newVerification(ctx, analyzeSpec(s), Options{}), highPrecision, (*verification).buildReport)
}

// UpgradeWithoutWiderSearch is RunWithoutWiderSearch for the upgrade of instances that start under from, without the slowest proof.
func UpgradeWithoutWiderSearch(ctx context.Context, from, to *spec.Spec) (first, proved *Report, err error) {
	c, err := composeVersions([]*spec.Spec{from}, to)
	if err != nil {
		return nil, nil, err
	}
	return runWithoutWiderSearch(newVerification(ctx, analyzeFlow(c.buildDataFlow()), Options{}), mediumPrecision, func(v *verification) *Report {
		report := newUpgradeReport(from, to)
		report.mergeUpgradeSearch(v)
		return report
	})
}

func runWithoutWiderSearch(v *verification, maxPrecision precision, buildReport func(*verification) *Report) (first, proved *Report, err error) {
	if err := v.searchConcretely(v.newCheckScope()); err != nil {
		return nil, nil, err
	}
	first = buildReport(v)
	for precision := lowPrecision; precision <= maxPrecision && !v.hasFailedStep(); precision++ {
		if err := v.prove(precision); err != nil && !errors.As(err, new(*LimitError)) {
			return nil, nil, err
		}
	}
	return first, buildReport(v), nil
}

// FindTrackedInSystem returns the test for whether the first search of a system tracks a declaration.
func FindTrackedInSystem(system *spec.System) func(*spec.Decl) bool {
	a := analyzeSystem(system)
	scope := systemScope{a, system, a.newCheckScope()}
	return scope.isTracked
}
