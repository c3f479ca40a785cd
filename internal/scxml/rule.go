package scxml

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// maxBranches is the most branches of <if> elements, over all the paths through one transition.
const maxBranches = 256

// A rule is a transition of the spec. The rules of one SCXML transition are tried in order.
type rule struct {
	condition  *expr
	statements []*statement
}

// A rulePlanner moves the conditions of <if> elements into the conditions of rules. SCXML
// evaluates them after the exits and a spec before, so what they read must not change between.
type rulePlanner struct {
	*converter
	// exitWriters has the indexes of the states whose exit assigns the variable, in ascending order.
	exitWriters map[*variable][]int
	// writerRegions has up to two regions in which a transition for the event assigns the variable.
	writerRegions map[eventAndVariable][]*state
	// hasSeveralRegions is whether the event has transitions in several regions.
	hasSeveralRegions map[*event]bool
	statementCount    int

	// These describe the transition being planned.
	transition *transition
	// sharedTriggers has the triggers that may select another transition in the same microstep.
	sharedTriggers []*event
	branchCount    int
}

type eventAndVariable struct {
	event    *event
	variable *variable
}

func (c *converter) planRules() {
	p := &rulePlanner{converter: c, exitWriters: map[*variable][]int{}, writerRegions: map[eventAndVariable][]*state{}, hasSeveralRegions: map[*event]bool{}}
	for _, s := range c.states {
		for _, statement := range s.exit {
			p.exitWriters[statement.variable] = append(p.exitWriters[statement.variable], s.index)
		}
	}
	for _, t := range c.transitions {
		for _, trigger := range t.triggers {
			p.addWriters(t, trigger)
		}
	}
	for _, t := range c.transitions {
		p.transition, p.sharedTriggers, p.branchCount = t, nil, 0
		if t.source.region != nil || t.source.hasRegions {
			p.sharedTriggers = slices.DeleteFunc(slices.Clone(t.triggers), func(trigger *event) bool { return !p.hasSeveralRegions[trigger] })
		}
		t.rules = p.appendStatements([]rule{{condition: t.condition}}, t.content)
	}
}

func (p *rulePlanner) addWriters(t *transition, trigger *event) {
	region := t.source.region
	if region != trigger.transitions[0].source.region {
		p.hasSeveralRegions[trigger] = true
	}
	walkStatements(t.content, func(s *statement) {
		key := eventAndVariable{trigger, s.variable}
		if regions := p.writerRegions[key]; len(regions) < 2 && !slices.Contains(regions, region) {
			p.writerRegions[key] = append(regions, region)
		}
	})
}

// appendStatements appends statements to each of rules, and splits the rules at each <if>.
func (p *rulePlanner) appendStatements(rules []rule, statements []*statement) []rule {
	for _, s := range statements {
		if s.branches != nil {
			var split []rule
			for _, r := range rules {
				split = append(split, p.splitRule(r, s)...)
			}
			rules = split
			continue
		}
		if s.value != nil {
			s = &statement{element: s.element, variable: s.variable, value: p.resolveStateTests(s.element, s.value)}
		}
		if p.statementCount += len(rules); p.statementCount > maxExpandedStatements {
			p.fatalf(p.transition.element, "the transitions expand to more than %d statements", maxExpandedStatements)
		}
		for index := range rules {
			rules[index].statements = append(rules[index].statements, s)
		}
	}
	return rules
}

func (p *rulePlanner) splitRule(r rule, conditional *statement) (rules []rule) {
	for _, b := range conditional.branches {
		if p.branchCount++; p.branchCount > maxBranches {
			p.fatalf(p.transition.element, "the paths through its <if> elements have more than %d branches", maxBranches)
		}
		condition := p.hoistCondition(b, r.statements)
		if condition != falseExpr {
			p.statementCount += len(r.statements)
			branchRule := rule{newBinary(spec.And, r.condition, condition), slices.Clip(r.statements)}
			rules = append(rules, p.appendStatements([]rule{branchRule}, b.body)...)
		}
		if condition == trueExpr {
			break
		}
	}
	return rules
}

// hoistCondition returns what must hold at selection for the condition of b to hold after preceding.
func (p *rulePlanner) hoistCondition(b branch, preceding []*statement) *expr {
	condition := p.resolveStateTests(b.element, b.condition)
	for _, s := range slices.Backward(preceding) {
		if s.variable == nil || condition.op == spec.Const {
			continue
		}
		condition = condition.mapOperands(func(operand *expr) *expr {
			if operand.variable == s.variable {
				return s.value
			}
			return operand
		})
		if condition.operatorCount > spec.MaxTokens {
			p.fatalf(b.element, "with the assignments before it substituted, cond has more than %d operators", spec.MaxTokens)
		}
	}
	condition.walkNodes(func(operand *expr) {
		if v := operand.variable; v != nil && (p.isAssignedOnExit(v) || p.isAssignedConcurrently(v)) {
			p.errorf(b.element, "cond depends on %s, which an <onexit> or another region may assign earlier in the same microstep", quote(v.id))
		}
	})
	return condition
}

// resolveStateTests returns e with its state tests as they are after the transition's exits.
func (p *rulePlanner) resolveStateTests(owner *element, e *expr) *expr {
	return e.mapOperands(func(operand *expr) *expr {
		switch domain := p.transition.domain; {
		case operand.op != spec.InState:
		case domain != nil && domain != operand.state && domain.containsState(operand.state):
			return falseExpr
		case len(p.sharedTriggers) > 0:
			p.errorf(owner, "In(%s) may be changed by another region's transition in the same microstep", quote(operand.state.id))
		}
		return operand
	})
}

func (p *rulePlanner) isAssignedOnExit(v *variable) bool {
	t, writers := p.transition, p.exitWriters[v]
	if len(p.sharedTriggers) > 0 {
		return len(writers) > 0
	} else if t.domain == nil {
		return false
	}
	hasWriter := func(first, last int) bool {
		index, _ := slices.BinarySearch(writers, first)
		return index < len(writers) && writers[index] <= last
	}
	return hasWriter(t.source.index+1, t.source.last) || slices.ContainsFunc(t.source.listPathFrom(t.domain), func(s *state) bool {
		return hasWriter(s.index, s.index) || s.isParallel() && hasWriter(s.index, s.last)
	})
}

func (p *rulePlanner) isAssignedConcurrently(v *variable) bool {
	return slices.ContainsFunc(p.sharedTriggers, func(trigger *event) bool {
		return slices.ContainsFunc(p.writerRegions[eventAndVariable{trigger, v}], func(region *state) bool { return region != p.transition.source.region })
	})
}
