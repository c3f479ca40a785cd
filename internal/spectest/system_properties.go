package spectest

import "fmt"

// A sentenceGenerator draws one property of a system or, if owner is set, of that machine.
type sentenceGenerator struct {
	*systemGenerator
	owner, each *group
}

func (g *systemGenerator) generateProperties(owner *group, count int) string {
	text := includeIf(count > 0, "properties:\n")
	for i := range count {
		s, prefix := sentenceGenerator{g, owner, owner}, ""
		if m := pickItem(g.randomSource, g.groups...); owner == nil && m.count > 0 && !g.drawOneIn(3) {
			s.each, prefix = m, "for each "+m.name+": "
		}
		text += fmt.Sprintf("  p%d: %q\n", i, prefix+s.generateSentence())
	}
	return text
}

func (s sentenceGenerator) pickGroup() (m *group, prefix string) {
	if s.owner != nil {
		return s.owner, ""
	}
	if m = pickItem(s.randomSource, s.groups...); s.each != nil && s.drawOneIn(2) {
		m = s.each
	}
	return m, m.name + "."
}

func (s sentenceGenerator) generateSentence() string {
	a, b, reset := s.generatePattern(), s.generatePattern(), ""
	if s.drawOneIn(3) {
		reset = " per " + s.generatePattern()
	}
	switch s.drawIndex(11) {
	case 0:
		return "always not (" + s.generateCondition(nil) + " and " + s.generateCondition(nil) + ")"
	case 1:
		return "reachable " + s.generateCondition(nil) + " and " + s.generateCondition(nil)
	case 2:
		return "never " + a
	case 3:
		return a + " before " + b + reset
	case 4:
		return "never " + b + " after " + a + reset
	case 5:
		return a + " at most " + pickItem(s.randomSource, "once", "2 times") + reset
	case 6, 7:
		if m, prefix := s.pickGroup(); m.hasTimer && (m.count == 0 || m == s.each) {
			return a + " leads to " + b + " within " + prefix + "tick"
		}
	}
	return a + " leads to " + b
}

func (s sentenceGenerator) generatePattern() string {
	m, prefix := s.pickGroup()
	state := pickItem(s.randomSource, m.states...)
	observations := []string{"enter " + prefix + state, "leave " + prefix + state}
	for _, in := range m.inputs {
		observations = append(observations, prefix+in.name)
		if in.hasFlag {
			observations = append(observations, prefix+in.name+" while "+prefix+in.name+".flag")
		}
	}
	for _, out := range m.outputs {
		observations = append(observations, prefix+out.name)
	}
	if s.drawOneIn(5) {
		return observations[s.drawIndex(3)] + " while " + s.generateCondition(m)
	}
	return pickItem(s.randomSource, observations...)
}

// generateCondition may read the member of observed, which may be nil.
func (s sentenceGenerator) generateCondition(observed *group) string {
	m, prefix := s.pickGroup()
	condition := prefix + pickItem(s.randomSource, m.states...)
	if m.hasVar && s.drawOneIn(3) {
		condition = prefix + "n == 1"
	}
	if s.owner == nil && m.count > 0 && (m != s.each && m != observed || s.drawOneIn(4)) {
		return fmt.Sprintf("count(%s) %s %d", condition, pickItem(s.randomSource, "==", ">="), s.drawInRange(1, m.count))
	}
	return condition
}
