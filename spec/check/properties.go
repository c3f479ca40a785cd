package check

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ordain-go/ordain/spec"
)

// findFailures returns a counterexample for each of the claims that fails in the graph.
func (g *graph) findFailures(claims map[claim]bool) (map[claim]Failure, error) {
	failures := map[claim]Failure{}
	getProduct := sync.OnceValues(g.buildProduct)
	for index, c := range listClaims(g.spec.Properties) {
		var failure *Failure
		switch {
		case !claims[c]:
		case c.kind == Load:
			failure = g.findLoadFailure()
		case c.property == nil:
			failure = g.findBuiltInFailure(c.kind)
		case c.property.Cond != nil:
			failure = g.checkStatePredicate(c.property)
		case c.hasForm(spec.Never):
			failure = g.checkNever(index)
		default:
			product, err := getProduct()
			if err == nil {
				failure, err = product.checkClauses(index)
			}
			if err != nil {
				return nil, err
			}
		}
		if failure != nil {
			failures[c] = *failure
		}
	}
	return failures, nil
}

func isLivenessProperty(p *spec.Property) bool { return p.Form == spec.LeadsTo && p.Within == nil }

func (product *monitorProduct) checkClauses(property int) (*Failure, error) {
	if isLivenessProperty(product.spec.Properties[property]) {
		return product.checkLiveness(property)
	}
	return product.checkSafety(property)
}

// hasDecidingRun reports whether some run violates a property or, for `reachable`, satisfies it.
func (product *monitorProduct) hasDecidingRun(property int) (bool, error) {
	switch p := product.spec.Properties[property]; {
	case p.Cond != nil:
		_, isFound := product.findingIndexes[findingKey{kind: PropertyFailure, property: p}]
		return isFound, nil
	case p.Form == spec.Never:
		_, isFound := product.firstStepsWithB[property]
		return isFound, nil
	case isLivenessProperty(p):
		s, err := product.searchLiveness(product.getClauses(property)[0])
		return err == nil && slices.Contains(s.fair, true), err
	}
	return slices.ContainsFunc(product.getClauses(property), func(c trackedClause) bool { return c.isViolated }), nil
}

func (g *graph) checkStatePredicate(p *spec.Property) *Failure {
	i, isFound := g.findingIndexes[findingKey{kind: PropertyFailure, property: p}]
	switch {
	case p.Form == spec.Always && isFound:
		return g.buildPropertyFailure(p, g.findPathTo(g.findings[i].node))
	case p.Form == spec.Reachable && !isFound:
		return &Failure{Kind: PropertyFailure, Property: p, Pos: p.Pos, Call: -1, Message: describeUnreachable(p)}
	}
	return nil
}

func (g *graph) checkNever(property int) *Failure {
	s, isFound := g.firstStepsWithB[property]
	if !isFound {
		return nil
	}
	return g.buildPropertyFailure(g.spec.Properties[property], append(g.findPathTo(s.from), edge{s.to, s.label}))
}

func (product *monitorProduct) checkSafety(property int) (*Failure, error) {
	var best []edge
	for _, c := range product.getClauses(property) {
		if !c.isViolated {
			continue
		}
		path, err := product.findShortestPath(c, nil)
		if err != nil {
			return nil, err
		}
		if best == nil || len(path) < len(best) {
			best = path
		}
	}
	if best == nil {
		return nil, nil
	}
	return product.buildPropertyFailure(product.spec.Properties[property], best), nil
}

// buildPropertyFailure replays a path whose last step violates a property.
func (g *graph) buildPropertyFailure(p *spec.Property, path []edge) *Failure {
	if r := g.replayInputs(g.findInputs(path), p); len(r.violations) > 0 {
		v := r.violations[0]
		return &Failure{Kind: PropertyFailure, Property: p, Pos: p.Pos, Message: v.String(), Rule: v.Rule, Trace: r.trace, Upgrades: r.upgrades, Call: v.Call}
	}
	panic(fmt.Sprintf("check: the counterexample to %q does not violate it in the interpreter", p.Title))
}

func (product *monitorProduct) checkLiveness(property int) (*Failure, error) {
	c := product.getClauses(property)[0]
	s, err := product.searchLiveness(c)
	if err != nil || !slices.Contains(s.fair, true) {
		return nil, err
	}
	path, err := product.findShortestPath(c, s.isInFairComponent)
	if err != nil {
		return nil, err
	}
	end := path[len(path)-1].to
	inputs := product.findInputs(slices.Concat(path, s.findFairCycle(end)))
	r, p := product.replayInputs(inputs), c.Property
	trace := r.trace
	return &Failure{
		Kind: PropertyFailure, Property: p, Pos: p.Pos, Call: -1, Upgrades: r.upgrades,
		Message: fmt.Sprintf("`%s` is still pending, and %s", p.B.Text, product.describeNonProgress(end, len(trace) > len(path))),
		Rule:    product.replayInputs(inputs[:len(path)]).getLastRule(),
		Trace:   trace[:len(path):len(path)],
		Cycle:   trace[len(path):],
	}, nil
}

func (g *graph) describeNonProgress(n node, hasCycle bool) string {
	state := g.formatState(g.store.getKey(n))
	switch {
	case g.spec.States[g.getAtom(g.store.getKey(n), 0)].IsTerminal():
		return fmt.Sprintf("the machine has ended in `%s`", state)
	case hasCycle:
		return "the machine can repeat this cycle forever"
	}
	var unpromised, refusable []string
	g.workers[0].visitAcceptable(g.store.getKey(n), func(event *spec.Event, isRefusable bool) {
		if name := "`" + event.Name + "`"; isRefusable {
			refusable = append(refusable, describeRefusal(name, len(event.Fields) > 0))
		} else {
			unpromised = append(unpromised, name)
		}
	})
	reasons := refusable
	if unpromised != nil {
		reasons = append(reasons, "no fairness assumption covers "+strings.Join(unpromised, " or "))
	}
	if reasons == nil {
		return fmt.Sprintf("the machine waits in `%s` forever: it accepts nothing, and no timer is armed", state)
	}
	return fmt.Sprintf("the machine can wait in `%s` forever: no timer is armed, and %s", state, strings.Join(reasons, ", and "))
}

func describeRefusal(name string, hasFields bool) string {
	if hasFields {
		return "it can refuse " + name + " with fields that the event's `fair` condition allows"
	}
	return "a guard can refuse the fair event " + name + " every time"
}

// findBuiltInFailure returns the failure of a kind that is nearest the start, with the positions of the others.
func (g *graph) findBuiltInFailure(kind Kind) (failure *Failure) {
	for _, f := range g.findings {
		switch {
		case f.kind != kind:
		case failure != nil:
			failure.Also = append(failure.Also, f.buildDiagnostic())
		default:
			r, diagnostic := g.replayInputs(g.findInputsTo(f)), f.buildDiagnostic()
			failure = &Failure{Kind: kind, Pos: diagnostic.Pos, Message: diagnostic.Message, Rule: f.rule, Trace: r.trace, Upgrades: r.upgrades, Call: -1}
			if kind == DeadEnd {
				failure.Rule = r.getLastRule()
			} else if f.rule != nil && g.composition != nil {
				failure.Rule = g.composition.originalRules[f.rule.Index]
			}
		}
	}
	return failure
}

func (f finding) buildDiagnostic() Diagnostic {
	switch f.kind {
	case Unhandled:
		return newDiagnostic(f.state.Pos, "`%s` can arrive in `%s`, and no transition takes it", f.event.Name, f.stateText)
	case DeadEnd:
		return newDiagnostic(f.state.Pos, "the machine can be stuck in `%s`: it is not final, no timer is armed, and no event does anything", f.stateText)
	case Loop:
		if f.loop.Event != nil {
			return newDiagnostic(f.loop.Pos, "raised events can repeat forever")
		}
		return newDiagnostic(f.loop.Pos, "`always` transitions can repeat forever")
	case droppedEvent:
		return newDiagnostic(f.event.Pos, "`%s` can be raised in `%s`, where no transition takes it, and is then dropped", f.event.Name, f.stateText)
	case lateFact:
		return newDiagnostic(f.state.Pos, "the machine can end in `%s` while `%s` can still arrive", f.stateText, f.event.Name)
	}
	d := f.violation.target
	return newDiagnostic(f.statement.Pos, "`%s` makes %s `%s` %d, outside its range %s", f.statement, d.Role, d.GetFullName(), f.violation.value, d.Type)
}
