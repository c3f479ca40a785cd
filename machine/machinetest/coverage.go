package machinetest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/spec"
)

// recordCoverage marks the rules that r, a passing run, took in every candidate state.
func (s *Suite) recordCoverage(r *run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken == nil {
		s.taken = make([]bool, len(s.Spec.Rules))
	}
	for _, rule := range intersectTakenRules(r.candidates...) {
		s.taken[rule.Index] = true
	}
	if r.inconclusive {
		s.inconclusiveRunCount++
	}
}

func intersectTakenRules(candidates ...*candidateState) []*spec.Rule {
	if len(candidates) == 1 {
		return candidates[0].taken
	}
	return slices.DeleteFunc(slices.Clone(candidates[0].taken), func(rule *spec.Rule) bool {
		return slices.ContainsFunc(candidates[1:], func(c *candidateState) bool { return !slices.Contains(c.taken, rule) })
	})
}

// ListUncoveredRules returns the transitions that no passing run of the suite has taken.
func (s *Suite) ListUncoveredRules() []*spec.Rule {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.Spec.Rules), func(rule *spec.Rule) bool { return s.taken != nil && s.taken[rule.Index] })
}

// FormatCoverage returns the transition coverage, with a line for each of [Suite.ListUncoveredRules].
func (s *Suite) FormatCoverage() string {
	uncovered := s.ListUncoveredRules()
	lines := []string{fmt.Sprintf("%d of %d transitions taken", len(s.Spec.Rules)-len(uncovered), len(s.Spec.Rules))}
	for _, rule := range uncovered {
		lines = append(lines, fmt.Sprintf("%s: never taken: %s", rule.Pos.FormatFileLine(), rule))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inconclusiveRunCount > 0 {
		lines = append(lines, fmt.Sprintf("%d runs were inconclusive: they exceeded the limit on event orders to try", s.inconclusiveRunCount))
	}
	return strings.Join(lines, "\n")
}
