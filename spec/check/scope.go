package check

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// A searchScope says which values one search covers, and how it holds them.
type searchScope struct {
	*analysis
	tracked           []bool // by Decl.Slot
	honorsEventChecks bool
	// inputs has the values to try for each tracked param and field that is not symbolic.
	inputs map[*spec.Decl]inputDomain
	// narrowedInputs has those for which that leaves out values that may behave differently.
	narrowedInputs map[*spec.Decl]bool
	// windows has the values of each var beyond which the search does not follow a step.
	windows map[*spec.Decl]window
	// abstraction, if not nil, holds some packs symbolically.
	abstraction *abstraction
	// stateBudget, if not zero, ends the search early, with a partial graph.
	stateBudget int
}

// An inputDomain is a list of values or, if that is nil, a range.
type inputDomain struct {
	spec.Range
	values []int
}

func newListDomain(values []int) inputDomain {
	return inputDomain{spec.Range{Lo: slices.Min(values), Hi: slices.Max(values)}, values}
}

func (d *inputDomain) countValues() int {
	if d.values != nil {
		return len(d.values)
	}
	return d.Len()
}

func (d *inputDomain) getValue(index int) int {
	if d.values != nil {
		return d.values[index]
	}
	return d.Lo + index
}

// A window is a range or, if it has centers, the part of it within windowRadius of one of them.
type window struct {
	spec.Range
	centers []int // in ascending order
}

const (
	// windowRadius is how far the first search follows an int without a `check` range from each constant.
	windowRadius = 4
	// maxUnreducedValues is the largest range that is tried in full where representatives would do.
	maxUnreducedValues = 16
)

var specIntegers = spec.Range{Lo: -spec.MaxInt - 1, Hi: spec.MaxInt + 1}

func (w *window) contains(n int) bool {
	if w.centers == nil {
		return w.Contains(n)
	}
	index, _ := slices.BinarySearch(w.centers, n-windowRadius)
	return index < len(w.centers) && w.centers[index] <= n+windowRadius
}

// isNarrowed reports whether the first search may try fewer values of d than its type has.
func (a *analysis) isNarrowed(d *spec.Decl) bool {
	p := a.packOf[d]
	return p != nil && p.isRelational && d.Role != spec.Argument && (d.Type.Kind == spec.IntKind || d.Check != nil && *d.Check != d.Type.Range || a.wideRanges[d])
}

// newScope returns a scope with the declared types, and with chooseValues for each narrowed input.
func (a *analysis) newScope(tracked []bool, chooseValues func(*spec.Decl) inputDomain) *searchScope {
	scope := &searchScope{
		analysis: a, tracked: tracked,
		inputs: map[*spec.Decl]inputDomain{}, narrowedInputs: map[*spec.Decl]bool{}, windows: map[*spec.Decl]window{},
	}
	for _, d := range scope.filterTracked(a.spec.Decls) {
		if !a.isInput(d) {
			continue
		}
		domain := inputDomain{Range: d.Type.Range}
		switch p := a.packOf[d]; {
		case a.isNarrowed(d):
			domain = chooseValues(d)
			scope.narrowedInputs[d] = !d.Type.IsBounded() || domain.countValues() < d.Type.Range.Len()
		case p != nil && !p.isRelational && (!d.Type.IsBounded() || domain.Len() > maxUnreducedValues):
			domain = newListDomain(p.listRepresentatives(d))
		}
		scope.inputs[d] = domain
	}
	return scope
}

func (scope *searchScope) filterTracked(decls []*spec.Decl) []*spec.Decl {
	return slices.DeleteFunc(slices.Clone(decls), func(d *spec.Decl) bool { return !scope.tracked[d.Slot] })
}

// isSymbolic reports whether the abstraction holds d, so that a key does not.
func (scope *searchScope) isSymbolic(d *spec.Decl) bool {
	return scope.abstraction != nil && scope.abstraction.domainOf[d] != nil
}

// filterConcrete returns the decls that are tracked and not symbolic.
func (scope *searchScope) filterConcrete(decls []*spec.Decl) []*spec.Decl {
	return slices.DeleteFunc(scope.filterTracked(decls), scope.isSymbolic)
}

// getWindow returns the values of d that the search follows and, for a param or var, that a key can hold.
func (scope *searchScope) getWindow(d *spec.Decl) window {
	if w, ok := scope.windows[d]; ok {
		return w
	}
	switch p := scope.packOf[d]; {
	case d.Role == spec.Param:
		return window{Range: scope.inputs[d].Range}
	case d.Type.IsBounded():
		return window{Range: d.Type.Range}
	case p != nil && !p.isRelational: // it holds only constants and inputs, which lie between the cuts
		values := slices.Concat(p.listConstants(), p.listRepresentatives(d))
		return window{Range: spec.Range{Lo: slices.Min(values) - maxUnreducedValues, Hi: slices.Max(values) + maxUnreducedValues}}
	}
	return window{Range: specIntegers}
}

// newCheckScope returns the scope of the first search, which keeps to the `check` keys.
func (a *analysis) newCheckScope() *searchScope {
	scope := a.newScope(a.findTracked(a.eventChecks), func(d *spec.Decl) inputDomain {
		if d.Check != nil {
			return inputDomain{Range: *d.Check}
		}
		values := a.packOf[d].listRepresentatives(d)
		return newSampleDomain(d, append(values, values[0]+1, values[0]+2))
	})
	scope.honorsEventChecks = true
	for _, d := range scope.filterTracked(a.spec.Vars) {
		switch p := a.packOf[d]; {
		case !a.isNarrowed(d):
		case d.Check != nil:
			scope.windows[d] = window{Range: *d.Check}
		default:
			centers := slices.Concat(p.cuts, p.listConstants())
			for _, member := range p.members {
				if member.Check != nil {
					centers = append(centers, member.Check.Lo, member.Check.Hi)
				}
			}
			slices.Sort(centers)
			scope.windows[d] = window{spec.Range{Lo: centers[0] - windowRadius, Hi: centers[len(centers)-1] + windowRadius}, centers}
		}
	}
	return scope
}

// newWideRangeScope returns the scope of the first search with every value of each wide range, or nil if there is none.
func (a *analysis) newWideRangeScope() *searchScope {
	if len(a.wideRanges) == 0 {
		return nil
	}
	scope := a.newCheckScope()
	for d := range a.wideRanges {
		if delete(scope.windows, d); scope.tracked[d.Slot] && a.isInput(d) {
			scope.inputs[d], scope.narrowedInputs[d] = inputDomain{Range: d.Type.Range}, false
		}
	}
	return scope
}

// newSampleDomain returns those of the values that d's type allows.
func newSampleDomain(d *spec.Decl, values []int) inputDomain {
	return newListDomain(sortByMagnitude(slices.DeleteFunc(values, func(n int) bool { return !d.Type.AllowsValue(n) })))
}

// newSampleScope returns a scope that tries small values, values beside each constant, and some large ones.
func (a *analysis) newSampleScope() *searchScope {
	return a.newScope(a.findTracked(), func(d *spec.Decl) inputDomain {
		p := a.packOf[d]
		values := []int{-2, -1, 0, 1, 2, 3, 4, 5, 10, 100}
		for _, n := range slices.Concat(p.cuts, p.listConstants()) {
			values = append(values, n, n+1, -n, -n-1)
		}
		if d.Check != nil {
			values = append(values, d.Check.Lo-1, d.Check.Lo, d.Check.Hi, d.Check.Hi+1)
		}
		return newSampleDomain(d, values)
	})
}

// newFullScope returns a scope with every value of each input, or nil if one is an int.
func (a *analysis) newFullScope() *searchScope {
	isFinite := true
	scope := a.newScope(a.findTracked(), func(d *spec.Decl) inputDomain {
		isFinite = isFinite && d.Type.IsBounded()
		return inputDomain{Range: d.Type.Range}
	})
	if !isFinite {
		return nil
	}
	return scope
}

// newProofScope returns a scope that covers every value, by holding each pack with a narrowed member symbolically.
func (a *analysis) newProofScope(precision precision) *searchScope {
	scope := a.newScope(a.findTracked(a.listOverflowValues()), func(*spec.Decl) inputDomain { return inputDomain{} })
	scope.narrowedInputs, scope.abstraction = nil, newAbstraction(scope, precision)
	return scope
}

func (scope *searchScope) hasNarrowedInput(decls []*spec.Decl) bool {
	return slices.ContainsFunc(decls, func(d *spec.Decl) bool { return scope.narrowedInputs[d] })
}
