package check

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check/internal/linear"
)

// An abstraction holds some packs symbolically. A key then has an abstract value
// for each, and a test that the value does not decide is explored both ways, like a
// guard. The graph includes every run for all values, and so what holds in it is proved.
// It belongs to a single worker.
type abstraction struct {
	domains   []*packDomain
	domainOf  map[*spec.Decl]*packDomain
	pathCount int

	ranks       []rankSummary
	rankIndexes map[rankSummary]int

	// These record what some path of the search may do.
	mayLeaveRange bool
	mayOverflow   map[assignment]bool
}

func newAbstraction(scope *searchScope, precision precision) *abstraction {
	a := &abstraction{domainOf: map[*spec.Decl]*packDomain{}, rankIndexes: map[rankSummary]int{}, mayOverflow: map[assignment]bool{}}
	for _, p := range scope.packs {
		if !slices.ContainsFunc(scope.filterTracked(p.members), scope.isNarrowed) {
			continue
		}
		d := newPackDomain(a, scope.spec, p, precision)
		for _, member := range p.members {
			a.domainOf[member] = d
		}
		a.domains = append(a.domains, d)
	}
	return a
}

// findDomain returns that of the numbers that e reads, or nil if they are concrete.
func (a *abstraction) findDomain(e *spec.Expr) *packDomain {
	if reads := e.ListReads(); a != nil && len(reads) > 0 {
		return a.domainOf[reads[0]]
	}
	return nil
}

func (d *packDomain) compileComparison(e *spec.Expr) condition {
	var tests []func(*path) *pathResult
	for _, constraint := range d.listConstraints(e) {
		tests = append(tests, d.newTest(constraint))
	}
	isNegated := e.Op == spec.NotEqual
	return func(f *frame) bool {
		for _, test := range tests {
			result := test(f.paths[d.index])
			if result.ifTrue == nil || result.ifFalse != nil && !f.answers.chooseBranch() {
				f.paths[d.index] = result.ifFalse
				return isNegated
			}
			f.paths[d.index] = result.ifTrue
		}
		return !isNegated
	}
}

// compileAssignment continues a step with the values that are in range, and records if there may be others.
func (d *packDomain) compileAssignment(use assignment, checksRange, checksOverflow bool) op {
	sum := d.newSum(d.buildForm(use.value), use.target.Type)
	member, isMember := d.indexes[use.target]
	return func(f *frame) bool {
		result := sum(f.paths[d.index])
		d.owner.mayLeaveRange = d.owner.mayLeaveRange || checksRange && result.ifFalse != nil
		if checksOverflow && result.mayOverflow {
			d.owner.mayOverflow[use] = true
		}
		switch {
		case result.ifTrue == nil:
			f.violation = rangeViolation{}
			return false
		case use.statement.Raises != nil:
			f.paths[d.index], f.raisedValues[use.target.Slot] = result.ifTrue, result.form
		case isMember:
			f.paths[d.index] = d.assign(result.ifTrue, member, result.form)
		default:
			f.paths[d.index] = result.ifTrue
		}
		return true
	}
}

// loadPaths starts each pack's path from the abstract value in w.source.
func (w *worker) loadPaths() {
	if w.abstraction != nil {
		w.loadAbstractPaths()
	}
}

func (w *worker) loadAbstractPaths() {
	if w.fixedPaths != nil {
		copy(w.paths, w.fixedPaths)
		return
	}
	for i, d := range w.abstraction.domains {
		w.paths[i] = d.abstractValues[w.packFields[i].get(w.source)]
	}
}

// storePaths ends a step in one of the abstract values that each path allows.
func (w *worker) storePaths() {
	for i, d := range w.abstraction.domains {
		if !w.paths[i].hasStored {
			continue
		}
		successors := d.listSuccessors(w.paths[i])
		for len(successors) > 1 {
			if half := len(successors) / 2; w.answers.chooseBranch() {
				successors = successors[half:]
			} else {
				successors = successors[:half]
			}
		}
		if w.packFields[i].set(w.key, successors[0].value); w.needsFairness {
			w.marks.add(rankMark, successors[0].rank)
		}
	}
}

// maxWitnesses bounds the choices of symbolic fields with which a proof tries to show that an event is possible.
const maxWitnesses = 64

// listWitnesses returns ways to fix the symbolic fields of an event, in terms of the params and vars.
// The first leaves them free. An op reports false if its value may be outside the field's type.
func (a *abstraction) listWitnesses(event *spec.Event) [][]op {
	witnesses := [][]op{nil}
	for _, field := range event.Fields {
		if a == nil || a.domainOf[field] == nil {
			continue
		}
		d, shorter := a.domainOf[field], witnesses
		for _, value := range d.listWitnessValues(field) {
			sum := d.newSum(value, field.Type)
			bind := func(f *frame) bool {
				result := sum(f.paths[d.index])
				f.paths[d.index] = d.assign(f.paths[d.index], d.indexes[field], result.form)
				return result.ifFalse == nil && !result.mayOverflow
			}
			for _, witness := range shorter {
				if len(witnesses) < maxWitnesses {
					witnesses = append(witnesses, append(slices.Clip(witness), bind))
				}
			}
		}
	}
	return witnesses
}

// listWitnessValues returns the values on each side of each test of field, with other fields taken as zero.
func (d *packDomain) listWitnessValues(field *spec.Decl) []linear.Form {
	member := d.indexes[field]
	values := []linear.Form{linear.NewConstant(len(d.members), int64(field.Type.Range.Lo))}
	for _, comparison := range d.comparisons {
		for _, constraint := range d.listConstraints(comparison) {
			coefficient := constraint.Coefficients[member]
			if coefficient != 1 && coefficient != -1 {
				continue
			}
			boundary := linear.NewConstant(len(d.members), 0).AddMultiple(-coefficient, constraint)
			clear(boundary.Coefficients[d.storedCount:])
			for _, value := range []linear.Form{boundary, boundary.AddConstant(coefficient)} {
				if !slices.ContainsFunc(values, func(earlier linear.Form) bool { return earlier.FormatKey() == value.FormatKey() }) {
					values = append(values, value)
				}
			}
		}
	}
	return values
}
