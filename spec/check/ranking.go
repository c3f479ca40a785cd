package check

import "github.com/ordain-go/ordain/spec/check/internal/linear"

// A rankSummary says what a step does to each template of a pack, and to its negation.
// These are the candidate ranking functions. Each has one bit.
type rankSummary struct {
	domain        int
	nonIncreasing uint64
	// decreasing has those that the step lowers by at least one, from a value that is bounded below.
	decreasing uint64
}

func (d *packDomain) summarizeRank(p *path) rankSummary {
	summary := rankSummary{domain: d.index}
	for i, t := range d.templates {
		for sign, rank := range []linear.Form{t.form, t.form.Negate()} {
			bit := uint64(1) << (2*i + sign)
			change, isBounded := p.solver.Maximize(rank.Substitute(p.values).AddMultiple(-1, rank))
			if !isBounded || change > 0 {
				continue
			}
			if summary.nonIncreasing |= bit; change < 0 {
				if _, hasMinimum := p.solver.Minimize(rank); hasMinimum {
					summary.decreasing |= bit
				}
			}
		}
	}
	return summary
}

func (a *abstraction) internRank(summary rankSummary) int {
	index, isKnown := a.rankIndexes[summary]
	if !isKnown {
		index = len(a.ranks)
		a.rankIndexes[summary], a.ranks = index, append(a.ranks, summary)
	}
	return index
}

// removeFiniteEdges removes, from each fair component, the edges that a run can take only
// finitely often while it stays there: those that lower a ranking function that no edge of
// the component raises. It reports whether it removed any. Repeating it with the components
// that remain finds a lexicographic ranking.
func (s *livenessSearch) removeFiniteEdges() (removed bool) {
	// raised has, for each domain of each component, the ranking functions that an edge may raise.
	domainCount := len(s.abstraction.domains)
	raised := make([]uint64, len(s.fair)*domainCount)
	visitRanks := func(visit func(edgeIndex int, rank *rankSummary, raised *uint64)) {
		for n := range node(s.store.count) {
			if !s.isInFairComponent(n) {
				continue
			}
			for i, end := s.getEdgeRange(n); i < end; i++ {
				if !s.staysInComponent(n, i) {
					continue
				}
				for _, index := range s.labels.all[s.edges.getItem(i).label].ranks {
					rank := &s.abstraction.ranks[index]
					visit(i, rank, &raised[int(s.component[n])*domainCount+rank.domain])
				}
			}
		}
	}
	visitRanks(func(_ int, rank *rankSummary, raised *uint64) { *raised |= ^rank.nonIncreasing })
	visitRanks(func(edgeIndex int, rank *rankSummary, raised *uint64) {
		if rank.decreasing&^*raised != 0 {
			s.isRemoved[edgeIndex], removed = true, true
		}
	})
	return removed
}
