package spectest

import "strings"

func (g *specGenerator) writeProperties() {
	titles := pickPrefix(g.randomSource, 0, 4, "the first claim", "a second one", "third", "the last")
	g.writeSectionKey("properties", len(titles))
	for _, title := range titles {
		g.writeLine(1, "%s: %s", title, g.generateProperty())
	}
}

func (g *specGenerator) generateProperty() string {
	switch g.drawIndex(8) {
	case 0:
		return "always " + g.generateCondition(g.buildScope(nil))
	case 1:
		return "reachable " + g.generateCondition(g.buildScope(nil))
	case 2:
		return "never " + g.generatePattern()
	case 3:
		return g.generatePattern() + " before " + g.generatePattern() + g.generatePerClause()
	case 4:
		return "never " + g.generatePattern() + " after " + g.generatePattern() + g.generatePerClause()
	case 5:
		return g.generatePattern() + " at most " + pickItem(g.randomSource, "once", "2 times") + g.generatePerClause()
	case 6:
		return g.generatePattern() + " leads to " + g.generatePattern()
	default:
		return g.generatePattern() + " leads to " + g.generatePattern() + g.generateWithinClause()
	}
}

func (g *specGenerator) generatePerClause() string {
	if g.drawOneIn(2) {
		return " per " + g.generatePattern()
	}
	return ""
}

func (g *specGenerator) generateWithinClause() string {
	if len(g.timers) == 0 {
		return ""
	}
	first := g.drawIndex(len(g.timers))
	return " within " + strings.Join(pickPrefix(g.randomSource, 1, len(g.timers)-first, g.timers[first:]...), " + ")
}

func (g *specGenerator) generatePattern() string {
	first := g.pickObservation()
	pattern, fields := first.name, first.qualifyFields(first.name)
	for more := 0; more < 2 && g.drawOneIn(4); more++ {
		pattern, fields = pattern+" or "+g.pickObservation().name, nil
	}
	if g.drawOneIn(3) {
		pattern += " while " + g.generateCondition(g.buildScope(fields))
	}
	return pattern
}

func (g *specGenerator) pickObservation() signal {
	switch kind := g.drawIndex(8); {
	case kind == 7 && len(g.timers) > 0:
		return signal{name: pickItem(g.randomSource, g.timers...)}
	case kind >= 5 && len(g.actions) > 0:
		return pickItem(g.randomSource, g.actions...)
	case kind >= 2:
		return signal{name: pickItem(g.randomSource, "enter ", "leave ") + g.pickStateName()}
	case len(g.tasks) > 0 && g.drawOneIn(3):
		return pickItem(g.randomSource, pickItem(g.randomSource, g.tasks...).outcomes...)
	default:
		return pickItem(g.randomSource, g.events...)
	}
}
