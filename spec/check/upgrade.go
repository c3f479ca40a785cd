package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// Upgrade proves that stored instances of from can go on under to: it takes every run of from,
// upgrades it at every stable state as Restore does, and checks the rest as [Spec] does. The runs
// of from include those that began under the versions in its `upgrades-from`.
//
// A failure of kind [Load] is an instance that to refuses. A property fails if it is violated at or
// after the upgrade, given what happened before. The errors are those of [Spec].
func Upgrade(ctx context.Context, from, to *spec.Spec, options Options) (*Report, error) {
	if from.Name != to.Name {
		return nil, fmt.Errorf("%s is machine `%s` and %s is machine `%s`, expected two versions of one machine", from.Pos.File, from.Name, to.Pos.File, to.Name)
	}
	report := newUpgradeReport(from, to)
	// Params are chosen at the start, so each version that an instance may start under has its own search.
	specs := listVersions(from, nil)
	for first := range slices.Backward(specs) {
		c, err := composeVersions(specs[first:], to)
		if err != nil {
			return nil, err
		}
		v := newVerification(ctx, analyzeFlow(c.buildDataFlow()), options)
		if err := v.run(); err != nil {
			if limitError, ok := errors.AsType[*LimitError](err); ok {
				limitError.Spec, limitError.From = to, from
			}
			return nil, err
		}
		report.mergeUpgradeSearch(v)
	}
	return report, nil
}

func newUpgradeReport(from, to *spec.Spec) *Report {
	return &Report{
		Spec: to, From: from, Changes: spec.Migration{From: from, To: to}.ListChanges(),
		Assumptions: listAssumptions(to.Tasks, to.Events, ""), verdicts: map[*spec.Property]Verdict{}, usedPositions: map[spec.Pos]bool{},
	}
}

// verdictsBySeverity has the weakest claim last.
var verdictsBySeverity = []Verdict{"", Proved, Bounded, Undecided, Failed}

func joinVerdicts(verdicts ...Verdict) Verdict {
	return slices.MaxFunc(verdicts, func(a, b Verdict) int {
		return slices.Index(verdictsBySeverity, a) - slices.Index(verdictsBySeverity, b)
	})
}

// mergeUpgradeSearch adds the results for the instances that start under one version.
func (r *Report) mergeUpgradeSearch(v *verification) {
	c, partial := v.composition, &Report{}
	v.fillReport(partial, v.listUpgradeBounds, v.filterAssignments(v.unprovedSums))
	originals := map[*spec.Property]*spec.Property{nil: nil}
	for i, p := range c.model.Properties {
		originals[p] = c.current.properties[i]
	}
	for p, original := range originals {
		r.verdicts[original] = joinVerdicts(r.verdicts[original], partial.verdicts[p])
	}
	r.States, r.loadVerdict = r.States+v.stateCount, joinVerdicts(r.loadVerdict, v.getVerdict(claim{kind: Load}, false))
	if unproved := c.versions[len(c.versions)-2].upgrades[0].unproved; unproved != nil {
		partial.Bounds, r.loadVerdict = append(partial.Bounds, unproved...), joinVerdicts(r.loadVerdict, Bounded)
	}
	for _, bound := range partial.Bounds {
		if !slices.Contains(r.Bounds, bound) {
			r.Bounds = append(r.Bounds, bound)
		}
	}
	for _, failure := range partial.Failures {
		failure.Property = originals[failure.Property]
		r.mergeFailure(failure)
	}
	r.mergeUsage(c.current, v.usage)
}

func (r *Report) mergeUsage(current *version, u *usage) {
	for _, state := range lookUpCopies(current.states, append([]*spec.State{current.spec.Root}, current.spec.States...)) {
		isUsed := u.wasEntered(state)
		for _, rule := range state.Rules {
			if u.rules[rule] {
				r.usedPositions[rule.Pos], isUsed = true, true
			}
		}
		for ; isUsed && state != current.getRoot(); state = state.Parent {
			r.usedPositions[state.Pos] = true
		}
	}
}

// addUpgrades proves the upgrade from each listed version. A state or transition that only upgraded instances use is not unused.
func (v *verification) addUpgrades(report *Report) error {
	for _, earlier := range v.spec.UpgradesFrom {
		upgrade, err := Upgrade(v.ctx, earlier, v.spec, v.options)
		if err != nil {
			return err
		}
		unused := v.usage.listAllUnused()
		report.upgrades = append(report.upgrades, upgrade)
		report.Warnings = slices.DeleteFunc(report.Warnings, func(w Diagnostic) bool { return upgrade.usedPositions[w.Pos] && slices.Contains(unused, w) })
	}
	return nil
}

// mergeFailure keeps the shortest counterexample to each claim, in the order of the claims.
func (r *Report) mergeFailure(failure Failure) {
	claims := listClaims(r.Spec.Properties)
	index, isKnown := slices.BinarySearchFunc(r.Failures, failure, func(a, b Failure) int {
		return cmp.Compare(slices.Index(claims, claim{a.Property, a.Kind}), slices.Index(claims, claim{b.Property, b.Kind}))
	})
	if !isKnown {
		r.Failures = slices.Insert(r.Failures, index, failure)
	} else if len(failure.Trace) < len(r.Failures[index].Trace) {
		r.Failures[index] = failure
	}
}

func (v *verification) listUpgradeBounds() []Diagnostic {
	if bounds := v.listBounds(); bounds != nil {
		return bounds
	}
	return []Diagnostic{newDiagnostic(v.composition.versions[0].spec.Pos, "a step of an earlier version can loop, and not all answers of its guards are checked")}
}
