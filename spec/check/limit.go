package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/spec"
)

// A LimitError reports a search that stopped at one of its limits. Nothing was proved.
type LimitError struct {
	// One of these is set.
	Spec   *spec.Spec
	System *spec.System
	// From is set if the search was that of the upgrade from it to Spec.
	From *spec.Spec
	// One of these is the limit that was reached, and the others are zero.
	MaxStates int
	MaxMemory int64
	// MaxAnswerSequences bounds the ways in which the guard calls of one step can be answered.
	MaxAnswerSequences int
	// Largest has the declarations that took the most values, largest first.
	Largest []DomainUsage

	// LargestParts describes the groups, queues and values of a system that multiply its states most, largest first.
	LargestParts []Diagnostic
	// counter is the `at most` property with the highest count, if counter states caused the error.
	counter *spec.Property
}

// A DomainUsage is the number of values that a declaration took before the search stopped.
type DomainUsage struct {
	Decl   *spec.Decl
	Values int
}

func (e *LimitError) Error() string {
	limit := fmt.Sprintf("%d states", e.MaxStates)
	if e.MaxAnswerSequences != 0 {
		limit = fmt.Sprintf("%d sequences of guard answers in one step", e.MaxAnswerSequences)
	} else if e.MaxMemory%(1<<20) != 0 {
		limit = fmt.Sprintf("%d bytes", e.MaxMemory)
	} else if e.MaxMemory != 0 {
		limit = fmt.Sprintf("%d MiB", e.MaxMemory>>20)
	}
	name, pos, _ := describeChecked(e.Spec, e.System)
	if e.From != nil {
		name = "the upgrade from " + e.From.Pos.File
	}
	lines := []string{fmt.Sprintf("%s: the search of %s would exceed its limit of %s, so nothing is proved", pos.File, name, limit)}
	for _, part := range e.LargestParts {
		lines = append(lines, part.String())
	}
	if p := e.counter; p != nil {
		lines = append(lines, fmt.Sprintf("%s: property %q keeps a count of up to %d in each state", p.Pos.FormatFileLine(), p.Title, p.Limit))
	}
	for _, s := range e.Largest {
		lines = append(lines, fmt.Sprintf("%s: %s `%s` takes %d values or more of %s",
			s.Decl.Pos.FormatFileLine(), s.Decl.Role, s.Decl.GetFullName(), s.Values, describeDomain(s.Decl)))
	}
	return strings.Join(lines, "\n")
}

func describeDomain(d *spec.Decl) string {
	if d.Check != nil {
		return d.Check.String()
	}
	return d.Type.String()
}

type limit bool

const (
	stateLimit  limit = false
	memoryLimit limit = true
)

// checkLimits fails if the check was cancelled, or extraBytes more would exceed MaxMemory.
func (g *graph) checkLimits(extraBytes int64) error {
	if g.options.Progress != nil {
		g.options.Progress(g.countStates())
	}
	if extraBytes > g.countFreeBytes() {
		return g.newLimitError(memoryLimit)
	}
	return g.ctx.Err()
}

func (g *graph) countFreeBytes() int64 {
	return g.options.MaxMemory - g.store.countBytes() - g.labels.bytes - g.parents.countBytes() - 8*int64(g.edges.length+g.edgeEnds.length)
}

// computeFanOut returns the maximum number of steps from one state. It fails if those
// alone, or the choices of params, would exceed a limit.
func (g *graph) computeFanOut() (int, error) {
	countAll := func(events []compiledEvent) (total int) {
		for i := range events {
			total += g.countChoices(&events[i])
		}
		return total
	}
	maxStepsBySlot := make([]int, len(g.slotFields))
	for _, r := range g.rows {
		if r != nil {
			maxStepsBySlot[r.atom.Slot] = max(maxStepsBySlot[r.atom.Slot], countAll(r.events))
		}
	}
	fanOut := countAll(g.globalEvents.events)
	for _, count := range maxStepsBySlot {
		fanOut += count
	}
	fanOut = max(fanOut, 1)
	maxChoiceCount := max(fanOut, g.countChoices(&g.start))
	if maxChoiceCount > max(cmp.Or(g.stateBudget, g.options.MaxStates), stepsPerBatch) {
		return 0, g.newLimitError(stateLimit)
	}
	return fanOut, g.checkLimits(g.estimateStepBytes(maxChoiceCount))
}

func (g *graph) estimateStepBytes(steps int) int64 {
	const stepSize = 12
	return int64(steps) * int64(stepSize+8*g.width)
}

// countChoices returns the number of assignments to the fields of e, capped at maxStateCount+1.
func (g *graph) countChoices(e *compiledEvent) int {
	n := 1
	for _, d := range e.fields {
		n = min(n*min(d.domain.countValues(), maxStateCount+1), maxStateCount+1)
	}
	return n
}

func (g *graph) newLimitError(reached limit) *LimitError {
	e := &LimitError{Spec: g.spec, MaxStates: g.options.MaxStates}
	if reached == memoryLimit {
		e.MaxStates, e.MaxMemory = 0, g.options.MaxMemory
	}
	for _, d := range g.filterConcrete(g.spec.Decls) {
		domain := g.inputs[d]
		usage := DomainUsage{d, domain.countValues()}
		if d.Role == spec.Var {
			usage.Values = g.countDistinctValues(g.declFields[d])
		}
		if d.Role != spec.Argument && usage.Values > 1 {
			e.Largest = append(e.Largest, usage)
		}
	}
	slices.SortStableFunc(e.Largest, func(a, b DomainUsage) int { return cmp.Compare(b.Values, a.Values) })
	e.Largest = e.Largest[:min(len(e.Largest), 8)]
	return e
}

// countDistinctValues counts the values in a sample of the states.
func (g *graph) countDistinctValues(field bitField) int {
	const sample = 50_000
	seen := map[int]bool{}
	for n := 1; n < g.store.count; n += 1 + g.store.count/sample {
		seen[field.get(g.store.getKey(node(n)))] = true
	}
	return len(seen)
}
