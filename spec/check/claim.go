package check

import (
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// A claim is a property, or else that there is no failure of a built-in kind.
type claim struct {
	property *spec.Property
	kind     Kind
}

var builtInKinds = []Kind{Load, Unhandled, Overflow, DeadEnd, Range, Loop}

func listClaims(properties []*spec.Property) (claims []claim) {
	for _, p := range properties {
		claims = append(claims, claim{p, PropertyFailure})
	}
	for _, kind := range builtInKinds {
		claims = append(claims, claim{kind: kind})
	}
	return claims
}

func (c claim) hasForm(form spec.Form) bool { return c.property != nil && c.property.Form == form }

// claimResults has what the searches so far have decided.
type claimResults struct {
	claims   []claim
	failures map[claim]Failure
	// open has the claims that are neither proved nor failed for all values.
	open map[claim]bool
}

func newClaimResults(properties []*spec.Property) claimResults {
	r := claimResults{listClaims(properties), map[claim]Failure{}, map[claim]bool{}}
	for _, c := range r.claims {
		r.open[c] = true
	}
	return r
}

// addSearch records the counterexamples of a concrete search. If that covered every value, no claim stays open.
func (r *claimResults) addSearch(failures map[claim]Failure, isExhaustive bool) {
	for c := range r.open {
		failure, hasFailed := failures[c]
		if hasFailed {
			r.failures[c] = failure
		} else {
			delete(r.failures, c)
		}
		// A run decides `reachable` by satisfying it, and any other claim by violating it.
		if isExhaustive || hasFailed != c.hasForm(spec.Reachable) {
			delete(r.open, c)
		}
	}
}

// hasFailedStep reports whether a step can fail, so that no search can go past it.
func (r *claimResults) hasFailedStep() bool {
	return slices.ContainsFunc([]Kind{Range, Loop, Overflow, Load}, func(kind Kind) bool {
		_, hasFailed := r.failures[claim{kind: kind}]
		return hasFailed
	})
}

func (r *claimResults) getVerdict(c claim, mayOverflow bool) Verdict {
	switch _, hasFailed := r.failures[c]; {
	case hasFailed:
		return Failed
	case c.hasForm(spec.Reachable):
		return Proved
	case r.hasFailedStep():
		return Undecided
	case r.open[c] || mayOverflow && (c.kind == Range || c.hasForm(spec.LeadsTo)):
		return Bounded
	}
	return Proved
}

// fillReport sets the verdicts, failures and bounds. unprovedSums has the assignments that may overflow.
func (r *claimResults) fillReport(report *Report, listBounds func() []Diagnostic, unprovedSums []assignment) {
	report.verdicts = map[*spec.Property]Verdict{}
	for _, c := range r.claims {
		verdict := r.getVerdict(c, len(unprovedSums) > 0)
		if failure := r.failures[c]; verdict == Failed {
			if r.open[c] {
				failure.Message += " within the values that were searched"
			}
			report.Failures = append(report.Failures, failure)
		}
		if c.property != nil || verdict == Bounded {
			report.verdicts[c.property] = verdict
		}
	}
	if len(r.open) > 0 {
		report.Bounds = listBounds()
	}
	for _, use := range unprovedSums {
		if !r.hasFailedStep() {
			report.Bounds = append(report.Bounds, newDiagnostic(use.statement.Pos, "`%s` may overflow int", use.statement))
		}
	}
}

func describeNarrowing(d *spec.Decl) Diagnostic {
	if d.Check != nil {
		return newDiagnostic(d.Pos, "%s `%s` is checked in %s", d.Role, d.GetFullName(), d.Check)
	}
	return newDiagnostic(d.Pos, "%s `%s` is checked only near the spec's constants", d.Role, d.GetFullName())
}

func describeEventChecks(events []*spec.Event) (bounds []Diagnostic) {
	for _, event := range events {
		if !event.Check.IsTrue() {
			bounds = append(bounds, newDiagnostic(event.Pos, "event `%s` is checked only while `%s`", event.Name, event.Check))
		}
	}
	return bounds
}

func describeUnreachable(p *spec.Property) string {
	return fmt.Sprintf("`%s` is true in no stable state", p.Cond)
}
